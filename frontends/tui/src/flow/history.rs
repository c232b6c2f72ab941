//! Puts earlier words back into a session's composer. Nothing here ever presses Enter.

use muster_events::{
    AgentState, Problem, PromptKind, Receipt, SessionId, Timestamp, one_line, printable,
};
use muster_terminal::Typed;
use muster_terminal::input::Input;

use super::Choice;
use crate::effect::{Call, Effect};
use crate::keys::{Action, Scope};
use crate::overlay::{Item, Overlay, Picker};
use crate::status;
use crate::update::Turn;

const LABEL_CHARS_MAX: usize = 200;
/// A draft is recognised on the screen by this many of its last characters.
const DRAFT_END_CHARS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recall {
    /// The draft, or else the last prompt.
    Latest,
    All,
}

/// What was typed in a session's terminal, and what was sent to it.
#[derive(Debug)]
pub struct Recalled {
    pub typed: Typed,
    pub receipts: Vec<Receipt>,
}

pub fn recall(turn: &mut Turn, recall: Recall) -> Result<(), Problem> {
    turn.emit(Effect::Call(Call::Recall(turn.session()?.id, recall)));
    Ok(())
}

pub fn recalled(
    turn: &mut Turn,
    session: SessionId,
    Recalled { typed, receipts }: Recalled,
    recall: Recall,
) -> Result<(), Problem> {
    let mut earlier: Vec<(Timestamp, String, String)> = Vec::new();
    earlier.extend(typed.submitted.into_iter().map(|(at, text)| (at, text, "typed".to_owned())));
    let words =
        receipts.into_iter().filter(|it| matches!(it.kind, PromptKind::Own | PromptKind::Relayed));
    // One that is still held will arrive by itself.
    let words = words.filter(|receipt| recall == Recall::All || receipt.hold.is_none());
    earlier.extend(words.map(|it| (it.queued_at, it.text, it.status.to_string())));
    earlier.sort_by_key(|(at, ..)| *at);
    let draft = Some(typed.draft).filter(|draft| !draft.trim().is_empty());
    if recall == Recall::Latest && draft.as_ref().is_some_and(|it| is_at_cursor(turn, session, it))
    {
        turn.say_briefly("The draft is in the composer already");
        return Ok(());
    }
    let draft = draft.map(|text| (text, "draft".to_owned()));
    let mut newest_first =
        draft.into_iter().chain(earlier.into_iter().rev().map(|(_, text, how)| (text, how)));

    if recall == Recall::Latest {
        return match newest_first.next() {
            Some((text, _)) => insert(turn, session, &text),
            None => {
                Err(Problem::new(format!("Session {session} has no draft and no earlier prompt")))
            }
        };
    }
    let items = newest_first.map(|(text, how)| Item {
        preview: text.clone(),
        ..Item::new(one_line(&text, LABEL_CHARS_MAX), how, Choice::Insert(session, text))
    });
    let picker =
        Picker::new("Prompt history", "This session has had no prompt yet.", items.collect());
    turn.open(Overlay::Picker(picker));
    Ok(())
}

pub fn insert(turn: &mut Turn, id: SessionId, text: &str) -> Result<(), Problem> {
    let session = turn.view.session(id)?;
    let name = status::name(session);
    if !session.is_live() {
        return Err(Problem::new(format!("{name} is not running"))
            .hint(format!("{} restarts it.", turn.key_for(&Action::Restart))));
    }
    if session.state == AgentState::Waiting {
        return Err(Problem::new(format!(
            "{name} is asking something, and would take this as the answer"
        ))
        .hint("Answer it first."));
    }
    // Without bracketed paste, each line feed would be an Enter.
    let takes_lines = turn.screens.get(&id).is_some_and(|screen| screen.modes.bracketed_paste);
    let text = if takes_lines { printable(text) } else { one_line(text, usize::MAX) };
    turn.ui.show_session(session);
    turn.ui.focus = Scope::Terminal;
    turn.ui.copy = None;
    turn.emit(Effect::Type(id, Input::Paste(text)));
    Ok(())
}

fn is_at_cursor(turn: &Turn, session: SessionId, draft: &str) -> bool {
    let Some(screen) = turn.screens.get(&session) else { return false };
    let backwards =
        |text: &str| text.chars().rev().filter(|c| !c.is_whitespace()).collect::<Vec<_>>();
    let row = usize::from(screen.cursor.row);
    let near = screen.rows.iter().take(row + 1).skip(row.saturating_sub(1));
    let near = backwards(&near.map(|row| row.text()).collect::<String>());
    let mut end = backwards(draft);
    end.truncate(DRAFT_END_CHARS);
    near.windows(end.len().max(1)).any(|window| window == end)
}
