//! What a variable or a parameter holds.

use thymus_syntax::{Kind, Language, Node, Role};

use super::accessors::callee_name;
use super::declarations::Sort;
use super::resolver::{Held, Resolver};
use super::scopes;

impl<'a> Resolver<'_, 'a> {
    /// A Go variable that another file of the package declares.
    pub fn of_package_variable(&self, name: Node<'a>) -> Held<'a> {
        if name.role() != Role::Object || scopes::import_of(name.text(), name).is_some() {
            return Held::Unknown;
        }
        let declared = self.declarations.find(Sort::Variable, name.text(), name);
        self.choose(&declared, None, None, name).map_or(Held::Unknown, |it| self.of_variable(it))
    }

    pub fn of_variable(&self, declared: Node<'a>) -> Held<'a> {
        let is_declaration = |it: &Node| {
            matches!(it.kind(), Kind::Parameter | Kind::Variable | Kind::Loop | Kind::Assignment | Kind::Case)
        };
        let Some(node) = declared.ancestors().find(is_declaration) else { return Held::Unknown };
        if let Some(pair) = declared.parent().filter(|it| it.kind() == Kind::Pair) {
            let whole = pair.parent().map_or(Held::Unknown, |it| self.held(it));
            return pair.get(Role::Key).map_or(Held::Unknown, |key| self.member(whole, key.text()));
        }
        let value = || {
            let names: Vec<_> =
                node.children().filter(|it| matches!(it.role(), Role::Name | Role::Target)).collect();
            let at = names.iter().position(|&it| it == declared).unwrap_or(0);
            match (node.kind(), node.all(Role::Value).collect::<Vec<_>>().as_slice()) {
                // A loop's names are an index and an item; a call's are a result and an error.
                (Kind::Loop, [only]) if at + 1 >= names.len() => self.held(*only),
                (Kind::Loop, _) => Held::Unknown,
                (_, values) => values.get(at).map_or(Held::Unknown, |&it| self.held(it)),
            }
        };
        let held = self.typed(node).or(value).or(|| match node.kind() {
            // `other` is what an equality test compares its object with.
            Kind::Parameter if matches!(declared.text(), "cls" | "other") => self.this(node),
            Kind::Parameter => scopes::enclosing(node, Kind::Function)
                .map_or(Held::Unknown, |it| self.given_to(it).or(|| self.of_fixture(declared))),
            // It starts empty, and is given a value later.
            Kind::Variable => {
                let targets = scopes::references(declared).filter(|it| it.role() == Role::Target);
                let own = targets.filter(|&it| scopes::declaration(it) == Some(declared));
                self.first_held(own.filter_map(Node::parent))
            }
            Kind::Case => self.first_held(node.ancestors().filter_map(|it| it.get(Role::Value)).take(1)),
            _ => Held::Unknown,
        });
        self.of_payload(declared, &held).unwrap_or(held)
    }

    /// What an enum's case carries, for a name in a pattern such as `Paid(invoice)`.
    fn of_payload(&self, declared: Node<'a>, matched: &Held<'a>) -> Option<Held<'a>> {
        let (&Held::Class(class, _), name) = (matched, callee_name(declared.parent()?)?) else { return None };
        let case = class.children().find(|it| it.kind() == Kind::Variant && it.name() == Some(name))?;
        Some(self.first_type(case))
    }

    /// What pytest gives a test's parameter: the fixture of that name.
    fn of_fixture(&self, parameter: Node<'a>) -> Held<'a> {
        let is_test = scopes::body(parameter).name().is_some_and(|it| it.starts_with("test"));
        if parameter.tree.language != Language::Python || !is_test {
            return Held::Unknown;
        }
        let mut fixtures = self.declarations.find(Sort::Function, parameter.text(), parameter);
        fixtures.retain(|it| it.all(Role::Attribute).any(|it| it.name() == Some("fixture")));
        self.first_held(self.choose(&fixtures, None, None, parameter).into_iter())
    }

    /// The first type that is written in a node and has fields.
    fn first_type(&self, node: Node<'a>) -> Held<'a> {
        self.first_held(node.descendants().filter(|it| it.kind() == Kind::Type))
    }

    /// What a lambda is called with: the items of the object whose method it is given to.
    pub fn given_to(&self, lambda: Node<'a>) -> Held<'a> {
        let call =
            lambda.ancestors().take(2).find(|it| it.kind() == Kind::Call).filter(|_| lambda.name().is_none());
        let Some(call) = call else { return Held::Unknown };
        let object = call.get(Role::Callee).and_then(|it| it.get(Role::Object));
        let others = call.all(Role::Argument).filter(|it| !it.range().contains(&lambda.range().start));
        match object.map(|it| self.held(it)) {
            // A method of the app's own class says what it calls it with.
            Some(Held::Class(class, _))
                if callee_name(call).is_some_and(|it| self.method(class, it).is_some()) =>
            {
                self.of_callback(call, lambda)
            }
            // built_value gives a constructor's lambda the builder.
            None if lambda.tree.language == Language::Dart
                && lambda.role() == Role::Argument
                && self.made_by(call).has_fields() =>
            {
                self.made_by(call)
            }
            Some(held) if held.has_fields() => held,
            Some(Held::Unknown) if object.is_some_and(|it| it.kind() != Kind::Name) => {
                let outer =
                    call.parent().filter(|it| it.kind() == Kind::Call && call.role() == Role::Argument);
                self.first_held(outer.and_then(|it| it.get(Role::Callee)?.get(Role::Object)).into_iter())
            }
            _ => {
                let outer =
                    call.parent().filter(|it| it.kind() == Kind::Call && call.role() == Role::Argument);
                let outer = outer.and_then(|it| it.get(Role::Callee)?.get(Role::Object));
                self.first_held(others.chain(outer).chain(call.all(Role::TypeArgument)))
            }
        }
    }

    /// What the app's function declares that it gives a lambda.
    fn of_callback(&self, call: Node<'a>, lambda: Node<'a>) -> Held<'a> {
        let is_last = call.all(Role::Argument).last().is_some_and(|it| it.range().end == lambda.range().end);
        let function = self.functions(call).first().copied().filter(|_| is_last);
        function.and_then(|it| it.all(Role::Parameter).last()).map_or(Held::Unknown, |it| self.first_type(it))
    }
}
