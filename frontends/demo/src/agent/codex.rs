//! Plays Codex: state reports, the start of the conversation's id in the title, and a transcript.

use std::fs;
use std::io;
use std::path::PathBuf;

use jiff::Zoned;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::options::Options;
use super::persona::{self, Conversation, Failure, Look, Meaning, Moment, Persona, new_id};
use crate::json::{append, merged};

/// The title has room for this much of an id.
const TITLE_ID_CHARS: usize = 29;

pub struct Codex {
    home: PathBuf,
    conversation: Conversation,
    /// There is none before the first prompt.
    transcript: Option<PathBuf>,
    id_in_title: bool,
    turn_id: String,
}

impl Codex {
    pub fn open(options: &Options) -> io::Result<Self> {
        let home = persona::agent_home("CODEX_HOME", ".codex")?;
        let id = options.id_after("resume").map_or_else(new_id, str::to_owned);
        let transcript = persona::find_transcript(&home.join("sessions"), &id);
        if options.has("resume") && transcript.is_none() {
            return Err(io::Error::other(format!("No saved session found with ID {id}")));
        }
        let setting = |key: &str| {
            let value = options.values("-c").filter_map(|pair| pair.strip_prefix(key)).last()?;
            Some(value.strip_prefix('=')?.trim_matches('"').to_owned())
        };
        let earlier = |pointer| persona::last_in_transcript(transcript.as_ref()?, pointer);
        let model = options.value("-m").or(options.value("--model")).map(str::to_owned);
        let model = model.or_else(|| earlier("/payload/model"));
        let effort = setting("model_reasoning_effort").or_else(|| earlier("/payload/effort"));
        Ok(Self {
            home,
            conversation: Conversation::new(id, model, effort)?,
            transcript,
            id_in_title: setting("tui.terminal_title").is_some_and(|it| it.contains("thread-id")),
            turn_id: String::new(),
        })
    }

    /// The lock file is the only place that has the whole id before the first prompt.
    fn lock(&self) -> io::Result<()> {
        let locks = self.home.join("thread-writer-locks");
        fs::create_dir_all(&locks)?;
        fs::write(locks.join(format!("{}.lock", self.conversation.id)), "")
    }

    fn report(&self, state: &str) -> String {
        let activity = match state {
            "working" => "⠹ ",
            _ if state.starts_with("blocked") => "[ ! ] Action Required | ",
            _ => "",
        };
        let name = match self.conversation.id.get(..TITLE_ID_CHARS) {
            Some(start) if self.id_in_title => format!("{start}..."),
            _ => "Scripted Codex".to_owned(),
        };
        format!("{}\x1b]0;{activity}{name}\x07", persona::state_report("codex", state, None))
    }

    fn write(&mut self, kind: &str, payload: Value) -> io::Result<()> {
        let line = |kind, payload| json!({"timestamp": persona::timestamp(), "type": kind, "payload": payload});
        let transcript = match &self.transcript {
            Some(transcript) => transcript,
            None => {
                let start = Zoned::now().strftime("sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S");
                let path = self.home.join(format!("{start}-{}.jsonl", self.conversation.id));
                append(
                    &path,
                    &line(
                        "session_meta",
                        json!({"id": self.conversation.id, "cwd": self.conversation.cwd}),
                    ),
                )?;
                self.transcript.insert(path)
            }
        };
        append(transcript, &line(kind, merged(json!({"turn_id": self.turn_id}), payload)))
    }

    fn write_event(&mut self, kind: &str, details: Value) -> io::Result<()> {
        self.write(
            "event_msg",
            merged(json!({"type": kind, "thread_id": self.conversation.id}), details),
        )
    }

    fn write_message(&mut self, kind: &str, text: &str) -> io::Result<()> {
        let item =
            json!({"type": kind, "id": new_id(), "content": [{"type": "text", "text": text}]});
        self.write_event("item_completed", json!({"item": item}))
    }
}

impl Persona for Codex {
    fn look(&self) -> Look {
        Look::Codex
    }

    fn conversation(&self) -> Option<&Conversation> {
        Some(&self.conversation)
    }

    fn meaning(&self, draft: &str) -> Meaning {
        let last_word = draft.rsplit(char::is_whitespace).next().unwrap_or_default();
        if let Some(escape) = Meaning::of_escape(draft) {
            escape
        } else if last_word.starts_with(['$', '@']) {
            Meaning::Nothing
        } else {
            Meaning::Prompt(draft.trim().to_owned())
        }
    }

    fn describe(&self, failure: Failure) -> String {
        match failure {
            Failure::Limit { lasts } => {
                let time = persona::reset_time(lasts, TimeZone::system()).strftime("%-I:%M %p");
                format!("You’ve hit your usage limit. Buy more credits or try again at {time}.")
            }
            Failure::Credit => "Quota exceeded. Check your plan and billing details.".to_owned(),
            Failure::Server => "The server is in high demand.".to_owned(),
        }
    }

    fn announce(&mut self, moment: Moment) -> io::Result<String> {
        let state = match moment {
            Moment::Launched | Moment::StateReportsWanted => return Ok(String::new()),
            Moment::TrustAsked => "blocked:kind=permission:id=startup/trust",
            Moment::Ready => {
                self.lock()?;
                "idle"
            }
            Moment::Prompted { text, .. } => {
                self.turn_id = new_id();
                self.write_event("task_started", Value::Null)?;
                let Conversation { cwd, model, effort, .. } = &self.conversation;
                let context = json!({"cwd": cwd, "model": model, "effort": effort});
                self.write("turn_context", context)?;
                self.write_message("UserMessage", text)?;
                "working"
            }
            Moment::PermissionAsked { .. } => "blocked:kind=permission",
            Moment::Granted { .. } => "working",
            Moment::Answered { reply, reported, .. } => {
                self.write_message("AgentMessage", reply)?;
                self.write_event("task_complete", json!({"last_agent_message": reply}))?;
                if !reported {
                    return Ok(String::new());
                }
                "done"
            }
            Moment::Failed { failure, message } => {
                let kind = match failure {
                    Failure::Limit { .. } | Failure::Credit => "usage_limit_exceeded",
                    Failure::Server => "internal_server_error",
                };
                let error = json!({"message": message, "codex_error_info": kind});
                self.write_event("task_complete", json!({"error": error}))?;
                "error"
            }
            Moment::Interrupted => {
                self.write_event("turn_aborted", json!({"reason": "interrupted"}))?;
                "idle"
            }
            Moment::Cleared => {
                (self.conversation.id, self.transcript) = (new_id(), None);
                self.lock()?;
                "idle"
            }
            Moment::Quit => "clear",
        };
        Ok(self.report(state))
    }
}
