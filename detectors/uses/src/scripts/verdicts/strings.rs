//! The rules for a candidate that is no key of any value: above all, for a field's name in a string.

use rustc_hash::FxHashMap;

use super::cascade::{ByPlace, Cascade};
use super::usage::Usage;
use crate::candidates::Candidate;
use crate::index::words::Rarity;
use crate::scripts::roles::{Role, Roles};
use crate::spelling::Convention;
use crate::verdict::{Claim, Doubt, Evidence, Form, Reading, Verdict};

impl Cascade<'_, '_, '_> {
    /// Adds a reading for each of a file's candidates that has a role and no reading yet.
    pub fn others(&self, (file, text): (usize, &str), roles: &Roles, by_place: &mut ByPlace) {
        // The change that each name was found to have, where the file has it as a field's name.
        let named = roles.iter().filter(|it| it.1 == Some(Role::FieldName)).filter_map(|(candidate, _)| {
            let reading = by_place.get(&(file, candidate.word.start))?;
            matches!(reading.verdict, Verdict::Use(_))
                .then_some((&text[candidate.word.clone()], reading.change))
        });
        let named: FxHashMap<_, _> = named.collect();
        for (candidate, role) in roles.iter() {
            let (Some(role), word) = (role, &text[candidate.word.clone()]) else { continue };
            // A page may be the template of a server in another language, which spells members its own way.
            let is_foreign = role == Role::Member
                && candidate.word == candidate.name
                && !self.judge.graph.index.is_old(word);
            if is_foreign && self.judge.facts.paths.path(file as u32).ends_with(".html") {
                continue;
            }
            by_place.entry((file, candidate.word.start)).or_insert_with(|| {
                let (verdict, change) = match named.get(word).filter(|_| role == Role::FieldName) {
                    Some(&change) => (Verdict::Use(Evidence::Follows), change),
                    None => self.other((file as u32, text), candidate, role),
                };
                let is_used = !matches!(verdict, Verdict::Other(_));
                let convention = is_used.then(|| self.string_convention((file as u32, text), word, change));
                Reading { form: Form::Quoted, convention, ..Reading::new(change, verdict) }
            });
        }
    }

    fn other(&self, (file, text): (u32, &str), candidate: &Candidate, role: Role) -> (Verdict, usize) {
        let other = |claim| (Verdict::Other(claim), candidate.change);
        let (index, word) = (self.judge.graph.index, &text[candidate.word.clone()]);
        let old = index.changes[candidate.change].old.as_str();
        // A protobuf client's update mask is in snake_case, whatever its JSON is in.
        let is_mask = role == Role::FieldName && !index.is_old(word) && Convention::Snake.spell(old) == word;
        let name = if is_mask { old } else { word };
        let changed = match role {
            Role::Comment => return other(Claim::Comment),
            Role::OwnName => return other(Claim::OwnName),
            Role::Parameter => return other(Claim::Parameter),
            Role::Prose => return other(Claim::Prose),
            _ if self.judge.setting(file).is_translation => return other(Claim::Prose),
            _ if !index.is_old(name) || !self.is_spoken(name) => return other(Claim::OwnName),
            _ => &index.changed[name],
        };
        let unused = Usage::default();
        let usage = self.usages.get(name).unwrap_or(&unused);
        let (is_used_here, is_kept_here) = (usage.used_in.contains_key(&file), usage.kept_in.contains(&file));
        let is_dotted = text[..candidate.word.start].ends_with('.');
        let verdict = match role {
            _ if is_kept_here && !is_used_here => return other(Claim::OwnType(None)),
            Role::FieldName if changed.is_distinctive => Verdict::Use(Evidence::Distinctive),
            Role::FieldName if changed.rarity == Rarity::Common => return other(Claim::Unrelated),
            Role::FieldName if is_used_here && !usage.other_schema_in.contains(&file) => {
                Verdict::Use(Evidence::Follows)
            }
            Role::FieldName if !changed.is_exclusive => return other(Claim::Unrelated),
            Role::FieldName if usage.is_claimed() || usage.used_in.is_empty() => {
                Verdict::Doubt(Doubt::Resembles)
            }
            Role::FieldName => Verdict::Use(Evidence::Distinctive),
            _ if !changed.is_distinctive => return other(Claim::Unrelated),
            Role::String if is_dotted && usage.is_translated => return other(Claim::Prose),
            Role::String if is_kept_here || (usage.is_claimed() || changed.is_parameter) && !is_used_here => {
                Verdict::Doubt(Doubt::Disputed)
            }
            Role::String => Verdict::Use(Evidence::Distinctive),
            Role::Member => Verdict::Doubt(Doubt::Untraced),
            _ => Verdict::Doubt(Doubt::PlainText),
        };
        (verdict, usage.used_in.get(&file).copied().unwrap_or(changed.first_change))
    }

    /// As the file has the schema's other fields in strings, or else as the app has them in code.
    fn string_convention(&self, (file, text): (u32, &str), word: &str, change: usize) -> Convention {
        let index = self.judge.graph.index;
        let (old, shape) = (&index.changes[change].old, &index.api.shapes[index.changes[change].shape]);
        let all = [Convention::Wire, Convention::Camel, Convention::Snake];
        let possible: Vec<_> = all.into_iter().filter(|it| it.spell(old) == word).collect();
        let is_quoted =
            |name: &str| ['"', '\''].iter().any(|quote| text.contains(&format!("{quote}{name}{quote}")));
        let shown = shape.fields.iter().filter(|_| possible.len() > 1).find_map(|field| {
            let spellings = || possible.iter().map(|it| (*it, it.spell(&field.name)));
            spellings()
                .find(|it| is_quoted(&it.1))
                .filter(|_| spellings().any(|it| it.1 != field.name))
                .map(|it| it.0)
        });
        shown
            .or_else(|| self.evident_convention(word, change))
            .unwrap_or_else(|| self.conventions.of_place(file))
    }
}
