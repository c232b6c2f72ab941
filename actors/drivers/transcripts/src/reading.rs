//! What one transcript has said so far. Providers tell it what each record means.
//!
//! It holds everything that the next record's meaning depends on, so that reading can stop after
//! any line, and go on from the cache in another process.

use std::collections::BTreeSet;

use muster_events::limits::PREVIEW_CHARS_MAX;
use muster_events::{Timestamp, Tokens, one_line};
use serde::{Deserialize, Serialize};

use crate::activity::{Pulse, Step};
use crate::entry::{Entry, Role};
use crate::json::Json;
use crate::limits::Window;
use crate::text::{arguments, plain, words};
use crate::turn::Turn;

/// The lines of one response lie this close together. Copies further apart are found in the tally.
const REVISED_TURNS_MAX: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub id: String,
    /// The conversation that this is a sub-agent of.
    pub parent: Option<String>,
    /// The conversation that it began as a copy of.
    pub forked_from: Option<String>,
    /// The conversation whose file holds its beginning.
    pub based_on: Option<String>,
    pub cwd: Option<String>,
    pub branch: Option<String>,
    pub model: Option<String>,
    pub title: Option<(Naming, String)>,
    pub started: Option<Timestamp>,
    pub updated: Option<Timestamp>,
    pub prompts: u64,
    pub answers: u64,
    pub skipped_lines: u64,
    pub pulse: Pulse,
    pub turns: Vec<Turn>,
    pub windows: Vec<Window>,
    pub memory: Memory,
    /// The time of the record being read.
    pub now: Option<Timestamp>,
    #[serde(skip)]
    pub detail: Detail,
    #[serde(skip)]
    pub entries: Vec<Entry>,
}

/// What a provider must remember from one record to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memory {
    pub has_header: bool,
    /// The id of the answer or the exchange that is under way.
    pub answer: Option<String>,
    pub exchange: Option<String>,
    /// The transcript has a record for each response, so its running totals say nothing new.
    pub has_responses: bool,
    /// The latest running total.
    pub total: Tokens,
    pub seen: BTreeSet<String>,
    /// How many turns there were at the last shutdown, and before the totals last began anew.
    pub closed_turns: usize,
    pub earlier_turns: usize,
    /// Changes whenever a conversation in a database does.
    pub fingerprint: String,
}

/// Where a title came from. A later kind goes before an earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Naming {
    FirstPrompt,
    Generated,
    Chosen,
}

/// Which entries a reading keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    #[default]
    Nothing,
    Dialogue,
    Everything,
}

impl Reading {
    pub fn new(id: &str, detail: Detail) -> Self {
        Self { id: id.to_owned(), detail, ..Self::default() }
    }

    /// Begins a record. One without a time has that of the record before it.
    pub fn at(&mut self, time: Option<Timestamp>) {
        let Some(time) = time else { return };
        self.now = Some(time);
        self.started.get_or_insert(time);
        self.updated = self.updated.max(Some(time));
    }

    pub fn name(&mut self, naming: Naming, title: Option<String>) {
        let title = title.map(|title| one_line(&plain(&title), PREVIEW_CHARS_MAX));
        if let Some(title) = title.filter(|title| !title.is_empty())
            && self.title.as_ref().is_none_or(|(present, _)| naming >= *present)
        {
            self.title = Some((naming, title));
        }
    }

    pub fn runs_on(&mut self, model: Json) {
        if model.exists() && self.model.as_deref().is_none_or(|known| !model.is(known)) {
            self.model = model.name().or(self.model.take());
        }
    }

    /// A person's words. An empty text is none.
    pub fn prompt(&mut self, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        if self.title.is_none() {
            self.name(Naming::FirstPrompt, Some(text.to_owned()));
        }
        self.prompts += 1;
        self.step(Step::Thinking);
        self.keep(Role::User, Json::ABSENT, || plain(text));
    }

    /// Counts an answer, once however many records in a row carry its id.
    pub fn answer(&mut self, id: Json) {
        if self.memory.answer.as_deref().is_none_or(|known| !id.is(known)) {
            self.answers += 1;
            self.memory.answer = id.name();
        }
    }

