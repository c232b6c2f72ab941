//! MCP servers, each one entry among the user's own in a file that the agent writes too.

use std::collections::BTreeMap;

use muster_events::Problem;
use muster_home::McpServer;
use serde_json::{Value, json};
use toml_edit::{Item, Table};

use super::{json, toml, unparsed};
use crate::dialect::Dialect;
use crate::ledger::Claims;

pub const KIND: &str = "MCP server";
const TOML_KEY: &str = "mcp_servers";

pub fn edit(
    dialect: Dialect,
    text: &str,
    servers: &BTreeMap<String, McpServer>,
    claims: &mut Claims,
) -> Result<String, Problem> {
    let wanted = servers.iter().map(|(name, it)| (name.clone(), entry(dialect, it))).collect();
    let key = match dialect {
        Dialect::Codex => return edit_toml(text, &wanted, claims),
        Dialect::Claude | Dialect::Copilot => "mcpServers",
        Dialect::OpenCode => "mcp",
    };
    json::edit_section(text, key, |section| {
        for (name, entry) in changed(&wanted, claims, |name| json::get(section, name))? {
            json::set(section, &name, entry);
        }
        Ok(())
    })
}

fn entry(dialect: Dialect, server: &McpServer) -> Value {
    let McpServer { command, args, env, url, headers, enabled: _ } = server;
    let mut entry = match (dialect, command) {
        (Dialect::Claude, Some(_)) => {
            json!({"type": "stdio", "command": command, "args": args, "env": env})
        }
        (Dialect::Claude, None) => json!({"type": "http", "url": url, "headers": headers}),
        (Dialect::Codex, Some(_)) => json!({"command": command, "args": args, "env": env}),
        (Dialect::Codex, None) => json!({"url": url, "http_headers": headers}),
        (Dialect::Copilot, Some(_)) => {
            json!({"type": "local", "command": command, "args": args, "env": env, "tools": ["*"]})
        }
        (Dialect::Copilot, None) => {
            json!({"type": "http", "url": url, "headers": headers, "tools": ["*"]})
        }
        (Dialect::OpenCode, Some(command)) => {
            let argv: Vec<_> = [command].into_iter().chain(args).collect();
            json!({"type": "local", "command": argv, "environment": env})
        }
        (Dialect::OpenCode, None) => json!({"type": "remote", "url": url, "headers": headers}),
    };
    entry.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, it| *it != json!({})));
    entry
}

/// The entries to write, or with `None` to remove.
fn changed<'a>(
    wanted: &'a BTreeMap<String, Value>,
    claims: &mut Claims,
    present: impl Fn(&str) -> Option<Value>,
) -> Result<Vec<(String, Option<&'a Value>)>, Problem> {
    // An agent that saves the file may reorder an entry, and add or drop what is empty.
    let meaning = |mut entry: Value| {
        entry.sort_all_objects();
        let fields = entry.as_object_mut().into_iter();
        fields.for_each(|fields| fields.retain(|_, it| *it != json!({}) && *it != json!([])));
        entry.to_string()
    };
    let mut changed = Vec::new();
    for name in claims.names(KIND, wanted.keys()) {
        let entry = wanted.get(&name);
        let (before, after) = (present(&name).map(meaning), entry.cloned().map(meaning));
        if claims.settle((KIND, &name), before.as_deref(), after.as_deref())? {
            changed.push((name, entry));
        }
    }
    Ok(changed)
}

fn edit_toml(
    text: &str,
    wanted: &BTreeMap<String, Value>,
    claims: &mut Claims,
) -> Result<String, Problem> {
    let mut document = toml::parse(text)?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    let section = document.entry(TOML_KEY).or_insert(Item::Table(headless));
    let section = section.as_table_like_mut();
    let section = section.ok_or_else(|| unparsed(format!("`{TOML_KEY}` is not a table")))?;
    let changed = changed(wanted, claims, |name| section.get(name).map(toml::to_json))?;
    if changed.is_empty() {
        return Ok(text.to_owned());
    }
    // A comment above a table belongs to it, and would otherwise go with it.
    let mut orphans = String::new();
    for (name, entry) in changed {
        let old = section.get(&name).and_then(Item::as_table);
        let above = old.and_then(|it| it.decor().prefix()?.as_str()).unwrap_or_default().to_owned();
        match entry.map(|entry| Item::from(toml::from_json(entry)).into_table().unwrap_or_default())
        {
            Some(mut table) => {
                if let Some(old) = old {
                    table.decor_mut().set_prefix(above);
                    table.set_position(old.position());
                }
                section.insert(&name, Item::Table(table));
            }
            None => {
                orphans.extend(above.contains('#').then_some(above));
                section.remove(&name);
            }
        }
    }
    let edited = format!("{document}{orphans}");
    Ok(if text.contains("\r\n") {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    })
}
