//! Objects whose key must be renamed together or not at all, with their evidence pooled.

use rustc_hash::FxHashMap;

use super::standing::{Claimant, Standing};
use crate::index::Index;
use crate::scripts::graph::ObjectId;
use crate::scripts::resemblance::{Fit, Grade};

#[derive(Clone, Copy)]
pub struct Group<'a> {
    pub pooled: Standing<'a>,
    /// One of its objects is handed to code that is not seen, or gets its value from there.
    pub open: bool,
    pub made_in_tests: bool,
    pub made_in_product: bool,
    pub read_in_tests: bool,
    pub read_in_product: bool,
    /// One of its objects is a type or a class.
    pub declared: bool,
    /// A type inherits the key from one of its objects, and is a shape that keeps the name.
    pub shared: bool,
    /// Each of its objects is a type, or copies the field from elsewhere, and none is in a test.
    pub only_copies: bool,
}

impl<'a> Group<'a> {
    /// The pooled evidence, unless these objects are the app's own way of moving the field about.
    pub fn standing(&self) -> Standing<'a> {
        let Fit { whole, partial, named, sent, .. } = self.pooled.fit().unwrap_or(Fit::NOTHING);
        let in_tests = self.made_in_tests && self.read_in_tests && !self.read_in_product;
        let in_product = self.made_in_product && self.read_in_product && !named;
        let is_private = (in_tests || in_product) && !self.open && !whole;
        // As the arguments of `star({ slug, starred })` are.
        let is_excerpt = self.only_copies && self.made_in_product && partial && !named;
        if self.pooled.is_known() || !is_private && !is_excerpt {
            if self.shared { self.pooled.at_most_doubtful() } else { self.pooled }
        } else if is_private {
            Standing::Claimed(Claimant::ClosedCopy)
        } else if sent {
            self.pooled.at_most_doubtful()
        } else {
            Standing::Claimed(Claimant::App)
        }
    }
}

#[derive(Default)]
pub struct Groups<'a> {
    places: FxHashMap<(ObjectId, &'a str), usize>,
    parents: Vec<usize>,
    groups: Vec<Group<'a>>,
}

impl<'a> Groups<'a> {
    pub fn insert(&mut self, object: ObjectId, name: &'a str, group: Group<'a>) {
        self.places.insert((object, name), self.groups.len());
        self.parents.push(self.groups.len());
        self.groups.push(group);
    }

    pub fn find(&mut self, object: ObjectId, name: &'a str) -> Option<usize> {
        let mut at = *self.places.get(&(object, name))?;
        while self.parents[at] != at {
            self.parents[at] = self.parents[self.parents[at]];
            at = self.parents[at];
        }
        Some(at)
    }

    pub fn get(&mut self, object: ObjectId, name: &'a str) -> Option<&mut Group<'a>> {
        self.find(object, name).map(|at| &mut self.groups[at])
    }

    /// Gives the first object the verdict of the second, if that is beyond doubt.
    pub fn adopt(&mut self, (one, other): (ObjectId, ObjectId), name: &'a str) {
        let anchor = self.get(other, name).map(|group| group.pooled).filter(|it| it.is_anchored());
        if let (Some(anchor), Some(group)) = (anchor, self.get(one, name)) {
            group.pooled = anchor;
        }
    }

    /// Joins the groups of two objects, unless the evidence sets them apart.
    pub fn join(&mut self, index: &Index, (one, other): (ObjectId, ObjectId), name: &'a str) {
        let (Some(one), Some(other)) = (self.find(one, name), self.find(other, name)) else { return };
        let (a, b) = (self.groups[one], self.groups[other]);
        // What is known outweighs what only looks so, but two types stay two though a test mixes them up.
        let are_types = a.declared && b.declared;
        let differs = |a: Standing, b: Standing| {
            a.grade() == Grade::Sure
                && b.is_against()
                && (are_types
                    || a.is_known() == b.is_known()
                    || a.is_anchored() && !a.is_known() && b.is_misfit())
        };
        if one == other || differs(a.pooled, b.pooled) || differs(b.pooled, a.pooled) {
            return;
        }
        self.parents[other] = one;
        self.groups[one] = Group {
            pooled: a.pooled.merge(b.pooled, index),
            open: a.open || b.open,
            made_in_tests: a.made_in_tests || b.made_in_tests,
            made_in_product: a.made_in_product || b.made_in_product,
            read_in_tests: a.read_in_tests || b.read_in_tests,
            read_in_product: a.read_in_product || b.read_in_product,
            only_copies: a.only_copies && b.only_copies,
            declared: a.declared || b.declared,
            shared: a.shared || b.shared,
        };
    }
}
