//! Chooses what to delete, and deletes it.
//!
//! It looks only in the state folder, and never at the log, so no work or prompt can be chosen.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use muster_events::limits::{
    CACHE_AGE_MAX, CACHE_BYTES_MAX, METERED_BYTES_MAX, OBSERVED_WINDOW, PICTURE_AGE_MAX,
    RECORDINGS_TOTAL_BYTES_MAX,
};
use muster_events::{Problem, Timestamp, View};
use muster_home::Home;

use crate::files::{Found, below, oldest_first};
use crate::{Kind, Sizes};

/// The daemon starts from the newest, and a recovery may need the one before.
const SNAPSHOTS_KEPT: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Only what is past its cap.
    Caps,
    /// The caches too. If all that frees less than this, then also the older diagnostic log,
    /// snapshots and recordings, in that order and oldest first, until it does.
    Room { bytes: u64 },
}

#[derive(Debug, Default)]
pub struct Plan(Vec<Doomed>);

#[derive(Debug)]
struct Doomed {
    kind: Kind,
    path: PathBuf,
    bytes: u64,
}

impl Plan {
    /// Without the `fleet`, whatever a session or a waiting prompt might need stays.
    pub fn new(home: &Home, fleet: Option<&View>, reach: Reach, now: SystemTime) -> Self {
        let mut plan = Self::default();
        let age = |file: &Found| now.duration_since(file.modified()).unwrap_or_default();

        let folder = home.terminals_dir();
        let present: Option<Vec<_>> =
            fleet.map(|it| it.sessions.values().map(|it| folder.join(&it.terminal)).collect());
        let terminals = muster_terminal::expendable(&folder, present.as_deref(), now);
        for path in terminals.folders {
            let bytes = below(&path).map(|file| file.bytes()).sum();
            plan.0.push(Doomed { kind: Kind::Terminals, path, bytes });
        }
        let mut recordings = terminals.recordings.iter().flat_map(|path| below(path));
        let excess = terminals.recorded_bytes.saturating_sub(RECORDINGS_TOTAL_BYTES_MAX);
        plan.shed(Kind::Recordings, &mut recordings, excess);

        let metered = oldest_first(&home.metered_dir());
        let excess = length(&metered).saturating_sub(METERED_BYTES_MAX);
        plan.shed(Kind::Metered, &mut metered.into_iter(), excess);

        // All or none, since a database is several files.
        let caches = oldest_first(&home.cache_dir());
        let is_stale = caches.last().is_some_and(|newest| age(newest) > CACHE_AGE_MAX);
        if reach != Reach::Caps || is_stale || length(&caches) > CACHE_BYTES_MAX {
            plan.add(Kind::Caches, caches);
        }

        if let Some(fleet) = fleet {
            let kept_for = PICTURE_AGE_MAX + longest_wait(fleet, now.into());
            let pictures = oldest_first(&home.pictures_dir()).into_iter();
            plan.add(Kind::Pictures, pictures.filter(|it| age(it) > kept_for));
        }
        let reports = oldest_first(&home.reports_dir()).into_iter();
        plan.add(Kind::Other, reports.filter(|it| age(it) > OBSERVED_WINDOW));

        if let Reach::Room { bytes } = reach {
            let lacking = |plan: &Self| bytes.saturating_sub(plan.sizes().values().sum());
            let older_log = home.older_diagnostic_log();
            plan.shed(Kind::Diagnostics, &mut below(&older_log), lacking(&plan));
            plan.shed(Kind::Snapshots, &mut spare_snapshots(home).into_iter(), lacking(&plan));
            plan.shed(Kind::Recordings, &mut recordings, lacking(&plan));
        }
        plan
    }

    /// What it would reclaim.
    pub fn sizes(&self) -> Sizes {
        let mut sizes = Sizes::new();
        self.0.iter().for_each(|it| *sizes.entry(it.kind).or_default() += it.bytes);
        sizes
    }

    /// What it has reclaimed. A file that cannot be deleted stops no other.
    pub fn carry_out(mut self) -> (Sizes, Vec<Problem>) {
        let mut problems = Vec::new();
        self.0.retain(|Doomed { path, kind, .. }| {
            let is_folder = *kind == Kind::Terminals;
            let deleted = if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            let Err(error) = deleted else { return true };
            if error.kind() != ErrorKind::NotFound {
                let problem = Problem::new(format!("Cannot delete {}", path.display()));
                problems.push(problem.because(error).hint("Check that its folder is yours."));
            }
            false
        });
        (self.sizes(), problems)
    }

    fn add(&mut self, kind: Kind, files: impl IntoIterator<Item = Found>) {
        self.0.extend(files.into_iter().map(|it| Doomed {
            kind,
            bytes: it.bytes(),
            path: it.path,
        }));
    }

    /// Takes files from the front until they are `bytes` long together.
    fn shed(&mut self, kind: Kind, files: &mut impl Iterator<Item = Found>, mut bytes: u64) {
        while bytes > 0
            && let Some(file) = files.next()
        {
            bytes = bytes.saturating_sub(file.about.len());
            self.add(kind, [file]);
        }
    }
}

fn length(files: &[Found]) -> u64 {
    files.iter().map(|file| file.about.len()).sum()
}

/// Of the prompts that are not finished, and so may yet have their pictures looked at.
fn longest_wait(fleet: &View, now: Timestamp) -> Duration {
    let receipts = fleet.sessions.values().flat_map(|session| &session.prompts);
    receipts.filter(|it| !it.finished).map(|it| now.since(it.queued_at)).max().unwrap_or_default()
}

/// Their names begin with their records' numbers, all of one width. A draft's does not.
fn spare_snapshots(home: &Home) -> Vec<Found> {
    let is_numbered = |name: &str| name.starts_with(|first: char| first.is_ascii_digit());
    let mut files = oldest_first(&home.snapshots_dir());
    files.retain(|it| it.path.file_name().and_then(|name| name.to_str()).is_some_and(is_numbered));
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files.truncate(files.len().saturating_sub(SNAPSHOTS_KEPT));
    files
}
