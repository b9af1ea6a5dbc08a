//! The reference games behind `ptygrade play`. They use nothing from the harness.

mod console;
pub mod guess_num;
pub mod guessing;
pub mod pe10;
pub mod random;

pub use console::{Console, Stop};
