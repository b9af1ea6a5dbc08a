//! The system calls that Landlock leaves open.
//!
//! The filter is assembled here because seccompiler allows one action to a filter and has no user notification.

use super::Policy;
use libc::{c_long, sock_filter};
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

// Calls newer than the `libc` crate's tables. From 424 on, every architecture uses the same numbers.
pub const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;
/// A call that we have not judged is reported as absent. This also covers the x32 numbers.
const FIRST_UNKNOWN: u32 = 470;

#[rustfmt::skip]
const REFUSED: &[c_long] = &[
    // The network.
    libc::SYS_socket, libc::SYS_connect, libc::SYS_bind, libc::SYS_io_uring_setup,
    // Leaving the group that one kill reaches.
    libc::SYS_setsid, libc::SYS_setpgid,
    // Other processes.
    libc::SYS_ptrace, libc::SYS_process_vm_readv, libc::SYS_process_vm_writev, libc::SYS_pidfd_getfd,
    libc::SYS_pidfd_send_signal, libc::SYS_process_madvise, libc::SYS_migrate_pages, libc::SYS_move_pages,
    libc::SYS_perf_event_open, libc::SYS_setpriority, libc::SYS_ioprio_set,
    // Objects that outlive the run, or hold memory that no process is charged for.
    libc::SYS_shmget, libc::SYS_shmat, libc::SYS_shmctl, libc::SYS_semget, libc::SYS_semop, libc::SYS_semtimedop,
    libc::SYS_semctl, libc::SYS_msgget, libc::SYS_msgsnd, libc::SYS_msgrcv, libc::SYS_msgctl, libc::SYS_mq_open,
    libc::SYS_mq_unlink, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_keyctl, libc::SYS_memfd_create,
    libc::SYS_memfd_secret,
    // Namespaces and the kernel's own facilities.
    libc::SYS_unshare, libc::SYS_setns, libc::SYS_bpf, libc::SYS_userfaultfd, libc::SYS_syslog,
    libc::SYS_fanotify_init, libc::SYS_inotify_add_watch,
];

/// Reported as unsupported, which copying tools and C libraries take in their stride.
#[rustfmt::skip]
const UNSUPPORTED: &[c_long] = &[
    libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr, SETXATTRAT, FILE_SETATTR,
    libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr, REMOVEXATTRAT,
    // It can reserve disk space past the limit on a file's size.
    libc::SYS_fallocate,
];

/// Allowed on the caller itself, which they name as process 0.
#[rustfmt::skip]
const ON_SELF_ONLY: &[c_long] = &[
    libc::SYS_prlimit64, libc::SYS_sched_setaffinity, libc::SYS_sched_setattr, libc::SYS_sched_setparam,
    libc::SYS_sched_setscheduler,
];

