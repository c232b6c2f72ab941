//! A script's steps, from JSON Lines, a JSON array or a YAML list.

use std::path::Path;

use muster_events::Problem;
use muster_events::script::Line;

use super::{Document, Remark, Value};

/// `file` is only the name for errors. Blank lines and `#` comments are skipped.
pub fn script_lines(file: &Path, text: &str) -> Result<Vec<Line>, Problem> {
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    let numbered = (1..).zip(text.lines().map(str::trim));
    let mut written =
        numbered.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).peekable();
    if written.peek().is_some_and(|(_, first)| !first.starts_with('{')) {
        return list(file, text);
    }
    let parse = |(number, line): (usize, &str)| {
        let step = serde_json::from_str(line).map_err(|error| {
            let message = error.to_string().replace(" at line 1 column", " at column");
            Remark::new(message)
                .hint("Write each step as one JSON object on one line.")
                .on_line(number)
                .problem(file)
        })?;
        Ok(Line { number, step })
    };
    written.map(parse).collect()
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
    let steps: Vec<serde_json::Value> = serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| wrong(error.to_string()))?;
    Ok(items.iter().zip(steps).map(|(item, step)| Line { number: item.line, step }).collect())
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
        assert_eq!(read("\n# only a note\n"), Ok(Vec::new()));
    }

    #[test]
    fn a_bad_line_is_named() {
        assert_eq!(read("{}\n{\"a\": }").unwrap_err(), "s:2: expected value at column 7");
        assert_eq!(read("type: x").unwrap_err(), "s:1: a script is a list of steps");
    }
}
