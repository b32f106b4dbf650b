//! What each candidate is in its file's syntax, which settles those that are no key of a value.

use std::ops::Range;

use crate::candidates::Candidate;
use crate::index::words::{self, is_word_byte};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Comment,
    /// A variable, a function, a type, an import, a tag or an attribute.
    OwnName,
    /// A word in a sentence, a translation's key, a CSS class or a route.
    Prose,
    /// The name of a parameter in a URL.
    Parameter,
    /// `a.name` or `{ name: 1 }`, which the graph should have as a site.
    Member,
    /// A string, or a dotted path, where a field's name is expected: a column, a sort order, an update mask.
    FieldName,
    /// Any other string that is only the name, or a path with it.
    String,
    /// A part of another language in a string, such as GraphQL or a selector.
    Embedded,
}

/// What a string is written for: the key, attribute, variable or function that it is given to.
#[derive(Clone, Copy, Default)]
pub struct Purpose<'a> {
    pub name: &'a str,
    /// The one around that: `columns` in `columns = [{ key: "…" }]`.
    pub outer: &'a str,
    pub is_attribute: bool,
}

/// The roles of one file's candidates. A candidate has none until the code around it has been read.
#[derive(Default)]
pub struct Roles<'a> {
    candidates: &'a [Candidate],
    roles: Vec<Option<Role>>,
}

impl<'a> Roles<'a> {
    pub fn new(candidates: &'a [Candidate]) -> Self {
        Self { candidates, roles: vec![None; candidates.len()] }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a Candidate, Option<Role>)> {
        self.candidates.iter().zip(self.roles.iter().copied())
    }

    fn within(&self, range: Range<usize>) -> Range<usize> {
        let before = |offset| self.candidates.partition_point(|it| it.word.start < offset);
        before(range.start)..before(range.end.max(range.start))
    }

    pub fn at(&self, offset: usize) -> Option<Role> {
        self.roles[self.within(offset..offset + 1)].first().copied().flatten()
    }

    pub fn has_candidate(&self, range: Range<usize>) -> bool {
        !self.within(range).is_empty()
    }

    /// A later note replaces an earlier one, so what is outside comes first.
    pub fn note(&mut self, range: Range<usize>, role: Role) {
        let within = self.within(range);
        self.roles[within].fill(Some(role));
    }

    /// Notes the candidates in a string's content, which is `range` of the file's `text`.
    pub fn note_string(&mut self, text: &str, range: Range<usize>, purpose: Purpose) {
        let (within, Some(content)) = (self.within(range.clone()), text.get(range.clone())) else { return };
        if within.is_empty() {
            return;
        }
        let whole = match content {
            _ if purpose.is_label() => Role::Prose,
            _ if is_path(content) && purpose.takes_field_name() => Role::FieldName,
            _ if is_path(content) => Role::String,
            _ if content.contains('{') => Role::Embedded,
            _ => Role::Prose,
        };
        for at in within {
            let word = &self.candidates[at].word;
            let (before, after) = (&text[range.start..word.start], &text[word.end.min(range.end)..range.end]);
            let is_json_key = before.ends_with('"') && after.trim_start_matches('\\').starts_with("\":");
            self.roles[at] = Some(match () {
                () if is_json_key => Role::String,
                () if after.starts_with('=') && before.ends_with(['?', '&']) => Role::Parameter,
                () if before.trim_end_matches(['"', '\'', '-']).ends_with('=') && !purpose.is_label() => {
                    let is_label = before.contains("test") || before.contains("class=");
                    if is_label { Role::Prose } else { Role::Embedded }
                }
                () => whole,
            });
        }
    }
}

/// `due_on`, `lines[0].due_on`, `-due_on`, `due_on desc` or `id, due_on`.
fn is_path(content: &str) -> bool {
    content.split(',').all(|item| {
        let item = item.trim_start_matches([' ', '-', '+']);
        let path = [" asc", " desc", " ASC", " DESC"].iter().find_map(|order| item.strip_suffix(order));
        path.unwrap_or(item).bytes().all(|byte| is_word_byte(byte) || b".[]*:".contains(&byte))
    })
}

impl Purpose<'_> {
    /// Whether the string is for people, styles or tests to read, or is a tag or a key of the app's own.
    fn is_label(&self) -> bool {
        let words = words::split(self.name.rsplit('.').next().unwrap_or_default());
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let is_storage = ["torage", "ookie", "earchParams", "arams.get", "aramMap"]
            .iter()
            .any(|sign| self.name.contains(sign));
        match words[..] {
            _ if is_storage => true,
            [.., "type" | "kind"] => true,
            ["item" | "option" | "bind", _] => false,
            ["id" | "key" | "for" | "ref"] | ["html", "for"] => self.is_attribute,
            ["t" | "tc" | "te" | "it" | "test" | "describe" | "log" | "emit" | "instant" | "require"] => true,
            ["header" | "text" | "href" | "to" | "cx" | "cn" | "clsx"] | ["i", "n", ..] => true,
            [.., "class", "name" | "names"] | [.., "test", "id"] | ["aria", ..] | ["data", "test" | "cy"] => {
                true
            }
            [
                ..,
                "translate" | "label" | "title" | "placeholder" | "class" | "icon" | "testid" | "message",
            ] => true,
            ["label" | "title" | "translation" | "message", "key" | "id"] => true,
            _ => self.outer.ends_with("ormatMessage"),
        }
    }

    pub fn takes_field_name(&self) -> bool {
        let is_plain = matches!(self.name, "name" | "key" | "id" | "value" | "paths" | "path");
        names_fields(self.name) || is_plain && (names_fields(self.outer) || self.outer == "headers")
    }
}

/// Whether a key, a function or a variable is called as those are that take the names of fields.
fn names_fields(name: &str) -> bool {
    let nouns = words::nouns(name);
    let nouns: Vec<_> = nouns.iter().map(String::as_str).collect();
    match nouns[..] {
        // Angular Material's columns have ids, which need not be fields.
        ["mat", "column", "def"] | [.., "displayed", "column"] => false,
        ["data", "index" | "key"] | [.., "order" | "group" | "track", "by"] | ["row", "key"] => true,
        ["item" | "option" | "bind", "text" | "title" | "label" | "value" | "key"]
        | ["prop" | "property" | "source"] => true,
        _ => nouns.iter().any(|noun| matches!(*noun, "field" | "column" | "accessor" | "mask" | "sort")),
    }
}
