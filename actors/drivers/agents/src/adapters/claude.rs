//! Claude Code: a pinned conversation id, hooks given per launch, and state reports in band.

use std::path::{Path, PathBuf};

use muster_events::{LimitKind, Problem, Tokens, shell_quoted};
use muster_home::TierConfig;
use muster_home::bus::TOKEN_VARIABLE;
use muster_home::files::children;
use muster_home::vocabulary::{Bypass, Operation, Signal, Verdict};
use muster_terminal::pilot::{Composer, Rules};
use serde_json::{Value, json};

use super::{About, Adapter, Search, strings, tier, words_of};
use crate::arguments::Arguments;
use crate::capabilities::Support::{Absent, Yes};
use crate::capabilities::{Capabilities, FAMILIAR_EVENTS, Table};
use crate::launch::Plan;
use crate::script::{Words, escape_mentions, is_farewell, without_invisibles};
use crate::standalone::Answer;
use crate::transcript::{Ending, Entry, Failure};

/// Dialogs and interruptions are reported in band, so tools need no hook and are not slowed.
const HOOKS: [&str; 4] = ["SessionStart", "UserPromptSubmit", "Stop", "StopFailure"];

pub struct Claude;

impl Adapter for Claude {
    fn about(&self) -> About {
        About {
            name: Some("Claude Code"),
            commands: &["claude"],
            install: Some("npm install -g @anthropic-ai/claude-code"),
            folder: Some(("CLAUDE_CONFIG_DIR", ".claude")),
            other_files: &[".claude.json", ".cache/claude-cli-nodejs/", ".local/state/claude/"],
            is_measured: true,
            takes_briefing: true,
            reset_command: Some("/clear"),
            wants_pieces: true,
            resumes_itself: true,
            has_hooks: true,
            has_transcript: true,
            ..About::default()
        }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            version: Some("2.1.358"),
            profiles: Yes("CLAUDE_CONFIG_DIR"),
            credentials: Yes(".credentials.json"),
            moves_conversations: Yes(()),
            headless: Yes(()),
            bypass: Table(&[
                (Bypass::Enable, Yes("--allow-dangerously-skip-permissions")),
                (Bypass::Activate, Yes("--dangerously-skip-permissions")),
                (Bypass::NoSandbox, Absent),
            ]),
            system_doc: Yes("CLAUDE.md"),
            skills: Yes("skills"),
            mcp_servers: Yes(".claude.json"),
            hooks: Yes("settings.json"),
            events: FAMILIAR_EVENTS,
            operations: Table(&[
                (Operation::RunCommand, Yes(&["Bash"])),
                (Operation::ReadFile, Yes(&["Read"])),
                (Operation::ModifyFile, Yes(&["Write", "Edit", "NotebookEdit"])),
            ]),
            signals: Table(&[
                (Signal::Messages, Yes(())),
                (Signal::ToolCalls, Yes(())),
                (Signal::TokenUsage, Yes(())),
                (Signal::GoalStatus, Yes(())),
            ]),
            verdicts: Table(&[
                (Verdict::Ask, Yes(())),
                (Verdict::Deny, Yes(())),
                (Verdict::Block, Yes(())),
            ]),
        }
    }

    fn rules(&self) -> Rules {
        Rules {
            composers: vec![Composer {
                glyph: "❯".into(),
                frame: "─".into(),
                ..Composer::default()
            }],
            reports: true,
            asking: strings(&[
                r"^\W*(Do you want to|Would you like to|Trust this) .*\?$",
                r"^\W*(WARNING: .* Bypass Permissions mode|Detected a custom API key)",
                r"(?i)\benter to (confirm|select)\b|\btab to amend\b",
            ]),
            working: strings(&[r"\besc to interrupt\b"]),
            limit: strings(&[r"^\s*[⎿■]\s+(You.ve hit your .*limit|Credit balance (is )?too low)"]),
            wait_option: strings(&[r"(?i)\bwait for (the )?(limit|credit|reset)"]),
            background: strings(&[r"(?:^\s*|· )(\d+) (?:shells?|background tasks?)(?: ·|\s\s|$)"]),
            paste_rows_min: 12,
            ..Rules::default()
        }
    }

    fn tiers(&self) -> (Vec<TierConfig>, Option<&'static str>) {
        let tiers = vec![
            tier("S", "Haiku", &["--model", "haiku"]),
            tier("M", "Sonnet", &["--model", "sonnet"]),
            tier("L", "Opus", &["--model", "opus"]),
            tier("XL", "Fable", &["--model", "fable"]),
        ];
        (tiers, Some("L"))
    }

    fn prepare(&self, plan: &mut Plan) -> Result<(), Problem> {
        let session = plan.launch.session;
        // Of two `--settings` only the last counts, so the user's own is merged into ours.
        let own = plan.args.take(&["--settings"]);
        let settings = with_hooks(own.as_deref(), plan)?;
        plan.args.add(["--settings", &settings.to_string()]);
        plan.args.replace(&["--model"], session.model.as_deref());
        plan.args.replace(&["--effort"], session.effort.as_deref());
        if plan.skips_permissions() {
            plan.args.add_flag("--dangerously-skip-permissions");
        }
        if let Some(briefing) = plan.launch.briefing {
            let own = plan.args.take(&["--append-system-prompt"]);
            let both =
                own.map_or_else(|| briefing.to_owned(), |own| format!("{own}\n\n{briefing}"));
            plan.args.add(["--append-system-prompt", &both]);
        }
        if let Some(url) = plan.bus_url() {
            let headers = json!({"Authorization": format!("Bearer ${{{TOKEN_VARIABLE}}}")});
            let server =
                json!({"type": "http", "url": url, "headers": headers, "alwaysLoad": true});
            // Both options take a list, which the option that comes next ends.
            let servers = json!({"mcpServers": {"muster": server}}).to_string();
            plan.args.add(["--mcp-config", &servers, "--allowedTools", "mcp__muster"]);
        }
        let id = plan.resume_or_pin();
        plan.args.add([if plan.resumes { "--resume" } else { "--session-id" }, &id]);
        Ok(())
    }

    fn headless(&self, args: &mut Arguments) -> Option<String> {
        let id = uuid::Uuid::new_v4().to_string();
        args.add(["--print", "--output-format", "json", "--session-id", &id]);
        Some(id)
    }

    fn hear(&self, record: &Value, answer: &mut Answer) {
        if record["type"] == "result" {
            let said = record["result"].as_str().or(record["subtype"].as_str()).map(str::to_owned);
            answer.is_complete = record["is_error"] == false;
            *(if answer.is_complete { &mut answer.output } else { &mut answer.error }) = said;
            answer.turns = record["num_turns"].as_u64();
            answer.cost_usd = record["total_cost_usd"].as_f64();
            let count = |name: &str| record["usage"][name].as_u64().unwrap_or(0);
            answer.tokens = record["usage"].is_object().then(|| Tokens {
                input: count("input_tokens"),
                output: count("output_tokens"),
                cache_read: count("cache_read_input_tokens"),
                cache_write: count("cache_creation_input_tokens"),
            });
        }
    }

    fn escape(&self, words: Words) -> String {
        let visible = without_invisibles(words.text);
        let mut text = visible.trim().to_owned();
        if !words.may_attach {
            text = escape_mentions(&text);
        }
        let first = text.split_whitespace().next().unwrap_or_default();
        let is_command = first.strip_prefix('/').is_some_and(|name| !name.contains('/'));
        if is_command || is_farewell(&text) {
            text.insert(0, '\\');
        } else if text.starts_with('!') {
            text.insert(0, ' ');
        }
        text
    }

    fn find_transcript(&self, home: &Path, id: &str, _: Search) -> Option<PathBuf> {
        let projects = children(&home.join("projects")).into_iter();
        projects.map(|project| project.join(format!("{id}.jsonl"))).find(|path| path.is_file())
    }

    fn belongings(&self, home: &Path, transcript: &Path, id: &str) -> Vec<PathBuf> {
        vec![transcript.with_extension(""), home.join("file-history").join(id)]
    }

    fn read(&self, record: &Value) -> Option<Entry> {
        if record["isSidechain"] == true || record["isMeta"] == true {
            return None;
        }
        let text = words_of(&record["message"]["content"]);
        match record["type"].as_str()? {
            "user" if text.starts_with("[Request interrupted by user") => {
                Some(Entry::Ended(Ending::Interrupted))
            }
            // Tool results, and slash commands with their output, are recorded as the user's.
            "user" if text.is_empty() || text.starts_with("<command-") => None,
            "user" if text.starts_with("<local-command-") => None,
            "user" => Some(Entry::Prompt(text)),
            "assistant" if record["isApiErrorMessage"] == true => {
                let kind = (record["error"] == "billing_error").then_some(LimitKind::Credit);
                Some(Entry::Ended(Ending::Failed(Failure { message: text, kind })))
            }
            "assistant" if record["message"]["stop_reason"] == "end_turn" => {
                Some(Entry::Ended(Ending::Answered))
            }
            _ => None,
        }
    }
}

