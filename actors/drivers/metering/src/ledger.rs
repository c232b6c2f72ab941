//! Writes what the proxy has counted where `muster usage` and `muster limits` read it.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::SystemTime;

use muster_events::Timestamp;
use muster_events::limits::DIAGNOSTIC_LOG_BYTES_MAX;
use muster_home::{Config, Environment, Home};
use muster_transcripts::{Library, Root, Spender, Turn, Window, record_metered};

use crate::Order;

#[derive(Clone)]
pub struct Ledger {
    home: Home,
    spender: Spender,
    agent_home: PathBuf,
    name: String,
}

impl Ledger {
    pub fn new(Order { agent, profile, agent_home, state_dir, name }: Order, cwd: PathBuf) -> Self {
        let spender = Spender { agent, profile, cwd };
        Self { home: Home::at(state_dir), spender, agent_home, name }
    }

    /// A full disk costs a count, and never a request.
    pub fn record(&self, turn: Option<Turn>, windows: &[Window]) {
        // Writing would bring a deleted home back.
        if !self.home.terminals_dir().exists() {
            return;
        }
        let account = Root::new(&self.spender.agent, None, &self.agent_home);
        let saved = account.filter(|_| !windows.is_empty()).map_or(Ok(()), |account| {
            let library = Library::new(&self.home, &Config::default(), &Environment::default());
            library.save_limits(&account, windows)
        });
        let recorded =
            turn.map(|turn| record_metered(&self.home, &self.name, &self.spender, &turn));
        if let Err(error) = saved.and(recorded.transpose()) {
            self.complain(&format!("cannot save its usage: {error}"));
        }
    }

    /// A holder has no output of its own, so this goes to the daemon's diagnostic log.
    pub fn complain(&self, words: &str) {
        let session = self.name.split('-').next().unwrap_or_default();
        let line =
            format!("{}  WARN session {session} {words}\n", Timestamp::from(SystemTime::now()));
        let log = File::options().append(true).open(self.home.diagnostic_log());
        // Only the daemon rotates it, and there may be none.
        let has_room =
            |log: &File| log.metadata().is_ok_and(|it| it.len() < DIAGNOSTIC_LOG_BYTES_MAX);
        let _ = log.ok().filter(has_room).map(|mut log| log.write_all(line.as_bytes()));
    }
}
