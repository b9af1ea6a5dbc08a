//! Asks an instructor's checker about a recording. docs/spec.md gives the protocol.

use super::runner::Runner;
use crate::files;
use crate::recording::Recording;
use crate::source::Language;
use crate::spec::{Case, Checker};
use crate::store::Key;
use crate::text::shorten;
use anyhow::{Context, Result, anyhow, bail};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const LONGEST_ANSWER: u64 = 8 << 20;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Opinion {
    /// Why the run is wrong.
    pub reason: Option<String>,
    /// What a right program would have shown after making the same choices.
    pub expected: Option<String>,
}

#[derive(Default)]
pub struct Checkers {
    identities: Mutex<HashMap<PathBuf, [u8; 32]>>,
    opinions: Mutex<HashMap<Key, Opinion>>,
}

impl Checkers {
    /// A checker that crashes or hangs is an error of ours.
    pub fn ask(
        &self,
        runner: &Runner,
        checker: &Checker,
        case: &Case,
        recording: &Recording,
    ) -> Result<Opinion> {
        let request = serde_json::json!({
            "schema": 1, "case": case.name, "inputs": case.inputs, "args": case.args, "seed": case.seed, "call": case.call,
            "draw": case.draw.map(|draw| draw.pin), "exit": case.exit, "transcript": recording.transcript, "typed": recording.inputs,
        })
        .to_string();
        let identity = *self
            .identities
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(checker.path.clone())
            .or_insert_with(|| identity(&checker.path));
        let key = Key::of(&(identity, &checker.args, &request));
        let opinions = || self.opinions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = opinions().get(&key).cloned().or_else(|| runner.store.get(key)) {
            return Ok(known);
        }
        runner.count_execution();
        let name = checker.path.file_name().unwrap_or_default().to_string_lossy();
        let opinion = run(runner, checker, &request, case.limits.cpu + case.limits.sleep)
            .with_context(|| format!("the checker {name} failed"))?;
        runner.store.put(key, &opinion)?;
        opinions().insert(key, opinion.clone());
        Ok(opinion)
    }
}

fn identity(path: &Path) -> [u8; 32] {
    files::digest(&Checker::with_neighbours(path).iter().map(|path| files::stamp(path)).collect::<Vec<_>>())
        .into()
}

fn run(runner: &Runner, checker: &Checker, request: &str, limit: Duration) -> Result<Opinion> {
    let mut command = Command::new(&checker.path);
    if Language::of(&checker.path.to_string_lossy()) == Some(Language::Python) {
        command = Command::new(&runner.host.toolchains.get(Language::Python)?.program);
        command.arg("-B").arg(&checker.path).env("PYTHONUTF8", "1");
    }
    // Files, unlike pipes, cannot fill up, or be held open by something that the checker leaves behind.
    let [mut input, mut output, mut errors] =
        [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    input.write_all(request.as_bytes())?;
    input.rewind()?;
    command.args(&checker.args).current_dir(files::folder_of(&checker.path)).process_group(0);
    let mut child = command
        .stdin(input)
        .stdout(output.try_clone()?)
        .stderr(errors.try_clone()?)
        .spawn()
        .context("it cannot be started; is it executable?")?;

    let started = Instant::now();
    let mut status = child.try_wait()?;
    while status.is_none()
        && started.elapsed() < limit
        && output.metadata()?.len() + errors.metadata()?.len() < LONGEST_ANSWER
    {
        std::thread::sleep(
            (started.elapsed() / 20).clamp(Duration::from_micros(500), Duration::from_millis(20)),
        );
        status = child.try_wait()?;
    }
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    child.wait()?;
    let status =
        status.ok_or_else(|| anyhow!("it gave no answer in {}", humantime::format_duration(limit)))?;

    let read = |file: &mut std::fs::File| -> Result<String> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(LONGEST_ANSWER).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
    };
    let (answer, errors) = (read(&mut output)?, read(&mut errors)?);
    match status.code() {
        Some(0) => Ok(Opinion::default()),
        // Python exits with 1 when it crashes, too.
        Some(1) if !answer.is_empty() && !errors.contains("Traceback (most recent call last)") => {
            let structured = serde_json::from_str(&answer)
                .ok()
                .filter(|opinion: &Opinion| opinion.reason.is_some() || opinion.expected.is_some());
            Ok(structured.unwrap_or(Opinion { reason: Some(answer), expected: None }))
        }
        _ => bail!("{status}; {}", shorten(errors.lines().last().unwrap_or("it printed no reason"), 300)),
    }
}
