//! Plays a script against a copy of State, to check it and to show what it would do.
//!
//! The world is imagined to do as it is asked: folders are made, processes start and stop, and
//! what a step waits for comes about. A prompt that nothing waits for stays queued.

use crate::script::{Action, Line, Pattern, Rehearsed, Step};
use crate::task::GithubOutcome;
use crate::{
    Command, Envelope, Input, Lookups, Observation, Origin, Outcome, Phase, Problem, Process,
    Progress, PromptId, PublicRecord, SessionOutcome, Source, State, Timestamp, View,
    WorkspaceState, decide, policy,
};

/// `look_up` is what the daemon would find for a command, given the imagined State.
pub fn rehearse(
    state: State,
    lines: &[Line],
    now: Timestamp,
    mut look_up: impl FnMut(&State, &Command) -> Result<Lookups, Problem>,
) -> Result<Vec<Rehearsed>, Problem> {
    let mut stage = Stage { state, now, records: Vec::new() };
    let play = |line: &Line| {
        let played = stage.play(line, &mut look_up);
        played.map_err(|problem| {
            Problem { kind: crate::ProblemKind::Failed, ..problem }
                .context(format!("line {}", line.number))
        })?;
        Ok(Rehearsed { line: line.number, records: std::mem::take(&mut stage.records) })
    };
    lines.iter().map(play).collect()
}

struct Stage {
    state: State,
    now: Timestamp,
    records: Vec<PublicRecord>,
}

impl Stage {
    fn play(
        &mut self,
        line: &Line,
        look_up: &mut impl FnMut(&State, &Command) -> Result<Lookups, Problem>,
    ) -> Result<(), Problem> {
        let (step, is_awaited) = match Step::parse(&line.step)? {
            Step::Act(step) => (Some(step), false),
            Step::Wait { pattern, .. } => {
                self.deliver_for(&pattern)?;
                (pattern.as_fact(), true)
            }
            Step::Expect { .. } => (None, false),
        };
        let Some(step) = step else { return Ok(()) };
        let action =
            Action::resolve(&step, &View::of(&self.state), PromptId(self.state.prompt_count));
        let decided = action.and_then(|action| {
            let input = match action {
                Action::Fact(session, fact) => Input::Fact(session, fact),
                Action::TaskFact(event) => Input::TaskFact(event),
                Action::Command(command) => {
                    let found = look_up(&self.state, &command)?;
                    Input::Command(command, Box::new(found))
                }
            };
            let origin = if is_awaited { Origin::System } else { Origin::Script };
            self.decide(&Envelope { input, origin, by: None, key: None })
        });
        // What is waited for need not be something that can be imagined.
        if !is_awaited {
            decided?;
        }
        loop {
            let before = self.state.seq;
            let outcomes = obliging_world(&self.state)
                .map(|outcome| Envelope::outcome(Origin::System, outcome));
            for envelope in outcomes.into_iter().chain(policy::due(&self.state, self.now)) {
                self.decide(&envelope)?;
            }
            if self.state.seq == before {
                return Ok(());
            }
        }
    }

    /// Takes a prompt as far as the step that `awaited` names, if it names one.
    fn deliver_for(&mut self, awaited: &Pattern) -> Result<(), Problem> {
        let steps = [
            ("prompt.dispatched", Progress::Dispatched { mark: None }),
            ("prompt.written", Progress::Written),
            ("prompt.submitted", Progress::Submitted { source: Source::Muster, finished: false }),
            ("prompt.answered", Progress::Answered),
        ];
        let last = steps.iter().position(|(kind, _)| awaited.kind.as_deref() == Some(kind));
        let mut sessions = self
            .state
            .sessions
            .values()
            .filter(|s| awaited.concerns(Some(&s.workspace), Some(s.id)));
        let next =
            sessions.find_map(|s| Some((s.id, s.run, s.in_flight().or(s.next_prompt())?.id)));
        let (Some(last), Some((session, run, prompt))) = (last, next) else { return Ok(()) };
        let seen = steps
            .into_iter()
            .take(last + 1)
            .map(|(_, progress)| Observation::Prompt { prompt, progress });
        let outcome = SessionOutcome::Observed(seen.collect());
        self.decide(&Envelope::outcome(Origin::System, Outcome::Session { session, run, outcome }))
    }

    fn decide(&mut self, envelope: &Envelope) -> Result<(), Problem> {
        let decision = decide(&self.state, envelope, self.now)?;
        self.records.extend(decision.records.iter().map(PublicRecord::from));
        if let Some(state) = decision.state {
            self.state = state;
        }
        Ok(())
    }
}

/// The outcome of the first intent that has none yet.
fn obliging_world(state: &State) -> Option<Outcome> {
    if let Some(workspace) = state.workspaces.values().find(|w| w.state == WorkspaceState::Creating)
    {
        return Some(Outcome::Workspace { workspace: workspace.id.clone(), made: Ok(()) });
    }
    let errand = state.workspaces.values().find_map(|workspace| {
        let errand = workspace.errand_due(state)?;
        let outcome = crate::LifeOutcome::Done(errand.intent, Ok(errand.work.plain_outcome()?));
        Some(Outcome::Life { workspace: workspace.id.clone(), outcome })
    });
    if errand.is_some() {
        return errand;
    }
    if let Some((task, write)) = state.inbox.unfinished_writes().next() {
        let (task, write) = (task.id.clone(), write.id);
        return Some(Outcome::Github(GithubOutcome::Written { task, write, result: Ok(None) }));
    }
    state.sessions.values().find_map(|session| {
        let outcome = match session.phase {
            Phase::Spawning => {
                let process = Process { pid: 0, holder_pid: 0 };
                SessionOutcome::Spawned { process, agent_home: None, conversation: None }
            }
            Phase::Running(_) if session.wish.is_some() => SessionOutcome::Exited {
                code: None,
                signal: None,
                ran_ms: 0,
                engaged: true,
                heard_all: true,
            },
            _ => return None,
        };
        Some(Outcome::Session { session: session.id, run: session.run, outcome })
    })
}
