//! Finds a table that no longer agrees with its source.

mod age;
mod cells;
mod column;
mod compare;
mod dates;
mod finding;
mod number;
mod read;
mod rows;
mod settings;
mod source;

use thymus_sdk::prelude::*;

use crate::read::{Document, File};
pub use crate::settings::Settings;

detector!(
    detect,
    canary = json!({
        "settings": {"table": "prices.csv", "source": "https://example.com/prices.json", "key": "item"},
        "files": {"prices.csv": "item,price\ntea,1.50\n"},
        "replies": [{"url": "https://example.com/prices.json", "body": r#"[{"item": "tea", "price": 2}]"#}],
    })
);

pub fn detect(run: &mut Run, settings: Settings) -> Result {
    let table = File::in_repo(run, &settings.table)?;
    let finding = match (&settings.source, &settings.max_age) {
        (Some(source), max_age) => {
            if max_age.is_some() {
                run.note("`max-age` is not used: the source says whether the table is current");
            }
            let source = source::load(run, source)?;
            against_source(run, &settings, &table, &source)?
        }
        (None, Some(max_age)) => age::check(run, &settings, &table, max_age)?,
        (None, None) => bail!("set `source`, or `max-age` for a table that has no source"),
    };
    run.examined(&table.name);
    finding.into_iter().for_each(|finding| run.report(finding));
    Ok(())
}

fn against_source(
    run: &mut Run,
    settings: &Settings,
    table: &File,
    source: &File,
) -> Result<Option<Finding>> {
    ensure!(table.name != source.name, "`table` and `source` are the same file");
    let (ours, theirs) = (settings.ours(), settings.theirs());
    let (table, source) = (Document::parse(table, &ours.names())?, Document::parse(source, &theirs.names())?);
    let pair = rows::pair((&table, &ours), (&source, &theirs))?;
    let comparison = compare::tables(&pair, &settings.tolerance()?);
    source::ensure_whole(&pair, &comparison, settings.min_coverage)?;
    Ok(finding::of(run, &pair, &comparison))
}
