//! Sessions start, show their screens, take keys, and end in ways that can be told apart.

use std::fs;

use crate::harness::process::{self, Signal};
use crate::harness::{Fleet, assert_mentions, number, text};

#[test]
fn agents_and_shells_share_a_workspace_and_each_spawn_is_a_new_one() {
    let fleet = Fleet::new();
    let first = fleet.start(&["new", "shared"]);
    let shell = fleet.start(&["spawn", "shared", "--shell"]);
    fleet.muster(&["send", "shared", "--text", "for the only agent", "--wait", "answered"]).ok();
    let second =
        fleet.start(&["spawn", "shared", "--agent", "claude", "--prompt", "for the second"]);
    second.wait_for_received(&["for the second"]);
    assert_eq!(first.received(), ["for the only agent"]);
    assert_eq!(first.witnessed("start")[0]["cwd"], second.witnessed("start")[0]["cwd"]);
    assert_ne!(first.pid(), second.pid());
    assert!(shell.row()["agent"].is_null());

    let refusal = fleet.muster(&["send", "shared", "--text", "for whom?"]).run();
    assert_ne!(refusal.code, Some(0));
    assert_mentions(&refusal.stderr, &[&first.id, &second.id]);
}

#[test]
fn one_request_fired_twice_is_one_session() {
    let fleet = Fleet::new();
    for request in [&["new", "w", "--json", "--id", "a"], &["spawn", "w", "--json", "--id", "b"]] {
        let racers = [(); 4].map(|()| fleet.muster(request).start());
        let answers = racers.map(|racer| racer.finish().exited_with(0).json()["session"].take());
        assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:?}");
    }
    assert_eq!(fleet.sessions().len(), 2);
}

#[test]
fn a_session_gets_its_clients_environment_and_its_own_identity() {
    let fleet = Fleet::new();
    fleet.muster(&["new", "w", "--no-agent"]).env("ONLY_FIRST", "stale").ok();
    let script = r#"echo "[$MUSTER_SESSION $MUSTER_WORKSPACE $COLOUR $ONLY_FIRST$CLAUDECODE $1]"; pwd; stty size; read _"#;
    let spawn = fleet.muster(&["spawn", "w", "--json", "--", "sh", "-c", script, "sh", "a; $b"]);
    let session = fleet.session(&spawn.env("COLOUR", "teal").env("CLAUDECODE", "1").json());
    let screen = session.wait_for_text("40 120");
    assert_mentions(&screen, &["[s1 demo/w teal  a; $b]", session.folder().to_str().unwrap()]);
}

#[test]
fn read_prints_the_screen_or_the_last_lines() {
    let fleet = Fleet::new();
    let session = fleet.script(r"i=0; while [ $i -lt 200 ]; do i=$((i + 1)); printf '\033[31mline %s\033[0m\n' $i; done; read _");
    let screen = session.wait_for_text("line 200");
    assert!(!screen.contains("line 100") && !screen.contains('\x1b'), "{screen}");
    let last = fleet.muster(&["read", &session.id, "--lines", "150"]).ok();
    assert_eq!(last, (51..=200).map(|line| format!("line {line}\n")).collect::<String>());
}

#[test]
fn keys_arrive_as_a_terminal_sends_them() {
    let fleet = Fleet::new();
    let session = fleet.script(
        "stty raw -echo; echo ready; dd bs=1 count=8 of=keys 2>/dev/null; echo got; read _",
    );
    session.wait_for_text("ready");
    fleet.muster(&["keys", &session.id, "y", "ctrl-nonsense"]).fails(2);
    session.keys(&["y", "enter", "esc", "ctrl-c", "up", "tab"]);
    session.wait_for_text("got");
    assert_eq!(fs::read(session.folder().join("keys")).unwrap(), b"y\r\x1b\x03\x1b[A\t");
}

#[test]
fn a_clean_exit_closes_the_session_and_keeps_the_workspace() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask("hello");
    let holder = number(&agent.row()["holder_pid"]);
    agent.send_with("/exit", &["--command"]);
    agent.wait_for_row("nothing", serde_json::Value::is_null);
    process::wait_until_gone(holder);
    assert_eq!(fleet.workspaces().len(), 1);
    assert_eq!(fleet.wait_for_record(&["--type", "session.exited"])["data"]["exit_code"], 0);
    assert_eq!(fleet.json(&["read", &agent.id])["session"], agent.id);

    // The next daemon finds the session's folder to be old.
    let session_dir = fs::read_dir(fleet.home.join("terminals")).unwrap().next().unwrap().unwrap();
    for folder in [session_dir.path().join("1"), session_dir.path()] {
        fs::File::open(folder).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    fleet.muster(&["daemon", "restart"]).ok();
    fleet.wait_until("its folder is deleted", || !session_dir.path().exists());
    assert_mentions(&fleet.muster(&["read", &agent.id]).fails(1), &[&agent.id, "no longer kept"]);
}

