//! One app's files, as the tracing of changes asks for them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use thymus_breaks::{App, FieldUse, Place, Source};
use thymus_sdk::prelude::*;
use thymus_syntax::{Language, Tree};
use thymus_uses::{Ruling, files};

use crate::code::Code;
use crate::lookup;

pub struct Files<'a> {
    pub run: &'a Run,
    pub code: &'a Code<'a>,
    pub name: &'a str,
    pub rulings: &'a [Ruling],
    pub field_uses: Vec<FieldUse>,
    pub texts: RefCell<BTreeMap<String, Rc<str>>>,
    /// What could not be read, each with its cause.
    pub gaps: RefCell<Vec<String>>,
}

impl Files<'_> {
    /// Empty for a file that was not read.
    pub fn text(&self, path: &str) -> Rc<str> {
        self.texts.borrow().get(path).cloned().unwrap_or_default()
    }
}

impl App for Files<'_> {
    fn search(&self, regex: &str) -> Vec<String> {
        self.code.search_app(self.run, self.name, regex)
    }

    fn read(&self, path: &str) -> Option<Source> {
        let text = self.code.read(self.run, path).unwrap_or_else(|error| {
            self.gaps.borrow_mut().push(error.to_string());
            None
        })?;
        self.texts.borrow_mut().insert(path.to_owned(), text.as_str().into());
        Some(Source { generated: files::is_generated(&text), text })
    }

    fn parse<'t>(&self, files: &[(&str, Language, &'t str)]) -> Vec<Option<Tree<'t>>> {
        let texts: Vec<_> = files.iter().map(|&(_, language, text)| (language, text)).collect();
        let trees = lookup::parse(self.run, &texts).into_iter().zip(files);
        let complain = |path: &str, why| self.gaps.borrow_mut().push(format!("cannot parse {path}: {why}"));
        trees.map(|(tree, file)| tree.map_err(|why| complain(file.0, why)).ok()).collect()
    }

    fn field_uses(&self) -> &[FieldUse] {
        &self.field_uses
    }

    fn ruling(&self, name: &str, place: &Place) -> Option<bool> {
        let text = self.text(&place.path);
        let source = thymus_uses::Source { path: &place.path, text: &text };
        let fits = |ruling: &&Ruling| ruling.holder.is_none() && ruling.covers(source, place.offset, name);
        self.rulings.iter().rfind(fits).map(|ruling| ruling.is_use)
    }
}
