//! A call, as the code that knows one kind of call sees it.

use oxc_ast::ast::{Argument, Expression};

use crate::scripts::graph::{EMPTY, Id};

/// A call whose parts have been read.
pub struct Invocation<'c, 't, 'a> {
    /// The function's or the method's name.
    pub name: &'a str,
    pub callee: Id,
    /// What a method is called on.
    pub receiver: Option<Id>,
    pub syntax: &'c [Argument<'t>],
    pub arguments: Vec<Id>,
    pub type_argument: Id,
}

impl Invocation<'_, '_, '_> {
    pub fn argument(&self, at: usize) -> Id {
        self.arguments.get(at).copied().unwrap_or(EMPTY)
    }

    pub(super) fn takes_function(&self) -> bool {
        self.syntax.first().and_then(Argument::as_expression).is_some_and(Expression::is_function)
    }
}
