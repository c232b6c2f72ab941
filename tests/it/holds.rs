//! A prompt that cannot go now is held, changes nothing, and arrives afterwards.

use std::fs;

use crate::harness::{Fleet, assert_mentions, items, text};

const REPORTING_AGENTS: [&str; 2] = ["claude", "codex"];

#[test]
fn a_prompt_waits_for_the_turn_to_end() {
    let fleet = Fleet::new();
    for agent in REPORTING_AGENTS.map(|agent| fleet.agent(agent)) {
        agent.keep_busy();
        let [next, last] = ["next", "last"].map(|prompt| agent.send(prompt));
        agent.wait_for_hold(&next, "busy");
        fleet.muster(&["prompts", "release", &next]).fails(1);

        agent.keys(&["tab"]);
        agent.wait_for_status(&last, "answered");
        assert_eq!(agent.received(), ["UNTIL", "next", "last"]);
        agent.assert_undisturbed();
    }
}

#[test]
fn a_prompt_waits_for_an_agent_that_is_still_starting() {
    let fleet = Fleet::new();
    for agent in REPORTING_AGENTS {
        let ready = fleet.root.join(format!("{agent}-ready"));
        let new = fleet.muster(&["new", "--json", "--agent", agent]);
        let agent =
            fleet.session(&new.env("SCRIPTED_START", format!("until {}", ready.display())).json());
        agent.wait_for_text("Scripted");
        let prompt = agent.send("early");
        agent.wait_for_hold(&prompt, "starting");

        fs::write(ready, "").unwrap();
        agent.wait_for_status(&prompt, "answered");
        agent.assert_undisturbed();
    }
}

#[test]
fn prompts_wait_out_a_start_up_dialog() {
    let fleet = Fleet::with_aider();
    for agent in ["claude", "codex", "aider"] {
        let new = fleet.muster(&["new", "--json", "--agent", agent, "--prompt", "first"]);
        let agent = fleet.session(&new.env("SCRIPTED_START", "dialog").json());
        agent.wait_for_state("waiting");
        let second = agent.send("second");
        agent.wait_for_hold(&second, "dialog");
        agent.assert_undisturbed();

        agent.keys(&["enter"]);
        agent.wait_for_received(&["first", "second"]);
    }
}

#[test]
fn a_broadcast_leaves_permission_dialogs_unanswered_even_when_released() {
    let fleet = Fleet::with_aider();
    let agents = ["claude", "codex", "aider"].map(|agent| fleet.agent(agent));
    for agent in &agents {
        agent.send("RUN touch ran");
        agent.wait_for_state("waiting");
    }
    let send = ["send", &agents[0].id, &agents[1].id, &agents[2].id, "--text", "news"];
    for (agent, receipt) in agents.iter().zip(items(&fleet.json(&send))) {
        let prompt = text(&receipt["prompt"]);
        agent.wait_for_hold(&prompt, "dialog");
        assert_mentions(&fleet.muster(&["prompts", "release", &prompt]).fails(1), &["dialog"]);
        agent.assert_undisturbed();

        agent.keys(&["n"]);
        agent.wait_for_received(&["RUN touch ran", "news"]);
        assert!(!agent.folder().join("ran").exists());
    }
}

#[test]
fn a_dialog_that_opens_between_paste_and_enter_is_not_approved() {
    let fleet = Fleet::with_aider();
    for agent in ["claude", "codex", "aider"].map(|agent| fleet.agent(agent)) {
        agent.send("AMBUSH touch ran");
        let prompt = agent.send("news");
        agent.wait_for_hold(&prompt, "dialog");
        agent.assert_undisturbed();

        agent.keys(&["n"]);
        agent.wait_for_received(&["AMBUSH touch ran", "news"]);
        assert!(!agent.folder().join("ran").exists());
    }
}

