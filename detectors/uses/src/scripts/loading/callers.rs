//! Finds the files that use a component or a function whose argument nothing else explains.

use rustc_hash::FxHashSet;

use super::texts::Texts;
use crate::index::words::is_word_byte;
use crate::scripts::graph::{Graph, Id, Origin, Owner, Sort, is_constant};
use crate::scripts::paths::{self, Paths};

/// Whether a value comes from a caller that has not been read, under names that say nothing.
fn is_unexplained(graph: &Graph, mut id: Id) -> bool {
    for _ in 0..6 {
        let (node, meaning) = (graph.at(id), graph.index.meaning(graph.at(id).name));
        if is_constant(id)
            || !graph.is_empty(id)
            || meaning.is_telling()
            || meaning.platform && !meaning.props
        {
            return false;
        }
        let is_component = |of| graph.literal(of).is_some_and(|it| graph.object(it).sort == Sort::Own);
        id = match (graph.sources(id).next(), node.origin) {
            (Some(source), _) => source,
            (None, Origin::Member(of)) if !is_component(of) => of,
            (None, origin) => return matches!(origin, Origin::Parameter | Origin::Member(_)),
        };
    }
    false
}

fn can_import(path: &str) -> bool {
    paths::is_script(path) || matches!(paths::extension(path), "vue" | "svelte" | "astro")
}

/// Whether a text has one of the names as a tag, or in a path.
fn names_any(text: &str, names: &FxHashSet<&str>) -> bool {
    memchr::memchr2_iter(b'/', b'<', text.as_bytes()).any(|at| {
        let length =
            text.as_bytes()[at + 1..].iter().take_while(|&&it| is_word_byte(it) || it == b'-').count();
        length > 0 && names.contains(&text[at + 1..at + 1 + length])
    })
}

/// The unread files that name a file with an unexplained use.
pub fn unread(
    graph: &Graph,
    paths: &Paths,
    texts: &Texts,
    is_read: &[bool],
    is_in_product: impl Fn(u32) -> bool,
) -> Vec<u32> {
    let unexplained = graph.sites.iter().filter(|site| {
        matches!(site.owner, Owner::Receiver(receiver) if is_unexplained(graph, receiver))
            && is_in_product(site.place.file)
            && can_import(paths.path(site.place.file))
    });
    let names: FxHashSet<_> = unexplained.map(|site| paths.subject(site.place.file)).collect();
    let is_caller = |&file: &u32| {
        let path = paths.path(file);
        !is_read[file as usize]
            && can_import(path)
            && !paths::is_test(path)
            && texts.get(file).is_some_and(|text| names_any(text, &names))
    };
    if names.is_empty() { Vec::new() } else { (0..is_read.len() as u32).filter(is_caller).collect() }
}
