//! Turns a judged site into a reading.

use super::fit::{self, Fit, Why};
use crate::flow::{Graph, Owner, Site, Written};
use crate::spelling::Convention;
use crate::verdict::{Claim, Doubt, Evidence, Form, Obstacle, Reading, Verdict};

pub fn report(graph: &Graph, site: &Site, fit: Fit) -> Reading {
    let new = graph.index.changes[fit.change].new.as_deref();
    let is_taken =
        |new| matches!(site.owner, Owner::Object(object) if graph.object(object).property(new).is_some());
    let verdict = match fit.verdict() {
        fit::Verdict::Unlikely => Verdict::Other(Claim::Unrelated),
        fit::Verdict::Doubtful if fit.rival >= fit.points - 1 => Verdict::Doubt(Doubt::Disputed),
        fit::Verdict::Doubtful => Verdict::Doubt(Doubt::Resembles),
        _ if new.is_some_and(is_taken) => Verdict::Doubt(Doubt::Unwritable(Obstacle::NameTaken)),
        _ if new.is_some() && matches!(site.written, Written::Listed | Written::Implied) => {
            Verdict::Doubt(Doubt::Resembles)
        }
        fit::Verdict::Sure => Verdict::Use(match fit.why {
            Why::Traced => Evidence::Endpoint,
            Why::Named(name) => Evidence::Named(name.into()),
            Why::Siblings(first, count) => Evidence::Siblings { first: first.into(), count },
            Why::RareName => Evidence::Distinctive,
        }),
    };
    let form = match site.written {
        Written::Member | Written::Key | Written::Attribute | Written::Implied => Form::Identifier,
        Written::Quoted | Written::Mentioned | Written::Input | Written::Listed => Form::Quoted,
        Written::Shorthand => Form::Shorthand,
        Written::Case => Form::CaseWithoutValue,
    };
    Reading { form, convention: Some(Convention::Wire), ..Reading::new(fit.change, verdict) }
}
