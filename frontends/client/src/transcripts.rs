//! Every agent's conversations and usage, which are read from files and need no daemon.

use muster_events::Problem;
use muster_home::{Config, Environment};
pub use muster_transcripts::{Activity, By, Conversation, Entry, Library, Role, Usage};

use crate::Client;

impl Client {
    /// The agents' folders that the config and this process's variables name.
    pub fn library(&self) -> Result<Library, Problem> {
        let config = Config::load(self.home())?.config;
        Ok(Library::new(self.home(), &config, &Environment::current()))
    }
}
