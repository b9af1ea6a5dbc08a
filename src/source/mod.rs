//! Source text, the facts that a syntax tree gives about it, and the rules over those facts.

mod c_like;
mod facts;
mod language;
pub mod python;
mod recursion;
mod rules;

pub use facts::{Facts, Phrase};
pub use language::Language;

use crate::files::{self, Files};
use crate::outcome::{Finding, SourceFile};
use crate::spec::{Constant, Scalar};
use crate::text::{self, Saved};
use std::sync::Arc;

/// A larger file is run, but not read for its facts.
const LARGEST_SOURCE: usize = 1 << 20;
const MOST_SOURCES: usize = 30;

pub struct Source {
    /// Its name in the working folder.
    pub path: String,
    /// Its name to the student.
    pub name: String,
    pub text: Arc<str>,
    pub saved: Saved,
    pub facts: Facts,
}

/// The main file first, then the files of its language that it names, directly or through each other.
#[derive(Default)]
pub struct Sources(pub Vec<Source>);

impl Sources {
    pub fn read(files: &Files, main: &str, handed_in_as: &str) -> Self {
        let language = Language::of(main);
        let read = |path: &str, name: &str| {
            let bytes = &files.get(path)?.bytes;
            let (decoded, saved) = Saved::decode(&bytes[..bytes.len().min(LARGEST_SOURCE)]);
            let text = text::unix_lines(&decoded);
            let facts = match language {
                Some(Language::Python) => python::facts(&text),
                Some(_) => c_like::facts(&text),
                None => Facts::default(),
            };
            Some(Source { path: path.to_owned(), name: name.to_owned(), text: text.into(), saved, facts })
        };
        let mut sources: Vec<Source> = read(main, handed_in_as).into_iter().collect();
        let mut others: Vec<&String> = files
            .keys()
            .filter(|path| *path != main && language.is_some() && Language::of(path) == language)
            .collect();
        let mut next = 0;
        while next < sources.len() && sources.len() < MOST_SOURCES {
            let used: Vec<&String> = others.extract_if(.., |path| sources[next].uses(path)).collect();
            sources.extend(used.into_iter().take(MOST_SOURCES).filter_map(|path| read(path, path)));
            next += 1;
        }
        Sources(sources)
    }

    /// Whether the program may have a source of randomness. In doubt, it may.
    pub fn may_use_chance(&self) -> bool {
        let chance = crate::regex!(
            r"(?i)rand|shuffle|choice|sample|uniform|gauss|triangular|variate|token|secrets|crypto|uuid|time|clock|date|pid|\bid\b|hash|/dev/"
        );
        let may_use = |source: &Source| match source.facts.tree {
            Some(_) => source
                .facts
                .calls
                .iter()
                .flat_map(|call| &call.names)
                .any(|name| chance.is_match(name) && !name.ends_with("sleep")),
            None => Language::of(&source.path).is_none() || chance.is_match(&source.text),
        };
        self.0.is_empty() || self.0.iter().any(may_use)
    }

    /// Whether a line that draws goes on to do what no pin can allow for, as `random() * 1000 % 100` does.
    pub fn scrambles_its_draw(&self) -> bool {
        let scrambles = |line: &str| {
            let code = crate::regex!(r#""[^"]*"|'[^']*'"#).replace_all(line, "");
            // The plain remainder of rand() is allowed for.
            let code = crate::regex!(r"\brand\s*\(\s*\)[\s)]*%").replace_all(&code, "rand()");
            crate::regex!(r"\b(rand|random|uniform)\s*\(.*(%|>>\s*\d|\^|[^&]&\s*\d)|\bsort\s*\(.*\brandom\b")
                .is_match(&code)
        };
        self.0.iter().any(|source| source.code().lines().any(scrambles))
    }

    pub fn for_reports(&self) -> Vec<SourceFile> {
        let shown = |source: &Source| SourceFile {
            name: source.name.clone(),
            text: text::shorten(&source.text, 50_000).into(),
        };
        self.0.iter().map(shown).collect()
    }

    /// The main file with its constant changed, if it has such a constant.
    pub fn with_constant(&self, change: Constant) -> Option<Vec<u8>> {
        let main = self.0.first()?;
        let all: Vec<_> = main.facts.definitions_of(&Scalar::Integer(change.from)).collect();
        let chosen: Vec<_> =
            all.iter().filter(|definition| definition.global || std::ptr::eq(**definition, all[0])).collect();
        let mut text = main.text.to_string();
        for definition in chosen.iter().rev() {
            text.replace_range(main.facts.literals[definition.literal].span.clone(), &change.to.to_string());
        }
        (!chosen.is_empty()).then(|| main.saved.encode(&text))
    }
}

impl Source {
    fn uses(&self, path: &str) -> bool {
        let module = if files::stem(path) == "__init__" {
            files::base_name(path.rsplit_once('/').map_or("", |parts| parts.0))
        } else {
            files::stem(path)
        };
        match &self.facts.tree {
            Some(_) => {
                self.facts.imports.iter().any(|import| import.name.split('.').any(|part| part == module))
            }
            None => text::mentions(&self.text, module),
        }
    }

    /// The text without its comments, and with every line in its place.
    pub fn code(&self) -> String {
        let (mut code, mut copied) = (String::new(), 0);
        for comment in &self.facts.comments {
            code += self.text.get(copied..comment.start).unwrap_or_default();
            code.extend(self.text.get(comment.clone()).unwrap_or_default().matches('\n'));
            copied = comment.end;
        }
        code + self.text.get(copied..).unwrap_or_default()
    }

    /// Points a finding at a 1-based line of this file.
    pub fn point(&self, finding: Finding, line: usize) -> Finding {
        let source =
            self.text.lines().nth(line.wrapping_sub(1)).map(|text| text::shorten(text.trim_end(), 160));
        Finding { file: Some(self.name.clone()), line: source.is_some().then_some(line), source, ..finding }
    }
}
