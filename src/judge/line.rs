//! Matching one expected line against one line of a transcript.

use crate::recording::Line;
use crate::regex;
use crate::spec::{Compare, ExpectedLine, Piece};
use regex::Regex;
use std::sync::OnceLock;

/// These bracket typed text while a line is matched. No transcript or expected text can hold them.
pub const OPEN: &str = "\x02";
pub const CLOSE: &str = "\x03";

#[derive(Debug)]
pub struct LineMatcher {
    pieces: Vec<Piece>,
    /// How the line is shown, with patterns in their braces.
    pub shown: Line,
    marked: bool,
    ignore_case: bool,
    tolerance: Option<f64>,
    has_pattern: bool,
    strict: OnceLock<Option<(Regex, Vec<String>)>>,
    loose: OnceLock<Option<Regex>>,
}

pub fn within(a: f64, b: f64, tolerance: f64) -> bool {
    // A tolerance of 0.01 must accept 3.15 for 3.14, which binary fractions miss by a hair.
    a == b || (tolerance > 0.0 && (a - b).abs() <= tolerance + 4.0 * f64::EPSILON * a.abs().max(b.abs()))
}

fn number() -> &'static Regex {
    regex!(r"-?(?:[0-9]{1,3}(?:,[0-9]{3})+\b|[0-9]+)(?:\.[0-9]+)*(?:[eE][-+]?[0-9]+)?")
}

/// The value of a measurement. Part of a date, a version, or an integer too long for a float is none.
fn quantity(text: &str) -> Option<f64> {
    let digits = text.replace(',', "");
    let whole = digits.trim_start_matches('-').split(['.', 'e', 'E']).next()?;
    digits.parse().ok().filter(|_| whole.len() <= 15 && (whole == "0" || !whole.starts_with('0')))
}

impl LineMatcher {
    pub fn new(line: &ExpectedLine, marked: bool, compare: &Compare) -> Self {
        let pieces = line.pieces().to_vec();
        LineMatcher {
            has_pattern: pieces.iter().any(|piece| matches!(piece, Piece::Pattern(_))),
            shown: line.shown(),
            pieces,
            marked,
            ignore_case: compare.ignore_case,
            tolerance: compare.tolerance,
            strict: OnceLock::new(),
            loose: OnceLock::new(),
        }
    }

    pub fn matches(&self, line: &Line) -> bool {
        if self.marked && line.typed.len() != self.shown.typed.len() {
            return false;
        }
        if !self.has_pattern {
            let same =
                |a: &str, b: &str| a == b || (self.ignore_case && a.to_lowercase() == b.to_lowercase());
            let is_same = if self.marked && self.shown.typed != line.typed {
                self.ignore_case && same(&self.shown.marked(OPEN, CLOSE), &line.marked(OPEN, CLOSE))
            } else {
                same(&self.shown.text, &line.text)
            };
            return is_same || (self.tolerance.is_some() && self.is_near(line));
        }
        // Where a pattern at the end matched nothing, the space before it was trimmed away.
        let text = if self.marked { line.marked(OPEN, CLOSE) } else { line.text.clone() };
        self.matches_text(&text, line)
            || (self.ends_in_pattern_after_space() && self.matches_text(&(text + " "), line))
    }

    /// The same text around numbers that are within the tolerance.
    fn is_near(&self, line: &Line) -> bool {
        let text = |line: &Line| {
            let text = if self.marked { line.marked(OPEN, CLOSE) } else { line.text.clone() };
            if self.ignore_case { text.to_lowercase() } else { text }
        };
        let (expected, actual) = (text(&self.shown), text(line));
        let near = |(a, b): (regex::Match, regex::Match)| self.accepts(a.as_str(), b.as_str());
        number().split(&expected).eq(number().split(&actual))
            && number().find_iter(&expected).zip(number().find_iter(&actual)).all(near)
    }

    fn accepts(&self, expected: &str, actual: &str) -> bool {
        expected == actual
            || quantity(expected)
                .zip(quantity(actual))
                .is_some_and(|(a, b)| within(a, b, self.tolerance.unwrap_or(0.0)))
    }

    fn ends_in_pattern_after_space(&self) -> bool {
        matches!(&self.pieces[..], [.., Piece::Text(text), Piece::Pattern(_)] if text.ends_with(' '))
    }

