//! Checkpoints at the end of turns, and what muster's background git may and may not do.

use std::fs;

use serde_json::Value;

use super::{Tree, files, ignore};
use crate::harness::{Fleet, Session, assert_mentions, items};

fn checkpoints(fleet: &Fleet, count: usize) -> Vec<Value> {
    let list = || Some(items(&fleet.json(&["checkpoints", "w"]))).filter(|it| it.len() >= count);
    fleet.wait_for(&format!("{count} checkpoints"), list)
}

/// The scripted agent edits nothing, so the test does while the agent is at work.
fn turn(agent: &Session, tree: &Tree, prompt: &str, edit: impl FnOnce()) {
    let signal = tree.fleet.root.join("go");
    let prompt = agent.send(&format!("{prompt}\nUNTIL {}", signal.display()));
    agent.wait_for_state("working");
    edit();
    fs::write(&signal, "").unwrap();
    agent.wait_for_status(&prompt, "answered");
    fs::remove_file(signal).unwrap();
    wait_for_rest(agent, tree);
}

/// The answer and the agent's coming to rest each bring a look at the files. Returns after both.
fn wait_for_rest(agent: &Session, tree: &Tree) {
    agent.wait_for_state("idle");
    // It queues behind those looks, and has nothing to do.
    tree.fleet.muster(&["unpark", "-w", &tree.name]).fails(1);
}

#[test]
fn each_turn_that_changes_a_file_can_be_seen_restored_and_the_restore_undone() {
    let fleet = Fleet::new();
    ignore(&fleet, ".env\n");
    let tree = Tree::new(&fleet, "w");
    let agent = fleet.start(&["spawn", "w"]);
    assert_mentions(&fleet.muster(&["checkpoints", "w"]).ok(), &["no checkpoint"]);
    let git_side = tree.everything().1;
    turn(&agent, &tree, "write the plan", || tree.write("plan.txt", "step one\n"));
    checkpoints(&fleet, 1);
    agent.ask("just talk");
    wait_for_rest(&agent, &tree);
    turn(&agent, &tree, "carry it out", || {
        tree.write("plan.txt", "step two\n");
        tree.write("code.txt", "done\n");
        assert_mentions(
            &fleet.muster(&["checkpoints", "restore", "1", "w"]).fails(1),
            &["working"],
        );
    });
    let listed = checkpoints(&fleet, 2);
    assert_eq!(listed.len(), 2);
    assert_mentions(&listed[0].to_string(), &["write the plan"]);
    let shown = fleet.muster(&["checkpoints", "show", "2"]).cwd(&tree.path).ok();
    assert_mentions(&shown, &["carry it out", "-step one", "+step two", "+done"]);
    assert_eq!(tree.everything().1, git_side);

    tree.write("by-hand.txt", "mine");
    tree.write(".env", "secret");
    let before = files(&tree.path);
    fleet.arm_fault("workspace.after_errand", "kill");
    fleet.json(&["checkpoints", "restore", "1", "w"]);
    assert_eq!((tree.read("plan.txt"), tree.read(".env")), ("step one\n".into(), "secret".into()));
    assert_eq!((tree.git("status --short"), tree.everything().1), ("?? plan.txt".into(), git_side));
    fleet.json(&["undo"]);
    assert_eq!(files(&tree.path), before);
    assert_mentions(
        &fleet.muster(&["checkpoints", "show", "9", "w"]).fails(1),
        &["no checkpoint 9"],
    );

    // A file that is ignored by now is in no checkpoint, so it is not overwritten.
    tree.write(".gitignore", "plan.txt\n");
    assert_mentions(&fleet.muster(&["checkpoints", "restore", "1", "w"]).fails(1), &["plan.txt"]);
    assert_eq!(tree.read("plan.txt"), "step two\n");
}

#[test]
fn any_agent_gets_checkpoints_for_typed_prompts_and_they_rebuild_a_deleted_folder() {
    for agent in ["codex", "aider"] {
        let fleet = Fleet::with_aider();
        let tree = Tree::new(&fleet, "w");
        let session = fleet.start(&["spawn", "w", "--agent", agent]);
        session.wait_for_state("idle");
        tree.write("made.txt", agent);
        match agent {
            "codex" => {
                session.type_text("SLOW 1");
                session.keys(&["enter"]);
            }
            _ => drop(session.send("SLOW 1")),
        }
        assert_eq!(checkpoints(&fleet, 1)[0]["prompt_text"], "SLOW 1");
        fs::remove_dir_all(&tree.path).unwrap();
        tree.run("resume");
        assert_eq!(
            (tree.read("made.txt"), tree.git("status --short")),
            (agent.into(), "?? made.txt".into())
        );
    }
}

