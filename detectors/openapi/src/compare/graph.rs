//! The pairs of schemas that are compared, and what holds each, from which a change's operations follow.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use crate::{
    change::{Direction, Endpoint, Part, Reach},
    schema::SchemaId,
};

/// An index into [`Graph::nodes`].
pub type NodeId = usize;

/// What leads to a value: a pair of schemas or one side of an operation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub node: NodeId,
    /// A read-only or write-only field goes one way, whichever way its object goes.
    pub only: Option<Direction>,
}

#[derive(Default)]
pub struct Node {
    pub holders: Vec<Part>,
    origins: Vec<Origin>,
    /// Set where the node is one side of an operation.
    reach: Option<Reach>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pairs: HashMap<(SchemaId, SchemaId), NodeId>,
    known: HashMap<Origin, Option<Arc<[Reach]>>>,
    /// Most changes in a large spec have the same operations, which are then held once.
    lists: HashMap<Vec<NodeId>, Arc<[Reach]>>,
}

impl Origin {
    pub fn of(node: NodeId) -> Self {
        Self { node, only: None }
    }
}

impl Graph {
    pub fn side(&mut self, endpoint: &Arc<Endpoint>, direction: Direction) -> Origin {
        self.nodes
            .push(Node { reach: Some(Reach { endpoint: endpoint.clone(), direction }), ..Node::default() });
        Origin::of(self.nodes.len() - 1)
    }

    /// The node of a pair, and whether it is new.
    pub fn pair(&mut self, old: SchemaId, new: SchemaId, origin: Option<Origin>) -> (NodeId, bool) {
        let next = self.nodes.len();
        let node = *self.pairs.entry((old, new)).or_insert(next);
        if node == next {
            self.nodes.push(Node::default());
        }
        self.nodes[node].origins.extend(origin);
        (node, node == next)
    }

    /// The operations that lead here. `None` where some hold the object, and none the part: a read-only
    /// field of what is only sent.
    pub fn reach(&mut self, from: Origin) -> Option<Arc<[Reach]>> {
        if let Some(known) = self.known.get(&from) {
            return known.clone();
        }
        let mut seen = HashSet::from([from]);
        let (mut left, mut sides, mut is_held) = (vec![from], Vec::new(), false);
        while let Some(Origin { node, only }) = left.pop() {
            if let Some(reach) = &self.nodes[node].reach {
                is_held = true;
                sides.extend(only.is_none_or(|only| only == reach.direction).then_some(node));
            }
            let origins =
                self.nodes[node].origins.iter().map(|it| Origin { node: it.node, only: only.or(it.only) });
            left.extend(origins.filter(|&origin| seen.insert(origin)));
        }
        sides.sort_unstable();
        sides.dedup();
        let nodes = &self.nodes;
        let list = |sides: &Vec<NodeId>| sides.iter().filter_map(|&side| nodes[side].reach.clone()).collect();
        let reach =
            (!is_held || !sides.is_empty()).then(|| self.lists.entry(sides).or_insert_with_key(list).clone());
        self.known.insert(from, reach.clone());
        reach
    }
}
