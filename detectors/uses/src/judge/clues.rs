//! Gathers what can be seen of a value whose origin is not known.

use rustc_hash::FxHashMap;

use super::Judge;
use super::fit::{Clues, Fit, Why};
use crate::Kind;
use crate::flow::{
    FOREIGN, Graph, Id, Node, ObjectId, Origin, Rule, Site, Sort, TAG, Value, Written, is_constant,
};
use crate::index::meaning::SURE;
use crate::index::words;

/// How many nodes to visit on the way back from a value.
const REACH: usize = 12;
/// How many of the things that are done with a value to look at.
const MOST_RULES: usize = 256;
const ANY_POINTS: i32 = i32::MAX;
/// The most that a name earns when it only hints: a function's, or a distant variable's.
const HINT: i32 = SURE - 2;

/// Keys that say nothing, as lists and wrappers have them.
fn is_neutral(key: &str) -> bool {
    key == "length" || words::is_wrapper(key)
}

pub fn vocabulary<'a>(graph: &Graph<'a>) -> FxHashMap<&'a str, Vec<&'a str>> {
    let mut vocabulary: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (id, node) in graph.nodes.iter().enumerate().filter(|(_, node)| node.name.len() > 2 && !node.is_type)
    {
        let held = match graph.values(id as Id).next() {
            Some(Value::Shape(shape)) => graph.index.outlines[shape as usize].label,
            Some(Value::Object(object)) if graph.object(object).sort == Sort::Type => {
                graph.object(object).name
            }
            _ => continue,
        };
        if held != node.name && !words::is_wrapper(node.name) {
            let known = vocabulary.entry(node.name).or_default();
            if known.len() < 4 && !known.contains(&held) {
                known.push(held);
            }
        }
    }
    vocabulary
}

pub fn callees(graph: &Graph) -> FxHashMap<Id, Id> {
    let unseen = graph.calls.iter().filter(|call| graph.is_empty(call.callee));
    let last = unseen.filter_map(|call| Some((*graph.operands(call.arguments).last()?, call.callee)));
    last.filter(|pair| !is_constant(pair.0)).collect()
}

