//! What a digest makes of the records that the rules give.

use super::script::{IDLE, World};
use crate::{Digester, Timestamp};

/// The digest of `script` alone, which starts at second 0 and is read at second 1000.
fn summary(given: &str, script: &str) -> String {
    let mut world = World::default();
    world.play(IDLE);
    world.play(given);
    let (mut digester, start) = (Digester::new(world.state.clone(), Timestamp(0)), world.log.len());
    world.play(script);
    world.log[start..].iter().for_each(|record| digester.take(record));
    digester
        .finish(Timestamp(1_000_000))
        .workspaces
        .iter()
        .map(|workspace| workspace.summary())
        .collect()
}

#[test]
fn a_turn_counts_once_whether_it_was_sent_or_typed() {
    let sent = "send s1 go; dispatch p1; write p1; state s1 working; submit p1";
    assert_eq!(summary("", &format!("{sent}; answer p1; state s1 idle")), "1 finished");
    assert_eq!(summary("", &format!("{sent}; state s1 idle; answer p1")), "1 finished");
    assert_eq!(
        summary("", "state s1 working; state s1 waiting; state s1 working; state s1 idle"),
        "1 finished"
    );
    assert_eq!(summary("state s1 working", "state s1 idle"), "1 finished");
    assert_eq!(summary("", "stop s1; exit s1"), "");
}

#[test]
fn waiting_is_added_up_from_the_start_of_the_digest_until_now() {
    let twice = "later 60; state s1 idle; later 100; state s1 waiting; later 120; state s1 idle";
    assert_eq!(summary("state s1 waiting", twice), "waited 3m for you");
    assert_eq!(summary("", "later 700; state s1 waiting"), "needs you · waited 5m for you");
}

#[test]
fn limits_and_failures_are_no_finished_turns() {
    let limited = "state s1 working; limit s1 120; state s1 idle; later 120";
    assert_eq!(summary("", limited), "1 limit · limited for 2m");
    assert_eq!(summary("", "state s1 working; exit s1 3"), "needs you · 1 failed");
}
