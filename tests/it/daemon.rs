//! The daemon starts when needed, there is only ever one, and no agent depends on it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use muster_events::limits::DIAGNOSTIC_LOG_BYTES_MAX;

use crate::harness::{Fleet, number, process};

#[test]
fn a_command_starts_the_daemon_and_status_does_not() {
    let fleet = Fleet::new();
    assert_eq!(fleet.muster(&["daemon", "status", "--json"]).run().json()["running"], false);
    assert_eq!(fleet.daemon_pid(), None);

    assert!(fleet.workspaces().is_empty());
    let status = fleet.json(&["daemon", "status"]);
    assert_eq!(status["running"], true);
    assert_eq!(fleet.json(&["daemon", "start"])["pid"], status["pid"]);
}

#[test]
fn ten_racing_clients_get_one_daemon() {
    let fleet = Fleet::new();
    let clients: Vec<_> =
        (0..10).map(|_| fleet.muster(&["new", "--scratch", "--no-agent"]).start()).collect();
    for client in clients {
        client.finish().exited_with(0);
    }
    assert_eq!(fleet.records(&["--type", "daemon.started"]).len(), 1);
    assert_eq!(fleet.workspaces().len(), 10);
}

#[test]
fn an_agent_keeps_its_pid_and_screen_however_the_daemon_ends() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask("remember this");
    let (pid, screen) = (agent.pid(), agent.wait_for_text("echo: remember this"));

    let endings: [&dyn Fn(); 4] = [
        &|| fleet.kill_daemon(),
        &|| process::signal(fleet.daemon_pid().unwrap(), process::Signal::TERM),
        &|| drop(fleet.muster(&["daemon", "stop"]).ok()),
        &|| drop(fleet.muster(&["daemon", "restart"]).ok()),
    ];
    for end in endings {
        let daemon = fleet.daemon_pid().unwrap();
        end();
        process::wait_until_gone(daemon);
        assert_eq!((agent.pid(), agent.screen()), (pid, screen.clone()));
    }
    agent.ask("and this");
    assert_eq!(agent.received(), ["remember this", "and this"]);
}

#[test]
fn what_happens_while_the_daemon_is_down_is_logged_when_it_returns() {
    let fleet = Fleet::new();
    let (agent, command) =
        (fleet.agent("claude"), fleet.script("until [ -e go ]; do sleep 0.1; done; exit 7"));
    let (done, go) = (fleet.root.join("done"), command.folder().join("go"));
    let prompt = agent.send(&format!("UNTIL {}", done.display()));
    agent.wait_for_status(&prompt, "submitted");
    let pid = command.pid();

    fleet.kill_daemon();
    fs::write(done, "").unwrap();
    fs::write(go, "").unwrap();
    process::wait_until_gone(pid);

    assert_eq!(command.wait_for_state("failed")["exit_code"], 7);
    agent.wait_for_status(&prompt, "answered");
}

#[test]
fn stop_all_ends_the_sessions_too() {
    let fleet = Fleet::new();
    let row = fleet.agent("codex").row();
    let daemon = fleet.daemon_pid().unwrap();
    fleet.muster(&["daemon", "stop", "--all", "--yes"]).ok();
    for pid in [number(&row["pid"]), number(&row["holder_pid"]), daemon] {
        process::wait_until_gone(pid);
    }
    assert_eq!(fleet.sessions()[0]["state"], "exited");
}

#[test]
fn a_daemon_that_is_stopped_before_it_has_let_a_holder_go_leaves_none_behind() {
    let fleet = Fleet::new();
    let holder = number(&fleet.agent("claude").row()["holder_pid"]);
    fleet.arm_fault("session.before_release", "panic");
    fleet.muster(&["daemon", "stop", "--all", "--yes"]).ok();
    process::wait_until_gone(holder);
}

#[test]
fn the_daemon_and_holders_exit_when_their_home_is_deleted() {
    let fleet = Fleet::new();
    let row = fleet.agent("claude").row();
    let daemon = fleet.daemon_pid().unwrap();
    fleet.wait_until("the home is gone", || fs::remove_dir_all(&fleet.home).is_ok());
    for pid in [daemon, number(&row["holder_pid"]), number(&row["pid"])] {
        process::wait_until_gone(pid);
    }
}

#[test]
fn a_home_with_spaces_and_quotes_that_is_too_deep_for_a_socket_address_works() {
    let fleet = Fleet::with_home(&format!("it's my $home/{}/é", "deep".repeat(30)));
    let agent = fleet.agent("claude");
    agent.ask("hello");
    let submitted = fleet.wait_for_record(&["--type", "prompt.submitted"]);
    assert_eq!(submitted["data"]["source"], "hook");
}

#[test]
fn state_and_sockets_are_private_and_hold_no_environment_values() {
    let fleet = Fleet::new();
    let new = fleet.muster(&["new", "--json"]).env("SERVICE_TOKEN", "hunter2-hunter2");
    fleet.session(&new.json()).ask("hello");

    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&fleet.home), 0o700);
    assert_eq!(mode(&fleet.home.join("daemon.sock")), 0o600);
    assert_eq!(fleet.holder_sockets().iter().map(|it| mode(it)).collect::<Vec<_>>(), [0o600]);
    fleet.wait_until("no file holds the token", || fleet.files_holding("hunter2").is_empty());
}

#[test]
fn the_diagnostic_log_is_capped() {
    let fleet = Fleet::new();
    fleet.configure("");
    let log = fleet.home.join("daemon.log");
    fs::write(&log, vec![b'.'; DIAGNOSTIC_LOG_BYTES_MAX as usize + 1]).unwrap();
    fleet.muster(&["daemon", "start"]).ok();
    fleet.wait_until("it is rotated", || {
        log.metadata().is_ok_and(|log| log.len() < DIAGNOSTIC_LOG_BYTES_MAX)
    });
}

#[test]
fn a_daemon_whose_socket_is_deleted_makes_way_for_another() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let (pid, daemon) = (agent.pid(), fleet.daemon_pid().unwrap());
    fs::remove_file(fleet.home.join("daemon.sock")).unwrap();
    process::wait_until_gone(daemon);
    assert_eq!(agent.pid(), pid);
}

#[test]
fn sessions_start_after_an_upgrade_has_removed_the_daemons_binary() {
    let fleet = Fleet::new();
    fleet.muster(&["daemon", "start"]).ok();
    let link = fleet.home.join("bin/muster");
    fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(fleet.root.join("old-version/muster"), &link).unwrap();
    fleet.agent("claude").ask("hello");
}
