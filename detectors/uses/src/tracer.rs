//! Takes an app through the stages: candidates, readings, repairs.

use std::cell::RefCell;

use oxc_allocator::Allocator;

use crate::app::Readings;
use crate::candidates::{self, Candidate, Spellings};
use crate::index::Index;
use crate::verdict::{Claim, Doubt, Reading, Unread, Verdict};
use crate::{Api, App, Change, Place, Traced, repair, scripts, text};

/// Traces one set of changes into any number of apps. Build it once: it indexes the API.
pub struct Tracer<'a> {
    index: Index<'a>,
    spellings: Spellings,
    arena: RefCell<Allocator>,
}

impl<'a> Tracer<'a> {
    pub fn new(api: &'a Api, changes: &'a [Change]) -> Self {
        Self {
            index: Index::new(api, changes),
            spellings: Spellings::new(changes),
            arena: RefCell::default(),
        }
    }

    /// What to search for: a file that matches one belongs in [`App::files`].
    pub fn regexes(&self) -> Vec<String> {
        let names = self.index.changes.iter().flat_map(|change| change.new.iter().chain([&change.old]));
        candidates::regexes(names.map(String::as_str))
    }

    pub fn trace(&self, app: &App) -> Traced {
        let candidates: Vec<_> = app.files.iter().map(|file| self.spellings.find(file.text)).collect();
        let mut readings = Readings::default();
        scripts::read(&self.index, app, &candidates, &mut self.arena.borrow_mut(), &mut readings);

        let mut places = Vec::new();
        for (file, candidates) in candidates.iter().enumerate() {
            let unparsed = readings.unparsed.iter().find(|it| it.file == file);
            for candidate in candidates {
                let reading = match (readings.by_place.remove(&(file, candidate.word.start)), unparsed) {
                    (Some(reading), _) => reading,
                    (None, Some(it)) => {
                        Reading::new(candidate.change, Verdict::Unread(Unread::Unparsed(it.reason.clone())))
                    }
                    (None, None) => text::read(&self.index, app.files[file], candidate),
                };
                places.push(self.place(file, app.files[file].text, candidate, reading));
            }
        }
        Traced { places, unparsed: readings.unparsed }
    }

    fn place(&self, file: usize, text: &str, candidate: &Candidate, reading: Reading) -> Place {
        let change = &self.index.changes[reading.change];
        let (mut verdict, mut edit) = (reading.verdict.clone(), None);
        if let (Some(new), Verdict::Use(_) | Verdict::Doubt(_)) = (&change.new, &verdict) {
            let new = repair::respelt(text, candidate, &reading, (&change.old, new));
            if new == text[candidate.name.clone()] {
                verdict = Verdict::Other(Claim::Current);
            } else if matches!(verdict, Verdict::Use(_)) {
                match repair::edit(text, candidate, reading.form, &new) {
                    Ok(made) => edit = Some(made),
                    Err(obstacle) => verdict = Verdict::Doubt(Doubt::Unwritable(obstacle)),
                }
            }
        }
        let Reading { change, holder, client, .. } = reading;
        Place { file, word: candidate.word.clone(), change, verdict, edit, holder, client }
    }
}
