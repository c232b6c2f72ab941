//! A task's worktree: where it comes from, where it pushes, and whose code runs in it.

use std::path::PathBuf;

use super::*;
use crate::harness::files::write;
use crate::harness::transcripts::talk;

fn open(fleet: &Fleet, task: &str) -> PathBuf {
    text(&fleet.json(&["work", task, "--no-agent"])["path"]).into()
}

#[test]
fn two_forks_from_main_get_branches_of_their_own_and_each_push_reaches_its_fork() {
    let (github, fleet) = setting("");
    let main = fleet.tip(&fleet.repo, "main");
    let mut pushed = Vec::new();
    for (task, owner) in [("acme/api#7", "kim"), ("acme/api#8", "lee")] {
        let fork = format!("{owner}/api");
        let head = github.open_pull(
            &fleet,
            task,
            json!({"author": owner, "fork": fork, "head_branch": "main"}),
        );
        let folder = open(&fleet, task);
        assert_eq!(fleet.tip(&folder, "HEAD"), head);
        pushed.push((fork, fleet.commit(&folder, "review.txt"), folder));
    }
    for (fork, commit, folder) in &pushed {
        fleet.git(folder, &["push", "--quiet"]);
        fleet.git(folder, &["pull", "--quiet", "--ff-only"]);
        assert_eq!(fleet.tip(fleet.host(fork), "main"), *commit);
    }
    let branches: Vec<_> = fleet.workspaces().iter().map(|it| text(&it["branch"])).collect();
    assert_eq!(branches, ["pr-7", "pr-8"]);
    assert_eq!(fleet.tip(&fleet.repo, "main"), main);
    assert_eq!(
        fleet
            .git(fleet.host("acme/api"), &["for-each-ref", "--format=%(objectname)", "refs/heads"]),
        main
    );
}

#[test]
fn a_repository_with_no_known_clone_is_cloned_once_even_through_a_crash() {
    let (github, fleet) = setting("repos:\n  acme/web:\n    branch_prefix: mine/\n");
    github.put("acme/web#3", json!({}));
    let refusal = fleet.muster(&["work", "acme/web#3"]).fails(1);
    assert_mentions(&refusal, &["Cannot make workspace web/issue-3", "git clone"]);
    assert_eq!((fleet.workspaces().len(), items(&fleet.json(&["repo"])).len()), (0, 1));

    let head = github.open_pull(&fleet, "acme/web#4", json!({"head_branch": "fix/menu"}));
    fleet.arm_fault("workspace.before_create", "kill");
    let (issue, pull) = (open(&fleet, "acme/web#3"), open(&fleet, "acme/web#4"));
    assert_eq!(fleet.git(&issue, &["branch", "--show-current"]), "mine/issue-3");
    assert_eq!(fleet.git(&pull, &["rev-parse", "--abbrev-ref", "@{push}"]), "origin/fix/menu");
    assert_eq!((fleet.tip(&pull, "HEAD"), open(&fleet, "acme/web#4")), (head, pull));
    assert_eq!(
        fleet.json(&["repo"])[1]["path"],
        json!(fleet.home.join("clones/github.com/acme/web"))
    );
}

#[test]
fn set_up_does_not_run_a_strangers_code_unasked() {
    let (github, fleet) = setting("worktree:\n  setup: touch ran\n");
    github.open_pull(&fleet, PR, json!({"author": "kim", "fork": "kim/api"}));
    github.put(ISSUE, json!({}));
    let (theirs, own) = (open(&fleet, PR), open(&fleet, ISSUE));
    fleet.wait_until("set-up has run for the issue", || own.join("ran").exists());
    assert!(fleet.records(&["--workspace", "pr-2", "--type", "session.*"]).is_empty());
    fleet.muster(&["setup", "pr-2"]).ok();
    fleet.wait_until("set-up has run as asked", || theirs.join("ran").exists());
}

