//! Which files a working tree has.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
};

use ignore::{WalkBuilder, WalkState};

use crate::{Error, Result};

/// Whether a file or folder of this name is out of every detector's reach.
pub fn is_secret(name: &str) -> bool {
    name.starts_with('.')
        && (name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(".env"))
            || [".git", ".thymus"].iter().any(|secret| name.eq_ignore_ascii_case(secret)))
}

/// The regular files under `root` that git tracks or does not ignore. All paths given are canonical.
pub fn working_files(root: &Path, hidden: &[PathBuf]) -> Result<Vec<String>> {
    let in_git = root.ancestors().any(|folder| folder.join(".git").exists());
    thread::scope(|scope| {
        let tracked = in_git.then(|| scope.spawn(|| tracked_but_ignored(root)));
        let mut files = walk(root, hidden, in_git)?;
        if let Some(tracked) = tracked {
            let plain =
                |path: &PathBuf| path.is_file() && path.canonicalize().is_ok_and(|real| real == *path);
            files.extend(tracked.join().expect("listing does not panic")?.into_iter().filter(|file| {
                let path = root.join(file);
                plain(&path) && !hidden.iter().any(|hidden| path.starts_with(hidden))
            }));
        }
        Ok(files)
    })
}

fn walk(root: &Path, hidden: &[PathBuf], in_git: bool) -> Result<Vec<String>> {
    let hidden = hidden.to_vec();
    let (found, files) = mpsc::channel();
    let mut walker = WalkBuilder::new(root);
    walker.hidden(false).ignore(false).parents(in_git).require_git(in_git).git_global(in_git);
    walker.filter_entry(move |entry| {
        !entry.file_name().to_str().is_some_and(is_secret)
            && !hidden.iter().any(|hidden| hidden.as_os_str() == entry.path().as_os_str())
    });
    let start = root.join("").as_os_str().len();
    walker.build_parallel().run(|| {
        Box::new(|entry| {
            let file = match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                    // The contract has no way to name a file whose name is not UTF-8.
                    str::from_utf8(&OsStr::as_encoded_bytes(entry.path().as_os_str())[start..])
                        .ok()
                        .map(|path| Ok(path.to_owned()))
                }
                Err(error)
                    if error.io_error().is_some_and(|io| io.kind() != std::io::ErrorKind::NotFound) =>
                {
                    Some(Err(Error::Io(format!("cannot list the repo's files: {error}"))))
                }
                _ => None,
            };
            if let Some(file) = file {
                found.send(file).expect("the receiver outlives the walk");
            }
            WalkState::Continue
        })
    });
    files.try_iter().collect()
}

fn tracked_but_ignored(root: &Path) -> Result<Vec<String>> {
    let output = Command::new("git")
        // A repo's own config may name a command as its file monitor.
        .args(["-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"])
        .current_dir(root)
        .env("LC_ALL", "C")
        // Inside a hook these are relative to another folder.
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| Error::io("cannot run git, which lists the repo's files", error))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() && !complaint.contains("not a git repository") {
        return Err(Error::Io(format!("git cannot list the repo's files: {}", complaint.trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).split_terminator('\0').map(str::to_owned).collect())
}
