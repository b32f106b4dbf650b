//! How a use is written: its form, its spelling, and the type that it belongs to.

use super::cascade::Cascade;
use super::judge::Judged;
use crate::index::words::{self, Rarity};
use crate::scripts::graph::{Owner, Written};
use crate::scripts::paths;
use crate::scripts::roles::Role;
use crate::spelling::Convention;
use crate::verdict::{Client, Doubt, Form, Obstacle, Reading, Verdict};

impl<'a> Cascade<'_, '_, 'a> {
    pub fn reading(
        &self,
        judged @ Judged { site, .. }: &Judged<'a>,
        verdict: Verdict,
        change: Option<usize>,
    ) -> Reading {
        let first = self.judge.graph.index.changed[site.place.name].first_change;
        let mut reading = Reading::new(change.unwrap_or(first), verdict);
        reading.holder = self.holder(judged).map(str::to_owned);
        if change.is_some() {
            reading.form = match site.written {
                Written::Member | Written::Key | Written::Implied | Written::Accessor(_) => Form::Identifier,
                Written::Shorthand => Form::Shorthand,
                _ => Form::Quoted,
            };
            let spelt = (site.written == Written::WireName)
                .then_some(Convention::Wire)
                .or_else(|| self.evident_convention(site.place.name, reading.change));
            reading.convention =
                Some(spelt.unwrap_or_else(|| self.holder_convention(judged, reading.change)));
            reading.client = self.client(judged);
        }
        reading
    }

    /// The name of the declared type that a site's key belongs to.
    pub fn holder(&self, judged: &Judged<'a>) -> Option<&'a str> {
        let objects = judged.owners.objects.iter().map(|&id| self.judge.graph.object(id));
        let declared = objects.filter(|object| object.is_declared()).map(|object| object.name);
        declared.chain(self.client_type(judged).map(|it| it.0)).find(|name| !name.is_empty())
    }

    fn client_type(&self, judged: &Judged<'a>) -> Option<(&'a str, &'a str)> {
        let Owner::Receiver(receiver) = judged.site.owner else { return None };
        self.judge.libraries.client_type(self.judge.graph, receiver)
    }

    fn client(&self, judged: &Judged<'a>) -> Client {
        let mut types =
            judged.owners.objects.iter().map(|&id| self.judge.graph.object(id)).filter(|it| it.is_declared());
        match self.client_type(judged) {
            Some((_, package)) if judged.owners.objects.is_empty() => Client::Outside(package.into()),
            _ if types.any(|it| self.judge.setting(it.file).is_generated) => Client::Generated,
            _ => Client::Own,
        }
    }

    /// The convention, if the old name shows it or the new name is the same in both.
    pub fn evident_convention(&self, written: &str, change: usize) -> Option<Convention> {
        let change = &self.judge.graph.index.changes[change];
        let has_two = |name: &String| !words::is_camel(name);
        match () {
            () if written != change.old => Some(Convention::of(&change.old, written)),
            () if has_two(&change.old) || !change.new.as_ref().is_some_and(has_two) => Some(Convention::Wire),
            () => None,
        }
    }

    /// Going by the other keys of a site's holder, or else by the app.
    fn holder_convention(&self, Judged { site, owners, .. }: &Judged<'a>, change: usize) -> Convention {
        let (graph, file) = (self.judge.graph, site.place.file);
        let objects = || owners.objects.iter().map(|&id| graph.object(id));
        let (name, read) = match site.owner {
            Owner::Receiver(of) => (graph.at(of).name, self.judge.resemblance.siblings(of, site.place.name)),
            Owner::Object(id) => (graph.object(id).name, Vec::new()),
        };
        let keys = objects().flat_map(|object| &object.properties).map(|property| property.name).chain(read);
        // A mapper has the wire's side as `json`, and makes it in `postToJSON`.
        let words = words::split(name);
        let is_wire = words.iter().any(|it| it == "json") && !words.iter().any(|it| it == "from");
        self.conventions
            .of_keys(graph.index.changes[change].shape, keys)
            .or((is_wire || paths::is_data(self.judge.facts.paths.path(file))).then_some(Convention::Wire))
            .unwrap_or_else(|| self.conventions.of_place(file))
    }

    /// A use that no one edit mends is a doubt.
    pub fn unless_unwritable(&self, judged: &Judged<'a>, verdict: Verdict, change: Option<usize>) -> Verdict {
        let (graph, site) = (self.judge.graph, judged.site);
        let (Verdict::Use(_), Some(new)) =
            (&verdict, change.and_then(|it| graph.index.changes[it].new.as_ref()))
        else {
            return verdict;
        };
        let is_common = graph.index.changed[site.place.name].rarity == Rarity::Common;
        // The new name is free if it is renamed in turn.
        let gives_way = |new: &str| {
            change.is_some_and(|it| graph.index.change(graph.index.changes[it].shape, new).is_some())
        };
        let has = |id, new: &str| {
            new != site.place.name && !gives_way(new) && graph.object(id).property(new).is_some()
        };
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
