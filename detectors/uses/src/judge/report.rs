//! Turns a judged site into a use, with its edit and its evidence.

use super::fit::{Fit, Verdict, Why};
use crate::flow::{Graph, Owner, Site, Written};
use crate::index::words::is_identifier;
use crate::{Edit, Use};

pub fn report(graph: &Graph, site: &Site, fit: Fit) -> Option<Use> {
    let verdict = fit.verdict();
    if verdict == Verdict::Unlikely {
        return None;
    }
    let change = &graph.index.changes[fit.change];
    let label = match graph.index.outlines[change.shape].label {
        "" => "the API's object",
        label => label,
    };
    let mut evidence = match fit.why {
        Why::Traced => format!("is {label} in a request or its reply"),
        Why::Named(name) => format!("`{name}` names {label}"),
        Why::Siblings(name, 1) => format!("beside `{name}`, as in {label}"),
        Why::Siblings(name, count) => format!("beside `{name}` and {} more fields of {label}", count - 1),
        Why::RareName => format!("the name is peculiar to {label}"),
    };
    let (mut sure, mut edit) = (verdict == Verdict::Sure, None);
    if !sure {
        evidence.push_str(if fit.rival >= fit.points - 1 {
            ", but may be another object"
        } else {
            ", and no more"
        });
    } else if let Some(new) = &change.new {
        match replacement(graph, site, new) {
            Ok(new) => edit = Some(Edit { old: site.place.name.into(), new }),
            Err(obstacle) => (sure, evidence) = (false, format!("{evidence}, but {obstacle}")),
        }
    }
    let (file, offset) = (site.place.file as usize, site.place.offset as usize);
    Some(Use { file, offset, change: fit.change, sure, edit, evidence })
}

fn replacement(graph: &Graph, site: &Site, new: &str) -> Result<String, &'static str> {
    const UNFIT: &str = "the new name cannot be written here";
    let old = site.place.name;
    if matches!(site.owner, Owner::Object(object) if graph.object(object).property(new).is_some()) {
        return Err("it has the new name too");
    }
    // The new name comes from a spec or a server, so it must not be able to end a string.
    if !new.chars().all(|c| c.is_alphanumeric() || "_-.@:$ ".contains(c)) {
        return Err(UNFIT);
    }
    match (site.written, is_identifier(new)) {
        (Written::Quoted | Written::Mentioned | Written::Input, _) => Ok(new.into()),
        (Written::Member | Written::Key | Written::Attribute, true) => Ok(new.into()),
        (Written::Shorthand, true) => Ok(format!("{new}: {old}")),
        (Written::Member | Written::Key | Written::Attribute | Written::Shorthand, false) => Err(UNFIT),
        (Written::Case, _) => Ok(format!("{old} = \"{new}\"")),
        (Written::Listed, _) => Err("what the list stands for is not seen"),
        (Written::Implied, _) => Err("the code's name for it is its wire name"),
    }
}
