//! Set-up and tear-down commands.

use super::*;
use crate::harness::assert_mentions;

const ASKS: &str = "worktree:\n  setup: echo \"global $FROM_CLIENT\" >> ran\n\
    repos:\n  demo:\n    setup:\n      - echo installing; read answer\n      - echo $answer >> ran\n";

#[test]
fn set_up_runs_once_in_a_session_of_its_own_and_the_agent_waits_for_it() {
    let fleet = Fleet::new();
    fleet.configure(ASKS);
    fleet.arm_fault("workspace.after_prepare", "kill");
    let new = fleet.muster(&["new", "one", "--prompt", "begin", "--json"]);
    let made = new.env("FROM_CLIENT", "kept").json();
    let agent = fleet.session(&made);
    let setup = fleet.session_with_id(&text(&made["setup"]));
    setup.wait_for_text("$ echo installing; read answer\ninstalling");
    assert_mentions(&fleet.muster(&["ls"]).ok(), &["setup", "waits for set-up"]);

    // A shell is let in, and a command that is stopped while it waits never runs.
    fleet.start(&["spawn", "one", "--shell"]).pid();
    let command = fleet.start(&["spawn", "one", "--", "touch", "never"]);
    fleet.json(&["stop", &command.id]);
    fleet.kill_daemon();
    assert_eq!(agent.row()["pid"], Value::Null);

    setup.keys(&["y", "enter"]);
    agent.wait_for_received(&["begin"]);
    assert_eq!(read(agent.folder().join("ran")), "global kept\ny\n");
    assert!(setup.row().is_null() && !agent.folder().join("never").exists());
    assert!(!fleet.muster(&["log", "export"]).ok().contains("installing"));
}

#[test]
fn a_failed_set_up_stays_on_screen_and_can_be_run_again() {
    let fleet = Fleet::new();
    fleet.configure("worktree:\n  setup: [cat missing, touch done]\n");
    let agent = fleet.start(&["new", "one"]);
    agent.wait_for_state("idle");
    let setup = fleet.session_with_id("s2");
    assert_eq!(setup.wait_for_state("failed")["needs_you"], true);
    assert_mentions(&setup.screen(), &["missing: No such file"]);
    assert!(!agent.folder().join("done").exists());
    let said = fleet.muster(&["setup", "one", "--wait"]).fails(1);
    assert_mentions(&said, &["exit code 1", "muster read s2"]);

    write(agent.folder().join("missing"), "");
    assert_eq!(fleet.json(&["setup", "one", "--wait"])["session"], "s2");
    assert!(agent.folder().join("done").exists() && setup.row().is_null());
}

#[test]
fn tear_down_runs_once_before_the_checkout_goes_and_set_up_again_when_it_is_back() {
    let fleet = Fleet::new();
    fleet.configure(
        "worktree:\n  setup: echo up $MUSTER_PORT >> ~/ran\n  teardown: echo last >> ~/ran\n\
         repos:\n  demo:\n    teardown: read go; echo down $MUSTER_PORT $(cat README.md) >> ~/ran\n",
    );
    let port = fleet.json(&["new", "one", "--no-agent"])["ports"]["first"].clone();
    wait_for_setup(&fleet, "one");
    let closing = fleet.muster(&["close", "one"]).start();
    let teardown = fleet.session_with_id("s2");
    teardown.pid();
    fleet.kill_daemon();
    teardown.keys(&["enter"]);
    closing.finish().exited_with(0);
    assert!(!Path::new(&text(&row(&fleet, "one")["path"])).exists());

    fleet.json(&["resume", "one"]);
    wait_for_setup(&fleet, "one");
    let expected = format!("up {port}\ndown {port} README.md\nlast\nup {port}\n");
    assert_eq!(read(fleet.user_home.join("ran")), expected);
}

#[test]
fn a_failed_tear_down_keeps_the_checkout_until_it_is_closed_again() {
    let fleet = Fleet::new();
    fleet.configure("worktree:\n  teardown: cat missing\n");
    let folder = fleet.worktree("one");
    assert_mentions(
        &fleet.muster(&["close", "one"]).fails(1),
        &["tear-down has failed", "muster read s1"],
    );
    assert!(folder.exists() && row(&fleet, "one")["state"] == "live");
    fleet.json(&["close", "one"]);
    assert!(!folder.exists());
}
