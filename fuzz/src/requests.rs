//! What the daemon is asked: the frames of its socket, and scripts.

use std::path::Path;

use muster_events::protocol::{Call, Reply, Request};
use muster_events::{Envelope, Input, Origin, Record, State, Update, decide};

use crate::fleet::{self, FLEET, NOW};
use crate::{assert_printable, assert_travels, log};

/// Whatever commands are accepted, the log can be exported and clients can read the View.
pub fn daemon(mut input: &[u8]) -> bool {
    let (mut state, mut records, mut is_understood) = (FLEET.clone(), Vec::new(), true);
    while let Ok(Some(line)) = muster_home::lines::read(&mut input) {
        match serde_json::from_slice(&line) {
            Ok(Call { request: Request::Command { key, command, by, .. }, .. }) => {
                assert_travels(&command);
                let found = Box::new(fleet::look_up(&command));
                let origin = if by.is_some() { Origin::Agent } else { Origin::User };
                let input = Input::Command(command, found);
                let envelope = Envelope { input, origin, by, key: Some(key) };
                if let Ok(decision) = decide(&state, &envelope, NOW) {
                    records.extend(decision.records);
                    state = decision.state.unwrap_or(state);
                }
            }
            Ok(_) => {}
            Err(_) => is_understood = false,
        }
    }
    assert_travels(&Reply::Update(Update::between(&State::default(), &state)));
    assert_logged(records);
    is_understood
}

/// A script is refused in words that are safe to show, or gives records that the log can hold.
pub fn script(input: &[u8]) -> bool {
    let Some(text) = muster_home::decode_text(input) else { return false };
    let lines = muster_home::script_lines(Path::new("script"), &text)
        .inspect_err(|problem| assert_printable(&problem.message));
    let Ok(lines) = lines else { return false };
    assert!(lines.is_sorted_by_key(|line| line.number), "{lines:?}");
    fleet::played(&FLEET, &lines).map(assert_logged).is_ok()
}

fn assert_logged(records: Vec<Record>) {
    fleet::replay(&FLEET, &records);
    let renumbered = (1..).zip(records).map(|(seq, it)| Record { seq, cause: None, ..it });
    log::assert_exports(&renumbered.collect::<Vec<_>>());
}
