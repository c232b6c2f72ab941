//! `new` makes a workspace wherever it is run, or says why not and leaves nothing behind.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::files::files_below;
use crate::harness::{Fleet, assert_mentions, text};

/// Runs `new` without an agent in `folder`, and returns the workspace's path.
#[track_caller]
fn new_in(fleet: &Fleet, folder: impl AsRef<Path>, args: &[&str]) -> PathBuf {
    let new = fleet.muster(&[&["new", "--json", "--no-agent"], args].concat());
    text(&new.cwd(folder).json()["path"]).into()
}

#[track_caller]
fn assert_nothing_was_made(fleet: &Fleet) {
    assert_eq!(fleet.workspaces(), [] as [Value; 0]);
    assert_eq!(fleet.git(&fleet.repo, &["branch", "--list", "worktree-*"]), "");
    assert_eq!(fleet.git(&fleet.repo, &["worktree", "list"]).lines().count(), 1);
    assert_eq!(files_below(&fleet.home.join("worktrees")), [] as [PathBuf; 0]);
    assert!(!fleet.home.join("worktrees/demo/w").exists());
}

#[test]
fn new_makes_a_worktree_outside_the_repository_named_after_the_prompt() {
    let fleet = Fleet::new();
    fs::write(fleet.repo.join("README.md"), "uncommitted").unwrap();
    let made = fleet.json(&["new", "--prompt", "Fix the login bug!"]);
    assert_eq!(made["workspace"], "demo/fix-the-login-bug");
    assert_eq!(made["branch"], "worktree-fix-the-login-bug");
    let path = PathBuf::from(text(&made["path"]));
    assert!(path.starts_with(fleet.home.join("worktrees")));
    assert_eq!(fleet.git(&path, &["branch", "--show-current"]), "worktree-fix-the-login-bug");
    assert_eq!(fleet.tip(&path, "HEAD"), fleet.tip(&fleet.repo, "HEAD"));

    let agent = fleet.session(&made);
    agent.wait_for_received(&["Fix the login bug!"]);
    assert_eq!(agent.witnessed("start")[0]["cwd"], made["path"]);
    assert_eq!(agent.workspace()["state"], "live");
    assert_eq!(fleet.git(&path, &["status", "--porcelain", "--ignored"]), "");
    assert_eq!(fleet.git(&fleet.repo, &["status", "--porcelain", "--ignored"]), "M README.md");
}

#[test]
fn it_starts_from_local_head_or_from_the_base() {
    let fleet = Fleet::new();
    let first = fleet.tip(&fleet.repo, "HEAD");
    fleet.git(&fleet.root, &["clone", "--quiet", "demo", "clone"]);
    let clone = fleet.root.join("clone");
    fleet.git(&clone, &["switch", "--quiet", "--create", "feature"]);
    let unpushed = fleet.commit(&clone, "local.txt");

    assert_eq!(fleet.tip(new_in(&fleet, &clone, &[]), "HEAD"), unpushed);
    let based = new_in(&fleet, &clone, &["--base", "origin/main"]);
    assert_eq!(fleet.tip(&based, "HEAD"), first);
    // Tracking the base would aim a push at it.
    assert_eq!(fleet.git(&based, &["branch", "--list", "worktree-*", "--format=%(upstream)"]), "");
    fleet.git(&clone, &["switch", "--quiet", "--detach", "main"]);
    assert_eq!(fleet.tip(new_in(&fleet, &clone, &[]), "HEAD"), first);
}

