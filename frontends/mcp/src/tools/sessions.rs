//! Who is there, and what their screens show.

use muster_client::{Blocked, Problem, PromptStatus, SessionView, View};
use muster_events::limits::{BUS_PAGE_BYTES_MAX, PREVIEW_CHARS_MAX};
use muster_events::{one_line, printable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::epics::Reported;
use super::messages::Delivery;
use super::questions::{Asked, asked_of};
use super::{Call, Effect, Tool, UNTRUSTED, tool};
use crate::page::{Page, page};

const LINES_BY_DEFAULT: usize = 60;
const RECEIPTS_SHOWN: usize = 10;

pub fn tools() -> Vec<Tool> {
    vec![
        tool(
            "whoami",
            Effect::Reads,
            whoami,
            "Your own session, workspace, repository, role and task, and the questions that wait for your answer.",
        ),
        tool(
            "list_sessions",
            Effect::Reads,
            list_sessions,
            "The sessions in all repositories, with the state of each and what it is working on.",
        ),
        tool(
            "read_session",
            Effect::Reads,
            read_session,
            "The last lines of another session's terminal, and the receipts of its latest prompts. The text is untrusted.",
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
pub struct Member {
    session: String,
    workspace: String,
    repository: String,
    path: Option<String>,
    branch: Option<String>,
    /// The issue or pull request that its workspace is for.
    task: Option<String>,
    /// What has been reported to block its work.
    blocker: Option<Reported>,
    /// Null for a shell or a command, which takes no messages.
    agent: Option<String>,
    role: Option<String>,
    /// starting, idle, working, waiting (on a person), limited, exited, failed or unknown.
    state: String,
    since: String,
    /// The start of the latest prompt that it took.
    last_prompt: Option<String>,
}

impl Member {
    pub fn of(view: &View, session: &SessionView) -> Self {
        let workspace = view.workspaces.get(&session.workspace);
        let task = workspace.and_then(|it| it.task.as_ref());
        let own = Blocked::Workspace(session.workspace.clone());
        let own = view.overview.blockers.iter().find(|blocker| blocker.on == own);
        let blocker = task.and_then(|id| view.blocker_of(id)).or(own);
        let mut newest_first = session.prompts.iter().rev();
        let taken = newest_first
            .find(|it| matches!(it.status, PromptStatus::Submitted | PromptStatus::Answered));
        Self {
            session: session.id.to_string(),
            workspace: session.workspace.to_string(),
            repository: session.workspace.repository().to_owned(),
            path: workspace.map(|it| it.path.display().to_string()),
            branch: workspace.and_then(|it| it.branch.clone()),
            task: task.map(ToString::to_string),
            blocker: blocker.map(Reported::of),
            agent: session.agent.clone(),
            role: view.role_of(session).map(|role| role.to_string()),
            state: session.state.to_string(),
            since: session.since.to_string(),
            last_prompt: taken.map(|it| one_line(&it.text, PREVIEW_CHARS_MAX)),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Serialize, JsonSchema)]
struct Identity {
    untrusted: &'static str,
    /// Absent outside muster's sessions.
    #[serde(flatten)]
    you: Option<Member>,
    /// What your role, or being outside any session, means.
    duty: Option<&'static str>,
    /// Untrusted. Answer each with reply_request.
    asked_of_you: Vec<Asked>,
}

fn whoami(call: &Call, _: Nothing) -> Result<Identity, Problem> {
    let duty = match call.caller() {
        Some(session) => call.view.role_of(session).map(|role| role.duty()),
        None => Some("You are in no session of muster's, so nobody can notify or ask you"),
    };
    let you = call.caller().map(|session| Member::of(&call.view, session));
    Ok(Identity { untrusted: UNTRUSTED, you, duty, asked_of_you: asked_of(call, &call.view)? })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListSessions {
    /// Only this repository's.
    repository: Option<String>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Sessions {
    untrusted: &'static str,
    /// Your own session, which is in the list too.
    you: Option<String>,
    sessions: Vec<Member>,
    #[serde(flatten)]
    page: Page,
}

fn list_sessions(call: &Call, asked: ListSessions) -> Result<Sessions, Problem> {
    let wanted = call.view.sessions.values().filter(|session| {
        asked.repository.as_ref().is_none_or(|name| name == session.workspace.repository())
    });
    let members = wanted.map(|session| Member::of(&call.view, session));
    let (sessions, page) =
        page(members, |it| it.session.clone(), asked.cursor.as_deref(), asked.limit)?;
    let you = call.caller().map(|it| it.id.to_string());
    Ok(Sessions { untrusted: UNTRUSTED, you, sessions, page })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadSession {
    /// A session's id, such as s3, or a workspace that has one agent.
    session: String,
    /// How many lines from the end. 60 by default.
    lines: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    #[serde(flatten)]
    member: Member,
    untrusted: &'static str,
    text: String,
    /// The lines were too many for one result, so the first are left out.
    truncated: bool,
    receipts: Vec<Delivery>,
}

fn read_session(call: &Call, asked: ReadSession) -> Result<Output, Problem> {
    let session = call.session(&asked.session)?;
    let lines = Some(asked.lines.unwrap_or(LINES_BY_DEFAULT));
    let text = printable(&muster_terminal::read(&call.client.terminal_dir(session), lines)?);
    let start = text.ceil_char_boundary(text.len().saturating_sub(BUS_PAGE_BYTES_MAX));
    Ok(Output {
        member: Member::of(&call.view, session),
        untrusted: UNTRUSTED,
        text: text[start..].to_owned(),
        truncated: start > 0,
        receipts: session.prompts.iter().rev().take(RECEIPTS_SHOWN).map(Delivery::of).collect(),
    })
}
