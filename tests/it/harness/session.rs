//! One session, as muster tells of it and as its scripted agent saw it.

use std::path::PathBuf;

use serde_json::Value;

use super::{DEADLINE, Fleet, items, number, poll, text};

pub struct Session<'a> {
    fleet: &'a Fleet,
    pub id: String,
}

impl<'a> Session<'a> {
    pub(super) fn new(fleet: &'a Fleet, id: String) -> Self {
        Self { fleet, id }
    }

    /// Its entry in `ls`, or null once it has closed.
    #[track_caller]
    pub fn row(&self) -> Value {
        self.fleet.sessions().into_iter().find(|row| row["id"] == self.id).unwrap_or_default()
    }

    /// Its workspace's entry in `ls`.
    #[track_caller]
    pub fn workspace(&self) -> Value {
        let has_it = |it: &Value| items(&it["sessions"]).iter().any(|row| row["id"] == self.id);
        self.fleet.workspaces().into_iter().find(has_it).expect("the session is listed")
    }

    #[track_caller]
    pub fn folder(&self) -> PathBuf {
        text(&self.workspace()["path"]).into()
    }

    /// The holder's folder for its present run.
    #[track_caller]
    pub fn terminal_dir(&self) -> PathBuf {
        self.fleet.home.join("terminals").join(text(&self.row()["terminal"]))
    }

    #[track_caller]
    pub fn pid(&self) -> u64 {
        number(&self.wait_for_row("a pid", |row| row["pid"].is_number())["pid"])
    }

    #[track_caller]
    pub fn wait_for_row(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        self.fleet.wait_for(&format!("{what} in {}", self.id), || Some(self.row()).filter(&holds))
    }

    /// Returns its entry in `ls`.
    #[track_caller]
    pub fn wait_for_state(&self, state: &str) -> Value {
        self.wait_for_row(state, |row| row["state"] == state)
    }

    #[track_caller]
    pub fn screen(&self) -> String {
        self.fleet.muster(&["read", &self.id]).ok()
    }

    /// Returns the screen.
    #[track_caller]
    pub fn wait_for_text(&self, text: &str) -> String {
        let found = poll(|| Some(self.screen()).filter(|screen| screen.contains(text)));
        let Some(screen) = found else { panic!("{} never showed {text:?}", self.id) };
        screen
    }

    #[track_caller]
    pub fn keys(&self, keys: &[&str]) {
        self.fleet.muster(&[&["keys", &self.id], keys].concat()).ok();
    }

    /// Presses a key for each character.
    #[track_caller]
    pub fn type_text(&self, text: &str) {
        let keys =
            text.chars().map(|key| if key == ' ' { "space".into() } else { key.to_string() });
        self.keys(&keys.collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>());
    }

    /// Queues a prompt, and returns its id.
    #[track_caller]
    pub fn send(&self, prompt: &str) -> String {
        text(&self.send_with(prompt, &[])["prompt"])
    }

    /// Sends a prompt, and waits for the answer.
    #[track_caller]
    pub fn ask(&self, prompt: &str) {
        let timeout = DEADLINE.as_secs().to_string();
        let receipt = self.send_with(prompt, &["--wait", "answered", "--timeout", &timeout]);
        assert_eq!(receipt["status"], "answered");
    }

    /// Returns once it is in a turn, with the prompt `UNTIL`, that lasts until Tab is pressed.
    #[track_caller]
    pub fn keep_busy(&self) {
        self.send("UNTIL");
        self.wait_for_state("working");
    }

    /// Returns the receipt.
    #[track_caller]
    pub fn send_with(&self, prompt: &str, options: &[&str]) -> Value {
        let send = self.fleet.muster(&[&["send", &self.id, "--json"], options].concat());
        send.stdin(prompt).json()[0].take()
    }

    #[track_caller]
    pub fn receipts(&self) -> Vec<Value> {
        items(&self.fleet.json(&["prompts", &self.id]))
    }

    #[track_caller]
    pub fn receipt(&self, prompt: &str) -> Value {
        self.receipts().into_iter().find(|receipt| receipt["prompt"] == prompt).unwrap_or_default()
    }

    /// Returns the receipt.
    #[track_caller]
    pub fn wait_for_status(&self, prompt: &str, status: &str) -> Value {
        let probe = || Some(self.receipt(prompt)).filter(|receipt| receipt["status"] == status);
        self.fleet.wait_for(&format!("{prompt} to be {status}"), probe)
    }

    #[track_caller]
    pub fn wait_for_hold(&self, prompt: &str, reason: &str) {
        self.fleet.wait_until(&format!("{prompt} is held for {reason}"), || {
            let receipt = self.receipt(prompt);
            receipt["status"] == "held" && receipt["reason"] == reason
        });
    }

    /// Returns once its new process is idle, with what that process noted as it started.
    #[track_caller]
    pub fn restart(&self) -> Value {
        let starts = self.witnessed("start").len();
        self.fleet.muster(&["restart", &self.id]).ok();
        let start =
            self.fleet.wait_for("a new start", || self.witnessed("start").get(starts).cloned());
        self.wait_for_row("idle", |row| row["pid"] == start["pid"] && row["state"] == "idle");
        start
    }

    /// The scripted agent's notes of one kind, such as `start`, `prompt`, `approved` or `ran`.
    pub fn witnessed(&self, event: &str) -> Vec<Value> {
        let all = self.fleet.witnessed().into_iter();
        all.filter(|note| note["session"] == self.id && note["event"] == event).collect()
    }

    /// The prompts that reached the scripted agent.
    pub fn received(&self) -> Vec<String> {
        self.witnessed("prompt").iter().map(|note| text(&note["text"])).collect()
    }

    /// The latest that reached the scripted agent, once one has.
    #[track_caller]
    pub fn wait_for_prompt(&self) -> String {
        self.fleet.wait_for(&format!("a prompt in {}", self.id), || self.received().pop())
    }

    #[track_caller]
    pub fn wait_for_received(&self, prompts: &[&str]) {
        self.fleet
            .wait_until(&format!("{prompts:?} arrive"), || self.received().len() >= prompts.len());
        assert_eq!(self.received(), prompts);
    }

    /// Nothing did what only a careless delivery does.
    #[track_caller]
    pub fn assert_undisturbed(&self) {
        for event in ["approved", "denied", "ran", "command", "cut_short", "lost", "swallowed"] {
            assert_eq!(self.witnessed(event), [] as [Value; 0]);
        }
    }
}
