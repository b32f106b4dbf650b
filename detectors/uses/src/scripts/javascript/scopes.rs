//! What a name stands for. `oxc_semantic` resolves a program's, and a template's are kept here.

use oxc_ast::ast::{BindingIdentifier, IdentifierReference, Program};
use oxc_semantic::{SemanticBuilder, Stats};

use super::reader::Reader;
use crate::scripts::graph::{EMPTY, FOREIGN, Id, Origin, Written};

impl<'a> Reader<'_, 'a> {
    /// Resolves a program's names for `read`.
    pub(super) fn with_symbols(&mut self, program: &Program, read: impl FnOnce(&mut Self)) {
        // A guess at the sizes saves the builder a pass to count them.
        let size = program.span.size();
        let builder = SemanticBuilder::new().with_stats(Stats::new(0, size / 128, size / 64, size / 32));
        let scoping = builder.build(program).semantic.into_scoping();
        self.symbols = vec![None; scoping.symbols_len()];
        self.scoping = Some(scoping);
        read(self);
        self.scoping = None;
    }

    /// Makes a declared name stand for a node.
    pub(super) fn define_as(&mut self, id: &BindingIdentifier, node: Id) {
        match id.symbol_id.get() {
            Some(symbol) => self.symbols[symbol.index()] = Some(node),
            None => self.alias(self.slice(id.span), node),
        }
    }

    /// The node of a declared name, which code above the declaration may have made already.
    pub(super) fn binding(&mut self, id: &BindingIdentifier) -> Id {
        let name = self.slice(id.span);
        match id.symbol_id.get() {
            Some(symbol) => *self.symbols[symbol.index()].get_or_insert_with(|| self.graph.local(name)),
            None => self.declare(name),
        }
    }

    fn symbol(&self, id: &IdentifierReference) -> Option<usize> {
        Some(self.scoping.as_ref()?.get_reference(id.reference_id.get()?).symbol_id()?.index())
    }

    pub(super) fn reference(&mut self, id: &IdentifierReference) -> Id {
        let name = self.slice(id.span);
        match self.symbol(id) {
            Some(symbol) => *self.symbols[symbol].get_or_insert_with(|| self.graph.local(name)),
            None => self.look_up(name),
        }
    }

    /// The node of a name, if it has one already.
    pub(super) fn known(&self, id: &IdentifierReference) -> Option<Id> {
        self.symbol(id).map_or_else(|| self.declared(&id.name), |symbol| self.symbols[symbol])
    }

    pub(super) fn is_declared(&self, id: &IdentifierReference) -> bool {
        self.symbol(id).is_some() || self.declared(&id.name).is_some()
    }

    pub(super) fn is_unused(&self, id: &BindingIdentifier) -> bool {
        self.scoping.as_ref().zip(id.symbol_id.get()).is_some_and(|(it, symbol)| it.symbol_is_unused(symbol))
    }

    /// Lets the file's templates and later scripts see the program's outermost names, and gives them.
    pub(super) fn share_outermost(&mut self) -> Vec<(&'a str, Id)> {
        let Some(scoping) = &self.scoping else { return Vec::new() };
        let outermost = scoping.iter_bindings_in(scoping.root_scope_id());
        let mut named: Vec<_> =
            outermost.map(|it| (it.index(), self.slice(scoping.symbol_span(it)))).collect();
        named.sort_unstable();
        let share = |(symbol, name): (usize, &'a str)| {
            let node = *self.symbols[symbol].get_or_insert_with(|| self.graph.local(name));
            self.alias(name, node);
            (name, node)
        };
        named.into_iter().map(share).collect()
    }

    /// Opens a scope of a template, for `close` to end.
    pub fn open(&self) -> usize {
        self.hidden.len()
    }

    pub fn close(&mut self, scope: usize) {
        for (name, hidden) in self.hidden.drain(scope.min(self.hidden.len())..).rev() {
            match hidden {
                Some(node) => self.names.insert(name, node),
                None => self.names.remove(name),
            };
        }
    }

    pub fn alias(&mut self, name: &'a str, node: Id) {
        self.hidden.push((name, self.names.insert(name, node)));
    }

    pub fn declare(&mut self, name: &'a str) -> Id {
        let node = self.graph.local(name);
        self.alias(name, node);
        node
    }

    pub fn declared(&self, name: &str) -> Option<Id> {
        self.names.get(name).copied()
    }

    /// What a name stands for in a template, or where its program does not declare it.
    pub fn look_up(&mut self, name: &'a str) -> Id {
        // Svelte reads a store as `$store`.
        if let Some(node) = self.declared(name).or_else(|| self.declared(name.strip_prefix('$')?)) {
            return node;
        }
        match (name, self.context) {
            ("undefined" | "null", _) => EMPTY,
            (
                "document" | "window" | "navigator" | "location" | "process" | "console" | "globalThis",
                None,
            ) => FOREIGN,
            ("this", _) => self.this,
            ("$props" | "$$props", _) => self.props,
            (_, Some(context)) => self.graph.read(context, self.place(name), Written::Mentioned),
            (_, None) => *self.free.entry(name).or_insert_with(|| self.graph.node(name, Origin::Free)),
        }
    }
}
