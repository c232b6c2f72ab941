//! `why` and `digest`: the log explains what happened.

use serde_json::Value;

use crate::harness::{Fleet, assert_mentions, items, text};

fn chain(fleet: &Fleet, record: &Value, flags: &[&str]) -> Vec<String> {
    let seq = record["seq"].to_string();
    let records = items(&fleet.json(&[&["why", &seq], flags].concat()));
    records
        .iter()
        .map(|record| text(&record["type"]))
        .filter(|kind| kind != "prompt.held")
        .collect()
}

#[test]
fn why_leads_from_a_dialog_back_to_the_command_and_shows_the_evidence() {
    let fleet = Fleet::new();
    let agent = fleet.start(&["new", "--agent", "claude", "--prompt", "RUN date"]);
    let evidence = text(&agent.wait_for_state("waiting")["evidence"]);
    let waiting = fleet.wait_for_record(&["--type", "session.state_changed"]);

    let causes = chain(&fleet, &waiting, &[]);
    assert_eq!(
        causes[..4],
        ["repository.added", "workspace.requested", "session.requested", "prompt.queued"]
    );
    assert_eq!(causes.last().unwrap(), "session.state_changed");
    let told = fleet.muster(&["why", &waiting["seq"].to_string()]).ok();
    assert_mentions(
        &told,
        &["a command of yours", "Evidence, from its in-band state report", &evidence],
    );

    let requested = fleet.wait_for_record(&["--type", "workspace.requested"]);
    let effects = chain(&fleet, &requested, &["--effects"]).join(" ");
    assert_mentions(&effects, &["workspace.created", "session.spawned", "prompt.written"]);
    assert_mentions(&fleet.muster(&["why", "9999"]).fails(1), &["no record 9999"]);
    assert_mentions(&fleet.muster(&["why", "0"]).fails(1), &["no record 0"]);
    assert_mentions(&fleet.muster(&["why", "p1"]).fails(2), &["a record's number"]);
}

#[test]
fn why_and_digest_go_on_after_a_text_is_forgotten_and_records_are_archived() {
    let fleet = Fleet::new();
    fleet.agent("claude").ask("a pasted secret");
    let answered = fleet.wait_for_record(&["--type", "prompt.answered"])["seq"].to_string();
    fleet.muster(&["log", "forget", "p1", "--yes"]).ok();
    fleet.muster(&["log", "archive", "--before", "2", "--yes"]).ok();

    assert_mentions(&fleet.muster(&["digest"]).ok(), &["answered p1"]);
    assert!(!fleet.muster(&["why", &answered]).ok().contains("secret"));
    assert_mentions(&fleet.muster(&["why", "1"]).fails(1), &["archived", "replay --from"]);
    assert_mentions(&fleet.muster(&["why", "9999"]).fails(1), &["from 2 to"]);
    assert_mentions(&fleet.muster(&["replay", "--at", "2d"]).fails(1), &["begins at", "archives"]);
}

#[test]
fn why_crosses_from_one_agent_to_the_prompt_that_set_it_going() {
    let fleet = Fleet::new();
    let (first, second) = (fleet.agent("claude"), fleet.agent("codex"));
    first.send(&format!("RUN muster send {} --text relayed", second.id));
    first.wait_for_state("waiting");
    first.keys(&["enter"]);
    let answered = fleet.wait_for_record(&["--type", "prompt.answered", "--session", &second.id]);

    let causes = items(&fleet.json(&["why", &answered["seq"].to_string()]));
    let queued = causes.iter().filter(|record| record["type"] == "prompt.queued");
    let queued: Vec<_> =
        queued.map(|record| (text(&record["origin"]), text(&record["session"]))).collect();
    assert_eq!(queued, [("user".to_owned(), first.id), ("agent".to_owned(), second.id)]);
}

#[test]
fn a_digest_tells_what_finished_failed_hit_a_limit_and_needs_you() {
    let fleet = Fleet::new();
    assert_mentions(&fleet.muster(&["digest"]).ok(), &["nothing needs you"]);
    let start = |name, prompt| fleet.start(&["new", name, "--agent", "claude", "--prompt", prompt]);
    let done = start("done", "before the digest");
    done.wait_for_status("p1", "answered");
    let since = fleet.wait_for_record(&["--type", "prompt.answered"])["seq"].to_string();
    done.ask("tidy up");
    start("asks", "RUN date").wait_for_state("waiting");
    start("capped", "LIMIT").wait_for_state("limited");
    fleet.muster(&["new", "broken", "--no-agent"]).ok();
    fleet.start(&["spawn", "broken", "--", "sh", "-c", "exit 7"]).wait_for_state("failed");

    let digest = fleet.json(&["digest", "--since", &since]);
    let counts = |it: &Value| {
        let needs_you = items(&it["needs_you"]).len();
        format!(
            "{} {} {} {} {needs_you}",
            text(&it["workspace"]),
            it["finished"],
            it["failed"],
            it["limits"]
        )
    };
    assert_eq!(
        items(&digest["workspaces"]).iter().map(counts).collect::<Vec<_>>(),
        ["demo/asks 0 0 0 1", "demo/broken 0 1 0 1", "demo/capped 0 0 1 0", "demo/done 1 0 0 0"]
    );
    assert!(digest["workspaces"][0]["waiting_ms"].as_u64() > Some(0));
    let told = fleet.muster(&["digest", "--since", &since]).ok();
    assert_mentions(&told, &["answered \"tidy up\"", "exit code 7", "is waiting", "hit a limit"]);
}
