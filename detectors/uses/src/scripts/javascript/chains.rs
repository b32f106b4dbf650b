//! Reads the paths, such as `a.b?.c`, in a template's expression that is not script.

use super::reader::Reader;
use crate::scripts::graph::{Id, UNKNOWN, Written};
use crate::scripts::roles::Role;
use crate::scripts::tokens::{Token, Tokens};

impl<'a> Reader<'_, 'a> {
    /// Gives the value of the last path.
    pub fn chains(&mut self, code: &'a str) -> Id {
        self.roles.note(self.range(code), Role::OwnName);
        let (mut value, mut after_dot, mut purpose) = (UNKNOWN, false, self.purpose);
        let mut tokens = Tokens::new(code).peekable();
        while let Some(token) = tokens.next() {
            match token {
                Token::Word(name) if after_dot => {
                    self.roles.note(self.range(name), Role::Member);
                    value = self.graph.read(value, self.place(name), Written::Member)
                }
                // A key or an argument's name is not a value.
                Token::Word(name) if matches!(tokens.peek(), Some(Token::Mark(":" | "="))) => {
                    self.roles.note(self.range(name), Role::Member);
                    value = UNKNOWN;
                }
                Token::Word(name) => value = self.look_up(name),
                Token::Text(text) => {
                    self.roles.note_string(self.text, self.range(text), purpose);
                    value = UNKNOWN;
                }
                Token::Mark("." | "?" | "!" | ")") => {}
                Token::Mark("(") if tokens.peek() == Some(&Token::Mark(")")) => {}
                Token::Mark(_) => value = UNKNOWN,
            }
            if let Token::Word(name) = token {
                purpose.name = name;
            }
            after_dot = token == Token::Mark(".") && !after_dot;
        }
        value
    }
}
