//! Generated logs, and bare sled as their baseline.

use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use muster_events::{
    Activity, AgentState, CommandKey, Ending, Event, Origin, Placement, Program, PromptId,
    PromptKind, Purpose, Record, Seq, SessionId, Site, SiteKind, Source, State, Timestamp,
    WorkspaceId, apply,
};
use muster_store::{Snapshots, Store};

use crate::sandbox::{Sandbox, output_of};
use crate::{Result, processes};

/// Makes this program the baseline, for one of the next two.
pub const BARE_SLED: &str = "--bare-sled";
/// The seconds that opening takes.
pub const OPEN: &str = "open";
/// The peak memory of reading each entry once.
pub const READ: &str = "read";
const SESSIONS: u64 = 20;

pub struct Log {
    pub sandbox: Sandbox,
    pub records: Seq,
    start: Timestamp,
}

impl Log {
    pub fn generate(count: Seq) -> Result<Self> {
        let start = (SystemTime::now() - Duration::from_secs(count + 3600)).into();
        let sandbox = Sandbox::new()?;
        let store = Store::open(&sandbox.state().join("log"))?;
        let snapshots = Snapshots::new(sandbox.state().join("snapshots"));
        let (mut state, mut group) = (State::default(), Vec::new());
        for record in records(start, count) {
            apply(&mut state, &record);
            group.push(record);
            if state.seq % Snapshots::INTERVAL == 0 || state.seq == count {
                store.append(&std::mem::take(&mut group))?;
                snapshots.save(&store, &state)?;
            }
            if state.seq % 200_000 == 0 {
                eprint!(".");
            }
        }
        Ok(Self { sandbox, records: count, start })
    }

    pub fn time_of(&self, seq: Seq) -> Timestamp {
        time_of(self.start, seq)
    }

    /// Returns once its database is free, which can be a moment after its socket has closed.
    pub fn stop_daemon(&self) -> Result<()> {
        self.sandbox.run("muster daemon stop")?;
        Ok(std::fs::File::open(self.sandbox.state().join("log/db"))?.lock()?)
    }

    /// Measures [`OPEN`] or [`READ`] in a fresh process. No daemon may be running.
    pub fn bare_sled(&self, work: &str) -> Result<f64> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([BARE_SLED, work]).arg(self.sandbox.state().join("log"));
        Ok(output_of(&mut command)?.trim().parse()?)
    }
}

/// Opens the database with the store's settings, and prints what `work` asks for.
pub fn be_bare_sled(work: &str, folder: &str) -> Result<()> {
    let start = Instant::now();
    let sled =
        sled::Config::new().path(folder).cache_capacity(8 << 20).flush_every_ms(None).open()?;
    let seconds = start.elapsed().as_secs_f64();
    if !sled.was_recovered() {
        return Err("sled found no log there".into());
    }
    if work == OPEN {
        println!("{seconds}");
        return Ok(());
    }
    sled.iter().try_for_each(|entry| entry.map(drop))?;
    println!("{}", processes::peak_memory(std::process::id())?);
    Ok(())
}

/// A fleet of steady size, whose agents take turns at prompts and at last exit.
pub fn records(start: Timestamp, count: Seq) -> impl Iterator<Item = Record> {
    let openings = (1..=SESSIONS).map(|session| (session, opening(session)));
    let turns = (1..).map(|prompt| (prompt % SESSIONS + 1, turn(PromptId(prompt))));
    let exit =
        Event::SessionExited { ending: Ending::Stopped, exit_code: Some(0), exit_signal: None };
    let closings = (1..=SESSIONS).map(move |session| (session, (0, exit.clone())));
    let steps = openings.chain(turns).flat_map(|(session, events)| {
        events.into_iter().enumerate().map(move |step| (session, step))
    });
    let steps = steps.take((count - SESSIONS) as usize).chain(closings);
    steps.zip(1..).map(move |((session, (step, event)), seq)| {
        let is_of_workspace =
            matches!(event, Event::WorkspaceRequested { .. } | Event::WorkspaceCreated { .. });
        Record {
            seq,
            at: time_of(start, seq),
            origin: if step == 0 { Origin::User } else { Origin::System },
            by: None,
            cause: (step > 0).then(|| seq - 1),
            key: (step == 0).then(|| CommandKey(format!("{seq:032x}"))),
            ends_batch: true,
            workspace: Some(WorkspaceId::new(WorkspaceId::SCRATCH, &format!("work-{session}"))),
            session: (!is_of_workspace).then_some(SessionId(session)),
            event,
        }
    })
}

fn time_of(start: Timestamp, seq: Seq) -> Timestamp {
    start.plus(Duration::from_secs(seq))
}

fn opening(session: u64) -> Vec<Event> {
    let path = std::path::PathBuf::from(format!("/nowhere/work-{session}"));
    let site = Site {
        base_branch: None,
        kind: SiteKind::Scratch,
        path: path.clone(),
        branch: None,
        base: None,
    };
    let program = Program::Agent { agent: "claude".to_owned(), tier: None, profile: None };
    vec![
        Event::WorkspaceRequested { site, purpose: Purpose::Work },
        Event::WorkspaceCreated { path, branch: None },
        Event::SessionRequested { program, placement: Placement::Tab },
        Event::SessionSpawned { run: 1, pid: 0, holder_pid: 0, agent_home: None },
    ]
}

fn turn(prompt: PromptId) -> Vec<Event> {
    let text = format!("Task {prompt}: {}", "read the failing test and fix its cause. ".repeat(5));
    vec![
        Event::PromptQueued { prompt, text: text.into(), kind: PromptKind::Own, snippet: None },
        Event::PromptDispatched { prompt, mark: Some(prompt.0) },
        Event::PromptWritten { prompt },
        Event::PromptSubmitted { prompt, source: Source::Hook, finished: false },
        Event::SessionStateChanged(Activity::own(AgentState::Working, "it reported working")),
        Event::PromptAnswered { prompt },
        Event::SessionStateChanged(Activity::own(AgentState::Idle, "it reported idle")),
    ]
}
