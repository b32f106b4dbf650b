//! What a member or a key of a value holds.

use thymus_syntax::{Kind, Language, Node, Role};

use super::accessors::{field_keys, is_passing};
use super::declarations::Sort;
use super::resolver::{Held, Resolver};
use super::scopes;
use crate::spelling::letters;

impl<'a> Resolver<'_, 'a> {
    /// The object of a member, which a cascade and a key path leave unsaid.
    pub fn object_of(&self, member: Node<'a>) -> Option<Node<'a>> {
        let is_key_path = member.tree.language == Language::Swift
            && member.get(Role::Object).is_none()
            && member.tree.text[..member.range().end].trim_end_matches(|c| c != '.').ends_with("\\.");
        if is_key_path {
            let call = scopes::enclosing(member, Kind::Call)?;
            return call
                .get(Role::Callee)?
                .get(Role::Object)
                .or(call.get(Role::Argument).filter(|it| it.range().end <= member.range().start));
        }
        member.get(Role::Object).or_else(|| scopes::enclosing(member, Kind::Cascade)?.get(Role::Object))
    }

    pub fn of_member(&self, member: Node<'a>) -> Held<'a> {
        let (Some(name), Some(object)) = (member.name(), self.object_of(member)) else {
            return Held::Unknown;
        };
        let is_type = name.starts_with(char::is_uppercase)
            && !matches!(member.tree.language, Language::Go | Language::CSharp);
        match self.held(object) {
            held if held.has_fields() && name == "new" => held,
            held if held.has_fields() => self.member(held, name).or(|| match is_type {
                true => self.type_called(name, Some(object.text()), member),
                false => Held::Unknown,
            }),
            _ if is_type => self.type_called(name, Some(object.text()), member),
            Held::Foreign if !is_passing(name) && object.kind() != Kind::Call => Held::Foreign,
            _ => self.of_operation(member),
        }
    }

    pub fn method(&self, class: Node<'a>, name: &str) -> Option<Node<'a>> {
        self.lineage(class).into_iter().find_map(|held| {
            let Held::Class(class, _) = held else { return None };
            let more = class.name().map(|it| self.declarations.find(Sort::Extension, it, class));
            let beside = more
                .into_iter()
                .flatten()
                .filter(|it| self.owner(it.children().last().unwrap_or(*it)) == Some(class));
            std::iter::once(class)
                .chain(beside)
                .find_map(|it| self.declarations.class(it).methods.get(name).copied())
        })
    }

    /// What a field, an accessor or a method gives.
    pub fn member(&self, object: Held<'a>, name: &str) -> Held<'a> {
        let keys = field_keys(name);
        let found = match &object {
            &Held::Class(class, ref argument) => {
                let all = self.all_members(class);
                let field = keys.iter().find_map(|key| all.iter().find(|it| letters(it.name) == *key));
                let declared = self.method(class, name).or(field.map(|it| it.node));
                let inherited = || {
                    let models = self.lineage(class).into_iter().filter(|it| matches!(it, Held::Model(..)));
                    models.map(|it| self.member(it, name)).find(Held::has_fields)
                };
                declared
                    .map(|it| self.held(it).or(|| argument.as_deref().cloned().unwrap_or_default()))
                    .or_else(inherited)
            }
            Held::Json(shapes) | Held::Model(shapes, _) => keys
                .iter()
                .find(|key| shapes.iter().any(|&it| self.schemas.field(it, key).is_some()))
                .map(|key| self.part(object.clone(), key)),
            _ => None,
        };
        found.unwrap_or_else(|| if is_passing(name) { object } else { Held::Unknown })
    }

    /// What a key of a map or of JSON holds.
    pub fn part(&self, object: Held<'a>, key: &str) -> Held<'a> {
        let key = letters(key);
        let inner = |shapes: &[usize]| -> Option<Vec<_>> {
            let fields: Vec<_> = shapes.iter().filter_map(|&it| self.schemas.field(it, &key)).collect();
            (!fields.is_empty()).then(|| fields.iter().flat_map(|it| &it.value.shapes).copied().collect())
        };
        match object {
            Held::Json(shapes) => inner(&shapes).map_or(Held::Unknown, Held::Json),
            Held::Model(shapes, package) => {
                inner(&shapes).map_or(Held::Unknown, |it| Held::Model(it, package))
            }
            Held::Literal(map) => {
                let has_key = |pair: &Node| pair.get(Role::Key).is_some_and(|it| letters(it.text()) == key);
                self.first_held(map.all(Role::Argument).filter(has_key).filter_map(|it| it.get(Role::Value)))
            }
            Held::Class(class, _)
                if self.declarations.class(class).members.iter().any(|it| letters(it.name) == key) =>
            {
                self.member(object, &key)
            }
            _ => Held::Unknown,
        }
    }
}
