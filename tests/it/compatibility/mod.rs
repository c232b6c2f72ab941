//! Every build opens the homes that releases left, and tells of them as those releases did.

mod making;
mod names;
mod opening;
mod story;

use serde_json::{Value, json};

use crate::harness::{Fleet, json_lines};

/// One archive for each release. It unpacks to `muster/`, which is the home, and `told/`.
const HOMES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/homes");
/// Stands for the fake GitHub in a stored config.
const GITHUB_URL: &str = "https://github.invalid";

/// `asked` is a command's words, or else a request for the daemon's socket.
#[track_caller]
fn say(fleet: &Fleet, asked: &Value) -> Vec<Value> {
    if let Value::Array(words) = asked {
        let words: Vec<_> = words.iter().map(|word| word.as_str().unwrap()).collect();
        return json_lines(&fleet.muster(&words).ok());
    }
    let mut wire = fleet.wire();
    wire.send(format!("{}\n", json!({"protocol": 1, "request": asked})).as_bytes());
    let mut reply = wire.reply();
    // The log's end moves on with every start of a daemon.
    reply["finding"]["head"] = Value::Null;
    vec![reply]
}

#[track_caller]
fn tar(fleet: &Fleet, args: &[&str]) {
    let mut tar = std::process::Command::new("tar");
    tar.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(&fleet.root);
    assert!(tar.arg("-z").args(args).status().unwrap().success());
}
