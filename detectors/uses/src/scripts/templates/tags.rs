//! Splits markup into tags and text, without judging it.

use memchr::{memchr, memchr2, memmem};

use super::brackets::closing;

pub struct Attribute<'a> {
    /// Empty for Svelte's `{name}` and `{...spread}`.
    pub name: &'a str,
    /// Without its quotes, but with any braces.
    pub value: &'a str,
}

pub enum Piece<'a> {
    Text(&'a str),
    /// The tag's attributes are in [`Tags::attributes`].
    Open {
        name: &'a str,
        is_closed: bool,
    },
    Close(&'a str),
    /// The content of a `<script>`.
    Script(&'a str),
    Style(&'a str),
    Comment(&'a str),
}

pub struct Tags<'a> {
    text: &'a str,
    at: usize,
    /// Whether one brace opens an expression, as in Svelte. Otherwise two do.
    single_braces: bool,
    /// Set once a brace is found unclosed, so that no later one is searched for again.
    unclosed: bool,
    pub attributes: Vec<Attribute<'a>>,
}

impl<'a> Tags<'a> {
    pub fn new(text: &'a str, single_braces: bool) -> Self {
        Self { text, at: 0, single_braces, unclosed: false, attributes: Vec::new() }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| keep(byte)).count();
        &self.text[start..self.at]
    }

    fn take_until(&mut self, end: &str) -> &'a str {
        let start = self.at;
        self.at += memmem::find(self.rest(), end.as_bytes()).unwrap_or(self.rest().len());
        &self.text[start..self.at]
    }

    /// Steps over the expression that a brace opens, or else over the brace.
    fn skip_braces(&mut self) {
        let opens = !self.unclosed && (self.single_braces || self.rest().starts_with(b"{{"));
        let end = opens.then(|| closing(self.text, self.at));
        self.unclosed |= end == Some(None);
        self.at = end.flatten().unwrap_or(self.at + 1);
    }

    /// Takes text up to a byte that is outside any expression.
    fn take_to(&mut self, end: u8) -> &'a str {
        let start = self.at;
        loop {
            self.at += memchr2(end, b'{', self.rest()).unwrap_or(self.rest().len());
            if self.rest().first() != Some(&b'{') {
                return &self.text[start..self.at];
            }
            self.skip_braces();
        }
    }

    fn value(&mut self) -> &'a str {
        let start = self.at;
        match self.rest().first() {
            Some(&quote @ (b'"' | b'\'')) => {
                self.at += 1;
                let value =
                    if self.single_braces { self.take_to(quote) } else { self.take_while(|b| b != quote) };
                self.at = (self.at + 1).min(self.text.len());
                value
            }
            Some(b'{') => {
                self.skip_braces();
                &self.text[start..self.at]
            }
            _ => self.take_while(|byte| byte > b' ' && byte != b'>'),
        }
    }

    fn open(&mut self) -> Piece<'a> {
        let name = self.take_while(|byte| byte > b' ' && !matches!(byte, b'>' | b'/'));
        self.attributes.clear();
        let mut is_closed = false;
        loop {
            self.take_while(|byte| byte <= b' ');
            match self.rest().first() {
                None => break,
                Some(b'>') => break self.at += 1,
                Some(b'/') => (is_closed, self.at) = (true, self.at + 1),
                Some(b'{') => {
                    let value = self.value();
                    self.attributes.push(Attribute { name: "", value });
                }
                Some(_) => {
                    let name = self.take_while(|byte| byte > b' ' && !matches!(byte, b'>' | b'=' | b'/'));
                    self.take_while(|byte| byte <= b' ');
                    let has_value = !self.take_while(|byte| byte == b'=').is_empty();
                    self.take_while(|byte| has_value && byte <= b' ');
                    let value = if has_value { self.value() } else { &name[..0] };
                    self.attributes.push(Attribute { name, value });
                    is_closed = false;
                }
            }
        }
        match name {
            "script" if !is_closed => Piece::Script(self.take_until("</script")),
            "style" if !is_closed => Piece::Style(self.take_until("</style")),
            _ => Piece::Open { name, is_closed },
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        self.attributes.iter().find(|attribute| attribute.name == name).map(|attribute| attribute.value)
    }

    pub fn next(&mut self) -> Option<Piece<'a>> {
        Some(match self.rest() {
            [] => return None,
            [b'<', b'!', b'-', b'-', ..] => Piece::Comment(self.take_until("-->")),
            [b'<', b'/', ..] => {
                let name = self.take_while(|byte| byte != b'>')[2..].trim();
                self.at += memchr(b'>', self.rest()).map_or(0, |at| at + 1);
                Piece::Close(name)
            }
            [b'<', letter, ..] if letter.is_ascii_alphabetic() => {
                self.at += 1;
                self.open()
            }
            rest => {
                self.at += usize::from(rest[0] == b'<');
                Piece::Text(self.take_to(b'<'))
            }
        })
    }
}
