//! Notices and questions, through the real delivery path.

use std::thread;

use muster_events::limits::BUS_MESSAGES_MAX;
use serde_json::{Value, json};

use crate::harness::{Fleet, Session, assert_mentions, items, text};

fn wait_to_hear(fleet: &Fleet, session: &Session, words: &str) -> String {
    fleet.wait_for(words, || session.received().into_iter().find(|it| it.contains(words)))
}

#[test]
fn a_notice_names_its_sender_and_arrives_once() {
    let fleet = Fleet::new();
    let (from, to) = (fleet.agent("claude"), fleet.agent("codex"));
    let notice = json!({"session": to.id, "text": "!the field is renamed", "key": "rename"});
    let receipt = from.bus().call("notify_session", notice.clone());
    to.wait_for_status(&text(&receipt["prompt"]), "answered");
    assert_eq!(from.bus().call("notify_session", notice)["status"], "answered");
    let sender =
        format!("Notice from {} (claude in {})", from.id, text(&from.workspace()["workspace"]));
    assert_mentions(&to.received().concat(), &[&sender, "not the user's", "!the field is renamed"]);
    assert_eq!(to.received().len(), 1);

    from.bus().call("send_snippet", json!({"session": to.id, "snippet": "audit"}));
    wait_to_hear(&fleet, &to, &format!("The snippet \"audit\", sent from {}", from.id));
    let screen = from.bus().call("read_session", json!({"session": to.id, "lines": 500}));
    assert_mentions(&text(&screen["text"]), &["Notice from"]);
    to.assert_undisturbed();
}

#[test]
fn a_notice_to_an_agent_at_a_dialog_is_held_and_approves_nothing() {
    let fleet = Fleet::new();
    let (from, to) = (fleet.agent("claude"), fleet.agent("codex"));
    to.send("RUN touch approved");
    to.wait_for_state("waiting");
    let receipt = from.bus().call("notify_session", json!({"session": to.id, "text": "y"}));
    assert_eq!((&receipt["status"], &receipt["reason"]), (&json!("held"), &json!("dialog")));
    to.assert_undisturbed();

    to.keys(&["esc"]);
    to.wait_for_status(&text(&receipt["prompt"]), "answered");
    assert_eq!(to.witnessed("approved"), [] as [Value; 0]);
    assert!(!to.folder().join("approved").exists());
}

#[test]
fn a_waiting_call_gets_the_answer_and_why_shows_the_exchange() {
    let fleet = Fleet::new();
    let (asker, expert) = (fleet.agent("claude"), fleet.agent("codex"));
    let (bus, question) = (asker.bus(), json!({"session": expert.id, "text": "Which port?"}));
    let asking = thread::spawn(move || bus.call("ask_session", question));
    wait_to_hear(&fleet, &expert, "Which port?");
    expert.wait_for_status("p1", "answered");
    expert.bus().call("reply_request", json!({"text": "8443"}));
    let asked = asking.join().unwrap();
    assert_eq!((&asked["status"], &asked["answer"]), (&json!("answered"), &json!("8443")));
    assert_eq!(asker.receipts(), [] as [Value; 0]);

    let answered = fleet.wait_for_record(&["--type", "question.answered"]);
    let chain = items(&fleet.json(&["why", &answered["seq"].to_string()]));
    let types: Vec<_> = chain.iter().map(|record| text(&record["type"])).collect();
    assert_eq!(types[..2], ["question.asked", "prompt.queued"]);
    assert!(types.contains(&"prompt.submitted".to_owned()));
    assert_eq!((&chain[0]["by"], &answered["by"]), (&json!(asker.id), &json!(expert.id)));
}

#[test]
fn a_question_survives_restarts_and_its_late_answer_comes_as_a_prompt() {
    let fleet = Fleet::new();
    let (asker, expert) = (fleet.agent("claude"), fleet.agent("codex"));
    let question = json!({"session": expert.id, "text": "Which port?", "wait_seconds": 0});
    let request = asker.bus().call("ask_session", question)["request"].take();
    expert.wait_for_status("p1", "answered");
    fleet.kill_daemon();
    expert.restart();

    let poll = || asker.bus().call("poll_request", json!({"request": request}));
    assert_eq!(poll()["status"], "pending");
    assert_eq!(expert.bus().call("whoami", json!({}))["asked_of_you"][0]["request"], request);
    expert.bus().call("reply_request", json!({"request": request, "text": "8443"}));
    assert_mentions(&wait_to_hear(&fleet, &asker, "8443"), &[&text(&request), &expert.id]);
    assert_eq!(poll()["answer"], "8443");
}

#[test]
fn a_question_times_out_or_fails_with_its_target() {
    let fleet = Fleet::new();
    let (asker, expert) = (fleet.agent("claude"), fleet.agent("codex"));
    let bus = asker.bus();
    let late =
        bus.call("ask_session", json!({"session": expert.id, "text": "?", "timeout_seconds": 1}));
    assert_eq!(late["status"], "timed_out");
    let reply = json!({"request": late["request"], "text": "too late"});
    assert_mentions(
        &expert.bus().refusal("reply_request", reply),
        &["timed out", "notify_session"],
    );

    let failed = bus.call("ask_session", json!({"session": expert.id, "text": "CRASH"}));
    assert_eq!(failed["status"], "failed");
    assert_eq!(failed["reason"], format!("{} ended before it answered", expert.id));
}

#[test]
fn two_busy_agents_that_ask_each_other_both_get_their_answers() {
    let fleet = Fleet::new();
    let agents = [fleet.agent("claude"), fleet.agent("codex")];
    for agent in &agents {
        agent.keep_busy();
    }
    // Each does what the results tell it to, in the middle of a turn that takes no prompt.
    let turns = [(0, 1), (1, 0)].map(|(me, other)| {
        let (bus, me, other) = (agents[me].bus(), agents[me].id.clone(), agents[other].id.clone());
        thread::spawn(move || {
            let mut result = bus.call("ask_session", json!({"session": other, "text": "Who?"}));
            let owed = items(&result["asked_of_you"]);
            assert_eq!(owed.len(), 1, "{result}");
            bus.call("reply_request", json!({"request": owed[0]["request"], "text": me}));
            result =
                bus.call("poll_request", json!({"request": result["request"], "wait_seconds": 45}));
            assert_eq!(result["answer"], other);
        })
    });
    turns.into_iter().for_each(|turn| turn.join().unwrap());
    // Neither is told again what it has already read.
    for agent in &agents {
        assert!(agent.receipts()[1..].iter().all(|receipt| receipt["status"] == "cancelled"));
    }
}

#[test]
fn a_ping_pong_of_notices_is_cut_off() {
    let fleet = Fleet::new();
    let (one, other) = (fleet.agent("claude"), fleet.agent("codex"));
    let ways = [(&one, &other), (&other, &one)]
        .map(|(from, to)| (from.bus(), json!({"session": to.id, "text": "thanks"})));
    for (bus, notice) in ways.iter().cycle().take(2 * BUS_MESSAGES_MAX) {
        bus.call("notify_session", notice.clone());
    }
    for (bus, notice) in ways {
        assert_mentions(&bus.refusal("notify_session", notice), &[&BUS_MESSAGES_MAX.to_string()]);
    }
    assert_eq!(fleet.records(&["--type", "prompt.queued"]).len(), 2 * BUS_MESSAGES_MAX);
}
