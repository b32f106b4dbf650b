//! Which files say what an app does. A library's or a generated client's calls are not the app's.

use thymus_uses::files;

pub const EXTENSIONS: &[&str] = &[
    "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro", "riot", "html", "hbs",
    "gjs", "gts", "py", "kt", "java", "go", "swift", "rs",
];

/// Folders of vendored code, built code and translations.
const FOREIGN: &str = "web_modules vendor vendors vendored third_party third-party Pods Carthage dist coverage \
    storybook-static venv .venv .next .nuxt .output .svelte-kit .angular .cache .vscode \
    locale locales _locales i18n l10n lang langs translations";

pub fn is_source_path(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let mut in_sources = false;
    let is_own = |folder| {
        // Inside the sources, `build` is a word like any other.
        in_sources |= matches!(folder, "src" | "lib" | "pages");
        (in_sources || !matches!(folder, "build" | "out" | "target"))
            && !FOREIGN.split(' ').any(|it| it == folder)
    };
    EXTENSIONS.contains(&files::extension(path))
        && files::is_source_path(path)
        && !name.split(['.', '-']).skip(1).any(|part| matches!(part, "min" | "bundle" | "chunk"))
        && folders.split('/').all(is_own)
}

/// A generated TypeScript client counts, since its hooks may be all that the app calls.
pub fn is_source_text(path: &str, text: &str) -> bool {
    files::left_out(path, text).is_none() && (path.ends_with(".ts") || !files::is_generated(text))
}
