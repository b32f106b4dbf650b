//! Finds the files that a value comes from or goes to, so that no other is parsed.

use rustc_hash::FxHashMap;

use crate::scripts::graph::{EXPORTS, Graph, Id, Object, Origin, Owner, Sort, Value};
use crate::scripts::paths::Paths;

/// The names that exactly one of the files read so far exports.
fn unique_exports<'a>(graph: &Graph<'a>) -> FxHashMap<&'a str, Option<Id>> {
    let mut exports = FxHashMap::default();
    for object in graph.objects.iter().filter(|it| it.sort == Sort::Own && it.name == EXPORTS) {
        for export in object.properties.iter().filter(|export| export.name != "default") {
            // What is only passed on from another file is no second export.
            if !matches!(graph.at(export.node).origin, Origin::Member(_)) {
                let differs = |known: &mut Option<Id>| *known = known.filter(|&node| node == export.node);
                exports.entry(export.name).and_modify(differs).or_insert(Some(export.node));
            }
        }
    }
    exports
}

/// For each object, how many objects down it holds one with an old name: 0 if it is one.
fn depths(graph: &Graph) -> Vec<u8> {
    let has_old = |object: &Object| {
        object.sort != Sort::Own
            && object.properties.iter().any(|it| !graph.index.olds_of(it.name).is_empty())
    };
    let mut depths: Vec<_> = graph.objects.iter().map(|it| if has_old(it) { 0 } else { u8::MAX }).collect();
    for depth in 1..=2 {
        for (id, object) in graph.objects.iter().enumerate() {
            let parts = object.properties.iter().map(|it| it.node).chain(object.bases.iter().copied());
            let mut held = parts.take(8).flat_map(|part| graph.values(part)).filter_map(Value::object);
            if depths[id] > depth && held.any(|it| depths[it as usize] < depth) {
                depths[id] = depth;
            }
        }
    }
    depths
}

/// The unread files that a site's receiver comes from, or that an object with an old name goes to.
pub fn unread(graph: &mut Graph, paths: &Paths, is_read: &[bool]) -> Vec<u32> {
    graph.solve();
    let exports = unique_exports(graph);
    let depths = depths(graph);
    let carries =
        |node, depth| graph.values(node).filter_map(Value::object).any(|it| depths[it as usize] <= depth);
    let receivers = graph.sites.iter().filter_map(|site| match site.owner {
        Owner::Receiver(receiver) => Some(receiver),
        Owner::Object(_) => None,
    });
    let calls = graph.calls.iter().filter(|call| graph.is_empty(call.callee));
    let callees = calls.filter(|call| graph.operands(call.arguments).iter().any(|&it| carries(it, 2)));
    let types = graph.agreements.iter().filter(|pair| graph.is_empty(pair.1) && carries(pair.0, 1));
    let mut waiting: Vec<_> =
        receivers.chain(callees.map(|call| call.callee)).chain(types.map(|pair| pair.1)).collect();
    waiting.extend(
        graph
            .objects
            .iter()
            .filter(|it| it.sort != Sort::Own && carries(it.node, 0))
            .flat_map(|it| &it.bases),
    );
    let (mut seen, mut wanted, mut links) = (vec![false; graph.nodes.len()], Vec::new(), Vec::new());
    while let Some(id) = waiting.pop() {
        let node = graph.at(id);
        if std::mem::replace(&mut seen[id as usize], true) {
            continue;
        }
        // A declared type says all, but for what it extends.
        let objects = graph.values(id).filter_map(Value::object).map(|it| graph.object(it));
        let mut types = objects.filter(|it| it.sort == Sort::Type).peekable();
        if types.peek().is_some() {
            waiting.extend(types.flat_map(|it| &it.bases));
            continue;
        }
        waiting.extend(graph.sources(id));
        // A global, an alias that is not understood and an index file lead to a name that is unique.
        let is_indirect = match node.origin {
            Origin::Free => true,
            Origin::Package(_) => node.is_type,
            Origin::Member(of) => matches!(graph.at(of).origin, Origin::Module(file)
                    if !is_read[file as usize] && paths.is_index(file)),
            _ => false,
        };
        match (exports.get(node.name), node.origin) {
            (Some(&Some(export)), _) if is_indirect => {
                links.push((export, id));
                waiting.push(export);
            }
            (_, Origin::Member(of) | Origin::Call(of)) => waiting.push(of),
            (_, Origin::Module(file)) if !is_read[file as usize] => wanted.push(file),
            _ => {}
        }
    }
    links.into_iter().for_each(|(export, node)| graph.flow(export, node));
    wanted.sort_unstable();
    wanted
}
