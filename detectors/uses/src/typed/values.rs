//! What an expression holds, from declarations, assignments and calls.

use thymus_syntax::{Kind, Language, Node, Role};

use super::declarations::Sort;
use super::resolver::{Held, Resolver, id};
use super::scopes::{self, has_implicit_this};
use crate::spelling::letters;

/// Members that give what their object holds, or a part of the same kind, by their letters.
const PASSING: &[&str] = &[
    "asarray",
    "asobject",
    "asref",
    "asmut",
    "await",
    "block",
    "blockingget",
    "body",
    "build",
    "clone",
    "cloned",
    "collect",
    "compact",
    "configureawait",
    "content",
    "copy",
    "copywith",
    "data",
    "distinct",
    "dup",
    "elementat",
    "execute",
    "expect",
    "filter",
    "find",
    "findfirst",
    "findany",
    "first",
    "firstordefault",
    "firstornull",
    "firstwhere",
    "get",
    "getbody",
    "getorthrow",
    "intoinner",
    "intoiter",
    "iter",
    "itermut",
    "iterator",
    "join",
    "json",
    "last",
    "lastordefault",
    "lastornull",
    "limit",
    "maperr",
    "next",
    "ok",
    "okor",
    "orderby",
    "orderbydescending",
    "orelse",
    "orelsethrow",
    "parsed",
    "parsedresponse",
    "payload",
    "reject",
    "result",
    "reverse",
    "reversed",
    "send",
    "single",
    "singleordefault",
    "skip",
    "sort",
    "sortby",
    "sorted",
    "sortedby",
    "stream",
    "take",
    "toarray",
    "tobuilder",
    "tolist",
    "tovec",
    "unwrap",
    "unwrapordefault",
    "value",
    "values",
    "where",
    "apply",
    "also",
    "takeif",
    "rootelement",
    "enumeratearray",
    "errorforstatus",
    "text",
    "each",
];
/// Functions that give what their first argument holds.
const PASSING_FUNCTIONS: &[&str] = &[
    "append",
    "list",
    "sorted",
    "reversed",
    "next",
    "iter",
    "enumerate",
    "max",
    "min",
    "some",
    "ok",
    "parse",
    "loads",
    "jsondecode",
    "decode",
    "readtree",
    "deepcopy",
    "requirenotnull",
    "checknotnull",
    "requirenonnull",
];
const ACCESSORS: &[&str] = &["get", "set", "with", "is", "has"];

/// The letters of the fields that a member's name may stand for, plainest first.
pub fn field_keys(name: &str) -> Vec<String> {
    let whole = letters(name);
    let bare = ACCESSORS.iter().filter_map(|it| whole.strip_prefix(it)).filter(|it| !it.is_empty());
    let bare: Vec<_> = bare.map(str::to_owned).collect();
    std::iter::once(whole).chain(bare).collect()
}

pub fn callee_name(call: Node<'_>) -> Option<&str> {
    call.get(Role::Callee).or(call.get(Role::Type))?.name()
}

