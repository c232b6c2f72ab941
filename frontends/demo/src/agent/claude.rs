//! Plays Claude Code: hooks from `--settings`, a transcript, and state reports where wanted.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::options::Options;
use super::persona::{self, Conversation, Failure, Look, Meaning, Moment, Persona, new_id};
use crate::json::{append, merged};

pub struct Claude {
    projects: PathBuf,
    conversation: Conversation,
    transcript: PathBuf,
    resumed: bool,
    settings: Value,
    prompt_id: Option<String>,
    reports_wanted: bool,
    /// The latest state report, which is not sent twice in a row.
    report: String,
}

impl Claude {
    pub fn open(options: &Options) -> io::Result<Self> {
        let projects = persona::agent_home("CLAUDE_CONFIG_DIR", ".claude")?.join("projects");
        let resume = options.value("--resume");
        let id = resume.or(options.value("--session-id")).map_or_else(new_id, str::to_owned);
        let earlier = persona::find_transcript(&projects, &id);
        if resume.is_some() != earlier.is_some() {
            return Err(io::Error::other(match resume {
                Some(_) => format!("No conversation found with session ID: {id}"),
                None => format!("Session ID {id} is already in use."),
            }));
        }
        let settings = match options.value("--settings") {
            None => Value::Null,
            Some(inline) if inline.starts_with('{') => serde_json::from_str(inline)?,
            Some(file) => serde_json::from_slice(&std::fs::read(file)?)?,
        };
        // A resumed conversation keeps its model, but not its effort.
        let model = (options.value("--model").map(str::to_owned))
            .or_else(|| persona::last_in_transcript(earlier.as_ref()?, "/message/model"));
        let effort = options.value("--effort").map(str::to_owned);
        let mut claude = Self {
            projects,
            conversation: Conversation::new(id, model, effort)?,
            transcript: PathBuf::new(),
            resumed: resume.is_some(),
            settings,
            prompt_id: None,
            reports_wanted: false,
            report: String::new(),
        };
        claude.transcript = earlier.unwrap_or_else(|| claude.new_transcript());
        Ok(claude)
    }

    fn new_transcript(&self) -> PathBuf {
        let project = self.conversation.cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        self.projects.join(project).join(format!("{}.jsonl", self.conversation.id))
    }

    fn report(&mut self, state: &str, message: Option<&str>) -> String {
        let report = persona::state_report("claude-code", state, message);
        let changed = std::mem::replace(&mut self.report, report) != self.report;
        if changed && self.reports_wanted { self.report.clone() } else { String::new() }
    }

    fn hook(&self, event: &str, details: Value) -> io::Result<()> {
        let mut payload = json!({
            "session_id": self.conversation.id,
            "transcript_path": self.transcript.to_string_lossy(),
            "cwd": self.conversation.cwd,
            "hook_event_name": event,
        });
        if let Some(prompt_id) = &self.prompt_id {
            payload["prompt_id"] = json!(prompt_id);
        }
        let payload = merged(payload, details).to_string();
        let groups = self.settings["hooks"][event].as_array().into_iter().flatten();
        let hooks = groups.filter_map(|group| group["hooks"].as_array()).flatten();
        for command in hooks.filter_map(|hook| hook["command"].as_str()) {
            let mut child = Command::new("/bin/sh")
                .args(["-c", command])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()?;
            // A hook need not read its payload.
            let _ = child.stdin.take().map(|mut stdin| stdin.write_all(payload.as_bytes()));
            child.wait()?;
        }
        Ok(())
    }

    /// A hook in the course of a turn, which also names the model.
    fn turn_hook(&self, event: &str, details: Value) -> io::Result<()> {
        let Conversation { model, effort, .. } = &self.conversation;
        self.hook(event, merged(json!({"effort": {"level": effort}, "model": model}), details))
    }

    fn tool_hook(&self, event: &str, command: &str) -> io::Result<()> {
        self.turn_hook(event, json!({"tool_name": "Bash", "tool_input": {"command": command}}))
    }

    fn write(&self, kind: &str, details: Value) -> io::Result<()> {
        let line = json!({
            "type": kind,
            "isSidechain": false,
            "uuid": new_id(),
            "timestamp": persona::timestamp(),
            "cwd": self.conversation.cwd,
            "sessionId": self.conversation.id,
        });
        append(&self.transcript, &merged(line, details))
    }

    fn write_user(&self, content: Value) -> io::Result<()> {
        let message = json!({"role": "user", "content": content});
        self.write("user", json!({"promptId": self.prompt_id, "message": message}))
    }

