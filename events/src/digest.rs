//! What happened while someone was away, workspace by workspace and task by task.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::apply::keep_last;
use crate::limits::{DIGEST_HIGHLIGHTS_MAX, PREVIEW_CHARS_MAX};
use crate::task::{Task, TaskId, news};
use crate::{
    AgentState, Ending, Event, Record, Seq, Session, SessionId, SessionView, State, Timestamp,
    WorkspaceId, age, apply, one_line,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Digest {
    pub since: Timestamp,
    pub until: Timestamp,
    /// The last record that it covers.
    pub seq: Seq,
    /// Only those with something to tell. The ones that need you come first.
    pub workspaces: Vec<WorkspaceDigest>,
    /// The issues and pull requests that concern you and have news.
    pub tasks: Vec<TaskDigest>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TaskDigest {
    pub task: TaskId,
    /// On one printable line.
    pub title: String,
    pub workspace: Option<WorkspaceId>,
    /// The latest, oldest first.
    pub highlights: Vec<Highlight>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WorkspaceDigest {
    pub workspace: WorkspaceId,
    /// Turns that ended well, and commands that exited with 0.
    pub finished: u64,
    /// Sessions, prompts and turns that did not.
    pub failed: u64,
    pub limits: u64,
    /// How long its sessions sat waiting for a person, added up.
    pub waiting_ms: u64,
    /// How long they sat at a limit, added up.
    pub limited_ms: u64,
    /// What still needs a person now.
    pub needs_you: Vec<Highlight>,
    /// The latest of what is counted above, oldest first.
    pub highlights: Vec<Highlight>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Highlight {
    pub kind: HighlightKind,
    /// The record to ask `why` about.
    pub seq: Seq,
    pub at: Timestamp,
    pub session: Option<SessionId>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum HighlightKind {
    Finished,
    Limit,
    NeedsYou,
    /// Neither good nor bad, such as a comment on a task.
    News,
    #[serde(other)]
    Failed,
}

impl WorkspaceDigest {
    /// Such as `2 finished · 1 failed · waited 12m for you`.
    pub fn summary(&self) -> String {
        let lasted = |ms| (ms >= 1000).then(|| age(Duration::from_millis(ms)));
        let counted = |count: u64, what| (count > 0).then(|| format!("{count} {what}"));
        let parts = [
            (!self.needs_you.is_empty()).then(|| "needs you".to_owned()),
            counted(self.finished, "finished"),
            counted(self.failed, "failed"),
            counted(self.limits, if self.limits == 1 { "limit" } else { "limits" }),
            lasted(self.waiting_ms).map(|time| format!("waited {time} for you")),
            lasted(self.limited_ms).map(|time| format!("limited for {time}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}

/// Builds a [`Digest`] from the State at its start and the records after that.
pub struct Digester {
    state: State,
    since: Timestamp,
    workspaces: BTreeMap<WorkspaceId, WorkspaceDigest>,
    tasks: BTreeMap<TaskId, TaskDigest>,
    /// Sessions in a turn that a person typed, which no receipt will tell of.
    in_typed_turn: BTreeSet<SessionId>,
}

impl Digester {
    pub fn new(state: State, since: Timestamp) -> Self {
        let busy = state.sessions.values().filter(|session| begins_typed_turn(session));
        let in_typed_turn = busy.map(|session| session.id).collect();
        Self { state, since, workspaces: BTreeMap::new(), tasks: BTreeMap::new(), in_typed_turn }
    }

    pub fn take(&mut self, record: &Record) {
        let session = |state: &State| state.sessions.get(&record.session?).cloned();
        let before = session(&self.state);
        let task = news::subject(&record.event);
        let task_before = task.and_then(|id| self.state.inbox.tasks.get(id).cloned());
        apply(&mut self.state, record);
        if let Some(task) = task_before {
            self.take_task(&task, record);
        }
        let after = session(&self.state);
        if let Some(before) = before.as_deref()
            && after.as_ref().is_none_or(|after| after.state() != before.state())
        {
            self.add_time(before, record.at);
        }
        let told = match (&record.event, after.as_deref()) {
            (Event::WorkspaceFailed { problem } | Event::WorkspaceRequestFailed { problem }, _) => {
                Some((HighlightKind::Failed, problem.to_string()))
            }
            (event, Some(session)) => self.tell(event, session),
            (_, None) => None,
        };
        if let (Some((kind, text)), Some(workspace)) = (told, &record.workspace) {
            self.entry(workspace).add(Highlight::of(record, kind, &text));
        }
    }

    pub fn finish(mut self, now: Timestamp) -> Digest {
        let until = now.max(self.state.at);
        for session in std::mem::take(&mut self.state.sessions).values() {
            self.add_time(session, until);
            if let Some(highlight) = need_of(session) {
                self.entry(&session.workspace).needs_you.push(highlight);
            }
        }
        let mut workspaces: Vec<_> = self.workspaces.into_values().collect();
        workspaces.retain(|workspace| !workspace.summary().is_empty());
        workspaces.sort_by_key(|workspace| workspace.needs_you.is_empty());
        let tasks = self.tasks.into_values().collect();
        Digest { since: self.since, until, seq: self.state.seq, workspaces, tasks }
    }

    fn take_task(&mut self, before: &Task, record: &Record) {
        let Some((kind, text)) = news::of(&self.state, before, &record.event) else { return };
        let told = self.tasks.entry(before.id.clone()).or_insert_with(|| TaskDigest {
            task: before.id.clone(),
            title: one_line(&before.title, PREVIEW_CHARS_MAX),
            workspace: None,
            highlights: Vec::new(),
        });
        told.workspace = self.state.workspaces_of(&before.id).first().map(|it| it.id.clone());
        told.highlights.push(Highlight::of(record, kind, &text));
        keep_last(&mut told.highlights, DIGEST_HIGHLIGHTS_MAX);
    }

    /// `session` is as the event left it.
    fn tell(&mut self, event: &Event, session: &Session) -> Option<(HighlightKind, String)> {
        let text = || {
            let prompt = event.prompt().and_then(|id| session.prompt(id));
            match prompt.map(|prompt| one_line(&prompt.text, PREVIEW_CHARS_MAX)) {
                Some(text) if !text.is_empty() => format!("\"{text}\""),
                // Its text has been forgotten.
                _ => event.prompt().map(|id| id.to_string()).unwrap_or_default(),
            }
        };
        let program = || SessionView::of(session).program().to_owned();
        Some(match event {
            Event::PromptAnswered { .. } => {
                (HighlightKind::Finished, format!("answered {}", text()))
            }
            Event::PromptFailed { reason, .. } => {
                (HighlightKind::Failed, format!("{} was not sent: {reason}", text()))
            }
            Event::SessionLimitHit(limit) => {
                (HighlightKind::Limit, format!("hit a limit. {}", limit.message))
            }
            Event::SessionErrorReported { message } => {
                self.in_typed_turn.remove(&session.id);
                (HighlightKind::Failed, message.to_string())
            }
            Event::SessionExited { ending: Ending::Clean, .. }
                if session.program != crate::Program::Shell =>
            {
                (HighlightKind::Finished, format!("{} exited with 0", program()))
            }
            Event::SessionExited { ending, .. } | Event::SessionFailed { ending, .. }
                if ending.is_failure() =>
            {
                (
                    HighlightKind::Failed,
                    format!("{} failed: {}", program(), SessionView::of(session).epitaph()?),
                )
            }
            Event::PromptWritten { .. } => {
                self.in_typed_turn.remove(&session.id);
                return None;
            }
            Event::SessionStateChanged(activity) => match activity.state {
                AgentState::Working | AgentState::Waiting => {
                    if begins_typed_turn(session) {
                        self.in_typed_turn.insert(session.id);
                    }
                    return None;
                }
                state => {
                    let was_typed = self.in_typed_turn.remove(&session.id);
                    let ended_well = was_typed && state == AgentState::Idle;
                    ended_well.then(|| (HighlightKind::Finished, "finished a turn".to_owned()))?
                }
            },
            _ => return None,
        })
    }

    /// Counts the time for which `session` has been in its present state.
    fn add_time(&mut self, session: &Session, until: Timestamp) {
        let ms = until.0.saturating_sub(session.since.max(self.since).0).max(0).unsigned_abs();
        match session.state() {
            AgentState::Waiting => self.entry(&session.workspace).waiting_ms += ms,
            AgentState::Limited => self.entry(&session.workspace).limited_ms += ms,
            _ => {}
        }
    }

    fn entry(&mut self, workspace: &WorkspaceId) -> &mut WorkspaceDigest {
        self.workspaces.entry(workspace.clone()).or_insert_with(|| WorkspaceDigest {
            workspace: workspace.clone(),
            finished: 0,
            failed: 0,
            limits: 0,
            waiting_ms: 0,
            limited_ms: 0,
            needs_you: Vec::new(),
            highlights: Vec::new(),
        })
    }
}

impl WorkspaceDigest {
    fn add(&mut self, highlight: Highlight) {
        match highlight.kind {
            HighlightKind::Finished => self.finished += 1,
            HighlightKind::Limit => self.limits += 1,
            HighlightKind::Failed | HighlightKind::NeedsYou => self.failed += 1,
            HighlightKind::News => {}
        }
        self.highlights.push(highlight);
        keep_last(&mut self.highlights, DIGEST_HIGHLIGHTS_MAX);
    }
}

impl Highlight {
    fn of(record: &Record, kind: HighlightKind, text: &str) -> Self {
        let text = one_line(text, 2 * PREVIEW_CHARS_MAX);
        Self { kind, seq: record.seq, at: record.at, session: record.session, text }
    }
}

/// A screen that merely changes, as at start-up, is no turn.
fn begins_typed_turn(session: &Session) -> bool {
    session.program.agent().is_some()
        && session.state() == AgentState::Working
        && !session.activity.inferred
        && session.in_flight().is_none()
}

fn need_of(session: &Session) -> Option<Highlight> {
    let view = SessionView::of(session);
    let held = session
        .next_prompt()
        .and_then(|prompt| Some((prompt, prompt.hold.filter(|hold| hold.needs_you())?)));
    let (seq, text) = match (view.state, held) {
        (AgentState::Waiting, _) => {
            (session.state_record, format!("is waiting: {}", view.evidence))
        }
        (AgentState::Failed, _) => {
            (session.state_record, format!("has failed: {}", view.epitaph()?))
        }
        (_, Some((prompt, hold))) => {
            (prompt.latest, format!("holds {}: {}", prompt.id, hold.explanation()))
        }
        _ => return None,
    };
    Some(Highlight {
        kind: HighlightKind::NeedsYou,
        seq,
        at: session.since,
        session: Some(session.id),
        text,
    })
}
