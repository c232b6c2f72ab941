use std::fs;
use std::path::PathBuf;

use muster_events::Checkpoint;
use muster_events::limits::CHECKPOINTS_MAX;

use crate::testing::Sandbox;
use crate::{Checkout, Error};

struct Story {
    sandbox: Sandbox,
    root: PathBuf,
    path: PathBuf,
}

impl Story {
    fn new() -> Self {
        Self::within(Sandbox::new())
    }

    /// A worktree on `work`, whose one commit has landed.
    fn within(sandbox: Sandbox) -> Self {
        let (root, path) = (sandbox.repository("api"), sandbox.dir.join("w"));
        sandbox.run(&root, &["worktree", "add", "-b", "work", "../w"]);
        sandbox.commit(&path, ".gitignore", ".env\n");
        sandbox.run(&root, &["merge", "work"]);
        Self { sandbox, root, path }
    }

    fn checkout(&self) -> Checkout<'_> {
        let Self { sandbox, root, path } = self;
        Checkout { git: &sandbox.git, root, path, branch: Some("work"), key: "w-1" }
    }
}

#[test]
fn only_what_was_reaped_is_ever_discarded_and_then_all_of_it() {
    let story = Story::new();
    let checkout = story.checkout();
    fs::write(story.path.join(".env"), "secret").unwrap();
    let shelf = checkout.remove(|_| {}).unwrap().folder;
    checkout.discard().unwrap();
    assert!(shelf.join(".env").exists());

    checkout.delete_branch(checkout.judge(None, &[]).unwrap().unwrap()).unwrap();
    checkout.discard().unwrap();
    assert!(!shelf.exists() && !story.root.join(".git/muster-saved/w-1").exists());
    assert_eq!(
        story.sandbox.run(&story.root, &["for-each-ref", "--format=%(refname)"]),
        "refs/heads/trunk"
    );
}

#[test]
fn uncommitted_work_keeps_the_branch_and_comes_back_however_refs_are_stored() {
    for story in Sandbox::for_each_ref_format().map(Story::within) {
        let checkout = story.checkout();
        fs::write(story.path.join("new"), "mine").unwrap();
        let saved = checkout.remove(|_| {}).unwrap();
        assert!(checkout.judge(None, &[]).unwrap().is_err());
        assert_eq!(checkout.git.shelved(&saved.folder).unwrap().branch.as_deref(), Some("work"));
        checkout.rebuild(None, |_| {}).unwrap();
        assert_eq!(story.sandbox.run(&story.path, &["status", "-sb"]), "## work\n?? new");
    }
}

#[test]
fn changes_keep_the_branch_even_if_parking_them_never_happens() {
    let story = Story::new();
    fs::write(story.path.join("new"), "mine").unwrap();
    let is_kept = || story.checkout().judge(None, &[]).unwrap().is_err();
    let judge = |step: &str| assert!(step != "shelved" || is_kept());
    let saved = story.checkout().remove(judge).unwrap();
    assert_eq!((saved.commit.is_some(), saved.off_branch), (true, None));
}

#[test]
fn a_pruned_worktree_is_rebuilt_once_no_other_has_its_branch() {
    for story in Sandbox::for_each_ref_format().map(Story::within) {
        let Story { sandbox, root, path } = &story;
        fs::remove_dir_all(path).unwrap();
        sandbox.run(root, &["worktree", "prune"]);
        sandbox.run(root, &["switch", "work"]);
        assert!(matches!(story.checkout().rebuild(None, |_| {}), Err(Error::CheckedOut { .. })));
        sandbox.run(root, &["switch", "trunk"]);
        story.checkout().rebuild(None, |_| {}).unwrap();
        assert_eq!(sandbox.run(path, &["status", "-sb"]), "## work");
    }
}

#[test]
fn a_worktree_stays_while_a_revert_is_under_way() {
    for story in Sandbox::for_each_ref_format().map(Story::within) {
        story.sandbox.run(&story.path, &["revert", "--no-commit", "HEAD"]);
        assert!(matches!(story.checkout().remove(|_| {}), Err(Error::InProgress("revert"))));
    }
}

