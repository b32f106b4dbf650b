use thymus_sdk::prelude::*;

detector!(detect);

fn detect(run: &mut Run, _: NoSettings) -> Result {
    for path in run.repo.files("**/*.json")? {
        if run.repo.read(&path)?.is_empty() {
            run.report(Finding::new(".", &path, format!("{path} is empty")));
        }
    }
    run.examined(".");
    Ok(())
}

#[test]
fn finds_only_the_empty_file() -> Result {
    let report = FakeHost::new().file("a.json", "").file("b.json", "{}").run(detect)?;
    assert_eq!(report.findings, [Finding::new(".", "a.json", "a.json is empty")]);
    Ok(())
}
