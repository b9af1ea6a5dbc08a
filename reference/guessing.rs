//! One player chooses a number and the other guesses it.

use super::{Console, Stop};
use num_bigint::BigInt;
use std::cmp::Ordering;

pub const MAX: u32 = 100;

pub fn play(console: &mut Console, max: u32) -> Result<(), Stop> {
    console.say("Welcome to the guessing game!\n")?;
    let prompt = format!("Player 1: Enter number for Player 2 to guess between 0 and {max}: ");
    let target = loop {
        let target: BigInt = console.ask(&prompt)?;
        if (BigInt::ZERO..=max.into()).contains(&target) {
            break target;
        }
        console.say(&format!("That number is not between 0 and {max}."))?;
    };
    console.say("")?;

    let mut guesses = Vec::new();
    loop {
        let guess: BigInt = console.ask("Player 2, guess a number: ")?;
        guesses.push(guess.to_string());
        match guess.cmp(&target) {
            Ordering::Less => console.say("Too low...")?,
            Ordering::Greater => console.say("Too high...")?,
            Ordering::Equal => break,
        }
    }

    if guesses.len() == 1 {
        console.say("You got it right in 1 guess! Wow, you are AMAZING.")?;
    } else {
        console.say("Correct!\n")?;
        console.say(&format!("It took you {} tries to guess correctly!", guesses.len()))?;
        console.say(&format!("The numbers you guessed were: {}", guesses.join(" ")))?;
    }
    console.say("Goodbye!")
}
