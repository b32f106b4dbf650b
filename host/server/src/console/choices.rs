//! Where a case stands, and the forms for what this person may do about it. The rules have the last word.

use maud::{Markup, html};
use thymus_config::Deliver;
use thymus_model::{Action, Case, Event, EventKind, Origin, Proposal, ProposalKind, State, Tag};

use super::{
    parts::{delivery, link, prose, when},
    visit::Screen,
};

pub fn card(screen: &Screen, case: &Case, history: &[Event]) -> Markup {
    let actions = case.actions(&screen.config.policy, &screen.actor);
    let may = |action| actions.contains(&action);
    let open = case.state.is_open();
    let flood = case.hold.clone().filter(|_| case.stands_for_flood());
    let held = flood.map(|hold| screen.board.count(&Tag::Held(hold)));
    let form = |action: &str, body: Markup| {
        screen.form(
            action,
            &format!("/{action}"),
            html! { input type="hidden" name="case" value=(case.id); (body) },
        )
    };
    let folded = |action: &str, name: &str, body: Markup| {
        html! { details id={ "to-" (action) } { summary { (name) } (form(action, html! { (body) (note("Note")) button { (name) } })) } }
    };
    html! {
        section.card #decision {
            @if case.origin == Origin::Host && open {
                p.standing { "Thymus needs a person" }
                p.quiet { "This resolves by itself once its cause has passed." }
            } @else {
                p.standing.sentence { (prose(&case.reason.to_string())) }
            }
            @if let Some(blocker) = screen.blocker(case) { p.problem { "It waits because " (prose(&blocker)) } }
            @if let Some(stall) = history.last().filter(|event| event.kind() == EventKind::Stalled) {
                p.problem.sentence { (prose(&stall.text())) ", " (when(stall.at)) }
            }
            @if let Some(out) = &case.delivery {
                p.quiet {
                    "Its fix is " (delivery(out)) "."
                    @if let (State::Delivered, Some(check)) = (case.state, case.check()) {
                        " The case resolves when check " (check) " sees it fixed."
                    }
                }
            }
            @if actions.is_empty() && open { p.quiet { "Your token can look, but not decide." } }
            @if let Some(proposal) = case.waiting_proposal().filter(|_| may(Action::Approve)) { (review(screen, case, proposal)) }
            @if may(Action::Release) {
                @match held {
                    Some(held) => (form("release", html! { button.primary { "Release all " (held) } })),
                    None => (form("release", html! { button.primary data-key="a" { "Release" } })),
                }
            }
            @if may(Action::Retry) { (form("retry", retry(screen, case))) }
            @if may(Action::Submit) {
                p.quiet { "To give your own patch:" br; code { "thymus submit " (case.id) " fix.diff" } }
            }
            @if may(Action::Resolve) { (folded("resolve", "Mark as fixed", html! {})) }
            @if may(Action::Take) && open {
                (folded("take", "Take", html! { p.quiet { "Stops what is under way, and leaves the case to a person." } }))
            }
            @if may(Action::Take) && !open { (folded("take", "Open again", html! {})) }
            @if may(Action::Dismiss) {
                (folded("dismiss", &held.map_or("Dismiss".to_owned(), |held| format!("Dismiss all {held}")), dismissal(Some(case))))
            }
        }
    }
}

fn review(screen: &Screen, case: &Case, proposal: &Proposal) -> Markup {
    let meaning = match proposal.kind {
        ProposalKind::Patch | ProposalKind::Override => {
            match screen.config.repos.get(&case.repo).map(|repo| repo.deliver) {
                Some(Deliver::Push) => "Approving pushes to the tracked branch.",
                Some(Deliver::PullRequest) => "Approving opens a pull request.",
                Some(Deliver::Branch) | None => "Approving delivers it as a branch.",
            }
        }
        ProposalKind::NoChange => "Approving dismisses the case until its files change.",
        ProposalKind::AlreadyFixed => "Approving resolves the case.",
    };
    let form = html! {
        input type="hidden" name="proposal" value=(proposal.id);
        textarea name="note" rows="2" required data-key="s" aria-label="Note" placeholder="A note. To send it back, say what is wrong." {}
        div.buttons {
            button.primary formaction="/approve" formnovalidate data-key="a" { "Approve" }
            button { "Send back" }
        }
        p.quiet {
            (meaning)
            @if let Some(group) = &case.group { br; a href=(link("/review", &[("group", group)])) { "Review its whole group" } }
        }
    };
    screen.form("review", "/send-back", form)
}

fn retry(screen: &Screen, case: &Case) -> Markup {
    html! {
        textarea name="note" rows="2" data-key="s" aria-label="Guidance" placeholder="Guidance for one more attempt" {}
        div.buttons {
            button.primary { "Retry" }
            select name="rung" aria-label="Rung" {
                option value="" { "either rung" }
                @for rung in case.rungs_to_retry(&screen.config.policy) { option value=(rung) { (rung) } }
            }
        }
    }
}

pub fn note(label: &str) -> Markup {
    html! { input type="text" name="note" aria-label=(label) placeholder=(label) autocomplete="off"; }
}

/// How long a dismissal lasts. The first choice is one after which the problem is heard of again.
pub fn dismissal(case: Option<&Case>) -> Markup {
    html! {
        select name="lasts" aria-label="How long" {
            option value="7" { "for 7 days" }
            option value="30" { "for 30 days" }
            @if case.is_some_and(|case| !case.repo.is_empty() || case.hold.is_some()) {
                option value="until-files-change" { "until its files change" }
            }
            option value="for-good" { "for good" }
        }
    }
}
