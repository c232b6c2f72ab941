//! Takes out of a log whatever says what its user works on, and leaves what the rules need.
//!
//! Every event and every field is named here, with no `..` or `_ =>`, so that a new one does not
//! compile until someone has decided whether it is private. Names become pseudonyms, numbered as
//! they first appear. Times, ids, pids, and the names of agents and models stay.

mod tasks;
mod work;

use std::collections::HashMap;
use std::mem::take;
use std::path::PathBuf;
use std::sync::Arc;

use muster_events::bus::{Blocked, Bus, Note, NoteScope};
use muster_events::{
    Activity, Checkpoint, CommandKey, Conversation, Deed, DeedKind, Errand, Event, Exit, Handoff,
    Life, Limit, PastAgent, Phase, Problem, Program, Prompt, Record, Repository, Saved, Session,
    Settings, Site, State, Work, Workspace, WorkspaceId,
};
use muster_events::{Observed, Outside, TurnUsage};

const REDACTED: &str = "[redacted]";

#[derive(Default)]
pub struct Redactor {
    /// By kind, and then by real name.
    pseudonyms: HashMap<&'static str, HashMap<String, usize>>,
    batches: u64,
}

impl Redactor {
    pub fn record(&mut self, record: &mut Record) {
        let Record {
            key,
            workspace,
            event,
            ends_batch,
            seq: _,
            at: _,
            origin: _,
            by: _,
            cause: _,
            session: _,
        } = record;
        // A key is on one batch only, so it need not be remembered.
        key.iter_mut().for_each(|key| *key = CommandKey(format!("key-{}", self.batches)));
        self.batches += u64::from(*ends_batch);
        workspace.iter_mut().for_each(|id| self.workspace_id(id));
        self.event(event);
    }

