//! Claims a folder and starts its child, at most once however many holders try.

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Instant;

use muster_home::{Lock, files, lines, socket};
use signal_hook::consts::SIGCHLD;

use super::backlog::Backlog;
use super::chatter::Chatter;
use super::child::Child;
use super::memory::Memory;
use super::pace::Pace;
use super::peers::Peers;
use super::terminal::Terminal;
use super::{FOLDER_CHECK_INTERVAL, Holder};
use crate::emulator::Emulator;
use crate::folder::{self, Start};
use crate::pilot::Pilot;
use crate::protocol::Spec;
use crate::recording::Recorder;
use crate::screen::Size;
use crate::was_launched;

impl Holder {
    /// `None` where there is nothing to hold, and the folder tells the launcher why.
    pub(super) fn start(dir: &Path, prepare: fn(&mut Spec)) -> io::Result<Option<Self>> {
        let line = lines::read(&mut io::stdin().lock())?.ok_or(ErrorKind::UnexpectedEof)?;
        let mut spec: Spec = serde_json::from_slice(&line)?;
        let lock = Lock::try_acquire(&dir.join(folder::LOCK))?;
        let Some(lock) = lock.filter(|_| !was_launched(dir)) else { return Ok(None) };
        let listener = socket::bind(&dir.join(folder::SOCKET))?;
        listener.set_nonblocking(true)?;
        let (child_ended, waker) = UnixStream::pair()?;
        child_ended.set_nonblocking(true)?;
        signal_hook::low_level::pipe::register(SIGCHLD, waker)?;
        // Orphans then stay below the holder, where a stop finds them.
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        let mut emulator = Emulator::new(Size::HEADLESS);
        emulator.set_colors(spec.colors);
        prepare(&mut spec);

        files::write_private(&dir.join(folder::LAUNCHED), b"")?;
        let started = dir.join(folder::START);
        let child = match Child::spawn(&spec, dir, emulator.size()) {
            Ok(child) => child,
            Err(error) => {
                let failed = Start::Failed { reason: error.to_string() };
                return folder::save(&started, &failed).map(|()| None).or(Err(error));
            }
        };
        let running =
            Start::Running { child: child.identity.clone(), holder_pid: std::process::id() };
        let saved = folder::save(&started, &running);

        let now = Instant::now();
        let pilot = Pilot::new(spec.rules, spec.prompt_in_argv, now);
        let recorder = spec.record.then(|| Recorder::new(dir));
        if !spec.record {
            let _ = folder::create(&dir.join(folder::UNRECORDED));
        }
        let mut holder = Self {
            dir: dir.to_owned(),
            _lock: lock,
            listener,
            child_ended,
            terminal: Terminal { child, emulator, recorder, frame_deadline: None, pack_at: None },
            backlog: Backlog::new(pilot.status().clone()),
            pilot,
            chatter: Chatter::default(),
            memory: Memory::new(dir),
            pace: Pace::new(spec.typing_file),
            peers: Peers::default(),
            held: Default::default(),
            held_bytes: 0,
            started_at: now,
            folder_check_at: now + FOLDER_CHECK_INTERVAL,
            ending: None,
            reaped: None,
            exited: None,
            is_released: false,
        };
        // The launcher hears that the start failed, so the child must not run on unseen.
        if let Err(error) = saved {
            super::complain(&error);
            holder.abandon(now);
        }
        Ok(Some(holder))
    }
}
