//! What to search an app's files for.

use std::collections::BTreeSet;

use thymus_uses::spelling::{Convention, letters};

/// The host bounds the size of a regex.
const A_REGEX: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Wanted {
    /// A whole word, just as it is written.
    Exact(String),
    /// A whole word, but for a member of anything other than `this`.
    Declared(String),
    /// Any spelling of a name, also as a part of a longer one.
    Spelt(String),
    /// A segment of a path, in a URL or in a chain of builders.
    Segment(String),
}

impl Wanted {
    fn regex(&self) -> String {
        match self {
            Self::Exact(word) => format!(r"\b{{start-half}}{}\b{{end-half}}", escape(word)),
            Self::Declared(word) => format!(r"(?:^|[^.\w]|this\.|self\.){}\b{{end-half}}", escape(word)),
            Self::Spelt(name) => spellings(name),
            Self::Segment(segment) => {
                let (word, builder) = (escape(segment), spellings(segment));
                let next = r"\.(?i:get|post|put|patch|delete|by)|\[";
                format!(r#"[/:]{word}\b{{end-half}}|["'`}}]{word}[/?"'`]|\.{builder}(?:\(\)\s*)?(?:{next})"#)
            }
        }
    }
}

pub fn regexes<'a>(wanted: impl IntoIterator<Item = &'a Wanted>) -> Vec<String> {
    let each: Vec<_> = wanted.into_iter().collect::<BTreeSet<_>>().into_iter().map(Wanted::regex).collect();
    each.chunks(A_REGEX).map(|each| format!("(?-u){}", each.join("|"))).collect()
}

fn spellings(name: &str) -> String {
    let forms =
        [name.to_owned(), letters(name), Convention::Snake.spell(name), Convention::Kebab.spell(name)];
    let forms: BTreeSet<_> =
        forms.iter().filter(|it| !it.is_empty()).map(|it| escape(&it.to_ascii_lowercase())).collect();
    format!("(?i:{})", Vec::from_iter(forms).join("|"))
}

fn escape(text: &str) -> String {
    let escape = |c: char| match c.is_ascii_alphanumeric() || c == '_' {
        true => c.to_string(),
        false => format!(r"(?u:\x{{{:x}}})", u32::from(c)),
    };
    text.chars().map(escape).collect()
}
