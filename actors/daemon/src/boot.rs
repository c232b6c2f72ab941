//! Starts the daemon, and ends it when it is told to or its home is deleted.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use muster_events::protocol::Startup;
use muster_events::{Envelope, Origin, Outcome, Problem};
use muster_home::{Home, Lock, socket};
use notify::{RecursiveMode, Watcher};
use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

use crate::actor::supervise;
use crate::environments::Environments;
use crate::journal::Journal;
use crate::shared::Shared;
use crate::supervisor::Supervisor;
use crate::upkeep::{self, Upkeep};
use crate::{diagnostics, server, telemetry};

/// One for each session and each connection, and some to spare.
const DESCRIPTORS_WANTED: u64 = 4096;
/// Lets an editor finish saving the config.
const SETTLE_PAUSE: Duration = Duration::from_millis(100);
/// Used only where the system will not watch a folder.
const POLL_INTERVAL: Duration = Duration::from_secs(5);

/// Serves `home` until told to stop. `announce` hears once how the start went.
pub fn run(home: Home, binary: &Path, announce: impl FnOnce(Startup)) {
    let lock = match claim(&home) {
        Ok(Some(lock)) => lock,
        Ok(None) => return announce(Startup::Taken),
        Err(problem) => return announce(Startup::Failed(problem)),
    };
    share_one_heap();
    diagnostics::start(&home);
    let system = actix::System::new();
    system.block_on(async {
        match start(home, binary).await {
            Ok(daemon) => {
                announce(Startup::Ready);
                daemon.serve().await;
            }
            Err(problem) => {
                tracing::error!("{problem}");
                announce(Startup::Failed(problem));
            }
        }
    });
    // Connections and the lock close with the process, so whoever waits for its end sees it all
    // gone at once. Dropping the runtime would also wait for any git that is still running.
    std::mem::forget((system, lock));
}

/// glibc would give each thread a heap of its own, and none could reuse what another has freed.
fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: The call takes no pointer, and only sets a bound.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

fn claim(home: &Home) -> Result<Option<Lock>, Problem> {
    home.create()?;
    let lock = Lock::try_acquire(&home.daemon_lock())
        .map_err(|error| cannot("lock", &home.daemon_lock(), error))?;
    if lock.is_some() {
        // Only for a person who has to end a stuck daemon, so a full disk may lose it.
        let _ = fs::write(home.daemon_lock(), format!("{}\n", std::process::id()));
    }
    Ok(lock)
}

struct Daemon {
    shared: Arc<Shared>,
    listener: tokio::net::UnixListener,
}

async fn start(home: Home, binary: &Path) -> Result<Daemon, Problem> {
    // Handled, so that a file size limit is a write error like any other.
    let _ = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()));
    let mut limit = getrlimit(Resource::Nofile);
    let wanted =
        limit.maximum.map_or(DESCRIPTORS_WANTED, |maximum| maximum.min(DESCRIPTORS_WANTED));
    limit.current = limit.current.map(|current| current.max(wanted));
    let _ = setrlimit(Resource::Nofile, limit);

    refuse_to_start_over(&home)?;
    let journal = Journal::open(&home)?;
    home.link_binary(binary)?;
    let path = home.daemon_socket();
    let listener = socket::bind(&path).and_then(|listener| {
        listener.set_nonblocking(true)?;
        tokio::net::UnixListener::from_std(listener)
    });
    let listener = listener.map_err(|error| cannot("listen on", &path, error))?;
    let environments = Environments::new(home.pending_dir());
    let shared = Arc::new(Shared {
        home,
        pollers: Default::default(),
        journal,
        standings: Default::default(),
        last_commits: Default::default(),
        measures: Default::default(),
        config_readings: Default::default(),
        environments,
    });

    let (version, pid) = (env!("CARGO_PKG_VERSION").to_owned(), std::process::id());
    tracing::info!(
        "muster {version} started as process {pid}, at record {}",
        shared.journal.state().seq
    );
    // On a full disk the daemon still serves reads.
    let _ = shared
        .journal
        .submit(Envelope::outcome(Origin::System, Outcome::DaemonStarted { version, pid }))
        .await;
    read_config(&shared).await;
    Ok(Daemon { shared, listener })
}

