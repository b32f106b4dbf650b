//! Reads the paths, such as `a.b?.c`, in code that no parser here accepts.

use super::tokens::{Syntax, Token, Tokens};
use crate::flow::{Id, UNKNOWN, Written};
use crate::js::Reader;

/// Gives the value of the last path.
pub fn read<'a>(reader: &mut Reader<'_, 'a>, code: &'a str) -> Id {
    let (mut value, mut after_dot) = (UNKNOWN, false);
    let mut tokens = Tokens::new(code, Syntax::Script).peekable();
    while let Some(token) = tokens.next() {
        match token {
            Token::Word(name) if after_dot => {
                value = reader.graph.read(value, reader.place(name), Written::Member)
            }
            // A key or an argument's name is not a value.
            Token::Word(_) if matches!(tokens.peek(), Some(Token::Mark(":" | "="))) => value = UNKNOWN,
            Token::Word(name) => value = reader.look_up(name),
            Token::Mark("." | "?" | "!" | ")") => {}
            Token::Mark("(") if tokens.peek() == Some(&Token::Mark(")")) => {}
            _ => value = UNKNOWN,
        }
        after_dot = token == Token::Mark(".") && !after_dot;
    }
    value
}
