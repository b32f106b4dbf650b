//! What is asked of a file or a class again and again, worked out once.

use rustc_hash::FxHashMap;
use thymus_syntax::{Kind, Language, Node};

use super::members::{self, Member};
use crate::files::is_generated;
use crate::spelling::Convention::{self, Camel, Pascal, PascalWithInitialisms, Snake};

pub struct FileSummary<'a> {
    pub path: &'a str,
    pub is_generated: bool,
    /// How its members are usually spelt.
    pub convention: Convention,
    /// One place for each way that it writes a type.
    pub types: Vec<Node<'a>>,
}

impl<'a> FileSummary<'a> {
    pub fn of(path: &'a str, root: Node<'a>) -> Self {
        let mut types: Vec<_> = root.descendants().filter(|it| it.kind() == Kind::Type).collect();
        types.sort_by_key(|it| it.text());
        types.dedup_by_key(|it| it.text());
        Self { path, is_generated: is_generated(root.tree.text), convention: usual_convention(root), types }
    }
}

fn usual_convention(root: Node<'_>) -> Convention {
    let names = || root.descendants().filter(|it| it.kind() == Kind::Name).map(Node::text);
    let count =
        |endings: [&str; 2]| names().filter(|name| endings.iter().any(|it| name.ends_with(it))).count();
    match root.tree.language {
        Language::Go if count(["Id", "Url"]) > count(["ID", "URL"]) => Pascal,
        Language::Go => PascalWithInitialisms,
        Language::CSharp => Pascal,
        Language::Python | Language::Ruby | Language::Rust | Language::Php => Snake,
        _ => Camel,
    }
}

pub struct ClassSummary<'a> {
    pub members: Vec<Member<'a>>,
    /// The first of each name.
    pub methods: FxHashMap<&'a str, Node<'a>>,
    pub is_serialised: bool,
}

impl<'a> ClassSummary<'a> {
    pub fn of(class: Node<'a>) -> Self {
        let mut methods = FxHashMap::default();
        for function in
            std::iter::once(class).chain(class.descendants()).filter(|it| it.kind() == Kind::Function)
        {
            function.name().into_iter().for_each(|name| _ = methods.entry(name).or_insert(function));
        }
        Self { members: members::own(class), methods, is_serialised: members::is_serialised(class) }
    }
}
