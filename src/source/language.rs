//! The languages that need no commands in the spec.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    Python,
    C,
    Cpp,
    Java,
    JavaScript,
}

impl Language {
    pub const ALL: [Language; 5] =
        [Language::Python, Language::C, Language::Cpp, Language::Java, Language::JavaScript];

    pub fn of(path: &str) -> Option<Language> {
        match crate::files::extension(path).as_str() {
            "py" => Some(Language::Python),
            "c" => Some(Language::C),
            "cc" | "cpp" | "cxx" => Some(Language::Cpp),
            "java" => Some(Language::Java),
            "js" | "cjs" | "mjs" => Some(Language::JavaScript),
            _ => None,
        }
    }

    /// A command that it needs, and after a colon the Debian package that has it.
    pub fn debian_package(self) -> &'static str {
        match self {
            Language::Python => "python3:python3",
            Language::C => "gcc:build-essential",
            Language::Cpp => "g++:build-essential",
            Language::Java => "javac:default-jdk-headless",
            Language::JavaScript => "node:nodejs",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Language::Python => "Python",
            Language::C => "C",
            Language::Cpp => "C++",
            Language::Java => "Java",
            Language::JavaScript => "JavaScript",
        }
    }
}
