//! `park` and `unpark`, and what they refuse.

use super::Tree;
use crate::harness::{Fleet, assert_mentions};

#[test]
fn park_makes_one_commit_and_unpark_gives_back_what_was_staged_and_what_was_not() {
    let fleet = Fleet::new();
    let tree = Tree::new(&fleet, "w");
    let muster = |args: &[&str]| fleet.muster(args).cwd(&tree.path);
    assert_mentions(&muster(&["park"]).ok(), &["nothing to park"]);
    tree.write("staged.txt", "one");
    tree.git("add staged.txt");
    tree.write("staged.txt", "two");
    tree.write("untracked.txt", "new");
    std::fs::remove_file(tree.path.join("README.md")).unwrap();
    let before = tree.everything();

    fleet.arm_fault("workspace.after_errand", "kill");
    muster(&["park", "half done; $(x)"]).ok();
    assert_eq!(tree.git("log --format=%s"), "wip: half done; $(x)\nREADME.md");
    assert_eq!(tree.git("status --short") + &tree.git("stash list"), "");
    tree.write("second.txt", "");
    muster(&["park"]).ok();

    // A repeat after a crash must not rewind the first commit too.
    fleet.arm_fault("workspace.after_errand", "kill");
    muster(&["unpark"]).ok();
    assert_eq!(tree.git("status --short"), "?? second.txt");
    std::fs::remove_file(tree.path.join("second.txt")).unwrap();
    muster(&["unpark"]).ok();
    assert_eq!(tree.everything(), before);
}

#[test]
fn neither_touches_a_commit_that_is_not_its_own_to_touch() {
    let fleet = Fleet::new();
    let tree = Tree::new(&fleet, "w");
    let refusal = |verb| fleet.muster(&[verb, "--workspace", "w"]).fails(1);
    assert_mentions(&refusal("unpark"), &["not one that muster parked"]);
    tree.commit("wip: by hand");
    assert_mentions(&refusal("unpark"), &["not one that muster parked"]);

    tree.write("a.txt", "");
    let parked = fleet.json(&["park", "--workspace", "w"])["commit"].clone();
    tree.git("update-ref refs/remotes/origin/w HEAD");
    assert_mentions(&refusal("unpark"), &["pushed", "git reset --mixed HEAD^"]);
    tree.git("init --quiet nested");
    assert_mentions(&refusal("park"), &["repository nested"]);
    tree.git("switch --detach");
    assert_mentions(&refusal("park"), &["detached"]);
    assert_mentions(&refusal("unpark"), &["detached"]);
    assert_eq!(tree.git("rev-parse HEAD"), parked);
}

#[test]
fn parking_on_main_works_and_warns() {
    let fleet = Fleet::new();
    std::fs::write(fleet.repo.join("draft.txt"), "").unwrap();
    assert_mentions(&fleet.muster(&["park"]).run().exited_with(0).stderr, &["Warning", "main"]);
    fleet.muster(&["unpark"]).ok();
    assert_eq!(fleet.git(&fleet.repo, &["status", "--short"]), "?? draft.txt");
}
