//! Proposes texts in which one key of one section is set or gone, and every other byte is the same.
//!
//! A proposal may be wrong for an oddly written file, so the caller parses it before believing it.

use std::ops::Range;

use serde_json::Value;

use crate::yaml::{Entry, Node};

pub(super) fn set(
    text: &str,
    root: &Node,
    [name, key]: [&str; 2],
    value: &Value,
) -> Option<String> {
    let newline = ["\r\n", "\n", "\r"].into_iter().find(|ending| text.contains(ending));
    let newline = newline.unwrap_or("\n");
    let pair = format!("{key}: {}", flow(value));
    let block = |indent: &str| match value.as_object().filter(|fields| !fields.is_empty()) {
        Some(fields) => fields.iter().fold(format!("{indent}{key}:"), |lines, (field, value)| {
            format!("{lines}{newline}{indent}  {field}: {}", flow(value))
        }),
        None => format!("{indent}{pair}"),
    };

    let Some(section) = root.entry(name) else {
        if let Some(inside) = after_brace(text, root) {
            return splice(text, inside..inside, &format!("{name}: {{{pair}}}, "));
        }
        let end = end_of_document(text);
        let is_on_new_line = end == 0 || text[..end].ends_with(['\n', '\r']);
        let gap = if is_on_new_line { "" } else { newline };
        let indent = indentation(text, root).unwrap_or_default();
        let inner = block(&format!("{indent}  "));
        return splice(text, end..end, &format!("{gap}{indent}{name}:{newline}{inner}{newline}"));
    };
    if let Some(entry) = section.node.entry(key) {
        if !entry.node.is_null() {
            return splice(text, entry.node.span.clone(), &flow(value));
        }
        return splice(text, null_value(text, entry)?, &format!(" {}", flow(value)));
    }
    if let Some(inside) = after_brace(text, &section.node) {
        let comma = if section.node.entries().is_empty() { "" } else { ", " };
        return splice(text, inside..inside, &format!("{pair}{comma}"));
    }

    let (text, indent) = match indentation(text, &section.node) {
        Some(indent) => (text.to_owned(), indent),
        None => (splice(text, null_value(text, section)?, "")?, indentation(text, root)? + "  "),
    };
    // Right under the section's own line, so that no comment is parted from its key.
    let rest = text.get(section.key_span.end..)?;
    let end = section.key_span.end + rest.find(['\r', '\n']).unwrap_or(rest.len());
    splice(&text, end..end, &format!("{newline}{}", block(&indent)))
}

/// Between braces, any comma or brace might be the one that ends the entry.
pub(super) fn removals(text: &str, root: &Node, [name, key]: [&str; 2]) -> Vec<String> {
    let section = root.under(name);
    let Some(start) = section.entry(key).map(|entry| entry.key_span.start) else {
        return vec![text.to_owned()];
    };
    let Some((before, rest)) = text.split_at_checked(start) else { return Vec::new() };
    if after_brace(text, section).is_some() {
        let ends = rest.match_indices([',', '}']).map(|(at, mark)| at + usize::from(mark == ","));
        return ends
            .take(ENDS_MAX)
            .map(|end| [before, rest[end..].trim_start_matches(' ')].concat())
            .collect();
    }
    let kept = before.trim_end_matches(' ');
    let indent = before.len() - kept.len();
    let (mut end, mut at) = (0, 0);
    for line in rest.split_inclusive('\n') {
        let is_inside = at == 0 || line.len() - line.trim_start_matches(' ').len() > indent;
        at += line.len();
        match line.trim() {
            "" => {}
            _ if is_inside => end = at,
            comment if comment.starts_with('#') => {}
            _ => break,
        }
    }
    vec![[kept, &rest[end..]].concat()]
}

const ENDS_MAX: usize = 256;

/// JSON is YAML, but people write a simple word or path without quotes.
fn flow(value: &Value) -> String {
    let is_plain = |text: &str| {
        (text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
            || text.starts_with("~/"))
            && text.chars().all(|it| it.is_ascii_alphanumeric() || "~/._-".contains(it))
            && !text.eq_ignore_ascii_case("null")
    };
    match value {
        Value::String(text) if is_plain(text) => text.clone(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            let pairs = fields.iter().map(|(key, value)| format!("{key}: {}", flow(value)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn splice(text: &str, old: Range<usize>, new: &str) -> Option<String> {
    Some([text.get(..old.start)?, new, text.get(old.end..)?].concat())
}

/// Where the entries of a map in braces begin.
fn after_brace(text: &str, map: &Node) -> Option<usize> {
    text.get(map.span.start..)?.starts_with('{').then_some(map.span.start + 1)
}

/// From the colon to the end of the `~` or `null`, if one is written.
fn null_value(text: &str, entry: &Entry) -> Option<Range<usize>> {
    let start = entry.key_span.end + text.get(entry.key_span.end..)?.find(':')? + 1;
    Some(start..if entry.node.span.is_empty() { start } else { entry.node.span.end })
}

/// The spaces before a map's keys.
fn indentation(text: &str, map: &Node) -> Option<String> {
    let before = text.get(..map.entries().first()?.key_span.start)?;
    Some(before[before.trim_end_matches(' ').len()..].to_owned())
}

/// Before the `...` that may close a document.
fn end_of_document(text: &str) -> usize {
    text.rfind("\n...").map_or(text.len(), |line_feed| line_feed + 1)
}
