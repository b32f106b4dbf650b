//! Many short lists in one allocation.

/// The place of a list's newest item.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct List(u32);

impl List {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

pub struct Lists<T>(Vec<(T, List)>);

impl<T: Copy> Lists<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    pub fn push(&mut self, list: &mut List, item: T) {
        self.0.push((item, *list));
        *list = List(self.0.len() as u32);
    }

    /// Takes the next item off a copy of a list, which leaves the lists free to grow meanwhile.
    pub fn next(&self, list: &mut List) -> Option<T> {
        let (item, rest) = *self.0.get((list.0 as usize).checked_sub(1)?)?;
        *list = rest;
        Some(item)
    }

    pub fn iter(&self, mut list: List) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || self.next(&mut list))
    }
}
