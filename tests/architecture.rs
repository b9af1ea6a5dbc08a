//! The order of modules in docs/architecture.md is the order of the code.

use crate::support::project;

#[test]
fn a_module_imports_only_from_those_above_it() {
    let page = std::fs::read_to_string(project("docs/architecture.md")).unwrap();
    let rows = page
        .lines()
        .skip_while(|line| !line.starts_with("| Module"))
        .take_while(|line| line.starts_with('|'));
    let order: Vec<&str> =
        rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)).collect();
    let import = regex::Regex::new(r"\bcrate::(\w+|\{[^}]*\})").unwrap();
    for entry in walkdir::WalkDir::new(project("src")).into_iter().flatten() {
        let path = entry.relative_path().to_string_lossy().into_owned();
        if !path.ends_with(".rs") || path == "main.rs" {
            continue;
        }
        let rank = |name: &str| order.iter().position(|module| *module == name);
        let own = rank(path.split(['/', '.']).next().unwrap())
            .unwrap_or_else(|| panic!("{path} is not in the table"));
        for found in import.captures_iter(&std::fs::read_to_string(entry.path()).unwrap()) {
            assert!(
                found[1].split(['{', '}', ',', ' ']).filter_map(rank).all(|used| used <= own),
                "{path} imports {}",
                &found[1]
            );
        }
    }
}
