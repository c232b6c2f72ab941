//! The inbox, from its keys to the fake GitHub and back.

use std::fs;

use serde_json::json;

use super::{ESC, open};
use crate::harness::{Fleet, Github, text};

#[test]
fn a_pull_request_is_read_answered_updated_and_merged_by_keys() {
    let github = Github::start();
    let fields = json!({"kind": "pr", "title": "Stop the loop", "behind": true, "updated_at": 2});
    github.put("acme/api#2", json!({"title": "An issue", "updated_at": 1}));
    github.put("acme/api#1", fields);
    github.comment("acme/api#1", "ada", "Add **a test**");
    let fleet = github.fleet();
    fleet.json(&["sync"]);
    let mut tui = open(&fleet);
    tui.wait_for_text("1 in the inbox");
    tui.press("I", "Add a test");
    tui.type_text("m");
    tui.wait_without("unread");
    tui.press("r", "A comment on acme/api#1");
    tui.press("Will do\r", "you commented");
    assert!(text(&github.get("acme/api#1")["comments"][1]["text"]).starts_with("Will do"));

    tui.press("\x01gu", "Updating 1 pull request; 1 skipped");
    tui.wait_without("behind");
    tui.type_text("go");
    tui.wait_for_clipboard("https://github.com/acme/api/pull/1");
    tui.press("gm", "Merge acme/api#1 at");
    tui.press("y", "Merged acme/api#1");
    assert_eq!(github.writes(), ["AddComment", "UpdateBranch", "Merge"]);

    github.control(json!({"fault": {"kind": "bad_gateway"}}));
    tui.press("R", "does not answer");
    tui.type_text(ESC);
    tui.wait_for_row(&["An issue", "stale"]);
}

#[test]
fn the_browser_gets_the_url_as_its_one_argument() {
    let github = Github::start();
    github.put("acme/api#2", json!({"title": "An issue"}));
    let fleet = github.fleet();
    fleet.install("browser", r#"echo "$#:$1" > "$HOME/opened""#);
    fleet.install("with-browser", "BROWSER=browser exec muster");
    let shell = fleet.json(&["new", "--no-agent"]);
    let session = fleet.start(&["spawn", &text(&shell["workspace"]), "--", "with-browser"]);
    session.wait_for_text("? help");
    session.keys(&["I"]);
    session.wait_for_text("An issue");
    session.keys(&["g", "o"]);
    let opened = || fs::read_to_string(fleet.user_home.join("opened")).unwrap_or_default();
    fleet.wait_until("the browser has it", || {
        opened() == "1:https://github.com/acme/api/issues/2\n"
    });
}

#[test]
fn without_a_token_the_inbox_says_how_to_log_in() {
    open(&Fleet::new()).press("I", "gh auth login");
}