#[test]
fn a_commit_or_an_edit_that_comes_after_the_save_is_not_lost() {
    let story = Story::new();
    let Story { sandbox, path, .. } = &story;
    let commit = |step: &str| drop((step == "saved").then(|| sandbox.commit(path, "late", "1")));
    assert!(matches!(story.checkout().remove(commit), Err(Error::ChangedMeanwhile)));
    assert_eq!(sandbox.run(path, &["log", "-1", "--format=%s"]), "Write late");

    let edit = |step: &str| drop((step == "saved").then(|| fs::write(path.join("late"), "later")));
    story.checkout().remove(edit).unwrap();
    story.checkout().rebuild(None, |_| {}).unwrap();
    assert_eq!(fs::read_to_string(path.join("late")).unwrap(), "later");
}

#[test]
fn a_change_that_only_the_index_has_keeps_the_branch() {
    let story = Story::new();
    fs::write(story.path.join("file.txt"), "staged").unwrap();
    story.sandbox.run(&story.path, &["add", "file.txt"]);
    fs::write(story.path.join("file.txt"), "one\n").unwrap();
    story.checkout().remove(|_| {}).unwrap();
    assert_eq!(story.checkout().judge(None, &[]).unwrap().unwrap_err(), "it has staged changes");
}

#[test]
fn a_file_that_was_taken_out_of_git_survives_its_branch_moving_on() {
    let story = Story::new();
    let Story { sandbox, root, path } = &story;
    fs::write(path.join(".env"), "secret").unwrap();
    for line in ["add --force .env", "commit --message Oops", "rm --cached .env"] {
        sandbox.run(path, &line.split(' ').collect::<Vec<_>>());
    }
    story.checkout().remove(|_| {}).unwrap();
    let next = sandbox.run(root, &["commit-tree", "-p", "work", "-m", "Next", "work^{tree}"]);
    sandbox.run(root, &["branch", "--force", "work", &next]);
    story.checkout().rebuild(None, |_| {}).unwrap();
    assert_eq!(fs::read_to_string(path.join(".env")).unwrap(), "secret");
}

#[test]
fn the_remote_that_was_added_for_a_branch_goes_with_the_last_that_has_it() {
    for (user, left) in [(None, ""), (Some("branch.trunk.remote"), "muster-work")] {
        let story = Story::new();
        let (checkout, git) = (story.checkout(), |args| story.sandbox.run(&story.root, args));
        story.sandbox.git.track(&story.root, "work", "../fork", "theirs").unwrap();
        if let Some(key) = user {
            story.sandbox.run(&story.root, &["config", key, "muster-work"]);
        }
        checkout.remove(|_| {}).unwrap();
        checkout.delete_branch(checkout.judge(None, &[]).unwrap().unwrap()).unwrap();
        assert_eq!(git(&["remote"]), "muster-work");
        checkout.discard().unwrap();
        assert_eq!(git(&["remote"]), left);
    }
}

#[test]
fn the_oldest_checkpoint_goes_and_the_rest_are_measured() {
    let story = Story::new();
    let checkout = story.checkout();
    let measure = || story.sandbox.git.private_space(&story.root).unwrap();
    assert_eq!((measure().checkpoint_bytes, measure().saved_bytes), (0, 0));
    fs::write(story.path.join("new"), "one").unwrap();
    let first = checkout.checkpoint(None, None).unwrap().unwrap();
    fs::write(story.path.join("new"), "two").unwrap();
    let latest = Checkpoint { number: CHECKPOINTS_MAX + 1, ..first };
    checkout.checkpoint(Some(&latest), None).unwrap();
    let refs =
        story.sandbox.run(&story.root, &["for-each-ref", "--format=%(refname)", "refs/muster"]);
    assert_eq!(refs, "refs/muster/w-1/checkpoints/202");
    assert!(matches!((measure().checkpoint_bytes, measure().saved_bytes), (1.., 0)));
}
