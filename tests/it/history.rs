//! `history`, `usage` and `limits` on the agents' own files, and the observer that follows them.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use muster_events::Timestamp;
use serde_json::{Value, json};

use crate::harness::transcripts::{ID, append, talk};
use crate::harness::{Fleet, assert_mentions, items, text};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn observing() -> Fleet {
    let mut fleet = Fleet::new();
    fleet.observes = true;
    fleet
}

#[test]
fn conversations_are_listed_read_searched_and_added_up_with_no_daemon() {
    let fleet = Fleet::new();
    assert_mentions(&fleet.muster(&["history"]).ok(), &["No conversations", "gemini"]);
    talk(&fleet, ID, &fleet.repo, DAY, "The \x1b[2Jdiscount was doubled.");
    talk(&fleet, "other", &fleet.root.join("demo-2"), 9 * DAY, "Done.");

    let [listed] = items(&fleet.json(&["history", "--dir", "."])).try_into().unwrap();
    let tokens = json!({"input": 1000, "output": 2000, "cache_read": 0, "cache_write": 0});
    let expected = json!({"agent": "claude", "conversation": ID, "cwd": fleet.repo, "messages": 2,
        "model": "claude-haiku-4-5", "activity": "idle", "tokens": tokens, "cost_usd": 0.011});
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(listed[key], *value));
    assert_mentions(&fleet.muster(&["history"]).ok(), &["0000cafe", "$0.01", "Fix the cart"]);
    assert_mentions(&fleet.muster(&["history", "show", "cafe"]).ok(), &["The discount was"]);
    assert_mentions(&fleet.muster(&["history", "--agent", "clod"]).fails(2), &["claude, codex"]);

    let [hit] = items(&fleet.json(&["history", "search", "DISC", "doubl"])).try_into().unwrap();
    assert_eq!(hit["snippets"][0]["matches"][0], json!({"start": 4, "end": 12}));
    let piped = fleet.muster(&["history", "search"]).stdin("done").ok();
    assert_mentions(&piped, &["other", "claude: Done."]);

    assert_eq!(items(&fleet.json(&["usage"])["rows"]).len(), 2);
    assert_eq!(fleet.json(&["usage", "--since", "3d"])["total"], tokens);
    assert_mentions(&fleet.muster(&["usage", "--by", "model"]).ok(), &["haiku", "4,000", "$0.02"]);
    assert_mentions(&fleet.muster(&["limits"]).ok(), &["muster statusline"]);
    assert_mentions(
        &fleet.muster(&["limits", "--agent", "codex"]).fails(1),
        &["No limit of codex"],
    );
    assert_eq!(fleet.daemon_pid(), None);
}

