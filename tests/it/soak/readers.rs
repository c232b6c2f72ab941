//! Clients that keep up, and clients that have stalled. What any of them is told stays true.

use std::io::{BufRead, BufReader};
use std::process::ChildStdout;

use serde_json::{Value, json};

use crate::harness::{Fleet, Pty, Running, Session, Wire, json_lines};

const FOLLOW: [&str; 3] = ["log", "--follow", "--json"];

pub struct Readers<'a> {
    fleet: &'a Fleet,
    followers: Vec<Running>,
    /// A follower whose output is read only at the end.
    unread: (Running, ChildStdout),
    /// An `attach` whose terminal is stalled, and its agent.
    attached: (Pty, &'a Session<'a>),
}

impl<'a> Readers<'a> {
    pub fn start(fleet: &'a Fleet, watched: &'a Session<'a>) -> Self {
        let attached = fleet.pty(&["attach", &watched.id], (120, 40));
        attached.wait_for_text("Scripted Claude");
        attached.set_stalled(true);
        let (followers, unread) =
            (vec![fleet.muster(&FOLLOW).start()], fleet.muster(&FOLLOW).start_piped());
        Self { fleet, followers, unread, attached: (attached, watched) }
    }

    /// Subscriptions to the present daemon that nobody reads.
    pub fn stall(&self) -> [Wire; 2] {
        self.fleet.muster(&["daemon", "start"]).ok();
        ["view", "records"].map(|stream| {
            let mut wire = self.fleet.wire();
            wire.call(json!({"type": stream, "follow": true}));
            wire
        })
    }

    /// A follower ends, with that error, if no daemon can open the log.
    pub fn follow_anew(&mut self) {
        self.followers.push(self.fleet.muster(&FOLLOW).start());
    }

    pub fn assert_all_saw(self, log: &[Value]) {
        let compare = |seen: &[Value]| seen.iter().zip(log).for_each(|(a, b)| assert_eq!(a, b));
        self.followers.last().unwrap().wait_for_lines(log.len());
        self.followers.iter().for_each(|follower| compare(&json_lines(&follower.stdout())));

        let (_running, pipe) = self.unread;
        let lines = BufReader::new(pipe).lines().take(log.len());
        let seen: Vec<Value> =
            lines.map(|it| serde_json::from_str(&it.unwrap()).unwrap()).collect();
        assert!(!seen.is_empty());
        compare(&seen);

        let (attached, agent) = self.attached;
        attached.set_stalled(false);
        agent.ask("awake");
        attached.wait_for_text("echo: awake");
    }
}
