//! Calls to the daemon.

use std::path::PathBuf;
use std::time::Duration;

use muster_events::protocol::{
    AgentInfo, DaemonStatus, Filter, ReceiptsOf, Reply, Request, Since, Variables,
};
use muster_events::{
    Answer, Command, CommandKey, Ending, Event, Problem, ProblemKind, Receipt, Seq, SessionId,
    SessionView, View,
};
use muster_home::{Environment, Home, socket};

use crate::connection::{Connection, Failure, unexpected};
use crate::{Records, Watch, start};

/// How many daemons in a row may die under one call.
const ATTEMPTS_MAX: u32 = 20;

/// Cheap to clone, and holds no connection between calls.
#[derive(Clone, Debug)]
pub struct Client {
    home: Home,
    binary: PathBuf,
    acting_for: Option<SessionId>,
}

impl Client {
    /// `binary` is the `muster` program, with which the daemon is started.
    pub fn new(home: Home, binary: PathBuf) -> Self {
        Self { home, binary, acting_for: None }
    }

    /// A client whose commands are logged as this session's, wherever its process runs.
    pub fn acting_for(&self, session: SessionId) -> Self {
        Self { acting_for: Some(session), ..self.clone() }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Where a session's holder listens. Terminals are reached there, without the daemon.
    pub fn terminal_dir(&self, session: &SessionView) -> PathBuf {
        self.home.terminals_dir().join(&session.terminal)
    }

    /// Returns once the command is in the log. What it starts gets this process's environment.
    pub fn command(&self, command: Command) -> Result<Answer, Problem> {
        self.command_with_key(command, fresh_key())
    }

    /// A key that has been used before gets the first answer, and nothing is done again.
    pub fn command_with_key(&self, command: Command, key: CommandKey) -> Result<Answer, Problem> {
        let env = takes_environment(&command).then(variables);
        match self.call(Request::Command { key, command, by: self.own_session(), env })?.0 {
            Reply::Answer(answer) => Ok(answer),
            _ => Err(unexpected()),
        }
    }

    /// The session that it acts for, or that this process runs in if that is one of this home's.
    pub fn own_session(&self) -> Option<SessionId> {
        if self.acting_for.is_some() {
            return self.acting_for;
        }
        let terminal = PathBuf::from(std::env::var_os(muster_terminal::FOLDER_VARIABLE)?);
        let session = std::env::var("MUSTER_SESSION").ok()?.parse().ok();
        session.filter(|_| terminal.starts_with(self.home.terminals_dir()))
    }

    /// Waits until the workspace that an answer names is made and its session is running or
    /// waits for set-up, or returns why not. For the answers to `NewWorkspace`, `Spawn` and `Restart`.
    pub fn started(&self, answer: &Answer) -> Result<(), Problem> {
        let (Some(seq), Some(workspace)) = (answer.seq, &answer.workspace) else { return Ok(()) };
        let filter = Filter { workspace: Some(workspace.to_string()), ..Filter::default() };
        let mut is_starting = false;
        for record in self.records(Since::Seq(seq - 1), filter, true) {
            let record = record?;
            is_starting |= record.kind.ends_with("requested");
            let is_ours = record.session == answer.session;
            match record.event() {
                Some(
                    Event::WorkspaceFailed { problem } | Event::WorkspaceRequestFailed { problem },
                ) => return Err(problem),
                Some(Event::WorkspaceCreated { .. } | Event::WorkspaceResumed {}) if is_ours => {
                    break;
                }
                // Set-up may take minutes, or ask something.
                Some(Event::SessionRequested { .. } | Event::SessionRestartRequested { .. })
                    if is_ours && self.awaits_setup(answer)? =>
                {
                    break;
                }
                Some(Event::SessionSpawned { .. }) if !is_ours && self.awaits_setup(answer)? => {
                    break;
                }
                // Work may find its workspace and its agent there already.
                Some(Event::WorkspaceLinked { .. } | Event::WorkAssigned { .. })
                    if is_ours && !is_starting =>
                {
                    break;
                }
                Some(Event::SessionSpawned { .. }) if is_ours => break,
                // A restart's old run is logged as stopped, however it went.
                Some(Event::SessionFailed { ending, problem })
                    if is_ours && ending != Ending::Stopped =>
                {
                    return Err(problem);
                }
                Some(Event::SessionStopRequested { .. }) if is_ours => {
                    return Err(Problem::new("The session was stopped before it had started")
                        .hint("`muster log` shows who stopped it."));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn awaits_setup(&self, answer: &Answer) -> Result<bool, Problem> {
        let view = self.view()?;
        let session = answer.session.and_then(|id| view.sessions.get(&id));
        Ok(session
            .is_some_and(|session| view.awaited_setup(session).is_some_and(|it| it.pid.is_some())))
    }

    pub fn view(&self) -> Result<View, Problem> {
        let Reply::Update(update) = self.call(Request::View { follow: false })?.0 else {
            return Err(unexpected());
        };
        let mut view = View::default();
        view.apply(update);
        Ok(view)
    }

    /// The View, kept up to date.
    pub fn watch(&self) -> Result<Watch, Problem> {
        Watch::open(self.clone())
    }

    /// Each matching record once and in order; with `follow`, for as long as they are read.
    pub fn records(&self, since: Since, filter: Filter, follow: bool) -> Records {
        Records::new(self.clone(), since, filter, follow)
    }

    /// Oldest first, with whole texts.
    pub fn receipts(&self, of: ReceiptsOf) -> Result<Vec<Receipt>, Problem> {
        match self.call(Request::Receipts { of })?.0 {
            Reply::Receipts { receipts } => Ok(receipts),
            _ => Err(unexpected()),
        }
    }

    /// What set-up would do in a workspace, and its repository's own config file.
    pub fn setup_plan(&self, workspace: crate::WorkspaceId) -> Result<crate::SetupPlan, Problem> {
        match self.call(Request::SetupPlan { workspace, env: variables() })?.0 {
            Reply::SetupPlan(plan) => Ok(*plan),
            _ => Err(unexpected()),
        }
    }

    /// The known agents, and which of them are on this process's `PATH`.
    pub fn agents(&self) -> Result<Vec<AgentInfo>, Problem> {
        match self.call(Request::Agents { env: variables() })?.0 {
            Reply::Agents { agents } => Ok(agents),
            _ => Err(unexpected()),
        }
    }

    pub fn start_daemon(&self) -> Result<DaemonStatus, Problem> {
        match self.call(Request::Status)?.0 {
            Reply::Status(status) => Ok(status),
            _ => Err(unexpected()),
        }
    }

    /// Someone has stopped the daemon, or none ever ran. One that crashed leaves its socket.
    pub fn is_daemon_stopped(&self) -> bool {
        !self.home.daemon_socket().exists()
    }

    /// The View, if a daemon runs and answers within `wait`. This starts none.
    pub fn peek(&self, wait: Duration) -> Option<View> {
        let deadline = std::time::Instant::now() + wait;
        let mut connection = Connection::new(socket::connect(&self.home.daemon_socket()).ok()?);
        connection.send(Request::View { follow: false }).ok()?;
        let Reply::Update(update) = connection.reply_before(Some(deadline)).ok()?? else {
            return None;
        };
        let mut view = View::default();
        view.apply(update);
        Some(view)
    }

    /// `None` if no daemon runs. This starts none.
    pub fn daemon_status(&self) -> Result<Option<DaemonStatus>, Problem> {
        Ok(self.ask_running_daemon(Request::Status)?.map(|(status, _)| status))
    }

    /// Returns once the daemon has gone, with its last status if one ran. Sessions run on.
    pub fn stop_daemon(&self) -> Result<Option<DaemonStatus>, Problem> {
        let Some((status, mut connection)) = self.ask_running_daemon(Request::Shutdown)? else {
            return Ok(None);
        };
        // The connection closes when the process ends.
        match connection.reply() {
            Err(Failure::Lost) => Ok(Some(status)),
            Err(Failure::Final(problem)) => Err(problem),
            Ok(_) => Err(unexpected()),
        }
    }

    fn ask_running_daemon(
        &self,
        request: Request,
    ) -> Result<Option<(DaemonStatus, Connection)>, Problem> {
        let Ok(stream) = socket::connect(&self.home.daemon_socket()) else { return Ok(None) };
        let mut connection = Connection::new(stream);
        match connection.send(request).and_then(|()| connection.reply()) {
            Ok(Reply::Status(status)) => Ok(Some((status, connection))),
            Ok(_) => Err(unexpected()),
            Err(Failure::Lost) => Ok(None),
            Err(Failure::Final(problem)) => Err(problem),
        }
    }

    /// The first reply, and the connection that any others come on.
    pub(crate) fn call(&self, request: Request) -> Result<(Reply, Connection), Problem> {
        for attempt in 0..ATTEMPTS_MAX {
            std::thread::sleep(Duration::from_millis(5) * attempt);
            let mut connection =
                Connection::new(start::connect_or_start(&self.home, &self.binary)?);
            match connection.send(request.clone()).and_then(|()| connection.reply()) {
                Ok(reply) => return Ok((reply, connection)),
                Err(Failure::Lost) => {}
                Err(Failure::Final(problem)) => return Err(problem),
            }
        }
        Err(self.problem(Failure::Lost))
    }

    /// The first reply that is not about progress.
    pub(crate) fn call_patiently(
        &self,
        request: Request,
        mut progress: impl FnMut(Seq, Seq),
    ) -> Result<Reply, Problem> {
        let (mut reply, mut connection) = self.call(request)?;
        while let Reply::Progress { done, total } = reply {
            progress(done, total);
            reply = connection.reply().map_err(|failure| self.problem(failure))?;
        }
        Ok(reply)
    }

    pub(crate) fn problem(&self, failure: Failure) -> Problem {
        match failure {
            Failure::Final(problem) => problem,
            Failure::Lost => Problem::new("The daemon stopped before it answered")
                .of_kind(ProblemKind::Unavailable)
                .hint(format!("See why in {}.", self.home.diagnostic_log().display())),
        }
    }
}

/// Whether it runs git or starts a process on the sender's behalf. `SpawnWorker` does, but the bus
/// sends it from the daemon's own process, so it is left to get a new login shell's.
fn takes_environment(command: &Command) -> bool {
    match command {
        Command::AddRepository { .. } | Command::Adopt { .. } => true,
        Command::SpawnWorker(_) => false,
        _ => command.starts_something(),
    }
}

pub(crate) fn fresh_key() -> CommandKey {
    CommandKey(uuid::Uuid::new_v4().simple().to_string())
}

pub(crate) fn variables() -> Variables {
    Environment::current().iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};

    use muster_events::protocol::Call;
    use muster_events::{PromptId, TaskId};

    use super::*;

    /// As a stand-in for the daemon receives it.
    fn environment_sent_with(command: Command) -> Option<Variables> {
        let folder = tempfile::tempdir().unwrap();
        let client = Client::new(Home::at(folder.path()), folder.path().join("no-muster"));
        let listener = socket::bind(&client.home.daemon_socket()).unwrap();
        let sender = std::thread::spawn(move || client.command(command));
        let (mut stream, mut line) = (listener.accept().unwrap().0, String::new());
        BufReader::new(&stream).read_line(&mut line).unwrap();
        let refusal = serde_json::to_string(&Reply::Problem(Problem::new("Refused"))).unwrap();
        writeln!(stream, "{refusal}").unwrap();
        assert_eq!(sender.join().unwrap().unwrap_err().message, "Refused");
        let Call { request: Request::Command { env, .. }, .. } =
            serde_json::from_str(&line).unwrap()
        else {
            panic!("another request")
        };
        env
    }

    #[test]
    fn work_on_a_task_gets_the_environment_of_whoever_asks_for_it() {
        let open = Command::OpenTask { task: TaskId::new("github.com", "a/b", 1), folder: None };
        for command in [open, Command::Work(Default::default())] {
            assert!(environment_sent_with(command) == Some(variables()));
        }
        assert!(environment_sent_with(Command::Cancel { prompt: PromptId(1) }).is_none());
    }
}
