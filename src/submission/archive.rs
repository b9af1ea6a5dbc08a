//! Zip and tar files. Nothing is ever unpacked to disk by its own name.

use super::entry::{Entry, MOST_ENTRIES, Origin, is_litter};
use crate::files::{self, File};
use bytesize::ByteSize;
use std::collections::HashMap;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use unicode_normalization::UnicodeNormalization;
use zip::ZipArchive;

/// A tar has no index, so all of it is read to list it.
const LARGEST_TAR: u64 = 40 << 20;

pub fn is_archive(path: &str) -> bool {
    // Canvas has numbered a second upload as `lab.tar-1.gz`.
    crate::regex!(r"(?i)\.(zip|tgz|tar|tar(-\d+)?\.gz)$").is_match(path)
}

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

/// The content decides how it is read, since people rename archives and browsers unpack them halfway.
pub fn list_nested(path: &str, bytes: Vec<u8>) -> Result<Vec<Entry>, String> {
    let is_tar = bytes.get(257..262) == Some(b"ustar");
    let listed = match bytes[..] {
        [0x1f, 0x8b, ..] => list_tar(flate2::read::MultiGzDecoder::new(&bytes[..])),
        [b'P', b'K', ..] if !is_tar => list(Box::new(Cursor::new(bytes))),
        _ if is_tar || files::extension(path) != "zip" => list_tar(&bytes[..]),
        _ => list(Box::new(Cursor::new(bytes))),
    };
    listed.map(follow_links)
}

/// One student's archive may link to its own files. A download's links stay unfollowed, as they could reach a classmate's.
fn follow_links(mut entries: Vec<Entry>) -> Vec<Entry> {
    let is_file = |entry: &&Entry| matches!(entry.origin, Origin::Zip(..) | Origin::Memory(_));
    let files: HashMap<String, Entry> =
        entries.iter().filter(is_file).map(|file| (file.path.clone(), file.clone())).collect();
    for entry in &mut entries {
        let Origin::ArchivedLink(target) = &entry.origin else { continue };
        let mut parts = Vec::new();
        let is_inside = target.split('/').filter(|part| !["", "."].contains(part)).all(|part| {
            if part == ".." {
                parts.pop().is_some()
            } else {
                parts.push(part);
                true
            }
        });
        if let Some(file) = files.get(&parts.join("/")).filter(|_| is_inside) {
            *entry = file.clone().renamed(&entry.path);
        }
    }
    entries
}

/// A symbolic link's target, from the top of the archive.
fn link(name: &str, target: &[u8]) -> Origin {
    let target = String::from_utf8_lossy(target);
    Origin::ArchivedLink(if target.starts_with('/') {
        "..".to_owned()
    } else {
        format!("{name}/../{target}")
    })
}

fn list_tar(source: impl Read) -> Result<Vec<Entry>, String> {
    let mut source = source.take(LARGEST_TAR);
    let mut read = || {
        let mut entries = Vec::new();
        for member in tar::Archive::new(&mut source).entries()? {
            let mut member = member?;
            let kind = member.header().entry_type();
            let name = String::from_utf8_lossy(&member.path_bytes()).into_owned();
            let target = member.link_name_bytes().unwrap_or_default().into_owned();
            let origin = match () {
                _ if kind.is_dir() => Origin::Folder,
                _ if kind.is_symlink() => link(&name, &target),
                _ if kind.is_hard_link() => {
                    Origin::ArchivedLink(String::from_utf8_lossy(&target).into_owned())
                }
                _ if kind.is_file() => {
                    let mut file = File::plain([]);
                    file.executable = member.header().mode()? & 0o100 != 0;
                    if member.read_to_end(&mut file.bytes)? as u64 != member.size() {
                        return Err(io::ErrorKind::UnexpectedEof.into());
                    }
                    Origin::Memory(Arc::new(file))
                }
                _ => continue,
            };
            entries.extend(entry(&name, member.size(), origin));
        }
        // The checksum of a compressed stream comes last.
        io::copy(&mut source, &mut io::sink()).map(|_| entries)
    };
    match (read(), source.limit()) {
        (_, 0) => Err(format!("it unpacks to more than {}", ByteSize(LARGEST_TAR))),
        (entries, _) => entries.map_err(|_| "it is not a readable tar".to_owned()),
    }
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
        let name = name.replace('\\', "/");
        let (size, is_link) = (file.size(), file.is_symlink());
        drop(file);
        let origin = match () {
            _ if name.ends_with('/') => Origin::Folder,
            _ if is_link => {
                let mut target = Vec::new();
                let _ = zip.by_index(index).map(|file| file.take(1024).read_to_end(&mut target));
                link(&name, &target)
            }
            _ => Origin::Zip(archive.clone(), index),
        };
        entries.extend(entry(&name, size, origin));
    }
    Ok(entries)
}

/// `None` for litter.
fn entry(name: &str, size: u64, origin: Origin) -> Option<Entry> {
    let name: String = name.nfc().collect();
    let parts: Vec<&str> = name.split('/').filter(|part| !part.is_empty() && *part != ".").collect();
    let origin = match () {
        _ if parts.is_empty() => return None,
        _ if !files::stays_inside(&name) => Origin::Refused("its path climbs out of the archive".to_owned()),
        _ if parts.iter().any(|part| is_litter(part)) => return None,
        _ if parts.iter().any(|part| part.len() > 255) || name.len() > 1024 => {
            Origin::Refused("its name is too long".to_owned())
        }
        _ => origin,
    };
    Some(Entry { path: parts.join("/"), size, origin })
}
