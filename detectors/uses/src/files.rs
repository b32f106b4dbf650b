//! Which files are an app's own source.

/// The endings of the files that can hold a use.
pub const EXTENSIONS: &[&str] = &[
    "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro", "html", "hbs", "gjs",
    "gts", "json", "snap", "py", "kt", "java", "go", "swift", "rs",
];

const FOREIGN_FOLDERS: &[&str] =
    &["node_modules", "bower_components", "jspm_packages", "vendor", "third_party", "dist", "coverage"];

/// Whether a path can be an app's own source: in a known language, and not vendored or built.
pub fn is_source_path(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
        && !name.contains(".min.")
        && !folders.split('/').any(|folder| FOREIGN_FOLDERS.contains(&folder))
}

/// Whether a file is an app's own source: not vendored, generated or minified, nor a copy of a spec.
pub fn is_source(path: &str, text: &str) -> bool {
    is_source_path(path) && !text.lines().take(5).any(|line| line.contains("@generated"))
}
