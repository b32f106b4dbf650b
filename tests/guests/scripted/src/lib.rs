//! A detector for tests, whose settings say what to do. With none, it examines `.` and finds nothing.
//!
//! **Replace.** Each folder that matches `subjects` is a subject, named by its path. Each subject whose
//! files hold `old` gets one finding, titled "SUBJECT uses OLD", with an edit for each use.
//!
//! | setting | meaning |
//! | --- | --- |
//! | `subjects` | a glob of folders, such as `apps/*`; default `.`, the whole repo |
//! | `files` | a glob within each subject; default `**`. `thymus.toml` is never searched |
//! | `old`, `new` | the word, and what replaces it |
//! | `key` | the finding's key; default `old` |
//! | `confidence`, `provable`, `paths`, `max-files`, `max-lines`, `group`, `notice` | copied to the finding |
//! | `no-repair`, `no-edits` | leave out the repair, or only its edits |
//! | `url` | must answer 200, or every subject is skipped |
//! | `unparsable` | a subject that holds this text is skipped |
//! | `also` | a subject that holds this text gets a second finding, keyed by it, with no repair |
//!
//! **Plain findings.** `findings = N` reports `finding-0` and on, in the subject `.`, each with a repair
//! that has no edits, unless `no-repair` is set.
//!
//! **Calls.** Each leaves what it got, or its error, in the report's notes, and goes on: `read = [PATH]`,
//! `fetch = [URL]` and `wasi-fetch = [URL]` (with `method` and `headers`), `search = REGEX`, `errors = true`,
//! `search-files = [REGEX, GLOB]`, `parse = [[LANGUAGE, PATH]]`.
//! `count-runs = true` keeps a count in the checkpoint, and notes "run N".
//! `count-looks = true` keeps one there for each subject instead, and notes "SUBJECT look N".
//!
//! **Misbehaving.** `misbehave` names a [`Misbehaviour`]. With `when = PATH` it does so only while that
//! file exists.

mod calls;
mod misbehave;

use std::collections::{BTreeMap, BTreeSet};

use misbehave::Misbehaviour;
use thymus_sdk::{Explanation, prelude::*};

detector!(
    detect,
    shares = true,
    canary = json!({
        "settings": { "old": "sick" },
        "files": { "cage.txt": "this canary is sick, as it should be" },
    })
);

settings! {
    struct Settings {
        subjects: Option<String>,
        files: Option<String>,
        old: Option<String>,
        #[serde(default)]
        new: String,
        key: Option<String>,
        confidence: Option<f64>,
        provable: Option<bool>,
        #[serde(default)]
        paths: Vec<String>,
        max_files: Option<u32>,
        max_lines: Option<u32>,
        group: Option<String>,
        notice: Option<String>,
        #[serde(default)]
        no_repair: bool,
        #[serde(default)]
        no_edits: bool,
        url: Option<String>,
        unparsable: Option<String>,
        also: Option<String>,

        #[serde(default)]
        findings: u32,

        #[serde(default)]
        read: Vec<String>,
        #[serde(default)]
        fetch: Vec<String>,
        #[serde(default)]
        wasi_fetch: Vec<String>,
        method: Option<String>,
        #[serde(default)]
        headers: BTreeMap<String, String>,
        search: Option<String>,
        search_files: Option<(String, String)>,
        #[serde(default)]
        parse: Vec<(String, String)>,
        #[serde(default)]
        errors: bool,
        #[serde(default)]
        count_runs: bool,
        #[serde(default)]
        count_looks: bool,

        misbehave: Option<Misbehaviour>,
        when: Option<String>,
    }
}