#[test]
fn a_long_rebase_never_meets_a_lock_of_musters() {
    let fleet = Fleet::new();
    let tree = Tree::new(&fleet, "w");
    let commits = "i=0; while [ $i -lt 50 ]; do i=$((i+1)); echo $i > f$i; git add f$i; git commit -qm $i; done";
    fleet.command(&fleet.bin("sh"), &["-c", commits]).cwd(&tree.path).ok();
    fleet.commit(&fleet.repo, "newer.txt");
    let agent = fleet.start(&["spawn", "w"]);
    // Each step waits for a turn to end, so its checkpoint runs during the next steps.
    let step =
        "case $(git rev-list --count HEAD) in *[05]) muster send w --text x --wait answered;; esac";
    agent.wait_for_state("idle");
    let rebase = fleet
        .command(&fleet.bin("git"), &["rebase", "main", "--exec", step])
        .cwd(&tree.path)
        .start();
    fleet.wait_until("the rebase has ended", || {
        fleet.json(&["reap", "--dry-run"]);
        tree.row()["last_commit"]["id"] == tree.git("rev-parse HEAD")
            && tree.git("rev-list --count worktree-w") == "52"
    });
    assert!(!rebase.finish().exited_with(0).stderr.contains("index.lock"));
    assert!(checkpoints(&fleet, 2).len() > 1);
}

#[test]
fn idle_workspaces_start_no_git() {
    let fleet = Fleet::new();
    let calls = fleet.note_git_calls();
    let (live, parked) = (Tree::new(&fleet, "w"), Tree::new(&fleet, "parked"));
    parked.commit("unmerged.txt");
    parked.run("close");
    let agent = fleet.start(&["spawn", "w"]);
    turn(&agent, &live, "edit", || live.write("a.txt", ""));
    checkpoints(&fleet, 1);
    // A listing returns once the edit has been measured.
    live.row();

    // Time passes, and the daemon is kept awake, while an agent elsewhere takes its turns.
    let busy = fleet.start(&["new", "--scratch"]);
    let git_calls_during_a_turn = || {
        fs::write(&calls, "").unwrap();
        let prompt = busy.send("SLOW 3");
        busy.wait_for_status(&prompt, "answered");
        fs::read_to_string(&calls).unwrap()
    };
    // The first lets what followed from the edit come to its end.
    git_calls_during_a_turn();
    assert_eq!(git_calls_during_a_turn(), "");
    live.write("b.txt", "");
    fleet.wait_until("listing an edit counts as a call", || {
        live.row();
        !fs::read_to_string(&calls).unwrap().is_empty()
    });
}

#[test]
fn going_back_past_an_ignore_rule_and_forward_again_deletes_no_ignored_file() {
    let fleet = Fleet::new();
    let tree = Tree::new(&fleet, "w");
    let agent = fleet.start(&["spawn", "w"]);
    turn(&agent, &tree, "begin", || tree.write("out/plan.txt", "plan"));
    checkpoints(&fleet, 1);
    turn(&agent, &tree, "configure", || {
        tree.write(".gitignore", ".env\n");
        tree.write("app/.gitignore", "data/\n");
        tree.write(".env", "secret");
        tree.write("app/data/db", "rows");
    });
    checkpoints(&fleet, 2);
    let before = files(&tree.path);
    for way_forward in [&["undo"][..], &["checkpoints", "restore", "2", "w"]] {
        fleet.json(&["checkpoints", "restore", "1", "w"]);
        assert!(!tree.path.join(".gitignore").exists());
        fleet.json(way_forward);
        assert_eq!(files(&tree.path), before);
    }

    // Nor does a folder take an ignored file's place.
    fs::remove_dir_all(tree.path.join("out")).unwrap();
    tree.write(".gitignore", ".env\nout\n");
    tree.write("out", "mine");
    assert_mentions(&fleet.muster(&["checkpoints", "restore", "1", "w"]).fails(1), &["out"]);
    assert_eq!(tree.read("out"), "mine");
}
