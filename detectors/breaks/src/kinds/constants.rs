//! The constants that stand for an enum's value, in the app's own types and in generated ones.

use thymus_syntax::{Kind, Language, Node, Role};
use thymus_uses::spelling::letters;
use thymus_uses::words::is_identifier;
use thymus_uses::{Client, Evidence, Verdict};

use super::enums::{Enum, around};
use super::names::{rename, respell_member};
use crate::app::{Place, Remedy};
use crate::code::files::Code;
use crate::code::nodes::{Syntax, has_word};
use crate::code::scope::{Binding, is_member, is_reference};

/// `literals` are the strings that surely are the value.
pub fn trace<'a>(subject: &Enum<'_, '_, 'a>, literals: &[Node<'a>], new: Option<&str>) -> Vec<Place> {
    let (code, value) = (subject.tracing.code, subject.value);
    let names = code.spelt(value);
    let is_named_after = |name: &Node| letters(name.text()).ends_with(&letters(value));
    let mut declared: Vec<_> = literals
        .iter()
        .filter_map(|&it| declared_with(it))
        .filter(is_named_after)
        .map(|it| (it, true))
        .collect();
    let mut places = Vec::new();
    for &name in names.iter().filter(|&&it| is_own_wire_name(it, value, new)) {
        let has_new = new.is_some_and(|new| {
            letters(new) != letters(value) && around(name).iter().any(|it| letters(it.text()) == letters(new))
        });
        match subject.judge(name).filter(|_| !has_new) {
            Some(Verdict::Use(_)) if !declared.iter().any(|it| it.0 == name) => declared.push((name, false)),
            Some(doubt @ Verdict::Doubt(_)) => places.push(code.place(name, doubt)),
            _ => {}
        }
    }
    for &(name, has_literal) in &declared {
        let (uses, is_whole) = uses_of(code, name, &declared);
        // Where the string is the wire's name, the constant can keep its own.
        if is_whole || !has_literal {
            let verdict = Verdict::Use(Evidence::Type(owner(name).unwrap_or(name).text().to_owned()));
            let renamed =
                uses.into_iter().chain([name]).filter_map(|it| place(code, it, verdict.clone(), value, new));
            places
                .extend(renamed.map(|it| if is_whole { it } else { Place { remedy: Remedy::ByHand, ..it } }));
        }
    }
    let outside = code.names_where(|it| {
        it.strip_suffix(&letters(value)).is_some_and(|it| it.is_empty() || subject.is_type(it))
    });
    places.extend(outside.into_iter().filter_map(|name| {
        let place = place(code, name, of_outside_type(subject, name)?, value, new)?;
        Some(Place { client: Client::Outside(String::new()), ..place })
    }));
    places
}

fn place<'a>(
    code: &Code<'a>,
    name: Node<'a>,
    verdict: Verdict,
    old: &str,
    new: Option<&str>,
) -> Option<Place> {
    let place = code.place(name, verdict);
    let Some(new) = new else { return Some(place) };
    let spelt = respell_member(name, old, new).filter(|it| it != name.text());
    if name.keyed_pair().is_some() && name.text() == old {
        return Some(place.edited(rename(code, name, old, new)));
    }
    spelt.map(|spelt| place.edited(is_identifier(&spelt).then(|| code.replace(name, spelt))))
}

/// The constant that a string is the value or the annotation of.
fn declared_with(literal: Node) -> Option<Node> {
    let is_part = |it: &Node| {
        matches!(it.kind(), Kind::String | Kind::Cast | Kind::Attribute)
            || it.is(Kind::Pair) && it.enclosing(Kind::Attribute).is_some()
    };
    let holder = literal.ancestors().find(|it| !is_part(it))?;
    let is_constant =
        matches!(holder.kind(), Kind::Variant | Kind::Field | Kind::Variable | Kind::Assignment | Kind::Pair);
    holder
        .last_name()
        .filter(|it| is_constant && it.is(Kind::Name) && holder.enclosing(Kind::Function).is_none())
}

