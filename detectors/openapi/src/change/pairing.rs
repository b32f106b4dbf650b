//! The evidence that an old name and a new one are the same thing.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pairing {
    pub reasons: Vec<Reason>,
    pub doubts: Vec<Doubt>,
}

/// A clue in favour. Those that [`Reason::proves`] lists show the same meaning; the rest make it likely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    /// The check's settings say so.
    Stated,
    /// The spec says so, as in "renamed from" or "use this instead".
    Declared,
    /// The API went back to a name that it had left.
    TakenBack,
    SameLetters,
    /// The same words, but for their order, their endings or an abbreviation.
    SameWords,
    NeutralWord,
    Typo,
    SameDescription,
    SameOperationId,
    /// A wrapper holds the very schema that was there, or a schema fills the very places of another.
    SameContents,
    SimilarSpelling,
    Synonyms,
    HoldsName,
    SharedWords,
    SimilarDescription,
    DescriptionHasWords,
    SameType,
    SameSchema,
    SameFields,
    SameValues,
    SameFormat,
    SameLimits,
    SameExample,
    SamePosition,
    BothRequired,
    /// A required field is missing from replies.
    RequiredIsMissing,
    /// Replies have the old field, and it is always null.
    AlwaysNull,
    SameElsewhere,
    SamePattern,
    /// Nothing else went, and nothing else came.
    OnlyCandidate,
}

/// Why a pair is no plain rename, whatever else speaks for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Doubt {
    TypeDiffers,
    UnitDiffers,
    FormatDiffers,
    ValuesDiffer,
    /// The names or the descriptions may say different things.
    MeaningDiffers,
    /// Some operations still have the old name, so no edit is right everywhere.
    Partial,
}

impl Reason {
    pub fn proves(self) -> bool {
        matches!(
            self,
            Self::Stated
                | Self::Declared
                | Self::TakenBack
                | Self::SameLetters
                | Self::SameWords
                | Self::NeutralWord
                | Self::Typo
                | Self::SameDescription
                | Self::SameOperationId
                | Self::SameContents
        )
    }
}

impl Pairing {
    pub fn because(reason: Reason) -> Self {
        Self { reasons: vec![reason], doubts: Vec::new() }
    }

    /// Otherwise it is a suggestion, which a person confirms.
    pub fn is_sure(&self) -> bool {
        self.reasons.contains(&Reason::Stated)
            || (self.doubts.is_empty() && self.reasons.iter().any(|reason| reason.proves()))
    }

    pub fn doubt(&mut self, doubt: Doubt) {
        if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    /// Whether putting the new name for the old is the whole repair, if the pair is right.
    pub fn is_plain(&self) -> bool {
        self.doubts.iter().all(|&doubt| doubt == Doubt::MeaningDiffers)
    }
}
