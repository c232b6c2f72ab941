//! What shortens the way from a key to its echo, most of which is spent waiting for a core.

use std::io;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, Timespec, poll};

use crate::wire::poll_until;

/// A shell's echo is back well within this, unless the cores are busy.
const AWAKE_TIME: Duration = Duration::from_micros(750);
const REST_KEYS_MAX: u32 = 255;
/// Enough to pass on a key or an echo.
const SHORT_TURN_NANOSECONDS: u64 = 300_000;

/// Stays awake for the echo of a key, since waking an idle core takes longer than the echo does.
///
/// That gains nothing with a slow program, and costs time on busy cores. So each echo that comes
/// late makes it sleep through more of the keys that follow.
#[derive(Debug, Default)]
pub struct EchoWait {
    awake_until: Option<Instant>,
    /// How many keys it last chose to sleep through, and how many of those are left.
    rest: u32,
    rest_left: u32,
}

impl EchoWait {
    pub fn key_sent(&mut self, now: Instant) {
        match self.rest_left.checked_sub(1) {
            Some(left) => self.rest_left = left,
            None => self.awake_until = Some(now + AWAKE_TIME),
        }
    }

    /// As [`poll_until`].
    pub fn poll(
        &mut self,
        descriptors: &mut [PollFd],
        deadline: Option<Instant>,
    ) -> io::Result<()> {
        if let Some(until) = self.awake_until.take() {
            let is_in_time = becomes_ready(descriptors, until);
            self.learn(is_in_time);
            if is_in_time {
                return Ok(());
            }
        }
        poll_until(descriptors, deadline)
    }

    fn learn(&mut self, was_in_time: bool) {
        if was_in_time {
            self.rest /= 2;
        } else {
            self.rest = (self.rest * 4 + 3).min(REST_KEYS_MAX);
            self.rest_left = self.rest;
        }
    }
}

fn becomes_ready(descriptors: &mut [PollFd], until: Instant) -> bool {
    loop {
        // The holder may be waiting for this very core.
        std::thread::yield_now();
        if Instant::now() >= until {
            return false;
        }
        if matches!(poll(descriptors, Some(&Timespec::default())), Ok(1..)) {
            return true;
        }
    }
}

/// Asks for shorter turns on a core, which come sooner. The thread gets no more time in all, and
/// what it starts gets the usual turns. Only Linux from 6.12 on heeds it.
pub fn set_short_turns(are_short: bool) {
    // With 0 the system chooses.
    let nanoseconds = if are_short { SHORT_TURN_NANOSECONDS } else { 0 };
    #[cfg(not(target_os = "linux"))]
    let _ = nanoseconds;
    #[cfg(target_os = "linux")]
    // SAFETY: `sched_attr` holds only numbers, and both calls are told its size.
    unsafe {
        let mut attributes: libc::sched_attr = std::mem::zeroed();
        let size = size_of_val(&attributes);
        if libc::syscall(libc::SYS_sched_getattr, 0, &raw mut attributes, size, 0) == 0
            && attributes.sched_policy == libc::SCHED_OTHER as u32
        {
            attributes.sched_runtime = nanoseconds;
            attributes.sched_flags = libc::SCHED_FLAG_RESET_ON_FORK as u64;
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::net::UnixStream;

    use rustix::event::PollFlags;

    use super::*;

    /// How many keys it sleeps through before it next stays awake.
    fn keys_slept(wait: &mut EchoWait) -> usize {
        let is_awake = |_: &usize| {
            wait.key_sent(Instant::now());
            wait.awake_until.is_some()
        };
        (0..).find(is_awake).unwrap()
    }

    #[test]
    fn echoes_that_do_not_come_make_it_sleep_through_ever_more_keys() {
        let (mut wait, (silent, _other_end)) = (EchoWait::default(), UnixStream::pair().unwrap());
        let slept = [(); 6].map(|()| {
            let slept = keys_slept(&mut wait);
            wait.poll(&mut [PollFd::new(&silent, PollFlags::IN)], Some(Instant::now())).unwrap();
            slept
        });
        assert_eq!(slept, [0, 3, 15, 63, 255, 255]);
    }

    #[test]
    fn an_echo_is_found_whether_it_is_in_time_or_late() {
        let (echoing, mut other_end) = UnixStream::pair().unwrap();
        other_end.write_all(b"x").unwrap();
        let now = Instant::now();
        for (sent_at, slept) in [(now + Duration::from_secs(3600), 0), (now - AWAKE_TIME, 3)] {
            let mut wait = EchoWait::default();
            let mut descriptors = [PollFd::new(&echoing, PollFlags::IN)];
            wait.key_sent(sent_at);
            wait.poll(&mut descriptors, None).unwrap();
            assert_eq!(descriptors[0].revents(), PollFlags::IN);
            assert_eq!(keys_slept(&mut wait), slept);
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn short_turns_leave_a_threads_niceness_alone() {
        let niceness = std::thread::spawn(|| {
            rustix::process::setpriority_process(None, 19).unwrap();
            set_short_turns(true);
            rustix::process::getpriority_process(None).unwrap()
        });
        assert_eq!(niceness.join().unwrap(), 19);
    }
}
