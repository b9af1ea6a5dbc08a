"""Accepts any search in which each guess is still possible and the last one is the number.

It answers with the transcript that the student's own guesses should have given, so that
ptygrade can name a slip of format or a false verdict, and point at its line.

A quick find may be luck. Further runs tell that from peeking, or from guesses left unprinted.
"""

from __future__ import annotations

import json
import random
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LOWEST, HIGHEST = 1, 100
LUCKY = 2
# Enough runs that honest random guesses fail less than once in 10**9 times.
REPEATS = 3
OTHER_NUMBERS = [9, 21, 34, 46, 58, 67, 79, 92]


def fault_in(guesses: list[int], number: int) -> str | None:
    low, high = LOWEST, HIGHEST
    for position, guess in enumerate(guesses):
        if number in guesses[:position]:
            return "The search goes on after it has found the number."
        if not low <= guess <= high:
            return f"The guess {guess} cannot be right: by then the number is known to be from {low} to {high}."
        if guess < number:
            low = guess + 1
        else:
            high = guess - 1
    return None


def is_false(line: str, guess: int, number: int) -> bool:
    said = re.search("low|high", line.lower()) or re.search("correct", line.lower())
    return said is not None and said[0] not in guess_line(guess, number)


def guess_line(guess: int, number: int) -> str:
    if guess == number:
        return f"Guessing {guess}, and that was correct!"
    return f"Guessing {guess}, but that was too {'low' if guess < number else 'high'}"


def attempts_in(transcript: str) -> list[tuple[str, str, str]]:
    """Each line with a guess, the guess, and its decimals."""
    return re.findall(r"(?im)^((?=.*(?:guessing|low|high|correct))\D*?(-?\d+)(\.\d+)?.*)", transcript)


def judge_luck(number: int, played: list[dict[str, Any] | None] | None) -> dict[str, Any] | None:
    """No search is always quick, and none knows the number when it makes its first guess."""
    other = LOWEST if number > HIGHEST / 2 else HIGHEST
    if played is None:
        numbers = [number, other] * REPEATS + OTHER_NUMBERS
        return {"play": [{"call": {"function": "randomGuess", "args": [n]}} for n in numbers]}
    searches = [
        (run["call"]["args"][0], [int(guess) for _, guess, _ in attempts_in(run["transcript"])])
        for run in played
        if run and run["exit"] == 0
    ]
    if len(searches) < len(played) or any(guesses[-1:] != [n] for n, guesses in searches):
        return None
    longest = max(len(guesses) for _, guesses in searches)
    if longest == 1:
        return {"reason": "The first guess is always the number itself. Search for it, and print every guess."}
    if longest <= LUCKY:
        return {"reason": f"No search shows more than {longest} guesses. Print every guess, inside the loop."}
    openings = {(n, guesses[0]) for n, guesses in searches if n in (number, other)}
    opening = dict(openings)[other]
    if openings == {(number, number), (other, opening)} and opening != number:
        return {
            "reason": f"Some guesses are not printed: the first one shown is {opening} when the number is {other}, "
            f"but {number} when it is {number}."
        }
    return None


def main() -> int:
    run = json.load(sys.stdin)
    transcript: str = run["transcript"]
    whisper = re.search(
        r"(?im)^.*(?:psst|random number).*?(-?\d+)", transcript.partition("\n")[2] if run["inputs"] else transcript
    )
    if run["call"]:
        number = run["call"]["args"][0]
        lines = []
    else:
        seed = int(run["inputs"][0])
        number = random.Random(seed).randint(LOWEST, HIGHEST)
        lines = [f"Please enter an integer to use as a random seed: {seed}", f"You entered {seed}"]
    # Either function may print this line, so a lone randomGuess() is free to leave it out.
    if whisper or not run["call"]:
        lines.append(f"(psst, the random number is {number})")

    attempts = attempts_in(transcript)
    guesses = [int(guess) for _, guess, _ in attempts]
    lines += [guess_line(guess, number) for guess in guesses]

    # The diff names a false verdict, and the guesses after it only follow from it.
    false = [place for place, (line, guess, _) in enumerate(attempts) if is_false(line, int(guess), number)]
    reason = fault_in(guesses[: false[0]] if false else guesses, number)
    if not reason and not false and number not in guesses:
        reason = f"The search ends without printing the correct guess, {number}."
    if any(decimals for _, _, decimals in attempts):
        reason = "A guess must be a whole number. In Python, // divides without a decimal point."
    if whisper and int(whisper[1]) != number and guesses[-1:] != [number]:
        advice = f"Seed with the integer that was typed, then draw once from {LOWEST} to {HIGHEST}, both included."
        if run["inputs"] and int(whisper[1]) == random.Random(run["inputs"][0]).randint(LOWEST, HIGHEST):
            advice = "input() gives text. Turn the seed into a number with int() before you use it."
        reason = f"The random number should be {number}, not {whisper[1]}. {advice}"
    if not reason and not false and len(guesses) <= LUCKY and (answer := judge_luck(number, run.get("played"))):
        print(json.dumps(answer))
        return 1
    if not reason and [line.rstrip(" \t") for line in transcript.splitlines()] == lines:
        return 0
    print(json.dumps({"reason": reason, "expected": "\n".join(lines) if guesses else None}))
    return 1


if __name__ == "__main__":
    sys.exit(main())
