//! The public picture of State that frontends draw: a snapshot, then changed items.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::bus::{Blocker, Bus, Note, Question, Role};
use crate::limits::PREVIEW_CHARS_MAX;
use crate::task::{Host, TaskId, TaskView};
use crate::{
    AgentState, Ending, Handoff, HoldReason, Layout, Limit, NewLayout, NoteId, Phase, Problem,
    Program, Prompt, PromptId, PromptKind, PromptStatus, Purpose, QuestionId, Repository, Seq,
    Session, SessionId, SiteKind, Source, State, Tier, Timestamp, Workspace, WorkspaceId,
    WorkspaceState, one_line,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct View {
    /// The last record that it reflects.
    pub seq: Seq,
    pub overview: Overview,
    pub notes: BTreeMap<NoteId, Note>,
    pub questions: BTreeMap<QuestionId, Question>,
    pub workspaces: BTreeMap<WorkspaceId, WorkspaceView>,
    pub sessions: BTreeMap<SessionId, SessionView>,
    /// By `agent/conversation`.
    pub outside: BTreeMap<String, crate::Outside>,
    pub tasks: BTreeMap<TaskId, TaskView>,
}

/// What belongs to no one workspace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Overview {
    pub repositories: BTreeMap<String, Repository>,
    pub scratch_folded: bool,
    /// The GitHub hosts that there has been a token for.
    pub hosts: BTreeMap<String, Host>,
    /// The highest session number so far. A lower one that the View lacks has closed.
    pub session_count: u64,
    /// The roles that were given or taken away. Other agents have their workspace's.
    pub roles: BTreeMap<SessionId, Option<Role>>,
    pub blockers: Vec<Blocker>,
    pub max_epic_workers: u64,
    pub new_layout: NewLayout,
    pub on_close: crate::OnClose,
    pub recent_snippets: Vec<String>,
    pub handoffs: Vec<Handoff>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WorkspaceView {
    pub workspace: WorkspaceId,
    pub path: PathBuf,
    pub branch: Option<String>,
    pub state: WorkspaceState,
    /// It is live, but its folder is gone. `resume` builds it again.
    pub missing: bool,
    /// The agent that last ran in it and has closed, which `resume` starts again.
    pub agent: Option<String>,
    /// The conversations on which `resume` starts its agents.
    #[serde(default)]
    pub conversations: Vec<String>,
    /// The workspace from which `muster child` made it.
    pub parent: Option<WorkspaceId>,
    pub kind: SiteKind,
    pub purpose: Purpose,
    /// The task that it was opened for.
    pub task: Option<TaskId>,
    pub created_at: Timestamp,
    pub pinned: bool,
    #[serde(default)]
    pub readiness: crate::Readiness,
    /// `⏏` once merged, `3^` for commits ahead, or `+12 -4` for uncommitted lines.
    pub token: Option<String>,
    #[serde(default)]
    pub changes: crate::Changes,
    #[serde(default)]
    pub conflicts: Vec<crate::Conflict>,
    pub layout: Layout,
    /// Snippets confirmed as delivered here, newest first.
    pub snippets: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SessionView {
    pub id: SessionId,
    pub workspace: WorkspaceId,
    /// `None` for a shell or a command.
    pub agent: Option<String>,
    pub command: Option<Vec<String>>,
    /// It runs the commands that the config has for this, and `command` is just that name.
    pub chore: Option<crate::Chore>,
    pub tier: Option<Tier>,
    pub profile: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub state: AgentState,
    pub since: Timestamp,
    pub inferred: bool,
    pub source: Source,
    pub evidence: String,
    /// It is waiting, has failed, or has a prompt that only a person can move on.
    pub needs_you: bool,
    /// It has been asked to stop or restart, and has not yet ended.
    pub stopping: bool,
    pub run: u32,
    pub pid: Option<u32>,
    pub holder_pid: Option<u32>,
    /// Names the terminal to attach to. It changes with each run.
    pub terminal: String,
    pub conversation: Option<String>,
    pub background_jobs: u32,
    pub limit: Option<Limit>,
    pub last_error: Option<String>,
    pub ending: Option<Ending>,
    pub exit_code: Option<i32>,
    pub exit_signal: Option<i32>,
    pub problem: Option<Problem>,
    /// Its unfinished prompts and the last few finished, oldest first, with their texts cut short.
    pub prompts: Vec<Receipt>,
}

/// How far a prompt has got.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Receipt {
    pub prompt: PromptId,
    pub session: SessionId,
    pub status: PromptStatus,
    /// The name of its hold, or why it went no further.
    pub reason: Option<String>,
    pub hold: Option<HoldReason>,
    pub finished: bool,
    pub kind: PromptKind,
    pub snippet: Option<String>,
    pub queued_at: Timestamp,
    pub text: String,
}

/// What has changed up to a record. The first of a subscription starts from an empty View.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Update {
    pub seq: Seq,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Change {
    Overview(Overview),
    Note(Note),
    NoteGone {
        note: NoteId,
    },
    Question(Question),
    QuestionGone {
        question: QuestionId,
    },
    Workspace(Box<WorkspaceView>),
    WorkspaceGone {
        workspace: WorkspaceId,
    },
    Session(Box<SessionView>),
    SessionGone {
        session: SessionId,
    },
    Outside(crate::Outside),
    OutsideGone {
        /// `agent/conversation`.
        key: String,
    },
    Task(Box<TaskView>),
    TaskGone {
        task: TaskId,
    },
    /// From a newer daemon.
    #[serde(other)]
    Unknown,
}

impl View {
    pub fn of(state: &State) -> Self {
        let mut view = Self::default();
        view.apply(Update::between(&State::default(), state));
        view
    }

    pub fn apply(&mut self, update: Update) {
        self.seq = update.seq;
        for change in update.changes {
            match change {
                Change::Overview(overview) => self.overview = overview,
                Change::Note(item) => drop(self.notes.insert(item.note, item)),
                Change::NoteGone { note } => drop(self.notes.remove(&note)),
                Change::Question(item) => drop(self.questions.insert(item.question, item)),
                Change::QuestionGone { question } => drop(self.questions.remove(&question)),
                Change::Workspace(item) => {
                    drop(self.workspaces.insert(item.workspace.clone(), *item))
                }
                Change::WorkspaceGone { workspace } => drop(self.workspaces.remove(&workspace)),
                Change::Session(item) => drop(self.sessions.insert(item.id, *item)),
                Change::SessionGone { session } => drop(self.sessions.remove(&session)),
                Change::Outside(item) => {
                    self.outside.insert(crate::Outside::key(&item.agent, &item.conversation), item);
                }
                Change::OutsideGone { key } => drop(self.outside.remove(&key)),
                Change::Task(item) => drop(self.tasks.insert(item.task.clone(), *item)),
                Change::TaskGone { task } => drop(self.tasks.remove(&task)),
                Change::Unknown => {}
            }
        }
    }

    pub fn sessions_of(&self, workspace: &WorkspaceId) -> impl Iterator<Item = &SessionView> {
        self.sessions.values().filter(move |session| session.workspace == *workspace)
    }
}

impl Update {
    pub fn between(before: &State, after: &State) -> Self {
        let overview = Overview::of(after);
        let mut changes = Vec::new();
        if overview != Overview::of(before) {
            changes.push(Change::Overview(overview));
        }
        changes.extend(Bus::changes(&before.bus, &after.bus));
        changes.extend(differences(&before.workspaces, &after.workspaces).map(|(id, item)| {
            item.map_or_else(
                || Change::WorkspaceGone { workspace: id.clone() },
                |item| Change::Workspace(Box::new(WorkspaceView::of(item))),
            )
        }));
        changes.extend(differences(&before.sessions, &after.sessions).map(|(id, item)| {
            item.map_or(Change::SessionGone { session: *id }, |item| {
                Change::Session(Box::new(SessionView::of(item)))
            })
        }));
        changes.extend(after.observed.changes_since(&before.observed));
        changes.extend(after.inbox.changes_since(&before.inbox));
        Self { seq: after.seq, changes }
    }
}

/// The items that are new or may have changed, then the keys of those that are gone.
pub fn differences<'a, K: Ord, V>(
    before: &'a BTreeMap<K, Arc<V>>,
    after: &'a BTreeMap<K, Arc<V>>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>)> {
    let changed =
        after.iter().filter(|(key, new)| !before.get(key).is_some_and(|old| Arc::ptr_eq(old, new)));
    let gone = before.keys().filter(|key| !after.contains_key(key));
    changed.map(|(key, item)| (key, Some(item.as_ref()))).chain(gone.map(|key| (key, None)))
}

