//! Redaction, archives and forgetting agree with a replay, and a base outlasts a change to State.

use std::fs;

use muster_events::audit::Unwanted;
use muster_events::protocol::Since;
use muster_events::{
    Activity, AgentState, CommandKey, Conversation, Ending, Event, Limit, Origin, Placement,
    Problem, Program, PromptId, PromptKind, Purpose, Record, Seq, SessionId, Settings, Site,
    SiteKind, Source, State, Timestamp, WorkspaceId,
};
use muster_store::{Draft, Snapshots, Store};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::appender::catch_up;
use crate::base::{Beginning, SavedState};
use crate::{Archiving, Error, Exporter, Forgetting, Search, open_export, state_at, verify};

const SECRET: &str = "hunter2";

struct Log {
    store: Store,
    snapshots: Snapshots,
    home: TempDir,
}

/// Every string that a user or an agent can choose has the secret in it.
fn events() -> Vec<Event> {
    let word = || format!("a {SECRET} word");
    let path = || std::path::PathBuf::from(format!("/{SECRET}"));
    let problem = || Problem::new(word()).because(word()).hint(word());
    let program = || Program::Command { argv: vec![word()] };
    let site = Site {
        base_branch: Some(word()),
        kind: SiteKind::Worktree,
        path: path(),
        branch: Some(word()),
        base: Some(word()),
    };
    let (prompt, from_workspace) = (PromptId(1), WorkspaceId::new(SECRET, SECRET));
    vec![
        Event::SettingsChanged(Settings { recovery_prompt: word(), ..Settings::default() }),
        Event::RepositoryAdded { repository: SECRET.into(), path: path() },
        Event::RepositoryFolded { repository: SECRET.into(), folded: true },
        Event::WorkspaceRequested { site, purpose: Purpose::Work },
        Event::WorkspaceCreated { path: path(), branch: Some(word()) },
        Event::SessionRequested { program: program(), placement: Placement::Tab },
        Event::SessionSpawned { run: 1, pid: 2, holder_pid: 3, agent_home: Some(path()) },
        Event::SessionConversationChanged(Conversation { id: word(), transcript: Some(path()) }),
        Event::ActorRestarted { actor: format!("workspace {from_workspace}"), reason: word() },
        Event::PromptQueued {
            prompt,
            text: word().into(),
            kind: PromptKind::Own,
            snippet: Some(word()),
        },
        Event::HandoffSent { from_workspace, from: SessionId(1), prompt },
        Event::PromptSubmitted { prompt, source: Source::Hook, finished: false },
        Event::SessionStateChanged(Activity::own(AgentState::Waiting, &word())),
        Event::SessionErrorReported { message: word().into() },
        Event::SessionLimitHit(Limit { message: word().into(), ..Limit::default() }),
        Event::PromptInterrupted { prompt, reason: word() },
        Event::SessionFailed { ending: Ending::Lost, problem: problem() },
        Event::SessionRecovered {
            program: program(),
            created_at: Timestamp(6),
            run: 2,
            pid: 4,
            holder_pid: 5,
            agent_home: Some(path()),
        },
        Event::WorkspaceFailed { problem: problem() },
        Event::RepositoryRemoved { repository: SECRET.into() },
    ]
}

impl Log {
    fn new() -> Self {
        let home = TempDir::new().unwrap();
        let store = Store::open(&home.path().join("log")).unwrap();
        let records = events().into_iter().zip(1..).map(|(event, seq)| Record {
            seq,
            at: Timestamp(seq as i64),
            origin: Origin::User,
            by: None,
            cause: None,
            key: Some(CommandKey(format!("{SECRET} {seq}"))),
            ends_batch: true,
            workspace: (4..=19).contains(&seq).then(|| WorkspaceId::new(SECRET, SECRET)),
            session: (6..=18).contains(&seq).then_some(SessionId(1)),
            event,
        });
        store.append(&records.collect::<Vec<_>>()).unwrap();
        Self { store, snapshots: Snapshots::new(home.path().join("snapshots")), home }
    }

    fn state(&self, seq: Seq) -> Result<State, Error> {
        state_at(&self.store, &self.snapshots, seq)
    }

    fn present(&self) -> State {
        self.state(self.store.head()).unwrap()
    }

    fn archive(&self, before: Seq) {
        let archiving =
            Archiving::prepare(&self.store, &self.snapshots, Since::Seq(before), |_| {});
        let state = archiving.unwrap().unwrap().commit(&self.store, self.present(), Timestamp(99));
        assert_eq!(state.unwrap(), self.present());
    }

    fn export(&self, redact: bool) -> String {
        let (mut exporter, mut text) =
            Exporter::start(&self.store, self.store.head(), redact).unwrap();
        while exporter.done < exporter.total {
            text += &exporter.page(&self.store).unwrap();
        }
        text
    }

    fn open(&self, text: &str) -> Result<crate::OpenExport, Error> {
        let path = self.home.path().join("export.jsonl");
        fs::write(&path, text).unwrap();
        open_export(&path, |_, _| {})
    }

