//! Follows a person's keys, to know of a draft where the screen cannot show one.
//!
//! The text is a best effort, since the program's own editing keys are unknown. Whether there is a
//! draft errs towards yes, which holds a prompt back instead of joining it to someone's words.

use muster_events::limits::PROMPT_BYTES_MAX;

use super::echo::ends_like;
use super::scene::{Content, Scene};
use super::sight::Sight;
use crate::input::{Input, KeyCode, Modifiers};

/// What a key means to a line editor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Stroke {
    Text(String),
    Enter,
    Backspace,
    EraseWord,
    EraseLine,
    /// Ctrl-C.
    Cancel,
    Escape,
    /// Moves the cursor or a selection. It may also recall or complete text, but answers nothing.
    Move,
}

impl Stroke {
    pub fn of(input: &Input) -> Option<Self> {
        let key = match input {
            Input::Key(key) => key,
            Input::Paste(text) => {
                return Some(Self::Text(text.replace("\r\n", "\n").replace('\r', "\n")));
            }
            Input::Mouse(_) | Input::Focus(_) => return None,
        };
        let is_control = key.modifiers.contains(Modifiers::CTRL);
        let is_alt = key.modifiers.contains(Modifiers::ALT);
        Some(match key.code {
            KeyCode::Enter if key.modifiers == Modifiers::NONE => Self::Enter,
            KeyCode::Enter => Self::Text("\n".to_owned()),
            KeyCode::Esc => Self::Escape,
            KeyCode::Backspace if is_control || is_alt => Self::EraseWord,
            KeyCode::Backspace => Self::Backspace,
            KeyCode::Char(c) if is_control => match c {
                'c' => Self::Cancel,
                'h' => Self::Backspace,
                'j' => Self::Text("\n".to_owned()),
                'm' => Self::Enter,
                'u' => Self::EraseLine,
                'w' => Self::EraseWord,
                _ => Self::Move,
            },
            KeyCode::Char(c) if !is_alt => Self::Text(c.to_string()),
            _ => Self::Move,
        })
    }
}

#[derive(Default)]
pub(super) struct Typing {
    text: String,
    /// The keys may have gone elsewhere than into a draft, so the screen gets the last word.
    is_doubtful: bool,
    /// The cursor's row before a key that may have recalled text into it.
    recalled_over: Option<String>,
    /// Some of it was typed where it must not be kept.
    is_private: bool,
    typed: Option<String>,
    submitted: String,
}

impl Typing {
    /// `is_sure` says that the program was at its prompt.
    pub fn key(&mut self, stroke: Stroke, sight: &Sight, is_sure: bool, may_keep: bool) {
        if self.is_empty() {
            (self.is_doubtful, self.is_private) = (!is_sure, !may_keep);
        }
        match stroke {
            Stroke::Text(text) if self.text.len() + text.len() <= PROMPT_BYTES_MAX => {
                self.text += &text;
            }
            Stroke::Text(_) => self.is_private = true,
            Stroke::Enter if may_keep && self.text.ends_with('\\') => {
                self.text.pop();
                self.text.push('\n');
                self.is_doubtful = true;
            }
            Stroke::Enter => {
                let text = std::mem::take(&mut self.text);
                if may_keep && !self.is_private && !text.trim().is_empty() {
                    self.typed = Some(text.clone());
                }
                self.submit(text);
            }
            Stroke::Backspace => drop(self.text.pop()),
            Stroke::EraseWord => {
                let kept = self.text.trim_end().trim_end_matches(|c: char| !c.is_whitespace());
                self.text.truncate(kept.len());
            }
            Stroke::EraseLine => {
                self.text.truncate(self.text.rfind('\n').map_or(0, |at| at + 1));
                self.recalled_over = None;
            }
            Stroke::Cancel => self.clear(),
            Stroke::Escape => self.is_doubtful = true,
            Stroke::Move if self.is_empty() && is_sure => {
                self.recalled_over = Some(sight.cursor_text().to_owned());
            }
            Stroke::Move => {}
        }
    }

    /// Drops a draft that a still screen shows to be gone.
    pub fn check(&mut self, sight: &Sight, scene: &Scene, is_line_buffered: bool) {
        let row = sight.cursor_text();
        self.recalled_over.take_if(|before| before == row);
        let is_gone = match &scene.composer {
            Some(content) => *content == Content::Empty,
            // The kernel keeps what was typed ahead, wherever its echo has scrolled to.
            None => {
                let is_hidden = is_line_buffered || scene.dialog.is_some();
                self.is_doubtful && !is_hidden && !ends_like(row, &self.text)
            }
        };
        if is_gone {
            self.clear();
        }
    }

    /// Text that muster pasted and will not submit, which is now a draft like any other.
    pub fn leave(&mut self, text: String) {
        self.text.insert_str(0, &text);
        (self.is_doubtful, self.is_private) = (true, true);
    }

    pub fn submit(&mut self, text: String) {
        self.clear();
        self.submitted = text;
    }

    fn clear(&mut self) {
        (self.text, self.recalled_over) = (String::new(), None);
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.recalled_over.is_none()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn memorable(&self) -> &str {
        if self.is_private { "" } else { &self.text }
    }

    pub fn submitted(&self) -> &str {
        &self.submitted
    }

    pub fn take_typed(&mut self) -> Option<String> {
        self.typed.take()
    }
}
