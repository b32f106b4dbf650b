//! Events and errors are packed into pages of JSON lines, since a key costs far more than its bytes.

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Result,
    disk::Writes,
    keys::{Key, Space},
    view::decode,
};

/// A page ends once it is this long. It usually compresses to one part.
const PAGE_BYTES: usize = 16 << 10;

/// The page being filled. Its key is its last cursor, so the page of any cursor is the next key up.
pub struct Page {
    space: Space,
    lines: Vec<u8>,
    last: u64,
}

impl Page {
    pub fn new(space: Space) -> Self {
        Page { space, lines: Vec::new(), last: 0 }
    }

    /// Returns how many bytes the item took.
    pub fn push(&mut self, cursor: u64, item: &impl Serialize, writes: &mut Writes) -> usize {
        if cursor != self.last + 1 {
            self.end(writes);
        }
        let start = self.lines.len();
        if !self.lines.is_empty() {
            self.lines.push(b'\n');
        }
        serde_json::to_writer(&mut self.lines, item).expect("the model's types are all valid JSON");
        self.last = cursor;
        let taken = self.lines.len() - start;
        if self.lines.len() >= PAGE_BYTES {
            self.end(writes);
        }
        taken
    }

    pub fn end(&mut self, writes: &mut Writes) {
        if !self.lines.is_empty() {
            writes.insert(self.space.number(self.last), Some(std::mem::take(&mut self.lines)));
        }
    }
}

/// A page's lines from the cursor `from` on.
pub fn lines<'a>(key: &Key, page: &'a [u8], from: u64) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    let wanted = key.last_number().saturating_add(1).saturating_sub(from);
    let lines = Vec::from_iter(page.rsplit(|byte| *byte == b'\n').take(wanted as usize));
    lines.into_iter().rev()
}

/// The items of these pages, from the cursor `from` on.
pub fn items<T: DeserializeOwned>(
    pages: impl Iterator<Item = Result<(Key, Vec<u8>)>>,
    from: u64,
) -> impl Iterator<Item = Result<T>> {
    pages.flat_map(move |page| match page {
        Ok((key, page)) => lines(&key, &page, from).map(decode).collect(),
        Err(error) => vec![Err(error)],
    })
}
