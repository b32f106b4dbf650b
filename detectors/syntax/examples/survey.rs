//! Measures the front ends on real code: give it paths on its input, one a line.
//!
//! For each language it prints how many files the grammar failed in, and how many of the grammar's names and
//! strings were lost or have no role, with the kinds of node that hold most of those.

use std::{collections::BTreeMap, fs, io};

use thymus_sdk::{Result, Source};
use thymus_syntax::{Kind, Language, Role, Tree, testing};

#[derive(Default)]
struct Tally {
    files: usize,
    failed: Vec<String>,
    words: usize,
    /// By what became of them and the kind of their parent: how many, and one of them.
    strays: BTreeMap<(&'static str, String), (usize, String)>,
}

fn main() -> Result {
    let mut tallies = BTreeMap::<_, Tally>::new();
    for path in io::stdin().lines() {
        let path = path?;
        let (Some(language), Ok(text)) = (Language::of_path(&path), fs::read_to_string(&path)) else {
            continue;
        };
        let tally = tallies.entry(language.grammar()).or_default();
        tally.files += 1;
        match testing::try_tree(language, &text) {
            Ok(tree) => match tree.root().descendants().find(|node| node.kind() == Kind::Error) {
                Some(error) => tally.failed.push(place(&path, &text, error.range().start)),
                None => tally.count_words(&path, &tree),
            },
            Err(why) => tally.failed.push(format!("{path}: {why}")),
        }
    }
    for (language, Tally { files, failed, words, strays }) in tallies {
        let total =
            |fate| strays.iter().filter(|(key, _)| key.0 == fate).map(|(_, (count, _))| count).sum::<usize>();
        let (lost, roleless) = (total("lost"), total("no role"));
        println!(
            "{language}: {} of {files} files failed; of {words} words, {lost} lost, {roleless} with no role",
            failed.len()
        );
        failed.iter().take(6).for_each(|place| println!("  failed at {place}"));
        let mut strays = Vec::from_iter(strays);
        strays.sort_by_key(|((fate, _), (count, _))| (*fate, usize::MAX - count));
        for ((fate, parent), (count, example)) in strays.into_iter().take(16) {
            println!("  {count} {fate} in {parent}, as {example}");
        }
    }
    Ok(())
}

impl Tally {
    fn count_words(&mut self, path: &str, tree: &Tree) {
        testing::check_shape(tree);
        let Ok(parsed) = testing::parser(&Source::new(tree.language.grammar(), tree.text)) else { return };
        let mut open: Vec<(usize, &str)> = Vec::new();
        for (index, node) in parsed.nodes.iter().enumerate() {
            while open.pop_if(|(last, _)| *last < index).is_some() {}
            let kind = parsed.names[usize::from(node.kind)].as_str();
            let is_word =
                ["identifier", "content", "fragment", "str_text"].iter().any(|end| kind.ends_with(end))
                    || matches!(kind, "name" | "constant")
                    || kind.starts_with("template_chars");
            if node.named && is_word && node.descendants == 0 && node.start < node.end {
                self.words += 1;
                let found = tree.node_at((node.start + node.end) as usize / 2);
                let fate = match found.kind() {
                    Kind::Name if found.role() == Role::None => Some("no role"),
                    Kind::Name | Kind::Text | Kind::This | Kind::Comment => None,
                    _ => Some("lost"),
                };
                if let Some(fate) = fate {
                    let key = (fate, open.last().map_or("", |(_, kind)| kind).to_owned());
                    self.strays
                        .entry(key)
                        .or_insert_with(|| (0, place(path, tree.text, node.start as usize)))
                        .0 += 1;
                }
            }
            open.push((index + node.descendants as usize, kind));
        }
    }
}

fn place(path: &str, text: &str, offset: usize) -> String {
    let line = text[..offset].matches('\n').count();
    format!("{path}:{}: {:.80}", line + 1, text.lines().nth(line).unwrap_or_default().trim())
}
