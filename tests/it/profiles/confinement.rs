//! `agent.confine`, with an agent that tries to write everywhere.
#![cfg(target_os = "linux")]

use super::{read, with_profiles, write};
use crate::harness::assert_mentions;

const ATTEMPTS: &str = r#"
try() { if sh -c "$2" 2>/dev/null; then echo "$1 yes"; else echo "$1 no"; fi; }
try commit 'echo a > a && git add a && git commit -qm a'
try own 'echo a > "$CLAUDE_CONFIG_DIR/a"'
try temporary 'echo a > "$TMPDIR/a"'
try extra 'echo a > ~/cache/a'
try main 'echo a > "$MAIN/README.md"'
try home 'echo a > ~/a'
try removal 'rm ~/kept'
muster report waiting --message reported
echo finished
"#;

#[test]
fn a_confined_agent_commits_and_reports_but_writes_nowhere_else() {
    let fleet = with_profiles("agent: {confine: true, writable: [~/cache]}");
    write(&fleet, "cache/old", "");
    write(&fleet, "kept", "");
    fleet.install("claude", &format!("export MAIN='{}'{ATTEMPTS}read line", fleet.repo.display()));
    let started = fleet.muster(&["new", "a", "--json"]).run();
    if started.code != Some(0) {
        // The other half of the promise, on a kernel without Landlock.
        assert_mentions(&started.stderr, &["this kernel has no Landlock"]);
        return assert!(fleet.workspaces().is_empty());
    }
    let agent = fleet.session(&started.json());
    let expected =
        ["commit yes", "own yes", "temporary yes", "extra yes", "main no", "home no", "removal no"];
    assert_mentions(&agent.wait_for_text("finished"), &expected);
    assert_mentions(&agent.wait_for_state("waiting").to_string(), &["reported"]);
    assert_eq!(read(fleet.repo.join("README.md")), "README.md");

    let alone = fleet.muster(&["run"]).cwd(agent.folder()).run();
    assert_mentions(&alone.stdout, &expected[1..]);
}
