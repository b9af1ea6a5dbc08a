//! A flat listing of a folder or an archive, made without reading any file.

use super::archive::Archive;
use crate::files::{self, File};
use crate::problem::Problem;
use anyhow::{Result, bail};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

pub const MOST_ENTRIES: usize = 1_000_000;
const DEEPEST: usize = 32;
const MOST_MODULES: usize = 500;
const LARGEST_MODULE: u64 = 256 << 10;

#[derive(Debug, Clone)]
pub struct Entry {
    pub path: String,
    pub size: u64,
    pub origin: Origin,
}

#[derive(Debug, Clone)]
pub enum Origin {
    Disk(PathBuf),
    Link(PathBuf),
    /// A link in an archive, to this path from its top.
    ArchivedLink(String),
    Zip(Arc<Archive>, usize),
    Memory(Arc<File>),
    Folder,
    /// One of our own files, such as the output folder.
    Excluded,
    /// It is there, but we cannot read it, for this reason.
    Unreadable(String),
    /// We will not read it, for this reason.
    Refused(String),
}

impl Entry {
    pub fn is_folder(&self) -> bool {
        matches!(self.origin, Origin::Folder)
    }

    pub fn renamed(self, path: &str) -> Entry {
        Entry { path: path.to_owned(), ..self }
    }

    /// Reads no more than the listing promised, which is what the limits were checked against.
    pub fn read(&self) -> std::io::Result<File> {
        match &self.origin {
            Origin::Disk(path) => {
                let file = std::fs::File::open(path)?;
                let executable = file.metadata()?.permissions().mode() & 0o100 != 0;
                let mut bytes = Vec::with_capacity(self.size as usize);
                file.take(self.size).read_to_end(&mut bytes)?;
                Ok(File { bytes, executable })
            }
            Origin::Zip(archive, index) => archive.read(*index),
            Origin::Memory(file) => Ok(File::clone(file)),
            _ => Err(std::io::Error::other("it is not a file")),
        }
    }
}

/// What operating systems, editors and tools leave in a folder.
pub fn is_litter(name: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "__pycache__", "site-packages", "venv",
    ];
    let name = name.to_lowercase();
    name.starts_with('.') || name.ends_with(".lnk") || NAMES.contains(&name.as_str())
}

/// Links are listed and never followed. Litter is listed only at the top, where it may be somebody's folder.
pub fn list_folder(root: &Path, excluded: &[PathBuf]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let relative =
        |path: &Path| path.strip_prefix(root).unwrap_or(path).to_string_lossy().nfc().collect::<String>();
    let mut walk = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    while let Some(found) = walk.next() {
        let found = match found {
            Ok(found) => found,
            Err(error) => match error.path().filter(|path| *path != root) {
                Some(path) => {
                    entries.push(Entry {
                        path: relative(path),
                        size: 0,
                        origin: Origin::Unreadable(error.to_string()),
                    });
                    continue;
                }
                None => bail!(
                    Problem::new(format!("cannot list it: {error}"), "check its permissions")
                        .at(root.display())
                ),
            },
        };
        let (path, kind) = (found.path(), found.file_type());
        let is_litter = is_litter(&found.file_name().to_string_lossy());
        let origin = match () {
            _ if excluded.iter().any(|excluded| excluded == path) => Origin::Excluded,
            _ if found.depth() > DEEPEST => {
                Origin::Refused(format!("it lies more than {DEEPEST} folders deep"))
            }
            _ if kind.is_dir() => Origin::Folder,
            _ if kind.is_symlink() => Origin::Link(path.to_owned()),
            _ if kind.is_file() => Origin::Disk(path.to_owned()),
            _ => continue,
        };
        if kind.is_dir() && (is_litter || !matches!(origin, Origin::Folder)) {
            walk.skip_current_dir();
        }
        if !is_litter || found.depth() == 1 {
            let size = if kind.is_file() { path.metadata().map_or(0, |metadata| metadata.len()) } else { 0 };
            entries.push(Entry { path: relative(path), size, origin });
        }
        if entries.len() > MOST_ENTRIES {
            bail!(
                Problem::new(format!("it holds more than {MOST_ENTRIES} files"), "check the path")
                    .at(root.display())
            );
        }
    }
    Ok(entries)
}

/// The sources near `main` that it names, directly or through each other. It may lie in a crowded home folder.
pub fn list_modules(folder: &Path, main: &str) -> Vec<Entry> {
    let family: &[&str] = match files::extension(main).as_str() {
        "c" | "cc" | "cpp" | "cxx" => &["c", "cc", "cpp", "cxx", "h", "hh", "hpp"],
        "js" | "cjs" | "mjs" => &["js", "cjs", "mjs", "json"],
        _ => &[],
    };
    let is_source = |name: &str| {
        family.contains(&files::extension(name).as_str()) || files::extension(name) == files::extension(main)
    };
    let read = |path: &Path| {
        String::from_utf8_lossy(&files::read_limited(path, LARGEST_MODULE).unwrap_or_default()).into_owned()
            + "\n"
    };
    let mut text = read(&folder.join(main));
    let mut unnamed: Vec<PathBuf> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    unnamed.sort();
    let mut entries = Vec::new();
    loop {
        let is_named = |path: &mut PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            // C finds its other sources by linking, and Node its settings by a fixed name.
            let implied = (family.contains(&"c") && is_source(&name))
                || (family.contains(&"js") && name == "package.json");
            name != main && !is_litter(&name) && (implied || crate::text::mentions(&text, files::stem(&name)))
        };
        let named: Vec<PathBuf> = unnamed.extract_if(.., is_named).collect();
        if named.is_empty() {
            return entries;
        }
        let nearby = named.iter().flat_map(|path| {
            WalkDir::new(path).max_depth(4).sort_by_file_name().into_iter().take(MOST_MODULES)
        });
        for path in nearby.flatten().map(walkdir::DirEntry::into_path) {
            let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().into_owned();
            let size = path
                .symlink_metadata()
                .ok()
                .filter(|metadata| metadata.is_file())
                .map(|metadata| metadata.len());
            if let Some(size) = size
                .filter(|&size| size <= LARGEST_MODULE && is_source(&name) && entries.len() < MOST_MODULES)
            {
                text += &read(&path);
                entries.push(Entry { path: name, size, origin: Origin::Disk(path) });
            }
        }
    }
}
