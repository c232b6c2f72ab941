//! A home on a disk of its own, which a test can fill.
//!
//! The disk is a tmpfs in a user and mount namespace, so it needs no privilege. Where the system
//! allows no such namespace, a limit on the daemon's file sizes stands in, and the test says so.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::process::Command;

use super::{Fleet, number, process};

const INSIDE: &str = "MUSTER_TEST_IN_NAMESPACE";
/// Well above the room that recordings leave free. Only what is used takes memory.
const ROOMY: &str = "size=2g";

pub struct Disk<'a> {
    fleet: &'a Fleet,
    pub is_real: bool,
}

/// Runs the calling test again in a namespace where [`Disk::under`] can mount, and `test` there.
pub fn with_mounts(test: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    let name = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let folder = tempfile::tempdir().unwrap();
    let unshare = || {
        let mut command = Command::new("unshare");
        command.args(["--user", "--map-root-user", "--mount"]);
        command
    };
    let trial = unshare().args(["mount", "-t", "tmpfs", "tmpfs"]).arg(folder.path()).output();
    if !trial.is_ok_and(|trial| trial.status.success()) {
        // Not `eprintln!`, which a test that passes keeps to itself.
        let notice =
            "`unshare --user --mount` fails here, so a file size limit plays the full disk";
        writeln!(io::stderr(), "{name}: {notice}").unwrap();
        return test();
    }
    let mut again = unshare();
    again.arg(std::env::current_exe().unwrap()).args(["--exact", &name, "--nocapture"]);
    let output = again.env(INSIDE, "1").env("TMPDIR", folder.path()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    println!("{said}{}", String::from_utf8_lossy(&output.stderr));
    assert!(said.contains("test result: ok. 1 passed"), "it failed in its namespace");
}

impl<'a> Disk<'a> {
    /// For a fleet whose home is yet to be made.
    pub fn under(fleet: &'a Fleet) -> Self {
        let disk = Self { fleet, is_real: std::env::var_os(INSIDE).is_some() };
        if disk.is_real {
            fs::create_dir(&fleet.home).unwrap();
            disk.mount(ROOMY);
        }
        disk
    }

    /// Takes all the room that there is now. Call it again to take what has been freed since.
    pub fn fill(&self) {
        if !self.is_real {
            return self.limit_daemon(Some(0));
        }
        let path = self.fleet.home.join("filler");
        if !path.exists() {
            let usage = rustix::fs::statvfs(&self.fleet.home).unwrap();
            let used = (usage.f_blocks - usage.f_bfree) * usage.f_frsize;
            self.mount(&format!("remount,size={}", used + (32 << 20)));
        }
        let mut filler = File::options().create(true).append(true).open(path).unwrap();
        let error = io::copy(&mut io::repeat(0), &mut filler).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
    }

    pub fn free(&self) {
        if !self.is_real {
            return self.limit_daemon(None);
        }
        fs::remove_file(self.fleet.home.join("filler")).unwrap();
        self.mount(&format!("remount,{ROOMY}"));
    }

    fn limit_daemon(&self, bytes: Option<u64>) {
        process::limit_file_size(number(&self.fleet.json(&["daemon", "start"])["pid"]), bytes);
    }

    fn mount(&self, options: &str) {
        let mut mount = Command::new("mount");
        // Its earlier options name ids from outside the namespace, which the kernel would refuse.
        mount.args(["--options-mode", "ignore", "-t", "tmpfs", "-o", options, "tmpfs"]);
        let output = mount.arg(&self.fleet.home).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}
