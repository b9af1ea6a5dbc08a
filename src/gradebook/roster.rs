//! A list of students: a plain roster, or a gradebook as Canvas, Moodle, Blackboard or Brightspace exports it.

use super::table::{self, Cell};
use crate::files;
use crate::problem::Problem;
use crate::text::{self, Saved};
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

const SIZE_LIMIT: u64 = 64 << 20;
/// Titles and notes may stand above the header.
const HEADER_WITHIN: usize = 30;

/// Headings as [`plain`] spells them, the surest first.
#[rustfmt::skip]
const KEY_HEADINGS: &[&str] = &[
    "id", "identifier", "username", "login", "userid", "orgdefinedid", "studentid", "sid", "sisuserid", "sisloginid",
    "idnumber", "studentnumber", "netid", "github", "githubusername", "email", "emailaddress",
];
const NAME_HEADINGS: &[&str] = &["student", "fullname", "name", "studentname"];

pub struct Roster {
    pub path: PathBuf,
    pub people: Vec<Person>,
    pub(super) text: String,
    pub(super) saved: Saved,
    pub(super) separator: char,
    pub(super) header: Vec<Cell>,
    /// Canvas's row of each column's maximum.
    pub(super) points_possible: Option<Vec<Cell>>,
}

pub struct Person {
    /// One for each key column; empty where the cell is.
    pub keys: Vec<String>,
    pub name: Option<String>,
    pub group: Option<String>,
    pub(super) cells: Vec<Cell>,
}

impl Person {
    pub fn id(&self) -> &str {
        self.keys.iter().find(|key| !key.is_empty()).map_or("", String::as_str)
    }
}

/// Letters and digits alone, in lower case.
pub(super) fn plain(text: &str) -> String {
    text.nfc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Roster {
    /// `id_column` names the column of ids where its heading is none that we know.
    pub fn read(path: &Path, id_column: Option<&str>) -> Result<Roster> {
        let bytes = files::read_limited(path, SIZE_LIMIT)?;
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            bail!(
                Problem::new("this is a spreadsheet's own format, not text", "export or save it as CSV")
                    .at(path.display())
            );
        }
        let (text, saved) = Saved::decode(&bytes);
        let given = id_column.map(plain);
        let key_headings: Vec<&str> =
            given.as_deref().into_iter().chain(KEY_HEADINGS.iter().copied()).collect();
        let Some((separator, header_row)) = find_header(&text, &key_headings) else {
            let help = "head the column of ids `id`, `username` or `email`, or name it with --id-column";
            bail!(
                Problem::new(
                    format!("no column of student ids was found in the first {HEADER_WITHIN} rows"),
                    help
                )
                .at(path.display())
            );
        };
        let at_offset = |offset| format!("{}:{}", path.display(), text::line_at(&text, offset));
        let unclosed = |offset| {
            Problem::new("a quote is never closed", "close it, or export the file again")
                .at(at_offset(offset))
        };
        let mut rows =
            table::parse(&text, separator, usize::MAX).map_err(unclosed)?.into_iter().skip(header_row);
        let header = rows.next().unwrap_or_default();
        let column = |name: &str| header.iter().position(|cell| plain(&cell.value) == name);
        let key_columns: Vec<(usize, &str)> =
            key_headings.iter().filter_map(|name| Some((column(name)?, *name))).collect();
        let name_column = NAME_HEADINGS.iter().find_map(|name| column(name));
        let (first_name, last_name, group) =
            (column("firstname"), column("lastname").or(column("surname")), column("group"));

        let (mut people, mut points_possible) = (Vec::new(), None);
        for cells in rows {
            let value = |column: Option<usize>| {
                cells
                    .get(column?)
                    .map(|cell| cell.value.nfc().collect::<String>())
                    .filter(|value| !value.is_empty())
            };
            let key = |&(column, heading): &(usize, &str)| {
                let value = value(Some(column)).unwrap_or_default();
                // Moodle writes "Participant 7731", in the site's language; Brightspace writes "#mquill".
                let number = crate::regex!(r"^\p{L}[\p{L}\s]*?\s?(\d+)$").captures(&value).filter(|_| {
                    heading == "identifier"
                        || (Some(heading) == given.as_deref() && value.starts_with(char::is_uppercase))
                });
                number.map_or(value.trim_start_matches(['#', '\'']).to_owned(), |number| number[1].to_owned())
            };
            let whole_name = [value(first_name), value(last_name)]
                .into_iter()
                .flatten()
                .reduce(|first, last| format!("{first} {last}"));
            let person = Person {
                keys: key_columns.iter().map(key).collect(),
                name: value(name_column).or(whole_name),
                group: value(group),
                cells,
            };
            let repeats_header =
                person.cells.iter().zip(&header).all(|(cell, heading)| cell.value == heading.value);
            if person.cells.iter().take(2).any(|cell| plain(&cell.value) == "pointspossible") {
                points_possible = Some(person.cells);
            } else if person.cells.iter().skip(header.len()).any(|cell| !cell.value.is_empty()) {
                let help = format!("put a value that holds `{separator}` in double quotes");
                bail!(
                    Problem::new("this row has more cells than the header", help)
                        .at(at_offset(person.cells[0].span.start))
                );
            } else if person.id().contains(char::is_alphanumeric)
                && !repeats_header
                && person.name.as_deref() != Some("Student, Test")
            {
                people.push(person);
            }
        }
        if people.is_empty() {
            bail!(
                Problem::new("it lists no students", "export it again, with the students' rows")
                    .at(path.display())
            );
        }
        Ok(Roster { path: path.to_owned(), people, text, saved, separator, header, points_possible })
    }
}

/// The separator and the row that give the most headings that we know.
fn find_header(text: &str, key_headings: &[&str]) -> Option<(char, usize)> {
    let candidates = [',', ';', '\t', '|'].into_iter().flat_map(|separator| {
        // A wrong separator may leave a quote open further down, so fewer rows are tried as well.
        let rows = (1..=HEADER_WITHIN)
            .rev()
            .find_map(|count| table::parse(text, separator, count).ok())
            .unwrap_or_default();
        rows.into_iter().enumerate().filter_map(move |(index, row)| {
            let keys = row.iter().filter(|cell| key_headings.contains(&plain(&cell.value).as_str())).count();
            (keys > 0).then_some((std::cmp::Reverse((keys, row.len())), index, separator))
        })
    });
    candidates.min_by_key(|&(rank, index, _)| (rank, index)).map(|(_, index, separator)| (separator, index))
}
