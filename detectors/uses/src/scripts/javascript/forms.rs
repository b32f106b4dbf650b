//! Forms, whose controls name the keys that their values are stored under.

use super::invocation::Invocation;
use super::reader::Reader;
use crate::index::words;
use crate::scripts::graph::{Id, Origin, Owner, Sort, UNKNOWN, Written};

/// The name of the object that stands for an empty `FormData`.
const FORM_DATA: &str = "formData";

/// What a tag says of the form control that it is.
#[derive(Default)]
pub struct Control<'a> {
    /// The value of its `name`.
    pub name: Option<&'a str>,
    /// What it shows.
    pub value: Id,
    /// The source of its handler for changes.
    pub handler: &'a str,
    /// The old names that its handlers spell as strings.
    pub spelled: Vec<&'a str>,
    /// Whether a directive stores it under its `name`.
    pub is_bound: bool,
}

impl<'a> Reader<'_, 'a> {
    /// The object whose member of this name a node shows.
    fn shown_from(&self, node: Id, name: &str, depth: u8) -> Option<Id> {
        match self.graph.at(node).origin {
            Origin::Member(of) if self.graph.at(node).name == name => Some(of),
            _ => self
                .graph
                .sources(node)
                .take(2)
                .find_map(|source| self.shown_from(source, name, depth.checked_sub(1)?)),
        }
    }

    /// Ties a control's name to the object that a library or a handler stores it in.
    pub fn control(&mut self, control: &Control<'a>) {
        // `value={form.body} onChange={update("body")}`
        for &name in &control.spelled {
            if let Some(owner) = self.shown_from(control.value, name, 2) {
                self.graph.read(owner, self.place(name), Written::Mentioned);
            }
        }
        let Some(name) = control.name else { return };
        let owner = self.shown_from(control.value, name, 2);
        // A handler that does not know which control it serves can only go by the name.
        let is_shared = owner.is_some()
            && !control.handler.is_empty()
            && !control.handler.to_ascii_lowercase().contains(&name.to_ascii_lowercase());
        let written = match self.binds_inputs || control.is_bound {
            true => Written::Mentioned,
            false if is_shared && self.graph.index.is_old(name) && !control.handler.contains('(') => {
                Written::Mentioned
            }
            false => Written::Input,
        };
        self.graph.read(owner.unwrap_or(self.form), self.place(name), written);
    }

    /// Notes an option or a prop that gives a form its keys.
    pub(super) fn form_option(&mut self, name: &str, value: Id) {
        match name {
            "initialValues" | "defaultValues" | "initial-values" => self.graph.flow(value, self.form),
            "validationSchema" | "validation-schema" | "resolver" if self.binds_inputs => {
                self.graph.agree(value, self.form);
                self.graph.flow(value, self.form);
            }
            "onSubmit" if self.binds_inputs && self.function_at(value).is_some() => {
                _ = self.graph.call(value, &[self.form])
            }
            _ => {}
        }
    }

    pub(super) fn new_form(&mut self, call: &Invocation) -> Id {
        let is_group = call.name.ends_with("roup");
        self.binds_inputs |= !is_group;
        let form = self.graph.cast(if is_group { call.argument(0) } else { UNKNOWN }, call.type_argument);
        self.graph.flow(form, self.form);
        if is_group { form } else { self.form_state() }
    }

    pub(super) fn new_form_data(&mut self) -> Id {
        let object = self.graph.new_object(Sort::Literal, FORM_DATA, self.file);
        self.graph.object(object).node
    }

    /// Reads `data.append("title", title)` as a key of a `FormData`. False if the receiver is none.
    pub(super) fn append(&mut self, call: &Invocation, receiver: Id) -> bool {
        let made = self.graph.sources(receiver).find_map(|source| self.graph.literal(source));
        let Some(key) = self.first_string(call) else { return false };
        let object = match made.filter(|&object| self.graph.object(object).name == FORM_DATA) {
            Some(object) => object,
            // One that is made out of sight goes by its name.
            None if call.name == "append"
                && words::split(self.graph.at(receiver).name).iter().any(|it| it == "form") =>
            {
                let object = self.graph.new_object(Sort::Literal, FORM_DATA, self.file);
                self.graph.flow(self.graph.object(object).node, receiver);
                object
            }
            None => return false,
        };
        self.graph.site(self.place(key), Owner::Object(object), Written::Quoted);
        self.graph.add_slot(object, key, UNKNOWN);
        true
    }

    /// What a form library hands to a component.
    pub(super) fn form_state(&mut self) -> Id {
        let state = self.graph.new_object(Sort::Own, "form", self.file);
        ["values", "errors", "touched"]
            .into_iter()
            .for_each(|name| self.graph.add_property(state, name, self.form));
        let node = self.graph.object(state).node;
        self.graph.add_property(state, "formState", node);
        node
    }
}
