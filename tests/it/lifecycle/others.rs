//! Worktrees that come from elsewhere than `new`, and agents that share a checkout.

use std::path::PathBuf;

use serde_json::json;

use super::Tree;
use crate::harness::{Fleet, assert_mentions, items, text};

#[test]
fn child_prints_only_the_path_of_a_worktree_that_knows_its_parent() {
    let fleet = Fleet::new();
    let (parent, other) = (Tree::new(&fleet, "task"), fleet.repository("other"));
    let child = || fleet.muster(&["child", other.to_str().unwrap()]).cwd(&parent.path);
    let path = fleet.home.join("worktrees/other/task");
    assert_eq!(child().ok(), format!("{}\n", path.display()));
    assert_eq!(fleet.git(&path, &["branch", "--show-current"]), "worktree-task");
    assert_eq!(fleet.workspaces()[1]["parent"], "demo/task");
    assert_mentions(&child().fails(1), &["already exists"]);
    assert_mentions(&parent.refusal("resume"), &["demo/task", "other/task"]);
}

#[test]
fn adopted_worktrees_close_and_resume_in_place_even_inside_the_main_checkout() {
    let fleet = Fleet::new();
    for (branch, path) in [("hotfix", "../hotfix"), ("inner", ".claude/worktrees/inner")] {
        fleet.git(&fleet.repo, &["worktree", "add", "-b", branch, path]);
    }
    let adopted = items(&fleet.json(&["adopt", "--all"]));
    assert_eq!(items(&fleet.json(&["adopt", "--all"])).len(), 2);
    assert_eq!(fleet.workspaces().len(), 2);
    for workspace in adopted {
        let (name, path) = (text(&workspace["workspace"]), PathBuf::from(text(&workspace["path"])));
        let tree = Tree { fleet: &fleet, name, path };
        tree.write("draft.txt", "mine");
        let shelf = PathBuf::from(text(&tree.survives_a_close()["saved"]["folder"]));
        assert!(!shelf.starts_with(fleet.repo.join(".claude")));
    }
}

#[test]
fn claude_codes_worktree_hooks_make_and_close_a_workspace() {
    let fleet = Fleet::new();
    let hook =
        |payload: serde_json::Value| fleet.muster(&["worktree-hook"]).stdin(payload.to_string());
    let create = json!({"hook_event_name": "WorktreeCreate", "cwd": fleet.repo, "name": "fix/it", "session_id": "abc"});
    let tree =
        Tree { fleet: &fleet, name: "fix-it".into(), path: hook(create).ok().trim_end().into() };
    tree.write("draft.txt", "mine");
    let remove = |path| hook(json!({"hook_event_name": "WorktreeRemove", "worktree_path": path}));
    remove(&tree.path).cwd(&tree.path).ok();
    assert!(!tree.path.exists() && tree.row()["agent"] == "claude");
    assert_mentions(&remove(&fleet.repo).fails(1), &["not one of muster's"]);
    assert_mentions(&hook(json!({"hook_event_name": "Stop"})).fails(2), &["Hint"]);
    assert!(tree.run("resume")["session"].is_string() && tree.read("draft.txt") == "mine");
}

#[test]
fn a_second_agent_in_one_checkout_needs_confirming() {
    let fleet = Fleet::new();
    fleet.json(&["new", "first", "--here"]);
    for again in [&["new", "second", "--here"][..], &["spawn", "first"]] {
        assert_mentions(&fleet.muster(again).fails(1), &["already works in", "--yes"]);
    }
    fleet.json(&["spawn", "first", "--shell"]);
    fleet.json(&["new", "--here", "--yes"]);
    assert_eq!(fleet.sessions().len(), 3);
    assert_eq!(fleet.muster(&["agent", "default"]).ok(), "claude\n");
}
