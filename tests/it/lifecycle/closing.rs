//! A close removes the checkout and loses nothing, whatever state git is in.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{Tree, failing_hooks, files, ignore};
use crate::harness::{Fleet, assert_mentions, text};

#[test]
fn a_new_branch_with_only_new_files_is_parked_even_when_git_is_told_to_hide_them() {
    let fleet = Fleet::new();
    fleet.git(&fleet.repo, &["config", "status.showUntrackedFiles", "no"]);
    let tree = Tree::new(&fleet, "w");
    tree.write("notes/new.txt", "only here");
    tree.run("close");
    assert!(!tree.path.exists());
    assert_eq!(fleet.git(&fleet.repo, &["show", "worktree-w:notes/new.txt"]), "only here");
    assert_eq!(fleet.git(&fleet.repo, &["worktree", "list"]).lines().count(), 1);
    assert_eq!(tree.row()["last_commit"]["subject"], "wip: saved on close");
    assert_mentions(&fleet.muster(&["ls"]).ok(), &["demo/w", "parked", "wip: saved on close"]);
    assert_mentions(&tree.refusal("spawn"), &["parked", "muster resume"]);

    tree.run("resume");
    assert_eq!(tree.git("status --short --untracked-files=all"), "?? notes/new.txt");
}

#[test]
fn failing_hooks_a_missing_identity_and_forced_signing_do_not_stop_the_save() {
    let fleet = Fleet::new();
    let tree = Tree::new(&fleet, "w");
    tree.write("README.md", "edited");
    let hooks = failing_hooks(&fleet);
    let config = format!(
        "[core]\nhooksPath = {}\n[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n",
        hooks.display()
    );
    fs::write(fleet.user_home.join(".gitconfig"), config).unwrap();
    let before = tree.everything();
    assert!(tree.run("close")["saved"]["commit"].is_string() && !tree.path.exists());
    tree.run("resume");
    assert_eq!(tree.everything(), before);
}

#[test]
fn commits_on_a_detached_head_stay_on_a_ref() {
    let fleet = Fleet::new();
    let tree = Tree::new(&fleet, "w");
    tree.git("switch --detach");
    let left_behind = tree.commit("first.txt");
    tree.git("switch --detach HEAD^");
    tree.commit("second.txt");
    tree.write("second.txt", "edited");
    assert_eq!(tree.survives_a_close()["saved"]["off_branch"], "its HEAD is detached");
    assert_mentions(
        &tree.git(&format!("for-each-ref --contains {left_behind}")),
        &["refs/muster/"],
    );
}

#[test]
fn what_git_cannot_hold_comes_back_exactly_and_only_build_caches_go() {
    let fleet = Fleet::new();
    ignore(&fleet, ".env\nnode_modules\ntarget/\ndata/\n");
    fleet.git(&fleet.repo, &["config", "core.autocrlf", "input"]);
    let tree = Tree::new(&fleet, "w");
    tree.commit("local.conf");
    tree.git("update-index --assume-unchanged local.conf");
    for file in [".env", "data/db.sqlite", "local.conf", "dos.txt", "nested/file"] {
        tree.write(file, b"\xff line\r\n");
    }
    fs::set_permissions(tree.path.join(".env"), Permissions::from_mode(0o600)).unwrap();
    fs::create_dir(tree.path.join("empty")).unwrap();
    fs::create_dir_all(fleet.root.join("shared/package")).unwrap();
    symlink(fleet.root.join("shared"), tree.path.join("node_modules")).unwrap();
    tree.git("init --quiet nested");
    let closed = tree.survives_a_close();
    assert_mentions(&closed["saved"]["set_aside"].to_string(), &[".env", "data/"]);
    assert!(fleet.root.join("shared/package").exists() && tree.path.join("nested/.git").exists());

    tree.write("target/CACHEDIR.TAG", "");
    tree.write("web/node_modules/left-pad/index.js", "");
    let shelf = files(text(&tree.run("close")["saved"]["folder"]).as_ref());
    let names = format!("{:?}", shelf.keys());
    assert!(!["target", "left-pad", "README"].iter().any(|it| names.contains(it)), "{names}");
    assert!(!fleet.git(&fleet.repo, &["log", "--all", "--name-only"]).contains(".env"));
}

