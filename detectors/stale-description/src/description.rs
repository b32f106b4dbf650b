//! What an app says about itself, in its README and its manifests.

use serde_json::Value;
use thymus_openapi::{within, words};
use thymus_sdk::prelude::*;

use crate::routes::Route;

const MANIFESTS: [&str; 7] = [
    "package.json",
    "manifest.json",
    "app.json",
    "composer.json",
    "deno.json",
    "pyproject.toml",
    "Cargo.toml",
];
const READMES: [&str; 5] = ["readme.md", "readme", "readme.txt", "readme.rst", "readme.markdown"];
/// Words by which a sentence says what the app does not do, or not yet.
const DENIALS: &str = "no not never without nor doesn don won cannot longer todo planned roadmap future instead \
    removed deprecated previously formerly unlike example";

/// A sentence, a list's item or a line of a code block.
pub struct Passage {
    pub at: Location,
    pub text: String,
    pub stems: Vec<String>,
    /// It is in a manifest, or in a README before its second section: where an app says what it is.
    pub is_summary: bool,
    /// It tells of something that the app does now.
    pub affirms: bool,
}

#[derive(Default)]
pub struct Description {
    pub passages: Vec<Passage>,
}

impl Description {
    pub fn read(run: &Run, app: &str, paths: &[String]) -> Result<Self> {
        let mut description = Self::default();
        let folder = within(app, "");
        for (path, name) in paths.iter().filter_map(|path| Some((path, path.strip_prefix(&folder)?))) {
            if READMES.iter().any(|readme| readme.eq_ignore_ascii_case(name)) {
                description.readme(path, &run.repo.read_text(path)?);
            } else if MANIFESTS.contains(&name) {
                description
                    .manifest(path, &run.repo.read_text(path)?)
                    .with_context(|| format!("cannot read {path}"))?;
            }
        }
        Ok(description)
    }

    fn manifest(&mut self, path: &str, text: &str) -> Result {
        let bare = text.trim_start_matches('\u{feff}');
        let value: Value =
            if path.ends_with(".toml") { toml::from_str(bare)? } else { serde_json::from_str(bare)? };
        let tables =
            ["", "/project", "/package", "/tool/poetry"].iter().filter_map(|table| value.pointer(table));
        for said in tables.filter_map(|table| table.get("description")?.as_str()).filter(|it| !it.is_empty())
        {
            let offset = text.find(said).or(text.find("description")).unwrap_or(0);
            self.add(Lines::new(path, text).at(offset), said, true, true);
        }
        Ok(())
    }

    fn readme(&mut self, path: &str, text: &str) {
        let lines = Lines::new(path, text);
        let (mut offset, mut fenced, mut in_summary, mut affirming, mut has_prose) =
            (0, false, true, true, false);
        // A sentence may be wrapped over lines, so a paragraph is gathered first.
        let mut paragraph: Option<std::ops::Range<usize>> = None;
        for line in text.split_inclusive('\n').chain([""]) {
            let bare = line.trim_start_matches('\u{feff}').trim();
            let fence = bare.starts_with("```") || bare.starts_with("~~~");
            let heading = !fenced && bare.starts_with('#');
            let code = fenced || (line.starts_with("    ") && paragraph.is_none());
            let starts_block =
                bare.is_empty() || fence || heading || code || bare.starts_with(['-', '*', '|', '+']);
            if let Some(bytes) = paragraph.take_if(|_| starts_block) {
                let mut start = bytes.start;
                for sentence in text[bytes].split_inclusive(['.', ';', '!']).fold(Vec::new(), join_fragments)
                {
                    let indent = sentence.len() - sentence.trim_start().len();
                    self.add(lines.at(start + indent), &sentence, in_summary, affirming);
                    start += sentence.len();
                }
                has_prose = true;
            }
            fenced ^= fence;
            if heading {
                let about = words::split(bare)
                    .iter()
                    .any(|it| ["features", "overview", "about"].contains(&it.as_str()));
                (in_summary, affirming) = (!has_prose || about, !denies(bare));
            }
            if heading || (code && !fence) {
                self.add(lines.at(offset), bare, false, affirming);
            } else if !bare.is_empty() && !fence {
                paragraph.get_or_insert(offset..offset).end = offset + line.len();
            }
            offset += line.len();
        }
    }

    fn add(&mut self, at: Location, text: &str, is_summary: bool, affirming: bool) {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        // Links' targets and HTML tags are not what a reader sees.
        let visible: Vec<_> = text
            .split([' ', '(', ')', '"'])
            .filter(|word| !word.contains("://") && !word.starts_with('<'))
            .collect();
        let stems = words::stems(&visible.join(" "));
        if !stems.is_empty() {
            self.passages.push(Passage {
                at,
                affirms: affirming && !denies(&text) && !text.contains("[ ]"),
                text,
                stems,
                is_summary,
            });
        }
    }

    /// All its text, with one space between words.
    pub fn words(&self) -> String {
        self.passages.iter().map(|passage| passage.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The passages that name a resource such as `credit-notes`.
    pub fn mentions(&self, resource: &str) -> impl Iterator<Item = &Passage> {
        let wanted = words::stems(resource);
        self.passages.iter().filter(move |passage| {
            !wanted.is_empty() && passage.stems.windows(wanted.len()).any(|it| it == wanted)
        })
    }

    /// The operations that it spells out, such as `GET /invoices`.
    pub fn routes(&self) -> impl Iterator<Item = (Route, &Passage)> {
        self.passages.iter().flat_map(|passage| {
            let words: Vec<_> =
                passage.text.split([' ', '`', '|', '*', ',', '(', ')']).filter(|it| !it.is_empty()).collect();
            let routes = words.windows(2).filter(|pair| {
                ["GET", "POST", "PUT", "PATCH", "DELETE"].contains(&pair[0]) && pair[1].starts_with('/')
            });
            routes
                .filter_map(|pair| {
                    Some((Route::parse(pair[0], pair[1].trim_end_matches(['.', ':', ';']))?, passage))
                })
                .collect::<Vec<_>>()
        })
    }
}

/// A full stop ends a sentence only before a space.
fn join_fragments(mut sentences: Vec<String>, fragment: &str) -> Vec<String> {
    match sentences.last_mut().filter(|_| !fragment.starts_with(char::is_whitespace)) {
        Some(last) => *last += fragment,
        None => sentences.push(fragment.to_owned()),
    }
    sentences
}

fn denies(text: &str) -> bool {
    words::split(text).iter().any(|word| DENIALS.split(' ').any(|denial| denial == word))
}
