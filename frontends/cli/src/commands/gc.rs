//! `gc`: what muster's files take, and reclaiming it. It starts no daemon and logs nothing.

use std::time::{Duration, SystemTime};

use clap::Args;
use muster_client::limits::{
    BALLAST_BYTES, CACHE_AGE_MAX, CACHE_BYTES_MAX, CHECKPOINTS_MAX, CLOSED_TERMINAL_AGE_MAX,
    DIAGNOSTIC_LOG_BYTES_MAX, METERED_BYTES_MAX, PICTURE_AGE_MAX, REAPED_RETENTION,
    RECORDING_FREE_BYTES_MIN, RECORDINGS_TOTAL_BYTES_MAX, SNAPSHOTS_BYTES_MAX,
};
use muster_client::{Problem, View};
use muster_space::{Kind, Plan, Reach, free_bytes};
use serde::Serialize;

use crate::context::{self, Context};
use crate::output::{self, Tone, cell, size, toned};

/// A daemon that takes longer is done without.
const DAEMON_WAIT: Duration = Duration::from_secs(5);

/// Show the disk space that muster uses, and reclaim what is safe to
#[derive(Args)]
#[command(after_help = "\
It deletes the caches, and whatever is past its cap. On a disk that is nearly full it also deletes \
old snapshots and then the oldest recordings, until there is room to record again. It never deletes \
work, prompts or the log, and it needs neither the daemon nor any free space.

Examples:
  muster gc --dry-run      What takes the space, and what would go
  muster gc
  muster gc --all          Recordings and old snapshots too")]
pub struct Gc {
    /// Only report
    #[arg(long)]
    dry_run: bool,
    /// Also delete every finished recording and old snapshot, however much room there is
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct Report {
    dry_run: bool,
    /// These two are as it leaves them.
    bytes: u64,
    free_bytes: Option<u64>,
    /// In a dry run, what would be.
    reclaimed_bytes: u64,
    kinds: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    kind: Kind,
    #[serde(skip)]
    name: &'static str,
    /// `None` where it could not be measured.
    bytes: Option<u64>,
    reclaimed_bytes: u64,
    cap_bytes: Option<u64>,
    cap: String,
}

impl Gc {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let home = context.client.home();
        let lacking = free_bytes(home).map_or(0, |it| RECORDING_FREE_BYTES_MIN.saturating_sub(it));
        let reach = Reach::Room { bytes: if self.all { u64::MAX } else { lacking } };
        let known = fleet(context);
        let plan = Plan::new(home, known.as_ref(), reach, SystemTime::now());
        let (reclaimed, mut problems) =
            if self.dry_run { (plan.sizes(), Vec::new()) } else { plan.carry_out() };

        // The log may open now that there is room.
        let known = known.or_else(|| fleet(context).filter(|_| !self.dry_run));
        let measure = || muster_space::survey(home, known.as_ref(), &context::git());
        let survey = output::patiently("Measuring", measure);
        survey.problems.iter().for_each(output::warning);
        let is_partial = known.is_none() && home.log_dir().exists();
        if is_partial {
            output::warning(
                &"The log cannot be read now, so pictures and closed sessions' terminals stay, and \
                  what muster keeps inside repositories is not measured.",
            );
        }
        let row = |(kind, name, cap_bytes, rule): (Kind, _, Option<u64>, String)| Row {
            kind,
            name,
            bytes: Some(survey.sizes.get(&kind).copied().unwrap_or_default())
                .filter(|_| !(is_partial && kind == Kind::Checkpoints)),
            reclaimed_bytes: reclaimed.get(&kind).copied().unwrap_or_default(),
            cap_bytes,
            cap: cap_bytes.map(size).unwrap_or_default() + &rule,
        };
        let report = Report {
            dry_run: self.dry_run,
            bytes: survey.sizes.values().sum(),
            free_bytes: free_bytes(home),
            reclaimed_bytes: reclaimed.values().sum(),
            kinds: caps().map(row).into(),
        };
        match context.json {
            true => output::json(&report)?,
            false => report.show()?,
        }
        let last = problems.pop();
        problems.iter().for_each(output::warning);
        last.map_or(Ok(()), Err)
    }
}

