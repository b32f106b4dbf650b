//! The rules for a place where an old name is a key. The first that applies gives the verdict.

use rustc_hash::FxHashMap;

use super::judge::{Judge, Judged};
use super::standing::{Claimant, Standing};
use super::usage::Usage;
use crate::index::words::{self, Rarity};
use crate::scripts::bindings::Conventions;
use crate::scripts::graph::{Owner, PROP_TYPES, Sort, Written};
use crate::scripts::resemblance::{Fit, Grade, Why};
use crate::scripts::roles::Role;
use crate::spelling::Convention;
use crate::verdict::{Claim, Doubt, Evidence, Obstacle, Reading, Verdict};

/// By the file, and the start of the candidate's word.
pub type ByPlace = FxHashMap<(usize, usize), Reading>;

pub struct Cascade<'c, 'f, 'a> {
    pub judge: &'c Judge<'f, 'a>,
    pub conventions: &'c Conventions<'f, 'a>,
    pub usages: FxHashMap<&'a str, Usage>,
}

/// A verdict, and the change that it is about unless it is `Other`.
type Ruling = (Verdict, Option<usize>);

fn other(claim: Claim) -> Option<Ruling> {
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
    fn rule(&self, judged: &Judged<'a>) -> Option<Ruling> {
        let Standing::Resembles(fit) = judged.standing else {
            return self.follows_props(judged).or_else(|| self.bound_or_claimed(judged));
        };
        self.spelt_for_itself(judged)
            .or_else(|| self.made_for_library(judged, fit))
            .or_else(|| self.parameter(judged, fit))
            .or_else(|| self.distinctive(judged, fit))
            .or_else(|| self.has_no_other_source(judged, fit))
            .or_else(|| self.resembles(judged, fit))
    }

    /// A component's `propTypes` and `defaultProps` have the keys that it reads from its props.
    fn follows_props(&self, Judged { site, .. }: &Judged<'a>) -> Option<Ruling> {
        let (graph, name) = (self.judge.graph, site.place.name);
        let is_listed = matches!(site.owner, Owner::Object(id) if graph.object(id).name == PROP_TYPES);
        let change = Some(graph.index.changed[name].first_change);
        (is_listed && self.usages[name].spread_in.contains(&site.place.file))
            .then_some((Verdict::Use(Evidence::Follows), change))
    }

    fn bound_or_claimed(&self, judged: &Judged<'a>) -> Option<Ruling> {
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

    /// Whether the app has the API's field under this spelling, as it always may under the wire's.
    pub fn is_spoken(&self, name: &str) -> bool {
        let index = self.judge.graph.index;
        let changes = || index.changed[name].holders.iter().filter_map(|holder| holder.1);
        let usage = self.usages.get(name);
        changes().any(|change| index.changes[change].old == name)
            || usage.is_some_and(|usage| usage.is_declared)
            || match self.conventions.of_app() {
                Some(convention) => convention == Convention::Camel,
                None => usage.is_some_and(|usage| usage.is_named && !usage.is_claimed()),
            }
    }

    /// In an app that keeps the wire's `due_on`, `dueOn` is a name of its own.
    fn spelt_for_itself(&self, judged: &Judged<'a>) -> Option<Ruling> {
        if self.is_spoken(judged.site.place.name) { None } else { other(Claim::OwnName) }
    }

    /// Where a library has the name too, a literal that the app makes is for it, if the API only ever replies so.
    fn made_for_library(&self, Judged { site, .. }: &Judged<'a>, fit: Fit) -> Option<Ruling> {
        let is_literal =
            matches!(site.owner, Owner::Object(id) if self.judge.graph.object(id).sort == Sort::Literal);
        let is_made = is_literal && !self.judge.setting(site.place.file).is_test;
        let is_its = is_made && self.usages[site.place.name].is_of_library && !fit.sent && !fit.is_anchored();
        if is_its { other(Claim::Library) } else { None }
    }

    /// An operation's parameter has the name too, and its holder is called as a route's or a request's are.
    fn parameter(&self, Judged { site, owners, .. }: &Judged<'a>, fit: Fit) -> Option<Ruling> {
        let graph = self.judge.graph;
        let called = match site.owner {
            Owner::Receiver(of) if owners.objects.is_empty() => self.judge.resemblance.nearest_name(of),
            _ => owners.objects.first().map(|&id| graph.object(id).name),
        };
        let is_parameters =
            |name| ["params", "Params", "arameters"].iter().any(|end| str::ends_with(name, end));
        let is_its = graph.index.changed[site.place.name].is_parameter && fit.partial && !fit.is_anchored();
        if is_its && called.is_some_and(is_parameters) { other(Claim::Parameter) } else { None }
    }

    /// Only the changed schemas have the name, and nothing in the app or its imports claims it.
    fn distinctive(&self, judged @ Judged { site, owners, .. }: &Judged<'a>, fit: Fit) -> Option<Ruling> {
        let (changed, usage) =
            (&self.judge.graph.index.changed[site.place.name], &self.usages[site.place.name]);
        let is_member = !matches!(site.written, Written::Accessor(_)) && self.string_role(judged).is_none();
        // A type with many keys of its own borrows this one, and may never meet the API.
        let borrows = self.holder(judged).is_some() && fit.siblings.1 > 4;
        // An object's key may be on its way to a prop or a parameter, which would keep its name.
        let is_free = !usage.is_claimed()
            && !fit.is_suspect
            && (owners.objects.is_empty() || !usage.is_own_prop && !changed.is_parameter);
        (changed.is_distinctive && is_member && is_free && !borrows && !fit.is_anchored())
            .then_some((Verdict::Use(Evidence::Distinctive), Some(changed.first_change)))
    }

    /// An ordinary word that only the changed schemas have is read, and no object of the app has it to give.
    fn has_no_other_source(
        &self,
        judged @ Judged { site, owners, .. }: &Judged<'a>,
        fit: Fit,
    ) -> Option<Ruling> {
        let (changed, usage) =
            (&self.judge.graph.index.changed[site.place.name], &self.usages[site.place.name]);
        let is_word = changed.is_exclusive && changed.rarity == Rarity::Plain;
        let is_free = usage.is_sure && !usage.is_claimed() && !usage.is_in_doubt && !fit.is_suspect;
        let is_read = owners.objects.is_empty()
            && (site.written == Written::Listed
                || matches!(self.string_role(judged), None | Some(Role::FieldName)));
        (is_word
            && is_free
            && is_read
            && fit.grade() == Grade::Doubtful
            && !matches!(site.written, Written::Accessor(_)))
        .then_some((Verdict::Use(Evidence::Distinctive), Some(fit.change)))
    }

    /// The last resort.
    fn resembles(&self, judged @ Judged { site, owners, .. }: &Judged<'a>, fit: Fit) -> Option<Ruling> {
        let (changed, role) = (&self.judge.graph.index.changed[site.place.name], self.string_role(judged));
        let verdict = match (fit.grade(), site.written) {
            (_, Written::Accessor(_)) if !fit.is_anchored() || changed.rarity != Rarity::Compound => {
                return other(Claim::OwnName);
            }
            (Grade::Sure, _) => Verdict::Use(match (self.holder(judged), fit.why) {
                (Some(holder), _) if fit.is_anchored() => Evidence::Type(holder.into()),
                (_, Why::Named(name)) => Evidence::Named(name.into()),
                (_, Why::Siblings(first, count)) => Evidence::Siblings { first: first.into(), count },
                (_, Why::RareName) => Evidence::Distinctive,
            }),
            _ if role.is_some() && owners.objects.is_empty() && changed.is_distinctive => return None,
            (Grade::Doubtful, _) if fit.is_disputed() => Verdict::Doubt(Doubt::Disputed),
            (Grade::Doubtful, _) => Verdict::Doubt(Doubt::Resembles),
            _ if fit.is_against() || fit.is_suspect => return other(Claim::Unrelated),
            _ if owners.is_cut_short || self.judge.graph.is_cut_short => {
                return Some((Verdict::Doubt(Doubt::Untraced), Some(changed.first_change)));
            }
            _ if role.is_some() && owners.objects.is_empty() => return None,
            _ => return other(Claim::Unrelated),
        };
        Some((verdict, Some(fit.change)))
    }

    /// The role of a site that is a string, and only may be a key.
    fn string_role(&self, Judged { site, .. }: &Judged<'a>) -> Option<Role> {
        let may_be_key =
            matches!(site.written, Written::Mentioned | Written::Listed | Written::Input | Written::Beside);
        let role = self.judge.facts.roles.get(site.place.file as usize)?.at(site.place.offset as usize)?;
        (may_be_key && matches!(role, Role::FieldName | Role::String | Role::Prose)).then_some(role)
    }

    fn unless_unwritable(&self, judged: &Judged<'a>, verdict: Verdict, change: Option<usize>) -> Verdict {
        let (graph, site) = (self.judge.graph, judged.site);
        let (Verdict::Use(_), Some(new)) =
            (&verdict, change.and_then(|it| graph.index.changes[it].new.as_ref()))
        else {
            return verdict;
        };
        let is_common = graph.index.changed[site.place.name].rarity == Rarity::Common;
        let has = |id, new: &str| new != site.place.name && graph.object(id).property(new).is_some();
        let has_new = |id| has(id, new) || !words::is_camel(new) && has(id, &Convention::Camel.spell(new));
        match (site.written, site.owner) {
            (_, Owner::Object(id)) if has_new(id) => Verdict::Doubt(Doubt::Unwritable(Obstacle::NameTaken)),
            (Written::Implied, _) => Verdict::Doubt(Doubt::Unwritable(Obstacle::UnknownUses)),
            // What the list stands for is not seen.
            (Written::Listed, _) if is_common && self.string_role(judged) != Some(Role::FieldName) => {
                Verdict::Doubt(Doubt::Resembles)
            }
            _ => verdict,
        }
    }
}
