//! A damaged or deleted log is rebuilt around the agents and worktrees that are still there.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::files::files_below;
use crate::harness::{Fleet, assert_mentions, items, number, seqs, text};

/// Flips a bit in every copy of these words. Returns the file as it then is.
pub fn garble(fleet: &Fleet, words: &str) -> Vec<u8> {
    let file = fleet.home.join("log/db");
    let mut bytes = fs::read(&file).unwrap();
    let places: Vec<_> =
        (0..bytes.len()).filter(|&at| bytes[at..].starts_with(words.as_bytes())).collect();
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| bytes[at] ^= 1);
    fs::write(file, &bytes).unwrap();
    bytes
}

/// The log is whole again, and a second recovery has nothing to do.
fn assert_sound(fleet: &Fleet) {
    fleet.muster(&["log", "verify"]).ok();
    let all = seqs(&fleet.records(&[]));
    assert!(all.windows(2).all(|two| two[0] + 1 == two[1]), "{all:?}");
    assert_mentions(&fleet.muster(&["log", "recover"]).fails(1), &["running", "intact"]);
    fleet.muster(&["daemon", "stop"]).ok();
    assert_mentions(&fleet.muster(&["log", "recover"]).ok(), &["nothing was changed"]);
}

fn id_number(id: &str) -> u64 {
    id[1..].parse().unwrap()
}

fn places(fleet: &Fleet) -> Vec<[Value; 3]> {
    let workspaces = fleet.workspaces().into_iter();
    workspaces.map(|mut it| ["workspace", "path", "branch"].map(|field| it[field].take())).collect()
}

#[test]
fn the_records_beyond_a_fault_survive_it() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask("the doomed prompt");
    let doomed = number(&fleet.records(&["--type", "prompt.queued"])[0]["seq"]);
    for _ in 0..4 {
        agent.ask("a later prompt");
    }
    let (pid, before) = (agent.pid(), fleet.records(&[]));
    fleet.kill_daemon();
    let damaged = garble(&fleet, "the doomed prompt");
    assert_mentions(&fleet.muster(&["ls"]).fails(1), &["damaged", "muster log recover"]);

    let recovered = fleet.json(&["log", "recover"]);
    assert!(fs::read(PathBuf::from(text(&recovered["kept"])).join("log/db")).unwrap() == damaged);
    let lost: Vec<_> = items(&recovered["lost"])
        .iter()
        .flat_map(|run| number(&run[0])..=number(&run[1]))
        .collect();
    assert!(lost.contains(&doomed) && lost.len() < before.len() / 2, "{recovered}");
    for (old, new) in before.iter().zip(fleet.records(&[])) {
        match lost.contains(&number(&old["seq"])) {
            true => assert_eq!(new["type"], "log.record_lost"),
            false => assert_eq!(new, *old),
        }
    }
    agent.ask("after");
    assert_eq!((agent.pid(), agent.received().len()), (pid, 6));
    assert_sound(&fleet);
}

#[test]
fn a_lost_tail_repeats_no_prompt_and_reuses_no_id() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.keep_busy();
    let delivered_later = agent.send("exactly once");
    agent.wait_for_hold(&delivered_later, "busy");
    fleet.kill_daemon();
    let older = files_below(&fleet.home.join("log"));
    let older: Vec<_> = older.into_iter().map(|file| (fs::read(&file).unwrap(), file)).collect();

    agent.keys(&["tab"]);
    agent.wait_for_status(&delivered_later, "answered");
    agent.restart();
    let younger = fleet.start(&["new", "younger", "--agent", "codex"]);
    let here = fleet.start(&["new", "--here", "--agent", "claude"]);
    let last_prompt = younger.send_with("known only to the lost tail", &["--wait", "answered"]);
    fleet.muster(&["new", "notes", "--scratch", "--no-agent"]).ok();
    fleet.muster(&["new", "idle", "--no-agent"]).ok();
    let pids = || [&agent, &younger, &here].map(|session| session.pid());
    let (pids_before, places_before, last) = (pids(), places(&fleet), fleet.head());
    fleet.kill_daemon();
    let acknowledged = fs::read(fleet.home.join("log/acknowledged")).unwrap();
    fs::remove_dir_all(fleet.home.join("log")).unwrap();
    fs::create_dir(fleet.home.join("log")).unwrap();
    older.iter().for_each(|(bytes, file)| fs::write(file, bytes).unwrap());
    fs::write(fleet.home.join("log/acknowledged"), acknowledged).unwrap();

    let recovered = fleet.json(&["log", "recover"]);
    assert!(number(&recovered["lost"][0][1]) >= last, "{recovered}");
    assert_eq!(recovered["sessions"], json!([agent.id, younger.id, here.id]));
    assert_eq!((pids(), places(&fleet)), (pids_before, places_before));
    // Its transcript may yet confirm it.
    assert_eq!(recovered["unconfirmed"], json!([delivered_later]));
    let next = younger.send_with("after", &["--wait", "answered"]);
    assert!(id_number(&text(&next["prompt"])) > id_number(&text(&last_prompt["prompt"])));
    agent.ask("after");
    assert_eq!(agent.received(), ["UNTIL", "exactly once", "after"]);
    assert!(id_number(&fleet.agent("claude").id) > id_number(&here.id));
    assert_sound(&fleet);
}

