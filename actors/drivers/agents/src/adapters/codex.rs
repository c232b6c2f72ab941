//! Codex: state reports in band, its conversation's id in the title, and evidence in its transcript.
//!
//! It gets no hooks, because each new one opens a review dialog.

use std::path::{Path, PathBuf};

use muster_events::{Conversation, LimitKind, Problem, Tokens};
use muster_home::TierConfig;
use muster_home::bus::TOKEN_VARIABLE;
use muster_home::files::children;
use muster_home::vocabulary::{Bypass, Operation, Signal, Verdict};
use muster_terminal::pilot::{Composer, Rules};
use serde_json::Value;

use super::{About, Adapter, Search, strings, tier, words_of};
use crate::arguments::Arguments;
use crate::capabilities::Support::{Absent, Yes};
use crate::capabilities::{Capabilities, FAMILIAR_EVENTS, Table};
use crate::launch::Plan;
use crate::script::Words;
use crate::standalone::Answer;
use crate::transcript::{Ending, Entry, Failure};

/// The title has room for this much of an id.
const TITLE_ID_CHARS: usize = 29;
const NO_DAEMON: &str = "--no-daemon";
const ID_CHARS: usize = 36;
/// A quick search looks at the transcripts of this many days.
const RECENT_DAYS: usize = 3;

pub struct Codex;

