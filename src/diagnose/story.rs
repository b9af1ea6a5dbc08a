//! Follows one failed case from its start, and keeps the differences that are causes rather than consequences.

use super::difference::{Teller, Vocabulary, Weight};
use super::ending::Explained;
use super::pairing::pair;
use super::wording::template;
use super::{Failure, rows};
use crate::judge::{Alignment, Block};
use crate::outcome::{Finding, Kind};
use crate::recording::Line;
use crate::source::Sources;
use std::collections::HashSet;

const MOST_PAIRS: usize = 400;
const MOST_FINDINGS: usize = 12;

/// A difference, and what it says of the rest of the run.
struct Told {
    finding: Finding,
    step: usize,
    weight: Weight,
}

pub fn tell(
    failure: &Failure,
    stated: Vec<Finding>,
    ending: Option<Explained>,
    sources: &Sources,
    vocabulary: &Vocabulary,
) -> Vec<Finding> {
    let teller = Teller {
        sources,
        vocabulary,
        hidden_inputs: if failure.case.hides_input { &failure.case.inputs } else { &[] },
    };
    let last_step = failure.recording.inputs.iter().filter(|input| input.shown).count();
    let told = match &failure.verdict.alignment {
        Some(alignment) => {
            differences(&teller, alignment, ending.as_ref().map(|ending| (last_step, noise(failure, ending))))
        }
        None => Vec::new(),
    };
    let (format, mut others): (Vec<Told>, Vec<Told>) =
        told.into_iter().partition(|told| told.weight == Weight::Format);
    // A checker allows other games than the expected text's, so only its word counts on behaviour.
    if !stated.is_empty() || (failure.case.checker.is_some() && ending.is_some()) {
        others.retain(|told| stated.is_empty() && told.weight == Weight::Derailed);
    }
    let cause = others.iter().position(|told| told.weight >= Weight::Result);
    let mut findings: Vec<Finding> = match ending {
        None => {
            let kept = others
                .into_iter()
                .enumerate()
                .filter(|(index, told)| told.weight < Weight::Result || Some(*index) == cause);
            kept.map(|(_, told)| told.finding).collect()
        }
        Some(ending) => {
            let is_derailed = others.iter().any(|told| told.weight == Weight::Derailed);
            let is_explained =
                (cause.is_some() || !stated.is_empty()) && ending.finding.kind != Kind::ExitStatus;
            // What is missing or extra where the run ended is that ending, seen in the text.
            let kept = others.into_iter().enumerate().filter(|(index, told)| match cause {
                Some(cause) if *index >= cause => *index == cause,
                _ => {
                    told.step < last_step
                        || told.finding.kind == Kind::WrongText
                        || ending.finding.kind == Kind::ExitStatus
                }
            });
            let mut findings: Vec<Finding> = kept.map(|(_, told)| told.finding).collect();
            if !is_explained || (ending.broke_down && !is_derailed) {
                findings.insert(0, ending.finding);
            }
            findings
        }
    };
    findings.splice(0..0, stated);
    findings.extend(format.into_iter().map(|told| told.finding));
    findings
}

/// The lines of the transcript that are not the program's own work.
fn noise<'a>(failure: &Failure<'a>, ending: &Explained) -> Option<&'a str> {
    failure
        .recording
        .transcript
        .split('\n')
        .skip(ending.noise_from)
        .map(str::trim_end)
        .find(|line| !line.is_empty())
}

/// `end` is the step at which the run ended badly, and the first line of any noise in it.
fn differences(teller: &Teller, alignment: &Alignment, end: Option<(usize, Option<&str>)>) -> Vec<Told> {
    let mut told: Vec<Told> = Vec::new();
    let mut seen = HashSet::new();
    let steps = alignment.steps.iter().enumerate().take(end.map_or(usize::MAX, |(last, _)| last + 1));
    for (number, step) in steps {
        let next: Vec<&Line> = alignment
            .steps
            .get(number + 1)
            .into_iter()
            .flat_map(|step| &step.blocks)
            .flat_map(Block::actual)
            .take(MOST_PAIRS)
            .collect();
        let noise = end.filter(|(last, _)| number == *last).and_then(|(_, noise)| noise);
        for block in &step.blocks {
            let Block::Changed { expected, actual } = block else { continue };
            let actual = &actual[..actual
                .iter()
                .position(|line| Some(line.text.trim_end()) == noise)
                .unwrap_or(actual.len())];
            let mut previous = None;
            if let Some(finding) = teller.printed_prompt(expected, actual) {
                told.push(Told { finding, step: number, weight: Weight::Text });
                continue;
            }
            for pair in pair(expected, actual).into_iter().take(MOST_PAIRS) {
                let shape =
                    |lines: &[Line]| lines.iter().map(|line| template(line.prompt())).collect::<Vec<_>>();
                // A run of missing or of extra lines is one difference, and so is the same slip in every round.
                let side = (pair.expected.is_empty(), pair.actual.is_empty());
                let continues = previous.replace(side) == Some(side) && side != (false, false);
                if continues || !seen.insert((shape(pair.expected), shape(pair.actual))) {
                    continue;
                }
                for (finding, weight) in teller.explain(pair, &next) {
                    let example = rows::example(pair);
                    told.push(Told { finding: Finding { example, ..finding }, step: number, weight });
                    if weight == Weight::Derailed {
                        // What leads up to the wrong question is part of taking the wrong path.
                        told.retain(|told| told.step < number || told.weight != Weight::Text);
                    }
                    if weight == Weight::Derailed || told.len() >= MOST_FINDINGS {
                        return told;
                    }
                }
            }
        }
    }
    find_moved_lines(&mut told);
    told
}

/// A line that is missing in one place and extra in another has only moved.
fn find_moved_lines(told: &mut Vec<Told>) {
    let mut index = 0;
    while index < told.len() {
        let is_twin = |other: &Told| {
            other.finding.kind == Kind::MissingLine
                && other.weight == Weight::Text
                && other.finding.cause == told[index].finding.cause
        };
        match told.iter().position(is_twin).filter(|_| told[index].finding.kind == Kind::ExtraLine) {
            Some(missing) => {
                let finding = &mut told[index].finding;
                finding.kind = Kind::LineOrder;
                finding.message = finding.message.replace(
                    "is not expected here",
                    if missing < index { "comes too late" } else { "comes too early" },
                );
                told.remove(missing);
            }
            None => index += 1,
        }
    }
}
