//! `doctor`: what it finds, and that it agrees with `deploy`.

use serde_json::{Value, json};

use super::{with_profiles, write};
use crate::harness::{Fleet, assert_mentions, items, text};

fn found(report: &Value, check: &str, profile: Option<&str>) -> Vec<Value> {
    let is_meant = |it: &Value| it["check"] == check && it["profile"].as_str() == profile;
    items(&report["findings"]).into_iter().filter(is_meant).collect()
}

#[test]
fn doctor_reports_exactly_what_deploy_omits_for_every_adapter_and_hook() {
    let fleet = Fleet::new();
    let agents = ["claude", "codex", "copilot", "opencode", "cursor", "null", "own"];
    let profiles: Value =
        agents.into_iter().map(|agent| (agent, json!({"agent": agent}))).collect();
    // One hook for each event, operation, signal and verdict that there is.
    let matrix = fleet.json(&["agent", "capabilities"]);
    let mut hooks = json!({});
    for row in items(&matrix[0]["capabilities"]) {
        let name = text(&row["capability"]);
        let Some((kind, word)) = name.split_once('.').filter(|it| it.0 != "bypass") else {
            continue;
        };
        hooks[&name] = json!({"command": "true", "events": ["pre_tool_use", "session_stop"]});
        hooks[&name][format!("{kind}s")] = json!([word]);
    }
    hooks["partly"] = json!({"command": "true", "events": ["pre_tool_use"], "operations": ["read_file", "run_command"]});
    hooks["picky"] = json!({"command": "true", "events": ["session_start"], "agents": ["codex"]});
    let deploy = json!({"hooks": hooks, "mcp_servers": {"docs": {"command": "docs"}}});
    fleet.configure(
        json!({"agents": {"own": {"command": "sh"}}, "profiles": profiles, "deploy": deploy})
            .to_string(),
    );
    ["claude", "codex"].iter().for_each(|agent| fleet.install(agent, "echo 1.0"));

    let reports = items(&fleet.json(&["deploy"]));
    let doctor = fleet.muster(&["doctor", "--json"]).run().json();
    for key in ["omitted", "blind"] {
        let by_deploy: Vec<_> = reports.iter().flat_map(|report| items(&report[key])).collect();
        assert_eq!(items(&doctor[key]), by_deploy);
    }
    for report in reports {
        let agent = text(&report["profile"]);
        let omitted: Vec<_> =
            items(&report["omitted"]).iter().map(|it| text(&it["name"])).collect();
        assert_eq!(found(&doctor, "omitted", Some(&agent)).len(), omitted.len());
        // What is not named is really there, and is what the matrix says yes to.
        let ledger = fleet.user_home.join(format!(".{agent}-{agent}/muster-deployed.json"));
        let ledger = std::fs::read_to_string(ledger).unwrap_or_default();
        let column = items(&matrix).into_iter().find(|it| it["agent"] == *agent);
        let rows = column.map(|it| items(&it["capabilities"])).unwrap_or_default();
        let own = hooks.as_object().unwrap().keys().map(String::as_str);
        for name in own.chain(muster_home::BUILT_IN_HOOKS) {
            let is_installed = ledger.contains(&format!("\"name\": \"{name}\""));
            assert_eq!(is_installed, !omitted.iter().any(|it| it == name), "{name} for {agent}");
            if let Some(row) = rows.iter().find(|row| row["capability"] == name) {
                assert_eq!(is_installed, row["support"] == "yes", "{name} for {agent}");
            }
        }
    }
    assert_mentions(
        &doctor["omitted"].to_string(),
        &["declared for agents codex", "mcp_servers is not measured for agent 'null'"],
    );
    assert_mentions(&doctor["blind"].to_string(), &["agent 'codex' does not deliver read_file"]);
}

#[test]
fn each_finding_has_a_remedy_and_no_secret() {
    let fleet = with_profiles("  a: {roots: [/shared]}\n  b: {roots: [/shared]}\nagnt: {}");
    fleet.install("claude", "echo '2.1.358 (Claude Code)'");
    fleet.install("codex", "echo 'codex-cli 0.1.0'");
    write(&fleet, ".claude-work/.credentials.json", "hush");
    fleet.json(&["deploy", "--profile", "cx"]);
    let doctor = || fleet.muster(&["doctor", "--json"]).env("GH_TOKEN", "hush");
    let report = doctor().json();
    assert!(!report.to_string().contains("hush") && fleet.daemon_pid().is_none());
    for finding in items(&report["findings"]) {
        assert_eq!(finding["remedy"].is_string(), finding["level"] != "ok", "{finding}");
    }
    for (check, profile, words) in [
        ("config", None, "unknown key"),
        ("git", None, "git version"),
        ("github", None, "there is a token for github.com"),
        ("binary", None, "was measured at 0.177.3"),
        ("shared_root", None, "/shared is shared by a, b, and falls to a"),
        ("credentials", Some("work"), ".credentials.json exists"),
        ("credentials", Some("home"), "muster run --profile home"),
        ("transcripts", Some("work"), "0 conversations readable"),
        ("deployed", Some("work"), "muster deploy --profile work"),
        ("deployed", Some("cx"), "up to date"),
        ("hook_trust", Some("cx"), "untrusted"),
    ] {
        assert_mentions(&json!(found(&report, check, profile)).to_string(), &[words]);
    }

    fleet.json(&["daemon", "start"]);
    std::fs::remove_file(fleet.bin("codex")).unwrap();
    let report = doctor().run().exited_with(1).json();
    assert_mentions(&report.to_string(), &["Codex is not installed", "records verify"]);
    fleet.configure("profiles: {a: {agent: clod}}");
    let said = fleet.muster(&["doctor"]).run().exited_with(1).stdout;
    assert_mentions(&said, &["no agent is called `clod`", "→ The nearest is `claude`"]);
}
