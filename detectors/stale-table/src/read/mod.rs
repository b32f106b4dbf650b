//! Reads each format into one kind of tree, whose cells know where they are written.

mod csv;
mod json;
mod toml;
mod yaml;

use std::{borrow::Cow, collections::HashSet, ops::Range};

use icu_normalizer::ComposingNormalizerBorrowed;
use thymus_sdk::prelude::*;

const MAX_BYTES: usize = 32 << 20;
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Delimited,
    Json,
    JsonLines,
    Toml,
    Yaml,
}

impl Format {
    /// From the end of a file's name or of a media type.
    pub fn named(name: &str) -> Option<Self> {
        match name.rsplit(['.', '/', '+', '-']).next()?.to_lowercase().as_str() {
            "csv" | "tsv" | "tab" => Some(Self::Delimited),
            "json" => Some(Self::Json),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "toml" => Some(Self::Toml),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        }
    }
}

pub struct File {
    /// Its path or URL.
    pub name: String,
    pub text: String,
    pub format: Format,
}

impl File {
    pub fn in_repo(run: &Run, path: &str) -> Result<Self> {
        let path = path.trim_start_matches("./");
        Self::new(path, run.repo.read(path)?, Format::named(path))
    }

    pub fn new(name: &str, bytes: Vec<u8>, format: Option<Format>) -> Result<Self> {
        ensure!(bytes.len() <= MAX_BYTES, "{name} is larger than the limit of {} MiB", MAX_BYTES >> 20);
        let text = String::from_utf8(bytes).with_context(|| format!("{name} must be saved as UTF-8 text"))?;
        let format = match text.trim_start_matches('\u{feff}').trim_start().chars().next() {
            None => bail!("{name} is empty"),
            Some('<') if format != Some(Format::Delimited) => bail!("{name} is HTML or XML, not a table"),
            Some('{' | '[') => format.unwrap_or(Format::Json),
            Some(_) => format.unwrap_or(Format::Delimited),
        };
        Ok(Self { name: name.to_owned(), text, format })
    }

    /// The text after any byte order mark. Offsets count from here.
    pub fn body(&self) -> &str {
        self.text.strip_prefix('\u{feff}').unwrap_or(&self.text)
    }
}

#[derive(Clone)]
pub enum Node<'a> {
    Cell(Cell<'a>),
    List(Vec<Node<'a>>),
    Map(Vec<(Cow<'a, str>, Node<'a>)>),
}

#[derive(Clone)]
pub struct Cell<'a> {
    /// With no quotes or escapes. Empty for a null.
    pub text: Cow<'a, str>,
    /// Where it is written, with its quotes.
    pub bytes: Range<usize>,
    /// Whether the format itself makes it a number, a boolean or a date.
    pub typed: bool,
}

impl Cell<'_> {
    pub fn value(&self) -> &str {
        self.text.trim()
    }
}

pub struct Document<'a> {
    pub file: &'a File,
    pub root: Node<'a>,
    pub delimiter: Option<u8>,
    /// The starts of the cells that one edit cannot change alone.
    fixed: HashSet<usize>,
}

impl<'a> Document<'a> {
    /// `names` tell a header row from the titles above it.
    pub fn parse(file: &'a File, names: &[&str]) -> Result<Self> {
        let (text, mut delimiter, mut fixed) = (file.body(), None, HashSet::new());
        let root = match file.format {
            Format::Delimited => csv::header(text, names).and_then(|header| {
                delimiter = Some(header.delimiter);
                csv::rows(text, header)
            }),
            Format::Json => json::parse(text),
            Format::JsonLines => json::parse_lines(text),
            Format::Toml => toml::parse(text),
            Format::Yaml => yaml::parse(text, &mut fixed),
        };
        Ok(Self { file, root: root.with_context(|| format!("cannot read {}", file.name))?, delimiter, fixed })
    }

    /// What to write in a cell's place so that it holds `value`, quoted as the cell is.
    /// `None` if that would change more than this cell.
    pub fn spell(&self, cell: &Cell, value: &str) -> Option<String> {
        let old = &self.file.body()[cell.bytes.clone()];
        let fits_single_quotes =
            old.starts_with('\'') && !value.contains(|c: char| c == '\'' || c.is_control());
        Some(match self.delimiter {
            _ if self.fixed.contains(&cell.bytes.start) => return None,
            _ if cell.typed => value.to_owned(),
            Some(delimiter) => csv::spell(old, value, delimiter)?,
            None if fits_single_quotes => format!("'{value}'"),
            None if !old.starts_with(['"', '\'']) && yaml::stays_text(value) => value.to_owned(),
            None => json!(value).to_string(),
        })
    }
}

pub fn has_header(text: &str, names: &[&str]) -> bool {
    csv::header(text, names).is_ok()
}

/// macOS may save `é` as two characters.
pub fn composed(text: &str) -> Cow<'_, str> {
    ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

/// A column's name without what people vary: `Unit Price` is `unit_price`.
pub fn loose(name: &str) -> String {
    composed(name)
        .chars()
        .filter(|c| !c.is_whitespace() && !"_-".contains(*c))
        .flat_map(char::to_lowercase)
        .collect()
}

pub fn line_of(text: &str, offset: usize) -> usize {
    let before = &text[..offset];
    1 + before.matches('\n').count().max(before.matches('\r').count())
}

fn deeper(depth: usize) -> Result<usize> {
    ensure!(depth < MAX_DEPTH, "it is nested deeper than the limit of {MAX_DEPTH}");
    Ok(depth + 1)
}
