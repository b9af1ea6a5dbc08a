//! Which files a program may touch, and whom it may signal.

use super::Policy;
use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, RulesetStatus, Scope,
};
use std::path::Path;

/// The newest rights that we rely on. On an older kernel the crate drops those that are unknown there.
const RIGHTS: ABI = ABI::V6;

/// The kernel's ABI version, or 0 if a ruleset cannot be enforced. Restricts the calling thread.
pub fn probe() -> u32 {
    let attempt = || Ruleset::default().handle_access(AccessFs::MakeBlock)?.create()?.restrict_self();
    if !attempt().is_ok_and(|status| status.ruleset == RulesetStatus::FullyEnforced) {
        return 0;
    }
    const ASK_VERSION: libc::c_uint = 1;
    // SAFETY: With this flag the call takes no attributes and only returns a number.
    let version = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, ASK_VERSION)
    };
    version.try_into().unwrap_or(0)
}

pub fn restrict(policy: &Policy, folder: &Path) -> Result<(), RulesetError> {
    let device = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate | AccessFs::IoctlDev;
    let read = policy.read.iter().map(|path| (path.as_path(), AccessFs::from_read(RIGHTS)));
    let own: [(&Path, BitFlags<AccessFs>); 4] = [
        (folder, AccessFs::from_all(RIGHTS) & !(AccessFs::MakeBlock | AccessFs::MakeChar)),
        (Path::new("/dev/null"), device),
        (Path::new("/dev/tty"), device),
        // This run's own terminal, which `/dev/stdin` and Node open again by name.
        (Path::new("/dev/stdin"), device),
    ];
    let mut ruleset = Ruleset::default()
        .handle_access(AccessFs::from_all(RIGHTS))?
        .scope(Scope::from_all(RIGHTS))?
        .create()?;
    for (path, access) in read.chain(own) {
        if let Ok(path) = PathFd::new(path) {
            ruleset = ruleset.add_rule(PathBeneath::new(path, access))?;
        }
    }
    ruleset.restrict_self().map(drop)
}
