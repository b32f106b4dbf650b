//! Compares two specs. Schemas are paired by name, and by their place under the same operation.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::{
    Change, Comparison, Difference, Field, Kinds, Operation, Schema, SchemaId, Spec,
    rename::{self, Arrival, Swap},
};

pub fn compare(old: &Spec, new: &Spec) -> Comparison {
    let (differences, present, queue, paired, compared) = Default::default();
    let mut pairs = Pairs { old, new, differences, present, queue, paired, compared };
    let named: HashMap<_, _> =
        new.schemas.iter().enumerate().map(|(id, schema)| (&schema.name, id)).collect();
    for (id, schema) in old.schemas.iter().enumerate().filter(|(_, schema)| schema.named) {
        pairs.pair(Some(id), named.get(&schema.name).copied());
    }
    pairs.operations();

    // What a renamed field holds can be compared only once the rename is known.
    while !pairs.queue.is_empty() {
        let (mut swaps, mut counterparts) = (Vec::new(), Vec::new());
        while let Some((before, after)) = pairs.queue.pop_front() {
            for (swap, counterpart) in pairs.schemas(before, after) {
                swaps.push(swap);
                counterparts.push(counterpart);
            }
        }
        for ((swap, differences), counterpart) in swaps.iter().zip(rename::settle(&swaps)).zip(counterparts) {
            for difference in differences {
                let after = difference.new_name().and_then(|name| counterpart.field(name));
                if let (Some(before), Some(after)) = (swap.schema.field(&difference.field), after) {
                    pairs.fields(swap.schema, before, after);
                }
                pairs.differences.push(difference);
            }
        }
    }
    Comparison::new(pairs.differences, pairs.present)
}

struct Pairs<'a> {
    old: &'a Spec,
    new: &'a Spec,
    differences: Vec<Difference>,
    present: HashSet<(String, String)>,
    queue: VecDeque<(SchemaId, SchemaId)>,
    paired: HashSet<(SchemaId, SchemaId)>,
    compared: HashSet<(SchemaId, SchemaId)>,
}

impl<'a> Pairs<'a> {
    fn pair(&mut self, old: Option<SchemaId>, new: Option<SchemaId>) {
        self.queue.extend(old.zip(new).filter(|&pair| self.paired.insert(pair)));
    }

    fn note(&mut self, schema: &str, field: &str, change: Change) {
        let source = self.new.files[0].clone();
        self.differences.push(Difference {
            schema: schema.to_owned(),
            field: field.to_owned(),
            change,
            source,
        });
    }

    fn operations(&mut self) {
        let (old, new) = (self.old, self.new);
        let by_name: HashMap<_, _> = new.operations.iter().map(|it| (it.name(), it)).collect();
        let by_route: HashMap<_, _> = new.operations.iter().map(|it| (it.route(), it)).collect();
        let by_id: HashMap<_, _> = new.operations.iter().map(|it| (&it.id, it)).collect();
        for before in &old.operations {
            let same = by_name.get(&before.name()).or_else(|| by_route.get(&before.route()));
            let moved = by_id.get(&before.id).filter(|_| !before.id.is_empty());
            match (same, moved) {
                (Some(_), _) => {}
                (_, Some(to)) => {
                    self.note(&before.name(), "", Change::Other(format!("is now `{}`", to.name())))
                }
                _ if new.unresolved.is_empty() => {
                    self.note(&before.name(), "", Change::Removed { maybe: None })
                }
                _ => {}
            }
            if let Some(after) = same.or(moved) {
                self.operation(before, after);
            }
        }
        let routes: HashSet<_> = old.operations.iter().map(Operation::route).collect();
        for added in new.operations.iter().filter(|it| !routes.contains(&it.route())) {
            self.note(&added.name(), "", Change::Added);
        }
    }

    fn operation(&mut self, before: &Operation, after: &Operation) {
        self.pair(before.request, after.request);
        for (status, schema) in &before.replies {
            let success = after.successes().next().filter(|_| status.starts_with('2'));
            let counterpart = after.reply(status).or(success);
            if let Some(change) = counterpart.and_then(|counterpart| self.retyped(*schema, counterpart)) {
                self.note(&format!("{} {status}", before.name()), "", change);
            }
            self.pair(Some(*schema), counterpart);
        }
        for (from, to, what) in [(before, after, "no longer takes"), (after, before, "now takes")] {
            for one in from.parameters.iter().filter(|parameter| parameter.place != "path") {
                if !to.parameters.iter().any(|other| other.name == one.name && other.place == one.place) {
                    let what = format!("{what} the {} parameter `{}`", one.place, one.name);
                    self.note(&before.name(), "", Change::Other(what));
                }
            }
        }
    }