    fn event(&mut self, event: &mut Event) {
        match event {
            Event::ActorRestarted { actor, reason } => {
                // What follows the kind of actor is a name.
                actor.truncate(actor.find(' ').unwrap_or(actor.len()));
                words(reason);
            }
            Event::SettingsChanged(it) => settings(it),
            Event::RepositoryAdded { repository, path } => {
                self.repository(repository);
                self.path(path);
            }
            Event::RepositoryFolded { repository, folded: _ }
            | Event::RepositoryRemoved { repository } => self.repository(repository),
            Event::RepositoryApproved { repository, digest } => {
                self.repository(repository);
                self.names("digest", [digest]);
            }
            Event::RepositoryRevoked { repository } => self.repository(repository),
            Event::WorkspaceMeasured(_) => {}
            Event::WorkspaceConflictsChanged { conflicts } => self.conflicts(conflicts),
            Event::WorkspacePrepared(readiness) => self.readiness(readiness),
            Event::WorkspaceRequested { site, purpose: _ } => self.site(site),
            Event::WorkspaceCreated { path, branch } => {
                self.path(path);
                self.names("branch", branch);
            }
            Event::CheckpointRecorded { checkpoint, prompt_text, turn_of: _ } => {
                self.checkpoint(checkpoint);
                words(&mut prompt_text.0);
            }
            Event::WorkspaceSaved(Saved { commit, folder, set_aside, off_branch }) => {
                self.names("commit", commit);
                set_aside.iter_mut().chain([folder]).for_each(|path| self.path(path));
                off_branch.iter_mut().for_each(words);
            }
            Event::WorkspaceAttributed { parent, agent } => {
                parent.iter_mut().for_each(|id| self.workspace_id(id));
                agent.iter_mut().for_each(|it| self.past_agent(it));
            }
            Event::ChangesParkRequested { label } => words(label),
            Event::ChangesParked { commit } => self.names("commit", commit),
            Event::WorkspaceRequestFailed { problem: it }
            | Event::WorkspaceFailed { problem: it }
            | Event::SessionFailed { problem: it, ending: _ } => problem(it),
            Event::SessionRequested { program: it, placement: _ } => program(it),
            Event::SessionSpawned { agent_home, run: _, pid: _, holder_pid: _ } => {
                self.paths(agent_home);
            }
            Event::SessionRecovered {
                program: it,
                agent_home,
                created_at: _,
                run: _,
                pid: _,
                holder_pid: _,
            } => {
                program(it);
                self.paths(agent_home);
            }
            Event::SessionStateChanged(it) => activity(it),
            Event::SessionConversationChanged(it) => self.conversation(it),
            Event::SessionLimitHit(it) => limit(it),
            Event::ConversationAppeared(it) => self.outside(it),
            Event::ConversationStateChanged { conversation, agent: _, state: _ } => {
                self.names("conversation", [conversation]);
            }
            Event::UsageRecorded { conversation, turn, agent: _ } => {
                let TurnUsage { id, at: _, model: _, tokens: _ } = turn;
                self.names("conversation", [conversation]);
                self.names("turn", [id]);
            }
            Event::SessionErrorReported { message } => words(&mut message.0),
            Event::PromptQueued { text, snippet, prompt: _, kind: _ } => {
                words(&mut text.0);
                self.names("snippet", snippet);
            }
            Event::PromptInterrupted { reason, prompt: _ }
            | Event::PromptUnconfirmed { reason, prompt: _ }
            | Event::PromptFailed { reason, prompt: _ }
            | Event::PromptCancelled { reason, prompt: _ } => words(reason),
            Event::WorkerStarted { task, epic } => {
                self.task_id(task);
                self.task_id(epic);
            }
            Event::BlockerReported { on, reason, kind: _ } => {
                self.blocked(on);
                words(&mut reason.0);
            }
            Event::BlockerCleared { on } => self.blocked(on),
            Event::NotePosted { scope, tags, text, note: _ } => {
                self.scope(scope);
                self.names("tag", tags);
                words(&mut text.0);
            }
            Event::QuestionAsked { text, question: _, prompt: _, deadline: _, awaited_until: _ }
            | Event::QuestionAnswered { text, question: _, prompt: _ } => words(&mut text.0),
            Event::HandoffSent { from_workspace, from: _, prompt: _ } => {
                self.workspace_id(from_workspace);
            }
            Event::GithubReached { .. }
            | Event::GithubStalled { .. }
            | Event::TaskFound { .. }
            | Event::TaskRenamed { .. }
            | Event::TaskRetitled { .. }
            | Event::TaskStateChanged { .. }
            | Event::TaskLabelChanged { .. }
            | Event::TaskAssigneesChanged { .. }
            | Event::TaskPosted { .. }
            | Event::TaskPostRemoved { .. }
            | Event::TaskLinksChanged { .. }
            | Event::TaskBranchesChanged { .. }
            | Event::TaskChecksChanged { .. }
            | Event::TaskMergeabilityChanged { .. }
            | Event::TaskReviewChanged { .. }
            | Event::TaskStaleChanged { .. }
            | Event::TaskWatched { .. }
            | Event::TaskRead { .. }
            | Event::TaskSnoozed { .. }
            | Event::TaskDropped { .. }
            | Event::TaskWriteRequested { .. }
            | Event::TaskWriteSent { .. }
            | Event::TaskWriteDone { .. }
            | Event::TaskWriteFailed { .. } => self.inbox_event(event),
            Event::WorkspaceLinked { .. }
            | Event::WorkspaceFetched { .. }
            | Event::TaskJoined { .. }
            | Event::TaskParted { .. }
            | Event::MentionAccepted { .. }
            | Event::MentionIgnored { .. }
            | Event::WorkRouted(_)
            | Event::WorkAssigned { .. }
            | Event::WorkRefused { .. }
            | Event::PolicyChanged { .. } => self.work_event(event),
            Event::DaemonStarted { version: _, pid: _ }
            | Event::WorkspacePinned { pinned: _ }
            | Event::WorkspaceArchived {}
            | Event::WorkspaceResumed {}
            | Event::WorkspaceCloseRequested { closing: _ }
            | Event::WorkspaceParked {}
            | Event::WorkspaceReaped {}
            | Event::WorkspaceResumeRequested {}
            | Event::WorkspaceUndone { record: _ }
            | Event::WorkspaceExpired { record: _ }
            | Event::WorkspaceRecovered { created_at: _ }
            | Event::WorkspaceFolderChanged { missing: _ }
            | Event::ChangesUnparkRequested {}
            | Event::ChangesUnparked {}
            | Event::CheckpointRestoreRequested { revision: _ }
            | Event::CheckpointRestored { revision: _ }
            | Event::SessionResumed {}
            | Event::SessionConversationLost {}
            | Event::SessionModelChanged { model: _, effort: _ }
            | Event::SessionBackgroundChanged { jobs: _ }
            | Event::SessionLimitEnded {}
            | Event::SessionStopRequested { close: _ }
            | Event::SessionRestartRequested { profile: _ }
            | Event::SessionExited { ending: _, exit_code: _, exit_signal: _ }
            | Event::SessionClosed {}
            | Event::SessionRoleChanged { role: _ }
            | Event::NoteRemoved { note: _ }
            | Event::NoticeSent { prompt: _ }
            | Event::QuestionTimedOut { question: _, prompt: _ }
            // Its reason holds nothing but ids.
            | Event::QuestionFailed { question: _, reason: _, prompt: _ }
            | Event::PromptHeld { prompt: _, reason: _ }
            | Event::PromptReleased { prompt: _ }
            | Event::PromptDispatched { prompt: _, mark: _ }
            | Event::PromptWritten { prompt: _ }
            | Event::PromptSubmitted { prompt: _, source: _, finished: _ }
            | Event::PromptAnswered { prompt: _ }
            | Event::LogTextForgotten { texts: _, records: _ }
            | Event::LogArchived { through: _ }
            | Event::LogImported {}
            | Event::LogRecovered { lost: _, session_count: _, prompt_count: _ }
            | Event::LogRecordLost {} => {}
        }
    }

