//! All that is known of one app while its changes are traced.

use rustc_hash::FxHashMap;
use thymus_openapi::change::Part;
use thymus_syntax::Node;
use thymus_uses::Verdict;

use crate::api::Api;
use crate::app::{App, Field, Place};
use crate::calls::Calls;
use crate::code::files::Code;

pub struct Tracing<'c, 'a> {
    pub api: &'c Api<'c>,
    pub code: &'c Code<'a>,
    pub calls: Calls<'c, 'a>,
    mentions: FxHashMap<Part, Vec<&'c Place>>,
}

/// A place that names a field of the API, or may.
#[derive(Clone)]
pub struct Use<'a> {
    /// Its `Name` or `Text`, if the file's tree has one there.
    pub node: Option<Node<'a>>,
    pub place: Place,
}

impl<'c, 'a> Tracing<'c, 'a> {
    pub fn new(api: &'c Api<'c>, code: &'c Code<'a>, app: &'c dyn App, fields: &'c [Field]) -> Self {
        let mut mentions = FxHashMap::<_, Vec<_>>::default();
        for found in app.field_uses() {
            let Field { schema, name, .. } = fields[found.field].clone();
            mentions.entry(Part::Field { schema, name }).or_default().push(&found.place);
        }
        Self { api, code, calls: Calls::new(api, code), mentions }
    }

    /// Every place with a field's name, whatever its verdict.
    pub fn mentions(&self, field: &Part) -> Vec<&Place> {
        self.mentions.get(field).cloned().unwrap_or_default()
    }

    pub fn uses(&self, field: &Part) -> Vec<Use<'a>> {
        let mut places = self.mentions(field);
        places.retain(|it| matches!(it.verdict, Verdict::Use(_) | Verdict::Doubt(_)));
        self.code.load(&places.iter().map(|it| it.path.clone()).collect::<Vec<_>>());
        let with_node =
            |place: &Place| Use { node: self.code.node_at(&place.path, place.offset), place: place.clone() };
        places.into_iter().map(with_node).collect()
    }
}
