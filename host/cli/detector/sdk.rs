//! The SDKs and templates, carried in the binary so that they always match the host.

use std::path::Path;

use anyhow::Result;

use super::files::{write, write_all};

/// Where a detector's folder keeps its copy of the SDK, and what builds leave behind.
pub const FOLDER: &str = ".thymus-sdk";

pub type Files = &'static [(&'static str, &'static str)];

/// Files under sdk/`$folder`, each with its path from there.
macro_rules! files {
    ($folder:literal: $($path:literal)*) => {
        &[$(($path, include_str!(concat!("../../../sdk/", $folder, $path)))),*]
    };
}

const WIT: Files = files!("": "wit/detector.wit");
pub const JS_TOOLS: Files = files!("js/tools/": "package.json" "package-lock.json");
pub const C_TOOL: Files = files!("c/tool/": "Cargo.toml" "Cargo.lock" "src/main.rs");
pub const COMMON_TEMPLATE: Files = files!("templates/common/":
    ".gitattributes" ".gitignore" "fixtures/empty-file/expected.json"
    "fixtures/empty-file/repo/data/prices.json" "fixtures/empty-file/repo/data/stock.json");

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    Rust,
    Python,
    #[value(aliases = ["ts", "javascript", "js"])]
    Typescript,
    C,
}

impl Language {
    /// A folder's language, and the file that shows it.
    pub fn of(dir: &Path) -> Option<(Language, &'static str)> {
        let entries = [
            (Language::Python, "detector.py"),
            (Language::Typescript, "detector.ts"),
            (Language::Typescript, "detector.js"),
            (Language::C, "detector.c"),
            (Language::Rust, "Cargo.toml"),
        ];
        entries.into_iter().find(|(_, entry)| dir.join(entry).is_file())
    }

    pub fn sdk(self) -> impl Iterator<Item = &'static (&'static str, &'static str)> {
        let own: Files = match self {
            Language::Rust => files!("":
                "rust/Cargo.toml" "rust/src/component.rs" "rust/src/fake.rs" "rust/src/finding.rs"
                "rust/src/host.rs" "rust/src/lib.rs" "rust/src/lines.rs" "rust/src/manifest.rs"
                "rust/src/run.rs" "rust/src/syntax.rs"),
            Language::Python => files!("":
                "python/thymus_component.py" "python/thymus_sdk/__init__.py" "python/thymus_sdk/finding.py"
                "python/thymus_sdk/host.py" "python/thymus_sdk/py.typed" "python/thymus_sdk/run.py"
                "python/thymus_sdk/settings.py" "python/thymus_sdk/testing.py"),
            Language::Typescript => files!("":
                "js/build.mjs" "js/package.json" "js/src/component.js" "js/src/finding.ts" "js/src/host.ts"
                "js/src/index.ts" "js/src/run.ts" "js/src/settings.ts" "js/src/testing.ts"),
            Language::C => files!("": "c/thymus.c" "c/thymus.h"),
        };
        WIT.iter().chain(own)
    }

    /// The first is the detector's source.
    pub fn template(self) -> Files {
        match self {
            Language::Rust => files!("templates/rust/": "src/lib.rs" "Cargo.toml"),
            Language::Python => {
                files!("templates/python/": "detector.py" "test_detector.py" "pyproject.toml")
            }
            Language::Typescript => {
                files!("templates/typescript/": "detector.ts" "detector.test.ts" "package.json" "tsconfig.json")
            }
            Language::C => files!("templates/c/": "detector.c" "compile_flags.txt"),
        }
    }

    /// Writes the SDK into a detector's folder.
    pub fn unpack(self, dir: &Path) -> Result<()> {
        write_all(&dir.join(FOLDER), self.sdk())?;
        let lock = dir.join("Cargo.lock");
        if self == Language::Rust && !lock.exists() {
            // Cargo keeps the versions that the SDK was tested with, and drops the rest.
            write(&lock, include_str!("../../../Cargo.lock"))?;
        }
        Ok(())
    }
}
