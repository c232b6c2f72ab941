//! `--image` and `--screenshot`.

use super::*;
use crate::harness::{Session, assert_mentions, items};

const PNG: &[u8] = b"\x89PNG pixels";

/// The one picture that the agent's first prompt names.
#[track_caller]
fn picture_of(agent: &Session, words: &str) -> String {
    let prompt = agent.wait_for_prompt();
    let (before, path) = prompt.split_once("Look at this picture: ").unwrap();
    assert_eq!(before.trim(), words);
    assert_eq!(fs::read(path.trim()).unwrap(), PNG);
    path.trim().to_owned()
}

#[test]
fn codex_is_handed_the_picture_and_claude_is_told_where_it_is() {
    let fleet = Fleet::new();
    let new = |agent: &str| {
        write(fleet.repo.join("my bug, 2.png"), PNG);
        let args = ["new", "--agent", agent, "--image", "my bug, 2.png", "--prompt", "fix this"];
        let session = fleet.start(&args);
        fs::remove_file(fleet.repo.join("my bug, 2.png")).unwrap();
        session
    };
    let claude = new("claude");
    picture_of(&claude, "fix this");
    assert_eq!(claude.workspace()["workspace"], "demo/fix-this");

    let codex = new("codex");
    let path = picture_of(&codex, "fix this");
    let argv = items(&codex.witnessed("start")[0]["argv"]);
    assert!(argv.windows(2).any(|pair| pair[0] == "--image" && pair[1] == path), "{argv:?}");
    codex.wait_for_status("p2", "answered");
    assert!(!codex.restart()["argv"].to_string().contains("--image"));
    assert_eq!(codex.received().len(), 1);
}

#[test]
fn a_screenshot_is_taken_first_and_without_a_picture_nothing_is_made() {
    let fleet = Fleet::new();
    let refused = |args: &[&str]| fleet.muster(&[&["new"], args].concat()).fails(1);
    assert_mentions(&refused(&["--screenshot"]), &["no program", "--image"]);
    fleet.install("screencapture", "exit 0");
    assert_mentions(&refused(&["--screenshot"]), &["cancelled"]);
    assert_mentions(&refused(&["--image", "README.md"]), &["not a PNG"]);
    assert_mentions(&refused(&["--image", "gone.png"]), &["gone.png", "No such file"]);
    assert!(fleet.workspaces().is_empty());

    write(fleet.root.join("screen"), PNG);
    fleet.install(
        "screencapture",
        &format!("[ $1 = -i ] && cat '{}/screen' > \"$2\"", fleet.root.display()),
    );
    picture_of(&fleet.start(&["new", "--screenshot"]), "");
}
