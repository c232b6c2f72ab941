//! A throwaway home, repository and `PATH`, with whatever muster starts in them.
//!
//! The `PATH` holds the scripted agents and a few named tools, so no real agent can be found.

use std::fs;
use std::os::unix::fs::{FileTypeExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use muster_terminal::protocol::{Hello, Request};
use rustix::process::kill_process_group;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::files::files_below;
use super::process::{self, Signal};
use super::{Invocation, Session, Wire, items, json_lines, number, poll, text};

const MUSTER: &str = env!("CARGO_BIN_EXE_muster");
const TOOLS: &str = "basename cat chmod dd dirname env git head mkdir rm sed sh sleep stty touch \
    tr uname yes";
/// A real login shell would read `/etc/profile`, which puts this machine's programs on the `PATH`.
const SHELL: &str = r#"case "$1" in -l | --login) shift ;; esac; exec /bin/sh "$@""#;
const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.com\n\
    [init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n";

pub struct Fleet {
    pub root: PathBuf,
    /// `MUSTER_HOME`.
    pub home: PathBuf,
    /// `HOME`.
    pub user_home: PathBuf,
    /// A repository called `demo`, with one commit. Commands run in it.
    pub repo: PathBuf,
    /// Off unless asked for, since its records come at moments that no other test controls.
    pub observes: bool,
    /// The `muster` that commands run.
    pub binary: PathBuf,
    _folder: TempDir,
}

impl Fleet {
    pub fn new() -> Self {
        Self::with_home("muster")
    }

    /// `home` is relative to the root.
    pub fn with_home(home: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("muster-test-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (home, user_home, repo) = (root.join(home), root.join("user"), root.join("demo"));
        let fleet = Self {
            root,
            home,
            user_home,
            repo,
            observes: false,
            binary: MUSTER.into(),
            _folder: folder,
        };
        for name in ["bin", "faults", "tmp", "user"] {
            fs::create_dir(fleet.root.join(name)).unwrap();
        }
        TOOLS.split_whitespace().for_each(|tool| fleet.lend(tool));
        symlink(MUSTER, fleet.bin("muster")).unwrap();
        fleet.install("shell", SHELL);
        for (name, role) in [("claude", "claude"), ("codex", "codex"), ("aider", "silent")] {
            fleet.install_agent(name, role);
        }
        fs::write(fleet.user_home.join(".gitconfig"), GIT_CONFIG).unwrap();
        fleet.repository("demo");
        fleet
    }

    /// A fleet that knows `aider`, which is played by a program that reports nothing.
    pub fn with_aider() -> Self {
        let fleet = Self::new();
        fleet.configure(
            "setup:\n  agents: [claude, codex, aider]\n  default_agent: claude\n\
             agents:\n  aider:\n    name: Aider\n    command: aider\n    args: [--model, sonnet]\n    \
             resume_args: [--resume]\n    asking_patterns: [\"Proceed?\"]\n",
        );
        fleet
    }

    /// A running daemon finds the old config or the new one, and never half of one.
    pub fn configure(&self, yaml: impl AsRef<[u8]>) {
        let draft = self.home.join("config.draft");
        fs::create_dir_all(&self.home).unwrap();
        fs::write(&draft, yaml).unwrap();
        fs::rename(draft, self.home.join("config.yaml")).unwrap();
    }

    pub fn bin(&self, name: &str) -> PathBuf {
        self.root.join("bin").join(name)
    }

    /// Puts one of this machine's programs on the `PATH`.
    pub fn lend(&self, tool: &str) {
        let path = std::env::var_os("PATH").unwrap();
        let found = std::env::split_paths(&path).map(|dir| dir.join(tool)).find(|it| it.is_file());
        symlink(found.unwrap_or_else(|| panic!("{tool} is missing")), self.bin(tool)).unwrap();
    }

    pub fn install(&self, name: &str, script: &str) {
        self.write_script(&self.bin(name), script);
    }

    pub fn install_agent(&self, name: &str, role: &str) {
        self.install(name, &format!("exec '{MUSTER}' scripted-agent {role} \"$@\""));
    }

    /// Another process writes it. Were it open here while another test forks, it could not be run.
    /// It then takes the place of any older one at once, since a daemon may be about to run that.
    pub fn write_script(&self, path: &Path, script: &str) {
        let draft = path.with_added_extension("draft");
        let write = ["-c", r#"cat > "$0" && chmod +x "$0""#, draft.to_str().unwrap()];
        let invocation = self.command(&self.bin("sh"), &write).cwd(&self.root);
        invocation.stdin(format!("#!/bin/sh\n{script}\n")).ok();
        fs::rename(draft, path).unwrap();
    }

    pub fn muster(&self, args: &[&str]) -> Invocation {
        self.command(&self.binary, args)
    }

    /// Runs muster with `--json`, and expects it to succeed.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.muster(&[&["--json"], args].concat()).json()
    }

    pub fn command(&self, program: &Path, args: &[&str]) -> Invocation {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(self.environment()).current_dir(&self.repo);
        Invocation::new(command)
    }

    pub(super) fn environment(&self) -> Vec<(&'static str, PathBuf)> {
        vec![
            ("HOME", self.user_home.clone()),
            ("PATH", self.root.join("bin")),
            ("SHELL", self.bin("shell")),
            ("TMPDIR", self.root.join("tmp")),
            ("TERM", "xterm-256color".into()),
            ("LANG", "C.UTF-8".into()),
            ("TZ", "UTC".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_CEILING_DIRECTORIES", self.root.clone()),
            ("MUSTER_HOME", self.home.clone()),
            ("MUSTER_FAULTS", self.root.join("faults")),
            ("MUSTER_OBSERVE", if self.observes { "on" } else { "off" }.into()),
            ("SCRIPTED_LOG", self.root.join("scripted.jsonl")),
        ]
    }

    /// The folder of a new workspace in `demo`, with no session.
    #[track_caller]
    pub fn worktree(&self, name: &str) -> PathBuf {
        text(&self.json(&["new", name, "--no-agent"])["path"]).into()
    }

    /// An idle agent in a new workspace.
    #[track_caller]
    pub fn agent(&self, agent: &str) -> Session<'_> {
        let session = self.start(&["new", "--agent", agent]);
        session.wait_for_state("idle");
        session
    }

    /// A script for `sh` in a new workspace.
    #[track_caller]
    pub fn script(&self, script: &str) -> Session<'_> {
        let workspace = text(&self.json(&["new", "--no-agent"])["workspace"]);
        self.start(&["spawn", &workspace, "--", "sh", "-c", script])
    }

    /// The session that this `new` or `spawn` starts.
    #[track_caller]
    pub fn start(&self, args: &[&str]) -> Session<'_> {
        self.session(&self.json(args))
    }

    /// The session that an answer of `new` or `spawn` names.
    #[track_caller]
    pub fn session(&self, answer: &Value) -> Session<'_> {
        self.session_with_id(&text(&answer["session"]))
    }

    /// It need not exist yet.
    pub fn session_with_id(&self, id: &str) -> Session<'_> {
        Session::new(self, id.to_owned())
    }

    #[track_caller]
    pub fn workspaces(&self) -> Vec<Value> {
        items(&self.json(&["ls"]))
    }

    #[track_caller]
    pub fn sessions(&self) -> Vec<Value> {
        self.workspaces().iter().flat_map(|workspace| items(&workspace["sessions"])).collect()
    }

    /// The number of the log's last record.
    #[track_caller]
    pub fn head(&self) -> u64 {
        number(&self.json(&["daemon", "start"])["seq"])
    }

    /// The records that pass these filters of `muster log`.
    #[track_caller]
    pub fn records(&self, filters: &[&str]) -> Vec<Value> {
        json_lines(&self.muster(&[&["log", "--json"], filters].concat()).ok())
    }

    #[track_caller]
    pub fn wait_for_record(&self, filters: &[&str]) -> Value {
        self.wait_for(&format!("a record with {filters:?}"), || self.records(filters).pop())
    }

    /// What the scripted agents say has happened to them.
    pub fn witnessed(&self) -> Vec<Value> {
        json_lines(&fs::read_to_string(self.root.join("scripted.jsonl")).unwrap_or_default())
    }

    /// Starts no daemon.
    pub fn daemon_pid(&self) -> Option<u64> {
        let status = self.muster(&["daemon", "status", "--json"]).start().try_finish().ok()?;
        serde_json::from_str::<Value>(&status.stdout).ok()?["pid"].as_u64()
    }

    #[track_caller]
    pub fn kill_daemon(&self) {
        process::kill(self.daemon_pid().expect("a daemon is running"));
    }

    /// Ends every process at once, as a power cut does.
    #[track_caller]
    pub fn reboot(&self) {
        let sessions = self.sessions();
        self.kill_daemon();
        for field in ["holder_pid", "pid"] {
            sessions.iter().for_each(|session| process::kill(number(&session[field])));
        }
    }

    /// The daemon will `panic`, or else be killed, when it next reaches this point.
    pub fn arm_fault(&self, point: &str, action: &str) {
        // The daemon must not find the file before it has its content.
        fs::write(self.root.join("fault"), action).unwrap();
        fs::rename(self.root.join("fault"), self.root.join("faults").join(point)).unwrap();
    }

    #[track_caller]
    pub fn wait_for_fault(&self, point: &str) {
        let file = self.root.join("faults").join(point);
        self.wait_until(&format!("the fault {point} fires"), || !file.exists());
    }

    /// When a test fails, the fleet prints its log and screens.
    #[track_caller]
    pub fn wait_for<T>(&self, what: &str, probe: impl FnMut() -> Option<T>) -> T {
        let Some(found) = poll(probe) else { panic!("timed out waiting for: {what}") };
        found
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        self.wait_for(what, || holds().then_some(()));
    }

    pub fn holder_sockets(&self) -> Vec<PathBuf> {
        let is_socket = |path: &PathBuf| path.metadata().is_ok_and(|it| it.file_type().is_socket());
        files_below(&self.home.join("terminals")).into_iter().filter(is_socket).collect()
    }

    fn describe(&self) {
        let show = |title: &str, text: &str| {
            let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
            eprintln!("---- {title}");
            for line in &lines[lines.len().saturating_sub(60)..] {
                eprintln!("{}", line.chars().take(260).collect::<String>());
            }
        };
        let ask = |args: &[&str]| {
            let (Ok(output) | Err(output)) = self.muster(args).start().try_finish();
            output.stdout + &output.stderr
        };
        for file in [self.home.join("daemon.log"), self.root.join("scripted.jsonl")] {
            show(&file.to_string_lossy(), &fs::read_to_string(&file).unwrap_or_default());
        }
        show("log", &ask(&["log", "--json"]));
        let listing: Value = serde_json::from_str(&ask(&["ls", "--json"])).unwrap_or_default();
        let workspaces = listing.as_array().into_iter().flatten();
        for session in workspaces.filter_map(|it| it["sessions"].as_array()).flatten() {
            let id = session["id"].as_str().unwrap_or_default();
            show(
                &format!("{id} is {}: {}", session["state"], session["evidence"]),
                &ask(&["read", id]),
            );
        }
    }
}

impl Drop for Fleet {
    /// Each process is asked for its pid, so none is a stale one that another process now has.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.describe();
        }
        let mut ended = Vec::from_iter(self.daemon_pid());
        ended.iter().for_each(|daemon| process::signal(*daemon, Signal::KILL));
        for hello in self.holder_sockets().iter().filter_map(|path| greet(path)) {
            let (child, holder) = (u64::from(hello.pid), u64::from(hello.holder_pid));
            let is_child = process::status(child, "PPid") == Some(holder.to_string());
            if is_child {
                let _ = kill_process_group(process::pid_of(child), Signal::KILL);
            }
            // A child that was not killed here gets a hangup as its terminal closes.
            process::signal(holder, Signal::KILL);
            ended.push(holder);
        }
        poll(|| ended.iter().all(|pid| !process::is_alive(*pid)).then_some(()));
    }
}

fn greet(holder_socket: &Path) -> Option<Hello> {
    let mut wire = Wire::open(holder_socket)?;
    wire.send(format!("{}\n", json!(Request::Watch)).as_bytes());
    serde_json::from_value(wire.reply()).ok()
}
