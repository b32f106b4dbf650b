//! Calls, and what the well-known ones do with their arguments.

use oxc_ast::ast::*;

use super::Reader;
use super::patterns::POSITIONS;
use crate::flow::{EMPTY, FOREIGN, Id, Origin, Rule, Sort, UNKNOWN, Written, is_constant};

/// A call whose parts have been read.
pub struct Invocation<'c, 't, 'a> {
    /// The function's or the method's name.
    pub name: &'a str,
    pub callee: Id,
    /// What a method is called on.
    pub receiver: Option<Id>,
    pub syntax: &'c [Argument<'t>],
    pub arguments: Vec<Id>,
    pub type_argument: Id,
}

impl Invocation<'_, '_, '_> {
    pub fn argument(&self, at: usize) -> Id {
        self.arguments.get(at).copied().unwrap_or(EMPTY)
    }

    fn takes_function(&self) -> bool {
        self.syntax.first().and_then(Argument::as_expression).is_some_and(Expression::is_function)
    }
}

/// Gives back its argument, or a container of it.
fn passes_through(name: &str) -> bool {
    matches!(
        name,
        "ref"
            | "shallowRef"
            | "reactive"
            | "readonly"
            | "unref"
            | "toRef"
            | "toRefs"
            | "toRaw"
            | "toValue"
            | "storeToRefs"
            | "signal"
            | "toSignal"
            | "toObservable"
            | "model"
            | "input"
            | "writable"
            | "readable"
            | "$state"
            | "$derived"
            | "$bindable"
            | "observable"
            | "makeAutoObservable"
            | "toJS"
            | "useRef"
            | "useSignal"
            | "atom"
            | "of"
            | "from"
            | "resolve"
            | "firstValueFrom"
            | "lastValueFrom"
            | "BehaviorSubject"
            | "structuredClone"
            | "clone"
            | "cloneDeep"
            | "freeze"
            | "stringify"
            | "memo"
            | "forwardRef"
            | "observer"
            | "withRouter"
            | "useCallback"
            | "debounce"
            | "action"
            | "defineComponent"
            | "withDefaults"
            | "object"
            | "strictObject"
            | "looseObject"
            | "array"
            | "shape"
            | "exact"
            | "arrayOf"
            | "optional"
            | "nullable"
            | "Object"
            | "Array"
            | "Record"
            | "Struct"
            | "FormControl"
            | "objectContaining"
            | "arrayContaining"
            | "proxy"
            | "useDeferredValue"
    )
}

/// Gives what the function among its arguments returns.
fn runs_function(name: &str) -> bool {
    matches!(
        name,
        "computed"
            | "useMemo"
            | "createMemo"
            | "useComputed"
            | "useSelector"
            | "useAppSelector"
            | "by"
            | "lazy"
            | "useQuery"
            | "useSuspenseQuery"
            | "createQuery"
            | "useSWR"
            | "useAsyncData"
            | "useLazyAsyncData"
            | "useAsync"
            | "useRequest"
            | "createAsync"
            | "defer"
            | "useLocalObservable"
    )
}

/// A method that gives back its receiver, or some of it.
fn keeps_receiver(name: &str) -> bool {
    matches!(
        name,
        "slice"
            | "concat"
            | "at"
            | "pop"
            | "shift"
            | "reverse"
            | "toReversed"
            | "flat"
            | "toPromise"
            | "toArray"
            | "asObservable"
            | "asReadonly"
            | "unwrap"
            | "getValue"
            | "getRawValue"
            | "catch"
            | "finally"
            | "toJS"
            | "toJSON"
            | "optional"
            | "nullable"
            | "nullish"
            | "partial"
            | "strict"
            | "passthrough"
            | "required"
            | "refine"
            | "array"
            | "defined"
            | "describe"
    )
}