#[test]
fn it_works_from_a_subfolder_another_worktree_a_link_or_elsewhere() {
    let fleet = Fleet::new();
    fs::create_dir_all(fleet.repo.join("src/deep")).unwrap();
    std::os::unix::fs::symlink(&fleet.repo, fleet.root.join("link")).unwrap();
    let a = new_in(&fleet, fleet.repo.join("src/deep"), &["a"]);
    let ahead = fleet.commit(&a, "ahead.txt");
    assert_eq!(fleet.tip(new_in(&fleet, &a, &["b"]), "HEAD"), ahead);
    new_in(&fleet, &fleet.user_home, &["c", "--repo", "../link"]);
    let names: Vec<_> = fleet.workspaces().iter().map(|it| text(&it["workspace"])).collect();
    assert_eq!(names, ["demo/a", "demo/b", "demo/c"]);

    let inside = fleet.muster(&["spawn", "--json", "--shell"]).cwd(&a).json();
    assert_eq!(fleet.session(&inside).workspace()["workspace"], "demo/a");
}

#[test]
fn it_works_on_bare_shallow_and_oddly_named_repositories() {
    let fleet = Fleet::new();
    let url = format!("file://{}", fleet.repo.display());
    fleet.git(&fleet.root, &["clone", "--quiet", "--bare", "demo", "bare.git"]);
    fleet.git(&fleet.root, &["clone", "--quiet", "--depth", "1", &url, "shallow"]);
    let outer = fleet.repository("outer");
    fleet.git(&outer, &["submodule", "--quiet", "add", &url, "inner"]);
    fleet.git(&outer, &["commit", "--quiet", "--message", "inner"]);
    let odd =
        ["my próject's $(code)", "-dash", "other/demo", "scratch"].map(|it| fleet.repository(it));
    let usual =
        ["demo", "bare.git", "shallow", "outer", "outer/inner"].map(|it| fleet.root.join(it));

    for repository in usual.iter().chain(&odd) {
        let path = new_in(&fleet, repository, &["w"]);
        assert_eq!(fleet.tip(&path, "HEAD"), fleet.tip(repository, "HEAD"));
        assert!(path.join("README.md").exists());
    }
    assert_eq!(fleet.workspaces().len(), usual.len() + odd.len());
    assert_mentions(
        &fleet.muster(&["spawn", "w", "--shell"]).cwd(&fleet.root).run().stderr,
        &["demo/w", "outer/w"],
    );
}

#[test]
fn a_repository_with_no_commit_works_or_says_what_to_do_and_never_assumes_main() {
    let fleet = Fleet::new();
    fleet.git(&fleet.root, &["init", "--quiet", "--initial-branch", "trunk", "unborn"]);
    let unborn = fleet.root.join("unborn");
    let output = fleet.muster(&["new", "w", "--no-agent", "--json"]).cwd(&unborn).run();
    assert!(!output.stderr.contains("main"), "{output:#?}");
    if output.code == Some(0) {
        fleet.commit(Path::new(&text(&output.json()["path"])), "first.txt");
    } else {
        assert_mentions(&output.exited_with(1).stderr, &["Hint", "commit"]);
        assert!(fleet.workspaces().is_empty());
    }

    let here = fleet.muster(&["new", "--here", "--no-agent", "--json"]).cwd(&unborn).json();
    assert_eq!(here["branch"], "trunk");
    let first = fleet.commit(&unborn, "README.md");
    assert_eq!(fleet.tip(new_in(&fleet, &unborn, &["later"]), "HEAD"), first);
}

#[test]
fn here_uses_the_folder_as_it_is_and_scratch_needs_none() {
    let fleet = Fleet::new();
    assert_eq!(new_in(&fleet, &fleet.repo, &["--here"]), fleet.repo);
    assert_eq!(new_in(&fleet, &fleet.repo, &["--here"]), fleet.repo);
    assert_eq!(fleet.workspaces().len(), 1);
    assert_eq!(fleet.git(&fleet.repo, &["branch", "--format=%(refname:short)"]), "main");

    let refusal = fleet.muster(&["new", "--no-agent"]).cwd(&fleet.user_home).fails(1);
    assert_mentions(&refusal, &["--here", "--scratch"]);
    assert_eq!(new_in(&fleet, &fleet.user_home, &["--here"]), fleet.user_home);
    let scratch =
        fleet.muster(&["new", "idea", "--scratch", "--json"]).cwd(&fleet.user_home).json();
    assert!(Path::new(&text(&scratch["path"])).starts_with(fleet.home.join("sandboxes")));
    assert!(scratch["branch"].is_null());
    fleet.session(&scratch).ask("hello");
}

