//! Sessions, prompts and configs for this crate's tests.

use muster_events::{
    Activity, AgentState, Phase, Program, Prompt, PromptId, PromptKind, PromptStatus, Session,
    SessionId, Timestamp, WorkspaceId,
};
use muster_home::Config;

pub fn config(json: &str) -> Config {
    serde_json::from_str(json).unwrap()
}

/// `program` is `shell` or an agent's id.
pub fn session(program: &str) -> Session {
    Session {
        id: SessionId(1),
        workspace: WorkspaceId::new("api", "login"),
        program: match program {
            "shell" => Program::Shell,
            agent => Program::Agent { agent: agent.to_owned(), tier: None, profile: None },
        },
        unattended: false,
        created_at: Timestamp(1000),
        run: 1,
        resumed: false,
        phase: Phase::Spawning,
        wish: None,
        intent: 1,
        request: None,
        activity: Activity::own(AgentState::Starting, ""),
        since: Timestamp(1000),
        agent_home: None,
        conversation: None,
        model: None,
        effort: None,
        background_jobs: 0,
        limit: None,
        unattended_limit: None,
        state_record: 1,
        last_error: None,
        queue: Vec::new(),
        finished: Vec::new(),
    }
}

pub fn prompt(id: u64, text: &str) -> Prompt {
    Prompt {
        id: PromptId(id),
        text: text.into(),
        kind: PromptKind::Own,
        snippet: None,
        queued_at: Timestamp(1000),
        latest: 1,
        status: PromptStatus::Queued,
        hold: None,
        reason: None,
        released: false,
        dispatched: false,
        mark: None,
        finished: false,
    }
}
