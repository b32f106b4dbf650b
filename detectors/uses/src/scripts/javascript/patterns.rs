//! Destructuring and assignment.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::reader::Reader;
use crate::scripts::graph::{Id, Node, Origin, Rule, UNKNOWN, Written};

/// The members by which a tuple's first items are read. Later ones are the list itself.
pub const POSITIONS: [&str; 6] = ["0", "1", "2", "3", "4", "5"];

impl<'a> Reader<'_, 'a> {
    /// A key's name and how it is written, unless it is computed.
    pub(super) fn key(&self, key: &PropertyKey, shorthand: bool) -> Option<(&'a str, Written)> {
        match key {
            PropertyKey::StaticIdentifier(it) if shorthand => Some((self.slice(it.span), Written::Shorthand)),
            PropertyKey::StaticIdentifier(it) => Some((self.slice(it.span), Written::Key)),
            PropertyKey::PrivateIdentifier(it) => Some((self.slice(it.span), Written::Key)),
            PropertyKey::StringLiteral(it) => Some((self.unquote(it.span), Written::Quoted)),
            _ => None,
        }
    }

    /// Declares those of an assignment's targets that are new names.
    pub(super) fn declare_targets(&mut self, target: &AssignmentTarget) {
        match target {
            AssignmentTarget::AssignmentTargetIdentifier(id) if !self.is_declared(id) => {
                _ = self.declare(self.slice(id.span))
            }
            AssignmentTarget::ObjectAssignmentTarget(object) => {
                for property in &object.properties {
                    if let AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) = property
                        && let Some(inner) = it.binding.as_assignment_target()
                    {
                        self.nested(it.span, |reader| reader.declare_targets(inner));
                    }
                }
            }
            _ => {}
        }
    }

    /// Gives a value to a pattern.
    pub(super) fn bind(&mut self, pattern: &BindingPattern, value: Id) {
        self.nested(pattern.span(), |reader| match pattern {
            BindingPattern::BindingIdentifier(id) => {
                let node = reader.binding(id);
                reader.graph.assign(value, node);
            }
            BindingPattern::AssignmentPattern(it) => {
                let default = reader.expression(&it.right);
                let value = reader.graph.either(value, default);
                reader.bind(&it.left, value);
            }
            BindingPattern::ObjectPattern(it) => {
                let value = reader.solid(value);
                for property in &it.properties {
                    let member = reader.take(value, &property.key, property.shorthand);
                    reader.bind(&property.value, member);
                }
                it.rest.iter().for_each(|rest| reader.bind(&rest.argument, value));
            }
            BindingPattern::ArrayPattern(it) => {
                for (at, element) in it.elements.iter().enumerate() {
                    let item = reader.item(value, at);
                    element.iter().for_each(|element| reader.bind(element, item));
                }
                it.rest.iter().for_each(|rest| reader.bind(&rest.argument, value));
            }
        });
    }

    /// A node of its own for an unknown value, so that its members are seen as siblings.
    fn solid(&mut self, value: Id) -> Id {
        if value == UNKNOWN { self.graph.local("") } else { value }
    }

    fn item(&mut self, list: Id, at: usize) -> Id {
        POSITIONS.get(at).map_or(list, |position| self.graph.member(list, position))
    }

    fn take(&mut self, value: Id, key: &PropertyKey, shorthand: bool) -> Id {
        match self.key(key, shorthand) {
            Some((name, written)) => self.graph.read(value, self.place(name), written),
            None => {
                let key = self.optional(key.as_expression());
                self.graph.rule(key, Rule::Key(value));
                UNKNOWN
            }
        }
    }

    pub(super) fn assign(&mut self, target: &AssignmentTarget, value: Id) {
        self.nested(target.span(), |reader| match target {
            AssignmentTarget::ObjectAssignmentTarget(it) => {
                let value = reader.solid(value);
                it.properties.iter().for_each(|property| reader.assign_property(property, value));
                it.rest.iter().for_each(|rest| reader.assign(&rest.target, value));
            }
            AssignmentTarget::ArrayAssignmentTarget(it) => {
                for (at, element) in it.elements.iter().enumerate() {
                    let item = reader.item(value, at);
                    element.iter().for_each(|element| reader.assign_with_default(element, item));
                }
            }
            _ => {
                let node =
                    target.as_simple_assignment_target().map_or(UNKNOWN, |simple| reader.target(simple));
                reader.assign_node(node, value);
            }
        });
    }

    fn assign_node(&mut self, node: Id, value: Id) {
        let Node { name, origin, .. } = *self.graph.at(node);
        self.name_literal(value, name);
        match origin {
            Origin::Member(of) if name == "exports" && self.graph.at(of).name == "module" => {
                self.graph.object_mut(self.exports).bases.push(value);
                self.graph.add_property(self.exports, "default", value);
            }
            Origin::Member(of) if self.graph.at(of).name == "exports" => {
                self.graph.add_property(self.exports, name, value);
            }
            Origin::Member(_) if matches!(name, "propTypes" | "defaultProps") => self.prop_types(value),
            // To set a ref's `value` is to set the ref.
            Origin::Member(of) if matches!(name, "value" | "current") => self.graph.store(value, of),
            Origin::Member(of) if of == self.this => {
                self.declare_field(name);
                self.graph.store(value, node);
            }
            _ => self.graph.store(value, node),
        }
    }

    pub(super) fn target(&mut self, target: &SimpleAssignmentTarget) -> Id {
        match (target, target.as_member_expression()) {
            (SimpleAssignmentTarget::AssignmentTargetIdentifier(id), _) => self.reference(id),
            (_, Some(member)) => self.member(member),
            _ => self.optional(target.get_expression()),
        }
    }

    fn assign_property(&mut self, property: &AssignmentTargetProperty, value: Id) {
        match property {
            AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                let name = self.slice(it.binding.span);
                let member = self.graph.read(value, self.place(name), Written::Shorthand);
                let node = if self.is_declared(&it.binding) {
                    self.reference(&it.binding)
                } else {
                    self.declare(name)
                };
                self.optional(it.init.as_ref());
                self.graph.assign(member, node);
            }
            AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                let member = self.take(value, &it.name, false);
                self.assign_with_default(&it.binding, member);
            }
        }
    }

    fn assign_with_default(&mut self, target: &AssignmentTargetMaybeDefault, value: Id) {
        if let AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) = target {
            self.expression(&it.init);
            self.assign(&it.binding, value);
        } else if let Some(target) = target.as_assignment_target() {
            self.assign(target, value);
        }
    }
}
