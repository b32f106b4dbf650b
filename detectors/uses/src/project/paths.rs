//! An app's paths: which file an import means, and what a path says of its file.

use rustc_hash::FxHashMap;

use crate::App;
use crate::files::split_last;

/// Files are numbered: those of [`App::files`] first, in order, and then the rest.
pub struct Paths<'a> {
    pub all: Vec<&'a str>,
    /// By the last segment of an import that could mean them.
    by_name: FxHashMap<&'a str, Vec<u32>>,
}

fn split_extension(path: &str) -> (&str, &str) {
    split_last(path, b'.')
        .filter(|(_, extension)| extension.bytes().all(|byte| byte != b'/'))
        .unwrap_or((path, ""))
}

pub fn extension(path: &str) -> &str {
    split_extension(path).1
}

fn last_segment(path: &str) -> &str {
    split_last(path, b'/').map_or(path, |(_, name)| name)
}

fn folder(path: &str) -> &str {
    split_last(path, b'/').map_or("", |(folder, _)| folder)
}

/// A path as an import spells it: with no extension and no `/index`.
fn stem(path: &str) -> &str {
    let (bare, extension) = split_extension(path);
    let stem =
        if crate::EXTENSIONS.contains(&extension) { bare.strip_suffix(".d").unwrap_or(bare) } else { path };
    stem.strip_suffix("/index").unwrap_or(stem)
}

pub fn is_script(path: &str) -> bool {
    matches!(extension(path), "ts" | "tsx" | "js" | "jsx" | "mjs" | "cjs" | "mts" | "cts" | "gjs" | "gts")
}

pub fn is_test(path: &str) -> bool {
    path.split(['/', '.', '_', '-']).any(|part| {
        matches!(part, "test" | "tests" | "testing" | "spec" | "e2e" | "cypress" | "cy" | "playwright")
            || matches!(part, "mock" | "mocks" | "fixture" | "fixtures" | "factories" | "mirage" | "stories")
    })
}

impl<'a> Paths<'a> {
    pub fn new(app: &App<'a>) -> Self {
        let mut paths = Self { all: Vec::new(), by_name: FxHashMap::default() };
        let others = app.paths.iter().map(String::as_str).filter(|path| crate::is_source_path(path));
        let known: rustc_hash::FxHashSet<_> = app.files.iter().map(|file| file.path).collect();
        for path in app.files.iter().map(|file| file.path).chain(others.filter(|path| !known.contains(path)))
        {
            paths.by_name.entry(last_segment(stem(path))).or_default().push(paths.all.len() as u32);
            paths.all.push(path);
        }
        paths
    }

    pub fn path(&self, file: u32) -> &'a str {
        self.all[file as usize]
    }

    /// What a file is about: its name up to the first dot, or its folder's for an index.
    pub fn subject(&self, file: u32) -> &'a str {
        last_segment(stem(self.path(file))).split(['.']).next().unwrap_or_default()
    }

    /// Whether a file only gathers the exports of others, going by its name.
    pub fn is_index(&self, file: u32) -> bool {
        last_segment(self.path(file)).starts_with("index.")
    }

    /// The script with the same name as a template.
    pub fn companion(&self, file: u32) -> Option<u32> {
        let wanted = stem(self.path(file));
        let mut named = self.by_name.get(last_segment(wanted))?.iter().copied();
        named.find(|&other| is_script(self.path(other)) && stem(self.path(other)) == wanted)
    }

    /// The file that an import means. An alias, such as `@/api`, means the nearest path that ends so.
    pub fn resolve(&self, from: u32, specifier: &str) -> Option<u32> {
        let from = self.path(from);
        let mut joined: Vec<_> = Vec::new();
        let is_relative = specifier.starts_with('.');
        let wanted = if is_relative {
            for segment in folder(from).split(['/']).chain(stem(specifier).split(['/'])) {
                match segment {
                    "" | "." => {}
                    ".." => _ = joined.pop(),
                    _ => joined.push(segment),
                }
            }
            &joined.join("/")
        } else {
            stem(specifier).trim_start_matches(['@', '~', '$', '#', '/'])
        };
        let is_meant = |path: &str| match stem(path).strip_suffix(wanted) {
            Some(before) if is_relative => before.is_empty(),
            // A bare word is a package, unless a source folder has a file of that name.
            Some(before) if specifier == wanted && !wanted.contains('/') => before.ends_with("src/"),
            Some(before) => before.is_empty() || before.ends_with('/'),
            None => false,
        };
        let named = self.by_name.get(last_segment(wanted))?.iter().copied();
        named.filter(|&file| self.path(file) != from && is_meant(self.path(file))).max_by_key(|&file| {
            let path = self.path(file);
            let shared = path.split(['/']).zip(from.split(['/'])).take_while(|(a, b)| a == b).count();
            (extension(path) == extension(specifier), is_script(path), shared, usize::MAX - path.len())
        })
    }
}
