//! Walks a template's tags and text, and keeps its scopes.

use super::tags::{Piece, Tags};
use crate::scripts::graph::Id;
use crate::scripts::javascript::{Dialect, Reader};
use crate::scripts::roles::Role;

pub struct Template<'t, 'r, 'a> {
    pub reader: &'t mut Reader<'r, 'a>,
    pub dialect: Dialect,
    /// The scopes of the open blocks.
    pub blocks: Vec<usize>,
    /// The open tags that declare names, each with its scope and the tags of its name open inside it.
    elements: Vec<(&'a str, usize, usize)>,
}

/// Reads a slice of the file as the template of `context`.
pub fn read_template<'a>(reader: &mut Reader<'_, 'a>, markup: &'a str, dialect: Dialect, context: Id) {
    let (scope, outer) = (reader.open(), (reader.context.replace(context), reader.this));
    reader.this = context;
    let mut template = Template { reader, dialect, elements: Vec::new(), blocks: Vec::new() };
    let mut tags = Tags::new(markup, dialect == Dialect::Braces);
    while let Some(piece) = tags.next() {
        match piece {
            Piece::Text(text) => {
                template.reader.roles.note(template.reader.range(text), Role::Prose);
                if tags.attribute("lang") == Some("pug") {
                    template.indented(text);
                }
                template.text(text, true);
            }
            Piece::Open { name, is_closed } => template.open(name, &tags, is_closed),
            Piece::Close(name) => template.close(name),
            Piece::Comment(text) => template.reader.roles.note(template.reader.range(text), Role::Comment),
            Piece::Style(text) => template.reader.roles.note(template.reader.range(text), Role::OwnName),
            Piece::Script(_) => {}
        }
    }
    reader.close(scope);
    (reader.context, reader.this) = outer;
}

impl<'a> Template<'_, '_, 'a> {
    fn open(&mut self, name: &'a str, tags: &Tags<'a>, is_closed: bool) {
        let scope = self.reader.open();
        self.reader.roles.note(self.reader.range(name), Role::OwnName);
        self.attributes(name, &tags.attributes);
        if is_closed || matches!(name, "img" | "input" | "br" | "hr" | "meta" | "link" | "source") {
            self.reader.close(scope);
        } else if self.reader.open() > scope {
            self.elements.push((name, scope, 0));
        } else if let Some(element) = self.elements.last_mut().filter(|element| element.0 == name) {
            element.2 += 1;
        }
    }

    fn close(&mut self, name: &str) {
        self.reader.roles.note(self.reader.range(name), Role::OwnName);
        match self.elements.last_mut().filter(|element| element.0 == name) {
            Some(&mut (_, scope, 0)) => {
                self.reader.close(scope);
                self.elements.pop();
            }
            Some(element) => element.2 -= 1,
            None => {}
        }
    }
}
