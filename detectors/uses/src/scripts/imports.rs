//! Which of an app's files an import means.

use rustc_hash::FxHashMap;

use super::paths::{Paths, extension, folder, is_read, is_script, last_segment, stem};

pub struct Imports<'p, 'a> {
    pub paths: &'p Paths<'a>,
    /// The files, by the last segment of an import that could mean them.
    by_name: FxHashMap<&'a str, Vec<u32>>,
}

impl<'p, 'a> Imports<'p, 'a> {
    pub fn new(paths: &'p Paths<'a>) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (file, path) in (0..).zip(&paths.all).filter(|(_, path)| is_read(path)) {
            by_name.entry(last_segment(stem(path))).or_default().push(file);
        }
        Self { paths, by_name }
    }

    /// The script with the same name as a template.
    pub fn companion(&self, file: u32) -> Option<u32> {
        let wanted = stem(self.paths.path(file));
        let mut named = self.by_name.get(last_segment(wanted))?.iter().copied();
        named.find(|&other| is_script(self.paths.path(other)) && stem(self.paths.path(other)) == wanted)
    }

    /// The file that an import means. An alias, such as `@/api`, means the nearest path that ends so.
    pub fn resolve(&self, from: u32, specifier: &str) -> Option<u32> {
        let from = self.paths.path(from);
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
        named.filter(|&file| self.paths.path(file) != from && is_meant(self.paths.path(file))).max_by_key(
            |&file| {
                let path = self.paths.path(file);
                let shared = path.split(['/']).zip(from.split(['/'])).take_while(|(a, b)| a == b).count();
                (extension(path) == extension(specifier), is_script(path), shared, usize::MAX - path.len())
            },
        )
    }
}