    /// For the State that stands in for archived records.
    pub fn state(&mut self, state: &mut State) {
        let State {
            settings: its_settings,
            repositories,
            approvals,
            workspaces,
            inbox,
            sessions,
            observed,
            bus,
            recent_snippets,
            handoffs,
            deeds,
            seq: _,
            at: _,
            scratch_folded: _,
            session_count: _,
            prompt_count: _,
        } = state;
        settings(its_settings);
        self.inbox(inbox);
        for (mut name, mut digests) in take(approvals) {
            self.repository(&mut name);
            self.names("digest", &mut digests);
            approvals.insert(name, digests);
        }
        for (mut name, Repository { mut path, folded }) in take(repositories) {
            self.repository(&mut name);
            self.path(&mut path);
            repositories.insert(name, Repository { path, folded });
        }
        for mut workspace in take(workspaces).into_values() {
            self.workspace(Arc::make_mut(&mut workspace));
            workspaces.insert(workspace.id.clone(), workspace);
        }
        sessions.values_mut().for_each(|session| self.session(Arc::make_mut(session)));
        self.observed(Arc::make_mut(observed));
        self.bus(Arc::make_mut(bus));
        deeds.iter_mut().for_each(|deed| self.deed(deed));
        self.names("snippet", recent_snippets);
        for Handoff { from_workspace, to_workspace, at: _, from: _, to: _, prompt: _ } in handoffs {
            self.workspace_id(from_workspace);
            self.workspace_id(to_workspace);
        }
    }

    fn workspace(&mut self, workspace: &mut Workspace) {
        let Workspace {
            id,
            site,
            request,
            snippets,
            checkpoint,
            life,
            link,
            purpose: _,
            state: _,
            created_at: _,
            intent: _,
            pinned: _,
            readiness,
            changes: _,
            conflicts,
            layout: _,
        } = workspace;
        self.workspace_id(id);
        self.site(site);
        self.readiness(readiness);
        self.life(life);
        link.iter_mut().for_each(|link| self.task_link(link));
        self.conflicts(conflicts);
        checkpoint.iter_mut().for_each(|it| self.checkpoint(it));
        self.names("snippet", snippets);
        *request = None;
    }

