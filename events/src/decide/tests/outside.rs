//! What the observer's sightings leave in the log.

use super::script::World;
use crate::{
    AgentState, Conversation, Envelope, Observation, Origin, Outcome, Outside, PublicRecord,
    SessionOutcome, Sighting, State, Tokens, TurnUsage,
};

/// `see working c1 t1 t2`, `see nothing`, and `talks s1 c1`.
pub fn envelope(state: &State, step: &str) -> Option<Envelope> {
    let outcome = match step.split(' ').collect::<Vec<_>>()[..] {
        ["see", "nothing"] => Outcome::Sighted { agent: "claude".into(), sightings: Vec::new() },
        ["see", name, conversation, ref turns @ ..] => {
            let seen = Outside {
                agent: "claude".into(),
                conversation: conversation.into(),
                profile: None,
                cwd: Some("/elsewhere".into()),
                state: AgentState::ALL.into_iter().find(|it| it.name() == name)?,
                since: state.at,
            };
            let turn = |id: &&str| TurnUsage {
                id: (*id).into(),
                at: Default::default(),
                model: None,
                tokens: Tokens::default(),
            };
            let sightings = vec![Sighting { seen, turns: turns.iter().map(turn).collect() }];
            Outcome::Sighted { agent: "claude".into(), sightings }
        }
        ["talks", session, id] => {
            let told = Observation::Conversation(Conversation { id: id.into(), transcript: None });
            let outcome = SessionOutcome::Observed(vec![told]);
            Outcome::Session { session: session.parse().ok()?, run: 1, outcome }
        }
        _ => return None,
    };
    Some(Envelope::outcome(Origin::Agent, outcome))
}

/// The kinds of the observer's records, with the session of those that have one.
fn logged(script: &str) -> Vec<String> {
    let mut world = World::default();
    world.play(script);
    let told = world.log.iter().map(|record| {
        PublicRecord::from(record).kind
            + &record.session.map(|id| format!(" {id}")).unwrap_or_default()
    });
    told.filter(|it| it.starts_with("conversation.") || it.starts_with("usage.")).collect()
}

#[test]
fn only_an_appearance_a_change_and_a_new_turn_are_logged() {
    let script =
        "see working c1 t1; see working c1 t1; see idle c1 t1 t2; see nothing; see nothing";
    let [appeared, changed] = ["conversation.appeared", "conversation.state_changed"];
    assert_eq!(logged(script), [appeared, "usage.recorded", changed, "usage.recorded", changed]);
    assert_eq!(logged("later 2000; see exited c1 long-ago"), [""; 0]);
}

#[test]
fn a_session_s_conversation_is_not_an_outside_one_even_after_it() {
    let ours = "new api; made api; spawned s1; talks s1 c1; see working c1 t1";
    let closed = format!("{ours}; close s1; exit s1 0; see idle c1 t1");
    assert_eq!(logged(&closed), ["usage.recorded s1"]);
    let taken_up = format!("{closed}; later 9; bare web; see working c1");
    assert_eq!(logged(&taken_up), ["usage.recorded s1", "conversation.appeared"]);
}
