//! What differs between the agents: how each reads its composer, and whom it tells what.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};
use serde_json::Value;

pub trait Persona {
    fn look(&self) -> Look;

    fn conversation(&self) -> Option<&Conversation> {
        None
    }

    /// What a paste adds to the composer.
    fn pasted(&self, text: String) -> String {
        text
    }

    /// What Enter does with this draft.
    fn meaning(&self, draft: &str) -> Meaning;

    /// The words that the screen and the transcript have for a failure.
    fn describe(&self, failure: Failure) -> String;

    /// Runs hooks and writes the transcript. Returns the escape sequences that report the moment.
    fn announce(&mut self, moment: Moment) -> io::Result<String>;
}

/// An agent's chat, and what it runs on.
pub struct Conversation {
    pub id: String,
    pub cwd: String,
    pub model: String,
    pub effort: String,
}

impl Conversation {
    /// In the working folder.
    pub fn new(id: String, model: Option<String>, effort: Option<String>) -> io::Result<Self> {
        Ok(Self {
            id,
            cwd: std::env::current_dir()?.to_string_lossy().into_owned(),
            model: model.unwrap_or_else(|| "scripted".to_owned()),
            effort: effort.unwrap_or_else(|| "medium".to_owned()),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Claude,
    Codex,
    Plain,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Meaning {
    Prompt(String),
    Shell(String),
    /// A slash command, without the slash.
    Command(String),
    /// Enter is used up by the composer, which keeps the draft.
    Nothing,
}

impl Meaning {
    /// `!command` or `/name`, which every agent knows.
    pub fn of_escape(draft: &str) -> Option<Self> {
        let shell = draft.strip_prefix('!').map(|command| Self::Shell(command.to_owned()));
        shell.or_else(|| Some(Self::Command(slash_command(draft)?.to_owned())))
    }
}

#[derive(Clone, Copy)]
pub enum Moment<'a> {
    Launched,
    StateReportsWanted,
    TrustAsked,
    Ready,
    Prompted { text: &'a str, instant: bool },
    PermissionAsked { command: &'a str },
    Granted { command: &'a str },
    Answered { reply: &'a str, jobs: u32, reported: bool },
    Failed { failure: Failure, message: &'a str },
    Interrupted,
    Cleared,
    Quit,
}

#[derive(Clone, Copy)]
pub enum Failure {
    Limit { lasts: Duration },
    Credit,
    Server,
}

/// The name in `/name ...`. A path such as `/etc/hosts` is no command.
pub fn slash_command(text: &str) -> Option<&str> {
    let word = text.strip_prefix('/')?.split(char::is_whitespace).next()?;
    (!word.is_empty() && !word.contains('/')).then_some(word)
}

/// An OSC 7501 state report. `state` may carry further fields.
pub fn state_report(app: &str, state: &str, message: Option<&str>) -> String {
    let message = message.map(|text| format!(":msg={}", STANDARD.encode(text)));
    format!("\x1b]7501;state={state}:app={app}{}\x07", message.unwrap_or_default())
}

/// The folder that `variable` names, or else `name` in the user's home.
pub fn agent_home(variable: &str, name: &str) -> io::Result<PathBuf> {
    let in_home = || std::env::var_os("HOME").map(|home| Path::new(&home).join(name));
    let folder = std::env::var_os(variable).map(PathBuf::from).or_else(in_home);
    folder.ok_or_else(|| io::Error::other("HOME is not set"))
}

/// The file below `folder` whose name ends in this conversation's id.
pub fn find_transcript(folder: &Path, id: &str) -> Option<PathBuf> {
    std::fs::read_dir(folder).ok()?.flatten().find_map(|entry| {
        let found = entry.file_name().to_string_lossy().ends_with(&format!("{id}.jsonl"));
        if found { Some(entry.path()) } else { find_transcript(&entry.path(), id) }
    })
}

/// The text at this JSON pointer in the last line of the transcript that has one.
pub fn last_in_transcript(transcript: &Path, pointer: &str) -> Option<String> {
    std::fs::read_to_string(transcript).ok()?.lines().rev().find_map(|line| {
        Some(serde_json::from_str::<Value>(line).ok()?.pointer(pointer)?.as_str()?.to_owned())
    })
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub fn timestamp() -> String {
    format!("{:.3}", Timestamp::now())
}

/// Agents name only the minute, so this is the first whole one after the limit.
pub fn reset_time(lasts: Duration, zone: TimeZone) -> Zoned {
    let now = Timestamp::now();
    now.checked_add(lasts + Duration::from_secs(59)).unwrap_or(now).to_zoned(zone)
}
