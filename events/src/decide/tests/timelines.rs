//! What a timeline makes of the records that the rules give.

use super::script::{IDLE, World};
use crate::Timestamp;
use crate::limits::TIMELINE_SPANS_MAX;
use crate::timeline::{Chronicler, Timeline};

/// The timeline of `script` alone, which starts at second 0.
fn timeline(given: &str, script: &str) -> Timeline {
    let mut world = World::default();
    world.play(IDLE);
    world.play(given);
    let mut chronicler = Chronicler::new(world.state.clone(), Timestamp(0));
    let start = world.log.len();
    world.play(script);
    world.log[start..].iter().for_each(|record| chronicler.take(record));
    chronicler.finish(Timestamp(0))
}

fn spans(given: &str, script: &str) -> String {
    let second = |time: Timestamp| (time.0 / 1000).to_string();
    let spans = timeline(given, script).lanes.into_iter().flat_map(|lane| lane.spans);
    let told = spans.map(|span| {
        let until = span.until.map(second).unwrap_or_default();
        format!("{} {}..{until}", span.state, second(span.since))
    });
    told.collect::<Vec<_>>().join(", ")
}

#[test]
fn each_state_lasts_until_the_next() {
    assert_eq!(
        spans("state s1 working", "later 5; state s1 waiting; later 2; limit s1 60; later 60"),
        "working 0..5, waiting 5..7, limited 7..67, idle 67.."
    );
}

#[test]
fn a_closed_session_keeps_its_lane_and_one_that_never_ran_has_none() {
    assert_eq!(spans("", "later 3; close s1; exit s1; later 9"), "idle 0..3");
    assert_eq!(timeline("stop s1; exit s1", "later 9").lanes, []);
}

#[test]
fn too_many_spans_move_the_start() {
    let turn = "later 1; state s1 working; later 1; state s1 idle;";
    let timeline = timeline("", &turn.repeat(TIMELINE_SPANS_MAX / 2 + 5));
    assert_eq!(timeline.since, Timestamp(10_000));
    assert_eq!(timeline.lanes[0].spans[0].since, timeline.since);
    assert_eq!(timeline.lanes[0].spans.len(), TIMELINE_SPANS_MAX + 1);
}
