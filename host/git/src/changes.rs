//! What the tracked branch has gained.

use crate::{Commit, Mirror, Result};

impl Mirror {
    /// The repo's paths that differ between two commits.
    pub async fn changed_paths(&self, from: &Commit, to: &Commit) -> Result<Vec<String>> {
        let list = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", from.as_str(), to.as_str()];
        let listed = self.objects.git().args(list).text().await?;
        let inside = listed.split_terminator('\0').filter_map(|path| path.strip_prefix(self.remote.prefix()));
        Ok(inside.map(str::to_owned).collect())
    }
}
