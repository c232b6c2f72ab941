//! OpenCode: state from its screen, and hooks through a small plugin that is named per launch.
//!
//! Its conversations are in a database that does not say which process has which, so only the
//! plugin can tell.

use muster_events::Problem;
use muster_home::bus::TOKEN_VARIABLE;
use muster_terminal::pilot::Rules;
use serde_json::{Map, Value, json};

use super::{About, Adapter, strings};
use crate::launch::Plan;

const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
const PLUGIN: &str = include_str!("opencode.js");

pub struct OpenCode;

impl Adapter for OpenCode {
    fn about(&self) -> About {
        About {
            name: Some("OpenCode"),
            commands: &["opencode"],
            install: Some("npm install -g opencode-ai"),
            folder: Some(("OPENCODE_CONFIG_DIR", ".config/opencode")),
            is_measured: true,
            reset_command: Some("/new"),
            takes_prompt_in_argv: true,
            has_hooks: true,
            ..About::default()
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
