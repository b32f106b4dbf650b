//! Reading a unified diff that a worker or a person submits.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytes;
use thymus_model::{MAX_PATCH_BYTES, Patch};

use crate::{Base, Error, Result, objects::check_weight};

impl Base {
    pub(crate) async fn parse(&self, diff: &[u8]) -> Result<Patch> {
        // Marks, headers and the encoding of binary files make a diff heavier than its files.
        if diff.len() > 2 * MAX_PATCH_BYTES {
            check_weight(diff.len() as u64)?;
        }
        let diff = decode(diff)?;
        if diff.trim_ascii().is_empty() {
            return Ok(Patch::default());
        }
        check_weight(lines(&diff).filter_map(inflated_size).fold(0, u64::saturating_add))?;

        let (_dir, scratch) = self.objects.scratch(self.object_format())?;
        scratch.git().args(["read-tree", &self.origin.tree_id]).bytes().await?;
        let mut complaint = None;
        for text in line_endings(&diff) {
            for strip in self.strips(&diff) {
                let apply = ["apply", "--cached", "--whitespace=nowarn", &format!("-p{strip}")];
                let output = scratch.git().args(apply).input(&text[..]).output().await?;
                if output.success {
                    let tree = scratch.tree(&scratch.git().args(["write-tree"]).text().await?).await?;
                    return scratch.patch_between(&self.tree, &tree).await;
                }
                complaint.get_or_insert(output.stderr);
            }
        }
        let complaint = complaint.unwrap_or_default().replace("error: ", "").replace('\n', "; ");
        if complaint.contains("No valid patches") {
            let how = "make one with `git diff --binary --no-color`";
            return Err(Error::BadPatch(format!("this is not a unified diff: {how}")));
        }
        let is_bare =
            complaint.contains("does not apply") && !lines(&diff).any(|line| line.starts_with(b" "));
        let hint = if is_bare { ". Make it with lines of context" } else { "" };
        let commit = thymus_model::text::short_commit(self.commit().as_str());
        Err(Error::BadPatch(format!("the diff does not apply to commit {commit}: {complaint}{hint}")))
    }

    /// How many leading folders to drop from the diff's paths, likeliest first.
    fn strips(&self, diff: &[u8]) -> Vec<usize> {
        let names = lines(diff).filter_map(|line| {
            let name =
                ["diff --git ", "--- ", "+++ "].iter().find_map(|mark| line.strip_prefix(mark.as_bytes()))?;
            Some(name.strip_prefix(b"\"").unwrap_or(name))
        });
        let prefix = &self.origin.prefix;
        match names.into_iter().find(|name| !name.starts_with(b"/dev/null")) {
            // Run in a subfolder, `git diff` still writes paths from the top of the repo.
            Some([_, b'/', path @ ..]) if !prefix.is_empty() && path.starts_with(prefix.as_bytes()) => {
                let deep = 1 + prefix.matches('/').count();
                let is_inner_folder = self.tree.under(prefix.trim_end_matches('/')).next().is_some();
                if is_inner_folder { vec![1, deep] } else { vec![deep] }
            }
            Some([_, b'/', ..]) => vec![1],
            _ => vec![0, 1],
        }
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// The size that a hunk of a binary file says it has.
fn inflated_size(line: &[u8]) -> Option<u64> {
    let size = line.strip_prefix(b"literal ").or(line.strip_prefix(b"delta "))?;
    str::from_utf8(size).ok()?.trim_end().parse().ok()
}

/// Undoes what editors and shells do to a saved diff: a byte order mark, UTF-16, a lost last newline.
/// With no such mark its bytes stay as they are, since they are those of the files.
fn decode(diff: &[u8]) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    DecodeReaderBytes::new(diff).read_to_end(&mut text)?;
    if !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    Ok(text)
}

/// Git ends a header with LF alone, so CRLF there was added on saving. The files may have it too.
fn line_endings(diff: &[u8]) -> Vec<Vec<u8>> {
    if !lines(diff).find(|line| line.starts_with(b"+++ ")).is_some_and(|line| line.ends_with(b"\r\n")) {
        return vec![diff.to_vec()];
    }
    let unix =
        lines(diff).flat_map(|line| line.strip_suffix(b"\r\n").map_or([line, b""], |line| [line, b"\n"]));
    vec![unix.flatten().copied().collect(), diff.to_vec()]
}
