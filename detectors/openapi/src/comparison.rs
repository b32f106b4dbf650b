//! What a comparison finds, of two specs or of a spec and replies.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet, map::Entry};

use crate::change::{Change, Doubt, Endpoint, Kind, Part};

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub changes: Vec<Change>,
    /// The parts that the newer side has wherever they were looked for, under their owners' older names.
    pub present: HashSet<Part>,
    pub unread: IndexSet<Unread>,
}

/// What could not be compared, because a reference leads nowhere.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unread {
    /// The operation, where more than some fields of it are hidden.
    pub endpoint: Option<Endpoint>,
    pub fields: Vec<String>,
}

impl Comparison {
    /// Adds what the live API showed to what a newer spec says. A name that either lacks is gone.
    pub fn and(mut self, live: Self) -> Self {
        let explained = self.changes.iter().filter(|it| it.kind.is_loss() && it.pairing().is_some());
        let explained: HashSet<_> = explained.map(|it| it.part.clone()).collect();
        self.changes.extend(
            live.changes.into_iter().filter(|it| !it.kind.is_loss() || !explained.contains(&it.part)),
        );
        let mut both = Self::settled(self.changes, HashSet::new());
        both.present = self.present.into_iter().chain(live.present).collect();
        both.forget_what_is_gone();
        Self { unread: self.unread, ..both }
    }

    /// Settles what several looks at one part found. `present` holds what any of them saw.
    pub(crate) fn settled(changes: Vec<Change>, present: HashSet<Part>) -> Self {
        let (mut paired, mut arrived) = (HashSet::new(), HashSet::new());
        for change in changes.iter().filter(|it| it.kind.is_loss() && it.pairing().is_some()) {
            paired.insert(change.part.clone());
            arrived.extend(change.new_name().map(|new| change.part.renamed(new)));
        }
        let mut merged = IndexMap::<_, Vec<Change>>::new();
        for change in changes {
            let said = match &change.kind {
                Kind::Removed { .. } if paired.contains(&change.part) => continue,
                Kind::Added if arrived.contains(&change.part) => continue,
                Kind::Removed { .. } => String::new(),
                Kind::Renamed { .. } | Kind::Moved { .. } | Kind::ValueRenamed { .. } => change.key(),
                kind => format!("{kind:?}"),
            };
            match merged.entry((change.part.clone(), said)) {
                Entry::Occupied(mut alike) => alike.get_mut().push(change),
                Entry::Vacant(first) => _ = first.insert(vec![change]),
            }
        }
        let mut changes: Vec<_> = merged.into_values().map(merge).collect();

        let mut new_names = HashMap::<_, usize>::new();
        for change in changes.iter().filter(|it| it.new_name().is_some()) {
            *new_names.entry(change.part.clone()).or_default() += 1;
        }
        for Change { part, kind, .. } in &mut changes {
            if let Kind::Renamed { pairing, .. } = kind
                && (present.contains(part) || new_names[part] > 1)
            {
                pairing.doubt(Doubt::Partial);
            }
        }
        let mut comparison = Self { changes, present, unread: IndexSet::new() };
        comparison.forget_what_is_gone();
        comparison
    }

    fn forget_what_is_gone(&mut self) {
        for change in self.changes.iter().filter(|it| it.kind.is_loss()) {
            self.present.remove(&change.part);
        }
    }
}

/// One change, seen in several places. The look that had most doubt stands.
fn merge(mut alike: Vec<Change>) -> Change {
    if alike.len() == 1 {
        return alike.remove(0);
    }
    let reach: IndexSet<_> = alike.iter().flat_map(|it| it.reach.iter().cloned()).collect();
    let holders: IndexSet<_> = alike.iter().flat_map(|it| it.holders.iter().cloned()).collect();
    let doubtful = alike.iter().position(|it| it.pairing().is_some_and(|pairing| !pairing.doubts.is_empty()));
    let chief = alike.swap_remove(doubtful.unwrap_or(0));
    Change { reach: reach.into_iter().collect(), holders: holders.into_iter().collect(), ..chief }
}
