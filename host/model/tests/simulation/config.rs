//! Promises 10 and 11 through edits of the config: what follows a rename, and what a check may have forgotten.

use std::{collections::BTreeSet, rc::Rc};

use thymus_model::*;

use crate::{
    ledger::{Ledger, Turn},
    world::stem,
};

impl Ledger {
    pub fn note_config(&mut self, turn: &Turn) {
        if !matches!(turn.command, Command::Start { .. } | Command::Reload { .. }) {
            return;
        }
        let new = &turn.host.policy;
        let old = std::mem::replace(&mut self.policy, Rc::clone(new));
        let renamed =
            |repo: &String| new.repos.keys().find(|name| stem(name) == stem(repo)).unwrap_or(repo).clone();
        self.books.values_mut().for_each(|book| book.repo = renamed(&book.repo));
        self.checkpoints =
            self.checkpoints.iter().map(|(check, repo)| (check.clone(), renamed(repo))).collect();
        for (scope, _) in &mut self.halts {
            if let Scope::Repo(repo) = scope {
                *repo = renamed(repo);
            }
        }
        for (name, check) in &old.checks {
            let successor = new.checks.iter().find(|(other, _)| stem(other) == stem(name));
            for repo in check.repos.iter().map(renamed) {
                match successor.filter(|(_, check)| check.repos.contains(&repo)) {
                    Some((heir, _)) if heir == name => {}
                    Some((heir, _)) => self.rename_check(name, heir, &repo),
                    None => self.forget(name, &repo),
                }
            }
            for (scope, _) in self.halts.iter_mut().filter(|(scope, _)| *scope == Scope::Check(name.clone()))
            {
                *scope = Scope::Check(successor.map_or(name, |(heir, _)| heir).clone());
            }
        }
    }

    /// A name with a tilde has other settings than one without.
    fn rename_check(&mut self, old: &str, new: &str, repo: &str) {
        let edited = old.contains('~') != new.contains('~');
        if self.checkpoints.remove(&(old.to_owned(), repo.to_owned())) && !edited {
            self.checkpoints.insert((new.to_owned(), repo.to_owned()));
        }
        let rename =
            |names: &mut BTreeSet<String>| names.remove(old) && (names.insert(new.to_owned()) | true);
        for book in self.books.values_mut().filter(|book| book.repo == repo && book.resolved.is_none()) {
            rename(&mut book.forgotten);
            if (rename(&mut book.reporters) | rename(&mut book.lost)) && edited {
                book.forgotten.insert(new.to_owned());
            }
            for flood in [&mut book.flood, &mut book.unreleased] {
                if *flood == Some(Hold::Check(old.to_owned())) {
                    *flood = Some(Hold::Check(new.to_owned()));
                }
            }
        }
    }

    /// If the check had a checkpoint in this repo, it has lost it.
    pub fn forget(&mut self, check: &str, repo: &str) {
        if self.checkpoints.remove(&(check.to_owned(), repo.to_owned())) {
            let books = self.books.values_mut().filter(|book| book.repo == repo);
            for book in books.filter(|book| book.reporters.contains(check) || book.lost.contains(check)) {
                book.forgotten.insert(check.to_owned());
            }
        }
    }

    pub fn judge_checkpoints(&self, turn: &Turn) {
        let checks = turn.host.board.checks.iter();
        let stored =
            checks.flat_map(|(check, status)| status.checkpoints.keys().map(move |repo| (check, repo)));
        let expected = self.checkpoints.iter().map(|(check, repo)| (check, repo));
        assert!(stored.eq(expected), "promise 10: a checkpoint was dropped, or went to the wrong check");
    }
}
