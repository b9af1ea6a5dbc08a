//! `spec bless`

use super::{Console, Exit, Running, Target, Workshop};
use crate::author::{Editor, bless};
use crate::cli::options::{self, view};
use crate::diagnose;
use crate::report::diff;
use crate::report::style::BOLD;
use crate::text::count;
use anyhow::{Context, Result};
use rayon::prelude::*;
use std::path::Path;

/// Fill in or refresh expected text from your solution
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ptygrade spec bless --spec lab3.toml")]
pub struct Bless {
    #[command(flatten)]
    target: Target,
    /// Only this case; may be repeated
    #[arg(long = "case", value_name = "NAME")]
    cases: Vec<String>,
    /// Write without asking
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    running: Running,
}

impl Bless {
    pub(super) fn run(self, console: Console, scratch: &Path) -> Result<Exit> {
        let workshop =
            Workshop::open(self.target.load(scratch)?, &self.running, Vec::new(), console, scratch)?;
        let (spec, player) = (&workshop.spec, workshop.player());
        let refresh = |index: usize| {
            let text = bless::refreshed(&player, index).with_context(|| {
                format!("{}: in `{}`", spec.place_of(index, "name"), spec.cases[index].name)
            });
            text.map(|text| Some((index, text?))).transpose()
        };
        let changes: Vec<Result<(usize, String)>> =
            options::chosen_cases(spec, &self.cases)?.into_par_iter().filter_map(refresh).collect();
        let changes: Vec<(usize, String)> = changes.into_iter().collect::<Result<_>>()?;
        if changes.is_empty() {
            return console
                .say("No expected text needs to change. `ptygrade spec verify` tests the rest of the spec.")
                .map(|()| Exit::Success);
        }

        let mut editor = Editor::new(spec)?;
        for (index, text) in &changes {
            let rows =
                diagnose::text_diff(spec.raw.case[*index].expected.as_deref().unwrap_or_default(), text);
            let lines = diff::render(&rows, ["old", "new"], &view(console)).concat().join("\n");
            console.print(&format!("{}\n{lines}\n", console.out.paint(BOLD, &spec.cases[*index].name)))?;
            editor.set_expected(*index, text)?;
        }
        let cases = count(changes.len(), "case");
        if !self.yes && !confirm(&format!("Write {cases} to {}?", spec.label), console)? {
            console.note("nothing was written; --yes writes without asking");
            return Ok(Exit::Failure);
        }
        editor.save()?;
        console.say(&format!("Wrote {cases} to {}.", spec.label)).map(|()| Exit::Success)
    }
}

fn confirm(question: &str, console: Console) -> Result<bool> {
    console.write(|out| Ok(write!(out, "{} [y/N] ", console.out.paint(BOLD, question))?))?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