    /// Compares the objects that each side may be. Returns those that lost or gained fields.
    fn schemas(&mut self, before: SchemaId, after: SchemaId) -> Vec<(Swap<'a>, &'a Schema)> {
        let (old, new) = (self.old, self.new);
        let lists = |spec: &Spec, id| {
            spec.alternatives(id).iter().filter(|&&id| spec.schemas[id].items.is_some()).count()
        };
        if lists(old, before) == 1 && lists(new, after) == 1 {
            self.pair(old.items(before), new.items(after));
        }
        self.pair(old.schemas[before].others, new.schemas[after].others);
        self.choices(before, after);

        let (olds, news) = (old.objects(before), new.objects(after));
        let matched: Vec<_> = olds.iter().map(|&id| counterpart(old, id, new, &news, olds.len())).collect();
        // A field that moved into another branch, as when an object is wrapped in `oneOf`, is still there.
        let spare = news.iter().filter(|&&id| !matched.contains(&Some(id)) || id == after);
        let spare: Vec<_> = spare.map(|&id| &new.schemas[id]).collect();
        let known = new.alternatives(after).iter().all(|&id| !new.schemas[id].unresolved);
        let mut swaps = Vec::new();
        for (&id, counterpart) in olds.iter().zip(matched) {
            match counterpart {
                Some(counterpart) if self.compared.insert((id, counterpart)) => {
                    let counterpart = &new.schemas[counterpart];
                    let mut swap = self.objects(&old.schemas[id], counterpart);
                    swap.gone.retain(|field| known && spare.iter().all(|it| it.field(&field.name).is_none()));
                    swaps.push((swap, counterpart));
                }
                None if known && !news.is_empty() && id != before => {
                    let what = format!("can no longer be `{}`", old.schemas[id].name);
                    self.note(&old.schemas[before].name, "", Change::Other(what));
                }
                _ => {}
            }
        }
        swaps
    }

    fn objects(&mut self, before: &'a Schema, after: &'a Schema) -> Swap<'a> {
        let mut arrived: HashMap<_, _> = after.fields.iter().map(|field| (&field.name, field)).collect();
        self.present.extend(after.fields.iter().map(|field| (before.name.clone(), field.name.clone())));
        let mut gone = Vec::new();
        for field in &before.fields {
            match arrived.remove(&field.name) {
                Some(same) => self.fields(before, field, same),
                None => gone.push(field),
            }
        }
        let came =
            after.fields.iter().filter(|field| !before.unresolved && arrived.contains_key(&field.name));
        Swap {
            spec: self.old,
            schema: before,
            source: &self.new.files[0],
            gone,
            came: came.map(|field| (field.name.as_str(), Arrival::Declared(self.new, field))).collect(),
            order: after.fields.iter().map(|field| field.name.as_str()).collect(),
        }
    }

    fn fields(&mut self, owner: &Schema, before: &Field, after: &Field) {
        if let Some(change) = self.retyped(before.schema, after.schema) {
            return self.note(&owner.name, &before.name, change);
        }
        self.pair(Some(before.schema), Some(after.schema));
        let known = !self.old.schemas[before.schema].unresolved && !self.new.schemas[after.schema].unresolved;
        let (was, is) = (self.old.describe(before.schema), self.new.describe(after.schema));
        let others = [
            (!before.required && after.required, "is now required"),
            (before.required && !after.required, "is now optional"),
            (!before.nullable && after.nullable, "may now be null"),
            (before.nullable && !after.nullable, "may no longer be null"),
            (was != is, &format!("is now {is}, not {was}")),
        ];
        for (_, what) in others.into_iter().filter(|other| other.0 && known) {
            self.note(&owner.name, &before.name, Change::Other(what.to_owned()));
        }
    }

    /// A change of type that old code cannot take in its stride. Integer to number is none.
    fn retyped(&self, before: SchemaId, after: SchemaId) -> Option<Change> {
        let apart = |old, new| !self.old.kinds(old).overlaps(self.new.kinds(new));
        let items = self.old.items(before).zip(self.new.items(after));
        let in_items =
            self.new.kinds(after) == Kinds::ARRAY && items.is_some_and(|(old, new)| apart(old, new));
        (apart(before, after) || in_items)
            .then(|| Change::Retyped { old: self.old.describe(before), new: self.new.describe(after) })
    }

    fn choices(&mut self, before: SchemaId, after: SchemaId) {
        let all = |spec: &Spec, id| -> Vec<String> {
            spec.alternatives(id)
                .iter()
                .flat_map(|&id| &spec.schemas[id].choices)
                .map(ToString::to_string)
                .collect()
        };
        let (old, new) = (all(self.old, before), all(self.new, after));
        if old == new || old.is_empty() || new.is_empty() {
            return;
        }
        for (from, to, what) in [(&old, &new, "can no longer be"), (&new, &old, "can now be")] {
            let to: HashSet<_> = to.iter().collect();
            let only: Vec<_> =
                from.iter().filter(|choice| !to.contains(choice)).map(String::as_str).collect();
            if !only.is_empty() {
                self.note(
                    &self.old.schemas[before].name,
                    "",
                    Change::Other(format!("{what} {}", only.join(", "))),
                );
            }
        }
    }
}

/// Which of `news` the old object became, where it was one of `rivals` alternatives.
fn counterpart(old: &Spec, id: SchemaId, new: &Spec, news: &[SchemaId], rivals: usize) -> Option<SchemaId> {
    let before = &old.schemas[id];
    if let ([only], 1) = (news, rivals) {
        return Some(*only);
    }
    if let Some(&same) = news.iter().find(|&&id| before.named && new.schemas[id].name == before.name) {
        return Some(same);
    }
    let likeness = |after: &Schema| {
        let shared = || before.fields.iter().filter_map(|field| Some((field, after.field(&field.name)?)));
        let tags = shared().map(|(a, b)| (&old.schemas[a.schema].choices, &new.schemas[b.schema].choices));
        let tags =
            tags.filter(|(a, b)| a.len() == 1 && b.len() == 1).map(|(a, b)| if a == b { 0.3 } else { -1.0 });
        let overlap = 2.0 * shared().count() as f64 / (before.fields.len() + after.fields.len()) as f64;
        // Inline variants are named by their place, which breaks ties.
        overlap + tags.sum::<f64>() + if after.name == before.name { 0.01 } else { 0.0 }
    };
    let scored = news.iter().map(|&id| (likeness(&new.schemas[id]), id));
    scored.filter(|&(score, _)| score >= 0.5).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
}
