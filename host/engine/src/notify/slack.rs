//! A Slack message. Outside text goes only where Slack reads no markup.

use std::time::Duration;

use serde_json::{Value, json};
use thymus_model::{Case, Event};

use super::message::{Item, Message, clipped};

/// Each takes two of the 50 blocks that Slack allows.
pub const MAX_LISTED: usize = 10;
/// Slack takes about one message a second.
pub const PAUSE: Duration = Duration::from_secs(1);
/// Escaping can make a text five times as long, and Slack's smallest limit is 2,000.
const MAX_CHARS: usize = 380;

pub fn body(message: &Message) -> Value {
    let headline = message.headline();
    let mut blocks = vec![json!({ "type": "section", "text": markup(format!("*{headline}*")) })];
    blocks.extend(message.group.iter().map(|group| context(vec![plain(&format!("Group: {group}"))])));
    for Item { event, case } in &message.items {
        let mut notes = Vec::new();
        if let Some(case) = case {
            notes.push(markup(format!("<{}|Case {}>", escaped(&message.link(case)), case.id)));
            notes.extend([plain(&case.subject), plain(&event.text())]);
        }
        notes.extend(event.by.iter().map(|by| plain(&format!("by {by}"))));
        let title = title(event, case.as_ref());
        blocks.push(json!({ "type": "section", "text": plain(&title) }));
        blocks.extend((!notes.is_empty()).then(|| context(notes)));
    }
    if message.count > message.items.len() {
        let more = message.count - message.items.len();
        blocks.push(context(vec![markup(format!("<{}/|and {more} more>", escaped(&message.console)))]));
    }
    // Beside blocks, `text` is what a phone's notification shows.
    let first = message.items.first().map(|item| title(&item.event, item.case.as_ref()));
    json!({
        "text": format!("{headline}: {}", inert(&first.unwrap_or_default())),
        "mrkdwn": false,
        "blocks": blocks,
        "unfurl_links": false,
        "unfurl_media": false,
    })
}

fn context(elements: Vec<Value>) -> Value {
    json!({ "type": "context", "elements": elements })
}

/// For the host's own words only.
fn markup(text: String) -> Value {
    json!({ "type": "mrkdwn", "text": text, "verbatim": true })
}

fn plain(text: &str) -> Value {
    json!({ "type": "plain_text", "text": inert(text), "emoji": false })
}

/// One short line with no mention, link, terminal escape or change of direction. Slack refuses an empty one.
fn inert(text: &str) -> String {
    let line = text.replace(thymus_model::text::is_unsafe, " ");
    escaped(&clipped(Some(line.trim()).filter(|line| !line.is_empty()).unwrap_or("-"), MAX_CHARS))
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn title(event: &Event, case: Option<&Case>) -> String {
    case.map_or_else(|| event.text(), |case| case.title.clone())
}
