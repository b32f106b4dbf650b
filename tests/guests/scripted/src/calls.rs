//! Calls to the host whose errors are only noted, as a careless detector would.

use std::io::Read;

use thymus_sdk::{Matches, Source, SyntaxTree, Unsearched, anyhow::anyhow, prelude::*};
use wasip2::http::{
    outgoing_handler,
    types::{Fields, Method, OutgoingRequest, Scheme},
};

use crate::Settings;

pub fn make(run: &mut Run, settings: &Settings) -> Result {
    let method = settings.method.as_deref().unwrap_or("GET");
    let headers: Vec<_> = settings.headers.clone().into_iter().collect();
    let mut answers: Vec<Result<String>> = Vec::new();
    for path in &settings.read {
        answers.push(run.repo.read_text(path).map_err(Into::into));
    }
    let request = |url| Request { headers: headers.clone(), ..Request::new(method, url) };
    for reply in run.http.send_all(&settings.fetch.iter().map(request).collect::<Vec<_>>()) {
        answers.push(reply.map_err(Into::into).map(|Response { status, headers, body }| {
            format!("{status} {} {headers:?}", String::from_utf8_lossy(&body))
        }));
    }
    answers.extend(settings.wasi_fetch.iter().map(|url| wasi_fetch(method, url)));
    if let Some(regex) = &settings.search {
        answers.push(
            run.repo.search(regex, "**").map(|hits| format!("{} hits", hits.len())).map_err(Into::into),
        );
    }
    if let Some((regex, glob)) = &settings.search_files {
        let Matches { files, unsearched } = run.repo.search_files(regex, glob)?;
        answers.extend(files.into_iter().map(|path| Ok(format!("{path} matches"))));
        answers.extend(unsearched.into_iter().map(|Unsearched { path, why }| Ok(format!("{path} {why}"))));
    }
    if !settings.parse.is_empty() {
        let source =
            |(language, path): &(String, String)| Ok(Source::new(language, run.repo.read_text(path)?));
        let kinds = |tree: SyntaxTree| {
            let named = tree.nodes.iter().filter(|node| node.named).take(20);
            named.map(|node| tree.names[usize::from(node.kind)].as_str()).collect::<Vec<_>>().join(" ")
        };
        let trees = run.syntax.parse(&settings.parse.iter().map(source).collect::<Result<Vec<_>>>()?)?;
        answers.extend(trees.into_iter().map(|tree| tree.map(kinds).map_err(|why| anyhow!(why))));
    }
    if settings.errors {
        answers.push(run.events.errors_after(0, 100).map(|errors| format!("{errors:?}")).map_err(Into::into));
    }
    if settings.count_runs {
        let count = run.checkpoint::<u32>()?.unwrap_or(0) + 1;
        run.save_checkpoint(&count)?;
        answers.push(Ok(format!("run {count}")));
    }
    for answer in answers {
        let note = answer.unwrap_or_else(|error| format!("error: {error}"));
        println!("{note}");
        run.note(note);
    }
    Ok(())
}

/// What JavaScript's own `fetch()` does.
fn wasi_fetch(method: &str, url: &str) -> Result<String> {
    let (authority, path) =
        url.trim_start_matches("http://").split_once('/').context("the URL needs a path")?;
    let request = OutgoingRequest::new(Fields::new());
    let addressed = request
        .set_scheme(Some(&Scheme::Http))
        .and(request.set_method(&Method::Other(method.to_owned())))
        .and(request.set_authority(Some(authority)))
        .and(request.set_path_with_query(Some(&format!("/{path}"))));
    addressed.map_err(|()| anyhow!("the URL is not valid"))?;
    let pending = outgoing_handler::handle(request, None)?;
    pending.subscribe().block();
    let reply = pending.get().and_then(Result::ok).context("no reply")??;
    let body = reply.consume().ok().context("no body")?;
    let mut text = String::new();
    body.stream().ok().context("no body")?.read_to_string(&mut text)?;
    Ok(format!("{} {text}", reply.status()))
}