#[test]
fn a_close_in_the_middle_of_a_git_operation_is_refused_before_any_session_ends() {
    let fleet = Fleet::new();
    let tree = Tree::new(&fleet, "w");
    tree.write("clash", "mine");
    tree.git("add clash");
    tree.git("commit --message Mine");
    fleet.commit(&fleet.repo, "clash");
    let shell = fleet.start(&["spawn", "w", "--shell"]);
    for (operation, argument, end) in [
        ("merge", "main", "--abort"),
        ("rebase", "main", "--abort"),
        ("cherry-pick", "main", "--abort"),
        ("revert", "main", "--abort"),
        ("bisect", "start", "reset"),
    ] {
        tree.try_git(&format!("{operation} {argument}"));
        let before = tree.everything();
        for verb in ["close", "archive"] {
            assert_mentions(&tree.refusal(verb), &[operation, "in progress", "Hint"]);
        }
        assert_mentions(&fleet.muster(&["park"]).cwd(&tree.path).fails(1), &["in progress"]);
        assert_eq!(tree.everything(), before);
        tree.git(&format!("{operation} {end}"));
    }
    tree.git("worktree lock .");
    assert_mentions(&tree.refusal("close"), &["locked"]);
    assert!(shell.row()["pid"].is_number());
}

#[test]
fn a_submodule_goes_with_its_worktree_and_a_commit_that_only_it_has_is_saved() {
    let fleet = Fleet::new();
    let library = fleet.repository("library");
    fleet.git(&fleet.repo, &["submodule", "add", library.to_str().unwrap(), "lib"]);
    fleet.git(&fleet.repo, &["commit", "--message", "Add the library"]);
    let tree = Tree::new(&fleet, "w");
    tree.git("submodule update --init");
    assert!(tree.run("archive")["saved"]["off_branch"].is_null() && !tree.path.exists());

    tree.run("resume");
    let only_here = fleet.commit(&tree.path.join("lib"), "inner.txt");
    tree.git("commit --all --message Bump");
    tree.merge();
    assert_mentions(&fleet.muster(&["reap"]).ok(), &["kept", "submodule lib"]);
    assert_mentions(
        &fleet.muster(&["archive", "w"]).ok(),
        &["submodule lib has an unpushed commit"],
    );
    assert!(!tree.path.exists());
    fleet.json(&["undo"]);
    assert_eq!(tree.git("-C lib rev-parse HEAD"), only_here);
    assert_eq!(tree.git("status --short"), "");
}

#[test]
fn the_main_checkout_and_a_scratch_folder_are_never_removed() {
    let fleet = Fleet::new();
    fleet.git(&fleet.repo, &["switch", "--create", "feature"]);
    fleet.commit(&fleet.repo, "feature.txt");
    fleet.git(&fleet.repo, &["branch", "--force", "main"]);
    fs::write(fleet.repo.join("draft.txt"), "unsaved").unwrap();
    fleet.json(&["new", "mine", "--here", "--no-agent"]);
    let scratch = text(&fleet.json(&["new", "idea", "--scratch", "--no-agent"])["path"]);
    let look =
        || (files(&fleet.repo), fleet.git(&fleet.repo, &["status", "--branch", "--porcelain=v2"]));
    let before = look();
    for verb in ["reap", "close", "reap", "resume", "archive", "reap"] {
        fleet.json(&[verb, "mine"]);
        fleet.json(&[verb, "idea"]);
        assert_eq!(fleet.workspaces().len(), 2);
    }
    assert_mentions(&fleet.muster(&["adopt"]).fails(1), &["main checkout"]);
    assert_eq!(look(), before);
    assert!(fs::exists(scratch).unwrap());
}

#[test]
fn a_branch_that_moved_on_or_is_in_use_while_parked_is_respected() {
    let fleet = Fleet::new();
    let tree = Tree::new(&fleet, "w");
    tree.write("draft.txt", "first");
    tree.run("close");
    fleet.git(&fleet.repo, &["switch", "worktree-w"]);
    assert_mentions(&tree.refusal("resume"), &["checked out in", "Hint"]);
    assert_eq!(tree.row()["state"], "parked");
    let tip = fleet.commit(&fleet.repo, "draft.txt");
    fleet.git(&fleet.repo, &["switch", "main"]);
    tree.run("resume");
    assert_eq!((tree.git("rev-parse HEAD"), tree.git("status --short")), (tip, String::new()));
    assert_eq!(tree.read("draft.txt"), "draft.txt");
}