/// Whether a name declares a case or a key that goes over the wire as it is spelt, or by a naming rule.
fn is_own_wire_name(name: Node, old: &str, new: Option<&str>) -> bool {
    if let Some(pair) =
        name.keyed_pair().filter(|it| it.parent().is_some_and(|it| it.is(Kind::Map)) && !it.is_in_pattern())
    {
        return name.text() == old && (new.is_none() || pair.get(Role::Value).and_then(Node::string) != new);
    }
    let Some(variant) = name.held_by(Kind::Variant, Role::Name) else { return false };
    let names_wire = |it: &Node| {
        has_word(it.text(), &["json", "rename", "serial", "serialized", "member"]) && it.text().contains('"')
    };
    let has_string = variant.get(Role::Value).is_some_and(|it| {
        it.is(Kind::String) || it.is(Kind::Number) && name.tree.language != Language::CSharp
    });
    let has_new = variant.arguments().any(|it| new.is_some() && it.string() == new);
    !has_string && !has_new && !variant.all(Role::Attribute).any(|it| names_wire(&it))
}

/// The enum, class or object that declares a constant.
fn owner(constant: Node) -> Option<Node> {
    let is_owner = |it: &Node| matches!(it.kind(), Kind::Class | Kind::Variable | Kind::Assignment);
    constant.ancestors().skip(1).filter(is_owner).find_map(Syntax::last_name)
}

/// A constant's uses, and whether they are all known. `all` are those that are renamed with it.
fn uses_of<'a>(code: &Code<'a>, constant: Node<'a>, all: &[(Node<'a>, bool)]) -> (Vec<Node<'a>>, bool) {
    let names = code.named(constant.text());
    let declares = |it: &&Node<'a>| {
        it.held_by(Kind::Variant, Role::Name).is_some()
            || Binding::of(**it).is_some_and(|it| it.is_shared() && !it.by.is(Kind::Import))
    };
    let is_alone = names.iter().filter(declares).all(|it| all.iter().any(|known| known.0 == *it));
    let owner_name = owner(constant).map(Node::text);
    let (mut uses, mut is_whole) = (Vec::new(), true);
    for &name in names.iter().filter(|&&it| it != constant) {
        let member = name.held_by(Kind::Member, Role::Name);
        let qualifier = member
            .and_then(Syntax::receiver)
            .or(name.parent().filter(|it| it.is(Kind::Type)).and_then(|it| it.get(Role::Source)));
        let is_inside = || {
            name.enclosing(Kind::Class).or(name.enclosing(Kind::Extension)).and_then(Node::name) == owner_name
        };
        let is_bare = is_reference(name)
            && code.reaching(name).iter().all(|it| it.name == constant || it.by.is(Kind::Import));
        let is_imported = name.held_by(Kind::Import, Role::Name).is_some();
        match qualifier.map(|it| it.last_name().unwrap_or(it).text()) {
            Some(qualifier)
                if Some(qualifier) == owner_name
                    || matches!(qualifier, "Self" | "self" | "static") && is_inside() =>
            {
                uses.push(name)
            }
            Some(_) if owner_name.is_some() => {}
            None if member.is_none() && (!is_bare && !is_imported || constant.keyed_pair().is_some()) => {}
            _ if is_alone => uses.push(name),
            _ => is_whole = false,
        }
    }
    (uses, is_whole)
}

/// The verdict on a constant whose type the app does not declare.
fn of_outside_type<'a>(subject: &Enum<'_, '_, 'a>, name: Node<'a>) -> Option<Verdict> {
    let code = subject.tracing.code;
    let declares =
        |it: &Node<'a>| is_member(*it) || Binding::of(*it).is_some_and(|it| !it.by.is(Kind::Import));
    let declarations =
        || code.spelt(name.text()).into_iter().filter(|it| it.text() == name.text()).filter(declares);
    let is_declared = || declarations().next().is_some();
    let is_own_type =
        |qualifier: &Node| declarations().filter_map(owner).any(|it| it.text() == qualifier.text());
    let member = name.held_by(Kind::Member, Role::Name);
    let by_type = |name: Node| Some(Verdict::Use(Evidence::Type(name.text().to_owned())));
    if letters(name.text()) != letters(subject.value) {
        return by_type(name).filter(|_| !is_declared());
    }
    match member.and_then(Syntax::receiver) {
        Some(object) => {
            let qualifier = object
                .last_name()
                .filter(|it| it.text().starts_with(char::is_uppercase) && !is_own_type(it))?;
            let is_type = subject.is_type(qualifier.text()) || subject.is_type(object.text());
            if is_type { by_type(qualifier) } else { subject.judge(member?) }
        }
        // Swift's `.pastDue`, and Java's `case PAST_DUE`.
        None if member.is_some() || name.held_by(Kind::Case, Role::Pattern).is_some() => {
            subject.judge(member.unwrap_or(name)).filter(|_| !is_declared())
        }
        None => None,
    }
}
