use thymus_sdk::{ErrorCode, ErrorEvent, prelude::*};

settings! {
    struct Settings {
        /// What to look for
        old_word: String,
    }
}

detector!(
    detect,
    canary = json!({"settings": {"old-word": "x"}, "files": {"a.txt": "\u{feff}é x\r\nx\r\n"}})
);

fn detect(run: &mut Run, settings: Settings) -> Result {
    let hits = run.repo.search(&format!("(?<word>{})$", settings.old_word), "*.txt")?;
    let edits: Vec<_> = hits.iter().filter_map(|hit| Some(hit.capture("word")?.replace("y"))).collect();
    if !edits.is_empty() {
        run.report(Finding::new(".", "word", "An old word").repair(Repair::new("").edits(edits)));
    }
    run.examined(".").examined(".");
    Ok(())
}

#[test]
fn the_canary_is_flagged_and_its_edits_clear_it() -> Result {
    let host = FakeHost::from_sample(manifest().canary.unwrap())?;
    let report = host.file("below/b.txt", "x").run(detect)?;
    assert_eq!(report.examined, ["."]);
    let places: Vec<_> = report.findings[0].edits().iter().map(|edit| edit.at.to_string()).collect();
    assert_eq!(places, ["a.txt:1:3", "a.txt:2:1"]);
    host.apply(&report.findings[0])?;
    assert_eq!(host.text("a.txt")?, "\u{feff}é y\r\ny\r\n");
    assert_eq!(host.run(detect)?.findings, []);
    Ok(())
}

#[test]
fn the_schema_comes_from_the_settings() {
    let schema = manifest().settings_schema;
    assert_eq!(
        schema["properties"],
        json!({"old-word": {"description": "What to look for", "type": "string"}})
    );
    assert_eq!((&schema["required"], &schema["additionalProperties"]), (&json!(["old-word"]), &json!(false)));
}

#[test]
fn a_bad_edit_changes_nothing() {
    let host = FakeHost::new();
    host.file("a", "abc").file("b", "abc");
    let edit = |path, column, old| Edit::replace(Location::new(path, 1, column), old, "");
    for (bad, why) in
        [(edit("b", 1, "z"), "\"z\" is not at b:1:1"), (edit("a", 2, "b"), "edits overlap at a:1:2")]
    {
        let finding = Finding::new(".", "k", "t").repair(Repair::new("").edits([edit("a", 1, "ab"), bad]));
        assert_eq!(host.apply(&finding).unwrap_err().to_string(), why);
        assert_eq!(host.text("a").unwrap(), "abc");
    }
}

#[test]
fn a_checkpoint_lasts_until_it_is_saved_again() -> Result {
    let host = FakeHost::new();
    let catch_up = |run: &mut Run, _: NoSettings| {
        for event in run.events.errors_after(run.checkpoint()?.unwrap_or(0), 10)? {
            run.save_checkpoint(&event.cursor)?;
            run.note(event.message);
        }
        Ok(())
    };
    let error = |message: &str| ErrorEvent { message: message.into(), ..ErrorEvent::default() };
    assert_eq!(host.error(error("a")).run(catch_up)?.notes, ["a"]);
    assert!(host.run(catch_up)?.notes.is_empty());
    assert_eq!(host.error(error("b")).run(catch_up)?.notes, ["b"]);
    Ok(())
}

#[test]
fn a_request_with_no_canned_reply_gets_none() -> Result {
    let host = FakeHost::new();
    host.reply("https://a.example/", json!([1])).run(|run, _: NoSettings| {
        assert_eq!(run.http.get("https://a.example/")?.json::<Vec<u8>>()?, [1]);
        assert_eq!(run.http.get("https://b.example/").unwrap_err().code, ErrorCode::Unavailable);
        Ok(())
    })?;
    assert_eq!(host.requests().len(), 2);
    Ok(())
}

#[test]
fn lines_agree_with_counting_from_the_start() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let body: String = (0..30).map(|_| random.choice(["a", "é", "🚀", "\n", "\r\n"]).unwrap()).collect();
        let bom = if random.bool() { "\u{feff}" } else { "" };
        let text = format!("{bom}{body}");
        let lines = Lines::new("f", &text);
        let mut offsets: Vec<_> = body.char_indices().map(|(offset, _)| offset).chain([body.len()]).collect();
        random.shuffle(&mut offsets);
        for offset in offsets {
            let before: Vec<_> = body[..offset].split('\n').collect();
            let column = before[before.len() - 1].chars().count() + 1;
            let expected = Location::new("f", before.len() as u32, column as u32);
            assert_eq!(lines.at(bom.len() + offset), expected, "seed {seed}");
            assert_eq!(lines.offset(&expected), Some(bom.len() + offset), "seed {seed}");
        }
    }
}
