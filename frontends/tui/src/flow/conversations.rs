//! Every agent's conversations: their list, one's transcript, and the links that one saw.

use std::sync::Arc;

use muster_events::{Command, Problem, Timestamp, WorkspaceState, age};
use muster_github::Link;
use muster_transcripts::{Conversation, Entry};

use super::Choice;
use crate::effect::{Call, Effect};
use crate::overlay::{Confirm, Item, Overlay, Pager, Picker};
use crate::status;
use crate::update::Turn;

const TITLE: &str = "Conversations";

/// What needs the agents' files.
#[derive(Debug, PartialEq)]
pub enum Query {
    List,
    Transcript(Arc<Conversation>),
    /// Whether an agent is still carrying it on, before this command resumes it.
    Use(Arc<Conversation>, Box<Command>),
    /// With the View, for the titles that the inbox has.
    Links(muster_events::SessionId, Box<muster_events::View>),
}

#[derive(Debug)]
pub enum Finding {
    Begun,
    /// One agent's, and how many agents are still being read.
    Listed {
        agent: &'static str,
        conversations: Vec<Arc<Conversation>>,
        left: usize,
        now: Timestamp,
    },
    Transcript(Arc<Conversation>, Vec<Entry>),
    /// The sign that the conversation is in use, if any, and the command that resumes it.
    Use(Option<String>, Box<Command>),
    Links(Vec<Link>),
}

pub fn ask(turn: &mut Turn, query: Query) {
    turn.emit(Effect::Call(Call::Conversations(query)));
}

pub fn links(turn: &mut Turn) -> Result<(), Problem> {
    let session = turn.session()?.id;
    turn.say_briefly("Looking for links…");
    ask(turn, Query::Links(session, Box::new(turn.view.clone())));
    Ok(())
}

/// The clipboard works over SSH too, where no browser does.
pub fn open_link(turn: &mut Turn, url: String) {
    turn.emit(Effect::Clipboard(url.clone()));
    turn.emit(Effect::Call(Call::Browse(url)));
}

pub fn found(turn: &mut Turn, finding: Finding) {
    match finding {
        Finding::Begun => turn.open(Overlay::Picker(Picker::new(TITLE, "Reading…", Vec::new()))),
        Finding::Listed { agent, conversations, left, now } => {
            let items = conversations.into_iter().map(|it| item(turn, it, now)).collect();
            listed(turn, agent, items, left);
        }
        Finding::Transcript(conversation, entries) => {
            let resume = Choice::Resume(conversation.clone());
            turn.open(Overlay::Pager(Pager::transcript(&conversation, &entries, resume)));
        }
        Finding::Use(None, command) => Choice::Start(*command).follow(turn),
        Finding::Use(Some(sign), command) => {
            let question = format!("The conversation may be going on elsewhere: {sign}.");
            let detail = "Two agents on it would mix their turns. Resume it all the same?";
            turn.open(Overlay::Confirm(Confirm::new(question, detail, Choice::Start(*command))));
        }
        Finding::Links(links) => {
            let items = links.into_iter().map(|Link { url, task, title, state }| {
                let label = task.zip(title).map(|(task, title)| format!("{task} {title}"));
                let state = state.map(|state| state.name()).unwrap_or_default();
                let item =
                    Item::new(label.unwrap_or(url.clone()), state, Choice::Link(url.clone()));
                Item { preview: url, ..item }
            });
            turn.open(Overlay::Picker(Picker::new(
                "Links",
                "No URL has come up here.",
                items.collect(),
            )));
        }
    }
}

fn listed(turn: &mut Turn, agent: &str, new: Vec<Item>, left: usize) {
    let picker = turn.ui.overlays.iter_mut().find_map(|overlay| match overlay {
        Overlay::Picker(picker) if picker.title.starts_with(TITLE) => Some(picker),
        _ => None,
    });
    let Some(picker) = picker else { return };
    let conversation = |item: &Item| match &item.choice {
        Choice::Transcript(it) => Some(it.clone()),
        _ => None,
    };
    picker.revise(|items| {
        items.retain(|item| conversation(item).is_some_and(|it| it.root.agent != agent));
        items.extend(new);
        items.sort_by_key(|item| std::cmp::Reverse(conversation(item).map(|it| it.updated)));
    });
    picker.title = match left {
        0 => TITLE.to_owned(),
        _ => format!("{TITLE} · reading {}…", status::count(left, "more agent")),
    };
    if left == 0 {
        picker.empty = "No agent has had a conversation on this machine.";
    }
}

fn item(turn: &Turn, it: Arc<Conversation>, now: Timestamp) -> Item {
    let mut sessions = turn.view.sessions.values();
    let session = sessions.find(|session| session.conversation.as_ref() == Some(&it.id));
    let owner = session.map(|session| format!("{} · ", session.id)).unwrap_or_default();
    // A session has the same word here as in the sidebar.
    let activity = session.map_or(it.activity(now).name(), status::word);
    let age = age(now.since(it.updated));
    let folder = it.cwd.as_ref().map(|cwd| turn.ui.context.short_path(cwd)).unwrap_or_default();
    let spend = it.spend();
    let facts = [
        it.model.clone(),
        Some(status::count((it.prompts + it.answers) as usize, "message")),
        Some(status::count(spend.tokens.total() as usize, "token")),
        spend.cost_usd.map(|usd| format!("${usd:.2}")),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    Item {
        label: if it.title.is_empty() { it.id.clone() } else { it.title.clone() },
        detail: format!(" {owner}{} · {activity} · {age}", it.root.name()),
        preview: format!("{}\n{folder}\n{facts}\n{}", it.title, it.id),
        keywords: it
            .cwd
            .as_ref()
            .and_then(|cwd| Some(cwd.file_name()?.to_str()?.to_owned()))
            .unwrap_or_default(),
        choice: Choice::Transcript(it),
    }
}

pub fn resume(turn: &mut Turn, it: Arc<Conversation>) -> Result<(), Problem> {
    let mut live = turn.view.sessions.values().filter(|session| session.is_live());
    let running = live.find(|session| session.conversation.as_ref() == Some(&it.id));
    let mut closed = turn.view.workspaces.values().filter(|it| it.state != WorkspaceState::Live);
    let choice = match (running, closed.find(|workspace| workspace.conversations.contains(&it.id)))
    {
        (Some(session), _) => Choice::Session(session.id),
        (None, Some(closed)) => {
            Choice::Start(Command::Resume { workspace: closed.workspace.clone(), no_agent: false })
        }
        (None, None) => {
            let command = Box::new(it.as_session(None)?);
            turn.ui.overlays.clear();
            turn.say("Looking whether the conversation is in use…");
            ask(turn, Query::Use(it, command));
            return Ok(());
        }
    };
    turn.ui.overlays.clear();
    choice.follow(turn);
    Ok(())
}
