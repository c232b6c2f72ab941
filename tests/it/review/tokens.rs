//! The status token, and what it costs to keep.

use std::fs;

use super::*;

#[test]
fn a_row_has_lines_then_commits_then_that_it_is_merged() {
    let fleet = with_code();
    let folder = fleet.worktree("one");
    let token = || row(&fleet, "one")["token"].clone();
    write(folder.join("build/ignored"), "1\n");
    assert_eq!(token(), Value::Null);
    write(folder.join("code.txt"), LINES.replace("two", "2"));
    assert_eq!(token(), "+1 -1");
    write(folder.join("deep/new"), "1\n2\n");
    assert_mentions(&fleet.muster(&["ls"]).ok(), &["CHANGES", "+3 -1"]);

    fleet.commit_all(&folder);
    fleet.commit(&folder, "second");
    write(folder.join("third"), "3\n");
    assert_eq!(token(), "2^");
    fleet.git(&fleet.repo, &["merge", "--quiet", "--squash", "worktree-one"]);
    fleet.commit_all(&fleet.repo);
    assert_eq!(token(), "+1 -0");
    fs::remove_file(folder.join("third")).unwrap();
    assert_eq!(token(), "⏏");

    // A branch that has done nothing is not merged, though it is an ancestor.
    fleet.worktree("two");
    fleet.commit(&fleet.repo, "later");
    assert_eq!(row(&fleet, "two")["token"], Value::Null);
    assert_eq!(fleet.json(&["replay"])["workspaces"][0]["token"], "⏏");
}

#[test]
fn the_end_of_a_turn_is_measured_unasked() {
    let fleet = with_code();
    let agent = fleet.agent("claude");
    let folder = agent.folder();
    let prompt = agent.send("UNTIL done");
    agent.wait_for_state("working");
    // The turn ends as soon as the file exists, so it must appear with its lines.
    write(fleet.root.join("done"), "1\n2\n");
    fs::rename(fleet.root.join("done"), folder.join("done")).unwrap();
    fleet.wait_for_record(&["--type", "prompt.answered"]);
    let measured = fleet.wait_for_record(&["--type", "workspace.measured"]);
    assert_eq!(measured["data"]["added"], 2);
    assert_eq!(agent.receipt(&prompt)["status"], "answered");
}

#[test]
fn idle_workspaces_start_no_git_and_measuring_needs_no_index_lock() {
    let fleet = with_code();
    let calls = fleet.note_git_calls();
    let [busy, idle] = ["busy", "idle"].map(|name| fleet.worktree(name));
    for folder in [&busy, &idle] {
        write(folder.join("code.txt"), folder.to_str().unwrap());
        write(folder.join("build/output"), "1");
    }
    let conflicts = || fleet.json(&["conflicts"]);
    assert_eq!(conflicts()[0]["files"], json!(["code.txt"]));
    fleet.muster(&["ls"]).ok();

    write(&calls, "");
    write(idle.join("build/output"), "22");
    conflicts();
    fleet.muster(&["ls"]).ok();
    assert_eq!(fs::read_to_string(&calls).unwrap(), "");

    // With the lock taken, anything that needed it would fail. The same text leaves the index stale.
    let git_dir = fleet.repo.join(".git/worktrees/busy");
    let index = fs::read(git_dir.join("index")).unwrap();
    write(busy.join("README.md"), "README.md");
    write(busy.join("new"), "1");
    conflicts();
    assert_eq!(fs::read(git_dir.join("index")).unwrap(), index);
    write(git_dir.join("index.lock"), "");
    write(busy.join("code.txt"), LINES);
    assert_eq!(conflicts(), json!([]));
    assert!(!fs::read_to_string(&calls).unwrap().contains(idle.to_str().unwrap()));
}

#[test]
fn a_long_rebase_never_meets_a_lock_while_it_is_being_measured() {
    let fleet = with_code();
    let folder = fleet.worktree("one");
    let fifty = "i=0; while [ $i -lt 50 ]; do i=$((i+1)); echo $i > f$i; git add .; git commit -qm $i; done";
    fleet.command(&fleet.bin("sh"), &["-ec", fifty]).cwd(&folder).ok();
    fleet.commit(&fleet.repo, "upstream");
    std::thread::scope(|scope| {
        let rebase = scope
            .spawn(|| fleet.git(&folder, &["rebase", "--quiet", "--exec", "git status", "main"]));
        while !rebase.is_finished() {
            fleet.muster(&["conflicts"]).run();
        }
    });
    assert_eq!(row(&fleet, "one")["token"], "50^");
}