fn detect(run: &mut Run, settings: Settings) -> Result {
    // Where `.` is the only subject, the instance that has it does all.
    if settings.subjects.is_none() && run.subjects().is_empty() && !run.wants(".") {
        return Ok(());
    }
    calls::make(run, &settings)?;
    if let Some(misbehaviour) = &settings.misbehave
        && settings.when.as_ref().is_none_or(|path| run.repo.read(path).is_ok())
    {
        return misbehaviour.act(run);
    }
    for number in 0..settings.findings {
        let finding = Finding::new(".", format!("finding-{number}"), format!("Finding {number}"));
        run.examined(".").report(settings.dress(finding, Repair::new("Mend it.")));
    }
    let down = settings.url.as_ref().and_then(|url| match run.http.get(url) {
        Ok(reply) if reply.status == 200 => None,
        Ok(reply) => Some(format!("{url} answered {}", reply.status)),
        Err(error) => Some(error.to_string()),
    });
    for subject in subjects(run, &settings)? {
        match &down {
            Some(reason) => run.skip(subject, reason),
            None => examine(run, &settings, &subject)?,
        }
    }
    Ok(())
}

fn subjects(run: &Run, settings: &Settings) -> Result<BTreeSet<String>> {
    let Some(glob) = settings.subjects.as_ref().filter(|glob| *glob != ".") else {
        return Ok([".".to_owned()].into());
    };
    let folder = |path: &String| path.split('/').take(glob.split('/').count()).collect::<Vec<_>>().join("/");
    Ok(run.repo.files(&format!("{glob}/**"))?.iter().map(folder).filter(|folder| run.wants(folder)).collect())
}

fn examine(run: &mut Run, settings: &Settings, subject: &str) -> Result {
    let glob = format!("{subject}/{}", settings.files.as_deref().unwrap_or("**"));
    let repo = run.repo.clone();
    let uses = |text: &Option<String>| -> Result<Vec<Hit>> {
        let Some(text) = text else { return Ok(Vec::new()) };
        let literal: String = text.chars().map(|letter| format!("\\x{{{:x}}}", letter as u32)).collect();
        Ok(repo.search(&literal, &glob)?.into_iter().filter(|hit| hit.at.path != "thymus.toml").collect())
    };
    if let Some(hit) = uses(&settings.unparsable)?.first() {
        run.skip(subject, format!("cannot parse {}", hit.at.path));
        return Ok(());
    }
    run.examined(subject);
    if settings.count_looks {
        let mut looks: BTreeMap<String, u32> = run.checkpoint()?.unwrap_or_default();
        let count = *looks.entry(subject.to_owned()).and_modify(|count| *count += 1).or_insert(1);
        run.save_checkpoint(&looks)?;
        run.note(format!("{subject} look {count}"));
    }
    if let Some(hit) = uses(&settings.also)?.first() {
        run.report(
            Finding::new(subject, &hit.text, format!("{subject} holds {}", hit.text)).at(hit.at.clone()),
        );
    }
    let hits = uses(&settings.old)?;
    for Hit { at, text, .. } in hits.clone() {
        let (verdict, reason) = ("use".to_owned(), format!("it is now {}", settings.new));
        run.explain(Explanation { subject: subject.to_owned(), at, text, verdict, reason });
    }
    if let Some(Hit { text: old, .. }) = hits.first() {
        let finding =
            Finding::new(subject, settings.key.as_ref().unwrap_or(old), format!("{subject} uses {old}"))
                .evidence(format!("{old} is now {}", settings.new), "the settings")
                .locations(hits.iter().map(|hit| hit.at.clone()));
        let edits = hits.iter().filter(|_| !settings.no_edits).map(|hit| hit.replace(&settings.new));
        run.report(
            settings
                .dress(finding, Repair::new(format!("Replace {old} with {}.", settings.new)).edits(edits)),
        );
    }
    Ok(())
}

impl Settings {
    fn dress(&self, finding: Finding, repair: Repair) -> Finding {
        let (paths, max_files, max_lines) = (self.paths.clone(), self.max_files, self.max_lines);
        let repair =
            Repair { paths, max_files, max_lines, provable: self.provable.unwrap_or(true), ..repair };
        Finding { group: self.group.clone(), notice: self.notice.clone(), ..finding }
            .confidence(self.confidence.unwrap_or(1.0))
            .repair((!self.no_repair).then_some(repair))
    }
}
