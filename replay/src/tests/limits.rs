//! Answers about the past stop at their limits.

use muster_events::history::{Finding, History, Query};
use muster_events::limits::{RECORDS_PER_ANSWER_MAX, WHY_EFFECTS_MAX};
use muster_events::protocol::Filter;

use super::*;
use crate::Reader;

#[test]
fn records_and_effects_are_listed_up_to_their_limits() {
    let Fleet { store, snapshots, .. } = &fleet();
    let last = store.get(store.head()).unwrap().unwrap();
    let head = last.seq + RECORDS_PER_ANSWER_MAX as u64;
    let effect = |seq| Record { seq, cause: Some(last.seq), ..last.clone() };
    store.append(&(last.seq + 1..=head).map(effect).collect::<Vec<_>>()).unwrap();
    let ask = |query| Reader { store, snapshots, head, now: last.at }.ask(query).unwrap();

    let all = ask(Query::After { seq: 0, filter: Filter::default(), max: usize::MAX });
    assert!(matches!(all, Finding::Records { records } if records.len() == RECORDS_PER_ANSWER_MAX));
    let Finding::Why(why) = ask(Query::Why { seq: last.seq }) else { panic!("another finding") };
    assert_eq!((why.effects.len(), why.has_more_effects), (WHY_EFFECTS_MAX, true));
}
