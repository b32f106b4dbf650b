//! The stop button, and what it has stopped.

use std::collections::BTreeSet;

use axum::response::Response;
use maud::{Markup, html};
use thymus_model::{Call, CaseId, Reason, Role, Scope, Stopped, ask};

use super::{
    choices::note,
    decide::decide,
    layout::Page,
    parts::{delivery, link, prose, row, when},
    visit::{Fields, Screen, Visit, parse},
};
use crate::view::Result;

/// How many delivered cases the answer to a halt lists.
const LISTED: usize = 100;

pub fn form(screen: &Screen, own: Option<Scope>) -> Markup {
    let reaches = |repo: &&String| screen.actor.reaches(repo);
    let repos = screen.config.policy.repos.keys().filter(reaches).cloned().map(Scope::Repo);
    let checks = screen.checks().filter(|(_, check)| check.repos.iter().all(|repo| reaches(&repo)));
    let everything = screen.actor.reaches("").then_some(Scope::All);
    let scopes = everything
        .into_iter()
        .chain(repos)
        .chain(checks.map(|(name, _)| Scope::Check(name.clone())))
        .chain(own);
    let fields = html! {
        label { "Over" select name="scope" { @for scope in scopes { option value=(scope) { (scope) } } } }
        label { "Why" input type="text" name="note" autocomplete="off" autofocus; }
        button.danger { "Halt now" }
    };
    html! {
        h2 { "Halt recovery" }
        p.quiet { "Agents are stopped and nothing more is delivered. Detection goes on." }
        @if screen.actor.has(Role::Operator) { (screen.form("halting", "/halt", fields)) }
        @else { p.problem { "This needs the operator role, which your token lacks." } }
    }
}

/// A banner for each scope that is halted, and for each lane that is paused.
pub fn standing(screen: &Screen) -> Markup {
    let resume = |id: &str, scope: &Scope| {
        let fields =
            html! { input type="hidden" name="scope" value=(scope); (note("Note")) button { "Resume" } };
        html! { @if screen.actor.has(Role::Operator) { (screen.form(id, "/resume", fields)) } }
    };
    // Resuming everything would lift that halt too, which a button beside a lane must not do.
    let all_halted = screen.halts().any(|halt| halt.scope == Scope::All);
    let scopes = BTreeSet::from_iter(screen.halts().map(|halt| &halt.scope));
    html! {
        @for scope in scopes {
            div.banner {
                p {
                    b { "Halted: " (scope) }
                    @for (earlier, halt) in screen.halts().filter(|halt| halt.scope == *scope).enumerate() {
                        @if earlier == 0 { ", by " } @else { br; "And by " }
                        (halt.by) " " (when(halt.at))
                        @if !halt.reason.is_empty() { ". " (prose(&halt.reason)) }
                    }
                }
                (resume(&format!("resume-{scope}").replace(' ', "-"), scope))
            }
        }
        @for (rung, _) in screen.board.lanes.iter().filter(|(_, lane)| lane.paused) {
            div.banner {
                p { b { "The " (rung) " lane is paused" } ", after failing three times in a row." }
                @if !all_halted && screen.actor.reaches("") { (resume(&format!("resume-{rung}"), &Scope::All)) }
            }
        }
    }
}

/// Reads a scope as it is displayed.
fn scope(fields: &Fields) -> Result<Scope> {
    let text = fields.one("scope");
    match text.split_once(' ') {
        Some(("repo", name)) => Ok(Scope::Repo(name.to_owned())),
        Some(("check", name)) => Ok(Scope::Check(name.to_owned())),
        Some(("case", id)) => Ok(Scope::Case(parse("case", id)?)),
        _ if text == Scope::All.to_string() => Ok(Scope::All),
        _ => Err(Reason::Invalid.because(format!("{text:?} is nothing that can be halted")).into()),
    }
}

pub async fn halt(visit: Visit) -> Response {
    let halted = async {
        let halt = ask::halt(scope(&visit.fields)?, visit.fields.note());
        visit.host.engine.ask(&visit.actor, halt, None).await
    };
    match halted.await {
        Ok(halted) => visit.show(move |screen| report(screen, &halted.stopped, &halted.out)).await,
        Err(error) => visit.fail(error).await,
    }
}

fn report(screen: &Screen, stopped: &[Stopped], out: &[CaseId]) -> Result<Page> {
    let body = html! {
        header.lead { h1 { "Recovery is halted" } p.quiet { "It stays so through a restart, until someone resumes it." } }
        section {
            h2 { "Stopped " span.count { (stopped.len()) } }
            @if stopped.is_empty() { p.quiet { "Nothing was under way." } } @else {
                ul.rows { @for work in stopped { (row(screen, &screen.case(work.case)?, None, html! { span.badge.plain { (work.step) } })) } }
            }
        }
        section {
            h2 { "Already out, and not called back " span.count { (out.len()) } }
            @if out.is_empty() { p.quiet { "Nothing." } } @else {
                ul.rows {
                    @for id in out.iter().take(LISTED) {
                        @let case = screen.case(*id)?;
                        (row(screen, &case, None, html! { @if let Some(out) = &case.delivery { p.why { (delivery(out)) } } }))
                    }
                }
            }
            @if out.len() > LISTED { p.more { a href=(link("/cases", &[("state", "delivered")])) { "See all" } } }
        }
        p { a.button href=(screen.visit.here) data-key="n" { "Go back" } }
    };
    Ok(Page::still("Halted", body))
}

pub async fn resume(visit: Visit) -> Response {
    decide(visit, |fields, note| Ok(Call::Resume { scope: scope(fields)?, note })).await
}
