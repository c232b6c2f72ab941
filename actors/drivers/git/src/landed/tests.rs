use std::path::PathBuf;

use super::*;
use crate::testing::Sandbox;

struct Story {
    sandbox: Sandbox,
    root: PathBuf,
    base: String,
}

impl Story {
    /// `work` has two commits of its own, and `trunk` is checked out.
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let root = sandbox.repository("api");
        let base = sandbox.run(&root, &["rev-parse", "HEAD"]);
        let story = Self { sandbox, root, base };
        story.git("switch -c work");
        story.commit("a", "1\n");
        story.commit("a", "2\n");
        story.git("switch trunk");
        story
    }

    fn git(&self, line: &str) -> String {
        self.sandbox.run(&self.root, &line.split(' ').collect::<Vec<_>>())
    }

    fn commit(&self, file: &str, text: &str) -> String {
        self.sandbox.commit(&self.root, file, text)
    }

    fn standing(&self, branch: &str, merged: &[MergedPull]) -> Standing {
        self.sandbox.git.standing(&self.root, branch, Some(&self.base), merged).unwrap()
    }
}

#[test]
fn a_branch_with_no_commit_of_its_own_is_empty_even_after_following_trunk() {
    let story = Story::new();
    story.git("branch idle");
    assert_eq!(story.standing("idle", &[]), Standing::Empty);
    story.commit("b", "1\n");
    story.git("switch idle");
    story.git("merge trunk");
    assert_eq!(story.standing("idle", &[]), Standing::Empty);
    assert_eq!(story.standing("trunk", &[]), Standing::Empty);
}

#[test]
fn merges_rebases_and_squashes_land_even_when_the_same_lines_change_later() {
    for way in ["merge --no-ff --no-edit work", "cherry-pick work~1 work", "merge --squash work"] {
        let story = Story::new();
        story.commit("b", "1\n");
        assert_eq!(story.standing("work", &[]), Standing::Unmerged { ahead: 2 }, "{way}");
        story.git(way);
        story.commit("c", "1\n");
        assert_eq!(story.standing("work", &[]), Standing::Landed, "{way}");
        story.commit("a", "3\n");
        assert_eq!(story.standing("work", &[]), Standing::Landed, "{way}");
        story.git("switch work");
        story.commit("later", "1\n");
        assert!(matches!(story.standing("work", &[]), Standing::Unmerged { .. }), "{way}");
    }
}

#[test]
fn commits_that_cancel_out_have_not_landed() {
    let story = Story::new();
    story.commit("b", "1\n");
    story.git("switch work");
    story.git("rm a");
    story.git("commit -m Undo");
    assert_eq!(story.standing("work", &[]), Standing::Unmerged { ahead: 3 });
}

#[test]
fn a_pull_request_counts_only_into_the_default_branch_and_up_to_its_head() {
    let story = Story::new();
    let pull = |head: &str, base: &str| [MergedPull { head: head.into(), base: base.into() }];
    let (tip, earlier) = (story.git("rev-parse work"), story.git("rev-parse work~1"));
    let updated = story.git("commit-tree -p work -m Update work^{tree}");
    assert_eq!(story.standing("work", &pull(&tip, "trunk")), Standing::Landed);
    assert_eq!(story.standing("work", &pull(&updated, "trunk")), Standing::Landed);
    assert_eq!(story.standing("work", &pull(&earlier, "trunk")), Standing::Unmerged { ahead: 1 });
    for proves_nothing in [pull(&tip, "feature"), pull(&"1".repeat(40), "trunk")] {
        assert_eq!(story.standing("work", &proves_nothing), Standing::Unmerged { ahead: 2 });
    }
}

#[test]
fn the_default_branch_is_origins_then_a_usual_one_then_the_one_checked_out() {
    let story = Story::new();
    let default = || story.sandbox.git.default_branch(&story.root).unwrap().unwrap().name;
    story.git("switch -c feature work");
    assert_eq!(
        (default(), story.standing("work", &[])),
        ("trunk".into(), Standing::Unmerged { ahead: 2 })
    );
    story.git("update-ref refs/remotes/origin/trunk work");
    assert_eq!(story.standing("work", &[]), Standing::Landed, "the local trunk is stale");
    story.git("update-ref refs/remotes/origin/develop trunk");
    story.git("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/develop");
    assert_eq!(default(), "develop");
    story.git("update-ref -d refs/remotes/origin/develop");
    story.git("update-ref -d refs/remotes/origin/trunk");
    story.git("branch -D trunk");
    assert_eq!(default(), "feature");
}
