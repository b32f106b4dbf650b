//! Calls that send a request to the API.

use oxc_ast::ast::*;

use super::invocation::Invocation;
use super::reader::Reader;
use crate::index::Callee;
use crate::index::routes::{self, HOLE};
use crate::scripts::graph::{Id, Object, UNKNOWN, Value};

const LONGEST_URL: usize = 300;

/// The keys that mark an object as a request's options, not its body.
fn is_option(key: &str) -> bool {
    matches!(key, "method" | "headers" | "credentials" | "signal" | "params" | "withCredentials" | "baseURL")
}

impl<'a> Reader<'_, 'a> {
    /// Spells out a string expression, with holes for what is computed.
    fn spell(&self, expression: &Expression, url: &mut String, depth: u8) {
        let known = |node: Option<Id>| node.and_then(|node| self.urls.get(&node));
        match expression {
            _ if depth > 12 || url.len() > LONGEST_URL => url.push(HOLE),
            Expression::StringLiteral(text) if text.value.len() < LONGEST_URL => url.push_str(&text.value),
            Expression::TemplateLiteral(template) if (template.span.size() as usize) < LONGEST_URL => {
                for (at, text) in template.quasis.iter().enumerate() {
                    url.push_str(&text.value.raw);
                    template
                        .expressions
                        .get(at)
                        .into_iter()
                        .for_each(|part| self.spell(part, url, depth + 1));
                }
            }
            Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
                self.spell(&sum.left, url, depth + 1);
                self.spell(&sum.right, url, depth + 1);
            }
            Expression::Identifier(name) => {
                url.push_str(known(self.known(name)).map_or("\0", String::as_str))
            }
            Expression::StaticMemberExpression(it) if matches!(it.object, Expression::ThisExpression(_)) => {
                let member = self.graph.known_member(self.this, self.slice(it.property.span));
                url.push_str(known(member).map_or("\0", String::as_str));
            }
            _ => url.push(HOLE),
        }
    }

    fn url(&self, expression: &Expression) -> Option<String> {
        let mut url = String::new();
        self.spell(expression, &mut url, 0);
        url.bytes().any(|byte| byte.is_ascii_alphabetic()).then_some(url)
    }

    pub(super) fn remember_url(&mut self, node: Id, value: &Expression) {
        use Expression::{BinaryExpression, StringLiteral, TemplateLiteral};
        if matches!(value, StringLiteral(_) | TemplateLiteral(_) | BinaryExpression(_))
            && let Some(url) = self.url(value).filter(|url| url.contains('/'))
        {
            self.urls.insert(node, url);
        }
    }

    /// The operation that a call's URL and method name.
    fn addressed(&self, call: &Invocation, Callee { method, is_client, .. }: Callee) -> Option<usize> {
        let is_on_client = || call.receiver.is_some_and(|of| routes::is_client(self.graph.at(of).name));
        // `api.invoke("PUT", url)`
        let is_given_method = || {
            call.syntax.len() > 1
                && self.first_string(call).is_some_and(|it| it.len() < 7 && routes::method(it).is_some())
        };
        let is_client = is_client || (method.is_some() || is_given_method()) && is_on_client();
        if method.is_none() && !is_client {
            return None;
        }
        self.operation(call.syntax.iter().take(3).filter_map(Argument::as_expression), method, is_client)
    }

    /// The operation that some arguments name, each a URL, a method or a request's options.
    fn operation<'e, 't: 'e>(
        &self,
        arguments: impl Iterator<Item = &'e Expression<'t>>,
        mut method: Option<&'static str>,
        is_client: bool,
    ) -> Option<usize> {
        let (mut urls, mut has_body) = (Vec::new(), false);
        for argument in arguments {
            let mut note = |value: &Expression| match self.url(value) {
                Some(text) if routes::method(&text).is_some() => method = routes::method(&text),
                Some(text) if is_client || text.contains('/') => urls.push(text),
                _ => {}
            };
            match argument {
                Expression::ObjectExpression(options) => {
                    for (key, value) in Self::named(options) {
                        has_body |= matches!(key, "body" | "data");
                        if matches!(key, "url" | "path" | "method" | "endpoint" | "type") {
                            note(value);
                        }
                    }
                }
                _ => note(argument),
            }
        }
        let guesses: &[&str] = if has_body { &["post", "put", "patch"] } else { &["get", "post", "put"] };
        let methods = method.as_ref().map_or(guesses, std::slice::from_ref);
        urls.iter().find_map(|url| routes::find(&self.graph.index.routes, url, methods))
    }

    /// RTK Query's `build.query({ query: () => url, transformResponse })`.
    pub(super) fn endpoint(&mut self, call: &Invocation) -> Option<Id> {
        let Argument::ObjectExpression(syntax) = call.syntax.first()? else { return None };
        let Expression::ArrowFunctionExpression(query) = Self::named(syntax).find(|it| it.0 == "query")?.1
        else {
            return None;
        };
        let operation = self.operation(query.body.as_expression().into_iter(), None, true)?;
        let (operation, options) = (
            &self.graph.index.api.operations[operation],
            self.graph.object(self.graph.literal(call.argument(0))?),
        );
        let (query, transform) = (options.property("query")?, options.property("transformResponse"));
        let (request, body) =
            (self.graph.call(query, &[]), self.graph.shapes(&operation.takes, Value::Shape));
        let (sent, reply) =
            (self.graph.member(request, "body"), self.graph.shapes(&operation.returns, Value::Shape));
        self.graph.agree(sent, body);
        Some(self.graph.call(transform.unwrap_or(UNKNOWN), &[reply]))
    }

    /// The reply, if a call is a request. What it sends is tied to the operation's body.
    pub(super) fn request(&mut self, call: &Invocation<'_, '_, 'a>) -> Option<Id> {
        let index = self.graph.index;
        let callee = index.callee(call.name);
        let addressed = self.addressed(call, callee);
        let operation = addressed.or(callee.operation)?;
        let operation = &index.api.operations[operation];
        let reply = self.graph.shapes(&operation.returns, Value::Reply);
        if addressed.is_none() {
            for literal in call.arguments.iter().filter_map(|&it| self.graph.literal(it)).collect::<Vec<_>>()
            {
                let keys =
                    self.graph.objects[literal as usize].properties.iter().map(|property| property.name);
                let parameters =
                    keys.filter(|key| index.is_old(key) && index.is_parameter_of(operation, key));
                self.graph.parameters.extend(parameters.map(|key| (literal, key)));
            }
            // The app's own function may have an operation's name and do more than call it.
            let result = self.graph.call(call.callee, &call.arguments);
            self.graph.fall_back(reply, result, result);
            if let Some(&last) = call.arguments.last() {
                let (body, sent) = (self.graph.shapes(&operation.takes, Value::Shape), self.graph.local(""));
                self.graph.fall_back(body, sent, call.callee);
                self.graph.agree(last, sent);
            }
            return Some(self.graph.cast(result, call.type_argument));
        }
        let body = self.graph.shapes(&operation.takes, Value::Shape);
        for &argument in &call.arguments {
            let success =
                self.graph.literal(argument).and_then(|it| self.graph.object(it).property("success"));
            let callback = success.unwrap_or(argument);
            // jQuery hands its callback the reply's body.
            if self.function_at(callback).is_some() && (success.is_some() || call.name == "getJSON") {
                let replied = self.graph.shapes(&operation.returns, Value::Shape);
                self.graph.call(callback, &[replied]);
            }
            let literal = self.graph.literal(argument).map(|object| self.graph.object(object));
            let is_options = |object: &&Object| {
                callee.method.is_none()
                    && ["body", "data", "url"].iter().any(|k| object.property(k).is_some())
                    || object.properties.iter().any(|property| is_option(property.name))
            };
            let Some(options) = literal.filter(is_options) else {
                self.graph.agree(argument, body);
                continue;
            };
            let sent =
                ["body", "data", "json"].iter().find_map(|key| options.property(key)).unwrap_or(UNKNOWN);
            self.graph.agree(sent, body);
            self.disown(argument);
        }
        Some(self.graph.cast(reply, call.type_argument))
    }
}