    fn write_assistant(&self, text: &str, details: Value) -> io::Result<()> {
        let message = json!({
            "id": format!("msg_{}", new_id()),
            "role": "assistant",
            "model": self.conversation.model,
            "content": [{"type": "text", "text": text}],
            "usage": {"input_tokens": 100, "output_tokens": 10},
            "stop_reason": "end_turn",
        });
        self.write(
            "assistant",
            merged(json!({"message": message, "effort": self.conversation.effort}), details),
        )
    }
}

impl Persona for Claude {
    fn look(&self) -> Look {
        Look::Claude
    }

    fn conversation(&self) -> Option<&Conversation> {
        Some(&self.conversation)
    }

    fn pasted(&self, text: String) -> String {
        if text.chars().count() > 800 || text.matches('\n').count() > 2 {
            format!("<pasted_content>\n{text}\n</pasted_content>")
        } else {
            text.replace('\t', "    ")
        }
    }

    fn meaning(&self, draft: &str) -> Meaning {
        if let Some(escape) = Meaning::of_escape(draft) {
            escape
        } else if let Some(name) = persona::slash_command(draft.trim_start()) {
            Meaning::Command(name.to_owned())
        } else if ["exit", "quit", ":q", ":wq"].contains(&draft.trim()) {
            Meaning::Command("exit".to_owned())
        } else if draft.ends_with('\\') {
            Meaning::Nothing
        } else {
            Meaning::Prompt(draft.trim_end().to_owned())
        }
    }

    fn describe(&self, failure: Failure) -> String {
        match failure {
            Failure::Limit { lasts } => {
                let time = persona::reset_time(lasts, TimeZone::UTC).strftime("%-I:%M%P");
                format!("You've hit your 5-hour limit · resets {time} (UTC)")
            }
            Failure::Credit => "Credit balance is too low".to_owned(),
            Failure::Server => "API Error: 500 Internal server error".to_owned(),
        }
    }

    fn announce(&mut self, moment: Moment) -> io::Result<String> {
        Ok(match moment {
            Moment::Launched => "\x1b]0;Scripted Claude\x07\x1b]7501;?\x07\x1b[c".to_owned(),
            Moment::StateReportsWanted => {
                self.reports_wanted = true;
                self.report.clone()
            }
            Moment::TrustAsked => self.report("blocked:kind=permission", Some("trust this folder")),
            Moment::Ready => {
                let source = if self.resumed { "resume" } else { "startup" };
                self.hook(
                    "SessionStart",
                    json!({"source": source, "model": self.conversation.model}),
                )?;
                self.report("idle", None)
            }
            Moment::Prompted { text, instant } => {
                self.prompt_id = Some(new_id());
                self.hook("UserPromptSubmit", json!({"prompt": text}))?;
                self.write_user(json!(text))?;
                if instant { String::new() } else { self.report("working", None) }
            }
            Moment::PermissionAsked { command } => {
                self.tool_hook("PreToolUse", command)?;
                self.tool_hook("PermissionRequest", command)?;
                self.report("blocked:kind=permission", Some(&format!("approve Bash: {command}")))
            }
            Moment::Granted { command } => {
                self.tool_hook("PostToolUse", command)?;
                self.report("working", None)
            }
            Moment::Answered { reply, jobs, reported } => {
                self.write_assistant(reply, Value::Null)?;
                self.write("system", json!({"subtype": "turn_duration"}))?;
                if !reported {
                    return Ok(String::new());
                }
                let job =
                    |id| json!({"id": format!("b{id}"), "type": "shell", "status": "running"});
                let jobs: Vec<_> = (0..jobs).map(job).collect();
                let details = json!({"last_assistant_message": reply, "background_tasks": jobs});
                self.turn_hook("Stop", details)?;
                self.report("done", None)
            }
            Moment::Failed { failure, message } => {
                let error = match failure {
                    Failure::Limit { .. } => "rate_limit",
                    Failure::Credit => "billing_error",
                    Failure::Server => "server_error",
                };
                self.write_assistant(message, json!({"error": error, "isApiErrorMessage": true}))?;
                let details = json!({"error": error, "last_assistant_message": message});
                self.turn_hook("StopFailure", details)?;
                self.report("error", Some(message))
            }
            Moment::Interrupted => {
                self.write_user(
                    json!([{"type": "text", "text": "[Request interrupted by user]"}]),
                )?;
                self.report("idle", None)
            }
            Moment::Cleared => {
                self.hook("SessionEnd", json!({"reason": "clear"}))?;
                (self.conversation.id, self.prompt_id) = (new_id(), None);
                self.transcript = self.new_transcript();
                self.hook("SessionStart", json!({"source": "clear"}))?;
                self.report("idle", None)
            }
            Moment::Quit => {
                self.hook("SessionEnd", json!({"reason": "prompt_input_exit"}))?;
                self.report("clear", None)
            }
        })
    }
}
