//! Reads Python's expressions. Operators do not matter here, so there is no precedence.

use super::{Line, Python, bracketed, split};
use crate::flow::{BOOLEAN, EMPTY, Id, NUMBER, Origin, Owner, STRING, Sort, UNKNOWN, Value, Written};
use crate::index::routes::{self, HOLE};
use crate::index::words;
use crate::other::json;
use crate::other::tokens::{Syntax, Token, Tokens};

fn is_keyword(word: &str) -> bool {
    matches!(word, "if" | "else" | "elif" | "while" | "and" | "or" | "not" | "in" | "is" | "await" | "assert")
        || matches!(word, "del" | "raise" | "lambda" | "for" | "async" | "except" | "as")
}

/// A URL as its strings spell it, with holes for the rest.
fn spell(argument: Line) -> String {
    let mut url = String::new();
    for token in argument {
        let Token::Text(text) = token else {
            url.push(HOLE);
            continue;
        };
        for (at, part) in text.split(['{', '}']).enumerate() {
            url.push_str(&if at % 2 == 0 { part.replace("%s", "\0") } else { HOLE.into() });
        }
    }
    url
}

impl<'a> Python<'_, '_, 'a> {
    /// Reads every operand, and gives the first, which is the value of `a or b` and `a if b else c`.
    pub(super) fn expression(&mut self, mut line: Line<'_, 'a>) -> Id {
        let mut first = None;
        while let Some(&token) = line.first() {
            let (value, rest) = match (token, line.get(1)) {
                (Token::Mark(open @ ("(" | "[" | "{")), _) => {
                    let (inside, rest) = bracketed(line);
                    (self.collection(open, inside), rest)
                }
                (Token::Word("f" | "F" | "rf" | "fr"), Some(Token::Text(text))) => {
                    (self.formatted(text), &line[2..])
                }
                (Token::Text(key), Some(Token::Word("in"))) => {
                    let (of, rest) = self.operand(&line[2..]);
                    self.reader.graph.read(of, self.reader.place(key), Written::Mentioned);
                    (BOOLEAN, rest)
                }
                (Token::Text(text), _) => {
                    json::read_embedded(self.reader.graph, self.reader.file, self.reader.text, text);
                    (STRING, &line[1..])
                }
                (Token::Word(word), _) if !is_keyword(word) => (self.word(word), &line[1..]),
                _ => {
                    line = &line[1..];
                    continue;
                }
            };
            let (value, rest) = self.trailers(value, rest);
            (first, line) = (first.or(Some(value)), rest);
        }
        first.unwrap_or(EMPTY)
    }

