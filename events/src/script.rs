//! The steps of an injected script, and what each means for the fleet as it stands.
//!
//! A script may send any command, but of events only observations: it cannot claim that muster did
//! something, so no injected fact removes work.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use wildmatch::WildMatch;

use crate::limits::SCRIPT_WAIT;
use crate::protocol::Filter;
use crate::task::injection;
use crate::{
    Activity, AgentState, Command, Event, Observation, Origin, Problem, PromptId, PublicRecord,
    SessionId, Source, Timestamp, View, WorkspaceId, names,
};

const INJECTABLE: [&str; 6] = [
    "session.state_changed",
    "session.limit_hit",
    "session.limit_ended",
    "session.error_reported",
    "session.background_changed",
    "session.model_changed",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// An event or a command, with its names not yet resolved.
    Act(Map<String, Value>),
    /// Until a record matches that is later than the last one waited for.
    Wait { pattern: Pattern, timeout: Duration },
    /// Since the script began, this many records match; or else at least one.
    Expect { pattern: Pattern, count: Option<usize> },
}

/// A record matches if it has everything that is given here.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pattern {
    /// May hold `*` and `?`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub workspace: Option<String>,
    /// An id, or a workspace for any of its sessions.
    pub session: Option<String>,
    pub origin: Option<Origin>,
    pub data: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Command(Command),
    Fact(SessionId, Fact),
    TaskFact(Box<Event>),
}

/// An observation that a script makes up.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    Observed(Observation),
    LimitEnded,
}

/// One step of a script, as it is written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Line {
    /// Its line in the file, for errors.
    pub number: usize,
    pub step: Value,
}

/// What one step would append, if the world did as it was asked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Rehearsed {
    pub line: usize,
    pub records: Vec<PublicRecord>,
}

impl Step {
    pub fn parse(step: &Value) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Wait {
            wait: Pattern,
            timeout_seconds: Option<f64>,
        }
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Expect {
            expect: Pattern,
            count: Option<usize>,
        }
        match step.as_object() {
            Some(fields) if fields.contains_key("type") => Ok(Self::Act(fields.clone())),
            Some(fields) if fields.contains_key("wait") => {
                let Wait { wait, timeout_seconds } = typed(step)?;
                let timeout = timeout_seconds.map_or(Ok(SCRIPT_WAIT), Duration::try_from_secs_f64);
                let timeout =
                    timeout.map_err(|_| wrong("`timeout_seconds` must be a number of seconds"))?;
                Ok(Self::Wait { pattern: wait.checked(&step["wait"])?, timeout })
            }
            Some(fields) if fields.contains_key("expect") => {
                let Expect { expect, count } = typed(step)?;
                Ok(Self::Expect { pattern: expect.checked(&step["expect"])?, count })
            }
            _ => Err(wrong("a step is an object with a `type`, a `wait` or an `expect`")),
        }
    }
}

impl Pattern {
    /// A type or an origin that no record has would be waited for in vain, or counted as absent.
    fn checked(self, written: &Value) -> Result<Self, Problem> {
        if self.origin.is_some_and(|origin| written["origin"] != origin.name()) {
            let origins = Origin::ALL.map(Origin::name).join(", ");
            return Err(wrong(format!("`origin` cannot be {}", written["origin"]))
                .hint(format!("There are: {origins}.")));
        }
        let Some(kind) = &self.kind else { return Ok(self) };
        let (types, wanted) = (event_types(), WildMatch::new(kind));
        if types.iter().any(|known| wanted.matches(known)) {
            return Ok(self);
        }
        let problem = wrong(format!("no event has the type {kind:?}"));
        Err(match names::suggestion(kind, types.iter().map(String::as_str)) {
            Some(hint) => problem.hint(hint),
            None => problem,
        })
    }

    pub fn matches(&self, record: &PublicRecord) -> bool {
        let types = self.kind.iter().cloned().collect();
        Filter { types, origin: self.origin, ..Filter::default() }.passes(record)
            && self.concerns(record.workspace.as_ref(), record.session)
            && self.data.iter().all(|(name, wanted)| contains(&record.data[name], wanted))
    }

