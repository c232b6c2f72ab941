//! What looking into a long log costs, against a short one: `cargo bench`.
//!
//! It times the real binary on generated logs, taking turns between the two so that whatever else
//! the machine does weighs on both. It fails if a median on the long log is more than twice the short,
//! or if export or verify need more memory on it than sled's own reading explains.

use std::error::Error;
use std::fs;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant, SystemTime};

use muster_events::{
    Activity, AgentState, CommandKey, Ending, Event, Origin, Placement, Program, PromptId,
    PromptKind, Purpose, Record, Seq, SessionId, Site, SiteKind, Source, State, Timestamp,
    WorkspaceId, apply,
};
use muster_store::{Snapshots, Store};
use tempfile::TempDir;

const SIZES: [Seq; 2] = [10_000, 1_000_000];
const SESSIONS: u64 = 20;
const SAMPLES: usize = 201;
const RATIO_MAX: f64 = 2.0;
/// What a command's memory beyond sled's may grow by: 17 bytes a record, less than any copy takes.
const GROWTH_MIB_MAX: f64 = 16.0;
/// Makes this program the baseline for memory.
const BARE_SLED: &str = "--bare-sled";
/// `log --since` asks for this many of the latest records, which are a second apart.
const RECENT_RECORDS: i64 = 100;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Arguments = fn(&Log, &mut fastrand::Rng) -> String;

const CASES: [(&str, Arguments); 4] = [
    ("replay --at SEQ", |log, random| format!("replay --at {}", random.u64(1..=log.records))),
    ("replay --at TIME", |log, random| {
        format!("replay --at {}", log.time_of(random.u64(1..=log.records)))
    }),
    ("why SEQ", |log, random| format!("why {}", random.u64(1..=log.records))),
    ("log --since TIME", |log, _| {
        format!("log --since {}", log.time_of(log.records - RECENT_RECORDS as Seq))
    }),
];

