//! State reporting: puts an agent that muster did not start on the list of those outside it.

use std::time::SystemTime;

use muster_events::{AgentState, Outside};
use muster_home::vocabulary::HookEvent;
use muster_home::{Environment, Home};

use crate::ledger::Ledger;
use crate::runner::Call;

const STATES: [(HookEvent, AgentState); 6] = [
    (HookEvent::SessionStart, AgentState::Idle),
    (HookEvent::UserPromptSubmit, AgentState::Working),
    (HookEvent::PermissionRequest, AgentState::Waiting),
    (HookEvent::PostToolUse, AgentState::Working),
    (HookEvent::SessionStop, AgentState::Idle),
    (HookEvent::SessionEnd, AgentState::Exited),
];

pub fn events() -> Vec<HookEvent> {
    STATES.iter().map(|(event, _)| *event).collect()
}

pub fn report(call: &Call, ledger: &Ledger) -> Result<(), String> {
    let state = STATES.iter().find(|(event, _)| *event == call.event).map(|(_, state)| *state);
    // A session's holder knows its state already. A compaction starts no new conversation.
    let is_news =
        std::env::var_os("MUSTER_TERMINAL").is_none() && call.native["source"] != "compact";
    let Some(state) = state.filter(|_| is_news) else { return Ok(()) };
    let told = Outside {
        agent: call.agent.clone(),
        conversation: call.session_id.clone().ok_or("the payload names no conversation")?,
        profile: Some(call.profile.clone()),
        cwd: call.cwd.clone(),
        state,
        since: SystemTime::now().into(),
    };
    let home =
        Home::of(&Environment::from_iter(ledger.home.clone())).map_err(|it| it.to_string())?;
    muster_transcripts::report(&home, &told).map_err(|error| error.to_string())
}
