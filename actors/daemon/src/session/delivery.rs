//! Takes a session's next prompt to its holder, or logs why it has to wait.
//!
//! The intent is logged before the holder is asked, and the holder remembers what it has entered.
//! So after a crash, asking again is always safe, and a prompt arrives exactly once.

use std::io;
use std::time::{Duration, Instant};

use muster_events::{
    AgentState, HoldReason, Observation, Progress, Prompt, PromptId, PromptKind, Session,
    SessionOutcome, Source,
};
use muster_terminal::protocol::{Deliver, Delivery, Gate, Request, Status};

use super::Run;
use super::link::Link;
use crate::faults;

/// How long to leave a holder alone after it has said "not now".
const RETRY_PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct Courier {
    stage: Stage,
    /// The recovery prompt for which "wait" has been picked in the chooser that now shows.
    chose_wait: Option<PromptId>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Idle,
    Asked(PromptId),
    /// The holder has not entered it, and may be asked again after the pause, if there is one.
    Refused(PromptId, Option<Instant>),
}

#[derive(Debug, PartialEq)]
enum Verdict {
    Go,
    /// The gate is about to open or to close.
    Wait,
    Hold(HoldReason),
}

impl Courier {
    pub fn deadline(&self) -> Option<Instant> {
        match self.stage {
            Stage::Refused(_, pause) => pause,
            Stage::Idle | Stage::Asked(_) => None,
        }
    }

    pub fn hear(&mut self, prompt: PromptId, outcome: &Delivery) {
        if self.stage == Stage::Asked(prompt) {
            self.stage = match outcome {
                Delivery::NotReady => Stage::Refused(prompt, Some(Instant::now() + RETRY_PAUSE)),
                Delivery::Entered | Delivery::Impossible(_) => Stage::Idle,
            };
        }
    }

    /// `handled` is the last signal that `session` and `status` reflect.
    pub async fn step(
        &mut self,
        run: &Run,
        link: &mut Link,
        session: &Session,
        status: &Status,
        handled: u64,
    ) -> io::Result<()> {
        match &mut self.stage {
            Stage::Asked(_) => return Ok(()),
            Stage::Refused(_, Some(pause)) if *pause > Instant::now() => return Ok(()),
            Stage::Refused(_, pause) => *pause = None,
            Stage::Idle => {}
        }
        let Some(prompt) = session.next_prompt() else { return Ok(()) };
        if prompt.dispatched && self.stage != Stage::Refused(prompt.id, None) {
            // An earlier daemon dispatched it. A stale request writes nothing, and tells how far
            // the holder got.
            return self.ask(run, link, session, prompt, 0).await;
        }
        let wants_to_wait = status.chooser && prompt.kind == PromptKind::Recovery;
        let chose_before =
            std::mem::replace(&mut self.chose_wait, wants_to_wait.then_some(prompt.id));
        if wants_to_wait && chose_before != Some(prompt.id) {
            link.send(&Request::ChooseWait).await?;
        }
        match verdict(session, prompt, status) {
            Verdict::Wait => {}
            Verdict::Hold(reason) if prompt.hold == Some(reason) => {}
            Verdict::Hold(reason) => advance(run, prompt, Progress::Held(reason)).await,
            Verdict::Go => {
                faults::reach("prompt.before_dispatch");
                let mark = muster_agents::transcript_mark(session);
                advance(run, prompt, Progress::Dispatched { mark }).await;
                // It may have been cancelled, or overtaken, in the meantime.
                if run
                    .session()
                    .is_some_and(|now| now.prompt(prompt.id).is_some_and(|p| p.dispatched))
                {
                    faults::reach("prompt.before_deliver");
                    self.ask(run, link, session, prompt, handled).await?;
                    faults::reach("prompt.after_deliver");
                }
            }
        }
        Ok(())
    }

    async fn ask(
        &mut self,
        run: &Run,
        link: &mut Link,
        session: &Session,
        prompt: &Prompt,
        after: u64,
    ) -> io::Result<()> {
        match muster_agents::script(session, prompt) {
            Ok(script) => {
                self.stage = Stage::Asked(prompt.id);
                let deliver =
                    Deliver { prompt: prompt.id, script, after, force: is_forced(prompt) };
                link.send(&Request::Deliver(deliver)).await
            }
            Err(problem) => {
                advance(run, prompt, Progress::Failed { reason: problem.to_string() }).await;
                Ok(())
            }
        }
    }
}

async fn advance(run: &Run, prompt: &Prompt, progress: Progress) {
    let step = Observation::Prompt { prompt: prompt.id, progress };
    run.record(SessionOutcome::Observed(vec![step])).await;
}

/// Continuing a whole fleet releases recovery prompts unseen, so they pass a limit and no more.
fn is_forced(prompt: &Prompt) -> bool {
    prompt.released && prompt.kind != PromptKind::Recovery
}

fn verdict(session: &Session, prompt: &Prompt, status: &Status) -> Verdict {
    let is_limited = session.limit.is_some() && !prompt.released;
    // A script can close the gate, but only the terminal can open it.
    let gate = match (session.activity.source, session.activity.state) {
        (Source::Script, _) if status.gate == Gate::Dialog => Gate::Dialog,
        (Source::Script, AgentState::Starting) => Gate::Starting,
        (Source::Script, AgentState::Working) => Gate::Busy,
        (Source::Script, AgentState::Waiting) => Gate::Dialog,
        (Source::Script, AgentState::Unknown) => Gate::Unknown,
        _ => status.gate,
    };
    Verdict::Hold(match gate {
        _ if is_limited => HoldReason::Limited,
        Gate::Dialog => HoldReason::Dialog,
        _ if session.in_flight().is_some() => HoldReason::Busy,
        Gate::Ready => return Verdict::Go,
        Gate::Settling => return Verdict::Wait,
        Gate::Draft | Gate::Unknown if is_forced(prompt) => return Verdict::Go,
        Gate::Starting | Gate::Busy if is_forced(prompt) && status.inferred => return Verdict::Go,
        Gate::Starting => HoldReason::Starting,
        Gate::Busy => HoldReason::Busy,
        Gate::Draft => HoldReason::Draft,
        Gate::Unknown => HoldReason::Unknown,
    })
}
