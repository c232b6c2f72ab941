//! An agent's state follows from several kinds of evidence, and none is trusted alone.

use crate::harness::{Fleet, assert_mentions, text};

fn check_turn_and_dialogs(agent: &str) {
    let fleet = Fleet::with_aider();
    let session = fleet.agent(agent);
    for (prompt, during, key) in [
        ("UNTIL", "working", "tab"),
        ("UNTIL", "working", "esc"),
        ("RUN touch denied", "waiting", "esc"),
        ("RUN touch granted", "waiting", "enter"),
    ] {
        let turns = session.received().len();
        session.send(prompt);
        fleet.wait_until("the turn begins", || session.received().len() > turns);
        session.wait_for_state(during);
        session.keys(&[key]);
        assert_eq!(session.wait_for_state("idle")["inferred"], agent == "aider");
    }
    // A silent agent whose command is slow has a still screen, and so looks idle already.
    fleet.wait_until("the granted command has run", || session.folder().join("granted").exists());
    assert!(!session.folder().join("denied").exists());
}

#[test]
fn claude_works_waits_and_rests() {
    check_turn_and_dialogs("claude");
}

#[test]
fn codex_works_waits_and_rests() {
    check_turn_and_dialogs("codex");
}

#[test]
fn a_silent_agent_works_waits_and_rests() {
    check_turn_and_dialogs("aider");
}

#[test]
fn limits_are_told_from_credit_and_from_other_errors() {
    let fleet = Fleet::new();
    for agent in ["claude", "codex"] {
        for (prompt, kind) in [("LIMIT", "usage"), ("CREDIT", "credit")] {
            let session = fleet.start(&["new", "--agent", agent, "--prompt", prompt]);
            session.wait_for_state("limited");
            let hit =
                fleet.wait_for_record(&["--type", "session.limit_hit", "--session", &session.id]);
            assert_eq!(hit["data"]["kind"], kind);
            assert_eq!(hit["data"]["resets_at"].is_string(), kind == "usage");
        }
        let session = fleet.start(&["new", "--agent", agent, "--prompt", "FAIL"]);
        fleet.wait_for_record(&["--type", "session.error_reported", "--session", &session.id]);
        session.wait_for_state("idle");
        session.ask("again");
    }
}

#[test]
fn talk_of_a_limit_is_no_limit() {
    let fleet = Fleet::new();
    for agent in ["claude", "codex"].map(|agent| fleet.agent(agent)) {
        agent.ask("You've hit your usage limit. Quota exceeded. Credit balance is too low");
        agent.ask("Do you want to proceed?");
        agent.ask("still here");
    }
    assert!(fleet.records(&["--type", "session.limit_hit"]).is_empty());
}

#[test]
fn a_credit_chooser_is_left_alone_until_a_person_continues() {
    let fleet = Fleet::new();
    let agent = fleet.start(&["new", "--agent", "codex", "--prompt", "CHOOSER"]);
    agent.wait_for_state("limited");
    let prompt = agent.send("news");
    agent.wait_for_status(&prompt, "held");
    agent.wait_for_text("Wait for credit");
    agent.assert_undisturbed();

    fleet.muster(&["continue", &agent.id]).ok();
    agent.wait_for_received(&["CHOOSER", "Continue from where you stopped.", "news"]);
    assert_eq!(agent.witnessed("denied")[0]["text"], "Wait for credit");
    assert!(agent.witnessed("approved").is_empty());
}

#[test]
fn background_jobs_are_shown_after_the_turn_ends() {
    let fleet = Fleet::new();
    for agent in ["claude", "codex"].map(|agent| fleet.agent(agent)) {
        for jobs in [2, 0] {
            agent.ask(&format!("JOBS {jobs}"));
            agent.wait_for_row("the jobs", |row| {
                row["background_jobs"] == jobs && row["state"] == "idle"
            });
        }
    }
}

#[test]
fn a_dropped_end_of_turn_report_corrects_itself() {
    let fleet = Fleet::new();
    fleet.configure("terminal:\n  stale_report_ms: 500\n");
    for agent in ["claude", "codex"].map(|agent| fleet.agent(agent)) {
        agent.send("DROP");
        agent.wait_for_text("esc to interrupt");
        agent.wait_for_state("working");
        let next = agent.send("next");
        agent.keys(&["tab"]);
        agent.wait_for_status(&next, "answered");
        agent.wait_for_state("idle");
        agent.assert_undisturbed();
    }
}

#[test]
fn any_program_can_report_its_state_in_band_or_by_command() {
    let fleet = Fleet::new();
    let session = fleet.script(
        r"muster report working; read _; muster report waiting; read _; muster report idle; read _
          muster report remove; printf '\033]7501;state=blocked:msg=TWF5IEk/\007'; read _",
    );
    for state in ["working", "waiting", "idle"] {
        session.wait_for_row(state, |row| row["state"] == state && row["inferred"] == false);
        session.keys(&["enter"]);
    }
    assert_mentions(&text(&session.wait_for_state("waiting")["evidence"]), &["May I?"]);
}

#[test]
fn a_report_needs_no_daemon_and_never_fails_its_hook() {
    let fleet = Fleet::new();
    fleet.muster(&["report", "working"]).ok();
    assert_eq!(fleet.daemon_pid(), None);

    let session = fleet
        .script("until [ -e go ]; do sleep 0.1; done; muster report waiting && touch went; read _");
    let folder = session.folder();
    fleet.kill_daemon();
    std::fs::write(folder.join("go"), "").unwrap();
    fleet.wait_until("the report is made", || folder.join("went").exists());
    assert_eq!(fleet.daemon_pid(), None);
    session.wait_for_state("waiting");
}

#[test]
fn wait_returns_on_the_state_and_fails_when_it_cannot_come() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let wait = |until| fleet.muster(&["wait", &agent.id, "--until", until]);
    wait("idle").ok();
    fleet.muster(&["wait", &agent.id, "--until", "working", "--timeout", "1"]).fails(124);
    assert_mentions(&wait("sleepy").fails(2), &["working"]);

    let waiting = wait("waiting,limited").start();
    fleet.kill_daemon();
    agent.send("RUN true");
    waiting.finish().exited_with(0);

    let hopeless = wait("working").start();
    fleet.muster(&["stop", "--close", &agent.id]).ok();
    hopeless.finish().exited_with(1);
}
