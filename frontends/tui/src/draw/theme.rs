//! Styles by role, in the terminal's own named colours, which suit its background.
//!
//! Yellow is unreadable as text on white, so it is only ever a background, and only for "needs
//! you". No meaning rests on colour alone.

use ratatui::style::{Color, Modifier, Style};

use crate::status::Urgency;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = PLAIN.add_modifier(Modifier::BOLD);
pub const MUTED: Style = PLAIN.add_modifier(Modifier::DIM);
/// Laid over what a dialog stands in front of.
pub const BEHIND: Style = MUTED.remove_modifier(Modifier::BOLD);
pub const KEY: Style = STRONG.fg(Color::Cyan);
pub const FOCUS: Style = PLAIN.fg(Color::Cyan);
pub const ERROR: Style = PLAIN.fg(Color::Red);
pub const ADDED: Style = PLAIN.fg(Color::Green);
pub const CURSOR_ROW: Style = PLAIN.add_modifier(Modifier::REVERSED);
pub const CHIP: Style = CURSOR_ROW.add_modifier(Modifier::BOLD);

/// For words.
pub fn words(urgency: Urgency) -> Style {
    match urgency {
        Urgency::Waiting => STRONG,
        Urgency::Quiet => MUTED,
        _ => PLAIN.fg(color(urgency)),
    }
}

/// For a badge. Only what a person must see to is filled.
pub fn badge(urgency: Urgency) -> Style {
    match urgency {
        Urgency::Waiting => PLAIN.fg(Color::Black).bg(color(urgency)),
        Urgency::Failed | Urgency::Limited => CURSOR_ROW.fg(color(urgency)),
        _ => words(urgency),
    }
}

fn color(urgency: Urgency) -> Color {
    match urgency {
        Urgency::Waiting => Color::Yellow,
        Urgency::Failed => Color::Red,
        Urgency::Limited => Color::Magenta,
        Urgency::Working => Color::Cyan,
        Urgency::Finished => Color::Green,
        Urgency::Quiet => Color::Reset,
    }
}
