//! Whether a patch still merges into a commit that has moved on.

use thymus_model::{Change, Content, MAX_PATCH_BYTES, Mode, Patch};

use crate::{Base, Fit, Result};

impl Base {
    /// Whether a three-way merge of the patch into these files is clean. A renamed file counts as a conflict.
    pub(crate) async fn merges(&self, patch: &Patch) -> Result<bool> {
        if self.fit(patch).await? != Fit::Neither {
            return Ok(true);
        }
        for change in &patch.changes {
            let entry = self.tree.get(&change.path);
            if entry.is_some_and(|entry| entry.size > MAX_PATCH_BYTES as u64) {
                return Ok(false);
            }
            let now = self.objects.contents(entry.as_slice()).await?.pop();
            if now != change.before && now != change.after && !self.merges_lines(change, now).await? {
                return Ok(false);
            }
        }
        Ok(self.has_room_for(patch))
    }

    async fn merges_lines(&self, change: &Change, now: Option<Content>) -> Result<bool> {
        let dir = self.objects.temp_dir()?;
        let sides = [("now", &now), ("before", &change.before), ("after", &change.after)];
        for (name, side) in sides {
            let Some(Content { mode: Mode::File | Mode::Executable, bytes }) = side else { return Ok(false) };
            tokio::fs::write(dir.path().join(name), bytes).await?;
        }
        let git = self.objects.git().within(dir.path()).args(["merge-file", "--quiet"]);
        Ok(git.args(sides.map(|(name, _)| name)).output().await?.success)
    }
}
