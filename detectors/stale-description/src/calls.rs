//! Finds the API calls in an app's code: addresses given to an HTTP client, and a generated client's methods.

use std::collections::HashMap;

use thymus_openapi::{Apps, words};
use thymus_sdk::prelude::*;

use crate::routes::{Route, Routes};
use crate::sources::{EXTENSIONS, is_source_path, is_source_text};

/// The start of a string that is a path or a URL, or that follows an HTTP verb in a call.
const ADDRESS: &str = r#"["'`](?:https?://|(?:\$?\{[^{}\n]*\}|%s|\$\w+)?/[A-Za-z])|(?:(?i:get|post|put|patch|del|delete)(?:<[^()\n]*>)?\(|\(["'](?:GET|POST|PUT|PATCH|DELETE)["'],)\s*f?(?P<quote>["'`])[A-Za-z]"#;
const VERBS: [&str; 5] = ["get", "post", "put", "patch", "delete"];
const CLIENTS: &str =
    "fetch request requests api http ajax axios client agent superagent httpx ky got swr urlopen endpoint";
const NOT_THE_APP: &str =
    "test tests spec specs e2e cypress playwright mock mocks fixture fixtures stories example examples docs";
/// How many bytes on either side of an address can say how it is called.
const REACH: usize = 240;
/// How many bytes after an address gets a name that name is looked for.
const SCOPE: usize = 8_000;

pub struct Call {
    pub route: Route,
    pub at: Location,
}

pub struct Code<'a> {
    repo: thymus_sdk::Repo,
    /// The app's own source files.
    pub paths: Vec<&'a String>,
    pub calls: Vec<Call>,
}

impl Code<'_> {
    /// Each source file's path and text. A file that cannot be read has none.
    pub fn sources(&self) -> impl Iterator<Item = (&str, String)> {
        let read =
            |path: &str| String::from_utf8_lossy(&self.repo.read(path).unwrap_or_default()).into_owned();
        self.paths
            .iter()
            .map(move |path| (path.as_str(), read(path)))
            .filter(|(path, text)| is_source_text(path, text))
    }

    /// Whether any line but a comment has this text, in any case.
    pub fn has(&self, needle: &str) -> bool {
        let needle = needle.to_lowercase();
        self.sources().any(|(_, text)| {
            text.to_lowercase().lines().any(|line| line.contains(&needle) && !is_comment(line))
        })
    }
}

/// The places in each file that may be calls.
pub struct Candidates(HashMap<String, Vec<Hit>>);

impl Candidates {
    pub fn search(run: &Run, apps: &Apps, routes: &Routes) -> Result<Self> {
        let mut ids: Vec<_> = routes.by_id.keys().map(String::as_str).collect();
        ids.sort_unstable();
        let by_id = ids.chunks(500).map(|ids| format!(r"\.(?P<id>{})\(", ids.join("|")));
        let mut hits = HashMap::<_, Vec<_>>::new();
        for regex in by_id.chain([ADDRESS.to_owned()]) {
            for hit in apps.search(run, &regex, EXTENSIONS)? {
                hits.entry(hit.at.path.clone()).or_default().push(hit);
            }
        }
        Ok(Self(hits))
    }

    pub fn code<'a>(&self, run: &Run, paths: &'a [String], routes: &Routes) -> Result<Code<'a>> {
        // Folders above the app say nothing about it.
        let own = common_folder(paths);
        let is_code = |path: &&String| {
            is_source_path(path)
                && !words::split(&path[own..]).iter().any(|word| NOT_THE_APP.split(' ').any(|it| it == word))
        };
        let mut code =
            Code { repo: run.repo.clone(), paths: paths.iter().filter(is_code).collect(), calls: Vec::new() };
        for (path, hits) in code.paths.iter().filter_map(|path| self.0.get_key_value(*path)) {
            let bytes = run.repo.read(path)?;
            let text = String::from_utf8_lossy(&bytes);
            if !is_source_text(path, &text) {
                continue;
            }
            let lines = Lines::new(path, &text);
            for hit in hits {
                let at = hit.capture("quote").map_or(&hit.at, |quote| &quote.at);
                let Some(offset) = lines.offset(at) else { continue };
                let Some((before, after)) = around(&text, offset) else { continue };
                let route = match hit.capture("id") {
                    Some(id) => routes.by_id.get(&id.text).cloned(),
                    None => call(before, after, routes),
                };
                code.calls.extend(route.map(|route| Call { route, at: at.clone() }));
                let later = calls_by_name(&text, offset, routes).unwrap_or_default();
                code.calls.extend(later.into_iter().map(|(at, route)| Call { route, at: lines.at(at) }));
            }
        }
        Ok(code)
    }
}

fn common_folder(paths: &[String]) -> usize {
    let (Some(first), Some(last)) = (paths.first(), paths.last()) else { return 0 };
    first.match_indices('/').map(|(at, _)| at + 1).rfind(|&end| last.starts_with(&first[..end])).unwrap_or(0)
}

fn is_comment(line: &str) -> bool {
    ["//", "/*", "*", "# ", "<!--"].iter().any(|mark| line.trim_start().starts_with(mark))
}

