//! A fake GitHub, and a fleet that polls it and nothing else.

use muster_demo::github::FakeGithub;
use serde_json::{Value, json};

use super::{Fleet, items};

/// The viewer is `you`. The fields of a task are those of `Item` in the demo's `github/world.rs`.
pub struct Github(FakeGithub);

impl Github {
    pub fn start() -> Self {
        Self(FakeGithub::start().unwrap())
    }

    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// A fleet that follows `acme/api`, and polls only when it starts and on `muster sync`.
    pub fn fleet(&self) -> Fleet {
        let fleet = Fleet::new();
        self.connect(&fleet, "");
        fleet
    }

    /// Writes the fleet's config, which ends in `more`: indented keys of `github`, then any others.
    pub fn connect(&self, fleet: &Fleet, more: &str) {
        let defaults = [("poll_seconds", "86400"), ("repositories", "[acme/api]")];
        let unset = defaults.iter().filter(|(key, _)| !more.contains(&format!("  {key}:")));
        let defaults: String = unset.map(|(key, value)| format!("  {key}: {value}\n")).collect();
        fleet.configure(format!("github:\n  api_url: {}\n{defaults}{more}", self.url()));
        fleet.install("gh", &self.0.gh_script());
    }

    #[track_caller]
    pub fn control(&self, message: Value) -> Value {
        self.0.control(message).unwrap()
    }

    /// Makes an open issue of yours if there is no such task, sets these fields, and returns all.
    #[track_caller]
    pub fn put(&self, task: &str, fields: Value) -> Value {
        self.control(json!({"put": {"task": task, "set": fields}}))
    }

    #[track_caller]
    pub fn get(&self, task: &str) -> Value {
        self.control(json!({"get": {"task": task}}))
    }

    /// Returns its node.
    #[track_caller]
    pub fn comment(&self, task: &str, author: &str, text: &str) -> String {
        super::text(
            &self.control(json!({"comment": {"task": task, "author": author, "text": text}})),
        )
    }

    /// Each has a `name`, its `points`, and whether it is a `write`.
    pub fn requests(&self) -> Vec<Value> {
        items(&self.control(json!({"requests": {}})))
    }

    /// The names of the writes that have arrived, whatever became of them.
    pub fn writes(&self) -> Vec<String> {
        let requests = self.requests();
        let writes = requests.iter().filter(|request| request["write"] == true);
        writes.map(|request| super::text(&request["name"])).collect()
    }
}
