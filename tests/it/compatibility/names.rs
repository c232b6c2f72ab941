//! The names that scripts and other frontends depend on, as this build publishes them.

use std::collections::BTreeSet;

use regex_lite::Regex;
use serde_json::{Value, json};

use crate::harness::{Fleet, items, text};

pub fn all(fleet: &Fleet) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    command_line(fleet, &[], &mut names);

    let bus = fleet.agent("claude").bus();
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    let listed: Value = serde_json::from_str(&bus.post(&bus.headers(), &call).1).unwrap();
    for tool in items(&listed["result"]["tools"]) {
        for side in ["inputSchema", "outputSchema"] {
            schema(&format!("mcp {} {side}", text(&tool["name"])), &tool[side], &mut names);
        }
    }

    let api = fleet.muster(&["web", "--openapi"]).json();
    for (route, methods) in api["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            names.insert(format!("http {method} {route}"));
            for parameter in operation["parameters"].as_array().into_iter().flatten() {
                names.insert(format!("http {method} {route} {}", text(&parameter["name"])));
            }
        }
    }
    // These include all that the socket carries.
    let socket: Value = serde_json::from_str(include_str!("../../../docs/schema.json")).unwrap();
    for definitions in [&api["components"]["schemas"], &socket["$defs"]] {
        for (name, definition) in definitions.as_object().unwrap() {
            schema(&format!("json {name}"), definition, &mut names);
        }
    }
    names
}

/// A command, its flags and its subcommands, from `--help`.
fn command_line(fleet: &Fleet, words: &[&str], names: &mut BTreeSet<String>) {
    let command = [&["muster"], words].concat().join(" ");
    let help = fleet.muster(&[words, &["--help"]].concat()).ok();
    let flag = Regex::new(r"(?m)^  (?:(-\w), |    )(--[\w-]+)").unwrap();
    for found in flag.captures_iter(&help) {
        names.extend(found.iter().skip(1).flatten().map(|it| format!("{command} {}", it.as_str())));
    }
    names.insert(command);
    // Those of `muster` itself stand under several headings.
    let (start, end) = if words.is_empty() { ("Usage:", "Options:") } else { ("Commands:", "") };
    let listed = help.lines().skip_while(|line| !line.starts_with(start)).skip(1);
    for line in listed.take_while(|line| *line != end) {
        let word = line.strip_prefix("  ").and_then(|line| line.split(' ').next());
        if let Some(word) = word.filter(|word| !["", "help"].contains(word)) {
            command_line(fleet, &[words, &[word]].concat(), names);
        }
    }
}

/// The fields and words of a JSON Schema. A form with a `type` is known by that.
fn schema(path: &str, node: &Value, names: &mut BTreeSet<String>) {
    let kind = node["properties"]["type"]["const"].as_str();
    let path = kind.map_or(path.to_owned(), |kind| format!("{path} {kind}"));
    let words = node["enum"].as_array().into_iter().flatten().chain(node.get("const"));
    names.extend(words.map(|word| format!("{path} = {word}")));
    for (field, inner) in node["properties"].as_object().into_iter().flatten() {
        schema(&format!("{path} {field}"), inner, names);
    }
    let forms = ["oneOf", "anyOf"].into_iter().filter_map(|key| node[key].as_array()).flatten();
    let own_types = node["$defs"].as_object().into_iter().flat_map(|types| types.values());
    for inner in forms.chain(node.get("items")).chain(own_types) {
        schema(&path, inner, names);
    }
    names.insert(path);
}
