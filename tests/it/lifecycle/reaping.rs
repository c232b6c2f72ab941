//! Only work that has landed, and that nobody stands in, is reaped; and even that can be undone.

use std::fs;

use serde_json::Value;

use super::{Tree, ignore};
use crate::harness::{Fleet, assert_mentions, items, text};

fn reason(verdicts: &Value, name: &str) -> String {
    let found = items(verdicts).into_iter().find(|it| it["workspace"] == format!("demo/{name}"));
    found.unwrap()["reason"].as_str().unwrap_or("none").to_owned()
}

#[test]
fn reap_takes_only_what_is_landed_clean_and_unused_and_one_undo_brings_it_all_back() {
    let fleet = Fleet::new();
    ignore(&fleet, ".env\n");
    let [one, two, dirty, occupied, open] =
        ["one", "two", "dirty", "occupied", "open"].map(|it| Tree::landed(&fleet, it));
    let (_empty, unmerged) = (Tree::new(&fleet, "empty"), Tree::new(&fleet, "unmerged"));
    let commit = unmerged.commit("more.txt");
    one.write(".env", "secret");
    one.git("config branch.worktree-one.remote fork");
    dirty.write("new.txt", "");
    let _stranger = fleet.command(&fleet.bin("sleep"), &["600"]).cwd(&occupied.path).start();
    fleet.json(&["spawn", "open", "--", "sh", "-c", "cd /; sleep 600"]);
    let before = [&one, &two].map(Tree::everything);

    let planned = fleet.json(&["reap", "--dry-run"]);
    assert!(
        one.path.exists() && fleet.records(&["--type", "workspace.close_requested"]).is_empty()
    );
    let done = fleet.json(&["reap"]);
    for (name, why) in [
        ("one", "none"),
        ("two", "none"),
        ("dirty", "new.txt"),
        ("occupied", "standing in it"),
        ("open", "session s1"),
        ("empty", "no commit of its own"),
        ("unmerged", &commit[..7]),
    ] {
        assert_mentions(&reason(&planned, name), &[why]);
        assert_mentions(&reason(&done, name), &[why]);
    }
    assert!([&one, &two].iter().all(|it| !it.path.exists() && !it.has_branch()));
    assert!([&dirty, &occupied, &open].iter().all(|it| it.path.exists() && it.has_branch()));
    assert!(items(&fleet.json(&["reap"])).iter().all(|it| it["reaped"] == false));

    assert_eq!(items(&fleet.json(&["undo"])).len(), 2);
    assert_eq!([&one, &two].map(Tree::everything), before);
    assert_eq!(one.git("config branch.worktree-one.remote"), "fork");
    assert_mentions(&fleet.muster(&["undo"]).fails(1), &["nothing to undo"]);
    assert_eq!(two.run("close")["state"], "reaped");
    assert_eq!(dirty.run("close")["state"], "parked");
    assert_eq!(occupied.run("close")["state"], "parked");
    assert_eq!(occupied.row()["state"], "parked", "a listing sweeps nobody's floor away");
}

#[test]
fn a_squash_merge_is_reaped_and_one_with_a_later_commit_is_kept_naming_it() {
    let fleet = Fleet::new();
    let [squashed, continued] = ["squashed", "continued"].map(|name| {
        let tree = Tree::new(&fleet, name);
        ["a", "b"].iter().for_each(|file| drop(tree.commit(&format!("{name}-{file}"))));
        fleet.git(&fleet.repo, &["merge", "--squash", &tree.branch()]);
        fleet.git(&fleet.repo, &["commit", "--message", name]);
        tree
    });
    fleet.commit(&fleet.repo, "advance.txt");
    let later = continued.commit("later.txt");
    assert_mentions(&reason(&fleet.json(&["reap"]), "continued"), &[&later[..7], "later.txt"]);
    assert!(!squashed.has_branch() && continued.path.exists());
}

