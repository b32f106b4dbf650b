//! Every path has a new start.

use thymus_syntax::Node;
use thymus_uses::routes::{HOLE, segments};
use thymus_uses::{Client, Doubt, Evidence, Verdict};

use crate::api::public_host;
use crate::app::Place;
use crate::calls::{Call, Via};
use crate::code::nodes::{Syntax, has_word};
use crate::code::wanted::Wanted;
use crate::tracing::Tracing;

pub fn trace(tracing: &Tracing, old: &str, new: &str) -> Vec<Place> {
    let operations = 0..tracing.api.spec.operations.len();
    let calls: Vec<_> = operations.flat_map(|it| tracing.calls.with_generated(it).to_vec()).collect();
    if calls.is_empty() {
        return Vec::new();
    }
    let mut places: Vec<_> = calls.iter().filter_map(|call| in_url(tracing, call, old, new)).collect();
    places.extend(addresses(tracing, old).into_iter().filter_map(|text| in_address(tracing, text, old, new)));
    let is_adapted = !addresses(tracing, new).is_empty()
        || calls.iter().filter_map(Call::send).any(|it| base_in(&it.url.text, new, "").is_some());
    if places.is_empty() && !is_adapted {
        // The base is in a setting that the repo does not have, or in a client that it does not have.
        let client = match &calls[0].via {
            Via::Function(client @ Client::Outside(_)) => client.clone(),
            _ => Client::Own,
        };
        places.push(Place { client, ..tracing.code.place(calls[0].shown, Verdict::Doubt(Doubt::Untraced)) });
    }
    places
}

/// Where a URL has a base path that is not a part of another one.
fn base_in(url: &str, base: &str, other: &str) -> Option<usize> {
    let find = |base: &str| {
        let ends = |at: usize| url[at..].is_empty() || url[at..].starts_with(['/', '?', HOLE]);
        let starts = |at: usize| at == 0 || url[..at].ends_with(['/', HOLE]);
        let base = base.trim_start_matches('/');
        url.match_indices(base)
            .map(|(at, _)| at)
            .find(|&at| !base.is_empty() && starts(at) && ends(at + base.len()))
    };
    find(base).filter(|_| other.len() < base.len() || find(other).is_none())
}

fn in_url<'a>(tracing: &Tracing<'_, 'a>, call: &Call<'a>, old: &str, new: &str) -> Option<Place> {
    let url = &call.send()?.url;
    let (range, text) = if old.is_empty() {
        // With no base before, the new one goes after a host that is spelt out, or first.
        let (shift, address) = url.address();
        let host = segments(address).nth(1).filter(|_| address.contains("://")).map(|it| it.end);
        let is_relative = address.starts_with('/') && matches!(call.node.callee_name(), "fetch");
        let at = shift + host.or(is_relative.then_some(0)).filter(|_| base_in(address, new, "").is_none())?;
        (at..at, new.to_owned())
    } else {
        replacement(&url.text, old, new)?
    };
    let Some((node, bytes)) = url.source(&range) else {
        return Some(tracing.code.place(call.shown, call.verdict.clone()));
    };
    Some(tracing.code.place(node, call.verdict.clone()).edited([tracing.code.edit(node, bytes, text)]))
}

fn replacement(url: &str, old: &str, new: &str) -> Option<(std::ops::Range<usize>, String)> {
    let start = base_in(url, old, new)?;
    let end = start + old.trim_start_matches('/').len();
    Some(match url[..start].ends_with('/') {
        true => (start - 1..end, new.to_owned()),
        false if new.is_empty() => (start..end + usize::from(url[end..].starts_with('/')), String::new()),
        false => (start..end, new.trim_start_matches('/').to_owned()),
    })
}

/// The strings that end with a base path, as a client's `baseURL` does.
fn addresses<'a>(tracing: &Tracing<'_, 'a>, base: &str) -> Vec<Node<'a>> {
    let last = base.rsplit('/').next().unwrap_or_default();
    tracing.code.search(&Vec::from_iter((!last.is_empty()).then(|| Wanted::Segment(last.to_owned()))));
    let mut texts = tracing.code.texts_with(last);
    texts.retain(|it| {
        !base.is_empty() && it.text().trim_end_matches('/').ends_with(base) && !it.text().contains(' ')
    });
    texts
}

fn in_address<'a>(tracing: &Tracing<'_, 'a>, text: Node<'a>, old: &str, new: &str) -> Option<Place> {
    let (range, new) = replacement(text.text(), old, new)?;
    let holder = text
        .ancestors()
        .take(4)
        .filter_map(Syntax::last_name)
        .any(|it| has_word(it.text(), &["base", "api", "endpoint", "server"]));
    let own = tracing.api.hosts();
    let verdict = match public_host(text.text()) {
        Some(host) if own.contains(&host) => Verdict::Use(Evidence::Endpoint),
        Some(_) if !own.is_empty() => return None,
        None if holder => Verdict::Use(Evidence::Endpoint),
        None if !text.text().contains("://") && text.text().trim_end_matches('/') != old => return None,
        _ => Verdict::Doubt(Doubt::Resembles),
    };
    let start = text.range().start;
    Some(tracing.code.place(text, verdict).edited([tracing.code.edit(
        text,
        start + range.start..start + range.end,
        new,
    )]))
}
