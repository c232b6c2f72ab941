//! The activity pane: what is known of a task, and then its posts.

use muster_events::task::{CheckState, Task};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::draw::check_mark;
use crate::draw::{Canvas, Scene, markdown, text, theme};

/// Room for the marks of a selected and of an unread post.
const MARGIN: u16 = 2;

/// Where the cursor is among a task's posts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub post: usize,
    /// The post's lines that are scrolled off the top.
    offset: usize,
}

impl Place {
    pub fn top_of(post: usize) -> Self {
        Self { post, offset: 0 }
    }
}

/// What comes before the first post.
fn summary(task: &Task, width: u16) -> Vec<Line<'static>> {
    let mut lines = text::wrap(&task.title, width, theme::STRONG);
    for (name, value) in task.facts() {
        lines.extend(text::hang(
            &Span::styled(format!("{name}: "), theme::MUTED),
            &value,
            width,
            theme::PLAIN,
        ));
    }
    let checks = || task.current_checks().into_iter().flat_map(|checks| &checks.checks);
    let line = |state, words: String| {
        Line::from(vec![check_mark(Some(state)), format!(" {words}").into()])
    };
    for check in checks().filter(|check| check.state != CheckState::Passing) {
        let required = if check.required { ", required" } else { "" };
        lines.push(line(check.state, format!("{} ({}{required})", check.name, check.state.name())));
    }
    match checks().filter(|check| check.state == CheckState::Passing).count() {
        0 => {}
        passing => lines.push(line(
            CheckState::Passing,
            format!("{} passing", crate::status::count(passing, "check")),
        )),
    }
    lines
}

/// The lines under a post's heading.
fn words(task: &Task, post: usize, width: u16) -> Vec<Line<'static>> {
    let mut lines = match task.posts.get(post) {
        Some(post) if post.minimized => vec![Line::styled("Hidden on GitHub.", theme::MUTED)],
        Some(post) => markdown(post.words(), width.saturating_sub(MARGIN)),
        None => Vec::new(),
    };
    lines.iter_mut().for_each(|line| line.spans.insert(0, " ".repeat(MARGIN.into()).into()));
    lines
}

/// A post that is taller than the pane is scrolled through before the cursor moves on.
pub fn moved(task: &Task, pane: Rect, from: Place, steps: isize) -> Place {
    let surplus = |post: usize| {
        let above = if post == 0 { summary(task, pane.width).len() + 1 } else { 0 };
        (above + 1 + words(task, post, pane.width).len()).saturating_sub(pane.height.into())
    };
    let end_of = |post| Place { post, offset: surplus(post) };
    let (Place { post, offset }, last) = (from, task.posts.len().saturating_sub(1));
    let scrolled = offset.saturating_add_signed(steps);
    match steps {
        isize::MIN => Place::top_of(0),
        isize::MAX => end_of(last),
        1.. if offset < surplus(post) => Place { post, offset: scrolled.min(surplus(post)) },
        1.. if post < last => Place::top_of(post + 1),
        ..=-1 if offset > 0 => Place { post, offset: scrolled },
        ..=-1 if post > 0 => end_of(post - 1),
        _ => from,
    }
}

pub fn draw(scene: &Scene, canvas: &mut Canvas, pane: Rect, task: &Task) {
    let inbox = &scene.ui.inbox;
    let Place { post: cursor, offset } = inbox.reading.unwrap_or_default();
    let (mut lines, mut top) = (summary(task, pane.width), 0);
    let (height, mut unseen) = (usize::from(pane.height), 0);
    for (index, post) in task.posts.iter().enumerate() {
        // Only what can be in sight is worth laying out.
        if index + height < cursor || (index > cursor && lines.len() >= top + height) {
            unseen += usize::from(index > cursor);
            continue;
        }
        let is_unread = task.unread.contains(&post.node);
        let mark = match inbox.selected_posts.contains(&post.node) {
            true => "■ ",
            false if is_unread => "● ",
            false => "  ",
        };
        let note = format!(
            "{}{}",
            if is_unread { "unread " } else { "" },
            text::age(scene.now.since(post.created_at))
        );
        let heading = Line::from(vec![
            Span::styled(mark, theme::KEY),
            Span::styled(post.heading(), theme::STRONG),
        ]);
        let mut heading =
            text::spread(heading, Span::styled(note, theme::MUTED).into(), pane.width);
        if inbox.reading.is_some() && index == cursor {
            heading = Line::styled(heading.to_string(), theme::CURSOR_ROW);
        }
        lines.push(Line::default());
        let start = if index == 0 { 0 } else { lines.len() };
        lines.push(heading);
        lines.extend(words(task, index, pane.width));
        if index == cursor {
            top = (start + offset).min(lines.len().saturating_sub(height));
        }
    }
    if unseen > 0 {
        let more = format!("↓ {}", crate::status::count(unseen, "more comment"));
        canvas.caption(pane, pane.bottom(), Line::styled(more, theme::MUTED));
    } else {
        canvas.more(pane, lines.len().saturating_sub(top + height));
    }
    canvas.lines(pane, lines.into_iter().skip(top));
}
