//! Compares a pair of schemas, and finds the schemas that were renamed.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::{
    graph::{NodeId, Origin},
    state::{Comparing, Site},
};
use crate::{
    change::{Kind, Pairing, Part, Reason},
    comparison::Unread,
    nesting::share,
    rename::{self, MAX_PAIRS, Pair},
    schema::{Field, Schema, SchemaId},
    spec::Spec,
};

impl<'a> Comparing<'a> {
    pub fn namesakes(&mut self) {
        for (id, schema) in named(self.old) {
            if let Some(&same) = self.newer.ids.get(schema.name.as_str()) {
                self.pair(id, same, None);
            }
        }
    }

    pub fn schemas(&mut self, node: NodeId, before: SchemaId, after: SchemaId) {
        let (old, new) = (self.old, self.new);
        let (was, is, site) = (&old.schemas[before], &new.schemas[after], self.named_site(before, node));
        if was.named && old.kinds(before).overlaps(new.kinds(after)) {
            self.facets(&site, before, after, 0);
        }
        self.parents(node, was, is);

        let (olds, news) = (old.objects(before), new.objects(after));
        let matched = self.counterparts(&olds, &news);
        let became: HashMap<_, _> =
            olds.iter().zip(&matched).filter_map(|(&old, &new)| Some((old, new?))).collect();
        let taken: HashSet<_> = became.values().collect();
        // A field that moved into another branch, as when an object is wrapped in `oneOf`, is still there.
        let spare = news.iter().filter(|id| !taken.contains(id) || !new.schemas[**id].variants.is_empty());
        let spare: HashSet<_> =
            spare.flat_map(|&id| &new.schemas[id].fields).map(|it| it.name.as_str()).collect();
        let is_read = !old.is_unresolved(before) && !new.is_unresolved(after);
        for (&id, counterpart) in olds.iter().zip(matched) {
            let variant = &old.schemas[id];
            let Some(counterpart) = counterpart else {
                if !is_read {
                    self.unread.push(Unread { endpoint: None, fields: old.field_names([id]) });
                } else if id != before && (!news.is_empty() || !new.kinds(after).is_any()) {
                    self.note_variant(&site, (was, is), Kind::VariantRemoved { name: variant.name.clone() });
                } else if id == before && !news.is_empty() {
                    let lost = variant
                        .fields
                        .iter()
                        .filter(|it| news.iter().all(|&id| new.schemas[id].field(&it.name).is_none()));
                    let owner = Site { part: Part::field(&variant.name, ""), origin: site.origin };
                    lost.for_each(|field| self.note(&owner.of(field), Kind::REMOVED));
                }
                continue;
            };
            let own = if (id, counterpart) == (before, after) {
                node
            } else {
                self.pair(id, counterpart, Some(site.origin))
            };
            if self.compared.insert(own) {
                self.objects(own, variant, &new.schemas[counterpart], |field| {
                    spare.contains(field.name.as_str())
                });
            }
        }
        if is_read && !olds.is_empty() {
            for &id in news.iter().filter(|id| !taken.contains(id) && **id != after) {
                self.note_variant(
                    &site,
                    (was, is),
                    Kind::VariantAdded { name: new.schemas[id].name.clone() },
                );
            }
        }
        if let Some(kind) = self.overlap(was, is) {
            self.note(&site, kind);
        }
        self.discriminators(&site, was, is, &became);
        if is_read && olds.len() > 1 {
            self.lost_tags(&site, &olds, &news, &became);
        }
    }

    /// A union is known by what holds it, unless both specs have it under one name.
    fn note_variant(&mut self, site: &Site, (before, after): (&Schema, &Schema), kind: Kind) {
        if before.named && before.name == after.name {
            self.note(site, kind)
        } else {
            self.note_on_holders(site, kind)
        }
    }

    /// A parent goes wherever its children do.
    fn parents(&mut self, node: NodeId, before: &Schema, after: &Schema) {
        let name = |spec: &'a Spec, id: SchemaId| spec.schemas[id].name.as_str();
        let is_new = |id: &&SchemaId| !self.old_ids.contains_key(name(self.new, **id));
        let arrived: Vec<_> = after.parents.iter().filter(is_new).collect();
        for &parent in &before.parents {
            let renamed = || {
                arrived
                    .iter()
                    .copied()
                    .find(|&&id| share(&self.old.schemas[parent], &self.new.schemas[id]) >= 0.5)
            };
            if let Some(&same) = self.newer.ids.get(name(self.old, parent)).or_else(renamed) {
                self.pair(parent, same, Some(Origin::of(node)));
            }
        }
    }

