//! What is deprecated, and what takes its place.

use std::sync::Arc;

use crate::{
    change::{Change, Direction, Doubt, Kind, Pairing, Part, Reach, Reason, Successor},
    operation::Operation,
    rename,
    schema::{Deprecation, Field},
    spec::Spec,
};

impl Spec {
    /// Every field, parameter and operation that it marks as deprecated.
    pub fn deprecations(&self) -> Vec<Change> {
        let source = self.files.first().cloned().unwrap_or_default();
        let change =
            |part, kind, reach| Change { part, kind, reach, holders: Vec::new(), source: source.clone() };
        let mut changes = Vec::new();
        for operation in &self.operations {
            let reach: Arc<[_]> =
                [Reach { endpoint: operation.endpoint().into(), direction: Direction::Request }].into();
            if operation.deprecation.is_some() {
                changes.push(change(
                    Part::Operation(operation.endpoint()),
                    of_operation(self, operation),
                    reach.clone(),
                ));
            }
            for parameter in operation.parameters.iter().filter(|it| it.deprecation.is_some()) {
                let others =
                    operation.parameters.iter().filter(|it| it.place == parameter.place).map(|it| &it.field);
                let kind = of_field(self, "", parameter, &Vec::from_iter(others), &[]);
                changes.push(change(operation.part(parameter), kind, reach.clone()));
            }
        }
        let carriers = self.carriers();
        for (id, schema) in self.schemas.iter().enumerate() {
            let mut reach = None;
            for field in schema.fields.iter().filter(|field| field.deprecation.is_some()) {
                let kind = of_field(self, &schema.name, field, &Vec::from_iter(&schema.fields), &[]);
                let reach = reach.get_or_insert_with(|| carriers.of(id)).clone();
                changes.push(change(Part::field(&schema.name, &field.name), kind, reach));
            }
        }
        changes
    }
}

/// Whether a part is newly deprecated, or has a new date or successor.
pub fn is_news(before: Option<&Deprecation>, after: Option<&Deprecation>) -> bool {
    match (before, after) {
        (Some(before), Some(after)) => {
            before.sunset != after.sunset || (before.mentions.is_empty() && !after.mentions.is_empty())
        }
        _ => after.is_some(),
    }
}

/// Its successor is the field beside it that its text names, or else the one whose name means the same.
/// `earlier` holds the fields that were there before it was deprecated.
pub fn of_field(spec: &Spec, owner: &str, field: &Field, beside: &[&Field], earlier: &[&Field]) -> Kind {
    let Deprecation { sunset, mentions, .. } = field.deprecation.clone().unwrap_or_default();
    let living = || beside.iter().filter(|it| it.deprecation.is_none());
    let mut named: Vec<_> = mentions.iter().filter_map(|word| living().find(|it| it.name == *word)).collect();
    named.dedup_by_key(|it| &it.name);
    let namesake = || {
        living().find_map(|it| {
            Some((it, rename::likeness(&field.name, &it.name, owner).reason.filter(|it| it.proves())?))
        })
    };
    let successor = named.first().map(|&it| (it, Reason::Declared)).or_else(namesake).map(|(new, reason)| {
        let mut pairing = Pairing { reasons: vec![reason], doubts: rename::doubts(spec, field, spec, new) };
        let likeness = rename::likeness(&field.name, &new.name, owner);
        // "Use `first_name` and `last_name`" names no one successor, and an older field had its own meaning.
        let is_older =
            earlier.iter().any(|it| it.name == new.name) && !likeness.reason.is_some_and(Reason::proves);
        let doubts = [
            likeness.doubt,
            (named.len() > 1 || is_older).then_some(Doubt::MeaningDiffers),
            (spec.field_names([field.schema]) != spec.field_names([new.schema]))
                .then_some(Doubt::TypeDiffers),
        ];
        doubts.into_iter().flatten().for_each(|doubt| pairing.doubt(doubt));
        Successor::Name { new: new.name.clone(), pairing }
    });
    Kind::Deprecated { successor, sunset }
}

/// Its successor is the operation that its text names, by id or by path.
pub fn of_operation(spec: &Spec, operation: &Operation) -> Kind {
    let Deprecation { sunset, mentions, .. } = operation.deprecation.clone().unwrap_or_default();
    let method = mentions
        .iter()
        .find(|word| spec.operations.iter().any(|it| it.method == **word))
        .unwrap_or(&operation.method);
    let named = mentions.iter().find_map(|word| {
        let path = word.strip_prefix(&spec.base_path).unwrap_or(word);
        let is_named = |it: &&Operation| {
            (it.id == *word && !word.is_empty()) || (it.path == path && it.method == *method)
        };
        spec.operations.iter().filter(|it| it.deprecation.is_none()).find(is_named)
    });
    Kind::Deprecated { successor: named.map(|new| successor(spec, operation, new)), sunset }
}

/// An operation that takes or gives other data is more than a new address.
pub fn successor(spec: &Spec, old: &Operation, new: &Operation) -> Successor {
    let data = |it: &Operation| {
        (
            (it.method.clone(), it.path.matches('{').count()),
            spec.field_names(it.request),
            spec.field_names(it.successes()),
            it.successes().next().map(|id| spec.type_of(id)),
        )
    };
    let doubts = Vec::from_iter((data(old) != data(new)).then_some(Doubt::TypeDiffers));
    Successor::Operation { new: new.endpoint(), pairing: Pairing { reasons: vec![Reason::Declared], doubts } }
}