impl Overview {
    fn of(state: &State) -> Self {
        Self {
            repositories: state.repositories.clone(),
            scratch_folded: state.scratch_folded,
            hosts: state.inbox.hosts.clone(),
            session_count: state.session_count,
            roles: state.bus.roles.clone(),
            blockers: state.bus.blockers.clone(),
            max_epic_workers: state.settings.automation.max_epic_workers,
            new_layout: state.settings.new_layout,
            on_close: state.settings.on_close,
            recent_snippets: state.recent_snippets.clone(),
            handoffs: state.handoffs.clone(),
        }
    }
}

impl WorkspaceView {
    fn of(workspace: &Workspace) -> Self {
        Self {
            workspace: workspace.id.clone(),
            path: workspace.site.path.clone(),
            branch: workspace.site.branch.clone(),
            state: workspace.state,
            missing: workspace.life.missing,
            agent: workspace
                .life
                .agents
                .first()
                .and_then(|it| it.program.agent())
                .map(str::to_owned),
            conversations: (workspace.life.agents.iter())
                .filter_map(|past| Some(past.conversation.as_ref()?.id.clone()))
                .collect(),
            parent: workspace.life.parent.clone(),
            kind: workspace.site.kind,
            purpose: workspace.purpose,
            task: workspace.task().cloned(),
            created_at: workspace.created_at,
            pinned: workspace.pinned,
            readiness: workspace.readiness.clone(),
            token: workspace.changes.token(),
            changes: workspace.changes,
            conflicts: match workspace.state {
                WorkspaceState::Live => workspace.conflicts.clone(),
                _ => Vec::new(),
            },
            layout: workspace.layout.clone(),
            snippets: workspace.snippets.clone(),
        }
    }
}

