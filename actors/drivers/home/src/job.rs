//! Runs a program to its end or to a deadline, in a process group of its own.
//!
//! Its input and output are files, so neither a full pipe nor a helper that it leaves behind can
//! hold anyone up.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use muster_events::limits::{JOB_GRACE, JOB_OUTPUT_BYTES_MAX};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

pub struct Job {
    child: Child,
    stdout: File,
    stderr: File,
    tell: SyncSender<End>,
    news: Receiver<End>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exited,
    TimedOut,
    Interrupted,
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub end: End,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Job {
    pub fn start(command: &mut Command, input: &[u8]) -> io::Result<Self> {
        let (mut stdin, stdout, stderr) =
            (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input)?;
        stdin.rewind()?;
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let child = crate::detach(command).spawn()?;
        let ((tell, news), pid) = (mpsc::sync_channel(1), Pid::from_child(&child));
        let exited = tell.clone();
        // It is left unreaped, so that its number stays that of its group.
        std::thread::Builder::new().spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _: Result<_, Errno> = retry_on_intr(|| waitid(WaitId::Pid(pid), options));
            exited.send(End::Exited)
        })?;
        Ok(Self { child, stdout, stderr, tell, news })
    }

    /// Calling this from any thread ends the job as its deadline would.
    pub fn interrupter(&self) -> impl Fn() + Send + use<> {
        let tell = self.tell.clone();
        move || {
            let _ = tell.try_send(End::Interrupted);
        }
    }

    /// After `wait`, the group is asked to end, and then made to.
    pub fn finish(mut self, wait: Duration) -> io::Result<Finished> {
        let end = self.news.recv_timeout(wait).unwrap_or(End::TimedOut);
        if end != End::Exited {
            let group = Pid::from_child(&self.child);
            let _ = kill_process_group(group, Signal::TERM);
            let _ = self.news.recv_timeout(JOB_GRACE);
            let _ = kill_process_group(group, Signal::KILL);
        }
        let status = self.child.wait()?;
        Ok(Finished { end, status, stdout: tail(self.stdout)?, stderr: tail(self.stderr)? })
    }
}

fn tail(mut file: File) -> io::Result<String> {
    let start = file.metadata()?.len().saturating_sub(JOB_OUTPUT_BYTES_MAX);
    file.seek(io::SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.take(JOB_OUTPUT_BYTES_MAX).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
