MAX_NUMBER = 100

print("Welcome to the guessing game!")
question = "Player 1: Enter number for Player 2 to guess between 0 and " + str(MAX_NUMBER) + ": "
secret = int(input(question))
while secret < 0 or secret > MAX_NUMBER:
    print("Out of range, try again.")
    secret = int(input(question))

guesses = []
guess = None
while guess != secret:
    guess = int(input("Player 2, guess a number: "))
    guesses.append(str(guess))
    if guess > secret:
        print("Too low...")
    elif guess < secret:
        print("Too high...")

if len(guesses) == 1:
    print("You got it right in 1 guess! Wow, you are AMAZING.")
else:
    print("Correct!")
    print("It took you", len(guesses), "tries to guess correctly!")
    print("The numbers you guessed were:", " ".join(guesses))
print("Goodbye!")
