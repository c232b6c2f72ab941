//! OpenCode: state from its screen, and hooks through a small plugin that is named per launch.
//!
//! Its conversations are in a database that does not say which process has which, so only the
//! plugin can tell.

use std::process::Command;

use muster_events::limits::{AGENT_ERRAND_WAIT, EVIDENCE_CHARS_MAX};
use muster_events::{Problem, one_line};
use muster_home::Environment;
use muster_home::bus::TOKEN_VARIABLE;
use muster_home::job::{End, Finished, Job};
use muster_home::vocabulary::{HookEvent, Operation, Signal, Verdict};
use muster_terminal::pilot::Rules;
use serde_json::{Map, Value, json};

use super::{About, Adapter, strings};
use crate::capabilities::Support::{Absent, Yes};
use crate::capabilities::{Capabilities, Table};
use crate::launch::Plan;

const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
const DATABASE: (&str, &str) = ("OPENCODE_DB", "opencode.db");
const PLUGIN: &str = include_str!("opencode.js");

pub struct OpenCode;

impl Adapter for OpenCode {
    fn about(&self) -> About {
        About {
            name: Some("OpenCode"),
            commands: &["opencode"],
            install: Some("npm install -g opencode-ai"),
            folder: Some(("OPENCODE_CONFIG_DIR", ".config/opencode")),
            database: Some(DATABASE),
            other_files: &[
                ".cache/opencode/",
                ".config/opencode/",
                ".local/share/opencode/",
                ".local/state/opencode/",
            ],
            is_measured: true,
            reset_command: Some("/new"),
            takes_prompt_in_argv: true,
            has_hooks: true,
            ..About::default()
        }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            version: Some("1.19.5"),
            profiles: Yes("OPENCODE_CONFIG_DIR"),
            // Its logins are in its data folder, which every profile shares.
            credentials: Absent,
            system_doc: Yes("AGENTS.md"),
            skills: Yes("skills"),
            mcp_servers: Yes("opencode.json"),
            hooks: Yes("plugins/muster.js"),
            events: Table(&[
                (HookEvent::SessionStart, Yes("session.created")),
                (HookEvent::UserPromptSubmit, Yes("chat.message")),
                (HookEvent::PreToolUse, Yes("tool.execute.before")),
                (HookEvent::PermissionRequest, Yes("permission.asked")),
                (HookEvent::PostToolUse, Yes("tool.execute.after")),
                (HookEvent::SessionStop, Yes("session.idle")),
            ]),
            operations: Table(&[
                (Operation::RunCommand, Yes(&["bash"])),
                (Operation::ReadFile, Yes(&["read"])),
                (Operation::ModifyFile, Yes(&["write", "edit"])),
            ]),
            // It writes no transcript that a hook could be pointed to.
            signals: Table(&[
                (Signal::Messages, Absent),
                (Signal::ToolCalls, Absent),
                (Signal::TokenUsage, Absent),
                (Signal::GoalStatus, Absent),
            ]),
            verdicts: Table(&[(Verdict::Deny, Yes(()))]),
            ..Capabilities::default()
        }
    }

    fn rules(&self) -> Rules {
        Rules {
            asking: strings(&[r"△ Permission required", r"\benter (confirm|submit)\b"]),
            prompt_row: strings(&[r"^\s*┃"]),
            working: strings(&[r"\besc (again to )?interrupt\b"]),
            limit: strings(&[r"(?i)(usage limit|exceeded your current quota).*\[retrying"]),
            ..Rules::default()
        }
    }

    fn prepare(&self, plan: &mut Plan) -> Result<(), Problem> {
        extend_config(plan)?;
        // It names a conversation only once that has a prompt.
        if let Some(conversation) = &plan.launch.session.conversation {
            bring_along(plan, &conversation.id)?;
            plan.args.add(["--session", &conversation.id]);
            (plan.conversation, plan.resumes) = (Some(conversation.clone()), true);
        } else if let Some(prompt) = plan.take_first_prompt() {
            plan.args.add([format!("--prompt={prompt}").as_str()]);
        }
        if plan.skips_permissions() {
            plan.args.add_flag("--auto");
        }
        Ok(())
    }
}

/// Adds the plugin and the bus.
fn extend_config(plan: &mut Plan) -> Result<(), Problem> {
    let muster = plan.launch.muster;
    let source = format!("{PLUGIN}\nconst MUSTER = {};\n", json!(muster.to_string_lossy()));
    let path = plan.own_file("opencode-plugin.js", &source)?;
    let problem = |cause: &dyn std::fmt::Display| {
        Problem::new(format!("Cannot add muster's plugin to {CONFIG_VARIABLE}"))
            .because(cause)
            .hint("Set it to a plain JSON object, or unset it.")
    };
    let own = plan.env.get(CONFIG_VARIABLE).filter(|text| !text.is_empty()).unwrap_or("{}");
    let mut config: Map<String, Value> = serde_json::from_str(own).map_err(|e| problem(&e))?;
    let plugins = config.entry("plugin").or_insert(json!([])).as_array_mut();
    let plugins = plugins.ok_or_else(|| problem(&"`plugin` is not a list"))?;
    // An agent that OpenCode started has inherited it.
    let plugin = json!(path.to_string_lossy());
    if !plugins.contains(&plugin) {
        plugins.push(plugin);
    }
    if let Some(url) = plan.bus_url() {
        let servers = config.entry("mcp").or_insert(json!({})).as_object_mut();
        let servers = servers.ok_or_else(|| problem(&"`mcp` is not an object"))?;
        let headers = json!({"Authorization": format!("Bearer {{env:{TOKEN_VARIABLE}}}")});
        let server = json!({"type": "remote", "url": url, "headers": headers, "oauth": false});
        servers.insert("muster".to_owned(), server);
    }
    plan.env.set(CONFIG_VARIABLE, Value::Object(config).to_string());
    Ok(())
}

/// Copies the conversation from the last run's database, if this run has another.
fn bring_along(plan: &Plan, id: &str) -> Result<(), Problem> {
    let (session, (variable, file)) = (plan.launch.session, DATABASE);
    let is_moving =
        session.program.profile().is_some() && session.agent_home != OpenCode.home(&plan.env);
    let Some(from) = session.agent_home.as_ref().filter(|_| is_moving) else { return Ok(()) };
    let mut before = plan.env.clone();
    before.remove(variable);
    // Outside a profile, the database is not in the config folder.
    if from.join(file).exists() {
        before.set(variable, from.join(file).to_string_lossy());
    }
    let run = |env: &Environment, args: [&str; 2], input: &str| {
        let mut command = Command::new(&plan.program);
        command.args(args).arg("--pure").current_dir(plan.launch.cwd).env_clear().envs(env.iter());
        let done = Job::start(&mut command, input.as_bytes())
            .and_then(|job| job.finish(AGENT_ERRAND_WAIT));
        let said = |done: Finished| {
            if done.end == End::Exited && done.status.success() {
                Ok(done.stdout)
            } else if done.end == End::TimedOut {
                Err(format!("it did not finish within {AGENT_ERRAND_WAIT:?}"))
            } else {
                Err(done.stderr)
            }
        };
        done.map_err(|error| error.to_string()).and_then(said).map_err(|cause| {
            Problem::new(format!("Cannot {} OpenCode's conversation {id}", args[0]))
                .because(one_line(&cause, EVIDENCE_CHARS_MAX))
                .hint(format!("It is still where it was. Try again: muster restart {}", session.id))
        })
    };
    run(&plan.env, ["import", "/dev/stdin"], &run(&before, ["export", id], "")?).map(drop)
}
