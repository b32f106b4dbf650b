//! Splits what has no one grammar: JSON with comments, snapshots, and the expressions of Ember and Knockout.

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

#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: if text.starts_with('\u{feff}') { 3 } else { 0 } }
    }

    fn skip_past(&mut self, end: &[u8]) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += memchr::memmem::find(rest, end).map_or(rest.len(), |at| at + end.len());
    }

    fn string(&mut self, quote: u8) -> Token<'a> {
        let bytes = self.text.as_bytes();
        let start = self.at + 1;
        let mut end = start;
        while let Some(skipped) = bytes.get(end..).and_then(|rest| memchr::memchr2(quote, b'\\', rest)) {
            end += skipped;
            if bytes[end] == quote {
                self.at = end + 1;
                return Token::Text(&self.text[start..end]);
            }
            end += 2;
        }
        self.at = bytes.len();
        Token::Text(&self.text[start..])
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let (start, rest) = (self.at, &self.text.as_bytes()[self.at..]);
            match *rest {
                [] => return None,
                [byte, ..] if byte <= b' ' => self.at += 1,
                [b'/', b'/', ..] => self.skip_past(b"\n"),
                [b'/', b'*', ..] => self.skip_past(b"*/"),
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