    fn matches_text(&self, text: &str, line: &Line) -> bool {
        let Some((regex, numbers)) = self.strict.get_or_init(|| self.compile()) else { return false };
        // In marked text, every bracket is taken by an input of the expected line, so no pattern can hold one.
        let must_look_inside = !numbers.is_empty() || (!self.marked && !line.typed.is_empty());
        let is_match = regex.is_match(text);
        if !is_match || !must_look_inside {
            return is_match;
        }
        let Some(found) = regex.captures(text) else { return false };
        let swallows = |index: usize| {
            let overlaps = |pattern: regex::Match| {
                line.typed.iter().any(|typed| pattern.start() < typed.end && typed.start < pattern.end())
            };
            !self.marked && found.name(&format!("pattern{index}")).is_some_and(overlaps)
        };
        let is_near = |(index, wanted): (usize, &String)| {
            found.name(&format!("number{index}")).is_some_and(|text| self.accepts(wanted, text.as_str()))
        };
        !(0..self.pieces.len()).any(swallows) && numbers.iter().enumerate().all(is_near)
    }

    fn compile(&self) -> Option<(Regex, Vec<String>)> {
        let mut numbers = Vec::new();
        let mut literal = |text: &str| {
            let mut source = String::new();
            let mut from = 0;
            for found in number().find_iter(text).filter(|_| self.tolerance.is_some()) {
                source += &format!(
                    "{}(?<number{}>{})",
                    regex::escape(&text[from..found.start()]),
                    numbers.len(),
                    number().as_str()
                );
                numbers.push(found.as_str().to_owned());
                from = found.end();
            }
            source + &regex::escape(&text[from..])
        };
        let source = self.source(self.ignore_case, &mut literal);
        Some((Regex::new(&source).ok()?, numbers))
    }

    fn source(&self, ignore_case: bool, literal: &mut dyn FnMut(&str) -> String) -> String {
        let piece = |(index, piece): (usize, &Piece)| match piece {
            Piece::Text(text) => literal(text),
            Piece::Pattern(pattern) => format!("(?<pattern{index}>{pattern})"),
            Piece::Typed(text) => format!("{OPEN}{}{CLOSE}", regex::escape(text)),
        };
        format!(
            "{}^{}$",
            if ignore_case { "(?i)" } else { "" },
            self.pieces.iter().enumerate().map(piece).collect::<String>()
        )
    }

    /// The expected line with its patterns filled in from `line`, if that differs from it only in format.
    pub fn filled_from(&self, line: &Line) -> Option<Line> {
        if !self.has_pattern || line.typed.len() != self.shown.typed.len() {
            return None;
        }
        const GAP: &str = r"[\s\p{P}]*?";
        let mut literal = |text: &str| {
            let words = regex!(r"[^\s\p{P}]+")
                .find_iter(text)
                .map(|word| format!("{}{GAP}", regex::escape(word.as_str())));
            // After the last word, take what is surely the text's own, and leave the rest to a pattern.
            let tail = &text[text.trim_end_matches(|c: char| !c.is_alphanumeric()).len()..];
            let own: String = tail.chars().map(|c| format!("{}?", regex::escape(&c.to_string()))).collect();
            format!("{GAP}{}{own}", words.collect::<String>())
        };
        let text = line.marked(OPEN, CLOSE);
        let found = self
            .loose
            .get_or_init(|| Regex::new(&self.source(true, &mut literal)).ok())
            .as_ref()?
            .captures(&text)?;
        let fill = |(index, piece): (usize, &Piece)| match found.name(&format!("pattern{index}")) {
            Some(text) => Piece::Text(text.as_str().to_owned()),
            None => piece.clone(),
        };
        Some(ExpectedLine::Line(self.pieces.iter().enumerate().map(fill).collect()).shown())
    }

    /// The line without its patterns if they may all match nothing, and otherwise as it is written.
    pub fn simplest(&self) -> Line {
        let bare = ExpectedLine::Line(
            self.pieces.iter().filter(|piece| !matches!(piece, Piece::Pattern(_))).cloned().collect(),
        )
        .shown();
        if self.has_pattern && !bare.prompt().is_empty() && self.matches(&bare) {
            bare
        } else {
            self.shown.clone()
        }
    }

    pub fn has_pattern(&self) -> bool {
        self.has_pattern
    }
}
