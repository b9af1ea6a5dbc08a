//! Reads one submission into memory, within limits, and finds its program.

use super::entry::{Entry, Origin, is_litter};
use super::main_file::{self, Fit};
use super::{Main, Submission, archive, companions};
use crate::files::{self, Files};
use crate::outcome::Status;
use crate::source::Language;
use bytesize::ByteSize;

const MOST_FILES: usize = 2000;
const LARGEST_TOTAL: u64 = 32 << 20;
/// Any other file that is larger is left out, so that a stray video costs nothing.
const LARGEST_EXTRA: u64 = 8 << 20;
const DEEPEST_ARCHIVE: usize = 3;

#[derive(Debug, Clone)]
pub struct Opened {
    /// All that lies in the main file's folder.
    pub files: Files,
    /// The main file's key in `files`.
    pub main: String,
    /// What the student called it.
    pub handed_in_as: String,
    /// Other files that may have been meant as the program.
    pub passed_over: Option<String>,
    pub notes: Vec<String>,
}

/// Why a submission cannot be given a score.
#[derive(Debug)]
pub struct Unusable {
    pub status: Status,
    pub reason: String,
}

fn review(reason: String) -> Unusable {
    Unusable { status: Status::NeedsReview, reason }
}

#[derive(Default)]
struct Reader {
    files: Files,
    notes: Vec<String>,
    passed_over: Option<String>,
    count: usize,
    total: u64,
    /// Archives and links that could not be opened. They matter unless the program is found without them.
    damaged: Vec<String>,
}

impl Submission {
    /// `wanted` is the spec's `file`.
    pub fn open(&self, wanted: &[String]) -> Result<Opened, Unusable> {
        if let Main::Unclear(reason) = &self.main {
            return Err(review(reason.clone()));
        }
        let mut reader = Reader::default();
        reader.read_all(&self.entries, "", 0, wanted)?;
        let path = match &self.main {
            Main::Given(name) | Main::Loose(name) if reader.files.contains_key(name) => name.clone(),
            _ => reader.choose(wanted)?,
        };
        let Reader { files, mut notes, passed_over, .. } = reader;

        // A spec may ask for `src/main.py`; otherwise the working folder is the main file's own.
        let inner = wanted.iter().find(|name| path == **name || path.ends_with(&format!("/{name}")));
        let handed_in_as = inner.map_or(files::base_name(&path), String::as_str).to_owned();
        let root = &path[..path.len() - handed_in_as.len()];
        let (inside, outside): (Files, Files) =
            files.into_iter().partition(|(name, _)| name.starts_with(root));
        let mut files: Files = inside
            .into_iter()
            .filter_map(|(name, file)| Some((name.strip_prefix(root)?.to_owned(), file)))
            .collect();

        let bare = main_file::without_txt(&handed_in_as);
        let proper = wanted.iter().find(|name| files::extension(name) == files::extension(bare));
        let main = match (&self.main, proper) {
            _ if wanted.contains(&handed_in_as) => handed_in_as.clone(),
            (Main::Given(_), _) | (_, None) => bare.to_owned(),
            (main, Some(proper)) => {
                if matches!(main, Main::Sought) {
                    notes.push(format!("Graded {handed_in_as}; the file should be named {proper}."));
                }
                proper.clone()
            }
        };
        if let Some(file) = files.remove(&handed_in_as) {
            files.insert(main.clone(), file);
        }
        notes.extend(companions::restore_names(&mut files, &main).map_err(review)?);
        companions::fetch_from_outside(&mut files, &main, &outside);
        Ok(Opened { files, main, handed_in_as, passed_over, notes })
    }
}

/// A path as the student knows it, from inside their archive.
fn unpacked(path: &str) -> &str {
    let archive = path.rmatch_indices('/').find(|&(at, _)| archive::is_archive(&path[..at]));
    archive.map_or(path, |(at, _)| &path[at + 1..])
}