/// `own` is what the user gave to `--settings`: JSON, or the path of a file.
fn with_hooks(own: Option<&str>, plan: &Plan) -> Result<Value, Problem> {
    let problem = |cause: &dyn std::fmt::Display| {
        Problem::new("Cannot use the --settings in agents.claude.args")
            .because(cause)
            .hint("Give it a JSON object, or the path of a file that holds one.")
    };
    let text = match own {
        None => "{}".to_owned(),
        Some(json) if json.trim_start().starts_with('{') => json.to_owned(),
        Some(file) => std::fs::read_to_string(plan.launch.cwd.join(file))
            .map_err(|error| problem(&format!("{file}: {error}")))?,
    };
    let mut settings: serde_json::Map<String, Value> =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|e| problem(&e))?;
    let command = format!("{} hook", shell_quoted(&plan.launch.muster.to_string_lossy()));
    let hooks = settings.entry("hooks").or_insert(json!({})).as_object_mut();
    let hooks = hooks.ok_or_else(|| problem(&"`hooks` is not an object"))?;
    for event in HOOKS {
        let groups = hooks.entry(event).or_insert(json!([])).as_array_mut();
        let groups = groups.ok_or_else(|| problem(&format!("`hooks.{event}` is not a list")))?;
        groups.push(json!({"hooks": [{"type": "command", "command": command}]}));
    }
    Ok(Value::Object(settings))
}
