//! The facts that the log holds. The workspace and session that one concerns are on its record.
//!
//! The log stores a variant by its position and its fields in order. So a released variant never
//! moves or changes, new ones go at the end, and no field uses `flatten` or `skip_serializing_if`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::bus::{Blocked, BlockerKind, NoteScope, Role};
use crate::task::{self, TaskId};
use crate::work::{BriefKind, Policy, Routing, Switch, Trigger};
use crate::{
    Activity, Checkpoint, Closing, Conversation, Ending, HoldReason, Limit, NoteId, PastAgent,
    Placement, Problem, Program, PromptId, PromptKind, Purpose, QuestionId, Revision, Saved, Seq,
    SessionId, Settings, Site, Source, Text, Timestamp, WorkspaceId,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Event {
    /// A daemon has opened the log.
    #[serde(rename = "daemon.started")]
    DaemonStarted {
        /// muster's version.
        version: String,
        /// The daemon's process.
        pid: u32,
    },
    /// One of the daemon's actors panicked, and starts again from State.
    #[serde(rename = "actor.restarted")]
    ActorRestarted {
        /// Which one.
        actor: String,
        /// The panic's message.
        reason: String,
    },
    /// The config has changed a setting that decisions depend on.
    #[serde(rename = "settings.changed")]
    SettingsChanged(Settings),

    /// A repository is listed.
    #[serde(rename = "repository.added")]
    RepositoryAdded {
        /// Its name in workspace ids.
        repository: String,
        /// The main checkout, the bare repository or the plain folder.
        path: PathBuf,
    },
    /// A repository's workspaces are hidden in the sidebar, or shown again.
    #[serde(rename = "repository.folded")]
    RepositoryFolded {
        /// Its name.
        repository: String,
        /// They are hidden.
        folded: bool,
    },
    /// A person lets the repository's own config file count, wherever it has this content.
    #[serde(rename = "repository.approved")]
    RepositoryApproved {
        /// Its name.
        repository: String,
        /// The BLAKE3 digest of the file's text.
        digest: String,
    },
    /// No content of the repository's own config file is approved any more.
    #[serde(rename = "repository.revoked")]
    RepositoryRevoked {
        /// Its name.
        repository: String,
    },
    /// A repository is no longer listed. No file is touched.
    #[serde(rename = "repository.removed")]
    RepositoryRemoved {
        /// Its name.
        repository: String,
    },

    /// A workspace is to be made. `workspace.created` or `workspace.failed` follows.
    #[serde(rename = "workspace.requested")]
    WorkspaceRequested {
        /// Where its files will be.
        site: Site,
        /// What it is for.
        purpose: Purpose,
    },
    /// What the workspace has changed since its base is seen to be different.
    #[serde(rename = "workspace.measured")]
    WorkspaceMeasured(crate::Changes),
    /// Trial merges have given another result.
    #[serde(rename = "workspace.conflicts_changed")]
    WorkspaceConflictsChanged {
        /// All that it has now.
        conflicts: Vec<crate::Conflict>,
    },
    /// The workspace has its ports, links, scripts and copied files, or it is known why not.
    #[serde(rename = "workspace.prepared")]
    WorkspacePrepared(crate::Readiness),
    /// The workspace's folder is ready.
    #[serde(rename = "workspace.created")]
    WorkspaceCreated {
        /// The folder.
        path: PathBuf,
        /// Its branch, if it is on one.
        branch: Option<String>,
    },
    /// The workspace could not be made, and nothing of it is left.
    #[serde(rename = "workspace.failed")]
    WorkspaceFailed {
        /// Why.
        problem: Problem,
    },
    /// The workspace is pinned, or no longer is.
    #[serde(rename = "workspace.pinned")]
    WorkspacePinned {
        /// It is pinned.
        pinned: bool,
    },
    /// The workspace is closed and hidden.
    #[serde(rename = "workspace.archived")]
    WorkspaceArchived {},
    /// The workspace is live again, at the same path.
    #[serde(rename = "workspace.resumed")]
    WorkspaceResumed {},
    /// The worktree's sessions are to end, and its checkout is to be saved and removed.
    #[serde(rename = "workspace.close_requested")]
    WorkspaceCloseRequested {
        /// What then becomes of it.
        closing: Closing,
    },
    /// The worktree's work is saved, and its checkout is removed.
    #[serde(rename = "workspace.saved")]
    WorkspaceSaved(Saved),
    /// The workspace is parked. Its branch and its conversation stay.
    #[serde(rename = "workspace.parked")]
    WorkspaceParked {},
    /// The worktree's work has landed, and its branch is deleted. It is no longer listed.
    #[serde(rename = "workspace.reaped")]
    WorkspaceReaped {},
    /// The workspace's folder is to be built again.
    #[serde(rename = "workspace.resume_requested")]
    WorkspaceResumeRequested {},
    /// A close, resume, park, unpark or restore did not go through. No work is lost.
    #[serde(rename = "workspace.request_failed")]
    WorkspaceRequestFailed {
        /// Why.
        problem: Problem,
    },
    /// A close, archive, reap or restore is being reversed, by the records that follow.
    #[serde(rename = "workspace.undone")]
    WorkspaceUndone {
        /// The record that said it was done.
        record: Seq,
    },
    /// What was saved of a reaped workspace is deleted.
    #[serde(rename = "workspace.expired")]
    WorkspaceExpired {
        /// The record of the reap.
        record: Seq,
    },
    /// A live workspace's folder was deleted or moved, or is back.
    #[serde(rename = "workspace.folder_changed")]
    WorkspaceFolderChanged {
        /// It is gone.
        missing: bool,
    },
    /// It is known for whom the workspace was made.
    #[serde(rename = "workspace.attributed")]
    WorkspaceAttributed {
        /// The workspace whose child it is.
        parent: Option<WorkspaceId>,
        /// An agent outside muster, with which `resume` carries on.
        agent: Option<PastAgent>,
    },
    /// Uncommitted changes are to become a `wip:` commit.
    #[serde(rename = "changes.park_requested")]
    ChangesParkRequested {
        /// What the commit says after `wip:`.
        label: String,
    },
    /// The uncommitted changes are parked.
    #[serde(rename = "changes.parked")]
    ChangesParked {
        /// The commit. `None` if there were none.
        commit: Option<String>,
    },
    /// The parked commit is to be rewound.
    #[serde(rename = "changes.unpark_requested")]
    ChangesUnparkRequested {},
    /// The parked changes are uncommitted again.
    #[serde(rename = "changes.unparked")]
    ChangesUnparked {},
    /// The workspace is to get recorded files back.
    #[serde(rename = "checkpoint.restore_requested")]
    CheckpointRestoreRequested {
        /// Which.
        revision: Revision,
    },
    /// The workspace has those files, and the ones that they replaced are kept.
    #[serde(rename = "checkpoint.restored")]
    CheckpointRestored {
        /// Which.
        revision: Revision,
    },
    /// The workspace's files are recorded under a private ref.
    #[serde(rename = "checkpoint.recorded")]
    CheckpointRecorded {
        /// Its number and commit.
        checkpoint: Checkpoint,
        /// The session whose turn had ended. `None` before and after a restore.
        turn_of: Option<SessionId>,
        /// The beginning of that turn's prompt.
        prompt_text: Text,
    },

    /// A session is to be started. `session.spawned` or `session.failed` follows.
    #[serde(rename = "session.requested")]
    SessionRequested {
        /// What it runs.
        program: Program,
        /// Where its pane opens.
        placement: Placement,
    },
    /// The session carries on from one that has closed.
    #[serde(rename = "session.resumed")]
    SessionResumed {},
    /// The conversation that the session was to resume cannot be found, so it begins a new one.
    #[serde(rename = "session.conversation_lost")]
    SessionConversationLost {},
    /// The session's process is running.
    #[serde(rename = "session.spawned")]
    SessionSpawned {
        /// Counts from 1, and goes up with each restart.
        run: u32,
        /// The process.
        pid: u32,
        /// The process that owns its terminal.
        holder_pid: u32,
        /// The folder where the agent keeps its conversations.
        agent_home: Option<PathBuf>,
    },
    /// The session is seen to be doing something else.
    #[serde(rename = "session.state_changed")]
    SessionStateChanged(Activity),
    /// The agent's conversation is known, or it has begun another.
    #[serde(rename = "session.conversation_changed")]
    SessionConversationChanged(Conversation),
    /// The agent has said what it runs on.
    #[serde(rename = "session.model_changed")]
    SessionModelChanged {
        /// The model, in the agent's words.
        model: String,
        /// Its reasoning effort.
        effort: Option<String>,
    },
    /// The number of jobs that the agent left running has changed.
    #[serde(rename = "session.background_changed")]
    SessionBackgroundChanged {
        /// How many there are now.
        jobs: u32,
    },
    /// The agent is at a usage limit, or out of credit.
    #[serde(rename = "session.limit_hit")]
    SessionLimitHit(Limit),
    /// The agent is no longer at its limit.
    #[serde(rename = "session.limit_ended")]
    SessionLimitEnded {},
    /// The agent met an API error that is no limit.
    #[serde(rename = "session.error_reported")]
    SessionErrorReported {
        /// The agent's words.
        message: Text,
    },
    /// The session's processes are to be ended. `session.exited` follows.
    #[serde(rename = "session.stop_requested")]
    SessionStopRequested {
        /// The session is then closed, rather than kept for a restart.
        close: bool,
    },
    /// The session is to get a new process. `session.spawned` or `session.failed` follows.
    #[serde(rename = "session.restart_requested")]
    SessionRestartRequested {
        /// The profile that it moves to, with its conversation.
        profile: Option<String>,
    },
    /// The session's process has ended.
    #[serde(rename = "session.exited")]
    SessionExited {
        /// How.
        ending: Ending,
        /// Its exit code, if it exited.
        exit_code: Option<i32>,
        /// The signal, if one ended it.
        exit_signal: Option<i32>,
    },
    /// The session could not be run, or its holder is gone.
    #[serde(rename = "session.failed")]
    SessionFailed {
        /// Which of the two.
        ending: Ending,
        /// Why.
        problem: Problem,
    },
    /// The session is gone from its workspace. Its id is never used again.
    #[serde(rename = "session.closed")]
    SessionClosed {},

    /// A prompt waits its turn.
    #[serde(rename = "prompt.queued")]
    PromptQueued {
        /// The prompt's id.
        prompt: PromptId,
        /// The whole text.
        text: Text,
        /// Whose words they are.
        kind: PromptKind,
        /// The snippet that it started from.
        snippet: Option<String>,
    },
    /// The prompt cannot be written yet.
    #[serde(rename = "prompt.held")]
    PromptHeld {
        /// The prompt's id.
        prompt: PromptId,
        /// What it waits for.
        reason: HoldReason,
    },
    /// A person wants the prompt sent over a draft, an unknown screen or a limit.
    #[serde(rename = "prompt.released")]
    PromptReleased {
        /// The prompt's id.
        prompt: PromptId,
    },
    /// The holder is asked to write the prompt, so it can no longer be cancelled.
    #[serde(rename = "prompt.dispatched")]
    PromptDispatched {
        /// The prompt's id.
        prompt: PromptId,
        /// How long the transcript was then. Evidence for the prompt comes after that.
        mark: Option<u64>,
    },
    /// The prompt was pasted, and Enter pressed.
    #[serde(rename = "prompt.written")]
    PromptWritten {
        /// The prompt's id.
        prompt: PromptId,
    },
    /// The agent has shown that it took the prompt.
    #[serde(rename = "prompt.submitted")]
    PromptSubmitted {
        /// The prompt's id.
        prompt: PromptId,
        /// What showed it.
        source: Source,
        /// No answer will follow, as with a shell or a slash command.
        finished: bool,
    },
    /// The turn that the prompt began has ended with an answer.
    #[serde(rename = "prompt.answered")]
    PromptAnswered {
        /// The prompt's id.
        prompt: PromptId,
    },
    /// The prompt was submitted, but its turn ended without an answer.
    #[serde(rename = "prompt.interrupted")]
    PromptInterrupted {
        /// The prompt's id.
        prompt: PromptId,
        /// Why.
        reason: String,
    },
    /// The prompt was written, but nothing shows that the agent took it. It is never written again.
    #[serde(rename = "prompt.unconfirmed")]
    PromptUnconfirmed {
        /// The prompt's id.
        prompt: PromptId,
        /// What was seen.
        reason: String,
    },
    /// The prompt cannot be delivered. Its text stays readable.
    #[serde(rename = "prompt.failed")]
    PromptFailed {
        /// The prompt's id.
        prompt: PromptId,
        /// Why.
        reason: String,
    },
    /// The prompt was withdrawn before it was written.
    #[serde(rename = "prompt.cancelled")]
    PromptCancelled {
        /// The prompt's id.
        prompt: PromptId,
        /// Why.
        reason: String,
    },

    /// The session has been given a role on the bus, or has lost it.
    #[serde(rename = "session.role_changed")]
    SessionRoleChanged {
        /// Its role from now on.
        role: Option<Role>,
    },
    /// The coordinator in `by` has started the record's session, which is a worker from now on.
    #[serde(rename = "worker.started")]
    WorkerStarted {
        /// The issue that it claims.
        task: TaskId,
        /// The outermost epic that the issue is part of.
        epic: TaskId,
    },
    /// Some work cannot go on, until this is cleared or the work ends.
    #[serde(rename = "blocker.reported")]
    BlockerReported {
        /// The task, or the workspace that has none.
        on: Blocked,
        /// What it takes to go on.
        kind: BlockerKind,
        /// The reporter's words.
        reason: Text,
    },
    /// A reported blocker no longer holds.
    #[serde(rename = "blocker.cleared")]
    BlockerCleared {
        /// What it blocked.
        on: Blocked,
    },
    /// A note is on the blackboard. The record is on its author's session, if it has one.
    #[serde(rename = "note.posted")]
    NotePosted {
        /// The note's id.
        note: NoteId,
        /// Who reads it by default.
        scope: NoteScope,
        /// Words to find it by.
        tags: Vec<String>,
        /// The whole text.
        text: Text,
    },
    /// A note is no longer on the blackboard.
    #[serde(rename = "note.removed")]
    NoteRemoved {
        /// The note's id.
        note: NoteId,
    },
    /// The session in `by` has something to tell the record's session.
    #[serde(rename = "notice.sent")]
    NoticeSent {
        /// The prompt that carries it.
        prompt: PromptId,
    },
    /// The session in `by` wants an answer from the record's session.
    #[serde(rename = "question.asked")]
    QuestionAsked {
        /// The question's id.
        question: QuestionId,
        /// The whole text.
        text: Text,
        /// The prompt that carries it.
        prompt: PromptId,
        /// When it times out.
        deadline: Timestamp,
        /// Until when its asker waits in a call.
        awaited_until: Option<Timestamp>,
    },
    /// The session that was asked has replied.
    #[serde(rename = "question.answered")]
    QuestionAnswered {
        /// The question's id.
        question: QuestionId,
        /// The answer.
        text: Text,
        /// The prompt that tells an asker who no longer waits.
        prompt: Option<PromptId>,
    },
    /// The question's deadline has passed.
    #[serde(rename = "question.timed_out")]
    QuestionTimedOut {
        /// The question's id.
        question: QuestionId,
        /// The prompt that tells an asker who no longer waits.
        prompt: Option<PromptId>,
    },
    /// The question cannot be delivered, or one of its two sessions has ended.
    #[serde(rename = "question.failed")]
    QuestionFailed {
        /// The question's id.
        question: QuestionId,
        /// Why.
        reason: String,
        /// The prompt that tells an asker who no longer waits.
        prompt: Option<PromptId>,
    },

    /// One agent's output was sent to another. The record is on the session that receives it.
    #[serde(rename = "handoff.sent")]
    HandoffSent {
        /// The workspace that the text came from.
        from_workspace: WorkspaceId,
        /// The session that it came from.
        from: SessionId,
        /// The prompt that carries it.
        prompt: PromptId,
    },

    /// A host answers, for the first time or again.
    #[serde(rename = "github.reached")]
    GithubReached {
        /// The host.
        host: String,
        /// Whose token it is.
        login: String,
        /// The searches that have been read to their end at least once.
        lists: Vec<String>,
    },
    /// A host cannot be read. Its tasks stay, marked as stale.
    #[serde(rename = "github.stalled")]
    GithubStalled {
        /// The host.
        host: String,
        /// Why.
        problem: Problem,
        /// When a rate limit ends.
        paused_until: Option<Timestamp>,
    },
    /// An issue or a pull request has entered the inbox. Its other facts follow in the same batch.
    #[serde(rename = "task.found")]
    TaskFound {
        /// The task.
        task: TaskId,
        /// What never changes about it.
        identity: task::Identity,
        /// Its title.
        title: Text,
        /// Whether it is open.
        state: task::TaskState,
        /// When it last changed on GitHub.
        updated_at: Timestamp,
        /// It was there before muster first looked, so it is no news.
        backlog: bool,
    },
    /// The task's repository was renamed, or it was transferred. Its old id still finds it.
    #[serde(rename = "task.renamed")]
    TaskRenamed {
        /// Its old id.
        task: TaskId,
        /// Its new one.
        to: TaskId,
    },
    /// The task has another title.
    #[serde(rename = "task.retitled")]
    TaskRetitled {
        /// The task.
        task: TaskId,
        /// The new one.
        title: Text,
    },
    /// The task was closed, merged or reopened.
    #[serde(rename = "task.state_changed")]
    TaskStateChanged {
        /// The task.
        task: TaskId,
        /// Its state now.
        state: task::TaskState,
    },
    /// A label was set or taken off.
    #[serde(rename = "task.label_changed")]
    TaskLabelChanged {
        /// The task.
        task: TaskId,
        /// Its name.
        label: String,
        /// It was set.
        added: bool,
        /// Who set it, where GitHub tells.
        added_by: Option<String>,
    },
    /// The task has other assignees.
    #[serde(rename = "task.assignees_changed")]
    TaskAssigneesChanged {
        /// The task.
        task: TaskId,
        /// All of their logins.
        assignees: Vec<String>,
    },
    /// A body, a comment or a review is new or has changed.
    #[serde(rename = "task.posted")]
    TaskPosted {
        /// The task.
        task: TaskId,
        /// All of it, as it is now.
        post: task::Post,
        /// It was written before muster first looked, so it is no news.
        backlog: bool,
    },
    /// A comment was deleted, or is now too far back to be kept.
    #[serde(rename = "task.post_removed")]
    TaskPostRemoved {
        /// The task.
        task: TaskId,
        /// Its node.
        post: String,
    },
    /// The task is tied to other tasks, or one of those was closed or reopened.
    #[serde(rename = "task.links_changed")]
    TaskLinksChanged {
        /// The task.
        task: TaskId,
        /// All of its ties.
        links: task::Links,
    },
    /// A pull request has another head or base.
    #[serde(rename = "task.branches_changed")]
    TaskBranchesChanged {
        /// The task.
        task: TaskId,
        /// Both, as they are now.
        branches: task::Branches,
    },
    /// A pull request's checks have changed.
    #[serde(rename = "task.checks_changed")]
    TaskChecksChanged {
        /// The task.
        task: TaskId,
        /// All of them, and their commit.
        checks: task::Checks,
    },
    /// GitHub has worked out whether a pull request conflicts or is behind.
    #[serde(rename = "task.mergeability_changed")]
    TaskMergeabilityChanged {
        /// The task.
        task: TaskId,
        /// The result, and its commit.
        mergeability: task::Mergeability,
    },
    /// A pull request's review has moved on.
    #[serde(rename = "task.review_changed")]
    TaskReviewChanged {
        /// The task.
        task: TaskId,
        /// How it stands.
        review: task::Review,
    },
    /// GitHub failed to answer about this one task, or answers again.
    #[serde(rename = "task.stale_changed")]
    TaskStaleChanged {
        /// The task.
        task: TaskId,
        /// Its row may be out of date.
        stale: bool,
    },
    /// The task is followed whether or not a search finds it, or no longer is.
    #[serde(rename = "task.watched")]
    TaskWatched {
        /// The task.
        task: TaskId,
        /// It is followed.
        watched: bool,
    },
    /// Posts are marked as read.
    #[serde(rename = "task.read")]
    TaskRead {
        /// The task.
        task: TaskId,
        /// Their nodes.
        posts: Vec<String>,
    },
    /// The task is hidden for a while, or is back.
    #[serde(rename = "task.snoozed")]
    TaskSnoozed {
        /// The task.
        task: TaskId,
        /// When it comes back.
        until: Option<Timestamp>,
    },
    /// The task has left the inbox.
    #[serde(rename = "task.dropped")]
    TaskDropped {
        /// The task.
        task: TaskId,
        /// GitHub no longer shows it at all.
        gone: bool,
    },
    /// Something is to be changed on GitHub. `task.write_done` or `task.write_failed` follows.
    #[serde(rename = "task.write_requested")]
    TaskWriteRequested {
        /// The task.
        task: TaskId,
        /// What.
        action: task::WriteAction,
    },
    /// The write is leaving for GitHub, and is never sent again.
    #[serde(rename = "task.write_sent")]
    TaskWriteSent {
        /// The task.
        task: TaskId,
        /// The record that asked for it.
        write: Seq,
    },
    /// GitHub has taken the write.
    #[serde(rename = "task.write_done")]
    TaskWriteDone {
        /// The task.
        task: TaskId,
        /// The record that asked for it.
        write: Seq,
        /// The issue that it opened.
        created: Option<TaskId>,
    },
    /// The write was refused, or nothing shows that it arrived. Its text stays readable.
    #[serde(rename = "task.write_failed")]
    TaskWriteFailed {
        /// The task.
        task: TaskId,
        /// The record that asked for it.
        write: Seq,
        /// Why.
        problem: Problem,
    },

    /// The workspace is where this task is worked on.
    #[serde(rename = "workspace.linked")]
    WorkspaceLinked {
        /// The task.
        task: TaskId,
    },
    /// The commits for a task's worktree are here, in a known clone or a new one.
    #[serde(rename = "workspace.fetched")]
    WorkspaceFetched {
        /// The head of the pull request, or of the default branch.
        start: String,
        /// Where that parts from the base branch.
        base: String,
    },
    /// An issue's row, workspace and sessions are now part of the pull request that closes it.
    #[serde(rename = "task.joined")]
    TaskJoined {
        /// The issue.
        task: TaskId,
        /// The pull request.
        pull_request: TaskId,
    },
    /// An issue is a row of its own again, since its pull request will not close it.
    #[serde(rename = "task.parted")]
    TaskParted {
        /// The issue.
        task: TaskId,
    },
    /// A mention counts. `work.assigned` or `work.refused` follows once there is room.
    #[serde(rename = "mention.accepted")]
    MentionAccepted {
        /// The task.
        task: TaskId,
        /// The node of its post.
        post: String,
        /// Who wrote it.
        author: String,
    },
    /// A mention starts nothing, now or later.
    #[serde(rename = "mention.ignored")]
    MentionIgnored {
        /// The task.
        task: TaskId,
        /// The node of its post.
        post: String,
        /// Why.
        reason: String,
    },
    /// A model is chosen for an agent that starts on a task.
    #[serde(rename = "work.routed")]
    WorkRouted(Routing),
    /// The session gets a task's brief, in the prompt that follows.
    #[serde(rename = "work.assigned")]
    WorkAssigned {
        /// The task.
        task: TaskId,
        /// Which brief.
        brief: BriefKind,
        /// What set it going, unless a command did.
        trigger: Option<Trigger>,
        /// The session was started for it with nobody looking.
        unattended: bool,
    },
    /// Unattended work could not start, and is not tried again.
    #[serde(rename = "work.refused")]
    WorkRefused {
        /// The task.
        task: TaskId,
        /// What set it going.
        trigger: Trigger,
        /// Why.
        problem: Problem,
    },
    /// A policy is turned on or off for one task and its workspace, or left to the config.
    #[serde(rename = "policy.changed")]
    PolicyChanged {
        /// The task.
        task: TaskId,
        /// Which policy.
        policy: Policy,
        /// The choice.
        switch: Switch,
    },

    /// An agent that muster did not start is at work on this machine, or just was.
    #[serde(rename = "conversation.appeared")]
    ConversationAppeared(crate::Outside),
    /// An outside conversation is doing something else.
    #[serde(rename = "conversation.state_changed")]
    ConversationStateChanged {
        /// Its agent.
        agent: String,
        /// The agent's id for it.
        conversation: String,
        /// With `exited` it has ended or long been quiet, and is no longer listed.
        state: crate::AgentState,
    },
    /// A model has answered one request. The record is on a session if that was one of muster's.
    #[serde(rename = "usage.recorded")]
    UsageRecorded {
        /// The agent that asked.
        agent: String,
        /// The agent's id for its conversation.
        conversation: String,
        /// What it used.
        turn: crate::TurnUsage,
    },

    /// Free text has been erased from the log.
    #[serde(rename = "log.text_forgotten")]
    LogTextForgotten {
        /// How many texts.
        texts: u64,
        /// The first of the records that held them.
        records: Vec<Seq>,
    },
    /// Older records have moved to an archive file.
    #[serde(rename = "log.archived")]
    LogArchived {
        /// The last of them.
        through: Seq,
    },
    /// The records before this one came from an export. What they left unfinished is ended next.
    #[serde(rename = "log.imported")]
    LogImported {},
    /// The log has been rebuilt from what was left of it.
    #[serde(rename = "log.recovered")]
    LogRecovered {
        /// How many records are known to be lost.
        lost: u64,
        /// No session up to this number is made from now on, since lost records may have had it.
        session_count: u64,
        /// The same for prompts.
        prompt_count: u64,
    },
    /// Stands in for a record that could not be recovered, so that the others keep their numbers.
    #[serde(rename = "log.record_lost")]
    LogRecordLost {},
    /// A recovery has found a run of the session whose records were lost.
    #[serde(rename = "session.recovered")]
    SessionRecovered {
        /// What it runs.
        program: Program,
        /// When the session was first asked for.
        created_at: Timestamp,
        /// Which run it is.
        run: u32,
        /// The process.
        pid: u32,
        /// The process that owns its terminal.
        holder_pid: u32,
        /// The folder where the agent keeps its conversations.
        agent_home: Option<PathBuf>,
    },
    /// A recovery has found the saved work of a closed worktree, which is parked again.
    #[serde(rename = "workspace.recovered")]
    WorkspaceRecovered {
        /// When the workspace was first asked for, which names its saved work.
        created_at: Timestamp,
    },
}

impl Event {
    /// The free text in this event, which the log stores beside it.
    pub fn text_mut(&mut self) -> Option<&mut Text> {
        match self {
            Self::TaskWriteRequested { action, .. } => action.text_mut(),
            Self::TaskFound { title, .. } | Self::TaskRetitled { title, .. } => Some(title),
            Self::TaskPosted { post, .. } => Some(&mut post.text),
            Self::PromptQueued { text, .. }
            | Self::BlockerReported { reason: text, .. }
            | Self::NotePosted { text, .. }
            | Self::QuestionAsked { text, .. }
            | Self::QuestionAnswered { text, .. }
            | Self::CheckpointRecorded { prompt_text: text, .. }
            | Self::SessionStateChanged(Activity { evidence: text, .. })
            | Self::SessionLimitHit(Limit { message: text, .. })
            | Self::SessionErrorReported { message: text } => Some(text),
            _ => None,
        }
    }

    /// The prompt whose delivery this event is a step of.
    pub fn prompt(&self) -> Option<PromptId> {
        match self {
            Self::PromptQueued { prompt, .. }
            | Self::PromptHeld { prompt, .. }
            | Self::PromptReleased { prompt }
            | Self::PromptDispatched { prompt, .. }
            | Self::PromptWritten { prompt }
            | Self::PromptSubmitted { prompt, .. }
            | Self::PromptAnswered { prompt }
            | Self::PromptInterrupted { prompt, .. }
            | Self::PromptUnconfirmed { prompt, .. }
            | Self::PromptFailed { prompt, .. }
            | Self::PromptCancelled { prompt, .. } => Some(*prompt),
            _ => None,
        }
    }
}
