//! A query whose keys are computed, or come from an object that was not followed.

use thymus_openapi::change::Place as In;
use thymus_syntax::{Kind, Node, Role};
use thymus_uses::{Doubt, Verdict};

use super::sent::Parameter;
use crate::app::Place;
use crate::calls::Call;
use crate::calls::requests::Request;
use crate::calls::slots::Slot;
use crate::code::nodes::Syntax;
use crate::tracing::Tracing;

/// So many of an operation's parameters among a type's members make it look like the operation's query.
const LEAST_MEMBERS: usize = 2;

/// Where such a query may get a parameter from: a type that lists it, or a caller that names it.
pub fn doubts<'a>(
    tracing: &Tracing<'_, 'a>,
    parameter: &Parameter,
    call: &Call<'a>,
    request: &Request<'a>,
) -> Vec<Place> {
    let code = tracing.code;
    let function = call.node.ancestors().filter(|it| it.is(Kind::Function)).last();
    let computing = function.filter(|it| it.descendants().any(sets_computed_key));
    let is_opaque = request.opaque.iter().any(|it| it.1.slot == Slot::Query && it.1.under.is_none());
    if parameter.place != In::Query || computing.is_none() && !is_opaque {
        return Vec::new();
    }
    let all = &tracing.api.spec.operations[parameter.operation].parameters;
    let is_in_query_type = |name: &Node| {
        let body = name.held_by(Kind::Field, Role::Name).and_then(Node::parent);
        let members: Vec<_> =
            body.iter().flat_map(|it| it.children()).filter(|it| it.is(Kind::Field)).collect();
        let known =
            members.iter().filter(|member| all.iter().any(|it| it.name == member.callee_name())).count();
        known >= LEAST_MEMBERS && known * 2 > members.len()
    };
    let members = code.named(parameter.name).into_iter().filter(is_in_query_type);
    let callers = computing.into_iter().flat_map(|it| code.callers(it));
    let named = callers
        .flat_map(Syntax::arguments)
        .filter_map(Syntax::literal)
        .filter(|it| it.text() == parameter.name);
    members.chain(named).map(|it| code.place(it, Verdict::Doubt(Doubt::Untraced))).collect()
}

/// `query.set(key, value)`
fn sets_computed_key(node: Node) -> bool {
    let arguments: Vec<_> = node.arguments().collect();
    node.is(Kind::Call)
        && matches!(node.callee_name(), "set" | "append" | "Set" | "Add" | "addQueryParameter")
        && matches!(arguments[..], [key, _] if key.literal().is_none())
}
