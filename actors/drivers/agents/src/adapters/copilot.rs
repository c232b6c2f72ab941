//! Copilot CLI: a pinned conversation id, state from its screen, and evidence in its event log.

use std::path::{Path, PathBuf};

use muster_events::Problem;
use muster_home::bus::{BRIEFING, TOKEN_VARIABLE};
use muster_home::vocabulary::{HookEvent, Operation, Signal, Verdict};
use muster_terminal::pilot::{Composer, Rules};
use serde_json::{Value, json};

use super::{About, Adapter, Search, strings};
use crate::capabilities::Support::Yes;
use crate::capabilities::{Capabilities, Table};
use crate::launch::Plan;
use crate::transcript::{Ending, Entry, Failure};

const INSTRUCTIONS_VARIABLE: &str = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS";

pub struct Copilot;

impl Adapter for Copilot {
    fn about(&self) -> About {
        About {
            name: Some("Copilot"),
            commands: &["copilot"],
            install: Some("npm install -g @github/copilot"),
            folder: Some(("COPILOT_HOME", ".copilot")),
            other_files: &[".cache/copilot/", ".cache/Microsoft/"],
            is_measured: true,
            reset_command: Some("/clear"),
            takes_prompt_in_argv: true,
            has_transcript: true,
            ..About::default()
        }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            version: Some("1.0.102"),
            profiles: Yes("COPILOT_HOME"),
            moves_conversations: Yes(()),
            system_doc: Yes("copilot-instructions.md"),
            skills: Yes("skills"),
            mcp_servers: Yes("mcp-config.json"),
            hooks: Yes("hooks/muster.json"),
            // Its `permissionRequest` fires for tools that are allowed too, so it is not that event.
            events: Table(&[
                (HookEvent::SessionStart, Yes("sessionStart")),
                (HookEvent::UserPromptSubmit, Yes("userPromptSubmitted")),
                (HookEvent::PreToolUse, Yes("preToolUse")),
                (HookEvent::PostToolUse, Yes("postToolUse")),
                (HookEvent::SessionStop, Yes("agentStop")),
                (HookEvent::SessionEnd, Yes("sessionEnd")),
            ]),
            operations: Table(&[
                (Operation::RunCommand, Yes(&["bash"])),
                (Operation::ReadFile, Yes(&["view"])),
                (Operation::ModifyFile, Yes(&["create", "edit"])),
            ]),
            signals: Table(&[(Signal::Messages, Yes(())), (Signal::ToolCalls, Yes(()))]),
            verdicts: Table(&[(Verdict::Deny, Yes(())), (Verdict::Block, Yes(()))]),
            ..Capabilities::default()
        }
    }

    fn rules(&self) -> Rules {
        Rules {
            // It has the second look in a terminal with true colour.
            composers: vec![
                Composer { glyph: "❯".into(), frame: "─".into(), ..Composer::default() },
                Composer {
                    glyph: "┃".into(),
                    frame: "╻╹".into(),
                    gutter: true,
                    ..Composer::default()
                },
            ],
            asking: strings(&[
                r"^\W*Do you (want to|trust) .*\?\W*$",
                r"\benter to (select|confirm)\b",
            ]),
            working: strings(&[r"^ \S (Working|Loading)\b", r"\besc (esc )?interrupt\b"]),
            ..Rules::default()
        }
    }

    fn prepare(&self, plan: &mut Plan) -> Result<(), Problem> {
        if let Some(url) = plan.bus_url() {
            let headers = json!({"Authorization": format!("Bearer ${{{TOKEN_VARIABLE}}}")});
            let server = json!({"type": "http", "url": url, "headers": headers, "tools": ["*"]});
            let servers = json!({"mcpServers": {"muster": server}}).to_string();
            plan.args.add(["--additional-mcp-config", &servers, "--allow-tool=muster"]);
            add_briefing(plan)?;
        }
        // The same option resumes a conversation and names a new one.
        let id = plan.resume_or_pin();
        plan.args.add(["--session-id", &id]);
        if plan.skips_permissions() {
            plan.args.add_flag("--allow-all");
        }
        if let Some(prompt) = plan.take_first_prompt() {
            plan.args.add([format!("--interactive={prompt}").as_str()]);
        }
        Ok(())
    }

    fn find_transcript(&self, home: &Path, id: &str, _: Search) -> Option<PathBuf> {
        Some(home.join("session-state").join(id).join("events.jsonl")).filter(|path| path.is_file())
    }

    fn belongings(&self, _: &Path, transcript: &Path, _: &str) -> Vec<PathBuf> {
        let files = transcript.parent().map(muster_home::files::children).unwrap_or_default();
        files.into_iter().filter(|file| file != transcript).collect()
    }

    fn read(&self, record: &Value) -> Option<Entry> {
        let data = &record["data"];
        match record["type"].as_str()? {
            "user.message" => Some(Entry::Prompt(data["content"].as_str()?.to_owned())),
            "assistant.turn_end" => Some(Entry::Ended(Ending::Answered)),
            "abort" => Some(Entry::Ended(Ending::Interrupted)),
            "session.error" => {
                let message = data["message"].as_str()?.to_owned();
                Some(Entry::Ended(Ending::Failed(Failure { message, kind: None })))
            }
            _ => None,
        }
    }
}

/// It ignores an MCP server's own instructions, unless told to heed those of every server.
fn add_briefing(plan: &mut Plan) -> Result<(), Problem> {
    let content = format!("---\napplyTo: \"**\"\n---\n{BRIEFING}");
    let file = plan.own_file("copilot/muster.instructions.md", &content)?;
    let ours = file.parent().unwrap_or(&file).to_string_lossy();
    let own = plan.env.get(INSTRUCTIONS_VARIABLE).unwrap_or_default().split(',');
    let folders: Vec<_> = own.filter(|it| !it.is_empty() && *it != ours).chain([&*ours]).collect();
    let folders = folders.join(",");
    plan.env.set(INSTRUCTIONS_VARIABLE, folders);
    Ok(())
}
