//! Several players take turns at guessing the computer's number.

use super::{Console, Stop};
use num_bigint::BigInt;
use std::cmp::Ordering;

pub const MAX: u32 = 100;
const TURNS: u64 = 100;

pub fn play(console: &mut Console, target: u32, max: u32) -> Result<(), Stop> {
    let players = loop {
        let players: BigInt = console.ask("Enter number of players: ")?;
        if players > BigInt::ZERO {
            break players;
        }
        console.say("The game needs at least one player.")?;
    };
    console.say(&format!("I'm thinking of a number between 1 and {max}. Guess what it is."))?;
    for turn in 0..TURNS {
        let player = turn % &players + 1;
        let guess: BigInt = console.ask(&format!("Player {player}? "))?;
        match guess.cmp(&target.into()) {
            Ordering::Less => console.say("Too low.")?,
            Ordering::Greater => console.say("Too high.")?,
            Ordering::Equal => return console.say(&format!("***PLAYER {player} WINS!***")),
        }
    }
    Ok(())
}
