//! The process that owns one session's terminal, and outlives whoever started it.
//!
//! It is one thread around one `poll`. Nothing that a peer or the child does can block it, and it
//! does not wake while nothing happens.

mod backlog;
mod chatter;
mod child;
mod console;
mod memory;
mod pace;
mod peers;
mod requests;
mod start;
mod terminal;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant, SystemTime};

use muster_home::Lock;
use rustix::event::{PollFd, PollFlags};
use rustix::process::WaitStatus;

use self::backlog::Backlog;
use self::chatter::Chatter;
use self::memory::Memory;
use self::pace::Pace;
use self::peers::{Peer, Peers, Role};
use self::terminal::{Reading, Terminal};
use crate::folder;
use crate::input::Input;
use crate::pilot::Pilot;
use crate::protocol::{Exited, Shown, Signal, Spec};
use crate::screen::HostColors;
use crate::tree::{Ending, SWEEP_INTERVAL};
use crate::wire::poll_until;

/// How often a holder that no daemon watches looks whether its folder has been deleted.
const FOLDER_CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// `muster holder DIR`, with a [`Spec`] as one line on standard input. `prepare` may change that
/// just before the child starts, and leave threads that live as long as the holder.
pub fn run(dir: &Path, prepare: fn(&mut Spec)) -> ExitCode {
    let started = Holder::start(dir, prepare).inspect_err(complain);
    // The launcher reads standard error to its end.
    if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
        let _ = rustix::stdio::dup2_stdin(&null).and(rustix::stdio::dup2_stderr(&null));
    }
    match started {
        Ok(Some(holder)) => holder.hold(),
        Ok(None) | Err(_) => return ExitCode::FAILURE,
    }
    ExitCode::SUCCESS
}

/// The launcher may have died, and `eprintln!` would panic at that.
fn complain(error: &io::Error) {
    let _ = writeln!(io::stderr(), "{error}");
}

struct Holder {
    dir: PathBuf,
    _lock: Lock,
    listener: UnixListener,
    /// Readable after a SIGCHLD.
    child_ended: UnixStream,
    terminal: Terminal,
    pilot: Pilot,
    backlog: Backlog,
    chatter: Chatter,
    memory: Memory,
    pace: Pace,
    peers: Peers,
    /// What people typed while a prompt was being written.
    held: VecDeque<Input>,
    held_bytes: usize,
    started_at: Instant,
    folder_check_at: Instant,
    /// A stop that is under way, and when to sweep next.
    ending: Option<(Ending, Instant)>,
    /// How and when the child ended. The exit is announced once any stop is complete as well.
    reaped: Option<(WaitStatus, Instant)>,
    exited: Option<Exited>,
    is_released: bool,
}

/// What `poll` found.
struct Ready {
    child_ended: bool,
    listener: bool,
    peers: Vec<bool>,
    /// For each peer, whether the terminal that it has lent is.
    consoles: Vec<bool>,
    terminal: bool,
}

impl Holder {
    fn hold(mut self) {
        while !(self.is_released && self.ending.is_none()) {
            let ready = self.wait();
            self.turn(&ready, Instant::now());
        }
        let _ = fs::remove_file(self.dir.join(folder::SOCKET));
    }

    fn wait(&self) -> Ready {
        let mut descriptors = vec![
            PollFd::new(&self.child_ended, PollFlags::IN),
            PollFd::new(&self.listener, PollFlags::IN),
        ];
        descriptors.extend(self.peers.all.iter().map(|peer| {
            let sends_input = matches!(peer.role, Role::Viewer(_)) && peer.console().is_none();
            let must_wait = sends_input && !self.has_room_for_input();
            let unwanted = if must_wait { PollFlags::IN } else { PollFlags::empty() };
            PollFd::new(&peer.wire, peer.wire.interest() - unwanted)
        }));
        let consoles = || self.peers.all.iter().map(Peer::console);
        descriptors.extend(consoles().flatten().map(|it| PollFd::new(it, it.interest())));
        let terminal = self.terminal.child.interest();
        let unwanted = self.pace.rest().map_or(PollFlags::empty(), |_| PollFlags::IN);
        descriptors.extend(terminal.map(|(fd, all)| PollFd::from_borrowed_fd(fd, all - unwanted)));
        if poll_until(&mut descriptors, self.deadline()).is_err() {
            // The system is short of memory. Giving up would end the agent.
            std::thread::sleep(SWEEP_INTERVAL);
        }
        let mut ready = descriptors.iter().map(|it| !(it.revents() - PollFlags::OUT).is_empty());
        Ready {
            child_ended: ready.next() == Some(true),
            listener: ready.next() == Some(true),
            peers: ready.by_ref().take(self.peers.all.len()).collect(),
            consoles: consoles().map(|it| it.is_some() && ready.next() == Some(true)).collect(),
            terminal: ready.next() == Some(true),
        }
    }

    fn deadline(&self) -> Option<Instant> {
        let is_showable = self.terminal.frame_deadline.is_none();
        let deadlines = [
            self.pilot.deadline().filter(|_| self.may_step_pilot()),
            self.peers.deadline().filter(|_| is_showable),
            self.terminal.deadline(),
            self.chatter.deadline(),
            self.memory.deadline(),
            self.pace.rest(),
            self.ending.as_ref().map(|(_, sweep_at)| *sweep_at),
            (!self.peers.is_watched()).then_some(self.folder_check_at),
        ];
        let typing = self.peers.all.iter().map(|peer| peer.console()?.deadline());
        deadlines.into_iter().chain(typing).flatten().min()
    }

