//! The stored form: every event fits it, texts can leave it, and tampering shows.

use muster_events::bus::{Blocked, BlockerKind, NoteScope, Role};
use muster_events::task::{Post, TaskId, TaskState, WriteAction};
use muster_events::work;
use muster_events::{
    Activity, AgentState, Checkpoint, Closing, Conversation, Ending, Hinted, HoldReason, Limit,
    LimitKind, Placement, Problem, Program, Purpose, Revision, Saved, Settings, Site, SiteKind,
    Source, Tier, WorkspaceId,
};
use muster_events::{NoteId, QuestionId};
use serde::Deserialize;
use serde::de::value::{Error as ValueError, U32Deserializer};

use super::*;
use crate::encoding::{self, Bytes, Part, Stored, Words, piece_key, record_key};
use crate::{Error, index};

/// One of each variant, in the order of their declaration.
fn samples() -> Vec<Event> {
    let word = || "wörd".to_owned();
    let path = || std::path::PathBuf::from("/some where/é");
    let task = || TaskId::new("github.com", "a/b", 300);
    let problem = || Problem::new("what").because("why").hint("how");
    let (prompt, session) = (PromptId(300), SessionId(7));
    let tier = Some(Tier { alias: word(), label: word() });
    vec![
        Event::DaemonStarted { version: word(), pid: u32::MAX },
        Event::ActorRestarted { actor: word(), reason: word() },
        Event::SettingsChanged(Settings::default()),
        Event::RepositoryAdded { repository: word(), path: path() },
        Event::RepositoryFolded { repository: word(), folded: true },
        Event::RepositoryApproved { repository: word(), digest: word() },
        Event::RepositoryRevoked { repository: word() },
        Event::RepositoryRemoved { repository: word() },
        Event::WorkspaceRequested {
            site: Site {
                kind: SiteKind::Here,
                path: path(),
                branch: Some(word()),
                base: None,
                base_branch: Some(word()),
            },
            purpose: Purpose::Coordination,
        },
        Event::WorkspaceMeasured(muster_events::Changes { ahead: 300, ..Default::default() }),
        Event::WorkspaceConflictsChanged {
            conflicts: vec![muster_events::Conflict {
                with: muster_events::Rival::Base(word()),
                files: vec![word()],
                more: 1,
            }],
        },
        Event::WorkspacePrepared(muster_events::Readiness {
            ports: Some(muster_events::Ports { first: 1, last: u16::MAX }),
            unapproved: Some(word()),
            warnings: vec![word()],
        }),
        Event::WorkspaceCreated { path: path(), branch: Some(word()) },
        Event::WorkspaceFailed { problem: problem() },
        Event::WorkspacePinned { pinned: true },
        Event::WorkspaceArchived {},
        Event::WorkspaceResumed {},
        Event::WorkspaceCloseRequested { closing: Closing::Reap },
        Event::WorkspaceSaved(Saved { set_aside: vec![path()], ..Saved::default() }),
        Event::WorkspaceParked {},
        Event::WorkspaceReaped {},
        Event::WorkspaceResumeRequested {},
        Event::WorkspaceRequestFailed { problem: problem() },
        Event::WorkspaceUndone { record: 3 },
        Event::WorkspaceExpired { record: 3 },
        Event::WorkspaceFolderChanged { missing: true },
        Event::WorkspaceAttributed { parent: Some(WorkspaceId::new("a", "b")), agent: None },
        Event::ChangesParkRequested { label: word() },
        Event::ChangesParked { commit: Some(word()) },
        Event::ChangesUnparkRequested {},
        Event::ChangesUnparked {},
        Event::CheckpointRestoreRequested { revision: Revision::Checkpoint(2) },
        Event::CheckpointRestored { revision: Revision::BeforeRestore(300) },
        Event::CheckpointRecorded {
            checkpoint: Checkpoint { number: 1, commit: word(), tree: word(), previous: None },
            turn_of: Some(session),
            prompt_text: word().into(),
        },
        Event::SessionRequested {
            program: Program::Agent { agent: word(), tier, profile: Some(word()) },
            placement: Placement::Below(session),
        },
        Event::SessionResumed {},
        Event::SessionConversationLost {},
        Event::SessionSpawned { run: 1, pid: 2, holder_pid: 3, agent_home: Some(path()) },
        Event::SessionStateChanged(Activity::own(AgentState::Waiting, "a question")),
        Event::SessionConversationChanged(Conversation { id: word(), transcript: Some(path()) }),
        Event::SessionModelChanged { model: word(), effort: Some(word()) },
        Event::SessionBackgroundChanged { jobs: 2 },
        Event::SessionLimitHit(Limit {
            kind: LimitKind::Credit,
            message: word().into(),
            resets_at: Some(Timestamp(-1)),
            resumes_itself: true,
        }),
        Event::SessionLimitEnded {},
        Event::SessionErrorReported { message: word().into() },
        Event::SessionStopRequested { close: true },
        Event::SessionRestartRequested { profile: Some(word()) },
        Event::SessionExited { ending: Ending::Crashed, exit_code: Some(-1), exit_signal: Some(9) },
        Event::SessionFailed { ending: Ending::Lost, problem: problem() },
        Event::SessionClosed {},
        Event::PromptQueued {
            prompt,
            text: word().into(),
            kind: PromptKind::Relayed,
            snippet: Some(word()),
        },
        Event::PromptHeld { prompt, reason: HoldReason::Draft },
        Event::PromptReleased { prompt },
        Event::PromptDispatched { prompt, mark: Some(u64::MAX) },
        Event::PromptWritten { prompt },
        Event::PromptSubmitted { prompt, source: Source::Hook, finished: true },
        Event::PromptAnswered { prompt },
        Event::PromptInterrupted { prompt, reason: word() },
        Event::PromptUnconfirmed { prompt, reason: word() },
        Event::PromptFailed { prompt, reason: word() },
        Event::PromptCancelled { prompt, reason: word() },
        Event::SessionRoleChanged { role: Some(Role::Reviewer) },
        Event::WorkerStarted { task: task(), epic: task() },
        Event::BlockerReported {
            on: Blocked::Task(task()),
            kind: BlockerKind::Access,
            reason: word().into(),
        },
        Event::BlockerCleared { on: Blocked::Workspace(WorkspaceId::new("a", "b")) },
        Event::NotePosted {
            note: NoteId(4),
            scope: NoteScope::Session(session),
            tags: vec![word()],
            text: word().into(),
        },
        Event::NoteRemoved { note: NoteId(4) },
        Event::NoticeSent { prompt },
        Event::QuestionAsked {
            question: QuestionId(5),
            text: word().into(),
            prompt,
            deadline: Timestamp(9),
            awaited_until: Some(Timestamp(8)),
        },
        Event::QuestionAnswered { question: QuestionId(5), text: word().into(), prompt: None },
        Event::QuestionTimedOut { question: QuestionId(5), prompt: Some(prompt) },
        Event::QuestionFailed { question: QuestionId(5), reason: word(), prompt: None },
        Event::HandoffSent { from_workspace: WorkspaceId::new("a", "b"), from: session, prompt },
        Event::GithubReached { host: word(), login: word(), lists: vec![word()] },
        Event::GithubStalled { host: word(), problem: problem(), paused_until: Some(Timestamp(1)) },
        Event::TaskFound {
            task: task(),
            identity: Default::default(),
            title: word().into(),
            state: TaskState::Open,
            updated_at: Timestamp(1),
            backlog: true,
        },
        Event::TaskRenamed { task: task(), to: task() },
        Event::TaskRetitled { task: task(), title: word().into() },
        Event::TaskStateChanged { task: task(), state: TaskState::Merged },
        Event::TaskLabelChanged {
            task: task(),
            label: word(),
            added: true,
            added_by: Some(word()),
        },
        Event::TaskAssigneesChanged { task: task(), assignees: vec![word()] },
        Event::TaskPosted {
            task: task(),
            post: Post { text: word().into(), ..Post::default() },
            backlog: true,
        },
        Event::TaskPostRemoved { task: task(), post: word() },
        Event::TaskLinksChanged { task: task(), links: Default::default() },
        Event::TaskBranchesChanged { task: task(), branches: Default::default() },
        Event::TaskChecksChanged { task: task(), checks: Default::default() },
        Event::TaskMergeabilityChanged { task: task(), mergeability: Default::default() },
        Event::TaskReviewChanged { task: task(), review: Default::default() },
        Event::TaskStaleChanged { task: task(), stale: true },
        Event::TaskWatched { task: task(), watched: true },
        Event::TaskRead { task: task(), posts: vec![word()] },
        Event::TaskSnoozed { task: task(), until: Some(Timestamp(1)) },
        Event::TaskDropped { task: task(), gone: true },
        Event::TaskWriteRequested {
            task: task(),
            action: WriteAction::Comment { text: word().into(), thread: None },
        },
        Event::TaskWriteSent { task: task(), write: 300 },
        Event::TaskWriteDone { task: task(), write: 300, created: Some(task()) },
        Event::TaskWriteFailed { task: task(), write: 300, problem: problem() },
        Event::WorkspaceLinked { task: task() },
        Event::WorkspaceFetched { start: word(), base: word() },
        Event::TaskJoined { task: task(), pull_request: task() },
        Event::TaskParted { task: task() },
        Event::MentionAccepted { task: task(), post: word(), author: word() },
        Event::MentionIgnored { task: task(), post: word(), reason: word() },
        Event::WorkRouted(work::Routing {
            agent: word(),
            tier: None,
            reason: word(),
            warnings: vec![word()],
        }),
        Event::WorkAssigned {
            task: task(),
            brief: work::BriefKind::Ci,
            trigger: Some(work::Trigger::Mention(word())),
            unattended: true,
        },
        Event::WorkRefused {
            task: task(),
            trigger: work::Trigger::Policy(work::Policy::FixCi),
            problem: problem(),
        },
        Event::PolicyChanged {
            task: task(),
            policy: work::Policy::FixCi,
            switch: work::Switch::On,
        },
        Event::ConversationAppeared(muster_events::Outside {
            agent: word(),
            conversation: word(),
            profile: Some(word()),
            cwd: Some(path()),
            state: AgentState::Working,
            since: Timestamp(5),
        }),
        Event::ConversationStateChanged {
            agent: word(),
            conversation: word(),
            state: AgentState::Idle,
        },
        Event::UsageRecorded {
            agent: word(),
            conversation: word(),
            turn: muster_events::TurnUsage {
                id: word(),
                at: Timestamp(5),
                model: Some(word()),
                tokens: muster_events::Tokens {
                    input: 1,
                    output: 2,
                    cache_read: 3,
                    cache_write: u64::MAX,
                },
            },
        },
        Event::LogTextForgotten { texts: 2, records: vec![1, 300] },
        Event::LogArchived { through: 300 },
        Event::LogImported {},
        Event::LogRecovered { lost: 1, session_count: 2, prompt_count: 3 },
        Event::LogRecordLost {},
        Event::SessionRecovered {
            program: Program::Shell,
            created_at: Timestamp(5),
            run: 1,
            pid: 2,
            holder_pid: 3,
            agent_home: Some(path()),
        },
        Event::WorkspaceRecovered { created_at: Timestamp(5) },
    ]
}