    pub(crate) fn concerns(
        &self,
        workspace: Option<&WorkspaceId>,
        session: Option<SessionId>,
    ) -> bool {
        let is_in = |name: &String| workspace.is_some_and(|id| id.is_called(name));
        self.workspace.as_ref().is_none_or(is_in)
            && self
                .session
                .as_ref()
                .is_none_or(|name| session.is_some_and(|id| id.to_string() == *name || is_in(name)))
    }

    /// The step that would make this true, if a script could say so itself.
    pub(crate) fn as_fact(&self) -> Option<Map<String, Value>> {
        let kind = self.kind.as_deref().filter(|kind| INJECTABLE.contains(kind))?;
        let session = self.session.as_ref().or(self.workspace.as_ref())?;
        json!({"type": kind, "session": session, "data": self.data}).as_object().cloned()
    }
}

fn contains(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(fields) => fields.iter().all(|(name, part)| contains(&whole[name], part)),
        _ => whole == part,
    }
}

impl Action {
    /// Names are those of the command line. The prompt `last` is the latest that was queued.
    pub fn resolve(
        step: &Map<String, Value>,
        view: &View,
        last_prompt: PromptId,
    ) -> Result<Self, Problem> {
        if let Some(own) =
            ["seq", "at", "origin", "by", "cause"].iter().find(|own| step.contains_key(**own))
        {
            return Err(
                wrong(format!("`{own}` is for muster to set")).hint("Remove it from the step.")
            );
        }
        let mut fields = step.clone();
        match fields.remove("data") {
            Some(Value::Object(data)) => {
                for (name, value) in data.into_iter().filter(|(_, value)| !value.is_null()) {
                    if fields.get(&name).is_some_and(|outer| !outer.is_null() && *outer != value) {
                        return Err(wrong(format!("`{name}` is given twice, once in `data`")));
                    }
                    fields.insert(name, value);
                }
            }
            None | Some(Value::Null) => {}
            Some(_) => return Err(wrong("`data` must be an object")),
        }
        fields.retain(|_, value| !value.is_null());
        for (name, value) in &mut fields {
            match (name.as_str(), value.as_str()) {
                ("workspace", Some(name)) => *value = json!(view.find_workspace(name)?.workspace),
                ("session" | "from" | "to", Some(name)) => {
                    *value = json!(view.find_session(name)?.id)
                }
                ("task", Some(name)) => *value = json!(view.find_task(name)?.task),
                ("prompt", Some("last")) => *value = json!(last_prompt),
                _ => {}
            }
        }
        match step.get("type").and_then(Value::as_str) {
            Some(kind) if INJECTABLE.contains(&kind) => fact(kind, fields, view),
            Some(kind) if injection::INJECTABLE.contains(&kind) => {
                exactly(&injection::complete(kind, fields, view)?).map(Self::TaskFact)
            }
            Some(kind) => command(kind, fields).map(Self::Command),
            None => Err(wrong("`type` must name an event or a command")),
        }
    }
}

fn command(kind: &str, fields: Map<String, Value>) -> Result<Command, Problem> {
    let commands = variants::<Command>(&json!({"type": ""}));
    if commands.iter().any(|known| known == kind) {
        return exactly(&Value::Object(fields));
    }
    let events = [&INJECTABLE[..], &injection::INJECTABLE].concat();
    let injectable = format!("Commands can be injected, and these events: {}.", events.join(", "));
    if event_types().iter().any(|known| known == kind) {
        return Err(
            wrong(format!("{kind} is muster's own doing, not an observation")).hint(injectable)
        );
    }
    let hint = names::suggestion(kind, commands.iter().map(String::as_str).chain(events));
    Err(wrong(format!("{kind:?} is neither an event nor a command"))
        .hint(hint.unwrap_or(injectable)))
}

fn event_types() -> Vec<String> {
    variants::<Event>(&json!({"": {}}))
}

