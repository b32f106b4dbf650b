//! Decides, for each place where an old name is a key, whether it is the API's.

mod clues;
mod fit;
mod groups;
mod objects;
mod report;
mod ties;
mod twins;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::{FOREIGN, Graph, Id, ObjectId, Origin, Owner, Site, Sort, Value, Written};
use crate::index::words;
use crate::verdict::Reading;
use fit::{Fit, Verdict, Why};
use groups::Groups;
use ties::Ties;

/// What a file's path says.
#[derive(Clone, Copy, Default)]
pub struct Setting<'a> {
    /// What it is about, going by its name.
    pub subject: &'a str,
    pub is_test: bool,
}

/// Whose key a name is, for a given receiver.
#[derive(Default)]
struct Owners<'a> {
    objects: Vec<ObjectId>,
    /// From the shapes of the API and the platform's objects that reach it.
    traced: Option<Fit<'a>>,
    /// From names and siblings, where its origin is unknown.
    guessed: Option<Fit<'a>>,
    /// The objects that it looks like, where its origin is unknown.
    twins: Vec<twins::Twin>,
}

struct Judge<'g, 'a> {
    graph: &'g Graph<'a>,
    files: &'g [Setting<'a>],

    ties: Ties,
    groups: Groups<'a>,
    /// The nodes that hold each object with an old name.
    holders: FxHashMap<ObjectId, Vec<Id>>,
    /// The app's own words: the types and shapes that its variables of each name are seen to hold.
    vocabulary: FxHashMap<&'a str, Vec<&'a str>>,
    /// What each argument of a function that is not seen is given to.
    callees: FxHashMap<Id, Id>,
    /// The objects outside tests that have each old name.
    made: FxHashMap<&'a str, Vec<ObjectId>>,
}

/// The uses among a solved graph's sites, in no order and with a place perhaps twice.
pub fn judge<'a>(graph: &Graph<'a>, files: &[Setting<'a>]) -> Vec<(crate::flow::Place<'a>, Reading)> {
    let mut judge = Judge {
        graph,
        files,
        ties: Ties::find(graph),
        callees: clues::callees(graph),
        made: FxHashMap::default(),
        groups: Groups::default(),
        holders: FxHashMap::default(),
        vocabulary: clues::vocabulary(graph),
    };
    let is_key =
        |site: &&Site| site.written != Written::Input || graph.stores_inputs.contains(&site.place.file);
    let sites = graph.sites.iter().filter(is_key);
    let sites: Vec<_> = sites.collect();
    judge.group_objects();
    let owners: Vec<_> = sites.iter().map(|site| judge.owners(site)).collect();
    sites.iter().zip(&owners).for_each(|(site, owners)| judge.pool(site, owners));
    sites.iter().zip(&owners).for_each(|(site, owners)| judge.doubt_twins(site, owners));
    let fits = sites.iter().zip(&owners).map(|(site, owners)| (site, judge.conclude(site, owners)));
    fits.map(|(site, fit)| (site.place, report::report(graph, site, fit))).collect()
}

