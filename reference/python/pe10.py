"""The computer draws a number from a typed seed, then searches for it."""

import random


def randomGuess(r: int) -> None:
    low, high = 1, 100
    guess = (low + high) // 2
    while guess != r:
        if guess < r:
            print(f"Guessing {guess}, but that was too low")
            low = guess
            # Rounding down would repeat 99 for ever.
            guess = max((low + high) // 2, low + 1)
        else:
            print(f"Guessing {guess}, but that was too high")
            high = guess
            guess = (low + high) // 2
    print(f"Guessing {guess}, and that was correct!")


def main() -> None:
    seed = int(input("Please enter an integer to use as a random seed: "))
    print("You entered", seed)
    random.seed(seed)
    number = random.randint(1, 100)
    print(f"(psst, the random number is {number})")
    randomGuess(number)


if __name__ == "__main__":
    main()
