//! Reads the wire names that Kotlin, Java, Go, Swift and Rust give their types' fields.

use super::json;
use super::tokens::{Syntax, Token, Tokens};
use crate::flow::{ObjectId, Owner, Place, Sort, UNKNOWN, Written};
use crate::index::words;
use crate::js::Reader;
use Token::{Mark, Text, Word};

/// A type whose fields are being read.
struct Declaration<'a> {
    object: ObjectId,
    /// How many brackets are open among its fields.
    depth: usize,
    /// Each field's wire name, where that is written, and how.
    fields: Vec<(&'a str, &'a str, Written)>,
    /// An annotation has just named the next field.
    is_named: bool,
    /// Whether it is Swift's `CodingKeys`, which stands for the type round it.
    is_keys: bool,
}

struct Wire<'w, 'r, 'a> {
    reader: &'w mut Reader<'r, 'a>,
    language: &'w str,
    open: Vec<Declaration<'a>>,
}

fn is_annotation(name: &str) -> bool {
    matches!(name, "SerializedName" | "SerialName" | "Json" | "JsonProperty" | "JsonbProperty" | "JSONField")
        || matches!(name, "JsonGetter" | "JsonSetter" | "Key")
}

pub fn read(reader: &mut Reader, language: &str) {
    let tokens: Vec<_> = Tokens::new(reader.text, Syntax::Compiled).collect();
    let mut wire = Wire { reader, language, open: Vec::new() };
    let (mut depth, mut coming) = (0_usize, None);
    for at in 0..tokens.len() {
        let (before, rest) = tokens.split_at(at);
        coming = wire.type_name(before, rest).or(coming);
        match rest[0] {
            Mark(open @ ("(" | "{" | "[")) => {
                depth += 1;
                if let Some(name) = coming.take_if(|_| open != "[") {
                    wire.begin(name, depth);
                }
            }
            Mark(")" | "}" | "]") => {
                wire.member(before, rest, depth);
                // Kotlin's constructor and Java's record go on into a body.
                let goes_on = rest[0] == Mark(")") && rest.get(1) == Some(&Mark("{"));
                if !goes_on && let Some(declaration) = wire.open.pop_if(|it| it.depth >= depth) {
                    wire.end(declaration);
                }
                depth = depth.saturating_sub(1);
            }
            _ => wire.member(before, rest, depth),
        }
        coming = coming.filter(|_| rest[0] != Mark(";"));
        wire.lookup(rest);
    }
}

impl<'a> Wire<'_, '_, 'a> {
    fn type_name(&self, before: &[Token<'a>], rest: &[Token<'a>]) -> Option<&'a str> {
        match (self.language, rest) {
            // `type Article struct {`, or a field's own `Author []struct {`.
            ("go", [Word("struct"), Mark("{"), ..]) => Some(
                before
                    .iter()
                    .rev()
                    .take(4)
                    .find(|token| matches!(token, Word(_)))
                    .map_or("", |it| it.slice()),
            ),
            ("go", _) => None,
            (_, [Word("class" | "struct" | "record" | "enum" | "extension"), Word(name), ..]) => {
                Some(*name).filter(|name| words::is_capitalised(name))
            }
            _ => None,
        }
    }

    fn begin(&mut self, name: &'a str, depth: usize) {
        let outer = self.open.last_mut().filter(|_| name.ends_with("CodingKeys"));
        let is_keys = outer.is_some();
        let object = match outer {
            Some(outer) => outer.object,
            None => self.reader.graph.new_object(Sort::Type, name, self.reader.file),
        };
        self.open.push(Declaration { object, depth, fields: Vec::new(), is_named: false, is_keys });
    }

    fn end(&mut self, declaration: Declaration<'a>) {
        let Declaration { object, fields, is_keys, .. } = declaration;
        let graph = &mut *self.reader.graph;
        if !is_keys && !graph.object(object).properties.is_empty() {
            return;
        }
        // A field that is named twice, as by a constructor and a getter, is annotated at least once.
        let stated: rustc_hash::FxHashSet<_> =
            fields.iter().filter(|it| it.2 != Written::Implied).map(|it| it.0).collect();
        for (name, spelled, written) in fields {
            if written != Written::Implied || !stated.contains(name) {
                let place = Place { name, ..self.reader.place(spelled) };
                self.reader.graph.site(place, Owner::Object(object), written);
                self.reader.graph.add_property(object, name, UNKNOWN);
            }
        }
    }

    /// Notes the field, or the wire name, that starts here.
    fn member(&mut self, before: &[Token<'a>], rest: &[Token<'a>], depth: usize) {
        let Some(declaration) = self.open.last_mut() else { return };
        let is_direct = depth == declaration.depth;
        let stated = match (self.language, rest) {
            ("go", [Text(tag), ..]) if is_direct => {
                tag.split_once("json:\"").and_then(|(_, value)| value.split([',', '"']).next())
            }
            ("rs", [Word("rename"), Mark("="), Text(name), ..]) => Some(*name),
            ("swift", [Word(_), Mark("="), Text(name), ..]) if declaration.is_keys => Some(*name),
            ("kt" | "java", [Word(annotation), Mark("("), Text(name), ..])
            | (
                "kt" | "java",
                [Word(annotation), Mark("("), Word("name" | "value"), Mark("="), Text(name), ..],
            ) if is_annotation(annotation) => Some(*name),
            _ => None,
        };
        if let Some(name) = stated {
            declaration.fields.push((name, name, Written::Quoted));
            declaration.is_named = matches!(self.language, "rs" | "kt" | "java");
            return;
        }
        let (name, written) = match (self.language, before, rest) {
            ("swift", [.., Word("case") | Mark(",")], [Word(name), ..]) if declaration.is_keys => {
                (*name, Written::Case)
            }
            ("swift" | "kt", [.., Word("val" | "var" | "let")], [Word(name), Mark(":"), ..]) => {
                (*name, Written::Implied)
            }
            ("rs", [.., last], [Word(name), Mark(":"), next, ..])
                if *last != Mark(":") && *next != Mark(":") =>
            {
                (*name, Written::Implied)
            }
            ("java", [.., Word(_) | Mark(">" | "]")], [Word(name), Mark(";" | "=" | "," | ")"), ..]) => {
                (*name, Written::Implied)
            }
            ("java", _, [Mark("}"), ..]) => return declaration.is_named = false,
            _ => return,
        };
        if is_direct && !std::mem::take(&mut declaration.is_named) {
            // Serialisers change the case of a whole type's names.
            let wire_name = self.reader.graph.index.spelling(name).filter(|_| written == Written::Implied);
            declaration.fields.push((wire_name.unwrap_or(name), name, written));
        }
    }

    /// `article["body"]`, `article.getString("body")`, and JSON in a string.
    fn lookup(&mut self, rest: &[Token<'a>]) {
        let (of, key) = match *rest {
            [Word(of), Mark("["), Text(key), Mark("]"), ..] => (of, key),
            [Word(of), Mark("."), Word(getter), Mark("("), Text(key), ..]
                if getter.starts_with("get") || getter.starts_with("opt") =>
            {
                (of, key)
            }
            [Text(text), ..] => {
                return json::read_embedded(self.reader.graph, self.reader.file, self.reader.text, text);
            }
            _ => return,
        };
        let of = self.reader.free(of);
        self.reader.graph.read(of, self.reader.place(key), Written::Mentioned);
    }
}