#[test]
fn every_kind_of_event_comes_back() {
    let samples = samples();
    for (position, event) in samples.iter().enumerate() {
        assert_eq!(usize::from(encoding::encode(event).unwrap()[0]), position, "{event:?}");
    }
    let beyond = Event::deserialize(U32Deserializer::<ValueError>::new(u32::MAX)).unwrap_err();
    let count = format!("i < {}", samples.len());
    assert!(beyond.to_string().ends_with(&count), "a variant has no sample: {beyond}");

    let records = samples.into_iter().zip(1..).map(|(event, seq)| Record {
        by: Some(SessionId(1)),
        workspace: Some(WorkspaceId::new("api", "fix")),
        ..record(seq, event)
    });
    let records: Vec<_> = records.collect();
    let (_folder, store) = store_with(&records);
    store.reopen().unwrap();
    assert_eq!(read_all(&store), records);
}

fn three_prompts() -> (TempDir, Store) {
    store_with(&[prompt(1, "secret"), prompt(2, "secret"), prompt(3, &"long ".repeat(3000))])
}

fn edit(store: &Store, seq: Seq, change: impl FnOnce(&mut Stored)) {
    let mut stored = Stored::load(&tree(store), seq).unwrap();
    change(&mut stored);
    tree(store).insert(record_key(seq), encoding::encode(&stored).unwrap()).unwrap();
}

