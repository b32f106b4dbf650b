//! `file`: findings made elsewhere.

use std::{collections::BTreeSet, path::PathBuf, process::ExitCode, sync::LazyLock};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Deserializer, Map, Value, json};
use thymus_model::MAX_BATCH;
use thymus_proto::{
    FileFindingsRequest, FileFindingsResponse, Finding, FindingName, State, WithdrawFindingsRequest,
    WithdrawFindingsResponse,
};

use tonic::Status;

use super::{
    Action,
    session::{PATIENCE, Session, persist, request_id},
    text::{self, cell, table},
    values,
};
use crate::output::count;

/// What `scan` prints with a finding, and the host works out for itself.
const DERIVED: [&str; 2] = ["fingerprint", "repo"];
const LISTED: usize = 20;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  echo '{\"key\": \"nightly\", \"title\": \"The build failed\"}' | thymus file --source ci"
)]
pub struct Args {
    /// One JSON object a line; `key` and `title` are enough [default: standard input]
    file: Option<PathBuf>,
    /// Who found them, such as `ci`; the same source, subject and key make one case
    #[arg(long, value_name = "NAME")]
    source: String,
    /// The repo that they are about [default: the host's only repo]
    #[arg(long)]
    repo: Option<String>,
    /// Say that these findings are no longer true, which resolves their cases; `key` is enough
    #[arg(long)]
    withdraw: bool,
    /// Why they are withdrawn
    #[arg(long, short, requires = "withdraw")]
    message: Option<String>,
}

impl Action for Args {
    async fn run(self, host: &Session) -> Result<ExitCode> {
        let input = values::input(self.file.as_deref(), "the findings")?;
        let (lines, findings): (Vec<_>, Vec<_>) =
            read(&input, self.withdraw).context("nothing was filed")?.into_iter().unzip();
        let (source, repo, request_id) = (self.source, self.repo.unwrap_or_default(), request_id());
        if self.withdraw {
            let findings = Vec::from_iter(
                findings.into_iter().map(|Finding { key, subject, .. }| FindingName { key, subject }),
            );
            let note = self.message.unwrap_or_default();
            let answer = match lines.len() {
                0 => WithdrawFindingsResponse::default(),
                _ => rpc!(host.filing().withdraw_findings(WithdrawFindingsRequest {
                    source,
                    repo,
                    findings,
                    note,
                    request_id
                }))?,
            };
            return host.print(&answer, |answer| {
                outln!(
                    "Withdrew {}, which resolved {}.",
                    count(lines.len(), "finding"),
                    count(answer.case_ids.len(), "case")
                );
            });
        }
        let titles = Vec::from_iter(findings.iter().take(LISTED).map(|finding| finding.title.clone()));
        let answer = match lines.len() {
            0 => FileFindingsResponse::default(),
            _ => {
                let request = FileFindingsRequest { source, repo, findings, request_id };
                let filed =
                    persist(PATIENCE, async || host.client.filing().file_findings(request.clone()).await);
                filed.await.map_err(|status| name_line(host, &status, &lines))?
            }
        };
        host.print(&answer, |FileFindingsResponse { filed }| {
            let opened = filed.iter().filter(|filed| filed.opened).count();
            let known = filed.len() - opened;
            outln!("Filed {}: {opened} new, {known} already known.", count(filed.len(), "finding"));
            let rows = filed.iter().zip(titles).filter(|_| filed.len() <= LISTED);
            let rows = rows.map(|(filed, title)| {
                [cell(format!("case {}", filed.case_id)), text::state(filed.state()), cell(title)]
            });
            table("  ", None, rows);
            let held = BTreeSet::from_iter(
                filed.iter().filter(|filed| filed.state() == State::Held).map(|filed| &filed.case_id),
            );
            if !held.is_empty() {
                outln!(
                    "That is a flood: {} held until a person decides. See {}",
                    held.len(),
                    host.command(&["status"])
                );
            }
        })
    }
}

/// Each finding, with the line that it starts on. An object may take many lines, and an array stands for its items.
fn read(input: &[u8], names_only: bool) -> Result<Vec<(usize, Finding)>> {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(input);
    let bad_line = text.lines().position(|line| damaged && line.contains(char::REPLACEMENT_CHARACTER));
    if let Some(index) = bad_line {
        bail!("line {} is not UTF-8; save the file again as UTF-8", index + 1);
    }
    // Files that were joined have a byte order mark each.
    let text = text.replace("\n\u{feff}", "\n");
    let mut values = Deserializer::from_str(&text).into_iter::<Value>();
    let (mut findings, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let items = match values.next() {
            None => return Ok(findings),
            Some(Err(error)) => bail!("line {line} is not JSON: {error}"),
            Some(Ok(Value::Array(items))) => items,
            Some(Ok(item)) => vec![item],
        };
        ensure!(
            findings.len() + items.len() <= MAX_BATCH,
            "line {line}: one filing can have {MAX_BATCH} findings at most"
        );
        for item in items {
            findings.push((line, finding(item, names_only).with_context(|| format!("line {line}"))?));
        }
    }
}

fn finding(mut value: Value, names_only: bool) -> Result<Finding> {
    let fields =
        value.as_object_mut().context(r#"a finding is an object, such as {"key": "…", "title": "…"}"#)?;
    fields.retain(|name, value| !value.is_null() && !DERIVED.contains(&name.as_str()));
    sort_fields(fields)?;
    if let Some(Value::Object(repair)) = fields.get_mut("repair") {
        repair.retain(|_, value| !value.is_null());
    }
    // Tickets and builds are often numbered.
    if let Some(key @ Value::Number(_)) = fields.get_mut("key") {
        *key = key.to_string().into();
    }
    let finding: Finding = serde_path_to_error::deserialize(value)?;
    ensure!(!finding.key.is_empty(), "it has no `key`, which tells one problem from another");
    ensure!(names_only || !finding.title.is_empty(), "it has no `title`");
    Ok(finding)
}

/// Another tool's export has fields of its own, which are kept as extensions. A near miss is a typo, and one in
/// `subject` would open a second case.
fn sort_fields(fields: &mut Map<String, Value>) -> Result<()> {
    static BLANK: LazyLock<Value> = LazyLock::new(|| json!(Finding::default()));
    let strangers = Vec::from_iter(fields.keys().filter(|name| BLANK.get(name).is_none()).cloned());
    for name in strangers {
        let (value, lower) = (fields.shift_remove(&name).unwrap_or_default(), name.to_lowercase());
        let mut known = BLANK.as_object().into_iter().flat_map(Map::keys);
        let (place, name) = match known.find(|known| strsim::damerau_levenshtein(known, &lower) <= 1) {
            Some(known) if *known == lower => (&mut *fields, lower),
            Some(known) => bail!("unknown field `{name}`; did you mean `{known}`?"),
            None => {
                let extensions = fields.entry("extensions").or_insert(json!({})).as_object_mut();
                (extensions.context("`extensions` must be an object")?, name)
            }
        };
        ensure!(place.insert(name.clone(), value).is_none(), "`{name}` is given twice");
    }
    Ok(())
}

/// The host counts findings, and the user's file has lines.
fn name_line(host: &Session, status: &Status, lines: &[usize]) -> anyhow::Error {
    let error = host.explain(status);
    match thymus_proto::refused_finding(status).and_then(|number| lines.get(number.checked_sub(1)?)) {
        Some(line) => error.context(format!("nothing was filed: line {line}")),
        None => error,
    }
}
