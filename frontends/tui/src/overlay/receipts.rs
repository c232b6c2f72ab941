//! Every recent prompt and how far it has got, live. A held one can be released or cancelled.

use std::cmp::Reverse;

use muster_events::{Command, PromptId, PromptStatus, Receipt, SessionView, View};
use muster_terminal::input::Input;
use ratatui::layout::{Constraint, Layout};
use ratatui::text::{Line, Span};

use super::{Hints, Then};
use crate::draw::{Canvas, Scene, text, theme};
use crate::effect::{Call, Effect};
use crate::flow::Choice;
use crate::keys::Action;
use crate::status;
use crate::update::Turn;

const WIDTH: u16 = 110;

#[derive(Debug)]
pub struct Receipts {
    /// By id, so that a new prompt does not slip under a key meant for another.
    cursor: Option<PromptId>,
}

impl Receipts {
    /// Starts on a held prompt, the cursor's workspace's before any other.
    pub fn new(turn: &Turn) -> Self {
        let here = turn.ui.workspace(turn.view).map(|it| &it.workspace);
        let first = (all(turn.view).into_iter()).min_by_key(|(session, receipt)| {
            (receipt.hold.is_none(), Some(&session.workspace) != here)
        });
        Self { cursor: first.map(|(_, receipt)| receipt.prompt) }
    }

    pub fn point_at(&mut self, view: &View, row: usize) {
        self.cursor = all(view).get(row).map(|(_, receipt)| receipt.prompt);
    }

    pub(super) fn input(&mut self, turn: &mut Turn, input: &Input) -> Then {
        let Input::Key(key) = input else { return Then::Stay };
        let all = all(turn.view);
        let index = self.index(&all);
        let mut go = |to: usize| self.cursor = all.get(to).or(all.last()).map(|(_, it)| it.prompt);
        match (key.to_string().as_str(), index.map(|index| all[index].1)) {
            ("q", _) => return Then::Close,
            ("j" | "down", _) => go(index.map_or(0, |index| index + 1)),
            ("k" | "up", _) => go(index.unwrap_or_default().saturating_sub(1)),
            ("r", Some(it)) => turn.command(Command::Release { prompt: it.prompt }),
            ("c", Some(it)) => turn.command(Command::Cancel { prompt: it.prompt }),
            ("v", Some(it)) => turn.emit(Effect::Call(Call::Receipt(it.prompt))),
            ("enter", Some(it)) => {
                Choice::Session(it.session).follow(turn);
                return Then::Close;
            }
            _ => {}
        }
        Then::Stay
    }

    pub(super) fn hints(&self, scene: &Scene) -> Hints {
        let all = all(scene.view);
        let mut hints = Vec::new();
        if let Some(index) = self.index(&all) {
            if matches!(all[index].1.status, PromptStatus::Held | PromptStatus::Queued) {
                hints.extend([("r", "release"), ("c", "cancel it")]);
            }
            hints.extend([("enter", "go there"), ("v", "whole text")]);
        }
        hints.push(("esc", "close"));
        hints
    }

    pub(super) fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let all = all(scene.view);
        let area = canvas.dialog("Receipts", WIDTH, all.len().max(1) + 2);
        if all.is_empty() {
            let key = scene.ui.context.keymap.key_for(&Action::Prompt, scene.ui.focus);
            let empty = format!("No prompt has been sent yet. Press {key} to write one.");
            return canvas.lines(area, text::wrap(&empty, area.width, theme::MUTED));
        }
        let place = |session: &SessionView| format!("{} {}", session.workspace, session.id);
        let place_width =
            all.iter().map(|(it, _)| text::width(&place(it))).max().unwrap_or_default();
        let place_width = place_width.min(usize::from(area.width) * 2 / 5);
        let rows = all.iter().map(|(session, receipt)| {
            let state = match receipt.hold {
                Some(hold) => format!("held: {}", hold.name()),
                None => receipt.status.to_string(),
            };
            let left = Line::from(vec![
                Span::raw(format!("{}  ", text::pad(&place(session), place_width))),
                Span::styled(
                    format!("{state:<16}"),
                    theme::words(status::receipt_urgency(receipt)),
                ),
                Span::raw(status::subject(scene.view, receipt)),
            ]);
            let age = Line::from(Span::styled(
                text::age(scene.now.since(receipt.queued_at)),
                theme::MUTED,
            ));
            text::spread(left, age, area.width)
        });
        let [list, below] =
            Layout::vertical([Constraint::Min(1), Constraint::Length(2)]).areas(area);
        let index = self.index(&all);

        let why = index
            .map(|index| format!("{} {}", all[index].1.prompt, status::progress(all[index].1)));
        let rule = text::rule(below.width);
        canvas.lines(below, [rule, Line::from(why.unwrap_or_default())]);
        canvas.list(list, rows.collect(), index.unwrap_or(usize::MAX));
    }

    fn index(&self, all: &[(&SessionView, &Receipt)]) -> Option<usize> {
        all.iter().position(|(_, receipt)| Some(receipt.prompt) == self.cursor)
    }
}

/// Newest first.
fn all(view: &View) -> Vec<(&SessionView, &Receipt)> {
    let sessions = view.sessions.values();
    let mut all: Vec<_> =
        sessions.flat_map(|it| it.prompts.iter().map(move |receipt| (it, receipt))).collect();
    all.sort_by_key(|(_, receipt)| Reverse(receipt.prompt));
    all
}
