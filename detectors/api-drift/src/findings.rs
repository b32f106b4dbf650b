//! What the wording of every finding shares.

use serde_json::Value;
use thymus_openapi::change::{Change, Part};
use thymus_sdk::prelude::*;
use thymus_uses::Client;

/// The confidence of a suggestion or a doubt. It is under the default `min-confidence`, so a person sees it first.
pub const UNSURE: f64 = 0.4;
/// What the key of a finding about doubts starts with.
pub const DOUBTS: &str = "doubts: ";
/// How many items of a long list are spelled out.
pub const FEW: usize = 10;

/// A finding's `extensions.renames`.
pub fn renames<'a>(changes: impl Iterator<Item = &'a Change>) -> Value {
    let entry = |change: &Change| match &change.part {
        Part::Field { schema, name } => {
            Some(json!({"schema": schema, "old": name, "new": change.new_name()?, "sure": change.is_sure()}))
        }
        _ => None,
    };
    changes.filter_map(entry).collect()
}

/// What to do about a generated client that some places go through. It starts with a space.
pub fn client_advice<'a>(clients: impl Iterator<Item = &'a Client> + Clone) -> String {
    let outside = clients.clone().find(|it| matches!(it, Client::Outside(_)));
    let package = match outside.or({ clients }.find(|it| **it == Client::Generated)) {
        Some(Client::Outside(package)) if package.is_empty() => String::new(),
        Some(Client::Outside(package)) => format!(", `{package}`,"),
        Some(_) => {
            return " The app's generated client changes too: generate it again from the new spec.".into();
        }
        None => return String::new(),
    };
    format!(
        " The app's client{package} is not in the repo: upgrade it, or generate it again from the new spec."
    )
}

pub fn name(app: &str) -> &str {
    if app == "." { "the app" } else { app }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn first_few(items: &[String], separator: &str) -> String {
    match items.split_at_checked(FEW) {
        Some((first, rest @ [_, ..])) => {
            format!("{}{separator}and {} more", first.join(separator), rest.len())
        }
        _ => items.join(separator),
    }
}

/// In UTC.
pub fn today(unix_millis: u64) -> jiff::civil::Date {
    let now = jiff::Timestamp::UNIX_EPOCH.saturating_add(std::time::Duration::from_millis(unix_millis));
    jiff::tz::Offset::UTC.to_datetime(now.unwrap_or(jiff::Timestamp::MAX)).date()
}
