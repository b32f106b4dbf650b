//! Compares what the code calls with what the description claims.
//!
//! A short description leaves much out and is not wrong for it. So an omission counts only where
//! the text sets out to be complete, where the app writes, or where the code moved and the text did not.

use std::collections::{BTreeMap, BTreeSet};

use thymus_openapi::words;
use thymus_sdk::Location;

use crate::{
    calls::{Call, Code},
    description::{Description, Passage},
    routes::{Route, Routes},
};

/// The verbs by which prose claims each method.
const ACTIONS: [(&[&str], &str); 3] = [
    (&["POST", "PUT"], "create add submit post send issue"),
    (&["PUT", "PATCH", "POST"], "update edit change modify"),
    (&["DELETE"], "delete remove cancel void"),
];
/// Verbs that cover every method.
const SWEEPING: &str = "manage crud administer sync maintain";
/// Verbs after which a summary names what the app works on.
const HANDLES: &str =
    "list show display view browse fetch read track manage create send print export report sync";
/// No summary sets out to name more resources than this.
const FEW: usize = 4;
const READ_ONLY: [&str; 6] =
    ["read-only", "read only", "readonly", "never writes", "only reads", "makes no changes"];

/// One way in which the description is out of date.
pub struct Gap {
    pub claim: String,
    pub text: Option<Location>,
    pub code: Option<Location>,
    pub confidence: f64,
    /// False where any edit to the text would make it go, or only a model can judge.
    pub provable: bool,
}

impl Gap {
    fn new(claim: String, text: Option<&Passage>, call: Option<&Call>, confidence: f64) -> Self {
        Self {
            claim,
            text: text.map(|it| it.at.clone()),
            code: call.map(|it| it.at.clone()),
            confidence,
            provable: true,
        }
    }
}

struct Sides<'a> {
    text: &'a Description,
    code: &'a Code<'a>,
    /// The first call of each route.
    calls: BTreeMap<&'a Route, &'a Call>,
    spelled: Vec<(Route, &'a Passage)>,
}

/// `earlier` holds the routes that the code called when this description was first seen.
pub fn between(text: &Description, code: &Code, routes: &Routes, earlier: &BTreeSet<Route>) -> Vec<Gap> {
    let calls = code.calls.iter().rev().map(|call| (&call.route, call)).collect();
    let sides = Sides { text, code, calls, spelled: text.routes().collect() };
    let mut gaps = Vec::new();
    if !code.calls.is_empty() {
        gaps.extend(sides.read_only());
        gaps.extend(sides.uncalled_routes());
        gaps.extend(sides.unused_resources(routes));
        gaps.extend(sides.unmade_writes());
        gaps.extend(sides.unsaid_routes());
    }
    for gap in sides.changes(earlier) {
        if !gaps
            .iter()
            .any(|known| if gap.code.is_some() { known.code == gap.code } else { known.text == gap.text })
        {
            gaps.push(Gap { provable: false, ..gap });
        }
    }
    if gaps.is_empty() {
        gaps.extend(sides.other_topic());
    }
    gaps
}

