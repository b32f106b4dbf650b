//! Which binding a name in one file stands for.

use rustc_hash::FxHashMap;
use thymus_syntax::{Kind, Language, Node, Role, Tree};

use super::nodes::Syntax;

/// A place that gives a name its value.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub name: Node<'a>,
    /// The variable, parameter, assignment, loop, import, field, function or class.
    pub by: Node<'a>,
    /// Where the name can be seen. An assignment that declares nothing has none.
    scope: Option<Node<'a>>,
}

#[derive(Default)]
struct Uses<'a> {
    all: Vec<Node<'a>>,
    bindings: Vec<Binding<'a>>,
}

pub struct Scopes<'a>(FxHashMap<&'a str, Uses<'a>>);

impl<'a> Scopes<'a> {
    pub fn of(tree: &'a Tree<'a>) -> Self {
        let mut names = FxHashMap::<_, Uses>::default();
        for name in tree.root().descendants().filter(|it| it.is(Kind::Name)) {
            let uses = names.entry(name.text()).or_default();
            uses.all.push(name);
            uses.bindings.extend(Binding::of(name));
        }
        Self(names)
    }

    pub fn names(&self) -> impl Iterator<Item = (&'a str, &[Node<'a>])> {
        self.0.iter().map(|(name, uses)| (*name, uses.all.as_slice()))
    }

    pub fn named(&self, name: &str) -> &[Node<'a>] {
        self.0.get(name).map_or(&[], |uses| &uses.all)
    }

    /// The bindings whose value a name may have here, the latest first.
    pub fn reaching(&self, name: Node<'a>) -> Vec<Binding<'a>> {
        let Some(Uses { bindings, .. }) = self.0.get(name.text()) else { return Vec::new() };
        let at = name.range().start;
        let is_seen =
            |it: &&Binding| it.scope.is_some_and(|scope| scope.range().contains(&at)) && !it.is_made_from(at);
        let Some(scope) = bindings.iter().filter(is_seen).filter_map(|it| it.scope).max_by_key(|it| it.index)
        else {
            return Vec::new();
        };
        let is_its = |it: &&Binding| {
            it.scope.map_or(scope.range().contains(&it.name.range().start), |own| own == scope)
        };
        let own = || bindings.iter().filter(is_its).filter(|it| !it.is_made_from(at));
        let mut found = Vec::new();
        for binding in own().rev().filter(|it| it.name.range().start < at) {
            found.push(*binding);
            let adds = binding.name.after().starts_with("+=") || binding.name.after().starts_with(".=");
            if !adds && binding.by.parent().is_some_and(|block| block.range().contains(&at)) {
                break;
            }
        }
        if found.is_empty() { own().take(1).copied().collect() } else { found }
    }

    /// The names that may have the value which a binding gives.
    pub fn references(&self, binding: Node<'a>) -> Vec<Node<'a>> {
        let scope = Binding::of(binding).and_then(|it| it.scope).unwrap_or(binding.tree.root()).range();
        let all = self.named(binding.text());
        let inside = all[all.partition_point(|it| it.range().start < scope.start)..].iter();
        let inside =
            inside.take_while(|it| it.range().start < scope.end).copied().filter(|&it| is_reference(it));
        inside.filter(|&it| self.reaching(it).iter().any(|found| found.name == binding)).collect()
    }
}

impl<'a> Binding<'a> {
    pub fn of(name: Node<'a>) -> Option<Self> {
        let parent = name.parent()?;
        let by = match (parent.kind(), name.role()) {
            (
                Kind::Variable | Kind::Parameter | Kind::Loop | Kind::Field | Kind::Function | Kind::Class,
                Role::Name,
            )
            | (Kind::Assignment, Role::Target)
            | (Kind::Import, Role::Name | Role::Alias) => parent,
            (Kind::Pair, Role::Key) if parent.get(Role::Value).is_some() => return None,
            _ if name.is_in_pattern() => name
                .ancestors()
                .find(|it| matches!(it.kind(), Kind::Variable | Kind::Parameter | Kind::Loop))?,
            _ => return None,
        };
        let language = name.tree.language;
        let has_blocks = !matches!(language, Language::Python | Language::Ruby | Language::Php);
        let is_scope = |it: &Node| match it.kind() {
            Kind::File | Kind::Function | Kind::Class | Kind::Extension => true,
            // What `guard let` binds is seen after it.
            Kind::Block => has_blocks && !it.parent().is_some_and(|it| it.is(Kind::Class)),
            _ => false,
        };
        let scope = match by.kind() {
            Kind::Assignment if has_blocks => None,
            Kind::Loop => Some(by),
            _ => by.ancestors().find(is_scope),
        };
        // These languages reach a member only through `this` or `self`.
        let needs_this = language.is_script()
            || matches!(language, Language::Python | Language::Php | Language::Go | Language::Rust);
        let is_method = by.is(Kind::Function) && by.ancestors().take(2).any(|it| it.is(Kind::Map));
        let is_member =
            is_method || scope.is_some_and(|it| matches!(it.kind(), Kind::Class | Kind::Extension));
        Some(Self { name, by, scope: scope.map(|scope| if is_member && needs_this { name } else { scope }) })
    }

    /// The expression that the name is given, unless it takes only a part of it.
    pub fn value(self) -> Option<Node<'a>> {
        let is_whole =
            self.by.children().find(|it| matches!(it.role(), Role::Name | Role::Target)) == Some(self.name);
        self.by
            .get(Role::Value)
            .filter(|_| is_whole && !matches!(self.by.kind(), Kind::Loop | Kind::Function))
    }

    /// Whether other files can name it.
    pub fn is_shared(self) -> bool {
        self.by.enclosing(Kind::Function).is_none() && !self.by.is(Kind::Import)
    }

    /// In `reply = reply.json()` the second name is an earlier binding's.
    fn is_made_from(self, offset: usize) -> bool {
        let value =
            self.by.get(Role::Value).filter(|it| !it.is(Kind::Function) && !self.by.is(Kind::Function));
        value.is_some_and(|it| it.range().contains(&offset))
    }
}

