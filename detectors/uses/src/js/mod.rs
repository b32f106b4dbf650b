//! Reads JavaScript and TypeScript into the graph.

mod calls;
mod classes;
mod components;
mod expressions;
mod forms;
mod keys;
mod known;
mod nesting;
mod patterns;
mod requests;
mod state;
mod statements;
mod types;

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::{SourceType, Span};
use rustc_hash::FxHashMap;

pub use forms::Control;

use crate::flow::{FOREIGN, Graph, Id, ObjectId, Origin, Place, Sort, UNKNOWN, Value};
use crate::other::chains;
use crate::project::paths::{self, Paths};
use crate::project::{EXPORTS, Failure};

/// How deep the reader follows a syntax tree.
const DEEPEST: u32 = 300;

/// The exports by which a template in another file reaches its component and that one's form.
pub const COMPONENT: &str = "<component>";
pub const FORM: &str = "<form>";

/// The state of reading one file, of which markup may hold many pieces of script.
pub struct Reader<'r, 'a> {
    pub graph: &'r mut Graph<'a>,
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
    /// Whether the file hands its inputs to a form library, which stores them by name.
    pub binds_inputs: bool,
    pub exports: ObjectId,
    paths: &'r Paths<'a>,
    /// Where in the file the piece being read starts.
    base: usize,
    returns: Id,
    /// Within the definition of a store, what its reducers get as `state`.
    store: Id,
    depth: u32,
    too_deep: Option<usize>,
    names: FxHashMap<&'a str, Id>,
    /// What each open scope's declarations hide.
    hidden: Vec<(&'a str, Option<Id>)>,
    free: FxHashMap<&'a str, Id>,
    /// The constants that hold a part of a URL.
    urls: FxHashMap<Id, String>,
    scratch: String,
    arena: &'r Allocator,
}

fn parse<'t>(arena: &'t Allocator, text: &'t str, source_type: SourceType) -> ParserReturn<'t> {
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        enable_ident_hashes: false,
        ..ParseOptions::default()
    };
    Parser::new(arena, text, source_type).with_options(options).parse()
}

/// Flow's annotations are near enough to TypeScript's for most files, but not for these.
fn is_flow(text: &str) -> bool {
    ["@flow", "@noflow", "{|", ": ?", "import typeof ", "import type ", "opaque type ", "declare export "]
        .iter()
        .any(|sign| text.contains(sign))
}

