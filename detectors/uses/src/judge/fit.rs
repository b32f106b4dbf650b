//! Scores how well what is seen of a value fits each shape that has a name.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::index::words::{self, Rarity};
use crate::index::{Called, Index, Outline};
use crate::{Kind, ShapeId};

/// Points that make a use sure: a telling name, or two telling siblings.
pub const SURE: i32 = 6;
const DOUBTFUL: i32 = 4;
/// How far a shape must lead its rivals.
const LEAD: i32 = 2;
/// The points of a value that is seen to come from the API or to go to it.
const TRACED: i32 = 1000;
const NONE: i32 = -1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Unlikely,
    Doubtful,
    Sure,
}

/// The chief evidence for a shape.
#[derive(Clone, Copy, Debug, Default)]
pub enum Why<'a> {
    Traced,
    Named(&'a str),
    Siblings(&'a str, usize),
    #[default]
    RareName,
}

/// The case for a change, and the best case for any other outcome.
#[derive(Clone, Copy, Debug)]
pub struct Fit<'a> {
    pub points: i32,
    pub change: usize,
    pub why: Why<'a>,
    pub rival: i32,
    /// It has most fields of a shape that replies hold.
    pub whole: bool,
}

impl<'a> Fit<'a> {
    pub const NOTHING: Self = Self { points: NONE, change: 0, why: Why::RareName, rival: NONE, whole: false };
    /// Known to be the app's own or the platform's.
    pub const OWN: Self = Self { rival: TRACED, ..Self::NOTHING };

    /// For a value known to be a shape that has the name.
    pub fn traced(change: Option<usize>) -> Self {
        change.map_or(Self::OWN, |change| Self { points: TRACED, change, why: Why::Traced, ..Self::NOTHING })
    }

    pub fn is_traced(&self) -> bool {
        self.points >= TRACED || self.rival >= TRACED
    }

    pub fn verdict(&self) -> Verdict {
        let lead = self.points - self.rival;
        if self.points >= SURE && lead >= LEAD {
            Verdict::Sure
        } else if self.points >= DOUBTFUL && lead > -LEAD && (lead > 0 || self.points >= SURE) {
            Verdict::Doubtful
        } else {
            Verdict::Unlikely
        }
    }

    /// Whether it is surely something that keeps the name.
    pub fn is_against(&self) -> bool {
        self.rival >= SURE && self.rival - self.points >= LEAD
    }

    /// Whether its keys speak against every shape that lost the name.
    pub fn is_misfit(&self) -> bool {
        self.points <= -3
    }

    pub fn at_most_doubtful(self) -> Self {
        if self.verdict() == Verdict::Sure { Self { rival: self.points, ..self } } else { self }
    }

    pub fn merge(self, other: Self, index: &Index) -> Self {
        let (best, worse) = if other.points > self.points { (other, self) } else { (self, other) };
        let agree = index.changes[best.change].new == index.changes[worse.change].new;
        let rival = best.rival.max(worse.rival).max(if agree { NONE } else { worse.points });
        Self { rival, whole: best.whole || worse.whole, ..best }
    }
}

/// What is seen of a value that has an old name as a key.
#[derive(Default)]
pub struct Clues<'a> {
    /// What it is called, each with the most points that the name can earn.
    pub names: Vec<(&'a str, i32)>,
    /// Its other keys.
    pub keys: Vec<(&'a str, Kind)>,
    /// What the old name holds.
    pub kind: Kind,
    /// The keys are those that it is declared with, not those that happen to be read.
    pub declared: bool,
    /// The key is surely a key, so that a rare name speaks for itself.
    pub is_key: bool,
    pub bias: i32,
}

/// What a name in the code says.
#[derive(Default)]
pub struct Meaning {
    shapes: Vec<(ShapeId, i32)>,
    /// It ends as the platform's objects do: `titleEl`, `res`.
    pub platform: bool,
    /// It ends as HTTP's objects do: `articleResponse`.
    pub http: bool,
    pub props: bool,
}

pub struct Scorer<'a> {
    index: &'a Index<'a>,
    meanings: FxHashMap<&'a str, Rc<Meaning>>,
}

fn clash(seen: Kind, stated: Kind) -> bool {
    let class =
        |kind| if matches!(kind, Kind::Object | Kind::List | Kind::Map) { Kind::Object } else { kind };
    // A list is one node with its items, so a list of strings looks like a string.
    seen != Kind::Any && !matches!(stated, Kind::Any | Kind::List) && class(seen) != class(stated)
}

impl<'a> Scorer<'a> {
    pub fn new(index: &'a Index<'a>) -> Self {
        Self { index, meanings: FxHashMap::default() }
    }

    pub fn meaning(&mut self, name: &'a str) -> Rc<Meaning> {
        let index = self.index;
        self.meanings.entry(name).or_insert_with(|| Rc::new(meaning(index, name))).clone()
    }

