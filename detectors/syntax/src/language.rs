//! The languages that have a front end.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    CSharp,
    Dart,
    Go,
    Java,
    Kotlin,
    Php,
    Python,
    Ruby,
    Rust,
    Swift,
    /// JavaScript, and TypeScript that may hold JSX.
    Tsx,
    TypeScript,
}

impl Language {
    pub fn of_path(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "cs" => Self::CSharp,
            "dart" => Self::Dart,
            "go" => Self::Go,
            "java" => Self::Java,
            "kt" | "kts" => Self::Kotlin,
            "php" => Self::Php,
            "py" | "pyi" => Self::Python,
            "rb" | "rake" => Self::Ruby,
            "rs" => Self::Rust,
            "swift" => Self::Swift,
            "js" | "jsx" | "mjs" | "cjs" | "tsx" => Self::Tsx,
            "ts" | "mts" | "cts" => Self::TypeScript,
            _ => return None,
        })
    }

    /// The host's name for its grammar.
    pub fn grammar(self) -> &'static str {
        match self {
            Self::CSharp => "csharp",
            Self::Dart => "dart",
            Self::Go => "go",
            Self::Java => "java",
            Self::Kotlin => "kotlin",
            Self::Php => "php",
            Self::Python => "python",
            Self::Ruby => "ruby",
            Self::Rust => "rust",
            Self::Swift => "swift",
            Self::Tsx => "tsx",
            Self::TypeScript => "typescript",
        }
    }

    pub fn is_script(self) -> bool {
        matches!(self, Self::Tsx | Self::TypeScript)
    }
}
