//! Keys that are written as strings.

use oxc_ast::ast::*;

use super::invocation::Invocation;
use super::known::{self, Keyed};
use super::reader::Reader;
use crate::scripts::graph::{Id, ObjectId, Origin, Owner, Place, Rule, UNKNOWN, Written, is_constant};
use crate::scripts::roles::Role;

/// The member by which a list of columns is given the rows of its table.
const ROWS: &str = "<rows>";

impl<'a> Reader<'_, 'a> {
    fn text_of(&self, expression: &Expression) -> Option<&'a str> {
        match expression {
            Expression::StringLiteral(text) => Some(self.unquote(text.span)),
            _ => None,
        }
    }

    /// The strings of an argument that is one, or is a list of them.
    fn texts_of(&self, argument: &Argument) -> Vec<&'a str> {
        match argument {
            Argument::ArrayExpression(list) => {
                list.elements.iter().filter_map(|it| self.text_of(it.as_expression()?)).collect()
            }
            _ => argument.as_expression().and_then(|it| self.text_of(it)).into_iter().collect(),
        }
    }

    /// `post.get("body")`, `_.get(post, "body")`, `R.prop("body", post)` and `setState("post", "body", text)`.
    pub(super) fn keyed(&mut self, call: &Invocation<'_, '_, 'a>) -> Option<Id> {
        if call.name.starts_with("set")
            && call.syntax.len() > 2
            && call.receiver.is_none()
            && let [Argument::StringLiteral(of), Argument::StringLiteral(key), ..] = call.syntax
        {
            let of = self.graph.local(self.unquote(of.span));
            self.mention(of, self.unquote(key.span));
        }
        let how = known::keyed(call.name).filter(|_| self.function_at(call.argument(1)).is_none())?;
        let is_function = call.name == "$set"
            || self.graph.at(call.receiver.unwrap_or(call.callee)).is_outside() && call.syntax.len() > 1;
        let leads_with_key = !self.texts_of(call.syntax.first()?).is_empty();
        let (of, at) = match call.receiver {
            _ if is_function && !leads_with_key => (call.argument(0), 1),
            Some(receiver) if !is_function || !matches!(self.graph.at(receiver).name, "R" | "") => {
                (receiver, 0)
            }
            _ if is_function => (*call.arguments.last()?, 0),
            _ => return None,
        };
        if how == Keyed::Lists && is_function {
            call.arguments
                .iter()
                .filter(|&&key| key != of)
                .for_each(|&key| self.graph.rule(key, Rule::Key(of)));
            return Some(of);
        }
        let keys = self.texts_of(call.syntax.get(at)?);
        if keys.is_empty() || is_constant(of) {
            return None;
        }
        let end = keys
            .into_iter()
            .fold(of, |inner, key| self.mention(if how == Keyed::Lists { of } else { inner }, key));
        // The app's own method may have the same name.
        let result = self.graph.call(call.callee, &call.arguments);
        self.graph.fall_back(if how == Keyed::Gets { end } else { of }, result, call.callee);
        Some(self.graph.cast(result, call.type_argument))
    }

    /// Reads the names in a list of a form's fields or a table's columns as the keys of one object.
    pub(super) fn listed_fields(&mut self, list: &ArrayExpression, first: Id) {
        let name = |item: &ArrayExpressionElement| {
            let item = match item.as_expression()? {
                Expression::CallExpression(call) if let [only] = &call.arguments[..] => {
                    only.as_expression()?
                }
                item => item,
            };
            let Expression::ObjectExpression(field) = item else { return self.text_of(item) };
            let named =
                Self::named(field).filter_map(|it| Some((known::names_a_field(it.0)?, self.text_of(it.1)?)));
            let (rank, name) = named.min_by_key(|it| it.0)?;
            // Vuetify's columns have their field as `value`, which any option of a menu has too.
            (rank != known::names_a_field("value")? || Self::named(field).any(|it| it.0 == "text"))
                .then_some(name)
        };
        let names: Vec<_> = list.elements.iter().filter_map(name).collect();
        let columns = self.graph.literal(first);
        let is_field_name = |name| self.roles.at(self.offset(name)) == Some(Role::FieldName);
        if names.iter().any(|name| self.graph.index.is_old(name) && (names.len() > 2 || is_field_name(name)))
        {
            let fields = self.graph.local("");
            names.into_iter().for_each(|name| _ = self.graph.read(fields, self.place(name), Written::Listed));
            columns.into_iter().for_each(|column| self.graph.add_property(column, ROWS, fields));
        }
    }

    /// `[{ name: "dueOn", baseName: "due_on" }]`, by which a class from openapi-generator maps its members.
    pub(super) fn attribute_table(&mut self, class: ObjectId, table: &Expression) {
        let Expression::ArrayExpression(rows) = table else { return };
        for row in &rows.elements {
            let ArrayExpressionElement::ObjectExpression(row) = row else { continue };
            let mut names = row.properties.iter().filter_map(|it| self.text_of(&it.as_property()?.value));
            if let (Some(member), Some(wire)) = (names.next(), names.next()) {
                self.graph.site(self.place(member), Owner::Object(class), Written::Quoted);
                if member == wire {
                    self.graph.site(self.place(wire), Owner::Object(class), Written::WireName);
                }
            }
        }
    }

    pub(super) fn give_rows(&mut self, columns: Id, rows: Id) {
        let fields = self.graph.member(columns, ROWS);
        self.graph.store(rows, fields);
    }

    /// `exists(json, "body")`, which names a key if the code reads that key of the same value.
    pub(super) fn key_beside_object(&mut self, call: &Invocation<'_, '_, 'a>) {
        if let [Argument::Identifier(_), Argument::StringLiteral(key), ..] = call.syntax {
            self.graph.site(
                self.place(self.unquote(key.span)),
                Owner::Receiver(call.argument(0)),
                Written::Beside,
            );
        }
    }

    /// `post.getStarsCount()` and `post.setStarsCount(1)`, as protobuf's classes have them.
    pub(super) fn accessor(&mut self, call: &Invocation<'_, '_, 'a>) {
        let field = ["get", "set", "has", "clear"].iter().find_map(|verb| call.name.strip_prefix(verb));
        if let (Some(receiver), Some(field)) = (call.receiver.filter(|&it| it != UNKNOWN), field)
            && let Some(name) = self.graph.index.old_capitalised_as(field)
        {
            let offset = self.offset(call.name) as u32;
            let place = Place { file: self.file, offset, name };
            self.graph.site(place, Owner::Receiver(receiver), Written::Accessor(call.callee));
        }
    }

    /// A string that names a key of `of`, or a path of keys: `user.get("profile.image")`.
    pub fn mention(&mut self, of: Id, path: &'a str) -> Id {
        path.split('.').fold(of, |of, name| {
            self.graph.site(self.place(name), Owner::Receiver(of), Written::Mentioned);
            if path.contains('.') {
                self.graph.member(of, name)
            } else {
                self.graph.node(name, Origin::Member(of))
            }
        })
    }
}
