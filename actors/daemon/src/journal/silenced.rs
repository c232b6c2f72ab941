//! Keeps a session from logging again a forgotten text that its screen still shows.
//!
//! This lives in memory only, since to write the text down would undo the forgetting.

use std::borrow::Cow;
use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use muster_events::{
    Activity, Envelope, Input, Limit, Observation, Outcome, SessionId, SessionOutcome, Text,
};
use muster_replay::Needle;

/// Older texts have long left the screen.
const TEXTS_MAX: usize = 32;

#[derive(Default)]
pub struct Silenced(VecDeque<(Arc<Needle>, BTreeSet<SessionId>)>);

impl Silenced {
    pub fn add(&mut self, needle: Arc<Needle>, sessions: BTreeSet<SessionId>) {
        self.0.push_front((needle, sessions));
        self.0.truncate(TEXTS_MAX);
    }

    /// The envelope without evidence that quotes a forgotten text.
    pub fn filter<'a>(&self, envelope: &'a Envelope) -> Cow<'a, Envelope> {
        let Input::Outcome(Outcome::Session { session, .. }) = envelope.input else {
            return Cow::Borrowed(envelope);
        };
        let mut envelope = Cow::Borrowed(envelope);
        for (needle, _) in self.0.iter().filter(|(_, sessions)| sessions.contains(&session)) {
            if let Input::Outcome(Outcome::Session {
                outcome: SessionOutcome::Observed(seen),
                ..
            }) = &mut envelope.to_mut().input
            {
                let quotes =
                    seen.iter_mut().filter_map(text_of).filter(|it| needle.is_in_evidence(it));
                quotes.for_each(|text| *text = Text::default());
            }
        }
        envelope
    }
}

fn text_of(observation: &mut Observation) -> Option<&mut Text> {
    match observation {
        Observation::Activity(Activity { evidence: text, .. })
        | Observation::Limit(Limit { message: text, .. })
        | Observation::Error { message: text } => Some(text),
        _ => None,
    }
}
