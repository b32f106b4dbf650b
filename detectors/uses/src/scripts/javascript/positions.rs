//! Finds the role of each candidate in a syntax tree, entering only the branches that have one.

use std::ops::Range;

use oxc_ast::AstKind;
use oxc_ast::ast::{Expression, ImportDeclaration, Program, Statement};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use crate::scripts::roles::{Purpose, Role, Roles};

/// Of a long callee or assignment target, only the end says what a string is for.
const LONGEST_PURPOSE: u32 = 60;

pub struct Positions<'p, 'a> {
    roles: &'p mut Roles<'a>,
    /// The whole file.
    text: &'p str,
    /// Where in the file the tree's offsets start.
    base: usize,
    /// What the open nodes are written for, innermost last.
    purposes: Vec<Purpose<'p>>,
    callee: Span,
}

/// The part of a node that says what the strings inside it are for.
fn purpose_of(kind: AstKind) -> Option<Span> {
    Some(match kind {
        AstKind::ObjectProperty(it) => it.key.span(),
        AstKind::PropertyDefinition(it) => it.key.span(),
        AstKind::JSXAttribute(it) => it.name.span(),
        AstKind::CallExpression(it) => it.callee.span(),
        AstKind::VariableDeclarator(it) => it.id.span(),
        AstKind::AssignmentExpression(it) => it.left.span(),
        AstKind::BinaryExpression(it) if it.operator.is_equality() => it.left.span(),
        AstKind::SwitchStatement(it) => it.discriminant.span(),
        AstKind::FunctionBody(_) | AstKind::JSXElement(_) | AstKind::BlockStatement(_) => Span::default(),
        _ => return None,
    })
}

impl<'p, 'a> Positions<'p, 'a> {
    pub fn new(roles: &'p mut Roles<'a>, text: &'p str, base: usize, purpose: Purpose<'p>) -> Self {
        Self { roles, text, base, purposes: vec![purpose], callee: Span::default() }
    }

    pub fn program(mut self, program: &Program) {
        self.note(program.span, Role::OwnName);
        self.visit_program(program);
        program.comments.iter().for_each(|comment| self.note(comment.span, Role::Comment));
    }

    pub fn expression(mut self, expression: &Expression) {
        self.note(expression.span(), Role::OwnName);
        self.visit_expression(expression);
    }

    fn range(&self, span: Span) -> Range<usize> {
        self.base + span.start as usize..self.base + span.end as usize
    }

    fn note(&mut self, span: Span, role: Role) {
        self.roles.note(self.range(span), role);
    }

    fn note_string(&mut self, content: Span) {
        let purpose = self.purposes.last().copied().unwrap_or_default();
        self.roles.note_string(self.text, self.range(content), purpose);
    }
}

impl<'t> Visit<'t> for Positions<'_, '_> {
    fn enter_node(&mut self, kind: AstKind<'t>) {
        match kind {
            AstKind::StringLiteral(it) => self.note_string(it.span.shrink(1)),
            AstKind::TemplateElement(it) => self.note_string(it.span),
            AstKind::JSXText(it) => self.note(it.span, Role::Prose),
            AstKind::CallExpression(it) => self.callee = it.callee.span(),
            AstKind::StaticMemberExpression(it) if it.span != self.callee => {
                self.note(it.property.span, Role::Member)
            }
            AstKind::ObjectProperty(it)
                if it.key.is_identifier() && !it.computed && !it.value.is_function() =>
            {
                self.note(it.key.span(), Role::Member)
            }
            _ => {}
        }
        if let Some(span) = purpose_of(kind) {
            let end = Span::new(span.start.max(span.end.saturating_sub(LONGEST_PURPOSE)), span.end);
            self.purposes.push(Purpose {
                name: self.text.get(self.range(end)).unwrap_or_default().trim_matches(['"', '\'']),
                outer: self.purposes.last().map_or("", |outer| outer.name),
                is_attribute: matches!(kind, AstKind::JSXAttribute(_)),
            });
        }
    }

    fn leave_node(&mut self, kind: AstKind<'t>) {
        if purpose_of(kind).is_some() {
            self.purposes.pop();
        }
    }

    fn visit_statement(&mut self, it: &Statement<'t>) {
        if self.roles.has_candidate(self.range(it.span())) {
            walk::walk_statement(self, it);
        }
    }

    fn visit_expression(&mut self, it: &Expression<'t>) {
        if self.roles.has_candidate(self.range(it.span())) {
            walk::walk_expression(self, it);
        }
    }

    fn visit_import_declaration(&mut self, _: &ImportDeclaration<'t>) {}
}
