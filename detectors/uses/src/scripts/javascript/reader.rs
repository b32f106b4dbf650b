//! The state of reading one file, of which markup may hold many pieces of script.

use std::ops::Range;

use oxc_allocator::Allocator;
use oxc_semantic::Scoping;
use oxc_span::Span;
use rustc_hash::FxHashMap;

use crate::scripts::graph::{EXPORTS, Graph, Id, ObjectId, Origin, Place, Sort, UNKNOWN, Value};
use crate::scripts::imports::Imports;
use crate::scripts::roles::{Purpose, Roles};

/// How deep the reader follows a syntax tree.
const DEEPEST: u32 = 300;

/// The exports by which a template in another file reaches its component and that one's form.
pub const COMPONENT: &str = "<component>";
pub const FORM: &str = "<form>";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// `{{ a }}` and bindings in attributes: Vue, Angular, AngularJS, Aurelia, Alpine.
    Attributes,
    /// `{a}`: Svelte, Astro, Riot.
    Braces,
    /// `{{helper a}}`: Ember.
    Handlebars,
}

/// A template in a string, which is read after its script.
pub struct InlineTemplate<'a> {
    pub markup: &'a str,
    pub dialect: Dialect,
    /// What its undeclared names are members of.
    pub context: Id,
}

pub struct Reader<'r, 'a> {
    pub graph: &'r mut Graph<'a>,
    pub roles: &'r mut Roles<'a>,
    pub imports: &'r Imports<'r, 'a>,
    pub file: u32,
    /// The whole file.
    pub text: &'a str,
    /// What the file's form controls are the keys of.
    pub form: Id,
    /// The props of a single-file component.
    pub props: Id,
    pub this: Id,
    /// In a template, what names that are not declared are members of.
    pub context: Option<Id>,
    /// In a template, the attribute that is being read.
    pub purpose: Purpose<'a>,
    /// Whether the file hands its inputs to a form library, which stores them by name.
    pub binds_inputs: bool,
    pub exports: ObjectId,
    pub inline_templates: Vec<InlineTemplate<'a>>,
    /// Where in the file the piece being read starts.
    pub(super) base: usize,
    pub(super) returns: Id,
    /// Within the definition of a store, what its reducers get as `state`.
    pub(super) store: Id,
    pub(super) too_deep: Option<usize>,
    /// Of the program being read.
    pub(super) scoping: Option<Scoping>,
    /// The node of each of its symbols.
    pub(super) symbols: Vec<Option<Id>>,
    /// The names that a template sees.
    pub(super) names: FxHashMap<&'a str, Id>,
    /// What the declarations in a template's open scopes hide.
    pub(super) hidden: Vec<(&'a str, Option<Id>)>,
    pub(super) free: FxHashMap<&'a str, Id>,
    /// The constants that hold a part of a URL.
    pub(super) urls: FxHashMap<Id, String>,

    pub(super) arena: &'r Allocator,
    depth: u32,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub fn new(
        graph: &'r mut Graph<'a>,
        roles: &'r mut Roles<'a>,
        imports: &'r Imports<'r, 'a>,
        arena: &'r Allocator,
        file: u32,
        text: &'a str,
    ) -> Self {
        let exports = graph.new_object(Sort::Own, EXPORTS, file);
        let (module, form, props) =
            (graph.module(file), graph.local(""), graph.node("props", Origin::Parameter));
        graph.add(module, Value::Object(exports));
        graph.add_property(exports, FORM, form);
        Self {
            graph,
            roles,
            imports,
            file,
            text,
            form,
            props,
            this: UNKNOWN,
            context: None,
            purpose: Purpose::default(),
            binds_inputs: false,
            exports,
            inline_templates: Vec::new(),
            base: 0,
            returns: UNKNOWN,
            store: UNKNOWN,
            too_deep: None,
            scoping: None,
            symbols: Vec::new(),
            names: FxHashMap::default(),
            hidden: Vec::new(),
            free: FxHashMap::default(),
            urls: FxHashMap::default(),

            arena,
            depth: 0,
        }
    }

    /// What the file is about, going by its name.
    pub(super) fn subject(&self) -> &'a str {
        self.imports.paths.subject(self.file)
    }

    /// Where a slice of the file starts.
    pub fn offset(&self, piece: &str) -> usize {
        piece.as_ptr() as usize - self.text.as_ptr() as usize
    }

    pub fn range(&self, piece: &str) -> Range<usize> {
        self.offset(piece)..self.offset(piece) + piece.len()
    }

    /// The place of a slice of the file.
    pub fn place(&self, name: &'a str) -> Place<'a> {
        Place { file: self.file, offset: self.offset(name) as u32, name }
    }

    pub(super) fn slice(&self, span: Span) -> &'a str {
        let (start, end) = (self.base + span.start as usize, self.base + span.end as usize);
        self.text.get(start..end).unwrap_or(&self.text[..0])
    }

    /// The text between a string's quotes.
    pub(super) fn unquote(&self, span: Span) -> &'a str {
        self.slice(span.shrink(1))
    }

    /// Counts one level of the tree round `read`, and leaves what is too deep unread.
    pub(super) fn nested<T: Default>(&mut self, span: Span, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= DEEPEST {
            self.too_deep = Some(self.base + span.start as usize);
            return T::default();
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}
