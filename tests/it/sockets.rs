//! Whatever arrives on a socket gets a clear answer, and harms no other client or session.

use muster_events::limits::{CONNECTIONS_MAX, FRAME_BYTES_MAX};
use muster_events::protocol::VERSION;
use serde_json::json;

use crate::harness::{Fleet, Wire, assert_mentions};

fn garbage() -> [Vec<u8>; 6] {
    let lines: [&[u8]; 4] = [b"hello\n", b"\xff\x00\xfe\n", b"{}\n", b"\n"];
    let [words, bytes, object, blank] = lines.map(<[u8]>::to_vec);
    let nested = ("[".repeat(100_000) + "\n").into_bytes();
    [words, bytes, object, blank, nested, vec![b'x'; 2 * FRAME_BYTES_MAX]]
}

#[test]
fn garbage_or_an_oversized_request_is_refused_with_a_reason() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let daemon = fleet.daemon_pid();
    let mut half_spoken = fleet.wire();
    half_spoken.send(br#"{"protocol":"#);

    for request in garbage() {
        let mut wire = fleet.wire();
        wire.send(&request);
        let reply = wire.reply();
        assert!(reply["type"] == "problem" && reply["hint"].is_string(), "{reply}");
        assert_eq!(reply["message"].to_string().contains("MiB"), request.len() > FRAME_BYTES_MAX);
        assert!(wire.reply().is_null());
    }
    agent.ask("still there");
    assert_eq!(fleet.daemon_pid(), daemon);
    assert!(fleet.records(&["--type", "actor.restarted"]).is_empty());
}

#[test]
fn another_version_of_the_protocol_is_told_which_side_to_update() {
    let fleet = Fleet::new();
    fleet.muster(&["daemon", "start"]).ok();
    for (version, hint) in [(VERSION + 1, "muster daemon restart"), (VERSION - 1, "Update")] {
        let mut wire = fleet.wire();
        wire.send(format!("{}\n", json!({"protocol": version, "request": "novel"})).as_bytes());
        assert_mentions(&wire.reply().to_string(), &["protocol", hint]);
    }
    let mut wire = fleet.wire();
    wire.call(json!({"type": "status", "a_later_addition": true}));
    assert_eq!(wire.reply()["protocol"], VERSION);

    // What `muster daemon restart` asks for must not be refused in turn.
    let daemon = fleet.daemon_pid().unwrap();
    for request in ["status", "shutdown"] {
        let call = json!({"protocol": VERSION + 1, "request": {"type": request}});
        wire.send(format!("{call}\n").as_bytes());
        assert_eq!(wire.reply()["pid"], daemon);
    }
    crate::harness::process::wait_until_gone(daemon);
}

#[test]
fn one_connection_too_many_is_told_so_and_served_later() {
    let fleet = Fleet::new();
    fleet.muster(&["daemon", "start"]).ok();
    // Other tests need descriptors too, and some systems allow a process few unless it asks.
    let files = rustix::process::Resource::Nofile;
    let most = rustix::process::getrlimit(files).maximum.unwrap_or(u64::MAX).min(10_240);
    let limit =
        rustix::process::Rlimit { current: Some(most), ..rustix::process::getrlimit(files) };
    rustix::process::setrlimit(files, limit).unwrap();

    let mut served = Vec::new();
    let refusal = loop {
        let mut wire = fleet.wire();
        wire.call(json!({"type": "status"}));
        match wire.reply() {
            reply if reply["type"] == "status" => served.push(wire),
            reply => break reply,
        }
        assert!(served.len() <= CONNECTIONS_MAX);
    };
    assert_mentions(&refusal.to_string(), &[&format!("{CONNECTIONS_MAX} connections")]);
    drop(served);
    fleet.wait_until("it serves again", || fleet.daemon_pid().is_some());
}

#[test]
fn garbage_on_a_holders_socket_leaves_its_session_alone() {
    let fleet = Fleet::new();
    let agent = fleet.agent("codex");
    let pid = agent.pid();
    let sockets = fleet.holder_sockets();
    assert_eq!(sockets.len(), 1);
    for request in garbage() {
        Wire::open(&sockets[0]).unwrap().send(&request);
    }
    agent.ask("still there");
    assert_eq!((agent.pid(), agent.received()), (pid, vec!["still there".to_owned()]));
}
