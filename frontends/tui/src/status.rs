//! What sessions and receipts come down to: how urgent they are, and a few words about them.

pub use muster_events::count;
use muster_events::{
    AgentState, LimitKind, PromptId, PromptKind, PromptStatus, Receipt, SessionView, View,
    WorkspaceId,
};

/// Least urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// Stopped, or in no state that muster knows.
    Quiet,
    Finished,
    Working,
    Limited,
    Failed,
    Waiting,
}

/// The number of agents in a row, group or tab, and the most urgent session there.
#[derive(Clone, Copy, Debug)]
pub struct Badge<'a> {
    pub agents: usize,
    pub worst: &'a SessionView,
}

/// What a row or a pane has to tell beyond its state.
#[derive(Clone, Copy, Debug)]
pub enum Remark<'a> {
    Ended(&'a SessionView),
    Asks(&'a SessionView),
    Limited(&'a SessionView),
    Error(&'a str),
    Receipt(&'a Receipt),
    Conflict(&'a muster_events::Conflict),
}

impl Urgency {
    pub fn of(session: &SessionView) -> Self {
        match session.state {
            AgentState::Failed => Self::Failed,
            AgentState::Limited => Self::Limited,
            _ if session.needs_you => Self::Waiting,
            AgentState::Waiting => Self::Waiting,
            AgentState::Working | AgentState::Starting => Self::Working,
            AgentState::Idle => Self::Finished,
            AgentState::Exited | AgentState::Unknown => Self::Quiet,
        }
    }
}

impl<'a> Badge<'a> {
    /// Shells and commands are not counted, and show only when they need someone.
    pub fn of(sessions: impl Iterator<Item = &'a SessionView>) -> Option<Self> {
        let sessions: Vec<_> = sessions.filter(|it| it.agent.is_some() || it.needs_you).collect();
        let agents = sessions.iter().filter(|session| session.agent.is_some()).count();
        Some(Self { agents, worst: sessions.into_iter().max_by_key(|it| Urgency::of(it))? })
    }
}

impl<'a> Remark<'a> {
    pub fn about(session: &'a SessionView) -> Option<Self> {
        match session.state {
            AgentState::Failed | AgentState::Exited => Some(Self::Ended(session)),
            AgentState::Limited => Some(Self::Limited(session)),
            AgentState::Waiting if !session.evidence.is_empty() => Some(Self::Asks(session)),
            AgentState::Idle => session.last_error.as_deref().map(Self::Error),
            _ => None,
        }
    }

    /// For a limit, without the time at which it resets: that needs the time zone.
    pub fn words(self, view: &View) -> String {
        match self {
            // Under a row it would otherwise read as the agent's.
            Self::Ended(session) if session.agent.is_none() => {
                format!("{}: {}", session.program(), session.epitaph().unwrap_or_default())
            }
            Self::Ended(session) => session.epitaph().unwrap_or_default(),
            Self::Asks(session) => session.evidence.clone(),
            Self::Limited(session) => limit_name(session).to_owned(),
            Self::Error(error) => error.to_owned(),
            Self::Conflict(it) => format!("{} vs {}", it.file_list(), it.with),
            Self::Receipt(receipt) => format!("{} · {}", progress(receipt), subject(view, receipt)),
        }
        .replace(['\n', '\t'], " ")
    }

    /// The lines under a workspace's row: at most one each about a session, a prompt and a conflict.
    pub fn under(view: &'a View, workspace: &WorkspaceId, watched: &[PromptId]) -> Vec<Self> {
        let sessions = || view.sessions.values().filter(|it| it.workspace == *workspace);
        let telling = sessions().filter(|it| it.state != AgentState::Exited);
        let telling = telling.filter_map(|it| Some((Urgency::of(it), Self::about(it)?)));
        let about = telling.max_by_key(|(urgency, _)| *urgency).map(|(_, remark)| remark);
        let receipts = || sessions().flat_map(|session| &session.prompts);
        let held = receipts().find(|it| it.hold.is_some() && it.kind != PromptKind::Recovery);
        let receipt = held.or_else(|| receipts().rfind(|it| watched.contains(&it.prompt)));
        let conflict = view.workspaces.get(workspace).and_then(|it| it.conflicts.first());
        [about, receipt.map(Self::Receipt), conflict.map(Self::Conflict)]
            .into_iter()
            .flatten()
            .collect()
    }
}

pub fn glyph(session: &SessionView) -> &'static str {
    match Urgency::of(session) {
        Urgency::Waiting => "!",
        Urgency::Failed => "✗",
        Urgency::Limited if will_continue(session) => "💤",
        Urgency::Limited => "⏳",
        Urgency::Working => "●",
        Urgency::Finished => "✓",
        Urgency::Quiet => "○",
    }
}

pub fn word(session: &SessionView) -> &'static str {
    match (Urgency::of(session), session.state) {
        _ if session.stopping => "stopping",
        (Urgency::Waiting, _) => "needs you",
        (_, AgentState::Exited) => "stopped",
        (_, state) => state.name(),
    }
}

/// It is at a limit, and will carry on after it with nobody's help.
pub fn will_continue(session: &SessionView) -> bool {
    session.limit.as_ref().is_some_and(|limit| limit.resumes_itself)
        || session.prompts.iter().any(|it| it.kind == PromptKind::Recovery && !it.finished)
}

pub fn limit_name(session: &SessionView) -> &'static str {
    match session.limit.as_ref().map(|limit| limit.kind) {
        Some(LimitKind::Credit) => "out of credit",
        _ => "usage limit",
    }
}

/// Its status, with the reason where it has one.
pub fn progress(receipt: &Receipt) -> String {
    match receipt.hold.map(|hold| hold.explanation()).or(receipt.reason.as_deref()) {
        Some(reason) => format!("{}: {reason}", receipt.status),
        None => receipt.status.to_string(),
    }
}

pub fn receipt_urgency(receipt: &Receipt) -> Urgency {
    match receipt.status {
        _ if receipt.hold.is_some_and(|hold| hold.needs_you()) => Urgency::Waiting,
        PromptStatus::Failed | PromptStatus::Unconfirmed => Urgency::Failed,
        PromptStatus::Submitted | PromptStatus::Answered => Urgency::Finished,
        PromptStatus::Queued | PromptStatus::Held | PromptStatus::Written => Urgency::Working,
        PromptStatus::Cancelled => Urgency::Quiet,
    }
}

/// What it says, or for a handoff where it came from and went.
pub fn subject(view: &View, receipt: &Receipt) -> String {
    match view.overview.handoffs.iter().find(|handoff| handoff.prompt == receipt.prompt) {
        Some(handoff) => trail(handoff),
        None => receipt.text.clone(),
    }
}

pub fn trail(handoff: &muster_events::Handoff) -> String {
    format!("{} → {}", handoff.from_workspace, handoff.to_workspace)
}

pub fn name(session: &SessionView) -> String {
    format!("{} {}", session.program(), session.id)
}
