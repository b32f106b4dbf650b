//! Pairs the alternatives of two unions.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{
    choices,
    state::{Comparing, Site},
};
use crate::{
    change::{Kind, Limit, Pairing, Part, Reason},
    nesting::share,
    rename::{self, MAX_PAIRS},
    schema::{Field, Schema, SchemaId},
    spec::Spec,
};

impl<'a> Comparing<'a> {
    /// The two schemas themselves, or each pair of their alternatives that are alone in having their type.
    pub fn alike_alternatives(&self, before: SchemaId, after: SchemaId) -> Vec<(&'a Schema, &'a Schema)> {
        let (was, is) = (&self.old.schemas[before], &self.new.schemas[after]);
        if was.variants.is_empty() && is.variants.is_empty() {
            return vec![(was, is)];
        }
        let plain = |spec: &'a Spec, id| {
            let mut by_kinds = HashMap::new();
            let all = spec.alternatives(id).into_iter().map(|id| &spec.schemas[id]);
            for schema in all.filter(|schema| schema.variants.is_empty() && schema.fields.is_empty()) {
                by_kinds.entry(schema.kinds).and_modify(|only| *only = None).or_insert(Some(schema));
            }
            by_kinds
        };
        let news = plain(self.new, after);
        let olds = plain(self.old, before).into_iter();
        let mut pairs: Vec<_> = olds.filter_map(|(kinds, old)| old.zip(*news.get(&kinds)?)).collect();
        pairs.sort_by_key(|(old, _)| &old.name);
        pairs.extend((!was.variants.is_empty() && !is.variants.is_empty()).then_some((was, is)));
        pairs
    }

    /// For each of the older objects, which of the newer it became.
    pub fn counterparts(&self, olds: &[SchemaId], news: &[SchemaId]) -> Vec<Option<SchemaId>> {
        let (old, new) = (self.old, self.new);
        if let ([_], &[only]) = (olds, news) {
            return vec![Some(only)];
        }
        let listed: HashSet<_> = news.iter().collect();
        let namesake = |&id: &SchemaId| {
            let other =
                *self.newer.ids.get(old.schemas[id].name.as_str()).filter(|id| listed.contains(id))?;
            // Inline variants are named by their place, which may have changed.
            let (before, after) = (&old.schemas[id], &new.schemas[other]);
            (before.named || (share(before, after) == 1.0 && self.tags(before, after).all(|(a, b)| a == b)))
                .then_some(other)
        };
        let mut matched: Vec<_> = olds.iter().map(namesake).collect();
        let mut taken: HashSet<_> = matched.iter().flatten().copied().collect();
        let left: Vec<_> = (0..olds.len()).filter(|&at| matched[at].is_none()).collect();
        let free: Vec<_> = news.iter().copied().filter(|id| !taken.contains(id)).collect();
        if left.len() * free.len() > MAX_PAIRS {
            return matched;
        }
        let mut scored = Vec::new();
        for &at in &left {
            scored.extend(
                free.iter().map(|&id| (self.likeness(&old.schemas[olds[at]], &new.schemas[id]), at, id)),
            );
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, at, id) in scored.into_iter().take_while(|it| it.0 >= 0.5) {
            if matched[at].is_none() && taken.insert(id) {
                matched[at] = Some(id);
            }
        }
        matched
    }

    fn likeness(&self, before: &Schema, after: &Schema) -> f64 {
        let tags = self.tags(before, after).map(|(old, new)| match (old.as_str(), new.as_str()) {
            _ if old == new => 0.5,
            (Some(old), Some(new)) if rename::likeness(old, new, "").weight > 0.5 => -0.2,
            _ => -1.0,
        });
        // Two named schemas that both specs have are two things, however alike.
        let are_two = before.named
            && after.named
            && self.newer.ids.contains_key(before.name.as_str())
            && self.old_ids.contains_key(after.name.as_str());
        let tie = if after.name == before.name { 0.01 } else { 0.0 };
        (share(before, after) + share(after, before)) / 2.0 + tags.sum::<f64>() + tie - f64::from(are_two)
    }

    /// The one value that each side allows, for each field of both that has only one.
    fn tags(&self, before: &Schema, after: &Schema) -> impl Iterator<Item = (&Value, &Value)> {
        before.fields.iter().filter_map(move |field| {
            let [old] = &self.old.schemas[field.schema].choices[..] else { return None };
            let [new] = &self.new.schemas[after.field(&field.name)?.schema].choices[..] else { return None };
            Some((old, new))
        })
    }

    /// An object that became a `oneOf` is refused if it fits two of the variants.
    pub fn overlap(&self, before: &Schema, after: &Schema) -> Option<Kind> {
        if !after.exclusive || after.discriminator.is_some() || !before.variants.is_empty() {
            return None;
        }
        let takes = |field: &Field| match before.field(&field.name) {
            Some(was) => self.old.choices(was.schema) == self.new.choices(field.schema),
            None => !field.required,
        };
        let variants = after.variants.iter().map(|&id| &self.new.schemas[id]);
        let fitting = variants.filter(|it| share(before, it) >= 0.5 && it.fields.iter().all(takes));
        let names: Vec<_> = fitting.map(|it| it.name.as_str()).collect();
        (names.len() > 1).then(|| {
            Kind::LimitTightened(Limit { keyword: "oneOf".into(), old: None, new: Some(names.into()) })
        })
    }

    /// A variant that is gone takes its tag with it, and that is what clients look for.
    pub fn lost_tags(
        &mut self,
        site: &Site,
        olds: &[SchemaId],
        news: &[SchemaId],
        became: &HashMap<SchemaId, SchemaId>,
    ) {
        let (old, new) = (self.old, self.new);
        let values = |spec: &'a Spec, variants: &[SchemaId], name: &str| {
            let fields = variants.iter().filter_map(|&id| spec.schemas[id].field(name));
            Vec::from_iter(fields.flat_map(|field| spec.choices(field.schema)))
        };
        let mut by_field = HashMap::new();
        for id in olds {
            let (variant, counterpart) = (&old.schemas[*id], became.get(id).map(|&id| &new.schemas[id]));
            let is_lost = |field: &&Field| counterpart.is_none_or(|now| now.field(&field.name).is_none());
            for field in
                variant.fields.iter().filter(|it| old.schemas[it.schema].choices.len() == 1).filter(is_lost)
            {
                let tag = &old.schemas[field.schema].choices[0];
                let compare =
                    || choices::compare(&values(old, olds, &field.name), &values(new, news, &field.name), "");
                let is_its = |kind: &&Kind| matches!(kind, Kind::ValueRenamed { old: value, .. } | Kind::ValueRemoved { value } if value == tag);
                if let Some(kind) = by_field.entry(&field.name).or_insert_with(compare).iter().find(is_its) {
                    self.note(
                        &Site { part: Part::field(&variant.name, &field.name), origin: site.origin },
                        kind.clone(),
                    );
                }
            }
        }
    }

    /// A value that stands for the same variant as another did is that value renamed.
    pub fn discriminators(
        &mut self,
        site: &Site,
        before: &Schema,
        after: &Schema,
        became: &HashMap<SchemaId, SchemaId>,
    ) {
        let Some((old, new)) = before.discriminator.as_ref().zip(after.discriminator.as_ref()) else {
            return;
        };
        let field = &old.field;
        let (olds, news): (HashMap<_, _>, HashMap<_, _>) =
            (old.mapping.iter().cloned().collect(), new.mapping.iter().cloned().collect());
        let mut arrived = HashMap::<_, Vec<_>>::new();
        for (tag, variant) in new.mapping.iter().filter(|(tag, _)| !olds.contains_key(tag)) {
            arrived.entry(variant).or_default().push(tag.as_str().into());
        }
        for (tag, variant) in old.mapping.iter().filter(|(tag, _)| !news.contains_key(tag)) {
            let Some(counterpart) = became.get(variant) else { continue };
            // Apps read the tag from whichever schema declares it.
            let declaring =
                [before, &self.old.schemas[*variant]].into_iter().find(|it| it.field(field).is_some());
            let site =
                Site { part: Part::field(&declaring.unwrap_or(before).name, field), origin: site.origin };
            let (old, is_same) =
                (tag.as_str().into(), self.old.schemas[*variant].name == self.new.schemas[*counterpart].name);
            let kinds = match arrived.get(counterpart).map(Vec::as_slice) {
                Some([new]) if is_same => vec![Kind::ValueRenamed {
                    old,
                    new: Clone::clone(new),
                    pairing: Pairing::because(Reason::SameContents),
                }],
                Some(new) => choices::compare(&[&old], &Vec::from_iter(new), ""),
                None => vec![Kind::ValueRemoved { value: old }],
            };
            kinds.into_iter().for_each(|kind| self.note(&site, kind));
        }
    }
}
