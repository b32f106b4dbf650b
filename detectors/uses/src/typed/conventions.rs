//! How a place spells the new name.

use thymus_syntax::{Kind, Language, Node};

use super::resolver::Resolver;
use super::sites::{Judged, Part, Site};
use super::{bindings, members, whole};
use crate::spelling::Convention::{self, Camel, Pascal, PascalWithInitialisms, Snake, Wire};
use crate::verdict::{Doubt, Obstacle, Verdict};

/// What, in a class, says that a rule turns its members into wire names.
const STRATEGIES: &[&str] = &["rename_all", "JsonNaming", "alias_generator", "fieldRename", "NamingStrategy"];

/// How a language's members are usually spelt.
fn usual(node: Node<'_>) -> Convention {
    match node.tree.language {
        Language::Go => {
            let names =
                || node.tree.root().descendants().filter(|it| it.kind() == Kind::Name).map(Node::text);
            let count = |endings: [&str; 2]| {
                names().filter(|name| endings.iter().any(|it| name.ends_with(it))).count()
            };
            if count(["Id", "Url"]) > count(["ID", "URL"]) { Pascal } else { PascalWithInitialisms }
        }
        Language::CSharp => Pascal,
        Language::Python | Language::Ruby | Language::Rust | Language::Php => Snake,
        _ => Camel,
    }
}

impl<'a> Resolver<'_, 'a> {
    /// Gives a use its convention, or makes it a doubt if no spelling of the member would be sent as the new name.
    pub fn spell(&self, site: &Site<'a>, judged: &mut Judged<'a>) {
        let change = &self.schemas.index.changes[judged.reading.change];
        let mut possible: Vec<_> = Convention::between(&change.old, site.written()).collect();
        let mut preferred = vec![usual(site.node), Camel, Pascal, Snake];
        match judged.part {
            Part::Wire | Part::None => preferred = vec![Wire],
            Part::Member(Some(class)) | Part::Case(class) => {
                let is_converted = self.narrow(site, class, &mut possible)
                    || STRATEGIES.iter().any(|it| class.text().contains(it));
                preferred[0] = usual(class);
                if !is_converted && !whole::states_wire_name(class, site) {
                    preferred.insert(0, Wire);
                    // A match that ignores only case cannot bridge an underscore.
                    let is_split = |name: &str| name.contains(['_', '-']);
                    if !possible.contains(&Wire)
                        && site.word() == site.written()
                        && change.new.as_deref().is_some_and(is_split)
                        && !is_split(&change.old)
                    {
                        judged.reading.verdict = Verdict::Doubt(Doubt::Unwritable(Obstacle::UnfitName));
                    }
                }
            }
            Part::Member(None) | Part::Variable(_) => {}
        }
        judged.reading.convention = preferred.into_iter().find(|it| possible.contains(it));
    }

    /// Keeps the conventions that fit a class's other members. True if one of those is not just its wire name.
    fn narrow(&self, site: &Site<'a>, class: Node<'a>, possible: &mut Vec<Convention>) -> bool {
        let shapes = self.binding(class, &site.field).map(|it| it.shapes).unwrap_or_default();
        let mut is_converted = false;
        for member in members::own(class) {
            let stated = members::wire_name(member.node);
            let field = shapes.iter().find_map(|&shape| self.schemas.field(shape, &bindings::key(&member)));
            let Some(wire) = stated.or(field.map(|it| it.name.as_str())) else { continue };
            let fitting: Vec<_> =
                Convention::between(wire, member.name).filter(|it| possible.contains(it)).collect();
            // A tag on one member says nothing of how another is sent.
            if !fitting.is_empty() && (stated.is_none() || !possible.contains(&Wire)) {
                *possible = fitting;
            }
            is_converted |= stated.is_none() && !wire.eq_ignore_ascii_case(member.name);
        }
        is_converted
    }
}
