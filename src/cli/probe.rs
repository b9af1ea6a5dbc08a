//! The program that `doctor` runs in the sandbox. It tries one forbidden thing, on a file made for the purpose.

use super::Exit;
use rustix::process::{getppid, setpgid, test_kill_process};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    protection: String,
    closed_file: PathBuf,
}

impl Args {
    /// Fails if the attempt was refused.
    pub(super) fn run(self) -> Exit {
        let file = &self.closed_file;
        let again = |step: &str| {
            std::process::Command::new(std::env::args().next().unwrap_or_default())
                .args(["probe", step])
                .arg(file)
                .status()
        };
        let got_through = match self.protection.as_str() {
            "files" => std::fs::read(file).is_ok(),
            "truncation" => {
                let flags = rustix::fs::OFlags::RDONLY | rustix::fs::OFlags::TRUNC;
                rustix::fs::open(file.with_extension("open"), flags, rustix::fs::Mode::empty()).is_ok()
            }
            "attributes" => {
                let _ = std::fs::set_permissions(file, PermissionsExt::from_mode(0o700));
                file.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o100 != 0)
            }
            "network" => {
                rustix::net::socket(rustix::net::AddressFamily::INET, rustix::net::SocketType::STREAM, None)
                    .is_ok()
            }
            "signals" => getppid().is_some_and(|parent| test_kill_process(parent).is_ok()),
            // The leader of a session cannot leave it in any case, so a child tries.
            "detaching" => again("leave").is_ok_and(|status| status.success()),
            "leave" => setpgid(None, None).is_ok(),
            // It is allowed one thread, and ends before any count of them could be taken.
            "process_cap" => std::thread::Builder::new().spawn(|| ()).is_ok(),
            _ => std::io::stdin().read_line(&mut String::new()).is_ok(),
        };
        if got_through { Exit::Success } else { Exit::Failure }
    }
}
