//! What a workspace has changed: its diff, notes on that, its token and its conflicts.

mod conflicts;
mod diff;
mod tokens;

use serde_json::{Value, json};

use crate::harness::files::write;
use crate::harness::{Fleet, Session, assert_mentions};
use crate::ready::row;

pub const LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n";

/// Its repository has `code.txt`, which holds [`LINES`].
pub fn with_code() -> Fleet {
    let fleet = Fleet::new();
    write(fleet.repo.join("code.txt"), LINES);
    write(fleet.repo.join(".gitignore"), "build/\n");
    fleet.commit_all(&fleet.repo);
    fleet
}

/// Has a scripted agent run a shell line, and returns once its turn has ended.
pub fn have_run(agent: &Session, line: &str) {
    let prompt = agent.send(&format!("RUN {line}"));
    agent.wait_for_state("waiting");
    agent.keys(&["enter"]);
    agent.wait_for_status(&prompt, "answered");
}