#[test]
fn neither_tear_down_nor_an_approval_elsewhere_runs_a_strangers_code() {
    let (github, fleet) = setting("worktree:\n  teardown: touch ~/torn-down\n");
    github.open_pull(&fleet, PR, json!({"author": "kim", "fork": "kim/api"}));
    github.put(ISSUE, json!({}));
    for folder in [open(&fleet, PR), open(&fleet, ISSUE)] {
        write(folder.join(".muster/config.yaml"), "setup: touch ran\n");
    }
    // Resumed, it waits for the approval of that file.
    fleet.json(&["close", "pr-2"]);
    fleet.json(&["resume", "pr-2"]);
    fleet.json(&["setup", "issue-1", "--approve", "--yes", "--wait"]);
    assert!(fleet.records(&["--workspace", "pr-2", "--type", "session.*"]).is_empty());
    assert!(!fleet.user_home.join("torn-down").exists());

    fleet.json(&["setup", "pr-2", "--wait"]);
    fleet.json(&["close", "pr-2"]);
    assert!(fleet.user_home.join("torn-down").exists());
}

#[test]
fn a_pull_request_joins_its_issue_with_its_agent_and_once_merged_is_reaped_by_its_head() {
    let (github, fleet) = setting("");
    github.put(ISSUE, json!({}));
    let agent = fleet.session(&fleet.json(&["work", ISSUE]));
    agent.wait_for_status("p1", "answered");
    let head = fleet.commit(&agent.folder(), "fix.txt");
    let pull = json!({"kind": "pr", "head": head, "head_branch": "issue-1", "closes": [ISSUE]});
    github.put(PR, pull);
    fleet.json(&["sync"]);
    let rows = items(&fleet.json(&["inbox"]));
    assert_eq!((rows.len(), &rows[0]["task"]), (1, &json!(PR)));
    for name in [PR, ISSUE, "issue-1"] {
        let done = fleet.json(&["work", name]);
        assert_eq!([&done["task"], &done["session"], &done["rule"]], [PR, "s1", "continue"]);
    }
    agent.wait_for_status("p4", "answered");
    assert_eq!(agent.receipts().len(), 4);

    // The merge is in no branch that this clone has, so only GitHub's word can tell.
    fleet.json(&["stop", "s1", "--close"]);
    let made_up = json!({"type": "task.state_changed", "task": PR, "state": "merged"});
    fleet.muster(&["inject"]).stdin(made_up.to_string()).fails(1);
    assert_mentions(&text(&fleet.json(&["reap"])[0]["reason"]), &["has not landed"]);
    github.put(PR, json!({"state": "merged"}));
    fleet.json(&["sync"]);
    assert_eq!(fleet.json(&["reap"])[0]["reaped"], true);
}

#[test]
fn usage_by_task_outlasts_the_worktree_and_passes_to_no_later_one_in_its_folder() {
    let (github, fleet) = setting("");
    github.put(ISSUE, json!({}));
    let agent = fleet.session(&fleet.json(&["work", ISSUE]));
    agent.wait_for_status("p1", "answered");
    let (folder, now) = (agent.folder(), std::time::Duration::ZERO);
    talk(&fleet, "first", &folder.join("src"), now, "Done.");
    let keys = || {
        let rows = items(&fleet.json(&["usage", "--by", "task"])["rows"]);
        json!(rows.iter().map(|row| &row["key"]).collect::<Vec<_>>())
    };
    assert_eq!(keys(), json!([ISSUE]));

    let head = fleet.commit(&folder, "fix.txt");
    github
        .put(PR, json!({"kind": "pr", "head": head, "head_branch": "issue-1", "closes": [ISSUE]}));
    fleet.json(&["sync"]);
    assert_eq!(keys(), json!([PR]));
    fleet.json(&["stop", "s1", "--close"]);
    github.put(PR, json!({"state": "merged"}));
    fleet.json(&["sync"]);
    assert_eq!(fleet.json(&["reap"])[0]["reaped"], true);
    assert_eq!(keys(), json!([PR]));

    talk(&fleet, "later", &folder, now, "Done.");
    fleet.muster(&["daemon", "stop"]).ok();
    assert_eq!((keys(), fleet.daemon_pid()), (json!([null, PR]), None));
}
