//! Each release's home, opened by this build.

use std::fs;
use std::path::{Path, PathBuf};

use muster_events::State;
use muster_frozen::extends;
use serde_json::Value;

use super::{GITHUB_URL, HOMES, names, say, tar};
use crate::harness::files::files_below;
use crate::harness::{Fleet, Github, items, json_lines, number, text};

struct Release {
    name: String,
    fleet: Fleet,
    _github: Github,
}

impl Release {
    fn all() -> impl Iterator<Item = Self> {
        let archives = files_below(Path::new(HOMES));
        assert!(!archives.is_empty());
        archives.into_iter().map(|archive| {
            let (fleet, github) = (Fleet::new(), Github::start());
            // With new times on its files, the recordings have not expired.
            tar(&fleet, &["-xmf", archive.to_str().unwrap()]);
            let config = fs::read_to_string(fleet.home.join("config.yaml")).unwrap();
            fleet.configure(config.replace(GITHUB_URL, github.url()));
            Self { name: archive.display().to_string(), fleet, _github: github }
        })
    }

    fn told(&self, file: &str) -> PathBuf {
        self.fleet.root.join("told").join(file)
    }

    /// Each has what was `asked`, and the lines that the release `said`.
    fn exchanges(&self) -> Vec<Value> {
        json_lines(&fs::read_to_string(self.told("exchanges.jsonl")).unwrap())
    }

    #[track_caller]
    fn assert_same(&self, fleet: &Fleet, exchange: &Value) {
        let (asked, then) = (&exchange["asked"], items(&exchange["said"]));
        let now = say(fleet, asked);
        // Only the log has grown since.
        let is_whole = now.len() == then.len() || asked[0] == "log" && now.len() > then.len();
        assert!(is_whole, "{}: {asked} has {} lines for {}", self.name, now.len(), then.len());
        for (now, then) in now.iter().zip(&then) {
            assert!(extends(now, then), "{}: {asked} was\n{then}\nand is\n{now}", self.name);
        }
    }

    /// Those that need nothing but records.
    #[track_caller]
    fn assert_same_past(&self, fleet: &Fleet) {
        let is_past = |it: &Value| it["asked"].is_object() || it["asked"][0] == "log";
        let past: Vec<_> = self.exchanges().into_iter().filter(is_past).collect();
        assert!(past.len() > 1);
        past.iter().for_each(|exchange| self.assert_same(fleet, exchange));
    }
}

#[test]
fn a_released_home_opens_verifies_tells_the_same_and_takes_more_records() {
    for release in Release::all() {
        let fleet = &release.fleet;
        let is_current =
            |file: &&PathBuf| file.to_string_lossy().contains(&format!(".v{}.", State::VERSION));
        let usable = files_below(&fleet.home.join("snapshots")).iter().filter(is_current).count();
        let verified = fleet.muster(&["log", "verify", "--json"]).run().exited_with(0);
        assert_eq!(verified.json()["snapshots"], usable);
        assert_eq!(verified.stderr, "", "each key of its config is still known");
        release.exchanges().iter().for_each(|exchange| release.assert_same(fleet, exchange));

        let agent = fleet.start(&["new", "later", "--scratch", "--agent", "claude"]);
        agent.ask("a later prompt");
        fleet.kill_daemon();
        let grown = fleet.json(&["log", "verify"]);
        assert!(number(&grown["records"]) > number(&verified.json()["records"]));
        assert_eq!(text(&agent.receipts()[0]["text"]), "a later prompt");
        release.assert_same_past(fleet);
    }
}

#[test]
fn a_released_log_needs_neither_its_snapshots_nor_its_archives() {
    for release in Release::all() {
        for folder in ["snapshots", "archives"] {
            fs::remove_dir_all(release.fleet.home.join(folder)).unwrap();
        }
        release.fleet.json(&["log", "verify"]);
        release.assert_same_past(&release.fleet);
    }
}

#[test]
fn a_released_export_is_imported_with_its_chain() {
    for release in Release::all() {
        let fleet = Fleet::new();
        fleet.configure("github:\n  enabled: false\n");
        fleet.json(&["log", "import", release.told("export.jsonl").to_str().unwrap()]);
        fleet.json(&["log", "verify"]);
        release.assert_same_past(&fleet);
    }
}

#[test]
fn every_released_name_is_still_there() {
    let now = names::all(&Fleet::new());
    for release in Release::all() {
        let then = fs::read_to_string(release.told("names.txt")).unwrap();
        let gone: Vec<_> = then.lines().filter(|name| !now.contains(*name)).collect();
        assert!(!then.is_empty() && gone.is_empty(), "{} had {gone:#?}", release.name);
    }
}
