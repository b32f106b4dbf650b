//! Which of one spec's operations carry each schema, and in which direction.

use std::{collections::HashSet, sync::Arc};

use indexmap::IndexSet;

use crate::{
    change::{Direction, Part, Reach},
    schema::{Field, SchemaId},
    spec::Spec,
};

pub struct Carriers {
    /// For each schema, those that hold or extend it.
    holders: Vec<Vec<SchemaId>>,
    /// For each schema, the operations that have it as a body or a parameter.
    direct: Vec<Vec<Reach>>,
}

impl Spec {
    /// The fields and parameters that hold a schema, or a list of it.
    pub fn holders(&self, id: SchemaId) -> Vec<Part> {
        let holds = |field: &Field| field.schema == id || self.items(field.schema) == Some(id);
        let mut holders = Vec::new();
        for schema in &self.schemas {
            holders.extend(
                schema.fields.iter().filter(|it| holds(it)).map(|it| Part::field(&schema.name, &it.name)),
            );
        }
        for operation in &self.operations {
            holders.extend(operation.parameters.iter().filter(|it| holds(it)).map(|it| operation.part(it)));
        }
        holders
    }

    pub fn carriers(&self) -> Carriers {
        let count = self.schemas.len();
        let mut carriers = Carriers { holders: vec![Vec::new(); count], direct: vec![Vec::new(); count] };
        for (id, schema) in self.schemas.iter().enumerate() {
            let held = schema.inner().chain(schema.fields.iter().map(|field| field.schema));
            held.chain(schema.parents.iter().copied()).for_each(|held| carriers.holders[held].push(id));
        }
        let calls = self.operations.iter().map(|it| (it, Direction::Request, Direction::Reply));
        for (operation, there, back) in
            calls.chain(self.webhooks.iter().map(|it| (it, Direction::Reply, Direction::Request)))
        {
            let endpoint = Arc::new(operation.endpoint());
            let sent = operation.request.into_iter().chain(operation.parameters.iter().map(|it| it.schema));
            for (id, direction) in
                sent.map(|id| (id, there)).chain(operation.replies.iter().map(|it| (it.1, back)))
            {
                carriers.direct[id].push(Reach { endpoint: endpoint.clone(), direction });
            }
        }
        carriers
    }
}

impl Carriers {
    pub fn of(&self, id: SchemaId) -> Arc<[Reach]> {
        let (mut left, mut seen, mut found) = (vec![id], HashSet::from([id]), IndexSet::new());
        while let Some(id) = left.pop() {
            found.extend(&self.direct[id]);
            left.extend(self.holders[id].iter().filter(|&&id| seen.insert(id)));
        }
        found.into_iter().cloned().collect()
    }
}
