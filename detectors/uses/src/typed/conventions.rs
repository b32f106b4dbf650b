//! How a place spells the new name, and the tag that a member needs if that spelling is not what is sent.

use thymus_syntax::{Kind, Language, Node, Role};

use super::declarations::Sort;
use super::resolver::Resolver;
use super::sites::{Part, Site};
use super::whole::{self, Group};
use super::{bindings, members, scopes};
use crate::spelling::Convention::{self, Camel, Pascal, Snake, Wire};
use crate::spelling::letters;
use crate::verdict::{Claim, Doubt, Evidence, Insertion, Obstacle, Verdict};

/// What, in a class, says that a rule turns its members into wire names.
const STRATEGIES: &[&str] = &["rename_all", "JsonNaming", "alias_generator", "fieldRename", "NamingStrategy"];

/// What the members of one class become.
struct Spelling<'a> {
    class: Node<'a>,
    convention: Convention,
    tag: Result<Option<Insertion>, Obstacle>,
}

impl<'a> Resolver<'_, 'a> {
    /// Gives each use its convention. All that names one member must spell it alike.
    pub fn spell(&self, group: &mut Group<'_, 'a>) {
        let changes = self.schemas.index.changes;
        let mut spellings: Vec<Spelling> = Vec::new();
        for (site, judged) in group.iter().filter(|it| it.1.is_use()) {
            if let (Some(class), Some(new)) = (judged.part.class(), &changes[judged.reading.change].new)
                && spellings.iter().all(|it| it.class != class)
            {
                spellings.push(self.spelling(site, class, new));
            }
        }
        for (site, judged) in group.iter_mut().filter(|it| it.1.is_use()) {
            let class = match judged.part {
                Part::Variable(declared) => self.owner(declared),
                part => part.class(),
            };
            let own = spellings.iter().find(|it| Some(it.class) == class);
            let shared =
                spellings.first().filter(|_| judged.part == Part::Member(None) && !judged.is_outside());
            let preferred = match judged.part {
                Part::Wire | Part::None => Wire,
                _ => own
                    .or(shared)
                    .map_or_else(|| self.declarations.file(site.node).convention, |it| it.convention),
            };
            let possible: Vec<_> =
                Convention::between(&changes[judged.reading.change].old, site.written()).collect();
            judged.reading.convention =
                [preferred, Camel, Pascal, Snake].into_iter().find(|it| possible.contains(it));
            let is_field = site.node.role() == Role::Name
                && site.node.parent().is_some_and(|it| it.kind() == Kind::Field);
            match own.filter(|_| judged.part.class().is_some()).map(|it| &it.tag) {
                // Only the name tied it to the API, and its class means something else by the two.
                Some(Err(Obstacle::NameTaken))
                    if judged.reading.verdict == Verdict::Use(Evidence::Distinctive) =>
                {
                    judged.reading.verdict = Verdict::Other(Claim::OwnType(judged.reading.holder.clone()));
                }
                Some(Err(obstacle)) => judged.reading.verdict = Verdict::Doubt(Doubt::Unwritable(*obstacle)),
                Some(Ok(tag)) if is_field => judged.reading.tag = tag.clone(),
                _ => {}
            }
        }
    }

    fn spelling(&self, site: &Site<'a>, class: Node<'a>, new: &str) -> Spelling<'a> {
        let field =
            self.declarations.class(class).members.iter().copied().find(|it| letters(it.name) == site.field);
        let mut possible: Vec<_> =
            Convention::between(site.old, field.map_or(site.written(), |it| it.name)).collect();
        let is_converted =
            self.narrow(site, class, &mut possible) || STRATEGIES.iter().any(|it| class.text().contains(it));
        let convention = [self.declarations.file(class).convention, Camel, Pascal, Snake]
            .into_iter()
            .find(|it| possible.contains(it))
            .unwrap_or(Wire);
        let spelling = |convention, tag| Spelling { class, convention, tag };
        // Go's and .NET's readers ignore case, and nothing else.
        let ignores_case = !possible.contains(&Wire);
        let is_sent_so = |member: String| member == new || ignores_case && member.eq_ignore_ascii_case(new);
        let was_converted = field.is_some_and(|it| !it.name.eq_ignore_ascii_case(site.old));
        let breaks_rule = serde_rule(class).is_some_and(|rule| rule.spell(&convention.spell(new)) != new);
        match field {
            _ if self.is_taken(site, class, new) => spelling(convention, Err(Obstacle::NameTaken)),
            Some(field) if breaks_rule && !whole::states_wire_name(class, site) => {
                spelling(convention, Ok(self.tag(class, field.node, new)))
            }
            _ if is_converted
                || was_converted
                || whole::states_wire_name(class, site)
                || is_sent_so(convention.spell(new)) =>
            {
                spelling(convention, Ok(None))
            }
            Some(field) => match self.tag(class, field.node, new) {
                None if ignores_case => spelling(convention, Err(Obstacle::UnfitName)),
                None => spelling(Wire, Ok(None)),
                tag => spelling(convention, Ok(tag)),
            },
            None => spelling(convention, Ok(None)),
        }
    }

    /// Whether a class has another member with the new name, which is not renamed in its turn.
    fn is_taken(&self, site: &Site<'a>, class: Node<'a>, new: &str) -> bool {
        let new = letters(new);
        self.all_members(class).iter().any(|it| letters(it.name) == new)
            && self.all_members(class).iter().any(|it| letters(it.name) == site.field)
            && self.schemas.index.changes.iter().all(|it| letters(&it.old) != new)
    }

    /// Keeps the conventions that fit a class's other members. True if one of those is not just its wire name.
    fn narrow(&self, site: &Site<'a>, class: Node<'a>, possible: &mut Vec<Convention>) -> bool {
        let shapes = self.binding(class, &site.field).map(|it| it.shapes).unwrap_or_default();
        let mut is_converted = false;
        for member in self.all_members(class) {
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

    /// A tag that gives a field its wire name: the language's own, or one like that of a field near it.
    fn tag(&self, class: Node<'a>, field: Node<'a>, new: &str) -> Option<Insertion> {
        let name = field.get(Role::Name).filter(|_| !new.contains(['"', '\'', '`', '\\', '$']))?;
        let line = field.tree.text[..name.range().start].rsplit('\n').next()?;
        let start = (name.range().start - line.trim_start().len()).max(field.range().start);
        let like_another = || {
            let holders = class.name().map(|name| self.declarations.find(Sort::FieldOfType, name, class));
            let holders = holders.into_iter().flatten().filter_map(|it| scopes::enclosing(it, Kind::Class));
            let mut fields = std::iter::once(class).chain(holders).flat_map(|it| self.all_members(it));
            fields.find_map(|it| copied_tag(it.node, field, new))
        };
        let (at, text) = match field.tree.language {
            Language::Go if field.get(Role::Attribute).is_none() => {
                (field.range().end, format!(" `json:\"{new}\"`"))
            }
            Language::Rust if self.declarations.class(class).is_serialised => {
                (start, format!("#[serde(rename = \"{new}\")] "))
            }
            Language::CSharp => (start, format!("[{}] ", like_another()?.trim_matches(['[', ']']))),
            Language::Java | Language::Kotlin | Language::Dart => (start, like_another()? + " "),
            _ => return None,
        };
        Some(Insertion { at, text })
    }
}

/// How serde is told to spell a struct's fields.
fn serde_rule(class: Node<'_>) -> Option<Convention> {
    let rules = [("\"camelCase\"", Camel), ("\"PascalCase\"", Pascal), ("\"snake_case\"", Snake)];
    let attribute = class.all(Role::Attribute).map(Node::text).find(|it| it.contains("rename_all"))?;
    rules.into_iter().find(|rule| attribute.contains(rule.0)).map(|rule| rule.1)
}

/// One field's naming annotation, as another field would have it.
fn copied_tag(from: Node<'_>, to: Node<'_>, new: &str) -> Option<String> {
    let wire = members::wire_name(from).filter(|_| from.tree.language == to.tree.language)?;
    let is_plain = |it: &Node| it.all(Role::Argument).count() == 1 && it.text().contains(wire);
    let attribute = from.all(Role::Attribute).find(is_plain)?;
    let (before, after) = attribute.text().rsplit_once(wire)?;
    let (tag, name) = (format!("{before}{new}{after}"), attribute.name()?);
    match scopes::import_of(name, from) {
        _ if std::ptr::eq(from.tree.text, to.tree.text) => Some(tag),
        Some(package) if scopes::import_of(name, to) == Some(package) => Some(tag),
        // Its full name needs no import.
        Some(package) => Some(tag.replacen(name, &format!("{package}.{name}"), 1)),
        None => None,
    }
}
