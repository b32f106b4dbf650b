//! A tokenizer that is good enough for JSON and for the declarations of most languages.

use crate::index::words::is_word_byte;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A name, a keyword or a number.
    Word(&'a str),
    /// What is between a string's quotes.
    Text(&'a str),
    /// Any other byte, as a slice of the source.
    Mark(&'a str),
}

impl<'a> Token<'a> {
    pub fn slice(self) -> &'a str {
        let (Self::Word(slice) | Self::Text(slice) | Self::Mark(slice)) = self;
        slice
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// `//` and `/* */`, and three kinds of quote.
    Script,
    /// As `Script`, but `'` quotes one character or nothing, and `"""` quotes many lines.
    Compiled,
    /// `#`, triple quotes, and the ends of lines as marks.
    Python,
}

#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a str,
    at: usize,
    syntax: Syntax,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, syntax: Syntax) -> Self {
        Self { text, at: if text.starts_with('\u{feff}') { 3 } else { 0 }, syntax }
    }

    fn skip_past(&mut self, end: &[u8]) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += memchr::memmem::find(rest, end).map_or(rest.len(), |at| at + end.len());
    }

    fn string(&mut self, quote: u8) -> Token<'a> {
        let bytes = self.text.as_bytes();
        let is_triple = self.syntax != Syntax::Script && bytes[self.at..].starts_with(&[quote; 3]);
        let width = if is_triple { 3 } else { 1 };
        let start = self.at + width;
        let mut end = start;
        while let Some(skipped) = bytes.get(end..).and_then(|rest| memchr::memchr2(quote, b'\\', rest)) {
            end += skipped;
            if bytes[end..].starts_with(&[quote; 3][..width]) {
                self.at = end + width;
                return Token::Text(&self.text[start..end]);
            }
            end +=
                if bytes[end] == b'\\' && (quote != b'`' || self.syntax == Syntax::Script) { 2 } else { 1 };
        }
        self.at = bytes.len();
        Token::Text(&self.text[start..])
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let is_python = self.syntax == Syntax::Python;
        loop {
            let (start, rest) = (self.at, &self.text.as_bytes()[self.at..]);
            match *rest {
                [] => return None,
                [byte, ..] if byte <= b' ' && !(is_python && byte == b'\n') => self.at += 1,
                [b'#', ..] if is_python => self.at += memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'/', ..] if !is_python => self.skip_past(b"\n"),
                [b'/', b'*', ..] if !is_python => self.skip_past(b"*/"),
                [b'\'', ..] if self.syntax == Syntax::Compiled => {
                    let length = match rest {
                        [_, b'\\', _, b'\'', ..] => 4,
                        [_, _, b'\'', ..] => 3,
                        _ => 1,
                    };
                    self.at += length;
                }
                [quote @ (b'"' | b'\'' | b'`'), ..] => return Some(self.string(quote)),
                [byte, ..] if is_word_byte(byte) => {
                    self.at += rest.iter().take_while(|&&byte| is_word_byte(byte)).count();
                    return Some(Token::Word(&self.text[start..self.at]));
                }
                _ => {
                    self.at += 1;
                    return Some(Token::Mark(&self.text[start..self.at]));
                }
            }
        }
    }
}
