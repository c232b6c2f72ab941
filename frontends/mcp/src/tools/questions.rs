//! Questions. No call waits while its caller has one to answer, so none can deadlock.

use std::time::Duration;

use muster_client::{Command, Problem, Question, QuestionId, QuestionStatus, View};
use muster_events::limits::BUS_WAIT_MAX;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::messages::{Delivery, receipt};
use super::{Call, Effect, Tool, UNTRUSTED, tool, word};
use crate::page::page;

/// An answer that is decided at the last moment of a wait is still being written to the log.
const LOGGING_WAIT: Duration = Duration::from_secs(1);

pub fn tools() -> Vec<Tool> {
    vec![
        tool(
            "ask_session",
            Effect::Writes,
            ask_session,
            "Ask another agent a question, and wait for its answer. If the result is `pending`, the outcome will come to you as a message, or sooner from poll_request. The wait ends early when someone has a question for you.",
        ),
        tool(
            "reply_request",
            Effect::Writes,
            reply_request,
            "Answer a question that another agent has asked you. Nothing else reaches the asker.",
        ),
        tool(
            "poll_request",
            Effect::Reads,
            poll_request,
            "See how a question from ask_session stands, and get its answer. It can wait for one.",
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
pub struct Asked {
    request: String,
    from: Option<String>,
    text: String,
    deadline: String,
}

/// The oldest of the questions that wait for the caller's answer.
pub fn asked_of(call: &Call, view: &View) -> Result<Vec<Asked>, Problem> {
    let asked = owed(call, view).map(|question| Asked {
        request: question.question.to_string(),
        from: question.from.map(|id| id.to_string()),
        text: question.text.to_string(),
        deadline: question.deadline.to_string(),
    });
    Ok(page(asked, |it| it.request.clone(), None, None)?.0)
}

fn owed<'a>(call: &Call, view: &'a View) -> impl Iterator<Item = &'a Question> + use<'a> {
    let caller = call.caller().map(|session| session.id);
    view.questions.values().filter(move |it| it.is_pending() && Some(it.to) == caller)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AskSession {
    /// A session's id, such as s3, or a workspace that has one agent.
    session: String,
    /// The question, up to 16 KiB.
    text: String,
    /// How long this call waits: 0 to 45, which is the default.
    wait_seconds: Option<u64>,
    /// How long the other agent has to answer. 900 by default.
    timeout_seconds: Option<u64>,
    /// Any word of yours. Calling again with the same one asks nothing twice.
    key: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Standing {
    request: String,
    session: String,
    /// pending, answered, timed_out or failed.
    status: String,
    untrusted: &'static str,
    answer: Option<String>,
    /// Why it failed.
    reason: Option<String>,
    deadline: String,
    /// How far a question with no answer got.
    delivery: Option<Delivery>,
    /// Questions that wait for your own answer.
    asked_of_you: Vec<Asked>,
    /// What to do now.
    next: Option<&'static str>,
}

fn ask_session(call: &Call, asked: AskSession) -> Result<Standing, Problem> {
    let wait = asked.wait_seconds.map_or(BUS_WAIT_MAX, wait_of);
    let question = Command::Ask {
        session: call.session(&asked.session)?.id,
        text: asked.text.into(),
        timeout_seconds: asked.timeout_seconds,
        wait_seconds: wait.as_secs(),
    };
    let id = QuestionId(call.once("ask", asked.key, question)?.seq.unwrap_or_default());
    standing(call, id, if wait.is_zero() { wait } else { wait + LOGGING_WAIT })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PollRequest {
    /// The question's id, such as q41.
    request: String,
    /// How long to wait for it to end: 0, which is the default, to 45.
    wait_seconds: Option<u64>,
}

fn poll_request(call: &Call, asked: PollRequest) -> Result<Standing, Problem> {
    standing(call, asked.request.parse()?, wait_of(asked.wait_seconds.unwrap_or_default()))
}

fn wait_of(seconds: u64) -> Duration {
    Duration::from_secs(seconds).min(BUS_WAIT_MAX)
}

fn standing(call: &Call, id: QuestionId, wait: Duration) -> Result<Standing, Problem> {
    let is_unsent = |view: &View, session, prompt| {
        receipt(view, session, prompt).is_some_and(|it| it.status.is_unsent())
    };
    // An older question that was delivered may be the very reason for this one.
    let view = call.view_when(wait, |view| {
        !view.questions.get(&id).is_some_and(Question::is_pending)
            || owed(call, view).any(|it| it.question > id || is_unsent(view, it.to, it.prompt))
    })?;
    let question = view.questions.get(&id).ok_or_else(|| {
        Problem::new(format!("There is no question {id}, or it ended long ago")).hint(format!(
            "Use the id that ask_session gave. `muster why {}` shows an old one.",
            id.0
        ))
    })?;
    // The asker is reading the outcome now, and need not be told again.
    if let Some((asker, prompt)) = question.from.zip(question.outcome_prompt)
        && question.from == call.client.own_session()
        && is_unsent(&view, asker, prompt)
    {
        let _ = call.client.command(Command::Cancel { prompt });
    }
    let asked_of_you = asked_of(call, &view)?;
    let next = match question.status {
        _ if !asked_of_you.is_empty() => {
            Some("Answer asked_of_you with reply_request: its asker may be waiting for you.")
        }
        QuestionStatus::Pending => Some("Carry on, or wait with poll_request. Do not ask again."),
        QuestionStatus::TimedOut => Some("read_session shows what that agent did instead."),
        QuestionStatus::Failed => Some("list_sessions shows who else could answer."),
        QuestionStatus::Answered => None,
    };
    Ok(Standing {
        request: id.to_string(),
        session: question.to.to_string(),
        status: word(question.status),
        untrusted: UNTRUSTED,
        answer: question.answer.as_ref().map(ToString::to_string),
        reason: question.reason.clone(),
        deadline: question.deadline.to_string(),
        delivery: match question.answer {
            Some(_) => None,
            None => Delivery::find(call, question.prompt)?,
        },
        asked_of_you,
        next,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReplyRequest {
    /// The question's id, such as q41. It can be left out while only one waits for you.
    request: Option<String>,
    /// Your answer, up to 16 KiB.
    text: String,
}

#[derive(Serialize, JsonSchema)]
struct Replied {
    request: String,
    status: String,
}

fn reply_request(call: &Call, asked: ReplyRequest) -> Result<Replied, Problem> {
    let owed: Vec<_> = owed(call, &call.view).map(|it| it.question).collect();
    let question = match (asked.request, owed.as_slice()) {
        (Some(id), _) => id.parse()?,
        (None, [only]) => *only,
        (None, _) => {
            return Err(Problem::usage(format!("{} questions wait for your answer", owed.len()))
                .hint("Name one in `request`; whoami lists them."));
        }
    };
    call.client.command(Command::Reply { question, text: asked.text.into() })?;
    Ok(Replied { request: question.to_string(), status: word(QuestionStatus::Answered) })
}
