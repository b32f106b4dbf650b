//! Declared types, and what is assigned under them.

use super::build::Graph;
use super::parts::{Id, Origin, Rule, UNKNOWN, is_constant};

impl Graph<'_> {
    pub fn declare_type(&mut self, node: Id, declared: Id) {
        if declared != UNKNOWN && !is_constant(node) {
            self.flow(declared, node);
            self.at_mut(node).typed = true;
        }
    }

    /// `value`, seen as a declared type.
    pub fn cast(&mut self, value: Id, declared: Id) -> Id {
        if declared == UNKNOWN {
            return value;
        }
        let node = self.local("");
        self.declare_type(node, declared);
        self.assign(value, node);
        node
    }

    /// A generic type or class, given its first argument.
    pub fn instance(&mut self, generic: Id, argument: Id) -> Id {
        let node = self.node("", Origin::Call(generic));
        self.rule(generic, Rule::Instantiate(argument, node));
        node
    }

    pub fn agree(&mut self, node: Id, other: Id) {
        if !is_constant(node) && !is_constant(other) {
            self.agreements.push((node, other));
        }
    }

    /// Makes a flow only if `guard` is still empty when all else is known.
    pub fn fall_back(&mut self, from: Id, to: Id, guard: Id) {
        if from != UNKNOWN && !is_constant(to) {
            self.fallbacks.push((from, to, guard));
        }
    }

    pub fn assign(&mut self, from: Id, to: Id) {
        if !self.at(to).typed {
            self.flow(from, to);
        } else if !is_constant(from) {
            self.agree(from, to);
            // A generic function's parameter would mix the values of all its callers.
            if !self.sources(to).any(|source| self.at(source).origin == Origin::TypeParameter) {
                self.fall_back(from, to, to);
            }
        }
    }

    /// Assigns to a variable or to a member, of whatever objects turn out to own it.
    pub fn store(&mut self, from: Id, to: Id) {
        match self.at(to).origin {
            Origin::Member(of) if !is_constant(from) => {
                self.rule(of, Rule::Store(to, from));
                self.agree(from, to);
                self.fall_back(from, to, to);
            }
            Origin::Member(_) => {}
            _ => self.assign(from, to),
        }
    }
}
