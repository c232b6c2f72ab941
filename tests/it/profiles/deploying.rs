//! `deploy`, over files that other tools have written to.

use serde_json::{Value, json};

use super::{read, with_profiles, write};
use crate::harness::files::files_below;
use crate::harness::{assert_mentions, items};

const THEIRS: &str = r#"{
  "model": "opus",
  "hooks": {
    "PreToolUse": [
      {"matcher": "Bash", "hooks": [{"type": "command", "command": "other-tool check"}]}
    ],
    "Notification": [
      {"hooks": [{"type": "command", "command": "other-tool hook"}]}
    ]
  }
}
"#;

#[test]
fn deploying_three_times_leaves_one_copy_of_ours_and_theirs_unchanged() {
    let fleet = with_profiles("");
    let files = [".claude-work/settings.json", ".codex-cx/hooks.json"]
        .map(|name| write(&fleet, name, THEIRS));
    let dry = fleet.muster(&["deploy", "--dry-run"]).ok();
    assert_mentions(&dry, &["would change", "+++ ", "--event pre_tool_use"]);
    assert_eq!(files_below(&fleet.user_home).len(), files.len() + 1);

    let said = fleet.muster(&["deploy"]).ok();
    let omission =
        "· stop-verify-guard omitted in 'cx': agent 'codex' does not deliver goal_status";
    assert_mentions(&said, &[omission, "untrusted"]);
    let first = files.each_ref().map(read);
    for _ in 0..2 {
        assert!(
            items(&fleet.json(&["deploy"])).iter().all(|report| report["changes"] == json!([]))
        );
    }
    assert_eq!(files.each_ref().map(read), first);
    let theirs: Value = serde_json::from_str(THEIRS).unwrap();
    for text in first {
        let hooks = &serde_json::from_str::<Value>(&text).unwrap()["hooks"];
        assert_eq!(hooks["PreToolUse"][0], theirs["hooks"]["PreToolUse"][0]);
        assert_eq!(hooks["Notification"], theirs["hooks"]["Notification"]);
        assert_eq!(text.matches("--event pre_tool_use").count(), 1);
    }
    fleet.json(&["deploy", "--remove"]);
    assert_eq!(files.each_ref().map(read), [THEIRS, THEIRS]);
    assert_eq!(files_below(&fleet.user_home).len(), files.len() + 1);
}

#[test]
fn settings_copied_from_another_profile_get_their_own_entries() {
    let fleet = with_profiles("");
    fleet.json(&["deploy", "--profile", "work"]);
    let original = read(fleet.user_home.join(".claude-work/settings.json"));
    let copy = write(&fleet, ".claude-home/settings.json", &original);
    fleet.json(&["deploy", "--profile", "home"]);
    assert_eq!(read(copy), original.replace(".claude-work", ".claude-home"));
}

#[test]
fn a_refused_profile_is_left_whole_and_the_others_go_ahead() {
    let fleet = with_profiles(
        "  usual: {config_dir: ~/.claude}\ndeploy: {mcp_servers: {docs: {command: ~/docs}}}",
    );
    let broken = write(&fleet, ".codex-cx/config.toml", "token = 'hush");
    let refusal = fleet.muster(&["deploy"]).fails(1);
    assert_mentions(&refusal, &["config.toml", "does not parse", "line 1"]);
    assert!(!refusal.contains("hush"));
    assert_eq!(files_below(&fleet.user_home.join(".codex-cx")), [broken]);
    for file in [".claude-work/.claude.json", ".claude.json"] {
        assert_mentions(&read(fleet.user_home.join(file)), &["user/docs"]);
    }
}