impl<'r, 'a> Reader<'r, 'a> {
    pub fn new(
        graph: &'r mut Graph<'a>,
        paths: &'r Paths<'a>,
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
            file,
            text,
            form,
            props,
            this: UNKNOWN,
            context: None,
            binds_inputs: false,
            exports,
            paths,
            base: 0,
            returns: UNKNOWN,
            store: UNKNOWN,
            depth: 0,
            too_deep: None,
            names: FxHashMap::with_capacity_and_hasher(32, Default::default()),
            hidden: Vec::new(),
            free: FxHashMap::default(),
            urls: FxHashMap::default(),
            scratch: String::new(),
            arena,
        }
    }

    /// Reads a program that is a slice of the file. Its declarations stay in scope.
    pub fn program(&mut self, piece: &'a str, extension: &str) -> Result<(), Failure> {
        self.program_as(piece, piece, extension)
    }

    /// As `program`, but parses a stand-in of the same length.
    pub fn program_as(&mut self, piece: &'a str, stand_in: &str, extension: &str) -> Result<(), Failure> {
        let base = self.offset(piece);
        let too_deep = |offset| Failure { offset, reason: "nested too deeply".into() };
        nesting::check(stand_in).map_err(|at| too_deep(base + at))?;
        let is_typed = matches!(extension, "ts" | "mts" | "cts" | "tsx");
        let dialects = match extension {
            "tsx" => [SourceType::tsx(), SourceType::ts(), SourceType::d_ts()],
            _ if is_typed => [SourceType::ts(), SourceType::tsx(), SourceType::d_ts()],
            _ => [SourceType::jsx(), SourceType::tsx(), SourceType::cjs()],
        };
        let mut failure = None;
        for dialect in dialects {
            let parsed = parse(self.arena, stand_in, dialect);
            if !parsed.panicked {
                self.base = base;
                self.top_level(&parsed.program.body);
                return self.too_deep.map_or(Ok(()), |offset| Err(too_deep(offset)));
            }
            failure = failure.or_else(|| {
                let error = parsed.diagnostics.last()?;
                let offset = base + error.labels.first().map_or(0, |label| label.offset() as usize);
                Some(Failure { offset, reason: error.to_string() })
            });
        }
        if !is_typed && is_flow(piece) {
            chains::read(self, piece);
            return Ok(());
        }
        Err(failure.unwrap_or(Failure { offset: base, reason: "not valid script".into() }))
    }

    /// Reads a template's expression or statements. Where they are not script, it reads their paths.
    pub fn snippet(&mut self, piece: &'a str) -> Id {
        let piece = piece.trim();
        if piece.bytes().all(|byte| crate::index::words::is_word_byte(byte) || byte == b'.')
            || nesting::check(piece).is_err()
        {
            return chains::read(self, piece);
        }
        let outer = self.base;
        self.base = self.offset(piece);
        let arena = self.arena;
        let whole =
            (!piece.contains(';')).then(|| Parser::new(arena, piece, SourceType::tsx()).parse_expression());
        let node = match whole {
            Some(Ok(expression)) if oxc_span::GetSpan::span(&expression).size() as usize == piece.len() => {
                self.expression(&expression)
            }
            _ => match parse(arena, piece, SourceType::tsx()) {
                parsed if parsed.panicked => chains::read(self, piece),
                parsed => {
                    self.block(&parsed.program.body);
                    UNKNOWN
                }
            },
        };
        self.base = outer;
        node
    }

    /// Declares the first of a template's patterns, such as `{ a, b }, index`, as holding a value.
    pub fn bind_snippet(&mut self, piece: &'a str, value: Id) {
        let piece = piece.trim();
        let piece = piece.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(piece);
        if crate::index::words::is_identifier(piece) {
            let node = self.declare(piece);
            return self.graph.flow(value, node);
        }
        let (outer, arena) = (self.base, self.arena);
        let wrapped = arena.alloc_concat_strs_array(["(", piece, ")=>0"]);
        if nesting::check(wrapped).is_ok()
            && let Ok(oxc_ast::ast::Expression::ArrowFunctionExpression(arrow)) =
                Parser::new(arena, wrapped, SourceType::ts()).parse_expression()
        {
            self.base = self.offset(piece).saturating_sub(1);
            if let Some(&first) = self.parameters(&arrow.params).first() {
                self.graph.assign(value, first);
            }
            self.base = outer;
        }
    }

    /// Where a slice of the file starts.
    pub fn offset(&self, piece: &str) -> usize {
        piece.as_ptr() as usize - self.text.as_ptr() as usize
    }

    /// The place of a slice of the file.
    pub fn place(&self, name: &'a str) -> Place<'a> {
        Place { file: self.file, offset: self.offset(name) as u32, name }
    }

    fn slice(&self, span: Span) -> &'a str {
        let (start, end) = (self.base + span.start as usize, self.base + span.end as usize);
        self.text.get(start..end).unwrap_or(&self.text[..0])
    }

    /// The text between a string's quotes.
    fn unquote(&self, span: Span) -> &'a str {
        self.slice(span.shrink(1))
    }

    /// Counts one level of the tree round `read`, and leaves what is too deep unread.
    fn nested<T: Default>(&mut self, span: Span, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= DEEPEST {
            self.too_deep = Some(self.base + span.start as usize);
            return T::default();
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Opens a scope, for `close` to end.
    pub fn open(&self) -> usize {
        self.hidden.len()
    }

    pub fn close(&mut self, scope: usize) {
        for (name, hidden) in self.hidden.drain(scope.min(self.hidden.len())..).rev() {
            match hidden {
                Some(node) => self.names.insert(name, node),
                None => self.names.remove(name),
            };
        }
    }

    pub fn alias(&mut self, name: &'a str, node: Id) {
        self.hidden.push((name, self.names.insert(name, node)));
    }

    pub fn declare(&mut self, name: &'a str) -> Id {
        let node = self.graph.local(name);
        self.alias(name, node);
        node
    }

    pub fn declared(&self, name: &str) -> Option<Id> {
        self.names.get(name).copied()
    }

    /// What a name stands for here.
    pub fn look_up(&mut self, name: &'a str) -> Id {
        // Svelte reads a store as `$store`.
        if let Some(node) = self.declared(name).or_else(|| self.declared(name.strip_prefix('$')?)) {
            return node;
        }
        match (name, self.context) {
            ("undefined" | "null", _) => crate::flow::EMPTY,
            (
                "document" | "window" | "navigator" | "location" | "process" | "console" | "globalThis",
                None,
            ) => FOREIGN,
            ("this", _) => self.this,
            ("$props" | "$$props", _) => self.props,
            (_, Some(context)) => self.graph.read(context, self.place(name), crate::flow::Written::Mentioned),
            (_, None) => self.free(name),
        }
    }

    /// The node of a name that the file does not declare.
    pub fn free(&mut self, name: &'a str) -> Id {
        *self.free.entry(name).or_insert_with(|| self.graph.node(name, Origin::Free))
    }

    /// The exports of the file that an import names, or a node for a package.
    pub fn import(&mut self, specifier: &'a str) -> Id {
        const FORM_LIBRARIES: [&str; 7] =
            ["formik", "hook-form", "redux-form", "final-form", "vee-validate", "felte", "formsy"];
        let is_style = matches!(paths::extension(specifier), "css" | "scss" | "sass" | "less");
        match self.paths.resolve(self.file, specifier).filter(|_| !is_style) {
            Some(file) => self.graph.module(file),
            None if is_style => FOREIGN,
            None => {
                self.binds_inputs |= FORM_LIBRARIES.iter().any(|library| specifier.contains(library));
                self.graph.node("", Origin::Package)
            }
        }
    }

    /// The exports of the script that a template file belongs to.
    pub fn companion(&mut self) -> Option<Id> {
        self.paths.companion(self.file).map(|file| self.graph.module(file))
    }
}
