//! A user's terminal: runs muster in a PTY, and shows what an emulator makes of its output.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;

use muster_terminal::Emulator;
use muster_terminal::screen::{Screen, Size};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::process::{self, Signal};
use super::{Fleet, poll};

pub struct Pty {
    master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    keyboard: Arc<Mutex<Box<dyn Write + Send>>>,
    display: Arc<Mutex<Display>>,
    reader: JoinHandle<()>,
    is_stalled: Arc<AtomicBool>,
}

struct Display {
    emulator: Emulator,
    bytes: Vec<u8>,
}

impl Fleet {
    /// Runs muster in a terminal of this many columns and rows.
    pub fn pty(&self, args: &[&str], size: (u16, u16)) -> Pty {
        self.program_in_pty(&self.binary, args, size)
    }

    /// Runs a shell line in a terminal, for what needs a redirection.
    pub fn shell_in_pty(&self, line: &str) -> Pty {
        self.program_in_pty(&self.bin("sh"), &["-c", line], (80, 24))
    }

    fn program_in_pty(&self, program: &Path, args: &[&str], size: (u16, u16)) -> Pty {
        let mut command = CommandBuilder::new(program);
        command.args(args);
        command.cwd(&self.repo);
        command.env_clear();
        self.environment().into_iter().for_each(|(name, value)| command.env(name, value));
        Pty::spawn(command, size)
    }
}

impl Pty {
    fn spawn(command: CommandBuilder, (columns, rows): (u16, u16)) -> Self {
        let size = PtySize { cols: columns, rows, ..PtySize::default() };
        let pair = native_pty_system().openpty(size).unwrap();
        let child = pair.slave.spawn_command(command).unwrap();
        let keyboard = Arc::new(Mutex::new(pair.master.take_writer().unwrap()));
        let emulator = Emulator::new(Size { columns, rows });
        let display = Arc::new(Mutex::new(Display { emulator, bytes: Vec::new() }));

        let mut output = pair.master.try_clone_reader().unwrap();
        let is_stalled = Arc::new(AtomicBool::new(false));
        let (replies, shown, must_wait) = (keyboard.clone(), display.clone(), is_stalled.clone());
        let reader = std::thread::spawn(move || {
            let mut buffer = [0; 16 << 10];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                while must_wait.load(Ordering::SeqCst) {
                    std::thread::park();
                }
                let mut shown = shown.lock().unwrap();
                shown.bytes.extend(&buffer[..length]);
                let reply = shown.emulator.feed(&buffer[..length]);
                drop(shown);
                if !reply.is_empty() {
                    // The program may have exited since it asked.
                    let _ = replies.lock().unwrap().write_all(&reply);
                }
            }
        });
        Self { master: pair.master, child, keyboard, display, reader, is_stalled }
    }

    /// A stalled terminal reads nothing, as over a dead link.
    pub fn set_stalled(&self, is_stalled: bool) {
        self.is_stalled.store(is_stalled, Ordering::SeqCst);
        self.reader.thread().unpark();
    }

    pub fn pid(&self) -> u64 {
        self.child.process_id().unwrap().into()
    }

    /// Writes these bytes as a keyboard would: `\r` is Enter, and `\x1b` is Esc.
    pub fn type_text(&mut self, text: &str) {
        self.keyboard.lock().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn resize(&mut self, (columns, rows): (u16, u16)) {
        self.display().emulator.resize(Size { columns, rows });
        self.master.resize(PtySize { cols: columns, rows, ..PtySize::default() }).unwrap();
    }

    /// With styles, the cursor and modes. As on a real terminal, half a frame does not show.
    pub fn cells(&self) -> Screen {
        let whole = || {
            let emulator = &self.display().emulator;
            (!emulator.is_mid_frame() || self.reader.is_finished()).then(|| emulator.screen())
        };
        poll(whole).expect("a frame that has begun ends")
    }

    pub fn screen(&self) -> String {
        self.cells().text()
    }

    /// Everything that the program has written.
    pub fn bytes(&self) -> Vec<u8> {
        self.display().bytes.clone()
    }

    /// Returns the screen.
    #[track_caller]
    pub fn wait_for_text(&self, text: &str) -> String {
        self.wait_for(text, |screen| screen.contains(text))
    }

    /// Returns the screen.
    #[track_caller]
    pub fn wait_for(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let Some(screen) = poll(|| Some(self.screen()).filter(|screen| holds(screen))) else {
            panic!("timed out waiting for {what:?} on this screen:\n{}", self.screen());
        };
        screen
    }

    /// Returns once its last output is on the screen. `None` if a signal ended it.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> Option<u32> {
        let ended = poll(|| self.child.try_wait().unwrap().filter(|_| self.reader.is_finished()));
        let Some(status) = ended else { panic!("it is still running:\n{}", self.screen()) };
        status.signal().is_none().then(|| status.exit_code())
    }

    fn display(&self) -> MutexGuard<'_, Display> {
        self.display.lock().unwrap()
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        self.set_stalled(false);
        if let Ok(None) = self.child.try_wait() {
            process::signal(self.pid(), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
