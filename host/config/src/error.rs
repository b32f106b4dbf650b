use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

/// What is wrong with the file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}: {message}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct Error {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub message: String,
}

impl Error {
    pub(crate) fn of_file(path: &Path, message: String) -> Self {
        Error { path: path.to_owned(), line: None, message }
    }

    pub(crate) fn of_toml(path: &Path, text: &str, error: &toml::de::Error) -> Self {
        let message = error.message().replacen("unknown field", "unknown key", 1);
        let message = message.replacen("missing field", "missing key", 1);
        Error { line: error.span().map(|span| line_at(text, span.start)), ..Error::of_file(path, message) }
    }
}

/// A fault found after parsing. It gathers its key on the way up, and the key gives the line.
pub(crate) struct Fault {
    key: Vec<String>,
    message: String,
}

impl<S: Into<String>> From<S> for Fault {
    fn from(message: S) -> Self {
        Fault { key: Vec::new(), message: message.into() }
    }
}

impl Fault {
    pub fn locate(self, path: &Path, text: &str) -> Error {
        let root = DeTable::parse(text).map(|root| DeValue::Table(root.into_inner())).ok();
        let mut value = root.as_ref();
        let mut line = None;
        for part in &self.key {
            let found = value.and_then(|value| value.get(part.as_str()));
            line = found.map(|found| line_at(text, found.span().start)).or(line);
            value = found.map(|found| found.get_ref());
        }
        Error { line, ..Error::of_file(path, format!("`{}`: {}", self.key.join("."), self.message)) }
    }
}

pub(crate) trait At<T> {
    /// Says under which key the fault lies.
    fn at(self, key: &str) -> Result<T, Fault>;
}

impl<T, E: Into<Fault>> At<T> for Result<T, E> {
    fn at(self, key: &str) -> Result<T, Fault> {
        self.map_err(|fault| {
            let mut fault = fault.into();
            fault.key.insert(0, key.to_owned());
            fault
        })
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}
