//! The limits that the kernel holds a process to. They back up the watching of the whole tree.

use crate::spec::Limits;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::io;

pub fn set_rlimits(limits: &Limits, known_runtime: bool) -> io::Result<()> {
    let seconds = limits.cpu.as_secs() + 1;
    // SIGXCPU comes at the soft limit and names the cause; the hard limit's SIGKILL would not.
    lower(Resource::Cpu, seconds, seconds + 1)?;
    lower(Resource::Core, 0, 0)?;
    // One byte over, so that the file itself shows that the limit was passed.
    lower(Resource::Fsize, limits.file_size + 1, limits.file_size + 1)?;
    lower(Resource::Nofile, 1024, 1024)?;
    if known_runtime {
        // Thread stacks count towards this limit, touched or not.
        let data = 2 * limits.memory + u64::from(limits.processes) * (16 << 20);
        lower(Resource::Data, data, data)?;
    }
    Ok(())
}

fn lower(resource: Resource, soft: u64, hard: u64) -> io::Result<()> {
    let most = getrlimit(resource).maximum.unwrap_or(u64::MAX);
    Ok(setrlimit(resource, Rlimit { current: Some(soft.min(most)), maximum: Some(hard.min(most)) })?)
}
