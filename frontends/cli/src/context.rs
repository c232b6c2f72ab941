//! What every command is given, and how it finds the workspace or session that was meant.

use std::io::IsTerminal;
use std::path::PathBuf;

use muster_client::{
    Answer, Client, Command, CommandKey, Home, Problem, SessionId, SessionView, View, WorkspaceView,
};
use muster_home::{Config, Lock};
use serde::Serialize;

use crate::{input, output};

pub struct Context {
    pub client: Client,
    pub binary: PathBuf,
    pub json: bool,
    pub yes: bool,
}

impl Context {
    pub fn new(json: bool, yes: bool) -> Result<Self, Problem> {
        let binary = own_binary()?;
        Ok(Self { client: Client::new(Home::from_env()?, binary.clone()), binary, json, yes })
    }

    pub fn with_config_checked(self) -> Result<Self, Problem> {
        Config::load(self.client.home())?.warnings.iter().for_each(output::warning);
        Ok(self)
    }

    pub fn config(&self) -> Result<Config, Problem> {
        Ok(Config::load(self.client.home())?.config)
    }

    /// The View as the daemon has it or, with none running, as the log does.
    pub fn view_without_starting(&self) -> Result<View, Problem> {
        match self.client.home().log_dir().exists() {
            true => view_at_rest(self.client.home()).unwrap_or_else(|| self.client.view()),
            false => Ok(View::default()),
        }
    }

    /// With `--json` prints `value`, and otherwise the text.
    pub fn print(
        &self,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> Result<(), Problem> {
        if self.json { output::json(value) } else { output::line(&text()) }
    }

    /// `id` is the user's `--id`, and `scope` keeps its uses for different things apart.
    pub fn command(
        &self,
        command: Command,
        scope: &str,
        id: Option<&str>,
    ) -> Result<Answer, Problem> {
        match id {
            Some(id) => self.client.command_with_key(command, CommandKey(format!("{scope}/{id}"))),
            None => self.client.command(command),
        }
    }

    /// Asks only where there is a terminal to answer from.
    pub fn confirm(&self, question: &str) -> Result<(), Problem> {
        match self.agrees(question) {
            Some(false) => Err(Problem::new("Nothing was done")),
            Some(true) | None => Ok(()),
        }
    }

    /// `None` with no terminal to answer from, and no `--yes`.
    pub fn agrees(&self, question: &str) -> Option<bool> {
        if self.yes || !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
            return self.yes.then_some(true);
        }
        Some(input::is_yes(&input::answer_to(&format!("{question} [y/N] "))))
    }
}

/// The View as an existing log has it, unless a daemon has that open.
pub fn view_at_rest(home: &Home) -> Option<Result<View, Problem>> {
    let _lock = Lock::try_acquire(&home.daemon_lock()).ok()??;
    let snapshots = muster_replay::Snapshots::new(home.snapshots_dir());
    let state = muster_replay::last_state(&home.log_dir(), &snapshots);
    Some(state.map(|state| View::of(&state)).map_err(Problem::from))
}

/// Both standard input and standard output are a terminal.
pub fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

pub fn git() -> muster_git::Git {
    muster_git::Git::new(muster_home::Environment::current())
}

/// The named workspace, or else the one that this command runs in.
pub fn workspace<'a>(view: &'a View, name: Option<&str>) -> Result<&'a WorkspaceView, Problem> {
    match name {
        Some(name) => view.find_workspace(name),
        None => view.workspace_around(&current_dir()?).ok_or_else(|| {
            Problem::usage("No workspace was named, and this folder is in none")
                .hint("Name one; `muster ls` lists them.")
        }),
    }
}

/// The named session, or else the one of the workspace that this command runs in.
pub fn session<'a>(view: &'a View, target: Option<&str>) -> Result<&'a SessionView, Problem> {
    match target {
        Some(target) => view.find_session(target),
        None => view.only_session(&workspace(view, None)?.workspace),
    }
}

/// Like any session's name, but the id of one that has closed will also do.
pub fn any_session(context: &Context, target: &str) -> Result<SessionId, Problem> {
    let view = context.client.view()?;
    match target.parse::<SessionId>() {
        Ok(id) if (1..=view.overview.session_count).contains(&id.0) => Ok(id),
        _ => view.find_session(target).map(|session| session.id),
    }
}

/// Sessions reach muster through a link that the daemon will point at this path.
pub fn own_binary() -> Result<PathBuf, Problem> {
    std::env::current_exe().and_then(|path| path.canonicalize()).map_err(|error| {
        Problem::new("Cannot find muster's own binary").because(error).hint("Run it again.")
    })
}

pub fn current_dir() -> Result<PathBuf, Problem> {
    std::env::current_dir().map_err(|error| {
        Problem::new("Cannot tell which folder this is")
            .because(error)
            .hint("Change to one that exists.")
    })
}

/// `path` from here, with a `~` that no shell expanded; or this folder.
pub fn folder(home: &Home, path: Option<PathBuf>) -> Result<PathBuf, Problem> {
    let Some(path) = path else { return current_dir() };
    let path = home.expand_tilde(&path);
    if path.is_absolute() { Ok(path) } else { Ok(current_dir()?.join(path)) }
}
