//! Calls, and what the well-known ones do with their arguments.

use oxc_ast::ast::*;

use super::invocation::Invocation;
use super::known::{iterates, keeps_receiver, makes_record, passes_through, runs_function};
use super::patterns::POSITIONS;
use super::reader::Reader;
use crate::scripts::graph::{EMPTY, FOREIGN, Id, Origin, Rule, Sort, UNKNOWN, Written, is_constant};

impl<'a> Reader<'_, 'a> {
    pub(super) fn call(
        &mut self,
        callee: &Expression,
        type_arguments: Option<&TSTypeParameterInstantiation>,
        syntax: &[Argument],
    ) -> Id {
        let sites = self.graph.sites.len();
        let node = self.expression(callee);
        let name = self.graph.at(node).name;
        let receiver = match (self.graph.at(node).origin, callee.is_member_expression()) {
            (Origin::Member(of), true) => Some(of),
            _ => None,
        };
        self.graph.at_mut(node).called = true;
        // A field is no method: `res.status(404)`.
        if !syntax.is_empty()
            && self.graph.sites[sites..]
                .last()
                .is_some_and(|s| s.place.name.as_ptr() == self.last_name(callee))
        {
            self.graph.sites.pop();
        }
        let types: Vec<_> =
            type_arguments.iter().flat_map(|it| &it.params).map(|it| self.type_node(it)).collect();
        let type_argument = if name.ends_with("Selector") { types.get(1) } else { types.first() };
        let type_argument = type_argument.copied().filter(|&node| !is_constant(node)).unwrap_or(UNKNOWN);
        if let (Some(stream), "pipe") = (receiver, name) {
            return syntax.iter().fold(stream, |stream, operator| self.operator(stream, operator));
        }
        let (outer, is_store) = (self.store, matches!(name, "createSlice" | "createReducer"));
        if is_store {
            self.store = self.graph.local("");
        }
        let arguments = self.arguments(name, syntax);
        let call = Invocation { name, callee: node, receiver, syntax, arguments, type_argument };
        if is_store {
            self.start_store(&call);
            self.store = outer;
        }
        if let Some(model) = self.first_string(&call).filter(|_| makes_record(name)) {
            call.arguments.iter().for_each(|&record| self.name_literal(record, model));
        }
        self.accessor(&call);
        self.key_beside_object(&call);
        let result = self
            .request(&call)
            .or_else(|| self.keyed(&call))
            .or_else(|| self.library(&call))
            .unwrap_or_else(|| self.unknown(&call));
        // `connect(mapState)(Card)` wraps a component.
        if matches!(callee, Expression::CallExpression(_)) && syntax.len() == 1 {
            self.graph.fall_back(call.argument(0), result, node);
        }
        result
    }

    fn last_name(&self, callee: &Expression) -> *const u8 {
        match callee {
            Expression::StaticMemberExpression(member) => self.slice(member.property.span).as_ptr(),
            _ => std::ptr::null(),
        }
    }

    fn arguments(&mut self, name: &str, syntax: &[Argument]) -> Vec<Id> {
        let is_tuple = matches!(name, "all" | "combineLatest" | "forkJoin" | "zip");
        let read = |argument: &Argument| match argument {
            Argument::SpreadElement(spread) => self.expression(&spread.argument),
            Argument::ArrayExpression(items) if is_tuple => {
                let items: Vec<_> =
                    items.elements.iter().map(|item| self.optional(item.as_expression())).collect();
                self.tuple(&items)
            }
            _ => self.optional(argument.as_expression()),
        };
        syntax.iter().map(read).collect()
    }

    pub(super) fn tuple(&mut self, items: &[Id]) -> Id {
        let tuple = self.graph.new_object(Sort::Own, "tuple", self.file);
        POSITIONS
            .iter()
            .zip(items)
            .for_each(|(position, &item)| self.graph.add_property(tuple, position, item));
        self.graph.object(tuple).node
    }

    /// The stream that one of RxJS's operators makes of another.
    fn operator(&mut self, stream: Id, operator: &Argument) -> Id {
        if let Argument::CallExpression(call) = operator
            && let Expression::Identifier(name) = &call.callee
            && let (Some(replaces), [callback]) = (iterates(&name.name), &call.arguments[..])
        {
            let callback = self.optional(callback.as_expression());
            return self.iterate(stream, callback, replaces);
        }
        self.optional(operator.as_expression());
        stream
    }

    fn iterate(&mut self, items: Id, callback: Id, replaces: bool) -> Id {
        let observer =
            self.graph.literal(callback).and_then(|object| self.graph.object(object).property("next"));
        let result = self.graph.call(observer.unwrap_or(callback), &[items]);
        if replaces { result } else { items }
    }

    /// What a function of the language or of a common library gives, if this is one.
    fn library(&mut self, call: &Invocation<'_, '_, 'a>) -> Option<Id> {
        let first = call.argument(0);
        // Whether the name is that of a function from outside the app, such as `ref` or `z.object`.
        let is_outside = self.graph.at(call.receiver.unwrap_or(call.callee)).is_outside();
        let result = match (call.receiver, call.name) {
            (None, "require") => match call.syntax.first()? {
                Argument::StringLiteral(specifier) => self.import(self.unquote(specifier.span)),
                _ => UNKNOWN,
            },
            (_, "FormData") if call.arguments.is_empty() => self.new_form_data(),
            (Some(receiver), "append" | "set") if self.append(call, receiver) => UNKNOWN,
            (_, "formData" | "FormData" | "URLSearchParams" | "Headers" | "URL" | "querySelector") => FOREIGN,
            (_, "getElementById" | "createElement" | "querySelectorAll") => FOREIGN,
            (None, "defineProps" | "$props") => {
                self.graph.declare_type(self.props, call.type_argument);
                self.disown(first);
                self.disown(call.type_argument);
                return Some(self.props);
            }
            (_, "FormGroup" | "UntypedFormGroup" | "group" | "useForm" | "useFormik" | "createForm") => {
                return Some(self.new_form(call));
            }
            (_, "createStyles" | "makeStyles" | "withStyles" | "css") => {
                let styles = self.function_at(first).and_then(|it| self.graph.sources(it.returns).next());
                self.disown(styles.unwrap_or(first));
                UNKNOWN
            }
            (_, "useState" | "createSignal" | "createStore" | "createResource" | "useImmer")
                if is_outside =>
            {
                return Some(self.state(call));
            }
            (Some(_), "query" | "mutation") => return self.endpoint(call),
            (_, "useReducer") if is_outside => return Some(self.reduced(call)),
            (_, "classNames" | "classnames" | "clsx" | "cx" | "cn" | "classMap") => {
                call.arguments.iter().for_each(|&classes| self.disown(classes));
                UNKNOWN
            }
            (_, "fromEntries") if first == FOREIGN || self.graph.at(first).name.ends_with("ata") => {
                self.graph.stores_inputs.insert(self.file);
                self.form
            }
            (_, "model") if is_outside && call.arguments.len() == 2 && self.first_string(call).is_some() => {
                call.argument(1)
            }
            (_, "assign" | "merge" | "extend" | "mergeRight" | "mergeDeepRight") if is_outside => {
                // `Model.extend({ … })` is a class, which its file names.
                if call.name == "extend" && call.arguments.len() == 1 {
                    self.name_literal(first, self.subject());
                }
                self.merge(&call.arguments)
            }
            (_, "all" | "combineLatest" | "forkJoin" | "zip" | "values" | "inject") if is_outside => first,

            (Some(of), "parse") if self.graph.at(of).name == "JSON" => first,
            (None, "call") if is_outside && !call.arguments.is_empty() => {
                self.graph.call(first, &call.arguments[1..])
            }
            (_, name) if is_outside && passes_through(name) && first != EMPTY => first,
            (_, name) if is_outside && runs_function(name) => self.run(call),
            // `sortBy(posts, post => …)`, as lodash has them.
            (_, name)
                if is_outside && iterates(name).is_some() && self.function_at(call.argument(1)).is_some() =>
            {
                self.iterate(first, call.argument(1), iterates(name)?)
            }
            // A factory of test data stands for what it makes: `Factory.define<Post>(() => ({ … }))`.
            (Some(_), "define") if is_outside && call.takes_function() => self.graph.call(first, &[]),
            (
                None,
                "register" | "watch" | "setValue" | "getValues" | "setFieldValue" | "useField"
                | "defineField",
            )
            | (Some(_), "register" | "setFieldValue" | "getFieldProps" | "getInputProps")
                if self.binds_inputs && self.first_string(call).is_some() =>
            {
                self.graph.read(self.form, self.place(self.first_string(call)?), Written::Mentioned)
            }
            (None, "handleSubmit") if self.binds_inputs => self.iterate(self.form, first, true),
            (Some(receiver), _) if !is_constant(receiver) => self.method_of(call, receiver)?,
            _ => return None,
        };
        Some(self.graph.cast(result, call.type_argument))
    }

    pub(super) fn first_string(&self, call: &Invocation) -> Option<&'a str> {
        match call.syntax.first()? {
            Argument::StringLiteral(text) => Some(self.unquote(text.span)),
            _ => None,
        }
    }

    fn method_of(&mut self, call: &Invocation<'_, '_, 'a>, receiver: Id) -> Option<Id> {
        let first = call.argument(0);
        let is_callback =
            call.takes_function() || matches!(call.name, "map" | "then" | "forEach" | "subscribe");
        Some(match call.name {
            "sort" | "toSorted" => {
                self.graph.call(first, &[receiver, receiver]);
                receiver
            }
            "reduce" => self.graph.call(first, &[call.argument(1), receiver]),
            name if is_callback && iterates(name).is_some() => self.iterate(receiver, first, iterates(name)?),
            "json" if call.arguments.is_empty() => self.graph.member(receiver, "body"),
            "json" | "send" if self.graph.at(receiver).is_outside() => first,
            name if keeps_receiver(name) => receiver,
            "setState" => {
                let (state, update) = (self.graph.member(receiver, "state"), self.graph.local(""));
                let value = if call.takes_function() { self.graph.call(first, &[state]) } else { first };
                self.graph.flow(value, update);
                self.graph.agree(update, state);
                self.graph.store(update, state);
                UNKNOWN
            }
            "toEqual" | "toStrictEqual" | "toMatchObject" | "toHaveProperty" => {
                let Origin::Call(_) = self.graph.at(receiver).origin else { return None };
                let actual = self.graph.calls.iter().rev().take(64).find(|call| call.result == receiver)?;
                let actual = *self.graph.operands(actual.arguments).first()?;
                self.graph.agree(first, actual);
                if call.name == "toHaveProperty" {
                    self.graph.rule(first, Rule::Key(actual));
                }
                UNKNOWN
            }
            _ => return None,
        })
    }

    /// A call of the app's own function, or of one that is not known. Common method names guess at the latter.
    fn unknown(&mut self, call: &Invocation<'_, '_, 'a>) -> Id {
        let (first, result) = (call.argument(0), self.graph.call(call.callee, &call.arguments));
        if let Some(receiver) = call.receiver.filter(|&receiver| !is_constant(receiver)) {
            match call.name {
                "push" | "unshift" | "add" | "next" | "set" if call.arguments.len() == 1 => {
                    self.graph.agree(first, receiver);
                    self.graph.fall_back(first, receiver, receiver);
                }
                "build" | "buildList" | "params" => {
                    self.graph.agree(call.arguments.last().copied().unwrap_or(EMPTY), receiver);
                    self.graph.fall_back(receiver, result, call.callee);
                }
                "patchValue" | "setValue" | "reset" => self.graph.agree(first, receiver),
                "parse" | "parseAsync" | "safeParse" | "validate" | "cast" | "pick" | "omit" => {
                    self.graph.agree(first, receiver);
                    self.graph.fall_back(receiver, result, call.callee);
                }
                "extend" | "merge" | "shape" => {
                    if let Some(object) = self.graph.literal(first) {
                        self.graph.object_mut(object).bases.push(receiver);
                    }
                    self.graph.fall_back(first, result, call.callee);
                }
                _ => {}
            }
        }
        self.graph.cast(result, call.type_argument)
    }

    /// What the last function among a call's arguments or options returns.
    pub(super) fn run(&mut self, call: &Invocation) -> Id {
        let option = |&argument: &Id| {
            let options = self.graph.object(self.graph.literal(argument)?);
            options.property("queryFn").or(options.property("get"))
        };
        let last =
            call.arguments.iter().copied().rfind(|&it| !is_constant(it) && self.graph.literal(it).is_none());
        let function = call.arguments.iter().find_map(option).or(last).unwrap_or(UNKNOWN);
        self.graph.call(function, &[])
    }

    /// `Object.assign`: one object that has the keys of all.
    fn merge(&mut self, parts: &[Id]) -> Id {
        for (at, &part) in parts.iter().enumerate().take(8) {
            if let Some(object) = self.graph.literal(part) {
                self.graph.object_mut(object).bases.extend(&parts[..at]);
            } else if at > 0 {
                self.graph.agree(part, parts[0]);
            }
        }
        let merged = self.graph.new_object(Sort::Literal, "", self.file);
        self.graph.object_mut(merged).bases.extend(parts);
        self.graph.object(merged).node
    }
}
