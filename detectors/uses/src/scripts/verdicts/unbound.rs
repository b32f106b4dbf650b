//! The cascade's rules for a site that nothing binds or claims, in its order.

use super::cascade::{Cascade, Decision, other};
use super::judge::Judged;
use crate::index::words::Rarity;
use crate::scripts::graph::{Owner, Sort, Written};
use crate::scripts::resemblance::{Fit, Grade, Why};
use crate::scripts::roles::Role;
use crate::spelling::Convention;
use crate::verdict::{Claim, Doubt, Evidence, Verdict};

impl<'a> Cascade<'_, '_, 'a> {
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
    pub fn spelt_for_itself(&self, judged: &Judged<'a>) -> Option<Decision> {
        if self.is_spoken(judged.site.place.name) { None } else { other(Claim::OwnName) }
    }

    /// Where a library has the name too, a literal that the app makes is for it, if the API only ever replies so.
    pub fn made_for_library(&self, Judged { site, .. }: &Judged<'a>, fit: Fit) -> Option<Decision> {
        let is_literal =
            matches!(site.owner, Owner::Object(id) if self.judge.graph.object(id).sort == Sort::Literal);
        let is_made = is_literal && !self.judge.setting(site.place.file).is_test;
        let is_its = is_made && self.usages[site.place.name].is_of_library && !fit.sent && !fit.is_anchored();
        if is_its { other(Claim::Library) } else { None }
    }

    /// An operation's parameter has the name too, and its holder is called as a route's or a request's are.
    pub fn parameter(&self, Judged { site, owners, .. }: &Judged<'a>, fit: Fit) -> Option<Decision> {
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
    pub fn distinctive(
        &self,
        judged @ Judged { site, owners, .. }: &Judged<'a>,
        fit: Fit,
    ) -> Option<Decision> {
        let (changed, usage) =
            (&self.judge.graph.index.changed[site.place.name], &self.usages[site.place.name]);

        // A type with many keys of its own borrows this one, and may never meet the API.
        let borrows = self.holder(judged).is_some() && fit.siblings.1 > 4;
        // An object's key may be on its way to a prop or a parameter, which would keep its name.
        let is_free = !usage.is_claimed()
            && !fit.is_suspect
            && (owners.objects.is_empty() || !usage.is_own_prop && !changed.is_parameter);
        (changed.is_distinctive && self.is_member(judged) && is_free && !borrows && !fit.is_anchored())
            .then_some((Verdict::Use(Evidence::Distinctive), Some(changed.first_change)))
    }

    /// A distinctive name is read from what is only called as the platform's objects are: `node`, `event`, `config`.
    pub fn unknown_to_platform(
        &self,
        judged @ Judged { site, owners, .. }: &Judged<'a>,
        fit: Fit,
    ) -> Option<Decision> {
        let (index, name, Owner::Receiver(of)) = (self.judge.graph.index, site.place.name, site.owner) else {
            return None;
        };
        let (changed, usage) = (&index.changed[name], &self.usages[name]);
        let is_read = owners.objects.is_empty() && self.is_member(judged);
        if !is_read || !changed.is_distinctive || usage.is_claimed() || fit.grade() == Grade::Sure {
            return None;
        }
        let called = index.meaning(self.judge.resemblance.nearest_name(of)?);
        let verdict = match name.contains('_') {
            _ if !called.platform || called.props => return None,
            // The platform has no names in snake_case.
            true => Verdict::Use(Evidence::Distinctive),
            false => Verdict::Doubt(Doubt::Disputed),
        };
        Some((verdict, Some(changed.first_change)))
    }

    /// An ordinary word that only the changed schemas have is read, and no object of the app has it to give.
    pub fn has_no_other_source(
        &self,
        judged @ Judged { site, owners, .. }: &Judged<'a>,
        fit: Fit,
    ) -> Option<Decision> {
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
    pub fn resembles(&self, judged @ Judged { site, owners, .. }: &Judged<'a>, fit: Fit) -> Option<Decision> {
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
}
