//! `muster diff`.

use std::fs;

use super::*;
use crate::harness::{items, text};

fn paths(fleet: &Fleet, args: &[&str]) -> Vec<String> {
    let files = items(&fleet.json(&[&["diff"], args].concat())["files"]);
    files.iter().map(|file| text(&file["path"])).collect()
}

#[test]
fn a_diff_has_commits_staged_edits_and_new_files_and_applies_as_a_patch() {
    let fleet = with_code();
    let folder = fleet.worktree("one");
    assert_mentions(&fleet.muster(&["diff", "one", "--stat"]).ok(), &["no changes"]);
    fleet.commit(&folder, "committed");
    write(folder.join("staged"), "staged\n");
    fleet.git(&folder, &["add", "staged"]);
    write(folder.join("code.txt"), LINES.replace("two", "2 \x1b[2J\r"));
    write(folder.join("src/new.bin"), b"\0\xff");
    write(folder.join("build/ignored"), "");
    fs::remove_file(folder.join("README.md")).unwrap();
    fleet.git(&fleet.repo, &["config", "status.showUntrackedFiles", "no"]);
    let index = fleet.repo.join(".git/worktrees/one/index");
    let before = fs::read(&index).unwrap();

    assert_eq!(
        paths(&fleet, &["one"]),
        ["README.md", "code.txt", "committed", "src/new.bin", "staged"]
    );
    assert!(!paths(&fleet, &["one", "--base", "HEAD"]).contains(&"committed".to_owned()));
    assert_mentions(&fleet.muster(&["diff", "one", "--stat"]).ok(), &["deleted", "5 files, +3 -2"]);
    let inside = fleet.muster(&["diff", "--json", "--", "."]).cwd(folder.join("src")).json();
    assert_eq!((items(&inside["files"]).len(), &inside["files"][0]["binary"]), (1, &json!(true)));

    let patch = fleet.muster(&["diff", "one"]).ok();
    fleet.command(&fleet.bin("git"), &["apply"]).stdin(patch).ok();
    for file in ["code.txt", "committed", "staged", "src/new.bin"] {
        assert_eq!(fs::read(fleet.repo.join(file)).unwrap(), fs::read(folder.join(file)).unwrap());
    }
    assert_eq!(fs::read(&index).unwrap(), before);

    // On a terminal, a file's escapes are not obeyed.
    let shown = fleet.pty(&["diff", "one"], (100, 80));
    assert_mentions(&shown.wait_for_text("+staged"), &["-two", "a/README.md"]);
}

#[test]
fn what_came_from_the_base_is_left_out_and_merged_work_stays_in_sight() {
    let fleet = with_code();
    let folder = fleet.worktree("one");
    fleet.commit(&folder, "own");
    fleet.git(&fleet.repo, &["merge", "--quiet", "worktree-one"]);
    assert_eq!(paths(&fleet, &["one"]), ["own"]);

    fleet.git(&fleet.repo, &["checkout", "--quiet", "-b", "develop"]);
    let stacked = fleet.worktree("two");
    fleet.commit(&stacked, "stacked");
    fleet.commit(&fleet.repo, "upstream");
    assert_eq!(paths(&fleet, &["two"]), ["stacked"]);
    fleet.git(&stacked, &["rebase", "--quiet", "develop"]);
    assert_eq!(paths(&fleet, &["two"]), ["stacked"]);
    assert_eq!(row(&fleet, "two")["token"], "1^");

    fleet.json(&["new", "loose", "--scratch", "--no-agent"]);
    assert_mentions(&fleet.muster(&["diff", "loose"]).fails(1), &["git repository"]);
    assert_mentions(
        &fleet.muster(&["diff", "one", "--base=--help"]).fails(1),
        &["names no commit"],
    );
}

#[test]
fn notes_on_lines_reach_the_agent_as_one_prompt() {
    let fleet = with_code();
    let agent = fleet.agent("codex");
    write(agent.folder().join("code.txt"), LINES.replace("two", "deux"));
    write(agent.folder().join("a:b"), "new\n");
    for (note, why) in [
        ("code.txt:90:far", "no line 90"),
        ("other:1:x", "changed file"),
        ("code.txt:2:", "no text"),
    ] {
        assert_mentions(
            &fleet.muster(&["diff", "work", "--note", "a:b:fine", "--note", note]).fails(2),
            &[why],
        );
    }
    let notes = ["code.txt:3:keep: this", "code.txt:-2:why drop it?", "a:b:odd name"];
    let args = notes.iter().flat_map(|note| ["--note", note]);
    let sent = fleet.json(&["diff", "work"].into_iter().chain(args).collect::<Vec<_>>());
    agent.wait_for_status(&text(&sent["prompt"]), "answered");
    let received = agent.received();
    assert_eq!(
        received.iter().map(|it| it.trim_end()).collect::<Vec<_>>(),
        ["I have reviewed your changes. Address each of these notes.\n\n1. a:b\nodd name\n\n\
          2. code.txt, removed line 2\n> two\n\nwhy drop it?\n\n3. code.txt:3\n> three\n\nkeep: this"]
    );

    let folder = fleet.worktree("bare");
    write(folder.join("new"), "new\n");
    fleet.json(&["spawn", "bare", "--shell"]);
    assert_mentions(
        &fleet.muster(&["diff", "bare", "--note", "new:1:x"]).fails(1),
        &["not an agent"],
    );
}
