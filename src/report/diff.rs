//! Draws the rows of a diff for a terminal.

use super::View;
use super::style::{BAD, BOLD, DIM, GOOD, PLAIN, Painter, TYPED};
use crate::outcome::{Row, Span};
use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The names of the two sides.
pub type Labels = [&'static str; 2];
pub const STUDENT: Labels = ["expected", "yours"];

/// A few rows under a finding. The finding's words already say where to look.
pub fn example(rows: &[Row], view: &View) -> Vec<String> {
    let painter = Painter { color: view.color };
    let mut lines = Vec::new();
    for (side, (label, style)) in STUDENT.into_iter().zip([GOOD, BAD]).enumerate() {
        let spans = rows.iter().filter_map(|row| {
            if let Row::Changed { expected, actual } = row { [expected, actual][side].as_ref() } else { None }
        });
        lines.extend(spans.map(|spans| {
            format!("  {}  {}", painter.paint(style, &format!("{label:8}")), paint(spans, style, painter))
        }));
    }
    lines
}

/// One group of lines for each row, so that a caller can cut between rows.
pub fn render(rows: &[Row], labels: Labels, view: &View) -> Vec<Vec<String>> {
    let painter = Painter { color: view.color };
    let indent = if view.side_by_side { 0 } else { 8 };
    let fold = |text: &str| vec![format!("  {:indent$}  {}", "", painter.paint(DIM, &format!("[{text}]")))];
    let column = (view.width.saturating_sub(10) / 2).clamp(10, 100);
    let mut groups: Vec<Vec<String>> = Vec::new();
    if view.side_by_side {
        let [left, right] = labels.map(|label| format!("{label:column$}"));
        groups.push(vec![format!(
            "    {} {}   {}",
            painter.paint(GOOD.bold(), &left),
            painter.paint(DIM, "│"),
            painter.paint(BAD.bold(), right.trim_end())
        )]);
    }
    for row in rows {
        let marked = |spans: &Option<Vec<Span>>| spans.as_ref().map(|spans| mark_typed(spans, painter));
        groups.push(match row {
            Row::Fold(text) => fold(text),
            Row::Same(spans) if view.side_by_side => {
                let spans = Some(mark_typed(spans, painter));
                beside([(&spans, PLAIN, " "), (&spans, PLAIN, " ")], column, painter)
            }
            Row::Same(spans) => vec![
                format!("  {:8}  {}", "", paint(&mark_typed(spans, painter), PLAIN, painter))
                    .trim_end()
                    .to_owned(),
            ],
            Row::Changed { expected, actual } if view.side_by_side => {
                beside([(&marked(expected), GOOD, "-"), (&marked(actual), BAD, "+")], column, painter)
            }
            Row::Changed { expected, actual } => {
                let sides = [(labels[0], GOOD, marked(expected)), (labels[1], BAD, marked(actual))];
                let line = |(label, style, spans): &(&str, Style, Option<Vec<Span>>)| {
                    Some(format!(
                        "  {}  {}",
                        painter.paint(*style, &format!("{label:8}")),
                        paint(spans.as_ref()?, *style, painter)
                    ))
                };
                let carets = sides
                    .iter()
                    .rev()
                    .find_map(|(_, _, spans)| carets(spans.as_ref()?))
                    .filter(|_| !view.color);
                sides
                    .iter()
                    .filter_map(line)
                    .chain(carets.map(|carets| format!("  {:8}  {carets}", "")))
                    .collect()
            }
        });
    }
    groups
}

/// Without colour, typed text is set apart by guillemets.
fn mark_typed(spans: &[Span], painter: Painter) -> Vec<Span> {
    let mut spans = spans.to_vec();
    for run in spans.chunk_by_mut(|a, b| a.typed == b.typed).filter(|run| run[0].typed && !painter.color) {
        run[0].text.insert(0, '«');
        run[run.len() - 1].text.push('»');
    }
    spans
}

fn paint(spans: &[Span], base: Style, painter: Painter) -> String {
    let style = |span: &Span| match (span.changed, span.typed) {
        (true, _) => base.effects(BOLD.get_effects()).invert(),
        (false, true) => TYPED,
        (false, false) => base,
    };
    // A command may be split over spans, and without colour nothing would stand between them.
    let line: String = spans.iter().map(|span| painter.paint(style(span), &span.text)).collect();
    super::style::inert(&line)
}

fn carets(spans: &[Span]) -> Option<String> {
    let line: String =
        spans.iter().map(|span| if span.changed { "^" } else { " " }.repeat(span.text.width())).collect();
    line.contains('^').then(|| line.trim_end().to_owned())
}

fn beside(sides: [(&Option<Vec<Span>>, Style, &str); 2], column: usize, painter: Painter) -> Vec<String> {
    let wrapped =
        sides.map(|(spans, ..)| spans.as_ref().map(|spans| wrap(spans, column)).unwrap_or_default());
    let line = |index: usize| {
        let [left, right] = [0, 1].map(|side| {
            let (_, style, sign) = sides[side];
            let spans = wrapped[side].get(index);
            let sign = if spans.is_none() {
                " "
            } else if index > 0 {
                "↪"
            } else {
                sign
            };
            let spans = spans.map_or(&[][..], Vec::as_slice);
            let padding = column.saturating_sub(spans.iter().map(|span| span.text.width()).sum());
            format!("{} {}{}", painter.paint(style, sign), paint(spans, style, painter), " ".repeat(padding))
        });
        format!("  {left} {} {right}", painter.paint(DIM, "│")).trim_end().to_owned()
    };
    (0..wrapped[0].len().max(wrapped[1].len())).map(line).collect()
}

/// Cuts by the width on screen, so that wide characters line up.
fn wrap(spans: &[Span], column: usize) -> Vec<Vec<Span>> {
    let (mut lines, mut line, mut used) = (Vec::new(), Vec::new(), 0);
    for span in spans {
        let mut text = String::new();
        for c in span.text.chars() {
            let width = c.width().unwrap_or(0);
            if used + width > column {
                line.push(Span { text: std::mem::take(&mut text), ..*span });
                lines.push(std::mem::take(&mut line));
                used = 0;
            }
            text.push(c);
            used += width;
        }
        line.push(Span { text, ..*span });
    }
    lines.push(line);
    lines
}
