//! The start and the end of what a command prints.

use std::collections::VecDeque;

pub const MAX_OUTPUT_BYTES: usize = 256 << 10;
const START_BYTES: usize = MAX_OUTPUT_BYTES / 4;

#[derive(Default)]
pub(crate) struct Output {
    start: Vec<u8>,
    end: VecDeque<u8>,
    left_out: usize,
}

impl Output {
    pub fn push(&mut self, bytes: &[u8]) {
        let (start, end) = bytes.split_at(bytes.len().min(START_BYTES - self.start.len()));
        self.start.extend(start);
        self.end.extend(end);
        let excess = self.end.len().saturating_sub(MAX_OUTPUT_BYTES - START_BYTES);
        self.end.drain(..excess);
        self.left_out += excess;
    }

    pub fn into_text(mut self) -> String {
        if self.left_out > 0 {
            self.start.extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        self.start.extend(self.end);
        String::from_utf8_lossy(&self.start).into_owned()
    }
}
