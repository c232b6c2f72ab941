//! Scripts: checked whole, played with the origin `script`, and reacted to like the real thing.

use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Fleet, Invocation, assert_mentions, items, text};

fn inject(fleet: &Fleet, steps: &[Value], flags: &[&str]) -> Invocation {
    let script: String = steps.iter().map(|step| format!("{step}\n")).collect();
    fleet.muster(&[&["inject"], flags].concat()).stdin(script)
}

fn types(records: &Value) -> Vec<String> {
    let describe =
        |record: &Value| format!("{} {}", text(&record["origin"]), text(&record["type"]));
    items(records).iter().map(describe).collect()
}

#[test]
fn every_example_script_rehearses_and_passes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/scripts");
    let scripts: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(scripts.len() >= 3);
    for script in &scripts {
        let (fleet, script) = (Fleet::new(), script.to_str().unwrap());
        assert_mentions(&fleet.muster(&["inject", script, "--dry-run"]).ok(), &["prompt.written"]);
        assert_eq!(fleet.workspaces(), [] as [Value; 0]);
        assert_mentions(&fleet.muster(&["inject", script]).ok(), &["workspace.archived", "Played"]);
        assert_eq!(fleet.records(&["--type", "workspace.requested"])[0]["origin"], "script");
    }
}

#[test]
fn an_injected_limit_shows_and_starts_recovery_as_the_dry_run_said() {
    let fleet = Fleet::new();
    fleet.configure("ui:\n  auto_wait_on_limit: true\n  credit_recovery_prompt: carry on\n");
    let agent = fleet.agent("claude");
    let limit = [json!({"type": "session.limit_hit", "session": agent.id, "data": {}})];
    let expected =
        ["script session.limit_hit", "script session.state_changed", "policy prompt.queued"];

    assert_eq!(
        types(&inject(&fleet, &limit, &["--dry-run", "--json"]).json()[0]["records"]),
        expected
    );
    assert_eq!(fleet.records(&["--type", "session.limit_hit,prompt.*"]), [] as [Value; 0]);

    inject(&fleet, &limit, &[]).ok();
    assert_eq!(agent.row()["state"], "limited");
    agent.wait_for_hold("p1", "limited");
    let hit = fleet.wait_for_record(&["--type", "session.limit_hit"]);
    let since = (hit["seq"].as_u64().unwrap() - 1).to_string();
    assert_eq!(types(&fleet.records(&["--since", &since]).into())[..3], expected);

    inject(&fleet, &[json!({"type": "session.limit_ended", "session": agent.id})], &[]).ok();
    agent.wait_for_received(&["carry on"]);
}

#[test]
fn a_bad_line_is_named_and_nothing_is_appended() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let id = agent.id.as_str();
    fleet.muster(&["new", "other", "--no-agent"]).ok();
    let good = json!({"type": "prompt.send", "session": id, "text": "hello"});
    let event = |kind: &str, data: Value| json!({"type": kind, "session": id, "data": data});
    for (bad, why) in [
        (json!([1]), "a step is an object"),
        (json!({"wait": {"typ": "x"}}), "unknown field `typ`"),
        (json!({"expect": {"type": "prompt.faild"}, "count": 0}), "no event has the type"),
        (json!({"expect": {"type": "promt.*"}, "count": 0}), "no event has the type"),
        (json!({"expect": {"origin": "polcy"}, "count": 0}), "`origin` cannot be"),
        (json!({"type": 5}), "`type` must name"),
        (event("prompt.sned", json!({})), "Did you mean prompt.send?"),
        (event("prompt.send", json!({"type": "session.stop"})), "`type` is given twice"),
        (event("session.limit_hit", json!({"resets_at": "9:00"})), "`resets_at` must be a time"),
        (json!({"wait": {}, "timeout_seconds": -1}), "number of seconds"),
        (event("session.limit_hitt", json!({})), "Did you mean session.limit_hit?"),
        (event("session.spawned", json!({})), "muster's own doing"),
        (event("prompt.answered", json!({"prompt": "p1"})), "muster's own doing"),
        (event("workspace.archived", json!({})), "muster's own doing"),
        (event("session.limit_hit", json!({"mesage": "x"})), "unknown field `mesage`"),
        (event("session.limit_hit", json!({"kind": "credits"})), "`kind` cannot be"),
        (event("session.state_changed", json!({"state": "busy"})), "`state` cannot be"),
        (event("session.state_changed", json!({"state": "exited"})), "session.stop"),
        (event("session.limit_ended", json!({})), "is at no limit"),
        (event("session.continue", json!({})), "not limited"),
        (json!({"type": "session.limit_hit", "session": "s9"}), "no session s9"),
        (
            json!({"type": "session.limit_hit", "session": id, "workspace": "other"}),
            "not in demo/other",
        ),
        (
            json!({"type": "session.limit_hit", "session": id, "origin": "github"}),
            "for muster to set",
        ),
        (
            json!({"type": "session.spawn", "workspace": "other", "start": {"run": {"kind": "agent", "agent": "x"}}}),
            "claude",
        ),
    ] {
        let said = inject(&fleet, &[good.clone(), bad], &[]).fails(1);
        assert_mentions(&said, &["line 2", "nothing was appended", why]);
    }
    let stopped =
        [json!({"type": "session.stop", "session": id}), event("session.limit_hit", json!({}))];
    assert_mentions(&inject(&fleet, &stopped, &[]).fails(1), &["line 2", "is not running"]);
    assert_mentions(
        &fleet.muster(&["inject"]).stdin(format!("{good}\n{{oops\n")).fails(1),
        &["stdin:2"],
    );
    assert_mentions(&fleet.muster(&["inject"]).stdin("").fails(1), &["no steps"]);
    assert_eq!(fleet.records(&["--origin", "script"]), [] as [Value; 0]);
}

#[test]
fn a_wait_that_times_out_and_an_unmet_expectation_fail_the_script() {
    let fleet = Fleet::new();
    let never = json!({"wait": {"type": "handoff.*"}, "timeout_seconds": 0});
    assert_mentions(&inject(&fleet, &[never], &[]).fails(124), &["line 1", "handoff.*"]);

    let new = json!({"type": "workspace.new", "name": "x", "place": {"kind": "scratch"}});
    let twice = json!({"expect": {"type": "workspace.created"}, "count": 2});
    assert_mentions(
        &inject(&fleet, &[new, twice], &[]).fails(1),
        &["line 2", "expected 2", "found 1"],
    );
}

#[test]
fn an_injected_idle_does_not_open_a_real_dialog_to_prompts() {
    let fleet = Fleet::new();
    let agent = fleet.agent("codex");
    agent.send("RUN date");
    agent.wait_for_state("waiting");
    let idle =
        json!({"type": "session.state_changed", "session": agent.id, "data": {"state": "idle"}});
    inject(&fleet, &[idle], &[]).ok();
    agent.wait_for_hold(&agent.send("yes"), "dialog");
    agent.assert_undisturbed();
}

#[test]
fn a_step_is_played_once_through_a_daemon_crash() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    fleet.arm_fault("journal.before_answer", "kill");
    let send = json!({"type": "prompt.send", "session": agent.id, "text": "once"});
    let answered = json!({"wait": {"type": "prompt.answered"}, "timeout_seconds": 600});
    inject(&fleet, &[send, answered], &[]).ok();
    fleet.wait_for_fault("journal.before_answer");
    assert_eq!(agent.received(), ["once"]);
    assert_eq!(agent.receipts().len(), 1);
}
