use std::fmt;

use serde::{Deserialize, Serialize};

/// The most that a note, a reason, guidance or an explanation may weigh.
pub const MAX_NOTE_BYTES: usize = 16 << 10;

/// Words from outside the rules: a person's, an agent's or an error's. They end a sentence, after a colon, and
/// an empty note shows as nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note(String);

impl Note {
    pub fn new(text: impl Into<String>) -> Self {
        Note(clipped(text.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Text that the host cannot refuse, cut to the size of a note.
pub(crate) fn clipped(mut text: String) -> String {
    if text.len() > MAX_NOTE_BYTES {
        text.truncate(text.floor_char_boundary(MAX_NOTE_BYTES));
        text.push_str(" […]");
    }
    text
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, ": {}", self.0) }
    }
}
