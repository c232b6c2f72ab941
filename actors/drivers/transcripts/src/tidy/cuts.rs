//! Which parts of a record may be cut, and how, so that a model's API still accepts the rest.

use std::ops::Range;

use crate::json::{Json, Parser};

const KEPT_BYTES_MIN: usize = 256;
/// Anything deeper is left as it is.
const DEPTH_MAX: usize = 32;
const MARK: &str = "cut by muster compact]";

pub struct Cutter {
    /// The ways to the values in a record that hold its bulk.
    fields: &'static [&'static [&'static str]],
    threshold: usize,
    parser: Parser,
}

type Cut = (Range<usize>, String);

impl Cutter {
    pub fn new(agent: &str, threshold: usize) -> Self {
        let fields: &[&[&str]] = match agent {
            "claude" => &[&["message", "content"], &["toolUseResult"]],
            "codex" => &[
                &["payload", "output"],
                &["payload", "result"],
                &["payload", "message"],
                &["payload", "arguments"],
                &["payload", "content"],
                &["payload", "item"],
            ],
            "pi" => &[&["message"]],
            "grok" => &[&["content"], &["tool_calls"], &["params", "update"]],
            "kimi" => &[&["message"], &["event"]],
            _ => &[],
        };
        Self { fields, threshold: threshold.max(KEPT_BYTES_MIN), parser: Parser::default() }
    }

    /// The line with its long strings cut. `None` leaves it as it is, as for one that is no JSON.
    pub fn cut(&mut self, line: &[u8]) -> Option<Vec<u8>> {
        let record = self.parser.parse(line).filter(|_| line.len() > self.threshold)?;
        // A summary is all that the agent has of what came before, and instructions must be whole.
        if record.get("isCompactSummary").is_true()
            || matches!(record.get("type").word(), "compacted" | "system")
            || record.at(&["payload", "role"]).is("developer")
        {
            return None;
        }
        let mut cuts = Vec::new();
        for keys in self.fields {
            find(record.at(keys), keys[keys.len() - 1], self.threshold, DEPTH_MAX, &mut cuts);
        }
        let shorter = spliced(line, cuts)?;
        self.parser.parse(&shorter).is_some().then_some(shorter)
    }
}

fn spliced(bytes: &[u8], mut cuts: Vec<Cut>) -> Option<Vec<u8>> {
    cuts.first()?;
    cuts.sort_by_key(|(span, _)| span.start);
    let (mut shorter, mut done) = (Vec::new(), 0);
    for (span, value) in cuts {
        shorter.extend([&bytes[done..span.start], value.as_bytes()].concat());
        done = span.end;
    }
    Some([&shorter, &bytes[done..]].concat())
}

fn find(value: Json, key: &str, threshold: usize, depth: usize, cuts: &mut Vec<Cut>) {
    if value.span().len() <= threshold || depth == 0 || is_seal(key) {
        return;
    }
    if let Some(text) = value.text() {
        let shorter = match key {
            "arguments" => arguments(&text, threshold, depth - 1),
            _ => beginning(&text, threshold),
        };
        let quoted = shorter.map(|text| serde_json::Value::from(text).to_string());
        return cuts.extend(quoted.map(|quoted| (value.span(), quoted)));
    }
    let kind = value.get("type").word();
    let is_embedded = [&["source", "data"][..], &["data"], &["image_url"], &["imageUrl"]]
        .iter()
        .any(|keys| value.at(keys).exists());
    let threshold = match kind {
        "image" | "input_image" | "image_url" | "document" if is_embedded => {
            let text = if kind == "input_image" { "input_text" } else { "text" };
            let block = serde_json::json!({"type": text, "text": format!("[{kind} {MARK}")});
            return cuts.push((value.span(), block.to_string()));
        }
        "redacted_thinking" => return,
        // The API checks thinking against its signature, and refuses the request if they differ.
        _ if value.fields().any(|(key, seal)| is_seal(key.word()) && seal.name().is_some()) => {
            return;
        }
        "thinking" | "think" | "reasoning_text" => threshold.saturating_mul(2),
        _ => threshold,
    };
    value.items().for_each(|item| find(item, "", threshold, depth - 1, cuts));
    value.fields().for_each(|(key, inner)| find(inner, key.word(), threshold, depth - 1, cuts));
}

fn is_seal(key: &str) -> bool {
    key.ends_with("ignature") || key.starts_with("encrypted")
}

/// A call's arguments are JSON inside a string, and must stay so.
fn arguments(text: &str, threshold: usize, depth: usize) -> Option<String> {
    let mut cuts = Vec::new();
    find(Parser::default().parse(text.as_bytes())?, "", threshold, depth, &mut cuts);
    String::from_utf8(spliced(text.as_bytes(), cuts)?).ok()
}

fn beginning(text: &str, threshold: usize) -> Option<String> {
    let kept = text.floor_char_boundary((threshold / 10).max(KEPT_BYTES_MIN));
    (text.len() > threshold && !text.ends_with(MARK))
        .then(|| format!("{}\n[{} bytes {MARK}", &text[..kept], text.len() - kept))
}
