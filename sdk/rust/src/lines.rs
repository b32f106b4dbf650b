//! Byte offsets to locations, and back.

use std::{cell::Cell, ops::Range};

use crate::{Edit, Location};

const BOM: char = '\u{feff}';

/// The lines of one file, counted as the host counts them: a line ends at `\n`, a column is one
/// Unicode character, and a leading byte order mark takes no column.
pub struct Lines<'a> {
    path: &'a str,
    text: &'a str,
    starts: Vec<usize>,
    /// The last offset asked for and its column, so that a minified file is not counted once a hit.
    last: Cell<(usize, usize)>,
}

impl<'a> Lines<'a> {
    pub fn new(path: &'a str, text: &'a str) -> Self {
        let first = if text.starts_with(BOM) { BOM.len_utf8() } else { 0 };
        let starts = std::iter::once(first).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path, text, starts, last: Cell::new((first, 1)) }
    }

    /// Where the character at this byte offset is.
    pub fn at(&self, offset: usize) -> Location {
        let offset = self.text.floor_char_boundary(offset).max(self.starts[0]);
        let line = self.starts.partition_point(|&start| start <= offset);
        let start = self.starts[line - 1];
        let (from, column) =
            Some(self.last.get()).filter(|last| (start..=offset).contains(&last.0)).unwrap_or((start, 1));
        let column = column + self.text[from..offset].chars().count();
        self.last.set((offset, column));
        Location::new(self.path, line as u32, column as u32)
    }

    /// The edit that puts `new` in place of these bytes.
    pub fn replace(&self, bytes: Range<usize>, new: impl Into<String>) -> Edit {
        Edit::replace(self.at(bytes.start), &self.text[bytes], new)
    }

    /// The byte offset of a location, if the file has such a place.
    pub fn offset(&self, at: &Location) -> Option<usize> {
        let start = *self.starts.get((at.line as usize).checked_sub(1)?)?;
        let line = self.text[start..].split('\n').next()?;
        let mut columns = line.char_indices().map(|(offset, _)| offset).chain([line.len()]);
        Some(start + columns.nth((at.column as usize).checked_sub(1)?)?)
    }
}
