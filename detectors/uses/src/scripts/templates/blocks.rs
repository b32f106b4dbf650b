//! Expressions and blocks in a template's text.

use super::brackets::{closing, split_outside};
use super::template::Template;
use crate::scripts::graph::{Id, STRING, UNKNOWN};
use crate::scripts::javascript::Dialect;

impl<'a> Template<'_, '_, 'a> {
    /// Reads the expressions in text or in an attribute, and gives the value of the only one.
    pub(super) fn text(&mut self, text: &'a str, has_blocks: bool) -> Id {
        let (bytes, mut at, mut value) = (text.as_bytes(), 0, STRING);
        while let Some(skipped) = memchr::memchr3(b'{', b'@', b'}', &bytes[at..]) {
            let start = at + skipped;
            at = start + 1;
            let is_control = has_blocks && self.dialect == Dialect::Attributes;
            match bytes[start] {
                b'@' if is_control => at = self.control_flow(text, at),
                b'}' if is_control => self.end_block(),
                b'{' if self.dialect == Dialect::Braces
                    || bytes.get(at) == Some(&b'{')
                    || text[..start].ends_with('$') =>
                {
                    let Some(end) = closing(text, start) else { break };
                    let inner = &text[at..end - 1];
                    let node =
                        match (self.dialect, inner.strip_prefix('{').and_then(|it| it.strip_suffix('}'))) {
                            (Dialect::Braces, _) => self.braces(inner.trim()),
                            (Dialect::Handlebars, _) => {
                                self.handlebars(inner.trim_matches(['{', '}', '~', ' ']))
                            }
                            (Dialect::Attributes, doubled) => self.piped(doubled.unwrap_or(inner)),
                        };
                    value = if end - start == text.len() { node } else { STRING };
                    at = end;
                }
                b'{' if is_control => self.blocks.push(self.reader.open()),
                _ => {}
            }
        }
        value
    }

    fn end_block(&mut self) {
        if let Some(scope) = self.blocks.pop() {
            self.reader.close(scope);
        }
    }

    /// Angular's `@if (…) {` and its kin, from after the `@`. Gives the offset to go on from.
    fn control_flow(&mut self, text: &'a str, at: usize) -> usize {
        let rest = &text[at..];
        if let Some(declaration) = rest.strip_prefix("let ") {
            let declaration = split_outside(declaration, ";").next().unwrap_or(declaration);
            self.constant(declaration);
            return at + 4 + declaration.len();
        }
        let keywords = ["if", "else if", "for", "switch", "case", "defer"];
        let keyword = keywords
            .iter()
            .find(|word| rest.strip_prefix(**word).is_some_and(|it| it.trim_start().starts_with('(')));
        let Some(open) = keyword.and_then(|_| rest.find('(')) else { return at };
        let Some(end) = closing(rest, open) else { return text.len() };
        self.blocks.push(self.reader.open());
        let header = &rest[open + 1..end - 1];
        if keyword == Some(&"for") {
            self.repeat(header);
        } else {
            self.condition(header);
        }
        at + end + rest[end..].find('{').map_or(0, |brace| brace + 1)
    }

    fn constant(&mut self, declaration: &'a str) {
        if let Some(pattern) =
            split_outside(declaration, "=").next().filter(|it| it.len() < declaration.len())
        {
            let value = self.piped(&declaration[pattern.len() + 1..]);
            self.reader.bind_snippet(pattern, value);
        }
    }

    /// What is between Svelte's braces.
    fn braces(&mut self, inner: &'a str) -> Id {
        if !inner.starts_with(['#', ':', '/', '@']) || inner.starts_with("/*") {
            return self.reader.snippet(inner.trim_start_matches("..."));
        }
        let (keyword, rest) = inner.split_once(char::is_whitespace).unwrap_or((inner, &inner[..0]));
        if keyword.starts_with('#') {
            self.blocks.push(self.reader.open());
        }
        match keyword {
            "#each" | "#await" => {
                let mut parts = split_outside(rest, if keyword == "#each" { " as " } else { " then " });
                let value = self.reader.snippet(parts.next().unwrap_or(rest));
                self.reader.alias("<awaited>", value);
                if let Some(pattern) = parts.last() {
                    let (pattern, key) = pattern.split_at(pattern.find('(').unwrap_or(pattern.len()));
                    self.reader.bind_snippet(pattern, value);
                    self.reader.snippet(key);
                }
            }
            ":then" => self.reader.bind_snippet(rest, self.reader.declared("<awaited>").unwrap_or(UNKNOWN)),
            ":catch" => self.reader.bind_snippet(rest, UNKNOWN),
            "#snippet" => self.reader.bind_snippet(&rest[rest.find('(').unwrap_or(rest.len())..], UNKNOWN),
            "@const" => self.constant(rest),
            _ if keyword.starts_with('/') => self.end_block(),
            _ => _ = self.reader.snippet(rest.strip_prefix("if ").unwrap_or(rest)),
        }
        UNKNOWN
    }

    fn handlebars(&mut self, inner: &'a str) -> Id {
        match inner.as_bytes().first() {
            Some(b'!') => return UNKNOWN,
            Some(b'/') => self.end_block(),
            Some(b'#') => self.blocks.push(self.reader.open()),
            _ => {}
        }
        let (expression, names) = inner.split_once(" as |").unwrap_or((inner, &inner[..0]));
        let expression = expression.split(" key=").next().unwrap_or(expression);
        let value = self.reader.chains(expression);
        if let Some(name) = names.split(['|', ' ']).find(|name| !name.is_empty()) {
            self.reader.bind_snippet(name, value);
        }
        value
    }
}
