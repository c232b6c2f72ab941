//! The demo's folder, and the only environment that its processes get.
//!
//! The folder is their `HOME`, and its `bin` their whole `PATH`. So they find none of the user's
//! agents, settings or credentials.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use muster_client::{Client, Home, Problem, View, WorkspaceState};
use muster_home::Environment;
use muster_terminal::protocol::Request;

use crate::github::FakeGithub;

/// How the user's terminal and language are, which says nothing of their accounts.
const KEPT_VARIABLES: &str = "COLORTERM LANG LC_ALL LC_CTYPE NO_COLOR TERM TZ";
/// What the demo's shells can run, where the user has it.
const TOOLS: &str = "awk basename cat chmod clear cp cut date diff dirname env find git grep head \
    less ls mkdir mv nano ps rm sed seq sh sleep sort stty tail top touch tr uname uniq vi vim wc";
const SCRIPTS: [(&str, &str); 3] = [
    ("claude", r#"exec muster scripted-agent claude "$@""#),
    ("codex", r#"exec muster scripted-agent codex "$@""#),
    // A login shell would read `/etc/profile`, which puts the machine's programs on the `PATH`.
    ("shell", r#"[ "$1" = -l ] && shift; exec /bin/sh "$@""#),
];
const GIT_CONFIG: &str = "[user]\nname = Demo\nemail = demo@example.com\n\
    [init]\ndefaultBranch = main\n[core]\npager = cat\n";
const CONFIG: &str = "\
setup:
  agents: [claude, codex]
agents:
  claude: {name: Scripted Claude}
  codex: {name: Scripted Codex}
";
/// After this long the folder is deleted anyway, which a daemon or holder takes as its end.
const END_WAIT: Duration = Duration::from_secs(30);
const END_CHECK_PAUSE: Duration = Duration::from_millis(10);

pub struct Stage {
    pub root: PathBuf,
    pub binary: PathBuf,
}

impl Stage {
    /// Picks a name in the temporary folder. Nothing is created.
    pub fn choose(binary: &Path) -> Result<Self, Problem> {
        let temporary = std::env::temp_dir();
        let real = temporary.canonicalize().map_err(|error| cannot_write(&temporary, error))?;
        if real.to_str().is_none_or(|path| path.contains(':')) {
            return Err(cannot_write(&real, "its path has a colon, or is not UTF-8"));
        }
        let id = uuid::Uuid::new_v4().simple().to_string();
        Ok(Self { root: real.join(format!("muster-demo-{}", &id[..12])), binary: binary.into() })
    }

    pub fn client(&self) -> Client {
        Client::new(Home::at(self.muster_home()), self.binary.clone())
    }

    pub fn environment(&self, user: &Environment) -> Environment {
        let kept = KEPT_VARIABLES.split(' ').filter_map(|name| Some((name, user.get(name)?)));
        let mut environment: Environment = kept.collect();
        let paths = [
            ("HOME", self.root.clone()),
            ("MUSTER_HOME", self.muster_home()),
            ("PATH", self.root.join("bin")),
            ("SHELL", self.root.join("bin/shell")),
            ("TMPDIR", self.root.join("tmp")),
            ("GIT_CEILING_DIRECTORIES", self.root.clone()),
        ];
        environment.extend(paths.map(|(name, path)| (name, path.to_string_lossy().into_owned())));
        environment.extend([("GIT_CONFIG_NOSYSTEM", "1"), ("PS1", "$ ")]);
        environment
    }

    /// Fails if the folder exists, so that only what the demo made is ever struck.
    pub fn create(&self) -> Result<(), Problem> {
        let created = DirBuilder::new().mode(0o700).create(&self.root);
        created.map_err(|error| cannot_write(&self.root, error))
    }

    /// `user_path` is the user's `PATH`, where the tools are looked for.
    pub fn furnish(&self, user_path: &str, github: &FakeGithub) -> Result<(), Problem> {
        let user = Environment::from_iter([("PATH", user_path)]);
        let find = |tool| user.which(tool, Path::new("/"));
        if find("git").is_none() {
            return Err(Problem::new("The demo needs git")
                .because("there is no program `git` on the PATH")
                .hint("Install git, and run it again."));
        }
        let bin = self.root.join("bin");
        let write = || -> io::Result<()> {
            for folder in [&bin, &self.root.join("tmp"), &self.muster_home()] {
                fs::create_dir(folder)?;
            }
            for tool in TOOLS.split_whitespace() {
                find(tool).map_or(Ok(()), |found| symlink(found, bin.join(tool)))?;
            }
            symlink(&self.binary, bin.join("muster"))?;
            for (name, script) in SCRIPTS.into_iter().chain([("gh", github.gh_script().as_str())]) {
                let file = bin.join(name);
                fs::write(&file, format!("#!/bin/sh\n{script}\n"))?;
                fs::set_permissions(&file, Permissions::from_mode(0o700))?;
                // Some machines let nothing in the temporary folder run.
                rustix::fs::access(&file, rustix::fs::Access::EXEC_OK)?;
            }
            let remotes = format!("{}/", self.remotes().display());
            let detour = format!("[url {remotes:?}]\ninsteadOf = https://github.com/\n");
            fs::write(self.root.join(".gitconfig"), format!("{GIT_CONFIG}{detour}"))?;
            let config =
                format!("{CONFIG}github:\n  api_url: {}\n  poll_seconds: 15\n", github.url);
            fs::write(self.client().home().config_file(), config)
        };
        write().map_err(|error| cannot_write(&self.root, error))
    }

    /// Ends the daemon and every session, and deletes the folder. Safe to repeat.
    pub fn strike(&self) -> Result<(), Problem> {
        let (client, deadline) = (self.client(), Instant::now() + END_WAIT);
        // Whatever fails here, the next step makes up for it.
        if matches!(client.daemon_status(), Ok(Some(_))) {
            // A git or a holder on its way would outlast the daemon, and write to the folder.
            let settled = |view: &View| Ok(is_settled(view).then_some(()));
            let _ = client.watch().and_then(|mut watch| watch.until(Some(deadline), settled));
            let _ = client.stop_daemon();
        }
        end_holders(&client.home().terminals_dir(), deadline);
        match fs::remove_dir_all(&self.root) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Problem::new(format!("Cannot delete {}", self.root.display()))
                    .because(error)
                    .hint("It holds only the demo's files. Delete it yourself."))
            }
            _ => Ok(()),
        }
    }

    /// Stands in for the repositories on GitHub.
    pub fn remotes(&self) -> PathBuf {
        self.root.join("github")
    }

    fn muster_home(&self) -> PathBuf {
        self.root.join(".muster")
    }
}