    /// An answer's content: a string, or the blocks that most agents have in common.
    pub fn says(&mut self, content: Json) {
        if content.escaped().is_some_and(|text| !text.is_empty()) {
            self.text(content);
        }
        for block in content.items() {
            match block.get("type").word() {
                "text" | "output_text" => self.text(block),
                "" if block.get("text").exists() => self.text(block),
                "thinking" | "think" => self.thinks(block),
                "tool_use" | "server_tool_use" | "toolCall" => {
                    let input = block.get("input").or(block.get("arguments"));
                    self.calls(block.get("name").word(), block.get("id"), input);
                }
                _ => {}
            }
        }
    }

    pub fn text(&mut self, content: Json) {
        self.step(Step::Answered);
        self.keep(Role::Assistant, Json::ABSENT, || words(content));
    }

    pub fn thinks(&mut self, content: Json) {
        self.step(Step::Thinking);
        self.keep(Role::Thinking, Json::ABSENT, || words(content));
    }

    pub fn calls(&mut self, tool: &str, call: Json, input: Json) {
        self.step(Step::Executing);
        self.pulse.tool = Some((one_line(tool, PREVIEW_CHARS_MAX), self.now));
        self.keep(Role::ToolCall, call, || arguments(input));
    }

    pub fn result(&mut self, call: Json, content: Json) {
        self.step(Step::Thinking);
        self.keep(Role::ToolResult, call, || words(content));
    }

    /// The `tool_result` blocks in a user's message.
    pub fn results(&mut self, content: Json) {
        for block in content.items().filter(|block| block.get("type").is("tool_result")) {
            let call = block.get("tool_use_id").or(block.get("toolUseID"));
            self.result(call, block.get("content").or(block.at(&["run", "result"])));
        }
    }

    /// Something that the agent showed between messages, such as the address of its pull request.
    pub fn mentions(&mut self, content: Json) {
        self.keep(Role::Notice, Json::ABSENT, || words(content));
    }

    pub fn compacts(&mut self, summary: Json) {
        self.pulse.compacted = self.now;
        self.keep(Role::Compaction, Json::ABSENT, || words(summary));
    }

    pub fn step(&mut self, step: Step) {
        self.pulse.step = Some((step, self.now));
    }

    /// Adds a turn, or revises the one with its ids. An empty id is made up from its place.
    pub fn spends(&mut self, mut turn: Turn) {
        if turn.tokens.total() == 0 && turn.recorded_usd.is_none_or(|usd| usd <= 0.0) {
            return;
        }
        turn.at = self.now.unwrap_or_default();
        turn.model = turn.model.or_else(|| self.model.clone());
        if turn.id.is_empty() {
            turn.id = format!("{}@{}#{}", self.id, turn.at.0, self.turns.len());
        }
        let mut recent = self.turns.iter_mut().rev().take(REVISED_TURNS_MAX);
        match recent.find(|known| known.id == turn.id && known.request == turn.request) {
            Some(known) if turn.tokens.total() >= known.tokens.total() => *known = turn,
            Some(_) => {}
            None => {
                self.turns.last_mut().into_iter().for_each(|last| last.is_open = false);
                self.turns.push(turn);
            }
        }
    }

    fn keep(&mut self, role: Role, call: Json, text: impl FnOnce() -> String) {
        let is_dialogue = matches!(role, Role::User | Role::Assistant);
        if self.detail < if is_dialogue { Detail::Dialogue } else { Detail::Everything } {
            return;
        }
        let (call, text) = (call.name(), text());
        let tool = match role {
            Role::ToolCall => self.pulse.tool.as_ref().map(|(tool, _)| tool.clone()),
            // Parallel tools answer in any order.
            Role::ToolResult => (self.entries.iter().rev())
                .find(|entry| entry.role == Role::ToolCall && entry.call == call)
                .and_then(|entry| entry.tool.clone()),
            _ => None,
        };
        if !text.is_empty() || matches!(role, Role::ToolCall | Role::Compaction) {
            self.entries.push(Entry { role, at: self.now, tool, text, call, record: None });
        }
    }
}

/// The counts under these keys: input, output, cache read and cache write.
pub(crate) fn tokens(usage: Json, keys: [&str; 4]) -> Tokens {
    let [input, output, cache_read, cache_write] = keys.map(|key| usage.get(key).count());
    Tokens { input, output, cache_read, cache_write }
}
