//! Starts the daemon. Any number of clients may try at once: a lock lets one daemon through.

use std::io::{BufRead, BufReader};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use muster_events::protocol::Startup;
use muster_events::{Problem, ProblemKind};
use muster_home::{Environment, Home, Lock, socket};

/// Recovering a log of ten million records takes several seconds.
const START_MAX: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_millis(10);

pub(crate) fn connect_or_start(home: &Home, binary: &Path) -> Result<UnixStream, Problem> {
    let deadline = Instant::now() + START_MAX;
    let mut silent_deaths = 0;
    loop {
        if let Ok(stream) = socket::connect(&home.daemon_socket()) {
            // An upgrade may have removed the file that the daemon was started from. If this fails,
            // whatever needs the link says so.
            if !home.stable_binary().exists() {
                let _ = home.link_binary(binary);
            }
            return Ok(stream);
        }
        if Instant::now() > deadline || silent_deaths > 5 {
            return Err(Problem::new("The daemon did not start")
                .of_kind(ProblemKind::Unavailable)
                .hint(format!("See why in {}.", home.diagnostic_log().display())));
        }
        // Whoever holds the lock is starting or stopping, and a rival would only lose.
        if matches!(Lock::try_acquire(&home.daemon_lock()), Ok(None)) {
            std::thread::sleep(RETRY_PAUSE);
            continue;
        }
        match start(home, binary)? {
            Some(Startup::Ready) => {}
            Some(Startup::Taken) => std::thread::sleep(RETRY_PAUSE),
            Some(Startup::Failed(problem)) => return Err(problem),
            None => silent_deaths += 1,
        }
    }
}

/// `None` if the daemon died without a word.
fn start(home: &Home, binary: &Path) -> Result<Option<Startup>, Problem> {
    // An upgrade may have removed this program's file, and linked the home to the new one.
    let stable = home.stable_binary();
    let binary =
        if binary.is_absolute() && !binary.exists() && stable.exists() { &stable } else { binary };
    let mut command = Command::new(binary);
    command.args(["daemon", "run", "--background"]).current_dir("/").env_clear();
    command.envs(Environment::current().without_identity().iter()).envs(home.variables());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    muster_home::detach(&mut command);
    let mut child = command.spawn().map_err(|error| {
        Problem::new(format!("Cannot run {} to start the daemon", binary.display()))
            .because(error)
            .hint("Check that muster is installed, and run it again.")
    })?;
    let stdout = child.stdout.take();
    // A long-lived client must not keep a dead daemon as a zombie.
    std::thread::spawn(move || child.wait());
    let line = stdout.and_then(|stdout| BufReader::new(stdout).lines().next()?.ok());
    Ok(line.and_then(|line| serde_json::from_str(&line).ok()))
}
