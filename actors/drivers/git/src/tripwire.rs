//! Has the kernel note the first change in some folders, so that quiet ones need not be walked.
//!
//! No thread listens, and a watch ends with its first event, so neither idle nor busy folders cost
//! anything. An event is queued before the call that caused it returns, so an answer is never late.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

/// Editors and dev servers need most of the user's watches.
const SHARE_OF_WATCHES: usize = 4;
/// ext4, XFS, Btrfs, F2FS, ZFS, tmpfs and overlays. Others may be changed from another machine.
const LOCAL_FILE_SYSTEMS: [u32; 7] =
    [0xef53, 0x5846_5342, 0x9123_683e, 0xf2f5_2010, 0x2fc1_2fc1, 0x0102_1994, 0x794c_7630];
const CHANGES: WatchFlags = WatchFlags::ALL_EVENTS
    .difference(WatchFlags::ACCESS.union(WatchFlags::OPEN))
    .difference(WatchFlags::CLOSE_NOWRITE);

/// One for the process, since a user may have only 128 by default.
static WATCHES: LazyLock<Option<Mutex<Watches>>> = LazyLock::new(|| Watches::new().map(Mutex::new));

#[derive(Debug, Default)]
pub struct Tripwire {
    watches: Vec<i32>,
    /// A folder could not be watched.
    has_gap: bool,
    /// [`Watches::ended`] when all of these were last seen to be there.
    intact_at: Option<u64>,
}

impl Tripwire {
    /// Covers the folder and its entries, but not what is inside those. Call it before reading them.
    pub fn add(&mut self, folder: &Path) {
        if self.has_gap {
            return;
        }
        let is_local = rustix::fs::statfs(folder)
            .is_ok_and(|it| LOCAL_FILE_SYSTEMS.contains(&(it.f_type as u32)));
        match is_local.then(|| watches()?.add(folder)).flatten() {
            Some(watch) => {
                self.watches.push(watch);
                self.intact_at = None;
            }
            None => *self = Self { watches: Vec::new(), has_gap: true, intact_at: None },
        }
    }

    /// Whether it is certain that nothing has changed in any folder since that was added.
    pub fn is_intact(&mut self) -> bool {
        let Some(mut all) = watches().filter(|_| !self.has_gap) else { return false };
        all.take_events();
        let is_intact = self.intact_at == Some(all.ended)
            || self.watches.iter().all(|watch| all.users.contains_key(watch));
        self.intact_at = is_intact.then_some(all.ended);
        is_intact
    }
}

impl Drop for Tripwire {
    fn drop(&mut self) {
        if let Some(mut all) = watches() {
            self.watches.iter().for_each(|watch| all.release(*watch));
        }
    }
}

struct Watches {
    inotify: OwnedFd,
    /// For each watch that has not fired, how many tripwires have it. Numbers are not used again.
    users: HashMap<i32, usize>,
    watches_max: usize,
    /// Goes up whenever a watch fires.
    ended: u64,
}

fn watches() -> Option<MutexGuard<'static, Watches>> {
    Some(WATCHES.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
}

impl Watches {
    fn new() -> Option<Self> {
        let allowed = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
        Some(Self {
            inotify: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
            users: HashMap::new(),
            watches_max: allowed.trim().parse::<usize>().ok()? / SHARE_OF_WATCHES,
            ended: 0,
        })
    }

    fn add(&mut self, folder: &Path) -> Option<i32> {
        if self.users.len() >= self.watches_max {
            return None;
        }
        let flags = CHANGES | WatchFlags::ONESHOT | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW;
        // Without MASK_ADD, the kernel would blank a shared watch for a moment.
        let watch = inotify::add_watch(&self.inotify, folder, flags | WatchFlags::MASK_ADD).ok()?;
        *self.users.entry(watch).or_default() += 1;
        Some(watch)
    }

    fn release(&mut self, watch: i32) {
        match self.users.get_mut(&watch) {
            Some(1) => {
                self.users.remove(&watch);
                let _ = inotify::remove_watch(&self.inotify, watch);
            }
            Some(users) => *users -= 1,
            None => {}
        }
    }

    fn take_events(&mut self) {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(&self.inotify, &mut buffer);
        loop {
            match events.next() {
                Ok(event) if !event.events().contains(ReadFlags::QUEUE_OVERFLOW) => {
                    self.ended += u64::from(self.users.remove(&event.wd()).is_some());
                }
                Err(Errno::AGAIN) => return,
                // Events were lost, so any watch may have fired.
                lost => {
                    self.ended += 1;
                    for (watch, _) in self.users.drain() {
                        let _ = inotify::remove_watch(&self.inotify, watch);
                    }
                    if lost.is_err() {
                        return;
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn laid_in(folder: &Path) -> Tripwire {
        let mut tripwire = Tripwire::default();
        tripwire.add(folder);
        tripwire
    }

    #[test]
    fn reading_leaves_it_intact_and_each_kind_of_change_trips_it() {
        let changes: [fn(&Path) -> std::io::Result<()>; 5] = [
            |file| fs::write(file, "2"),
            |file| fs::remove_file(file),
            |file| fs::rename(file, file.with_extension("moved")),
            |file| fs::create_dir(file.with_extension("folder")),
            |file| fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o700)),
        ];
        for change in changes {
            let [folder, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
            let file = folder.path().join("file");
            fs::write(&file, "1").unwrap();
            let (mut tripwire, mut elsewhere) = (laid_in(folder.path()), laid_in(other.path()));
            drop(laid_in(folder.path()));
            fs::read(&file).unwrap();
            assert!(tripwire.is_intact());
            change(&file).unwrap();
            assert!(!tripwire.is_intact() && elsewhere.is_intact());
            assert!(laid_in(folder.path()).is_intact() && !tripwire.is_intact());
        }
    }

    #[test]
    fn a_folder_that_cannot_be_watched_is_never_vouched_for() {
        let folder = tempfile::tempdir().unwrap();
        for unwatchable in [&folder.path().join("absent"), Path::new("/proc")] {
            let mut tripwire = laid_in(unwatchable);
            tripwire.add(folder.path());
            assert!(!tripwire.is_intact());
        }
    }
}
