//! What two names say about being the same field.

use super::Odds;
use crate::{thesaurus, words};

/// Words that a rename adds or drops without changing the meaning.
const PADDING: [&str; 9] = ["list", "array", "flag", "valu", "str", "data", "info", "new", "v2"];
/// Last words that many fields share: `deploy_id` and `branch_id` are told apart by the rest.
const COMMON_ENDS: [&str; 8] = ["id", "url", "name", "type", "count", "code", "date", "time"];
/// Last words that make a name say something about a thing, as `creator_type` does about `creator`.
const ASPECTS: [&str; 4] = ["type", "kind", "status", "state"];
const NEGATIONS: [&str; 5] = ["no", "not", "non", "without", "never"];

/// Adds the names' weight, and returns it. `owner` holds the stems of the schema's name.
pub fn weigh(old: &str, new: &str, owner: &[String], odds: &mut Odds) -> f64 {
    let (weight, reason) = judge(old, new, owner);
    if weight > 0.0 {
        odds.favour(weight, reason);
    } else {
        odds.score += weight;
    }
    weight
}

/// What stands before and after the old name in the new one, such as `payload_` and nothing.
pub fn affixes(old: &str, new: &str) -> Option<(String, String)> {
    let new = words::letters(new);
    new.split_once(&words::letters(old)).map(|(before, after)| (before.to_owned(), after.to_owned()))
}

fn judge(old: &str, new: &str, owner: &[String]) -> (f64, &'static str) {
    let (old_letters, new_letters) = (words::letters(old), words::letters(new));
    if old_letters == new_letters {
        return (6.0, "the names differ only in case or separators");
    }
    if contradict(old, new) {
        return (-7.0, "");
    }
    let (mut olds, mut news) = (stems(old), stems(new));
    let mut shared = take_pairs(&mut olds, &mut news, |a, b| a == b);
    // Two letters abbreviate too many words to count alone.
    let shortest = if shared.is_empty() { 3 } else { 2 };
    shared.extend(take_pairs(&mut olds, &mut news, |a, b| {
        a.len().min(b.len()) >= shortest && (abbreviates(a, b) || abbreviates(b, a))
    }));
    if olds.is_empty() && news.is_empty() && !shared.is_empty() {
        return (5.0, "the names have the same words");
    }
    // One name has a unit that the other lacks: the values may have been scaled.
    let unit = if olds.iter().chain(&news).any(|word| thesaurus::is_unit(word)) { -1.5 } else { 0.0 };
    let alike = take_pairs(&mut olds, &mut news, thesaurus::synonyms);
    let idle = |word: &String| owner.contains(word) || PADDING.contains(&word.as_str());
    if olds.iter().chain(&news).all(idle) && !(shared.is_empty() && alike.is_empty()) {
        return if alike.is_empty() {
            (4.0, "the names differ only by a word that adds nothing")
        } else {
            (if shared.is_empty() { 2.5 } else { 3.0 }, "the names mean the same")
        };
    }
    if old_letters.len() >= 6 && strsim::osa_distance(&old_letters, &new_letters) == 1 {
        return (4.0, "the names differ by one letter");
    }
    if (olds.is_empty() || news.is_empty()) && !(shared.is_empty() && alike.is_empty()) {
        let aspect = |word: &String| ASPECTS.iter().any(|it| words::stem(it) == *word);
        return if olds.iter().chain(&news).all(aspect) {
            (1.2, "one name holds the other")
        } else if alike.is_empty() {
            (2.8 + unit, "one name holds the other")
        } else {
            (1.5 + unit, "the names mean much the same")
        };
    }
    if old_letters.len() >= 6 && new_letters.contains(&old_letters) {
        return (2.8 + unit, "one name holds the other");
    }
    // Most of an object's fields may repeat its name, so sharing that says nothing.
    shared.retain(|word| !owner.contains(word));
    let common = |word: &String| COMMON_ENDS.iter().any(|it| words::stem(it) == *word);
    if alike.is_empty() && matches!(&shared[..], [only] if common(only)) {
        return (unit - 0.5, "");
    }
    let matched = (shared.len() + alike.len()) as f64;
    // The last word says what a field is.
    let heads = olds.last().zip(news.last());
    let apart = olds.iter().all(|old| news.iter().all(|new| thesaurus::unrelated(old, new)));
    if heads.is_some_and(|(old, new)| thesaurus::unrelated(old, new)) && (apart || matched == 0.0) {
        (-2.6, "")
    } else if matched > 0.0 {
        (2.0 * matched / (matched + olds.len().max(news.len()) as f64) + unit, "the names share words")
    } else if heads.is_some_and(|(old, new)| thesaurus::knows(old) && thesaurus::knows(new)) {
        // Two things of a kind, such as `city` and `country`.
        (unit - 1.0, "")
    } else {
        (unit, "")
    }
}

/// `created_by` is a person, not a time.
fn stems(name: &str) -> Vec<String> {
    let mut stems = words::stems(name);
    if let (Some(last), true) = (stems.last_mut(), words::split(name).last().is_some_and(|word| word == "by"))
    {
        *last = if last == "creat" { "creator".to_owned() } else { format!("{last}er") };
    }
    stems
}

/// Whether the names say opposite things, as `min_size` and `max_size` do, or give different units.
fn contradict(old: &str, new: &str) -> bool {
    let all = |name| words::split(name).iter().map(|word| words::stem(word)).collect::<Vec<_>>();
    let (mut olds, mut news) = (all(old), all(new));
    let shared = take_pairs(&mut olds, &mut news, |a, b| a == b);
    // `no` negates only at the start: `invoice_no` is a number.
    let negated = |name| {
        let words = words::split(name);
        words.iter().rev().skip(1).any(|word| NEGATIONS.contains(&word.as_str()))
    };
    (negated(old) != negated(new) && !shared.is_empty())
        || olds.iter().any(|old| news.iter().any(|new| thesaurus::opposed(old, new)))
}

/// Removes the words that pair up from both lists, and returns the old ones.
fn take_pairs(
    olds: &mut Vec<String>,
    news: &mut Vec<String>,
    same: impl Fn(&str, &str) -> bool,
) -> Vec<String> {
    let paired =
        |old: &mut String| news.iter().position(|new| same(old, new)).map(|at| news.remove(at)).is_some();
    olds.extract_if(.., paired).collect()
}

/// `desc` for `description`, or `amt` for `amount`. A word with a meaning of its own is no abbreviation.
fn abbreviates(short: &str, long: &str) -> bool {
    let mut rest = long.chars();
    let skeleton = !short.chars().skip(1).any(|c| "aeiouy".contains(c))
        && short.chars().next() == long.chars().next()
        && short.chars().all(|c| rest.any(|other| other == c));
    long.len() >= short.len() + 2
        && (long.starts_with(short) || skeleton)
        && !thesaurus::unrelated(short, long)
}
