//! Mounts, scripts and `.worktreeinclude`.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;
use crate::harness::assert_mentions;

const CONFIG: &str = r#"
worktree:
  scripts:
    - {name: hello, content: echo global}
repos:
  demo:
    mounts:
      - {source: ~/shared data, link_at: var/da ta*}
      - {source: node_modules, link_at: node_modules}
      - {source: ~/shared data, link_at: beside, placement: above}
    scripts:
      - {name: hello, content: echo "hello $1"}
      - {name: tool, source: ~/tool}
"#;

fn furnished() -> Fleet {
    let fleet = Fleet::new();
    write(fleet.repo.join(".gitignore"), ".env*\nnode_modules/\n*.local\n");
    write(fleet.repo.join(".worktreeinclude"), ".env\nconfig/\nnotes.txt\n");
    fleet.commit_all(&fleet.repo);
    for file in [".env", ".env.other", "config/db.local", "notes.txt", "node_modules/left-pad"] {
        write(fleet.repo.join(file), file);
    }
    fs::set_permissions(fleet.repo.join(".env"), PermissionsExt::from_mode(0o600)).unwrap();
    write(fleet.user_home.join("shared data/big"), "big");
    write(fleet.user_home.join("tool"), "#!/bin/sh\necho tool\n");
    fleet.configure(CONFIG);
    fleet
}

#[track_caller]
fn assert_furnished(fleet: &Fleet, folder: &Path) {
    assert_eq!(read(folder.join("var/da ta*/big")), "big");
    assert_eq!(read(folder.join("../beside/big")), "big");
    assert_eq!(
        fs::read_link(folder.join("node_modules")).unwrap(),
        fleet.repo.join("node_modules")
    );
    assert_eq!(read(folder.join("config/db.local")), "config/db.local");
    assert_eq!(folder.join(".env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(printed(fleet, "one", "hello you; _muster/scripts/tool"), "hello you\ntool");
}

#[track_caller]
fn assert_only_work_is_committed(fleet: &Fleet, folder: &Path) {
    write(folder.join("var/da tabase"), "work");
    fleet.commit_all(folder);
    assert_eq!(fleet.git(folder, &["diff", "--name-only", "main"]), "var/da tabase");
}

#[test]
fn a_worktree_gets_its_links_scripts_and_ignored_files_and_commits_none() {
    let fleet = furnished();
    let folder = fleet.worktree("one");
    assert_furnished(&fleet, &folder);
    // One is not named, and the other is not ignored.
    assert!(!folder.join(".env.other").exists() && !folder.join("notes.txt").exists());
    assert_eq!(row(&fleet, "one")["readiness"]["warnings"], serde_json::json!([]));
    assert_only_work_is_committed(&fleet, &folder);

    // Doing it again replaces no edit, and adds no second rule.
    let rules = read(fleet.repo.join(".git/info/exclude"));
    write(folder.join(".env"), "edited");
    fleet.json(&["setup", "one", "--wait"]);
    fleet.worktree("two");
    assert_eq!(read(folder.join(".env")), "edited");
    assert_eq!(read(fleet.repo.join(".git/info/exclude")), rules);

    fleet.json(&["new", "mine", "--here", "--no-agent"]);
    assert!(!fleet.repo.join("_muster").exists() && !fleet.repo.join("var").exists());
}

#[test]
fn what_cannot_be_put_in_place_is_a_warning_and_harms_nothing() {
    let fleet = Fleet::new();
    let outside = fleet.root.join("outside");
    fs::create_dir(&outside).unwrap();
    symlink(&outside, fleet.repo.join("exit")).unwrap();
    symlink(&outside, fleet.repo.join("_muster")).unwrap();
    write(fleet.repo.join(".gitignore"), "!wanted\n");
    fleet.commit_all(&fleet.repo);
    fleet.configure(
        "worktree:\n  scripts: [{name: a, content: b}]\n  mounts:\n  \
         - {source: ~/missing, link_at: a}\n  - {source: '~', link_at: README.md}\n  \
         - {source: '~', link_at: exit/b}\n  - {source: '~', link_at: wanted}\n",
    );
    let made = fleet.muster(&["new", "one", "--no-agent", "--json"]).run().exited_with(0);
    assert_mentions(
        &made.stderr,
        &[
            "Cannot link a: there is no",
            "Cannot link README.md: something else is there",
            "Cannot link exit/b: exit is a link",
            "_muster is a link",
            "Cannot add wanted: a `!` rule",
        ],
    );
    assert_eq!(fleet.git(text(&made.json()["path"]), &["status", "--porcelain"]), "");
    assert_eq!(fs::read_dir(outside).unwrap().count(), 0);
}

#[test]
fn all_of_it_survives_close_and_resume_and_is_in_no_commit() {
    let fleet = furnished();
    let folder = fleet.worktree("one");
    write(folder.join(".env"), "edited");
    write(folder.join("var/da tabase"), "work");
    fleet.json(&["close", "one"]);
    assert!(!folder.exists() && fleet.repo.join("node_modules/left-pad").exists());
    let ever =
        fleet.git(&fleet.repo, &["log", "--all", "--format=", "--name-only", "--not", "main"]);
    assert!(ever.lines().all(|file| ["", "var/da tabase"].contains(&file)), "{ever}");
    assert_eq!(fleet.json(&["diff", "one"])["files"][0]["path"], "var/da tabase");

    fleet.json(&["resume", "one"]);
    assert_furnished(&fleet, &folder);
    assert_eq!(read(folder.join(".env")), "edited");
    assert_eq!(row(&fleet, "one")["readiness"]["warnings"], serde_json::json!([]));
    assert_only_work_is_committed(&fleet, &folder);
}
