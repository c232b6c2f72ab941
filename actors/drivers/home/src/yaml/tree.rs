//! Parses YAML into a tree in which every value is the text that was written, and knows its place.
//!
//! A section that is written twice is merged, since that is what pasting two examples gives.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use muster_events::limits::YAML_PATH_BYTES_MAX;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{
    DuplicateKeyPolicy, Location, NonFiniteFloatPolicy, Spanned, UserMessageFormatter,
};

use super::Remark;

#[derive(Clone)]
pub(crate) struct Node {
    /// The keys that lead here, as in `agents.aider.args[0]`.
    pub(crate) path: String,
    /// The line of its key, if it has one.
    pub(crate) line: usize,
    /// A scalar's bytes in the text. Of a list or map, only the start means anything.
    pub(crate) span: Range<usize>,
    pub(crate) value: Value,
}

#[derive(Clone)]
pub(crate) enum Value {
    /// With its spelling: nothing, `~` or `null`.
    Null(String),
    Text(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) key: String,
    pub(crate) key_span: Range<usize>,
    pub(crate) node: Node,
}

impl Node {
    pub(crate) fn entries(&self) -> &[Entry] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    /// The value under `key`, or else this node as the closest place to report.
    pub(crate) fn under(&self, key: &str) -> &Self {
        self.entry(key).map_or(self, |entry| &entry.node)
    }

    /// The list's item, or else this node as the closest place to report.
    pub(crate) fn item(&self, index: usize) -> &Self {
        if let Value::List(items) = &self.value { items.get(index).unwrap_or(self) } else { self }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.value, Value::Null(_))
    }
}

pub(super) fn parse(text: &str, warnings: &mut Vec<Remark>) -> Result<Node, Remark> {
    let options = serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        with_snippet: false,
    };
    let parsed = serde_saphyr::from_str_with_options(text, options);
    build(parsed.map_err(|error| syntax_error(text, &error))?, String::new(), text, warnings)
}

fn syntax_error(text: &str, error: &serde_saphyr::Error) -> Remark {
    let line = error.location().map_or(1, |location| location.line() as usize);
    let lines = || text.lines().chain([""]).take(line);
    let content = lines().last().unwrap_or_default();
    let indentation = &content[..content.len() - content.trim_start().len()];
    let remark = if indentation.contains('\t') {
        Remark::new("YAML cannot be indented with tabs").hint("Indent with spaces.")
    } else if indentation.contains(|c| c != ' ')
        || lines().skip(line.saturating_sub(2)).any(has_odd_space_after_colon)
    {
        odd_space()
    } else if content.starts_with("```") {
        Remark::new("a Markdown code fence is not YAML").hint("Remove the lines of backticks.")
    } else {
        let said = error.without_snippet().render_with_formatter(&UserMessageFormatter);
        let said = said.rsplit_once(" at line ").map_or(&*said, |(what, _)| what);
        Remark::new(format!("not valid YAML: {said}")).hint(
            "Check the indentation, brackets and quotes on that line and the one before. \
             Text that holds `: ` or starts with a symbol needs quotes.",
        )
    };
    Remark { key: key_near(lines()), ..remark.on_line(line) }
}

/// A guess from indentation alone at the keys that lead to the last line.
fn key_near<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut open: Vec<(usize, &str)> = Vec::new();
    for line in lines {
        let Some((key, _)) = line.trim_start().split_once(':') else { continue };
        if key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
            let depth = line.len() - line.trim_start().len();
            open.truncate(open.partition_point(|(outer, _)| *outer < depth));
            open.push((depth, key));
        }
    }
    open.iter().map(|(_, key)| *key).collect::<Vec<_>>().join(".")
}

/// Text copied from a web page has these, and YAML would take them for a part of the key.
pub(super) fn odd_space() -> Remark {
    Remark::new("a special space, such as a no-break one, stands where YAML needs a plain one")
        .hint("Type the spaces before the key and after its colon again, here and nearby.")
}

pub(super) fn has_odd_space_after_colon(text: &str) -> bool {
    text.split_once(':').is_some_and(|(_, value)| value.starts_with(is_odd_space))
}

fn is_odd_space(c: char) -> bool {
    c.is_whitespace() && !c.is_ascii()
}

