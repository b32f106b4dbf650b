//! Wording that the terminal and the console share.

/// Shows what could move the cursor, restyle a terminal or reorder text as an escape. Keeps lines and tabs.
pub fn safe(text: &str) -> String {
    let unsafe_here = |c| !matches!(c, '\n' | '\t') && is_unsafe(c);
    escape(&text.replace("\r\n", "\n"), unsafe_here, |c| c.escape_default().to_string())
}

/// [`safe`], kept to one line, so that it cannot pass for the next row or message.
pub fn safe_line(text: &str) -> String {
    safe(text).replace(['\n', '\t'], " ")
}

pub fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn escape(text: &str, must: impl Fn(char) -> bool, spell: impl Fn(char) -> String) -> String {
    let (mut escaped, mut done) = (String::with_capacity(text.len() + 1), 0);
    for (at, c) in text.char_indices().filter(|&(_, c)| must(c)) {
        escaped.extend([&text[done..at], &spell(c)]);
        done = at + c.len_utf8();
    }
    escaped + &text[done..]
}

/// "1 file", "2 files"
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A time this many seconds from now: "5m ago", "in 3h".
pub fn relative(seconds: i64) -> String {
    let span = match seconds.unsigned_abs() {
        0 => return "now".to_owned(),
        span @ ..100 => format!("{span}s"),
        span @ ..6000 => format!("{}m", (span + 30) / 60),
        span @ ..172_800 => format!("{}h", (span + 1800) / 3600),
        span => format!("{}d", (span + 43_200) / 86_400),
    };
    if seconds < 0 { format!("{span} ago") } else { format!("in {span}") }
}

/// Enough of a commit's id for a person.
pub fn short_commit(id: &str) -> &str {
    &id[..id.floor_char_boundary(10)]
}
