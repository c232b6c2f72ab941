//! `muster conflicts`, and the mark on the row.

use super::*;
use crate::harness::{items, text};

fn listed(fleet: &Fleet, args: &[&str]) -> Vec<String> {
    let all = items(&fleet.json(&[&["conflicts"], args].concat()));
    all.iter()
        .map(|it| format!("{} {} {}", text(&it["workspace"]), text(&it["with"]), it["files"]))
        .collect()
}

#[test]
fn two_workspaces_conflict_only_where_a_merge_would() {
    let fleet = with_code();
    let [a, b, c] = ["a", "b", "c"].map(|name| fleet.worktree(name));
    write(a.join("code.txt"), LINES.replace("one", "from a"));
    write(a.join("both new"), "a\n");
    fleet.commit_all(&a);
    write(c.join("code.txt"), LINES.replace("nine", "from c"));
    // Another repository's file of the same name is no rival.
    let other = fleet.muster(&["new", "a", "--no-agent", "--json"]).cwd(fleet.repository("other"));
    write(std::path::Path::new(&text(&other.json()["path"])).join("code.txt"), "other\n");
    assert_eq!(fleet.muster(&["conflicts"]).ok(), "No conflicts.\n");

    write(b.join("code.txt"), LINES.replace("one", "from b"));
    write(b.join("both new"), "b\n");
    assert_eq!(listed(&fleet, &[]), [r#"demo/a demo/b ["both new","code.txt"]"#]);
    assert_eq!(listed(&fleet, &["b"]), [r#"demo/b demo/a ["both new","code.txt"]"#]);
    assert_mentions(&fleet.muster(&["conflicts"]).ok(), &["both new, code.txt"]);
    let table = fleet.muster(&["ls"]).ok();
    let marked = table.lines().filter(|line| line.contains('⚠')).map(|line| &line[..6]);
    assert_eq!(marked.collect::<Vec<_>>(), ["demo/a", "demo/b"]);
    assert_eq!(fleet.git(&b, &["status", "--porcelain"]), "M code.txt\n?? \"both new\"");
    assert!(!fleet.muster(&["log", "export", "--redact"]).ok().contains("code.txt"));

    fleet.json(&["archive", "b"]);
    assert_eq!(listed(&fleet, &[]), [""; 0]);
}

#[test]
fn a_workspace_conflicts_with_the_branch_that_it_started_from() {
    let fleet = with_code();
    fleet.git(&fleet.repo, &["branch", "develop"]);
    let stale = fleet.worktree("stale");
    let stacked = fleet.json(&["new", "stacked", "--no-agent", "--base", "develop"]);
    write(stale.join("code.txt"), LINES.replace("one", "stale"));
    write(stale.join("README.md"), "the same");
    write(
        std::path::Path::new(&text(&stacked["path"])).join("code.txt"),
        LINES.replace("nine", "stacked"),
    );
    write(fleet.repo.join("code.txt"), LINES.replace("one", "main"));
    fleet.commit_all(&fleet.repo);
    // It has main's line, which is not its own work.
    write(fleet.worktree("fresh").join("README.md"), "the same");
    assert_eq!(listed(&fleet, &[]), [r#"demo/stale main ["code.txt"]"#]);

    fleet.git(&fleet.repo, &["checkout", "--quiet", "develop"]);
    write(fleet.repo.join("code.txt"), LINES.replace("nine", "develop"));
    fleet.commit_all(&fleet.repo);
    assert_eq!(listed(&fleet, &["stacked"]), [r#"demo/stacked develop ["code.txt"]"#]);
    assert_eq!(fleet.json(&["conflicts", "stacked"])[0]["kind"], "base");
}

#[test]
fn a_merge_that_cannot_be_tried_is_not_called_free_of_conflicts() {
    let fleet = with_code();
    fleet.before_git(r#"case "$*" in *merge-tree*) echo 'unknown option' >&2; exit 129 ;; esac"#);
    for name in ["a", "b"] {
        write(fleet.worktree(name).join("code.txt"), name);
    }
    let told = fleet.muster(&["conflicts"]).run().exited_with(1);
    assert_mentions(&told.stderr, &["merge-tree", "2.38"]);
    assert_eq!((told.stdout.as_str(), &row(&fleet, "a")["token"]), ("", &json!("+1 -9")));
}
