//! Rebuilds a damaged or lost log from what is readable, the newest snapshot and the world.
//!
//! The damaged files are kept, and the new log replaces them in one step. Every record keeps its
//! number: one that is lost has a stand-in, and the chain is made anew from there.

mod reconcile;
mod survivors;
mod world;

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use muster_events::{Problem, PromptId, Seq, SessionId, State, Timestamp, WorkspaceId};
use muster_store::{Archives, Salvage, Snapshots, Store};
use serde::Serialize;

use self::survivors::Survivors;
pub use self::world::{FoundRun, FoundWorkspace, RunNote, World};
use crate::{Error, is_replaceable, state_at};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Recovered {
    /// What was wrong. `None` if nothing was, and nothing has been changed.
    pub damage: Option<String>,
    /// Where the old files are.
    pub kept: Option<PathBuf>,
    /// How many records could be read.
    pub records: u64,
    /// The first and the last of each run of lost records.
    pub lost: Vec<(Seq, Seq)>,
    /// Records that could be read, but not their text.
    pub lost_texts: Vec<Seq>,
    /// Nothing rules out that there were records after this one.
    pub unknown_after: Option<Seq>,
    /// The snapshot that made up for what was lost before it. The log now begins there.
    pub snapshot: Option<Seq>,
    /// Unknown to the records that were left, and found again.
    pub workspaces: Vec<WorkspaceId>,
    pub sessions: Vec<SessionId>,
    /// They may or may not have been written, and never will be again.
    pub unconfirmed: Vec<PromptId>,
    /// Processes that still run, but whose session's id another session now has.
    pub strays: Vec<u32>,
}

/// No daemon may be running. `kept` is a folder to make for the old files. `progress` hears which
/// record has been reached, and the last that there is.
pub fn recover(
    log_dir: &Path,
    snapshots: &Snapshots,
    world: &World,
    kept: &Path,
    now: Timestamp,
    mut progress: impl FnMut(Seq, Seq),
) -> Result<Recovered, Problem> {
    let (damage, salvage, is_end_doubtful) = match examine(log_dir, snapshots, world, &mut progress)
    {
        Ok(Health::Sound { strays }) => return Ok(Recovered { strays, ..Recovered::default() }),
        Ok(Health::Blank) => {
            ("it is missing, or has been started anew".into(), Salvage::default(), true)
        }
        Ok(Health::Behind { has_missed_runs }) => {
            let damage = "it lacks workspaces or sessions that exist".to_owned();
            (damage, Salvage::scan(log_dir)?, has_missed_runs)
        }
        Err(Error::Store(muster_store::Error::Damaged { damage, .. })) => {
            let salvage = Salvage::scan(log_dir)?;
            // A power cut can leave the note of the last record behind, but no holder survives one.
            let is_note_sure =
                salvage.acknowledged.is_some() && world.runs.iter().any(|it| it.is_live);
            (damage, salvage, !is_note_sure)
        }
        Err(error) => return Err(error.into()),
    };
    let survivors = Survivors::survey(&salvage, snapshots, &Archives::of(log_dir), &mut progress)?;
    let scratch = keep(log_dir, snapshots.folder(), kept)
        .and_then(|()| tempfile::tempdir_in(kept))
        .map_err(Error::during(format!("keep the old files in {}", kept.display())))?;

    // The old snapshots stay as they are until the swap, for another try after a crash.
    let new_snapshots = Snapshots::new(scratch.path());
    let (draft, replayed) = survivors.rebuild(log_dir, &new_snapshots, &mut progress)?;
    let mut recovered = Recovered {
        damage: Some(damage),
        kept: Some(kept.to_owned()),
        unknown_after: is_end_doubtful.then_some(replayed.state.seq),
        ..survivors.account()
    };
    let has_note = salvage.acknowledged.is_some();
    let tail = reconcile::reconcile(replayed, world, has_note, now, &mut recovered);
    let state = tail.append_to(draft.store())?;
    let store = draft.install()?;
    snapshots.retain(&store, |_| false)?;
    snapshots.take_from(&new_snapshots)?;
    snapshots.save(&store, &state)?;
    Ok(recovered)
}

enum Health {
    Sound {
        strays: Vec<u32>,
    },
    /// Nobody has used it, yet there are signs of an earlier log.
    Blank,
    /// Intact, but it does not know all that is there, as after restoring a backup.
    Behind {
        has_missed_runs: bool,
    },
}

fn examine(
    log_dir: &Path,
    snapshots: &Snapshots,
    world: &World,
    progress: &mut impl FnMut(Seq, Seq),
) -> Result<Health, Error> {
    let has_missed_runs = |state: &State| world.runs.iter().any(|run| run.is_missing_from(state));
    let is_behind = |state: &State| {
        let mut workspaces = world.workspaces.iter().chain(world.parked.iter().map(|(it, _)| it));
        has_missed_runs(state) || workspaces.any(|it| it.is_missing_from(state))
    };
    let had_a_past = |head| {
        snapshots.numbers().last().is_some_and(|&seq| seq > head)
            || !Archives::of(log_dir).files().is_empty()
    };
    if !log_dir.exists() && (is_behind(&State::default()) || had_a_past(0)) {
        // Opening it would start an empty log, which a daemon would take up after a crash here.
        Store::mark_lost(log_dir)?;
        return Ok(Health::Blank);
    }
    let (store, mut is_blank) = (Store::open(log_dir)?, true);
    store.verify(|records| {
        is_blank &= records.iter().all(|record| is_replaceable(Some(&record.event)).is_ok());
        records.last().inspect(|last| progress(last.seq, store.head()));
        Ok::<_, Error>(())
    })?;
    let state = state_at(&store, snapshots, store.head())?;
    Ok(match (is_blank, is_behind(&state)) {
        (true, is_behind) if is_behind || had_a_past(store.head()) => Health::Blank,
        (_, true) => Health::Behind { has_missed_runs: has_missed_runs(&state) },
        (_, false) => Health::Sound { strays: world.strays(&state) },
    })
}

/// Links take no room, and the swap only ever unlinks the old files.
fn keep(log_dir: &Path, snapshots_dir: &Path, kept: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(kept)?;
    for (from, name) in [(log_dir, "log"), (snapshots_dir, "snapshots")] {
        let to = kept.join(name);
        DirBuilder::new().mode(0o700).create(&to)?;
        for entry in fs::read_dir(from).into_iter().flatten() {
            let entry = entry?;
            let (file, copy) = (entry.path(), to.join(entry.file_name()));
            if entry.file_type()?.is_file() && entry.file_name() != "ballast" {
                fs::hard_link(&file, &copy).or_else(|_| {
                    fs::copy(&file, &copy)?;
                    fs::File::open(&copy)?.sync_all()
                })?;
            }
        }
        fs::File::open(&to)?.sync_all()?;
    }
    kept.ancestors().take(2).try_for_each(|folder| fs::File::open(folder)?.sync_all())
}
