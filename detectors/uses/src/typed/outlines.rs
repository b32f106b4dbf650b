//! What can be seen of a value whose type is not known: what it is called, and its other fields.

use thymus_syntax::{Kind, Node, Role};

use super::accessors::{callee_name, looked_up};
use super::schemas::Outline;
use super::scopes::{self, enclosing};
use super::sites::Site;
use crate::index::words;
use crate::spelling::letters;

/// How many places of one value are looked at for its other fields.
const MOST_PLACES: usize = 200;

/// The functions and classes that a node is in.
fn topics(node: Node<'_>) -> Vec<&str> {
    node.ancestors()
        .filter(|it| matches!(it.kind(), Kind::Function | Kind::Class))
        .filter_map(Node::name)
        .collect()
}

fn outline<'a>(site: &Site<'a>, names: Vec<&'a str>, siblings: impl Iterator<Item = &'a str>) -> Outline<'a> {
    let mut siblings: Vec<_> =
        siblings.map(letters).filter(|it| *it != site.field && !it.is_empty()).collect();
    siblings.sort_unstable();
    siblings.dedup();
    Outline { names, topics: topics(site.node), siblings, ..Outline::default() }
}

pub fn key_text(pair: Node<'_>) -> Option<&str> {
    let key = pair.get(Role::Key)?;
    key.string().or(key.name())
}

/// What an expression is called, and then what it was taken from.
fn names(expression: Node<'_>) -> Vec<&str> {
    let mut names = Vec::new();
    let mut next = Some(expression);
    for _ in 0..6 {
        let Some(node) = next else { break };
        let name = match node.kind() {
            Kind::Index => node.get(Role::Key).and_then(Node::string),
            Kind::Call => looked_up(node).and_then(Node::string).or(callee_name(node)),
            _ => node.name(),
        };
        names.extend(name);
        let is_vague = name.is_none_or(|it| it.len() < 3 || words::is_vague(it) || words::is_wrapper(it));
        next = match node.kind() {
            Kind::Name => scopes::declaration(node).and_then(|it| it.parent()?.get(Role::Value)),
            _ if is_vague => node.get(Role::Callee).unwrap_or(node).get(Role::Object),
            _ => None,
        };
    }
    names
}

/// `amount` of `getAmount`.
fn field_name(accessor: &str) -> Option<&str> {
    let rest =
        ["get", "set", "with", "Get", "Set", "With"].iter().find_map(|it| accessor.strip_prefix(it))?;
    rest.starts_with(|c: char| c.is_uppercase() || c == '_').then_some(rest)
}

/// Of the object of a member or an index.
pub fn of_object<'a>(site: &Site<'a>, object: Node<'a>) -> Outline<'a> {
    // Each place that is written as the object is, found by the first name in it.
    let first = std::iter::once(object).chain(object.descendants()).find(|it| it.kind() == Kind::Name);
    let names_here =
        first.into_iter().flat_map(|first| scopes::body(object).names(first.text())).take(MOST_PLACES);
    let is_object = |it: &Node| it.role() == Role::Object && it.text() == object.text();
    let same = names_here.filter_map(|it| std::iter::once(it).chain(it.ancestors().take(6)).find(is_object));
    let read = same.filter_map(Node::parent).filter_map(|access| match (access.kind(), access.role()) {
        (Kind::Index, _) => access.get(Role::Key)?.string(),
        (_, Role::Callee) => {
            looked_up(access.parent()?).and_then(Node::string).or_else(|| field_name(access.name()?))
        }
        _ => access.name().filter(|name| !words::is_wrapper(name)),
    });
    // Each link of a builder's chain sets one field.
    let inner = std::iter::successors(Some(object), |it| it.get(Role::Callee)?.get(Role::Object));
    let outer = object.ancestors().take_while(|it| it.range().start == object.range().start);
    let links =
        inner.chain(outer).filter(|it| it.kind() == Kind::Call && it.all(Role::Argument).count() == 1);
    let is_setter =
        object.parent().and_then(Node::parent).is_some_and(|it| it.all(Role::Argument).count() == 1);
    let set = links
        .filter(|&it| is_setter && looked_up(it).is_none())
        .filter_map(callee_name)
        .map(|it| field_name(it).unwrap_or(it));
    outline(site, names(object), read.chain(set))
}

/// Of a map, or of the keyword arguments of a call.
pub fn of_literal<'a>(site: &Site<'a>, map: Node<'a>) -> Outline<'a> {
    let place = map.ancestors().find(|it| !matches!(it.kind(), Kind::List | Kind::Choice | Kind::Cast));
    let called = place.and_then(|place| match place.kind() {
        Kind::Pair => key_text(place),
        Kind::Call => callee_name(place),
        Kind::Assignment => names(place.get(Role::Target)?).first().copied(),
        Kind::Return => enclosing(place, Kind::Function)?.name(),
        _ => place.name(),
    });
    let resource = map.get(Role::Callee).and_then(|it| it.get(Role::Object)?.name());
    let names =
        callee_name(map).into_iter().chain(resource).chain(called.filter(|_| map.kind() != Kind::Call));
    let is_argument = map.kind() == Kind::Call || place.is_some_and(|it| it.kind() == Kind::Call);
    Outline { is_argument, ..outline(site, names.collect(), map.all(Role::Argument).filter_map(key_text)) }
}

/// Of a list of strings, or of a call's arguments, that may be keys.
pub fn of_strings<'a>(site: &Site<'a>, list: Node<'a>) -> Outline<'a> {
    Outline {
        topics: Vec::new(),
        ..outline(site, Vec::new(), list.all(Role::Argument).filter_map(Node::string))
    }
}

/// Of JSON inside a string.
pub fn of_quoted_json<'a>(site: &Site<'a>) -> Outline<'a> {
    // It is often written in pieces, a line each.
    let pieces = site.node.ancestors().take_while(|it| matches!(it.kind(), Kind::String | Kind::Sum));
    let whole = pieces.last().unwrap_or(site.node);
    let (text, at) = (whole.text(), site.candidate.word.start - whole.range().start);
    let (mut keys, mut opened) = (vec![Vec::new()], vec![None]);
    let mut parts = text.match_indices(['{', '}', ':']);
    let (mut last_key, mut depth_here) = (None, None);
    for (offset, mark) in parts.by_ref() {
        if offset > at {
            depth_here.get_or_insert(keys.len());
        }
        match mark {
            "{" => (keys.push(Vec::new()), opened.push(last_key.take())).0,
            "}" if depth_here == Some(keys.len()) || keys.len() == 1 => break,
            "}" => (keys.pop(), opened.pop(), ()).2,
            _ => {
                let quoted = text[..offset].trim_end().strip_suffix(['"', '\'']);
                last_key = quoted.and_then(|it| it.trim_end_matches('\\').rsplit(['"', '\'']).next());
                keys.last_mut().into_iter().for_each(|keys| keys.extend(last_key));
            }
        }
    }
    outline(site, Vec::from_iter(opened.pop().flatten()), keys.pop().into_iter().flatten())
}
