//! A new worktree is ready to run: variables, links, scripts, copies, ports, set-up and pictures.

mod approval;
mod chores;
mod files;
mod pictures;
mod variables;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::files::{read, write};
use crate::harness::{Fleet, text};

pub fn row(fleet: &Fleet, name: &str) -> Value {
    let is_it = |row: &Value| text(&row["workspace"]).ends_with(&format!("/{name}"));
    fleet.workspaces().into_iter().find(is_it).unwrap()
}

/// What a shell line prints in a session of the workspace.
#[track_caller]
fn printed(fleet: &Fleet, workspace: &str, line: &str) -> String {
    let out = fleet.root.join("printed");
    let _ = fs::remove_file(&out);
    let script = format!("({line}) > '{}' 2>&1; echo END >> '{0}'", out.display());
    fleet.json(&["spawn", workspace, "--", "sh", "-c", &script]);
    let whole = || Some(fs::read_to_string(&out).ok()?.strip_suffix("END\n")?.trim().to_owned());
    fleet.wait_for(line, whole)
}

/// Returns once the set-up of a workspace has succeeded.
#[track_caller]
fn wait_for_setup(fleet: &Fleet, name: &str) {
    fleet.wait_until("set-up ends", || {
        row(fleet, name)["sessions"].as_array().unwrap().iter().all(|it| it["chore"].is_null())
    });
}