impl<'a> Judge<'_, 'a> {
    /// What the object that a method belongs to is about: `Post` of `PostService.get`.
    fn subject_of(&self, callee: Id) -> Option<&'a str> {
        let Origin::Member(of) = self.graph.at(callee).origin else { return None };
        let service = self.graph.at(of).name;
        let subject = ["Service", "Api", "API", "Store", "Client"].map(|end| service.strip_suffix(end));
        Some(subject.into_iter().flatten().next().unwrap_or(service))
    }

    /// Adds the name of the function that a value is given to: `savePost(it)`, `PostService.save(it)`.
    fn add_callee(&self, node: Id, clues: &mut Clues<'a>) {
        if let Some(&callee) = self.callees.get(&node) {
            let name = self.graph.at(callee).name;
            let is_plain = matches!(name, "create" | "update" | "save" | "edit" | "put" | "patch");
            let reads = ["get", "list", "fetch", "load", "find", "search", "query", "all"]
                .iter()
                .any(|verb| name.starts_with(verb));
            clues.names.push(match self.subject_of(callee) {
                _ if reads => ("query", HINT),
                Some(subject) if is_plain => (subject, HINT),
                _ => (name, HINT),
            });
        }
    }

    /// Adds the names of the places that a value goes to whole: `{ post: it }`.
    fn add_destinations(&self, node: Id, clues: &mut Clues<'a>) {
        self.add_callee(node, clues);
        for rule in self.graph.rules(node).take(MOST_RULES) {
            if let Rule::Flow(to) = rule
                && self.graph.sources(to).nth(1).is_none()
                && !self.graph.at(to).name.is_empty()
            {
                clues.names.push((self.graph.at(to).name, SURE));
            }
        }
    }

    /// A node and those that it gets its value from, nearest first.
    pub(super) fn trail(&self, start: Id) -> Vec<Id> {
        let graph = self.graph;
        let mut trail = Vec::with_capacity(REACH);
        trail.push(start);
        let mut at = 0;
        while let Some(&node) = trail.get(at) {
            let wrapped = match graph.at(node).origin {
                Origin::Member(of) if words::is_wrapper(graph.at(node).name) => Some(of),
                _ => None,
            };
            for source in graph.sources(node).take(REACH).chain(wrapped) {
                if trail.len() < REACH && !is_constant(source) && !trail.contains(&source) {
                    trail.push(source);
                }
            }
            at += 1;
        }
        trail
    }

    /// What a node holds, going by the nearest thing that tells.
    pub(super) fn kind(&self, mut node: Id) -> Kind {
        let graph = self.graph;
        for _ in 0..6 {
            if graph.at(node).kind != Kind::Any {
                return graph.at(node).kind;
            }
            let is_plain = |object| {
                let object = graph.object(object);
                matches!(object.sort, Sort::Literal | Sort::Type) && object.node == node
            };
            let is_shape = graph.at(node).is_type
                && graph.is_empty(node)
                && graph.index.meaning(graph.at(node).name).is_telling();
            if is_shape || graph.values(node).filter_map(Value::object).any(is_plain) {
                return Kind::Object;
            }
            let mut sources = graph.sources(node);
            match (sources.next(), sources.next()) {
                (Some(only), None) => node = only,
                _ => break,
            }
        }
        Kind::Any
    }

    /// Adds the names and the keys that are seen along a trail.
    pub(super) fn follow(&self, trail: &[Id], name: &str, clues: &mut Clues<'a>) {
        let graph = self.graph;
        let mut alone = true;
        for &id in trail {
            let node = graph.at(id);
            if !node.name.is_empty() {
                clues.names.push((node.name, ANY_POINTS));
                if let Some([only]) = self.vocabulary.get(node.name).map(Vec::as_slice) {
                    clues.names.push((only, if words::is_vague(node.name) { 2 } else { SURE - 1 }));
                }
            }
            if node.is_type && matches!(node.origin, Origin::Package) {
                clues.bias -= 3;
            }
            if let Origin::Call(callee) = node.origin {
                // `selectUser()` and the signal `user()` are users; `users.get()` may be one.
                clues.names.push((graph.at(callee).name, SURE));
                clues.names.extend(self.subject_of(callee).map(|subject| (subject, HINT)));
            }
            // Past a fork, the keys belong to one of several values.
            for rule in graph.rules(id).take(if alone { MOST_RULES } else { 0 }) {
                let Rule::Member(member) = rule else { continue };
                let key = graph.at(member);
                if key.name != name
                    && !key.called
                    && !is_neutral(key.name)
                    && !clues.keys.iter().any(|known| known.0 == key.name)
                {
                    clues.keys.push((key.name, Kind::Any));
                }
            }
            let is_wrapped = matches!(node.origin, Origin::Member(_)) && words::is_wrapper(node.name);
            alone &= graph.sources(id).nth(1).is_none() && (!is_wrapped || node.name == "value");
        }
    }

    /// The fit of a key that is read from, or written to, a value of unknown origin.
    pub(super) fn fit_receiver(&self, receiver: Id, site: &Site<'a>) -> Fit<'a> {
        let (graph, name) = (self.graph, site.place.name);
        let trail = self.trail(receiver);
        let mut clues = Clues {
            is_key: !matches!(site.written, Written::Mentioned | Written::Listed),
            ..Clues::default()
        };
        self.follow(&trail, name, &mut clues);
        let nearest = clues.names.iter().map(|name| name.0).find(|name| !words::is_wrapper(name));
        let meaning = self.graph.index.meaning(nearest.unwrap_or_default());
        let is_direct = nearest == clues.names.first().map(|name| name.0);
        clues.is_called_otherwise = meaning.definite
            && !meaning.props
            && meaning.shapes.is_empty()
            && nearest == Some(graph.at(receiver).name);
        if !meaning.is_telling() && !meaning.platform && self.is_inside_platform(receiver) {
            clues.bias -= 4;
        }
        if meaning.http && is_direct && words::is_http_member(name) {
            return Fit::OWN;
        }
        if meaning.platform && is_direct && !self.names_a_shape(nearest.unwrap_or_default(), name) {
            clues.bias -= 4;
        }
        if trail.iter().any(|&node| self.is_of_platform(node)) {
            clues.bias -= 3;
        }
        if let Some(member) = graph.known_member(receiver, name) {
            clues.bias -= if graph.at(member).called { 3 } else { 0 };
            if self.has_fields(member) {
                clues.kind = Kind::Object;
            }
        }
        self.add_destinations(receiver, &mut clues);
        clues.names.push((self.files[site.place.file as usize].subject, 1));
        let own = || {
            graph
                .values(receiver)
                .filter_map(Value::object)
                .map(|it| graph.object(it))
                .filter(|it| it.sort == Sort::Own)
        };
        let is_spread = own().any(|tag| tag.name == TAG && !tag.bases.is_empty());
        let is_props =
            is_direct && meaning.props || graph.at(receiver).name == "props" || own().next().is_some();
        if is_props && !is_spread {
            if graph.passed.contains(name) || site.written == Written::Implied {
                return Fit::OWN;
            }
            clues.bias -= 3;
        }
        clues.fit(graph.index, name)
    }

    /// Whether fields are read from a node, as from the `body` of `form.body.value`. No string has any.
    pub(super) fn has_fields(&self, node: Id) -> bool {
        let is_field = |it: &Node| !it.called && it.name != "length" && words::is_identifier(it.name);
        let graph = self.graph;
        let reads_field = |rule| matches!(rule, Rule::Member(it) if is_field(graph.at(it)));
        graph.rules(node).take(MOST_RULES).any(|rule| match rule {
            // The variable that it is destructured into.
            Rule::Flow(to) if graph.at(to).name == graph.at(node).name => {
                graph.rules(to).take(MOST_RULES).any(reads_field)
            }
            _ => reads_field(rule),
        })
    }

    fn names_a_shape(&self, called: &'a str, name: &str) -> bool {
        let points = |names| Clues { names, ..Clues::default() }.fit(self.graph.index, name).points;
        points(vec![(called, ANY_POINTS)]) > points(Vec::new()) + 2
    }

    /// Whether a node is inside something that is named as a framework's objects are: `theme.colors`.
    fn is_inside_platform(&self, node: Id) -> bool {
        let outer = |&node: &Id| match self.graph.at(node).origin {
            Origin::Member(of) => Some(of),
            _ => None,
        };
        let mut meanings = std::iter::successors(outer(&node), outer)
            .take(3)
            .map(|it| self.graph.index.meaning(self.graph.at(it).name));
        meanings.any(|it| it.platform && !it.http && !it.props && it.shapes.is_empty())
    }

    /// Whether a node is a part of a DOM event or of a global such as `document`.
    fn is_of_platform(&self, mut node: Id) -> bool {
        for _ in 0..4 {
            let (Origin::Member(of) | Origin::Call(of)) = self.graph.at(node).origin else { break };
            let name = self.graph.at(of).name;
            if of == FOREIGN
                || matches!(name, "target" | "currentTarget" | "dataTransfer" | "$refs" | "errors")
            {
                return true;
            }
            node = of;
        }
        false
    }

    /// The fit of an object's own name and keys.
    pub(super) fn fit_object(&self, id: ObjectId, name: &'a str) -> Fit<'a> {
        let graph = self.graph;
        let object = graph.object(id);
        let mut clues = Clues { declared: true, is_key: true, ..Clues::default() };
        // A key beside a spread overrides one of its keys, so what was spread names the whole.
        for &base in &object.bases {
            let trail = self.trail(base);
            self.follow(&trail, name, &mut clues);
        }
        // What a class inherits is its framework's.
        clues.keys.retain(|key| object.sort != Sort::Class && object.property(key.0).is_none());
        for property in &object.properties {
            if property.name == name {
                clues.kind = self.kind(property.node);
                clues.bias -= if property.is_method && object.sort == Sort::Class { 12 } else { 0 };
            } else if !property.is_method || object.sort != Sort::Class {
                clues.keys.push((property.name, self.kind(property.node)));
            }
        }
        let meaning = self.graph.index.meaning(object.name);
        let mut is_props = meaning.props;
        clues.names.push((object.name, ANY_POINTS));
        for &holder in self.holders.get(&id).into_iter().flatten().take(16) {
            self.add_callee(holder, &mut clues);
            let holder = graph.at(holder).name;
            is_props |= holder == "props" && object.sort == Sort::Type && object.name.is_empty();
            if !holder.is_empty() && holder != object.name {
                clues.names.push((holder, HINT));
            }
        }
        if object.name.is_empty() || words::is_vague(object.name) {
            clues.names.push((self.files[object.file as usize].subject, 2));
        }
        let is_platforms = meaning.platform && !meaning.http && !self.names_a_shape(object.name, name);
        if is_props || is_platforms {
            clues.bias -= 4;
        }
        let fit = clues.fit(graph.index, name);
        // An event, or a type with many fields of its own, borrows some of a shape's and may never meet the API.
        let has_its_own = matches!(fit.why, Why::Siblings(_, matched)
            if !fit.named && clues.keys.len() - matched > (matched / 2).max(4));
        let borrows =
            object.sort == Sort::Type && !fit.whole && (is_platforms || meaning.definite && has_its_own);
        if is_props || borrows { fit.at_most_doubtful() } else { fit }
    }
}