    fn session(&mut self, session: &mut Session) {
        let Session {
            workspace,
            program: its_program,
            phase,
            request,
            activity: its_activity,
            agent_home,
            conversation,
            limit: its_limit,
            last_error,
            queue,
            finished,
            id: _,
            created_at: _,
            unattended: _,
            run: _,
            wish: _,
            resumed: _,
            intent: _,
            since: _,
            state_record: _,
            model: _,
            effort: _,
            background_jobs: _,
            unattended_limit: _,
        } = session;
        self.workspace_id(workspace);
        program(its_program);
        match phase {
            Phase::Ended(Exit { problem: it, ending: _, code: _, signal: _ }) => {
                it.iter_mut().for_each(problem);
            }
            Phase::Spawning | Phase::Running(_) => {}
        }
        *request = None;
        activity(its_activity);
        self.paths(agent_home);
        conversation.iter_mut().for_each(|it| self.conversation(it));
        its_limit.iter_mut().for_each(limit);
        last_error.iter_mut().for_each(|error| words(&mut error.0));
        for prompt in queue.iter_mut().chain(finished) {
            let Prompt {
                text,
                snippet,
                reason,
                id: _,
                kind: _,
                queued_at: _,
                latest: _,
                status: _,
                hold: _,
                released: _,
                dispatched: _,
                mark: _,
                finished: _,
            } = prompt;
            words(&mut text.0);
            self.names("snippet", snippet);
            reason.iter_mut().for_each(words);
        }
    }

    fn bus(&mut self, bus: &mut Bus) {
        bus.texts_mut().for_each(|text| words(&mut text.0));
        let Bus { notes, blockers, questions: _, roles: _, traffic: _ } = bus;
        blockers.iter_mut().for_each(|blocker| self.blocked(&mut blocker.on));
        for note in notes.values_mut().map(Arc::make_mut) {
            let Note { workspace, scope, tags, note: _, at: _, session: _, agent: _, text: _ } =
                note;
            workspace.iter_mut().for_each(|id| self.workspace_id(id));
            self.scope(scope);
            self.names("tag", tags);
        }
    }

    fn blocked(&mut self, on: &mut Blocked) {
        match on {
            Blocked::Task(id) => self.task_id(id),
            Blocked::Workspace(id) => self.workspace_id(id),
        }
    }

    fn scope(&mut self, scope: &mut NoteScope) {
        match scope {
            NoteScope::Workspace(id) => self.workspace_id(id),
            NoteScope::Global | NoteScope::Session(_) => {}
        }
    }

    fn site(&mut self, Site { path, branch, base, base_branch, kind: _ }: &mut Site) {
        self.path(path);
        self.names("branch", branch);
        self.names("commit", base);
        self.names("branch", base_branch);
    }

    fn life(
        &mut self,
        Life { errand, agents, parent, turn: _, missing: _, is_set_up: _ }: &mut Life,
    ) {
        if let Some(Errand { work, request, intent: _, was: _, had_agents: _, is_torn_down: _ }) =
            errand
        {
            *request = None;
            match work {
                Work::Park { label } => words(label),
                Work::Close(_) | Work::Rebuild | Work::Unpark | Work::Restore(_) => {}
            }
        }
        agents.iter_mut().for_each(|it| self.past_agent(it));
        parent.iter_mut().for_each(|id| self.workspace_id(id));
    }

    fn past_agent(&mut self, agent: &mut PastAgent) {
        let PastAgent { program: its_program, conversation, model: _, effort: _ } = agent;
        program(its_program);
        conversation.iter_mut().for_each(|it| self.conversation(it));
    }

    fn deed(&mut self, Deed { workspace, request, kind, seq: _, at: _, had_agents: _ }: &mut Deed) {
        self.workspace_id(workspace);
        *request = None;
        match kind {
            DeedKind::Reaped { workspace, root } => {
                self.workspace(Arc::make_mut(workspace));
                self.path(root);
            }
            DeedKind::Closed | DeedKind::Archived { was: _ } | DeedKind::Restored { intent: _ } => {
            }
        }
    }

