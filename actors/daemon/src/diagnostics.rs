//! The daemon's own account of itself, for bug reports. It holds no prompt and no variable.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::Mutex;

use muster_events::limits::DIAGNOSTIC_LOG_BYTES_MAX;
use muster_home::Home;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub fn start(home: &Home) {
    let (path, older) = (home.diagnostic_log(), home.older_diagnostic_log());
    let log =
        Mutex::new(CappedLog { path, older, file: None, bytes_max: DIAGNOSTIC_LOG_BYTES_MAX });
    // The MCP library would add three lines for every call, and push out those that matter.
    let wanted = Targets::new().with_default(Level::WARN).with_target("muster", Level::INFO);
    let lines = tracing_subscriber::fmt().with_writer(log).log_internal_errors(false);
    lines.finish().with(wanted).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}

/// When full, the file becomes `older` in place of the one before.
struct CappedLog {
    path: PathBuf,
    older: PathBuf,
    file: Option<File>,
    bytes_max: u64,
}

impl CappedLog {
    fn open(&self) -> io::Result<File> {
        OpenOptions::new().create(true).append(true).mode(0o600).open(&self.path)
    }
}

impl Write for CappedLog {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut file = self.file.take().map_or_else(|| self.open(), Ok)?;
        if file.metadata()?.len() + line.len() as u64 > self.bytes_max {
            fs::rename(&self.path, &self.older)?;
            file = self.open()?;
        }
        self.file.insert(file).write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_files_hold_the_newest_lines_and_no_more() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("daemon.log");
        let older = folder.path().join("daemon.log.1");
        let mut log =
            CappedLog { path: path.clone(), older: older.clone(), file: None, bytes_max: 8 };
        for number in 100..105 {
            log.write_all(format!("{number}\n").as_bytes()).unwrap();
        }
        assert_eq!(fs::read_to_string(path).unwrap(), "104\n");
        assert_eq!(fs::read_to_string(older).unwrap(), "102\n103\n");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
