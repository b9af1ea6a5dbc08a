//! `ptygrade spec`

mod catalogue;

use super::{Console, Exit};
use anyhow::Result;
use std::path::Path;

#[derive(clap::Subcommand)]
pub enum Verb {
    List(catalogue::List),
    Copy(catalogue::Copy),
}

pub fn run(verb: Verb, console: Console, scratch: &Path) -> Result<Exit> {
    match verb {
        Verb::List(args) => args.run(console, scratch),
        Verb::Copy(args) => args.run(console),
    }
}
