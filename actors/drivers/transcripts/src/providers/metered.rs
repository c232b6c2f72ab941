//! Turns that muster saw on the wire. Each counts unless a transcript has it too.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use muster_home::{Home, files};
use serde::{Deserialize, Serialize};

use super::{About, Provider};
use crate::json::Json;
use crate::reading::{Reading, tokens};
use crate::transcript::Source;
use crate::turn::Turn;

pub struct Metered;

/// Whose turn it was.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spender {
    pub agent: String,
    pub profile: Option<String>,
    pub cwd: PathBuf,
}

/// Keeps a turn for `muster usage`. `name` is a file name that is the same for a whole session.
pub fn record_metered(home: &Home, name: &str, spender: &Spender, turn: &Turn) -> io::Result<()> {
    let folder =
        home.metered_dir().join(&spender.agent).join(spender.profile.as_deref().unwrap_or("-"));
    files::create_private_dir(&folder)?;
    let path = folder.join(format!("{name}.jsonl"));
    let line = serde_json::json!({"cwd": spender.cwd.to_string_lossy(), "turn": turn});
    let mut file = File::options().append(true).create(true).mode(0o600).open(path)?;
    file.write_all(format!("{line}\n").as_bytes())
}

impl Provider for Metered {
    fn about(&self) -> About {
        About { agent: "", roots: &[], subfolders: &[("", 1)], resume: &[] }
    }

    fn source(&self, path: &Path, parts: &[&str]) -> Option<Source> {
        Some(Source::lines(path, parts.last()?.strip_suffix(".jsonl")?))
    }

    fn record(&self, record: Json, reading: &mut Reading) {
        let turn = record.get("turn");
        reading.at(turn.get("at").time());
        reading.cwd = record.get("cwd").name();
        reading.spends(Turn {
            id: turn.get("id").name().unwrap_or_default(),
            model: turn.get("model").name(),
            tokens: tokens(turn.get("tokens"), ["input", "output", "cache_read", "cache_write"]),
            hour_cache_write: turn.get("hour_cache_write").count(),
            is_echo: true,
            ..Turn::default()
        });
    }
}
