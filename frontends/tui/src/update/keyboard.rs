//! Routes what the user types: to an overlay, to a chord, or to the focused terminal.

use std::time::Duration;

use muster_events::limits::TYPED_AHEAD_MAX;
use muster_events::{AgentState, Problem};
use muster_terminal::host::{Leader, Led};
use muster_terminal::input::{Input, Key, KeyCode, Modifiers};

use super::{Shows, Turn, mouse, perform, settle};
use crate::effect::Effect;
use crate::keys::{Action, Chord, Lookup, Scope};
use crate::overlay;
use crate::query::edit_line;
use crate::state::{Arrival, Entry, Tone};

/// Keys wait no longer than this for a session that the daemon has not yet named.
const ARRIVAL_WAIT: Duration = Duration::from_secs(10);

pub(super) fn input(turn: &mut Turn, input: Input) -> Shows {
    if let Input::Focus(is_here) = input {
        turn.ui.keyboard.is_elsewhere = !is_here;
        return Shows::Changed;
    }
    turn.ui.absence.is_busy |= input.is_deliberate();
    turn.ui.keyboard.is_waiting &= !input.is_deliberate();
    if let Some(arrival) = &mut turn.ui.keyboard.arrival {
        if input.is_deliberate() && arrival.held.len() < TYPED_AHEAD_MAX {
            arrival.held.push(input);
        }
        return Shows::Same;
    }
    if let Input::Mouse(report) = input {
        return mouse::report(turn, report);
    }
    let ui = &mut *turn.ui;
    let is_in_terminal = ui.focus == Scope::Terminal && ui.replay.is_none();
    if is_in_terminal && ui.overlays.is_empty() && ui.keyboard.pending.is_none() {
        return in_terminal(turn, input);
    }
    let had_error = ui.messages.shown().is_some_and(|message| message.tone == Tone::Error);
    ui.messages.dismiss();
    match (input, ui.keyboard.pending.take()) {
        (Input::Key(Key::ESC), None) if had_error && crate::inbox::has_keys(ui) => {}
        (Input::Key(key), pending) if crate::inbox::has_keys(ui) => {
            press(turn, pending.unwrap_or(Chord::start(Scope::Sidebar)), key);
        }
        (input, _) if !ui.overlays.is_empty() => overlay::input(turn, &input),
        (input, _) if ui.sidebar.is_searching => search(turn, &input),
        // It was meant for the error, and should not also clear a selection.
        (Input::Key(Key::ESC), None) if had_error => {}
        (Input::Key(key), pending) => {
            press(turn, pending.unwrap_or(Chord::start(Scope::Sidebar)), key)
        }
        _ => {}
    }
    Shows::Changed
}

pub(super) fn tick(turn: &mut Turn) {
    let now = turn.now;
    if let Some(bracket) = turn.ui.keyboard.leader.expire(now) {
        pass(turn, bracket);
    }
    if turn.ui.messages.deadline().is_some() {
        turn.ui.messages.dismiss_if_read(now);
    }
    if turn.ui.keyboard.arrival.take_if(|arrival| now >= arrival.until).is_some() {
        turn.say("The daemon is slow to answer. The session will show in the sidebar.");
    }
    overlay::tick(turn);
}

pub(super) fn hold(turn: &mut Turn) {
    let until = turn.now + ARRIVAL_WAIT;
    turn.ui.keyboard.arrival = Some(Arrival { answer: None, held: Vec::new(), until });
}

/// Goes to the session that was asked for once the View has it, and plays the keys that waited.
pub(super) fn release_held(turn: &mut Turn) {
    let view = turn.view;
    let has_come = |arrival: &mut Arrival| {
        arrival.answer.as_ref().is_some_and(|answer| answer.seq.is_none_or(|seq| seq <= view.seq))
    };
    let Some(Arrival { answer: Some(answer), held, .. }) =
        turn.ui.keyboard.arrival.take_if(has_come)
    else {
        return;
    };
    crate::inbox::close(turn.ui);
    match (answer.session.map(|id| view.sessions.get(&id)), answer.workspace) {
        (Some(Some(session)), _) => {
            turn.ui.show_session(session);
            turn.ui.focus = Scope::Terminal;
        }
        // It has closed already, and its keys are no commands.
        (Some(None), _) => return,
        (None, Some(workspace)) => turn.ui.sidebar.cursor = Some(Entry::Workspace(workspace)),
        (None, None) => {}
    }
    settle(turn);
    for each in held {
        if input(turn, each) == Shows::Changed {
            settle(turn);
        }
    }
}

