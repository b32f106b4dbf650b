//! Groups changes into problems, and traces each into any number of apps.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use thymus_openapi::Spec;
use thymus_openapi::change::{Change, Endpoint, Kind};
use thymus_uses::{Evidence, Verdict};

use crate::api::Api;
use crate::app::{App, Field, Place, Remedy};
use crate::calls::{self, Calls};
use crate::code::files::{Code, Store};
use crate::code::wanted::{Wanted, regexes};
use crate::kinds::{self, Needs};
use crate::tracing::Tracing;

/// The changes that one patch mends.
pub struct Problem<'a> {
    /// Cases are filed under it.
    pub key: String,
    pub changes: Vec<&'a Change>,
}

impl Problem<'_> {
    /// What a ruling calls it: the old value, the part's name, or the operation's path.
    pub fn name(&self) -> &str {
        let Change { part, kind, .. } = self.changes[0];
        let value = match kind {
            Kind::ValueRenamed { old: value, .. } | Kind::ValueRemoved { value } => value.as_str(),
            Kind::BasePathChanged { old, .. } => Some(old.as_str()),
            _ => None,
        };
        value.or(part.name()).or(part.endpoint().map(|it| it.path.as_str())).unwrap_or_default()
    }
}

pub struct Tracer<'a> {
    api: Api<'a>,
    problems: Vec<Problem<'a>>,
    wanted: Vec<Wanted>,
    fields: Vec<Field>,
}

impl<'a> Tracer<'a> {
    /// `spec` is the API as the apps know it. Build it once: it indexes the API.
    pub fn new(spec: &'a Spec, changes: &[&'a Change]) -> Self {
        let api = Api::new(spec, changes);
        let (mut problems, mut needs) = (BTreeMap::<_, Vec<_>>::new(), Needs::default());
        for &change in changes {
            problems.entry(kinds::key(change)).or_default().push(change);
            needs.add(&api, change);
        }
        let problems = problems.into_iter().map(|(key, changes)| Problem { key, changes }).collect();
        let (wanted, fields) = needs.finish(&api);
        Self { api, problems, wanted, fields }
    }

    pub fn problems(&self) -> &[Problem<'a>] {
        &self.problems
    }

    /// The fields that [`App::field_uses`] is about.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// Tracing starts from the files that match any of these.
    pub fn regexes(&self) -> Vec<String> {
        regexes(&self.wanted)
    }

    /// The places of each problem, in order of path and offset. `matching` are the files that match [`Self::regexes`].
    pub fn trace(&self, app: &dyn App, matching: &[String]) -> Vec<Vec<Place>> {
        let store = Store::default();
        let code = Code::new(app, &store);
        code.found(&self.wanted, matching);
        let tracing = Tracing::new(&self.api, &code, app, &self.fields);
        let trace = |problem: &Problem| {
            let places = kinds::trace(&tracing, &problem.changes).into_iter();
            // Nobody edits a generated file by hand, so a doubt there asks nothing of anyone.
            let places = places.filter(|it| it.is_sure() || !code.is_generated_file(&it.path));
            tidy(places.filter_map(|place| ruled(app, problem, place)).collect())
        };
        self.problems.iter().map(trace).collect()
    }

    /// For each operation, a file in which an app calls it, or may.
    pub fn callers(&self, app: &dyn App, endpoints: &[Endpoint]) -> Vec<Option<String>> {
        let store = Store::default();
        let code = Code::new(app, &store);
        let operations: Vec<_> = endpoints.iter().map(|it| self.api.operation(it)).collect();
        code.search(
            &operations.iter().flatten().flat_map(|&it| calls::wanted(&self.api, it)).collect::<Vec<_>>(),
        );
        let calls = Calls::new(&self.api, &code);
        let caller = |operation| Some(code.file(calls.to(operation).first()?.node).path.to_owned());
        operations.into_iter().map(|it| it.and_then(caller)).collect()
    }
}

/// A place with a person's word on it. One that stays in doubt gets no edits.
fn ruled(app: &dyn App, problem: &Problem, place: Place) -> Option<Place> {
    match app.ruling(problem.name(), &place) {
        Some(is_use) => is_use.then_some(Place { verdict: Verdict::Use(Evidence::Ruled), ..place }),
        None if place.is_sure() => Some(place),
        None => Some(Place { remedy: Remedy::ByHand, ..place }),
    }
}

/// Each place once, at its surest, and each edit once.
fn tidy(mut places: Vec<Place>) -> Vec<Place> {
    places.sort_by(|a, b| {
        let rank = |it: &Place| (it.offset, !it.is_sure(), it.remedy == Remedy::ByHand);
        a.path.cmp(&b.path).then(rank(a).cmp(&rank(b)))
    });
    places.dedup_by(|later, earlier| later.offset == earlier.offset && later.path == earlier.path);
    let mut seen = FxHashSet::default();
    for place in &mut places {
        if let Remedy::Edits(edits) = &mut place.remedy {
            edits.retain(|edit| seen.insert(edit.clone()));
            if edits.is_empty() {
                place.remedy = Remedy::Elsewhere;
            }
        }
    }
    places
}
