//! Which files hold a match, and which could not be searched.

use crate::{
    Budget, Error, Obstacle, Result, Tree, Unsearched,
    search::{FILES_A_THREAD, Pattern},
    text::{obstacle_in, without_bom},
    workers::side_by_side,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Matches {
    pub files: Vec<String>,
    pub unsearched: Vec<Unsearched>,
}

impl Tree {
    /// Accounts for every path under a glob, in order: no one file can fail it.
    pub fn search_files(&self, pattern: &str, glob: &str, budget: &Budget) -> Result<Matches> {
        let (pattern, files) = (Pattern::new(pattern)?, self.files(glob)?);
        let results = side_by_side(&files, FILES_A_THREAD, budget, || {
            let (pattern, mut bytes) = (pattern.clone(), Vec::new());
            move |path: &&str| {
                let loaded = self.load(path, &mut bytes);
                Ok(match (obstacle_in(&bytes), loaded) {
                    (Some(obstacle), _) => Err(obstacle),
                    (_, Err(Error::OverLimit(_))) => Err(Obstacle::TooLarge),
                    (_, Err(_)) => Err(Obstacle::Io),
                    _ if pattern.is_too_costly_for(&bytes) => Err(Obstacle::TooLarge),
                    _ => Ok(pattern.regex.is_match(without_bom(&bytes))),
                })
            }
        })?;
        let mut matches = Matches { files: Vec::new(), unsearched: self.unlisted(glob)? };
        for (path, result) in files.into_iter().zip(results) {
            match result {
                Ok(true) => matches.files.push(path.to_owned()),
                Ok(false) => {}
                Err(why) => matches.unsearched.push(Unsearched { path: path.to_owned(), why }),
            }
        }
        matches.unsearched.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(matches)
    }
}
