//! Parses TOML so that its comments and layout stay, and converts its values to JSON and back.

use muster_events::Problem;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::unparsed;

/// An error names the line and does not quote it, since it may hold a secret.
pub fn parse(text: &str) -> Result<DocumentMut, Problem> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        unparsed(format!("{} on line {}", error.message(), before.matches('\n').count() + 1))
    })
}

/// A number, a boolean or a date becomes the text that it is written as.
pub fn to_json(item: &Item) -> Value {
    if let Some(table) = item.as_table_like() {
        return table.iter().map(|(key, item)| (key, to_json(item))).collect();
    }
    match item.clone().into_value() {
        Ok(toml_edit::Value::Array(items)) => {
            items.into_iter().map(|it| to_json(&it.into())).collect()
        }
        Ok(toml_edit::Value::String(text)) => text.into_value().into(),
        other => other.map_or(Value::Null, |it| it.decorated("", "").to_string().into()),
    }
}

/// For a value that is made of texts alone.
pub fn from_json(value: &Value) -> toml_edit::Value {
    match value {
        Value::Array(items) => items.iter().map(from_json).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (key.as_str(), from_json(it))).collect()
        }
        text => text.as_str().unwrap_or_default().into(),
    }
}
