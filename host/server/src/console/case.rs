//! One case, in the order in which a reviewer needs it: what broke, what was done, and what to decide.

use axum::{extract::Path, response::Response};
use maud::{Markup, html};
use thymus_model::{Case, CaseId, Event, Finding, Origin, Scope, State};

use super::{
    attempts, cases, choices,
    layout::Page,
    parts::{badge, case_path, commit, folded, link, prose, when},
    visit::{Screen, Visit, parse},
};
use crate::{
    status_urls,
    view::{Filter, Result},
};

/// A case that keeps coming back has a long history. The newest part is what matters.
const EVENTS: usize = 200;

pub async fn page(Path(id): Path<String>, visit: Visit) -> Response {
    visit.show(move |screen| draw(screen, parse("case number", &id)?)).await
}

fn draw(screen: &Screen, id: CaseId) -> Result<Page> {
    let (case, finding, history) = screen.story(id)?;
    let alarm = case.origin == Origin::Host;
    let body = html! {
        header.lead {
            div.split {
                p.meta { (badge(case.state)) span { "#" (case.id) } span { (case.subject) } }
                @if let Some(next) = next_proposal(screen, id)? { a.next href=(case_path(next)) data-key="n" { "Next proposal →" } }
            }
            h1 { (prose(&case.title)) }
        }
        div.columns {
            div {
                @if !alarm { (attempts::ladder(screen, &case, &history)) }
                (evidence(screen, if alarm { "What happened" } else { "What broke" }, &case, &finding))
                (flood(screen, &case)?)
                (attempts::all(screen, &case)?)
            }
            aside {
                (choices::card(screen, &case, &history))
                (facts(screen, &case, &finding))
            }
            (log(&history))
        }
    };
    Ok(Page { scope: Some(Scope::Case(id)), ..Page::live(format!("#{id} {}", case.title), body) })
}

/// The next case, going round, whose proposal waits.
fn next_proposal(screen: &Screen, id: CaseId) -> Result<Option<CaseId>> {
    let filter = Filter { states: vec![State::AwaitingApproval], ..Filter::default() };
    for after in [Some(id.0), None] {
        let cases = screen.cases(&filter, after, cases::A_PAGE)?.items;
        if let Some(next) = cases.iter().find(|case| case.id != id && case.waiting_proposal().is_some()) {
            return Ok(Some(next.id));
        }
    }
    Ok(None)
}

pub fn evidence(screen: &Screen, heading: &str, case: &Case, finding: &Finding) -> Markup {
    let last_status = |check: &String| screen.board.checks.get(check)?.last_status;
    let red = case
        .checks
        .keys()
        .find(|check| case.state.is_open() && last_status(check).is_some_and(|status| status.is_red()));
    let instructions = finding.repair.as_ref().map_or("", |repair| &repair.instructions);
    html! {
        section #finding {
            header.split {
                h2 { (heading) }
                p.quiet { "last seen " (when(case.seen)) @if let Some(id) = &case.commit { " at " (commit(id)) } }
            }
            @if let Some(check) = red {
                p.problem { "The latest run of " a href="/checks" { "check " (check) } " is red, so this may be out of date." }
            }
            @if !finding.detail.is_empty() { p.prose { (prose(&finding.detail)) } }
            @else if finding.evidence.is_empty() { p.quiet { "The finding gives no detail." } }
            (folded("evidence", &finding.evidence, |fact| html! { cite { (fact.source) } " " (prose(&fact.claim)) }))
            @if !finding.locations.is_empty() || !instructions.is_empty() {
                details open[case.state == State::NeedsOperator] {
                    summary { @if instructions.is_empty() { "Places" } @else { "Places and repair" } }
                    @if !instructions.is_empty() { p.prose { (prose(instructions)) } }
                    (folded("places", &finding.locations, |at| html! { (at.path) ":" (at.line) ":" (at.column) }))
                }
            }
        }
    }
}

fn flood(screen: &Screen, case: &Case) -> Result<Markup> {
    let Some(hold) = case.hold.as_ref().filter(|_| case.origin == Origin::Host && case.state.is_open())
    else {
        return Ok(Markup::default());
    };
    let page = screen.held(hold, screen.fields().parsed("after")?, cases::A_PAGE)?;
    Ok(html! {
        section #flood {
            h2 { "Held" }
            (cases::held(screen, &page.items))
            @if let Some(next) = page.next {
                p.more { a.button href=(link(&case_path(case.id), &[("after", &next.to_string())])) { "More" } }
            }
        }
    })
}

fn facts(screen: &Screen, case: &Case, finding: &Finding) -> Markup {
    let filter = |name, value: &str| html! { a href=(link("/cases", &[(name, value)])) { (value) } };
    let status_url = status_urls::path(&screen.visit.host.engine, &case.repo, &case.subject);
    html! {
        dl.facts #facts {
            dt { "Subject" } dd { (filter("subject", &case.subject)) }
            @if !case.repo.is_empty() { dt { "Repo" } dd { (filter("repo", &case.repo)) } }
            dt { @match case.origin { Origin::Detector => "Found by", Origin::Filed => "Filed by", Origin::Host => "Raised by" } }
            dd { (filter("source", &case.source)) }
            @for check in case.checks.keys() { dt { "Check" } dd { (filter("check", check)) } }
            @if let Some(group) = &case.group { dt { "Group" } dd { (filter("group", group)) } }
            dt { "Severity" } dd { (case.severity) }
            @if case.origin != Origin::Host { dt { "Confidence" } dd { (format!("{:.0}%", finding.confidence * 100.0)) } }
            dt { "Opened" } dd { (when(case.opened)) }
            @if let Some(id) = case.previous { dt { "Before" } dd { a href=(case_path(id)) { "#" (id) } } }
            @if let (Some(path), Some(notice)) = (status_url, &finding.notice) {
                dt { "Notice" } dd { (notice) " " a href=(path) { "Status URL" } }
            }
        }
    }
}

fn log(history: &[Event]) -> Markup {
    let (older, newest) = history.split_at(history.len().saturating_sub(EVENTS));
    html! {
        details #history {
            summary { "History " span.count { (history.len()) } }
            @if !older.is_empty() { p.quiet { "The first " (older.len()) " events are left out. " code { "thymus show --full" } " prints them." } }
            dl.facts {
                @for event in newest {
                    dt { (when(event.at)) }
                    dd { (prose(&event.text())) @if let Some(by) = &event.by { span.quiet { " · " (by) } } }
                }
            }
        }
    }
}