fn build(
    parsed: Spanned<Parsed>,
    path: String,
    text: &str,
    warnings: &mut Vec<Remark>,
) -> Result<Node, Remark> {
    let spelling = || text.get(span(parsed.defined)).unwrap_or_default().to_owned();
    let value = match parsed.value {
        Parsed::Null => Value::Null(spelling()),
        Parsed::Resolved => Value::Text(spelling()),
        Parsed::Text(text) => Value::Text(text),
        Parsed::List(items) => {
            let items = items.into_iter().enumerate();
            let items =
                items.map(|(at, item)| build(item, format!("{path}[{at}]"), text, warnings));
            Value::List(items.collect::<Result<_, _>>()?)
        }
        Parsed::Map(pairs) => {
            let entries = pairs
                .into_iter()
                .map(|(key, value)| build_entry(key, value, &path, text, warnings));
            Value::Map(merge(entries.collect::<Result<_, _>>()?, warnings))
        }
    };
    Ok(Node { path, line: parsed.referenced.line() as usize, span: span(parsed.referenced), value })
}

fn build_entry(
    key: Spanned<Parsed>,
    value: Spanned<Parsed>,
    parent: &str,
    text: &str,
    warnings: &mut Vec<Remark>,
) -> Result<Entry, Remark> {
    let place = build(key, parent.to_owned(), text, warnings)?;
    let (Value::Text(key) | Value::Null(key)) = &place.value else {
        let hint = "Text that starts with a bracket or a brace needs quotes.";
        return Err(Remark::new("a key must be plain text").hint(hint).at(&place));
    };
    if key.starts_with(is_odd_space) {
        return Err(odd_space().at(&place));
    }
    let path = if parent.is_empty() { key.clone() } else { format!("{parent}.{key}") };
    // Every node holds its path, so a long key above a long list would multiply the file's size.
    if path.len() > YAML_PATH_BYTES_MAX {
        let message =
            format!("a key, with those above it, is longer than {YAML_PATH_BYTES_MAX} bytes");
        return Err(Remark::new(message).hint("Shorten it.").at(&place));
    }
    let node = Node { line: place.line, ..build(value, path, text, warnings)? };
    Ok(Entry { key: key.clone(), key_span: place.span, node })
}

fn merge(entries: Vec<Entry>, warnings: &mut Vec<Remark>) -> Vec<Entry> {
    let mut merged: Vec<Entry> = Vec::new();
    let mut positions = HashMap::new();
    for mut later in entries {
        let position = *positions.entry(later.key.clone()).or_insert(merged.len());
        let Some(earlier) = merged.get_mut(position) else {
            merged.push(later);
            continue;
        };
        match (&mut earlier.node.value, &mut later.node.value) {
            (_, Value::Null(_)) => {}
            (Value::Null(_), _) => *earlier = later,
            (Value::Map(first), Value::Map(second)) => {
                first.append(second);
                *first = merge(std::mem::take(first), warnings);
            }
            _ => {
                let message = format!("also set on line {}; this one counts", earlier.node.line);
                warnings.push(Remark::new(message).at(&later.node));
                *earlier = later;
            }
        }
    }
    merged
}

fn span(location: Location) -> Range<usize> {
    let start = location.span().byte_offset().unwrap_or(0) as usize;
    start..start + location.span().byte_len().unwrap_or(0) as usize
}

enum Parsed {
    Null,
    /// What the parser took for a number or a boolean. Its spelling is read from the text.
    Resolved,
    Text(String),
    List(Vec<Spanned<Parsed>>),
    Map(Vec<(Spanned<Parsed>, Spanned<Parsed>)>),
}

impl<'de> Deserialize<'de> for Parsed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Anything)
    }
}

struct Anything;

macro_rules! resolved {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: de::Error>(self, _: $type) -> Result<Parsed, E> {
            Ok(Parsed::Resolved)
        }
    )*};
}

impl<'de> Visitor<'de> for Anything {
    type Value = Parsed;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, a list or keys")
    }

    resolved!(visit_bool: bool, visit_f64: f64, visit_i64: i64, visit_u64: u64);
    resolved!(visit_i128: i128, visit_u128: u128);

    fn visit_unit<E: de::Error>(self) -> Result<Parsed, E> {
        Ok(Parsed::Null)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Parsed, E> {
        Ok(Parsed::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Parsed, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.collect::<Result<_, _>>().map(Parsed::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Parsed, A::Error> {
        let pairs = std::iter::from_fn(|| map.next_entry().transpose());
        pairs.collect::<Result<_, _>>().map(Parsed::Map)
    }
}