fn inline(bytes: &mut Bytes) -> &mut Vec<u8> {
    let Bytes::Inline(bytes) = bytes else { panic!("it is in pieces") };
    bytes
}

#[test]
fn an_erased_text_leaves_the_chain_whole() {
    let (_folder, store) = three_prompts();
    let digest = |seq| Stored::load(&tree(&store), seq).unwrap().text.unwrap().digest;
    assert_ne!(digest(1), digest(2), "equal texts have different salts");
    edit(&store, 2, |stored| stored.text.as_mut().unwrap().words = Words::Erased);
    let value = tree(&store).get(record_key(2)).unwrap().unwrap();
    assert!(!String::from_utf8_lossy(&value).contains("secret"));
    assert_eq!(store.get(2).unwrap(), Some(prompt(2, "")));
    assert_eq!(store.verify(|_| {}).unwrap(), 3);
}

#[test]
fn tampering_that_sled_accepts_is_found() {
    fn check(expected: &str, tamper: impl FnOnce(&Store, sled::Tree)) {
        let (_folder, store) = three_prompts();
        tamper(&store, tree(&store));
        let error = store.verify(|_| {}).unwrap_err();
        assert!(matches!(error, Error::Damaged { .. }), "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
    check("record 2 breaks the hash chain", |store, _| {
        edit(store, 2, |stored| inline(&mut stored.body)[1] ^= 1);
    });
    check("record 2 breaks the hash chain", |store, _| edit(store, 2, |it| it.text = None));
    check("record 2 has a text that fails its digest", |store, _| {
        edit(store, 2, |stored| {
            if let Words::Kept { bytes, .. } = &mut stored.text.as_mut().unwrap().words {
                inline(bytes)[0] ^= 1;
            }
        });
    });
    check("record 2 is missing", |_, tree| drop(tree.remove(record_key(2)).unwrap()));
    check("record 3 lacks one of its pieces", |_, tree| {
        tree.remove(piece_key(3, Part::Text, 1)).unwrap();
    });
    check("record 2 is garbled", |_, tree| {
        let enormous_length = [[0; 33].as_slice(), &[253], &[0x7f; 8]].concat();
        tree.insert(record_key(2), enormous_length).unwrap();
    });
    check("an index is wrong", |_, tree| {
        tree.remove(tree.scan_prefix(index::PREFIX).keys().next().unwrap().unwrap()).unwrap();
    });
    check("no record explains", |_, tree| {
        tree.insert([index::PREFIX, b"k", &2u64.to_be_bytes()].concat(), "").unwrap();
    });
}

#[test]
fn what_a_newer_build_wrote_is_refused_with_a_hint_to_update() {
    let held = Event::PromptHeld { prompt: PromptId(1), reason: HoldReason::Busy };
    // The body ends with the event's variant, the prompt and the reason's variant.
    for from_end in [3, 1] {
        let (_folder, store) = store_with(&[record(1, held.clone())]);
        edit(&store, 1, |stored| {
            let body = inline(&mut stored.body);
            *body.iter_mut().nth_back(from_end - 1).unwrap() = 250;
            stored.hash = encoding::chain(&encoding::CHAIN_START, body, None);
        });
        for error in [store.get(1).unwrap_err(), store.reopen().unwrap_err()] {
            assert!(matches!(error, Error::Newer { .. }), "{error}");
            assert!(error.hint().unwrap().contains("Update muster"));
        }
    }
}

#[test]
fn a_time_beyond_the_calendar_has_the_same_hash_after_an_export() {
    let task = TaskId::new("github.com", "a/b", 1);
    let hash = |event| crate::Link::new(record(1, event), None, &[0; 32]).unwrap().hash;
    for time in [i64::MIN, i64::MAX] {
        let event = Event::TaskSnoozed { task: task.clone(), until: Some(Timestamp(time)) };
        let exported = muster_events::PublicRecord::from(&record(1, event.clone()));
        assert_eq!(hash(exported.event().unwrap()), hash(event));
    }
}

#[test]
fn a_newer_kind_of_event_is_refused_at_once_wherever_it_lies_in_the_log() {
    let (_folder, store) = store_with(&[prompt(1, "first"), record(2, Event::LogImported {})]);
    store.append(&[prompt(3, "third"), prompt(4, "last")]).unwrap();
    let before = store.hash_at(1).unwrap();
    edit(&store, 2, |stored| {
        let body = inline(&mut stored.body);
        *body.last_mut().unwrap() = 250;
        stored.hash = encoding::chain(&before, body, None);
    });
    let error = store.reopen().unwrap_err();
    assert!(matches!(error, Error::Newer { .. }), "{error}");
}
