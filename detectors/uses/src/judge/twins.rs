//! Matches a value of unknown origin with the objects that it looks like.
//!
//! Stores, events and injected services carry objects where no flow is seen. If one end of such a path were
//! renamed and the other not, the repair would break the app.

use super::fit::{Clues, Fit, Verdict};
use super::{Judge, Owners};
use crate::flow::{Id, ObjectId, Site, Sort};
use crate::index::words;

/// How many objects with one name a value is compared with.
const MOST_COMPARED: usize = 256;

pub struct Twin {
    object: ObjectId,
    likeness: Likeness,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    MostKeys,
    SameKeys,
    SameName,
}

impl<'a> Judge<'_, 'a> {
    pub(super) fn twins(&self, receiver: Id, site: &Site<'a>) -> Vec<Twin> {
        let (graph, name) = (self.graph, site.place.name);
        let mut clues = Clues::default();
        self.follow(&self.trail(receiver), name, &mut clues);
        if graph.known_member(receiver, name).is_some_and(|member| self.has_fields(member)) {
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
        self.made.get(name).into_iter().flatten().take(MOST_COMPARED).filter_map(twin).collect()
    }

    /// An object that only its keys vouch for gets no edit if a place that may read it gets none.
    pub(super) fn doubt_twins(&mut self, site: &Site<'a>, owners: &Owners<'a>) {
        let is_sure = owners.guessed.is_some_and(|fit| fit.verdict() == Verdict::Sure);
        if !is_sure && owners.twins.iter().all(|twin| twin.likeness == Likeness::MostKeys) {
            for twin in &owners.twins {
                if let Some(group) =
                    self.groups.get(twin.object, site.place.name).filter(|it| !it.fit.is_anchored())
                {
                    group.fit = group.fit.at_most_doubtful();
                }
            }
        }
    }

    /// What a guess comes to, given the verdicts on its twins.
    pub(super) fn beside_twins(&mut self, guessed: Fit<'a>, twins: &[Twin], name: &'a str) -> Fit<'a> {
        let mut judged: Vec<_> =
            twins.iter().filter_map(|twin| Some((twin, self.groups.get(twin.object, name)?.fit()))).collect();
        // To look like the API's object is evidence that the guess has weighed already.
        judged.retain(|(twin, fit)| twin.likeness == Likeness::SameName || !fit.is_anchored());
        let nearest = judged.iter().map(|(twin, _)| twin.likeness).max();
        let fits: Vec<_> =
            judged.iter().filter(|(twin, _)| Some(twin.likeness) == nearest).map(|it| it.1).collect();
        let Some(best) = fits.iter().copied().max_by_key(|fit| (fit.verdict(), fit.points)) else {
            return guessed;
        };
        let are_alike = fits.iter().all(|fit| fit.verdict() == best.verdict());
        match (guessed.verdict(), best.verdict()) {
            _ if nearest > Some(Likeness::MostKeys) && are_alike => best,
            (Verdict::Sure, Verdict::Sure) => guessed,
            (Verdict::Unlikely, Verdict::Sure | Verdict::Doubtful) => best.at_most_doubtful(),
            _ => guessed.at_most_doubtful(),
        }
    }
}
