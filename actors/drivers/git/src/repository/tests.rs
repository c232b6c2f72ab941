//! Finding repositories of every shape, and reading names in them.

use std::fs;
use std::os::unix::fs::symlink;

use muster_events::Problem;

use super::*;
use crate::testing::{Sandbox, environment};

/// Compares root, name, checkout and branch, with paths relative to the sandbox.
#[track_caller]
fn check(sandbox: &Sandbox, dir: &str, expected: (&str, &str, Option<&str>, Option<&str>)) {
    let (root, name, checkout, branch) = expected;
    let expected = Found {
        root: sandbox.dir.join(root),
        name: name.to_owned(),
        checkout: checkout.map(|checkout| sandbox.dir.join(checkout)),
        branch: branch.map(str::to_owned),
    };
    assert_eq!(sandbox.git.discover(&sandbox.dir.join(dir)).unwrap(), Some(expected));
}

#[test]
fn a_checkout_is_found_from_anywhere_in_it() {
    let sandbox = Sandbox::new();
    for name in ["api", "-a b ü 日本", "two\nlines "] {
        let root = sandbox.repository(name);
        fs::create_dir_all(root.join("src/deep")).unwrap();
        let expected = (name, name, Some(name), Some("trunk"));
        check(&sandbox, name, expected);
        check(&sandbox, &format!("{name}/src/deep"), expected);
        check(&sandbox, &format!("{name}/.git/refs"), (name, name, None, Some("trunk")));
    }
    symlink(sandbox.dir.join("api/src/deep"), sandbox.dir.join("link")).unwrap();
    check(&sandbox, "link", ("api", "api", Some("api"), Some("trunk")));
}

#[test]
fn a_linked_worktree_leads_to_the_main_checkout() {
    let sandbox = Sandbox::new();
    let root = sandbox.repository("api");
    sandbox.run(&root, &["worktree", "add", "-b", "fix/login", "../fix"]);
    sandbox.run(&root, &["worktree", "add", "--detach", "../loose"]);
    check(&sandbox, "fix", ("api", "api", Some("fix"), Some("fix/login")));
    check(&sandbox, "loose", ("api", "api", Some("loose"), None));
}

#[test]
fn a_submodule_is_a_repository_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.repository("library");
    let root = sandbox.repository("app");
    sandbox.run(&root, &["submodule", "add", "../library", "vendor"]);
    sandbox.run(&root.join("vendor"), &["worktree", "add", "../../patch"]);
    check(&sandbox, "app/vendor", ("app/vendor", "vendor", Some("app/vendor"), Some("trunk")));
    check(&sandbox, "patch", ("app/vendor", "vendor", Some("patch"), Some("patch")));
}

#[test]
fn a_bare_repository_is_named_after_its_project() {
    let sandbox = Sandbox::new();
    sandbox.repository("source");
    for (bare, name) in [("api.git", "api"), ("web/.bare", "web"), ("cli/.git", "cli")] {
        sandbox.run(&sandbox.dir, &["clone", "--bare", "source", bare]);
        let linked = format!("{name}-linked");
        let path = sandbox.dir.join(&linked);
        sandbox.run(&sandbox.dir.join(bare), &["worktree", "add", path.to_str().unwrap(), "trunk"]);
        check(&sandbox, bare, (bare, name, None, Some("trunk")));
        check(&sandbox, &linked, (bare, name, Some(&linked), Some("trunk")));
    }
    fs::write(sandbox.dir.join("web/.git"), "gitdir: ./.bare\n").unwrap();
    check(&sandbox, "web", ("web/.bare", "web", None, Some("trunk")));
}

#[test]
fn a_separate_git_folder_stands_in_where_the_checkout_is_unknown() {
    let sandbox = Sandbox::new();
    let root = sandbox.repository("api");
    sandbox.run(&root, &["init", "--separate-git-dir", "../store.git"]);
    sandbox.run(&root, &["worktree", "add", "../fix"]);
    check(&sandbox, "api", ("api", "api", Some("api"), Some("trunk")));
    check(&sandbox, "fix", ("store.git", "store", Some("fix"), Some("fix")));
}

#[test]
fn only_a_plain_folder_is_no_repository() {
    let sandbox = Sandbox::new();
    let root = sandbox.repository("api");
    let with = |name: &str, value: &str| {
        Git::new(environment(&sandbox.dir).into_iter().chain([(name.into(), value.into())]))
    };
    let problem = |git: &Git, dir: &Path| Problem::from(git.discover(dir).unwrap_err());

    assert_eq!(sandbox.git.discover(&sandbox.dir).unwrap(), None);
    let misled = with("GIT_DIR", root.join(".git").to_str().unwrap());
    assert_eq!(misled.discover(&sandbox.dir).unwrap(), None);

    for dir in [root.join("missing"), root.join("file.txt")] {
        assert!(problem(&sandbox.git, &dir).message.starts_with("Cannot open the folder"));
    }
    assert!(problem(&with("PATH", "/nonexistent"), &root).hint.unwrap().starts_with("Install git"));

    let foreign = problem(&with("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"), &root);
    assert!(foreign.hint.unwrap().contains("another user"));

    fs::write(sandbox.dir.join(".git"), "gitdir: /nonexistent\n").unwrap();
    assert!(problem(&sandbox.git, &sandbox.dir).causes[0].contains("not a git repository"));
}

#[test]
fn a_base_is_a_commit_and_never_an_option() {
    let sandbox = Sandbox::new();
    let root = sandbox.repository("api");
    let first = sandbox.run(&root, &["rev-parse", "HEAD"]);
    sandbox.run(&root, &["tag", "--annotate", "--message=One", "v1"]);
    sandbox.run(&root, &["worktree", "add", "../fix"]);
    let linked = sandbox.dir.join("fix");
    let second = sandbox.commit(&linked, "more.txt", "two\n");

    assert_eq!(sandbox.git.resolve_base(&root, None).unwrap(), first);
    assert_eq!(sandbox.git.resolve_base(&linked, None).unwrap(), second);
    for base in ["trunk", "v1", "HEAD~1", &first[..10], ":/Write file"] {
        assert_eq!(sandbox.git.resolve_base(&linked, Some(base)).unwrap(), first, "{base}");
    }
    for base in ["", "main", "--all", "--git-dir", "-h", "^trunk", "trunk..fix", "HEAD:file.txt"] {
        let outcome = sandbox.git.resolve_base(&root, Some(base));
        assert!(matches!(outcome, Err(Error::UnknownBase { .. })), "{base}: {outcome:?}");
    }
}

#[test]
fn an_unborn_head_is_not_replaced_by_a_guess() {
    let sandbox = Sandbox::new();
    let root = sandbox.repository("api");
    sandbox.run(&root, &["branch", "main"]);
    sandbox.run(&root, &["checkout", "--orphan", "fresh"]);
    check(&sandbox, "api", ("api", "api", Some("api"), Some("fresh")));
    assert!(matches!(sandbox.git.resolve_base(&root, None), Err(Error::NoCommit { .. })));
}

#[test]
fn branches_keep_their_names_beside_tags_of_the_same_name() {
    let sandbox = Sandbox::new();
    let root = sandbox.repository("api");
    sandbox.run(&root, &["branch", "fix/ü"]);
    sandbox.run(&root, &["tag", "trunk"]);
    assert_eq!(sandbox.git.branches(&root).unwrap(), ["fix/ü", "trunk"]);
}
