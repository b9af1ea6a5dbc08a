//! Delimited text in which one cell can be changed and every other byte stays.
//!
//! The `csv` crate does not say where a cell lies in its file, which is what that takes.

use std::ops::Range;

#[derive(Debug, Clone)]
pub struct Cell {
    /// Unquoted and trimmed.
    pub value: String,
    /// Where it is written, quotes included.
    pub span: Range<usize>,
}

/// `Err` holds the offset of a quote that is never closed.
pub fn parse(text: &str, separator: char, most_rows: usize) -> Result<Vec<Vec<Cell>>, usize> {
    let (mut rows, mut row, mut start) = (Vec::new(), Vec::new(), 0);
    while rows.len() < most_rows && (start < text.len() || !row.is_empty()) {
        let mut value = String::new();
        let mut at = start + (text[start..].len() - text[start..].trim_start_matches(' ').len());
        while text[at..].starts_with('"') {
            let length = text[at + 1..].find('"').ok_or(start)?;
            value += &text[at + 1..at + 1 + length];
            at += length + 2;
            if text[at..].starts_with('"') {
                value.push('"');
            }
        }
        let end = text[at..].find([separator, '\n', '\r']).map_or(text.len(), |length| at + length);
        value += &text[at..end];
        let value =
            value.trim_matches(|c: char| c.is_whitespace() || crate::text::is_invisible(c)).to_owned();
        row.push(Cell { value, span: start..end });
        if !text[end..].starts_with(separator) {
            rows.push(std::mem::take(&mut row));
        }
        start = (end + if text[end..].starts_with("\r\n") { 2 } else { 1 }).min(text.len());
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn reads_what_the_csv_crate_writes(rows in prop::collection::vec(prop::collection::vec("(x[a-cé,;\"\n ]{0,5}x)?", 2), 1..5)) {
            let mut writer = csv::WriterBuilder::new().delimiter(b';').terminator(csv::Terminator::CRLF).from_writer(Vec::new());
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let parsed = super::parse(&text, ';', usize::MAX).unwrap();
            let values: Vec<Vec<String>> = parsed.into_iter().map(|row| row.into_iter().map(|cell| cell.value).collect()).collect();
            prop_assert_eq!(values, rows);
        }
    }
}
