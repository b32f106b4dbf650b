//! From a frame, which names a file where it was deployed, to that file in the repo.

use std::collections::{HashMap, HashSet};

use thymus_sdk::{Repo, prelude::*};

use crate::stack::Frame;

/// What a `.js` file may have been compiled from.
const COMPILED_FROM: &[&str] = &["ts", "tsx", "jsx", "mts", "cts"];
/// Past this many equally good paths, a frame is too vague to place.
const MAX_CANDIDATES: usize = 50;

pub struct Sources {
    repo: Repo,
    /// The repo's files, by their name without its ending.
    by_stem: HashMap<String, Vec<String>>,
    texts: HashMap<String, String>,
}

impl Sources {
    pub fn new<'a>(repo: &Repo, frames: impl Iterator<Item = &'a Frame>) -> Result<Sources> {
        let stems: HashSet<_> = frames.filter_map(|frame| frame.parts().next()).map(stem).collect();
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        if !stems.is_empty() {
            for path in repo.files("**")? {
                if let Some(stem) = stems.get(stem(file_name(&path))) {
                    by_stem.entry((*stem).to_owned()).or_default().push(path);
                }
            }
        }
        Ok(Sources { repo: repo.clone(), by_stem, texts: HashMap::new() })
    }

    /// The frames that are in the repo, in their order.
    pub fn locate<'a>(&mut self, service: &str, frames: &'a [Frame]) -> Result<Vec<(&'a Frame, Location)>> {
        let mut places = Vec::new();
        for frame in frames {
            if let Some(at) = self.place(service, frame)?.filter(|at| places.iter().all(|(_, it)| it != at)) {
                places.push((frame, at));
            }
        }
        Ok(places)
    }

    /// A wrong file would send a repair astray, so a frame that fits two equally well has no place.
    fn place(&mut self, service: &str, frame: &Frame) -> Result<Option<Location>> {
        let parts = parts(frame);
        let Some((name, folders)) = parts.split_first() else { return Ok(None) };
        let shared = |path: &str| path.rsplit('/').skip(1).zip(folders).take_while(|(a, b)| a == *b).count();
        let named = self.by_stem.get(stem(name)).into_iter().flatten();
        let mut candidates = Vec::from_iter(named.filter(|path| is_source_of(name, file_name(path))));
        let most = candidates.iter().map(|path| shared(path)).max().unwrap_or(0);
        candidates.retain(|path| shared(path) == most);
        if candidates.len() > MAX_CANDIDATES {
            return Ok(None);
        }

        let mut fits = Vec::new();
        for path in candidates {
            if !self.texts.contains_key(path) {
                self.texts.insert(path.clone(), String::from_utf8_lossy(&self.repo.read(path)?).into_owned());
            }
            let (text, same_file) = (&self.texts[path], file_name(path) == *name);
            let (by_source, by_function) = (line_of_source(text, frame), line_of_function(text, frame));
            let in_file = (same_file && text.lines().count() >= frame.line as usize).then_some(frame.line);
            // A name alone, such as `index.js`, could be any program's.
            let by_path = most > 0 || !path.contains('/') || folders.is_empty();
            let believed = match frame.is_library() {
                true => most > 0 && by_source.is_some(),
                false => by_path || by_source.or(by_function).is_some(),
            };
            if believed {
                let of_service = path.split('/').any(|part| part == service);
                let line = by_source.or(in_file).or(by_function).unwrap_or(1).max(1);
                let rank = (by_source.is_some(), by_function.is_some(), of_service, same_file);
                fits.push((rank, Location::new(path, line, 1)));
            }
        }
        fits.sort();
        Ok(fits.pop().filter(|(best, _)| fits.last().is_none_or(|(next, _)| next < best)).map(|(_, at)| at))
    }
}

/// The parts of a frame's path, from the file's name up. The JVM gives only the name, and folders are packages.
fn parts(frame: &Frame) -> Vec<&str> {
    let mut parts = Vec::from_iter(frame.parts());
    if matches!(parts[..], [name] if [".java", ".kt", ".scala"].iter().any(|ending| name.ends_with(ending))) {
        parts.extend(frame.function.rsplit('.').skip(2));
    }
    parts
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn is_source_of(deployed: &str, name: &str) -> bool {
    let compiled = name.rsplit_once('.').is_some_and(|(_, ending)| COMPILED_FROM.contains(&ending));
    deployed == name || (compiled && deployed.ends_with("js"))
}

/// The branch may have moved on from what is deployed, so the nearest line with the frame's text is its line.
fn line_of_source(text: &str, frame: &Frame) -> Option<u32> {
    let lines = (1u32..).zip(text.lines()).filter(|_| !frame.source.is_empty());
    let same = lines.filter(|(_, line)| line.trim_start().starts_with(&frame.source));
    same.map(|(number, _)| number).min_by_key(|number| number.abs_diff(frame.line))
}

/// The first line that has the function's own name as a word.
fn line_of_function(text: &str, frame: &Frame) -> Option<u32> {
    let apart = |c: char| !c.is_alphanumeric() && c != '_';
    let name = frame.function.rsplit(apart).next().filter(|name| !name.is_empty())?;
    let found =
        text.lines().position(|line| line.contains(name) && line.split(apart).any(|word| word == name));
    found.map(|at| at as u32 + 1)
}
