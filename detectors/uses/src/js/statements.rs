//! Statements, declarations, imports and exports.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Reader;
use crate::flow::{FOREIGN, Id, Origin, UNKNOWN, Written, is_constant};

impl<'a> Reader<'_, 'a> {
    pub(super) fn top_level(&mut self, statements: &[Statement]) {
        let scope = self.open();
        statements.iter().for_each(|statement| self.hoist(statement));
        statements.iter().for_each(|statement| self.statement(statement));
        // A file with no imports or exports declares its types for every other.
        if !statements.iter().any(Statement::is_module_declaration) {
            self.export_since(scope);
        }
    }

    fn export_since(&mut self, scope: usize) {
        for at in scope..self.hidden.len() {
            self.export_declared(self.hidden[at].0);
        }
    }

    fn export_declared(&mut self, name: &'a str) {
        if let Some(node) = self.declared(name) {
            self.graph.add_property(self.exports, name, node);
        }
    }

    pub(super) fn block(&mut self, statements: &[Statement]) {
        let scope = self.open();
        statements.iter().for_each(|statement| self.hoist(statement));
        statements.iter().for_each(|statement| self.statement(statement));
        self.close(scope);
    }

    /// Declares a statement's names, since code above it may use them.
    fn hoist(&mut self, statement: &Statement) {
        match statement {
            Statement::ImportDeclaration(import) => self.imports(import),
            Statement::ExportDeclaration(export) => {
                let scope = self.open();
                self.hoist_declaration(&export.declaration);
                self.export_since(scope);
            }
            Statement::ExportDefaultDeclaration(export) => match &export.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                    self.hoist_name(function.id.as_ref())
                }
                ExportDefaultDeclarationKind::ClassDeclaration(class) => self.hoist_name(class.id.as_ref()),
                ExportDefaultDeclarationKind::TSInterfaceDeclaration(it) => self.hoist_name(Some(&it.id)),
                _ => {}
            },
            _ => statement
                .as_declaration()
                .into_iter()
                .for_each(|declaration| self.hoist_declaration(declaration)),
        }
    }

    fn hoist_declaration(&mut self, declaration: &Declaration) {
        match declaration {
            Declaration::VariableDeclaration(variables) => self.hoist_variables(variables),
            Declaration::TSNamespaceDeclaration(namespace) => self.hoist_name(Some(&namespace.id)),
            _ => self.hoist_name(declaration.id()),
        }
    }

    fn hoist_name(&mut self, id: Option<&BindingIdentifier>) {
        if let Some(id) = id {
            self.declare(self.slice(id.span));
        }
    }

    fn hoist_variables(&mut self, variables: &VariableDeclaration) {
        variables.declarations.iter().for_each(|variable| self.declare_pattern(&variable.id));
    }

    fn imports(&mut self, import: &ImportDeclaration) {
        let Some(specifiers) = &import.specifiers else { return };
        let module = self.import(self.unquote(import.source.span));
        for specifier in specifiers {
            let local = self.slice(specifier.local().span);
            let imported = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => self.slice(named.imported.span()),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => "default",
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => {
                    self.alias(local, module);
                    continue;
                }
            };
            let node = match self.graph.at(module).origin {
                _ if module == FOREIGN => FOREIGN,
                Origin::Package if imported == "default" => self.graph.node(local, Origin::Package),
                Origin::Package => self.graph.node(imported, Origin::Package),
                _ => self.graph.member(module, imported),
            };
            if self.graph.at(node).name == local {
                self.alias(local, node);
            } else {
                let renamed = self.declare(local);
                self.graph.flow(node, renamed);
            }
        }
    }

    /// Gives a hoisted name its value.
    fn define(&mut self, id: Option<&BindingIdentifier>, value: Id) -> Id {
        if let Some(node) = id.and_then(|id| self.declared(self.slice(id.span))) {
            self.graph.flow(value, node);
        }
        value
    }

    fn statement(&mut self, statement: &Statement) {
        self.nested(statement.span(), |reader| reader.statement_within(statement));
    }

    fn statement_within(&mut self, statement: &Statement) {
        match statement {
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
                let scope = self.open();
                match &it.init {
                    Some(ForStatementInit::VariableDeclaration(variables)) => {
                        self.hoist_variables(variables);
                        self.variables(variables);
                    }
                    init => _ = self.optional(init.as_ref().and_then(ForStatementInit::as_expression)),
                }
                self.optional(it.test.as_ref());
                self.optional(it.update.as_ref());
                self.statement(&it.body);
                self.close(scope);
            }
            Statement::ForInStatement(it) => {
                self.expression(&it.right);
                self.each(&it.left, crate::flow::STRING, &it.body);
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
                    let (scope, error) = (self.open(), self.graph.local("error"));
                    if let Some(caught) = &handler.param {
                        self.declare_pattern(&caught.pattern);
                        self.bind(&caught.pattern, error);
                    }
                    self.block(&handler.body.body);
                    self.close(scope);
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
        let scope = self.open();
        if let ForStatementLeft::VariableDeclaration(variables) = left {
            self.hoist_variables(variables);
            variables.declarations.iter().for_each(|variable| self.bind(&variable.id, items));
        } else if let Some(target) = left.as_assignment_target() {
            self.assign(target, items);
        }
        self.statement(body);
        self.close(scope);
    }

    fn variables(&mut self, variables: &VariableDeclaration) {
        for variable in &variables.declarations {
            let declared = self.annotation(variable.type_annotation.as_deref());
            let value = self.optional(variable.init.as_ref());
            let name = variable.id.get_binding_identifier().map(|id| self.slice(id.span));
            let node = name.and_then(|name| self.declared(name)).filter(|&node| !is_constant(node));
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

    fn declaration(&mut self, declaration: &Declaration) {
        let value = match declaration {
            Declaration::VariableDeclaration(variables) => return self.variables(variables),
            Declaration::FunctionDeclaration(function) => self.function(function, UNKNOWN),
            Declaration::ClassDeclaration(class) => self.class(class),
            Declaration::TSTypeAliasDeclaration(alias) => self.type_alias(alias),
            Declaration::TSInterfaceDeclaration(interface) => self.interface(interface),
            Declaration::TSNamespaceDeclaration(namespace) => return self.namespace(namespace),
            Declaration::TSGlobalDeclaration(global) => return self.ambient(&global.body),
            Declaration::TSExternalModuleDeclaration(module) => {
                return module.body.iter().for_each(|body| self.ambient(body));
            }
            _ => return,
        };
        self.define(declaration.id(), value);
    }

    /// A namespace's names count as the file's own, and the namespace as the file.
    fn namespace(&mut self, namespace: &TSNamespaceDeclaration) {
        let module = self.graph.module(self.file);
        self.define(Some(&namespace.id), module);
        match &namespace.body {
            TSNamespaceDeclarationBody::TSModuleBlock(block) => self.ambient(block),
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                self.nested(inner.span, |reader| reader.namespace(inner));
            }
        }
    }

    fn ambient(&mut self, block: &TSModuleBlock) {
        let scope = self.open();
        self.top_level(&block.body);
        self.close(scope);
    }

    fn export(&mut self, export: &ModuleDeclaration) {
        match export {
            ModuleDeclaration::ExportDeclaration(it) => {
                self.declaration(&it.declaration);
                self.svelte_props(&it.declaration);
            }
            ModuleDeclaration::ExportNamedDeclaration(it) => {
                for specifier in &it.specifiers {
                    let node = self.look_up(self.slice(specifier.local.span()));
                    self.graph.add_property(self.exports, self.slice(specifier.exported.span()), node);
                }
            }
            ModuleDeclaration::ExportFromDeclaration(it) => {
                let module = self.import(self.unquote(it.source.span));
                for specifier in &it.specifiers {
                    let node = self.graph.member(module, self.slice(specifier.local.span()));
                    self.graph.add_property(self.exports, self.slice(specifier.exported.span()), node);
                }
            }
            ModuleDeclaration::ExportAllDeclaration(it) => {
                let module = self.import(self.unquote(it.source.span));
                match &it.exported {
                    Some(name) => self.graph.add_property(self.exports, self.slice(name.span()), module),
                    None => self.graph.object_mut(self.exports).bases.push(module),
                }
            }
            ModuleDeclaration::ExportDefaultDeclaration(it) => {
                let (id, value) = match &it.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(it) => {
                        (it.id.as_ref(), self.function(it, UNKNOWN))
                    }
                    ExportDefaultDeclarationKind::ClassDeclaration(it) => (it.id.as_ref(), self.class(it)),
                    ExportDefaultDeclarationKind::TSInterfaceDeclaration(it) => {
                        (Some(&it.id), self.interface(it))
                    }
                    other => (None, self.optional(other.as_expression())),
                };
                self.define(id, value);
                self.graph.add_property(self.exports, "default", value);
            }
            ModuleDeclaration::TSExportAssignment(it) => _ = self.expression(&it.expression),
            _ => {}
        }
    }

    /// In Svelte, `export let name` declares a prop.
    fn svelte_props(&mut self, declaration: &Declaration) {
        if let Declaration::VariableDeclaration(variables) = declaration
            && variables.kind == VariableDeclarationKind::Let
            && self.paths.path(self.file).ends_with(".svelte")
        {
            for id in
                variables.declarations.iter().filter_map(|variable| variable.id.get_binding_identifier())
            {
                let name = self.slice(id.span);
                let (prop, node) =
                    (self.graph.read(self.props, self.place(name), Written::Implied), self.look_up(name));
                self.graph.assign(prop, node);
            }
        }
    }
}
