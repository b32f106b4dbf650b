//! What surrounds every page, and the files that it loads.

use std::sync::LazyLock;

use axum::{
    extract::Path,
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
};
use maud::{DOCTYPE, Markup, html};
use thymus_model::{Digest, RunStatus, Scope, text::safe};

use super::{halts, live, visit::Screen};

/// Each one's name, type and text.
const ASSETS: [(&str, &str, &str); 4] = [
    ("base.css", "text/css; charset=utf-8", include_str!("assets/base.css")),
    ("pages.css", "text/css; charset=utf-8", include_str!("assets/pages.css")),
    ("console.js", "text/javascript; charset=utf-8", include_str!("assets/console.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

const KEYS: [(&str, &str); 11] = [
    ("j k", "Next and previous row; Enter opens it"),
    ("x", "Select the row"),
    ("a", "Go to Approve; Enter presses it"),
    ("s", "Write a note; Ctrl+Enter sends it back"),
    ("n", "Next proposal"),
    ("h", "Halt; Enter confirms"),
    ("i", "Inbox"),
    ("c", "Cases"),
    ("r", "Checks and their runs"),
    ("Esc", "Leave a field, or close this"),
    ("?", "These keys"),
];

pub struct Page {
    pub title: String,
    pub body: Markup,
    /// Whether the browser is to fetch it again as things change.
    pub live: bool,
    /// What a halt could be narrowed to, beyond repos and checks.
    pub scope: Option<Scope>,
}

impl Page {
    pub fn live(title: impl Into<String>, body: Markup) -> Page {
        Page { live: true, ..Page::still(title, body) }
    }

    pub fn still(title: impl Into<String>, body: Markup) -> Page {
        Page { title: title.into(), body, live: false, scope: None }
    }
}

/// Every page ends here. maud has escaped its markup, and `safe` spells out what could hide or reorder text.
pub fn document(title: &str, body: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Thymus" }
                link rel="icon" href=(asset_path("icon.svg"));
                link rel="stylesheet" href=(asset_path("base.css"));
                link rel="stylesheet" href=(asset_path("pages.css"));
                script type="module" src=(asset_path("console.js")) {}
            }
            (body)
        }
    };
    Html(safe(&page.0)).into_response()
}

pub fn frame(screen: &Screen, page: Page) -> Response {
    let here = screen.visit.here.split('?').next().unwrap_or_default();
    let tab = |path: &str, key: &str, name: Markup| {
        html! { a href=(path) data-key=(key) aria-current=[(here == path).then_some("page")] { (name) } }
    };
    let status = |name| screen.board.checks.get(name).and_then(|check| check.last_status);
    let red = screen.checks().any(|(name, _)| status(name).is_some_and(RunStatus::is_red))
        || screen.heartbeats().any(|(_, _, heartbeat)| heartbeat.down);
    let body = html! {
        body data-version=[page.live.then(|| live::version(&screen.board))] {
            header #top {
                a.brand href="/" aria-label="Thymus" { (logo()) span { "Thymus" } }
                nav {
                    (tab("/", "i", html! { "Inbox" }))
                    (tab("/cases", "c", html! { "Cases" }))
                    (tab("/checks", "r", html! { "Checks" @if red { span.dot.bad title="A check is red" {} } }))
                }
                button.halt popovertarget="halt" data-key="h" { "Halt" }
            }
            p #notice role="status" {}
            div #halts { (halts::standing(screen)) }
            main #main { (page.body) }
            footer #foot {
                span { "Signed in as " b { (screen.actor.author()) } }
                (screen.form("sign-out", "/sign-out", html! { button.link { "Sign out" } }))
                button.link popovertarget="keys" data-key="?" { "Keys" }
            }
            div #halt popover { (halts::form(screen, page.scope)) }
            div #keys popover {
                h2 { "Keys" }
                dl.facts {
                    @for (keys, meaning) in KEYS {
                        dt { @for key in keys.split(' ') { kbd { (key) } " " } }
                        dd { (meaning) }
                    }
                }
            }
        }
    };
    document(&page.title, body)
}

pub fn logo() -> Markup {
    html! { img src=(asset_path("icon.svg")) alt="" width="22" height="22"; }
}

/// The path changes with the contents, so a browser can keep them for good.
fn asset_path(name: &str) -> String {
    static VERSION: LazyLock<Digest> = LazyLock::new(|| Digest::of(ASSETS.map(|(_, _, text)| text)));
    format!("/assets/{name}?{}", *VERSION)
}

pub async fn asset(Path(name): Path<String>) -> Response {
    match ASSETS.into_iter().find(|(known, ..)| *known == name) {
        Some((_, kind, text)) => {
            ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=31536000, immutable")], text)
                .into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
