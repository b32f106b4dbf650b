//! A request's field or parameter keeps its name, and takes less than it did: the values that may be refused.

use serde_json::Value;
use thymus_openapi::change::{Change, Direction, Impact, Kind as Happened, Limit, Part};
use thymus_syntax::{Kind, Node, Role};
use thymus_uses::{Doubt, Verdict};

use super::hazards::kinds_of;
use super::removed::called;
use super::sent::{Parameter, Sent};
use super::values::compared_with;
use crate::api::holders;
use crate::app::{Place, Remedy};
use crate::code::files::Code;
use crate::code::nodes::Syntax;
use crate::tracing::Tracing;

pub fn trace(tracing: &Tracing, change: &Change) -> Vec<Place> {
    let code = tracing.code;
    let is_sent = change.goes(Direction::Request) && change.impact_on(Direction::Request) != Impact::Harmless;
    let mut sent = Vec::new();
    for part in holders(change).iter().filter(|_| is_sent) {
        if let Some(parameter) = Parameter::of(tracing, part) {
            sent.extend(parameter.sent(tracing).into_iter().map(|(call, sent)| match sent {
                Sent::Key(key) => {
                    (code.place(key.name, call.verdict()), key.value.and_then(|it| constant(code, it)))
                }
                Sent::InQuery(text, name) => {
                    let value = text.tree.text[name.end..text.range().end]
                        .split(['&', '#'])
                        .next()
                        .unwrap_or_default();
                    let value =
                        value.strip_prefix('=').filter(|it| !it.is_empty() && !it.contains(['{', '%']));
                    let value = value.map(|it| serde_json::from_str(it).unwrap_or_else(|_| it.into()));
                    (Place { offset: name.start, ..code.place(text, call.verdict()) }, value)
                }
            }));
        } else if let Part::Request(endpoint) = part {
            let calls = tracing.api.operation(endpoint).map(|it| tracing.calls.to(it)).unwrap_or_default();
            sent.extend(calls.iter().map(|call| (called(tracing, call), None)));
        }
        for found in tracing.uses(part) {
            let Some(name) = found.node.filter(|&it| !code.is_generated(it)) else { continue };
            let is_declared = name.held_by(Kind::Field, Role::Name).is_some()
                && matches!(change.kind, Happened::Retyped { .. });
            if is_written(name) || is_declared && !change.goes(Direction::Reply) {
                sent.push((found.place, compared_with(name).and_then(|it| constant(code, it))));
            }
        }
    }
    let judged = sent.into_iter().filter_map(|(place, value)| {
        let place = Place { remedy: Remedy::ByHand, clears: false, ..place };
        match value.and_then(|value| is_refused(&value, &change.kind)) {
            Some(is_refused) => is_refused.then_some(place),
            None if change.impact_on(Direction::Request) == Impact::Breaks
                && !matches!(change.kind, Happened::BecameEnum { .. }) =>
            {
                Some(place)
            }
            None if matches!(change.kind, Happened::ReadOnly) => Some(place),
            None if matches!(change.kind, Happened::NotNullable) => None,
            None => place.is_sure().then_some(Place { verdict: Verdict::Doubt(Doubt::Untraced), ..place }),
        }
    });
    judged.collect()
}

/// Whether a field is given a value here.
fn is_written(name: Node) -> bool {
    let is_set =
        name.access_by().is_some_and(|it| it.whole.role() == Role::Target || name.text().starts_with("set"));
    is_set || name.keyed_pair().is_some_and(|it| !it.is_in_pattern())
}

/// The value of a literal, or of a constant that is one. Of a list or a map only the size is kept.
fn constant<'a>(code: &Code<'a>, node: Node<'a>) -> Option<Value> {
    let node = match code.values(node)[..] {
        [only] if node.is(Kind::Name) => only,
        _ => node,
    };
    match node.kind() {
        Kind::String => node.string().map(Value::from),
        Kind::Null => Some(Value::Null),
        Kind::List => Some(node.arguments().map(|_| Value::Null).collect()),
        Kind::Choice if node.all(Role::Value).any(|it| it.is(Kind::Null)) => Some(Value::Null),
        _ => kinds_of(node).and(serde_json::from_str(&node.text().to_lowercase().replace('_', "")).ok()),
    }
}

/// `None` where that cannot be told.
fn is_refused(value: &Value, kind: &Happened) -> Option<bool> {
    match kind {
        Happened::NotNullable => Some(value.is_null()),
        _ if value.is_null() => None,
        Happened::BecameEnum { values } => Some(!values.contains(value)),
        Happened::Retyped { new, .. } | Happened::TypeNarrowed { new, .. } if !value.is_array() => {
            Some(!new.kinds.allows(thymus_openapi::Kinds::of(value)))
        }
        Happened::LimitTightened(Limit { keyword, new: Some(bound), .. }) => {
            let size = value.as_str().map(|it| it.chars().count()).or(value.as_array().map(Vec::len));
            let (number, bound) = (value.as_f64().or(size.map(|it| it as f64))?, bound.as_f64()?);
            match keyword.as_str() {
                "maximum" | "maxLength" | "maxItems" => Some(number > bound),
                "minimum" | "minLength" | "minItems" => Some(number < bound),
                "exclusiveMaximum" => Some(number >= bound),
                "exclusiveMinimum" => Some(number <= bound),
                _ => None,
            }
        }
        _ => None,
    }
}
