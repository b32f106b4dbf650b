//! The parts of a request, and the names that clients give them.

use thymus_uses::spelling::letters;

use crate::code::nodes::has_word;

/// The part of a request that a value goes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Slot {
    #[default]
    Unknown,
    Path,
    Query,
    Header,
    Body,
}

/// The slot that a method, an annotation or a variable is named after.
pub fn slot(name: &str) -> Option<Slot> {
    [
        (Slot::Header, &["header", "headers", "cookie", "cookies"][..]),
        (Slot::Query, &["query", "params", "param", "parameter", "parameters", "qs"]),
        (Slot::Body, &["body", "json", "data", "payload", "form"]),
    ]
    .into_iter()
    .find_map(|(slot, words)| has_word(name, words).then_some(slot))
    .map(|slot| if has_word(name, &["path"]) { Slot::Path } else { slot })
}

/// The slot that a key of a request's options stands for, unlike a key such as `search_query`.
pub fn option(key: &str) -> Option<Slot> {
    #[rustfmt::skip]
    const OPTIONS: &[&str] = &[
        "body", "cookies", "data", "formparams", "headers", "json", "jsonbody", "parameters", "params",
        "pathparams", "payload", "qs", "query", "queryitems", "queryparameters", "queryparams",
        "requestbody", "searchparams",
    ];
    slot(key).filter(|_| OPTIONS.contains(&letters(key).as_str()))
}
