//! Parses a file's programs and a template's expressions, and hands their trees to the reader.

use oxc_allocator::Allocator;
use oxc_ast::ast::{Expression, Program};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use super::positions::Positions;
use super::reader::Reader;
use super::{flow_types, nesting};
use crate::index::words::{is_identifier, is_word_byte};
use crate::scripts::graph::{Id, UNKNOWN};
use crate::scripts::json::Failure;
use crate::scripts::roles::{Purpose, Role};

/// How many places in one file can be mended, as each costs a parse.
const MOST_MENDED: usize = 500;

fn parse<'t>(arena: &'t Allocator, text: &'t str, dialect: SourceType) -> Result<Program<'t>, Failure> {
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    let parsed = Parser::new(arena, text, dialect).with_options(options).parse();
    if !parsed.panicked {
        return Ok(parsed.program);
    }
    let error = parsed.diagnostics.last();
    let label = error.and_then(|error| error.labels.iter().max_by_key(|label| label.offset()));
    Err(Failure {
        offset: label.map_or(0, |label| label.offset() as usize),
        reason: error.map_or("not valid script".into(), ToString::to_string),
    })
}

/// Gives the failure of the dialect that the file's name promises, if no dialect fits.
fn parse_any<'t>(arena: &'t Allocator, text: &'t str, extension: &str) -> Result<Program<'t>, Failure> {
    let [named, others @ ..] = match extension {
        "tsx" => [SourceType::tsx(), SourceType::ts(), SourceType::d_ts()],
        "ts" | "mts" | "cts" => [SourceType::ts(), SourceType::tsx(), SourceType::d_ts()],
        _ => [SourceType::jsx(), SourceType::tsx(), SourceType::cjs()],
    };
    let failure = match parse(arena, text, named) {
        Ok(program) => return Ok(program),
        Err(failure) => failure,
    };
    match others.iter().find_map(|&dialect| parse(arena, text, dialect).ok()) {
        Some(program) => Ok(program),
        None if !named.is_typescript() && flow_types::is_flow(text) => {
            parse_mended(arena, flow_types::stand_in(text), SourceType::tsx(), |text, it| {
                flow_types::blank(text, it.offset)
            })
        }
        None => parse_mended(arena, text.into(), named, blank_in_jsx_text).map_err(|_| failure),
    }
}

/// Compilers used to let a `>` stand in JSX text.
fn blank_in_jsx_text(text: &mut String, failure: &Failure) -> bool {
    let is_stray = failure.reason.contains("`&gt;`") && text.as_bytes().get(failure.offset) == Some(&b'>');
    if is_stray {
        text.replace_range(failure.offset..=failure.offset, " ");
    }
    is_stray
}

/// Parses a stand-in, in which `mend` blanks what the parser stops at, for as long as it can.
fn parse_mended<'t>(
    arena: &'t Allocator,
    mut stand_in: String,
    dialect: SourceType,
    mend: impl Fn(&mut String, &Failure) -> bool,
) -> Result<Program<'t>, Failure> {
    let mut trial = Allocator::default();
    for _ in 0..MOST_MENDED {
        trial.reset();
        if !parse(&trial, &stand_in, dialect).err().is_some_and(|failure| mend(&mut stand_in, &failure)) {
            break;
        }
    }
    parse(arena, arena.alloc_str(&stand_in), dialect)
}

impl<'a> Reader<'_, 'a> {
    /// Reads a program that is a slice of the file. Its declarations stay in scope.
    pub fn program(&mut self, piece: &'a str, extension: &str) -> Result<(), Failure> {
        self.program_as(piece, piece, extension)
    }

    /// As `program`, but parses a stand-in of the same length.
    pub fn program_as(&mut self, piece: &'a str, stand_in: &str, extension: &str) -> Result<(), Failure> {
        let base = self.offset(piece);
        let too_deep = |offset| Failure { offset, reason: "nested too deeply".into() };
        nesting::check(stand_in).map_err(|at| too_deep(base + at))?;
        let program = parse_any(self.arena, stand_in, extension)
            .map_err(|failure| Failure { offset: base + failure.offset, ..failure })?;
        nesting::check_chains(&program).map_err(|at| too_deep(base + at))?;
        self.base = base;
        self.roles.note(self.range(piece), Role::OwnName);
        Positions::new(self.roles, self.text, base, Purpose::default()).program(&program);
        self.with_symbols(&program, |reader| reader.top_level(&program.body));
        self.too_deep.map_or(Ok(()), |offset| Err(too_deep(offset)))
    }

    /// Reads a template's expression or statements. Where they are not script, it reads their paths.
    pub fn snippet(&mut self, piece: &'a str) -> Id {
        let piece = piece.trim();
        if piece.bytes().all(|byte| is_word_byte(byte) || byte == b'.') || !nesting::is_shallow(piece) {
            return self.chains(piece);
        }
        let (outer, scope, arena) = (self.base, self.open(), self.arena);
        self.base = self.offset(piece);
        let positions = Positions::new(self.roles, self.text, self.base, self.purpose);
        let whole =
            (!piece.contains(';')).then(|| Parser::new(arena, piece, SourceType::tsx()).parse_expression());
        let node = match whole {
            Some(Ok(expression)) if expression.span().size() as usize == piece.len() => {
                positions.expression(&expression);
                self.expression(&expression)
            }
            _ => match parse(arena, piece, SourceType::tsx()) {
                Ok(program) => {
                    positions.program(&program);
                    self.block(&program.body);
                    UNKNOWN
                }
                Err(_) => self.chains(piece),
            },
        };
        self.close(scope);
        self.base = outer;
        node
    }

    /// Declares the first of a template's patterns, such as `{ a, b }, index`, as holding a value.
    pub fn bind_snippet(&mut self, piece: &'a str, value: Id) {
        let piece = piece.trim();
        let piece = piece.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(piece);
        self.roles.note(self.range(piece), Role::OwnName);
        if is_identifier(piece) {
            let node = self.declare(piece);
            return self.graph.flow(value, node);
        }
        let (outer, arena) = (self.base, self.arena);
        let wrapped = arena.alloc_concat_strs_array(["(", piece, ")=>0"]);
        if nesting::is_shallow(wrapped)
            && let Ok(Expression::ArrowFunctionExpression(arrow)) =
                Parser::new(arena, wrapped, SourceType::ts()).parse_expression()
        {
            self.base = self.offset(piece).saturating_sub(1);
            if let Some(&first) = self.parameters(&arrow.params).first() {
                self.graph.assign(value, first);
            }
            self.base = outer;
        }
    }
}
