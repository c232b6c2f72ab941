//! What a real daemon takes and says is what `docs/schema.json` and `docs/protocol.md` describe.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use muster_events::protocol::VERSION;
use regex_lite::Regex;
use serde_json::{Value, json};

use crate::harness::{Fleet, assert_mentions, items, text};

static DEFINITIONS: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str::<Value>(include_str!("../../docs/schema.json")).unwrap()["$defs"].take()
});

/// Knows the keywords that the schema uses, and panics at any other.
fn conforms(value: &Value, schema: &Value) -> bool {
    let Some(keywords) = schema.as_object() else { return schema.as_bool().unwrap() };
    let fields = || value.as_object().into_iter().flatten();
    keywords.iter().all(|(keyword, rule)| {
        let rules = || rule.as_array().map_or(std::slice::from_ref(rule), Vec::as_slice).iter();
        match keyword.as_str() {
            "description" | "default" => true,
            "$ref" => conforms(value, &DEFINITIONS[text(rule).trim_start_matches("#/$defs/")]),
            "type" => rules().any(|kind| kind == type_of(value)),
            "const" | "enum" => rules().any(|allowed| allowed == value),
            "anyOf" => rules().any(|form| conforms(value, form)),
            "oneOf" => rules().filter(|form| conforms(value, form)).count() == 1,
            "minimum" => value.as_f64().is_none_or(|number| Some(number) >= rule.as_f64()),
            "maximum" => value.as_f64().is_none_or(|number| Some(number) <= rule.as_f64()),
            "pattern" => {
                value.as_str().is_none_or(|it| Regex::new(&text(rule)).unwrap().is_match(it))
            }
            "items" => value.as_array().into_iter().flatten().all(|item| conforms(item, rule)),
            "required" => !value.is_object() || rules().all(|name| value.get(text(name)).is_some()),
            "properties" => {
                fields().all(|(name, it)| rule.get(name).is_none_or(|r| conforms(it, r)))
            }
            "patternProperties" => {
                fields().all(|(name, it)| by_pattern(schema, name).all(|r| conforms(it, r)))
            }
            "additionalProperties" => fields().all(|(name, it)| {
                !schema["properties"][name].is_null()
                    || by_pattern(schema, name).next().is_some()
                    || conforms(it, rule)
            }),
            _ => panic!("the schema has a new keyword: {keyword}"),
        }
    })
}

/// The rules that `schema` has for fields with names like this one.
fn by_pattern<'a>(schema: &'a Value, name: &'a str) -> impl Iterator<Item = &'a Value> {
    let rules = schema["patternProperties"].as_object().into_iter().flatten();
    rules.filter(move |(pattern, _)| Regex::new(pattern).unwrap().is_match(name)).map(|it| it.1)
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

#[track_caller]
fn assert_is(definition: &str, value: &Value) {
    assert!(conforms(value, &DEFINITIONS[definition]), "this is no {definition}: {value}");
}

#[test]
fn the_records_and_replies_of_a_real_run_fit_the_schema() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask("hello");
    agent.restart();
    agent.send("LIMIT");
    agent.wait_for_state("limited");
    agent.wait_for_hold(&agent.send("later"), "limited");
    fleet.script("exit 3").wait_for_state("failed");

    let workspace = &agent.row()["workspace"];
    let pin = json!({"type": "workspace.pin", "workspace": workspace, "pinned": true});
    let step =
        json!({"type": "session.background_changed", "session": agent.id, "data": {"jobs": 2}});
    let history = |query| json!({"type": "history", "query": query});
    for (request, answer) in [
        (json!({"type": "command", "key": "pin", "command": pin}), "answer"),
        (json!({"type": "view"}), "update"),
        (json!({"type": "records", "filter": {"types": ["prompt.*"]}}), "records"),
        (json!({"type": "receipts", "of": {"latest": 5}}), "receipts"),
        (json!({"type": "agents", "env": {}}), "agents"),
        (
            json!({"type": "rehearse", "lines": [{"number": 1, "step": step}], "env": {}}),
            "rehearsal",
        ),
        (json!({"type": "inject", "key": "jobs", "step": step, "env": {}}), "answer"),
        (history(json!({"type": "view", "at": 5})), "history"),
        (history(json!({"type": "why", "seq": 5})), "history"),
        (history(json!({"type": "digest", "since": "2020-01-01T00:00:00Z"})), "history"),
        (history(json!({"type": "why", "seq": 1_000_000})), "problem"),
        (json!({"type": "status"}), "status"),
        (json!({"type": "verify"}), "verified"),
    ] {
        assert_is("Call", &json!({"protocol": VERSION, "request": request}));
        let mut wire = fleet.wire();
        wire.call(request.clone());
        let replies = std::iter::repeat_with(|| wire.reply());
        let last = replies.inspect(|it| assert_is("Reply", it)).find(|it| it["type"] != "progress");
        assert_eq!(last.as_ref().unwrap()["type"], answer, "{request} got {last:?}");
    }

    let records = fleet.records(&[]);
    records.iter().for_each(|record| assert_is("Record", record));
    let kinds: BTreeSet<_> = records.iter().map(|record| text(&record["type"])).collect();
    assert!(kinds.len() >= 15, "only {kinds:?}");

    let queued = fleet.wait_for_record(&["--type", "prompt.queued"]);
    for (field, wrong) in [("/type", "prompt.held"), ("/data/prompt", "s1"), ("/seq", "1")] {
        let mut record = queued.clone();
        *record.pointer_mut(field).unwrap() = wrong.into();
        assert!(!conforms(&record, &DEFINITIONS["Record"]), "{record}");
    }
}

#[test]
fn the_manual_names_every_request_and_reply() {
    for form in ["Request", "Reply"].iter().flat_map(|name| items(&DEFINITIONS[name]["oneOf"])) {
        let kind = text(&form["properties"]["type"]["const"]);
        if kind != "unknown" {
            assert_mentions(include_str!("../../docs/protocol.md"), &[&format!("`{kind}`")]);
        }
    }
}
