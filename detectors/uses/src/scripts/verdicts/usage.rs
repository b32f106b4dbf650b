//! What a whole app does with one spelling of an old name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::judge::{Judge, Judged};
use super::standing::{Claimant, Standing};
use crate::scripts::graph::{Owner, PROP_TYPES, TAG};
use crate::scripts::resemblance::Grade;

#[derive(Default)]
pub struct Usage {
    /// The files with an object or a type that keeps the name as its own.
    pub kept_in: FxHashSet<u32>,
    /// The files in which it is the API's, each with a change that it has there.
    pub used_in: FxHashMap<u32, usize>,
    /// The files in which it is the field of a schema that keeps it.
    pub other_schema_in: FxHashSet<u32>,
    /// The files in which a component's props have it as the API's.
    pub spread_in: FxHashSet<u32>,
    /// Whether an object that keeps the name can reach code where its origin is not seen.
    is_kept_openly: bool,
    /// Whether an object has the name, and may or may not be the API's.
    pub is_in_doubt: bool,
    /// Whether any place is surely the API's.
    pub is_sure: bool,
    pub is_own_prop: bool,
    pub is_of_library: bool,
    pub is_translated: bool,
    /// Whether it is bound, or a type that stands for the schema declares it.
    pub is_declared: bool,
    /// Whether it is read from a value that is called after the schema.
    pub is_named: bool,
}

impl Usage {
    pub fn add(&mut self, judge: &Judge, Judged { site, owners, standing }: &Judged) {
        let (graph, file) = (judge.graph, site.place.file);
        let object = if let Owner::Object(id) = site.owner { Some(graph.object(id)) } else { None };
        match (standing, object.map(|object| object.name)) {
            (_, Some(PROP_TYPES)) => {}
            (Standing::Claimed(Claimant::Translation), _) => self.is_translated = true,
            (Standing::Claimed(Claimant::Library), _) => self.is_of_library = true,
            (Standing::Claimed(Claimant::Schema(_)), _) => _ = self.other_schema_in.insert(file),
            _ if standing.grade() == Grade::Sure => {
                self.is_sure = true;
                self.is_declared |= standing.is_anchored()
                    && (standing.is_known() || object.is_some_and(|object| object.is_declared()));
                self.is_named |= standing.is_anchored() && owners.objects.is_empty();
                if matches!(site.owner, Owner::Receiver(of) if judge.resemblance.nearest_name(of).is_some_and(|it| graph.index.meaning(it).props))
                {
                    self.spread_in.insert(file);
                }
            }
            (_, Some(TAG)) => self.is_own_prop = true,
            (_, Some(_)) if standing.grade() == Grade::Unlikely => {
                self.kept_in.insert(file);
                self.is_kept_openly |= !matches!(standing, Standing::Claimed(Claimant::ClosedCopy));
            }
            (_, Some(_)) => self.is_in_doubt = true,
            _ => {}
        }
    }

    /// Whether anything in the app or its imports has data under this name that is not the API's.
    pub fn is_claimed(&self) -> bool {
        self.is_of_library || self.is_kept_openly
    }
}
