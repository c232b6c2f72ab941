//! Makes this release's archive: a home with a story in it, and what this build tells of it.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{GITHUB_URL, HOMES, names, say, story, tar};
use crate::harness::files::files_below;
use crate::harness::{Fleet, Github, seqs};

/// The rest of a home is a cache, a secret, a checkout or a link.
const KEPT: &str = "config.yaml snippets.yaml log snapshots archives terminals";
const RECORDS_BETWEEN_VIEWS: usize = 25;

#[test]
#[ignore = "adds a file to the repository; run it once for each release"]
fn store_the_home_of_this_release() {
    let archive = format!("{HOMES}/{}.tar.gz", env!("CARGO_PKG_VERSION"));
    assert!(!Path::new(&archive).exists(), "{archive} is released, and never changes");
    let github = Github::start();
    let fleet = story::play(&github);

    let told = fleet.root.join("told");
    fs::create_dir(&told).unwrap();
    let exchange =
        |asked: Value| format!("{}\n", json!({"said": say(&fleet, &asked), "asked": asked}));
    let exchanges: String = asked_of(&fleet).into_iter().map(exchange).collect();
    fs::write(told.join("exchanges.jsonl"), exchanges).unwrap();
    fs::write(told.join("export.jsonl"), fleet.muster(&["log", "export"]).ok()).unwrap();
    let names: String = names::all(&Fleet::new()).into_iter().map(|name| name + "\n").collect();
    fs::write(told.join("names.txt"), names).unwrap();
    fleet.json(&["daemon", "stop"]);

    let config = fs::read_to_string(fleet.home.join("config.yaml")).unwrap();
    fleet.configure(config.replace(github.url(), GITHUB_URL));
    forget_this_machine(&fleet);
    let kept: Vec<_> = KEPT.split(' ').map(|name| format!("muster/{name}")).collect();
    let mut args = vec!["-cf", &archive, "--owner=0", "--group=0", "--numeric-owner"];
    args.extend(["--exclude=ballast", "--exclude=socket", "told"]);
    args.extend(kept.iter().map(String::as_str));
    fs::create_dir_all(HOMES).unwrap();
    tar(&fleet, &args);
}

/// Nothing whose answer depends on the time or the place of asking.
fn asked_of(fleet: &Fleet) -> Vec<Value> {
    let numbers = seqs(&fleet.records(&[]));
    let answered = fleet.wait_for_record(&["--type", "question.answered"])["seq"].to_string();
    let archive = files_below(&fleet.home.join("archives")).remove(0);
    let archive = Path::new("..").join(archive.strip_prefix(&fleet.root).unwrap());
    let mut asked = vec![
        json!(["log", "--json"]),
        json!(["why", answered, "--json"]),
        json!(["replay", "--from", archive, "--json"]),
        json!(["snippets", "migrate", "--json"]),
        json!(["send", story::LEAD, "--text", "again", "--id", story::KEY, "--json"]),
        json!(["prompts", story::LEAD, "--json"]),
        json!(["read", story::LEAD, "--lines", "500", "--json"]),
        json!(["recording", story::LEAD]),
    ];
    for seq in numbers.iter().rev().step_by(RECORDS_BETWEEN_VIEWS) {
        asked.push(json!(["replay", "--at", seq.to_string(), "--json"]));
        asked.push(json!({"type": "history", "query": {"type": "view", "at": seq}}));
    }
    asked
}

/// With another boot's id beside them, the stored pids also match no living process.
fn forget_this_machine(fleet: &Fleet) {
    for file in files_below(&fleet.home.join("terminals")) {
        if file.ends_with("start.json") {
            let mut start: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
            *start.pointer_mut("/running/child/boot").unwrap() = json!("an earlier boot");
            fs::write(file, start.to_string()).unwrap();
        }
    }
    let stored = KEPT.split(' ').map(|name| fleet.home.join(name)).chain([fleet.root.join("told")]);
    for file in stored.flat_map(|folder| files_below(&folder)) {
        let content = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned();
        assert!(!content.contains(env!("CARGO_MANIFEST_DIR")), "{} names it", file.display());
    }
}
