//! Where a value goes and where it came from, across functions and files. It goes by names, not by types.

use thymus_syntax::{Kind, Language, Node, Role};
use thymus_uses::spelling::letters;
use thymus_uses::words::{Rarity, nouns, rarity};

use super::files::Code;
use super::nodes::Syntax;
use super::scope::{Binding, is_global, is_member, is_reference};

/// Words that any service's or module's name may have.
const ROLES: &[&str] =
    &["api", "client", "service", "repository", "repo", "get", "use", "new", "the", "default"];

impl<'a> Code<'a> {
    pub fn reaching(&self, name: Node<'a>) -> Vec<Binding<'a>> {
        self.file(name).scopes.reaching(name)
    }

    /// The expressions that stand for what a name, a member or a key is given.
    pub fn references(&self, name: Node<'a>) -> Vec<Node<'a>> {
        let binding = Binding::of(name).filter(|it| name.keyed_pair().is_none() || it.name.is_in_pattern());
        let mut found = binding.map_or_else(Vec::new, |_| self.file(name).scopes.references(name));
        if is_member(name) || is_global(name) {
            let others = self.named(name.text()).into_iter().filter(|&it| it != name);
            let others = others
                .filter_map(|it| it.held_by(Kind::Member, Role::Name).or(is_reference(it).then_some(it)));
            let is_its = |it: &Node<'a>| it.role() != Role::Target && self.declarations(*it).contains(&name);
            let others: Vec<_> = others.filter(|it| !found.contains(it)).filter(is_its).collect();
            found.extend(others);
        }
        found
    }

    /// The names in the app that declare or set what a name or a member stands for.
    pub fn declarations(&self, expression: Node<'a>) -> Vec<Node<'a>> {
        let Some(name) = expression.last_name().filter(|it| it.is(Kind::Name)) else { return Vec::new() };
        let object = expression.get(Role::Object);
        let local = if expression.is(Kind::Name) { self.reaching(name) } else { Vec::new() };
        let import = local.iter().find(|it| it.by.is(Kind::Import));
        if !local.is_empty() && import.is_none() {
            return local.iter().map(|it| it.name).collect();
        }
        let is_near = |it: &Node<'a>| std::ptr::eq(it.tree, name.tree);
        if object.is_some_and(|it| it.is(Kind::This)) {
            let class = name.enclosing(Kind::Class);
            let own = self.file(name).scopes.named(name.text()).iter().copied().filter(|&it| is_member(it));
            let own: Vec<_> = own.filter(|it| class.is_none_or(|class| class.holds(*it))).collect();
            if !own.is_empty() {
                return own;
            }
        }
        let needs_import = name.tree.language.is_script() || name.tree.language == Language::Python;
        if object.is_none() && needs_import && import.is_none() {
            return Vec::new();
        }
        let mut all = self.declaring(name.text());
        all.retain(|&it| it != name && (object.is_some() || is_global(it)));
        if object.is_none() && needs_import {
            all.retain(|&it| !is_near(&it) && it.enclosing(Kind::Class).is_none());
        }
        if all.iter().any(|&it| !self.is_stub(it)) && !self.is_stub(name) {
            all.retain(|&it| !self.is_stub(it));
        }
        let source = import.and_then(|it| it.by.get(Role::Source)).map(|it| vec![it.text()]);
        let hints = source.or(object.map(|it| self.hints(it))).unwrap_or_default();
        let akin: Vec<_> = all.iter().copied().filter(|&it| self.is_akin(&hints, it)).collect();
        let is_alone = all.iter().all(|it| std::ptr::eq(it.tree, all[0].tree));
        let is_telling = object.is_none() || rarity(name.text()) == Rarity::Compound;
        if akin.is_empty() && is_alone && is_telling { all } else { akin }
    }

    /// The names that say what an object is: its own, its type's and its maker's.
    pub fn hints(&self, object: Node<'a>) -> Vec<&'a str> {
        let Some(name) = object.last_name() else { return Vec::new() };
        let declared = match object.kind() {
            Kind::Name => self.reaching(name).iter().map(|it| it.by).collect(),
            _ => Vec::from_iter(
                self.file(name).scopes.named(name.text()).iter().filter_map(|&it| Some(Binding::of(it)?.by)),
            ),
        };
        let makers =
            declared.iter().filter_map(|it| it.get(Role::Value)?.last_name().or(it.get(Role::Source)));
        let types = declared.iter().flat_map(|it| it.type_names());
        types.chain(makers).chain([name]).map(Node::text).collect()
    }

    /// Whether a hint names the class, the object or the file that a declaration is in.
    fn is_akin(&self, hints: &[&str], declaration: Node<'a>) -> bool {
        let is_owner =
            |it: &Node| matches!(it.kind(), Kind::Class | Kind::Extension | Kind::Variable | Kind::Pair);
        let owners = declaration.ancestors().skip(1).filter(is_owner).filter_map(Syntax::last_name);
        let receiver = declaration.parent().and_then(|it| it.get(Role::Object)).map(Syntax::type_names);
        let mut owners: Vec<_> = owners.chain(receiver.into_iter().flatten()).map(Node::text).collect();
        if declaration.enclosing(Kind::Class).is_none() {
            owners.push(self.file(declaration).stem());
        }
        let core =
            |name: &str| Vec::from_iter(nouns(name).into_iter().filter(|it| !ROLES.contains(&it.as_str())));
        let agree = |hint: &str, owner: &str| {
            let hint = hint.trim_matches(['"', '\'']).trim_end_matches(".js");
            let hint = hint.rsplit(['/', '.', ':']).next().unwrap_or(hint);
            letters(hint) == letters(owner) || !core(hint).is_empty() && core(hint) == core(owner)
        };
        hints.iter().any(|hint| owners.iter().any(|owner| agree(hint, owner)))
    }

    /// The expressions that a name or a member may have been given.
    pub fn values(&self, expression: Node<'a>) -> Vec<Node<'a>> {
        let value = |name: Node<'a>| match Binding::of(name) {
            Some(binding) if binding.by.is(Kind::Parameter) => None,
            Some(binding) => binding.value(),
            None => name.keyed_pair().or_else(|| name.parent()?.parent())?.get(Role::Value),
        };
        self.declarations(expression).into_iter().filter_map(value).collect()
    }

    /// The app's own functions that a call may run.
    pub fn callees(&self, call: Node<'a>) -> Vec<Node<'a>> {
        let declared = call.get(Role::Callee).map(|callee| self.declarations(callee)).unwrap_or_default();
        let function = |name: Node<'a>| {
            let holder = name.parent()?;
            [Some(holder), holder.get(Role::Value)].into_iter().flatten().find(|it| it.is(Kind::Function))
        };
        declared.into_iter().filter_map(function).collect()
    }

    pub fn callers(&self, function: Node<'a>) -> Vec<Node<'a>> {
        let references = function.function_name().map(|name| self.references(name)).unwrap_or_default();
        references.into_iter().filter_map(|it| it.held_by(Kind::Call, Role::Callee)).collect()
    }

    /// The expressions that have a node's value next, short of entering a function.
    pub fn onward(&self, node: Node<'a>) -> Vec<Node<'a>> {
        let Some(parent) = node.parent() else { return Vec::new() };
        if let Some(function) = returned_from(node) {
            let passed_to = function.held_by(Kind::Call, Role::Argument).filter(|it| is_continuation(*it));
            return passed_to.map_or_else(|| self.callers(function), |call| vec![call]);
        }
        match (parent.kind(), node.role()) {
            (Kind::Cast | Kind::Choice, Role::Value) => vec![parent],
            (Kind::Variable | Kind::Field | Kind::Assignment, Role::Value)
                if parent.get(Role::Pattern).is_none() =>
            {
                parent
                    .last_name()
                    .filter(|it| it.is(Kind::Name))
                    .map_or_else(Vec::new, |name| self.references(name))
            }
            (Kind::Member, Role::Object) => {
                let parameter = parent.called().filter(|it| is_continuation(*it)).and_then(continued_with);
                parameter
                    .and_then(|it| it.get(Role::Name))
                    .map_or_else(Vec::new, |name| self.references(name))
            }
            _ => Vec::new(),
        }
    }
}

/// The function that returns an expression.
pub fn returned_from(node: Node) -> Option<Node> {
    let parent = node.parent().filter(|_| node.role() == Role::Value)?;
    match parent.kind() {
        Kind::Return => parent.enclosing(Kind::Function),
        Kind::Function => Some(parent),
        Kind::Block => parent.parent().filter(|it| it.is(Kind::Function)),
        _ => None,
    }
}

/// The expressions that a function returns.
pub fn returns(function: Node) -> Vec<Node> {
    function.descendants().filter(|&it| returned_from(it) == Some(function)).collect()
}

/// Whether a call hands its receiver's value to a function, as a promise's `then` does.
pub fn is_continuation(call: Node) -> bool {
    matches!(call.callee_name(), "then" | "subscribe" | "done" | "and_then" | "thenApply" | "thenAccept")
}

/// The parameter that gets the value.
pub fn continued_with(call: Node) -> Option<Node> {
    call.arguments().next().filter(|it| it.is(Kind::Function))?.get(Role::Parameter)
}

/// The parameters that a caller passes, without Python's `self`.
pub fn parameters(function: Node) -> Vec<Node> {
    function
        .all(Role::Parameter)
        .filter(|it| !matches!(it.text().trim_start_matches(['&', ' ']), "self" | "cls" | "mut self"))
        .collect()
}

/// What a call passes for a parameter of its function. `**rest` takes every keyword that no other does.
pub fn passed<'a>(call: Node<'a>, parameter: Node<'a>) -> Vec<Node<'a>> {
    let all = parameter.parent().map(parameters).unwrap_or_default();
    let is_for = |pair: Node, it: Node| {
        [it.get(Role::Alias), it.get(Role::Name)].iter().flatten().any(|it| it.text() == pair.callee_name())
    };
    let keywords = || call.arguments().filter(|it| it.is(Kind::Pair));
    if parameter.text().starts_with("**") || parameter.before().ends_with("**") {
        return keywords().filter(|&pair| !all.iter().any(|&it| is_for(pair, it))).collect();
    }
    let by_name = keywords().find(|&pair| is_for(pair, parameter)).and_then(Syntax::pair_value);
    let by_place = all.iter().position(|&it| it == parameter).and_then(|at| call.arguments().nth(at));
    // Ruby gathers the keywords at a call's end into one hash.
    let is_hash = |it: &Node| it.is(Kind::Pair) && call.tree.language == Language::Ruby;
    match by_name.or(by_place) {
        Some(first) if is_hash(&first) => keywords().collect(),
        found => found.filter(|it| !it.is(Kind::Pair)).into_iter().collect(),
    }
}
