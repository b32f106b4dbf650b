//! Small random changes to bytes, text and JSON.

use std::{fmt, ops::Range};

use fastrand::Rng;
use serde_json::{Value, json};

/// What parsers treat specially, and characters whose length changes with their case or encoding.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\r\n", "\r", "\t", " ", "\0", "\"", "'", "`", "\\", "/", "//", "/*", "*/", "*", "**", "#", "..", "../", "./", ".",
    ",", ";", ":", "=", "=>", "?", "?.", "!", "-", "--", "_", "|", "&", "@", "$", "%", "%2e", "%2F", "~", "~1", "(", ")", "[", "]",
    "{", "}", "{{", "}}", "${", "<", ">", "</", "/>", "<!--", "-->", "\"\"\"", "\\u", "\\u00e9", ".git", "0", "-1", "1e999",
    "4294967295", "18446744073709551616", "null", "é", "ß", "İ", "ǅ", "日本", "🦀", "\u{feff}", "\u{a0}", "\u{301}", "\u{2028}",
];

pub struct Mutator {
    pub random: Rng,
    /// All that it has made, to show when a round fails.
    made: Vec<Vec<u8>>,
}

impl Mutator {
    pub fn new(seed: u64) -> Self {
        Mutator { random: Rng::with_seed(seed), made: Vec::new() }
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        *self.random.choice(options).unwrap()
    }

    pub fn one_in(&mut self, times: u8) -> bool {
        self.random.u8(..times) == 0
    }

    pub fn bytes(&mut self, sound: impl AsRef<[u8]>) -> Vec<u8> {
        let mut bytes = sound.as_ref().to_vec();
        for _ in 0..self.pick(&[1, 1, 1, 2, 3, 8]) {
            self.change(&mut bytes);
        }
        self.made.push(bytes.clone());
        bytes
    }

    pub fn text(&mut self, sound: &str) -> String {
        String::from_utf8_lossy(&self.bytes(sound)).into_owned()
    }

    /// One of these, which is changed half of the time.
    pub fn like(&mut self, sound: &[&str]) -> String {
        let text = self.pick(sound);
        if self.random.bool() { self.text(text) } else { text.to_owned() }
    }

    /// Changes that keep the syntax, so that what lies behind the parser is reached.
    pub fn json(&mut self, sound: &Value) -> Value {
        let (mut value, made) = (sound.clone(), self.made.len());
        for _ in 0..self.pick(&[1, 1, 2, 5]) {
            let donor = self.node(&mut value).clone();
            let choice = self.random.u8(..6);
            match self.node(&mut value) {
                Value::String(text) if choice < 3 => *text = self.text(text),
                Value::Object(map) if choice < 4 && !map.is_empty() => {
                    let key = self.random.choice(map.keys()).unwrap().clone();
                    let entry = map.shift_remove(&key).filter(|_| choice > 0);
                    map.extend(entry.map(|entry| (self.text(&key), entry)));
                }
                Value::Array(items) if choice < 3 => items.push(donor),
                node if choice == 5 => *node = donor,
                node => {
                    let odd =
                        json!([null, true, 0, 1, -1, 0.5, 1e300, u32::MAX, u64::MAX, "", "#", [], {}, [[]]]);
                    *node = self.random.choice(odd.as_array().unwrap()).unwrap().clone();
                }
            }
        }
        self.made.splice(made.., [value.to_string().into_bytes()]);
        value
    }

    fn node<'a>(&mut self, value: &'a mut Value) -> &'a mut Value {
        let children = value.as_array().map(Vec::len).or(value.as_object().map(|map| map.len())).unwrap_or(0);
        if children == 0 || self.one_in(8) {
            return value;
        }
        let child = self.random.usize(..children);
        match value {
            Value::Array(items) => self.node(&mut items[child]),
            Value::Object(map) => self.node(map.values_mut().nth(child).unwrap()),
            leaf => leaf,
        }
    }

    fn change(&mut self, bytes: &mut Vec<u8>) {
        let (place, other) = (self.span(bytes), self.span(bytes));
        let (place, new) = match self.random.u8(..20) {
            0..5 => (place.start..place.start, self.pick(PIECES).into()),
            5..8 => (place, self.pick(PIECES).into()),
            8..11 => (place, Vec::new()),
            11..14 => (place, bytes[other].to_vec()),
            14..16 => (place.start..place.start, bytes[other].to_vec()),
            16 => (place.start..bytes.len(), Vec::new()),
            17 => (place, vec![self.random.u8(..)]),
            18 => (place.start..place.start, self.pick(PIECES).repeat(self.pick(&[3, 100, 3000])).into()),
            _ => (
                place.clone(),
                bytes[place.clone()].repeat(self.pick(&[2, 20, 1000]).min(1 + 20_000 / (1 + place.len()))),
            ),
        };
        bytes.splice(place, new);
    }

    /// A few bytes, a word or a line.
    fn span(&mut self, bytes: &[u8]) -> Range<usize> {
        let at = self.random.usize(..=bytes.len());
        let around = |ends: fn(&u8) -> bool| {
            bytes[..at].iter().rposition(ends).map_or(0, |end| end + 1)
                ..bytes[at..].iter().position(ends).map_or(bytes.len(), |end| at + end)
        };
        match self.random.u8(..3) {
            0 => at..bytes.len().min(at + self.random.usize(1..12)),
            1 => around(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_'),
            _ => Some(around(|byte| *byte == b'\n'))
                .map(|line| line.start..bytes.len().min(line.end + 1))
                .unwrap(),
        }
    }
}

impl fmt::Display for Mutator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.made
            .iter()
            .try_for_each(|bytes| writeln!(f, "--- input\n{:.6000}", String::from_utf8_lossy(bytes)))
    }
}
