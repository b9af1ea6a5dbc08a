//! The specs that ship inside the binary.

use crate::files::{self, File};
use std::io;
use std::path::{Path, PathBuf};

pub struct Builtin {
    pub name: &'static str,
    files: &'static [(&'static str, &'static str)],
}

macro_rules! builtin {
    ($name:literal $(, $extra:literal)*) => {
        Builtin {
            name: $name,
            files: &[
                ("spec.toml", include_str!(concat!("../../specs/", $name, "/spec.toml"))),
                ("solution.py", include_str!(concat!("../../reference/python/", $name, ".py"))),
                $(($extra, include_str!(concat!("../../specs/", $name, "/", $extra))),)*
            ],
        }
    };
}

pub const ALL: [Builtin; 3] = [builtin!("guess_num"), builtin!("guessing"), builtin!("pe10", "checker.py")];

pub fn names() -> Vec<&'static str> {
    ALL.iter().map(|builtin| builtin.name).collect()
}

pub fn find(name: &str) -> Option<&'static Builtin> {
    ALL.iter().find(|builtin| builtin.name == name)
}

impl Builtin {
    /// Writes the spec with all that it needs, overwriting nothing, and returns the spec's path.
    pub fn unpack(&self, folder: &Path) -> io::Result<PathBuf> {
        if let Some((name, _)) = self.files.iter().find(|(name, _)| folder.join(name).exists()) {
            return Err(io::Error::new(
                io::ErrorKind::AlreadyExists,
                format!("{} already exists", folder.join(name).display()),
            ));
        }
        std::fs::create_dir_all(folder)?;
        files::unpack(
            &self.files.iter().map(|&(name, text)| (name.to_owned(), File::plain(text))).collect(),
            folder,
        )?;
        Ok(folder.join("spec.toml"))
    }
}
