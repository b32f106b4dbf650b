//! The crons of one workflow file.

use croner::parser::{CronParser, FixedTimeRule, Seconds};
use jiff::{Timestamp, tz::TimeZone};
use serde::Deserialize;
use thymus_sdk::{anyhow::anyhow, prelude::*, serde_json::Value};

/// Far above real use. Each cron's slots are compared with those of the others.
const MAX_CRONS: usize = 200;

pub struct Schedule {
    pub path: String,
    pub crons: Vec<Cron>,
    pub invalid: Vec<Invalid>,
}

pub struct Cron {
    pub line: String,
    pub at: Location,
    pub zone: TimeZone,
    times: croner::Cron,
}

pub struct Invalid {
    pub line: String,
    pub at: Location,
    pub why: String,
}

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    on: Value,
}

#[derive(Deserialize)]
struct Entry {
    cron: String,
    timezone: Option<String>,
}

impl Schedule {
    pub fn parse(path: &str, text: &str) -> Result<Self> {
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        let file: Option<File> =
            serde_saphyr::from_str_with_options(text.trim_start_matches('\u{feff}'), options)
                .map_err(|error| anyhow!("it is not a valid workflow: {error}"))?;
        let entries =
            Option::<Vec<Entry>>::deserialize(&file.map(|file| file.on).unwrap_or_default()["schedule"])
                .context("`on.schedule` must be a list of `- cron: \"…\"`")?
                .unwrap_or_default();
        ensure!(entries.len() <= MAX_CRONS, "it has more than the limit of {MAX_CRONS} crons");

        let lines = Lines::new(path, text);
        let mut schedule = Self { path: path.to_owned(), crons: Vec::new(), invalid: Vec::new() };
        for Entry { cron: line, timezone } in entries {
            let in_comment =
                |at: usize| text[..at].rsplit('\n').next().is_some_and(|start| start.contains('#'));
            let at = lines.at(text
                .match_indices(&line)
                .map(|(at, _)| at)
                .find(|&at| !in_comment(at))
                .unwrap_or(0));
            match times(&line).and_then(|times| Ok((times, zone(timezone.as_deref())?))) {
                Ok((times, zone)) => schedule.crons.push(Cron { line, at, zone, times }),
                Err(_) if schedule.invalid.iter().any(|known| known.line == line) => {}
                Err(why) => schedule.invalid.push(Invalid { line, at, why: format!("{why:#}") }),
            }
        }
        Ok(schedule)
    }
}

fn times(line: &str) -> Result<croner::Cron> {
    let fields: Vec<_> = line.split_whitespace().collect();
    let [_, _, day, _, weekday] = fields[..] else {
        bail!("GitHub takes five fields, and no name such as @daily")
    };
    // With `*/2` for one of the day fields, some crons need both to match and some either. Expect the fewer runs.
    let parser = CronParser::builder()
        .dom_and_dow(day.starts_with('*') || weekday.starts_with('*'))
        .seconds(Seconds::Disallowed)
        .sloppy_ranges(true)
        .fixed_time_rule(FixedTimeRule::NoWildcard);
    parser.build().parse(line).map_err(|error| anyhow!("{error}"))
}

fn zone(name: Option<&str>) -> Result<TimeZone> {
    let named = |name| TimeZone::get(name).map_err(|_| anyhow!("`{name}` is no IANA time zone"));
    name.map_or(Ok(TimeZone::UTC), named)
}

impl Cron {
    /// The last slot at or before this time. `None` for a cron such as `0 0 31 2 *`, which people use for "never".
    pub fn last(&self, time: Timestamp) -> Option<Timestamp> {
        let time = Timestamp::from_second(time.as_second()).ok()?.to_zoned_datetime(self.zone.clone());
        self.times.find_previous_occurrence(&time, true).ok().map(|slot| slot.timestamp())
    }

    /// The first slot after another.
    pub fn next(&self, slot: Timestamp) -> Option<Timestamp> {
        let next = self.times.find_next_occurrence(&slot.to_zoned_datetime(self.zone.clone()), false);
        next.ok().map(|slot| slot.timestamp())
    }
}

impl PartialEq for Cron {
    fn eq(&self, other: &Self) -> bool {
        self.line.split_whitespace().eq(other.line.split_whitespace()) && self.zone == other.zone
    }
}
