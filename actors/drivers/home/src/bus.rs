//! Where the bus listens, and the tokens that open it.
//!
//! A token is the name of a session's run, signed with a secret. So one private file keeps the
//! address and every token across a daemon's restart, and nothing is stored for each session.

use std::io;

use serde::{Deserialize, Serialize};

use crate::{Home, files};

pub const URL_VARIABLE: &str = "MUSTER_BUS_URL";
pub const TOKEN_VARIABLE: &str = "MUSTER_BUS_TOKEN";
pub const PATH: &str = "/mcp";
/// What every agent is told about the bus as it starts.
pub const BRIEFING: &str = include_str!("bus_briefing.txt");

#[derive(Serialize, Deserialize)]
pub struct Address {
    pub port: u16,
    secret: String,
}

impl Address {
    pub fn new(port: u16, secret: String) -> Self {
        Self { port, secret }
    }

    /// `None` if the bus has never listened, or its file is damaged.
    pub fn load(home: &Home) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(home.bus_file()).ok()?).ok()
    }

    pub fn save(&self, home: &Home) -> io::Result<()> {
        files::write_private(&home.bus_file(), &serde_json::to_vec(self)?)
    }

    /// What the run with this terminal needs to join the bus.
    pub fn variables(&self, terminal: &str) -> [(&'static str, String); 2] {
        let url = format!("http://127.0.0.1:{}{PATH}", self.port);
        let token = format!("{terminal}.{}", self.signature(terminal).to_hex());
        [(URL_VARIABLE, url), (TOKEN_VARIABLE, token)]
    }

    /// The terminal that a genuine token names. Its run may have ended.
    pub fn terminal_of<'a>(&self, token: &'a str) -> Option<&'a str> {
        let (terminal, signature) = token.rsplit_once('.')?;
        // Hashes are compared in constant time.
        (blake3::Hash::from_hex(signature).ok()? == self.signature(terminal)).then_some(terminal)
    }

    fn signature(&self, terminal: &str) -> blake3::Hash {
        let key = blake3::derive_key("muster bus token", self.secret.as_bytes());
        blake3::keyed_hash(&key, terminal.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_names_one_run_under_one_secret() {
        let address = Address::new(1, "secret".into());
        let [_, (_, token)] = address.variables("s1-5/1");
        assert_eq!(address.terminal_of(&token), Some("s1-5/1"));
        assert_eq!(address.terminal_of(&token.replacen("s1", "s2", 1)), None);
        assert_eq!(address.terminal_of("s1-5/1."), None);
        assert_eq!(Address::new(1, "another".into()).terminal_of(&token), None);
    }

    /// Running agents keep their tokens through an upgrade.
    #[test]
    fn the_frozen_address_and_token_are_still_read() {
        muster_frozen::json::<Address>("bus-address");
        let token = "s1-5/1.d2e5ad373347ee0e3cec1288b590ef0a46ab6afca6bd4503c67921b0f5a3a6e9";
        assert_eq!(Address::new(1, "secret".into()).terminal_of(token), Some("s1-5/1"));
    }
}
