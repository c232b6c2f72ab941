//! Private Unix sockets, in folders of any depth.
//!
//! A socket address holds about a hundred bytes. A longer path goes through a short alias of its
//! folder, never through a change of directory, which other threads would see.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::Path;

use crate::files;

/// Listens at `path` with mode 0600, replacing whatever file is there. The caller must know that
/// the path is its own, for example by holding a [`Lock`](crate::Lock).
pub fn bind(path: &Path) -> io::Result<UnixListener> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let listener = with_short_path(path, |short| UnixListener::bind(short))?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// Fails with `NotFound` or `ConnectionRefused` when nobody listens.
pub fn connect(path: &Path) -> io::Result<UnixStream> {
    with_short_path(path, |short| UnixStream::connect(short))
}

fn with_short_path<T>(path: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let Some(name) = path.file_name().filter(|_| SocketAddr::from_pathname(path).is_err()) else {
        return open(path);
    };
    with_alias(files::parent(path), |alias| open(&alias.join(name)))
}

#[cfg(target_os = "linux")]
fn with_alias<T>(dir: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    use std::os::fd::AsRawFd;

    let dir = fs::File::open(dir)?;
    open(Path::new(&format!("/proc/self/fd/{}", dir.as_raw_fd())))
}

#[cfg(not(target_os = "linux"))]
fn with_alias<T>(dir: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let dir = dir.canonicalize()?;
    // TMPDIR is itself long on macOS.
    let alias =
        tempfile::Builder::new().make_in("/tmp", |link| std::os::unix::fs::symlink(&dir, link))?;
    open(alias.path())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::testing::mode;

    #[test]
    fn a_socket_works_at_any_depth_and_over_a_stale_one() {
        let dir = tempfile::tempdir().unwrap();
        for folder in [dir.path().to_owned(), dir.path().join("deep/".repeat(60))] {
            let path = folder.join("test.sock");
            assert_eq!(connect(&path).unwrap_err().kind(), ErrorKind::NotFound);
            fs::create_dir_all(&folder).unwrap();
            drop(bind(&path).unwrap());
            let listener = bind(&path).unwrap();
            assert_eq!(mode(&path), 0o600);
            connect(&path).unwrap().write_all(b"hello").unwrap();
            assert_eq!(io::read_to_string(listener.accept().unwrap().0).unwrap(), "hello");
        }
    }
}
