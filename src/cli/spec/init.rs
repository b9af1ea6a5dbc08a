//! `spec init`

use super::{Console, DEFAULT_SPEC, Exit};
use crate::problem::Problem;
use crate::text::shell_word;
use crate::{author, files};
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};

/// Start a spec from your solution
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ptygrade spec init --solution solution.py --file lab3.py")]
pub struct Init {
    /// The file to write
    #[arg(short, long, default_value = DEFAULT_SPEC)]
    spec: PathBuf,
    /// Your own program
    #[arg(long, value_name = "PATH")]
    solution: PathBuf,
    /// What students hand in [default: the solution's name]
    #[arg(long, value_name = "NAME")]
    file: Option<String>,
}

impl Init {
    pub(super) fn run(self, console: Console) -> Result<Exit> {
        if self.spec.exists() {
            bail!(Problem::new("it already exists", "name another file with --spec").at(self.spec.display()));
        }
        if !self.solution.is_file() {
            bail!(
                Problem::new("it is not a file", "give the solution's main file").at(self.solution.display())
            );
        }
        let folder = files::folder_of(&self.spec);
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let name = self.solution.file_name().unwrap_or_default();
        let solution =
            relative(&folder.canonicalize()?, &files::folder_of(&self.solution).canonicalize()?).join(name);
        let text = author::starter(
            self.file.as_deref().unwrap_or(&name.to_string_lossy()),
            &solution.to_string_lossy(),
        );
        crate::spec::Spec::parse(&text, &self.spec, "--file")?;
        files::write_atomically(&self.spec, text.as_bytes())?;
        let path = shell_word(&self.spec.to_string_lossy());
        console.say(&format!("Wrote {path}. Now play a game into it: ptygrade spec record --spec {path}"))?;
        Ok(Exit::Success)
    }
}

fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    from.iter().skip(shared).map(|_| "..".as_ref()).chain(to.iter().skip(shared)).collect()
}
