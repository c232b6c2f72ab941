//! `muster demo` keeps to its own folder, and leaves nothing behind however it ends.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::harness::files::files_below;
use crate::harness::process::{self, Signal};
use crate::harness::{Fleet, Pty, assert_mentions, items, number, text};

const SIZE: (u16, u16) = (130, 40);

/// A demo that has opened. The fleet stands for the user's own world.
struct Demo<'a> {
    fleet: &'a Fleet,
    pty: Pty,
    root: PathBuf,
}

impl<'a> Demo<'a> {
    fn open(fleet: &'a Fleet) -> Self {
        let pty = fleet.pty(&["demo"], SIZE);
        pty.wait_for_text("demo: scripted agents");
        Self { fleet, pty, root: temporary_files(fleet).pop().unwrap() }
    }

    fn json(&self, args: &[&str]) -> Value {
        let command = self.fleet.muster(&[&["--json"], args].concat());
        command.env("MUSTER_HOME", self.root.join(".muster")).json()
    }

    fn sessions(&self) -> Vec<Value> {
        items(&self.json(&["ls"])).iter().flat_map(|it| items(&it["sessions"])).collect()
    }

    #[track_caller]
    fn wait_for_state(&self, session: &str, state: &str) {
        let is_it = |it: &Value| it["id"] == session && it["state"] == state;
        let what = format!("{session} is {state}");
        self.fleet.wait_until(&what, || self.sessions().iter().any(is_it));
    }

    fn daemon(&self) -> u64 {
        number(&self.json(&["daemon", "status"])["pid"])
    }

    /// Of the daemon, and of each holder and its child.
    fn pids(&self) -> Vec<u64> {
        let pids = |session: &Value| [number(&session["pid"]), number(&session["holder_pid"])];
        self.sessions().iter().flat_map(pids).chain([self.daemon()]).collect()
    }

    /// By the time that the command returns.
    #[track_caller]
    fn ends_tidily(mut self, end: impl FnOnce(&mut Pty)) {
        let pids = self.pids();
        end(&mut self.pty);
        assert_eq!(self.pty.wait_for_exit(), Some(0), "{}", self.pty.screen());
        assert_eq!(temporary_files(self.fleet), [] as [PathBuf; 0]);
        pids.into_iter().for_each(process::wait_until_gone);
        assert_eq!(self.pty.screen().trim(), "");
    }
}