/// The text on either side of a place that is not in a comment.
fn around(text: &str, offset: usize) -> Option<(&str, &str)> {
    let before = &text[text.ceil_char_boundary(offset.saturating_sub(REACH))..offset];
    let after = &text[offset..text.floor_char_boundary(offset + REACH)];
    (!is_comment(before.rsplit('\n').next()?)).then_some((before, after))
}

/// For the address in `url = "/posts"`, calls such as `get(url)` up to the name's next assignment.
fn calls_by_name(text: &str, offset: usize, routes: &Routes) -> Option<Vec<(usize, Route)>> {
    let in_name = |c: char| c.is_alphanumeric() || c == '_';
    let (before, after) = around(text, offset)?;
    let name = before.trim_end().strip_suffix('=')?.trim_end().rsplit(|c| !in_name(c)).next();
    let (name, (url, _)) = (name.filter(|name| !name.is_empty())?, address(after)?);
    let mut calls = Vec::new();
    let scope = &text[offset..text.floor_char_boundary(offset + SCOPE)];
    for at in scope.match_indices(name).map(|(at, _)| offset + at) {
        let Some((before, after)) = around(text, at) else { continue };
        let Some(rest) = after.strip_prefix(name) else { continue };
        if before.ends_with(in_name) || rest.starts_with(in_name) {
            continue;
        } else if rest.trim_start().starts_with('=') {
            break;
        }
        // Where words follow, the name is only a base, and they are found by themselves.
        let spelled = match (before.strip_suffix("`${"), rest.strip_prefix("}/$")) {
            (Some(before), Some(rest)) => Some((before, format!("`{url}/${rest}"))),
            (None, _) if rest.starts_with([')', ',']) => Some((before, format!("`{url}`{rest}"))),
            _ => None,
        };
        let first_argument = spelled.filter(|(before, _)| before.trim_end().ends_with('('));
        calls.extend(first_argument.and_then(|(before, after)| Some((at, call(before, &after, routes)?))));
    }
    Some(calls)
}

/// The route of the string at the start of `after`, if what comes `before` sends it.
fn call(before: &str, after: &str, routes: &Routes) -> Option<Route> {
    let (url, rest) = address(after)?;
    let (callee, arguments) = enclosing_call(before).unwrap_or_default();
    let names = words::split(callee);
    let verb =
        |word: &String| VERBS.into_iter().find(|verb| verb == word).or((word == "del").then_some("delete"));
    let named_verb = names.iter().rev().take(2).find_map(verb);
    let is_client = names.iter().any(|word| CLIENTS.split(' ').any(|client| client == word));
    let options = rest.split(";\n").next().unwrap_or(rest);
    let options = options.split(['\n']).take_while(|line| !line.contains("fetch(")).collect::<String>();
    let method = stated_method(arguments, "").or_else(|| stated_method(&options, "method")).or(named_verb);
    let plain_fetch = callee.ends_with("fetch") && rest.trim_start().starts_with(')');
    let route = Route::parse(method.or(plain_fetch.then_some("get")).unwrap_or_default(), &url)?;

    let is_path = url.contains('/');
    let is_argument =
        !arguments.contains("=>") && !arguments.contains("function") && !arguments.contains("headers");
    let sent = is_argument && (is_client || (is_path && names.last().and_then(verb).is_some()));
    // An address that is built first and sent later counts if it extends a base and the spec has it.
    let built = (url.starts_with(['$', '{', '%']) || before.trim_end().ends_with('+')) && is_path;
    let known = || routes.operations(&route).next().is_some();
    ((sent && (is_path || !callee.contains("header"))) || (built && known())).then_some(route)
}

/// The string at the start of the text, with what `+` joins to it as placeholders, and the text after.
fn address(text: &str) -> Option<(String, &str)> {
    let (mut url, mut rest) = (String::new(), text);
    loop {
        let (part, after) = match rest.chars().next()? {
            quote @ ('"' | '\'' | '`') => rest[1..].split_once(quote)?,
            _ => ("{}", rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_.$[]".contains(c))),
        };
        url += part;
        match after.trim_start().strip_prefix('+') {
            Some(more) => rest = more.trim_start(),
            None => return Some((url, after)),
        }
    }
}

/// The callee of the call that is open at the end of the text, and its arguments so far.
fn enclosing_call(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let open = text.rfind(|c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth < 0
    })?;
    let mut head = &text[..open];
    if head.ends_with('>') {
        let mut depth = 0;
        head = &head[..head.rfind(|c| {
            depth += i32::from(c == '>') - i32::from(c == '<');
            depth == 0
        })?];
    }
    let name = head.trim_end_matches(|c: char| c.is_alphanumeric() || "_.$".contains(c));
    Some((&head[name.len()..], &text[open + 1..]))
}

/// A verb in quotes, as in `method: "POST"` or `request("POST", …)`, or Go's `http.MethodPost`.
fn stated_method(text: &str, after: &str) -> Option<&'static str> {
    let text = text.to_lowercase();
    let text = &text[text.find(after)?..];
    let spellings = |verb| [format!("\"{verb}\""), format!("'{verb}'"), format!("http.method{verb}")];
    let found = VERBS
        .into_iter()
        .filter_map(|verb| Some((spellings(verb).iter().find_map(|it| text.find(it))?, verb)));
    found.min().map(|(_, verb)| verb)
}