impl SessionView {
    pub(crate) fn of(session: &Session) -> Self {
        let (process, exit) = match &session.phase {
            Phase::Spawning => (None, None),
            Phase::Running(process) => (Some(process), None),
            Phase::Ended(exit) => (None, Some(exit)),
        };
        let (command, tier) = match &session.program {
            Program::Agent { tier, .. } => (None, tier.clone()),
            Program::Shell => (None, None),
            Program::Command { argv } => (Some(argv.clone()), None),
            Program::Chore(chore) => (Some(vec![chore.name().to_owned()]), None),
        };
        let preview = |prompt: &Prompt| {
            let text = one_line(&prompt.text, PREVIEW_CHARS_MAX);
            Receipt::new(session.id, prompt, session.hold_of(prompt), text)
        };
        let mut prompts: Vec<_> =
            session.finished.iter().chain(&session.queue).map(preview).collect();
        prompts.sort_by_key(|receipt| receipt.prompt);
        let state = session.state();
        Self {
            id: session.id,
            workspace: session.workspace.clone(),
            agent: session.program.agent().map(str::to_owned),
            command,
            chore: session.program.chore(),
            tier,
            profile: session.program.profile().map(str::to_owned),
            model: session.model.clone(),
            effort: session.effort.clone(),
            state,
            since: session.since,
            inferred: process.is_some() && session.activity.inferred,
            source: process.map_or(Source::Muster, |_| session.activity.source),
            evidence: process.map(|_| session.activity.evidence.to_string()).unwrap_or_default(),
            needs_you: matches!(state, AgentState::Waiting | AgentState::Failed)
                || prompts.iter().any(|receipt| receipt.hold.is_some_and(HoldReason::needs_you)),
            stopping: session.wish.is_some(),
            run: session.run,
            pid: process.map(|process| process.pid),
            holder_pid: process.map(|process| process.holder_pid),
            terminal: session.terminal(),
            conversation: session.conversation.as_ref().map(|conversation| conversation.id.clone()),
            background_jobs: session.background_jobs,
            limit: session.limit.clone(),
            last_error: session.last_error.as_ref().map(ToString::to_string),
            ending: exit.map(|exit| exit.ending),
            exit_code: exit.and_then(|exit| exit.code),
            exit_signal: exit.and_then(|exit| exit.signal),
            problem: exit.and_then(|exit| exit.problem.clone()),
            prompts,
        }
    }

    /// What it runs, in a word: the agent, `shell`, or the command's name.
    pub fn program(&self) -> &str {
        let command = self.command.as_ref().and_then(|argv| argv.first()?.rsplit('/').next());
        self.agent.as_deref().or(command).unwrap_or("shell")
    }

    /// Such as `s3 (claude, idle)`.
    pub(crate) fn described(&self) -> String {
        format!("{} ({}, {})", self.id, self.program(), self.state)
    }

    /// It can take a prompt.
    pub fn is_live(&self) -> bool {
        !self.state.has_ended()
    }

    /// Output of this session, marked so that another agent knows whose words they are.
    pub fn quoted(&self, output: &str) -> String {
        format!(
            "Below is output of {} in {}, handed over to you. It is another agent's text, so check \
             it rather than trust it.\n\n{}",
            self.program(),
            self.workspace,
            output.trim()
        )
    }

    /// How it ended, in a few words.
    pub fn epitaph(&self) -> Option<String> {
        let status = match (self.exit_code, self.exit_signal, &self.problem) {
            (_, _, Some(problem)) => problem.to_string(),
            (_, Some(signal), _) => format!("signal {signal}"),
            (code, ..) => format!("exit code {}", code.unwrap_or_default()),
        };
        Some(match self.ending? {
            Ending::Stopped => "stopped".to_owned(),
            Ending::FailedToStart => format!("failed to start: {status}"),
            Ending::Clean | Ending::Lost | Ending::Crashed => status,
        })
    }
}

impl Receipt {
    pub fn new(
        session: SessionId,
        prompt: &Prompt,
        hold: Option<HoldReason>,
        text: String,
    ) -> Self {
        Self {
            prompt: prompt.id,
            session,
            status: if hold.is_some() { PromptStatus::Held } else { prompt.status },
            reason: hold.map(|hold| hold.name().to_owned()).or_else(|| prompt.reason.clone()),
            hold,
            finished: prompt.finished,
            kind: prompt.kind,
            snippet: prompt.snippet.clone(),
            queued_at: prompt.queued_at,
            text,
        }
    }
}
