//! Writes `docs/events.md` from the schema: a record, each event and command, then their values.

use std::collections::BTreeSet;

use serde_json::Value;

use super::REGENERATE;

pub fn of(definitions: &Value) -> String {
    let mut page = Page { definitions, text: String::new(), linked: BTreeSet::new() };
    page.paragraph("# Events");
    page.paragraph(&format!(
        "What `muster log --json` prints and [the socket](protocol.md) carries. This page and \
         [the JSON Schema](schema.json) are generated from the types in `events/src` by \
         `{REGENERATE}`."
    ));
    page.paragraph("## A record");
    page.paragraph("Types and fields are only ever added, so skip those that you do not know.");
    page.fields(&definitions["Record"], "");

    page.paragraph("## Event types");
    page.paragraph("Each table lists the fields of the record's `data`.");
    for event in list(&definitions["Record"]["oneOf"]) {
        page.entry(event, page.resolved(&event["properties"]["data"]));
    }
    page.paragraph("## Commands");
    page.paragraph(
        "A command is an object with its `type` and these fields. One that has a default, or can \
         be null, may be left out.",
    );
    for command in list(&definitions["Command"]["oneOf"]) {
        page.entry(command, page.resolved(command));
    }

    page.paragraph("## Values");
    let mut described = BTreeSet::new();
    while let Some(name) = page.linked.difference(&described).next().copied() {
        described.insert(name);
        page.value(name);
    }
    format!("{}\n", page.text.trim_end())
}

struct Page<'a> {
    definitions: &'a Value,
    text: String,
    /// The definitions that the page has linked to, and so must describe.
    linked: BTreeSet<&'a str>,
}

impl<'a> Page<'a> {
    fn paragraph(&mut self, text: &str) {
        if !text.is_empty() {
            self.text += &format!("{text}\n\n");
        }
    }

    fn table(&mut self, head: &str, rows: &[String]) {
        if !rows.is_empty() {
            let rule = "|---".repeat(head.matches('|').count() - 1);
            self.paragraph(&format!("{head}\n{rule}|\n{}", rows.join("\n")));
        }
    }

    fn entry(&mut self, variant: &'a Value, fields: &'a Value) {
        let kind = variant["properties"]["type"]["const"].as_str().unwrap();
        self.paragraph(&format!("### `{kind}`"));
        self.paragraph(meaning(variant));
        self.fields(fields, "type");
    }

    fn fields(&mut self, object: &'a Value, tag: &str) {
        let row = |(name, field): (&String, &'a Value)| {
            let default = field.get("default").map(|value| format!(", default `{value}`"));
            let kind = self.spelt(field) + &default.unwrap_or_default();
            format!("| `{name}` | {kind} | {} |", meaning(field))
        };
        let rows: Vec<_> = properties(object).filter(|(name, _)| *name != tag).map(row).collect();
        self.table("| Field | Type | Meaning |", &rows);
    }

    fn value(&mut self, name: &str) {
        let definition = &self.definitions[name];
        self.paragraph(&format!("### {name}"));
        self.paragraph(meaning(definition));
        if definition.get("properties").is_some() {
            return self.fields(definition, "");
        }
        let row = |form: &'a Value| format!("| {} | {} |", self.spelt(form), meaning(form));
        match alternatives(definition).map(row).collect::<Vec<_>>().as_slice() {
            [] => {
                let form = self.spelt(definition);
                self.paragraph(&format!("Form: {form}."));
            }
            rows => self.table("| Form | Meaning |", rows),
        }
    }

    /// The definition that a schema refers to, or else the schema itself.
    fn resolved(&self, schema: &'a Value) -> &'a Value {
        referent(schema).map_or(schema, |name| &self.definitions[name])
    }

    /// A type on one line.
    fn spelt(&mut self, schema: &'a Value) -> String {
        if let Some(name) = referent(schema) {
            self.linked.insert(name);
            return format!("[{name}](#{})", name.to_lowercase());
        }
        let literals = schema.get("const").into_iter().chain(list(&schema["enum"]));
        let mut forms: Vec<_> = literals.map(|literal| format!("`{literal}`")).collect();
        forms.extend(alternatives(schema).map(|form| self.spelt(form)));
        if forms.is_empty() {
            let kinds = std::iter::once(&schema["type"]).chain(list(&schema["type"]));
            forms.extend(kinds.filter_map(Value::as_str).map(|kind| self.shape(kind, schema)));
        }
        if forms.is_empty() { "any".to_owned() } else { forms.join(" or ") }
    }

    fn shape(&mut self, kind: &str, schema: &'a Value) -> String {
        match kind {
            "array" => format!("list of {}", self.spelt(&schema["items"])),
            "object" if schema.get("properties").is_some() => {
                let field = |(name, field)| format!("`{name}`: {}", self.spelt(field));
                format!("{{{}}}", properties(schema).map(field).collect::<Vec<_>>().join(", "))
            }
            _ => kind.to_owned(),
        }
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn properties(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object["properties"].as_object().into_iter().flatten()
}

fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    list(&schema["oneOf"]).chain(list(&schema["anyOf"]))
}

fn referent(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix("#/$defs/")
}

fn meaning(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_default()
}