/// serde tells an enum's names only in refusing another: "unknown variant ``, expected one of `a`".
fn variants<T: DeserializeOwned>(nameless: &Value) -> Vec<String> {
    let refusal = T::deserialize(nameless).err().map(|error| error.to_string());
    refusal.unwrap_or_default().split('`').skip(3).step_by(2).map(str::to_owned).collect()
}

fn fact(kind: &str, mut data: Map<String, Value>, view: &View) -> Result<Action, Problem> {
    data.remove("type");
    let workspace: Option<WorkspaceId> =
        data.remove("workspace").as_ref().map(typed).transpose()?;
    let named: Option<SessionId> = data.remove("session").as_ref().map(typed).transpose()?;
    let session = match (named.and_then(|id| view.sessions.get(&id)), &workspace) {
        (Some(session), Some(workspace)) if session.workspace != *workspace => {
            return Err(wrong(format!(
                "{} is in {}, not in {workspace}",
                session.id, session.workspace
            )));
        }
        (Some(session), _) => session.id,
        (None, Some(workspace)) => view.only_session(workspace)?.id,
        (None, None) => return Err(wrong("it names no `session`")),
    };
    if kind == "session.state_changed" {
        data.entry("inferred").or_insert(false.into());
        data.entry("evidence").or_insert("injected by a script".into());
        data.insert("source".to_owned(), json!(Source::Script));
    }
    if data.get("resets_at").is_some_and(|time| Timestamp::deserialize(time).is_err()) {
        return Err(wrong("`resets_at` must be a time such as \"2026-12-01T10:00:00Z\""));
    }
    let observation = match exactly(&json!({ kind: data }))? {
        Event::SessionStateChanged(Activity { state: AgentState::Limited, .. }) => {
            return Err(
                wrong("a session becomes limited by a limit").hint("Inject session.limit_hit.")
            );
        }
        Event::SessionStateChanged(Activity { state, .. }) if state.has_ended() => {
            return Err(
                wrong("only its process can end a session").hint("Use the command session.stop.")
            );
        }
        Event::SessionStateChanged(activity) => Observation::Activity(activity),
        Event::SessionLimitHit(limit) => Observation::Limit(limit),
        Event::SessionErrorReported { message } => Observation::Error { message },
        Event::SessionBackgroundChanged { jobs } => Observation::Background { jobs },
        Event::SessionModelChanged { model, effort } => Observation::Model { model, effort },
        _ => return Ok(Action::Fact(session, Fact::LimitEnded)),
    };
    Ok(Action::Fact(session, Fact::Observed(observation)))
}

/// The public types forgive what a newer version may add, but in a script that would hide a slip.
/// So everything that was written must come back from the parsed value.
fn exactly<T: Serialize + DeserializeOwned>(written: &Value) -> Result<T, Problem> {
    let parsed: T = typed(written)?;
    let understood = serde_json::to_value(&parsed).map_err(|error| wrong(error.to_string()))?;
    first_slip("", written, &understood).map_or(Ok(parsed), |slip| Err(wrong(slip)))
}

fn first_slip(name: &str, written: &Value, understood: &Value) -> Option<String> {
    match (written, understood) {
        (Value::Object(written), Value::Object(understood)) => {
            written.iter().find_map(|(name, value)| match understood.get(name) {
                Some(understood) => first_slip(name, value, understood),
                None => {
                    let known: Vec<_> = understood.keys().map(String::as_str).collect();
                    Some(format!("unknown field `{name}`; there are: {}", known.join(", ")))
                }
            })
        }
        (Value::Array(written), Value::Array(understood)) if written.len() == understood.len() => {
            written.iter().zip(understood).find_map(|(one, other)| first_slip(name, one, other))
        }
        // A time has many spellings.
        _ if written == understood || name.ends_with("_at") || name == "until" => None,
        _ => Some(format!("`{name}` cannot be {written}")),
    }
}

fn typed<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    T::deserialize(value).map_err(|error| wrong(error.to_string()))
}

pub(crate) fn wrong(message: impl Into<String>) -> Problem {
    Problem::new(message).hint("`muster inject --help` shows each kind of step.")
}
