//! The repo that a mirror follows: listing its branches, fetching and pushing.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::Duration,
};

use percent_encoding::percent_decode_str;
use url::Url;

use crate::{
    Commit, Error, Result,
    command::{Git, Output},
};

/// What git prints when waiting would not help.
const LASTING_FAULTS: [&str; 13] = [
    "authentication failed",
    "could not read username",
    "could not read password",
    "permission denied",
    "permission to",
    "host key verification failed",
    "not found",
    "does not appear to be a git repository",
    "dubious ownership",
    "certificate",
    "returned error: 401",
    "returned error: 403",
    "is not a git command",
];

/// A user name this long, with no password, is a token.
const SHORTEST_TOKEN: usize = 26;

pub(crate) struct Remote {
    /// Without its login.
    url: String,
    login: Option<Login>,
    /// The folder of the repo that all paths start from: empty, or ending in a slash.
    pub prefix: String,
    pub object_format: String,
    /// The git directory, for a repo on this machine.
    local: Option<PathBuf>,
}

/// Kept out of git's arguments, which any process can read.
struct Login {
    origin: String,
    user: String,
    password: String,
}

#[derive(Default)]
pub(crate) struct Branches {
    pub default: Option<String>,
    pub tips: HashMap<String, Commit>,
}

#[derive(PartialEq)]
pub(crate) enum Pushed {
    Done,
    /// The branch was not where the caller had seen it.
    Moved,
}

impl Remote {
    pub async fn new(url: &str) -> Result<Self> {
        // Git's own rule: a colon before the first slash makes a URL, as in `host:path`.
        if !url.split('/').next().is_some_and(|start| start.contains(':')) {
            return Self::local(url).await;
        }
        let (url, login) = split_login(url).map_or((url.to_owned(), None), |(url, login)| (url, Some(login)));
        Ok(Remote { url, login, prefix: String::new(), object_format: "sha1".into(), local: None })
    }

    async fn local(path: &str) -> Result<Self> {
        let ask = ["--path-format=absolute", "--git-common-dir", "--git-dir", "--show-object-format"];
        let git = Git::as_user(None).args(["-C", path, "rev-parse"]).args(ask).args(["--show-prefix"]);
        let output = git.output().await?;
        let text = String::from_utf8_lossy(&output.stdout);
        match text.lines().collect::<Vec<_>>()[..] {
            [common, git_dir, format, prefix] if output.success => Ok(Remote {
                url: git_dir.into(),
                login: None,
                prefix: prefix.into(),
                object_format: format.into(),
                local: Some(common.into()),
            }),
            _ => Err(Error::NeedsPerson(format!(
                "{path} is not in a git repo ({}): run `git init` there and commit, or correct the repo's `url`",
                output.stderr
            ))),
        }
    }

    pub fn name(&self) -> String {
        redact(&self.url)
    }

    pub fn is_local(&self) -> bool {
        self.local.is_some()
    }

    /// A local branch's tip, where it can be had without starting git.
    pub fn peek(&self, branch: &str) -> Option<Commit> {
        let file = self.local.as_ref()?.join("refs/heads").join(branch);
        std::fs::read_to_string(file).ok()?.trim_end().parse().ok()
    }

    pub async fn branches(&self, mirror: &Path, with_default: bool) -> Result<Branches> {
        let which = if with_default { "--symref" } else { "--heads" };
        let git = self.git(mirror).args(["ls-remote", which, "--", &self.url]);
        let output = self.check("reach", git.deadline(Duration::from_secs(60)).output().await?)?;
        let mut branches = Branches::default();
        for (value, name) in String::from_utf8_lossy(&output).lines().filter_map(|line| line.split_once('\t'))
        {
            match (value.strip_prefix("ref: refs/heads/"), name.strip_prefix("refs/heads/"), value.parse()) {
                (Some(default), ..) if name == "HEAD" => branches.default = Some(default.into()),
                (_, Some(branch), Ok(tip)) => _ = branches.tips.insert(branch.into(), tip),
                _ => {}
            }
        }
        Ok(branches)
    }

