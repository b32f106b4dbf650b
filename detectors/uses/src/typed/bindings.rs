//! Which of the API's shapes a class stands for.

use thymus_syntax::{Kind, Language, Node, Role};

use super::declarations::Sort;
use super::members::{self, Member};
use super::resolver::{Binding, Held, Resolver, id};
use super::schemas::{Likeness, Naming, Outline};
use super::scopes::{enclosing, source};
use crate::spelling::letters;
use crate::verdict::Evidence;

/// How many parents a class is followed up.
const MOST_ANCESTORS: usize = 8;

/// The letters of a member's wire name.
pub fn key(member: &Member) -> String {
    letters(members::wire_name(member.node).unwrap_or(member.name))
}

impl Likeness {
    pub fn evidence(&self, name: Option<&str>) -> Evidence {
        match (self.naming, name, self.shared.first()) {
            (Naming::Exact | Naming::Loose, Some(name), _) => Evidence::Named(name.into()),
            (_, _, first) => {
                Evidence::Siblings { first: first.cloned().unwrap_or_default(), count: self.shared.len() }
            }
        }
    }
}

impl<'a> Resolver<'_, 'a> {
    /// A class and what it extends, nearest first.
    pub fn lineage(&self, class: Node<'a>) -> Vec<Held<'a>> {
        let parts = std::iter::once(class).chain(self.other_parts(class));
        let mut lineage: Vec<_> = parts.map(|it| Held::Class(it, None)).collect();
        for at in 0..MOST_ANCESTORS {
            if let Some(&Held::Class(class, _)) = lineage.get(at) {
                // An `Adapter<Invoice>` is no invoice.
                let bases =
                    class.all(Role::Base).map(|base| match (base.name(), base.get(Role::TypeArgument)) {
                        (Some(name), Some(_)) => {
                            self.type_called(name, base.get(Role::Source).map(Node::text), base)
                        }
                        _ => self.of_type(base),
                    });
                lineage.extend(bases.filter(|it| !matches!(it, Held::Class(base, _) if *base == class)));
            }
        }
        lineage
    }

    /// The rest of a C# class that is `partial`.
    fn other_parts(&self, class: Node<'a>) -> Vec<Node<'a>> {
        let is_partial = |it: Node| {
            it.get(Role::Name)
                .is_some_and(|name| it.tree.text[it.range().start..name.range().start].contains("partial "))
        };
        let home = |it: Node<'a>| {
            let namespace =
                it.tree.root().descendants().find(|it| it.kind() == Kind::Package).and_then(source);
            (namespace, enclosing(it, Kind::Class).and_then(Node::name))
        };
        let Some(name) =
            class.name().filter(|_| class.tree.language == Language::CSharp && is_partial(class))
        else {
            return Vec::new();
        };
        let mut parts = self.declarations.find(Sort::Class, name, class);
        parts.retain(|&it| it != class && is_partial(it) && home(it) == home(class));
        parts
    }

    pub fn all_members(&self, class: Node<'a>) -> Vec<Member<'a>> {
        let of = |held| {
            if let Held::Class(class, _) = held {
                self.declarations.class(class).members.clone()
            } else {
                Vec::new()
            }
        };
        self.lineage(class).into_iter().flat_map(of).collect()
    }

    /// What a class stands for, as far as one of its fields goes.
    pub fn binding(&self, class: Node<'a>, field: &str) -> Option<Binding> {
        let asked = (id(class), field.to_owned());
        if let Some(known) = self.bindings.borrow().get(&asked) {
            return known.clone();
        }
        // A class may hold itself.
        self.bindings.borrow_mut().insert(asked.clone(), None);
        let binding = self.deeper(|| self.bind(class, field));
        self.bindings.borrow_mut().insert(asked, binding.clone());
        binding
    }

    fn bind(&self, class: Node<'a>, field: &str) -> Option<Binding> {
        if let Some(built) = enclosing(class, Kind::Class).filter(|_| class.name() == Some("Builder")) {
            return self.binding(built, field);
        }
        if !self.declarations.class(class).is_serialised && members::is_stored(class) {
            return None;
        }
        let mut siblings: Vec<_> = self.all_members(class).iter().map(key).collect();
        siblings.retain(|it| it != field && !it.is_empty() && !it.starts_with("additional"));
        let outline = Outline { names: names(class), siblings, is_whole: true, ..Outline::default() };
        let likeness = self.schemas.likeness(&outline, field);
        let by_type = |shapes| Binding {
            shapes,
            evidence: Evidence::Type(outline.names.first().copied().unwrap_or_default().into()),
        };
        match likeness {
            Some(it) if it.naming == Naming::Exact && it.shapes.len() == 1 => Some(by_type(it.shapes)),
            likeness => self
                .by_heirs(class, field)
                .or_else(|| self.by_purpose(class, &outline, field))
                .or_else(|| self.by_holder(class, &outline, field))
                .map(by_type)
                .or_else(|| {
                    let it = likeness?;
                    // A view or a form may repeat a schema's fields, and has some of its own.
                    let is_pure = it.shared.len() == outline.siblings.len();
                    (it.naming >= Naming::Loose || is_pure || self.declarations.class(class).is_serialised)
                        .then(|| Binding {
                            evidence: it.evidence(outline.names.first().copied()),
                            shapes: it.shapes,
                        })
                }),
        }
    }

    /// The shapes of the models that get a field from this class.
    pub fn by_heirs(&self, class: Node<'a>, field: &str) -> Option<Vec<usize>> {
        let name = class.name().filter(|name| self.schemas.called(name).is_empty())?;
        let own: Vec<_> = self.declarations.class(class).members.iter().map(key).collect();
        let has_all = |&shape: &usize| own.iter().all(|it| self.schemas.field(shape, it).is_some());
        self.schemas.holders(field).iter().find(|shape| has_all(shape))?;
        let is_heir = |&heir: &Node<'a>| {
            heir != class
                && self
                    .lineage(heir)
                    .iter()
                    .any(|it| matches!(it, &Held::Class(parent, _) if parent == class))
        };
        let heirs = self.declarations.find(Sort::Heir, name, class).into_iter().filter(is_heir);
        let models = heirs.filter(|&heir| self.is_model(heir)).filter_map(|heir| self.binding(heir, field));
        Some(models.flat_map(|it| it.shapes).collect::<Vec<_>>()).filter(|shapes| !shapes.is_empty())
    }

    /// The request or the reply that a class is called after, alone or with the class round it.
    fn by_purpose(&self, class: Node<'a>, outline: &Outline, field: &str) -> Option<Vec<usize>> {
        let name = *outline.names.first()?;
        let outer = enclosing(class, Kind::Class).and_then(Node::name).unwrap_or_default();
        let shapes = [name, &format!("{outer}{name}")].map(|it| self.schemas.akin(it)).concat();
        let fits = |&shape: &usize| {
            self.schemas.field(shape, field).is_some() && self.has_half(shape, &outline.siblings)
        };
        Some(shapes.into_iter().filter(fits).collect::<Vec<_>>()).filter(|shapes| !shapes.is_empty())
    }

    pub fn has_half(&self, shape: usize, keys: &[String]) -> bool {
        keys.iter().filter(|it| self.schemas.field(shape, it).is_some()).count() * 2 >= keys.len()
    }

    /// The shapes that the API puts where other classes have this one.
    fn by_holder(&self, class: Node<'a>, outline: &Outline, field: &str) -> Option<Vec<usize>> {
        let fits = |shape: &usize| self.has_half(*shape, &outline.siblings);
        self.schemas.holders(field).iter().find(|shape| fits(shape))?;
        let fields = match class.name() {
            Some(name) => self.declarations.find(Sort::FieldOfType, name, class),
            None => Vec::from_iter(enclosing(class, Kind::Field)),
        };
        let held = fields.into_iter().filter_map(|node| {
            let is_this = matches!(self.of_type(node.get(Role::Type)?), Held::Class(it, _) if it == class);
            let key = key(&Member { name: node.name().filter(|_| is_this)?, node });
            let parents = self.binding(enclosing(node, Kind::Class)?, &key)?.shapes;
            let fields = parents.into_iter().filter_map(|parent| self.schemas.field(parent, &key));
            Some(fields.flat_map(|it| &it.value.shapes).copied().filter(fits).collect::<Vec<_>>())
        });
        Some(held.flatten().collect::<Vec<_>>()).filter(|shapes| !shapes.is_empty())
    }
}

/// What a class is called. A builder goes by what it builds, and a type with no name by its place.
fn names(class: Node<'_>) -> Vec<&str> {
    let mut named = std::iter::once(class).chain(class.ancestors()).filter_map(Node::name);
    let name = named.find(|&name| !matches!(name, "Builder" | "Companion" | "Serializer"));
    let built = name.and_then(|name| {
        ["Builder", "Serializer", "Impl", "CopyWith"].iter().find_map(|it| name.strip_suffix(it))
    });
    name.into_iter().chain(built).collect()
}