    fn objects(
        &mut self,
        node: NodeId,
        before: &'a Schema,
        after: &'a Schema,
        is_elsewhere: impl Fn(&Field) -> bool,
    ) {
        let site = Site { part: Part::field(&before.name, ""), origin: Origin::of(node) };
        let (olds, news) = (Vec::from_iter(&before.fields), Vec::from_iter(&after.fields));
        let mut unsettled = self.members(site, before.name.clone(), olds, news);
        let swap = &mut unsettled.swap;
        swap.gone.retain(|field| !is_elsewhere(field));
        if before.unresolved || after.unresolved {
            let mut fields: Vec<_> = swap.gone.drain(..).map(|field| field.name.clone()).collect();
            fields.extend(swap.came.drain(..).map(|came| came.0.to_owned()));
            self.unread.push(Unread { endpoint: None, fields });
        }
        unsettled.objects = Some((before, after));
        self.unsettled.push(unsettled);
    }

    /// Pairs the schemas that went and came, and that no operation led to: those with the same contents, and
    /// then those that are alike in both name and fields.
    pub fn unplaced_schemas(&mut self) {
        let (old, new) = (self.old, self.new);
        let contents = |schema: &Schema| {
            let names = schema.fields.iter().map(|field| field.name.clone());
            Vec::from_iter(names.chain(schema.choices.iter().map(ToString::to_string)))
        };
        let (gone, came) = self.unplaced();
        let mut sides = IndexMap::<_, (Vec<_>, Vec<_>)>::new();
        gone.into_iter().for_each(|id| sides.entry(contents(&old.schemas[id])).or_default().0.push(id));
        came.into_iter().for_each(|id| sides.entry(contents(&new.schemas[id])).or_default().1.push(id));
        for (contents, (olds, news)) in sides {
            if let ([_, _, ..], &[before], &[after]) = (&contents[..], &olds[..], &news[..]) {
                self.pair(before, after, None);
            }
        }

        let (gone, came) = self.unplaced();
        if gone.len() * came.len() > MAX_PAIRS {
            return;
        }
        let weigh = |(before, after): (SchemaId, SchemaId)| {
            let (was, is) = (&old.schemas[before], &new.schemas[after]);
            let shared = share(was, is).min(share(is, was));
            let mut odds = (shared >= 0.5).then(|| rename::odds_by_name(&was.name, &is.name, ""))?;
            odds.favour(2.0 * shared, Reason::SameFields);
            Some(Pair { old: before, new: after, odds })
        };
        let all = gone.iter().flat_map(|&before| came.iter().map(move |&after| (before, after)));
        for pair in rename::choose(&Vec::from_iter(all.filter_map(weigh))) {
            self.pair(pair.old, pair.new, None);
        }
    }

    /// The named schemas of each spec that are not yet paired with any.
    fn unplaced(&self) -> (Vec<SchemaId>, Vec<SchemaId>) {
        let placed: HashSet<_> = self.replaced.values().flatten().map(|&(id, _)| id).collect();
        let gone = named(self.old).map(|(id, _)| id).filter(|id| !self.replaced.contains_key(id));
        (gone.collect(), named(self.new).map(|(id, _)| id).filter(|id| !placed.contains(id)).collect())
    }

    pub fn schema_names(&mut self) {
        let (old, new) = (self.old, self.new);
        for (id, before) in
            named(old).filter(|(_, it)| !self.newer.ids.contains_key(it.name.as_str())).collect::<Vec<_>>()
        {
            let in_its_places = self.replaced.get(&id).cloned().unwrap_or_default();
            let heirs = in_its_places.iter().filter(|&&(id, _)| {
                new.schemas[id].named && !self.old_ids.contains_key(new.schemas[id].name.as_str())
            });
            let likeness = |after: &Schema| {
                if before.fields.is_empty() {
                    f64::from(before.kinds == after.kinds)
                } else {
                    share(before, after)
                }
            };
            let scored: Vec<_> =
                heirs.map(|&(id, node)| (likeness(&new.schemas[id]), &new.schemas[id], node)).collect();
            let Some(&(likeness, heir, node)) = scored.iter().max_by(|a, b| a.0.total_cmp(&b.0)) else {
                continue;
            };
            let by_name = rename::likeness(&before.name, &heir.name, "");
            if likeness < 0.5 && by_name.weight <= 0.0 {
                continue;
            }
            let least = if self.graph.nodes[node].holders.is_empty() { 1.0 } else { 0.5 };
            let is_sure = in_its_places.len() == 1 && likeness >= least;
            let mut pairing =
                Pairing::because(if is_sure { Reason::SameContents } else { Reason::SameFields });
            pairing.reasons.extend(by_name.reason);
            self.note(&self.named_site(id, node), Kind::Renamed { new: heir.name.clone(), pairing });
        }
    }
}

fn named(spec: &Spec) -> impl Iterator<Item = (SchemaId, &Schema)> {
    spec.schemas.iter().enumerate().filter(|(_, schema)| schema.named)
}