    pub async fn fetch(&self, mirror: &Path, refspec: &str) -> Result<()> {
        let flags =
            ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--update-shallow"];
        let git = self.git(mirror).args(["fetch"]).args(flags).args(["--", &self.url, refspec]);
        // The first fetch brings the whole history.
        self.check("fetch from", git.deadline(Duration::from_secs(3600)).output().await?).map(drop)
    }

    /// Moves `branch` to `commit`, if it still is at `from` (or still is absent).
    pub async fn push(
        &self,
        mirror: &Path,
        branch: &str,
        from: Option<&Commit>,
        commit: &Commit,
        update_working_tree: bool,
    ) -> Result<Pushed> {
        let lease = format!("--force-with-lease=refs/heads/{branch}:{}", from.map_or("", Commit::as_str));
        let receiver = (update_working_tree && self.is_local())
            .then_some("--receive-pack=git -c receive.denyCurrentBranch=updateInstead receive-pack");
        let flags = ["--porcelain", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", &lease];
        let refspec = format!("{commit}:refs/heads/{branch}");
        let git = self.git(mirror).args(["push"]).args(flags).args(receiver);
        let output = git.args(["--", &self.url, &refspec]).output().await?;

        let report = redact(&String::from_utf8_lossy(&output.stdout));
        let Some(refusal) = report.lines().find_map(|line| line.strip_prefix("!\t")?.split('\t').nth(1))
        else {
            return self.check("push to", output).map(|_| Pushed::Done);
        };
        let said = format!("{refusal} {}", output.stderr);
        let says = |words: &[&str]| words.iter().any(|word| said.contains(word));
        let refused = format!("{} refused the push to {branch}: {said}", self.name());
        if refusal.starts_with("[rejected]") || says(&["but expected", "reference already exists"]) {
            Ok(Pushed::Moved)
        } else if says(&["Working directory has", "Could not update working tree"]) {
            Err(Error::Later(format!("commit or stash the work in progress on {branch}. {refused}")))
        } else if says(&[
            ".lock': File exists",
            "[remote failure]",
            "Internal Server Error",
            "Up-to-date check failed",
        ]) {
            Err(Error::Later(refused))
        } else {
            Err(Error::NeedsPerson(refused))
        }
    }

    fn git(&self, mirror: &Path) -> Git {
        let git =
            Git::as_user(Some(mirror)).args(["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120"]);
        let Some(Login { origin, user, password }) = &self.login else { return git };
        let answer = r#"!f() { printf 'username=%s\npassword=%s\n' "$THYMUS_USER" "$THYMUS_PASSWORD"; }; f"#;
        git.args(["-c", "credential.helper=", "-c", &format!("credential.{origin}.helper={answer}")])
            .env("THYMUS_USER", user)
            .env("THYMUS_PASSWORD", password)
    }

    fn check(&self, verb: &str, output: Output) -> Result<Vec<u8>> {
        if output.success {
            return Ok(output.stdout);
        }
        let message = format!("cannot {verb} {}: {}", self.name(), output.stderr);
        let said = output.stderr.to_lowercase();
        match LASTING_FAULTS.iter().any(|fault| said.contains(fault)) {
            true => Err(Error::NeedsPerson(message)),
            false => Err(Error::Later(message)),
        }
    }
}

fn split_login(url: &str) -> Option<(String, Login)> {
    let mut url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let password = url.password().or((url.username().len() >= SHORTEST_TOKEN).then_some(""))?;
    let [user, password] =
        [url.username(), password].map(|part| percent_decode_str(part).decode_utf8_lossy().into());
    url.set_password(None).and(url.set_username("")).ok()?;
    Some((url.to_string(), Login { origin: url.origin().ascii_serialization(), user, password }))
}

/// The text without the user name and password of any URL in it.
pub fn redact(text: &str) -> String {
    let word = |word: &str| {
        // Up to the URL's last `@`, since people leave anything in passwords unescaped.
        let parts =
            word.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1)));
        parts.map_or(word.to_owned(), |(scheme, rest)| format!("{scheme}://{rest}"))
    };
    text.split_inclusive(char::is_whitespace).map(word).collect()
}
