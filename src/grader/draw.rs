//! Cases that pin the program's random number.

use super::Grader;
use super::runner::Runnable;
use super::trial::{Prepared, Trial};
use crate::diagnose::is_crash;
use crate::judge::Fault;
use crate::judge::draw::{self, WrongRange};
use crate::program::Control;
use crate::recording::{Ending, Note};
use crate::source::Sources;
use crate::spec::{Draw, Pin};
use anyhow::Result;

impl Grader<'_> {
    pub(super) fn try_draw(
        &self,
        runnable: &Runnable,
        sources: &Sources,
        prepared: &Prepared,
        draw: &Draw,
    ) -> Result<Trial> {
        let pin = draw.pin;
        let play = |value, at_edge| {
            self.try_once(
                runnable,
                prepared,
                Control { seed: None, pin: Some(Pin { value, ..pin }), at_edge },
            )
        };
        let with_value = |value| play(value, false);
        let unpinnable =
            || Ok(Trial::Skipped("the program draws its number in a way that cannot be pinned".to_owned()));
        let (mut recording, mut verdict) = match with_value(pin.value)? {
            Trial::Judged(recording, verdict) => (recording, verdict),
            other => return Ok(other),
        };
        let Some(drawing) = draw::deciding(pin, &recording) else {
            // A program with no source of chance, or one that never begins, does the same whatever the number is.
            let has_ended_unasked =
                recording.ending != Ending::AskedForMore && !prepared.case.inputs.is_empty();
            let never_began = recording.inputs.is_empty()
                && (is_crash(&recording) || recording.transcript.is_empty() || has_ended_unasked);
            let has_chance = recording.draws().next().is_some() || sources.may_use_chance();
            return if has_chance && !never_began {
                unpinnable()
            } else {
                Ok(Trial::Judged(recording, verdict))
            };
        };

        // The program's own arithmetic has a say. If another pin gives the right game, it shows what that does.
        let (mut fitting, mut shift) = (pin.value, 0);
        if !verdict.behaves() && verdict.alignment.is_some() && !is_crash(&recording) {
            for (value, moved) in
                [(pin.value + 1, 1), (pin.value - 1, -1), (pin.from + pin.to - pin.value, 0)]
            {
                if let Trial::Judged(again, judged) = with_value(value)?
                    && judged.behaves()
                {
                    (recording, verdict, fitting, shift) = (again, judged, value, moved);
                    break;
                }
            }
        }
        let mut fault = draw::fault(pin, drawing, shift);
        // A call that names no range may overshoot by one, which only the generator's extremes show.
        if let Some(beyond) = draw::beyond(pin)
            && (fault, drawing.range) == (None, None)
            && verdict.behaves()
            && let Trial::Judged(run, judged) = play(fitting, true)?
            && !judged.behaves()
            && !run.notes.contains(&Note::Unpinned)
        {
            fault = Some(WrongRange::Reaches(beyond));
        }
        let Some(fault) = fault else { return Ok(Trial::Judged(recording, verdict)) };

        // More numbers than needed are no fault in a program that folds them into the range, or draws again.
        let surplus = match fault {
            WrongRange::Ends(low, high) if low <= pin.from && high >= pin.to => {
                if !verdict.behaves() && high.abs_diff(low) > pin.to.abs_diff(pin.from) + 2
                    || shift != 0 && (high.abs_diff(low) + 1).is_multiple_of(pin.to.abs_diff(pin.from) + 1)
                {
                    return unpinnable();
                }
                [low, high].into_iter().filter(|end| ![pin.from, pin.to].contains(end)).collect()
            }
            WrongRange::Reaches(number) if shift != 0 => vec![number],
            _ => Vec::new(),
        };
        let mut is_redrawn = !surplus.is_empty() && draw::answers_for(draw, fault);
        for value in surplus {
            is_redrawn = is_redrawn
                && matches!(with_value(value + shift)?, Trial::Judged(run, _) if run.notes.contains(&Note::Unpinned));
        }
        if is_redrawn {
            return Ok(Trial::Judged(recording, verdict));
        }
        if draw::answers_for(draw, fault) || (drawing.choices.is_some() && !verdict.behaves()) {
            verdict.add(Fault::Range(fault, drawing.line));
        }
        Ok(Trial::Judged(recording, verdict))
    }

    /// What only the pinned cases together can show.
    pub(super) fn compare_draws(&self, trials: &mut [Result<Trial>]) {
        let mut pinned = Vec::new();
        let mut line = None;
        for (index, (prepared, trial)) in self.cases.iter().zip(trials.iter()).enumerate() {
            if let (Some(Draw { pin, .. }), Ok(Trial::Judged(recording, verdict))) =
                (prepared.case.draw, trial)
            {
                let drawing = draw::deciding(pin, recording);
                line = line.or(drawing.and_then(|drawing| drawing.line));
                let is_unnamed =
                    drawing.is_some_and(|drawing| drawing.range.is_none()) && !is_crash(recording);
                pinned.push((
                    index,
                    verdict.behaves(),
                    is_unnamed && [pin.from, pin.to].contains(&pin.value),
                ));
            }
        }
        // Where the call names no range, an end that fails while the middle passes was never chosen.
        let only_ends_fail = pinned.iter().all(|&(_, behaves, is_end)| behaves || is_end)
            && pinned.iter().any(|&(_, behaves, _)| behaves);
        for (index, trial) in trials.iter_mut().enumerate() {
            let Ok(Trial::Judged(_, verdict)) = trial else { continue };
            if only_ends_fail
                && pinned.contains(&(index, false, true))
                && !verdict.faults.iter().any(|fault| matches!(fault, Fault::Range(..)))
            {
                verdict.add(Fault::Range(WrongRange::NeverChosen, line));
            }
            for fault in
                verdict.faults.iter_mut().filter(|fault| matches!(fault, Fault::ChangingSecret { .. }))
            {
                *fault = Fault::ChangingSecret { line };
            }
        }
    }
}