#[test]
fn a_draft_survives_and_stays_apart_from_another_agents_prompt() {
    let fleet = Fleet::new();
    let sender = fleet.agent("claude");
    for agent in REPORTING_AGENTS.map(|agent| fleet.agent(agent)) {
        agent.type_text("half a sen");
        agent.wait_for_text("half a sen");
        sender.send(&format!("RUN muster send {} --text 'from next door'", agent.id));
        sender.wait_for_state("waiting");
        sender.keys(&["enter"]);
        let queued = fleet.wait_for_record(&["--type", "prompt.queued", "--session", &agent.id]);
        let prompt = text(&queued["data"]["prompt"]);
        agent.wait_for_hold(&prompt, "draft");
        assert!(!agent.wait_for_text("half a sen").contains("next door"));

        agent.type_text("tence");
        agent.keys(&["enter"]);
        agent.wait_for_status(&prompt, "answered");
        assert_eq!(agent.received(), ["half a sentence", "from next door"]);
        assert_eq!(
            (text(&queued["origin"]), text(&queued["by"])),
            ("agent".into(), sender.id.clone())
        );
        // The next round must not take this dialog for its own.
        sender.wait_for_state("idle");
    }
}

#[test]
fn a_draft_holds_a_prompt_for_a_silent_agent_too() {
    let fleet = Fleet::with_aider();
    let agent = fleet.agent("aider");
    agent.type_text("half a sen");
    let prompt = agent.send("news");
    agent.wait_for_hold(&prompt, "draft");
    agent.keys(&["enter"]);
    agent.wait_for_received(&["half a sen", "news"]);
}

#[test]
fn a_person_can_release_a_prompt_over_a_draft_or_cancel_it() {
    let fleet = Fleet::new();
    let agent = fleet.agent("codex");
    agent.type_text("draft:");
    agent.wait_for_text("draft:");
    let [unwanted, wanted] = ["unwanted", "wanted"].map(|prompt| agent.send(prompt));
    agent.wait_for_hold(&unwanted, "draft");

    fleet.muster(&["prompts", "cancel", &unwanted]).ok();
    fleet.muster(&["prompts", "release", &wanted]).ok();
    agent.wait_for_received(&["draft:wanted"]);
    assert_eq!(agent.receipt(&unwanted)["status"], "cancelled");
    fleet.muster(&["prompts", "cancel", &wanted]).fails(1);
}

#[test]
fn a_menu_in_unknown_wording_is_never_taken_for_ready() {
    let fleet = Fleet::with_aider();
    for agent in ["claude", "codex", "aider"].map(|agent| fleet.agent(agent)) {
        agent.send("MENU");
        agent.wait_for_text("Marmalade");
        let prompt = agent.send("news");
        let row = agent
            .wait_for_row("doubt", |row| row["state"] == "waiting" || row["state"] == "unknown");
        assert_ne!(text(&row["evidence"]), "");
        agent.wait_for_hold(&prompt, if row["state"] == "waiting" { "dialog" } else { "unknown" });
        agent.assert_undisturbed();

        agent.keys(&["2"]);
        agent.wait_for_received(&["MENU", "news"]);
    }
}

#[test]
fn a_limit_holds_prompts_until_a_person_releases_one() {
    let fleet = Fleet::new();
    for agent in REPORTING_AGENTS.map(|agent| fleet.agent(agent)) {
        agent.send("LIMIT");
        let [next, last] = ["next", "last"].map(|prompt| agent.send(prompt));
        agent.wait_for_state("limited");
        agent.wait_for_hold(&next, "limited");
        fleet.kill_daemon();
        agent.wait_for_hold(&next, "limited");
        assert_eq!(agent.received(), ["LIMIT"]);

        fleet.muster(&["prompts", "release", &next]).ok();
        agent.wait_for_status(&last, "answered");
        assert_eq!(agent.received(), ["LIMIT", "next", "last"]);
    }
}

#[test]
fn a_crash_holds_the_queue_until_a_restart() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.keep_busy();
    let [_, later] = ["CRASH 3", "later"].map(|prompt| agent.send(prompt));
    agent.keys(&["tab"]);
    agent.wait_for_hold(&later, "down");

    agent.restart();
    agent.wait_for_status(&later, "answered");
    assert_eq!(agent.received(), ["UNTIL", "CRASH 3", "later"]);
}
