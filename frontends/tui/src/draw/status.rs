//! Badges, states and remarks as styled text.

use muster_events::{LastCommit, SessionView, Timestamp};
use ratatui::text::Span;

use super::{Scene, text, theme};
use crate::status::{self, Badge, Remark, Urgency};

pub fn badge(badge: Badge) -> Span<'static> {
    let glyph = text::pad(status::glyph(badge.worst), 2);
    let count = if badge.agents == 0 { " ".to_owned() } else { badge.agents.to_string() };
    Span::styled(format!(" {glyph}{count} "), theme::badge(Urgency::of(badge.worst)))
}

/// The state in words, and for how long it has been so.
pub fn state(scene: &Scene, session: &SessionView) -> Span<'static> {
    let words = format!("{} {}", status::word(session), text::age(scene.now.since(session.since)));
    Span::styled(words.trim_end().to_owned(), theme::words(Urgency::of(session)))
}

/// Its age, if it is a minute old, and its subject.
pub fn commit(scene: &Scene, commit: &LastCommit) -> String {
    match text::age(scene.now.since(commit.at)).as_str() {
        "" => commit.subject.clone(),
        age => format!("{age} ago · {}", commit.subject),
    }
}

pub fn remark(scene: &Scene, remark: Remark) -> Span<'static> {
    let words = match remark {
        Remark::Limited(session) => limit(scene, session),
        _ => remark.words(scene.view),
    };
    let urgency = match remark {
        Remark::Ended(session) => Urgency::of(session),
        Remark::Asks(_) => Urgency::Waiting,
        Remark::Limited(_) => Urgency::Limited,
        Remark::Error(_) | Remark::Conflict(_) => Urgency::Failed,
        Remark::Receipt(receipt) => status::receipt_urgency(receipt),
    };
    Span::styled(
        words,
        if urgency == Urgency::Waiting { theme::PLAIN } else { theme::words(urgency) },
    )
}

fn limit(scene: &Scene, session: &SessionView) -> String {
    let resets_at = session.limit.as_ref().and_then(|limit| limit.resets_at);
    let name = status::limit_name(session);
    match (resets_at.map(|at| clock(scene, at)), status::will_continue(session)) {
        (Some(time), true) => format!("continues after {time} · {name}"),
        (Some(time), false) => format!("resets {time} · {name}"),
        (None, true) => format!("{name} · will continue"),
        (None, false) => name.to_owned(),
    }
}

/// A time of day stays true on a screen that is not redrawn, as "in 5m" would not.
fn clock(scene: &Scene, at: Timestamp) -> String {
    let local = |time: Timestamp| scene.zone.to_datetime(time.into());
    let is_today = local(at).date() == local(scene.now).date();
    local(at).strftime(if is_today { "%H:%M" } else { "%a %H:%M" }).to_string()
}
