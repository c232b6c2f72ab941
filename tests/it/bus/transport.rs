//! Who gets in, as whom, and for how long.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::{Fleet, assert_mentions, json_lines};

#[test]
fn a_missing_wrong_or_ended_token_and_a_foreign_site_are_refused() {
    let fleet = Fleet::new();
    let (one, other) = (fleet.agent("claude"), fleet.agent("codex"));
    let bus = one.bus();
    assert_eq!(bus.call("whoami", json!({}))["session"], one.id);
    assert_eq!(other.bus().call("whoami", json!({}))["session"], other.id);

    let (own, host) = (bus.headers(), format!("Host: {}\r\n", bus.address));
    let signature = bus.token.rsplit('.').next().unwrap();
    let borrowed = format!("{}.{signature}", other.bus().token.split('.').next().unwrap());
    for (headers, status) in [
        (own.clone(), 200),
        (host.clone(), 401),
        (format!("{host}Authorization: Bearer wrong\r\n"), 401),
        (own.replace(&bus.token, &borrowed), 401),
        (format!("{own}Origin: http://example.test\r\n"), 403),
        (own.replace(&bus.address, "example.test"), 403),
    ] {
        assert_eq!(bus.status_with(&headers), status, "{headers}");
    }

    one.restart();
    assert_eq!(bus.status_with(&own), 401);
    let bus = one.bus();
    assert_eq!(bus.status_with(&bus.headers()), 200);
    fleet.muster(&["stop", &one.id]).ok();
    one.wait_for_state("exited");
    assert_eq!(bus.status_with(&bus.headers()), 401);
}

#[test]
fn a_token_is_in_no_command_line_and_no_file() {
    let fleet = Fleet::new();
    for (agent, option) in [("claude", "--mcp-config"), ("codex", "mcp_servers.muster.url")] {
        let session = fleet.agent(agent);
        let bus = session.bus();
        bus.call("post_note", json!({"text": "hello"}));
        let argv = fs::read_to_string(format!("/proc/{}/cmdline", session.pid())).unwrap();
        assert_mentions(&argv, &[option, &bus.address, "MUSTER_BUS_TOKEN"]);
        let signature = bus.token.rsplit('.').next().unwrap();
        assert!(!argv.contains(signature));
        fleet.assert_no_file_holds(signature);
    }
    let mode = fs::metadata(fleet.home.join("bus.json")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);

    fleet.configure("agent:\n  bus: false\n");
    let argv = fs::read_to_string(format!("/proc/{}/cmdline", fleet.agent("claude").pid()));
    assert!(!argv.unwrap().contains("--mcp-config"));
}

#[test]
fn a_port_that_was_taken_meanwhile_ends_the_tokens_that_go_to_it() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let old = agent.bus();
    fleet.kill_daemon();
    let _squatter = fleet.wait_for("the port", || TcpListener::bind(&old.address).ok());

    let new = fleet.agent("codex").bus();
    assert_ne!(new.address, old.address);
    assert_eq!(new.status_with(&new.headers().replace(&new.token, &old.token)), 401);
    agent.restart();
    assert_eq!(agent.bus().call("whoami", json!({}))["session"], agent.id);
}

#[test]
fn bad_calls_get_errors_that_say_what_to_do() {
    let fleet = Fleet::new();
    let (agent, shell) = (fleet.agent("claude"), fleet.script("cat"));
    let bus = agent.bus();
    for (tool, arguments, said) in [
        ("post_note", json!({"body": "x"}), "unknown field `body`, expected one of `text`"),
        ("post_note", json!({"text": " \u{7}"}), "The note is empty"),
        ("post_note", json!({"text": "x".repeat(9000)}), "longer than 8 KiB"),
        ("post_note", json!({"text": "x", "scope": "galaxy"}), "A scope is global"),
        ("post_note", json!({"text": "x", "tags": ["two words"]}), "cannot be a tag"),
        ("read_notes", json!({"cursor": "n1"}), "without a cursor"),
        ("read_session", json!({"session": "s9"}), "list_sessions"),
        ("notify_session", json!({"session": shell.id, "text": "ls"}), "not an agent"),
        ("notify_session", json!({"session": agent.id, "text": "hi"}), "your own session"),
        ("send_snippet", json!({"session": agent.id, "snippet": "?"}), "audit"),
        ("poll_request", json!({"request": "q1"}), "no question q1"),
        ("reply_request", json!({"request": "q1", "text": "x"}), "whoami"),
    ] {
        assert_mentions(&bus.refusal(tool, arguments), &[said]);
    }
}

#[test]
fn standard_input_and_output_serve_the_same_tools() {
    let fleet = Fleet::new();
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let list = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"});
    let lines = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        list.clone(),
    ];
    let said = fleet.muster(&["mcp"]).stdin(lines.map(|line| format!("{line}\n")).concat()).ok();
    let said = json_lines(&said);
    assert_mentions(&said[0]["result"]["instructions"].to_string(), &["untrusted"]);
    let bus = fleet.agent("claude").bus();
    assert_eq!(said[1].to_string(), bus.post(&bus.headers(), &list).1);
}
