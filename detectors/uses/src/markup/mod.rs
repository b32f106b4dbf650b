//! Reads templates: Vue's, Svelte's, Angular's and those that look like them.

mod attributes;
mod blocks;
mod tags;

use crate::flow::{Id, Sort};
use crate::js::{COMPONENT, FORM, Reader};
use crate::project::Failure;
use tags::{Piece, Tags};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// `{{ a }}` and bindings in attributes: Vue, Angular, AngularJS, Aurelia, Alpine.
    Attributes,
    /// `{a}`: Svelte, Astro, Riot.
    Braces,
    /// `{{helper a}}`: Ember.
    Handlebars,
}

struct Template<'t, 'r, 'a> {
    reader: &'t mut Reader<'r, 'a>,
    dialect: Dialect,
    /// The open tags that declare names, each with its scope and the tags of its name open inside it.
    elements: Vec<(&'a str, usize, usize)>,
    /// The scopes of the open blocks.
    blocks: Vec<usize>,
}

/// Reads a file of markup, with its scripts.
pub fn read(reader: &mut Reader, extension: &str) -> Result<(), Failure> {
    let dialect = match extension {
        "svelte" | "astro" | "riot" => Dialect::Braces,
        "hbs" => Dialect::Handlebars,
        _ => Dialect::Attributes,
    };
    let mut markup = reader.text;
    let front = markup
        .trim_start_matches('\u{feff}')
        .trim_start()
        .strip_prefix("---")
        .filter(|_| extension == "astro");
    if let Some((script, rest)) = front.and_then(|front| front.split_once("\n---")) {
        reader.program(script, "ts")?;
        markup = rest;
    }
    let is_component = !matches!(extension, "html" | "hbs");
    let mut tags = Tags::new(markup, dialect == Dialect::Braces);
    let mut unread = memchr::memmem::find_iter(markup.as_bytes(), "<script").count();
    while unread > 0
        && let Some(piece) = tags.next()
    {
        let Piece::Script(script) = piece else { continue };
        unread -= 1;
        let kind = tags.attribute("type").unwrap_or("module");
        let language = tags.attribute("lang").unwrap_or(if extension == "astro" { "ts" } else { "js" });
        if (kind == "module" || kind.ends_with("script") || kind.ends_with("babel")) && language != "coffee" {
            let read = reader.program(script, if language == "typescript" { "ts" } else { language });
            // A page's script may be a server's template, which is no script until it is served.
            if is_component {
                read?;
            } else if read.is_err() {
                crate::other::chains::read(reader, script);
            }
        }
    }
    let context = context(reader, is_component);
    read_template(reader, markup, dialect, context);
    Ok(())
}

/// Reads an Ember script that has `<template>` tags among its code.
pub fn read_embedded(reader: &mut Reader) -> Result<(), Failure> {
    const END: &str = "</template>";
    let (text, mut templates) = (reader.text, Vec::new());
    let mut script = String::with_capacity(text.len());
    while let Some(start) = text[script.len()..].find("<template>").map(|at| script.len() + at)
        && let Some(end) = text[start..].find(END).map(|at| start + at + END.len())
    {
        script.push_str(&text[script.len()..start]);
        // This is valid both as an expression and as a member of a class.
        script.push_str(&format!("_{}", " ".repeat(end - start - 1)));
        templates.push(&text[start..end]);
    }
    script.push_str(&text[script.len()..]);
    reader.program_as(text, &script, "ts")?;
    let context = reader.graph.object(reader.exports).property(COMPONENT).unwrap_or(crate::flow::UNKNOWN);
    templates.into_iter().for_each(|markup| read_template(reader, markup, Dialect::Handlebars, context));
    Ok(())
}

/// What a template's names belong to.
fn context(reader: &mut Reader, is_component: bool) -> Id {
    if !is_component {
        let Some(script) = reader.companion() else { return reader.graph.local("") };
        let form = reader.graph.member(script, FORM);
        reader.graph.flow(form, reader.form);
        return reader.graph.member(script, COMPONENT);
    }
    let declared = reader.graph.object(reader.exports).property(COMPONENT);
    let render = reader.graph.function(&[reader.props], crate::flow::UNKNOWN);
    reader.graph.object_mut(reader.exports).remove("default");
    reader.graph.add_property(reader.exports, "default", render);
    declared.unwrap_or_else(|| {
        let instance = reader.graph.new_object(Sort::Own, "", reader.file);
        reader.graph.object_mut(instance).bases.push(reader.props);
        reader.graph.object(instance).node
    })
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
                if tags.attribute("lang") == Some("pug") {
                    template.indented(text);
                }
                template.text(text, true);
            }
            Piece::Open { name, is_closed } => template.open(name, &tags, is_closed),
            Piece::Close(name) => template.close(name),
            Piece::Script(_) => {}
        }
    }
    reader.close(scope);
    (reader.context, reader.this) = outer;
}

impl<'a> Template<'_, '_, 'a> {
    fn open(&mut self, name: &'a str, tags: &Tags<'a>, is_closed: bool) {
        let scope = self.reader.open();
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
