//! The fallback: type after a quiet spell, and check afterwards that the moment was right.
//!
//! A waiting program takes its input at once. Input that lies unread was typed too early, and its echo is in
//! the wrong place, so the run is played again with that key held back until the program took it.

use super::Job;
use super::keys::{Key, Keys};
use super::session::{Session, held_for};
use super::tree::is_active;
use crate::recording::Ending;
use anyhow::Result;
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

const QUIET_SPELL: Duration = Duration::from_millis(10);
const TAKEN_WITHIN: Duration = Duration::from_millis(5);
const PAUSE: Duration = Duration::from_micros(500);
const MOST_REPLAYS: usize = 3;

/// For a step, how long after the previous key the next one may come.
type Delays = HashMap<usize, Duration>;

pub fn play<'a>(job: &'a Job, working: &'a Path) -> Result<(Session<'a>, Ending)> {
    let mut delays = Delays::new();
    for _ in 0..MOST_REPLAYS {
        let before = delays.clone();
        let mut session = Session::start(job, working)?;
        let ending = attempt(&mut session, job, &mut delays)?;
        if delays == before {
            return Ok((session, ending));
        }
    }
    let mut session = Session::start(job, working)?;
    let ending = attempt(&mut session, job, &mut delays)?;
    Ok((session, ending))
}

fn attempt(session: &mut Session, job: &Job, delays: &mut Delays) -> Result<Ending> {
    let mut keys = Keys::new(job);
    let mut step = 0;
    loop {
        let delay = delays.get(&step).copied().unwrap_or_default();
        let mut asleep_since = None;
        loop {
            if let Some(ending) = session.advance(PAUSE)? {
                return Ok(ending);
            }
            // One look can miss work that passes between threads. A program that polls for keys never stops running.
            let spell = if held_for(&mut asleep_since, !is_running(session)) < TAKEN_WITHIN {
                job.launch.limits.patience.min(job.launch.limits.cpu / 4)
            } else {
                QUIET_SPELL
            };
            if session.silence() >= spell && session.step_age() >= delay {
                break;
            }
        }

        // With no input left, a bare Enter shows whether the program is reading or only slow to end.
        let (waited, printed) = (session.step_age(), session.output().len());
        let key = keys.next(session);
        session.press(key.as_ref().unwrap_or(&Key::Enter), true)?;
        let mut unread_for = Duration::ZERO;
        let ending = loop {
            let age = session.step_age();
            if !session.has_unread_input()? {
                break None;
            }
            unread_for = age;
            if let Some(ending) = session.advance(PAUSE)? {
                break Some(ending).filter(|_| session.has_unread_input().unwrap_or(true));
            }
            is_running(session);
        };
        if unread_for > TAKEN_WITHIN || ending.is_some() {
            delays.insert(step, (waited + session.step_age()).mul_f64(1.2) + 5 * QUIET_SPELL);
        }
        match (ending, key) {
            (Some(ending), _) => return Ok(ending),
            (None, None) => {
                session.forget_output_after(printed);
                return Ok(Ending::AskedForMore);
            }
            (None, Some(_)) => step += 1,
        }
    }
}

/// Uses what little `/proc` may say, and keeps the account of sleep.
fn is_running(session: &mut Session) -> bool {
    let processes = session.tree.processes();
    let running =
        processes.iter().flat_map(|process| process.thread_states()).any(|(_, state, _)| is_active(state));
    session.auditor.set_asleep(!running);
    running
}
