//! Asking a person for numbers, patiently.

use std::io::{self, BufRead, Write};
use std::str::FromStr;

/// Why a game ended before its natural end.
#[derive(Debug)]
pub enum Stop {
    EndOfInput,
    Io(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Stop::Io(error)
    }
}

pub struct Console<'a> {
    pub input: &'a mut dyn BufRead,
    pub output: &'a mut dyn Write,
}

impl Console<'_> {
    pub fn say(&mut self, line: &str) -> Result<(), Stop> {
        Ok(writeln!(self.output, "{line}")?)
    }

    /// Repeats the prompt until a whole number is typed.
    pub fn ask<T: FromStr>(&mut self, prompt: &str) -> Result<T, Stop> {
        loop {
            write!(self.output, "{prompt}")?;
            self.output.flush()?;
            let mut line = Vec::new();
            if self.input.read_until(b'\n', &mut line)? == 0 {
                // Ctrl-D leaves the cursor after the prompt, where the shell's own would land.
                self.say("")?;
                return Err(Stop::EndOfInput);
            }
            match String::from_utf8_lossy(&line).trim().parse() {
                Ok(number) => return Ok(number),
                Err(_) => self.say("Please type a whole number.")?,
            }
        }
    }
}
