//! What a comparison finds. Nothing here ever holds a value from a reply.

use std::{collections::HashSet, fmt};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub differences: Vec<Difference>,
    /// The (schema, field) pairs that the newer side has wherever the schema was looked at.
    pub present: HashSet<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// The schema's name in the older spec, or an operation's.
    pub schema: String,
    /// Empty where the difference is in the whole.
    pub field: String,
    pub change: Change,
    /// The spec or the operation that showed it.
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    Renamed {
        new: String,
        confidence: f64,
        reasons: Vec<String>,
    },
    /// `maybe` is a new field that could be the same one, on too little evidence.
    Removed {
        maybe: Option<String>,
    },
    Retyped {
        old: String,
        new: String,
    },
    Added,
    /// Anything else, as the end of a sentence: "is now required".
    Other(String),
}

impl Difference {
    pub fn new_name(&self) -> Option<&str> {
        match &self.change {
            Change::Renamed { new, .. } => Some(new),
            _ => None,
        }
    }

    /// Whether the old name is gone.
    pub fn is_loss(&self) -> bool {
        matches!(self.change, Change::Renamed { .. } | Change::Removed { .. })
    }

    /// Whether code that uses the field stops working.
    pub fn breaks(&self) -> bool {
        !self.field.is_empty() && !matches!(self.change, Change::Added | Change::Other(_))
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let dot = if self.field.is_empty() { "" } else { "." };
        write!(out, "`{}{dot}{}` ", self.schema, self.field)?;
        match &self.change {
            Change::Renamed { new, .. } => write!(out, "is now `{new}`"),
            Change::Removed { maybe: None } => write!(out, "was removed"),
            Change::Removed { maybe: Some(new) } => {
                write!(out, "was removed (`{new}` is new, and may replace it)")
            }
            Change::Retyped { old, new } => write!(out, "changed from {old} to {new}"),
            Change::Added => write!(out, "was added"),
            Change::Other(what) => out.write_str(what),
        }
    }
}

/// A rename that holds in some places only has no edit that is right everywhere.
const PARTIAL: f64 = 0.4;

impl Comparison {
    /// Adds what the live API showed to what a newer spec says. A name that either lacks is gone.
    pub fn and(mut self, live: Self) -> Self {
        let place = |difference: &Difference| (difference.schema.clone(), difference.field.clone());
        let declared: HashSet<_> =
            self.differences.iter().filter(|it| it.new_name().is_some()).map(place).collect();
        let seen = live
            .differences
            .into_iter()
            .filter(|it| it.new_name().is_none() || !declared.contains(&place(it)));
        self.differences.extend(seen);
        let mut both = Self::new(self.differences, HashSet::new());
        let gone: HashSet<_> = both.differences.iter().filter(|it| it.is_loss()).map(place).collect();
        both.present = self.present.into_iter().chain(live.present).filter(|it| !gone.contains(it)).collect();
        both
    }

    /// Settles what several looks at one schema found. `present` holds what any of them saw.
    pub(crate) fn new(mut differences: Vec<Difference>, mut present: HashSet<(String, String)>) -> Self {
        let key = |difference: &Difference| (difference.schema.clone(), difference.field.clone());
        let renamed: HashSet<_> = differences.iter().filter(|it| it.new_name().is_some()).map(key).collect();
        let arrived: HashSet<_> = differences
            .iter()
            .filter_map(|it| Some((it.schema.clone(), it.new_name()?.to_owned())))
            .collect();
        let mut listed = HashSet::new();
        differences.retain(|difference| match difference.change {
            Change::Removed { .. } if renamed.contains(&key(difference)) => false,
            Change::Added if arrived.contains(&key(difference)) => false,
            Change::Removed { .. } => listed.insert(format!("{:?}", key(difference))),
            _ => listed.insert(difference.to_string()),
        });
        for difference in &mut differences {
            let kept = present.contains(&key(difference));
            if let (true, Change::Renamed { confidence, reasons, .. }) = (kept, &mut difference.change) {
                *confidence = PARTIAL;
                reasons.push("some operations still have the old name".into());
            }
        }
        for gone in differences.iter().filter(|it| it.is_loss()) {
            present.remove(&key(gone));
        }
        Self { differences, present }
    }
}
