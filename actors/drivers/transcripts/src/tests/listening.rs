//! What the listener makes of a transcript and of its agent's hooks, at a given moment.

use muster_events::{AgentState, Outside};

use super::records::*;
use super::*;
use crate::{Listener, Look, report};

/// A new listener each time, so that nothing waits for the system to tell of a change.
fn look(machine: &Machine, seconds: i64) -> Look {
    Listener::new(machine.home(), machine.env(), || {}).look("claude", after(seconds))
}

fn tell(machine: &Machine, state: AgentState, seconds: i64) {
    let (agent, conversation, since) = ("claude".into(), "c1".into(), after(seconds));
    let told = Outside { agent, conversation, profile: None, cwd: None, state, since };
    report(&machine.home(), &told).unwrap();
}

#[test]
fn a_hook_s_word_stands_until_the_transcript_denies_it() {
    let machine = Machine::new();
    let state = |seconds| look(&machine, seconds).sightings[0].seen.state;
    tell(&machine, AgentState::Idle, 0);
    assert_eq!(state(1), AgentState::Idle);
    machine.write(CLAUDE, &[user(1, "go"), assistant(2, "m1", 5, call("Bash"))]);
    assert_eq!((state(3), state(100)), (AgentState::Working, AgentState::Idle));
    tell(&machine, AgentState::Waiting, 3);
    assert_eq!(state(100), AgentState::Waiting);
    tell(&machine, AgentState::Working, 100);
    assert_eq!(state(500), AgentState::Working);
    machine.write(CLAUDE, &[result(500, "Bash", "ok"), assistant(501, "m2", 5, text("Done."))]);
    assert_eq!(state(520), AgentState::Idle);
}

#[test]
fn a_turn_is_told_once_it_is_final_and_a_quiet_machine_sets_no_timer() {
    let machine = Machine::new();
    let outputs = |seconds| {
        let turns = look(&machine, seconds).sightings.remove(0).turns;
        turns.iter().map(|turn| turn.tokens.output).collect::<Vec<_>>()
    };
    machine.write(CLAUDE, &[user(0, "go"), assistant(1, "m1", 3, text("a"))]);
    assert_eq!((outputs(20), outputs(200)), (vec![], vec![3]));
    let last = with(assistant(21, "m1", 278, call("Read")), "message/stop_reason", "tool_use");
    machine.write(CLAUDE, &[last]);
    assert_eq!((outputs(22), look(&machine, 22).due), (vec![278], Some(after(51))));
    let later = look(&machine, 3600);
    assert_eq!((later.sightings, later.due), (vec![], None));
}
