use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use similar::{ChangeTag, TextDiff, TextMerge};

use crate::{Digest, word};

/// The most that a patch's files may weigh, before and after together.
pub const MAX_PATCH_BYTES: usize = 64 << 20;

word! {
    pub enum Mode { File, Executable, Symlink, Submodule }
}

/// A file on one side of a change. A symlink holds its target, and a submodule its commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub mode: Mode,
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    pub bytes: Vec<u8>,
}

/// One path, whole, before and after. A rename is a deletion and an addition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: String,
    pub before: Option<Content>,
    pub after: Option<Content>,
}

/// Changes in order of path. It applies to any commit whose files equal its `before`s.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patch {
    pub changes: Vec<Change>,
}

impl Change {
    pub fn is_binary(&self) -> bool {
        self.sides().any(|side| side.bytes.contains(&0))
    }

    pub fn sides(&self) -> impl Iterator<Item = &Content> {
        self.before.iter().chain(&self.after)
    }

    /// Lines added plus lines removed.
    pub fn lines(&self) -> usize {
        self.with_diff(|diff| diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal).count())
    }

    pub fn with_diff<T>(&self, read: impl FnOnce(TextDiff<str>) -> T) -> T {
        let [before, after] = [&self.before, &self.after]
            .map(|side| String::from_utf8_lossy(side.as_ref().map_or(&[], |side| &side.bytes)));
        // The search is bounded as git's is: on hard input the diff is still right, only longer than it need be.
        read(TextDiff::from_lines(&*before, &*after))
    }

    fn merged_into(&self, present: Option<Vec<u8>>) -> Option<Change> {
        if present.as_ref() == self.before.as_ref().map(|before| &before.bytes) {
            return Some(self.clone());
        }
        let (before, after, present) = (self.before.as_ref()?, self.after.as_ref()?, present?);
        let text = |bytes| str::from_utf8(bytes).ok();
        let merge = TextMerge::from_lines(text(&before.bytes)?, text(&after.bytes)?, text(&present)?);
        let merged = (!merge.is_conflicted()).then(|| merge.to_string())?;
        Some(Change {
            path: self.path.clone(),
            after: Some(Content { mode: after.mode, bytes: merged.into_bytes() }),
            before: Some(Content { mode: before.mode, bytes: present }),
        })
    }

    fn unified(&self) -> String {
        let name = |prefix: &str, side: &Option<Content>| match side {
            Some(_) => format!("{prefix}/{}", self.path),
            None => "/dev/null".to_owned(),
        };
        let mode = match [&self.before, &self.after].map(|side| side.as_ref().map(|side| side.mode.octal())) {
            [None, Some(new)] => format!("new file mode {new}\n"),
            [Some(old), None] => format!("deleted file mode {old}\n"),
            [Some(old), Some(new)] if old != new => format!("old mode {old}\nnew mode {new}\n"),
            _ => String::new(),
        };
        let (old, new) = (name("a", &self.before), name("b", &self.after));
        let body = match self.is_binary() {
            true => format!("Binary files {old} and {new} differ\n"),
            false => self.with_diff(|diff| diff.unified_diff().header(&old, &new).to_string()),
        };
        format!("diff --git a/{0} b/{0}\n{mode}{body}", self.path)
    }
}

impl Mode {
    /// As git writes it.
    pub fn octal(self) -> &'static str {
        match self {
            Mode::File => "100644",
            Mode::Executable => "100755",
            Mode::Symlink => "120000",
            Mode::Submodule => "160000",
        }
    }
}

impl Patch {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.changes.iter().map(|change| change.path.as_str())
    }

    pub fn digest(&self) -> Digest {
        Digest::of_json(self)
    }

    /// What merging it would do to files that have changed since it was made. None if that would conflict.
    pub fn merged_into(&self, read: impl Fn(&str) -> Option<Vec<u8>>) -> Option<Patch> {
        let changes = self.changes.iter().map(|change| change.merged_into(read(&change.path)));
        Some(Patch { changes: changes.collect::<Option<_>>()? })
    }

    /// A unified diff, for people to read.
    pub fn unified(&self) -> String {
        self.changes.iter().map(Change::unified).collect()
    }
}

fn to_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&STANDARD.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)
}
