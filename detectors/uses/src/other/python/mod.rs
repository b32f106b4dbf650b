//! Reads Python's statements: models, functions and assignments.

mod expressions;

use super::tokens::{Syntax, Token, Tokens};
use crate::flow::{Id, ObjectId, Origin, Owner, Sort, UNKNOWN, Written};
use crate::js::Reader;
use crate::project::Failure;

/// Python itself allows 200 levels of brackets.
const DEEPEST: usize = 200;

/// An open `class` or `def`.
#[derive(Clone, Copy)]
struct Block {
    indent: usize,
    scope: usize,
    class: Option<ObjectId>,
    returns: Id,
}

struct Python<'p, 'r, 'a> {
    reader: &'p mut Reader<'r, 'a>,
    blocks: Vec<Block>,
    /// How many f-strings are open.
    strings: u8,
}

type Line<'l, 'a> = &'l [Token<'a>];

/// The parts of a line between the marks or keywords that are outside its brackets.
fn split<'l, 'a>(line: Line<'l, 'a>, separator: &str) -> Vec<Line<'l, 'a>> {
    let mut depth = 0;
    let parts = line.split(|token| {
        match token {
            Token::Mark("(" | "[" | "{") => depth += 1,
            Token::Mark(")" | "]" | "}") => depth -= 1,
            _ => {}
        }
        depth == 0 && token.slice() == separator && !matches!(token, Token::Text(_))
    });
    parts.collect()
}

/// What is inside the bracket that starts a line, and what follows it.
fn bracketed<'l, 'a>(line: Line<'l, 'a>) -> (Line<'l, 'a>, Line<'l, 'a>) {
    let mut depth = 0;
    let end = line.iter().position(|token| {
        depth += i32::from(matches!(token, Token::Mark("(" | "[" | "{")));
        depth -= i32::from(matches!(token, Token::Mark(")" | "]" | "}")));
        depth == 0
    });
    end.filter(|&end| end > 0).map_or((&[], &[]), |end| (&line[1..end], &line[end + 1..]))
}

pub fn read(reader: &mut Reader) -> Result<(), Failure> {
    let text = reader.text;
    let mut python = Python { reader, blocks: Vec::new(), strings: 0 };
    let (mut line, mut depth) = (Vec::new(), 0);
    for token in Tokens::new(text, Syntax::Python) {
        let fail =
            |reason: &str| Failure { offset: python.reader.offset(token.slice()), reason: reason.into() };
        match token {
            Token::Mark("\n") if line.last() == Some(&Token::Mark("\\")) => _ = line.pop(),
            Token::Mark("\n") if depth == 0 => {
                python.line(&line);
                line.clear();
            }
            Token::Mark("\n") => {}
            Token::Mark("(" | "[" | "{") if depth == DEEPEST => return Err(fail("nested too deeply")),
            Token::Mark(")" | "]" | "}") if depth == 0 => return Err(fail("a bracket closes nothing")),
            _ => {
                depth += usize::from(matches!(token, Token::Mark("(" | "[" | "{")));
                depth -= usize::from(matches!(token, Token::Mark(")" | "]" | "}")));
                line.push(token);
            }
        }
    }
    python.line(&line);
    if depth > 0 {
        Err(Failure { offset: text.len(), reason: "a bracket is not closed".into() })
    } else {
        Ok(())
    }
}

impl<'a> Python<'_, '_, 'a> {
    fn line(&mut self, line: Line<'_, 'a>) {
        let Some(first) = line.first() else { return };
        let before = &self.reader.text[..self.reader.offset(first.slice())];
        let indent = before.bytes().rev().take_while(|&byte| byte != b'\n').count();
        while let Some(block) = self.blocks.pop_if(|block| block.indent >= indent) {
            self.reader.close(block.scope);
        }
        let line = line.strip_prefix(&[Token::Word("async")]).unwrap_or(line);
        match line {
            [Token::Word("class"), Token::Word(name), rest @ ..] => self.class(name, rest, indent),
            [Token::Word("def"), Token::Word(name), rest @ ..] => self.function(name, rest, indent),
            [Token::Word("import" | "from"), ..] => {}
            [Token::Word("return" | "yield"), rest @ ..] => {
                let (value, returns) =
                    (self.expression(rest), self.blocks.last().map_or(UNKNOWN, |it| it.returns));
                self.reader.graph.assign(value, returns);
            }
            [Token::Word("for"), rest @ ..] => {
                let parts = split(rest, ":");
                self.each(parts[0]);
                parts[1..].iter().for_each(|body| _ = self.expression(body));
            }
            [Token::Word("with"), rest @ ..] => {
                let parts = split(rest, "as");
                let value = self.expression(parts[0]);
                if let Some([Token::Word(name), ..]) = parts.get(1) {
                    self.define(name, value, UNKNOWN);
                }
            }
            _ => self.assignment(line),
        }
    }

    /// Binds `item in items`. Of several names, as with `enumerate`, the last is the item.
    fn each(&mut self, header: Line<'_, 'a>) {
        let parts = split(header, "in");
        let items = parts[1..].iter().map(|part| self.expression(part)).collect::<Vec<_>>();
        let item = parts[0].iter().rev().find(|token| matches!(token, Token::Word(_)));
        if let (Some(item), Some(&items)) = (item, items.first()) {
            let node = self.reader.declare(item.slice());
            self.reader.graph.flow(items, node);
        }
    }

