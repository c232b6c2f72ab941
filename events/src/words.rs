//! Records as people read them, the same in every frontend.

use serde_json::Value;

use crate::{Activity, Event, Origin, PublicRecord, Source, one_line};

const VALUE_CHARS_MAX: usize = 80;

impl PublicRecord {
    /// Its workspace and session.
    pub fn subject(&self) -> String {
        let (workspace, session) = (self.workspace.as_ref(), self.session.as_ref());
        let parts = [workspace.map(ToString::to_string), session.map(ToString::to_string)];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Its data on one printable line, as `name=value` words. Works for types of any version.
    pub fn details(&self) -> String {
        let mut words = Vec::new();
        flatten("", &self.data, &mut words);
        words.join(" ")
    }

    /// Who or what set off a chain that begins with this record.
    pub fn first_cause(&self) -> String {
        let from = self.by.map(|session| format!(" in {session}")).unwrap_or_default();
        match self.origin {
            _ if self.cause.is_some() => "a record that has been archived".to_owned(),
            Origin::User if self.kind == "settings.changed" => "a change to your config".to_owned(),
            Origin::User => format!("a key or a command of yours{from}"),
            Origin::Agent => format!("the agent{from}"),
            Origin::Script => "an injected script".to_owned(),
            Origin::Github => "a change on GitHub".to_owned(),
            Origin::Policy => "a policy".to_owned(),
            Origin::System if self.session.is_some() && self.kind != "actor.restarted" => {
                "the session itself, or someone typing in it".to_owned()
            }
            Origin::System => "the daemon".to_owned(),
        }
    }

    /// The whole evidence for a change of state, and where it came from.
    pub fn evidence(&self) -> Option<String> {
        let Some(Event::SessionStateChanged(Activity { source, inferred, evidence, .. })) =
            self.event()
        else {
            return None;
        };
        let source = match source {
            Source::Terminal => "its in-band state report",
            Source::Report => "muster report",
            Source::Hook => "one of its hooks",
            Source::Transcript => "its transcript",
            Source::Screen => "its screen",
            Source::Script => "an injected script",
            Source::Muster => "muster itself",
        };
        let guess = if inferred { ", inferred" } else { "" };
        Some(format!("from {source}{guess}: {}", one_line(&evidence, usize::MAX)))
    }
}

/// Adds `name=value` for each leaf that says something.
fn flatten(name: &str, value: &Value, words: &mut Vec<String>) {
    let text = match value {
        Value::Object(fields) => {
            return fields.iter().for_each(|(name, value)| flatten(name, value, words));
        }
        Value::Null => return,
        Value::Bool(false)
            if matches!(name, "inferred" | "finished" | "close" | "resumes_itself") =>
        {
            return;
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    match one_line(&text, VALUE_CHARS_MAX) {
        text if text.is_empty() || text == "[]" => {}
        text if text.contains(' ') && value.is_string() => words.push(format!("{name}=\"{text}\"")),
        text => words.push(format!("{name}={text}")),
    }
}
