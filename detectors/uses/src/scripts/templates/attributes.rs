//! Bindings, loops and conditions in attributes.

use super::brackets::split_outside;
use super::tags::Attribute;
use super::template::Template;
use crate::index::words;
use crate::scripts::graph::{Id, Sort, TAG, UNKNOWN, Written};
use crate::scripts::javascript::{Control, Dialect};
use crate::scripts::roles::{Purpose, Role};

/// The name under which the tags inside a table see its rows.
const ROWS: &str = "<rows>";

/// The name that an attribute binds, if its value is an expression.
fn bound(name: &str) -> Option<&str> {
    let prefixes = ["v-bind:", "x-bind:", ":", "@", "v-", "x-", "ng-", "data-ng-", "*", "bind-", "t-"];
    let suffixes = [".bind", ".one-way", ".two-way", ".to-view", ".trigger", ".delegate", ".call"];
    let prefixed = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
    prefixed
        .or_else(|| name.starts_with(['[', '(']).then(|| name.trim_matches(['[', ']', '(', ')'])))
        .or_else(|| suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)))
}

/// The name of the slot that an attribute fills.
fn slot(name: &str) -> Option<&str> {
    name.strip_prefix('#').or(name.strip_prefix("v-slot:"))
}

fn purpose<'a>(tag: &'a str, attribute: &'a str) -> Purpose<'a> {
    Purpose { name: bound(attribute).unwrap_or(attribute), outer: tag, is_attribute: true }
}

fn is_loop(name: &str) -> bool {
    matches!(
        name,
        "v-for" | "x-for" | "ng-repeat" | "data-ng-repeat" | "repeat.for" | "*ngFor" | "*cdkVirtualFor"
    )
}

impl<'a> Template<'_, '_, 'a> {
    /// Reads the attributes of a Pug template. Its tags have no ends, so a loop's names last to the end.
    pub(super) fn indented(&mut self, text: &'a str) {
        let mut rest = text;
        while let Some(at) = rest.find('=') {
            let (before, after) = (&rest[..at], &rest[at + 1..]);
            let name = before.rsplit([' ', '\t', '\n', '(', ',']).next().unwrap_or(before);
            let quoted =
                ['"', '\''].into_iter().find_map(|quote| after.strip_prefix(quote)?.split_once(quote));
            rest = quoted.map_or(after, |it| it.1);
            if let Some((value, _)) = quoted {
                self.attributes("", &[Attribute { name, value }]);
            }
        }
    }

