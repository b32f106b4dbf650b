//! Statements and declarations.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::reader::Reader;
use crate::scripts::graph::{Id, STRING, Sort, UNKNOWN, is_constant};

impl Reader<'_, '_> {
    pub(super) fn block(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    /// Gives a declared name its value.
    pub(super) fn define(&mut self, id: Option<&BindingIdentifier>, value: Id) {
        if let Some(id) = id {
            let node = self.binding(id);
            self.graph.flow(value, node);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        self.nested(statement.span(), |reader| reader.statement_within(statement));
    }

    fn statement_within(&mut self, statement: &Statement) {
        match statement {
            Statement::ExpressionStatement(it) if self.is_test_of_something_else(it) => {}
            Statement::ExpressionStatement(it) => _ = self.expression(&it.expression),
            Statement::BlockStatement(it) => self.block(&it.body),
            Statement::ReturnStatement(it) => {
                let value = self.optional(it.argument.as_ref());
                self.graph.assign(value, self.returns);
            }
            Statement::IfStatement(first) => {
                let mut it = first;
                loop {
                    self.expression(&it.test);
                    self.statement(&it.consequent);
                    match &it.alternate {
                        Some(Statement::IfStatement(next)) => it = next,
                        Some(last) => break self.statement(last),
                        None => break,
                    }
                }
            }
            Statement::DoWhileStatement(it) => self.guarded(&it.test, &it.body),
            Statement::WhileStatement(it) => self.guarded(&it.test, &it.body),
            Statement::WithStatement(it) => self.guarded(&it.object, &it.body),
            Statement::ForStatement(it) => {
                match &it.init {
                    Some(ForStatementInit::VariableDeclaration(variables)) => {
                        self.variables(variables);
                    }
                    init => _ = self.optional(init.as_ref().and_then(ForStatementInit::as_expression)),
                }
                self.optional(it.test.as_ref());
                self.optional(it.update.as_ref());
                self.statement(&it.body);
            }
            Statement::ForInStatement(it) => {
                self.expression(&it.right);
                self.each(&it.left, STRING, &it.body);
            }
            Statement::ForOfStatement(it) => {
                let items = self.expression(&it.right);
                self.each(&it.left, items, &it.body);
            }
            Statement::LabeledStatement(it) => self.labeled(it),
            Statement::SwitchStatement(it) => {
                self.expression(&it.discriminant);
                for case in &it.cases {
                    self.optional(case.test.as_ref());
                    self.block(&case.consequent);
                }
            }
            Statement::ThrowStatement(it) => _ = self.expression(&it.argument),
            Statement::TryStatement(it) => {
                self.block(&it.block.body);
                if let Some(handler) = &it.handler {
                    if let Some(caught) = &handler.param {
                        let error = self.graph.local("error");
                        self.bind(&caught.pattern, error);
                    }
                    self.block(&handler.body.body);
                }
                it.finalizer.iter().for_each(|finalizer| self.block(&finalizer.body));
            }
            _ => match (statement.as_declaration(), statement.as_module_declaration()) {
                (Some(declaration), _) => self.declaration(declaration),
                (_, Some(export)) => self.export(export),
                _ => {}
            },
        }
    }

    /// A test with no candidate says nothing that the product's own code does not.
    fn is_test_of_something_else(&self, statement: &ExpressionStatement) -> bool {
        matches!(&statement.expression, Expression::CallExpression(call)
            if call.callee.is_specific_id("it") || call.callee.is_specific_id("test"))
            && !self.roles.has_candidate(self.range(self.slice(statement.span)))
    }

    fn guarded(&mut self, test: &Expression, body: &Statement) {
        self.expression(test);
        self.statement(body);
    }

    /// Svelte's `$: name = …` declares the name.
    fn labeled(&mut self, labeled: &LabeledStatement) {
        if let Statement::ExpressionStatement(statement) = &labeled.body
            && let Expression::AssignmentExpression(assignment) = &statement.expression
        {
            self.declare_targets(&assignment.left);
        }
        self.statement(&labeled.body);
    }

    fn each(&mut self, left: &ForStatementLeft, items: Id, body: &Statement) {
        if let ForStatementLeft::VariableDeclaration(variables) = left {
            variables.declarations.iter().for_each(|variable| self.bind(&variable.id, items));
        } else if let Some(target) = left.as_assignment_target() {
            self.assign(target, items);
        }
        self.statement(body);
    }

    fn variables(&mut self, variables: &VariableDeclaration) {
        for variable in &variables.declarations {
            let declared = self.annotation(variable.type_annotation.as_deref());
            let value = self.optional(variable.init.as_ref());
            let node = variable
                .id
                .get_binding_identifier()
                .map(|id| self.binding(id))
                .filter(|&it| !is_constant(it));
            let is_function = variable.init.as_ref().is_some_and(Expression::is_function);
            match node {
                // In `const Card: FC<Props> = props => …` the type is that of the parameter.
                Some(node) if is_function => {
                    self.name_function(value, self.graph.at(node).name, declared);
                    self.graph.flow(value, node);
                }
                Some(node) => {
                    self.graph.declare_type(node, declared);
                    self.name_literal(value, self.graph.at(node).name);
                    self.graph.assign(value, node);
                    variable.init.iter().for_each(|init| self.remember_url(node, init));
                }
                None => {
                    let value = self.graph.cast(value, declared);
                    self.bind(&variable.id, value);
                }
            }
        }
    }

    fn enumeration(&mut self, enumeration: &TSEnumDeclaration) -> Id {
        let object = self.graph.new_object(Sort::Own, self.slice(enumeration.id.span), self.file);
        for member in &enumeration.body.members {
            let value = self.optional(member.initializer.as_ref());
            self.graph.add_property(object, self.slice(member.id.span()), value);
        }
        self.graph.object(object).node
    }

    pub(super) fn declaration(&mut self, declaration: &Declaration) {
        let value = match declaration {
            Declaration::VariableDeclaration(variables) => return self.variables(variables),
            Declaration::FunctionDeclaration(function) => self.function(function, UNKNOWN),
            Declaration::ClassDeclaration(class) => self.class(class),
            Declaration::TSTypeAliasDeclaration(alias) => self.type_alias(alias),
            Declaration::TSInterfaceDeclaration(interface) => self.interface(interface),
            Declaration::TSEnumDeclaration(it) => self.enumeration(it),
            Declaration::TSNamespaceDeclaration(namespace) => return self.namespace(namespace),
            Declaration::TSGlobalDeclaration(global) => return self.ambient(&global.body),
            Declaration::TSExternalModuleDeclaration(module) => {
                return module.body.iter().for_each(|body| self.ambient(body));
            }
            _ => return,
        };
        self.define(declaration.id(), value);
    }
}
