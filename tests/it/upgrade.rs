//! An upgrade between two real builds, of which the newer has one more command and event.
//!
//! `tests/upgrade/run` makes that build, and then runs these.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::files::files_below;
use crate::harness::{Fleet, Session, assert_mentions, json_lines};

const OLDER: &str = env!("CARGO_BIN_EXE_muster");
const SESSIONS: usize = 70;
const FOLLOW: [&str; 3] = ["log", "--follow", "--json"];
/// What only the newer build has.
const NEW_COMMAND: [&str; 2] = ["repo", "novelty"];
const NEW_EVENT: &str = "novelty.noted";

fn newer() -> PathBuf {
    std::env::var_os("MUSTER_NEWER_BUILD").expect("tests/upgrade/run names the newer build").into()
}

/// Replaces the file by a rename, as installers do. The fleet's commands then run it.
fn install(fleet: &mut Fleet, build: &Path, folder: &str) {
    fleet.binary = fleet.root.join(folder).join("muster");
    replace(fleet, build);
}

fn replace(fleet: &Fleet, build: &Path) {
    let draft = fleet.binary.with_extension("new");
    fs::create_dir_all(draft.parent().unwrap()).unwrap();
    // Another process writes it. Were it open here while another test forks, it could not be run.
    assert!(std::process::Command::new("cp").arg(build).arg(&draft).status().unwrap().success());
    fs::rename(draft, &fleet.binary).unwrap();
}

fn wait_for_newer_daemon(fleet: &Fleet) {
    fleet.wait_until("the newer daemon runs", || {
        let version = fleet.json(&["daemon", "status"])["version"].take();
        version.is_string() && version != env!("CARGO_PKG_VERSION")
    });
}

/// Each gets the prompt once. Of the two kinds only Claude has hooks, and they confirm it.
fn prompt_all(fleet: &Fleet, agents: &[Session], words: &str) {
    let since = fleet.head().to_string();
    let since = |kind| fleet.records(&["--since", &since, "--type", kind]);
    agents.iter().for_each(|agent| drop(agent.send(words)));
    fleet.wait_until("all have answered", || since("prompt.answered").len() == agents.len());
    let (submitted, rows) = (since("prompt.submitted"), fleet.sessions());
    for agent in agents {
        assert_eq!(agent.received().iter().filter(|it| *it == words).count(), 1);
        if rows.iter().any(|row| row["id"] == agent.id && row["agent"] == "claude") {
            let record = submitted.iter().find(|record| record["session"] == agent.id);
            assert_eq!(record.unwrap()["data"]["source"], "hook", "in {}", agent.id);
        }
    }
}

fn processes(fleet: &Fleet) -> Vec<[Value; 3]> {
    let rows = fleet.sessions().into_iter();
    rows.map(|mut row| ["id", "pid", "holder_pid"].map(|field| row[field].take())).collect()
}

#[test]
#[ignore = "needs a second build: tests/upgrade/run"]
fn seventy_sessions_and_both_versions_of_the_client_carry_on() {
    let mut fleet = Fleet::new();
    install(&mut fleet, Path::new(OLDER), "installed");
    let older = |args: &[&str]| fleet.command(Path::new(OLDER), args);
    let kinds = ["claude", "codex"].into_iter().cycle().take(SESSIONS);
    let agents: Vec<_> = kinds.map(|kind| fleet.agent(kind)).collect();
    let (before, bus) = (processes(&fleet), agents[0].bus());
    let follower = fleet.muster(&FOLLOW).start();
    let tui = fleet.pty(&[], (120, 400));
    let mut attached = fleet.pty(&["attach", &agents[0].id], (120, 40));
    tui.wait_for_text("demo");
    attached.wait_for_text("Scripted Claude");
    follower.wait_for_lines(1);

    // Newer clients and hooks, with the older daemon and holders.
    replace(&fleet, &newer());
    prompt_all(&fleet, &agents, "once the binary is replaced");
    let status = fleet.muster(&["daemon", "status"]).run().exited_with(0);
    assert_mentions(&status.stderr, &["The daemon is older", "muster daemon restart"]);
    let refusal = fleet.muster(&NEW_COMMAND).run();
    assert_ne!(refusal.code, Some(0));
    assert_mentions(&refusal.stderr, &[env!("CARGO_PKG_VERSION"), "muster daemon restart"]);
    let newer_holder = fleet.agent("claude");
    newer_holder.ask("a newer holder under the older daemon");
    fleet.muster(&["stop", "--close", &newer_holder.id]).ok();
    fleet.wait_for_record(&["--type", "session.closed"]);

    // The older clients that follow the daemon start the next one, from the path that they know.
    let screens = || agents.iter().map(Session::screen).collect::<Vec<_>>();
    agents.iter().for_each(|agent| drop(agent.wait_for_text("echo: once the binary")));
    let shown = screens();
    fleet.kill_daemon();
    wait_for_newer_daemon(&fleet);
    assert_eq!((processes(&fleet), screens()), (before.clone(), shown));
    fleet.muster(&NEW_COMMAND).ok();
    let novelty = fleet.wait_for_record(&["--type", NEW_EVENT])["seq"].to_string();
    prompt_all(&fleet, &agents, "under the newer daemon");
    assert_eq!(bus.call("whoami", json!({}))["session"], agents[0].id);

    // Older clients, with the newer daemon.
    fleet.wait_until("the follower prints the new event", || follower.stdout().contains(NEW_EVENT));
    assert!(
        fleet.records(&[]).starts_with(&json_lines(&follower.stdout())[..novelty.parse().unwrap()])
    );
    attached.type_text("typed in an older client\r");
    attached.wait_for_text("echo: typed in an older client");
    fleet.muster(&["new", "latest", "--no-agent"]).ok();
    tui.wait_for_text("latest");
    older(&["send", &agents[1].id, "--text", "from an older client", "--wait", "answered"]).ok();
    assert_mentions(&older(&["log"]).ok(), &[NEW_EVENT]);
    assert_mentions(&older(&["why", &novelty]).ok(), &[NEW_EVENT]);
    for command in [&["ls"][..], &["digest"], &["replay", "--at", &novelty], &["log", "verify"]] {
        older(command).ok();
    }
    let status = older(&["daemon", "status"]).run().exited_with(0);
    assert_mentions(&status.stderr, &["older than the daemon", "Update it"]);

    assert_eq!(processes(&fleet), before);
    agents.iter().for_each(Session::assert_undisturbed);
    assert!(fleet.records(&["--type", "actor.restarted"]).is_empty());
}

