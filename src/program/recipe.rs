//! The commands that build and run a submission.

use super::toolchain::{Toolchains, installation_of};
use crate::files::{self, Files};
use crate::problem::Problem;
use crate::source::Language;
use crate::spec::{Spec, Words};
use crate::{regex, text};
use std::path::{Path, PathBuf};

/// What a compiler's output is called. Submissions hold no hidden files, so the name is free.
const BINARY: &str = "./.program";

#[derive(Debug, Clone, Default)]
pub struct Recipe {
    pub build: Option<Vec<String>>,
    pub run: Vec<String>,
    /// The tools that the commands start, and all that those read.
    pub tools: Vec<PathBuf>,
    pub read: Vec<PathBuf>,
    pub version: String,
}

fn words<const N: usize>(program: &Path, args: [&str; N]) -> Vec<String> {
    std::iter::once(program.to_string_lossy().into_owned()).chain(args.map(str::to_owned)).collect()
}

/// A name that no tool can take for an option, or javac for a file of options.
fn operand(path: &str) -> String {
    if path.starts_with(['-', '@']) { format!("./{path}") } else { path.to_owned() }
}

/// May rename a file, where the language insists on a name.
pub fn standard(
    language: Language,
    files: &mut Files,
    main: &mut String,
    toolchains: &Toolchains,
) -> Result<Recipe, Problem> {
    let toolchain = toolchains.get(language)?;
    let tool = toolchain.program.as_path();
    let (build, run) = match language {
        Language::Python | Language::JavaScript => (None, words(tool, [&operand(main)])),
        Language::C | Language::Cpp => {
            let mut build = words(tool, ["-O1", "-pipe", "-pthread", "-o", BINARY]);
            build.extend(needed_sources(files, main).iter().map(|path| operand(path)));
            build.extend([
                toolchains.random_object(language).to_string_lossy().into_owned(),
                "-lm".into(),
                "-ldl".into(),
            ]);
            (Some(build), vec![BINARY.to_owned()])
        }
        Language::Java => {
            // Editors on Windows save in the code page that javac assumes there.
            for (_, file) in files.iter_mut().filter(|(name, _)| Language::of(name) == Some(language)) {
                let (source, saved) = text::Saved::decode(&file.bytes);
                if saved.encoding == encoding_rs::WINDOWS_1252 {
                    file.bytes = source.into_bytes();
                }
            }
            let class = prepare_java(files, main);
            let lean = [
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:ActiveProcessorCount=1",
                "-XX:TieredStopAtLevel=1",
            ];
            let mut build = words(
                &tool.with_file_name("javac"),
                ["-J-Xmx512m", "-encoding", "UTF-8", "-proc:none", "-d", "."],
            );
            build.extend(lean.map(|flag| format!("-J{flag}")));
            build.extend(needed_sources(files, main).iter().map(|path| operand(path)));
            let mut run = words(tool, lean);
            run.extend(
                ["-Dfile.encoding=UTF-8", "-Djava.io.tmpdir=.", "-cp", ".", &class].map(str::to_owned),
            );
            (Some(build), run)
        }
    };
    Ok(Recipe {
        build,
        run,
        tools: vec![tool.to_owned()],
        read: toolchain.read.clone(),
        version: toolchain.version.clone(),
    })
}

/// Whether the spec's own commands are for this file. In a spec that lists both languages that we know and
/// others, they are for the others.
pub fn is_custom(spec: &Spec, main: &str) -> bool {
    let is_listed = spec.files.is_empty()
        || spec.files.iter().any(|name| files::extension(name) == files::extension(main));
    let all_known = spec.files.iter().all(|name| Language::of(name).is_some());
    spec.run.is_some() && (Language::of(main).is_none() || (is_listed && all_known))
}

pub fn custom(spec: &Spec, main: &str, toolchains: &Toolchains) -> Result<Recipe, Problem> {
    let mut recipe = Recipe::default();
    let mut command = |given: &Words, takes_args: bool| {
        let (mut command, first) = match given {
            Words::One(line) => {
                let line = line.trim().replace("{file}", &text::shell_word(&operand(main)));
                let first = shlex::Shlex::new(&line).find(|word| !word.contains('=') && word != "exec");
                let script = if takes_args { format!("{line} \"$@\"") } else { line };
                (words(Path::new("/bin/sh"), ["-c", &script, "sh"]), first)
            }
            Words::Many(args) => (
                args.iter().map(|arg| arg.replace("{file}", &operand(main))).collect(),
                args.first().cloned(),
            ),
        };
        // A relative path names something that the submission holds or builds.
        let is_tool = |word: &String| {
            (word.starts_with('/') || regex!(r"^[\w.+-]+$").is_match(word))
                && !["cd", "if", "for", "set", "export", "ulimit"].contains(&word.as_str())
        };
        if let Some(name) = first.filter(is_tool) {
            let tool = recipe.add_tool(&name, toolchains)?;
            if matches!(given, Words::Many(_)) {
                command[0] = tool.to_string_lossy().into_owned();
            }
        }
        Ok::<_, Problem>(command)
    };
    let build = spec.build.as_ref().map(|build| command(build, false)).transpose()?;
    let run = spec.run.as_ref().map(|run| command(run, true)).transpose()?.unwrap_or_default();
    Ok(Recipe { build, run, ..recipe })
}

