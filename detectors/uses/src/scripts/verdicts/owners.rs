//! Finds the objects and shapes whose key a site reads, and gives the site their standing.

use rustc_hash::FxHashSet;

use super::judge::{Judge, Judged, Owners};
use super::standing::{Claimant, Standing};
use crate::index::words;
use crate::scripts::graph::{FOREIGN, Id, Origin, Owner, Site, Sort, Value, Written};
use crate::scripts::resemblance::{Grade, Guess, Likeness, Twin, Why};

/// How many spreads and parent types are searched for one key.
const MOST_BASES: usize = 256;

impl<'a> Judge<'_, 'a> {
    /// The standing of each site, in no order and with a place perhaps twice.
    pub fn sites(&mut self) -> Vec<Judged<'a>> {
        self.group_objects();
        let sites = self.graph.sites.iter().filter(|site| self.is_key(site));
        let owned: Vec<_> = sites.map(|site| (*site, self.owners(site))).collect();
        owned.iter().for_each(|(site, owners)| self.pool(site, owners));
        owned.iter().for_each(|(site, owners)| self.doubt_twins(site, owners));
        let judged = |(site, mut owners): (Site<'a>, Owners<'a>)| {
            owners.is_cut_short |= owners.crowds.iter().any(|&node| self.is_in_crowd(node, site.place.name));
            Judged { standing: self.conclude(&site, &owners), site, owners }
        };
        owned.into_iter().map(judged).collect()
    }

    fn is_key(&self, site: &Site<'a>) -> bool {
        match (site.written, site.owner) {
            (Written::Input, _) => self.graph.stores_inputs.contains(&site.place.file),
            (Written::Beside, Owner::Receiver(of)) => self.graph.known_member(of, site.place.name).is_some(),
            // The app's own method keeps its name.
            (Written::Accessor(method), _) => self.graph.is_empty(method),
            _ => true,
        }
    }

    /// Finds the owners of a key on a node, which may be a type's parent. Returns where the trail goes cold.
    pub fn collect(&self, (start, is_parent): (Id, bool), name: &'a str, owners: &mut Owners<'a>) -> Vec<Id> {
        let (graph, index) = (self.graph, self.graph.index);
        let (mut waiting, mut cold, mut seen) = (vec![(start, is_parent)], Vec::new(), FxHashSet::default());
        let mut know = |standing: Option<Standing<'a>>| {
            owners.known = owners.known.into_iter().chain(standing).reduce(|a, b| a.merge(b, index));
        };
        while let Some((node, is_parent)) = waiting.pop() {
            owners.is_cut_short |= seen.len() > MOST_BASES;
            if seen.len() > MOST_BASES || !seen.insert(node) {
                continue;
            } else if node == FOREIGN {
                know(Some(Standing::Claimed(Claimant::Platform)));
            } else if graph.is_empty(node) && !is_parent && self.libraries.has_type_of(graph, node) {
                know(Some(Standing::Claimed(Claimant::Library)));
            } else if graph.is_empty(node) || graph.is_crowded(node) {
                cold.push(node);
            }
            let expected = self.ties.expected.get(&node).into_iter().flatten().copied();
            for value in graph.values(node).chain(expected).filter(|_| !graph.is_crowded(node)) {
                match value {
                    Value::Reply(_) if words::is_http_member(name) => cold.push(node),
                    Value::Shape(_) | Value::Reply(_) => {
                        know(self.of_shapes(value.shape().into_iter(), name))
                    }
                    Value::Foreign => know(Some(Standing::Claimed(Claimant::Platform))),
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
                        know(self.of_shapes(tied.into_iter().flatten().copied(), name));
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
        let cold = self.collect((receiver, false), name, &mut owners);
        owners.crowds = cold.iter().copied().filter(|&node| graph.is_crowded(node)).collect();
        if owners.objects.iter().any(|&object| graph.object(object).sort != Sort::Literal) {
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
        let starts =
            starts.filter(|&node| node == receiver || graph.at(node).origin != Origin::TypeParameter);
        let guessed = starts.map(|node| self.guess(node, site)).reduce(|a, b| a.merge(b, graph.index));
        owners.guessed = guessed.map(|guess| if is_known { guess.at_most_doubtful() } else { guess });
        let is_open = guessed.and_then(Standing::fit).is_some_and(|fit| !fit.named && !fit.is_against());
        if owners.objects.is_empty() && owners.known.is_none() && !is_known && is_open {
            let made = self.made.get(name).map_or(&[][..], Vec::as_slice);
            owners.twins = self.resemblance.twins(receiver, site, made);
        }
        owners
    }

    /// Whether the API's field is among all that goes into a node which keeps only some of its values.
    fn is_in_crowd(&mut self, crowded: Id, name: &'a str) -> bool {
        if let Some(&known) = self.crowds.get(&(crowded, name)) {
            return known;
        }
        let (mut waiting, mut seen, mut owners) = (vec![crowded], FxHashSet::default(), Owners::default());
        while let Some(node) = waiting.pop() {
            match self.graph.is_crowded(node) {
                _ if !seen.insert(node) => {}
                true => waiting.extend(self.graph.sources(node)),
                false => _ = self.collect((node, false), name, &mut owners),
            }
        }
        let objects =
            owners.objects.iter().filter_map(|&object| Some(self.groups.get(object, name)?.standing()));
        let is_in = objects.chain(owners.known).any(|standing| standing.grade() != Grade::Unlikely);
        self.crowds.insert((crowded, name), is_in);
        is_in
    }

    fn guess(&self, receiver: Id, site: &Site<'a>) -> Standing<'a> {
        match self.resemblance.of_receiver(receiver, site) {
            Guess::HttpMember => Standing::Claimed(Claimant::Platform),
            Guess::Props(_) if site.written == Written::Implied || self.is_passed(site) => {
                Standing::Claimed(Claimant::App)
            }
            Guess::Props(fit) | Guess::Value(fit) => Standing::Resembles(fit),
        }
    }

    /// Whether a tag may pass this prop by name. The component that is the first to hand it on gets it elsewhere.
    fn is_passed(&self, site: &Site<'a>) -> bool {
        let (file, subject) = (site.place.file, self.setting(site.place.file).subject);
        self.graph.passed.get(site.place.name).is_some_and(|tags| {
            let is_this = |tag: &str| {
                tag.strip_prefix(subject).is_some_and(|it| matches!(it, "" | "Connector" | "Container"))
            };
            let (here, elsewhere): (Vec<_>, Vec<_>) = tags.iter().partition(|it| it.file == file);
            here.is_empty() || elsewhere.iter().any(|it| is_this(it.tag))
        })
    }

    /// Lets a read tie together the objects that it may meet, and lend them its evidence.
    fn pool(&mut self, site: &Site<'a>, owners: &Owners<'a>) {
        let (index, name, is_test) =
            (self.graph.index, site.place.name, self.setting(site.place.file).is_test);
        if matches!(site.owner, Owner::Object(_)) {
            return;
        }
        let tells = |lent: &Standing| {
            lent.fit().is_none_or(|fit| fit.named || matches!(fit.why, Why::Siblings(_, 2..)))
        };
        let lent = owners.known.or(owners.guessed).filter(|it| it.grade() != Grade::Unlikely).filter(tells);
        let mut first = None;
        for &object in &owners.objects {
            let Some(group) = self.groups.get(object, name) else { continue };
            group.read_in_tests |= is_test;
            group.read_in_product |= !is_test;
            if group.pooled.is_misfit() {
                continue;
            } else if let Some(lent) = lent.filter(|_| !group.pooled.is_known() && !group.pooled.is_against())
            {
                group.pooled = group.pooled.merge(lent, index);
            }
            self.groups.join(index, (*first.get_or_insert(object), object), name);
        }
    }

    fn conclude(&mut self, site: &Site<'a>, owners: &Owners<'a>) -> Standing<'a> {
        let (index, name) = (self.graph.index, site.place.name);
        let groups =
            owners.objects.iter().filter_map(|&object| Some(self.groups.get(object, name)?.standing()));
        let all: Vec<_> = groups.chain(owners.known).collect();
        let Some(best) = all.iter().copied().max_by_key(|it| it.rank()) else {
            return self.beside_twins(owners.guessed.unwrap_or(Standing::UNKNOWN), &owners.twins, name);
        };
        let outcome = |it: Standing| (it.grade(), it.change().map(|change| &index.changes[change].new));
        let are_alike = all.iter().all(|&it| outcome(it) == outcome(best));
        // Values of several kinds meet here, or the name and siblings tell another story than the flow.
        match owners.guessed.filter(|guess| guess.is_against()) {
            Some(guessed) if !are_alike => guessed,
            Some(Standing::Resembles(_)) if owners.objects.is_empty() => best.at_most_doubtful(),
            _ if are_alike => best,
            _ => best.at_most_doubtful(),
        }
    }

    /// An object that only its keys vouch for gets no edit if a place that may read it gets none.
    fn doubt_twins(&mut self, site: &Site<'a>, owners: &Owners<'a>) {
        let is_sure = owners.guessed.is_some_and(|guess| guess.grade() == Grade::Sure);
        if !is_sure && owners.twins.iter().all(|twin| twin.likeness == Likeness::MostKeys) {
            for twin in &owners.twins {
                if let Some(group) = self.groups.get(twin.object, site.place.name)
                    && !group.pooled.is_anchored()
                {
                    group.pooled = group.pooled.at_most_doubtful();
                }
            }
        }
    }

    /// What a guess comes to, given the standing of its twins.
    fn beside_twins(&mut self, guessed: Standing<'a>, twins: &[Twin], name: &'a str) -> Standing<'a> {
        let standing = |twin: &Twin| Some((twin.likeness, self.groups.get(twin.object, name)?.standing()));
        let mut judged: Vec<_> = twins.iter().filter_map(standing).collect();
        // To look like the API's object is evidence that the guess has weighed already.
        judged.retain(|(likeness, standing)| *likeness == Likeness::SameName || !standing.is_anchored());
        let nearest = judged.iter().map(|it| it.0).max();
        let all: Vec<_> = judged.iter().filter(|it| Some(it.0) == nearest).map(|it| it.1).collect();
        let Some(best) = all.iter().copied().max_by_key(|it| it.rank()) else { return guessed };
        let are_alike = all.iter().all(|it| it.grade() == best.grade());
        match (guessed.grade(), best.grade()) {
            _ if nearest > Some(Likeness::MostKeys) && are_alike => best,
            (Grade::Sure, Grade::Sure) => guessed,
            (Grade::Unlikely, Grade::Sure | Grade::Doubtful) => best.at_most_doubtful(),
            _ => guessed.at_most_doubtful(),
        }
    }
}
