//! An operation, a body or a reply's header is gone or renamed, or something is deprecated.

use thymus_openapi::change::{Change, Kind as Happened, Part};
use thymus_syntax::{Kind, Node, Role};
use thymus_uses::words::{Rarity, rarity};
use thymus_uses::{Client, Doubt, Verdict};

use crate::api::OperationId;
use crate::app::Place;
use crate::calls::readers::Readers;
use crate::calls::requests;
use crate::calls::slots::Slot;
use crate::calls::{Call, Via, bodies};
use crate::code::nodes::{Syntax, has_word};
use crate::tracing::Tracing;

pub fn trace(tracing: &Tracing, change: &Change) -> Vec<Place> {
    let code = tracing.code;
    let Some(operation) = change.part.endpoint().and_then(|it| tracing.api.operation(it)) else {
        let uses = tracing
            .uses(&change.part)
            .into_iter()
            .filter(|it| it.node.is_none_or(|it| !code.is_generated(it)));
        return uses.map(|it| it.place).collect();
    };
    let calls = tracing.calls.to(operation);
    match &change.part {
        Part::Header { name, .. } if !calls.is_empty() => header(tracing, operation, name, &change.kind),
        Part::Reply { .. } => calls.iter().flat_map(|call| reply(tracing, call)).collect(),
        Part::Request(_) => {
            let has_body = |it: &requests::Request| {
                it.objects.iter().chain(&it.opaque).any(|it| it.1.slot == Slot::Body)
                    || !it.objects.is_empty()
            };
            let sending = calls.iter().filter(|call| requests::of(code, call).iter().any(has_body));
            sending.map(|call| called(tracing, call).clearing(false)).collect()
        }
        Part::Operation(_) => calls.iter().map(|call| called(tracing, call)).collect(),
        _ => Vec::new(),
    }
}

pub fn called<'a>(tracing: &Tracing<'_, 'a>, call: &Call<'a>) -> Place {
    let place = tracing.code.place(call.shown, call.verdict());
    match &call.via {
        Via::Function(client @ Client::Outside(_)) => Place { client: client.clone(), ..place },
        _ => place,
    }
}

/// Where the app decodes a reply that has no body now.
fn reply<'a>(tracing: &Tracing<'_, 'a>, call: &Call<'a>) -> Vec<Place> {
    let is_read = |it: &bodies::Body<'a>| {
        bodies::is_decoder(it.node)
            || bodies::target(it.node).is_some()
            || !Readers::of(tracing.code, it.node).is_empty()
    };
    let read = bodies::of(tracing.code, call).into_iter().filter(is_read);
    read.map(|body| {
        tracing.code.place(body.node, call.verdict()).clearing(body.form != bodies::Form::Returned)
    })
    .collect()
}

fn header<'a>(tracing: &Tracing<'_, 'a>, operation: OperationId, name: &str, kind: &Happened) -> Vec<Place> {
    let code = tracing.code;
    let calls = tracing.calls.to(operation);
    let is_read = |it: &Node<'a>| {
        it.access_by().is_some_and(|access| {
            has_word(access.whole.text(), &["header", "headers"]) && access.whole.role() != Role::Target
        })
    };
    let mentions = code.texts_with(name).into_iter().chain(code.spelt(name));
    let reads =
        mentions.filter(|it| it.text().eq_ignore_ascii_case(name) && !code.is_generated(*it)).filter(is_read);
    let place = |read: Node<'a>| {
        let function = read.ancestors().filter(|it| it.is(Kind::Function)).last().unwrap_or(read.tree.root());
        let verdict = match calls.iter().find(|it| function.holds(it.node)) {
            Some(call) => call.verdict(),
            None if rarity(name) == Rarity::Compound => Verdict::Doubt(Doubt::Resembles),
            None => return None,
        };

        let edit = match kind {
            Happened::Renamed { new, .. } if read.is(Kind::Text) => {
                Some(code.replace(read, if read.text() == name { new.clone() } else { new.to_lowercase() }))
            }
            _ => None,
        };
        Some(code.place(read, verdict).edited(edit))
    };
    reads.filter_map(place).collect()
}