/// Opening the log takes room, and would give up its ballast, so on a full disk it stays closed.
fn fleet(context: &Context) -> Option<View> {
    let home = context.client.home();
    let may_open = home.log_dir().exists() && free_bytes(home).is_none_or(|it| it > BALLAST_BYTES);
    let at_rest = || may_open.then(|| context::view_at_rest(home)?.ok())?;
    context.client.peek(DAEMON_WAIT).or_else(at_rest)
}

/// Each kind with its name, its cap in bytes, and what else bounds it.
fn caps() -> [(Kind, &'static str, Option<u64>, String); 16] {
    let days = |time: Duration| format!("{} days", time.as_secs() / (24 * 60 * 60));
    let sized = |kind, name, bytes| (kind, name, Some(bytes), String::new());
    let ruled = |kind, name, rule: &str| (kind, name, None, rule.to_owned());
    let (closed, reaped) = (days(CLOSED_TERMINAL_AGE_MAX), days(REAPED_RETENTION));
    [
        sized(Kind::Recordings, "recordings", RECORDINGS_TOTAL_BYTES_MAX),
        ruled(Kind::Terminals, "terminals", &format!("{closed} after closing")),
        sized(Kind::Snapshots, "snapshots", SNAPSHOTS_BYTES_MAX),
        (Kind::Caches, "caches", Some(CACHE_BYTES_MAX), format!(", {}", days(CACHE_AGE_MAX))),
        sized(Kind::Metered, "metered usage", METERED_BYTES_MAX),
        ruled(Kind::Pictures, "pictures", &days(PICTURE_AGE_MAX)),
        sized(Kind::Diagnostics, "diagnostics", 2 * DIAGNOSTIC_LOG_BYTES_MAX),
        ruled(Kind::Checkpoints, "checkpoints", &format!("{CHECKPOINTS_MAX} for each workspace")),
        ruled(Kind::SavedWork, "saved work", &format!("{reaped} after reaping")),
        ruled(Kind::Worktrees, "worktrees", "none; see `muster reap` and `close`"),
        ruled(Kind::Sandboxes, "sandboxes", "none; yours to delete"),
        ruled(Kind::Clones, "clones", "none; they hold your branches"),
        ruled(Kind::Log, "log", "none; see `muster log archive`"),
        ruled(Kind::Archives, "archives", "none; yours to move away"),
        ruled(Kind::DamagedLogs, "damaged logs", "none; yours to delete"),
        ruled(Kind::Other, "other", "-"),
    ]
}

impl Report {
    fn show(&self) -> Result<(), Problem> {
        let amount = |bytes: Option<u64>| {
            let tone = if bytes.is_some_and(|it| it > 0) { Tone::Plain } else { Tone::Faint };
            toned(format!("{:>10}", bytes.map_or("?".to_owned(), size)), tone)
        };
        let row = |it: &Row| {
            [cell(it.name), amount(it.bytes), amount(Some(it.reclaimed_bytes)), cell(&it.cap)]
        };
        let (heading, verb) = match self.dry_run {
            true => ("  WOULD GO", "Would reclaim"),
            false => (" RECLAIMED", "Reclaimed"),
        };
        output::table(
            ["KIND", "      SIZE", heading, "CAP"],
            self.kinds.iter().map(row).collect(),
        )?;
        let reclaimed = match self.reclaimed_bytes {
            0 => "Nothing to reclaim".to_owned(),
            bytes => format!("{verb} {}", size(bytes)),
        };
        let free = self.free_bytes.map(|it| format!(", and the disk has {} free", size(it)));
        let (used, free) = (size(self.bytes), free.unwrap_or_default());
        output::line(&format!("\n{reclaimed}. muster uses {used}{free}."))
    }
}