    pub(super) fn attributes(&mut self, tag: &'a str, attributes: &[Attribute<'a>]) {
        attributes.iter().for_each(|attribute| self.note_roles(tag, attribute));
        for attribute in attributes.iter().filter(|attribute| is_loop(attribute.name)) {
            self.repeat(attribute.value);
        }
        let is_component = words::is_capitalised(tag) || tag.contains('-') && !tag.starts_with("ng-");
        let props = is_component.then(|| self.reader.graph.new_object(Sort::Own, TAG, self.reader.file));
        let mut control = Control::default();
        for &Attribute { name, value } in attributes.iter().filter(|attribute| !is_loop(attribute.name)) {
            let spelled = self.reader.graph.spellings.len();
            control.is_bound |= name == "ngModel";
            self.reader.purpose = purpose(tag, name);
            let (name, node) = match (self.dialect, name) {
                (_, "formControlName") => {
                    self.reader.graph.read(self.reader.form, self.reader.place(value), Written::Mentioned);
                    continue;
                }
                (_, "name") if words::is_identifier(value) => {
                    control.name = Some(value);
                    (name, UNKNOWN)
                }
                (Dialect::Attributes, _) => self.binding(name, value),
                // Svelte's `{name}` passes the variable under its own name.
                (Dialect::Braces, "") if !value.contains("...") => {
                    (value.trim_matches(['{', '}']), self.text(value, false))
                }
                _ => (name.trim_start_matches("bind:").trim_start_matches('@'), self.text(value, false)),
            };
            if matches!(name.trim_start_matches("on").trim_start_matches(':'), "input" | "change") {
                control.spelled.extend(self.reader.graph.spellings[spelled..].iter().map(|it| it.name));
            }
            match (name, props) {
                ("" | "bind", Some(props)) => self.reader.graph.object_mut(props).bases.push(node),
                ("class" | "style" | "ngClass" | "ngStyle", _) => self.reader.disown(node),
                (_, Some(props)) => self.reader.pass((tag, props), name, node, Written::Implied),
                ("dataSource", None) => self.reader.alias(ROWS, node),
                ("value" | "model" | "checked", None) => control.value = node,
                _ => {}
            }
        }
        self.reader.purpose = Purpose::default();
        self.reader.control(&control);
        let rows = props.and_then(|props| self.reader.table(props));
        rows.into_iter().for_each(|rows| self.reader.alias(ROWS, rows));
        attributes.iter().for_each(|attribute| self.column(tag, attribute, rows.is_some()));
        if let (Some(props), Some(component)) = (props, self.component(tag)) {
            self.reader.graph.call(component, &[self.reader.graph.object(props).node]);
        }
    }

    fn note_roles(&mut self, tag: &'a str, &Attribute { name, value }: &Attribute<'a>) {
        let reader = &mut *self.reader;
        if !name.is_empty() {
            let is_field = slot(name).is_some() && name.contains(['.', '(']);
            let role = if slot(name).is_some() { Role::String } else { Role::OwnName };
            reader.roles.note(reader.range(name), if is_field { Role::FieldName } else { role });
        }
        reader.roles.note_string(reader.text, reader.range(value), purpose(tag, name));
    }

    /// Reads `item-text="name"` on a list, or `prop="name"` or `#item.name` in a table, as a key of its rows.
    fn column(&mut self, tag: &str, &Attribute { name, value }: &Attribute<'a>, has_rows: bool) {
        let Some(rows) = self.reader.declared(ROWS) else { return };
        let path = match name {
            "item-text" | "item-title" | "item-value" | "item-key" | "row-key" | "option-label"
                if has_rows =>
            {
                value
            }
            "prop" | "field" | "data-index" if tag.ends_with("olumn") => value,
            _ => slot(name)
                .and_then(|it| it.strip_prefix("item.").or(it.strip_prefix("header.")))
                .unwrap_or_default(),
        };
        if !path.is_empty() {
            self.reader.mention(rows, path);
        }
    }

    /// What a slot is given. In a table that is a row, under one of the names that tables have for it.
    fn slot_props(&mut self) -> Id {
        let Some(rows) = self.reader.declared(ROWS) else { return self.reader.graph.local("") };
        let (graph, file) = (&mut *self.reader.graph, self.reader.file);
        let props = graph.new_object(Sort::Own, "slot", file);
        ["item", "row", "record"].into_iter().for_each(|name| graph.add_property(props, name, rows));
        graph.object(props).node
    }

    fn component(&self, tag: &str) -> Option<Id> {
        self.reader.declared(tag).or_else(|| {
            let capitalise = |word: &str| {
                word.chars()
                    .take(1)
                    .flat_map(char::to_uppercase)
                    .chain(word.chars().skip(1))
                    .collect::<String>()
            };
            self.reader.declared(&tag.split('-').map(capitalise).collect::<String>())
        })
    }

    /// Reads one attribute, and gives the name that it binds and its value.
    fn binding(&mut self, name: &'a str, value: &'a str) -> (&'a str, Id) {
        if slot(name).is_some() || matches!(name, "v-slot" | "slot-scope") {
            let props = self.slot_props();
            self.reader.bind_snippet(value, props);
            return (name, UNKNOWN);
        } else if let Some(declared) = name.strip_prefix("let-") {
            self.reader.declare(declared);
        }
        match bound(name) {
            // Knockout's `text: post.body, visible: shown`.
            None if name == "data-bind" => (name, self.reader.chains(value)),
            // Angular Material's cell names its table's row.
            Some(bound @ ("matCellDef" | "cdkCellDef")) => {
                let (row, rows) = (value.split(';').next().unwrap_or(value), self.reader.declared(ROWS));
                self.reader.bind_snippet(row.trim().trim_start_matches("let "), rows.unwrap_or(UNKNOWN));
                (bound, UNKNOWN)
            }
            Some(bound) if name.starts_with('*') => (bound, self.condition(value)),
            Some(bound) if !value.contains("{{") => (bound, self.piped(value)),
            _ => (name, self.text(value, false)),
        }
    }

    /// `item of items`, `(item, index) in items` or `let item of items; trackBy: id`.
    pub(super) fn repeat(&mut self, header: &'a str) {
        let mut clauses = split_outside(header, ";");
        let first = clauses.next().unwrap_or(header).trim();
        let first = first.strip_prefix("let ").unwrap_or(first);
        let found = [" of ", " in "].iter().filter_map(|word| first.find(word)).min();
        if let Some(at) = found {
            let items = &first[at + 4..];
            let (items, key) = items.split_once(" track by ").unwrap_or((items, &items[..0]));
            let items = self.piped(split_outside(items, " as ").next().unwrap_or(items));
            self.reader.bind_snippet(&first[..at], items);
            self.reader.snippet(key);
        }
        for key in clauses.filter_map(|clause| clause.trim().strip_prefix("track ")) {
            self.reader.snippet(key);
        }
    }

    /// `value as name; else other` or `value; as name`.
    pub(super) fn condition(&mut self, header: &'a str) -> Id {
        let mut clauses = split_outside(header, ";");
        let mut parts = split_outside(clauses.next().unwrap_or(header), " as ");
        let value = self.piped(parts.next().unwrap_or(header));
        let named =
            clauses.map(str::trim).filter_map(|it| it.strip_prefix("as ").or(it.strip_prefix("let ")));
        parts.chain(named).for_each(|name| self.reader.bind_snippet(name, value));
        value
    }

    /// An expression with any pipes or filters after it, which are taken to keep its value.
    pub(super) fn piped(&mut self, expression: &'a str) -> Id {
        let mut parts = split_outside(expression, "|");
        let (first, pipes) = (parts.next().unwrap_or(expression), parts.collect::<Vec<_>>());
        let purpose = self.reader.purpose;
        // A string before a pipe is for that pipe: `"due" | translate`.
        pipes
            .first()
            .into_iter()
            .for_each(|pipe| self.reader.purpose.name = pipe.split(':').next().unwrap_or(pipe));
        let value = self.reader.snippet(first);
        self.reader.purpose = purpose;
        pipes.into_iter().for_each(|pipe| _ = self.reader.chains(pipe));
        value
    }
}
