//! Scores that staff set by hand, each with its reason. We only ever read this file.

use crate::outcome::{Outcome, Override};
use crate::problem::Problem;
use crate::spec::{Scalar, document};
use anyhow::{Result, bail};
use serde::Deserialize;
use std::collections::HashMap;
use std::path::Path;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawFile {
    #[serde(default)]
    r#override: Vec<RawOverride>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawOverride {
    id: Scalar,
    score: f64,
    reason: String,
}

#[derive(Default)]
pub struct Overrides(HashMap<String, Override>);

impl Overrides {
    pub const TEMPLATE: &str = "\
# Scores set by hand. ptygrade reads this file on every run and never changes it.
#
# [[override]]
# id = \"student's id\"
# score = 9.5
# reason = \"Shown to the student, beside the earned score.\"
";

    /// An override for nobody is an error: a misspelt id must not leave a wrong grade standing.
    pub fn read(path: &Path, ids: &[&str]) -> Result<Overrides> {
        let text = document::read(path)?;
        let raw: RawFile = document::parse(&text, &path.display().to_string())?;
        let mut overrides = HashMap::new();
        for (index, RawOverride { id, score, reason }) in raw.r#override.into_iter().enumerate() {
            let id = id.to_string();
            let (key, problem) = if !ids.contains(&id.as_str()) {
                ("id", Problem::unknown("student", &id, ids))
            } else if !(0.0..=1e6).contains(&score) {
                ("score", Problem::new(format!("{score} is not a score"), "give zero or more points"))
            } else if reason.trim().is_empty() {
                ("reason", Problem::new("the reason is empty", "say why, for whoever asks later"))
            } else if overrides.insert(id.clone(), Override { score, reason }).is_some() {
                ("id", Problem::new(format!("`{id}` has two overrides"), "keep one"))
            } else {
                continue;
            };
            bail!(problem.at(format!(
                "{}:{}",
                path.display(),
                document::line_of(&text, Some(("override", index)), key)
            )));
        }
        Ok(Overrides(overrides))
    }

    pub fn apply(&self, outcome: &mut Outcome) {
        outcome.adjustment = self.0.get(&outcome.student.id).cloned();
    }
}
