//! Stands in for the user's terminal: types, and waits for a character to show.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::BorrowedFd;
use std::process::Command;
use std::time::{Duration, Instant};

use portable_pty::{CommandBuilder, PtySize, native_pty_system};
use rustix::event::{PollFd, PollFlags, poll};

use crate::Result;

pub const COLUMNS: u16 = 120;
pub const ROWS: u16 = 40;
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Window {
    terminal: File,
    buffer: Vec<u8>,
}

impl Window {
    pub fn open(command: &Command) -> Result<Self> {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env_clear();
        command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap_or_default()));
        builder.cwd(command.get_current_dir().ok_or("the command has no folder")?);
        let size = PtySize { rows: ROWS, cols: COLUMNS, ..PtySize::default() };
        let pair = native_pty_system().openpty(size)?;
        pair.slave.spawn_command(builder)?;
        let master = pair.master.as_raw_fd().ok_or("the terminal has no descriptor")?;
        // SAFETY: `pair` owns the descriptor and outlives this borrow.
        let terminal = unsafe { BorrowedFd::borrow_raw(master) }.try_clone_to_owned()?.into();
        Ok(Self { terminal, buffer: vec![0; 64 << 10] })
    }

    pub fn press(&mut self, key: u8) -> Result<()> {
        Ok(self.terminal.write_all(&[key])?)
    }

    /// It reads no screen, so the character must be one that nothing else writes.
    pub fn wait_for(&mut self, character: u8) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        while let Some(bytes) = self.read_before(deadline)? {
            if bytes.contains(&character) {
                return Ok(());
            }
        }
        Err(format!("{:?} did not show within {PATIENCE:?}", char::from(character)).into())
    }

    /// Takes whatever is written meanwhile.
    pub fn pause(&mut self, time: Duration) -> Result<()> {
        let deadline = Instant::now() + time;
        while self.read_before(deadline)?.is_some() {}
        Ok(())
    }

    fn read_before(&mut self, deadline: Instant) -> Result<Option<&[u8]>> {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { return Ok(None) };
        if poll(&mut [PollFd::new(&self.terminal, PollFlags::IN)], Some(&left.try_into()?))? == 0 {
            return Ok(None);
        }
        match self.terminal.read(&mut self.buffer) {
            Ok(count @ 1..) => Ok(Some(&self.buffer[..count])),
            Ok(0) | Err(_) => Err("the program in the window has ended".into()),
        }
    }
}
