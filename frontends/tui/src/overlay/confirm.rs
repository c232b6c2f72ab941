//! A question before something that ends a process. Only `y` says yes: a stray Enter must not.

use muster_terminal::input::Input;
use ratatui::text::Line;

use super::Then;
use crate::draw::{Canvas, text, theme};
use crate::flow::Choice;
use crate::update::Turn;

const WIDTH: u16 = 64;

#[derive(Debug)]
pub struct Confirm {
    question: String,
    detail: String,
    yes: Choice,
}

impl Confirm {
    pub fn new(question: String, detail: impl Into<String>, yes: Choice) -> Self {
        Self { question, detail: detail.into(), yes }
    }

    pub(super) fn input(&self, turn: &mut Turn, input: &Input) -> Then {
        let Input::Key(key) = input else { return Then::Stay };
        match key.text() {
            Some('y' | 'Y') => self.yes.clone().follow(turn),
            Some('n' | 'N' | 'q') => {}
            _ => return Then::Stay,
        }
        Then::Close
    }

    pub(super) fn draw(&self, canvas: &mut Canvas) {
        let width = canvas.dialog_width(WIDTH);
        let mut lines = text::wrap(&self.question, width, theme::STRONG);
        lines.extend(text::wrap(&self.detail, width, theme::PLAIN));
        lines.extend([Line::default(), text::keys([("y", "yes"), ("n", "no")])]);
        let area = canvas.dialog("Confirm", WIDTH, lines.len());
        canvas.lines(area, lines);
    }
}
