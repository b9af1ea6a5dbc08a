//! Zip files, read in place. Nothing is ever unpacked to disk by its own name.

use super::entry::{Entry, MOST_ENTRIES, Origin, is_litter};
use crate::files::{self, File};
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use unicode_normalization::UnicodeNormalization;
use zip::ZipArchive;

trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

pub struct Archive(Mutex<ZipArchive<Box<dyn Source>>>);

impl std::fmt::Debug for Archive {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Archive")
    }
}

impl Archive {
    pub fn read(&self, index: usize) -> io::Result<File> {
        let mut archive = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let file = archive.by_index(index)?;
        let (size, executable) = (file.size(), file.unix_mode().is_some_and(|mode| mode & 0o100 != 0));
        let mut bytes = Vec::new();
        // The limits were checked against the declared size, which can lie.
        if file.take(size.saturating_add(1)).read_to_end(&mut bytes)? as u64 > size {
            return Err(io::Error::other("it is larger than the archive says"));
        }
        Ok(File { bytes, executable })
    }
}

pub fn list_download(path: &Path) -> Result<Vec<Entry>, String> {
    let file = std::fs::File::open(path).map_err(|error| format!("cannot read it: {error}"))?;
    list(Box::new(BufReader::new(file)))
}

pub fn list_nested(bytes: Vec<u8>) -> Result<Vec<Entry>, String> {
    list(Box::new(Cursor::new(bytes)))
}

fn list(source: Box<dyn Source>) -> Result<Vec<Entry>, String> {
    let damaged = |error: zip::result::ZipError| format!("it is not a readable zip ({error})");
    let archive = Arc::new(Archive(Mutex::new(ZipArchive::new(source).map_err(damaged)?)));
    let mut zip = archive.0.lock().unwrap_or_else(PoisonError::into_inner);
    if zip.len() > MOST_ENTRIES {
        return Err(format!("it holds more than {MOST_ENTRIES} files"));
    }
    let mut entries = Vec::new();
    for index in 0..zip.len() {
        let file = zip.by_index_raw(index).map_err(damaged)?;
        // macOS writes UTF-8 without saying so, and PowerShell writes backslashes.
        let name = match str::from_utf8(file.name_raw()) {
            Ok(name) => name.to_owned(),
            Err(_) => file.name().map_err(damaged)?.into_owned(),
        };
        let name: String = name.replace('\\', "/").nfc().collect();
        let parts: Vec<&str> = name.split('/').filter(|part| !part.is_empty() && *part != ".").collect();
        let origin = match () {
            _ if parts.is_empty() => continue,
            _ if !files::stays_inside(&name) => {
                Origin::Refused("its path climbs out of the archive".to_owned())
            }
            _ if parts.iter().any(|part| is_litter(part)) => continue,
            _ if parts.iter().any(|part| part.len() > 255) || name.len() > 1024 => {
                Origin::Refused("its name is too long".to_owned())
            }
            _ if name.ends_with('/') => Origin::Folder,
            _ if file.is_symlink() => Origin::Link(Default::default()),
            _ => Origin::Zip(archive.clone(), index),
        };
        entries.push(Entry { path: parts.join("/"), size: file.size(), origin });
    }
    Ok(entries)
}