#[test]
fn a_parked_branch_is_swept_at_a_listing_or_a_fetch_and_an_archived_one_is_not() {
    let fleet = Fleet::new();
    let origin = fleet.root.join("origin");
    fleet.git(&fleet.root, &["clone", "--quiet", "demo", "origin"]);
    fleet.git(&fleet.repo, &["remote", "add", "origin", origin.to_str().unwrap()]);
    fleet.git(&fleet.repo, &["fetch", "--quiet", "origin"]);
    let [listed, fetched, archived] =
        [("listed", "close"), ("fetched", "close"), ("archived", "archive")].map(|(name, verb)| {
            let tree = Tree::new(&fleet, name);
            tree.commit(name);
            tree.run(verb);
            tree
        });
    fleet.git(&origin, &["pull", "--quiet", "origin", &fetched.branch()]);
    fleet.git(&fleet.repo, &["fetch", "--quiet", "origin"]);
    let reaped = fleet.wait_for_record(&["--type", "workspace.reaped"]);
    assert!(reaped["workspace"] == "demo/fetched" && !fetched.has_branch());

    listed.merge();
    archived.merge();
    assert!(listed.row().is_null() && !listed.has_branch());
    assert_eq!(archived.row()["state"], "archived");
    fleet.json(&["undo", "fetched"]);
    assert_eq!(
        (fetched.row()["state"].clone(), fetched.read("fetched")),
        ("live".into(), "fetched".into())
    );
}

#[test]
fn a_commit_made_after_the_question_was_asked_is_checked_for_and_kept() {
    let fleet = Fleet::new();
    fleet.configure("worktree:\n  teardown: touch ~/torn-down\n");
    let tree = Tree::landed(&fleet, "w");
    assert_eq!(reason(&fleet.json(&["reap", "--dry-run"]), "w"), "none");
    let commit = tree.commit("late.txt");
    // As a frontend that still holds the earlier verdict would, or a script.
    let script = r#"{"type": "workspace.reap", "workspaces": ["demo/w"]}"#;
    fleet.muster(&["inject", "-"]).stdin(script).ok();
    let failure = fleet.wait_for_record(&["--type", "workspace.request_failed"]);
    assert_mentions(&failure.to_string(), &[&commit[..7]]);
    assert_eq!(tree.git("rev-parse worktree-w"), commit);
    assert!(!fleet.user_home.join("torn-down").exists());
    assert_mentions(&fleet.muster(&["digest"]).ok(), &["1 failed", "Cannot close demo/w"]);
}

#[test]
fn a_reaped_workspace_does_not_come_back_to_ports_that_another_has_taken() {
    let fleet = Fleet::new();
    let mut ports = 9_000 + (std::process::id() % 900) as u16..10_000;
    let port =
        ports.find(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap();
    fleet.configure(format!("worktree:\n  ports: {{first: {port}, last: {port}, count: 1}}\n"));
    // Another test's child holds a copy of the socket until it has started its program.
    fleet.wait_until("the port is free", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_err()
    });
    let old = Tree::landed(&fleet, "old");
    assert_eq!(old.row()["readiness"]["ports"]["first"], port);
    old.run("reap");
    let new = Tree::new(&fleet, "new");
    fleet.json(&["undo"]);
    assert_eq!(new.row()["readiness"]["ports"]["first"], port);
    assert!(old.row()["state"] == "live" && old.row()["readiness"]["ports"].is_null());
}

#[test]
fn background_work_is_shown_and_blocks_cleanup() {
    let fleet = Fleet::new();
    let tree = Tree::landed(&fleet, "w");
    let agent = fleet.start(&["spawn", "w", "--prompt", "JOBS 1"]);
    agent.wait_for_row("a job", |row| row["background_jobs"] == 1 && row["state"] == "idle");
    assert_mentions(&fleet.muster(&["ls"]).ok(), &["1 background job"]);
    assert_mentions(&reason(&fleet.json(&["reap"]), "w"), &["background work"]);
    assert_mentions(&tree.refusal("close"), &["background work", "--force"]);
    assert_eq!(fleet.json(&["close", "w", "--force"])["state"], "reaped");
}

#[test]
fn parked_work_outlasts_the_temporary_folder_and_any_cleanup() {
    let fleet = Fleet::new();
    let tree = Tree::new(&fleet, "w");
    tree.write("README.md", "edited");
    tree.write("untracked.txt", "new");
    let before = tree.everything();
    let shelf = text(&tree.run("close")["saved"]["folder"]);
    fleet.muster(&["daemon", "stop"]).ok();
    fs::remove_dir_all(fleet.root.join("tmp")).unwrap();
    fs::create_dir(fleet.root.join("tmp")).unwrap();
    fleet.git(&fleet.repo, &["reflog", "expire", "--expire=now", "--all"]);
    fleet.git(&fleet.repo, &["gc", "--quiet", "--prune=now"]);
    fleet.json(&["reap"]);
    tree.run("resume");
    assert_eq!(tree.everything(), before);

    // Even without its shelf, git has all that is not ignored.
    tree.run("close");
    fs::remove_dir_all(shelf).unwrap();
    tree.run("resume");
    assert_eq!(tree.everything().0, before.0);
}
