//! Where a request has one of its operation's parameters.

use std::ops::Range;

use thymus_openapi::change::{Part, Place as In};
use thymus_syntax::Node;

use super::names::in_query;
use crate::api::OperationId;
use crate::calls::Call;
use crate::calls::requests::{self, Key, Request};
use crate::calls::slots::Slot;
use crate::code::nodes::spells;
use crate::tracing::Tracing;

pub struct Parameter<'p> {
    pub operation: OperationId,
    pub name: &'p str,
    pub place: In,
}

/// Where a request has a parameter.
pub enum Sent<'a> {
    Key(Key<'a>),
    /// The bytes of its name in a query string.
    InQuery(Node<'a>, Range<usize>),
}

impl<'p> Parameter<'p> {
    pub fn of(tracing: &Tracing, part: &'p Part) -> Option<Self> {
        let Part::Parameter { endpoint, place, name } = part else { return None };
        Some(Self { operation: tracing.api.operation(endpoint)?, name, place: *place })
    }

    pub fn in_request<'a>(&self, tracing: &Tracing<'_, 'a>, request: &Request<'a>) -> Vec<Sent<'a>> {
        let spec = tracing.api.spec;
        let body = spec.operations[self.operation].request.map(|it| spec.objects(it)).unwrap_or_default();
        let is_field_too = body.iter().any(|&it| spec.schemas[it].field(self.name).is_some());
        let is_its = |key: &&Key| {
            let slot_fits = match (key.at.slot, self.place) {
                (Slot::Unknown, _) => !is_field_too,
                // `params` holds a path's parameters too, and jQuery's `data` is the query of a GET.
                (Slot::Query, place) => matches!(place, In::Query | In::Path),
                (Slot::Body, In::Query) => body.is_empty(),
                (Slot::Header, In::Header | In::Cookie) | (Slot::Path, In::Path) => true,
                _ => false,
            };
            slot_fits && key.at.under.is_none() && spells(key.name.text(), self.name)
        };
        let texts = request.texts.iter().filter(|_| self.place == In::Query);
        let in_queries = texts
            .flat_map(|&text| in_query(text, self.name).into_iter().map(move |it| Sent::InQuery(text, it)));
        request.keys.iter().filter(is_its).map(|it| Sent::Key(*it)).chain(in_queries).collect()
    }

    /// Each place that sends it, with the call that it goes to.
    pub fn sent<'a>(&self, tracing: &Tracing<'_, 'a>) -> Vec<(Call<'a>, Sent<'a>)> {
        let mut found = Vec::new();
        for call in tracing.calls.to(self.operation) {
            let sent =
                requests::of(tracing.code, &call).into_iter().flat_map(|it| self.in_request(tracing, &it));
            found.extend(sent.map(|it| (call.clone(), it)));
        }
        found
    }
}
