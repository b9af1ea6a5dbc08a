//! What a run's pinned draws say of the range that the program's number comes from.

use crate::recording::{Drawing, Note, Recording};
use crate::spec::{Draw, Pin};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum WrongRange {
    /// It draws from the first of these to the second.
    Ends(i64, i64),
    /// It has only this many numbers to choose from.
    TooFew(u64),
    /// The call names no range, but this number outside the right one can come out.
    Reaches(i64),
    /// The call names no range, and the pinned end never came out.
    NeverChosen,
}

/// The draw that gives the program its number, if one was pinned.
pub fn deciding(pin: Pin, recording: &Recording) -> Option<Drawing> {
    let size = pin.size();
    let misfit = |drawing: &Drawing| match (drawing.choices, drawing.range) {
        (Some(choices), _) => (choices != size, choices.abs_diff(size)),
        (None, range) => (
            false,
            range.map_or(0, |(low, high)| low.abs_diff(pin.from).saturating_add(high.abs_diff(pin.to))),
        ),
    };
    let best = recording.draws().min_by_key(misfit).filter(|_| !recording.notes.contains(&Note::Unpinned))?;
    // One draw from too few numbers is surely wrong. Several, or one from many, may be made into any range.
    let is_telling = best
        .choices
        .is_none_or(|choices| choices == size || (choices < size && recording.draws().count() == 1));
    is_telling.then_some(best)
}

/// `shift` is how far the pin had to be moved for the program to play the right game.
pub fn fault(pin: Pin, drawing: Drawing, shift: i64) -> Option<WrongRange> {
    match (drawing.choices, drawing.range) {
        (Some(choices), _) if choices >= pin.size() => None,
        (Some(choices), Some((low, high))) if high.abs_diff(low) + 1 == choices => {
            Some(WrongRange::Ends(low, high))
        }
        (Some(choices), _) => Some(WrongRange::TooFew(choices)),
        (None, Some((low, high))) => {
            let ends = (low.saturating_sub(shift), high.saturating_sub(shift));
            (ends != (pin.from, pin.to)).then_some(WrongRange::Ends(ends.0, ends.1))
        }
        (None, None) => (shift != 0).then_some(WrongRange::Reaches(if shift > 0 {
            pin.from - shift
        } else {
            pin.to - shift
        })),
    }
}

/// How many numbers lie between these ends, if that is more than a slip could explain.
pub fn ample(pin: Pin, (low, high): (i64, i64)) -> Option<u64> {
    Some(high.abs_diff(low).saturating_add(1)).filter(|&count| count > pin.size() + 2)
}

/// The number just outside the range, if the pin is on one of its two ends.
pub fn beyond(pin: Pin) -> Option<i64> {
    match (pin.value == pin.from, pin.value == pin.to) {
        (true, false) => Some(pin.from - 1),
        (false, true) => Some(pin.to + 1),
        _ => None,
    }
}

/// A wrong end of the range costs only the case that answers for it.
pub fn answers_for(draw: &Draw, fault: WrongRange) -> bool {
    let (from, to) = (draw.pin.from, draw.pin.to);
    let (is_low_wrong, is_high_wrong) = match fault {
        WrongRange::Ends(low, high) => (low != from, high != to),
        WrongRange::Reaches(number) => (number < from, number > to),
        _ => (true, true),
    };
    (draw.answers_for_low && is_low_wrong) || (draw.answers_for_high && is_high_wrong)
}
