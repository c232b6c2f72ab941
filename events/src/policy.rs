//! What muster does unasked. Policies look only at State, so a crash neither loses nor doubles one.

use crate::limits::{RECOVERY_PAUSE_MIN, SELF_RESUME_WAIT};
use crate::work::{self, Policy, WorkOutcome};
use crate::{
    Envelope, LimitKind, Origin, Outcome, PromptKind, Session, SessionOutcome, State, Timestamp,
};

/// What should be decided now.
pub fn due(state: &State, now: Timestamp) -> Vec<Envelope> {
    let mut due = Vec::new();
    let over = state.bus.pending().filter(|it| it.deadline <= now || it.failure(state).is_some());
    due.extend(over.map(|it| Envelope::outcome(Origin::Policy, Outcome::QuestionDue(it.question))));
    for session in state.sessions.values() {
        let mut add = |outcome| {
            let outcome = Outcome::Session { session: session.id, run: session.run, outcome };
            due.push(Envelope::outcome(Origin::Policy, outcome));
        };
        let at_usage_limit = session.limit.as_ref().is_some_and(|l| l.kind == LimitKind::Usage);
        if state.settings.auto_wait_on_limit && at_usage_limit && session.unattended_limit.is_some()
        {
            add(SessionOutcome::RecoveryDue);
        }
        if limit_deadline(session).is_some_and(|deadline| deadline <= now) {
            add(SessionOutcome::LimitPassed);
        }
    }
    let merges =
        work::merges_due(state, now).map(|task| WorkOutcome::MergeDue { task: task.clone() });
    due.extend(merges.map(|merge| Envelope::outcome(Origin::Policy, Outcome::Work(merge))));
    due
}

/// When something next becomes due without any record.
pub fn next_deadline(state: &State, now: Timestamp) -> Option<Timestamp> {
    let questions = state.bus.pending().map(|question| question.deadline);
    let merge = work::next_deadline(state, &[Policy::MergeOnGreen], now);
    state
        .sessions
        .values()
        .filter_map(|session| limit_deadline(session))
        .chain(questions)
        .chain(merge)
        .min()
}

/// An agent that will carry on by itself is given time to, so that it is not continued twice.
pub(crate) fn limit_deadline(session: &Session) -> Option<Timestamp> {
    let limit = session.limit.as_ref()?;
    let mut resets_at = limit.resets_at?;
    // A provider that refuses a recovery, yet names a time that has passed, would be asked in a loop.
    let latest = session.in_flight().or(session.finished.last());
    if latest.is_some_and(|prompt| prompt.kind == PromptKind::Recovery) {
        resets_at = resets_at.max(session.since.plus(RECOVERY_PAUSE_MIN));
    }
    Some(if limit.resumes_itself { resets_at.plus(SELF_RESUME_WAIT) } else { resets_at })
}
