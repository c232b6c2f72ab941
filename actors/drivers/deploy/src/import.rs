//! Reads a lazy-harness `config.toml` as profiles of muster's. What has no counterpart is named.

use std::path::Path;

use muster_events::Problem;
use muster_home::vocabulary::HookEvent;
use muster_home::{COMMAND_GUARD, STOP_VERIFY_GUARD, agent_id};
use serde_json::{Map, Value, json};

use crate::parts::toml;

/// Its built-in hooks that do the job of one of ours, with their event.
const COUNTERPARTS: [(&str, HookEvent, &str); 3] = [
    ("pre-tool-use-security", HookEvent::PreToolUse, COMMAND_GUARD),
    ("pre-tool-use-git-scope", HookEvent::PreToolUse, COMMAND_GUARD),
    ("stop-verify-guard", HookEvent::SessionStop, STOP_VERIFY_GUARD),
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Imported {
    /// Each name, with the keys to write under it.
    pub profiles: Vec<(String, Value)>,
    pub default: Option<String>,
    pub left_out: Vec<String>,
}

pub fn import(file: &Path) -> Result<Imported, Problem> {
    let refuse = |cause: &dyn std::fmt::Display| {
        Problem::new(format!("Cannot import {}", file.display()))
            .because(cause)
            .hint("Name a lazy-harness config.toml that has a [profiles.NAME] table.")
    };
    let bytes = std::fs::read(file).map_err(|error| refuse(&error))?;
    let text = muster_home::decode_text(&bytes).ok_or_else(|| refuse(&"it is not UTF-8"))?;
    let source = toml::to_json(toml::parse(&text).map_err(|problem| refuse(&problem))?.as_item());

    let mut imported = Imported::default();
    let hooks = hooks(&source["hooks"], &mut imported.left_out);
    for (name, profile) in entries(&source["profiles"]) {
        if !profile.is_object() {
            match profile.as_str().filter(|_| name == "default") {
                Some(default) => imported.default = Some(default.to_owned()),
                None => imported.left_out.push(format!("profiles.{name}")),
            }
            continue;
        }
        let agent = profile.get("agent").or(source["agent"].get("type")).and_then(Value::as_str);
        let mut keys = json!({"agent": agent_id(agent.unwrap_or("claude"))});
        for (key, value) in entries(profile) {
            match key.as_str() {
                "agent" => {}
                "roots" if value.is_string() => keys[key] = json!([value]),
                "config_dir" | "roots" => keys[key] = value.clone(),
                _ => imported.left_out.push(format!("profiles.{name}.{key}")),
            }
        }
        if !hooks.is_empty() {
            keys["deploy"] = json!({"hooks": hooks});
        }
        imported.profiles.push((name.clone(), keys));
    }
    let others =
        entries(&source).filter(|(key, _)| !["agent", "profiles", "hooks"].contains(&key.as_str()));
    imported.left_out.extend(others.map(|(key, _)| key.clone()));
    if imported.profiles.is_empty() { Err(refuse(&"it has no profile")) } else { Ok(imported) }
}

fn hooks(source: &Value, left_out: &mut Vec<String>) -> Map<String, Value> {
    let mut hooks = Map::new();
    for (name, table) in entries(source) {
        let Some(event) = HookEvent::named(name) else {
            left_out.push(format!("hooks.{name}"));
            continue;
        };
        // A list of scripts replaces the event's defaults.
        if let Some(scripts) = table["scripts"].as_array() {
            let counterpart = |script: &Value| {
                COUNTERPARTS
                    .iter()
                    .find_map(|(theirs, _, ours)| (script == theirs).then_some(*ours))
            };
            for (_, _, ours) in COUNTERPARTS.iter().filter(|(_, at, _)| *at == event) {
                if !scripts.iter().any(|script| counterpart(script) == Some(ours)) {
                    hooks.insert((*ours).to_owned(), json!({"enabled": false}));
                }
            }
            let unknown = scripts.iter().filter(|script| counterpart(script).is_none());
            left_out.extend(unknown.map(|script| format!("hooks.{name}.scripts: {script}")));
        }
        let external = &table["external"];
        let one = std::slice::from_ref(external);
        let all = external.as_array().map_or(one, Vec::as_slice).iter().filter(|it| !it.is_null());
        for (count, entry) in (1..).zip(all) {
            let mut hook =
                json!({"events": [event], "command": entry.get("command").unwrap_or(entry)});
            if let Some(matcher) = entry["matcher"].as_str().filter(|it| !["", "*"].contains(it)) {
                hook["matcher"] = matcher.into();
            }
            hooks.insert(format!("{name}-{count}"), hook);
        }
        let others =
            entries(table).filter(|(key, _)| !["scripts", "external"].contains(&key.as_str()));
        left_out.extend(others.map(|(key, _)| format!("hooks.{name}.{key}")));
    }
    hooks
}

fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}