    /// Output comes first, so that each request meets the screen as it is.
    fn turn(&mut self, ready: &Ready, now: Instant) {
        self.terminal.child.flush();
        if self.pace.wake(now) || ready.terminal {
            self.take_output(Reading::Turn, now);
        }
        if ready.child_ended {
            while let Ok(1..) = self.child_ended.read(&mut [0; 64]) {}
            self.reap(now);
        }
        for index in (0..ready.peers.len()).filter(|index| ready.peers[*index]) {
            self.serve(index, now);
        }
        for (index, is_readable) in ready.consoles.iter().enumerate() {
            self.serve_console(index, *is_readable, now);
        }
        self.peers.drop_closed();
        if ready.listener {
            self.peers.accept(&self.listener);
        }
        self.follow_viewer_in_use(now);
        self.terminal.tick(now);
        self.check_folder(now);
        self.sweep(now);
        self.announce_exit(now);
        if self.terminal.frame_deadline.is_none() {
            self.peers.show(&mut self.terminal.emulator, self.exited, now);
        }
        self.step_pilot(now);
        for signal in self.chatter.take_due(now) {
            if signal == Signal::Bell {
                self.peers.tell_viewers(&Shown::Bell);
            }
            self.backlog.push(signal);
        }
        self.peers.flush(&self.backlog);
    }

    fn take_output(&mut self, reading: Reading, now: Instant) {
        if self.exited.is_some() {
            self.terminal.discard_output();
        } else if let bytes @ 1.. = self.terminal.take_output(reading, now) {
            if !self.peers.has_viewers() {
                self.pace.note_unseen_output(bytes, now, SystemTime::now());
            }
            self.pilot.output(now);
            self.peers.note_output();
            let asides = self.terminal.emulator.take_asides();
            for report in asides.reports {
                self.report(report, now);
            }
            self.chatter.note(asides.title, asides.bell);
            if let Some(text) = asides.clipboard {
                self.peers.tell_viewers(&Shown::Clipboard(text));
            }
        }
    }

    /// Half a frame could be mistaken for anything, as could a screen that is quiet only for a rest.
    /// A dead child takes no prompt.
    fn may_step_pilot(&self) -> bool {
        self.terminal.frame_deadline.is_none()
            && self.pace.rest().is_none()
            && self.reaped.is_none()
    }

    fn step_pilot(&mut self, now: Instant) {
        if self.may_step_pilot() {
            for signal in self.pilot.step(&mut self.terminal, now) {
                self.backlog.push(signal);
            }
            self.pass_input(now);
        }
        self.memory.follow(&mut self.pilot, now);
    }

    fn follow_viewer_in_use(&mut self, now: Instant) {
        // The last screen stays as it was, since nothing would repaint it.
        let Some(view) = self.peers.in_use().filter(|_| self.reaped.is_none()) else { return };
        if view.colors != HostColors::default() {
            self.terminal.emulator.set_colors(view.colors);
        }
        if view.size.is_some_and(|size| self.terminal.resize(size, now)) {
            self.pilot.output(now);
            self.peers.note_output();
        }
    }

    fn check_folder(&mut self, now: Instant) {
        if now >= self.folder_check_at && !self.peers.is_watched() {
            self.folder_check_at = now + FOLDER_CHECK_INTERVAL;
            if matches!(self.dir.join(folder::LAUNCHED).try_exists(), Ok(false)) {
                self.abandon(now);
            }
        }
    }

    /// Ends the tree and then the holder.
    fn abandon(&mut self, now: Instant) {
        self.stop(now);
        self.is_released = true;
    }

    fn stop(&mut self, now: Instant) {
        let child = self.terminal.child.identity.clone();
        self.ending.get_or_insert((Ending::new(child, Some(std::process::id()), now), now));
    }

    fn sweep(&mut self, now: Instant) {
        if let Some((ending, sweep_at)) = &mut self.ending
            && now >= *sweep_at
        {
            *sweep_at = now + SWEEP_INTERVAL;
            if !ending.sweep(&self.dir, now) {
                self.ending = None;
                self.reap(now);
            }
        }
    }

    fn reap(&mut self, now: Instant) {
        self.reaped = self.reaped.or(self.terminal.child.reap().map(|status| (status, now)));
    }

    fn announce_exit(&mut self, now: Instant) {
        let (Some((status, at)), None, None) = (self.reaped, &self.ending, self.exited) else {
            return;
        };
        self.take_output(Reading::Rest, now);
        self.terminal.finish(now);
        self.memory.save();
        let exited = Exited {
            code: status.exit_status(),
            signal: status.terminating_signal(),
            ran_ms: u64::try_from((at - self.started_at).as_millis()).unwrap_or(u64::MAX),
            engaged: self.pilot.engaged(),
        };
        // On a full disk, the holder still has both for as long as it lives.
        let _ =
            folder::save(&self.dir.join(folder::CAPTURE), &self.terminal.emulator.capture(true));
        let _ = folder::save(&self.dir.join(folder::EXIT), &exited);
        for signal in self.chatter.take().into_iter().chain([Signal::Exited(exited)]) {
            self.backlog.push(signal);
        }
        self.exited = Some(exited);
    }
}
