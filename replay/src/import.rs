//! Makes a log of an export: a temporary one to look at, or one that a home goes on with.
//!
//! The file is read to its end into a new database first, so a bad one changes nothing.

use std::io::Read;
use std::path::Path;

use muster_events::task::GithubOutcome;
use muster_events::{
    Command, Ending, Event, Input, Outcome, Phase, Problem, Seq, SessionId, SessionOutcome, State,
    Timestamp, WorkspaceState,
};
use muster_store::{Archives, Draft, Snapshots, Store};
use serde::Serialize;
use tempfile::TempDir;

use crate::appender::Appender;
use crate::file::FileReader;
use crate::tail::Tail;
use crate::{Error, Reader};

/// An export or an archive, as a log of its own. Its files go when it is dropped.
pub struct OpenExport {
    pub store: Store,
    pub snapshots: Snapshots,
    /// The time of its last record.
    pub at: Timestamp,
    _folder: TempDir,
}

impl OpenExport {
    pub fn reader(&self) -> Reader<'_> {
        let Self { store, snapshots, at, .. } = self;
        Reader { store, snapshots, head: store.head(), now: *at }
    }
}

/// `progress` hears which record has been reached, and the last that there is.
pub fn open_export(path: &Path, progress: impl FnMut(Seq, Seq)) -> Result<OpenExport, Error> {
    let file = FileReader::open(path)?;
    let mut builder = tempfile::Builder::new();
    builder
        .prefix("muster-replay-")
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.tempdir().map_err(Error::during("make a temporary folder"))?;
    let neighbours = Archives::at(path.with_file_name("."));
    let (draft, state) = load(file, &folder.path().join("log"), &neighbours, progress)?;
    let snapshots = Snapshots::new(folder.path().join("snapshots"));
    snapshots.take_from(&draft.snapshots())?;
    Ok(OpenExport { store: draft.install()?, snapshots, at: state.at, _folder: folder })
}

/// A file that has been checked, and waits beside the log that it will replace.
pub struct Import {
    draft: Draft,
    imported: Imported,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Imported {
    pub records: u64,
    /// The file's last record.
    pub through: Seq,
    pub redacted: bool,
    /// Running or starting when the file was made, and now stopped.
    pub stopped: Vec<SessionId>,
}

impl Import {
    /// `name` is what errors call the source.
    pub fn read(
        source: impl Read,
        name: String,
        log_dir: &Path,
        now: Timestamp,
        progress: impl FnMut(Seq, Seq),
    ) -> Result<Self, Problem> {
        let file = FileReader::new(source, name)?;
        let (through, redacted) = (file.through, file.redacted);
        let (draft, state) = load(file, log_dir, &Archives::of(log_dir), progress)?;
        let mut tail = Tail::new(state, now, Event::LogImported {});
        let stopped = end_unfinished(&mut tail)?;
        let state = tail.append_to(draft.store())?;
        draft.snapshots().save(draft.store(), &state)?;
        let records = through - draft.store().archived().seq;
        Ok(Self { draft, imported: Imported { records, through, redacted, stopped } })
    }

    /// Refuses unless every record of the present log [is replaceable](is_replaceable). No daemon
    /// may be running.
    pub fn install(self, log_dir: &Path, snapshots: &Snapshots) -> Result<Imported, Problem> {
        let store = Store::open(log_dir)?;
        store.verify(|records| {
            records.iter().try_for_each(|record| is_replaceable(Some(&record.event)))
        })?;
        snapshots.take_from(&self.draft.snapshots())?;
        store.replace_with(self.draft)?;
        Ok(self.imported)
    }
}

/// Only what a daemon logs when nobody has used it may be replaced. `None` is of an unknown type.
pub fn is_replaceable(event: Option<&Event>) -> Result<(), Problem> {
    match event {
        Some(Event::DaemonStarted { .. } | Event::SettingsChanged(_)) => Ok(()),
        // A daemon polls by itself, and GitHub can say it all again.
        Some(event) if event.is_from_polling() => Ok(()),
        _ => Err(Problem::new("Cannot import into a home that has a history of its own").hint(
            "Set MUSTER_HOME to a new folder and import there, or only look at the file with \
             `muster replay --from FILE`.",
        )),
    }
}

fn load(
    file: FileReader<impl Read>,
    log_dir: &Path,
    archives: &Archives,
    mut progress: impl FnMut(Seq, Seq),
) -> Result<(Draft, State), Error> {
    let (beginning, state) =
        file.beginning.as_ref().map(|it| it.renewed(archives)).transpose()?.unzip();
    let draft = Draft::start(log_dir, beginning.map(|it| it.to_base()).transpose()?.as_ref())?;
    let (mut state, snapshots, through) =
        (state.unwrap_or_default(), draft.snapshots(), file.through);
    let mut appender = Appender::new(draft.store());
    for link in file {
        appender.push_replaying(link?, &mut state, &snapshots)?;
        if state.seq % Snapshots::INTERVAL == 0 {
            progress(state.seq, through);
        }
    }
    appender.flush()?;
    Ok((draft, state))
}

/// The file's intents were meant for another home, which may be carrying them out, and its pids
/// are of other processes here. So a daemon must find nothing to start, write, stop or attend.
fn end_unfinished(tail: &mut Tail) -> Result<Vec<SessionId>, Problem> {
    let mut stopped = Vec::new();
    for (id, session) in tail.state.sessions.clone() {
        let has_ended = matches!(session.phase, Phase::Ended(_));
        if !has_ended || !session.queue.is_empty() {
            tail.command(Command::Stop { session: id, close: false })?;
        }
        if !has_ended {
            let problem = Problem::new("it ran in the home that the log was exported from");
            let outcome = SessionOutcome::Failed { ending: Ending::Lost, problem };
            tail.decide(Input::Outcome(Outcome::Session {
                session: id,
                run: session.run,
                outcome,
            }))?;
            stopped.push(id);
        }
    }
    for (id, workspace) in tail.state.workspaces.clone() {
        if workspace.state == WorkspaceState::Creating {
            let made = Err(Problem::new("it was still being made when the log was exported"));
            tail.decide(Input::Outcome(Outcome::Workspace { workspace: id, made }))?;
        } else if let Some(errand) = &workspace.life.errand {
            let problem = Problem::new("it was still under way when the log was exported");
            let outcome = muster_events::LifeOutcome::Done(errand.intent, Err(problem));
            tail.decide(Input::Outcome(Outcome::Life { workspace: id, outcome }))?;
        }
    }
    for (task, write) in tail.state.inbox.clone().unfinished_writes() {
        let result = Err(Problem::new("it was still under way when the log was exported"));
        let outcome = GithubOutcome::Written { task: task.id.clone(), write: write.id, result };
        tail.decide(Input::Outcome(Outcome::Github(outcome)))?;
    }
    Ok(stopped)
}
