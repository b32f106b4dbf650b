//! Prints the trees of source files. With `--parsed` it prints the grammar's own, which a table is written against.

use std::{env, fs};

use thymus_sdk::{Context, Result, Source, anyhow::anyhow};
use thymus_syntax::{Language, testing};

fn main() -> Result {
    let (flags, paths): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|argument| argument == "--parsed");
    for path in paths {
        let language = Language::of_path(&path).with_context(|| format!("{path} is in no known language"))?;
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
        if flags.is_empty() {
            println!(
                "{}",
                testing::try_tree(language, &text).map_err(|why| anyhow!("{path}: {why}"))?.root().outline()
            );
        } else {
            print_parsed(&Source::new(language.grammar(), text))?;
        }
    }
    Ok(())
}

fn print_parsed(source: &Source) -> Result {
    let (tree, mut open) = (testing::parser(source).map_err(|why| anyhow!(why))?, Vec::new());
    for (index, node) in tree.nodes.iter().enumerate() {
        open.retain(|last| *last >= index);
        let (field, kind) = (&tree.names[usize::from(node.field)], &tree.names[usize::from(node.kind)]);
        let text = if node.descendants == 0 && node.named {
            &source.text[node.start as usize..node.end as usize]
        } else {
            ""
        };
        println!(
            "{}{field}{}{kind} {text}",
            " ".repeat(open.len()),
            if field.is_empty() { "" } else { ": " }
        );
        open.push(index + node.descendants as usize);
    }
    Ok(())
}
