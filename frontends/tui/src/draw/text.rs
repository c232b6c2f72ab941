//! Fits text to columns. Whatever passes through here has lost its control characters.

use std::time::Duration;

use muster_events::printable;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::theme;

pub fn width(text: &str) -> usize {
    text.width()
}

pub fn cells(count: usize) -> u16 {
    u16::try_from(count).unwrap_or(u16::MAX)
}

/// Ends in `…` where it was cut.
pub fn fit(mut line: Line<'_>, columns: u16) -> Line<'_> {
    for span in line.spans.iter_mut().filter(|span| span.content.contains(char::is_control)) {
        span.content = printable(&span.content).replace(['\n', '\t'], " ").into();
    }
    if line.width() <= usize::from(columns) {
        return line;
    }
    let mut room = usize::from(columns).saturating_sub(1);
    let mut kept = Vec::new();
    for span in std::mem::take(&mut line.spans).into_iter().filter(|_| columns > 0) {
        if span.width() > room {
            kept.push(Span::styled(format!("{}…", start_of(&span.content, room)), span.style));
            break;
        }
        room -= span.width();
        kept.push(span);
    }
    line.spans = kept;
    line
}

/// Exactly this wide.
pub fn pad(text: &str, columns: usize) -> String {
    let fitted = fit(Line::from(text), cells(columns)).to_string();
    format!("{fitted}{}", " ".repeat(columns.saturating_sub(fitted.width())))
}

/// One at each end. The left one gives way first.
pub fn spread<'a>(left: Line<'a>, right: Line<'a>, columns: u16) -> Line<'a> {
    let right = fit(right, columns - columns / 3);
    let room = columns - cells(right.width());
    let mut line = fit(left, room.saturating_sub(u16::from(right.width() > 0)));
    line.spans.push(" ".repeat(usize::from(room).saturating_sub(line.width())).into());
    line.spans.extend(right.spans);
    line
}

/// At spaces where it can, and never less than one line.
pub fn wrap(text: &str, columns: u16, style: Style) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for paragraph in printable(text).replace('\t', "    ").split('\n') {
        let mut rest = paragraph;
        loop {
            let mut line = start_of(rest, columns.into());
            if line.is_empty() {
                line = rest.graphemes(true).next().unwrap_or_default();
            } else if line.len() < rest.len() && !rest[line.len()..].starts_with(' ') {
                line = line
                    .rsplit_once(' ')
                    .map(|(it, _)| it)
                    .filter(|it| !it.is_empty())
                    .unwrap_or(line);
            }
            lines.push(Line::from(Span::styled(line.to_owned(), style)));
            rest = rest[line.len()..].trim_start_matches(' ');
            if rest.is_empty() {
                break;
            }
        }
    }
    lines
}

/// Wraps to the right of a margin, which shows on the first line only.
pub fn hang(margin: &Span<'static>, text: &str, columns: u16, style: Style) -> Vec<Line<'static>> {
    let mut lines = wrap(text, columns.saturating_sub(cells(margin.width())), style);
    for (index, line) in lines.iter_mut().enumerate() {
        let blank = || Span::raw(" ".repeat(margin.width()));
        line.spans.insert(0, if index == 0 { margin.clone() } else { blank() });
    }
    lines
}

pub fn rule(columns: u16) -> Line<'static> {
    Line::styled("─".repeat(columns.into()), theme::MUTED)
}

/// Keys and what they do, in a row.
pub fn keys(
    hints: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
) -> Line<'static> {
    let mut spans = Vec::new();
    for (key, label) in hints {
        spans.extend([
            Span::styled(key.into(), theme::KEY),
            format!(" {}", label.into()).into(),
            "  ".into(),
        ]);
    }
    spans.pop();
    Line::from(spans)
}

/// No finer than minutes, because an idle TUI does not redraw.
pub fn age(elapsed: Duration) -> String {
    if elapsed.as_secs() < 60 { String::new() } else { muster_events::age(elapsed) }
}

/// The most of its end that fits.
pub fn end_of(text: &str, columns: usize) -> &str {
    let mut starts = text.grapheme_indices(true).map(|(start, _)| &text[start..]);
    starts.find(|end| end.width() <= columns).unwrap_or_default()
}

fn start_of(text: &str, columns: usize) -> &str {
    let mut used = 0;
    let too_far = text.grapheme_indices(true).find(|(_, grapheme)| {
        used += grapheme.width();
        used > columns
    });
    too_far.map_or(text, |(end, _)| &text[..end])
}