fn temporary_files(fleet: &Fleet) -> Vec<PathBuf> {
    fs::read_dir(fleet.root.join("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn it_opens_on_a_mixed_fleet_and_quits_without_a_trace() {
    let fleet = Fleet::new();
    let mut demo = Demo::open(&fleet);
    for part in ["6 agents", "1 needs you", "1 limited", "working", "held", "proceed?", "is_local"]
    {
        demo.pty.wait_for_text(part);
    }
    demo.pty.type_text("\r1");
    demo.pty.wait_for_text("Committed.");
    let worktree = text(&demo.json(&["ls"])[0]["path"]);
    assert_eq!(fleet.git(worktree, &["log", "-1", "--format=%an %s"]), "Demo Stop the login loop");
    demo.ends_tidily(|pty| pty.type_text("]]qqq"));
}

#[test]
fn it_finds_nothing_of_the_users_whatever_it_starts() {
    let fleet = Fleet::new();
    let alarm = fleet.root.join("alarm");
    for agent in ["claude", "codex", "copilot", "shell"] {
        fleet.install(agent, &format!("touch '{}'", alarm.display()));
    }
    fleet.configure("not: [yaml");
    fs::write(fleet.user_home.join(".gitconfig"), "[broken").unwrap();
    let own_files = || [&fleet.home, &fleet.user_home, &fleet.repo].map(|it| files_below(it));
    let before = own_files();

    let mut demo = Demo::open(&fleet);
    demo.pty.type_text("ax");
    demo.wait_for_state("s8", "idle");
    demo.pty.wait_for_text("Scripted Codex");
    demo.pty.type_text("hello\r");
    demo.pty.wait_for_text("echo: hello");
    demo.pty.type_text("]]R");
    demo.pty.wait_for_text("y yes");
    demo.pty.type_text("y");
    let is_back = |it: &Value| it["id"] == "s8" && it["run"] == 2 && it["state"] == "idle";
    demo.pty.wait_for("its second run", |_| demo.sessions().iter().any(is_back));
    // A restart for a limit asks a login shell for its environment.
    demo.json(&["send", "s7", "--text", "muster restart --limited --yes; env > ~/variables"]);
    demo.wait_for_state("s4", "idle");
    let variables = fleet.wait_for("the shell's variables", || {
        fs::read_to_string(demo.root.join("variables")).ok().filter(|it| it.contains("PATH="))
    });
    let others = variables.replace(demo.root.to_str().unwrap(), "");
    assert!(!others.contains(fleet.root.to_str().unwrap()), "{variables}");
    assert!(others.lines().any(|line| line == "PATH=/bin:/.muster/bin"), "{variables}");

    demo.ends_tidily(|pty| process::signal(pty.pid(), Signal::TERM));
    assert!(!alarm.exists());
    assert_eq!(own_files(), before);
}

#[test]
fn a_hangup_ends_it_even_with_its_daemon_stopped() {
    let fleet = Fleet::new();
    Demo::open(&fleet).ends_tidily(|pty| {
        let home = temporary_files(&fleet)[0].join(".muster");
        fleet.muster(&["daemon", "stop"]).env("MUSTER_HOME", home).ok();
        process::signal(pty.pid(), Signal::HUP);
    });
}

#[test]
fn it_is_cleared_away_after_being_killed() {
    let fleet = Fleet::new();
    let demo = Demo::open(&fleet);
    let pids = demo.pids();
    process::kill(demo.pty.pid());
    pids.into_iter().for_each(process::wait_until_gone);
    fleet.wait_until("its folder is deleted", || temporary_files(&fleet).is_empty());
}

#[test]
fn ctrl_c_while_a_worktree_is_being_made_leaves_nothing() {
    let fleet = Fleet::new();
    let (reached, gate) = (fleet.root.join("reached"), fleet.root.join("gate"));
    let pause = format!(
        "echo $PPID > '{}'; while [ -d '{}' ]; do sleep 0.05; done",
        reached.display(),
        gate.display()
    );
    fs::create_dir(&gate).unwrap();
    fleet.before_git(&format!(r#"case "$*" in *"worktree add"*) {pause} ;; esac"#));
    let mut pty = fleet.pty(&["demo"], SIZE);
    pty.wait_for_text("Starting scripted agents");
    let daemon = fleet.wait_for("git", || fs::read_to_string(&reached).ok()?.trim().parse().ok());
    pty.type_text("\x03");
    assert_eq!(pty.wait_for_exit(), None);
    fs::remove_dir(&gate).unwrap();
    process::wait_until_gone(daemon);
    fleet.wait_until("its folder is deleted", || temporary_files(&fleet).is_empty());
}

#[test]
fn it_says_what_it_lacks() {
    let fleet = Fleet::new();
    assert_mentions(&fleet.muster(&["demo"]).fails(2), &["needs a terminal"]);
    let fails_with = |part: &str| {
        let mut pty = fleet.pty(&["demo"], SIZE);
        assert_eq!(pty.wait_for_exit(), Some(1));
        assert_mentions(&pty.screen(), &[part, "Hint:"]);
        assert_eq!(temporary_files(&fleet), [] as [PathBuf; 0]);
    };
    fleet.before_git("echo out of order >&2; exit 1");
    fails_with("out of order");
    fs::remove_file(fleet.bin("git")).unwrap();
    fails_with("The demo needs git");
}

#[test]
fn the_demo_has_an_inbox_from_its_own_fake_github() {
    let fleet = Fleet::new();
    let mut demo = Demo::open(&fleet);
    demo.pty.type_text("I");
    demo.pty.wait_for_text("Retry failed webhooks");
    assert_eq!(demo.json(&["merge", "api#17"])["state"], "merged");
    demo.ends_tidily(|pty| pty.type_text("qqq"));
}
