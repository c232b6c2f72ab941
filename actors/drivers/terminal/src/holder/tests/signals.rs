//! What the daemon, hooks and strangers say to a holder.

use std::io::{Read, Write};

use muster_events::PromptId;
use muster_events::limits::FRAME_BYTES_MAX;
use serde_json::json;

use super::*;
use crate::pilot::{Kind, Script};
use crate::protocol::{Deliver, Delivery, Gate, Reported};

#[test]
fn a_new_watcher_gets_what_the_last_one_did_not_acknowledge() {
    let session = Session::run("printf '\\033]7501;state=working\\007\\033]0;busy\\007'; exec cat");
    let (mut first, _) = Watcher::open(&session.dir);
    first.until(|signal| matches!(signal, Signal::Report(it) if it.state == Reported::Working));
    first.until(|signal| *signal == Signal::Title("busy".to_owned()));
    for number in 1..=3 {
        session.tell(Request::Hook(json!(number)));
    }
    let logged = first.until(|signal| *signal == Signal::Hook(json!(1))).number;
    first.send(Request::Acknowledge(logged));
    drop(first);

    let (mut second, hello) = Watcher::open(&session.dir);
    assert_eq!((hello.acknowledged, hello.title.as_str()), (logged, "busy"));
    for number in 2..=3 {
        let hook = second.until(|signal| matches!(signal, Signal::Hook(_)));
        assert_eq!(hook.signal, Signal::Hook(json!(number)));
        assert!(hook.number <= hello.latest);
    }
}

#[test]
fn a_prompt_is_entered_once_and_never_on_a_stale_decision() {
    let mut session =
        Session::new("printf '> '; while read line; do echo $line >>got; printf '> '; done");
    session.spec.rules = Rules { kind: Kind::Agent, quiet_ms: 50, ..Rules::default() };
    session.launch().unwrap();
    let (mut watcher, _) = Watcher::open(&session.dir);
    watcher.until(|signal| matches!(signal, Signal::Status(status) if status.gate == Gate::Ready));
    session.tell(Request::Hook(json!({})));
    let hook = watcher.until(|signal| matches!(signal, Signal::Hook(_))).number;

    let mut deliver = |after| {
        let script = Script { pastes: vec!["hello".to_owned()], is_command: false };
        watcher.send(Request::Deliver(Deliver { prompt: PromptId(1), script, after, force: true }));
        match watcher.until(|signal| matches!(signal, Signal::Delivery { .. })).signal {
            Signal::Delivery { outcome, .. } => outcome,
            other => unreachable!("{other:?}"),
        }
    };
    assert_eq!(deliver(hook - 1), Delivery::NotReady);
    wait_for(|| deliver(u64::MAX), |outcome| *outcome == Delivery::Entered);
    assert_eq!(deliver(hook - 1), Delivery::Entered);
    session.type_text("bye\r");
    assert_eq!(wait_for(|| session.file("got"), |got| got.contains("bye")), "hello\nbye\n");
}

#[test]
fn what_is_typed_to_an_agent_outlasts_a_restart_and_nothing_else_is_kept() {
    for (kind, expected) in [(Kind::Agent, vec!["sent", "draft"]), (Kind::Shell, vec![""])] {
        let mut session = Session::new("printf '> '; while read line; do printf '> '; done");
        session.spec.rules = Rules { kind, quiet_ms: 50, ..Rules::default() };
        session.launch().unwrap();
        let (mut watcher, _) = Watcher::open(&session.dir);
        watcher
            .until(|signal| matches!(signal, Signal::Status(status) if status.gate == Gate::Ready));
        session.type_text("sent");
        session.shows("> sent");
        session.type_text("\r");
        session.shows("> sent\n>");
        session.type_text("draft");
        session.shows("> draft");
        let texts = |dir: &Path| {
            let typed = crate::typed(dir);
            typed
                .submitted
                .into_iter()
                .map(|(_, text)| text)
                .chain([typed.draft])
                .collect::<Vec<_>>()
        };
        wait_for(|| texts(&session.dir), |texts| *texts == expected);
        session.tell(Request::Stop);
        session.tell(Request::Release);
        session.exit();

        session.dir.set_file_name("2");
        session.launch().unwrap();
        session.shows(">");
        assert_eq!(texts(&session.dir), expected);
    }
}

#[test]
fn garbage_closes_its_connection_and_an_unknown_request_does_not() {
    let session = Session::run("exec cat");
    let (mut watcher, _) = Watcher::open(&session.dir);
    for garbage in [b"\xff{\n".to_vec(), vec![b' '; FRAME_BYTES_MAX + 1]] {
        let mut stream = crate::connect(&session.dir).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(&garbage).unwrap();
        assert_eq!(stream.read(&mut [0]).unwrap(), 0);
    }
    watcher.0.get_mut().write_all(b"{\"from_the_future\":1}\n").unwrap();
    watcher.send(Request::Stop);
    watcher.until(|signal| matches!(signal, Signal::Exited(_)));
}

#[test]
fn a_child_that_reads_no_answers_and_no_input_blocks_nothing() {
    let session = Session::run(
        "stty raw -echo; yes \"$(printf '\\033[c')\" | head -n 200000; echo asked; exec sleep 600",
    );
    session.shows("asked");
    let paste = [Input::Paste("x".repeat(1 << 20))];
    let taken = (0..20).take_while(|_| crate::press(&session.dir, &paste).is_ok()).count();
    assert_eq!(taken, 8);
    session.shows("asked");
}