/// The string that a call looks up in its object: `it.get("name")`.
pub fn looked_up(call: Node<'_>) -> Option<Node<'_>> {
    const VERBS: &[&str] = &[
        "get", "opt", "put", "has", "contains", "fetch", "dig", "pop", "remove", "delete", "key", "path",
        "insert", "set", "add", "try", "value", "include", "slice", "read", "write", "decode", "encode",
    ];
    let (name, first) = (letters(callee_name(call)?), call.get(Role::Argument)?);
    let is_key = first.string().is_some_and(|it| !it.contains(['/', ' ']));
    (is_key && VERBS.iter().any(|verb| name.starts_with(verb))).then_some(first)
}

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

    fn first_held(&self, nodes: impl Iterator<Item = Node<'a>>) -> Held<'a> {
        nodes.take(8).map(|it| self.held(it)).find(Held::has_fields).unwrap_or_default()
    }

    fn typed(&self, node: Node<'a>) -> Held<'a> {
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
                Some(key) => self.part(object(), key),
                None => object(),
            },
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
            Some(declared) => self.of_variable(declared),
            None if matches!(text, "it" | "$0" | "_1") => {
                scopes::enclosing(name, Kind::Function).map_or(Held::Unknown, |it| self.given_to(it))
            }
            None => {
                let this = if has_implicit_this(language) { self.this(name) } else { Held::Unknown };
                let member =
                    if matches!(this, Held::Class(..)) { self.member(this, text) } else { Held::Unknown };
                member.or(|| match text.starts_with(char::is_uppercase) && language != Language::Go {
                    true => self.type_called(text, None, name),
                    false => Held::Unknown,
                })
            }
        }
    }

    fn of_variable(&self, declared: Node<'a>) -> Held<'a> {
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
        self.typed(node).or(value).or(|| match node.kind() {
            // `other` is what an equality test compares its object with.
            Kind::Parameter if matches!(declared.text(), "cls" | "other") => self.this(node),
            Kind::Parameter => {
                scopes::enclosing(node, Kind::Function).map_or(Held::Unknown, |it| self.given_to(it))
            }
            Kind::Case => self.first_held(node.ancestors().filter_map(|it| it.get(Role::Value)).take(1)),
            _ => Held::Unknown,
        })
    }

    /// What a lambda is called with: the items of the object whose method it is given to.
    pub fn given_to(&self, lambda: Node<'a>) -> Held<'a> {
        let call =
            lambda.ancestors().take(2).find(|it| it.kind() == Kind::Call).filter(|_| lambda.name().is_none());
        let Some(call) = call else { return Held::Unknown };
        let object = call.get(Role::Callee).and_then(|it| it.get(Role::Object));
        let others = call.all(Role::Argument).filter(|it| !it.range().contains(&lambda.range().start));
        match object.map(|it| self.held(it)) {
            // A method of the app's own class may call it with anything.
            Some(Held::Class(class, _))
                if callee_name(call).is_some_and(|it| self.method(class, it).is_some()) =>
            {
                Held::Unknown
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
                self.first_held(others.chain(outer.and_then(|it| it.get(Role::Callee)?.get(Role::Object))))
            }
        }
    }

    /// The object of a member, which a cascade leaves unsaid.
    pub fn object_of(&self, member: Node<'a>) -> Option<Node<'a>> {
        member.get(Role::Object).or_else(|| scopes::enclosing(member, Kind::Cascade)?.get(Role::Object))
    }

    fn of_member(&self, member: Node<'a>) -> Held<'a> {
        let (Some(name), Some(object)) = (member.name(), self.object_of(member)) else {
            return Held::Unknown;
        };
        let is_type = name.starts_with(char::is_uppercase)
            && !matches!(member.tree.language, Language::Go | Language::CSharp);
        match self.held(object) {
            held if held.has_fields() && name == "new" => held,
            held if held.has_fields() => self.member(held, name),
            _ if is_type => self.type_called(name, Some(object.text()), member),
            Held::Foreign if !PASSING.contains(&letters(name).as_str()) && object.kind() != Kind::Call => {
                Held::Foreign
            }
            _ => self.of_operation(member),
        }
    }

    pub fn method(&self, class: Node<'a>, name: &str) -> Option<Node<'a>> {
        self.lineage(class).into_iter().find_map(|held| {
            let Held::Class(class, _) = held else { return None };
            let more = class.name().map(|it| self.declarations.find(Sort::Extension, it, class));
            let beside = more
                .into_iter()
                .flatten()
                .filter(|it| self.owner(it.children().last().unwrap_or(*it)) == Some(class));
            std::iter::once(class)
                .chain(beside)
                .find_map(|it| self.declarations.class(it).methods.get(name).copied())
        })
    }

    /// What a field, an accessor or a method gives.
    pub fn member(&self, object: Held<'a>, name: &str) -> Held<'a> {
        let keys = field_keys(name);
        let found = match &object {
            &Held::Class(class, ref argument) => {
                let all = self.all_members(class);
                let field = keys.iter().find_map(|key| all.iter().find(|it| letters(it.name) == *key));
                let declared = self.method(class, name).or(field.map(|it| it.node));
                let inherited = || {
                    let models = self.lineage(class).into_iter().filter(|it| matches!(it, Held::Model(..)));
                    models.map(|it| self.member(it, name)).find(Held::has_fields)
                };
                declared
                    .map(|it| self.held(it).or(|| argument.as_deref().cloned().unwrap_or_default()))
                    .or_else(inherited)
            }
            Held::Json(shapes) | Held::Model(shapes, _) => keys
                .iter()
                .find(|key| shapes.iter().any(|&it| self.schemas.field(it, key).is_some()))
                .map(|key| self.part(object.clone(), key)),
            _ => None,
        };
        // Generated replies have the body under its status: `JSON200`.
        let passes = PASSING.contains(&keys[0].as_str()) || keys[0].starts_with("json2");
        found.unwrap_or_else(|| if passes { object } else { Held::Unknown })
    }

    /// What a key of a map or of JSON holds.
    pub fn part(&self, object: Held<'a>, key: &str) -> Held<'a> {
        let key = letters(key);
        let inner = |shapes: &[usize]| -> Option<Vec<_>> {
            let fields: Vec<_> = shapes.iter().filter_map(|&it| self.schemas.field(it, &key)).collect();
            (!fields.is_empty()).then(|| fields.iter().flat_map(|it| &it.value.shapes).copied().collect())
        };
        match object {
            Held::Json(shapes) => inner(&shapes).map_or(Held::Unknown, Held::Json),
            Held::Model(shapes, package) => {
                inner(&shapes).map_or(Held::Unknown, |it| Held::Model(it, package))
            }
            Held::Literal(map) => {
                let has_key = |pair: &Node| pair.get(Role::Key).is_some_and(|it| letters(it.text()) == key);
                self.first_held(map.all(Role::Argument).filter(has_key).filter_map(|it| it.get(Role::Value)))
            }
            Held::Class(class, _)
                if self.declarations.class(class).members.iter().any(|it| letters(it.name) == key) =>
            {
                self.member(object, &key)
            }
            _ => Held::Unknown,
        }
    }

    fn result(&self, call: Node<'a>) -> Held<'a> {
        let (Some(callee), Some(name)) = (call.get(Role::Callee), callee_name(call)) else {
            return Held::Unknown;
        };
        let (key, object) = (letters(name), self.object_of(callee).map(|it| self.held(it)));
        let lambda = call.all(Role::Argument).find(|it| it.kind() == Kind::Function);
        let asked = self.first_held(call.all(Role::TypeArgument)).or(|| self.named_type(call));
        asked
            .or(|| match (object, looked_up(call).and_then(Node::string)) {
                (Some(object @ (Held::Json(_) | Held::Literal(_))), Some(key)) => self.part(object, key),
                _ if key == "dict" => Held::Literal(call),
                _ if key.ends_with("map")
                    || matches!(key.as_str(), "select" | "then" | "let") && lambda.is_some() =>
                {
                    self.first_held(lambda.into_iter())
                }
                (Some(object), _) if object.has_fields() => {
                    let is_static = self
                        .object_of(callee)
                        .is_some_and(|it| it.name().is_some_and(|it| it.starts_with(char::is_uppercase)));
                    let is_setter = call.get(Role::Argument).is_some() && self.has_field(&object, name);
                    match &object {
                        &Held::Class(class, _) if self.method(class, name).is_some() => {
                            self.member(object, name)
                        }
                        _ if is_setter => object,
                        _ => self
                            .member(object.clone(), name)
                            .or(|| if is_static { object } else { Held::Unknown }),
                    }
                }
                _ => match self.functions(call).first() {
                    Some(&function)
                        if function.get(Role::Type).is_some() || self.operation(call).is_none() =>
                    {
                        self.held(function)
                    }
                    _ if name.starts_with(char::is_uppercase)
                        && call.tree.language != Language::Go
                        && self.held(callee).has_fields() =>
                    {
                        self.held(callee)
                    }
                    _ if PASSING_FUNCTIONS.contains(&key.as_str()) => {
                        self.first_held(call.all(Role::Argument).take(1))
                    }
                    _ => Held::Unknown,
                },
            })
            .or(|| self.of_operation(call))
            .or(|| self.constructed(call))
    }

    fn has_field(&self, object: &Held<'a>, name: &str) -> bool {
        field_keys(name).iter().any(|key| match object {
            Held::Model(shapes, _) => shapes.iter().any(|&it| self.schemas.field(it, key).is_some()),
            Held::Class(class, _) => self.all_members(*class).iter().any(|it| letters(it.name) == *key),
            _ => false,
        })
    }

    /// The type that a call is told to make: `decode(Invoice.self, …)`, `readValue(text, Invoice.class)`.
    fn named_type(&self, call: Node<'a>) -> Held<'a> {
        let types = call.all(Role::Argument).filter_map(|argument| {
            let text = argument.text().trim_end_matches(".java");
            let name = [".class", "::class", ".self"].iter().find_map(|end| text.strip_suffix(end))?;
            Some(self.type_called(name.trim_matches(['[', ']']), None, call))
        });
        types.into_iter().find(Held::has_fields).unwrap_or_default()
    }

    /// What a Go constructor makes: `client.NewInvoice(…)`.
    fn constructed(&self, call: Node<'a>) -> Held<'a> {
        let name = callee_name(call)
            .and_then(|it| it.strip_prefix("New"))
            .map(|it| it.trim_end_matches("WithDefaults"));
        let package = call.get(Role::Callee).and_then(|it| it.get(Role::Object)).map(Node::text);
        name.map(|name| self.type_called(name, package, call)).filter(Held::has_fields).unwrap_or_default()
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