#[test]
fn a_conversation_resumes_in_its_folder_and_profile_here_or_as_a_session() {
    let fleet = Fleet::new();
    let (folder, profile) = (fleet.repository("shop"), fleet.user_home.join(".claude-work"));
    talk(&fleet, ID, &folder, DAY, "Done.");
    fs::rename(fleet.user_home.join(".claude"), &profile).unwrap();
    fleet.configure("profiles:\n  work: {agent: claude}\n");
    assert_eq!(fleet.json(&["usage", "--by", "profile"])["rows"][0]["key"], "work");

    fleet.install("claude", r#"echo "$PWD $CLAUDE_CONFIG_DIR $*""#);
    let expected = format!("{} {} --resume {ID}\n", folder.display(), profile.display());
    assert_eq!(fleet.muster(&["history", "resume", "5b1e"]).ok(), expected);
    fleet.muster(&["history", "resume"]).fails(2);

    fleet.install_agent("claude", "claude");
    let session = fleet.start(&["history", "resume", ID, "--as-session"]);
    let row = session.wait_for_state("idle");
    assert_eq!((&row["conversation"], &row["profile"]), (&json!(ID), &json!("work")));
    session.ask("go on");
    assert_eq!(fleet.json(&["history"])[0]["messages"], 4);
    let again = fleet.muster(&["history", "resume", ID, "--as-session"]).fails(1);
    assert_mentions(&again, &["already has this conversation"]);
}

#[test]
fn resuming_warns_of_a_conversation_that_is_going_on_elsewhere() {
    let fleet = Fleet::new();
    fleet.install("claude", "echo resumed");
    talk(&fleet, "quiet", &fleet.repo, DAY, "Done.");
    talk(&fleet, "busy", &fleet.repo, Duration::ZERO, "Done.");
    let _open = File::open(talk(&fleet, "open", &fleet.repo, DAY, "Done.")).unwrap();
    for (id, sign) in [("busy", "it was written to"), ("open", "has it open"), ("quiet", "")] {
        let said = fleet.muster(&["history", "resume", id]).run().exited_with(0);
        assert_eq!((said.stdout.as_str(), said.stderr.is_empty()), ("resumed\n", sign.is_empty()));
        assert_mentions(&said.stderr, &[sign]);
    }
}

#[test]
fn prune_and_compact_ask_first_and_spare_a_parked_workspace_s_conversation() {
    let fleet = Fleet::new();
    let cart = fleet.worktree("cart");
    fleet.commit(&cart, "unlanded");
    let long = "x".repeat(600 << 10);
    let parked = talk(&fleet, "parked", &cart, 40 * DAY, &long);
    let old = talk(&fleet, "old", &fleet.repo, 40 * DAY, "Done.");
    let large = talk(&fleet, "large", &fleet.repo, DAY, &long);
    fleet.muster(&["close", "cart", "--yes"]).ok();
    fleet.muster(&["daemon", "stop"]).ok();
    let original = fs::read(&parked).unwrap();
    assert_eq!(fleet.json(&["links", "cart"]), json!([]));
    let refused = fleet.muster(&["history", "resume", "parked"]).fails(1);
    assert_mentions(&refused, &["muster resume demo/cart"]);

    let prune = ["history", "prune", "--days", "30", "--orphaned"];
    fleet.muster(&["history", "prune"]).fails(2);
    fleet.muster(&["history", "--agent", "codex", "prune", "--days", "1", "--yes"]).fails(2);
    fleet.muster(&["history", "--json", "compact", "--dry-run"]).json();
    assert_mentions(&fleet.muster(&prune).fails(1), &["--yes"]);
    let dry = fleet.muster(&[&prune[..], &["--dry-run", "--yes"]].concat()).ok();
    assert_mentions(&dry, &["Would delete 1 conversation", "Spared 1: its workspace is parked"]);
    assert!(old.exists());
    fleet.muster(&[&prune[..], &["--yes"]].concat()).ok();
    let compacted = fleet.json(&["history", "compact", "--yes"]);
    assert_eq!(compacted["spared"][0]["conversation"], "parked");
    assert!(!old.exists() && large.metadata().unwrap().len() < 4096);
    assert_eq!(fs::read(&parked).unwrap(), original);

    let rows = items(&fleet.json(&["usage", "--by", "workspace"])["rows"]);
    assert_eq!(
        rows.iter().map(|it| &it["key"]).collect::<Vec<_>>(),
        [&json!(null), &json!("demo/cart")]
    );
    assert_eq!(fleet.daemon_pid(), None);
}

#[test]
fn the_observer_logs_what_is_new_once_and_nothing_of_the_past() {
    let fleet = observing();
    for number in 1..30 {
        talk(&fleet, &format!("old-{number}"), &fleet.repo, number * DAY, "Done.");
    }
    talk(&fleet, ID, &fleet.repo, 2 * DAY, "Long ago.");
    fleet.muster(&["daemon", "start"]).ok();
    let turns = || {
        let records = fleet.records(&["--type", "usage.recorded"]);
        records.iter().map(|it| text(&it["data"]["turn"]["id"])).collect::<Vec<_>>()
    };
    talk(&fleet, ID, &fleet.repo, Duration::ZERO, "A");
    fleet.wait_until("a turn is logged", || !turns().is_empty());
    fleet.kill_daemon();
    talk(&fleet, ID, &fleet.repo, Duration::ZERO, "Bb");
    fleet.wait_until("the next turn is logged", || turns().len() > 1);
    assert_eq!(turns(), [format!("msg_{ID}_1"), format!("msg_{ID}_2")]);
    let [appeared] = fleet.records(&["--type", "conversation.appeared"]).try_into().unwrap();
    assert_eq!(
        (&appeared["data"]["conversation"], &appeared["data"]["cwd"]),
        (&json!(ID), &json!(fleet.repo))
    );
    assert!(!fleet.muster(&["log", "--json"]).ok().contains("cart"), "a prompt is in the log");

    // An agent whose folder did not exist when the daemon started.
    let at = Timestamp::from(SystemTime::now());
    let prompt = json!({"type": "user.message", "timestamp": at, "data": {"content": "go"}});
    let path = fleet.user_home.join(".copilot/session-state/p1/events.jsonl");
    append(&path, &[prompt]);
    let last = || {
        fleet
            .records(&["--type", "conversation.*"])
            .into_iter()
            .rfind(|it| it["data"]["agent"] == "copilot")
    };
    fleet.wait_for("copilot appears", last);
    fs::remove_file(path).unwrap();
    fleet.wait_until("it goes", || last().is_some_and(|it| it["data"]["state"] == "exited"));
}

#[test]
fn a_session_s_turns_are_logged_on_it_and_it_is_no_outside_conversation() {
    let fleet = observing();
    let session = fleet.agent("claude");
    session.ask("hello");
    let record = fleet.wait_for_record(&["--type", "usage.recorded"]);
    assert_eq!(
        (&record["session"], &record["data"]["turn"]["tokens"]["input"]),
        (&session.row()["id"], &json!(100))
    );
    assert_eq!(fleet.records(&["--type", "conversation.*"]), [Value::Null; 0]);
}