/// A home that has had sessions or snapshots has had a log.
fn refuse_to_start_over(home: &Home) -> Result<(), Problem> {
    let is_used = |folder| fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some());
    let log = home.log_dir();
    if log.exists() || ![home.terminals_dir(), home.snapshots_dir()].into_iter().any(is_used) {
        return Ok(());
    }
    Err(Problem::new(format!("The log in {} is gone", log.display())).hint(
        "Put it back, or rebuild it with `muster log recover`. To begin anew, make that folder.",
    ))
}

impl Daemon {
    async fn serve(self) {
        let Self { shared, listener } = self;
        telemetry::start(&shared).await;
        supervise(shared.clone(), Supervisor::default());
        supervise(shared.clone(), Upkeep);
        supervise(shared.clone(), crate::lifecycle::Lookout);
        supervise(shared.clone(), crate::github::Hosts::default());
        supervise(shared.clone(), crate::work::Dispatcher);
        crate::observer::start(&shared);
        supervise(shared.clone(), crate::review::Measurer);
        let shutdown = Arc::new(Notify::new());
        tokio::select! {
            () = server::serve(shared.clone(), listener, shutdown.clone()) => {}
            () = shutdown.notified() => {}
            () = received(SignalKind::terminate()) => {}
            () = received(SignalKind::interrupt()) => {}
            () = watch_home(&shared) => return,
        }
        tracing::info!("stopping");
        // A socket left behind tells followers that the daemon crashed and should be restarted.
        let _ = fs::remove_file(shared.home.daemon_socket());
        shared.journal.log().snapshot(&shared.journal.state());
        upkeep::release_ended_holders(&shared);
    }
}

async fn received(kind: SignalKind) {
    match signal(kind) {
        Ok(mut signals) => drop(signals.recv().await),
        Err(_) => std::future::pending().await,
    }
}

/// Follows changes to the config, and returns once the home has been deleted. So it does when
/// only the socket has: nobody could reach this daemon, and its lock would keep another out.
async fn watch_home(shared: &Arc<Shared>) {
    let (lock, config) = (shared.home.daemon_lock(), shared.home.config_file());
    let identity = || fs::metadata(&lock).ok().map(|file| (file.dev(), file.ino()));
    let ours = identity();
    let stirred = Arc::new(Notify::new());
    let stir = stirred.clone();
    let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        // Reading the config must not look like a change to it.
        if !event.is_ok_and(|event| event.kind.is_access()) {
            stir.notify_one();
        }
    });
    let watcher = watcher.and_then(|mut watcher| {
        watcher.watch(shared.home.state_dir().as_ref(), RecursiveMode::NonRecursive)?;
        // With no such folder, the config is still read before each command that depends on it.
        let _ = watcher.watch(config.parent().unwrap_or(&config), RecursiveMode::NonRecursive);
        Ok(watcher)
    });
    while ours.is_some() && identity() == ours && shared.home.daemon_socket().exists() {
        let _ = shared.config().await;
        match &watcher {
            Ok(_) => stirred.notified().await,
            Err(_) => tokio::time::sleep(POLL_INTERVAL).await,
        }
        tokio::time::sleep(SETTLE_PAUSE).await;
    }
}

/// A broken config must not keep anyone from their sessions: the logged settings stay in force.
async fn read_config(shared: &Arc<Shared>) {
    if let Err(problem) = shared.config().await {
        tracing::warn!("{problem}");
    }
}

fn cannot(verb: &str, path: &Path, error: std::io::Error) -> Problem {
    Problem::new(format!("The daemon cannot {verb} {}", path.display()))
        .because(error)
        .hint("Check that the folder is yours, and that its disk has room.")
}
