//! Typing when the kernel says that the program waits. docs/architecture.md gives the rule.

use super::Job;
use super::keys::Keys;
use super::session::Session;
use super::tree::{Process, is_active};
use crate::recording::Ending;
use anyhow::Result;
use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);
/// Until a step is this old, a running leader is taken to mean that nothing waits, which saves a scan.
const SHORTCUT_UNTIL: Duration = Duration::from_millis(100);
/// A process that is exiting refuses us for a moment too.
const REFUSED_FOR: Duration = Duration::from_millis(50);

#[derive(Debug, PartialEq)]
enum Activity {
    Running,
    Asleep,
    /// A thread is blocked on the terminal. It is `quiet` if nothing else is going on or about to.
    Reading {
        quiet: bool,
    },
    Refused,
}

/// `None` means that the kernel would not tell us, and the run must be played another way.
pub fn play(session: &mut Session, job: &Job) -> Result<Option<Ending>> {
    let patience = job.launch.limits.patience;
    let mut keys = Keys::new(job);
    let (mut reading_since, mut refused_since) = (None, None);
    // No program is ready sooner than this.
    let mut pause = 10 * FIRST_PAUSE;
    loop {
        let printed = session.output().len();
        if let Some(ending) = session.advance(pause)? {
            return Ok(Some(ending));
        }
        pause = if session.output().len() > printed { FIRST_PAUSE } else { (pause * 2).min(LONGEST_PAUSE) };

        let activity = observe(session, patience)?;
        session.set_asleep(activity == Activity::Asleep);
        if held_for(&mut refused_since, activity == Activity::Refused) > REFUSED_FOR {
            return Ok(None);
        }
        let reading_for = held_for(&mut reading_since, matches!(activity, Activity::Reading { .. }));
        let Activity::Reading { quiet } = activity else { continue };
        let out_of_patience = reading_for.min(session.silence()) >= patience || reading_for >= 3 * patience;
        // Output that came during the scan belongs before the input, and may have had a writer blocked on it.
        if (quiet && session.is_idle()?) || out_of_patience {
            let Some(key) = keys.next(session) else { return Ok(Some(Ending::AskedForMore)) };
            session.press(&key, !quiet)?;
            (pause, reading_since) = (FIRST_PAUSE, None);
        }
    }
}

fn held_for(since: &mut Option<Instant>, holds: bool) -> Duration {
    *since = holds.then(|| since.unwrap_or_else(Instant::now));
    since.map_or(Duration::ZERO, |since| since.elapsed())
}

fn observe(session: &mut Session, patience: Duration) -> Result<Activity> {
    if session.step_age() < SHORTCUT_UNTIL
        && session.tree.leader().is_none_or(|leader| is_active(leader.state))
    {
        return Ok(Activity::Running);
    }
    let unread = session.has_unread_input()?;
    let first = snapshot(&session.tree.processes());
    let mut running = first.iter().any(|&(_, _, state, _)| is_active(state));
    let (mut reading, mut timer) = (false, false);
    for &(pid, id, state, _) in &first {
        if state == b'S' && !unread {
            let Some((on_terminal, on_timer)) = blocked(pid, id, session.device(), patience) else {
                return Ok(Activity::Refused);
            };
            reading |= on_terminal;
            timer |= on_timer;
        }
    }
    if !reading {
        return Ok(if running { Activity::Running } else { Activity::Asleep });
    }
    // One scan can miss work that is handed from thread to thread behind it.
    running = running || timer || snapshot(&session.tree.processes()) != first;
    Ok(Activity::Reading { quiet: !running })
}

/// Each thread's process, id, state and count of context switches.
fn snapshot(processes: &[Process]) -> Vec<(i32, i32, u8, u64)> {
    if let [only @ Process { threads: 1, .. }] = processes {
        // A lone thread has nobody to hand work to, and its switches are costly to read.
        return vec![(only.pid, only.pid, only.state, 0)];
    }
    let threads = |process: &Process| {
        let pid = process.pid;
        process.thread_states().into_iter().map(move |(id, state, switches)| (pid, id, state, switches))
    };
    processes.iter().flat_map(threads).collect()
}

#[cfg(target_os = "linux")]
fn blocked(pid: i32, id: i32, terminal: u64, patience: Duration) -> Option<(bool, bool)> {
    let blocked = super::blocked::Thread { pid, id, terminal }.blocked(patience).ok()?;
    Some((blocked.on_terminal, blocked.on_timer))
}

#[cfg(not(target_os = "linux"))]
fn blocked(_: i32, _: i32, _: u64, _: Duration) -> Option<(bool, bool)> {
    None
}