#[test]
fn the_newest_snapshot_stands_in_for_an_emptied_database() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask("remembered by the snapshot");
    fleet.muster(&["pin", &text(&agent.workspace()["workspace"])]).ok();
    let pid = agent.pid();
    fleet.muster(&["daemon", "stop"]).ok();
    fs::write(fleet.home.join("log/db"), "").unwrap();

    let said = fleet.muster(&["log", "recover"]).ok();
    assert_mentions(&said, &["Lost records: 1 to", "A snapshot makes up", "damaged-"]);
    fs::remove_dir_all(fleet.home.join("snapshots")).unwrap();
    assert_eq!((agent.pid(), &agent.workspace()["pinned"]), (pid, &json!(true)));
    assert_mentions(&fleet.muster(&["prompts"]).ok(), &["remembered by the snapshot"]);
    agent.ask("after");
    assert_sound(&fleet);
}

#[test]
fn a_deleted_log_is_rebuilt_even_after_a_new_one_has_begun() {
    for has_snapshots in [true, false] {
        let fleet = Fleet::new();
        let agent = fleet.agent("claude");
        agent.ask("before");
        let (pid, before) = (agent.pid(), places(&fleet));
        fleet.muster(&["daemon", "stop"]).ok();
        fs::remove_dir_all(fleet.home.join("log")).unwrap();
        if !has_snapshots {
            fs::remove_dir_all(fleet.home.join("snapshots")).unwrap();
        }
        assert!(fleet.muster(&["ls"]).fails(1).contains("muster log recover"));
        if !has_snapshots {
            fs::create_dir(fleet.home.join("log")).unwrap();
            assert!(fleet.workspaces().is_empty());
            fleet.muster(&["daemon", "stop"]).ok();
        }

        let recovered = fleet.json(&["log", "recover"]);
        assert_eq!(recovered["snapshot"].is_number(), has_snapshots, "{recovered}");
        assert!(recovered["unknown_after"].is_number());
        assert_eq!((agent.pid(), places(&fleet)), (pid, before));
        agent.ask("after");
        assert_eq!(agent.received(), ["before", "after"]);
        assert_sound(&fleet);
    }
}

#[test]
fn after_a_power_cut_a_session_that_only_its_folder_knows_can_be_restarted() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask("before");
    let conversation = agent.row()["conversation"].take();
    fleet.reboot();
    fs::write(fleet.home.join("log/db"), "").unwrap();

    assert_eq!(fleet.json(&["log", "recover"])["sessions"], json!([agent.id]));
    agent.wait_for_state("failed");
    agent.restart();
    assert_eq!(agent.row()["conversation"], conversation);
    assert_sound(&fleet);
}

#[test]
fn a_parked_worktree_is_listed_again_and_resumes_with_its_files_and_conversation() {
    let fleet = Fleet::new();
    let agent = fleet.start(&["new", "half-done", "--agent", "claude"]);
    agent.ask("before");
    let (folder, conversation) = (agent.folder(), agent.row()["conversation"].take());
    let files = [(".gitignore", ".env\n"), (".env", "ignored"), ("draft.txt", "untracked")];
    files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    fleet.json(&["close", "half-done"]);
    let landed = fleet.worktree("landed");
    let commit = fleet.commit(&landed, "done.txt");
    fleet.git(&fleet.repo, &["merge", "--ff-only", &commit]);
    assert_eq!(fleet.json(&["close", "landed"])["state"], "reaped");
    let before = places(&fleet);
    assert_sound(&fleet);
    ["log", "snapshots"].iter().for_each(|it| fs::remove_dir_all(fleet.home.join(it)).unwrap());

    let recovered = fleet.muster(&["log", "recover", "--json"]).run().exited_with(0);
    assert_eq!(recovered.json()["workspaces"], json!(["demo/half-done"]));
    assert!(!recovered.stderr.contains("no worktree"), "{}", recovered.stderr);
    assert_eq!((places(&fleet), &fleet.workspaces()[0]["state"]), (before, &json!("parked")));
    let agent = fleet.session(&fleet.json(&["resume", "half-done"]));
    agent.ask("after");
    assert_eq!(agent.row()["conversation"], conversation);
    for (name, text) in files {
        assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), text);
    }
    assert_eq!(fleet.git(&folder, &["status", "--porcelain"]).lines().count(), 2);
    assert_sound(&fleet);
}