impl Recipe {
    /// Finds a tool by its name, and opens what it needs.
    pub fn add_tool(&mut self, name: &str, toolchains: &Toolchains) -> Result<PathBuf, Problem> {
        let known = match name {
            "python3" | "python" => Some(Language::Python),
            "java" | "javac" => Some(Language::Java),
            "node" => Some(Language::JavaScript),
            _ => None,
        };
        let tool = match known.and_then(|language| toolchains.get(language).ok()) {
            Some(toolchain) => {
                self.read.extend(toolchain.read.clone());
                if name == "javac" {
                    toolchain.program.with_file_name(name)
                } else {
                    toolchain.program.clone()
                }
            }
            None => {
                let missing = |_| {
                    Problem::new(
                        format!("the command `{name}` was not found, or is not executable"),
                        "install it, or check its path",
                    )
                };
                let tool = which::which(name).map_err(missing)?;
                self.read.extend(installation_of(&tool));
                tool
            }
        };
        // A tool that is replaced must not be answered for by old recordings.
        self.version += &format!(
            "{name} {:?} ",
            tool.metadata().map(|metadata| (metadata.len(), metadata.modified().ok())).ok()
        );
        self.tools.push(tool.clone());
        Ok(tool)
    }
}

fn without_comments(bytes: &[u8]) -> String {
    regex!(r#"(?s)//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*""#)
        .replace_all(&text::decode(bytes), " ")
        .into_owned()
}

/// The main file, and the sources that define something it needs. A folder may hold other programs too.
fn needed_sources(files: &Files, main: &str) -> Vec<String> {
    let mut needed = vec![main.to_owned()];
    let is_java = Language::of(main) == Some(Language::Java);
    let code_of = |path: &str| files.get(path).map(|file| without_comments(&file.bytes)).unwrap_or_default();
    let all_text: String = files
        .iter()
        .filter(|(path, _)| Language::of(path).is_some())
        .map(|(_, file)| text::decode(&file.bytes))
        .collect();
    let mut others: Vec<(&String, String)> = files
        .keys()
        .filter(|path| {
            *path != main
                && Language::of(path) == Language::of(main)
                && !all_text.contains(&format!("#include \"{path}\""))
        })
        .map(|path| (path, code_of(path)))
        .filter(|(_, code)| is_java || !regex!(r"\bmain\s*\(").is_match(code))
        .collect();
    let definition = if is_java {
        regex!(r"\b(?:class|interface|enum|record)\s+(\w+)")
    } else {
        regex!(r"(?m)^[\w:<>*& ]*?(\w+)(?:::~?\w+)?\s*\([^;{}]*\)[^;{}]*\{")
    };
    let mut code = code_of(main);
    let mut includes = files.get(main).map(|file| text::decode(&file.bytes)).unwrap_or_default();
    loop {
        let is_needed = |(path, other): &(&String, String)| {
            let mut names = definition
                .captures_iter(other)
                .map(|found| found[1].to_owned())
                .filter(|name| !["if", "for", "while", "switch"].contains(&name.as_str()));
            let defined_already = |name: &str| definition.captures_iter(&code).any(|found| &found[1] == name);
            includes.contains(&format!("{}.h", files::stem(path)))
                || names.any(|name| text::mentions(&code, &name) && !defined_already(&name))
        };
        let Some(index) = others.iter().position(is_needed) else { return needed };
        let (path, other) = others.remove(index);
        code += &other;
        includes += &text::decode(&files[path].bytes);
        needed.push(path.clone());
    }
}

/// Names the file after its public class, as javac demands and downloads prevent, and gives the class to run.
fn prepare_java(files: &mut Files, main: &mut String) -> String {
    let code = files.get(main).map(|file| without_comments(&file.bytes)).unwrap_or_default();
    let (mut public, mut current, mut with_main, mut depth) = (None, None, None, 0i32);
    for found in
        regex!(r"[{}]|\bvoid\s+main\b|(\bpublic\s+(?:\w+\s+)?)?\b(?:class|enum|record|interface)\s+([\w$]+)")
            .captures_iter(&code)
    {
        match (&found[0], found.get(2)) {
            ("{", _) => depth += 1,
            ("}", _) => depth -= 1,
            (_, Some(name)) if depth == 0 => {
                current = Some(name.as_str());
                public = public.or(current.filter(|_| found.get(1).is_some()));
            }
            (_, None) if depth == 1 && (with_main.is_none() || current == public) => with_main = current,
            _ => {}
        }
    }
    if let Some((name, file)) = public.and_then(|name| Some((format!("{name}.java"), files.remove(main)?))) {
        *main = name;
        files.insert(main.clone(), file);
    }
    let class = with_main.or(public).unwrap_or(files::stem(main));
    regex!(r"\bpackage\s+([\w.]+)\s*;")
        .captures(&code)
        .map_or(class.to_owned(), |package| format!("{}.{class}", &package[1]))
}
