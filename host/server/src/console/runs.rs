//! One run: why it is red, and what it read.

use axum::{extract::Path, response::Response};
use maud::html;
use thymus_model::{Run, text::count};

use super::{
    layout::Page,
    parts::{badge, commit, folded, output, prose, when},
    visit::{Visit, parse},
};

pub async fn page(Path(id): Path<String>, visit: Visit) -> Response {
    visit.show(move |screen| Ok(draw(&screen.run(parse("run number", &id)?)?))).await
}

fn draw(run: &Run) -> Page {
    let title = format!("Run {} of check {}", run.id, run.check);
    let body = html! {
        header.lead {
            p.meta {
                (badge(run.status))
                span { (when(run.started)) }
                @if !run.repos.is_empty() {
                    span { (format!("took {:.1}s", run.ended.since(run.started).as_secs_f64())) }
                    span { (count(run.new_cases as usize, "new case")) }
                }
            }
            h1 { (title) }
        }
        @if !run.problems.is_empty() {
            section.problem.red { @for problem in &run.problems { p.prose.sentence { (prose(&problem.to_string())) } } }
        }
        @for part in &run.repos {
            section.card {
                h2 { (part.repo) " " (badge(part.status)) }
                p.meta {
                    @if let Some(id) = &part.commit { span { "at " (commit(id)) } }
                    span { (count(part.examined as usize, "subject")) " examined" }
                    span { (count(part.findings as usize, "finding")) }
                    @if let Some(log) = part.log { span { a href={ "/runs/" (run.id) "/logs/" (log) } { "The detector's output" } } }
                }
                (folded("evidence", &part.notes, |note| prose(note)))
                (folded("places", &part.fetched, |fetched| html! { (fetched.status) " " (fetched.method) " " (fetched.url) }))
            }
        }
    };
    Page::still(title, body)
}

pub async fn log_page(Path((id, log)): Path<(String, String)>, visit: Visit) -> Response {
    visit
        .show(move |screen| {
            let id = parse("run number", &id)?;
            let text = screen.run_log(id, parse("output", &log)?)?;
            Ok(Page::still("Output", output(html! { a href={ "/runs/" (id) } { "← Run " (id) } }, &text)))
        })
        .await
}

pub async fn start(visit: Visit) -> Response {
    let Visit { host, actor, fields, .. } = &visit;
    let run = host.while_serving(actor, host.engine.run_check(actor, fields.one("check")));
    visit.act(async { Ok(format!("/runs/{}", run.await?.id)) }).await
}
