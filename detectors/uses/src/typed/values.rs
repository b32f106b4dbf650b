//! What an expression holds, from declarations and assignments.

use thymus_syntax::{Kind, Language, Node, Role};

use super::narrowing;
use super::resolver::{Held, Resolver, id};
use super::scopes::{self, has_implicit_this};

impl<'a> Resolver<'_, 'a> {
    pub fn held(&self, node: Node<'a>) -> Held<'a> {
        if let Some(known) = self.held.borrow().get(&id(node)) {
            return known.clone();
        }
        // An expression may depend on itself.
        self.held.borrow_mut().insert(id(node), Held::Unknown);
        let held = self.deeper(|| self.infer(node));
        self.held.borrow_mut().insert(id(node), held.clone());
        held
    }

    pub fn first_held(&self, nodes: impl Iterator<Item = Node<'a>>) -> Held<'a> {
        nodes.take(8).map(|it| self.held(it)).find(Held::has_fields).unwrap_or_default()
    }

    pub fn typed(&self, node: Node<'a>) -> Held<'a> {
        node.get(Role::Type).map_or(Held::Unknown, |it| self.of_type(it))
    }

    fn infer(&self, node: Node<'a>) -> Held<'a> {
        let object = || node.get(Role::Object).map_or(Held::Unknown, |it| self.held(it));
        match node.kind() {
            Kind::Name => self.of_name(node),
            Kind::This => self.this(node),
            Kind::Type => self.of_type(node),
            Kind::Member => self.of_member(node),
            Kind::Call => self.result(node),
            Kind::Cascade => object(),
            Kind::Index => match node.get(Role::Key).and_then(Node::string) {
                Some(key) => self.part(object(), key).or(|| match object() {
                    // Where types are declared, only a map of them has keys.
                    item @ (Held::Class(..) | Held::Model(..))
                        if !scopes::declares_by_assignment(node.tree.language) =>
                    {
                        item
                    }
                    _ => Held::Unknown,
                }),
                None => object(),
            },
            Kind::Construction if node.get(Role::Object).is_some() => object(),
            Kind::Construction if node.get(Role::Type).is_none() => self.expected(node),
            Kind::Construction => self.typed(node).or(|| self.first_held(node.all(Role::Argument))),
            Kind::Map => Held::Literal(node),
            Kind::List => self.typed(node).or(|| self.first_held(node.all(Role::Argument))),
            Kind::Cast | Kind::Choice | Kind::Spread => {
                self.typed(node).or(|| self.first_held(node.all(Role::Value)))
            }
            Kind::Field | Kind::Parameter => self.typed(node).or(|| self.first_held(node.all(Role::Value))),
            Kind::Assignment => self.first_held(node.all(Role::Value)),
            Kind::Function => self.typed(node).or(|| self.first_held(returned(node))),
            Kind::String | Kind::Number | Kind::Boolean | Kind::Comparison => Held::Foreign,
            _ => Held::Unknown,
        }
    }

    fn of_name(&self, name: Node<'a>) -> Held<'a> {
        let (text, language) = (name.text(), name.tree.language);
        match scopes::declaration(name) {
            Some(declared) => match (narrowing::tested_type(name), self.of_variable(declared)) {
                (Some((tested, is_sure)), held) if is_sure || !held.has_fields() => self.held(tested),
                (_, held) => held,
            },
            None if matches!(text, "it" | "$0" | "_1") && has_implicit_this(language) => {
                scopes::enclosing(name, Kind::Function).map_or(Held::Unknown, |it| self.given_to(it))
            }
            // A switch on types declares its own.
            None if language == Language::Go => narrowing::tested_type(name)
                .map_or_else(|| self.of_package_variable(name), |it| self.held(it.0)),
            // Flutter's `State<T>` has its `T` there.
            None if language == Language::Dart && text == "widget" => {
                self.first_held(self.owner(name).and_then(|it| it.get(Role::Base)).into_iter())
            }
            None => {
                let receivers = if has_implicit_this(language) { self.receivers(name) } else { Vec::new() };
                let has_it = |it: &Held<'a>| {
                    self.has_field(it, text)
                        || matches!(it, &Held::Class(class, _) if self.method(class, text).is_some())
                };
                let member =
                    receivers.into_iter().find(has_it).map_or(Held::Unknown, |it| self.member(it, text));
                member.or(|| match may_be_type(text) {
                    true => self.type_called(text, None, name),
                    false => Held::Unknown,
                })
            }
        }
    }
}

/// The expressions that a function gives back.
fn returned(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_own = move |it: &Node| {
        it.kind() == Kind::Return && scopes::enclosing(*it, Kind::Function) == Some(function)
    };
    let stated = function.descendants().filter(is_own).filter_map(|it| it.get(Role::Value));
    let gives_last = matches!(
        function.tree.language,
        Language::Ruby | Language::Rust | Language::Kotlin | Language::Swift
    );
    let last = function.children().last().filter(|it| gives_last && it.role() == Role::None);
    let last = last.and_then(|it| if it.kind() == Kind::Block { it.children().last() } else { Some(it) });
    function.all(Role::Value).chain(stated).chain(last)
}

/// A constant is a value of any type.
fn may_be_type(name: &str) -> bool {
    let is_constant = name == "None" || name.len() > 4 && !name.contains(char::is_lowercase);
    name.starts_with(char::is_uppercase) && !is_constant
}
