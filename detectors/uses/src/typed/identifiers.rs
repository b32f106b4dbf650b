//! The verdict on a candidate that is an identifier.

use thymus_syntax::{Kind, Language, Node, Role};

use super::accessors::callee_name;
use super::calls::is_constructor;
use super::resolver::{Held, Resolver};
use super::sites::{Judged, Part, Site};
use super::{members, outlines, scopes};
use crate::verdict::{Claim, Form, Verdict};

impl<'a> Resolver<'_, 'a> {
    pub fn of_identifier(&self, site: &Site<'a>) -> Judged<'a> {
        let name = site.node;
        let Some(parent) = name.parent() else { return site.other(Claim::OwnName) };
        match (parent.kind(), name.role()) {
            (
                Kind::Import | Kind::Package | Kind::Type | Kind::Class | Kind::Extension | Kind::Attribute,
                Role::Name | Role::Source | Role::Alias,
            ) => site.other(Claim::OwnName),
            (Kind::Field, Role::Name) => self.of_declaration(site, parent),
            (Kind::Function, Role::Name) if !is_constructor(parent) => self.of_declaration(site, parent),
            (Kind::Variant, Role::Name) => self.of_case(site, parent),
            (Kind::Parameter, Role::Name) if declares_member(parent) => self.of_declaration(site, parent),
            (Kind::Parameter, Role::Alias) => variable(site, parent.get(Role::Name).unwrap_or(name)),
            (Kind::Member, Role::Name) => self.of_access(site, parent),
            (Kind::Pair, Role::Key) => self.of_keyword(site, parent),
            _ => self.of_bare_name(site),
        }
    }

    fn of_declaration(&self, site: &Site<'a>, node: Node<'a>) -> Judged<'a> {
        let is_constant = site.word().len() > 2
            && !site.word().contains(char::is_lowercase)
            && site.node.tree.language != Language::Go;
        let variant = node.parent().filter(|it| it.kind() == Kind::Variant);
        let outer = scopes::enclosing(node, Kind::Function).filter(|_| node.kind() == Kind::Function);
        match variant.or_else(|| self.owner(site.node)) {
            Some(class) if !is_constant && outer.is_none_or(|it| it.index < class.index) => {
                match self.declarer(site, class) {
                    Some(held @ Held::Model(..)) => {
                        self.of_holder(site, held, Part::Member(None), Default::default)
                    }
                    Some(Held::Class(declarer, _)) => self.of_own_member(site, declarer, node),
                    _ => self.of_own_member(site, class, node),
                }
            }
            _ => site.other(Claim::OwnName),
        }
    }

    /// A method is an accessor only if its class has the field, or has no fields at all, as an interface does.
    fn of_own_member(&self, site: &Site<'a>, class: Node<'a>, node: Node<'a>) -> Judged<'a> {
        let fields = &self.declarations.class(class).members;
        let has_field = fields.iter().any(|it| crate::spelling::letters(it.name) == site.field);
        let is_property = node.all(Role::Attribute).any(|it| it.text().contains("roperty"));
        let is_named = || class.name().is_some_and(|name| !self.schemas.called(name).is_empty());
        let is_implemented = || fields.is_empty() && self.by_heirs(class, &site.field).is_some();
        if has_field || is_property || node.kind() != Kind::Function || is_named() || is_implemented() {
            self.of_member_of(site, class)
        } else {
            site.judged(Verdict::Other(Claim::OwnName), Part::Member(Some(class)))
        }
    }

    fn of_case(&self, site: &Site<'a>, case: Node<'a>) -> Judged<'a> {
        let is_key = scopes::enclosing(case, Kind::Class).is_some_and(members::is_coding_keys);
        let Some(class) = self.owner(case).filter(|_| is_key) else { return site.other(Claim::OwnName) };
        let judged = self.of_member_of(site, class);
        match case.get(Role::Value) {
            None if site.written() == site.old => Judged { part: Part::Case(class), ..judged },
            _ => judged,
        }
    }

    fn of_access(&self, site: &Site<'a>, member: Node<'a>) -> Judged<'a> {
        let Some(object) = self.object_of(member) else {
            // Swift's `.name` is a case: of the coding keys, where a class is being read or written.
            let class = self.serialiser(site, member);
            return class.map_or_else(|| site.other(Claim::OwnName), |class| self.of_member_of(site, class));
        };
        if object.name() == Some("CodingKeys")
            && let Some(class) = self.serialiser(site, member)
        {
            return self.of_member_of(site, class);
        }
        let is_free = object.kind() == Kind::Name && scopes::declaration(object).is_none();
        let held = self.held(object);
        if is_free && !held.has_fields() && scopes::import_of(object.text(), object).is_some() {
            return site.other(Claim::Library);
        }
        if let Some(claim) = self.rival_claim(site, member, object, &held) {
            return site.other(claim);
        }
        self.of_method(site, &held).unwrap_or_else(|| {
            self.of_holder(site, held, Part::Member(None), || outlines::of_object(site, object))
        })
    }

    /// The verdict on a method of one of the app's classes.
    fn of_method(&self, site: &Site<'a>, held: &Held<'a>) -> Option<Judged<'a>> {
        let &Held::Class(class, _) = held else { return None };
        let method = self.method(class, site.word())?;
        let Held::Class(declarer, _) = self.declarer(site, class)? else { return None };
        Some(self.of_own_member(site, declarer, method))
    }

    /// What a member is, if the way that it is written shows that it is no field.
    fn rival_claim(
        &self,
        site: &Site<'a>,
        member: Node<'a>,
        object: Node<'a>,
        held: &Held<'a>,
    ) -> Option<Claim> {
        let (language, index) = (member.tree.language, self.schemas.index);
        let call = member.parent().filter(|_| member.role() == Role::Callee && site.word() == site.written());
        let request = call.and_then(|it| self.continued(it)).map(|it| &index.api.operations[it]);
        let is_type = object.kind() == Kind::Name
            && object.text().starts_with(char::is_uppercase)
            && object.text().contains(char::is_lowercase)
            && scopes::declaration(object).is_none()
            && !matches!(language, Language::Go | Language::CSharp)
            && !member.text().contains("::");
        let is_case = |it: Node| it.kind() == Kind::Variant && it.name() == Some(site.word());
        match held {
            _ if request.is_some_and(|it| index.is_parameter_of(it, site.old)) => Some(Claim::Parameter),
            Held::Class(class, _) if class.children().any(is_case) => Some(Claim::OwnName),
            // A Go field is never called, so this is the reply's own `Status()`.
            Held::Model(..) if language == Language::Go && call.is_some() => Some(Claim::Library),
            _ if is_type && !self.declares(site, held) => Some(Claim::OwnName),
            _ => None,
        }
    }

    fn declares(&self, site: &Site<'a>, held: &Held<'a>) -> bool {
        match held {
            Held::Class(class, _) => self.declarer(site, *class).is_some(),
            Held::Model(shapes, _) => shapes.iter().any(|&it| self.schemas.field(it, &site.field).is_some()),
            _ => false,
        }
    }

    /// A keyword argument, a field of a construction, or a bare key of a map.
    fn of_keyword(&self, site: &Site<'a>, pair: Node<'a>) -> Judged<'a> {
        let (Some(whole), language) = (pair.parent(), site.node.tree.language) else {
            return site.other(Claim::OwnName);
        };
        let is_map = whole.kind() == Kind::Map || callee_name(whole) == Some("dict");
        let mut judged = match whole.kind() {
            Kind::Attribute => return site.other(Claim::Library),
            Kind::Map if !matches!(language, Language::Ruby | Language::Go | Language::CSharp) => {
                return self.of_bare_name(site);
            }
            _ if is_map && language != Language::Go => self.of_literal(site, whole),
            _ => self.of_argument(site, whole),
        };
        if pair.get(Role::Value).is_none() {
            judged.reading.form =
                if language == Language::Ruby { Form::ShorthandWithColon } else { Form::Shorthand };
        }
        judged
    }

    fn of_argument(&self, site: &Site<'a>, call: Node<'a>) -> Judged<'a> {
        let made = if call.kind() == Kind::Map { self.expected(call) } else { self.made_by(call) };
        let functions = match made {
            Held::Class(class, _) if call.kind() == Kind::Call => {
                let is_own = |it: &Node<'a>| {
                    it.kind() == Kind::Function && is_constructor(*it) && self.owner(*it) == Some(class)
                };
                let copier = callee_name(call).and_then(|name| self.method(class, name));
                copier.into_iter().chain(class.descendants().filter(is_own)).collect()
            }
            Held::Unknown => self.functions(call),
            _ => Vec::new(),
        };
        let is_labelled = |it: &Node| {
            it.get(Role::Alias).or(it.get(Role::Name)).is_some_and(|name| name.text() == site.word())
        };
        let parameter = functions.iter().flat_map(|it| it.all(Role::Parameter)).find(is_labelled);
        if let Some(name) = parameter.filter(|&it| !declares_member(it)).and_then(|it| it.get(Role::Name)) {
            return variable(site, name);
        }
        let held = made.or(|| self.body_of(call));
        let is_parameter = self.operation(call).is_some_and(|(operation, _)| {
            let query = &self.schemas.index.api.operations[operation].query;
            query.iter().any(|it| crate::spelling::letters(it) == site.field)
        });
        if is_parameter {
            return site.other(Claim::Parameter);
        }
        self.of_holder(site, held, Part::Member(None), || outlines::of_literal(site, call))
    }

    fn of_bare_name(&self, site: &Site<'a>) -> Judged<'a> {
        let (name, language) = (site.node, site.node.tree.language);
        if let Some(declared) = scopes::declaration(name) {
            return variable(site, declared);
        }
        let is_type = name.text().starts_with(char::is_uppercase) && !matches!(language, Language::CSharp);
        if !scopes::has_implicit_this(language) || is_type || scopes::import_of(name.text(), name).is_some() {
            return site.other(Claim::OwnName);
        }
        let receivers = self.receivers(name);
        // A Kotlin lambda may have an object that nothing here shows.
        let is_in_lambda = language == Language::Kotlin
            && scopes::enclosing(name, Kind::Function).is_some_and(|it| it.name().is_none());
        let packaged = receivers.first().filter(|it| matches!(it, Held::Packaged { .. }));
        match receivers.iter().find(|it| self.declares(site, it)).or(packaged).cloned() {
            Some(held) => self
                .of_method(site, &held)
                .unwrap_or_else(|| self.of_holder(site, held, Part::Member(None), Default::default)),
            None if is_factory_key(name) => self.guess(site, &Default::default(), Part::Wire),
            None if is_in_lambda && name.role() != Role::Callee => {
                self.guess(site, &Default::default(), Part::Member(None))
            }
            None => site.other(Claim::OwnName),
        }
    }
}

/// Ruby's `factory :invoice do memo { "a" } end`.
fn is_factory_key(name: Node<'_>) -> bool {
    name.tree.language == Language::Ruby
        && name.role() == Role::Callee
        && name.ancestors().take(6).any(|it| callee_name(it) == Some("factory"))
}

fn declares_member(parameter: Node<'_>) -> bool {
    parameter.get(Role::Object).is_some() || members::is_factory_parameter(parameter)
}

fn variable<'a>(site: &Site<'a>, declared: Node<'a>) -> Judged<'a> {
    site.judged(Verdict::Other(Claim::OwnName), Part::Variable(scopes::first_declaration(declared)))
}
