//! Keeps a patch whole: a member is renamed with all its uses, or only its wire name changes.

use rustc_hash::{FxHashMap, FxHashSet};
use thymus_syntax::{Kind, Language, Node, Role};

use super::calls::is_constructor;
use super::resolver::{NodeId, id};
use super::sites::{Judged, Part, Site};
use super::{members, scopes};
use crate::Change;
use crate::index::words;
use crate::spelling::{Convention, letters};
use crate::verdict::{Claim, Doubt, Evidence, Form, Reading, Verdict};

/// The sites of one old name in one language.
pub type Group<'g, 'a> = [(&'g Site<'a>, Judged<'a>)];

/// Whether a class says how a field is sent apart from what its member is called.
pub fn states_wire_name(class: Node<'_>, site: &Site<'_>) -> bool {
    let is_tagged =
        |it: &members::Member| letters(it.name) == site.field && members::wire_name(it.node).is_some();
    members::own(class).iter().any(is_tagged)
        || members::coding_keys(class).is_some()
        || class.descendants().any(|it| it.string() == Some(site.old))
}

/// Settles the members whose class is not known, by what the app's classes declare.
pub fn settle_strays(group: &mut Group) {
    let declared = || group.iter().filter_map(|(_, it)| Some((it.part.class()?, it)));
    let renamed: FxHashSet<_> = declared().filter(|it| it.1.is_use()).filter_map(|it| it.0.name()).collect();
    let has_model = !renamed.is_empty() || group.iter().any(|it| it.1.is_use() && it.1.is_outside());
    let is_mapped = declared().any(|it| it.1.reading.verdict == Verdict::Other(Claim::Mapped));
    let is_claim = |it: &&(&Site, Judged)| {
        it.1.part.class().is_some() && matches!(it.1.reading.verdict, Verdict::Other(_))
    };
    let claimed: FxHashSet<_> = group.iter().filter(is_claim).map(|it| it.0.word()).collect();
    for (site, judged) in group.iter_mut().filter(|it| it.1.part == Part::Member(None) && !it.1.is_outside())
    {
        let is_near_model =
            || renamed.iter().any(|name| scopes::body(site.node).names(name).next().is_some());
        judged.reading.verdict = match judged.reading.verdict {
            Verdict::Use(_) | Verdict::Doubt(_) if is_mapped && !has_model => Verdict::Other(Claim::Mapped),
            Verdict::Use(Evidence::Distinctive) if claimed.contains(&site.word()) => {
                Verdict::Doubt(Doubt::Disputed)
            }
            Verdict::Other(Claim::Unrelated) if is_accessor(site) && is_near_model() => {
                Verdict::Doubt(Doubt::Untraced)
            }
            _ => continue,
        };
    }
}

/// Whether a member is read or set, and not a method that happens to have the field's name.
fn is_accessor(site: &Site) -> bool {
    let member = site.node.parent().filter(|it| it.kind() == Kind::Member);
    let is_platforms = |name| words::nouns(name).last().is_some_and(|noun| words::is_platform(noun));
    member.is_some_and(|it| it.role() != Role::Callee || site.word() != site.written())
        && !member.and_then(|it| it.get(Role::Object)?.name()).is_some_and(is_platforms)
}

/// Leaves the members as they are if some use of them is in doubt and their wire names can change alone.
pub fn keep_members_if_unsure(group: &mut Group, changes: &[Change]) {
    let is_member = |it: &Judged| matches!(it.part, Part::Member(_) | Part::Case(_));
    let members = || group.iter().filter(|it| is_member(&it.1));
    let new = |it: &Judged| changes[it.reading.change].new.as_deref();
    let needs_value = |it: &Judged| {
        it.is_use()
            && matches!(it.part, Part::Case(_))
            && new(it).is_some_and(|new| Convention::Camel.spell(new) != new)
    };
    let is_unsure = members().any(|it| it.1.is_doubt() && it.1.part.class().is_none() || needs_value(&it.1));
    let mut classes =
        members().filter(|it| it.1.is_use()).filter_map(|it| Some((it.1.part.class()?, it))).peekable();
    let can_keep = classes.peek().is_some()
        && classes.all(|(class, (site, judged))| new(judged).is_some() && states_wire_name(class, site))
        && !members().any(|it| it.1.is_use() && it.1.is_outside());
    if is_unsure && can_keep {
        for (_, judged) in
            group.iter_mut().filter(|it| is_member(&it.1) && (it.1.is_use() || it.1.is_doubt()))
        {
            match judged.part {
                Part::Case(_) => (judged.reading.form, judged.part) = (Form::CaseWithoutValue, Part::Wire),
                _ => judged.reading.verdict = Verdict::Other(Claim::Mapped),
            }
        }
    }
}

/// Renames each parameter that is only handed on to a renamed field, as its developers would.
pub fn follow_parameters(group: &mut Group, changes: &[Change], is_distinctive: bool) {
    // One that follows is a use in its callers, whose own parameters may then follow.
    loop {
        let uses = group.iter().filter(|it| it.1.is_use());
        let uses: FxHashMap<_, _> = uses.map(|(site, judged)| (id(site.node), &judged.reading)).collect();
        let waiting = group
            .iter()
            .filter(|(site, judged)| !judged.is_use() && judged.part == Part::Variable(site.node));
        let followers = waiting.filter_map(|(site, _)| {
            Some((id(site.node), leader(site, &uses, changes, is_distinctive)?.clone()))
        });
        let followers: FxHashMap<_, _> = followers.collect();
        if followers.is_empty() {
            return;
        }
        for (site, judged) in group.iter_mut() {
            if let Part::Variable(declared) = judged.part
                && let Some(Reading { change, client, .. }) = followers.get(&id(declared))
            {
                let reading = &mut judged.reading;
                (reading.verdict, reading.change, reading.client) =
                    (Verdict::Use(Evidence::Follows), *change, client.clone());
            }
            if matches!(judged.reading.form, Form::Shorthand | Form::ShorthandWithColon)
                && scopes::declaration(site.node).is_some_and(|it| followers.contains_key(&id(it)))
            {
                judged.reading.form = Form::Identifier;
            }
        }
    }
}

/// The use that a parameter is put into, if the parameter can take its new name.
fn leader<'r, 'a>(
    site: &Site<'a>,
    uses: &FxHashMap<NodeId<'a>, &'r Reading>,
    changes: &[Change],
    is_distinctive: bool,
) -> Option<&'r Reading> {
    let function = site.node.parent().filter(|it| it.kind() == Kind::Parameter)?.parent()?;
    let name = function.name();
    // Callers that give it by keyword must all be found.
    let has_keywords = !matches!(site.node.tree.language, Language::Go | Language::Java | Language::Rust);
    let is_model_code = is_constructor(function)
        || name.is_some_and(|it| letters(it).ends_with(&site.field) || it.starts_with("copy"));
    if !(is_model_code || is_distinctive && has_keywords && name.is_some()) {
        return None;
    }
    let use_at = |node: Node<'a>| uses.get(&id(node.children().next().unwrap_or(node))).copied();
    let leader = scopes::references(site.node).find_map(|it| use_at(destination(it)?))?;
    let new = letters(changes[leader.change].new.as_deref()?);
    let is_taken = |it: Node| it.kind() == Kind::Name && new != site.field && letters(it.text()) == new;
    let is_formatted =
        |it: Node| it.kind() == Kind::Text && it.text().contains(&format!("{{{}", site.word()));
    let is_other_key = |it: Node<'a>| {
        it.role() == Role::Key
            && it.parent().is_some_and(|it| it.kind() == Kind::Pair)
            && use_at(it).is_none()
    };
    let is_bound = function.descendants().any(|it| is_taken(it) || is_formatted(it))
        || scopes::references(site.node).any(is_other_key);
    (!is_bound).then_some(leader)
}

/// The key, member or setter that a variable is put into.
fn destination(reference: Node<'_>) -> Option<Node<'_>> {
    let mut value = reference;
    while let Some(outer) = value.parent().filter(|it| matches!(it.kind(), Kind::Choice | Kind::Cast)) {
        value = outer;
    }
    let place = value.parent()?;
    let target = match place.kind() {
        Kind::Pair => return place.get(Role::Key),
        Kind::Assignment if value.role() == Role::Value => place.get(Role::Target)?,
        Kind::Call if value.role() == Role::Argument => place.get(Role::Callee)?,
        _ => return None,
    };
    target.get(Role::Name).or(target.get(Role::Key)).or(Some(target))
}
