//! A record on one line, the same in the timeline and in every panel.

use muster_events::{Event, PublicRecord, one_line};
use ratatui::text::Span;

use super::theme;

const TEXT_CHARS_MAX: usize = 300;

/// Its type, what it is about if `has_subject`, and what it says.
pub fn words(record: &PublicRecord, has_subject: bool) -> Vec<Span<'static>> {
    let subject = Some(record.subject()).filter(|subject| has_subject && !subject.is_empty());
    let subject = subject.map(|subject| Span::styled(format!("{subject} "), theme::FOCUS));
    let kind = Span::styled(format!("{} ", record.kind), theme::STRONG);
    [kind].into_iter().chain(subject).chain([gist(record).into()]).collect()
}

/// For the commonest types, what matters comes first, where a narrow window still shows it.
fn gist(record: &PublicRecord) -> String {
    let short = |text: &str| one_line(text, TEXT_CHARS_MAX);
    match record.event() {
        Some(Event::SessionStateChanged(it)) if it.evidence.is_empty() => it.state.to_string(),
        Some(Event::SessionStateChanged(it)) => format!("{}: {}", it.state, short(&it.evidence)),
        Some(Event::PromptQueued { prompt, text, .. }) => format!("{prompt} \"{}\"", short(&text)),
        _ => record.details(),
    }
}
