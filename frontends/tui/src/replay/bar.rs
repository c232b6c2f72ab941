//! What a replay adds to the picture: the timeline, its hints, and the lack of a terminal.

use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::{Control, Field, Timeline};
use crate::draw::{Canvas, Scene, record, text, theme};
use crate::keys::{Action, Scope};

/// A shorter track says nothing.
const TRACK_COLUMNS_MIN: usize = 8;
const DATE_COLUMNS_MIN: u16 = 60;

/// The rows that it takes in a window this high.
pub fn height(window_rows: u16) -> u16 {
    u16::from(window_rows >= 3) + u16::from(window_rows >= 8)
}

pub fn draw(scene: &Scene, canvas: &mut Canvas, area: Rect, timeline: &Timeline) {
    let area = area.inner(Margin::new(1, 0));
    let current = match &timeline.record {
        Some(current) => Line::from(record::words(current, area.width >= DATE_COLUMNS_MIN)),
        None => Line::styled("Nothing had happened yet.", theme::MUTED),
    };
    canvas.lines(area, [position(scene, timeline, area.width), current]);
}

fn position(scene: &Scene, timeline: &Timeline, width: u16) -> Line<'static> {
    let clock = match width >= DATE_COLUMNS_MIN {
        true => timeline.at.date_and_clock(scene.zone),
        false => timeline.at.clock(scene.zone),
    };
    let (glyph, speed) = (if timeline.is_playing { '▶' } else { '‖' }, f64::from(timeline.speed));
    let mut line = Line::from(vec![
        Span::styled(format!(" {glyph} {}x ", speed / 100.0), theme::CHIP),
        Span::styled(format!(" {clock} "), theme::STRONG),
    ]);
    let seq = timeline.record.as_ref().map_or(0, |record| record.seq);
    let only = timeline.workspace.as_ref().map(|it| format!(" only {it}")).unwrap_or_default();
    let digits = timeline.head.to_string().len();
    let count = Span::raw(format!(" {seq:>digits$}/{}{only}", timeline.head));

    let columns = usize::from(width).saturating_sub(line.width() + count.width());
    if columns >= TRACK_COLUMNS_MIN {
        let (first, last) = timeline.span;
        let (done, all) = (timeline.at.min(last).since(first), last.since(first));
        let before = (done.as_millis() * (columns as u128 - 1) / all.as_millis().max(1)) as usize;
        line.push_span(Span::styled("━".repeat(before) + "●", theme::FOCUS));
        line.push_span(Span::styled("─".repeat(columns - 1 - before), theme::MUTED));
    }
    line.push_span(count);
    line
}

/// What stands before the line being typed.
pub fn prompt(field: Field, width: u16) -> Span<'static> {
    let words = match (field, width >= DATE_COLUMNS_MIN) {
        (Field::Point, true) => "go to (41, 03:00, 10m ago): ",
        (Field::Point, false) => "go to: ",
        (Field::Type, true) => "type (prompt.*, limit): ",
        (Field::Type, false) => "type: ",
    };
    Span::styled(words, theme::KEY)
}

pub fn hints<'a>(scene: &Scene<'a>, timeline: &Timeline) -> Vec<(String, &'a str)> {
    let (is_playing, has_type) = (timeline.is_playing, !timeline.wanted.is_empty());
    let is_in_terminal = scene.ui.focus == Scope::Terminal;
    let wanted = [
        (Control::Play, true, is_playing.then_some("pause")),
        (Control::Faster, is_playing, None),
        (Control::Slower, is_playing, None),
        (Control::Previous, !is_playing, None),
        (Control::Next, !is_playing, None),
        (Control::FindNext, has_type, None),
        (Control::GoTo, true, None),
        (Control::Why, true, None),
        (Control::Find, true, None),
        (Control::Filter, true, timeline.workspace.is_some().then_some("show all")),
        (Control::Terminal, true, is_in_terminal.then_some("sidebar")),
    ];
    let wanted = wanted.into_iter().filter(|(_, applies, _)| *applies);
    let wanted = wanted.map(|(control, _, label)| (Action::Replay(control), label));
    let hint = |(action, label): (Action, Option<&'a str>)| {
        let (chord, usual) = scene.ui.context.keymap.hint(&action, Scope::Sidebar)?;
        let key = match chord.to_string().as_str() {
            "left" => "←".to_owned(),
            "right" => "→".to_owned(),
            other => other.to_owned(),
        };
        Some((key, label.unwrap_or(usual)))
    };
    wanted.chain([(Action::Events, None), (Action::Quit, None)]).filter_map(hint).collect()
}

/// Stands where a terminal would be.
pub fn empty(scene: &Scene, canvas: &mut Canvas, frame: Rect) {
    let words = match scene.ui.workspace(scene.view) {
        Some(workspace) => format!("{} had no session then.", workspace.workspace),
        None => "There is no terminal to show at this moment.".to_owned(),
    };
    let area = canvas.frame(frame, theme::MUTED, Line::default()).inner(Margin::new(2, 1));
    canvas.lines(area, text::wrap(&words, area.width, theme::MUTED));
}
