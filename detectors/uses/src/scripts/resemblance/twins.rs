//! Matches a value of unknown origin with the objects that it looks like.
//!
//! Stores, events and injected services carry objects where no flow is seen. If one end of such a path were
//! renamed and the other not, the repair would break the app.

use super::clues::Resemblance;
use super::fit::Clues;
use super::trails;
use crate::index::words;
use crate::scripts::graph::{Id, ObjectId, Site, Sort};

/// How many objects with one name a value is compared with.
const MOST_COMPARED: usize = 256;

pub struct Twin {
    pub object: ObjectId,
    pub likeness: Likeness,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    MostKeys,
    SameKeys,
    SameName,
}

impl<'a> Resemblance<'_, 'a> {
    /// Those of the objects `made` that a receiver looks like.
    pub fn twins(&self, receiver: Id, site: &Site<'a>, made: &[ObjectId]) -> Vec<Twin> {
        let (graph, name) = (self.graph, site.place.name);
        let mut clues = Clues::default();
        self.follow(&trails::trail(graph, receiver), name, &mut clues);
        if graph.known_member(receiver, name).is_some_and(|member| trails::has_fields(graph, member)) {
            return Vec::new();
        }
        let called = clues.names.first().map(|name| name.0).filter(|it| it.len() > 5 && !words::is_vague(it));
        let twin = |&id: &ObjectId| {
            let object = graph.object(id);
            let is_namesake = called.is_some_and(|called| called.eq_ignore_ascii_case(object.name));
            if object.sort == Sort::Own || object.sort == Sort::Type && !is_namesake {
                return None;
            }
            let shared = clues.keys.iter().filter(|key| object.property(key.0).is_some()).count();
            let (seen, others) = (clues.keys.len(), object.properties.len() - 1);
            let likeness = match shared {
                _ if is_namesake => Likeness::SameName,
                1.. if shared == seen && shared == others => Likeness::SameKeys,
                2.. if shared * 3 >= others * 2 => Likeness::MostKeys,
                _ => return None,
            };
            Some(Twin { object: id, likeness })
        };
        made.iter().take(MOST_COMPARED).filter_map(twin).collect()
    }
}
