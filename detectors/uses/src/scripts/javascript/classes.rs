//! Functions and classes.

use oxc_ast::ast::*;

use super::known;
use super::reader::{COMPONENT, Reader};
use crate::index::words;
use crate::scripts::graph::{Id, ObjectId, Origin, Owner, Property, Sort, UNKNOWN, Value, Written};

impl<'a> Reader<'_, 'a> {
    pub(super) fn parameters(&mut self, parameters: &FormalParameters) -> Vec<Id> {
        parameters.items.iter().map(|parameter| self.parameter(parameter)).collect()
    }

    fn parameter(&mut self, parameter: &FormalParameter) -> Id {
        let name = parameter.pattern.get_binding_identifier().map(|id| self.slice(id.span));
        let node = self.graph.node(name.unwrap_or_default(), Origin::Parameter);
        let declared = self.annotation(parameter.type_annotation.as_deref());
        self.graph.declare_type(node, declared);
        let default = self.optional(parameter.initializer.as_deref());
        self.graph.assign(default, node);
        if name == Some("state") && self.store != UNKNOWN {
            self.graph.assign(self.store, node);
        }
        match parameter.pattern.get_binding_identifier() {
            Some(id) => self.define_as(id, node),
            None => self.bind(&parameter.pattern, node),
        }
        node
    }

    fn callable(
        &mut self,
        generics: Option<&TSTypeParameterDeclaration>,
        parameters: &FormalParameters,
        returned: Option<&TSTypeAnnotation>,
        body: impl FnOnce(&mut Self),
    ) -> Id {
        let outer = self.returns;
        self.type_parameters(generics);
        let (parameters, declared) = (self.parameters(parameters), self.annotation(returned));
        let returns = self.graph.local("");
        self.graph.declare_type(returns, declared);
        self.returns = returns;
        body(self);
        self.returns = outer;

        self.graph.function(&parameters, returns)
    }

    pub(super) fn function(&mut self, it: &Function, this: Id) -> Id {
        let outer = std::mem::replace(&mut self.this, this);
        let node =
            self.callable(it.type_parameters.as_deref(), &it.params, it.return_type.as_deref(), |reader| {
                it.body.iter().for_each(|body| reader.block(&body.statements));
            });
        self.this = outer;
        it.id.iter().for_each(|id| self.name_function(node, self.slice(id.span), UNKNOWN));
        node
    }

    pub(super) fn arrow(&mut self, it: &ArrowFunctionExpression) -> Id {
        self.callable(it.type_parameters.as_deref(), &it.params, it.return_type.as_deref(), |reader| {
            if let ArrowFunctionBody::FunctionBody(body) = &it.body {
                return reader.block(&body.statements);
            }
            let value = reader.optional(it.body.as_expression());
            reader.graph.assign(value, reader.returns);
        })
    }

    /// A function's type, or a method's in an interface.
    pub(super) fn signature(
        &mut self,
        generics: Option<&TSTypeParameterDeclaration>,
        parameters: &FormalParameters,
        returned: Option<&TSTypeAnnotation>,
    ) -> Id {
        self.callable(generics, parameters, returned, |_| {})
    }

    pub(super) fn function_at(&self, node: Id) -> Option<crate::scripts::graph::Function> {
        match self.graph.values(node).next() {
            Some(Value::Function(function)) => Some(self.graph.functions[function as usize]),
            _ => None,
        }
    }

    /// A component's parameter is its props, of the type `declared`. Another function names its result.
    pub(super) fn name_function(&mut self, node: Id, name: &'a str, declared: Id) {
        let Some(function) = self.function_at(node) else { return };
        match self.graph.operands(function.parameters).first() {
            Some(&props) if words::is_capitalised(name) => {
                if !self.graph.at(props).typed {
                    self.graph.declare_type(props, declared);
                }
                if self.graph.at(props).name.is_empty() {
                    self.graph.at_mut(props).name = "props";
                }
            }
            _ if known::is_command(name) => {}
            _ => self.graph.at_mut(function.returns).name = name,
        }
    }

    pub(super) fn class(&mut self, class: &Class) -> Id {
        let parent = class.heritage.as_ref();
        let parent_name = parent.map_or("", |parent| self.slice(oxc_span::GetSpan::span(&parent.expression)));
        let decorator = class.decorators.iter().find_map(|decorator| match &decorator.expression {
            Expression::CallExpression(call)
                if ["Component", "customElement", "Options"]
                    .iter()
                    .any(|name| call.callee.is_specific_id(name)) =>
            {
                Some(call)
            }
            _ => None,
        });
        let is_component =
            decorator.is_some() || ["Component", "Element", "Vue"].iter().any(|s| parent_name.ends_with(s));
        let name = class.id.as_ref().map_or(self.subject(), |id| self.slice(id.span));
        let object =
            self.graph.new_object(if is_component { Sort::Own } else { Sort::Class }, name, self.file);
        let this = self.graph.object(object).node;
        self.type_parameters(class.type_parameters.as_deref());
        if let Some(parent) = parent {
            let mut base = self.expression(&parent.expression);
            let arguments = parent.type_arguments.iter().flat_map(|arguments| &arguments.params);
            for (argument, name) in arguments.zip(["props", "state"]) {
                let declared = self.type_node(argument);
                if is_component {
                    self.field(object, name, declared, UNKNOWN);
                } else if name == "props" {
                    base = self.graph.instance(base, declared);
                }
            }
            self.graph.object_mut(object).bases.push(base);
        }
        for implemented in &class.implements {
            let declared = self.type_name(&implemented.expression);
            self.graph.agree(this, declared);
        }
        let outer = std::mem::replace(&mut self.this, this);
        let (methods, fields): (Vec<_>, Vec<_>) =
            class.body.body.iter().partition(|element| matches!(element, ClassElement::MethodDefinition(_)));
        fields.into_iter().chain(methods).for_each(|element| self.class_element(object, element));
        class.decorators.iter().for_each(|decorator| _ = self.expression(&decorator.expression));
        if let Some(options) = decorator.and_then(|call| call.arguments.first()?.as_expression()) {
            self.inline_template(options);
        }
        if is_component {
            // A tag calls a class as it would a function, with its props.
            let props = self.graph.member(this, "props");
            let props = self.graph.object(object).property("props").unwrap_or(props);
            let constructor = self.graph.function(&[props], UNKNOWN);
            self.graph.object_mut(object).remove("constructor");
            self.graph.add_property(object, "constructor", constructor);
        }
        if self.graph.object(self.exports).property(COMPONENT).is_none() {
            self.graph.add_property(self.exports, COMPONENT, this);
        }
        self.this = outer;

        this
    }

    fn field(&mut self, class: ObjectId, name: &'a str, declared: Id, value: Id) -> Id {
        let slot = self.graph.local(name);
        self.graph.declare_type(slot, declared);
        if value != UNKNOWN {
            self.name_literal(value, name);
            self.graph.assign(value, slot);
        }
        self.graph.add_property(class, name, slot);
        slot
    }

    /// Untyped classes declare a field by assigning to it.
    pub(super) fn declare_field(&mut self, name: &'a str) {
        if let Some(class) = self.graph.literal(self.this)
            && self.graph.object(class).sort != Sort::Literal
            && self.graph.object(class).property(name).is_none()
        {
            self.field(class, name, UNKNOWN, UNKNOWN);
        }
    }

    fn class_element(&mut self, class: ObjectId, element: &ClassElement) {
        let (key, annotation, value) = match element {
            ClassElement::PropertyDefinition(it) => (&it.key, &it.type_annotation, &it.value),
            ClassElement::AccessorProperty(it) => (&it.key, &it.type_annotation, &it.value),
            ClassElement::MethodDefinition(it) => return self.method(class, it),
            ClassElement::StaticBlock(it) => return self.block(&it.body),
            ClassElement::TSIndexSignature(_) => return,
        };
        let (declared, node) = (self.annotation(annotation.as_deref()), self.optional(value.as_ref()));
        let Some((name, written)) = self.key(key, false) else { return };
        match name {
            "propTypes" | "defaultProps" => self.prop_types(node),
            "properties" => self.disown(node),
            "attributeTypeMap" => value.iter().for_each(|table| self.attribute_table(class, table)),
            _ => {}
        }
        self.graph.site(self.place(name), Owner::Object(class), written);
        match value {
            Some(value) if value.is_function() => self.graph.add_property(class, name, node),
            _ => _ = self.field(class, name, declared, node),
        }
        if let Some(value) = value {
            let member = self.graph.member(self.this, name);
            self.remember_url(member, value);
        }
    }

    fn method(&mut self, class: ObjectId, method: &MethodDefinition) {
        let node = self.function(&method.value, self.this);
        let (Some((name, written)), Some(function)) = (self.key(&method.key, false), self.function_at(node))
        else {
            return;
        };
        self.name_function(node, name, UNKNOWN);
        match method.kind {
            MethodDefinitionKind::Get => {
                self.graph.site(self.place(name), Owner::Object(class), written);
                let getter = Property { name, node: function.returns, is_method: true };
                self.graph.object_mut(class).properties.push(getter);
            }
            MethodDefinitionKind::Set => self.graph.site(self.place(name), Owner::Object(class), written),
            _ => self.graph.add_property(class, name, node),
        }
        for (at, parameter) in method.value.params.items.iter().enumerate() {
            if let Some(id) = parameter.pattern.get_binding_identifier()
                && (parameter.accessibility.is_some() || parameter.readonly)
            {
                let (name, node) = (self.slice(id.span), self.graph.operands(function.parameters)[at]);
                let written = if self.is_unused(id) { Written::Key } else { Written::Implied };
                self.graph.site(self.place(name), Owner::Object(class), written);
                self.graph.add_property(class, name, node);
            }
        }
    }
}
