//! The types and functions of the files that are parsed so far, and the names that were looked for in vain.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use thymus_syntax::{Kind, Language, Node, Role, Tree};

use super::summaries::{ClassSummary, FileSummary};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    Class,
    /// Also a Go method, by its receiver's type.
    Extension,
    Function,
    /// A field, by the name of its type.
    FieldOfType,
    /// A class, by the name of a parent.
    Heir,
    /// The name of a Go package's variable.
    Variable,
}

#[derive(Default)]
pub struct Declarations<'a> {
    by_name: FxHashMap<(Sort, &'a str), Vec<Node<'a>>>,
    files: FxHashMap<*const Tree<'a>, FileSummary<'a>>,
    classes: RefCell<FxHashMap<(*const Tree<'a>, u32), Rc<ClassSummary<'a>>>>,
    asked: RefCell<BTreeSet<(Sort, &'a str)>>,
}

/// The type that a Go method belongs to.
pub fn receiver_type(function: Node<'_>) -> Option<Node<'_>> {
    function.get(Role::Object)?.get(Role::Type)
}

/// Kotlin and Java see each other's types.
fn can_see(one: Language, other: Language) -> bool {
    let on_jvm = |language| matches!(language, Language::Java | Language::Kotlin);
    one == other || on_jvm(one) && on_jvm(other)
}

impl<'a> Declarations<'a> {
    pub fn add(&mut self, path: &'a str, tree: &'a Tree<'a>) {
        self.files.insert(tree, FileSummary::of(path, tree.root()));
        let mut add = |sort, name: Option<&'a str>, node| {
            name.into_iter().for_each(|name| self.by_name.entry((sort, name)).or_default().push(node));
        };
        for node in tree.root().descendants() {
            match node.kind() {
                Kind::Class => {
                    add(Sort::Class, node.name(), node);
                    node.all(Role::Base).for_each(|base| add(Sort::Heir, base.name(), node));
                }
                Kind::Variable if node.parent() == Some(tree.root()) => {
                    node.all(Role::Name).for_each(|name| add(Sort::Variable, name.name(), name));
                }
                Kind::Extension => add(Sort::Extension, node.name(), node),
                Kind::Function => {
                    add(Sort::Function, node.name(), node);
                    add(Sort::Extension, receiver_type(node).and_then(Node::name), node);
                }
                Kind::Field => {
                    let types = node.all(Role::Type).flat_map(|it| it.descendants().chain([it]));
                    types
                        .filter(|it| it.kind() == Kind::Type)
                        .for_each(|it| add(Sort::FieldOfType, it.name(), node));
                }
                _ => {}
            }
        }
    }

    pub fn file(&self, node: Node<'a>) -> &FileSummary<'a> {
        &self.files[&std::ptr::from_ref(node.tree)]
    }

    /// One place in each parsed file for each way that it writes a type.
    pub fn types(&self) -> impl Iterator<Item = Node<'a>> {
        self.files.values().flat_map(|it| &it.types).copied()
    }

    pub fn class(&self, class: Node<'a>) -> Rc<ClassSummary<'a>> {
        let mut classes = self.classes.borrow_mut();
        classes.entry((class.tree, class.index)).or_insert_with(|| Rc::new(ClassSummary::of(class))).clone()
    }

    /// Those that are parsed. Asking makes the next round search the app for more.
    pub fn find(&self, sort: Sort, name: &'a str, from: Node<'a>) -> Vec<Node<'a>> {
        self.asked.borrow_mut().insert((sort, name));
        let all = self.by_name.get(&(sort, name)).into_iter().flatten().copied();
        all.filter(|it| can_see(it.tree.language, from.tree.language)).collect()
    }

    /// Regexes for the files that may declare what was asked for since the last call.
    pub fn searches(&self, searched: &mut BTreeSet<(Sort, &'a str)>) -> Vec<String> {
        let mut asked = self.asked.take();
        asked
            .retain(|&it| it.1.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && searched.insert(it));
        let asked = Vec::from_iter(asked);
        let groups = asked.chunk_by(|a, b| a.0 == b.0).flat_map(|group| group.chunks(500));
        let regex = |group: &[(Sort, &str)]| {
            let names = group.iter().map(|it| it.1).collect::<Vec<_>>().join("|");
            match group[0].0 {
                Sort::Class => format!(
                    r"(?-u)\b(?:type|class|struct|interface|record|enum|object|trait|protocol|typealias|typedef) +(?:{names})\b|^\t(?:{names}) +struct\b"
                ),
                Sort::Extension => format!(r"(?-u)(?:\bimpl|\bextension|^func \(\w+) \*?(?:{names})\b"),
                Sort::Function => format!(
                    r"(?-u)(?:\b(?:func|fun|def|fn|function)|^func \([\w \*\[\],]+\)|\b[A-Z]\w*|\bvoid|\w[>\]?]+) (?:self\.)?(?:{names})\b"
                ),
                Sort::Heir => format!(
                    r"(?-u)(?:\b(?:extends|implements) |\b(?:class|struct|record) \w+[^\n]*[:(<]|^\) *:)[^\n]*\b(?:{names})\b|^\t\*?(?:{names})\r?$"
                ),
                Sort::Variable => format!(r"(?-u)^var (?:{names})\b|^\t(?:{names}) +\*?[\w.]+\r?$"),
                Sort::FieldOfType => format!(r"(?-u)\b(?:{names})\b"),
            }
        };
        groups.map(regex).collect()
    }
}
