//! Redacts a record, whatever its event.

use muster_events::{CommandKey, Event, Record, Saved, TurnUsage};

use super::{Redactor, activity, limit, problem, program, settings, words};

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
}
