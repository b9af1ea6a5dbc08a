//! Recognises how a class is laid out, and gives each entry to its student.

mod blackboard;
mod brightspace;
mod canvas;
mod gradescope;
mod moodle;
mod plain;

use super::archive::is_archive;
use super::entry::{Entry, Origin, is_litter};
use super::{Class, Main, Submission, resembles};
use crate::outcome::{Ignored, Student};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};

/// What an entry's name says about it.
struct Claim {
    student: Student,
    /// Orders a student's attempts.
    attempt: String,
    /// The entry's path within the submission; empty for what is no part of the work.
    path: String,
}

/// What becomes of a student's earlier attempts.
enum Attempts {
    LatestOnly,
    /// A later attempt may hold only the files that changed.
    Layered,
}

type Parser = fn(&Entry) -> Option<Claim>;

const NAMED_LAYOUTS: [(&str, Parser, Attempts); 4] = [
    ("Moodle", moodle::claim, Attempts::LatestOnly),
    ("Blackboard", blackboard::claim, Attempts::LatestOnly),
    ("Brightspace", brightspace::claim, Attempts::Layered),
    ("Canvas", canvas::claim, Attempts::LatestOnly),
];

pub fn sort_out(mut entries: Vec<Entry>, wanted: &[String], is_zip: bool) -> Result<Class> {
    let mut class = Class::default();
    entries.retain(|entry| {
        let reason = match &entry.origin {
            Origin::Excluded => "it is the spec's own file, or the output",
            _ if !entry.path.contains('/') && is_litter(&entry.path) => "it is hidden, or a system's file",
            _ => return true,
        };
        class.ignore(entry, reason);
        false
    });
    // People zip a class with its folder, and unzip a download into one.
    let unwrapped = without_wrapper(&entries);
    for entries in [Some(&entries), unwrapped.as_ref()].into_iter().flatten() {
        if let Some(students) = gradescope::read_metadata(entries)? {
            class.gather(
                "Gradescope",
                entries,
                |entry| gradescope::claim(entry, &students),
                &Attempts::LatestOnly,
                wanted,
            );
            return Ok(class);
        }
        if let Some((name, parser, attempts)) =
            NAMED_LAYOUTS.iter().find(|(_, parser, _)| claims_most(entries, *parser))
        {
            class.gather(name, entries, parser, attempts, wanted);
            if *name == "Blackboard" {
                blackboard::name_students(
                    class.submissions.iter_mut().map(|submission| &mut submission.student),
                );
                for bare in class
                    .submissions
                    .iter_mut()
                    .filter(|it| it.entries.is_empty() && matches!(it.main, Main::Sought))
                {
                    bare.main = Main::Unclear(
                        "The attempt holds no file. The work may be in its text field.".to_owned(),
                    );
                }
            }
            return Ok(class);
        }
    }
    let entries = unwrapped.filter(|inner| is_zip && plain::is_class(inner, wanted)).unwrap_or(entries);
    plain::gather(&mut class, entries, wanted);
    Ok(class)
}

const EARLIER_ONLY: &str =
    "The latest attempt holds no file with the program's name, but an earlier one does.";

/// By its name alone. An attempt without such a file may only add to an earlier one.
fn may_be_the_program(path: &str, wanted: &[String]) -> bool {
    resembles(path, wanted) || is_archive(path)
}

fn top(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}

fn claims_most(entries: &[Entry], parser: Parser) -> bool {
    // Notes and indexes beside the work say nothing against a layout.
    let is_aside = |entry: &&Entry| {
        !entry.path.contains('/')
            && ["html", "txt", "md", "csv", "pdf", "toml"]
                .contains(&crate::files::extension(&entry.path).as_str())
    };
    let claimed: BTreeSet<&str> =
        entries.iter().filter(|entry| parser(entry).is_some()).map(|entry| top(&entry.path)).collect();
    let others: BTreeSet<&str> =
        entries.iter().filter(|entry| !is_aside(entry)).map(|entry| top(&entry.path)).collect();
    claimed.len() > others.difference(&claimed).count()
}

fn without_wrapper(entries: &[Entry]) -> Option<Vec<Entry>> {
    let wrapper = top(&entries.first()?.path);
    let inside = entries.iter().filter(|entry| !(entry.is_folder() && entry.path == wrapper));
    inside
        .map(|entry| Some(entry.clone().renamed(entry.path.strip_prefix(wrapper)?.strip_prefix('/')?)))
        .collect()
}

impl Class {
    fn ignore(&mut self, entry: &Entry, reason: &str) {
        let path = top(&entry.path);
        if self.ignored.last().is_none_or(|last| last.path != path) {
            self.ignored.push(Ignored { path: path.to_owned(), reason: reason.to_owned() });
        }
    }

    fn gather(
        &mut self,
        layout: &'static str,
        entries: &[Entry],
        parser: impl Fn(&Entry) -> Option<Claim>,
        attempts: &Attempts,
        wanted: &[String],
    ) {
        self.layout = layout;
        let mut claims: BTreeMap<String, Vec<(Claim, &Entry)>> = BTreeMap::new();
        for entry in entries {
            match parser(entry) {
                Some(claim) => claims.entry(claim.student.id.clone()).or_default().push((claim, entry)),
                None => self.ignore(entry, &format!("its name is not that of a {layout} submission")),
            }
        }
        for mut claims in claims.into_values() {
            claims.sort_by(|a, b| a.0.attempt.cmp(&b.0.attempt));
            let count = claims.chunk_by(|a, b| a.0.attempt == b.0.attempt).count();
            // Under layers, a newer upload of the program must win even where its name is worse than the older one's.
            let holds_program = |claim: &Claim| may_be_the_program(&claim.path, wanted);
            let newest = |only_programs: bool| {
                claims
                    .iter()
                    .rfind(|(claim, _)| !only_programs || holds_program(claim))
                    .map(|(claim, _)| claim.attempt.clone())
            };
            let (latest, latest_program) = (newest(false), newest(true));
            let is_unclear = matches!(attempts, Attempts::LatestOnly)
                && latest_program.is_some()
                && latest_program != latest;
            claims.retain(|(claim, _)| match attempts {
                Attempts::LatestOnly => Some(&claim.attempt) == latest.as_ref(),
                Attempts::Layered => !holds_program(claim) || Some(&claim.attempt) == latest_program.as_ref(),
            });
            let mut submission = Submission::new(Student::default());
            for (claim, entry) in claims {
                let known = submission.student;
                submission.student = Student {
                    name: claim.student.name.or(known.name),
                    feedback_path: known.feedback_path.or(claim.student.feedback_path),
                    ..claim.student
                };
                if !claim.path.is_empty() {
                    submission.entries.push(entry.clone().renamed(&claim.path));
                }
            }
            if is_unclear {
                submission.main = Main::Unclear(EARLIER_ONLY.to_owned());
            }
            if count > 1 {
                submission.notes.push(format!("This is the latest of {count} attempts."));
            }
            self.submissions.push(submission);
        }
    }
}