#[test]
fn a_crash_or_a_signal_keeps_the_last_screen_and_the_status() {
    let fleet = Fleet::new();
    let (crashed, killed) = (fleet.agent("claude"), fleet.agent("codex"));
    crashed.send("CRASH 3");
    killed.ask("last words");
    killed.wait_for_text("echo: last words");
    process::signal(killed.pid(), Signal::KILL);

    let row = crashed.wait_for_state("failed");
    assert_eq!((number(&row["exit_code"]), text(&row["ending"])), (3, "crashed".into()));
    assert_eq!(killed.wait_for_state("failed")["ending"], "crashed");
    let exit = fleet.wait_for_record(&["--type", "session.exited", "--session", &killed.id]);
    assert_eq!(exit["data"]["exit_signal"], 9);
    fleet.kill_daemon();
    assert_mentions(&crashed.screen(), &["has crashed"]);
    assert_mentions(&killed.screen(), &["echo: last words"]);
}

#[test]
fn an_agent_that_exits_before_it_engaged_failed_to_start() {
    let fleet = Fleet::new();
    fleet.configure("terminal:\n  agent_dead_on_arrival_ms: 600000\n");
    for (code, id) in [("0", "s1"), ("2", "s2")] {
        let new = fleet.muster(&["new", "--prompt", "kept for later"]);
        new.env("SCRIPTED_START", format!("crash {code}")).run();
        let agent = fleet.session_with_id(id);
        assert_eq!(agent.wait_for_state("failed")["ending"], "failed_to_start");
        assert_mentions(&agent.screen(), &["cannot start"]);

        agent.restart();
        agent.wait_for_received(&["kept for later"]);
    }
}

#[test]
fn a_command_that_does_not_exist_is_refused() {
    let fleet = Fleet::new();
    fleet.muster(&["new", "w", "--no-agent"]).ok();
    let refusal = fleet.muster(&["spawn", "w", "--", "no-such-program"]).fails(1);
    assert_mentions(&refusal, &["no-such-program", "Hint"]);
}

#[test]
fn stop_ends_the_whole_process_tree() {
    let fleet = Fleet::new();
    // One child in a process group of its own, one orphan, and all deaf to polite signals.
    let session = fleet.script(
        "trap '' HUP TERM INT; set -m; sleep 600 & echo $! > pids; (sleep 600 & echo $! >> pids)
         echo $$ >> pids; echo ready; wait",
    );
    session.wait_for_text("ready");
    let pids = fs::read_to_string(session.folder().join("pids")).unwrap();
    let pids: Vec<u64> = pids.lines().map(|pid| pid.parse().unwrap()).collect();
    assert_eq!(pids.iter().filter(|pid| process::is_alive(**pid)).count(), 3);

    fleet.muster(&["stop", &session.id]).ok();
    pids.into_iter().for_each(process::wait_until_gone);
    assert_eq!(session.wait_for_state("exited")["ending"], "stopped");
    assert_mentions(&session.screen(), &["ready"]);

    fleet.muster(&["stop", &session.id]).ok();
    fleet.muster(&["stop", "--close", &session.id]).ok();
    assert!(session.row().is_null());
}

#[test]
fn stopping_a_failed_session_ends_what_it_left_in_the_background() {
    let fleet = Fleet::new();
    let session = fleet.script("trap '' HUP; sleep 600 & echo $! > pid; exit 3");
    session.wait_for_state("failed");
    let pid = fs::read_to_string(session.folder().join("pid")).unwrap().trim().parse().unwrap();
    fleet.kill_daemon();
    session.wait_for_state("failed");
    assert!(process::is_alive(pid));

    fleet.muster(&["stop", &session.id]).ok();
    process::wait_until_gone(pid);
}

#[test]
fn a_session_whose_holder_is_suspended_can_be_stopped() {
    let fleet = Fleet::new();
    for is_daemon_new in [false, true] {
        let session = fleet.script("echo ready; read _");
        session.wait_for_text("ready");
        let pid = session.pid();
        process::signal(number(&session.row()["holder_pid"]), Signal::STOP);
        if is_daemon_new {
            fleet.kill_daemon();
        }
        fleet.muster(&["stop", &session.id]).ok();
        process::wait_until_gone(pid);
        assert_mentions(&session.screen(), &["ready"]);
    }
}
