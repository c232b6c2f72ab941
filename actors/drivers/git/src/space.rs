//! The room that muster takes up inside a repository.

use std::path::{Path, PathBuf};

use crate::checkout::SHELVES;
use crate::{Git, Result};

/// Counts only objects that no branch, tag or remote reaches.
#[derive(Debug, PartialEq, Eq)]
pub struct PrivateSpace {
    pub checkpoint_bytes: u64,
    /// What the other private refs add to that.
    pub saved_bytes: u64,
    /// The folder with git's records of the removed worktrees.
    pub shelves: PathBuf,
}

impl Git {
    pub fn private_space(&self, root: &Path) -> Result<PrivateSpace> {
        let bytes = |refs| {
            let own = ["rev-list", "--objects", "--disk-usage", refs];
            let others = ["--not", "--branches", "--tags", "--remotes"];
            let said = self.plumbing(root).text(&[own, others].concat());
            said.map(|number| number.parse::<u64>().unwrap_or_default())
        };
        let checkpoint_bytes = bytes("--glob=refs/muster/*/checkpoints/*")?;
        let saved_bytes = bytes("--glob=refs/muster/*/*")?.saturating_sub(checkpoint_bytes);
        let shelves = self.common_dir(root)?.join(SHELVES);
        Ok(PrivateSpace { checkpoint_bytes, saved_bytes, shelves })
    }
}
