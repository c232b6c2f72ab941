//! The blackboard and roles, for the person who runs the agents.

use muster_events::bus::{Note, NoteScope, Role};
use muster_events::limits::PREVIEW_CHARS_MAX;
use muster_events::{Command, Problem, Timestamp, View, one_line};
use ratatui::text::{Line, Span};

use super::{Choice, Draft, Form};
use crate::draw::{text, theme};
use crate::effect::Sequel;
use crate::overlay::{BoardRow, Item, Overlay, Picker};
use crate::update::Turn;

pub fn note_rows(view: &View, now: Timestamp) -> Vec<BoardRow> {
    let row = |note: &Note| {
        let tags: String = note.tags.iter().map(|tag| format!("#{tag} ")).collect();
        let from = note.workspace.as_ref().map_or("you".into(), ToString::to_string);
        let remove = Choice::Command(Command::RemoveNote { note: note.note }, None);
        let question = format!("Take note {} off the blackboard?", note.note);
        BoardRow {
            name: note.note.to_string(),
            left: Line::from(vec![
                Span::styled(tags.clone(), theme::FOCUS),
                Span::raw(one_line(&note.text, PREVIEW_CHARS_MAX)),
            ]),
            right: format!("{from} {:>3}", text::age(now.since(note.at))),
            detail: format!(
                "{} from {}, scope {} {tags}\n{}",
                note.note,
                note.session.map_or("you".into(), |_| note.author()),
                note.scope,
                note.text
            ),
            keys: vec![("d", "remove", Choice::Confirm(question, Box::new(remove)))],
        }
    };
    view.notes.values().rev().map(row).collect()
}

pub fn write_note(turn: &mut Turn) {
    Draft::blank(Form::Note(NoteScope::Global)).edit(turn);
}

/// Between everyone and the cursor's workspace.
pub fn next_scope(turn: &Turn, scope: &NoteScope) -> NoteScope {
    match (scope, turn.workspace()) {
        (NoteScope::Global, Ok(it)) => NoteScope::Workspace(it.workspace.clone()),
        _ => NoteScope::Global,
    }
}

/// The words with `#` that it begins with are its tags. An issue's number is none.
pub fn submit_note(turn: &mut Turn, scope: NoteScope, draft: Draft) {
    let (mut rest, mut tags) = (draft.text.trim(), Vec::new());
    while let Some((word, after)) = rest.split_once(char::is_whitespace)
        && word.strip_prefix('#').is_some_and(|tag| tag.starts_with(char::is_alphabetic))
    {
        tags.push(word.to_owned());
        rest = after.trim_start();
    }
    let command = Command::PostNote { text: rest.into(), scope, tags };
    turn.job(vec![command], Sequel::Nothing, Some(draft));
}

pub fn choose_role(turn: &mut Turn) -> Result<(), Problem> {
    let session = turn.session()?;
    let (id, now) = (session.id, turn.view.role_of(session));
    let item = |role: Option<Role>| {
        let name = role.map_or("none", Role::name);
        let said = format!("The role of {id} is {name}");
        let choice = Choice::Command(Command::SetRole { session: id, role }, Some(said));
        Item::new(name, role.map_or("", Role::duty), choice)
    };
    let items = Role::ALL.map(Some).into_iter().chain([None]).map(item).collect();
    let title = format!("Role of {id}, now {}", now.map_or("none", Role::name));
    turn.open(Overlay::Picker(Picker::new(title, "", items)));
    Ok(())
}