impl Adapter for Codex {
    fn about(&self) -> About {
        About {
            name: Some("Codex"),
            commands: &["codex"],
            install: Some("npm install -g @openai/codex"),
            folder: Some(("CODEX_HOME", ".codex")),
            is_measured: true,
            takes_briefing: true,
            // `/new` first opens a chooser.
            reset_command: Some("/clear"),
            wants_pieces: true,
            takes_pictures: true,
            solitary_flag: Some(NO_DAEMON),
            has_transcript: true,
            ..About::default()
        }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            version: Some("0.177.3"),
            profiles: Yes("CODEX_HOME"),
            credentials: Yes("auth.json"),
            moves_conversations: Yes(()),
            headless: Yes(()),
            bypass: Table(&[
                (Bypass::Enable, Absent),
                (Bypass::Activate, Yes("--approve-for-me")),
                (Bypass::NoSandbox, Yes("--dangerously-bypass-approvals-and-sandbox")),
            ]),
            system_doc: Yes("AGENTS.md"),
            skills: Yes("skills"),
            mcp_servers: Yes("config.toml"),
            hooks: Yes("hooks.json"),
            events: FAMILIAR_EVENTS,
            operations: Table(&[
                (Operation::RunCommand, Yes(&["Bash"])),
                (Operation::ReadFile, Absent),
                (Operation::ModifyFile, Yes(&["apply_patch"])),
            ]),
            signals: Table(&[
                (Signal::Messages, Yes(())),
                (Signal::ToolCalls, Yes(())),
                (Signal::TokenUsage, Yes(())),
                (Signal::GoalStatus, Absent),
            ]),
            verdicts: Table(&[
                (Verdict::Ask, Absent),
                (Verdict::Deny, Yes(())),
                (Verdict::Block, Yes(())),
            ]),
        }
    }

    fn rules(&self) -> Rules {
        let composer = Composer {
            glyph: "›".into(),
            cursor_visible: true,
            placeholder: true,
            ..Composer::default()
        };
        Rules {
            composers: vec![composer],
            reports: true,
            asking: strings(&[
                r"^\W*(Would you like to .*\?$|Trust this folder\?|Hooks need review)",
                r"^\W*1\. Try new model$",
                r"(?i)\benter(/esc| to)? (confirm|continue)\b",
            ]),
            working: strings(&[r"\besc to interrupt\b"]),
            limit: strings(&[r"^■ (You.ve hit your usage limit|Quota exceeded)"]),
            wait_option: strings(&[r"(?i)\bwait for (the )?(limit|credit|reset)"]),
            background: strings(&[r"(\d+) background terminals? running"]),
            ..Rules::default()
        }
    }

    fn tiers(&self) -> (Vec<TierConfig>, Option<&'static str>) {
        let by_effort = |alias, label, effort| {
            tier(alias, label, &["-c", &setting("model_reasoning_effort", effort)])
        };
        let tiers = vec![
            by_effort("S", "Low effort", "low"),
            by_effort("M", "Medium effort", "medium"),
            by_effort("L", "High effort", "high"),
        ];
        (tiers, None)
    }

    fn prepare(&self, plan: &mut Plan) -> Result<(), Problem> {
        let session = plan.launch.session;
        if let Some(id) = plan.resume() {
            // Without the folder, a conversation that began in another one asks which to use.
            plan.args.insert_subcommand(["resume", &id]);
            plan.args.replace(&["-C", "--cd"], Some(&plan.launch.cwd.to_string_lossy()));
        }
        plan.operand = plan.take_first_prompt();
        let first = plan.launch.first_prompt.filter(|_| plan.operand.is_some());
        // Codex reads a comma as the end of a path. It still finds such a one in the text.
        for picture in first.iter().flat_map(|it| it.pictures()).filter(|it| !it.contains(',')) {
            plan.args.add(["--image", picture]);
        }
        // The shared daemon would run every agent's commands in the first one's environment.
        plan.args.add_flag(NO_DAEMON);
        plan.args.add(["-c", r#"tui.terminal_title=["activity","thread-id"]"#]);
        plan.args.replace(&["-m", "--model"], session.model.as_deref());
        if let Some(effort) = &session.effort {
            plan.args.add(["-c", &setting("model_reasoning_effort", effort)]);
        }
        // It saves its shell's variables in a file that other users can read.
        if plan.env.get(TOKEN_VARIABLE).is_some() {
            let key = format!("shell_environment_policy.set.{TOKEN_VARIABLE}");
            plan.args.add(["-c", &setting(&key, "")]);
        }
        if let Some(url) = plan.bus_url() {
            for (key, value) in [
                ("url", url.as_str()),
                ("bearer_token_env_var", TOKEN_VARIABLE),
                ("default_tools_approval_mode", "approve"),
            ] {
                plan.args.add(["-c", &setting(&format!("mcp_servers.muster.{key}"), value)]);
            }
        }
        if let Some(briefing) = plan.launch.briefing {
            plan.args.add(["-c", &setting("developer_instructions", briefing)]);
        }
        if plan.skips_permissions() {
            plan.args.add_flag("--dangerously-bypass-approvals-and-sandbox");
        }
        Ok(())
    }

    fn headless(&self, args: &mut Arguments) -> Option<String> {
        args.take_flag(NO_DAEMON);
        args.insert_subcommand(["exec"]);
        args.add_flag("--json");
        args.add_flag("--skip-git-repo-check");
        None
    }

    fn hear(&self, record: &Value, answer: &mut Answer) {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        match record["type"].as_str().unwrap_or_default() {
            "thread.started" => answer.conversation = text(&record["thread_id"]),
            "item.completed" if record["item"]["type"] == "agent_message" => {
                answer.output = text(&record["item"]["text"]);
            }
            "turn.completed" => {
                let count = |name: &str| record["usage"][name].as_u64().unwrap_or(0);
                let tokens = Tokens {
                    input: count("input_tokens"),
                    output: count("output_tokens"),
                    cache_read: count("cached_input_tokens"),
                    cache_write: count("cache_write_input_tokens"),
                };
                answer.tokens = Some(tokens.disjoint());
                answer.is_complete = true;
            }
            "turn.failed" => answer.error = text(&record["error"]["message"]),
            _ => {}
        }
    }

    /// Codex looks for a command before it trims the text.
    fn escape(&self, words: Words) -> String {
        let space = if words.text.starts_with(['!', '/']) { " " } else { "" };
        format!("{space}{}", words.text)
    }

    fn find_transcript(&self, home: &Path, id: &str, search: Search) -> Option<PathBuf> {
        let newest_first = |folder: PathBuf| children(&folder).into_iter().rev();
        let days =
            newest_first(home.join("sessions")).flat_map(newest_first).flat_map(newest_first);
        let days = days.take(if search == Search::Quick { RECENT_DAYS } else { usize::MAX });
        days.flat_map(newest_first).find(|path| id_of(path).is_some_and(|own| own.starts_with(id)))
    }

    fn read(&self, record: &Value) -> Option<Entry> {
        let payload = &record["payload"];
        if record["type"] == "turn_context" {
            let effort = payload["effort"].as_str().map(str::to_owned);
            return Some(Entry::Model { model: payload["model"].as_str()?.to_owned(), effort });
        }
        match payload["type"].as_str().filter(|_| record["type"] == "event_msg")? {
            "item_completed" if payload["item"]["type"] == "UserMessage" => {
                Some(Entry::Prompt(words_of(&payload["item"]["content"])))
            }
            "turn_aborted" => Some(Entry::Ended(Ending::Interrupted)),
            "task_complete" => Some(Entry::Ended(match payload["error"]["message"].as_str() {
                None => Ending::Answered,
                Some(message) => {
                    let is_limit = payload["error"]["codex_error_info"] == "usage_limit_exceeded";
                    let kind = is_limit.then_some(LimitKind::Usage);
                    Ending::Failed(Failure { message: message.to_owned(), kind })
                }
            })),
            _ => None,
        }
    }

    /// The transcript appears only at the first prompt; until then a lock file has the whole id.
    fn titled(&self, home: &Path, title: &str, known: Option<&str>) -> Option<Conversation> {
        let mut words = title.split(|c: char| !c.is_ascii_hexdigit() && c != '-');
        let start = words.find(|word| word.len() >= TITLE_ID_CHARS)?;
        if known.is_some_and(|known| known.starts_with(start)) {
            return None;
        }
        let transcript = self.find_transcript(home, start, Search::Thorough);
        let locks = children(&home.join("thread-writer-locks"));
        let mut ids = transcript.iter().chain(&locks).filter_map(|path| id_of(path));
        let id = ids.find(|id| id.starts_with(start))?.to_owned();
        Some(Conversation { id, transcript })
    }
}

/// The id that a file's name ends in.
fn id_of(path: &Path) -> Option<&str> {
    let stem = path.file_stem()?.to_str()?;
    stem.get(stem.len().checked_sub(ID_CHARS)?..)
}

/// A JSON string is also a TOML one.
fn setting(key: &str, value: &str) -> String {
    format!("{key}={}", Value::from(value))
}
