//! What muster adds to git on a large repository.

use muster_git::{Checkout, Git};

use crate::Result;
use crate::rounds::{medians, timed};
use crate::sandbox::Sandbox;
use crate::table::{Row, Unit};

const FILES: usize = 20_000;
const WORKTREES: usize = 9;
const CHECKPOINTS: usize = 61;

pub fn rows() -> Result<Vec<Row>> {
    let sandbox = Sandbox::new()?;
    let root = sandbox.repository(FILES)?;
    sandbox.run("muster daemon start")?;
    let mut made = 0;
    let [new, add] = medians(WORKTREES, [true, false], |is_muster| {
        let line = match is_muster {
            true => format!("muster new w{made} --no-agent"),
            false => format!("git worktree add -b plain{made} ../plain/{made}"),
        };
        made += 1;
        // Neither side should wait for the other's files to reach the disk.
        rustix::fs::sync();
        timed(|| sandbox.run_in(&root, &line))
    })?;

    // The call that the daemon makes at the end of a turn.
    let (git, path) = (Git::new(sandbox.environment()), sandbox.worktree("w0"));
    let checkout = Checkout { git: &git, root: &root, path: &path, branch: None, key: "bench" };
    let (mut latest, mut edits) = (None, 0);
    let [checkpoint, status] = medians(CHECKPOINTS, [true, false], |is_muster| {
        edits += 1;
        std::fs::write(path.join("part0/module0/file0"), format!("edit {edits}\n"))?;
        if !is_muster {
            return timed(|| sandbox.run_in(&path, "git status"));
        }
        timed(|| {
            latest = Some(checkout.checkpoint(latest.as_ref(), None)?.ok_or("an edit was missed")?);
            Ok(())
        })
    })?;
    let row = |work, time, baseline| Row::new(work, Unit::Seconds, time, baseline);
    Ok(vec![
        row("`new --no-agent`, 20,000 files", new, ("`git worktree add`", add)).at_most(1.3),
        row("A checkpoint after one edit", checkpoint, ("`git status`", status)).at_most(3.0),
    ])
}
