//! Finds each student's row. A doubtful match is no match, since it would give one student another's grade.

use super::roster::{Roster, plain};
use crate::outcome::Student;
use std::collections::{BTreeSet, HashMap};

#[derive(Debug, Default)]
pub struct Matches {
    /// For each person of the roster, the students who claim that row.
    pub claims: Vec<Vec<usize>>,
    /// The students who were found by their name alone.
    pub by_name: Vec<usize>,
    pub unmatched: Vec<usize>,
}

fn keys_of(student: &Student) -> impl Iterator<Item = String> {
    std::iter::once(&student.id).chain(&student.aliases).map(|key| normal(key))
}

/// A spreadsheet drops the zeros before a number.
fn normal(key: &str) -> String {
    if is_number(key) { format!("0{}", key.trim_start_matches('0')) } else { key.to_lowercase() }
}

fn is_number(key: &str) -> bool {
    !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_digit())
}

/// The same for "Quill, Mara" and "Mara Quill".
fn name_key(name: &str) -> BTreeSet<String> {
    name.split([' ', ',', '_']).map(plain).filter(|word| !word.is_empty()).collect()
}

fn index<K: std::hash::Hash + Eq>(keys: impl Iterator<Item = Option<K>>) -> HashMap<K, Vec<usize>> {
    let mut index: HashMap<K, Vec<usize>> = HashMap::new();
    keys.enumerate()
        .filter_map(|(place, key)| Some((place, key?)))
        .for_each(|(place, key)| index.entry(key).or_default().push(place));
    index
}

impl Matches {
    pub fn find(roster: &Roster, students: &[&Student]) -> Matches {
        let people = &roster.people;
        let column = |column: usize| {
            index(
                people.iter().map(|person| Some(normal(&person.keys[column])).filter(|key| !key.is_empty())),
            )
        };
        let columns: Vec<_> = (0..people.first().map_or(0, |person| person.keys.len())).map(column).collect();
        // Numbers of different systems collide by chance, so a column of them counts only if it fits the class.
        let fits = |column: &HashMap<String, Vec<usize>>| {
            2 * students
                .iter()
                .filter(|student| keys_of(student).any(|key| column.contains_key(&key)))
                .count()
                >= students.len().min(people.len())
        };
        let fitting: Vec<bool> = columns.iter().map(fits).collect();

        let mut matches = Matches { claims: vec![Vec::new(); people.len()], ..Matches::default() };
        for (place, student) in students.iter().enumerate() {
            let rows_for = |key: String| {
                columns
                    .iter()
                    .zip(&fitting)
                    .filter(|(_, fits)| **fits || !is_number(&key))
                    .find_map(|(column, _)| column.get(&key))
            };
            let rows: BTreeSet<usize> = keys_of(student).filter_map(rows_for).flatten().copied().collect();
            rows.iter().for_each(|&row| matches.claims[row].push(place));
            matches.unmatched.extend(rows.is_empty().then_some(place));
        }

        let name_of = |student: &Student| name_key(student.name.as_ref().unwrap_or(&student.id));
        let namesakes = index(students.iter().map(|student| Some(name_of(student))));
        let named = index(people.iter().map(|person| person.name.as_deref().map(name_key)));
        let groups = index(people.iter().map(|person| person.group.as_deref().map(name_key)));
        for place in std::mem::take(&mut matches.unmatched) {
            let name = name_of(students[place]);
            let rows = named.get(&name).filter(|rows| rows.len() == 1).or(groups.get(&name));
            match rows.filter(|rows| {
                namesakes[&name].len() == 1 && rows.iter().all(|&row| matches.claims[row].is_empty())
            }) {
                Some(rows) => {
                    rows.iter().for_each(|&row| matches.claims[row].push(place));
                    matches.by_name.push(place);
                }
                None => matches.unmatched.push(place),
            }
        }
        matches
    }
}

/// Teaches the students what the roster knows of them, and returns its people who handed nothing in.
pub fn enrol(roster: &Roster, students: &mut [&mut Student]) -> (Matches, Vec<Student>) {
    let matches = Matches::find(roster, &students.iter().map(|student| &**student).collect::<Vec<_>>());
    let mut ids: BTreeSet<String> = students.iter().map(|student| student.id.clone()).collect();
    let mut rows_of = vec![0; students.len()];
    matches.claims.iter().flatten().for_each(|&place| rows_of[place] += 1);
    let mut absent = Vec::new();
    for (person, claims) in roster.people.iter().zip(&matches.claims) {
        // A number is only safe to pass on as the first key, which is what the same roster matches by.
        let keys = || {
            person
                .keys
                .iter()
                .filter(|key| !key.is_empty() && (!is_number(key) || *key == person.id()))
                .cloned()
        };
        match claims[..] {
            [] if ids.insert(person.id().to_owned()) => absent.push(Student {
                name: person.name.clone(),
                aliases: keys().collect(),
                ..Student::with_id(person.id())
            }),
            [place] => {
                let student = &mut students[place];
                student.aliases.extend(keys());
                if rows_of[place] == 1
                    && person.name.is_some()
                    && person.group.as_deref().map(name_key)
                        != student.name.as_deref().map(name_key).or(Some(BTreeSet::new()))
                {
                    student.name = person.name.clone();
                }
            }
            _ => {}
        }
    }
    (matches, absent)
}
