//! `ptygrade completions` and `ptygrade manual`

use super::{Cli, Console, Exit};
use anyhow::{Context, Result};
use clap::CommandFactory;
use std::path::PathBuf;

/// Print completions for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ptygrade completions bash > ~/.local/share/bash-completion/completions/ptygrade"
)]
pub struct Completions {
    shell: clap_complete::Shell,
}

/// Print the manual page, or write one for each command
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ptygrade manual | man -l -\n  ptygrade manual --out ~/.local/share/man/man1"
)]
pub struct Manual {
    /// Write every page into this folder
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Completions {
    pub(super) fn run(self, console: Console) -> Result<Exit> {
        // The generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "ptygrade", &mut script);
        console.write(|out| Ok(out.write_all(&script)?))?;
        Ok(Exit::Success)
    }
}

impl Manual {
    pub(super) fn run(self, console: Console) -> Result<Exit> {
        match &self.out {
            Some(folder) => std::fs::create_dir_all(folder)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))
                .with_context(|| format!("cannot write to {}", folder.display()))?,
            None => console.write(|out| Ok(clap_mangen::Man::new(Cli::command()).render(out)?))?,
        }
        Ok(Exit::Success)
    }
}
