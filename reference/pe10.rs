//! The computer draws a number from a typed seed, then searches for it.

use super::random::Random;
use super::{Console, Stop};
use num_bigint::BigInt;

const MAX: u32 = 100;

pub fn play(console: &mut Console) -> Result<(), Stop> {
    let seed: BigInt = console.ask("Please enter an integer to use as a random seed: ")?;
    console.say(&format!("You entered {seed}"))?;
    let target = Random::seeded(&seed).up_to(MAX);
    console.say(&format!("(psst, the random number is {target})"))?;

    // The bounds move onto the guess, not past it, as the handout's samples require.
    let (mut low, mut high) = (1u32, MAX);
    let mut guess = low.midpoint(high);
    while guess != target {
        if guess < target {
            console.say(&format!("Guessing {guess}, but that was too low"))?;
            low = guess;
            // Rounding down would repeat 99 for ever.
            guess = low.midpoint(high).max(low + 1);
        } else {
            console.say(&format!("Guessing {guess}, but that was too high"))?;
            high = guess;
            guess = low.midpoint(high);
        }
    }
    console.say(&format!("Guessing {guess}, and that was correct!"))
}
