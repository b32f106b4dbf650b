//! Finds the ends of a template's expressions, which are not all script.

use memchr::memchr2;

/// The offset just past the bracket that closes the one at `start`.
pub fn closing(text: &str, start: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let (open, close) = if bytes[start] == b'(' { (b'(', b')') } else { (b'{', b'}') };
    let (mut at, mut depth) = (start, 0);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => at += 1,
            b'"' | b'\'' => {
                let end = memchr2(byte, b'\n', &bytes[at + 1..]).map(|length| at + 1 + length);
                at = end.filter(|&end| bytes[end] == byte).unwrap_or(at);
            }
            _ if byte == open => depth += 1,
            _ if byte == close && depth == 1 => return Some(at + 1),
            _ if byte == close => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    None
}

/// Splits at a separator that is outside brackets and strings. `|` does not split `||`.
pub fn split_outside<'a>(text: &'a str, separator: &'static str) -> impl Iterator<Item = &'a str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let (bytes, mut depth, mut quote, mut at) = (text.as_bytes(), 0, None, 0);
        while let Some(&byte) = bytes.get(at) {
            match byte {
                _ if quote.is_some() => quote = quote.filter(|&quote| quote != byte),
                b'"' | b'\'' | b'`' => quote = Some(byte),
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                b'|' if bytes.get(at + 1) == Some(&b'|') => at += 1,
                _ if depth == 0 && bytes[at..].starts_with(separator.as_bytes()) => {
                    rest = Some(&text[at + separator.len()..]);
                    return Some(&text[..at]);
                }
                _ => {}
            }
            at += 1;
        }
        Some(text)
    })
}
