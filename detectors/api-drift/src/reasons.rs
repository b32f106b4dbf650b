//! A verdict's reason, in words.

use thymus_uses::files::LeftOut;
use thymus_uses::{Claim, Doubt, Evidence, Obstacle, Unread, Verdict};

pub fn word(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Use(_) => "use",
        Verdict::Doubt(_) => "doubt",
        Verdict::Other(_) => "other",
        Verdict::Unread(_) => "unread",
    }
}

/// A whole sentence about a place that may be a field of `schema`.
pub fn sentence(subject: &str, verdict: &Verdict, schema: &str) -> String {
    let rest = match verdict {
        Verdict::Use(evidence) => used(evidence, schema),
        Verdict::Doubt(doubt) => doubted(doubt, schema),
        Verdict::Other(claim) => claimed(claim),
        Verdict::Unread(Unread::Unparsed(why)) => format!("could not be read: {why}"),
    };
    format!("{subject} {rest}.")
}

fn used(evidence: &Evidence, schema: &str) -> String {
    match evidence {
        Evidence::Ruled => "is the API's field, as `rulings` says".into(),
        Evidence::Endpoint => format!("is a field of the `{schema}` in a request or its reply"),
        Evidence::Type(name) if name.is_empty() || name == schema => {
            format!("is a field of the type `{schema}`")
        }
        Evidence::Type(name) => format!("is a field of `{name}`, the app's type for `{schema}`"),
        Evidence::Follows => "only carries the field, so it takes the field's name".into(),
        Evidence::Distinctive => format!("is a name peculiar to `{schema}`"),
        Evidence::Named(name) => format!("is a field of `{name}`, which is named after `{schema}`"),
        Evidence::Siblings { first, count: ..=1 } => format!("stands beside `{first}`, as in `{schema}`"),
        Evidence::Siblings { first, count } => {
            format!("stands beside `{first}` and {} more fields of `{schema}`", count - 1)
        }
    }
}

fn doubted(doubt: &Doubt, schema: &str) -> String {
    match doubt {
        Doubt::Resembles => format!("may be the field of `{schema}`, but nothing shows that it is"),
        Doubt::Disputed => format!("may be the field of `{schema}`, or of something else that has the name"),
        Doubt::PlainText => format!("is a name peculiar to `{schema}`, in text whose meaning is not known"),
        Doubt::Untraced => "belongs to a value that could not be traced".into(),
        Doubt::Unwritable(obstacle) => {
            let but = match obstacle {
                Obstacle::UnfitName => "the new name cannot simply be written here",
                Obstacle::NameTaken => "the new name is here too",
                Obstacle::SharedHolder => "its type also stands for a schema that keeps the name",
                Obstacle::UnknownUses => "not all of its uses are known",
            };
            format!("is the field of `{schema}`, but {but}")
        }
    }
}

fn claimed(claim: &Claim) -> String {
    match claim {
        Claim::Ruled => "is not the API's field, as `rulings` says".into(),
        Claim::Comment => "is in a comment".into(),
        Claim::Prose => "is a word in a sentence, a label or a document".into(),
        Claim::OwnName => "is a name of the app's own".into(),
        Claim::OwnType(None) => "is a key of one of the app's own objects".into(),
        Claim::OwnType(Some(name)) => format!("is a field of the app's own `{name}`"),
        Claim::Library => "belongs to a library".into(),
        Claim::OtherSchema(name) if name.is_empty() => {
            "is a field of a schema that has not changed it".into()
        }
        Claim::OtherSchema(name) => format!("is a field of `{name}`, which has not changed it"),
        Claim::Parameter => "is a parameter, not a field".into(),
        Claim::Mapped => "is a member whose wire name is given apart from it".into(),
        Claim::Current => "is right as it is spelt here".into(),
        Claim::Unrelated => "has nothing that ties it to the API".into(),
    }
}

/// What files that are left out are, after a number.
pub fn left_out(why: LeftOut) -> &'static str {
    match why {
        LeftOut::Ignored => "named by `ignore`",
        LeftOut::Vendored => "vendored, as `.gitattributes` says",
        LeftOut::Package => "a package manager's",
        LeftOut::Generated => "generated, and no code",
        LeftOut::Built => "minified or bundled",
        LeftOut::Description => "a description of an API",
    }
}