impl Reader {
    fn read_all(
        &mut self,
        entries: &[Entry],
        prefix: &str,
        depth: usize,
        wanted: &[String],
    ) -> Result<(), Unusable> {
        for entry in entries {
            let path = format!("{prefix}{}", entry.path);
            let is_archive = archive::is_archive(&path);
            let source = match &entry.origin {
                Origin::Refused(reason) => return Err(review(format!("{path} was refused: {reason}."))),
                Origin::Unreadable(reason) => {
                    return Err(Unusable {
                        status: Status::Error,
                        reason: format!("Cannot read {path}: {reason}."),
                    });
                }
                Origin::Folder | Origin::Excluded => continue,
                _ if entries.len() > 1 && entry.path.split('/').any(is_litter) => continue,
                Origin::Link(_) | Origin::ArchivedLink(_) => {
                    let target =
                        if let Origin::Link(link) = &entry.origin { link.canonicalize().ok() } else { None };
                    let is_target = |other: &&Entry| matches!(&other.origin, Origin::Disk(path) if Some(path) == target.as_ref());
                    let Some(source) = entries.iter().find(is_target) else {
                        let said =
                            if super::resembles(&path, wanted) { &mut self.damaged } else { &mut self.notes };
                        said.push(format!(
                            "{path} is a link that leads to no file of the submission, and was left out."
                        ));
                        continue;
                    };
                    source
                }
                Origin::Disk(_) | Origin::Zip(..) | Origin::Memory(_) => entry,
            };
            if source.size > LARGEST_EXTRA
                && !is_archive
                && entries.len() > 1
                && main_file::fit(&path, wanted).is_none()
            {
                self.notes
                    .push(format!("{path} is larger than {}, and was left out.", ByteSize(LARGEST_EXTRA)));
                continue;
            }
            self.count += 1;
            self.total = self.total.saturating_add(source.size);
            if self.count > MOST_FILES || self.total > LARGEST_TOTAL {
                return Err(review(format!(
                    "The submission passes the limit of {MOST_FILES} files or {}.",
                    ByteSize(LARGEST_TOTAL)
                )));
            }
            let file = source.read().map_err(|error| Unusable {
                status: if matches!(source.origin, Origin::Zip(..)) {
                    Status::NeedsReview
                } else {
                    Status::Error
                },
                reason: format!("Cannot read {path}: {error}."),
            })?;
            if !is_archive {
                self.files.insert(path, file);
            } else if depth == DEEPEST_ARCHIVE {
                return Err(review(format!(
                    "{path} was refused: archives may lie only {DEEPEST_ARCHIVE} deep in one another."
                )));
            } else {
                match archive::list_nested(&path, file.bytes) {
                    Ok(inner) => self.read_all(&inner, &format!("{path}/"), depth + 1, wanted)?,
                    Err(reason) => self.damaged.push(format!("{path} cannot be opened: {reason}.")),
                }
            }
        }
        Ok(())
    }

    fn choose(&mut self, wanted: &[String]) -> Result<String, Unusable> {
        let candidates = main_file::candidates(&self.files, wanted);
        let is_sure = candidates
            .iter()
            .any(|path| main_file::fit(path, wanted).is_some_and(|fit| fit < Fit::Extension));
        if !is_sure && !self.damaged.is_empty() {
            return Err(review(self.damaged.join(" ")));
        }
        self.notes.append(&mut self.damaged);
        let list = |names: Vec<&String>| {
            crate::text::shorten(
                &names.into_iter().map(|name| unpacked(name)).collect::<Vec<_>>().join(", "),
                300,
            )
        };
        let asked = if wanted.is_empty() { "program".to_owned() } else { wanted.join(" or ") };
        match candidates[..] {
            [only] => {
                let start = files::stem(only).to_lowercase();
                let is_rival = |path: &&String| {
                    let is_alike =
                        |fit| fit < Fit::Extension || files::stem(path).to_lowercase().starts_with(&start);
                    main_file::fit(path, wanted).is_some_and(is_alike)
                        && self.files[*path] != self.files[only]
                        && !self.files[*path].bytes.is_empty()
                };
                let rivals: Vec<&String> = self.files.keys().filter(is_rival).collect();
                if !rivals.is_empty() {
                    let rivals = self.passed_over.insert(list(rivals));
                    self.notes.push(format!("Graded {}, and passed over {rivals}.", unpacked(only)));
                }
                Ok(only.clone())
            }
            [] if self.files.is_empty() => {
                let reason = ["Nothing was handed in.".to_owned()]
                    .iter()
                    .chain(&self.notes)
                    .cloned()
                    .collect::<Vec<_>>()
                    .join(" ");
                Err(Unusable { status: Status::Missing, reason })
            }
            [] => {
                // The work may be inside, in a form that we do not open, or saved without its extension.
                let is_packed = |name: &String| {
                    ["7z", "rar", "gz", "z", "xz", "bz2", "html", "ipynb"]
                        .contains(&files::extension(name).as_str())
                };
                let is_misnamed = |name: &String| {
                    Language::of(name).is_none()
                        && wanted.iter().any(|it| files::stem(it).eq_ignore_ascii_case(files::stem(name)))
                };
                let status = if self.files.keys().any(|name| is_packed(name) || is_misnamed(name)) {
                    Status::NeedsReview
                } else {
                    Status::Missing
                };
                Err(Unusable {
                    status,
                    reason: format!(
                        "No {asked} was found{}. The submission holds: {}.",
                        if status == Status::NeedsReview { " in a form that can be graded" } else { "" },
                        list(self.files.keys().collect())
                    ),
                })
            }
            _ => Err(review(format!("These could each be the {asked}: {}.", list(candidates)))),
        }
    }
}