impl Sides<'_> {
    fn read_only(&self) -> Option<Gap> {
        let says = |passage: &&Passage| {
            let text = passage.text.to_lowercase();
            // A read-only token or mode is not a read-only app.
            let partly = ["token", "key", "mod", "option"]
                .iter()
                .any(|it| passage.stems.iter().any(|stem| stem == it));
            passage.is_summary
                && !partly
                && READ_ONLY.iter().any(|it| text.contains(it) && !text.contains(&format!("not {it}")))
        };
        let passage = self.text.passages.iter().find(says)?;
        let call = self.calls.values().find(|call| call.route.writes())?;
        Some(Gap::new(
            format!("it says that the app only reads, and the code calls {}", call.route),
            Some(passage),
            Some(call),
            0.9,
        ))
    }

    fn uncalled_routes(&self) -> impl Iterator<Item = Gap> {
        let uncalled = self.spelled.iter().filter(|(route, passage)| {
            let on_path = Route { method: String::new(), ..route.clone() };
            let last = route.steps.iter().rfind(|step| *step != "{}");
            // A path that the code has in some form that is not recognised may still be called.
            let hidden = || last.is_some_and(|step| !self.uses(step) && self.code.has(&format!("/{step}")));
            passage.affirms
                && !self.calls.keys().any(|call| call.is(route))
                && (self.calls.keys().any(|call| call.is(&on_path)) || !hidden())
        });
        uncalled.map(|(route, passage)| {
            Gap::new(format!("it names {route}, which the code does not call"), Some(passage), None, 0.8)
        })
    }

    fn unused_resources(&self, routes: &Routes) -> Vec<Gap> {
        let claimed =
            routes.resources.iter().filter_map(|resource| Some((resource, self.claim_of(resource)?)));
        let unused: Vec<_> = claimed.filter(|(resource, _)| !self.uses(resource)).collect();
        if unused.is_empty() {
            return Vec::new();
        }
        let contents = routes.contents(self.calls.keys().copied());
        let says_nothing_true = !self.calls.keys().any(|route| self.mentions(route));
        let absent = |resource: &str| {
            let stems = words::stems(resource);
            !stems.iter().all(|stem| contents.contains(stem) || self.code.has(stem))
                || (says_nothing_true
                    && !self.code.has(&format!("/{resource}"))
                    && !stems.iter().all(|it| contents.contains(it)))
        };
        let gap = |(resource, passage)| {
            let claim = format!("it speaks of `{resource}`, and the code does not use that part of the API");
            Gap::new(claim, Some(passage), None, if says_nothing_true { 0.8 } else { 0.65 })
        };
        unused.into_iter().filter(|(resource, _)| absent(resource)).map(gap).collect()
    }

    /// The summary says "lists invoices", no code has that word, and the text names nothing that is called.
    fn other_topic(&self) -> Option<Gap> {
        let call = self.calls.values().find(|call| call.route.resources().next().is_some())?;
        if self.calls.keys().any(|route| self.mentions(route)) {
            return None;
        }
        let verbs = words::stems(HANDLES);
        let objects = |passage: &Passage| -> Vec<String> {
            let said = words::split(&passage.text);
            let plural =
                |word: &&String| word.len() > 3 && word.ends_with('s') && !words::stem(word).ends_with('s');
            let after = (0..said.len()).filter(|&at| verbs.contains(&words::stem(&said[at])));
            after.flat_map(|at| said[at + 1..].iter().take(4).filter(plural)).cloned().collect()
        };
        let summary = self.text.passages.iter().filter(|passage| passage.is_summary && passage.affirms);
        let claimed: Vec<_> =
            summary.flat_map(|it| objects(it).into_iter().map(move |word| (word, it))).collect();
        let (word, passage) = claimed.first()?;
        let claim =
            format!("it speaks of `{word}`, which the code never names, and the code calls {}", call.route);
        let in_code = claimed.iter().any(|(word, _)| self.code.has(&words::stem(word)));
        (!in_code).then(|| Gap::new(claim, Some(passage), Some(call), 0.6))
    }

    /// The text says "deletes invoices", and every call about them is known to be a GET.
    fn unmade_writes(&self) -> Vec<Gap> {
        let resources: BTreeSet<_> = self.calls.keys().flat_map(|route| route.resources()).collect();
        let only_reads = self.calls.keys().all(|route| route.method == "GET");
        let claimed = resources.into_iter().filter(|_| only_reads).filter_map(|resource| {
            let first = words::stems(resource).into_iter().next()?;
            let verbs = words::stems("creates updates edits deletes cancels");
            let acts = |it: &[String]| verbs.contains(&it[0]) && it[1] == first;
            let passage = self
                .text
                .mentions(resource)
                .find(|it| it.is_summary && it.affirms && it.stems.windows(2).any(acts))?;
            Some(Gap::new(
                format!("it says that the app changes `{resource}`, and the code only reads them"),
                Some(passage),
                None,
                0.65,
            ))
        });
        claimed.collect()
    }

    fn unsaid_routes(&self) -> impl Iterator<Item = Gap> {
        let is_spelled = |route: &Route| self.spelled.iter().any(|(spelled, _)| spelled.is(route));
        let spelled = self.calls.keys().filter(|route| is_spelled(route)).count();
        let lists_routes = spelled > 0 && 2 * spelled >= self.calls.len();
        let resources: BTreeSet<_> = self.calls.keys().flat_map(|route| route.resources()).collect();
        let lists_resources =
            resources.len() <= FEW && resources.iter().any(|it| self.claim_of(it).is_some());
        self.calls.values().filter_map(move |call| {
            let route = &call.route;
            let confidence = match () {
                _ if is_spelled(route) || route.resources().next().is_none() => return None,
                _ if lists_routes && (route.writes() || !self.mentions(route)) => 0.7,
                _ if lists_resources && route.writes() && !self.mentions(route) => 0.6,
                _ => return None,
            };
            Some(Gap::new(
                format!("the code calls {route}, which it does not mention"),
                None,
                Some(call),
                confidence,
            ))
        })
    }

    fn changes(&self, earlier: &BTreeSet<Route>) -> Vec<Gap> {
        let mut gaps = Vec::new();
        let had: BTreeSet<_> = earlier.iter().flat_map(Route::resources).collect();
        for (&route, &call) in self.calls.iter().filter(|(route, _)| !earlier.iter().any(|it| it.is(route))) {
            let new_resource =
                route.resources().any(|it| !had.contains(it) && self.text.mentions(it).next().is_none());
            let new_write = route.writes() && route.resources().next().is_some() && !self.says_action(route);
            if (new_resource || new_write) && !self.spelled.iter().any(|(spelled, _)| spelled.is(route)) {
                gaps.push(Gap::new(
                    format!("the code now calls {route}, and the text has not changed"),
                    None,
                    Some(call),
                    0.75,
                ));
            }
        }
        for resource in had.into_iter().filter(|it| !self.uses(it)) {
            let passage = self.text.mentions(resource).find(|passage| passage.affirms);
            if passage.is_some() && !self.code.has(&format!("/{resource}")) {
                gaps.push(Gap::new(
                    format!("the code no longer uses `{resource}`, and the text has not changed"),
                    passage,
                    None,
                    0.75,
                ));
            }
        }
        gaps
    }

    fn says_action(&self, route: &Route) -> bool {
        let verbs =
            ACTIONS.iter().filter(|(methods, _)| methods.contains(&route.method.as_str())).map(|it| it.1);
        let verbs: Vec<_> = verbs.chain([SWEEPING]).flat_map(words::stems).collect();
        let mut passages = route.resources().flat_map(|resource| self.text.mentions(resource));
        passages.any(|passage| passage.affirms && passage.stems.iter().any(|stem| verbs.contains(stem)))
    }

    fn claim_of(&self, resource: &str) -> Option<&Passage> {
        self.text.mentions(resource).find(|passage| passage.is_summary && passage.affirms)
    }

    /// A router's `/unlike/{id}` is a client's `/posts/unlike/{id}`, and is about posts too.
    fn mentions(&self, route: &Route) -> bool {
        let spellings = self.calls.keys().filter(|other| other.is(route));
        spellings
            .flat_map(|route| route.resources())
            .any(|resource| self.text.mentions(resource).next().is_some())
    }

    fn uses(&self, resource: &str) -> bool {
        let wanted = words::stems(resource);
        self.calls.keys().flat_map(|route| &route.steps).any(|step| words::stems(step) == wanted)
    }
}
