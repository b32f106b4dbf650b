//! From the name of a type to the app's class, the client's model or a library's type.

use thymus_syntax::{Kind, Language, Node, Role};

use super::accessors::is_among;
use super::declarations::Sort;
use super::members;
use super::resolver::{Held, Resolver};
use super::scopes::{self, enclosing, segments};
use crate::index::words;
use crate::spelling::letters;

/// Types that say nothing of what they hold, by their letters.
const UNTYPED: &str = "\
    any object dynamic var auto mixed array dict map mapping hash hashmap dictionary idictionary list \
    value jsonobject jobject jtoken jsonnode objectnode jsonelement jsonarray jarray jsondocument json \
    stdclass response result error";
/// The first segments of the platforms' and the usual frameworks' packages.
const PLATFORMS: &str = "\
    java javax jakarta kotlin kotlinx android androidx System Microsoft std dart Foundation Symfony \
    Illuminate django flask pathlib os typing datetime logging";
/// Words in the path of an API client's package.
const CLIENT_WORDS: &[&str] = &["api", "client", "sdk", "model", "swagger", "generated", "rest", "dto"];

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

impl<'a> Resolver<'_, 'a> {
    /// What a `Type` node stands for.
    pub fn of_type(&self, written: Node<'a>) -> Held<'a> {
        self.deeper(|| {
            if let Some(inline) = written.children().find(|it| it.kind() == Kind::Class) {
                return Held::Class(inline, None);
            }
            let arguments: Vec<_> = written.all(Role::TypeArgument).map(|it| self.of_type(it)).collect();
            let argument = arguments.iter().find(|it| it.has_fields()).cloned();
            // Python quotes a type that is declared later.
            let name =
                written.name().or_else(|| written.string()).or_else(|| written.children().next()?.string());
            let qualifier = written.get(Role::Source).or(written.get(Role::Object)).map(Node::text);
            match (name.map_or(Held::Unknown, |name| self.type_called(name, qualifier, written)), argument) {
                (Held::Class(class, _), argument) => Held::Class(class, argument.map(Box::new)),
                (_, Some(argument)) => argument,
                (Held::Foreign | Held::Packaged { .. }, None)
                    if arguments.iter().any(|it| matches!(it, Held::Unknown)) =>
                {
                    Held::Unknown
                }
                (held, None) => held,
            }
        })
    }

    pub fn type_called(&self, name: &'a str, qualifier: Option<&'a str>, from: Node<'a>) -> Held<'a> {
        if matches!(name, "Self" | "self" | "static") {
            return self.this(from);
        }
        let root = qualifier.and_then(|it| segments(it).next());
        let import = scopes::import_of(root.unwrap_or(name), from);
        let declared = self.declarations.find(Sort::Class, name, from);
        if let Some(class) = self.choose(&declared, import, qualifier, from) {
            return match (class.get(Role::Base), self.declarations.class(class).members.is_empty()) {
                (Some(target), true) if self.declarations.class(class).methods.is_empty() => {
                    match self.of_type(target) {
                        held if held.has_fields() => held,
                        _ => Held::Class(class, None),
                    }
                }
                _ => Held::Class(class, None),
            };
        }
        let package = import.or(qualifier).unwrap_or_default();
        let shapes = self.schemas.called(name);
        let has_own_model = declared.iter().any(|&class| self.declarations.class(class).is_serialised);
        if !shapes.is_empty() && !has_own_model && self.is_client(package, name, from) {
            Held::Model(shapes.to_vec(), package)
        } else if name.len() == 1 || name.starts_with('$') || is_among(UNTYPED, &letters(name)) {
            Held::Unknown
        } else if !package.is_empty() && !is_platform(package, from) {
            let is_client = !has_own_model && self.may_be_client(package, from);
            match self.schemas.meant(name) {
                shapes if is_client && !shapes.is_empty() => Held::Model(shapes, package),
                _ => Held::Packaged { name, package, is_client },
            }
        } else if package.is_empty() && name.starts_with(char::is_uppercase) && words::split(name).len() > 1 {
            // Most languages import a whole namespace, so nothing says where this one is from.
            match self.schemas.meant(name) {
                shapes if shapes.is_empty() => Held::Packaged { name, package, is_client: true },
                shapes => Held::Model(shapes, package),
            }
        } else {
            Held::Foreign
        }
    }

    /// Which of the declarations with one name a place means.
    pub fn choose(
        &self,
        declared: &[Node<'a>],
        import: Option<&str>,
        qualifier: Option<&str>,
        from: Node<'a>,
    ) -> Option<Node<'a>> {
        let here = self.declarations.file(from).path;
        let path: Vec<_> = import.into_iter().chain(qualifier).flat_map(segments).map(letters).collect();
        let closeness = |&node: &Node<'a>| {
            let there = self.declarations.file(node).path;
            let outer = node.ancestors().filter_map(|it| it.name());
            let package =
                node.tree.root().children().find(|it| it.kind() == Kind::Package).and_then(scopes::source);
            let places =
                segments(there).chain(package.into_iter().flat_map(segments)).chain(outer).map(letters);
            let places: Vec<_> = places.collect();
            let is_beside = folder(there) == folder(here);
            let is_meant = match (from.tree.language, import) {
                (Language::Go, None) => is_beside || qualifier.is_some(),
                (Language::Go | Language::Java | Language::Kotlin, Some(import)) => {
                    let last = segments(import).rev().find(|it| !it.starts_with(char::is_uppercase));
                    let own =
                        segments(folder(there)).chain(package.into_iter().flat_map(segments)).next_back();
                    last == own || last == segments(folder(there)).next_back() || qualifier == own
                }
                (_, Some(import)) => {
                    import.starts_with('.')
                        || path
                            .iter()
                            .any(|it| places.contains(it) || matches!(it.as_str(), "crate" | "super"))
                }
                (_, None) => true,
            };
            let shared = path.iter().filter(|it| places.contains(it)).count();
            let is_within =
                node.parent().is_some_and(|it| there == here && it.range().contains(&from.range().start));
            let nearness = there.bytes().zip(here.bytes()).take_while(|(a, b)| a == b).count();
            is_meant.then_some((shared, is_within, there == here, is_beside, nearness))
        };
        declared
            .iter()
            .filter_map(|node| Some((closeness(node)?, *node)))
            .max_by_key(|it| it.0)
            .map(|it| it.1)
    }

    /// Whether a package that has a type with a schema's name is the API's client.
    fn is_client(&self, package: &str, name: &str, from: Node<'a>) -> bool {
        let is_telling = words::split(name).len() > 1;
        match package {
            "" => is_telling || !words::is_platform(&letters(name)),
            _ => !is_platform(package, from) && (is_telling || self.may_be_client(package, from)),
        }
    }

    /// Whether a package is called as clients are, or gives this file several types with schemas' names.
    fn may_be_client(&self, package: &str, from: Node<'a>) -> bool {
        let lower = package.to_ascii_lowercase();
        let home =
            |path: &str| segments(path).filter(|it| !it.starts_with(char::is_uppercase)).collect::<String>();
        let is_imported_here = |node: Node<'a>| {
            let root = node.get(Role::Source).or(Some(node)).and_then(|it| segments(it.text()).next());
            root.and_then(|root| scopes::import_of(root, from)).is_some_and(|it| home(it) == home(package))
        };
        CLIENT_WORDS.iter().any(|word| lower.contains(word)) || {
            let types = self.declarations.file(from).types.iter().copied();
            let models =
                types.filter(|it| it.name().is_some_and(|name| !self.schemas.called(name).is_empty()));
            let mut names = models.filter(|&it| is_imported_here(it)).filter_map(Node::name);
            names
                .next()
                .is_some_and(|first| words::split(first).len() > 1 || names.any(|other| other != first))
        }
    }

    /// The object of the method that a node is in.
    pub fn this(&self, node: Node<'a>) -> Held<'a> {
        self.owner(node).map_or(Held::Unknown, |class| Held::Class(class, None)).or(|| {
            let extension = enclosing(node, Kind::Extension).and_then(Node::name);
            extension.map_or(Held::Unknown, |name| self.type_called(name, None, node))
        })
    }

    /// The class that a node is in, or that its method or extension belongs to.
    pub fn owner(&self, node: Node<'a>) -> Option<Node<'a>> {
        node.ancestors().find_map(|outer| {
            let name = match outer.kind() {
                Kind::Class if members::is_coding_keys(outer) => return None,
                Kind::Class => return Some(Some(outer)),
                Kind::Extension => outer.name()?,
                Kind::Function => super::declarations::receiver_type(outer)?.name()?,
                _ => return None,
            };
            Some(self.choose(&self.declarations.find(Sort::Class, name, node), None, None, node))
        })?
    }
}

fn is_platform(package: &str, from: Node<'_>) -> bool {
    match from.tree.language {
        Language::Go => {
            !package.contains('.') && package.matches('/').count() < 2 && !package.contains("client")
        }
        _ => segments(package).next().is_some_and(|first| is_among(PLATFORMS, first)),
    }
}
