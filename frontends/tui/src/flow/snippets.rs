//! Gets from a key to a snippet. The files are read afresh each time, so an edit counts at once.

use std::path::PathBuf;

use muster_events::{Problem, PromptStatus};
use muster_home::{Snippet, Snippets};

use super::send::{self, Recipient, Recipients, Target};
use super::{Draft, Form};
use crate::effect::Effect;
use crate::keys::Action;
use crate::overlay::{Overlay, SnippetPicker};
use crate::update::Turn;

/// Why the snippets are being read.
#[derive(Debug, PartialEq)]
pub enum Wanted {
    Pick(Recipients),
    Next(Recipients),
    /// For the picker that is open.
    Refresh,
}

pub fn broadcast(turn: &mut Turn) -> Result<(), Problem> {
    let recipients = Recipients::selected(turn).ok_or_else(|| {
        Problem::new("No workspace is selected")
            .hint(format!("{} selects a row for the broadcast.", turn.key_for(&Action::Select)))
    })?;
    load(turn, Wanted::Pick(recipients));
    Ok(())
}

pub fn pick(turn: &mut Turn) -> Result<(), Problem> {
    load(turn, Wanted::Pick(Recipients::at_hand(turn)?));
    Ok(())
}

pub fn next(turn: &mut Turn) -> Result<(), Problem> {
    load(turn, Wanted::Next(Recipients::at_hand(turn)?));
    Ok(())
}

pub fn load(turn: &mut Turn, wanted: Wanted) {
    let project: Option<PathBuf> = turn.ui.workspace(turn.view).map(|it| it.path.clone());
    turn.emit(Effect::LoadSnippets(project, wanted));
}

pub fn loaded(turn: &mut Turn, snippets: Snippets, wanted: Wanted) {
    match wanted {
        Wanted::Refresh => {
            if let Some(Overlay::Snippets(picker)) = turn.ui.overlays.last_mut() {
                picker.refresh(snippets);
            }
        }
        Wanted::Pick(recipients) if snippets.iter().next().is_none() => {
            Draft::blank(Form::Prompt { recipients, snippet: None }).edit(turn);
        }
        Wanted::Pick(recipients) => open_picker(turn, snippets, recipients, None),
        Wanted::Next(recipients) => send_next(turn, snippets, recipients),
    }
}

pub fn draft(snippet: &Snippet, recipients: Recipients) -> Draft {
    let form = Form::Prompt { recipients, snippet: Some(snippet.key.clone()) };
    Draft { form, text: snippet.prompt() }
}

fn open_picker(turn: &mut Turn, snippets: Snippets, to: Recipients, only: Option<Vec<String>>) {
    let picker = SnippetPicker::new(snippets, to, only, turn);
    turn.open(Overlay::Snippets(Box::new(picker)));
}

/// Where several can follow, one recipient gets a choice and many get the first. A shell would run
/// the text, so it gets none that the user has not seen in the picker.
fn send_next(turn: &mut Turn, snippets: Snippets, mut recipients: Recipients) {
    if let [only] = &recipients.each[..]
        && let Ok(choices @ [_, others @ ..]) = followers(turn, &snippets, only).as_deref()
        && (!others.is_empty() || matches!(only.target, Target::Shell(_)))
    {
        let keys = choices.iter().map(|snippet| snippet.key.clone()).collect();
        return open_picker(turn, snippets, recipients, Some(keys));
    }
    let mut commands = Vec::new();
    for recipient in &mut recipients.each {
        let Some(session) = recipient.target.session() else { continue };
        let first = followers(turn, &snippets, recipient)
            .and_then(|all| all.first().copied().ok_or("no snippet follows the last"));
        match first {
            Ok(_) if matches!(recipient.target, Target::Shell(_)) => {
                recipient.target = Target::Skipped("a shell would run it");
            }
            Ok(it) => commands.push(send::command(session, &it.prompt(), Some(it.key.clone()))),
            Err(why) => recipient.target = Target::Skipped(why),
        }
    }
    send::dispatch(turn, commands, recipients, None);
}

fn followers<'a>(
    turn: &Turn,
    snippets: &'a Snippets,
    recipient: &Recipient,
) -> Result<Vec<&'a Snippet>, &'static str> {
    let receipts = turn.view.sessions_of(&recipient.workspace).flat_map(|it| &it.prompts);
    let receipts =
        receipts.filter(|it| it.snippet.is_some() && it.status != PromptStatus::Cancelled);
    let latest = receipts.max_by_key(|receipt| receipt.prompt);
    if latest
        .is_some_and(|it| !matches!(it.status, PromptStatus::Submitted | PromptStatus::Answered))
    {
        return Err("the last snippet is not confirmed");
    }
    let workspace = turn.view.workspaces.get(&recipient.workspace);
    let last = workspace.and_then(|it| it.snippets.first()).ok_or("no snippet was sent yet")?;
    let keys = snippets.get(last).map(|snippet| &snippet.next[..]).unwrap_or_default();
    Ok(keys.iter().filter_map(|key| snippets.get(key).ok()).collect())
}