impl<'a> Judge<'_, 'a> {
    /// The old names that an object has as keys, or had before a repair.
    fn old_names(&self, object: ObjectId) -> impl Iterator<Item = &'a str> {
        let (index, properties) = (self.graph.index, &self.graph.object(object).properties);
        properties.iter().flat_map(move |property| index.olds_of(property.name)).copied()
    }

    fn traced(&self, shapes: impl Iterator<Item = usize>, name: &str) -> Option<Fit<'a>> {
        let index = self.graph.index;
        let holders = shapes.filter(|&shape| index.outlines[shape].keys.contains_key(name));
        holders.map(|shape| Fit::traced(index.change(shape, name))).reduce(|a, b| a.merge(b, index))
    }

    /// Finds the owners of a key on a node, which may be a type's parent. Returns where the trail goes cold.
    fn collect(
        &self,
        (start, is_parent): (Id, bool),
        name: &'a str,
        owners: &mut Owners<'a>,
        seen: &mut FxHashSet<Id>,
    ) -> Vec<Id> {
        let (graph, index) = (self.graph, self.graph.index);
        let (mut waiting, mut cold) = (vec![(start, is_parent)], Vec::new());
        let mut trace = |fit: Option<Fit<'a>>| {
            owners.traced = owners.traced.into_iter().chain(fit).reduce(|a, b| a.merge(b, index));
        };
        while let Some((node, is_parent)) = waiting.pop() {
            if seen.len() > 64 || !seen.insert(node) {
                continue;
            } else if node == FOREIGN {
                trace(Some(Fit::OWN));
            } else if graph.is_empty(node) || graph.is_crowded(node) {
                cold.push(node);
            }
            let expected = self.ties.expected.get(&node).into_iter().flatten().copied();
            for value in graph.values(node).chain(expected).filter(|_| !graph.is_crowded(node)) {
                match value {
                    Value::Reply(_) if words::is_http_member(name) => cold.push(node),
                    Value::Shape(_) | Value::Reply(_) => trace(self.traced(value.shape().into_iter(), name)),
                    Value::Foreign => trace(Some(Fit::OWN)),
                    Value::Function(function) => {
                        waiting.push((graph.functions[function as usize].returns, false))
                    }
                    Value::Object(id) | Value::Instance(id, _)
                        if self.old_names(id).any(|old| old == name) =>
                    {
                        owners.objects.push(id);
                    }
                    Value::Object(id) | Value::Instance(id, _) => {
                        // A parent is tied to the shapes of all its heirs, which say nothing of one another.
                        let tied = self.ties.shapes.get(&id).filter(|_| !is_parent);
                        trace(self.traced(tied.into_iter().flatten().copied(), name));
                        let bases = graph.object(id).bases.iter().map(|&base| graph.held(value, base));
                        let bases = bases.filter(|_| graph.object(id).inherits(name));
                        waiting.extend(bases.map(|base| (base, is_parent || graph.object(id).is_declared())));
                    }
                    Value::Spelling(_) => {}
                }
            }
        }
        cold
    }

    fn owners(&self, site: &Site<'a>) -> Owners<'a> {
        let (graph, name) = (self.graph, site.place.name);
        let mut owners = Owners::default();
        let receiver = match site.owner {
            Owner::Object(object) => return Owners { objects: vec![object], ..owners },
            Owner::Receiver(receiver) => receiver,
        };
        if site.written == Written::Attribute && graph.aliased.contains(name) {
            return owners;
        }
        let cold = self.collect((receiver, false), name, &mut owners, &mut FxHashSet::default());
        let sorts = || owners.objects.iter().map(|&object| graph.object(object).sort);
        if sorts().any(|sort| sort != Sort::Literal) {
            return owners;
        }
        // A declared type that lacks the key, or a shape that does, says that this is something else.
        let lacks = |value: Value| match value {
            Value::Shape(_) => true,
            _ => value.object().is_some_and(|object| graph.object(object).sort != Sort::Literal),
        };
        let is_known = cold.is_empty() && graph.values(receiver).all(lacks) && !graph.is_empty(receiver);
        let starts =
            std::iter::once(receiver).chain(cold.into_iter().filter(|&node| node != receiver).take(3));
        let fits = starts.filter(|&node| node == receiver || graph.at(node).origin != Origin::TypeParameter);
        let guessed = fits.map(|node| self.fit_receiver(node, site)).reduce(|a, b| a.merge(b, graph.index));
        let is_weak = is_known || site.written == Written::Attribute;
        owners.guessed = guessed.map(|fit| if is_weak { fit.at_most_doubtful() } else { fit });
        if owners.objects.is_empty()
            && owners.traced.is_none()
            && !is_known
            && guessed.is_some_and(|fit| !fit.named && !fit.is_against())
        {
            owners.twins = self.twins(receiver, site);
        }
        owners
    }

    /// Lets a read tie together the objects that it may meet, and lend them its evidence.
    fn pool(&mut self, site: &Site<'a>, owners: &Owners<'a>) {
        let (graph, name) = (self.graph, site.place.name);
        if matches!(site.owner, Owner::Object(_)) {
            return;
        }
        let mut first = None;
        for &object in &owners.objects {
            let Some(group) = self.groups.get(object, name) else { continue };
            match self.files[site.place.file as usize].is_test {
                true => group.read_in_tests = true,
                false => group.read_in_product = true,
            }
            if group.fit.is_misfit() {
                continue;
            }
            if let Some(lent) = owners.traced.or(owners.guessed)
                && !group.fit.is_traced()
                && !group.fit.is_against()
                && lent.verdict() != Verdict::Unlikely
                && (lent.named || matches!(lent.why, Why::Traced | Why::Siblings(_, 2..)))
            {
                group.fit = group.fit.merge(lent, graph.index);
            }
            self.groups.join(graph.index, (*first.get_or_insert(object), object), name);
        }
    }

    fn conclude(&mut self, site: &Site<'a>, owners: &Owners<'a>) -> Fit<'a> {
        let (index, name) = (self.graph.index, site.place.name);
        let groups = owners.objects.iter().filter_map(|&object| Some(self.groups.get(object, name)?.fit()));
        let fits: Vec<_> = groups.chain(owners.traced).collect();
        let Some(best) = fits.iter().copied().max_by_key(|fit| (fit.verdict(), fit.points)) else {
            return self.beside_twins(owners.guessed.unwrap_or(Fit::NOTHING), &owners.twins, name);
        };
        let alike = |fit: &Fit| {
            fit.verdict() == best.verdict() && index.changes[fit.change].new == index.changes[best.change].new
        };
        // Values of several kinds meet here, or the name and siblings tell another story than the flow.
        let is_disputed = !fits.iter().all(alike)
            || owners.objects.is_empty()
                && owners.guessed.is_some_and(|fit| fit.is_against() && !fit.is_traced());
        match owners.guessed {
            Some(guessed) if is_disputed && guessed.is_against() && !fits.iter().all(alike) => guessed,
            _ if is_disputed => best.at_most_doubtful(),
            _ => best,
        }
    }
}
