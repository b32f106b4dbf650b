//! Splits names and prose into comparable words.

use heck::ToSnakeCase;

const FILLER: &str = "a an and any are as at be been by can could for from has have if in into is it its may of on or \
    that the this to was when whether which will with";

/// The lower-case words of `favoritesCount`, `favorites_count` or a sentence.
pub fn split(text: &str) -> Vec<String> {
    text.to_snake_case().split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// The stems of the words that carry meaning.
pub fn stems(text: &str) -> Vec<String> {
    let words = split(text).into_iter().filter(|word| !FILLER.split(' ').any(|filler| filler == word));
    words.map(|word| stem(&word)).collect()
}

/// Gives `favorite`, `favorites` and `favorited` one form.
pub fn stem(word: &str) -> String {
    let word = singular(word);
    ["ing", "ed", "e"].iter().find_map(|ending| cut(&word, ending)).unwrap_or(word)
}

pub fn singular(word: &str) -> String {
    let keeps_s = ["ss", "us", "is"].iter().any(|ending| word.ends_with(ending));
    match cut(word, "ies") {
        Some(rest) => rest + "y",
        None if word == "ids" => "id".to_owned(),
        None => cut(word, "s").filter(|_| !keeps_s).unwrap_or_else(|| word.to_owned()),
    }
}

fn cut(word: &str, ending: &str) -> Option<String> {
    word.strip_suffix(ending).filter(|rest| rest.len() >= 3).map(str::to_owned)
}

/// A name without its case and separators.
pub fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