pub fn cannot_write(folder: &Path, cause: impl std::fmt::Display) -> Problem {
    Problem::new(format!("Cannot put the demo's files in {}", folder.display()))
        .because(cause)
        .hint("Set TMPDIR to a folder where you can write files and run them.")
}

fn is_settled(view: &View) -> bool {
    view.workspaces.values().all(|workspace| workspace.state != WorkspaceState::Creating)
        && view.sessions.values().all(|it| !it.is_live() || (it.pid.is_some() && !it.stopping))
}

fn end_holders(terminals: &Path, deadline: Instant) {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let runs = entries(terminals).flat_map(|session| entries(&session.path()));
    let runs = runs.map(|run| run.path()).filter(|run| run.is_dir());
    let (mut held, unheld): (Vec<_>, Vec<_>) = runs.partition(|run| muster_terminal::is_alive(run));
    while !held.is_empty() && Instant::now() < deadline {
        // A holder ignores its release until its child has ended.
        held.retain(|run| {
            let _ = muster_terminal::tell(run, &Request::Stop);
            let _ = muster_terminal::tell(run, &Request::Release);
            muster_terminal::is_alive(run)
        });
        std::thread::sleep(END_CHECK_PAUSE);
    }
    unheld.iter().for_each(|run| muster_terminal::end_leftovers(run));
}