#[test]
#[ignore = "needs a second build: tests/upgrade/run"]
fn the_older_build_opens_the_log_until_it_holds_a_newer_event() {
    let mut fleet = Fleet::new();
    install(&mut fleet, &newer(), "installed");
    let older = |args: &[&str]| fleet.command(Path::new(OLDER), args);
    let agent = [fleet.agent("claude")];
    let (before, backup) = (processes(&fleet), fleet.muster(&["log", "export"]).ok());
    assert_eq!(
        older(&["daemon", "restart", "--json"]).json()["version"],
        env!("CARGO_PKG_VERSION")
    );
    prompt_all(&fleet, &agent, "under the older daemon");

    fleet.muster(&["daemon", "restart"]).ok();
    fleet.muster(&NEW_COMMAND).ok();
    prompt_all(&fleet, &agent, "after the new event");
    // A stop leaves a snapshot, from which a start reads none of the records before.
    let endings: [&dyn Fn(); 2] =
        [&|| fleet.kill_daemon(), &|| drop(fleet.muster(&["daemon", "stop"]).ok())];
    for end in endings {
        let (records, export) = (fleet.records(&[]), fleet.muster(&["log", "export"]).ok());
        end();
        let snapshots = files_below(&fleet.home.join("snapshots"));
        for refused in [
            older(&["ls"]),
            older(&["send", &agent[0].id, "--text", "refused"]),
            older(&["log", "recover"]),
            older(&["log", "import", "-"]).stdin(&backup),
        ] {
            assert_mentions(&refused.fails(1), &["newer muster", "Update muster"]);
        }
        let elsewhere = fleet.root.join("elsewhere");
        let import = older(&["log", "import", "-"]).env("MUSTER_HOME", elsewhere).stdin(export);
        assert_mentions(&import.fails(1), &["newer muster", NEW_EVENT]);
        assert_eq!(files_below(&fleet.home.join("snapshots")), snapshots);
        assert_eq!(fs::read_link(fleet.home.join("bin/muster")).unwrap(), fleet.binary);
        assert!(fleet.records(&[]).starts_with(&records));
    }
    prompt_all(&fleet, &agent, "after the refusals");
    assert_eq!((processes(&fleet), agent[0].received().len()), (before, 3));
    fleet.muster(&["log", "verify"]).ok();
}

#[test]
#[ignore = "needs a second build: tests/upgrade/run"]
fn hooks_and_older_clients_outlast_a_package_manager_that_removes_the_older_folder() {
    let mut fleet = Fleet::new();
    install(&mut fleet, Path::new(OLDER), "version-1");
    let started = fleet.json(&["new", "--agent", "claude"]);
    let follower = fleet.muster(&FOLLOW).start();
    follower.wait_for_lines(1);

    install(&mut fleet, &newer(), "version-2");
    fs::remove_dir_all(fleet.root.join("version-1")).unwrap();
    let agent = [fleet.session(&started)];
    prompt_all(&fleet, &agent, "under the older daemon");
    fleet.kill_daemon();
    wait_for_newer_daemon(&fleet);
    fleet.muster(&NEW_COMMAND).ok();
    fleet.wait_until("the follower prints the new event", || follower.stdout().contains(NEW_EVENT));
    prompt_all(&fleet, &agent, "under the newer daemon");
    assert_eq!(agent[0].witnessed("start").len(), 1);
}
