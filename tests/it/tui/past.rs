//! Looking back: a replay, the event pane and the digest.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use super::*;
use crate::harness::{assert_mentions, number};

fn replay(fleet: &Fleet, flags: &[&str]) -> Pty {
    let tui = fleet.pty(&[&["replay"], flags].concat(), SIZE);
    tui.wait_for_text("space play");
    tui
}

fn quit(mut tui: Pty) {
    tui.type_text("qq");
    assert_eq!(tui.wait_for_exit(), Some(0));
}

/// An agent that has answered `apple` and then `banana`, with all of that on disk.
fn talk(fleet: &Fleet) -> Session<'_> {
    let session = agent(fleet, "fruit", "claude");
    session.ask("apple");
    session.ask("banana");
    // Its hook tells of the answer before it paints that.
    session.wait_for_text("echo: banana");
    fleet.muster(&["recording", &session.id]).ok();
    session
}

/// What stands above the timeline.
fn body(screen: &str) -> &str {
    screen.rsplit_once('╯').map_or("", |(body, _)| body)
}

#[test]
fn a_replay_steps_finds_explains_and_plays_with_the_terminal_of_each_moment() {
    let fleet = Fleet::new();
    talk(&fleet);
    let answers = fleet.records(&["--type", "prompt.answered"]);
    let [first, second] = [0, 1].map(|index| number(&answers[index]["seq"]));
    let mut tui = replay(&fleet, &["--at", &first.to_string()]);
    let screen = tui.wait_for_text(&format!(" {first}/"));
    assert!(screen.contains("❯ apple") && !screen.contains("banana"), "{screen}");

    tui.press("\x1b[D", &format!(" {}/", first - 1));
    tui.press("eanswered\r", &format!(" {first}/"));
    tui.press("n", &format!(" {second}/"));
    tui.wait_for_text("❯ banana");
    tui.press("N", &format!(" {first}/"));
    tui.wait_without("banana");
    tui.press("w", "It began with a key or a command of yours");
    tui.press(&format!("{ESC}g"), "No workspaces then.");
    tui.press("+++ ", "That is the end");
    tui.wait_for("the last screen", |screen| body(screen).contains("❯ banana"));
    tui.press("t1h ago\r", "Nothing had happened yet.");
    tui.press("?", "Play or pause");
    for size in [(1, 1), (9, 4), (40, 12)] {
        tui.resize(size);
    }
    tui.press(ESC, "space play");
    quit(tui);
}

#[test]
fn a_replay_touches_neither_the_log_nor_a_holder() {
    let fleet = Fleet::new();
    let session = talk(&fleet);
    let (records, screen) = (fleet.records(&[]), session.screen());
    // The daemon keeps its connection, and whoever else comes for the holder comes here.
    let socket = fleet.holder_sockets().remove(0);
    let moved = socket.with_extension("real");
    std::fs::rename(&socket, &moved).unwrap();
    let decoy = fleet.root.join("decoy");
    let listener = UnixListener::bind(&decoy).unwrap();
    listener.set_nonblocking(true).unwrap();
    std::fs::rename(&decoy, &socket).unwrap();

    let mut tui = replay(&fleet, &[]);
    tui.wait_for_text("❯ banana");
    for key in ["i", "x", "a", "s", "p", "B", "K"] {
        tui.press(key, "This is a replay");
        tui.type_text("j");
        tui.wait_without("This is a replay");
    }
    tui.type_text(&format!("{}\x1b[200~text\x1b[201~\r\r{}", click(PANE), click((3, 2))));
    tui.resize((100, 30));
    quit(tui);

    let has_come = listener.accept().is_ok();
    std::fs::rename(&moved, &socket).unwrap();
    assert!(!has_come);
    assert_eq!((fleet.records(&[]), session.screen()), (records, screen));
    assert!(!fleet.home.join("last-looked").exists());
    session.assert_undisturbed();
}

#[test]
fn a_replay_of_one_workspace_says_that_its_recording_has_expired() {
    let fleet = Fleet::new();
    let session = talk(&fleet);
    let terminal = session.terminal_dir();
    fleet.json(&["new", "other", "--no-agent"]);
    let answered = fleet.wait_for_record(&["--type", "prompt.answered"])["seq"].to_string();
    fleet.json(&["archive", "fruit", "--yes"]);
    fleet.wait_for_record(&["--type", "session.closed"]);
    std::fs::rename(terminal, fleet.root.join("expired")).unwrap();

    let mut tui = replay(&fleet, &["--at", &answered, "--workspace", "fruit"]);
    tui.wait_for_text("Its recording has expired.");
    let screen = tui.press("G", "There is no terminal to show");
    assert_mentions(&screen, &["only demo/fruit"]);
    tui.type_text("f");
    tui.wait_for_row(&["other"]);
}

#[test]
fn the_event_pane_follows_the_log_narrows_and_explains() {
    let fleet = Fleet::new();
    let session = agent(&fleet, "fruit", "claude");
    let mut tui = open(&fleet);
    tui.press(":events\r", "Events, following");
    fleet.json(&["new", "other", "--no-agent"]);
    tui.wait_for_text("workspace.created demo/other");
    tui.press("f", "Events of demo/fruit");
    tui.wait_without("demo/other");

    fleet.kill_daemon();
    session.send("RUN date");
    tui.wait_for_text("waiting:");
    let screen = tui.press("\r", "It began with");
    assert_mentions(&screen, &["prompt.queued", "Evidence, from"]);
}

#[test]
fn a_digest_greets_whoever_missed_something_and_nobody_else() {
    let fleet = Fleet::new();
    agent(&fleet, "first", "codex");
    let session = talk(&fleet);
    for _ in ["the very first start", "a start with nothing new"] {
        let mut tui = super::reopen(&fleet);
        // Answers come in order, so a digest would have come before the events.
        tui.press("E", "prompt.answered");
        assert!(!tui.output().contains("Since ") && !tui.output().contains("were away"));
        tui.press(&format!("{ESC}D"), "demo/fruit: 2 finished");
        tui.type_text(ESC);
        quit(tui);
    }
    let mode = fleet.home.join("last-looked").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);

    session.ask("cherry");
    let mut tui = fleet.pty(&[], SIZE);
    let screen = tui.wait_for_text("demo/fruit: 1 finished");
    assert_mentions(&screen, &["answered \"cherry\""]);
    tui.press(&format!("{}w", click(tui.place_of("answered \""))), "It began with");
    tui.press(&format!("{ESC}\r"), "❯ cherry");
}