/// Whether a name stands for a value, and is no declaration, member or key.
pub fn is_reference(name: Node) -> bool {
    let is_key = name.keyed_pair().is_some_and(|pair| pair.get(Role::Value).is_some());
    name.is(Kind::Name)
        && !matches!(name.role(), Role::Name | Role::Alias | Role::Source | Role::Target)
        && !is_key
        && !name.is_in_pattern()
}

/// Whether a name declares a member: a field, a method, a constant's key, or what is set on `this`.
pub fn is_member(name: Node) -> bool {
    let Some(parent) = name.parent() else { return false };
    match (parent.kind(), name.role()) {
        (Kind::Field | Kind::Variant, Role::Name) => true,
        (Kind::Function, Role::Name) => {
            !parent.parent().is_some_and(|it| it.is(Kind::File) || it.is(Kind::Block))
                || parent.enclosing(Kind::Class).is_some()
        }
        (Kind::Member, Role::Name) => {
            parent.role() == Role::Target && parent.receiver().is_some_and(|it| it.is(Kind::This))
        }
        (Kind::Pair, Role::Key) => parent
            .get(Role::Value)
            .is_some_and(|it| it.is(Kind::Function) || it.enclosing(Kind::Function).is_none()),
        (Kind::Assignment, Role::Target) => parent.enclosing(Kind::Function).is_none(),
        _ => false,
    }
}

/// Whether a name declares what other files can name. A script has to export it.
pub fn is_global(name: Node) -> bool {
    let is_exported = |binding: Binding| {
        let text = name.tree.text;
        let line =
            text[..binding.by.range().end.min(name.range().start)].rsplit('\n').next().unwrap_or_default();
        let lists =
            ["export {", "export default ", "exports"].into_iter().filter_map(|it| text.rsplit_once(it));
        line.contains("export") || { lists }
            .any(|it| it.1.split(['}', ';']).next().is_some_and(|it| it.contains(name.text())))
    };
    Binding::of(name).is_some_and(|it| {
        it.is_shared() && !it.by.is(Kind::Parameter) && (!name.tree.language.is_script() || is_exported(it))
    })
}
