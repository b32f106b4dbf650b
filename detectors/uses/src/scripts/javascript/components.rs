//! JSX, and components that are written as options.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::forms::Control;
use super::known;
use super::reader::{COMPONENT, Dialect, InlineTemplate, Reader};
use crate::index::words;
use crate::scripts::graph::{FOREIGN, Id, ObjectId, Owner, PROP_TYPES, Passed, Sort, TAG, UNKNOWN, Written};

/// The parts of a Vue component or a store whose members are members of `this`.
const PARTS: [&str; 5] = ["computed", "methods", "getters", "actions", "props"];

impl<'a> Reader<'_, 'a> {
    /// Notes one prop on a component's tag.
    pub fn pass(&mut self, (tag, props): (&'a str, ObjectId), name: &'a str, value: Id, written: Written) {
        if self.graph.index.is_old(name) {
            self.graph.passed.entry(name).or_default().push(Passed { file: self.file, tag });
            self.graph.site(self.place(name), Owner::Object(props), written);
        }
        self.form_option(name, value);
        self.name_literal(value, name);
        self.graph.add_property(props, name, value);
    }

    pub(super) fn element(&mut self, element: &JSXElement) -> Id {
        let tag = &element.opening_element;
        let component = match &tag.name {
            JSXElementName::IdentifierReference(name) => Some(self.reference(name)),
            JSXElementName::MemberExpression(_) => Some(UNKNOWN),
            _ => None,
        };
        let props = component.map(|_| self.graph.new_object(Sort::Own, TAG, self.file));
        let (mut control, mut items) = (Control::default(), UNKNOWN);
        for attribute in &tag.attributes {
            let attribute = match attribute {
                JSXAttributeItem::Attribute(attribute) => attribute,
                JSXAttributeItem::SpreadAttribute(spread) => {
                    let base = self.expression(&spread.argument);
                    props.into_iter().for_each(|props| self.graph.object_mut(props).bases.push(base));
                    continue;
                }
            };
            let (name, spelled) = (self.slice(attribute.name.span()), self.graph.spellings.len());
            let value = match &attribute.value {
                Some(JSXAttributeValue::ExpressionContainer(it)) => {
                    self.optional(it.expression.as_expression())
                }
                Some(JSXAttributeValue::StringLiteral(it)) => {
                    control.name = if name == "name" { Some(self.unquote(it.span)) } else { control.name };
                    if props.is_some() {
                        self.graph.string(self.place(self.unquote(it.span)))
                    } else {
                        UNKNOWN
                    }
                }
                Some(JSXAttributeValue::Element(it)) => self.nested(it.span, |reader| reader.element(it)),
                Some(JSXAttributeValue::Fragment(it)) => self.children(&it.children, UNKNOWN),
                None => crate::scripts::graph::BOOLEAN,
            };
            match name {
                "value" | "checked" | "defaultValue" => control.value = value,
                "each" | "when" => items = value,
                "style" | "sx" | "classes" | "classList" | "class" => self.disown(value),
                "initialValues" if self.binds_inputs => items = self.form_state(),
                "onChange" | "onInput" | "oninput" | "onchange" | "onChangeText" => {
                    control.handler = attribute.value.as_ref().map_or("", |it| self.slice(it.span()));
                    control.spelled.extend(self.graph.spellings[spelled..].iter().map(|it| it.name));
                }
                _ => {}
            }
            props
                .into_iter()
                .for_each(|props| self.pass((self.slice(tag.name.span()), props), name, value, Written::Key));
        }
        self.control(&control);
        props.into_iter().for_each(|props| _ = self.table(props));
        if let (Some(component), Some(props)) = (component, props) {
            self.graph.call(component, &[self.graph.object(props).node]);
        }
        self.children(&element.children, items)
    }

    /// A child that is a function is called with `items`, as in Solid's `<For each>`.
    pub(super) fn children(&mut self, children: &[JSXChild], items: Id) -> Id {
        for child in children {
            match child {
                JSXChild::Element(it) => _ = self.nested(it.span, |reader| reader.element(it)),
                JSXChild::Fragment(it) => {
                    _ = self.nested(it.span, |reader| reader.children(&it.children, UNKNOWN))
                }
                JSXChild::ExpressionContainer(it) => {
                    let value = self.optional(it.expression.as_expression());
                    if items != UNKNOWN && self.function_at(value).is_some() {
                        self.graph.call(value, &[items]);
                    }
                }
                JSXChild::Spread(it) => _ = self.expression(&it.expression),
                JSXChild::Text(_) => {}
            }
        }
        FOREIGN
    }

    /// If a tag is a table or a list of options, gives its rows to its columns and returns them.
    pub fn table(&mut self, props: ObjectId) -> Option<Id> {
        let props = self.graph.object(props);
        let rows = props.properties.iter().find(|it| known::holds_rows(it.name))?.node;
        if let Some(columns) = props.property("columns").or(props.property("headers")) {
            self.give_rows(columns, rows);
        }
        Some(rows)
    }

    /// Marks a literal as the list of a component's props.
    pub(super) fn prop_types(&mut self, value: Id) {
        if let Some(object) = self.graph.literal(value).map(|object| self.graph.object_mut(object)) {
            (object.sort, object.name) = (Sort::Own, PROP_TYPES);
        }
    }

    /// Marks a literal as never the API's.
    pub fn disown(&mut self, value: Id) {
        if let Some(object) = self.graph.literal(value) {
            self.graph.object_mut(object).sort = Sort::Own;
        }
    }

    /// The properties of a literal that have plain names.
    pub(super) fn named<'l, 't>(
        literal: &'l ObjectExpression<'t>,
    ) -> impl Iterator<Item = (&'l str, &'l Expression<'t>)> {
        literal.properties.iter().filter_map(|property| match property {
            ObjectPropertyKind::ObjectProperty(it) => match &it.key {
                PropertyKey::StaticIdentifier(key) => Some((key.name.as_str(), &it.value)),
                _ => None,
            },
            ObjectPropertyKind::SpreadProperty(_) => None,
        })
    }

    /// Reads a Vue component or a store as one object with the members of all its parts.
    pub(super) fn options(&mut self, literal: &ObjectExpression) -> Option<Id> {
        let is_part = |(name, value): (&str, &Expression)| match value {
            Expression::ObjectExpression(part) if name == "props" => {
                Self::named(part).any(|(_, it)| {
                    it.get_identifier_reference().is_some_and(|id| words::is_capitalised(&id.name))
                }) || Self::named(literal).any(|(name, _)| matches!(name, "name" | "components" | "template"))
            }
            Expression::ObjectExpression(_) => PARTS.contains(&name),
            Expression::ArrayExpression(_) => name == "props",
            _ => matches!(name, "data" | "setup" | "state" | "asyncData") && value.is_function(),
        };
        if !Self::named(literal).any(is_part) {
            return None;
        }
        let instance = self.graph.new_object(Sort::Own, "", self.file);
        let this = self.graph.object(instance).node;
        self.graph.object_mut(instance).bases.push(self.props);
        for property in &literal.properties {
            let (name, value) = match property {
                ObjectPropertyKind::ObjectProperty(it) => {
                    (self.key(&it.key, false).map_or("", |key| key.0), &it.value)
                }
                ObjectPropertyKind::SpreadProperty(spread) => ("", &spread.argument),
            };
            match value {
                Expression::ObjectExpression(part) if PARTS.contains(&name) => {
                    let known = self.graph.object(instance).properties.len();
                    self.properties(part, instance, this);
                    if name == "props" {
                        self.declare_props(instance, known);
                    }
                }
                Expression::ObjectExpression(watchers) if name == "watch" => self.watchers(watchers, this),
                Expression::ArrayExpression(props) if name == "props" => {
                    for prop in &props.elements {
                        if let ArrayExpressionElement::StringLiteral(prop) = prop {
                            let name = self.unquote(prop.span);
                            let node = self.graph.member(self.props, name);
                            self.graph.add_property(instance, name, node);
                        }
                    }
                }
                Expression::FunctionExpression(_) | Expression::ArrowFunctionExpression(_) => {
                    let node = match value {
                        Expression::FunctionExpression(method) => self.function(method, this),
                        _ => self.expression(value),
                    };
                    self.graph.add_property(instance, name, node);
                    if matches!(name, "data" | "setup" | "state" | "asyncData") {
                        let state = self.graph.call(
                            node,
                            if name == "setup" { std::slice::from_ref(&self.props) } else { &[] },
                        );
                        self.graph.object_mut(instance).bases.push(state);
                    }
                }
                _ => {
                    let node = self.expression(value);
                    self.graph.add_slot(instance, name, node);
                }
            }
        }
        self.graph.add_property(self.exports, COMPONENT, this);
        let outer = std::mem::replace(&mut self.this, this);
        self.template_of(literal);
        self.this = outer;
        Some(this)
    }

    /// A watcher's key is the path of what it watches.
    fn watchers(&mut self, watchers: &ObjectExpression, this: Id) {
        let object = self.graph.new_object(Sort::Own, "", self.file);
        self.properties(watchers, object, this);
        for at in 0..self.graph.object(object).properties.len() {
            self.mention(this, self.graph.object(object).properties[at].name);
        }
    }

    /// Makes the properties from `first` on hold what tags pass, in place of their run-time types.
    fn declare_props(&mut self, instance: ObjectId, first: usize) {
        for at in first..self.graph.object(instance).properties.len() {
            let prop = self.graph.member(self.props, self.graph.object(instance).properties[at].name);
            self.graph.object_mut(instance).properties[at].node = prop;
        }
    }

    /// Reads the `template` among a component's options, with `this` as the component.
    pub(super) fn inline_template(&mut self, options: &Expression) {
        if let Expression::ObjectExpression(literal) = options {
            self.template_of(literal);
        }
    }

    fn template_of(&mut self, options: &ObjectExpression) {
        for (name, value) in Self::named(options) {
            if name == "template"
                && matches!(value, Expression::TemplateLiteral(_) | Expression::StringLiteral(_))
            {
                let (markup, dialect) = (self.unquote(value.span()), Dialect::Attributes);
                self.inline_templates.push(InlineTemplate { markup, dialect, context: self.this });
            }
        }
    }
}
