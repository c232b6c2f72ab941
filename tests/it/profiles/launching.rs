//! `run` and `exec`, against agents that print what the real ones were seen to.

use serde_json::json;

use super::{read, with_profiles};
use crate::harness::{Fleet, assert_mentions, process};

#[test]
fn run_becomes_the_agent_with_the_profiles_folder_and_the_levels_own_flag() {
    let fleet = with_profiles("  usual: {config_dir: ~/.claude}\n  cp: {agent: copilot}\n");
    for agent in ["claude", "codex", "copilot"] {
        fleet.install(agent, r#"echo "${CLAUDE_CONFIG_DIR##*/}${CODEX_HOME##*/} $*"; exit 7"#);
    }
    let run = |args: &[&str]| fleet.muster(&[&["run"], args].concat());
    for (args, printed) in [
        (&["--", "-c", "a b"][..], ".claude-work -c a b"),
        (&["--bypass", "enable"], ".claude-work --allow-dangerously-skip-permissions"),
        (&["--profile", "cx", "--bypass", "activate"], ".codex-cx --approve-for-me --no-daemon"),
    ] {
        assert_eq!(run(args).run().exited_with(7).stdout.trim(), printed);
    }
    let usual = run(&["--profile", "usual"]).env("CLAUDE_CONFIG_DIR", "/other").run();
    assert_eq!(usual.exited_with(7).stdout.trim(), "");
    for (profile, level, why) in [
        ("work", "no-sandbox", "agent 'claude' does not deliver bypass level no-sandbox"),
        ("cx", "enable", "agent 'codex' does not deliver bypass level enable"),
        ("cp", "activate", "bypass level activate is not measured for agent 'copilot'"),
    ] {
        assert_mentions(&run(&["--profile", profile, "--bypass", level]).fails(1), &[why]);
    }
}

#[test]
fn a_dry_run_creates_no_folder_and_a_real_one_does() {
    let fleet = with_profiles("");
    fleet.install("claude", "true");
    for verb in ["exec", "run"] {
        let plan = fleet.muster(&[verb, "--dry-run", "--json"]).run().exited_with(0).stdout;
        assert_mentions(&plan, &["claude"]);
    }
    let plan = fleet.muster(&["run", "--dry-run", "--json"]).run().exited_with(0).json();
    let folder = std::path::Path::new(plan["config_dir"].as_str().unwrap());
    assert!(!folder.exists());
    fleet.muster(&["run"]).run().exited_with(0);
    assert!(folder.is_dir());
}

#[test]
fn exec_prints_one_envelope_however_the_turn_ends() {
    let fleet = Fleet::new();
    let exec = |agent: &str| fleet.muster(&["exec", "--agent", agent]).stdin("--a prompt\n").run();
    let result = json!({
        "type": "result", "is_error": false, "result": "done", "total_cost_usd": 0.25,
        "usage": {"input_tokens": 1, "output_tokens": 2, "cache_read_input_tokens": 3},
    });
    fleet.install("claude", &format!("cat > prompt; echo chatter; echo '{result}'"));
    let envelope = exec("claude").exited_with(0).json();
    let got = ["success", "output", "output_tokens", "cost_usd"].map(|key| envelope[key].clone());
    assert_eq!(json!(got), json!([true, "done", 2, 0.25]));
    assert_eq!(read(fleet.repo.join("prompt")), "--a prompt\n");

    fleet.install("codex", r#"echo '{"type":"turn.failed","error":{"message":"Quota"}}'; exit 1"#);
    fleet.install("claude", "true");
    for (agent, kind, why) in [
        ("codex", "agent_failed", "Quota"),
        ("claude", "agent_failed", "printed no result"),
        ("copilot", "failed_to_start", "not measured"),
    ] {
        let envelope = exec(agent).exited_with(1).json();
        assert_eq!(
            (&envelope["success"], &envelope["error"]["kind"]),
            (&json!(false), &json!(kind))
        );
        assert_mentions(&envelope["error"].to_string(), &[why]);
    }
    assert_eq!(fleet.muster(&["exec"]).run().exited_with(2).stdout, "");
}

#[test]
fn a_timeout_or_a_signal_ends_the_whole_process_group() {
    let fleet = Fleet::new();
    let stubborn = r#"sh -c 'trap "" TERM; echo $$ $0 > pids; exec sleep 600' $PPID & wait"#;
    fleet.install("claude", stubborn);
    let pids = || {
        let text = std::fs::read_to_string(fleet.repo.join("pids")).ok()?;
        let (helper, muster) = text.trim().split_once(' ')?;
        helper.parse::<u64>().ok().zip(muster.parse::<u64>().ok())
    };
    let running = fleet.muster(&["exec"]).stdin("go").start();
    let (helper, muster) = fleet.wait_for("the agent's helper", pids);
    process::signal(muster, process::Signal::INT);
    assert_eq!(running.finish().exited_with(1).json()["error"]["kind"], "interrupted");
    process::wait_until_gone(helper);

    let late = fleet.muster(&["exec", "--timeout", "0.5"]).stdin("go").run();
    assert_eq!(late.exited_with(124).json()["error"]["kind"], "timed_out");
    pids().into_iter().for_each(|(helper, _)| process::wait_until_gone(helper));
}
