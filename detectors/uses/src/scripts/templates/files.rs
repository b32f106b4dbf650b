//! The files that hold templates, and their scripts.

use super::served::read_statements;
use super::tags::{Piece, Tags};
use super::template::read_template;
use crate::scripts::graph::{Id, Sort, UNKNOWN};
use crate::scripts::javascript::{COMPONENT, Dialect, FORM, InlineTemplate, Reader};
use crate::scripts::json::Failure;

/// Reads a file of markup, with its scripts.
pub fn read(reader: &mut Reader, extension: &str) -> Result<(), Failure> {
    let dialect = match extension {
        "svelte" | "astro" | "riot" => Dialect::Braces,
        "hbs" | "handlebars" | "mustache" => Dialect::Handlebars,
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
    let is_component = extension != "html" && dialect != Dialect::Handlebars;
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
                reader.chains(script);
            }
        }
    }
    let context = context(reader, is_component);
    read_template(reader, markup, dialect, context);
    if extension == "html" {
        read_statements(reader);
    }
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
    let context = reader.graph.object(reader.exports).property(COMPONENT).unwrap_or(UNKNOWN);
    templates.into_iter().for_each(|markup| read_template(reader, markup, Dialect::Handlebars, context));
    Ok(())
}

/// What a template's names belong to.
fn context(reader: &mut Reader, is_component: bool) -> Id {
    if !is_component {
        let Some(script) = reader.imports.companion(reader.file).map(|file| reader.graph.module(file)) else {
            return reader.graph.local("");
        };
        let form = reader.graph.member(script, FORM);
        reader.graph.flow(form, reader.form);
        return reader.graph.member(script, COMPONENT);
    }
    let declared = reader.graph.object(reader.exports).property(COMPONENT);
    let render = reader.graph.function(&[reader.props], UNKNOWN);
    reader.graph.object_mut(reader.exports).remove("default");
    reader.graph.add_property(reader.exports, "default", render);
    declared.unwrap_or_else(|| {
        let instance = reader.graph.new_object(Sort::Own, "", reader.file);
        reader.graph.object_mut(instance).bases.push(reader.props);
        reader.graph.object(instance).node
    })
}

/// Reads the templates that the file's scripts have in strings.
pub fn read_inline(reader: &mut Reader) {
    for InlineTemplate { markup, dialect, context } in std::mem::take(&mut reader.inline_templates) {
        read_template(reader, markup, dialect, context);
    }
}
