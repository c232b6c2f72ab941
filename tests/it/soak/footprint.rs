//! What muster's own processes and files take while the fleet is at rest.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::harness::files::files_below;
use crate::harness::{Fleet, number, poll, process};

#[derive(Debug)]
pub struct Footprint {
    records: u64,
    daemon: Process,
    /// The most that any one takes.
    holder: Process,
    disk_kib: u64,
    /// Snapshots and recordings apart, which come in pieces and have caps of their own.
    files: usize,
}

#[derive(Debug, Default)]
struct Process {
    /// Resident, and not the program's own file.
    memory_kib: u64,
    descriptors: usize,
}

impl Process {
    fn of(pid: u64) -> Self {
        let memory = process::status(pid, "RssAnon").unwrap();
        Self {
            memory_kib: memory.trim_end_matches(" kB").parse().unwrap(),
            descriptors: fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count(),
        }
    }

    fn most(self, other: Self) -> Self {
        Self {
            memory_kib: self.memory_kib.max(other.memory_kib),
            descriptors: self.descriptors.max(other.descriptors),
        }
    }
}

impl Footprint {
    pub fn of(fleet: &Fleet) -> Self {
        let holders = fleet.sessions().into_iter().map(|row| number(&row["holder_pid"]));
        let status = fleet.json(&["daemon", "status"]);
        let files = files_below(&fleet.home);
        let blocks = files.iter().filter_map(|file| Some(file.symlink_metadata().ok()?.blocks()));
        let is_piece = |file: &&PathBuf| {
            file.extension().is_some_and(|kind| kind == "snapshot" || kind == "recording")
        };
        Self {
            records: number(&status["seq"]),
            daemon: Process::of(number(&status["pid"])),
            holder: holders.map(Process::of).fold(Process::default(), Process::most),
            disk_kib: blocks.sum::<u64>() / 2,
            files: files.iter().filter(|file| !is_piece(file)).count(),
        }
    }

    /// Work that is still ending, such as a checkpoint or a poll, is waited for.
    #[track_caller]
    pub fn assert_level_with(mut self, earlier: &Self, fleet: &Fleet) {
        let level = poll(|| {
            self = Self::of(fleet);
            self.is_level_with(earlier).then_some(())
        });
        assert!(level.is_some(), "{earlier:#?} has grown to {self:#?}");
    }

    /// The log is meant to grow, and sled's cache and the allocator take a while to fill.
    /// The daemon has a few more or fewer connections open from one time to the next.
    fn is_level_with(&self, earlier: &Self) -> bool {
        self.daemon.descriptors <= earlier.daemon.descriptors + 4
            && self.holder.descriptors <= earlier.holder.descriptors + 1
            && self.daemon.memory_kib <= earlier.daemon.memory_kib + (16 << 10)
            && self.holder.memory_kib <= earlier.holder.memory_kib + (1 << 10)
            && self.files <= earlier.files + 3
            && self.disk_kib <= earlier.disk_kib + (self.records - earlier.records) * 4 + (1 << 10)
    }
}
