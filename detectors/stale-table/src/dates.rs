//! Dates as people write them.

use jiff::civil::Date;

/// `%-` is a number with no leading zero. Reading accepts both; the first that gives the text back is its spelling.
const SPELLINGS: [&str; 28] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y/%-m/%-d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%-d.%-m.%Y",
    "%d.%m.%y",
    "%d/%m/%Y",
    "%-d/%-m/%Y",
    "%m/%d/%Y",
    "%-m/%-d/%Y",
    "%d/%m/%y",
    "%-d/%-m/%y",
    "%m/%d/%y",
    "%-m/%-d/%y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d-%b-%Y",
    "%-d-%b-%Y",
    "%d-%b-%y",
    "%-d-%b-%y",
    "%-d %b %Y",
    "%d %b %Y",
    "%-d %B %Y",
    "%b %-d, %Y",
    "%b %d, %Y",
    "%B %-d, %Y",
    "%B %d, %Y",
];
const MAX_CHARS: usize = 40;

/// The spellings that fit a column best.
pub struct Spellings(Vec<&'static str>);

impl Spellings {
    pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        // For each spelling, how many texts it reads, and how many of those it writes back the same.
        let mut fits = [(0, 0); SPELLINGS.len()];
        for text in texts.filter(|text| may_be_date(text)).map(without_time) {
            for (spelling, (read, same)) in SPELLINGS.iter().zip(&mut fits) {
                if let Some(date) = parse(spelling, text) {
                    *read += 1;
                    *same += usize::from(date.strftime(spelling).to_string() == text);
                }
            }
        }
        let most = fits.iter().map(|(read, _)| *read).max().unwrap_or(0).max(1);
        let mut best: Vec<_> =
            SPELLINGS.into_iter().zip(fits).filter(|(_, (read, _))| *read == most).collect();
        best.sort_by_key(|(_, (_, same))| std::cmp::Reverse(*same));
        Self(best.into_iter().map(|(spelling, _)| spelling).collect())
    }

    /// Each day that the text may mean, in order, with its spelling. Any time of day is left out.
    pub fn read(&self, text: &str) -> Vec<(Date, &'static str)> {
        let with = |spellings: &[&'static str]| {
            Vec::from_iter(spellings.iter().filter_map(|&it| Some((parse(it, without_time(text))?, it))))
        };
        let mut days = if may_be_date(text) { with(&self.0) } else { return Vec::new() };
        if days.is_empty() {
            days = with(&SPELLINGS);
        }
        days.sort_by_key(|(day, _)| *day);
        days.dedup_by_key(|(day, _)| *day);
        days
    }

    /// Whether the column shows if its day or its month comes first.
    pub fn is_settled(&self) -> bool {
        let day_first = |spelling: &&str| spelling.trim_start_matches(['%', '-']).starts_with('d');
        self.0.iter().all(day_first) || !self.0.iter().any(day_first)
    }
}

pub fn may_be_date(text: &str) -> bool {
    (6..=MAX_CHARS).contains(&text.len())
        && text.matches(['-', '/', '.', ' ']).count() >= 2
        && text.contains(|c: char| c.is_ascii_digit())
}

pub fn without_time(text: &str) -> &str {
    text.split_once(':').and_then(|(start, _)| start.rsplit_once(['T', ' '])).map_or(text, |(day, _)| day)
}

fn parse(spelling: &str, text: &str) -> Option<Date> {
    // `%Y` also reads `26`, and `%d.%m.%y` would take `1.2.10` for a date.
    let date = Date::strptime(spelling, text).ok().filter(|date| date.year() >= 1000)?;
    (spelling != "%d.%m.%y" || text.len() == 8).then_some(date)
}
