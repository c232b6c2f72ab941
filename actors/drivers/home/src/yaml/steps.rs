//! A script's steps, from JSON objects, a JSON array or a YAML list.

use std::path::Path;

use muster_events::Problem;
use muster_events::script::Line;
use serde_json::Value as Json;

use super::{Document, Entry, Node, Remark, Value};

/// These hold text, even where it looks like a number: `argv: [sleep, 5]`.
const TEXT_KEYS: &str =
    "argv base evidence label message model name note prompt reason session tags text workspace";

/// `file` is only the name for errors. Blank lines and comments are skipped.
pub fn script_lines(file: &Path, text: &str) -> Result<Vec<Line>, Problem> {
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    let is_comment = |line: &str| ["#", "//"].iter().any(|mark| line.trim().starts_with(mark));
    let lines = text.lines().map(|line| if is_comment(line) { "" } else { line.trim_end() });
    let json = lines.collect::<Vec<_>>().join("\n");
    match json.trim_start().chars().next() {
        Some('{') => objects(file, &json),
        Some('[') => list(file, &json),
        _ => list(file, text),
    }
}

/// One on each line, or spread over several as `jq` prints them.
fn objects(file: &Path, mut json: &str) -> Result<Vec<Line>, Problem> {
    let (mut lines, mut number) = (Vec::new(), 1);
    loop {
        let blank = json.len() - json.trim_start().len();
        number += json[..blank].matches('\n').count();
        json = &json[blank..];
        let mut steps = serde_json::Deserializer::from_str(json).into_iter();
        let step = steps.next().transpose().map_err(|error| {
            let message = error.to_string();
            let what = message.rsplit_once(" at line ").map_or(&*message, |(what, _)| what);
            let place = match error.line() {
                0 | 1 => String::new(),
                line => format!("line {}, ", number + line - 1),
            };
            Remark::new(format!("{what} at {place}column {}", error.column()))
                .hint("Write each step as one JSON object, with no comma after it.")
                .on_line(number)
                .problem(file)
        })?;
        let Some(step) = step else { return Ok(lines) };
        lines.push(Line { number, step });
        let (written, rest) = json.split_at(steps.byte_offset());
        (number, json) = (number + written.matches('\n').count(), rest);
    }
}

fn list(file: &Path, text: &str) -> Result<Vec<Line>, Problem> {
    // The tree knows the lines and explains bad YAML, but its scalars are all text.
    let document = Document::parse(file, text)?;
    let wrong = |message: String| {
        document.problem(&document.root, Remark::new(message).hint("Begin each step with \"- \"."))
    };
    let items = match &document.root.value {
        Value::List(items) => items,
        Value::Null(_) => return Ok(Vec::new()),
        _ => return Err(wrong("a script is a list of steps".to_owned())),
    };
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    let steps: Vec<Json> = serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| wrong(error.to_string()))?;
    let line = |(item, mut step): (&Node, _)| {
        keep_spelling(&mut step, item, "");
        Line { number: item.line, step }
    };
    Ok(items.iter().zip(steps).map(line).collect())
}

fn keep_spelling(value: &mut Json, node: &Node, key: &str) {
    match (value, &node.value) {
        (Json::Object(fields), _) => {
            for Entry { key, node, .. } in node.entries() {
                fields.get_mut(key).into_iter().for_each(|it| keep_spelling(it, node, key));
            }
        }
        (Json::Array(items), Value::List(nodes)) => {
            items.iter_mut().zip(nodes).for_each(|(item, node)| keep_spelling(item, node, key));
        }
        (value @ (Json::Number(_) | Json::Bool(_)), Value::Text(spelling))
            if TEXT_KEYS.split(' ').any(|known| known == key) =>
        {
            *value = spelling.as_str().into();
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> Result<Vec<(usize, serde_json::Value)>, String> {
        let lines = script_lines(Path::new("s"), text).map_err(|problem| problem.message)?;
        Ok(lines.into_iter().map(|line| (line.number, line.step)).collect())
    }

    #[test]
    fn each_form_gives_the_same_steps_with_their_lines() {
        let expected = Ok(vec![(2, json!({"text": "no"})), (4, json!({"jobs": 2}))]);
        assert_eq!(read("# note\r\n{\"text\": \"no\"}\r\n\r\n {\"jobs\": 2}"), expected);
        assert_eq!(read("# note\n- text: no\n\n- jobs: 2\n"), expected);
        assert_eq!(read("[\n{\"text\": \"no\"},\n\n{\"jobs\": 2}]"), expected);
        assert_eq!(read("// note\n{\"text\":\n \"no\"}\n{\n  \"jobs\": 2\n}\n"), expected);
        assert_eq!(read("// note\n[{\"text\": \"no\"},\n\n{\"jobs\": 2}]"), expected);
        assert_eq!(read("\n# only a note\n"), Ok(Vec::new()));
    }

    #[test]
    fn text_that_looks_like_a_number_stays_as_written() {
        let step = json!({"run": {"argv": ["sleep", "3.10", "true"]}, "name": "42", "count": 1});
        let text = "- {run: {argv: [sleep, 3.10, true]}, name: 42, count: 1}";
        assert_eq!(read(text), Ok(vec![(1, step)]));
    }

    #[test]
    fn a_bad_line_is_named() {
        assert_eq!(read("{}\n{\"a\": }").unwrap_err(), "s:2: expected value at column 7");
        let unclosed = "s:2: expected `,` or `}` at line 3, column 1";
        assert_eq!(read("{}\n{\"a\": 1\n{}").unwrap_err(), unclosed);
        assert_eq!(read("type: x").unwrap_err(), "s:1: a script is a list of steps");
    }
}