#[test]
fn a_folder_that_is_deleted_moved_or_disowned_is_noticed_and_rebuilt() {
    let fleet = Fleet::new();
    let tree = Tree::new(&fleet, "w");
    tree.commit("kept.txt");
    let (before, elsewhere) = (tree.everything(), fleet.root.join("elsewhere"));
    let losses: [&dyn Fn(); 5] = [
        &|| fs::remove_dir_all(&tree.path).unwrap(),
        &|| {
            fs::remove_dir_all(&tree.path).unwrap();
            fleet.git(&fleet.repo, &["worktree", "prune"]);
        },
        &|| drop(tree.git(&format!("worktree move . {}", elsewhere.display()))),
        &|| fs::rename(&tree.path, &elsewhere).unwrap(),
        &|| fs::remove_dir_all(fleet.repo.join(".git/worktrees")).unwrap(),
    ];
    for (count, lose) in losses.into_iter().enumerate() {
        lose();
        // Nobody has to ask.
        let noticed = || fleet.records(&["--type", "workspace.folder_changed"]).len() > count;
        fleet.wait_until("the loss is logged", || tree.path.exists() || noticed());
        assert_eq!(tree.row()["missing"], true, "{count}");
        tree.run("resume");
        assert_eq!(
            (tree.everything(), tree.git("status --short")),
            (before.clone(), String::new())
        );
        assert_eq!(tree.row()["missing"], false);
    }
    assert!(elsewhere.join("kept.txt").exists());
    assert!(tree.path.with_file_name("w.stray-1/kept.txt").exists());

    fs::remove_dir_all(&tree.path).unwrap();
    assert_eq!(tree.run("close")["state"], "parked");
}

#[test]
fn resume_starts_the_recorded_agent_on_its_conversation_or_says_that_it_is_gone() {
    for (agent, other) in [("claude", "codex"), ("codex", "claude")] {
        let fleet = Fleet::new();
        let first = fleet.start(&["new", "w", "--agent", agent]);
        first.ask("remember this");
        let conversation = first
            .wait_for_row("a conversation", |row| row["conversation"].is_string())["conversation"]
            .clone();
        assert_eq!(fleet.json(&["close", "w"])["agent"], agent);
        assert!(fleet.sessions().is_empty());
        fleet.configure(format!("setup:\n  default_agent: {other}\n"));

        let resumed = fleet.json(&["resume", "w"]);
        let row = fleet.session(&resumed).wait_for_state("idle");
        assert_eq!((&row["agent"], &row["conversation"]), (&agent.into(), &conversation));
        assert_eq!(resumed["conversation_lost"], false);
        let arguments = fleet.session(&resumed).witnessed("start").pop().unwrap().to_string();
        assert_mentions(&arguments, &["resume", &text(&conversation)]);

        fleet.json(&["close", "w"]);
        fs::remove_dir_all(fleet.user_home.join(format!(".{agent}"))).unwrap();
        assert_mentions(&fleet.muster(&["undo"]).ok(), &["could not be found"]);
        assert_ne!(fleet.sessions()[0]["conversation"], conversation);
    }
}

#[test]
fn closing_the_last_session_follows_on_close_and_a_crash_closes_nothing() {
    let fleet = Fleet::new();
    let tree = Tree::new(&fleet, "w");
    let close_a_shell = || {
        let id = text(&fleet.json(&["spawn", "w", "--shell"])["session"]);
        fleet.muster(&["stop", &id, "--close"]).ok()
    };
    assert_mentions(&close_a_shell(), &["muster close demo/w"]);
    fleet.configure("worktree:\n  on_close: keep\n");
    assert!(!close_a_shell().contains("muster close") && tree.path.exists());

    fleet.configure("worktree:\n  on_close: park\n");
    let crashed = fleet.start(&["spawn", "w", "--prompt", "CRASH"]);
    crashed.wait_for_state("failed");
    close_a_shell();
    assert_eq!(tree.row()["state"], "live");
    assert_mentions(&fleet.muster(&["stop", "w", "--close"]).ok(), &["parked"]);
    assert!(!tree.path.exists());
}
