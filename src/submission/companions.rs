//! Puts the modules, headers and data that a program names where it looks for them.

use super::main_file::copy_suffix;
use crate::files::{self, Files};
use crate::source::Language;
use crate::text;
use std::collections::BTreeMap;

fn code_of(files: &Files, main: &str) -> String {
    let sources = files.iter().filter(|(name, _)| *name == main || Language::of(name).is_some());
    sources.map(|(_, file)| text::decode(&file.bytes) + "\n").collect()
}

/// The working folder is the main file's own. A project may keep `include/util.h` or `data.txt` outside it.
pub fn fetch_from_outside(files: &mut Files, main: &str, outside: &Files) {
    if outside.is_empty() {
        return;
    }
    let code = code_of(files, main);
    for found in crate::regex!(r#"["']([\w./ -]+\.\w+)["']"#).captures_iter(&code).take(200) {
        let (written, name) = (&found[1], found[1].trim_start_matches("../"));
        let mut copies =
            outside.iter().filter(|(path, _)| path.as_str() == name || path.ends_with(&format!("/{name}")));
        let is_free = files::stays_inside(name) && !files.keys().any(|own| files::collide(own, name));
        let (true, Some((_, file)), None) = (is_free, copies.next(), copies.next()) else { continue };
        files.insert(name.to_owned(), file.clone());
        let [from, to] = [written, name].map(|path| format!("#include \"{path}\""));
        for (_, source) in files.iter_mut().filter(|(path, _)| Language::of(path).is_some() && from != to) {
            let (text, saved) = text::Saved::decode(&source.bytes);
            if text.contains(&from) {
                source.bytes = saved.encode(&text.replace(&from, &to));
            }
        }
    }
}

/// Undoes what a browser or Canvas did to a name that was taken. Gives notes, or why it cannot tell.
pub fn restore_names(files: &mut Files, main: &str) -> Result<Vec<String>, String> {
    let mut copies: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for name in files.keys().filter(|name| *name != main && !name.contains('/')) {
        let whole = files::stem(name);
        let stems = std::iter::successors(Some(whole), |stem| Some(&stem[..copy_suffix(stem)?.start()]));
        let original = [stems.last().unwrap_or(whole), &name[whole.len()..]].concat();
        if !files.contains_key(&original) {
            copies.entry(original).or_default().push(name.clone());
        }
    }
    let code = if copies.is_empty() { String::new() } else { code_of(files, main) };
    let mut notes = Vec::new();
    for (name, copies) in copies {
        let is_meant =
            text::mentions(&code, if Language::of(&name).is_some() { files::stem(&name) } else { &name });
        if !is_meant || copies.iter().any(|copy| code.contains(files::stem(copy))) {
            continue;
        }
        if copies.iter().any(|copy| files[copy] != files[&copies[0]]) {
            return Err(format!("These could each be {name}: {}.", copies.join(", ")));
        }
        notes.push(format!("{} was taken to be {name}.", copies[0]));
        let file = copies.iter().filter_map(|copy| files.remove(copy)).last();
        files.extend(file.map(|file| (name, file)));
    }
    Ok(notes)
}
