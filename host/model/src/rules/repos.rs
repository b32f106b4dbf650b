//! A repo is known by its address. Its cases, checkpoints, halts and tokens follow it to a new name.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::Rules;
use crate::{Happening, KnownRepo, RepoAddress, Scope, State, Tag};

impl Rules<'_> {
    pub(super) fn configure_repos(&mut self, addresses: &BTreeMap<String, RepoAddress>) {
        for (name, address) in addresses {
            let known = &self.board.repos;
            let left = |(old, repo): &(&String, &KnownRepo)| {
                !addresses.contains_key(*old) && repo.address == *address
            };
            if !known.contains_key(name)
                && let Some((old, _)) = known.iter().filter(left).min_by_key(|(_, repo)| repo.removed)
            {
                self.rename_repo(&old.clone(), name);
            }
        }
        self.pass_on_repo_halts(addresses);
        let known = &mut self.board.repos;
        for (name, address) in addresses {
            let key = match known.get(name) {
                Some(repo) => repo.key.clone(),
                // A repo that was renamed still has this name in its fingerprints.
                None if known.values().any(|repo| repo.key == *name) => format!("{name}#{}", known.len()),
                None => name.clone(),
            };
            known.insert(name.clone(), KnownRepo { address: address.clone(), key, removed: false });
        }
        known.iter_mut().for_each(|(name, repo)| repo.removed = !addresses.contains_key(name));
    }

    fn rename_repo(&mut self, old: &str, new: &str) {
        self.log_host(None, Happening::RepoRenamed { old: old.to_owned(), new: new.to_owned() });
        rename_key(&mut self.board.repos, old, new);
        for status in self.board.checks.values_mut() {
            rename_key(&mut status.checkpoints, old, new);
            status.repos.iter_mut().filter(|repo| *repo == old).for_each(|repo| *repo = new.to_owned());
        }
        for token in self.board.tokens.values_mut() {
            if token.repos.remove(old) {
                token.repos.insert(new.to_owned());
            }
        }
        let halts = self.board.halts.iter_mut().filter(|halt| halt.scope == Scope::Repo(old.to_owned()));
        halts.for_each(|halt| halt.scope = Scope::Repo(new.to_owned()));
        for state in State::VARIANTS {
            let tag = if state.is_open() { Tag::Repo(old.to_owned(), *state) } else { Tag::State(*state) };
            self.update_tagged(&tag, |rules, case| {
                if case.repo == old {
                    case.repo = new.to_owned();
                    rules.carry_on(case);
                }
            });
        }
    }

    /// No edit lifts a halt. It passes to a repo that now has the halted one's URL. If the halted one has just
    /// gone, it passes to each repo that is new, since any of them may be it under a new name and URL.
    fn pass_on_repo_halts(&mut self, addresses: &BTreeMap<String, RepoAddress>) {
        let (known, mut passed) = (&self.board.repos, Vec::new());
        for (name, address) in addresses {
            let before = known.get(name).filter(|repo| !repo.removed);
            if before.is_some_and(|repo| repo.address.url == address.url) {
                continue;
            }
            for (other, repo) in known.iter().filter(|(other, _)| *other != name) {
                let has_just_gone = !repo.removed && !addresses.contains_key(other);
                if repo.address.url == address.url || (has_just_gone && before.is_none()) {
                    passed
                        .extend(self.board.halts_as(&Scope::Repo(other.clone()), Scope::Repo(name.clone())));
                }
            }
        }
        passed.into_iter().for_each(|halt| self.inherit(halt));
    }
}

fn rename_key<T>(map: &mut BTreeMap<String, T>, old: &str, new: &str) {
    if let Some(value) = map.remove(old) {
        map.insert(new.to_owned(), value);
    }
}