    fn checkpoint(&mut self, Checkpoint { commit, tree, previous, number: _ }: &mut Checkpoint) {
        self.names("commit", [commit, tree].into_iter().chain(previous));
    }

    fn conflicts(&mut self, conflicts: &mut [muster_events::Conflict]) {
        for muster_events::Conflict { with, files, more: _ } in conflicts {
            self.names("file", files);
            match with {
                muster_events::Rival::Base(branch) => self.names("branch", [branch]),
                muster_events::Rival::Workspace(id) => self.workspace_id(id),
            }
        }
    }

    fn readiness(&mut self, readiness: &mut muster_events::Readiness) {
        let muster_events::Readiness { unapproved, warnings, ports: _ } = readiness;
        self.names("digest", unapproved);
        warnings.iter_mut().for_each(words);
    }

    fn observed(&mut self, Observed { outside, turns, released }: &mut Observed) {
        for mut it in take(outside).into_values() {
            self.outside(Arc::make_mut(&mut it));
            outside.insert(Outside::key(&it.agent, &it.conversation), it);
        }
        turns.clear();
        released.clear();
    }

    fn outside(&mut self, outside: &mut Outside) {
        let Outside { conversation, cwd, agent: _, profile: _, state: _, since: _ } = outside;
        self.names("conversation", [conversation]);
        self.paths(cwd);
    }

    fn conversation(&mut self, Conversation { id, transcript }: &mut Conversation) {
        *id = self.pseudonym("conversation", id);
        self.paths(transcript);
    }

    fn workspace_id(&mut self, id: &mut WorkspaceId) {
        let mut repository = id.repository().to_owned();
        self.repository(&mut repository);
        *id = WorkspaceId::new(&repository, &self.pseudonym("workspace", id.as_str()));
    }

    fn repository(&mut self, name: &mut String) {
        if name != WorkspaceId::SCRATCH {
            *name = self.pseudonym("repository", name);
        }
    }

    fn path(&mut self, path: &mut PathBuf) {
        *path = format!("/redacted/{}", self.pseudonym("path", &path.to_string_lossy())).into();
    }

    fn paths(&mut self, path: &mut Option<PathBuf>) {
        path.iter_mut().for_each(|path| self.path(path));
    }

    fn names<'a>(&mut self, kind: &'static str, names: impl IntoIterator<Item = &'a mut String>) {
        names.into_iter().for_each(|name| *name = self.pseudonym(kind, name));
    }

    fn pseudonym(&mut self, kind: &'static str, name: &str) -> String {
        let known = self.pseudonyms.entry(kind).or_default();
        let next = known.len() + 1;
        format!("{kind}-{}", known.entry(name.to_owned()).or_insert(next))
    }
}

fn words(text: &mut String) {
    if !text.is_empty() {
        REDACTED.clone_into(text);
    }
}

fn settings(settings: &mut Settings) {
    let Settings {
        recovery_prompt,
        automation,
        agent_dead_on_arrival_ms: _,
        auto_wait_on_limit: _,
        new_layout: _,
        on_close: _,
    } = settings;
    words(recovery_prompt);
    work::automation(automation);
}

fn program(program: &mut Program) {
    match program {
        Program::Command { argv } => *argv = vec![REDACTED.to_owned()],
        Program::Agent { agent: _, tier: _, profile: _ } | Program::Shell | Program::Chore(_) => {}
    }
}

fn problem(Problem { message, causes, hint, kind: _ }: &mut Problem) {
    causes.iter_mut().chain(hint).chain([message]).for_each(words);
}

fn activity(Activity { evidence, state: _, inferred: _, source: _ }: &mut Activity) {
    words(&mut evidence.0);
}

fn limit(Limit { message, kind: _, resets_at: _, resumes_itself: _ }: &mut Limit) {
    words(&mut message.0);
}