/// A method or an operator that calls its callback with each item, and whether the result replaces it.
fn iterates(name: &str) -> Option<bool> {
    match name {
        "map" | "flatMap" | "then" | "switchMap" | "mergeMap" | "concatMap" | "exhaustMap" | "transform"
        | "select" => Some(true),
        "forEach" | "filter" | "find" | "findLast" | "findIndex" | "some" | "every" | "sort" | "toSorted"
        | "subscribe" | "tap" | "each" | "takeWhile" | "sortBy" | "update" | "done" | "success" => {
            Some(false)
        }
        _ => None,
    }
}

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
        let arguments = self.arguments(name, syntax);
        let call = Invocation { name, callee: node, receiver, syntax, arguments, type_argument };
        let result =
            self.request(&call).or_else(|| self.library(&call)).unwrap_or_else(|| self.unknown(&call));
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

    fn tuple(&mut self, items: &[Id]) -> Id {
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
            (_, "formData" | "FormData" | "URLSearchParams" | "Headers" | "URL" | "querySelector") => FOREIGN,
            (_, "getElementById" | "createElement" | "querySelectorAll") => FOREIGN,
            (None, "defineProps" | "$props") => {
                self.graph.declare_type(self.props, call.type_argument);
                self.disown(first);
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
            (_, "assign" | "merge" | "extend") if is_outside => self.merge(&call.arguments),
            (_, "all" | "combineLatest" | "forkJoin" | "zip" | "values" | "inject") if is_outside => first,
            (_, "pick" | "omit") if is_outside => {
                call.arguments.iter().skip(1).for_each(|&key| self.graph.rule(key, Rule::Key(first)));
                first
            }
            (Some(of), "parse") if self.graph.at(of).name == "JSON" => first,
            (None, "call") if is_outside && !call.arguments.is_empty() => {
                self.graph.call(first, &call.arguments[1..])
            }
            (_, name) if is_outside && passes_through(name) => first,
            (_, name) if is_outside && runs_function(name) => self.run(call),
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

    fn first_string(&self, call: &Invocation) -> Option<&'a str> {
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
            match (call.name, self.first_string(call)) {
                (
                    "get" | "set" | "mapBy" | "filterBy" | "findBy" | "sortBy" | "pluck" | "hasOwnProperty",
                    Some(path),
                ) => {
                    let member = self.mention(receiver, path);
                    self.graph.fall_back(member, result, call.callee);
                }
                ("push" | "unshift" | "add" | "next" | "set", _) if call.arguments.len() == 1 => {
                    self.graph.agree(first, receiver);
                    self.graph.fall_back(first, receiver, receiver);
                }
                ("patchValue" | "setValue" | "reset", _) => self.graph.agree(first, receiver),
                ("parse" | "parseAsync" | "safeParse" | "validate" | "cast" | "pick" | "omit", _) => {
                    self.graph.agree(first, receiver);
                    self.graph.fall_back(receiver, result, call.callee);
                }
                ("extend" | "merge" | "shape", _) => {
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

    /// `[value, setValue]`.
    fn state(&mut self, call: &Invocation) -> Id {
        let (state, update) = (self.graph.local(""), self.graph.local(""));
        self.graph.declare_type(state, call.type_argument);
        let first = if call.name == "createResource" {
            self.run(call)
        } else {
            self.graph.call(call.argument(0), &[])
        };
        self.graph.assign(
            if call.takes_function() || call.name == "createResource" { first } else { call.argument(0) },
            state,
        );
        // The setter takes a value, which gives itself when called, or a function of the old one.
        let next = self.graph.call(update, &[state]);
        self.graph.assign(next, state);
        self.graph.fall_back(update, next, update);
        let setter = self.graph.function(&[update], UNKNOWN);
        self.tuple(&[state, setter])
    }

    /// What the last function among a call's arguments or options returns.
    fn run(&mut self, call: &Invocation) -> Id {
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

    fn new_form(&mut self, call: &Invocation) -> Id {
        let is_group = call.name.ends_with("roup");
        self.binds_inputs |= !is_group;
        let form = self.graph.cast(if is_group { call.argument(0) } else { UNKNOWN }, call.type_argument);
        self.graph.flow(form, self.form);
        let submit =
            self.graph.literal(call.argument(0)).and_then(|it| self.graph.object(it).property("onSubmit"));
        submit.into_iter().for_each(|submit| _ = self.graph.call(submit, &[self.form]));
        if is_group {
            return form;
        }
        let api = self.graph.new_object(Sort::Own, "form", self.file);
        ["values", "errors", "touched"]
            .into_iter()
            .for_each(|name| self.graph.add_property(api, name, self.form));
        let node = self.graph.object(api).node;
        self.graph.add_property(api, "formState", node);
        node
    }
}
