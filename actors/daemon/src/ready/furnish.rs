//! Puts links, scripts and copies of ignored files in a worktree, out of git's sight.
//!
//! Nothing of the user's is replaced, and nothing is written through a link: the checkout may be
//! anyone's branch.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use muster_events::Problem;
use muster_events::limits::INCLUDED_BYTES_MAX;
use muster_git::Git;
use muster_home::{Home, Mount, MountPlacement, Script};

use super::Recipe;

pub const SCRIPTS: &str = "_muster/scripts";

/// Returns what could not be done.
pub fn furnish(git: &Git, home: &Home, recipe: &Recipe, checkout: &Path) -> Vec<String> {
    let Some(root) = &recipe.root else { return Vec::new() };
    let mut job =
        Job { git, home, root, checkout, ours: Vec::new(), new: Vec::new(), warnings: Vec::new() };
    for mount in &recipe.provisions.mounts {
        let done = job.mount(mount);
        job.note("link", &mount.link_at, done);
    }
    let done = job.write_scripts(&recipe.provisions.scripts);
    job.note("write", SCRIPTS.as_ref(), done);
    let done = job.copy_included();
    job.note("copy all of", ".worktreeinclude".as_ref(), done);
    job.hide();
    job.warnings
}

struct Job<'a> {
    git: &'a Git,
    home: &'a Home,
    root: &'a Path,
    checkout: &'a Path,
    /// What git must ignore, from the top of the checkout, and the part that was made just now.
    ours: Vec<PathBuf>,
    new: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl Job<'_> {
    fn mount(&mut self, mount: &Mount) -> io::Result<()> {
        let source = self.source(&mount.source);
        if !source.exists() {
            return Err(io::Error::other(format!("there is no {}", source.display())));
        }
        let at: PathBuf =
            mount.link_at.components().filter(|it| *it != Component::CurDir).collect();
        let is_inside = mount.placement == MountPlacement::Inside;
        let top = if is_inside { Some(self.checkout) } else { self.checkout.parent() };
        let link = make_way(top.unwrap_or(self.checkout), &at)?;
        match symlink(&source, &link) {
            Ok(()) => self.new.extend(is_inside.then(|| at.clone())),
            Err(_) if fs::read_link(&link).is_ok_and(|target| target == source) => {}
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                return Err(io::Error::other("something else is there"));
            }
            Err(error) => return Err(error),
        }
        self.ours.extend(is_inside.then_some(at));
        Ok(())
    }

    /// The folder is muster's, so a script that the config has changed is written anew.
    fn write_scripts(&mut self, scripts: &[Script]) -> io::Result<()> {
        if scripts.is_empty() {
            return Ok(());
        }
        if self.git.tracks(self.checkout, SCRIPTS.as_ref()).map_err(said)? {
            return Err(io::Error::other("the repository has files of its own there"));
        }
        // This file ignores itself too, and outranks any rule further up.
        let rules = make_way(self.checkout, &Path::new(SCRIPTS).join(".gitignore"))?;
        write(&rules, b"*\n", 0o644)?;
        for Script { name, content, source } in scripts {
            let text = match (content, source) {
                (_, Some(source)) => fs::read(self.source(source)),
                (Some(text), _) if !text.starts_with("#!") => {
                    Ok(format!("#!/bin/sh\n{text}").into())
                }
                (text, _) => Ok(text.clone().unwrap_or_default().into()),
            };
            let done = text.and_then(|text| write(&rules.with_file_name(name), &text, 0o755));
            self.note("write the script", name.as_ref(), done);
        }
        Ok(())
    }

    fn copy_included(&mut self) -> io::Result<()> {
        let mut room = INCLUDED_BYTES_MAX;
        for file in self.git.included_files(self.root).map_err(said)? {
            let from = self.root.join(&file);
            // A nested repository is listed as a folder.
            let Some(found) = from.symlink_metadata().ok().filter(|it| !it.is_dir()) else {
                continue;
            };
            if self.checkout.join(&file).symlink_metadata().is_err() {
                room = room.checked_sub(found.len()).ok_or_else(|| {
                    let size = INCLUDED_BYTES_MAX >> 30;
                    io::Error::other(format!("it names more than {size} GiB; use a mount"))
                })?;
                let done = make_way(self.checkout, &file).and_then(|to| copy(&from, &to));
                self.new.extend(done.is_ok().then(|| file.clone()));
                self.note("copy", &file, done);
            }
            self.ours.push(file);
        }
        Ok(())
    }

    /// What git would commit is taken away again: it may be a secret.
    fn hide(&mut self) {
        let (exposed, why) = match self.git.ignore(self.checkout, &self.ours) {
            Ok(exposed) => (exposed, "a `!` rule of the repository would get it committed".into()),
            Err(error) => (self.new.clone(), Problem::from(error).to_string()),
        };
        for path in exposed {
            if self.new.contains(&path) {
                let _ = fs::remove_file(self.checkout.join(&path));
            }
            self.note("add", &path, Err(io::Error::other(why.clone())));
        }
    }

    fn source(&self, path: &Path) -> PathBuf {
        self.root.join(self.home.expand_tilde(path))
    }

    fn note(&mut self, verb: &str, path: &Path, done: io::Result<()>) {
        self.warnings
            .extend(done.err().map(|why| format!("Cannot {verb} {}: {why}", path.display())));
    }
}

/// Makes the folders that lead to `path` below `top`, and returns it whole.
fn make_way(top: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut folder = top.to_owned();
    for part in path.parent().into_iter().flatten() {
        folder.push(part);
        let made = fs::create_dir(&folder);
        match folder.symlink_metadata() {
            Ok(found) if found.is_dir() => {}
            Ok(_) => {
                return Err(io::Error::other(format!("{} is a link or a file", part.display())));
            }
            Err(_) => made?,
        }
    }
    Ok(top.join(path))
}

/// Whole or not at all, since a file that is there is never copied again.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_symlink() {
        return symlink(fs::read_link(from)?, to);
    }
    let draft = tempfile::NamedTempFile::new_in(to.parent().unwrap_or(to))?;
    fs::copy(from, draft.path())?;
    Ok(draft.persist_noclobber(to).map(drop)?)
}

fn write(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    muster_home::files::replace(path, bytes, Permissions::from_mode(mode))
}

fn said(error: muster_git::Error) -> io::Error {
    io::Error::other(Problem::from(error).to_string())
}
