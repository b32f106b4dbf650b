//! Refuses script that would take the parser, which recurses freely, past the end of the stack.
//!
//! The count is a byte scan that errs on the high side. Real code stays far below the limit.

use oxc_ast::ast::{Expression, Program, TSType};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use crate::index::words::is_word_byte;

/// How many operators, members or calls can follow one another. The parser loops over them, but others recurse.
const LONGEST_CHAIN: usize = 1500;

/// A bracket or a tag costs the parser several frames, and an operator about one.
const BRACKET: u32 = 4;
const LIMIT: u32 = 160 * BRACKET;

#[derive(Clone, Copy, PartialEq)]
enum Opened {
    Bracket,
    Tag,
    TypeArguments,
}

#[derive(Default)]
struct Depth {
    /// Each open level, with the depth at which it was opened and the `else`s before it.
    levels: Vec<(Opened, u32, u32)>,
    /// The depth at the start of this level.
    floor: u32,
    /// The operators of this statement or list item.
    run: u32,
    /// The length of the `else` chain, which outlasts semicolons.
    elses: u32,
}

impl Depth {
    fn open(&mut self, opened: Opened) {
        self.levels.push((opened, self.run, self.elses));
        self.floor += self.run + self.elses + BRACKET;
        (self.run, self.elses) = (0, 0);
    }

    fn is_in(&self, opened: Opened) -> bool {
        self.levels.last().is_some_and(|level| level.0 == opened)
    }

    fn close(&mut self) -> Option<Opened> {
        let (opened, run, elses) = self.levels.pop()?;
        self.floor -= run + elses + BRACKET;
        (self.run, self.elses) = (run, elses);
        Some(opened)
    }
}

/// The end of a string that closes on its line. An apostrophe in JSX text does not.
fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    loop {
        at += bytes
            .get(at..)?
            .iter()
            .position(|&byte| byte == bytes[start] || byte == b'\\' || byte == b'\n')?;
        match bytes[at] {
            b'\\' => at += 2,
            b'\n' => return None,
            _ => return Some(at),
        }
    }
}

/// Fails with the offset at which the nesting passes the limit.
pub fn check(text: &str) -> Result<(), usize> {
    let bytes = text.as_bytes();
    if bytes.len() < (LIMIT / BRACKET) as usize {
        return Ok(());
    }
    let mut depth = Depth::default();
    // Whether the last token can end an expression, so that a word after it starts a statement.
    let (mut at, mut ended, mut after_else, mut in_head) = (0, false, false, false);
    while let Some(&byte) = bytes.get(at) {
        if byte <= b' ' {
            at += bytes[at..].iter().take_while(|&&byte| byte <= b' ').count();
            continue;
        }
        let next = bytes.get(at + 1).copied().unwrap_or(0);
        let was_ended = std::mem::replace(&mut ended, false);
        match byte {
            _ if is_word_byte(byte) => {
                let length = bytes[at..].iter().take_while(|&&byte| is_word_byte(byte)).count();
                let word = &bytes[at..at + length];
                if was_ended && !matches!(word, b"else" | b"extends") {
                    depth.run = 0;
                }
                match word {
                    b"else" => depth.elses += 1,
                    b"if" | b"for" | b"while" | b"with" => {
                        depth.elses = if after_else { depth.elses } else { 0 };
                        (depth.run, in_head) = (depth.run + 1, true);
                    }
                    b"new" | b"typeof" | b"await" | b"void" | b"delete" | b"yield" | b"do" | b"keyof"
                    | b"async" | b"extends" | b"class" | b"readonly" => depth.run += 1,
                    _ => ended = true,
                }
                after_else = matches!(word, b"else");
                at += length - 1;
            }
            b'"' | b'\'' => (at, ended) = (string_end(bytes, at).unwrap_or(at), true),
            b'/' if next == b'/' => {
                at += memchr::memchr(b'\n', &bytes[at..]).unwrap_or(bytes.len());
                ended = was_ended;
            }
            b'/' if next == b'*' => {
                at += bytes[at..]
                    .windows(2)
                    .position(|pair| matches!(pair, b"*/"))
                    .map_or(0, |length| length + 1);
                ended = was_ended;
            }
            b'\\' => at += 1,
            b'(' | b'[' | b'{' => depth.open(Opened::Bracket),
            b')' | b']' | b'}' => {
                while depth.close().is_some_and(|opened| opened != Opened::Bracket) {}
                ended = !(byte == b')' && std::mem::take(&mut in_head));
            }
            b'<' if next == b'/' && depth.is_in(Opened::Tag) => _ = depth.close(),
            b'/' if next == b'>' && depth.is_in(Opened::Tag) => _ = depth.close(),
            b'<' if is_word_byte(next) || next == b'>' => {
                let is_tag = !was_ended || depth.is_in(Opened::Tag);
                depth.open(if is_tag { Opened::Tag } else { Opened::TypeArguments });
            }
            b'>' if depth.is_in(Opened::TypeArguments) => ended = depth.close().is_some(),
            b'>' if depth.is_in(Opened::Tag) && bytes[at - 1] != b'=' => depth.run = 0,
            b';' | b',' => {
                while byte == b';' && depth.is_in(Opened::TypeArguments) {
                    depth.close();
                }
                depth.run = 0;
            }
            // Between two operands these are read in a loop.
            b'+' | b'-' | b'|' | b'&' if was_ended => at += usize::from(next == byte),
            b'!' | b'~' | b'+' | b'-' | b'?' | b'=' | b':' | b'<' | b'@' => depth.run += 1,
            b'*' if next == b'*' => depth.run += 1,
            b'`' => ended = true,
            _ => {}
        }
        if depth.floor + depth.run + depth.elses > LIMIT {
            return Err(at.min(bytes.len()));
        }
        at += 1;
    }
    Ok(())
}

/// Whether a template's expression is safe to parse and to visit.
pub fn is_shallow(text: &str) -> bool {
    text.len() <= 2 * LONGEST_CHAIN && check(text).is_ok()
}

/// Fails with the offset of a chain that is too long to visit.
pub fn check_chains(program: &Program) -> Result<(), usize> {
    let mut chains = Chains::default();
    // Each link takes two bytes or more.
    if program.source_text.len() > 2 * LONGEST_CHAIN {
        chains.visit_program(program);
    }
    chains.too_long.map_or(Ok(()), Err)
}

#[derive(Default)]
struct Chains {
    length: usize,
    too_long: Option<usize>,
}

impl Chains {
    fn link(&mut self, span: Span, walk: impl FnOnce(&mut Self)) {
        if self.length >= LONGEST_CHAIN {
            self.too_long = Some(span.start as usize);
        } else if span.size() as usize > 2 * (LONGEST_CHAIN - self.length) {
            self.length += 1;
            walk(self);
            self.length -= 1;
        }
    }
}

impl<'t> Visit<'t> for Chains {
    fn visit_expression(&mut self, it: &Expression<'t>) {
        self.link(it.span(), |chains| walk::walk_expression(chains, it));
    }

    fn visit_ts_type(&mut self, it: &TSType<'t>) {
        self.link(it.span(), |chains| walk::walk_ts_type(chains, it));
    }
}
