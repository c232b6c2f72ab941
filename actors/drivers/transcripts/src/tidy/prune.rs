//! Deletes conversations that are old, or whose folder is gone.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use muster_events::{Problem, Timestamp};
use muster_home::files::real;
use walkdir::WalkDir;

use super::rewrite::{backups, rewrite};
use super::{Job, Plan, Wanted, failed, is_base, is_older};
use crate::json::Parser;
use crate::transcript::Stamp;
use crate::{Conversation, History};

/// Where a disk's own folder appears only while it is mounted.
const MOUNT_PLACES: [&str; 5] = ["/Volumes", "/mnt", "/media", "/run/media", "/net"];

/// A conversation that meets either condition is deleted.
#[derive(Clone, Copy, Debug)]
pub struct Pruning {
    pub older_than: Option<Duration>,
    pub orphaned: bool,
}

impl Pruning {
    pub fn plan<'a>(
        self,
        history: &'a History,
        among: &[&'a Conversation],
        wanted: &Wanted,
        now: Timestamp,
    ) -> Plan<'a> {
        let is_old = |it: &Conversation| self.older_than.is_some_and(|age| is_older(it, age, now));
        let is_orphan = |it: &Conversation| self.orphaned && it.cwd.as_deref().is_none_or(is_gone);
        let chosen = among.iter().copied().filter(|it| is_old(it) || is_orphan(it));
        let dependants = history.dependants();
        Plan::of(chosen, wanted, now, |conversation| {
            if !is_old(conversation) {
                let folder = conversation.cwd.as_deref().ok_or("its folder is not known")?;
                if may_be_unmounted(folder) {
                    return Err("its folder may be on a disk that is not mounted");
                }
            }
            let others = dependants.iter().copied().filter(|other| other.id != conversation.id);
            if is_base(conversation, others) {
                return Err("another conversation begins with a part of it");
            }
            let paths = paths(conversation);
            let files = paths.iter().flat_map(|it| WalkDir::new(it).follow_root_links(false));
            let files = files.flatten().filter(|file| file.file_type().is_file());
            let bytes = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
            Ok((paths, bytes))
        })
    }

    /// Returns how many bytes it freed.
    pub fn carry_out(job: &Job) -> Result<u64, Problem> {
        let _claim = job.claim()?;
        let Conversation { root, id, .. } = job.conversation;
        // The transcript goes last, so that a run that is cut short can be repeated.
        for path in job.paths.iter().rev() {
            let is_folder = path.is_dir() && !path.is_symlink();
            let removed = if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            removed.map_err(failed("delete", path))?;
            let is_inside = |folder: &&Path| {
                root.subfolders()
                    .any(|(subfolder, _)| folder.starts_with(&subfolder) && *folder != subfolder)
            };
            let mut folders = path.ancestors().skip(1).take_while(is_inside);
            let _ = folders.try_for_each(fs::remove_dir);
        }
        let index = root.folder.join("session_index.jsonl");
        if let (Ok(stamp), "codex", false) = (Stamp::of(&index), &*root.agent, index.is_symlink()) {
            let mut parser = Parser::default();
            let without = |line: &[u8]| parser.parse(line)?.get("id").is(id).then(Vec::new);
            // A row that stays behind names nothing, and Codex passes over it.
            let _ = rewrite(&index, without).and_then(|draft| draft.replace(stamp));
        }
        Ok(job.bytes)
    }
}

/// Its transcripts first. None lies inside another.
fn paths(conversation: &Conversation) -> Vec<PathBuf> {
    let Conversation { root, id, .. } = conversation;
    let mut paths: Vec<_> = conversation.all_files().cloned().collect();
    for file in &conversation.files {
        paths.extend(root.provider.belongings(&root.folder, file, id));
        paths.extend(backups(file).take_while(|backup| backup.exists()));
    }
    let stays_inside = |path: &PathBuf| {
        let folder = path.parent().map(real).unwrap_or_default();
        !path.starts_with(&root.folder) || folder.starts_with(real(&root.folder))
    };
    paths.retain(|path| path.symlink_metadata().is_ok() && stays_inside(path));
    let mut outermost: Vec<PathBuf> = Vec::new();
    for path in &paths {
        let is_inside = paths.iter().any(|other| other != path && path.starts_with(other));
        if !is_inside && !outermost.contains(path) {
            outermost.push(path.clone());
        }
    }
    outermost
}

/// A folder that may not be looked at is not gone.
fn is_gone(folder: &Path) -> bool {
    folder.is_absolute() && folder.metadata().is_err_and(|it| it.kind() == ErrorKind::NotFound)
}

/// An unmounted disk leaves an empty folder, a link to nowhere, or a gap in one of a few places.
fn may_be_unmounted(folder: &Path) -> bool {
    let nearest = folder.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(folder);
    let is_empty = nearest.read_dir().map_or(true, |mut entries| entries.next().is_none());
    let is_gap = |place: &&str| {
        let depth = nearest.strip_prefix(place).map_or(0, |below| below.iter().count());
        // Below /media comes a folder for each user, and only then one for each disk.
        folder.starts_with(place) && depth <= usize::from(place.ends_with("media"))
    };
    is_empty || MOUNT_PLACES.iter().any(is_gap)
}
