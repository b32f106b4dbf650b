//! Which files are an app's own source.

/// The endings of the files that can hold a use.
pub const EXTENSIONS: &[&str] = &[
    "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro", "riot", "html", "hbs",
    "gjs", "gts", "json", "snap", "py", "kt", "java", "go", "swift", "rs",
];

/// A line of code that no person wrote has more bytes than this.
const LONGEST_LINE: usize = 1000;

fn is_foreign_folder(name: &str) -> bool {
    matches!(name, "node_modules" | "bower_components" | "jspm_packages" | "web_modules" | "site-packages")
        || matches!(
            name,
            "vendor" | "vendors" | "vendored" | "third_party" | "third-party" | "Pods" | "Carthage"
        )
        || matches!(
            name,
            "dist" | "coverage" | "storybook-static" | "__pycache__" | "venv" | ".venv" | ".yarn"
        )
        || matches!(name, ".next" | ".nuxt" | ".output" | ".svelte-kit" | ".angular" | ".cache" | ".vscode")
}

/// Translations have the keys of what they label.
fn is_translation_folder(name: &str) -> bool {
    matches!(name, "locale" | "locales" | "_locales" | "i18n" | "l10n" | "lang" | "langs" | "translations")
}

fn is_tool_settings(name: &str) -> bool {
    matches!(name, "package.json" | "composer.json" | "angular.json" | "manifest.json" | "app.json")
        || name.ends_with(".json")
            && (name.starts_with('.') || name.contains("config") || name.contains("-lock"))
        || name == "npm-shrinkwrap.json"
}

/// Whether a path can be an app's own source: in a known language, and not vendored or built.
pub fn is_source_path(path: &str) -> bool {
    let (folders, name) = split_last(path, b'/').unwrap_or(("", path));
    let mut in_sources = false;
    let is_own = |folder| {
        // Inside the sources, `build` is a word like any other.
        in_sources |= matches!(folder, "src" | "lib" | "pages");
        (in_sources || !matches!(folder, "build" | "out" | "target"))
            && !is_foreign_folder(folder)
            && !is_translation_folder(folder)
    };
    split_last(name, b'.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
        && !name.split(['.', '-']).skip(1).any(|part| matches!(part, "min" | "bundle" | "chunk"))
        && !is_tool_settings(name)
        && folders.split(['/']).all(is_own)
}

/// `rsplit_once`, without a set-up that costs more than a path's length.
pub fn split_last(path: &str, mark: u8) -> Option<(&str, &str)> {
    path.bytes().rposition(|byte| byte == mark).map(|at| (&path[..at], &path[at + 1..]))
}

/// Whether a file is an app's own source: not vendored, generated or minified, nor a copy of a spec.
///
/// A TypeScript client that was generated from a spec counts as source, since the app compiles against it.
pub fn is_source(path: &str, text: &str) -> bool {
    if !is_source_path(path) {
        return false;
    } else if path.ends_with(".json") {
        return !is_description(text);
    }
    let head = text[..text.floor_char_boundary(600)].trim_start_matches('\u{feff}');
    let is_comment = |line: &&str| line.trim_start().starts_with(['/', '*', '#', '<', '"']);
    let head = head.lines().filter(is_comment).collect::<String>().to_ascii_lowercase();
    let has = |signs: &[&str]| signs.iter().any(|sign| head.contains(sign));
    let is_generated = has(&["generated"]) && has(&["@generated", "do not edit", "do not modify", "auto"]);
    let is_client = || path.ends_with(".ts") && has(&["openapi", "swag", "orval", "kubb", "oazapfts"]);
    (!is_generated || is_client()) && !is_minified(text)
}

/// Most of it is on long lines that are dense with statements, which an inline picture is not.
fn is_minified(text: &str) -> bool {
    // Ordinary source has a line break in every stretch, which is quick to see.
    if text.as_bytes().chunks_exact(LONGEST_LINE / 2).all(|stretch| stretch.contains(&b'\n')) {
        return false;
    }
    let is_dense =
        |line: &str| line.bytes().filter(|byte| matches!(byte, b';' | b'{' | b'(')).count() * 80 > line.len();
    let packed = text.lines().filter(|line| line.len() > LONGEST_LINE && is_dense(line));
    packed.map(str::len).sum::<usize>() * 2 > text.len()
}

/// A spec, a JSON Schema or a Postman collection: it describes the API and does not use it.
fn is_description(json: &str) -> bool {
    let has = |key: &str| memchr::memmem::find(json.as_bytes(), key.as_bytes()).is_some();
    (has("\"openapi\"") || has("\"swagger\"")) && (has("\"paths\"") || has("\"components\""))
        || has("\"$schema\"")
        || has("\"$ref\"")
        || has("schema.getpostman.com")
}
