use thymus_sdk::prelude::*;

const PIN: &str = r"(?P<name>[A-Za-z0-9_.-]+)(?:@|==)(?P<version>[0-9]+[.][0-9]+(?:[.+-][0-9A-Za-z]+)+)";

settings! {
    struct Settings {
        /// The package's name
        package: String,
        /// A URL that answers with the newest version, as plain text
        latest: String,
        /// The files to search
        files: Option<String>,
    }
}

detector!(detect);

fn detect(run: &mut Run, Settings { package, latest, files }: Settings) -> Result {
    let reply = run.http.get(&latest)?;
    let newest = reply.text()?.trim();
    let is_version = !newest.is_empty() && newest.chars().all(|c| c.is_ascii_digit() || c == '.');
    ensure!(reply.is_success() && is_version, "{latest} gave no version (status {})", reply.status);

    let hits = run.repo.search(PIN, files.as_deref().unwrap_or("**/*.md"))?;
    let ours = hits.iter().filter(|hit| hit.capture("name").is_some_and(|name| name.text == package));
    let stale: Vec<_> =
        ours.filter_map(|hit| hit.capture("version")).filter(|pin| pin.text != newest).collect();
    for pins in stale.chunk_by(|a, b| a.at.path == b.at.path) {
        let path = &pins[0].at.path;
        let repair = Repair::new(format!("Change each version to {newest}."));
        run.report(
            Finding::new(".", path, format!("{path} installs an old {package}"))
                .evidence(format!("the newest version is {newest}"), &latest)
                .locations(pins.iter().map(|pin| pin.at.clone()))
                .repair(repair.edits(pins.iter().map(|pin| pin.replace(newest)))),
        );
    }
    run.examined(".");
    Ok(())
}
