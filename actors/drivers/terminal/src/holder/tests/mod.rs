//! Real holders with real children.
//!
//! A holder reaps every child of its process, so it cannot share one with other tests. This test
//! binary is run again to be the holder, by way of [`ENTRY`].

mod lifetime;
mod signals;
mod viewers;

use std::fmt::Debug;
use std::fs;
use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use muster_home::lines;
use rustix::process::{Pid, kill_process};
use tempfile::TempDir;

use crate::client::launch_with;
use crate::input::{Input, Key};
use crate::pilot::Rules;
use crate::protocol::{Exited, Hello, Numbered, Request, Signal, Spec};
use crate::tree::is_running;
use crate::{Launched, Result, Size, Viewer};

/// The test that turns into a holder or into `attach` when one of the variables below is set.
const ENTRY: &str = "holder::tests::a_child_runs_in_its_folder_with_only_its_own_environment";
const HOLD: &str = "MUSTER_TEST_HOLD";
const ATTACH: &str = "MUSTER_TEST_ATTACH";
const PATIENCE: Duration = Duration::from_secs(120);

#[test]
fn a_child_runs_in_its_folder_with_only_its_own_environment() {
    if let Some(dir) = std::env::var_os(HOLD) {
        std::process::exit((super::run(dir.as_ref(), |_| {}) != ExitCode::SUCCESS).into());
    }
    if let Some(dir) = std::env::var_os(ATTACH) {
        println!("{:?}", crate::attach(dir.as_ref()));
        std::process::exit(0);
    }
    let session = Session::run(&format!("echo $TERM $COLORTERM [${HOLD}] $(stty size) >seen"));
    assert_eq!(session.exit().code, Some(0));
    assert_eq!(session.file("seen"), "xterm-256color truecolor [] 40 120\n");
}

/// A folder for a holder, which is ended when this is dropped.
struct Session {
    home: TempDir,
    dir: PathBuf,
    spec: Spec,
}

impl Session {
    fn new(script: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        let spec = Spec {
            metering: None,
            colors: Default::default(),
            typing_file: None,
            argv: ["sh", "-c", script].map(String::from).into(),
            cwd: home.path().to_owned(),
            env: vec![
                ("PATH".to_owned(), "/usr/bin:/bin".to_owned()),
                ("HOME".to_owned(), home.path().display().to_string()),
            ],
            rules: Rules::default(),
            prompt_in_argv: None,
            record: true,
        };
        Self { dir: home.path().join("s1/1"), home, spec }
    }

    fn run(script: &str) -> Self {
        let session = Self::new(script);
        session.launch().unwrap();
        session
    }

    fn launch(&self) -> Result<Launched> {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([ENTRY, "--exact", "--nocapture"]).env_clear().env(HOLD, &self.dir);
        launch_with(command, &self.dir, &self.spec)
    }

    /// Once it has a whole line.
    fn file(&self, name: &str) -> String {
        let path = self.home.path().join(name);
        wait_for(|| fs::read_to_string(&path).unwrap_or_default(), |text| text.ends_with('\n'))
    }

    fn pid_in(&self, name: &str) -> u32 {
        self.file(name).trim().parse().unwrap()
    }

    fn shows(&self, text: &str) {
        wait_for(|| crate::read(&self.dir, None).unwrap(), |screen| screen.contains(text));
    }

    fn tell(&self, request: Request) {
        crate::tell(&self.dir, &request).unwrap();
    }

    fn type_text(&self, text: &str) {
        let key = |c| if c == '\r' { Key::ENTER } else { Key::char(c) };
        self.tell(Request::Press(text.chars().map(key).map(Input::Key).collect()));
    }

    fn exit(&self) -> Exited {
        wait_for(|| crate::final_exit(&self.dir), Option::is_some).unwrap()
    }

    fn view(&self, columns: u16, rows: u16) -> Viewer {
        Viewer::open(&self.dir, Size::new(columns, rows)).unwrap()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = crate::tell(&self.dir, &Request::Stop);
        let _ = crate::tell(&self.dir, &Request::Release);
        let deadline = Instant::now() + PATIENCE;
        while crate::is_alive(&self.dir) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

struct Watcher(BufReader<UnixStream>);

impl Watcher {
    fn open(dir: &Path) -> (Self, Hello) {
        let stream = crate::connect(dir).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut watcher = Self(BufReader::new(stream));
        watcher.send(Request::Watch);
        let hello = watcher.receive();
        (watcher, hello)
    }

    fn send(&mut self, request: Request) {
        lines::write(self.0.get_mut(), &request).unwrap();
    }

    fn receive<T: serde::de::DeserializeOwned>(&mut self) -> T {
        serde_json::from_slice(&lines::read(&mut self.0).unwrap().unwrap()).unwrap()
    }

    fn until(&mut self, wanted: impl Fn(&Signal) -> bool) -> Numbered {
        let all = std::iter::repeat_with(|| self.receive::<Numbered>());
        all.inspect(|seen| println!("{seen:?}")).find(|seen| wanted(&seen.signal)).unwrap()
    }
}

#[track_caller]
fn wait_for<T: Debug>(mut look: impl FnMut() -> T, is_done: impl Fn(&T) -> bool) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let seen = look();
        if is_done(&seen) {
            return seen;
        }
        assert!(Instant::now() < deadline, "still {seen:?}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
fn wait_until_ended(pid: u32) {
    wait_for(|| is_running(pid), |is_running| !is_running);
}

fn kill(pid: u32, signal: rustix::process::Signal) {
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
}
