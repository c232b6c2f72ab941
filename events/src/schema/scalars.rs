//! The schemas of the types that choose their own JSON form.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::{NoteId, PromptId, QuestionId, SessionId, TaskId, Timestamp};

macro_rules! patterned_string {
    ($name:ident, $pattern:literal, $description:literal) => {
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "description": $description, "type": "string", "pattern": $pattern })
            }
        }
    };
}

patterned_string!(SessionId, "^s[0-9]+$", "One process in one terminal: `s3`. It is never reused.");
patterned_string!(
    TaskId,
    "^[^#]+/[^#]+#[0-9]+$",
    "An issue or a pull request: `owner/repo#12`, with `host/` in front anywhere but on github.com."
);
patterned_string!(NoteId, "^n[0-9]+$", "A note, numbered as its record: `n41`.");
patterned_string!(QuestionId, "^q[0-9]+$", "A question, numbered as its record: `q41`.");
patterned_string!(PromptId, "^p[0-9]+$", "One text for one session: `p7`.");
patterned_string!(
    Timestamp,
    "^-?[0-9]{4,6}-[0-9]{2}-[0-9]{2}T",
    "An RFC 3339 time. muster writes UTC with milliseconds: `2026-12-25T09:30:00.120Z`."
);
