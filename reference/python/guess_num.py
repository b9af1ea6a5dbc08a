"""Several players take turns at guessing the computer's number."""

from random import randrange

target: int = randrange(1, 101)
num_players: int = int(input("Enter number of players: "))
print("I'm thinking of a number between 1 and 100. Guess what it is.")

player: int = 0
for _ in range(100):
    guess: int = int(input(f"Player {player + 1}? "))
    if guess > target:
        print("Too high.")
    elif guess < target:
        print("Too low.")
    else:
        print(f"***PLAYER {player + 1} WINS!***")
        break
    player = (player + 1) % num_players
