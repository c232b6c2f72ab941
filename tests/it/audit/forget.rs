//! A forgotten text is in no file of the home, and the log still verifies.

use serde_json::json;

use crate::harness::files::files_below;
use crate::harness::{Fleet, assert_mentions, number, text};

const SECRET: &str = "sk-Zq81-XyzzyPlugh";

#[test]
fn a_secret_leaves_the_log_its_archives_snapshots_and_terminals() {
    let fleet = Fleet::new();
    let (agent, bystander) = (fleet.agent("claude"), fleet.agent("claude"));
    bystander.ask("an innocent prompt");
    agent.ask(&format!("the key is {SECRET}"));
    fleet.muster(&["log", "archive", "--before", &fleet.head().to_string()]).ok();
    agent.ask(&format!("{} {SECRET}", "padding ".repeat(2000)));
    agent.type_text(SECRET);
    agent.keys(&["enter"]);
    fleet.wait_until("it is typed", || agent.received().len() == 3);
    fleet.muster(&["stop", &agent.id]).ok();
    fleet.muster(&["daemon", "restart"]).ok();
    for folder in ["log", "archives", "snapshots", "terminals"] {
        let folder = fleet.home.join(folder);
        assert!(fleet.files_holding(SECRET).iter().any(|it| it.starts_with(&folder)), "{folder:?}");
    }

    let plan = fleet.json(&["log", "forget", "--text", SECRET, "--dry-run"]);
    assert!(!fleet.files_holding(SECRET).is_empty());
    let forgotten = fleet.muster(&["log", "forget", "--json"]).stdin(format!("{SECRET}\n")).json();
    assert_eq!(forgotten, plan);
    assert_eq!(forgotten["terminals"], json!([agent.id]));
    assert_mentions(&text(&forgotten["remains"]["transcripts"][0]), &[".claude"]);
    fleet.assert_no_file_holds(SECRET);
    let has_recording = |id: &str| {
        let files = files_below(&fleet.home.join("terminals")).into_iter();
        files
            .map(|it| it.display().to_string())
            .any(|it| it.contains(&format!("/{id}-")) && it.ends_with(".recording"))
    };
    fleet.wait_until("the other recording is there", || has_recording(&bystander.id));
    assert!(!has_recording(&agent.id));
    for command in [&["ls"][..], &["prompts"], &["log"], &["log", "export"]] {
        assert!(
            !fleet.muster(&[command, &["--json"]].concat()).ok().contains(SECRET),
            "{command:?}"
        );
    }
    assert_eq!(
        fleet.records(&["--type", "log.text_forgotten"])[0]["data"]["texts"],
        forgotten["texts"]
    );

    fleet.muster(&["log", "verify"]).ok();
    bystander.ask("and life goes on");
    assert_mentions(&fleet.muster(&["prompts"]).ok(), &["an innocent prompt"]);
    fleet.muster(&["daemon", "restart"]).ok();
    fleet.assert_no_file_holds(SECRET);
}

#[test]
fn a_waiting_prompt_is_cancelled_and_a_crash_leaves_it_whole_or_forgotten() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.keep_busy();
    let prompt = agent.send(SECRET);
    agent.wait_for_hold(&prompt, "busy");
    for point in ["log.before_swap", "log.after_swap"] {
        // The client asks again, unless the daemon had begun to answer.
        fleet.arm_fault(point, "kill");
        let other = agent.send(&format!("{point} {SECRET}"));
        fleet.muster(&["log", "forget", &other]).run();
        fleet.wait_for_fault(point);
        let receipt = agent.receipt(&other);
        assert_eq!(receipt["status"] == "cancelled", receipt["text"] == "", "{receipt}");
        fleet.muster(&["log", "verify"]).ok();
    }
    assert_eq!(agent.receipt(&prompt)["text"], SECRET);

    let forgotten = fleet.json(&["log", "forget", &prompt]);
    assert_eq!(forgotten["cancelled"][0], prompt);
    assert_eq!(forgotten["remains"]["sessions"], json!([agent.id]));
    fleet.assert_no_file_holds(SECRET);
    agent.keys(&["tab"]);
    agent.ask("next");
    assert_eq!(agent.received(), ["UNTIL", "next"]);
}

#[test]
fn a_dialog_that_still_quotes_it_is_not_logged_again() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let prompt = agent.send(&format!("RUN echo {SECRET}"));
    agent.wait_for_row("the question", |row| row["evidence"].to_string().contains(SECRET));
    fleet.muster(&["log", "forget", &prompt]).ok();
    // A hold shows that the session has been looked at since.
    agent.wait_for_hold(&agent.send("next"), "dialog");
    assert_eq!(agent.row()["state"], "waiting");
    fleet.assert_no_file_holds(SECRET);
}

#[test]
fn what_cannot_be_erased_is_named() {
    let fleet = Fleet::new();
    let agent = fleet.start(&["new", "--agent", "claude", "--prompt", "use hunter2secret please"]);
    agent.wait_for_status("p1", "answered");
    let seq = number(&fleet.records(&["--type", "prompt.queued"])[0]["seq"]).to_string();
    let said = fleet.muster(&["log", "forget", &seq]).ok();
    assert_mentions(
        &said,
        &["Erased", "demo/use-hunter2secret-please", "Still running", "transcript"],
    );
    let said = fleet.muster(&["log", "forget", "--text", "hunter2secret"]).ok();
    assert_mentions(&said, &["cannot be erased: records 3, 4", "Still found in", "log/db"]);

    assert_mentions(&fleet.muster(&["log", "forget", "1"]).fails(1), &["no free text"]);
    assert_mentions(&fleet.muster(&["log", "forget", "p9"]).fails(1), &["no prompt p9"]);
    assert_mentions(&fleet.muster(&["log", "forget"]).fails(2), &["empty"]);
}
