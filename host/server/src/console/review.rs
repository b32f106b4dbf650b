//! A group's proposals on one page, to be approved together. Only what the page shows can be.

use axum::response::Response;
use maud::html;
use thymus_model::{Case, ProposalKind, Reason, Role, State, Verdict, text::count};

use super::{
    attempts, case,
    choices::note,
    layout::Page,
    parts::{badge, bar, headline, link, prose, row},
    visit::{Screen, Visit},
};
use crate::view::{Filter, OPEN_STATES, Result};

const A_PAGE: usize = 100;
const DIFF_BYTES: usize = 64 << 10;

pub async fn page(visit: Visit) -> Response {
    visit.show(draw).await
}

fn draw(screen: &Screen) -> Result<Page> {
    let group = screen.fields().one("group");
    if group.is_empty() {
        return Err(Reason::Invalid.because("the link names no group").into());
    }
    let filter =
        |states: &[State]| Filter { states: states.into(), group: group.to_owned(), ..Filter::default() };
    let page = screen.cases(&filter(&[State::AwaitingApproval]), screen.fields().parsed("after")?, A_PAGE)?;
    let waiting = Vec::from_iter(page.items.iter().filter_map(|case| Some((case, case.waiting_proposal()?))));
    let mut others =
        screen.cases(&Filter { newest_first: true, ..filter(&OPEN_STATES) }, None, A_PAGE)?.items;
    others.retain(|case| case.waiting_proposal().is_none());
    let decides = screen.actor.has(Role::Approver);

    let proposals = html! {
        @for (case, proposal) in &waiting {
            @let told = attempts::told(screen, case, case.attempts.len() - 1, DIFF_BYTES)?;
            section.card.attempt id={ "proposal-" (proposal.id) } data-row {
                header.pick {
                    @if decides {
                        input type="checkbox" name="proposal" value=(proposal.id) checked[is_routine(case) && !told.cut]
                            aria-label={ "Select case " (case.id) };
                    }
                    (headline(screen, case))
                }
                @if !is_routine(case) { p.problem.sentence { (prose(&case.reason.to_string())) } }
                (told.markup)
            }
        }
        @if decides { (bar(html! { (note("Note")) button.primary data-key="a" { "Approve selected" } })) }
    };
    let body = html! {
        header.lead {
            p.meta {
                span { (count(waiting.len(), "proposal")) " to review" }
                span { a href=(link("/cases", &[("group", group), ("state", "all")])) { "All cases in this group" } }
            }
            h1 { (prose(group)) }
        }
        @if let Some((first, _)) = waiting.first() {
            (case::evidence(screen, &format!("What broke in {}", first.subject), first, &screen.story(first.id)?.1))
            (screen.form("group", "/approve", proposals))
        }
        @if let Some(next) = page.next {
            p.more { a.button href=(link("/review", &[("group", group), ("after", &next.to_string())])) { "More" } }
        }
        @if !others.is_empty() {
            section #others {
                h2 { @if waiting.is_empty() { "Its open cases" } @else { "Also in this group" } }
                ul.rows { @for case in &others { (row(screen, case, None, standing(case))) } }
            }
        }
    };
    Ok(Page::live(format!("Group {group}"), body))
}

/// A proved patch starts selected, if all of it is shown. For anything else, a person has to choose.
fn is_routine(case: &Case) -> bool {
    case.proposal().is_some_and(|proposal| proposal.kind == ProposalKind::Patch)
        && case.attempts.last().is_some_and(|last| last.verdict() == Some(Verdict::Proved))
}

fn standing(case: &Case) -> maud::Markup {
    match case.state {
        State::AwaitingApproval => html! { span.badge.good { "approved" } },
        state => badge(state),
    }
}
