//! Points the agent's hooks at muster's runner: one entry for each event, whatever hooks use it.
//!
//! An entry keeps its place and its bytes for as long as it can, because Codex asks for trust
//! again when either changes.

use std::path::Path;

use jsonc_parser::cst::{CstArray, CstObject};
use muster_events::{Problem, shell_quoted};
use muster_home::vocabulary::HookEvent;
use serde_json::{Value, json};

use super::{json, unparsed};
use crate::dialect::Dialect;
use crate::ledger::Claims;

/// Marks a command as ours, also in settings that were copied from another profile or machine.
const STAMP: &str = " hook --deployed-to ";
/// Longer than the runner waits, so that it is the runner that decides about a late guard.
const TIMEOUT_SECONDS: u64 = muster_events::limits::HOOK_WAIT.as_secs() + 15;
const PLUGIN: &str = include_str!("plugin.js");

pub struct Runner<'a> {
    pub muster: &'a Path,
    pub folder: &'a Path,
    /// With the agent's name for each.
    pub events: Vec<(HookEvent, &'static str)>,
}

impl Runner<'_> {
    fn command(&self, event: HookEvent) -> String {
        let [muster, folder] =
            [self.muster, self.folder].map(|it| shell_quoted(&it.to_string_lossy()));
        format!("{muster}{STAMP}{folder} --event {event}")
    }
}

pub fn edit(
    dialect: Dialect,
    text: &str,
    runner: &Runner,
    claims: &mut Claims,
) -> Result<String, Problem> {
    let own_file = match dialect {
        Dialect::Claude | Dialect::Codex => {
            return json::edit_section(text, "hooks", |hooks| merge(hooks, runner));
        }
        Dialect::Copilot => {
            let entry = |event| json!([{"type": "command", "bash": runner.command(event), "timeoutSec": TIMEOUT_SECONDS}]);
            let hooks: Value =
                runner.events.iter().map(|&(event, name)| (name, entry(event))).collect();
            format!("{:#}\n", json!({"version": 1, "hooks": hooks}))
        }
        Dialect::OpenCode => {
            let events: Vec<_> = runner.events.iter().map(|(event, _)| event).collect();
            let [muster, folder] = [runner.muster, runner.folder].map(Path::to_string_lossy);
            let settings = json!({"muster": muster, "folder": folder, "events": events});
            format!("{PLUGIN}\nconst DEPLOYED = {settings};\n")
        }
    };
    let present = Some(text).filter(|text| !text.is_empty());
    let wanted = Some(own_file).filter(|_| !runner.events.is_empty());
    let is_written = claims.settle(("file", "of hooks"), present, wanted.as_deref())?;
    Ok(if is_written { wanted.unwrap_or_default() } else { text.to_owned() })
}

/// Where one of our entries is: under the agent's name for an event, at two indexes.
pub struct Place {
    pub event: String,
    pub group: usize,
    pub handler: usize,
}

pub fn places(text: &str) -> Vec<Place> {
    let mut places = Vec::new();
    let _ = json::edit_section(text, "hooks", |hooks| {
        for (name, groups) in events(hooks) {
            places.extend(ours(&name, &groups).into_iter().map(|entry| entry.place));
        }
        Ok(())
    });
    places
}

fn merge(hooks: &CstObject, runner: &Runner) -> Result<(), Problem> {
    let mut missing = runner.events.clone();
    for (name, groups) in events(hooks) {
        for Entry { group, handlers, handler, .. } in ours(&name, &groups) {
            if let Some(at) = missing.iter().position(|(_, wanted)| *wanted == name) {
                let command = json!(runner.command(missing.remove(at).0));
                if json::get(&handler, "command").as_ref() != Some(&command) {
                    json::set(&handler, "command", Some(&command));
                }
                continue;
            }
            handler.remove();
            if json::is_bare(&handlers.to_string()) {
                group.remove();
            }
            if json::is_bare(&groups.to_string()) {
                json::set(hooks, &name, None);
            }
        }
    }
    for (event, name) in missing {
        let groups = hooks.array_value_or_create(name);
        let groups = groups.ok_or_else(|| unparsed(format!("`hooks.{name}` is not a list")))?;
        let handler = json!({"type": "command", "command": runner.command(event)});
        groups.append(json::input(&json!({"hooks": [handler]})));
    }
    Ok(())
}

fn events(hooks: &CstObject) -> Vec<(String, CstArray)> {
    let properties = hooks.properties();
    properties.iter().filter_map(|it| it.decoded_name().zip(it.array_value())).collect()
}

struct Entry {
    place: Place,
    group: CstObject,
    handlers: CstArray,
    handler: CstObject,
}

fn ours(event: &str, groups: &CstArray) -> Vec<Entry> {
    let mut found = Vec::new();
    for (outer, group) in json::objects(groups).into_iter().enumerate() {
        let Some(handlers) = group.array_value("hooks") else { continue };
        for (inner, handler) in json::objects(&handlers).into_iter().enumerate() {
            let command = json::get(&handler, "command").unwrap_or_default();
            if command.as_str().is_some_and(|command| command.contains(STAMP)) {
                let (group, handlers) = (group.clone(), handlers.clone());
                let place = Place { event: event.to_owned(), group: outer, handler: inner };
                found.push(Entry { place, group, handlers, handler });
            }
        }
    }
    found
}