    fn operand<'l>(&mut self, line: Line<'l, 'a>) -> (Id, Line<'l, 'a>) {
        let [Token::Word(word), rest @ ..] = line else { return (UNKNOWN, line) };
        let value = self.word(word);
        self.trailers(value, rest)
    }

    fn word(&mut self, word: &'a str) -> Id {
        match word {
            "True" | "False" => BOOLEAN,
            "None" => EMPTY,
            _ if !words::is_identifier(word) => NUMBER,
            _ => self.reader.declared(word).unwrap_or_else(|| self.reader.free(word)),
        }
    }

    fn formatted(&mut self, text: &'a str) -> Id {
        if self.strings == 0 {
            self.strings += 1;
            for part in text.split('{').skip(1).filter_map(|part| part.split(['}', '!']).next()) {
                let tokens: Vec<_> = Tokens::new(part, Syntax::Python).take(64).collect();
                self.expression(&tokens);
            }
            self.strings -= 1;
        }
        STRING
    }

    /// Attributes, subscripts and calls.
    fn trailers<'l>(&mut self, mut value: Id, mut line: Line<'l, 'a>) -> (Id, Line<'l, 'a>) {
        loop {
            (value, line) = match *line {
                [Token::Mark("."), Token::Word(name), Token::Mark("("), ..] => {
                    let (arguments, rest) = bracketed(&line[2..]);
                    (self.method(value, name, arguments), rest)
                }
                [Token::Mark("."), Token::Word(name), ..] => {
                    (self.reader.graph.read(value, self.reader.place(name), Written::Attribute), &line[2..])
                }
                [Token::Mark("["), Token::Text(key), Token::Mark("]"), ..] => {
                    (self.reader.graph.read(value, self.reader.place(key), Written::Quoted), &line[3..])
                }
                [Token::Mark("["), ..] => {
                    let (index, rest) = bracketed(line);
                    self.expression(index);
                    (value, rest)
                }
                [Token::Mark("("), ..] => {
                    let (arguments, rest) = bracketed(line);
                    (self.call(value, arguments), rest)
                }
                _ => return (value, line),
            };
        }
    }

    fn method(&mut self, receiver: Id, name: &'a str, arguments: Line<'_, 'a>) -> Id {
        match (name, arguments) {
            ("get" | "pop" | "setdefault", [Token::Text(key), default @ ..]) if !key.contains('/') => {
                self.expression(default);
                self.reader.graph.read(receiver, self.reader.place(key), Written::Quoted)
            }
            ("json", []) => self.reader.graph.member(receiver, "body"),
            ("copy" | "values" | "items" | "dict" | "model_dump", []) => receiver,
            ("loads" | "dumps" | "deepcopy", _) => self.expression(arguments),
            ("model_validate" | "parse_obj" | "from_dict", _) => {
                let data = self.expression(arguments);
                self.reader.graph.cast(data, receiver)
            }
            _ => {
                let callee = self.reader.graph.member(receiver, name);
                self.call(callee, arguments)
            }
        }
    }

    fn call(&mut self, callee: Id, arguments: Line<'_, 'a>) -> Id {
        self.reader.graph.at_mut(callee).called = true;
        let (index, name) = (self.reader.graph.index, self.reader.graph.at(callee).name);
        if split(arguments, "for").len() > 1
            || matches!(name, "list" | "sorted" | "reversed" | "enumerate" | "next")
        {
            return self.collection("(", arguments);
        }
        // The keywords of a model's constructor are its fields.
        let is_model = name == "dict" || words::is_capitalised(name);
        let keywords = self.reader.graph.new_object(
            if is_model { Sort::Literal } else { Sort::Own },
            name,
            self.reader.file,
        );
        let (parts, mut positional) = (split(arguments, ","), Vec::new());
        for &part in &parts {
            match *part {
                [Token::Word(keyword), Token::Mark("="), ref value @ ..] => {
                    let value = self.expression(value);
                    self.reader.graph.site(
                        self.reader.place(keyword),
                        Owner::Object(keywords),
                        Written::Attribute,
                    );
                    self.reader.graph.add_slot(keywords, keyword, value);
                }
                [Token::Mark("*"), Token::Mark("*"), ..] => {
                    let base = self.expression(part);
                    self.reader.graph.object_mut(keywords).bases.push(base);
                }
                _ => positional.push(self.expression(part)),
            }
        }
        let graph = &mut *self.reader.graph;
        let method = routes::method(name).filter(|_| matches!(graph.at(callee).origin, Origin::Member(_)));
        if let Some(operation) =
            method.and_then(|method| routes::find(&index.routes, &spell(parts[0]), &[method]))
        {
            let operation = &index.api.operations[operation];
            let (body, options) = (graph.shapes(&operation.takes, Value::Shape), graph.object(keywords));
            graph.agree(options.property("json").or(options.property("data")).unwrap_or(UNKNOWN), body);
            return graph.shapes(&operation.returns, Value::Reply);
        }
        let made = graph.object(keywords).node;
        if name == "dict" {
            return made;
        } else if is_model {
            graph.agree(made, callee);
        }
        graph.call(callee, &positional)
    }

    /// A dict, a list, a tuple or a comprehension.
    fn collection(&mut self, open: &str, inside: Line<'_, 'a>) -> Id {
        let (scope, loops) = (self.reader.open(), split(inside, "for"));
        loops[1..].iter().for_each(|header| self.each(header));
        let items = split(loops[0], ",");
        let value = if open == "{" {
            self.dict(&items)
        } else {
            let values: Vec<_> = items.iter().map(|item| self.expression(item)).collect();
            values[1..]
                .iter()
                .filter(|_| open == "[")
                .for_each(|&value| self.reader.graph.agree(value, values[0]));
            values[0]
        };
        self.reader.close(scope);
        value
    }

    fn dict(&mut self, items: &[Line<'_, 'a>]) -> Id {
        let object = self.reader.graph.new_object(Sort::Literal, "", self.reader.file);
        for &item in items {
            if let [Token::Text(key), Token::Mark(":"), value @ ..] = item {
                let value = self.expression(value);
                self.reader.graph.site(self.reader.place(key), Owner::Object(object), Written::Quoted);
                self.reader.graph.add_slot(object, key, value);
            } else {
                let base = self.expression(item);
                if item.first() == Some(&Token::Mark("*")) {
                    self.reader.graph.object_mut(object).bases.push(base);
                }
            }
        }
        self.reader.graph.object(object).node
    }
}