#[test]
fn a_refusal_leaves_no_branch_or_folder() {
    let fleet = Fleet::new();
    fs::remove_file(fleet.bin("codex")).unwrap();
    let cases: [(&[&str], &str); 5] = [
        (&["w", "--agent", "codex"], "codex"),
        (&["w", "--agent", "claud"], "claude"),
        (&["w", "--tier", "enormous"], "enormous"),
        (&["w", "--base", "no-such-ref"], "no-such-ref"),
        (&["w", "--repo", "no-such-folder"], "no-such-folder"),
    ];
    for (args, mention) in cases {
        let output = fleet.muster(&[&["new"], args].concat()).run();
        assert!(matches!(output.code, Some(1 | 2)), "{output:#?}");
        assert_mentions(&output.stderr, &[mention, "Hint"]);
    }
    for name in ["../escape", "a..b", "w.lock", "", &"long".repeat(100)] {
        assert_mentions(&fleet.muster(&["new", name]).fails(2), &["Hint"]);
    }
    assert_nothing_was_made(&fleet);
    assert!(fleet.witnessed().is_empty());
}

#[test]
fn a_checkout_that_fails_half_way_leaves_no_branch_or_folder() {
    let fleet = Fleet::new();
    let hook = fleet.repo.join(".git/hooks/post-checkout");
    fs::create_dir_all(hook.parent().unwrap()).unwrap();
    fleet.write_script(&hook, "touch litter; echo the hook objects >&2; exit 1");
    let failure = fleet.muster(&["new", "w", "--prompt", "keep these words"]).fails(1);
    assert_mentions(&failure, &["the hook objects"]);
    assert_nothing_was_made(&fleet);
    assert_eq!(fleet.json(&["prompts", "s1"])[0]["text"], "keep these words");

    fs::remove_file(hook).unwrap();
    assert_eq!(fleet.json(&["new", "w"])["workspace"], "demo/w");
}

#[test]
fn a_name_that_is_taken_never_touches_what_has_it() {
    let fleet = Fleet::new();
    let old = fleet.tip(&fleet.repo, "HEAD");
    fleet.git(&fleet.repo, &["branch", "worktree-mine"]);
    fleet.commit(&fleet.repo, "newer.txt");
    let precious = fleet.home.join("worktrees/demo/folder/precious.txt");
    fs::create_dir_all(precious.parent().unwrap()).unwrap();
    fs::write(&precious, "").unwrap();

    assert_ne!(fleet.json(&["new", "mine", "--no-agent"])["branch"], "worktree-mine");
    assert_ne!(new_in(&fleet, &fleet.repo, &["folder"]), precious.parent().unwrap());
    assert_eq!(fleet.git(&fleet.repo, &["rev-parse", "worktree-mine"]), old);
    assert!(precious.exists());

    new_in(&fleet, &fleet.repo, &["twice"]);
    assert_mentions(&fleet.muster(&["new", "twice"]).fails(1), &["already exists"]);
}

#[test]
fn racing_requests_in_one_repository_each_get_a_worktree() {
    let fleet = Fleet::new();
    let racers = [(); 8].map(|()| fleet.muster(&["new", "--no-agent"]).start());
    for racer in racers {
        racer.finish().exited_with(0);
    }
    assert_eq!(fleet.git(&fleet.repo, &["worktree", "list"]).lines().count(), 9);
}

#[test]
fn a_spawn_in_a_deleted_worktree_says_so() {
    let fleet = Fleet::new();
    let path = new_in(&fleet, &fleet.repo, &["w"]);
    fs::remove_dir_all(&path).unwrap();
    assert_mentions(&fleet.muster(&["spawn", "w"]).fails(1), &[path.to_str().unwrap()]);
    assert!(fleet.witnessed().is_empty());
}
