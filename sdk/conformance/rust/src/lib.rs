//! Uses every part of the SDK. Each language's copy must give the same report.

use thymus_sdk::{Explanation, Matches, Obstacle, Source, prelude::*};

settings! {
    struct Settings {
        #[serde(default)]
        echo_text: String,
        fail_with: Option<String>,
    }
}

detector!(detect, canary = json!({"settings": {"fail-with": "canary"}}));

fn note_sources(run: &mut Run) -> Result {
    let Matches { files, unsearched } = run.repo.search_files("old", "**")?;
    run.note(format!("{} {} {}", files[0], unsearched[0].path, unsearched[0].why == Obstacle::LfsPointer));
    let trees = run.syntax.parse(&[Source::new("python", "é.b"), Source::new("none", "")])?;
    let [Ok(tree), Err(why_none)] = &trees[..] else { bail!("{trees:?}") };
    let (n, name) = (tree.nodes[5], |index: u16| &tree.names[usize::from(index)]);
    run.note(format!("{} {} {} {} {}", name(n.kind), name(n.field), n.start, n.end, n.descendants));
    run.note(format!("{why_none:.30}"));
    Ok(())
}

fn detect(run: &mut Run, settings: Settings) -> Result {
    run.examined("app");
    match settings.fail_with.as_deref() {
        Some("canary") => {
            let [subject, text, verdict, reason] = ["app", "text", "use", "\"é\""].map(String::from);
            run.explain(Explanation { subject, at: Location::new("a.js", 1, 2), text, verdict, reason });
            run.report(Finding::new("app", "canary", "canary"));
            return Ok(());
        }
        Some(message) => return Err(thymus_sdk::anyhow::anyhow!("{message}")).context("in give_up"),
        None => {}
    }
    run.note(settings.echo_text);
    run.note(format!("{} {}", run.unix_millis(), run.repo.files("**")?.join(" ")));
    if run.repo.read("missing").is_err_and(|error| error.code == thymus_sdk::ErrorCode::NotFound) {
        run.skip("other", "missing");
    }
    let post = Request::new("POST", "https://a.example/b").header("x-a", "1").body("é");
    for reply in
        run.http.send_all(&[Request::get("https://a.example/a"), post, Request::get("https://b.example/")])
    {
        run.note(match reply {
            Ok(reply) => format!("{} {} {}", reply.status, reply.header("X-B").unwrap_or("-"), reply.text()?),
            Err(error) => format!("{:?}", error.code).to_lowercase(),
        });
    }
    for e in run.events.errors_after(1, 1)? {
        run.note(format!(
            "{} {} {} {} {} {}",
            e.cursor, e.unix_millis, e.service, e.kind, e.message, e.stack
        ));
    }
    note_sources(run)?;
    run.save_checkpoint(&"é")?;

    let text = run.repo.read_text("src/a.js")?;
    for hit in run.repo.search_syntax("old($ARG)", "**/*.js")? {
        let argument = hit.capture("ARG").context("no capture")?;
        let repair = Repair::new("instructions").edit(hit.replace("fresh()")).path("src/**");
        run.report(
            Finding::new("app", &argument.text, "title")
                .detail("detail")
                .group("group")
                .notice("notice")
                .severity(Severity::Critical)
                .confidence(0.25)
                .evidence("claim", "source")
                .at(argument.at.clone())
                .at(Lines::new("src/a.js", &text).at(text.find("end").context("no end")?))
                .repair(repair.max_files(1).max_lines(2).provable(false))
                .extension("list", json!([1, "é"])),
        );
    }
    Ok(())
}
