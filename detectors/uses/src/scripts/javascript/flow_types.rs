//! Makes Flow into TypeScript of the same length, since oxc has no grammar for it.

/// What only Flow has, and what TypeScript can read in its place.
const STAND_INS: &[(&str, &str)] = &[
    ("{|", "{ "),
    ("|}", " }"),
    (": ?", ":  "),
    ("= ?", "=  "),
    ("=> ?", "=>  "),
    ("<?", "< "),
    (", ?", ",  "),
    ("| ?", "|  "),
    ("(?{", "( {"),
    ("<*>", "   "),
    ("(void) =>", "(    ) =>"),
    (": $FlowFixMe)", "            )"),
    ("<T: ", "<T= "),
    (": any)", "     )"),
    ("<>(", "  ("),
    ("<*,", "<_,"),
    (", *>", ", _>"),
    ("%checks", "       "),
    ("import typeof ", "import        "),
    ("opaque type ", "       type "),
    ("declare export ", "        export "),
];

pub fn is_flow(text: &str) -> bool {
    ["@flow", "@noflow", "{|", ": ?", "import typeof ", "import type ", "opaque type ", "declare export "]
        .iter()
        .any(|sign| text.contains(sign))
}

pub fn stand_in(text: &str) -> String {
    STAND_INS.iter().fold(text.to_owned(), |text, (flow, typescript)| text.replace(flow, typescript))
}

/// Blanks the Flow at which the parser stopped, where only its place tells it from script. False if it is none.
pub fn blank(text: &mut String, at: usize) -> bool {
    let Some(rest) = text.get(at..).map(str::trim_start) else { return false };
    let at = text.len() - rest.len();
    // A function's type with no names for its parameters reads as a union.
    if let Some(mark) = ["=>", ","].into_iter().find(|mark| rest.starts_with(mark)) {
        text.replace_range(at..at + mark.len(), &"| "[..mark.len()]);
        return true;
    }
    let length = match rest.as_bytes() {
        // A spread or an open end in an object type.
        [b'.', b'.', b'.', ..] => {
            let length = type_length(rest);
            length + usize::from(rest[length..].starts_with(','))
        }
        // A cast, or the bound of a type parameter.
        [b':', ..] => type_length(rest),
        // Variance, or a type that may be null.
        [b'+' | b'-' | b'?', ..] => 1,
        _ => return cast_before(&text[..at]).is_some_and(|colon| blank(text, colon)),
    };
    text.replace_range(at..at + length, &" ".repeat(length));
    true
}

/// The length of the text up to the comma or the bracket that ends a type.
fn type_length(text: &str) -> usize {
    let mut depth = 0;
    let ends = |&(at, byte): &(usize, u8)| {
        match byte {
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b'>' if text[..at].ends_with('=') => {}
            b')' | b']' | b'}' | b'>' => depth -= 1,
            _ => {}
        }
        depth < 0 || depth == 0 && matches!(byte, b',' | b';')
    };
    text.bytes().enumerate().find(ends).map_or(text.len(), |(at, _)| at)
}

/// The colon of the cast that ends a text, which the parser took for a function's parameter: `(a: B)`.
fn cast_before(text: &str) -> Option<usize> {
    let (mut depth, mut colon) = (0, None);
    for (at, byte) in text.trim_end().strip_suffix(')')?.bytes().enumerate().rev() {
        match byte {
            b')' | b']' | b'}' => depth += 1,
            b'(' | b'[' | b'{' if depth == 0 => break,
            b'(' | b'[' | b'{' => depth -= 1,
            b':' if depth == 0 => colon = Some(at),
            _ => {}
        }
    }
    colon
}
