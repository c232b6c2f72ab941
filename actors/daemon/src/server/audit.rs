//! Requests about the log itself: verify, export, forget and archive.
//!
//! The long part of each runs beside the journal, which pauses only to swap the files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use muster_events::audit::{Archived, Forgotten, Unwanted};
use muster_events::protocol::{Reply, Since, Verified};
use muster_events::{Problem, Seq};
use muster_home::Home;
use muster_replay::{Archiving, Exporter, Forgetting, Search};
use muster_terminal::Trace;

use super::streams::with_progress;
use crate::faults;
use crate::shared::{Shared, now};
use crate::wire::Wire;

const SEARCH_CHUNK_BYTES: u64 = 1 << 20;

pub(super) async fn verify(
    shared: &Arc<Shared>,
    wire: &mut Wire,
) -> io::Result<Result<Verified, Problem>> {
    with_progress(shared, wire, |shared, progress| {
        let log = shared.journal.log();
        let _steady = log.hold_steady();
        Ok(muster_replay::verify(&log.store, &log.snapshots, progress)?)
    })
    .await
}

pub(super) async fn export(shared: &Arc<Shared>, wire: &mut Wire, redact: bool) -> io::Result<()> {
    let through = shared.journal.state().seq;
    let start =
        move |shared: &Shared| Exporter::start(&shared.journal.log().store, through, redact);
    let mut next = shared.blocking(start).await;
    loop {
        let (mut exporter, lines) = match next {
            Ok(next) => next,
            Err(error) => return wire.write(&Reply::Problem(error.into())).await,
        };
        let (done, total) = (exporter.done, exporter.total);
        wire.write(&Reply::Export { lines, done, total }).await?;
        if done == total {
            return Ok(());
        }
        let page = move |shared: &Shared| {
            exporter.page(&shared.journal.log().store).map(|lines| (exporter, lines))
        };
        next = shared.blocking(page).await;
    }
}

pub(super) async fn archive(
    shared: &Arc<Shared>,
    wire: &mut Wire,
    before: Since,
) -> io::Result<Result<Archived, Problem>> {
    with_progress(shared, wire, move |shared, progress| {
        let log = shared.journal.log();
        let _steady = log.hold_steady();
        let Some(archiving) = Archiving::prepare(&log.store, &log.snapshots, before, progress)?
        else {
            return Ok(Archived { through: log.store.archived().seq, ..Archived::default() });
        };
        let archived = archiving.archived.clone();
        faults::reach("log.before_swap");
        shared
            .journal
            .rewrite(|log, state| Ok((archiving.commit(&log.store, state, now())?, ())))?;
        faults::reach("log.after_swap");
        // Those of archived records are of no more use.
        log.snapshots.retain(&log.store, |_| true)?;
        Ok(archived)
    })
    .await
}

pub(super) async fn forget(
    shared: &Arc<Shared>,
    wire: &mut Wire,
    unwanted: Unwanted,
    dry_run: bool,
) -> io::Result<Result<Forgotten, Problem>> {
    with_progress(shared, wire, move |shared, progress| {
        let (log, terminals) = (shared.journal.log(), shared.home.terminals_dir());
        let _steady = log.hold_steady();
        let mut search = Search::new(&log.store, &shared.journal.state(), &unwanted, progress)?;
        let text = search.text().map(str::to_owned);
        let traces = Trace::find(&terminals, text.as_deref(), &search.sessions);
        search.found.terminals = traces.iter().map(|trace| trace.session).collect();
        search.found.remains.sessions =
            traces.iter().filter(|trace| trace.is_live).map(|trace| trace.session).collect();
        if dry_run {
            return Ok(search.found);
        }
        // These go first, because after a crash it is the log that tells which sessions had it.
        traces.iter().try_for_each(Trace::erase).map_err(|error| {
            Problem::new(format!("Cannot delete recordings in {}", terminals.display()))
                .because(error)
                .hint("Check that the folder is yours, and try again.")
        })?;
        let mut forgotten = match search.found.texts {
            0 => search.found,
            _ => erase_from_log(shared, search, progress)?,
        };
        if let Some(text) = text {
            find_in(&shared.home, &shared.home.state_dir(), &text, &mut forgotten.remains.files);
        }
        Ok(forgotten)
    })
    .await
}

fn erase_from_log(
    shared: &Shared,
    search: Search,
    progress: &dyn Fn(Seq),
) -> Result<Forgotten, Problem> {
    let log = shared.journal.log();
    let (needle, sessions) = (search.needle.clone(), search.sessions.clone());
    let forgetting = Forgetting::prepare(&log.store, search, progress)?;
    faults::reach("log.before_swap");
    let (forgotten, deleted) = shared.journal.rewrite(|log, state| {
        let (state, forgotten, deleted) =
            forgetting.commit(&log.store, &log.snapshots, state, now())?;
        log.silenced().add(needle, sessions);
        Ok((state, (forgotten, deleted)))
    })?;
    faults::reach("log.after_swap");
    for seq in deleted {
        // They are only a cache, and the text is gone either way.
        let _ = muster_replay::state_at(&log.store, &log.snapshots, seq)
            .map(|state| log.snapshots.save(&log.store, &state));
    }
    Ok(forgotten)
}

/// Leaves out the user's own work, and follows no link.
fn find_in(home: &Home, folder: &Path, text: &str, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        match entry.file_type() {
            _ if path == home.worktrees_dir() || path == home.sandboxes_dir() => {}
            Ok(kind) if kind.is_dir() => find_in(home, &path, text, found),
            Ok(kind) if kind.is_file() && holds(&path, text).unwrap_or(false) => found.push(path),
            _ => {}
        }
    }
}

/// As it is, or as JSON would write it.
fn holds(path: &Path, text: &str) -> io::Result<bool> {
    let quoted = serde_json::to_vec(text)?;
    let forms = [text.as_bytes(), &quoted[1..quoted.len() - 1]];
    let (mut file, mut recent) = (File::open(path)?, Vec::new());
    while (&mut file).take(SEARCH_CHUNK_BYTES).read_to_end(&mut recent)? > 0 {
        if forms.iter().any(|form| memchr::memmem::find(&recent, form).is_some()) {
            return Ok(true);
        }
        recent.drain(..recent.len().saturating_sub(quoted.len()));
    }
    Ok(false)
}
