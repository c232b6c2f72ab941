//! Private files and folders. A reader sees a file's old content or its new, never a part.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

/// What is in a folder, in the order of the names. One that cannot be read is empty.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// `path` without links and dots, or as it is if it does not exist.
pub fn real(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref().canonicalize().unwrap_or_else(|_| path.as_ref().to_owned())
}

/// Creates `dir` and its missing parents with mode 0700, and closes an existing `dir` to others.
pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
    let mode = fs::metadata(dir)?.permissions().mode();
    if mode & 0o077 != 0 {
        fs::set_permissions(dir, Permissions::from_mode(mode & !0o077))?;
    }
    Ok(())
}

/// Replaces `path` with `bytes`, mode 0600, and returns once that would survive a power cut.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, bytes, Permissions::from_mode(0o600))
}

/// Replacing a link would cut the file off from the dotfiles that it lives in.
pub fn write_through_links(file: &Path, bytes: &[u8]) -> io::Result<()> {
    match file.canonicalize() {
        Ok(target) => {
            let permissions = fs::metadata(&target)?.permissions();
            if permissions.readonly() {
                return Err(io::Error::other("the file is read-only"));
            }
            replace(&target, bytes, permissions)
        }
        // A loop of links is another kind of error, so this ends.
        Err(error) if error.kind() == ErrorKind::NotFound => match file.read_link() {
            Ok(target) => write_through_links(&parent(file).join(target), bytes),
            Err(_) => {
                DirBuilder::new().recursive(true).mode(0o700).create(parent(file))?;
                write_private(file, bytes)
            }
        },
        Err(error) => Err(error),
    }
}

/// As [`write_private`], with these permissions.
pub fn replace(path: &Path, bytes: &[u8], permissions: Permissions) -> io::Result<()> {
    let dir = parent(path);
    let mut draft = tempfile::NamedTempFile::new_in(dir)?;
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().set_permissions(permissions)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    File::open(dir)?.sync_all()
}

/// Makes `link` hold exactly `target`, with no moment at which it is missing.
pub fn replace_symlink(target: &Path, link: &Path) -> io::Result<()> {
    let draft = tempfile::Builder::new().make_in(parent(link), |draft| symlink(target, draft))?;
    Ok(draft.persist(link)?)
}

/// The folder that holds `path`, which for a bare name is the current one.
pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::mode;

    #[test]
    fn a_private_write_replaces_the_file_and_leaves_no_draft() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("secret");
        fs::write(&file, "a longer text").unwrap();
        write_private(&file, b"short").unwrap();
        assert_eq!((fs::read(&file).unwrap(), mode(&file)), (b"short".to_vec(), 0o600));
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    }
}