    pub fn fit(&mut self, name: &str, clues: &Clues<'a>) -> Fit<'a> {
        let index = self.index;
        let changed = &index.changed[name];
        let names: Vec<_> =
            clues.names.iter().map(|&(name, most)| (name, most, self.meaning(name))).collect();
        let prior = match (changed.rarity, clues.declared) {
            _ if !clues.is_key => 0,
            (Rarity::Common, _) => 0,
            (Rarity::Plain, true) => 1,
            (Rarity::Plain, false) | (Rarity::Compound, true) => DOUBTFUL,
            (Rarity::Compound, false) => SURE + 1,
        };
        // It is called after a shape that never had the name, and after none that has.
        let holds = |shape: ShapeId| changed.holders.binary_search_by_key(&shape, |holder| holder.0).is_ok();
        let is_other =
            names.iter().find(|name| !name.2.shapes.is_empty()).is_some_and(|(_, most, meaning)| {
                *most > SURE
                    && meaning.shapes.iter().any(|held| held.1 > SURE)
                    && !meaning.shapes.iter().any(|held| holds(held.0))
            });
        let prior = if is_other && changed.rarity == Rarity::Common { -DOUBTFUL } else { prior };
        let mut fit = Fit::NOTHING;
        for &(shape, change) in &changed.holders {
            let outline = &index.outlines[shape];
            let by_name = names.iter().filter_map(|(name, most, meaning)| {
                let points = meaning.shapes.iter().filter(|held| held.0 == shape).map(|held| held.1).max()?;
                Some((points.min(*most), *name))
            });
            let (named, called) = by_name.max().unwrap_or_default();
            let siblings = Siblings::count(outline, clues);
            let mut points = prior + named + siblings.points + clues.bias;
            match outline.keys.get(name).map(|key| key.kind()) {
                Some(_) if outline.is_query && clues.kind == Kind::Number => {}
                Some(stated) if clash(clues.kind, stated) => {
                    points -= if clues.kind == Kind::Object { 12 } else { 5 }
                }
                Some(Kind::Boolean) if clues.kind == Kind::Boolean => points += 2,
                _ => {}
            }
            if !clues.declared && !outline.replied && named < SURE + i32::from(!outline.is_query) {
                points -= LEAD;
            }
            let why = match siblings.best {
                Some(best) if siblings.points > named => Why::Siblings(best, siblings.matched),
                _ if named > 0 => Why::Named(called),
                _ => Why::RareName,
            };
            let whole = outline.replied && (siblings.matched + 1) * 8 >= outline.size * 7;
            let one = match change {
                Some(change) => Fit { points, change, why, whole, rival: NONE },
                None => Fit { rival: points, ..Fit::NOTHING },
            };
            fit = fit.merge(one, index);
        }
        fit
    }
}

#[derive(Default)]
struct Siblings<'a> {
    points: i32,
    matched: usize,
    best: Option<&'a str>,
}

impl<'a> Siblings<'a> {
    fn count(outline: &Outline, clues: &Clues<'a>) -> Self {
        let (mut found, mut missed, mut heaviest) = (Self::default(), 0, 0);
        for &(name, kind) in &clues.keys {
            match outline.keys.get(name) {
                Some(key) if !outline.is_query && kind != Kind::String && clash(kind, key.kind()) => {}
                Some(key) => {
                    found.points += key.weight;
                    found.matched += 1;
                    if key.weight > heaviest {
                        (heaviest, found.best) = (key.weight, Some(name));
                    }
                }
                None => missed += 1,
            }
        }
        // Apps add a few fields of their own to the API's objects.
        found.points -= missed as i32 * if found.matched >= 2 * missed { 1 } else { 2 };
        if clues.declared && missed == 0 && found.matched >= 2 && (found.matched + 1) * 4 >= outline.size * 3
        {
            found.points += if found.matched + 1 >= outline.size { 4 } else { 2 };
        }
        found
    }
}

fn meaning(index: &Index, name: &str) -> Meaning {
    let nouns = words::nouns(name);
    let Some(last) = nouns.last() else { return Meaning::default() };
    let core = words::core(&nouns);
    let mut meaning = Meaning {
        shapes: Vec::new(),
        platform: words::is_platform(last),
        http: matches!(last.as_str(), "response" | "res" | "resp" | "request" | "req" | "reply" | "xhr"),
        props: matches!(last.as_str(), "prop" | "arg"),
    };
    let mut look_up = |key: &str, [exactly, loosely, partly]: [i32; 3]| {
        // The API's `Event` or `File` shares its name with the platform's.
        let most = if words::is_platform(key) { DOUBTFUL } else { i32::MAX };
        for &(shape, how) in index.called.get(key).into_iter().flatten() {
            let points = match how {
                Called::Exactly => exactly,
                Called::Loosely => loosely,
                Called::Partly => partly,
            };
            meaning
                .shapes
                .push((shape, if index.outlines[shape].is_query { points } else { points.min(most) }));
        }
    };
    let whole = nouns.concat();
    look_up(&whole, [SURE + 2, SURE, DOUBTFUL]);
    if core.len() != nouns.len() {
        look_up(&core.concat(), [SURE + 1, SURE, 3]);
    }
    // The last nouns say what it is (`favoriteArticle`), the others what it is about (`articleForm`).
    for start in 1..core.len() {
        look_up(&core[start..].concat(), [SURE, SURE - 1, 2]);
        look_up(core[start - 1], [2, 2, 0]);
    }
    meaning
}