    fn define(&mut self, name: &'a str, value: Id, declared: Id) -> Id {
        let node = self.reader.declare(name);
        self.reader.graph.declare_type(node, declared);
        self.reader.name_literal(value, name);
        self.reader.graph.assign(value, node);
        match self.blocks.last() {
            None => self.reader.graph.add_property(self.reader.exports, name, node),
            Some(block) => {
                block.class.into_iter().for_each(|class| self.reader.graph.add_property(class, name, value))
            }
        }
        node
    }

    fn class(&mut self, name: &'a str, rest: Line<'_, 'a>, indent: usize) {
        let class = self.reader.graph.new_object(Sort::Class, name, self.reader.file);
        for base in split(bracketed(rest).0, ",").into_iter().filter(|base| !base.is_empty()) {
            let base = self.expression(base);
            self.reader.graph.object_mut(class).bases.push(base);
        }
        self.define(name, self.reader.graph.object(class).node, UNKNOWN);
        self.blocks.push(Block { indent, scope: self.reader.open(), class: Some(class), returns: UNKNOWN });
    }

    fn function(&mut self, name: &'a str, rest: Line<'_, 'a>, indent: usize) {
        let (parameters, after) = bracketed(rest);
        let class = self.blocks.last().and_then(|block| block.class);
        let (mut named, mut nodes) = (Vec::new(), Vec::new());
        for parameter in split(parameters, ",") {
            match (split(parameter, "=")[0], class) {
                (&[Token::Word(this @ ("self" | "cls"))], Some(class)) => {
                    named.push((this, self.reader.graph.object(class).node));
                }
                (&[Token::Word(name), ref annotation @ ..], _) => {
                    let (node, declared) =
                        (self.reader.graph.node(name, Origin::Parameter), self.annotation(annotation));
                    self.reader.graph.declare_type(node, declared);
                    named.push((name, node));
                    nodes.push(node);
                }
                _ => {}
            }
        }
        let (returns, declared) = (self.reader.graph.local(name), self.annotation(after));
        self.reader.graph.declare_type(returns, declared);
        let function = self.reader.graph.function(&nodes, returns);
        self.define(name, function, UNKNOWN);
        self.blocks.push(Block { indent, scope: self.reader.open(), class: None, returns });
        named.into_iter().for_each(|(name, node)| self.reader.alias(name, node));
    }

    /// The class that an annotation names: `Article` of `Optional[list["Article"]]`.
    fn annotation(&mut self, annotation: Line<'_, 'a>) -> Id {
        let mut names = annotation.iter().rev().filter(|token| !matches!(token, Token::Mark(_)));
        match names.find(|token| token.slice() != "None").map(|token| token.slice()) {
            Some("str") => crate::flow::STRING,
            Some("int" | "float") => crate::flow::NUMBER,
            Some("bool") => crate::flow::BOOLEAN,
            Some("Any" | "Dict" | "List") | None => UNKNOWN,
            Some(name) if crate::index::words::is_capitalised(name) => self.reader.look_up(name),
            Some(_) => UNKNOWN,
        }
    }

    fn assignment(&mut self, line: Line<'_, 'a>) {
        let (target, right) = match split(line, "=")[..] {
            [target, right] if !matches!(target.last(), Some(Token::Mark(mark)) if *mark != "]") => {
                (target, right)
            }
            [target @ [Token::Word(_), Token::Mark(":"), _, ..]] if self.class_here().is_some() => {
                (target, &[][..])
            }
            _ => {
                self.expression(line);
                return;
            }
        };
        match (target, self.class_here()) {
            (&[Token::Word(name)] | &[Token::Word(name), Token::Mark(":"), ..], Some(class)) => {
                self.field(class, name, &target[1..], right);
            }
            (&[Token::Word(name)] | &[Token::Word(name), Token::Mark(":"), ..], None) => {
                let (value, declared) = (self.expression(right), self.annotation(&target[1..]));
                self.define(name, value, declared);
            }
            _ => {
                let (value, target) = (self.expression(right), self.expression(target));
                self.reader.graph.store(value, target);
            }
        }
    }

    fn class_here(&self) -> Option<ObjectId> {
        self.blocks.last()?.class
    }

    /// A model's field, whose wire name is its own unless an alias gives another.
    fn field(&mut self, class: ObjectId, name: &'a str, annotation: Line<'_, 'a>, value: Line<'_, 'a>) {
        let alias = value.windows(3).find_map(|window| match *window {
            [Token::Word(option), Token::Mark("="), Token::Text(alias)]
                if option.ends_with("alias") || matches!(option, "data_key" | "field_name") =>
            {
                Some(alias)
            }
            _ => None,
        });
        self.expression(value);
        let (wire_name, declared) = (alias.unwrap_or(name), self.annotation(annotation));
        let written = if alias.is_some() { Written::Quoted } else { Written::Key };
        self.reader.graph.site(self.reader.place(wire_name), Owner::Object(class), written);
        self.reader.graph.add_property(class, wire_name, declared);
        if alias.is_some() {
            self.reader.graph.aliased.insert(name);
        }
        // A table's column keeps its name whatever the API calls it.
        if matches!(value.first(), Some(Token::Word("models" | "db" | "Column" | "mapped_column"))) {
            self.reader.graph.object_mut(class).sort = Sort::Own;
        }
    }
}
