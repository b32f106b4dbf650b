//! The files that have been read, and where their names and strings are.

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use thymus_syntax::{Kind, Language, Node, Tree};
use thymus_uses::spelling::letters;
use thymus_uses::words::split;
use thymus_uses::{Client, Verdict};
use typed_arena::Arena;

use super::scope::{Scopes, is_global, is_member};
use super::text;
use super::wanted::{Wanted, regexes};
use crate::app::{App, Edit, Place, Remedy};

/// Owns what the nodes borrow.
#[derive(Default)]
pub struct Store<'a> {
    texts: Arena<String>,
    trees: Arena<Tree<'a>>,
    files: Arena<File<'a>>,
}

/// One tree of a file. A page with a script in it has two.
pub struct File<'a> {
    pub path: &'a str,
    pub generated: bool,
    /// No parser read it, so only its quotes and names are known.
    pub is_plain: bool,
    pub scopes: Scopes<'a>,
    pub tree: &'a Tree<'a>,
}

type Index<'a> = RefCell<FxHashMap<String, Vec<Node<'a>>>>;

pub struct Code<'a> {
    app: &'a dyn App,
    store: &'a Store<'a>,
    searched: RefCell<FxHashSet<Wanted>>,
    by_path: RefCell<FxHashMap<String, Vec<&'a File<'a>>>>,
    by_tree: RefCell<FxHashMap<*const Tree<'a>, &'a File<'a>>>,
    /// Each `Name`, by its letters.
    names: Index<'a>,
    /// Each `Text`, by its letters and by those of each of its words.
    texts: Index<'a>,
    /// The names that other files can refer to, as they are written.
    shared: Index<'a>,
}

impl<'a> Code<'a> {
    pub fn new(app: &'a dyn App, store: &'a Store<'a>) -> Self {
        let (searched, by_path, by_tree, names, texts, shared) = Default::default();
        Self { app, store, searched, by_path, by_tree, names, texts, shared }
    }

    /// Reads the files that hold any of these.
    pub fn search(&self, wanted: &[Wanted]) {
        let new: Vec<_> =
            wanted.iter().filter(|it| self.searched.borrow_mut().insert((*it).clone())).collect();
        for regex in regexes(new) {
            self.load(&self.app.search(&regex));
        }
    }

    /// Reads the files that a search for these has found already.
    pub fn found(&self, wanted: &[Wanted], paths: &[String]) {
        self.searched.borrow_mut().extend(wanted.iter().cloned());
        self.load(paths);
    }

    pub fn load(&self, paths: &[String]) {
        let mut pending = Vec::new();
        for path in paths {
            if self.by_path.borrow().contains_key(path) {
                continue;
            }
            self.by_path.borrow_mut().insert(path.clone(), Vec::new());
            let Some(source) = self.app.read(path).filter(|_| !text::is_prose(path)) else { continue };
            let (path, whole) = (self.keep(path.clone()), self.keep(source.text));
            if let Some(language) = Language::of_path(path) {
                pending.push(((path, language, whole), source.generated));
            } else if let Some(page) = text::split_page(path, whole) {
                pending.push(((path, page.language, self.keep(page.scripts)), source.generated));
                self.add(path, source.generated, true, text::tree(self.keep(page.markup)));
            } else {
                self.add(path, source.generated, true, text::tree(whole));
            }
        }
        if pending.is_empty() {
            return;
        }
        let files: Vec<_> = pending.iter().map(|it| it.0).collect();
        for (((path, _, text), generated), tree) in pending.into_iter().zip(self.app.parse(&files)) {
            self.add(path, generated, tree.is_none(), tree.unwrap_or_else(|| text::tree(text)));
        }
    }

