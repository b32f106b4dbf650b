//! Imports, exports and namespaces.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::reader::Reader;
use crate::scripts::graph::{FOREIGN, Id, Origin, UNKNOWN, Written};
use crate::scripts::paths;

const FORM_LIBRARIES: [&str; 7] =
    ["formik", "hook-form", "redux-form", "final-form", "vee-validate", "felte", "formsy"];

impl<'a> Reader<'_, 'a> {
    pub(super) fn top_level(&mut self, statements: &[Statement]) {
        self.link(statements);
        let outermost = self.share_outermost();
        // A file with no imports or exports declares its types for every other.
        if !statements.iter().any(Statement::is_module_declaration) {
            outermost.into_iter().for_each(|(name, node)| self.graph.add_property(self.exports, name, node));
        }
        self.block(statements);
    }

    /// Reads the imports first, since code above one may use it.
    fn link(&mut self, statements: &[Statement]) {
        for statement in statements {
            if let Statement::ImportDeclaration(import) = statement {
                self.import_declaration(import);
            }
        }
    }

    /// The exports of the file that an import names, or a node for a package.
    pub(super) fn import(&mut self, specifier: &'a str) -> Id {
        if matches!(paths::extension(specifier), "css" | "scss" | "sass" | "less") {
            return FOREIGN;
        } else if let Some(file) = self.imports.resolve(self.file, specifier) {
            return self.graph.module(file);
        }
        self.binds_inputs |= FORM_LIBRARIES.iter().any(|library| specifier.contains(library));
        self.graph.package(specifier)
    }

    fn import_declaration(&mut self, import: &ImportDeclaration) {
        let Some(specifiers) = &import.specifiers else { return };
        let module = self.import(self.unquote(import.source.span));
        for specifier in specifiers {
            let local = self.slice(specifier.local().span);
            let imported = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => self.slice(named.imported.span()),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => "default",
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => {
                    self.define_as(specifier.local(), module);
                    continue;
                }
            };
            let node = self.imported(module, imported, local);
            if self.graph.at(node).name == local {
                self.define_as(specifier.local(), node);
            } else {
                let renamed = self.binding(specifier.local());
                self.graph.flow(node, renamed);
            }
        }
    }

    fn imported(&mut self, module: Id, name: &'a str, local: &'a str) -> Id {
        match self.graph.at(module).origin {
            _ if module == FOREIGN => FOREIGN,
            package @ Origin::Package(_) => {
                self.graph.node(if name == "default" { local } else { name }, package)
            }
            _ => self.graph.member(module, name),
        }
    }

    /// A namespace's names count as the file's own, and the namespace as the file.
    pub(super) fn namespace(&mut self, namespace: &TSNamespaceDeclaration) {
        let module = self.graph.module(self.file);
        self.define(Some(&namespace.id), module);
        match &namespace.body {
            TSNamespaceDeclarationBody::TSModuleBlock(block) => self.ambient(block),
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                self.nested(inner.span, |reader| reader.namespace(inner));
            }
        }
    }

    pub(super) fn ambient(&mut self, block: &TSModuleBlock) {
        self.link(&block.body);
        block.body.iter().filter_map(Statement::as_declaration).for_each(|it| self.export_names(it));
        self.block(&block.body);
    }

    fn export_names(&mut self, declaration: &Declaration) {
        let ids = match declaration {
            Declaration::VariableDeclaration(variables) => {
                variables.declarations.iter().flat_map(|it| it.id.get_binding_identifiers()).collect()
            }
            Declaration::TSNamespaceDeclaration(namespace) => vec![&namespace.id],
            _ => Vec::from_iter(declaration.id()),
        };
        for id in ids {
            let node = self.binding(id);
            self.graph.add_property(self.exports, self.slice(id.span), node);
        }
    }

    pub(super) fn export(&mut self, export: &ModuleDeclaration) {
        match export {
            ModuleDeclaration::ExportDeclaration(it) => {
                self.export_names(&it.declaration);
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
                    let exported = self.slice(specifier.exported.span());
                    let node = self.imported(module, self.slice(specifier.local.span()), exported);
                    self.graph.add_property(self.exports, exported, node);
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
            && self.imports.paths.path(self.file).ends_with(".svelte")
        {
            for id in variables.declarations.iter().filter_map(|it| it.id.get_binding_identifier()) {
                let prop = self.graph.read(self.props, self.place(self.slice(id.span)), Written::Implied);
                let node = self.binding(id);
                self.graph.assign(prop, node);
            }
        }
    }
}
