//! Judges the objects that have an old name as a key, and groups those that must agree.

use rustc_hash::FxHashMap;

use super::groups::Group;
use super::judge::{Judge, Owners};
use super::standing::Standing;
use crate::scripts::graph::{EXPORTS, Id, Object, ObjectId, Sort, UNKNOWN, Value, is_constant};

/// Whether two objects share enough keys for one to stand for the other. Unrelated ones meet in generic code.
fn are_alike<'a>(one: &Object<'a>, other: &Object<'a>) -> bool {
    let (small, large) =
        if one.properties.len() <= other.properties.len() { (one, other) } else { (other, one) };
    let keys = &small.properties[..small.properties.len().min(32)];
    let shared = keys.iter().filter(|key| large.property(key.name).is_some()).count();
    match [one, other].map(|object| object.sort == Sort::Type) {
        // What it lacks may be in those.
        _ if !large.bases.is_empty() && large.sort == Sort::Type && shared > 1 => true,
        [true, true] => shared * 3 >= keys.len() * 2,
        _ => shared > 1 || keys.len() < 3,
    }
}

impl<'a> Judge<'_, 'a> {
    pub(super) fn group_objects(&mut self) {
        let graph = self.graph;
        let names: Vec<Vec<_>> =
            (0..graph.objects.len()).map(|id| self.old_names(id as u32).collect()).collect();
        for node in 0..graph.nodes.len() as Id {
            for object in graph.values(node).filter_map(Value::object) {
                if !names[object as usize].is_empty() {
                    self.holders.entry(object).or_default().push(node);
                }
            }
        }
        for (host, object) in (0..).zip(&graph.objects).filter(|it| it.1.sort == Sort::Literal) {
            let parts = object.bases.iter().flat_map(|&base| graph.values(base)).filter_map(Value::object);
            let is_part = |&part: &ObjectId| {
                let keys = graph.object(part).properties.len();
                graph.object(part).sort == Sort::Literal && keys == names[part as usize].len() && keys > 0
            };
            self.hosts.extend(parts.filter(is_part).map(|part| (part, host)));
        }
        let handed = self.handed_on();
        for (id, names) in (0..).zip(&names) {
            names.iter().for_each(|name| self.start_group(id, name, &handed));
        }
        // What a tag passes is the app's own affair, unless the component's props are the API's type.
        for &(own, declared) in &self.ties.pairs {
            if graph.object(own).sort == Sort::Own && graph.object(declared).sort == Sort::Type {
                names[own as usize].iter().for_each(|name| self.groups.adopt((own, declared), name));
            }
        }
        let may_agree = |pair: &&(ObjectId, ObjectId)| {
            !names[pair.0 as usize].is_empty()
                && !names[pair.1 as usize].is_empty()
                && are_alike(graph.object(pair.0), graph.object(pair.1))
        };
        for &pair in self.ties.pairs.iter().filter(may_agree) {
            names[pair.0 as usize].iter().for_each(|name| self.groups.join(graph.index, pair, name));
        }
        for (id, names) in (0..).zip(&names) {
            names.iter().for_each(|name| self.join_bases(id, name));
        }
        self.join_excerpts();
        self.weigh_heirs(&names);
    }

    fn start_group(&mut self, id: ObjectId, name: &'a str, handed: &[bool]) {
        let object = self.graph.object(id);
        let (made, is_test) = (object.sort == Sort::Literal, self.setting(object.file).is_test);
        let is_copy = object.property(name).is_some_and(|slot| self.is_copy(slot, name));
        let group = Group {
            pooled: self.of_object(id, name),
            open: object.bases.iter().any(|&base| self.graph.is_empty(base))
                || self.holders[&id].iter().any(|&node| handed[node as usize] || self.is_fed_unseen(node)),
            made_in_tests: made && is_test,
            made_in_product: made && !is_test,
            read_in_tests: false,
            read_in_product: false,
            declared: object.is_declared(),
            shared: false,
            only_copies: !is_test
                && object.bases.is_empty()
                && !self.hosts.contains_key(&id)
                && (object.sort == Sort::Type || made && is_copy),
        };
        self.groups.insert(id, name, group);
        if !is_test {
            self.made.entry(name).or_default().push(id);
        }
    }

    /// Whether a key's value is a variable or a member of the same name.
    fn is_copy(&self, slot: Id, name: &str) -> bool {
        let is_same =
            |source| self.graph.index.olds_of(self.graph.at(source).name).iter().any(|old| old == name);
        self.graph.sources(slot).any(is_same)
    }

    /// A type is what its heirs are called. If they are different shapes, no one edit suits all.
    fn weigh_heirs(&mut self, names: &[Vec<&'a str>]) {
        let (graph, mut heirs) = (self.graph, Vec::new());
        for (id, heir) in
            (0..).zip(&graph.objects).filter(|it| it.1.sort == Sort::Type && !it.1.name.is_empty())
        {
            for parent in heir.bases.iter().flat_map(|&base| graph.values(base)).filter_map(Value::object) {
                for &name in names[parent as usize].iter().filter(|name| heir.inherits(name)) {
                    match self.groups.get(id, name) {
                        None => heirs.push((
                            parent,
                            name,
                            Standing::Resembles(self.resemblance.of_type_name(heir.name, name)),
                        )),
                        // An heir that declares the key again must still satisfy its parent.
                        Some(own) if own.pooled.is_against() => heirs.push((parent, name, own.pooled)),
                        Some(_) => {}
                    }
                }
            }
        }
        for (parent, name, heir) in heirs {
            let Some(group) = self.groups.get(parent, name) else { continue };
            if let (Some(own), Some(heir)) = (group.pooled.fit(), heir.fit().filter(|it| it.is_anchored())) {
                group.pooled = Standing::Resembles(own.with_heir(heir));
            } else if heir.is_against() {
                group.shared = true;
            }
        }
    }

    /// Small objects with the very same keys are one type, as an action's payload and its declaration are.
    fn join_excerpts(&mut self) {
        let mut first = FxHashMap::default();
        for (&name, objects) in &self.made {
            for &id in objects {
                let object = self.graph.object(id);
                let is_excerpt = |group: &mut Group| {
                    group.only_copies
                        && group.pooled.fit().is_some_and(|fit| fit.partial && !fit.is_anchored())
                };
                if object.properties.len() > 1 && self.groups.get(id, name).is_some_and(is_excerpt) {
                    let mut keys: Vec<_> = object.properties.iter().map(|property| property.name).collect();
                    keys.sort_unstable();
                    self.groups.join(self.graph.index, (*first.entry((name, keys)).or_insert(id), id), name);
                }
            }
        }
    }

    /// A key that overrides one from a spread or a parent type goes with it.
    fn join_bases(&mut self, id: ObjectId, name: &'a str) {
        let graph = self.graph;
        // A tag's attribute wins over its spread, whatever that holds.
        for &base in graph.object(id).bases.iter().filter(|_| graph.object(id).sort != Sort::Own) {
            let mut owners = Owners::default();
            self.collect((base, graph.object(id).is_declared()), name, &mut owners);
            owners.objects.iter().for_each(|&other| self.groups.join(graph.index, (other, id), name));
            if let (Some(known), Some(group)) = (owners.known, self.groups.get(id, name)) {
                group.pooled = group.pooled.merge(known, graph.index);
            }
        }
    }

    /// For each node, whether its value goes whole into another object or to code that is not seen.
    fn handed_on(&self) -> Vec<bool> {
        let graph = self.graph;
        let unseen = graph.calls.iter().filter(|call| graph.is_empty(call.callee));
        let arguments = unseen.flat_map(|call| graph.operands(call.arguments)).copied();
        // A module's exports are not handed anywhere: the files that name one of their keys are read too.
        let objects = graph.objects.iter().filter(|object| object.name != EXPORTS);
        let parts =
            objects.flat_map(|object| &object.properties).filter(|it| !it.is_method).map(|it| it.node);
        let expected = graph.agreements.iter().filter(|pair| graph.is_empty(pair.0)).map(|pair| pair.1);
        let mut waiting: Vec<_> = arguments.chain(parts).chain(expected).collect();
        let mut handed = vec![false; graph.nodes.len()];
        while let Some(node) = waiting.pop() {
            if std::mem::replace(&mut handed[node as usize], true) {
                continue;
            }
            // What is spread goes wherever the copy goes, and a result wherever its function does.
            for value in graph.values(node) {
                match value {
                    Value::Function(function) => waiting.push(graph.functions[function as usize].returns),
                    _ => waiting.extend(value.object().into_iter().flat_map(|it| &graph.object(it).bases)),
                }
            }
        }
        handed
    }

    fn is_fed_unseen(&self, node: Id) -> bool {
        let graph = self.graph;
        graph.sources(node).any(|source| source == UNKNOWN || !is_constant(source) && graph.is_empty(source))
    }
}
