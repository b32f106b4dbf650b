//! TypeScript's types, each read as the node that holds the objects it declares.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::known;
use super::reader::Reader;
use crate::index::words;
use crate::scripts::graph::{
    BOOLEAN, EMPTY, FOREIGN, Id, NUMBER, ObjectId, Origin, Owner, STRING, Sort, Takes, UNKNOWN, Written,
};

fn is_platform_type(name: &str) -> bool {
    let name = name.trim_start_matches("Next").trim_start_matches("Api").trim_start_matches("Http");
    matches!(
        name,
        "Request" | "Response" | "RequestInit" | "ErrorResponse" | "Error" | "File" | "Blob" | "URL"
    ) || matches!(name, "Document" | "Window" | "FormData" | "URLSearchParams" | "Headers" | "Body")
        || name.ends_with("Element")
        || name.ends_with("Event")
}

impl<'a> Reader<'_, 'a> {
    pub(super) fn annotation(&mut self, annotation: Option<&TSTypeAnnotation>) -> Id {
        annotation.map_or(UNKNOWN, |annotation| self.type_node(&annotation.type_annotation))
    }

    pub(super) fn type_parameters(&mut self, generics: Option<&TSTypeParameterDeclaration>) {
        for parameter in generics.iter().flat_map(|generics| &generics.params) {
            let node = self.graph.node("", Origin::TypeParameter);
            self.define_as(&parameter.name, node);
            if let Some(constraint) = &parameter.constraint {
                let constraint = self.type_node(constraint);
                self.graph.flow(constraint, node);
            }
        }
    }

    pub(super) fn type_alias(&mut self, alias: &TSTypeAliasDeclaration) -> Id {
        self.type_parameters(alias.type_parameters.as_deref());
        self.type_node(&alias.type_annotation)
    }

    pub(super) fn interface(&mut self, interface: &TSInterfaceDeclaration) -> Id {
        self.type_parameters(interface.type_parameters.as_deref());
        let object = self.graph.new_object(Sort::Type, self.slice(interface.id.span), self.file);
        for parent in &interface.extends {
            let base = self.type_reference(&parent.type_name, parent.type_arguments.as_deref());
            self.graph.object_mut(object).bases.push(base);
        }
        self.members(object, &interface.body.body)
    }

    fn members(&mut self, object: ObjectId, members: &[TSSignature]) -> Id {
        for member in members {
            let (key, node) = match member {
                TSSignature::TSPropertySignature(it) => {
                    (&it.key, self.annotation(it.type_annotation.as_deref()))
                }
                TSSignature::TSMethodSignature(it) => (
                    &it.key,
                    self.signature(it.type_parameters.as_deref(), &it.params, it.return_type.as_deref()),
                ),
                TSSignature::TSIndexSignature(it) => {
                    let item = self.annotation(Some(&it.type_annotation));
                    self.graph.add_property(object, "0", item);
                    continue;
                }
                _ => continue,
            };
            if let Some((name, written)) = self.key(key, false) {
                self.name_literal(node, name);
                self.graph.site(self.place(name), Owner::Object(object), written);
                self.graph.add_property(object, name, node);
            }
        }
        self.graph.object(object).node
    }

    pub(super) fn type_node(&mut self, declared: &TSType) -> Id {
        self.nested(declared.span(), |reader| reader.type_within(declared))
    }

    fn type_within(&mut self, declared: &TSType) -> Id {
        match declared {
            TSType::TSStringKeyword(_) | TSType::TSTemplateLiteralType(_) => STRING,
            TSType::TSNumberKeyword(_) | TSType::TSBigIntKeyword(_) => NUMBER,
            TSType::TSBooleanKeyword(_) => BOOLEAN,
            TSType::TSNullKeyword(_) | TSType::TSUndefinedKeyword(_) | TSType::TSVoidKeyword(_) => EMPTY,
            TSType::TSLiteralType(it) if matches!(it.literal, TSLiteral::StringLiteral(_)) => STRING,
            TSType::TSArrayType(it) => self.type_node(&it.element_type),
            TSType::TSParenthesizedType(it) => self.type_node(&it.type_annotation),
            TSType::TSTypeOperatorType(it) => match (it.operator, self.type_node(&it.type_annotation)) {
                (TSTypeOperatorOperator::Keyof, _) => STRING,
                (_, node) => node,
            },
            TSType::TSTypeReference(it) => self.type_reference(&it.type_name, it.type_arguments.as_deref()),
            TSType::TSTypeQuery(it) => {
                it.expr_name.as_ts_type_name().map_or(UNKNOWN, |name| self.type_name(name))
            }
            TSType::TSTypeLiteral(it) => {
                let object = self.graph.new_object(Sort::Type, "", self.file);
                self.members(object, &it.members)
            }
            TSType::TSUnionType(it) => self.union(it.types.iter()),
            TSType::TSIntersectionType(it) => {
                let parts: Vec<_> = it.types.iter().map(|part| self.type_node(part)).collect();
                let object = self.graph.new_object(Sort::Type, "", self.file);
                // A literal part adds to the others, as an interface does to those it extends.
                let literal =
                    parts.iter().zip(&it.types).rfind(|part| matches!(part.1, TSType::TSTypeLiteral(_)));
                let object = literal.and_then(|part| self.graph.literal(*part.0)).unwrap_or(object);
                let node = self.graph.object(object).node;
                self.graph.object_mut(object).bases.extend(parts.iter().filter(|&&part| part != node));
                node
            }
            TSType::TSTupleType(it) => {
                self.union(it.element_types.iter().filter_map(TSTupleElement::as_ts_type))
            }
            TSType::TSConditionalType(it) => self.union([&it.true_type, &it.false_type].into_iter()),
            TSType::TSMappedType(it) => self.union(it.type_annotation.iter()),
            TSType::TSIndexedAccessType(it) => {
                let of = self.type_node(&it.object_type);
                let Some(key) = self.keys(of, &it.index_type).pop() else { return of };
                let member = self.graph.member(of, key);
                // `components["schemas"]["Post"]`, as openapi-typescript names a schema.
                if self.graph.at(of).name == "schemas" {
                    self.graph.fall_back_on_schema(member, key);
                }
                member
            }
            TSType::TSFunctionType(it) => {
                self.signature(it.type_parameters.as_deref(), &it.params, Some(&it.return_type))
            }
            _ => UNKNOWN,
        }
    }

    fn union<'t, 'u: 't>(&mut self, types: impl Iterator<Item = &'t TSType<'u>>) -> Id {
        types.fold(EMPTY, |union, part| {
            let part = self.type_node(part);
            self.graph.either(union, part)
        })
    }

    /// Reads string types as keys of a type.
    fn keys(&mut self, of: Id, keys: &TSType) -> Vec<&'a str> {
        let keys = match keys {
            TSType::TSUnionType(union) => &union.types[..],
            key => std::slice::from_ref(key),
        };
        let text = |key: &TSType| match key {
            TSType::TSLiteralType(it) if matches!(it.literal, TSLiteral::StringLiteral(_)) => {
                Some(self.unquote(it.span))
            }
            _ => None,
        };
        let keys: Vec<_> = keys.iter().filter_map(text).collect();
        keys.iter().for_each(|key| _ = self.graph.read(of, self.place(key), Written::Quoted));
        keys
    }

    pub(super) fn type_name(&mut self, name: &TSTypeName) -> Id {
        let node = match name {
            TSTypeName::IdentifierReference(it) => {
                let context = self.context.take();
                let node = self.reference(it);
                self.context = context;
                node
            }
            TSTypeName::QualifiedName(it) => {
                let (of, name) =
                    (self.nested(it.span, |reader| reader.type_name(&it.left)), self.slice(it.right.span));
                match self.graph.at(of).origin {
                    Origin::Free | Origin::Package(_) => self.graph.node(name, self.graph.at(of).origin),
                    _ => self.graph.read(of, self.place(name), Written::Member),
                }
            }
            TSTypeName::ThisExpression(_) => self.this,
        };
        self.graph.at_mut(node).is_type = true;
        node
    }

    fn type_reference(&mut self, name: &TSTypeName, arguments: Option<&TSTypeParameterInstantiation>) -> Id {
        let base = self.type_name(name);
        let (name, is_outside) = (self.graph.at(base).name, self.graph.at(base).is_outside());
        let arguments = arguments.map_or(&[][..], |arguments| &arguments.params);
        let nodes: Vec<_> = arguments.iter().map(|argument| self.type_node(argument)).collect();
        match (&nodes[..], name) {
            ([], "const" | "Object") => UNKNOWN,
            // A client in a package has the spec's names, but any package may have a `User`.
            ([], _) if is_outside && self.graph.index.shape_named(name).is_some() => {
                if words::split(name).len() > 1
                    || self.graph.package_of(base).is_some_and(known::is_api_package)
                {
                    self.graph.fall_back_on_schema(base, name);
                }
                base
            }
            ([], _) if is_outside && is_platform_type(name) => {
                self.graph.fall_back(FOREIGN, base, base);
                base
            }
            ([], _) => base,
            (&[of, _], "Pick" | "Omit") => {
                let mut keys = self.keys(of, &arguments[1]);
                if keys.is_empty() {
                    return of;
                }
                // A key that has been repaired still stands for its old name.
                keys.extend(
                    keys.clone()
                        .into_iter()
                        .flat_map(|key| self.graph.index.olds_of(key))
                        .map(String::as_str),
                );
                let id = self.graph.new_object(Sort::Type, "", self.file);
                let part = self.graph.object_mut(id);
                part.bases.push(of);
                part.takes = if name == "Pick" { Takes::Only(keys) } else { Takes::AllBut(keys) };
                part.node
            }
            (&[.., item], "Record" | "Map") => item,
            (&[function], "ReturnType") => self.graph.call(function, &[]),
            (&[reply, ..], "AxiosResponse" | "HttpResponse") if is_outside => {
                let object = self.graph.new_object(Sort::Own, "response", self.file);
                ["data", "body"].into_iter().for_each(|name| self.graph.add_property(object, name, reply));
                self.graph.add_property(object, "status", NUMBER);
                self.graph.object(object).node
            }
            // A library's generic type is a container of its argument.
            (&[first, ..], _) if is_outside => first,
            (&[first, ..], _) => {
                let node = self.graph.instance(base, first);
                self.graph.fall_back(first, node, node);
                node
            }
        }
    }
}
