//! Remembers which parked branches had not landed, so that a listing asks git only after a move.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use muster_events::{State, Workspace, WorkspaceId};
use muster_git::{BranchMemo, MergedPull, Standing};

use super::removal;
use crate::shared::git;

#[derive(Default)]
pub struct Standings {
    /// With all that the answer depended on: the repository's branches, and the merged pull requests.
    unlanded: Mutex<BTreeMap<WorkspaceId, (blake3::Hash, Vec<MergedPull>)>>,
    branches: BranchMemo<blake3::Hash>,
}

impl Standings {
    /// Those whose branch has landed. Blocks.
    pub(super) fn landed<'a>(
        &self,
        state: &State,
        parked: impl Iterator<Item = &'a Arc<Workspace>>,
    ) -> Vec<&'a Arc<Workspace>> {
        let mut unlanded = self.unlanded.lock().unwrap_or_else(PoisonError::into_inner);
        unlanded.retain(|id, _| state.workspaces.contains_key(id));
        let (git, mut tips) = (git(), BTreeMap::new());
        let mut has_landed = |it: &Workspace| {
            let (root, branch) =
                (&state.repositories.get(it.id.repository())?.path, it.site.branch.as_ref()?);
            let ask = || git.branch_tips(root).map(|tips| blake3::hash(tips.as_bytes()));
            let digest = || self.branches.get(&git, root, ask).ok();
            let facts =
                ((*tips.entry(root).or_insert_with(digest))?, removal::merged_pulls(state, it));
            if unlanded.get(&it.id) == Some(&facts) {
                return None;
            }
            let standing = git.standing(root, branch, it.site.base.as_deref(), &facts.1).ok()?;
            if standing != Standing::Landed {
                unlanded.insert(it.id.clone(), facts);
            }
            Some(standing == Standing::Landed)
        };
        parked.filter(|it| has_landed(it) == Some(true)).collect()
    }
}
