//! The table of kinds: what each does to a client, what to look for in one, and how it is repaired.

use super::{kind::Kind, part::Direction};

pub struct Row {
    /// Starts the keys of its findings.
    pub name: &'static str,
    /// What it does to a client that sends the part.
    pub request: Impact,
    /// What it does to a client that reads the part.
    pub reply: Impact,
    pub look_for: LookFor,
    pub remedy: Remedy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Impact {
    Harmless,
    /// Nothing breaks while the old part is still served.
    Later,
    /// Requests and replies are as they were, so only a client that is generated anew has other names.
    Generated,
    /// It depends on what a client does with the value.
    MayBreak,
    Breaks,
}

/// The places in an app that a change can break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookFor {
    /// Only the spec's finding lists it.
    Nothing,
    /// Uses of the part by its old name or path. They are gone once the app has adapted.
    OldName,
    /// The old value, where the part is compared with it or set to it.
    OldValue,
    /// Uses of the part. Its name rightly stays, so their presence does not show that an app is behind.
    Uses,
    /// Requests that lack the part.
    Omissions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    None,
    /// Edits where the access is mechanical and the pairing is plain, and otherwise instructions.
    Edits,
    Instructions,
}

impl Row {
    pub fn impact(&self, direction: Direction) -> Impact {
        match direction {
            Direction::Request => self.request,
            Direction::Reply => self.reply,
        }
    }
}

impl Kind {
    #[rustfmt::skip]
    pub fn row(&self) -> Row {
        use Impact::{Breaks, Generated, Harmless, Later, MayBreak};
        use LookFor::{Nothing, OldName, OldValue, Omissions, Uses};
        use Remedy::{Edits, Instructions, None};
        let (name, request, reply, look_for, remedy) = match self {
            Self::Added                    => ("added",               Harmless, Harmless, Nothing,   None),
            Self::Removed { .. }           => ("removed",             Breaks,   Breaks,   OldName,   Instructions),
            Self::Renamed { .. }           => ("renamed",             Breaks,   Breaks,   OldName,   Edits),
            Self::IdRenamed { .. }         => ("renamed id of",       Generated, Generated, OldName, Edits),
            Self::Rerouted { .. }          => ("rerouted",            Breaks,   Breaks,   OldName,   Edits),
            Self::BasePathChanged { .. }   => ("new base path of",    Breaks,   Breaks,   OldName,   Edits),
            Self::Relocated { .. }         => ("relocated",           Breaks,   Breaks,   Uses,      Instructions),
            Self::Moved { .. }             => ("moved",               Breaks,   Breaks,   OldName,   Edits),
            Self::Wrapped { .. }           => ("wrapped",             Breaks,   Breaks,   Uses,      Edits),
            Self::Unwrapped { .. }         => ("unwrapped",           Breaks,   Breaks,   Uses,      Edits),
            Self::ValueRenamed { .. }      => ("renamed value",       Breaks,   Breaks,   OldValue,  Edits),
            Self::ValueRemoved { .. }      => ("removed value",       Breaks,   MayBreak, OldValue,  Instructions),
            Self::ValueAdded { .. }        => ("new value of",        Harmless, MayBreak, Uses,      Instructions),
            Self::ValueUnlisted            => ("unlisted value of",   Harmless, MayBreak, Uses,      Instructions),
            Self::BecameEnum { .. }        => ("restricted",          Breaks,   Harmless, Uses,      Instructions),
            Self::NoLongerEnum             => ("unrestricted",        Harmless, MayBreak, Uses,      Instructions),
            Self::Required { .. }          => ("required",            Breaks,   Harmless, Omissions, Instructions),
            Self::Optional                 => ("optional",            Harmless, MayBreak, Uses,      Instructions),
            Self::Nullable                 => ("nullable",            Harmless, MayBreak, Uses,      Instructions),
            Self::NotNullable              => ("not nullable",        MayBreak, Harmless, Uses,      Instructions),
            Self::WriteOnly                => ("write-only",          Harmless, Breaks,   Uses,      Instructions),
            Self::ReadOnly                 => ("read-only",           MayBreak, Harmless, Uses,      Instructions),
            Self::Retyped { .. }           => ("retyped",             Breaks,   Breaks,   Uses,      Instructions),
            Self::TypeWidened { .. }       => ("widened",             Harmless, MayBreak, Uses,      Instructions),
            Self::TypeNarrowed { .. }      => ("narrowed",            MayBreak, Harmless, Uses,      Instructions),
            Self::FormatChanged { .. }     => ("new format of",       MayBreak, MayBreak, Uses,      Instructions),
            Self::UnitChanged { .. }       => ("new unit of",         Breaks,   Breaks,   Uses,      Instructions),
            Self::VariantAdded { .. }      => ("new variant of",      Harmless, MayBreak, Uses,      Instructions),
            Self::VariantRemoved { .. }    => ("removed variant of",  Breaks,   Harmless, Uses,      Instructions),
            Self::DefaultChanged { .. }    => ("new default of",      MayBreak, Harmless, Omissions, Instructions),
            Self::LimitTightened(_)        => ("tightened",           MayBreak, Harmless, Uses,      Instructions),
            Self::LimitLoosened(_)         => ("loosened",            Harmless, MayBreak, Nothing,   None),
            Self::Deprecated { .. }        => ("deprecated",          Later,    Later,    OldName,   Edits),
            Self::NoticeCut(_)             => ("less notice of",      MayBreak, MayBreak, Nothing,   None),
            Self::SecurityTightened { .. } => ("secured",             Breaks,   Breaks,   Nothing,   None),
            Self::SecurityLoosened         => ("opened",              Harmless, Harmless, Nothing,   None),
            Self::MediaTypeRemoved { .. }  => ("removed media of",    Breaks,   Breaks,   Nothing,   None),
            Self::MediaTypeAdded { .. }    => ("new media of",        Harmless, Harmless, Nothing,   None),
            Self::StatusRemoved            => ("removed status of",   MayBreak, MayBreak, Nothing,   None),
            Self::StatusAdded              => ("new status of",       Harmless, Harmless, Nothing,   None),
            Self::StyleChanged { .. }      => ("new style of",        Breaks,   Breaks,   Uses,      Instructions),
        };
        Row { name, request, reply, look_for, remedy }
    }
}