const ATTRIBUTES: &[c_long] = &[libc::SYS_fchmod, libc::SYS_fchmodat, FCHMODAT2, libc::SYS_utimensat];
const OWNERS: &[c_long] = &[libc::SYS_fchown, libc::SYS_fchownat];
pub const SIGNALS: &[c_long] = &[
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

/// Older forms of the same calls, which newer architectures lack.
#[cfg(target_arch = "x86_64")]
pub mod legacy {
    use libc::c_long;
    pub const ARCH: Option<u32> = Some(0xC000_003E);
    pub const CHMOD: &[c_long] = &[libc::SYS_chmod];
    pub const FORKS: &[c_long] = &[libc::SYS_fork, libc::SYS_vfork];
    pub const REFUSED: &[c_long] =
        &[libc::SYS_chown, libc::SYS_lchown, libc::SYS_utime, libc::SYS_utimes, libc::SYS_futimesat];
}

#[cfg(not(target_arch = "x86_64"))]
pub mod legacy {
    use libc::c_long;
    pub const ARCH: Option<u32> = if cfg!(target_arch = "aarch64") { Some(0xC000_00B7) } else { None };
    pub const CHMOD: &[c_long] = &[];
    pub const FORKS: &[c_long] = &[];
    pub const REFUSED: &[c_long] = &[];
}

const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const ASK: u32 = libc::SECCOMP_RET_USER_NOTIF;
const REFUSE: u32 = fail_with(libc::EPERM);

const fn fail_with(errno: i32) -> u32 {
    libc::SECCOMP_RET_ERRNO | errno as u32
}

pub fn install(policy: &Policy) -> io::Result<Option<OwnedFd>> {
    let mediated = policy.support.mediation;
    let fork = if mediated && policy.known_runtime { ASK } else { ALLOW };
    let mut filter = Filter::new();

    // With nobody to ask, a change of attributes succeeds and does nothing, so that linkers and copies go on.
    filter.calls(&[ATTRIBUTES, legacy::CHMOD].concat(), if mediated { ASK } else { fail_with(0) });
    filter.calls(&[REFUSED, OWNERS, legacy::REFUSED].concat(), REFUSE);
    filter.calls(UNSUPPORTED, fail_with(libc::EOPNOTSUPP));
    if mediated && !policy.support.scopes_signals() {
        filter.calls(SIGNALS, ASK);
    }
    for &call in ON_SELF_ONLY {
        filter.argument(call, 0, Test::Among(&[0]), ALLOW, REFUSE);
    }

    // A filter cannot read clone3's flags, and C libraries fall back to clone.
    filter.calls(&[libc::SYS_clone3], fail_with(libc::ENOSYS));
    filter.calls(legacy::FORKS, fork);
    let escapes = libc::CLONE_NEWUSER | libc::CLONE_PARENT;
    filter.argument(libc::SYS_clone, 0, Test::AnyBit(escapes as u32), REFUSE, fork);

    // A datagram socket could address any named socket of the machine.
    filter.argument(libc::SYS_socketpair, 1, Test::AnyBit(libc::SOCK_DGRAM as u32), REFUSE, ALLOW);
    const F_SETOWN_EX: u32 = 15;
    let owners = [libc::F_SETOWN as u32, F_SETOWN_EX, libc::F_SETLEASE as u32];
    filter.argument(libc::SYS_fcntl, 1, Test::Among(&owners), REFUSE, ALLOW);
    let hiding = [libc::PR_SET_DUMPABLE as u32, libc::PR_SET_PDEATHSIG as u32];
    filter.argument(libc::SYS_prctl, 0, Test::Among(&hiding), REFUSE, ALLOW);
    #[rustfmt::skip]
    let harmless = [
        libc::TCGETS, libc::TCSETS, libc::TCSETSW, libc::TCSETSF, libc::TCGETS2, libc::TCSETS2, libc::TCSETSW2,
        libc::TCSETSF2, libc::TCFLSH, libc::TCSBRK, libc::TIOCGWINSZ, libc::TIOCGPGRP, libc::TIOCGSID, libc::TIOCOUTQ,
        libc::FIONREAD, libc::FIONBIO, libc::FIOCLEX, libc::FIONCLEX,
    ].map(|request| request as u32);
    filter.argument(libc::SYS_ioctl, 1, Test::Among(&harmless), ALLOW, fail_with(libc::ENOTTY));

    filter.load(mediated)
}

pub fn probe() -> bool {
    legacy::ARCH.is_some() && Filter::new().load(false).is_ok()
}

/// Letting a held call go on came with Linux 5.5, and there is no call that tests for it.
pub fn probe_mediation() -> bool {
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    let version: Vec<u32> = release.split(['.', '-']).take(2).filter_map(|part| part.parse().ok()).collect();
    legacy::ARCH.is_some() && version >= vec![5, 5] && Filter::new().load(true).is_ok()
}

enum Test<'a> {
    Among(&'a [u32]),
    AnyBit(u32),
}

/// A classic BPF program over `seccomp_data`. Between rules the accumulator holds the call's number.
struct Filter(Vec<sock_filter>);

impl Filter {
    fn new() -> Self {
        let mut filter = Filter(Vec::new());
        filter.read(std::mem::offset_of!(libc::seccomp_data, arch));
        filter.jump(libc::BPF_JEQ, legacy::ARCH.unwrap_or(0), 1, 0);
        filter.give(libc::SECCOMP_RET_KILL_PROCESS);
        filter.read(std::mem::offset_of!(libc::seccomp_data, nr));
        filter.jump(libc::BPF_JGE, FIRST_UNKNOWN, 0, 1);
        filter.give(fail_with(libc::ENOSYS));
        filter
    }

    fn calls(&mut self, calls: &[c_long], action: u32) {
        for (index, &call) in calls.iter().enumerate() {
            let after = calls.len() - 1 - index;
            self.jump(libc::BPF_JEQ, call as u32, after, usize::from(after == 0));
        }
        if !calls.is_empty() {
            self.give(action);
        }
    }

    /// Tests the low half of an argument, which is all that the kernel reads of these.
    fn argument(&mut self, call: c_long, index: usize, test: Test, if_true: u32, if_false: u32) {
        let (operation, values) = match &test {
            Test::Among(values) => (libc::BPF_JEQ, *values),
            Test::AnyBit(bits) => (libc::BPF_JSET, std::slice::from_ref(bits)),
        };
        self.jump(libc::BPF_JEQ, call as u32, 0, values.len() + 3);
        self.read(std::mem::offset_of!(libc::seccomp_data, args) + 8 * index);
        for (position, &value) in values.iter().enumerate() {
            self.jump(operation, value, values.len() - position, 0);
        }
        self.give(if_false);
        self.give(if_true);
    }

    fn read(&mut self, offset: usize) {
        self.0.push(sock_filter {
            code: (libc::BPF_LD | libc::BPF_W | libc::BPF_ABS) as u16,
            jt: 0,
            jf: 0,
            k: offset as u32,
        });
    }

    fn jump(&mut self, operation: u32, k: u32, skip_if_true: usize, skip_if_false: usize) {
        let code = (libc::BPF_JMP | operation | libc::BPF_K) as u16;
        self.0.push(sock_filter { code, jt: skip_if_true as u8, jf: skip_if_false as u8, k });
    }

    fn give(&mut self, action: u32) {
        self.0.push(sock_filter { code: (libc::BPF_RET | libc::BPF_K) as u16, jt: 0, jf: 0, k: action });
    }

    fn load(mut self, with_listener: bool) -> io::Result<Option<OwnedFd>> {
        self.give(ALLOW);
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_mut_ptr() };
        let flags = if with_listener { libc::SECCOMP_FILTER_FLAG_NEW_LISTENER } else { 0 };
        // SAFETY: `program` points to `len` instructions that outlive the call.
        let result =
            unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) };
        if result < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: With that flag the result is a new descriptor that nothing else owns.
        Ok(with_listener.then(|| unsafe { OwnedFd::from_raw_fd(result as i32) }))
    }
}
