//! Expressions, each read as the node that holds its value.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::reader::{Dialect, InlineTemplate, Reader};
use crate::index::words;
use crate::scripts::graph::{
    BOOLEAN, EMPTY, FOREIGN, Id, NUMBER, Origin, Owner, Rule, STRING, Sort, UNKNOWN, Written,
};

use crate::scripts::json;

/// How many of a list's objects are followed. The rest are taken to be like them.
const ITEMS_FOLLOWED: usize = 4;

impl<'a> Reader<'_, 'a> {
    pub(super) fn optional(&mut self, expression: Option<&Expression>) -> Id {
        expression.map_or(EMPTY, |expression| self.expression(expression))
    }

    pub(super) fn expression(&mut self, expression: &Expression) -> Id {
        match expression {
            Expression::Identifier(it) => self.reference(it),
            Expression::StringLiteral(it) => self.string(self.unquote(it.span)),
            Expression::BooleanLiteral(_) => BOOLEAN,
            Expression::NumericLiteral(_) | Expression::BigIntLiteral(_) => NUMBER,
            Expression::NullLiteral(_) => EMPTY,
            Expression::ThisExpression(_) | Expression::Super(_) => self.this,
            _ => self.nested(expression.span(), |reader| reader.compound(expression)),
        }
    }

    fn compound(&mut self, expression: &Expression) -> Id {
        match expression {
            Expression::CallExpression(it) => {
                self.call(&it.callee, it.type_arguments.as_deref(), &it.arguments)
            }
            Expression::NewExpression(it) => {
                self.call(&it.callee, it.type_arguments.as_deref(), &it.arguments)
            }
            Expression::ObjectExpression(it) => self.object(it),
            Expression::ArrayExpression(it) => self.array(it),
            Expression::ArrowFunctionExpression(it) => self.arrow(it),
            Expression::FunctionExpression(it) => self.function(it, self.this),
            Expression::ClassExpression(it) => self.class(it),
            Expression::TemplateLiteral(it) => self.template(it),
            Expression::TaggedTemplateExpression(it) => {
                self.expression(&it.tag);
                if it.quasi.expressions.is_empty() {
                    self.template(&it.quasi);
                }
                let tag = self.slice(it.tag.span());
                for part in &it.quasi.expressions {
                    let part = self.expression(part);
                    // A style's functions get the props of its element.
                    if (tag.starts_with("styled") || tag == "css") && self.function_at(part).is_some() {
                        self.graph.call(part, &[FOREIGN]);
                    }
                }
                let dialect = match tag {
                    "hbs" => Dialect::Handlebars,
                    "xml" => Dialect::Attributes,
                    _ => return UNKNOWN,
                };
                let (markup, context) = (self.unquote(it.quasi.span), self.graph.local(""));
                self.inline_templates.push(InlineTemplate { markup, dialect, context });
                UNKNOWN
            }
            Expression::AssignmentExpression(it) => {
                let value = self.expression(&it.right);
                self.assign(&it.left, value);
                value
            }
            Expression::AwaitExpression(it) => self.expression(&it.argument),
            Expression::YieldExpression(it) => self.optional(it.argument.as_ref()),
            Expression::ParenthesizedExpression(it) => self.expression(&it.expression),
            Expression::TSNonNullExpression(it) => self.expression(&it.expression),
            Expression::TSInstantiationExpression(it) => self.expression(&it.expression),
            Expression::TSAsExpression(it) => self.cast(&it.expression, &it.type_annotation),
            Expression::TSSatisfiesExpression(it) => self.cast(&it.expression, &it.type_annotation),
            Expression::TSTypeAssertion(it) => self.cast(&it.expression, &it.type_annotation),
            Expression::ChainExpression(it) => match &it.expression {
                ChainElement::CallExpression(it) => {
                    self.call(&it.callee, it.type_arguments.as_deref(), &it.arguments)
                }
                ChainElement::TSNonNullExpression(it) => self.expression(&it.expression),
                other => other.as_member_expression().map_or(UNKNOWN, |member| self.member(member)),
            },
            Expression::ConditionalExpression(it) => {
                self.expression(&it.test);
                let (yes, no) = (self.expression(&it.consequent), self.expression(&it.alternate));
                self.graph.either(yes, no)
            }
            Expression::LogicalExpression(it) => self.logical(it),
            Expression::BinaryExpression(it) => self.binary(it),
            Expression::UnaryExpression(it) => {
                self.expression(&it.argument);
                if it.operator == UnaryOperator::LogicalNot { BOOLEAN } else { UNKNOWN }
            }
            Expression::UpdateExpression(it) => {
                self.target(&it.argument);
                NUMBER
            }
            Expression::SequenceExpression(it) => {
                it.expressions.iter().fold(UNKNOWN, |_, e| self.expression(e))
            }
            Expression::ImportExpression(it) => match &it.source {
                Expression::StringLiteral(specifier) => self.import(self.unquote(specifier.span)),
                _ => UNKNOWN,
            },
            Expression::JSXElement(it) => self.element(it),
            Expression::JSXFragment(it) => self.children(&it.children, UNKNOWN),
            _ => expression.as_member_expression().map_or(UNKNOWN, |member| self.member(member)),
        }
    }

    fn string(&mut self, text: &'a str) -> Id {
        json::read_embedded(self.graph, self.file, self.text, text);
        self.graph.string(self.place(text))
    }

    fn template(&mut self, template: &TemplateLiteral) -> Id {
        if template.expressions.is_empty() {
            return self.string(self.unquote(template.span));
        }
        template.expressions.iter().for_each(|expression| _ = self.expression(expression));
        STRING
    }

    fn cast(&mut self, expression: &Expression, declared: &TSType) -> Id {
        let (value, declared) = (self.expression(expression), self.type_node(declared));
        self.graph.cast(value, declared)
    }

    /// Long chains of operators lean left, so they are read in a loop.
    fn logical(&mut self, mut it: &LogicalExpression) -> Id {
        let (mut value, mut counts) = (EMPTY, true);
        loop {
            let right = self.expression(&it.right);
            value = if counts { self.graph.either(value, right) } else { value };
            counts &= it.operator != LogicalOperator::And;
            let Expression::LogicalExpression(left) = &it.left else { break };
            it = left;
        }
        let left = self.expression(&it.left);
        if counts { self.graph.either(value, left) } else { value }
    }

    fn binary(&mut self, mut it: &BinaryExpression) -> Id {
        // In a template this is a pipe: `(post$ | async).body`.
        if it.operator == BinaryOperator::BitwiseOR && self.context.is_some() {
            return self.expression(&it.left);
        }
        let is_test = it.operator.is_equality() || it.operator.is_compare() || it.operator.is_relational();
        loop {
            let right = self.expression(&it.right);
            if let (BinaryOperator::In, Expression::StringLiteral(key)) = (it.operator, &it.left) {
                self.graph.read(right, self.place(self.unquote(key.span)), Written::Quoted);
            }
            let Expression::BinaryExpression(left) = &it.left else { break };
            it = left;
        }
        self.expression(&it.left);
        if is_test { BOOLEAN } else { UNKNOWN }
    }

    pub(super) fn member(&mut self, member: &MemberExpression) -> Id {
        let of = self.expression(member.object());
        match member {
            MemberExpression::StaticMemberExpression(it)
                if matches!(it.property.name.as_str(), "$refs" | "refs" | "dataset" | "elements")
                    && self.graph.index.meaning(&it.property.name).shapes.is_empty()
                    && !self.graph.index.is_old(&it.property.name) =>
            {
                FOREIGN
            }
            MemberExpression::StaticMemberExpression(it) => {
                self.graph.read(of, self.place(self.slice(it.property.span)), Written::Member)
            }
            MemberExpression::PrivateFieldExpression(it) => self.graph.member(of, self.slice(it.field.span)),
            MemberExpression::ComputedMemberExpression(it) => match &it.expression {
                Expression::StringLiteral(key) => {
                    self.graph.read(of, self.place(self.unquote(key.span)), Written::Quoted)
                }
                Expression::NumericLiteral(position) => self.graph.member(of, self.slice(position.span)),
                key => {
                    self.computed_key(key, of);
                    // An item of a list or of a map: as a member, it is not confused with a key's value.
                    self.graph.member(of, "0")
                }
            },
        }
    }

    fn computed_key(&mut self, key: &Expression, of: Id) {
        let key = self.expression(key);
        self.graph.rule(key, Rule::Key(of));
        // `[event.target.name]`, or a `name` that was taken from the target.
        let graph = &self.graph;
        let is_input_name = |node| match graph.at(node).origin {
            Origin::Member(of) => graph.at(node).name == "name" && graph.at(of).name.ends_with("arget"),
            _ => false,
        };
        if is_input_name(key) || graph.sources(key).any(is_input_name) {
            self.graph.stores_inputs.insert(self.file);
            self.graph.flow(of, self.form);
        }
    }

    fn array(&mut self, array: &ArrayExpression) -> Id {
        let (list, spelled) = (self.graph.local(""), self.graph.spellings.len());
        let mut first = UNKNOWN;
        for (at, element) in array.elements.iter().enumerate() {
            let item = match element {
                ArrayExpressionElement::SpreadElement(spread) => self.expression(&spread.argument),
                _ => self.optional(element.as_expression()),
            };
            first = if at == 0 { item } else { first };
            if at >= ITEMS_FOLLOWED && matches!(element, ArrayExpressionElement::ObjectExpression(_)) {
                self.graph.agree(item, first);
            } else {
                self.graph.flow(item, list);
            }
        }
        if self.graph.spellings.len() > spelled {
            self.listed_fields(array, first);
        }
        list
    }

    fn object(&mut self, literal: &ObjectExpression) -> Id {
        if let Some(component) = self.options(literal) {
            return component;
        }
        let object = self.graph.new_object(Sort::Literal, "", self.file);
        let node = self.graph.object(object).node;
        self.properties(literal, object, node);
        node
    }

    /// Reads a literal's properties into an object. Its methods see `this`.
    pub(super) fn properties(&mut self, literal: &ObjectExpression, object: u32, this: Id) {
        for property in &literal.properties {
            let property = match property {
                ObjectPropertyKind::ObjectProperty(property) => property,
                ObjectPropertyKind::SpreadProperty(spread) => {
                    let base = self.expression(&spread.argument);
                    self.graph.object_mut(object).bases.push(base);
                    continue;
                }
            };
            let value = match &property.value {
                Expression::FunctionExpression(method) => {
                    self.nested(method.span, |r| r.function(method, this))
                }
                value => self.expression(value),
            };
            let Some((name, written)) = self.key(&property.key, property.shorthand) else {
                let node = self.graph.object(object).node;
                property.key.as_expression().into_iter().for_each(|key| self.computed_key(key, node));
                continue;
            };
            if property.value.is_function() {
                self.name_function(value, name, UNKNOWN);
            }
            self.form_option(name, value);
            if matches!(name, "props" | "propsData" | "componentProperties" | "inputs") {
                self.disown(value);
            }
            self.graph.site(self.place(name), Owner::Object(object), written);
            self.graph.add_slot(object, name, value);
        }
    }

    /// Names an object after the variable that it is written for, before a declared type hides that.
    pub fn name_literal(&mut self, value: Id, name: &'a str) {
        if let Some(object) = self.graph.literal(value).map(|object| self.graph.object_mut(object))
            && object.name.is_empty()
            && !words::is_wrapper(name)
        {
            object.name = name;
        }
    }
}
