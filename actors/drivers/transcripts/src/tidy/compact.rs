//! Shrinks a conversation by cutting its longest strings, and keeps it fit to resume.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use muster_events::{Problem, Timestamp};
use tempfile::NamedTempFile;

use super::cuts::Cutter;
use super::{Job, Plan, Wanted, changed, failed, is_base, is_older};
use crate::transcript::Stamp;
use crate::{Conversation, History, lines, with_suffix};

#[derive(Clone, Copy, Debug)]
pub struct Compaction {
    pub older_than: Option<Duration>,
    /// Longer strings are cut.
    pub threshold_bytes: usize,
    /// Smaller files are left alone.
    pub file_bytes_min: u64,
    pub backs_up: bool,
}

impl Compaction {
    pub fn plan<'a>(
        self,
        history: &'a History,
        among: &[&'a Conversation],
        wanted: &Wanted,
        now: Timestamp,
    ) -> Plan<'a> {
        let is_large = |path: &&PathBuf| {
            !lines::is_packed(path)
                && Stamp::of(path).is_ok_and(|it| it.size >= self.file_bytes_min)
        };
        let chosen = among.iter().copied().filter(|it| {
            self.older_than.is_none_or(|age| is_older(it, age, now))
                && it.files.iter().any(|path| is_large(&path))
        });
        let dependants = history.dependants();
        Plan::of(chosen, wanted, now, |conversation| {
            if is_base(conversation, dependants.iter().copied()) {
                return Err("a fork or a revert counts on its exact length");
            }
            let (mut paths, mut bytes) = (Vec::new(), 0);
            for path in conversation.files.iter().filter(is_large) {
                let mut cutter = self.cutter(conversation);
                let saved = copy(path, &mut io::sink(), |line| cutter.cut(line));
                if let saved @ 1.. = saved.map_err(|_| "it cannot be read")? {
                    paths.push(path.clone());
                    bytes += saved;
                }
            }
            Ok((paths, bytes))
        })
    }

    /// Returns by how many bytes the conversation shrank.
    pub fn carry_out(self, job: &Job) -> Result<u64, Problem> {
        let conversation = job.conversation;
        let mut drafts = Vec::new();
        for path in &job.paths {
            let mut cutter = self.cutter(conversation);
            let stamp = Stamp::of(path).map_err(failed("read", path))?;
            drafts.push((rewrite(path, |line| cutter.cut(line))?, stamp));
        }
        let _claim = job.claim()?;
        let mut saved = 0;
        for (draft, stamp) in drafts {
            if self.backs_up {
                back_up(&draft.path).map_err(failed("back up", &draft.path))?;
            }
            saved += draft.replace(stamp)?;
        }
        Ok(saved)
    }

    fn cutter(self, conversation: &Conversation) -> Cutter {
        Cutter::new(&conversation.root.agent, self.threshold_bytes)
    }
}

/// `FILE.bak`, `FILE.bak.2` and so on, so that no run overwrites the original.
pub fn backups(path: &Path) -> impl Iterator<Item = PathBuf> {
    let later = (2..).map(move |number: u32| with_suffix(path, &format!(".bak.{number}")));
    [with_suffix(path, ".bak")].into_iter().chain(later)
}

/// A second name for the file costs no room, and would catch even a late write.
fn back_up(path: &Path) -> io::Result<()> {
    let free = backups(path).find(|backup| backup.symlink_metadata().is_err());
    let backup = free.ok_or(ErrorKind::AlreadyExists)?;
    fs::hard_link(path, &backup).or_else(|_| fs::copy(path, &backup).map(drop))?;
    File::open(backup)?.sync_all()
}

/// A file's new content, on disk beside it.
pub struct Draft {
    path: PathBuf,
    file: NamedTempFile,
    saved: u64,
}

/// `edit` gives a shorter line for those that are to change. The draft has the file's mode and
/// time, so the conversation stays as private and as old as it was.
pub fn rewrite(path: &Path, edit: impl FnMut(&[u8]) -> Option<Vec<u8>>) -> Result<Draft, Problem> {
    let write = || {
        let old = path.metadata()?;
        let file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        let saved = copy(path, &mut BufWriter::new(file.as_file()), edit)?;
        file.as_file().set_permissions(old.permissions())?;
        file.as_file().set_modified(old.modified()?)?;
        file.as_file().sync_all()?;
        Ok(Draft { path: path.to_owned(), file, saved })
    };
    write().map_err(failed("rewrite", path))
}

impl Draft {
    /// Takes the file's place, if that is still as `stamp` says. Returns how much smaller it is.
    pub fn replace(self, stamp: Stamp) -> Result<u64, Problem> {
        if Stamp::of(&self.path).ok() != Some(stamp) {
            return Err(changed());
        }
        if self.saved > 0 {
            let folder = self.path.parent().unwrap_or(&self.path);
            let replaced = self.file.persist(&self.path).map_err(|error| error.error);
            (replaced.and_then(|_| File::open(folder)?.sync_all()))
                .map_err(failed("replace", &self.path))?;
        }
        Ok(self.saved)
    }
}

fn copy(
    path: &Path,
    to: &mut impl Write,
    mut edit: impl FnMut(&[u8]) -> Option<Vec<u8>>,
) -> io::Result<u64> {
    let (mut from, mut line, mut saved) = (BufReader::new(File::open(path)?), Vec::new(), 0);
    while from.read_until(b'\n', &mut line)? > 0 {
        let shorter = edit(&line).filter(|edited| edited.len() < line.len());
        let written = shorter.as_ref().unwrap_or(&line);
        saved += (line.len() - written.len()) as u64;
        to.write_all(written)?;
        line.clear();
    }
    to.flush()?;
    Ok(saved)
}
