//! Arguments that several commands take.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
    str::FromStr,
};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use strum::VariantNames;
use thymus_proto::MAX_UPLOAD_BYTES;

/// One of an API enum's words.
pub fn word<E>() -> impl TypedValueParser<Value = E>
where
    E: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(&E::VARIANTS[1..]).try_map(|word| word.parse::<E>())
}

/// A case's id, which may be written `#12`.
pub fn case_id(text: &str) -> Result<String, String> {
    let id = text.trim().trim_start_matches('#');
    id.parse::<u64>()
        .map(|id| id.to_string())
        .map_err(|_| "a case's id is a number; `thymus cases` lists them".into())
}

/// A decision names what was reviewed, so a case's id does not stand for its proposal.
pub fn proposal_id(text: &str) -> Result<String, String> {
    match case_id(text) {
        Ok(case) => {
            Err(format!("that is a case; `thymus show {case}` prints its proposal, and the proposal's id"))
        }
        Err(_) => Ok(text.trim().to_owned()),
    }
}

/// A time, or how long ago it was.
pub fn past(text: &str) -> Result<prost_types::Timestamp, String> {
    time(text, |span| Timestamp::now().checked_sub(span))
}

/// A time, or how long from now it is.
pub fn future(text: &str) -> Result<prost_types::Timestamp, String> {
    time(text, |span| Timestamp::now().checked_add(span))
}

fn time(
    text: &str,
    from_now: impl Fn(std::time::Duration) -> Result<Timestamp, jiff::Error>,
) -> Result<prost_types::Timestamp, String> {
    let time = match humantime::parse_duration(text) {
        Ok(span) => from_now(span),
        Err(_) => text.parse().or_else(|_| TimeZone::system().to_timestamp(text.parse::<DateTime>()?)),
    };
    time.map(|time| prost_types::Timestamp { seconds: time.as_second(), nanos: time.subsec_nanosecond() })
        .map_err(|_| "write a span such as 30m or 7d, a date such as 2030-01-31, or 2030-01-31T09:00Z".into())
}

/// A file's bytes or, for `-` or no file, standard input's.
pub fn input(file: Option<&Path>, what: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let limit = MAX_UPLOAD_BYTES as u64;
    match file.filter(|file| *file != Path::new("-")) {
        Some(file) => File::open(file)
            .and_then(|opened| opened.take(limit).read_to_end(&mut bytes))
            .with_context(|| format!("could not read {}", file.display()))?,
        None => {
            ensure!(
                file.is_some() || !io::stdin().is_terminal(),
                "name a file that holds {what}, or pipe it in"
            );
            io::stdin().take(limit).read_to_end(&mut bytes).context("could not read standard input")?
        }
    };
    ensure!(bytes.len() < MAX_UPLOAD_BYTES, "the input is over the limit of {} MiB", limit >> 20);
    Ok(bytes)
}