    /// As if another version of muster had saved it, in this shape.
    fn age_base(&self, state: Value) {
        let saved = SavedState::of_another_version(state);
        let base = Beginning { end: self.store.archived(), saved }.to_base().unwrap();
        let draft = Draft::start(self.store.folder(), Some(&base)).unwrap();
        catch_up(&self.store, draft.store(), |_| {}).unwrap();
        self.store.replace_with(draft).unwrap();
    }
}

#[test]
fn no_secret_survives_redaction_wherever_the_log_begins() {
    let log = Log::new();
    for before in [1, 13, 16, 18] {
        if before > 1 {
            log.archive(before);
        }
        let redacted = log.export(true);
        assert!(!redacted.contains(SECRET), "{redacted}");
        assert!(log.export(false).contains(SECRET) && redacted == log.export(true));
        let opened = log.open(&redacted).unwrap();
        for seq in before..=log.store.head() {
            let shape = |state: State| {
                let sessions = state.sessions.values().map(|it| {
                    (it.state(), it.queue.len(), state.workspaces.contains_key(&it.workspace))
                });
                (sessions.collect::<Vec<_>>(), state.workspaces.len(), state.repositories.len())
            };
            let replayed = state_at(&opened.store, &opened.snapshots, seq).unwrap();
            assert_eq!(shape(replayed), shape(log.state(seq).unwrap()), "at {seq}");
        }
    }
}

#[test]
fn an_opened_export_is_the_same_log_and_leaves_nothing_behind() {
    let log = Log::new();
    log.archive(8);
    let opened = log.open(&log.export(false)).unwrap();
    assert_eq!(opened.store.read_links(0, 99).unwrap(), log.store.read_links(0, 99).unwrap());
    assert_eq!(state_at(&opened.store, &opened.snapshots, 21).unwrap(), log.present());
    let folder = opened.store.folder().parent().unwrap().to_owned();
    drop(opened);
    assert!(!folder.exists());
}

#[test]
fn a_flawed_file_is_refused_at_its_line() {
    let log = Log::new();
    let whole = log.export(false);
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    for (text, expected) in [
        (String::new(), "line 1 of FILE: the file is empty"),
        (lines[1..].concat(), "line 1 of FILE: it is not the header of an exported log"),
        (lines[..20].concat(), "line 21 of FILE: the file ends without records 20 to 20"),
        (whole[..whole.len() - 9].to_owned(), "line 21 of FILE: it is cut short"),
        (whole.replace(lines[3], ""), "line 4 of FILE: it has record 4 where 3 belongs"),
        (whole.clone() + lines[20], "line 22 of FILE: record 20 should be the last"),
        (
            whole.replace("\"text\":\"a", "\"text\":\"b"),
            "line 11 of FILE: it does not match its hash",
        ),
        (whole.replace("repository.folded", "x.y"), "Line 4 of FILE was written by a newer muster"),
        (whole.replacen(":1,", ":2,", 1), "Line 1 of FILE was written by a newer muster"),
    ] {
        let error = log.open(&text).err().unwrap().to_string();
        let error = error.replace(log.home.path().join("export.jsonl").to_str().unwrap(), "FILE");
        assert!(error.contains(expected), "{error}");
    }
    log.archive(8);
    let error = log.open(&log.export(false).replacen("true", "false", 1)).err().unwrap();
    assert!(matches!(error, Error::BadLine { line: 1, .. }), "{error}");
}

#[test]
fn a_base_of_another_version_is_rebuilt_from_the_archives_or_else_read_as_it_is() {
    let log = Log::new();
    log.archive(8);
    log.archive(15);
    let (base, present) = (log.state(14).unwrap(), log.present());
    log.age_base(json!({"of": "another shape"}));
    assert_eq!(log.present(), present);
    verify(&log.store, &log.snapshots, |_| {}).unwrap();

    fs::remove_dir_all(log.store.archives().folder()).unwrap();
    assert!(matches!(log.state(15), Err(Error::BaseUnreadable { seq: 14, .. })));
    log.age_base(json!(base));
    assert_eq!(log.present(), present);
}

#[test]
fn forgetting_reaches_archives_base_and_snapshots_and_leaves_the_chain() {
    let log = Log::new();
    log.archive(12);
    log.archive(14);
    log.snapshots.save(&log.store, &log.state(15).unwrap()).unwrap();
    let hash = log.store.hash_at(22).unwrap();
    let search = Search::new(&log.store, &log.present(), &Unwanted::Prompt(PromptId(1)), |_| {});
    let forgetting = Forgetting::prepare(&log.store, search.unwrap(), |_| {}).unwrap();
    let (state, forgotten, deleted) =
        forgetting.commit(&log.store, &log.snapshots, log.present(), Timestamp(99)).unwrap();
    assert_eq!(
        (forgotten.records, forgotten.archives.len(), deleted),
        (vec![10, 13, 14, 15], 2, vec![15])
    );
    assert!(forgotten.remains.records.contains(&6), "a command line has it too");
    assert_eq!((log.present(), log.store.hash_at(22).unwrap()), (state.clone(), hash));
    assert_eq!(state.sessions[&SessionId(1)].finished[0].text.0, "");

    log.age_base(json!(null));
    assert_eq!(log.present(), state, "the archives lead to the same base");
}
