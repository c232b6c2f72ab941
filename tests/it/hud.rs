//! `statusline` and `links`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::{Duration, SystemTime};

use muster_events::Timestamp;
use serde_json::json;

use crate::harness::process::{self, Signal};
use crate::harness::transcripts::{ID, talk};
use crate::harness::{Fleet, Github, items, text};

#[test]
fn the_status_line_saves_each_profile_s_limits_and_needs_no_daemon() {
    let fleet = Fleet::new();
    fleet.configure("profiles:\n  work: {agent: claude}\n");
    let resets_at = Timestamp::from(SystemTime::now() + Duration::from_secs(9000));
    let told = json!({
        "cwd": fleet.repo, "model": {"display_name": "Opus\u{1b}"},
        "transcript_path": fleet.user_home.join(".claude-work/projects/-p/c.jsonl"),
        "rate_limits": {"five_hour": {"used_percentage": 90, "resets_at": resets_at.0 / 1000}},
    });
    let line = |input: &str| fleet.muster(&["statusline"]).env("NO_COLOR", "1").stdin(input).ok();
    assert_eq!(line(&told.to_string()), "demo  Opus  5h 90%\n");
    let [limit] = items(&fleet.json(&["limits"])).try_into().unwrap();
    assert_eq!((&limit["profile"], &limit["verdict"]), (&json!("work"), &json!("high")));
    fleet.configure("profiles: [");
    assert_eq!(line("{not json"), "demo\n");
    assert_eq!(fleet.daemon_pid(), None);
}

#[test]
fn the_status_line_shows_a_workspace_with_its_task_and_children() {
    let github = Github::start();
    let fleet = github.fleet_with_clone("");
    github.put("acme/api#1", json!({"title": "Cart"}));
    let made = fleet.json(&["work", "acme/api#1", "--no-agent"]);
    let (workspace, folder) = (text(&made["workspace"]), text(&made["path"]));
    fleet.commit(folder.as_ref(), "fix");
    let other = fleet.repository("billing");
    fleet.muster(&["child", other.to_str().unwrap()]).cwd(&folder).ok();
    let name = workspace.split_once('/').unwrap().1;
    let line = || fleet.muster(&["statusline"]).env("NO_COLOR", "1").cwd(&folder).ok();
    let expected = format!("{name}  1^  issue #1 open\n└ billing/");
    // With no session that comes to rest, it takes a listing to have the workspace measured.
    fleet.wait_until(&expected, || !fleet.workspaces().is_empty() && line().starts_with(&expected));

    talk(&fleet, ID, folder.as_ref(), Duration::ZERO, "Done.");
    assert_eq!(fleet.json(&["usage", "--by", "task"])["rows"][0]["key"], "acme/api#1");
}

#[test]
fn the_bar_counts_agents_and_does_not_wait_for_a_stuck_daemon() {
    let fleet = Fleet::new();
    fleet.agent("claude");
    let bar = |flag| fleet.muster(&["statusline", flag]).ok();
    fleet.wait_until("one is at rest", || bar("--bar") == "✓ 1\n");
    fleet.wait_until("it is green", || bar("--tmux") == "#[fg=green]✓ 1#[default]\n");
    let daemon = fleet.daemon_pid().unwrap();
    process::signal(daemon, Signal::STOP);
    let stuck = bar("--bar");
    process::signal(daemon, Signal::CONT);
    assert_eq!(stuck, "\n");
}

#[test]
fn links_come_newest_first_with_the_titles_that_github_gives_in_time() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let fleet = Fleet::new();
    fleet.configure(format!("github:\n  api_url: http://{}\n", server.local_addr().unwrap()));
    // It answers for one pull request, and leaves any other request hanging.
    std::thread::spawn(move || {
        let mut open = Vec::new();
        for mut stream in server.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: String = lines.take_while(|line| !line.is_empty()).collect();
            if head.starts_with("GET /repos/acme/api/issues/7 ") {
                let pull = json!({"title": "Cart", "state": "closed", "pull_request": {"merged_at": "2026"}});
                let length = pull.to_string().len();
                let head =
                    format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {length}");
                let _ = write!(stream, "{head}\r\n\r\n{pull}");
            }
            open.push(stream);
        }
    });
    let urls = [
        "https://a.test/",
        "https://github.com/acme/api/pull/7",
        "https://github.com/acme/api/issues/8",
    ];
    talk(&fleet, ID, &fleet.repo, Duration::ZERO, &urls.join(", "));
    let links = fleet.wait_for("a title", || {
        let links = fleet.muster(&["links", "--json"]).env("GH_TOKEN", "invented").json();
        (links[1]["title"] == "Cart").then(|| items(&links))
    });
    assert!(links.iter().map(|link| text(&link["url"])).eq(urls.into_iter().rev()));
    assert_eq!((&links[1]["state"], &links[0]["state"]), (&json!("merged"), &json!(null)));
    assert_eq!(fleet.json(&["links", "cafe"])[1]["title"], "Cart", "it is remembered");
    assert_eq!(fleet.daemon_pid(), None);
}