    fn keep(&self, text: String) -> &'a str {
        self.store.texts.alloc(text)
    }

    fn add(&self, path: &'a str, generated: bool, is_plain: bool, tree: Tree<'a>) {
        let tree = &*self.store.trees.alloc(tree);
        let file =
            &*self.store.files.alloc(File { path, generated, is_plain, scopes: Scopes::of(tree), tree });
        self.by_path.borrow_mut().entry(path.to_owned()).or_default().push(file);
        self.by_tree.borrow_mut().insert(tree, file);
        let (mut names, mut texts) = (self.names.borrow_mut(), self.texts.borrow_mut());
        for (name, nodes) in file.scopes.names() {
            names.entry(letters(name)).or_default().extend(nodes);
            for &node in nodes.iter().filter(|&&it| is_member(it) || is_global(it)) {
                self.shared.borrow_mut().entry(name.to_owned()).or_default().push(node);
            }
        }
        for node in tree.root().descendants().filter(|it| it.kind() == Kind::Text) {
            let words = node.text().split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
            let segments = node.text().split(['/', '?', '&', '=']);
            let keys: FxHashSet<_> = words.chain(segments).chain([node.text()]).map(letters).collect();
            keys.into_iter().for_each(|key| texts.entry(key).or_default().push(node));
        }
    }

    pub fn file(&self, node: Node<'a>) -> &'a File<'a> {
        self.by_tree.borrow()[&std::ptr::from_ref(node.tree)]
    }

    pub fn is_generated(&self, node: Node<'a>) -> bool {
        self.file(node).generated
    }

    pub fn is_generated_file(&self, path: &str) -> bool {
        self.by_path.borrow().get(path).is_some_and(|files| files.iter().any(|it| it.generated))
    }

    /// The names of the generated files that have been read.
    pub fn generated_stems(&self) -> impl Iterator<Item = &'a str> {
        Vec::from_iter(self.by_tree.borrow().values().filter(|it| it.generated).map(|it| it.stem()))
            .into_iter()
    }

    /// The name or the text at an offset.
    pub fn node_at(&self, path: &str, offset: usize) -> Option<Node<'a>> {
        let files = self.by_path.borrow().get(path)?.clone();
        files.iter().map(|it| it.tree.node_at(offset)).find(|it| matches!(it.kind(), Kind::Name | Kind::Text))
    }

    /// The text of a file that no parser read, or of a page without its scripts.
    pub fn markup(&self, path: &str) -> Option<&'a str> {
        self.by_path.borrow().get(path)?.iter().find(|it| it.is_plain).map(|it| it.tree.text)
    }

    /// Each name in the app that is written just so.
    pub fn named(&self, name: &str) -> Vec<Node<'a>> {
        self.search(&[Wanted::Exact(name.to_owned())]);
        let mut nodes = self.spelt(name);
        nodes.retain(|node| node.text() == name);
        nodes
    }

    /// Each declaration of a member or a global of this name.
    pub fn declaring(&self, name: &str) -> Vec<Node<'a>> {
        if !self.searched.borrow().contains(&Wanted::Exact(name.to_owned())) {
            self.search(&[Wanted::Declared(name.to_owned())]);
        }
        self.shared.borrow().get(name).cloned().unwrap_or_default()
    }

    /// Each spelling of a name, in the files that have been read.
    pub fn spelt(&self, name: &str) -> Vec<Node<'a>> {
        self.names.borrow().get(&letters(name)).cloned().unwrap_or_default()
    }

    /// The names whose letters pass a test, in the files that have been read.
    pub fn names_where(&self, test: impl Fn(&str) -> bool) -> Vec<Node<'a>> {
        let names = self.names.borrow();
        names.iter().filter(|(letters, _)| test(letters)).flat_map(|(_, nodes)| nodes).copied().collect()
    }

    /// The runs of text that have a spelling of a word, in the files that have been read.
    pub fn texts_with(&self, word: &str) -> Vec<Node<'a>> {
        self.texts.borrow().get(&letters(word)).cloned().unwrap_or_default()
    }

    /// Whether a node is in a stand-in for real code, by its file's path.
    pub fn is_stub(&self, node: Node<'a>) -> bool {
        let is_sign =
            |word: &String| matches!(word.trim_end_matches('s'), "stub" | "mock" | "fake" | "spec" | "test");
        split(self.file(node).stem()).iter().any(is_sign)
    }

    pub fn place(&self, node: Node<'a>, verdict: Verdict) -> Place {
        let file = self.file(node);
        let client = if file.generated { Client::Generated } else { Client::Own };
        let (path, offset) = (file.path.to_owned(), node.range().start);
        Place { path, offset, verdict, remedy: Remedy::ByHand, client, clears: true }
    }

    /// An edit of some bytes in a node's file, with that file's line endings.
    pub fn edit(&self, node: Node<'a>, range: Range<usize>, new: impl Into<String>) -> Edit {
        let new = new.into();
        let new = if new.contains('\n') && node.tree.text.contains("\r\n") {
            new.replace('\n', "\r\n")
        } else {
            new
        };
        Edit { path: self.file(node).path.to_owned(), range, new }
    }

    pub fn replace(&self, node: Node<'a>, new: impl Into<String>) -> Edit {
        self.edit(node, node.range(), new)
    }

    pub fn insert(&self, node: Node<'a>, offset: usize, new: impl Into<String>) -> Edit {
        self.edit(node, offset..offset, new)
    }

    pub fn surround(&self, node: Node<'a>, before: impl Into<String>, after: impl Into<String>) -> Vec<Edit> {
        vec![self.insert(node, node.range().start, before), self.insert(node, node.range().end, after)]
    }
}

impl<'a> File<'a> {
    /// Its name without its ending, or its folder's if that says more.
    pub fn stem(&self) -> &'a str {
        let mut parts = self.path.rsplit('/');
        let name = parts.next().unwrap_or_default();
        match name.rsplit_once('.').map_or(name, |it| it.0) {
            stem @ ("index" | "mod" | "__init__") => parts.next().unwrap_or(stem),
            stem => stem,
        }
    }
}
