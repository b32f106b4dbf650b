//! The rules for a place where an old name is a key. The first that applies gives the verdict.

use rustc_hash::FxHashMap;

use super::judge::{Judge, Judged};
use super::standing::{Claimant, Standing};
use super::usage::Usage;
use crate::scripts::bindings::Conventions;
use crate::scripts::graph::{Owner, PROP_TYPES, Written};
use crate::scripts::roles::Role;
use crate::verdict::{Claim, Doubt, Evidence, Reading, Verdict};

/// By the file, and the start of the candidate's word.
pub type ByPlace = FxHashMap<(usize, usize), Reading>;

pub struct Cascade<'c, 'f, 'a> {
    pub judge: &'c Judge<'f, 'a>,
    pub conventions: &'c Conventions<'f, 'a>,
    pub usages: FxHashMap<&'a str, Usage>,
}

/// A verdict, and the change that it is about unless it is `Other`.
pub type Decision = (Verdict, Option<usize>);

pub fn other(claim: Claim) -> Option<Decision> {
    Some((Verdict::Other(claim), None))
}

impl<'c, 'f, 'a> Cascade<'c, 'f, 'a> {
    pub fn new(
        judge: &'c Judge<'f, 'a>,
        conventions: &'c Conventions<'f, 'a>,
        judged: &[Judged<'a>],
    ) -> Self {
        let mut usages: FxHashMap<_, Usage> = FxHashMap::default();
        judged.iter().for_each(|it| usages.entry(it.site.place.name).or_default().add(judge, it));
        Self { judge, conventions, usages }
    }

    pub fn sites(&mut self, judged: &[Judged<'a>]) -> ByPlace {
        let mut by_place = ByPlace::default();
        for judged in judged {
            let Some((verdict, change)) = self.rule(judged) else { continue };
            let (place, verdict) = (judged.site.place, self.unless_unwritable(judged, verdict, change));
            if let (Verdict::Use(_), Some(change)) = (&verdict, change) {
                self.usages.entry(place.name).or_default().used_in.insert(place.file, change);
            }
            // A string can reach several keys, and the surest stands.
            let rank = |it: &Verdict| (matches!(it, Verdict::Use(_)), matches!(it, Verdict::Doubt(_)));
            let key = (place.file as usize, place.offset as usize);
            if by_place.get(&key).is_none_or(|known| rank(&known.verdict) < rank(&verdict)) {
                by_place.insert(key, self.reading(judged, verdict, change));
            }
        }
        by_place
    }

    /// `None` for a string that nothing ties to a value, which the rules for strings decide.
    fn rule(&self, judged: &Judged<'a>) -> Option<Decision> {
        let Standing::Resembles(fit) = judged.standing else {
            return self.follows_props(judged).or_else(|| self.bound_or_claimed(judged));
        };
        self.spelt_for_itself(judged)
            .or_else(|| self.made_for_library(judged, fit))
            .or_else(|| self.parameter(judged, fit))
            .or_else(|| self.distinctive(judged, fit))
            .or_else(|| self.unknown_to_platform(judged, fit))
            .or_else(|| self.has_no_other_source(judged, fit))
            .or_else(|| self.resembles(judged, fit))
    }

    /// A component's `propTypes` and `defaultProps` have the keys that it reads from its props.
    fn follows_props(&self, Judged { site, .. }: &Judged<'a>) -> Option<Decision> {
        let (graph, name) = (self.judge.graph, site.place.name);
        let is_listed = matches!(site.owner, Owner::Object(id) if graph.object(id).name == PROP_TYPES);
        let change = Some(graph.index.changed[name].first_change);
        (is_listed && self.usages[name].spread_in.contains(&site.place.file) && self.is_spoken(name))
            .then_some((Verdict::Use(Evidence::Follows), change))
    }

    fn bound_or_claimed(&self, judged: &Judged<'a>) -> Option<Decision> {
        let own_type = || Claim::OwnType(self.holder(judged).map(str::to_owned));
        match judged.standing {
            Standing::Bound(change) => {
                let evidence = self.holder(judged).map_or(Evidence::Endpoint, |it| Evidence::Type(it.into()));
                Some((Verdict::Use(evidence), Some(change)))
            }
            Standing::Contested(change) => Some((Verdict::Doubt(Doubt::Disputed), Some(change))),
            Standing::Claimed(Claimant::App | Claimant::ClosedCopy) | Standing::Apart => other(own_type()),
            Standing::Claimed(Claimant::Platform | Claimant::Library) => other(Claim::Library),
            Standing::Claimed(Claimant::Parameter) => other(Claim::Parameter),
            Standing::Claimed(Claimant::Translation) => other(Claim::Prose),
            Standing::Claimed(Claimant::Schema(shape)) => {
                other(Claim::OtherSchema(self.judge.graph.index.outlines[shape].label.into()))
            }
            Standing::Resembles(_) => None,
        }
    }

    pub fn is_member(&self, judged: &Judged<'a>) -> bool {
        !matches!(judged.site.written, Written::Accessor(_)) && self.string_role(judged).is_none()
    }

    /// The role of a site that is a string, and only may be a key.
    pub fn string_role(&self, Judged { site, .. }: &Judged<'a>) -> Option<Role> {
        let may_be_key =
            matches!(site.written, Written::Mentioned | Written::Listed | Written::Input | Written::Beside);
        let role = self.judge.facts.roles.get(site.place.file as usize)?.at(site.place.offset as usize)?;
        (may_be_key && matches!(role, Role::FieldName | Role::String | Role::Prose)).then_some(role)
    }
}
