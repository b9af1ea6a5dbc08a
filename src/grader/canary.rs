//! Tells a broken toolchain from a broken program, so that our failure never becomes a grade.

use super::runner::{Runnable, Runner};
use crate::files::File;
use crate::program::{Control, Kind, Program};
use crate::recording::{Ending, Recording};
use crate::source::Language;
use crate::spec::Spec;
use crate::submission::Opened;
use crate::terminal::Job;
use anyhow::{Result, anyhow, bail};
use std::sync::OnceLock;

#[derive(Default)]
pub struct Canaries([OnceLock<Result<(), String>>; Language::ALL.len()]);

fn canary(language: Language) -> (&'static str, &'static str) {
    match language {
        Language::Python => ("canary.py", "import random\nprint('ok')"),
        Language::C => ("canary.c", "#include <stdio.h>\nint main(void) { puts(\"ok\"); }"),
        Language::Cpp => ("canary.cpp", "#include <cstdio>\nint main() { std::puts(\"ok\"); }"),
        Language::Java => (
            "Canary.java",
            "class Canary { public static void main(String[] a) { System.out.println(\"ok\"); } }",
        ),
        Language::JavaScript => ("canary.js", "console.log('ok')"),
    }
}

impl Runner {
    /// A run that broke down before reading anything is the student's fault only if a trivial program runs.
    pub(super) fn vouch_for(&self, program: &Program, recording: &Recording) -> Result<()> {
        if !recording.inputs.is_empty()
            || matches!(recording.ending, Ending::Exited(0) | Ending::AskedForMore)
        {
            return Ok(());
        }
        match (&program.kind, recording.ending) {
            (Kind::Standard(language), _) => self.try_language(*language),
            // These are a shell's words for a command that it cannot find or start.
            (Kind::Custom, Ending::Exited(126 | 127)) => {
                bail!(
                    "a command of the spec could not be started: {}",
                    crate::text::shorten(recording.transcript.trim(), 300)
                )
            }
            _ => Ok(()),
        }
    }

    /// Builds and runs a trivial program, as any submission would be. The answer is kept.
    pub fn try_language(&self, language: Language) -> Result<()> {
        let attempt = || -> Result<()> {
            let (name, source) = canary(language);
            let spec = Spec::parse("[[case]]\nname = 'canary'\nseed = 1", "canary.toml".as_ref(), "canary")?;
            let files = [(name.to_owned(), File::plain(source))].into();
            let opened = Opened {
                files,
                main: name.to_owned(),
                handed_in_as: name.to_owned(),
                passed_over: None,
                notes: Vec::new(),
            };
            let runnable = Runnable::new(Program::new(&self.host, &spec, &opened)?);
            let recording = match self.built(&runnable)? {
                Some(build) if build.recording.ending != Ending::Exited(0) => build.recording.clone(),
                build => {
                    let launch = runnable.program.launch(
                        build.map(|build| &build.files),
                        &spec.cases[0],
                        Control { seed: Some(1), ..Control::default() },
                    );
                    self.execute(Job::unattended(launch, self.wait()))?.recording
                }
            };
            if recording.transcript != "ok\n" {
                let said = match (recording.ending, recording.transcript.trim()) {
                    (Ending::Limit(limit), _) => {
                        format!("it passes the limit on {}", crate::diagnose::limit_noun(limit))
                    }
                    (Ending::Signaled(signal), "") => format!("it is ended by signal {signal}"),
                    (_, printed) => crate::text::shorten(printed, 300),
                };
                bail!(
                    "even a trivial {} program fails here ({}); if its toolchain lies outside the system's folders, open it with --read PATH",
                    language.name(),
                    said
                );
            }
            Ok(())
        };
        self.canaries.0[language as usize]
            .get_or_init(|| attempt().map_err(|error| format!("{error:#}")))
            .clone()
            .map_err(|error| anyhow!(error))
    }
}
