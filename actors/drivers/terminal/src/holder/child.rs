//! The program and its pseudo-terminal. Neither reading nor writing ever blocks.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use portable_pty::{MasterPty, PtySize, native_pty_system};
use rustix::event::PollFlags;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{WaitOptions, WaitStatus};
use rustix::termios::{InputModes, LocalModes, OptionalActions, tcgetattr, tcgetpgrp, tcsetattr};

use crate::outbox::Outbox;
use crate::protocol::Spec;
use crate::screen::Size;
use crate::tree::{FOLDER_VARIABLE, Identity};

/// Further answers are dropped while the program reads none of them.
const UNREAD_REPLY_BYTES_MAX: usize = 64 << 10;

pub struct Child {
    pub identity: Identity,
    pty: Box<dyn MasterPty + Send>,
    master: OwnedFd,
    /// Keeps the terminal open through moments when the program has it closed.
    _slave: OwnedFd,
    outbox: Outbox,
    /// Answers queued since the queue was last empty.
    reply_bytes: usize,
    is_open: bool,
}

impl Child {
    pub fn spawn(spec: &Spec, dir: &Path, size: Size) -> io::Result<Self> {
        let (program, arguments) =
            spec.argv.split_first().ok_or_else(|| io::Error::other("the command is empty"))?;
        if !spec.cwd.is_dir() {
            return Err(io::Error::other(format!("there is no folder {}", spec.cwd.display())));
        }
        let pair = native_pty_system().openpty(pty_size(size)).map_err(io::Error::other)?;
        let (name, master) = (pair.master.tty_name().zip(pair.master.as_raw_fd()))
            .ok_or_else(|| io::Error::other("the system gave a terminal without a name"))?;
        // SAFETY: `pair` owns the descriptor and outlives this borrow.
        let master = unsafe { BorrowedFd::borrow_raw(master) }.try_clone_to_owned()?;
        rustix::io::ioctl_fionbio(&master, true)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(name, flags, Mode::empty())?;
        let mut settings = tcgetattr(&slave)?;
        settings.input_modes |= InputModes::IUTF8;
        tcsetattr(&slave, OptionalActions::Now, &settings)?;

        // portable-pty's own spawn cannot tell a failed exec from a crash.
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&spec.cwd).env_clear().envs(spec.env.iter().cloned());
        command
            .env("TERM", "xterm-256color")
            .env("COLORTERM", "truecolor")
            .env(FOLDER_VARIABLE, dir);
        command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave.try_clone()?);
        let take_terminal = || Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?);
        // SAFETY: The closure makes one async-signal-safe call, and neither allocates nor locks.
        unsafe { muster_home::detach(&mut command).pre_exec(take_terminal) };
        let pid = command.spawn().map(|child| child.id()).map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::other("it, or its interpreter, was not found"),
            _ => error,
        })?;
        Ok(Self {
            identity: Identity::of(pid),
            pty: pair.master,
            master,
            _slave: slave,
            outbox: Outbox::default(),
            reply_bytes: 0,
            is_open: true,
        })
    }

    /// What to wait for, while there is a terminal to wait on.
    pub fn interest(&self) -> Option<(BorrowedFd<'_>, PollFlags)> {
        self.is_open.then(|| (self.master.as_fd(), self.outbox.interest()))
    }

    /// Empty when there is nothing more for now.
    pub fn read<'a>(&mut self, buffer: &'a mut [u8]) -> &'a [u8] {
        match rustix::io::retry_on_intr(|| rustix::io::read(&self.master, &mut *buffer)) {
            Ok(count @ 1..) => return &buffer[..count],
            Err(Errno::AGAIN) => {}
            Ok(0) | Err(_) => self.is_open = false,
        }
        &[]
    }

    /// The caller bounds the queue, by looking at [`Self::unsent`].
    pub fn write(&mut self, bytes: &[u8]) {
        self.outbox.push(bytes);
        self.flush();
    }

    pub fn reply(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() && self.reply_bytes < UNREAD_REPLY_BYTES_MAX {
            self.reply_bytes += bytes.len();
            self.write(bytes);
        }
    }

    pub fn flush(&mut self) {
        self.outbox.flush(|bytes| Ok(rustix::io::write(&self.master, bytes)?));
        if self.unsent() == 0 {
            self.reply_bytes = 0;
        }
    }

    pub fn unsent(&self) -> usize {
        self.outbox.unsent()
    }

    pub fn resize(&self, size: Size) {
        // It fails only once the terminal has closed.
        let _ = self.pty.resize(pty_size(size));
    }

    pub fn is_line_buffered(&self) -> bool {
        tcgetattr(&self.master).is_ok_and(|it| it.local_modes.contains(LocalModes::ICANON))
    }

    pub fn has_foreground(&self) -> bool {
        tcgetpgrp(&self.master).is_ok_and(|group| self.is_pid(group))
    }

    /// Collects every process that has ended, adopted orphans too, and returns the child's status
    /// if it was among them.
    pub fn reap(&self) -> Option<WaitStatus> {
        let mut own = None;
        while let Ok(Some((pid, status))) = rustix::process::wait(WaitOptions::NOHANG) {
            own = own.or(self.is_pid(pid).then_some(status));
        }
        own
    }

    fn is_pid(&self, pid: rustix::process::Pid) -> bool {
        pid.as_raw_nonzero().get().cast_unsigned() == self.identity.pid
    }
}

fn pty_size(size: Size) -> PtySize {
    PtySize { rows: size.rows, cols: size.columns, pixel_width: 0, pixel_height: 0 }
}
