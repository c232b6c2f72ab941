//! What differs from one agent to the next, in one file for each.
//!
//! The defaults are those of an agent that muster knows nothing about.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod opencode;

use std::path::{Path, PathBuf};

use muster_events::{Conversation, Problem};
use muster_home::{Environment, TierConfig};
use muster_terminal::pilot::Rules;
use serde_json::Value;

use crate::arguments::Arguments;
use crate::capabilities::Capabilities;
use crate::launch::Plan;
use crate::script::{Words, escape_commands};
use crate::standalone::Answer;
use crate::transcript::Entry;

pub trait Adapter: Sync {
    fn about(&self) -> About {
        About::default()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    fn rules(&self) -> Rules {
        Rules::default()
    }

    /// The menu of models, and the alias of its default.
    fn tiers(&self) -> (Vec<TierConfig>, Option<&'static str>) {
        (Vec::new(), None)
    }

    /// The folder where it keeps its settings and conversations.
    fn home(&self, env: &Environment) -> Option<PathBuf> {
        let (variable, usual) = self.about().folder?;
        let named = env.get(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        named.or_else(|| Some(Path::new(env.get("HOME")?).join(usual)))
    }

    /// Adds to the arguments and the environment.
    fn prepare(&self, plan: &mut Plan) -> Result<(), Problem> {
        plan.resumes = plan.launch.session.run > 1 || plan.launch.session.resumed;
        Ok(())
    }

    /// The arguments for one turn without a terminal, and the conversation's id if they fix it.
    fn headless(&self, _args: &mut Arguments) -> Option<String> {
        None
    }

    /// Takes in one line of what such a turn printed.
    fn hear(&self, _record: &Value, _answer: &mut Answer) {}

    /// Changes a text as little as makes the agent take it for words and not for a command.
    fn escape(&self, words: Words) -> String {
        escape_commands(words)
    }

    /// Where the conversation is written, if it is yet. A quick search may overlook an old one.
    fn find_transcript(&self, _home: &Path, _id: &str, _search: Search) -> Option<PathBuf> {
        None
    }

    /// The files and folders that belong to a conversation, besides its transcript.
    fn belongings(&self, _home: &Path, _transcript: &Path, _id: &str) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What one line of its transcript tells.
    fn read(&self, _record: &Value) -> Option<Entry> {
        None
    }

    /// The conversation that a terminal title names, unless that is the `known` one.
    fn titled(&self, _home: &Path, _title: &str, _known: Option<&str>) -> Option<Conversation> {
        None
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct About {
    pub name: Option<&'static str>,
    /// The names that its program goes by, the surest first.
    pub commands: &'static [&'static str],
    pub install: Option<&'static str>,
    /// The variable that names its config folder, and where in the user's home that is otherwise.
    pub folder: Option<(&'static str, &'static str)>,
    /// The variable and file name that put its database of conversations in a profile's folder.
    pub database: Option<(&'static str, &'static str)>,
    /// What else it writes to in the user's home. A name that ends in `/` is a folder.
    pub other_files: &'static [&'static str],
    /// It has been run and its ways recorded.
    pub is_measured: bool,
    pub reset_command: Option<&'static str>,
    pub takes_prompt_in_argv: bool,
    /// A first prompt with pictures goes on its command line, where they can be attached.
    pub takes_pictures: bool,
    /// It takes a text in small pastes, and drops a space at the end.
    pub wants_pieces: bool,
    /// It continues by itself once a usage limit has reset.
    pub resumes_itself: bool,
    /// Keeps a launch from being served by an earlier one's process, with that one's settings.
    pub solitary_flag: Option<&'static str>,
    /// It takes standing instructions when it is launched.
    pub takes_briefing: bool,
    pub has_hooks: bool,
    pub has_transcript: bool,
}

impl About {
    /// Whether it tells which text it took, as its state alone cannot.
    pub fn shows_text(&self) -> bool {
        self.has_hooks || self.has_transcript
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    Quick,
    Thorough,
}

struct Generic;

impl Adapter for Generic {}

pub fn adapter(id: &str) -> &'static dyn Adapter {
    match id {
        "claude" => &claude::Claude,
        "codex" => &codex::Codex,
        "cursor" => &cursor::Cursor,
        "copilot" => &copilot::Copilot,
        "opencode" => &opencode::OpenCode,
        _ => &Generic,
    }
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| (*text).to_owned()).collect()
}

fn tier(alias: &str, label: &str, args: &[&str]) -> TierConfig {
    TierConfig { alias: alias.to_owned(), label: Some(label.to_owned()), args: strings(args) }
}

/// A message's words, whether they are one string or a list of blocks.
fn words_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten();
    let texts = content.as_str().into_iter().chain(blocks.filter_map(|b| b["text"].as_str()));
    texts.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_compiles() {
        for id in muster_home::BUILT_IN_AGENTS {
            assert!(adapter(id).about().name.is_some(), "{id} has no adapter");
            let Rules { asking, prompt_row, working, limit, wait_option, background, .. } =
                adapter(id).rules();
            for text in [asking, prompt_row, working, limit, wait_option, background].concat() {
                regex_lite::Regex::new(&text).unwrap();
            }
        }
    }
}
