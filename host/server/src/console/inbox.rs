//! What waits for a person.

use axum::response::Response;
use maud::{Markup, html};
use thymus_model::{Case, ProposalKind, State, text::count};

use super::{
    layout::Page,
    parts::{Toned, badge, link, prose, row, spaced},
    visit::{Screen, Visit},
};
use crate::view::{Filter, Result};

/// The default cap on waiting proposals.
const PROPOSALS: usize = 200;
const OTHERS: usize = 25;
/// How many of a group's proposals are listed.
const IN_A_GROUP: usize = 5;

pub async fn page(visit: Visit) -> Response {
    visit.show(draw).await
}

fn draw(screen: &Screen) -> Result<Page> {
    let counts = screen.counts();
    let oldest =
        |state, limit| screen.cases(&Filter { states: vec![state], ..Filter::default() }, None, limit);
    let (proposals, approved): (Vec<_>, Vec<_>) = oldest(State::AwaitingApproval, PROPOSALS)?
        .items
        .into_iter()
        .partition(|case| case.waiting_proposal().is_some());
    let to_review =
        (counts[&State::AwaitingApproval] as usize).saturating_sub(approved.len()).max(proposals.len());
    let (floods, alarms): (Vec<_>, Vec<_>) =
        screen.alarms(PROPOSALS)?.into_iter().partition(|case| case.hold.is_some());
    let mut others = oldest(State::NeedsOperator, OTHERS)?.items;
    others.retain(|case| !floods.iter().chain(&alarms).any(|alarm| alarm.id == case.id));
    let to_look_at = (counts[&State::NeedsOperator] as usize).saturating_sub(floods.len() + alarms.len());
    // A flood's own case belongs to the whole host, so a token that is limited to repos sees only what is held.
    let held = if floods.is_empty() { counts[&State::Held] as usize } else { 0 };
    let waiting = floods.len() + alarms.len() + to_review + to_look_at + held;

    let body = html! {
        div.columns {
            div {
                header.lead { h1 { "Inbox" } }
                @if waiting == 0 {
                    div.empty #empty { h2 { "Nothing waits for you" } p { "Whatever needs a person will appear here." } }
                }
                @if !alarms.is_empty() {
                    section #alarms {
                        h2 { "Alarms" }
                        ul.rows.alarming { @for case in &alarms { (row(screen, case, None, html! {})) } }
                    }
                }
                @if !floods.is_empty() || held > 0 {
                    section #floods {
                        h2 { "Held floods" }
                        @if held > 0 { p { a href=(in_state(State::Held)) { "Decide on " (count(held, "held case")) } } }
                        @else { ul.rows { @for case in &floods { (row(screen, case, None, badge(State::Held))) } } }
                    }
                }
                @if to_review > 0 {
                    section #proposals {
                        h2 { "To review " span.count { (to_review) } }
                        (grouped(screen, &proposals))
                        (rest(State::AwaitingApproval, to_review, proposals.len()))
                    }
                }
                @if to_look_at > 0 {
                    section #operator {
                        h2 { "Needs the operator " span.count { (to_look_at) } }
                        ul.rows { @for case in &others { (row(screen, case, None, html! { p.why.sentence { (prose(&case.reason.to_string())) } })) } }
                        (rest(State::NeedsOperator, to_look_at, others.len()))
                    }
                }
            }
            aside {
                (checks(screen))
                section {
                    h2 { "Under way" }
                    ul.tally {
                        @for state in [State::Queued, State::Attempting, State::Delivered] {
                            li { a href=(in_state(state)) { (spaced(state)) span { (counts[&state]) } } }
                        }
                        @if !approved.is_empty() {
                            li { a href=(in_state(State::AwaitingApproval)) { "approved, not yet out" span { (approved.len()) } } }
                        }
                    }
                    @for (queue, cases, why) in screen.queues() {
                        p.quiet { (cases) " queued for the " (queue.rung) " rung in " (queue.repo) ": " (prose(&why)) }
                    }
                }
            }
        }
    };
    Ok(Page::live(if waiting == 0 { "Inbox".to_owned() } else { format!("({waiting}) Inbox") }, body))
}

fn in_state(state: State) -> String {
    link("/cases", &[("state", &state.to_string())])
}

fn rest(state: State, all: usize, shown: usize) -> Markup {
    html! { @if all > shown { p.more { a href=(in_state(state)) { "See all " (all) } } } }
}

/// Each group that has several proposals, and then the rest.
fn grouped(screen: &Screen, proposals: &[Case]) -> Markup {
    let mut by_group = Vec::from_iter(proposals);
    by_group.sort_by_key(|case| &case.group);
    let chunks = by_group.chunk_by(|a, b| a.group.is_some() && a.group == b.group);
    let (groups, alone): (Vec<_>, Vec<_>) = chunks.partition(|cases| cases.len() > 1);
    let mut alone = alone.concat();
    alone.sort_by_key(|case| case.id);
    html! {
        @for cases in groups {
            @let group = cases[0].group.as_deref().unwrap_or_default();
            ul.rows id={ "group-" (cases[0].id) } {
                li.row.head data-row {
                    div { b { (prose(group)) } p.meta { (cases.len()) " proposals with one cause" } }
                    a.button href=(link("/review", &[("group", group)])) { "Review together" }
                }
                @for case in cases.iter().take(IN_A_GROUP) { (row(screen, case, None, verdict(case))) }
                @if cases.len() > IN_A_GROUP { li.row.quiet { "And " (cases.len() - IN_A_GROUP) " more" } }
            }
        }
        @if !alone.is_empty() { ul.rows #alone { @for case in alone { (row(screen, case, None, verdict(case))) } } }
    }
}

/// How far a waiting proposal can be trusted.
fn verdict(case: &Case) -> Markup {
    match (
        case.proposal().map(|proposal| proposal.kind),
        case.attempts.last().and_then(|last| last.verdict()),
    ) {
        (Some(kind @ (ProposalKind::NoChange | ProposalKind::AlreadyFixed)), _) => {
            html! { span.badge.waits { (spaced(kind)) } }
        }
        (_, verdict) => verdict.map(badge).unwrap_or_default(),
    }
}

fn checks(screen: &Screen) -> Markup {
    let line = |name: &str, tone: &str, status: &str| {
        html! { li { a href="/checks" { span { span.dot.(tone) {} (name) } span.bad[tone == "bad"] { (status) } } } }
    };
    html! {
        section {
            h2 { "Checks" }
            ul.tally {
                @for (name, _) in screen.checks() {
                    @match screen.board.checks.get(name).and_then(|check| check.last_status) {
                        Some(status) => (line(name, status.tone(), &status.to_string())),
                        None => (line(name, "plain", "not yet run")),
                    }
                }
                @for (name, ..) in screen.heartbeats().filter(|(_, _, status)| status.down) { (line(name, "bad", "down")) }
            }
            @if screen.checks().next().is_none() { p.quiet { "There are none, so nothing is being examined." } }
        }
    }
}