fn main() -> Result<ExitCode> {
    if let [_, flag, folder] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == BARE_SLED
    {
        return read_with_bare_sled(folder).map(|()| ExitCode::SUCCESS);
    }
    let logs = [Log::generate(SIZES[0])?, Log::generate(SIZES[1])?];
    let mut random = fastrand::Rng::with_seed(1);
    let mut is_within_bounds = true;
    println!("| Median of {SAMPLES} | {} records | {} records | Ratio |", SIZES[0], SIZES[1]);
    for log in &logs {
        log.time("daemon start")?;
    }
    for (name, arguments) in CASES {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..SAMPLES {
            for (log, times) in logs.iter().zip(&mut times) {
                times.push(log.time(&arguments(log, &mut random))?);
            }
        }
        let [short, long] = times.map(|mut times| {
            times.sort();
            times[SAMPLES / 2].as_secs_f64() * 1000.0
        });
        println!("| `{name}` | {short:.1} ms | {long:.1} ms | {:.2} |", long / short);
        is_within_bounds &= long / short <= RATIO_MAX;
    }
    if cfg!(target_os = "linux") {
        let sled = [logs[0].weigh_bare_sled()?, logs[1].weigh_bare_sled()?];
        println!("\n| Command | Records | Time | Daemon's peak | Beyond sled | Client's peak |");
        for arguments in ["log verify", "log export", "log export --redact"] {
            let short = logs[0].weigh(arguments, sled[0])?;
            is_within_bounds &= logs[1].weigh(arguments, sled[1])? - short <= GROWTH_MIB_MAX;
        }
        println!("\nLoad average: {}", fs::read_to_string("/proc/loadavg")?.trim());
    }
    Ok(if is_within_bounds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A throwaway home with a log in it.
struct Log {
    home: TempDir,
    records: Seq,
    start: Timestamp,
}

impl Log {
    /// A fleet of steady size, whose agents take turns at prompts.
    fn generate(records: Seq) -> Result<Self> {
        let start = SystemTime::now() - Duration::from_secs(records + 3600);
        let log = Self { home: TempDir::new()?, records, start: start.into() };
        let store = Store::open(&log.home.path().join("log"))?;
        let snapshots = Snapshots::new(log.home.path().join("snapshots"));
        let (mut state, mut group) = (State::default(), Vec::new());
        let openings = (1..=SESSIONS).map(|session| (session, opening(session)));
        let turns = (1..).map(|prompt| (prompt % SESSIONS + 1, turn(PromptId(prompt))));
        let exit = Event::SessionExited { ending: Ending::Stopped, code: Some(0), signal: None };
        let closings = (1..=SESSIONS).map(|session| (session, (0, exit.clone())));
        let steps = openings.chain(turns).flat_map(|(session, events)| {
            events.into_iter().enumerate().map(move |step| (session, step))
        });
        let steps = steps.take((records - SESSIONS) as usize).chain(closings);
        for ((session, (step, event)), seq) in steps.zip(1..) {
            let is_of_workspace =
                matches!(event, Event::WorkspaceRequested { .. } | Event::WorkspaceCreated { .. });
            let record = Record {
                seq,
                at: log.time_of(seq),
                origin: if step == 0 { Origin::User } else { Origin::System },
                by: None,
                cause: (step > 0).then(|| seq - 1),
                key: (step == 0).then(|| CommandKey(format!("{seq:032x}"))),
                ends_batch: true,
                workspace: Some(WorkspaceId::new(WorkspaceId::SCRATCH, &format!("work-{session}"))),
                session: (!is_of_workspace).then_some(SessionId(session)),
                event,
            };
            apply(&mut state, &record);
            group.push(record);
            if seq % Snapshots::INTERVAL == 0 || seq == records {
                store.append(&std::mem::take(&mut group))?;
                snapshots.save(&store, &state)?;
            }
        }
        Ok(log)
    }

    fn time_of(&self, seq: Seq) -> Timestamp {
        self.start.plus(Duration::from_secs(seq))
    }

    fn muster(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_muster"));
        command.arg("--json").args(arguments.split(' ')).env_clear();
        command.env("HOME", self.home.path()).env("MUSTER_HOME", self.home.path());
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command
    }

    fn time(&self, arguments: &str) -> Result<Duration> {
        let start = Instant::now();
        match self.muster(arguments).status()? {
            status if status.success() => Ok(start.elapsed()),
            status => Err(format!("muster {arguments}: {status}").into()),
        }
    }

    /// The peak memory of a process that does nothing but read this log's entries with sled.
    fn weigh_bare_sled(&self) -> Result<f64> {
        self.time("daemon stop")?;
        let mut reader = Command::new(std::env::current_exe()?);
        let output = reader.arg(BARE_SLED).arg(self.home.path().join("log")).output()?;
        let peak = String::from_utf8(output.stdout)?.trim().parse()?;
        println!("\nsled alone, {} records: {peak:.0} MiB", self.records);
        Ok(peak)
    }

    /// Prints the peak memory of a fresh daemon, and of the client, during one command. Returns
    /// what the two need beyond `sled`.
    fn weigh(&self, arguments: &str, sled: f64) -> Result<f64> {
        self.time("daemon restart")?;
        let daemon = fs::read_to_string(self.home.path().join("daemon.lock"))?.trim().parse()?;
        let start = Instant::now();
        let (mut child, mut client) = (self.muster(arguments).spawn()?, 0.0_f64);
        let status = loop {
            client = client.max(peak_mib(child.id()));
            match child.try_wait()? {
                Some(status) => break status,
                None => std::thread::sleep(Duration::from_millis(5)),
            }
        };
        if !status.success() {
            return Err(format!("muster {arguments}: {status}").into());
        }
        let (records, seconds, peak) =
            (self.records, start.elapsed().as_secs_f64(), peak_mib(daemon));
        let beyond = peak - sled;
        println!(
            "| `{arguments}` | {records} | {seconds:.2} s | {peak:.0} MiB | {beyond:.0} MiB | {client:.0} MiB |"
        );
        Ok(beyond + client)
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let _ = self.time("daemon stop");
    }
}

/// Opens the database with the store's settings, reads each entry once, and prints its peak memory.
fn read_with_bare_sled(folder: &str) -> Result<()> {
    let sled =
        sled::Config::new().path(folder).cache_capacity(8 << 20).flush_every_ms(None).open()?;
    // As in the daemon, another thread reads, and so cannot reuse the memory that opening freed.
    let read = move || sled.iter().try_fold(0, |count, entry| entry.map(|_| count + 1));
    if std::thread::spawn(read).join().map_err(|_| "sled panicked")?? < SIZES[0] {
        return Err("sled found no log there".into());
    }
    println!("{}", peak_mib(std::process::id()));
    Ok(())
}

fn peak_mib(pid: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    line.and_then(|line| line.split_whitespace().next()?.parse().ok()).unwrap_or(0.0) / 1024.0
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
        Event::PromptSubmitted { prompt, source: Source::Hook, last: false },
        Event::SessionStateChanged(Activity::own(AgentState::Working, "it reported working")),
        Event::PromptAnswered { prompt },
        Event::SessionStateChanged(Activity::own(AgentState::Idle, "it reported idle")),
    ]
}
