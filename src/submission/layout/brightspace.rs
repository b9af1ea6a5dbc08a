//! Brightspace: `USER-ASSIGNMENT - Full Name - Mar 9, 2026 944 PM`, once for each attempt.

use super::{Claim, Entry};
use crate::outcome::Student;
use crate::regex;

pub fn claim(entry: &Entry) -> Option<Claim> {
    let dated = regex!(
        r"(?x) ^(?<id>\d+)-\d+ (?:\ -\ |_) (?<name>[^/]+) (?:\ -\ |_)
          (?<month>[A-Za-z]{3})[a-z]*\.?\ (?<day>\d{1,2}),\ (?<year>\d{4})\ (?<hour>\d{1,2})[:_]?(?<minute>\d\d)\s(?<half>[AP]M)
          (?:$|/|\ ?-\ |_) (?<file>.*)$"
    );
    // A date in another language cannot be read, so such attempts are ordered by their text.
    let undated = regex!(r"^(?<id>\d+)-\d+ - (?<name>[^/]+) - (?<date>[^/]*\d{4}[^/]*)(?:$|/)(?<file>.*)$");
    let found = dated.captures(&entry.path).or_else(|| undated.captures(&entry.path))?;
    let submitted = match found.name("date") {
        Some(date) => date.as_str().to_owned(),
        None => {
            let time = ["month", "day", "year", "hour", "minute", "half"].map(|part| &found[part]).join(" ");
            let parsed = jiff::civil::DateTime::strptime("%b %d %Y %I %M %p", &time);
            parsed.map_or(time, |time| time.strftime("%F %R").to_string())
        }
    };
    // Some sites add a student number, before or after the name.
    let (numbers, name): (Vec<&str>, Vec<&str>) =
        found["name"].split(" - ").partition(|part| regex!(r"^[A-Za-z]{0,3}\d+$").is_match(part));
    let student = Student {
        name: Some(name.join(" - ")),
        submitted: Some(submitted.clone()),
        aliases: numbers.into_iter().map(str::to_owned).collect(),
        ..Student::with_id(&found["id"])
    };
    Some(Claim { student, attempt: submitted, path: found["file"].to_owned() })
}