fn in_terminal(turn: &mut Turn, input: Input) -> Shows {
    let was_armed = turn.ui.keyboard.leader.is_armed();
    let mut shows = Shows::Same;
    for led in turn.ui.keyboard.leader.feed(input, turn.now) {
        shows = shows.max(match led {
            Led::Pass(input) => pass(turn, input),
            Led::Command(key) => {
                turn.ui.messages.dismiss();
                press(turn, Chord::start(Scope::Terminal), key);
                Shows::Changed
            }
        });
    }
    if was_armed == turn.ui.keyboard.leader.is_armed() { shows } else { Shows::Changed }
}

fn press(turn: &mut Turn, mut chord: Chord, key: Key) {
    let is_in_menu = chord.scope == Scope::Terminal || !chord.keys.is_empty();
    chord.keys.push(key);
    let page = std::mem::take(&mut turn.ui.keyboard.menu_page);
    match turn.ui.keymap().lookup(&chord) {
        Lookup::Unbound if key == Key::plain(KeyCode::PageDown) && is_in_menu => {
            chord.keys.pop();
            (turn.ui.keyboard.pending, turn.ui.keyboard.menu_page) = (Some(chord), page + 1);
        }
        Lookup::Action(action) => perform(turn, &action),
        Lookup::Prefix => turn.ui.keyboard.pending = Some(chord),
        // Brackets are common in code, and what is no command was meant for the program.
        Lookup::Unbound if chord.scope == Scope::Terminal && key != Key::ESC => {
            let rest = chord.keys[1..].iter().copied().map(Input::Key);
            for input in Leader::literal(chord.keys[0]).into_iter().chain(rest) {
                pass(turn, input);
            }
        }
        Lookup::Unbound => {}
    }
}

/// Hands an input to the focused pane.
fn pass(turn: &mut Turn, input: Input) -> Shows {
    let Some(session) = turn.ui.typing_to(turn.view) else { return Shows::Same };
    let mut shows = Shows::Same;
    if turn.ui.copy.is_some() {
        turn.ui.messages.dismiss();
        if crate::copy::takes(turn, &input) {
            return Shows::Changed;
        }
        shows = Shows::Changed;
    }
    if !session.is_live() {
        let (restart, close) =
            (turn.key_for(&Action::Restart), turn.key_for(&Action::CloseSession));
        let problem = Problem::new(format!("Session {} has ended", session.id));
        turn.complain(problem.hint(format!("{restart} restarts it, and {close} closes it.")));
        return Shows::Changed;
    }
    if session.state == AgentState::Limited && is_continue_key(turn, &input) {
        perform(turn, &Action::Continue);
        return Shows::Changed;
    }
    turn.emit(Effect::Type(session.id, input));
    if turn.ui.messages.dismiss_if_read(turn.now) { Shows::Changed } else { shows }
}

/// The sidebar's key for it also works in a limited agent's terminal, unless it types a character.
fn is_continue_key(turn: &Turn, input: &Input) -> bool {
    let Input::Key(key) = *input else { return false };
    let chord = Chord { scope: Scope::Sidebar, keys: vec![key] };
    key.modifiers.contains(Modifiers::CTRL)
        && turn.ui.context.keymap.lookup(&chord) == Lookup::Action(Action::Continue)
}

fn search(turn: &mut Turn, input: &Input) {
    let sidebar = &mut turn.ui.sidebar;
    match input {
        Input::Key(Key::ENTER) => sidebar.is_searching = false,
        Input::Key(key) if overlay::is_cancel(*key) => {
            sidebar.is_searching = false;
            sidebar.search.clear();
        }
        Input::Key(Key { code: KeyCode::Down, .. }) => sidebar.step(turn.view, 1),
        Input::Key(Key { code: KeyCode::Up, .. }) => sidebar.step(turn.view, -1),
        input => {
            edit_line(&mut sidebar.search, input);
            sidebar.narrow(turn.view);
        }
    }
}
