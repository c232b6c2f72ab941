//! The workspaces, by repository.

use muster_events::{WorkspaceState, WorkspaceView};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Canvas, Scene, has_focus, status, text, theme};
use crate::flow::lifecycle::needs_resume;
use crate::geometry::{REMARK_MARGIN, SidebarLine, sidebar_lines};
use crate::keys::{Action, Scope};
use crate::state::{Entry, Filter, Sidebar};
use crate::status::{Badge, Remark};

pub fn draw(scene: &Scene, canvas: &mut Canvas, frame: Rect) {
    let Scene { ui, view, .. } = *scene;
    let is_focused = has_focus(scene, Scope::Sidebar);
    let (border, name) =
        if is_focused { (theme::FOCUS, theme::KEY) } else { (theme::MUTED, theme::PLAIN) };
    let mut title = Line::from(Span::styled("Workspaces", name));
    if ui.sidebar.filter != Filter::All {
        title.push_span(format!(" · {}", ui.sidebar.filter.name()));
    }
    if !ui.sidebar.search.is_empty() {
        title.push_span(format!(" /{}", ui.sidebar.search));
    }
    let area = canvas.frame(frame, border, title);

    let lines = sidebar_lines(ui, view, frame);
    if lines.is_empty() {
        let key = |action| ui.context.keymap.key_for(&action, Scope::Sidebar);
        let why = match ui.sidebar.is_narrowed() {
            true => format!("Nothing matches. Press {} to see all.", key(Action::Clear)),
            false if ui.replay.is_some() => "No workspaces then.".to_owned(),
            false => format!("No workspaces yet. Press {} to start a task.", key(Action::NewTask)),
        };
        let area = area.inner(ratatui::layout::Margin::new(1, 0));
        canvas.lines(area, text::wrap(&why, area.width, theme::MUTED));
    }
    // The words that stand in for an empty list take a few rows.
    super::outside::draw(scene, canvas, area, if lines.is_empty() { 3 } else { lines.len() });
    canvas.more(area, lines.len().saturating_sub(ui.sidebar.top + usize::from(area.height)));
    let shown = lines.iter().skip(ui.sidebar.top).take(area.height.into());
    canvas.lines(area, shown.map(|it| line(scene, it, area.width)));
}

/// A row's left and right ends, and its badge, which keeps its colour under the cursor.
type Parts<'a> = (Line<'a>, Line<'a>, Option<Badge<'a>>);

fn line<'a>(scene: &Scene<'a>, line: &SidebarLine, width: u16) -> Line<'a> {
    if let Some(remark) = line.remark {
        return remark_row(scene, remark, line, width);
    }
    let (mut left, mut right, badge) = match &line.entry {
        Entry::Group(name) => group(scene, name),
        Entry::Workspace(id) => {
            scene.view.workspaces.get(id).map(|it| workspace(scene, it)).unwrap_or_default()
        }
    };
    let badge = badge.map(status::badge).unwrap_or_default();
    let room = width.saturating_sub(text::cells(badge.width()));
    let is_cursor = scene.ui.sidebar.cursor.as_ref() == Some(&line.entry);
    left.spans.insert(0, Span::styled(if is_cursor { "›" } else { " " }, theme::KEY));
    let mut marks = match &line.entry {
        Entry::Workspace(id) => scene.view.workspaces.get(id).map(marks).unwrap_or_default(),
        _ => Line::default(),
    };
    // A badge says the same as the words in less room, and the name matters more.
    if left.width() + marks.width() + right.width() >= usize::from(room) {
        let is_away = |id| scene.view.workspaces.get(id).is_some_and(needs_resume);
        match &line.entry {
            Entry::Workspace(id) if is_away(id) => marks = Line::default(),
            _ => right = Line::default(),
        }
    }
    right.spans.splice(..0, marks.spans);
    let mut row = text::spread(left, right, room);
    if is_cursor && has_focus(scene, Scope::Sidebar) {
        row.spans.iter_mut().for_each(|span| span.style = theme::CURSOR_ROW);
    }
    row.push_span(badge);
    row
}

/// The last row takes all that is left, so that a cut shows.
fn remark_row(
    scene: &Scene,
    remark: Remark,
    &SidebarLine { row: index, rows, .. }: &SidebarLine,
    width: u16,
) -> Line<'static> {
    let Span { content, style } = status::remark(scene, remark);
    let margin = text::pad(if index == 0 { REMARK_MARGIN } else { "" }, text::width(REMARK_MARGIN));
    let room = width.saturating_sub(text::cells(text::width(&margin)));
    let words = match (remark, content.split_once(" · ")) {
        // The row above says that it is limited.
        (Remark::Limited(_), Some((first, _))) if text::width(&content) > usize::from(room) => {
            first.to_owned()
        }
        _ if rows == 1 => content.to_string(),
        _ => {
            let wrapped = text::wrap(&content, room, style).into_iter().map(|it| it.to_string());
            let taken = if index + 1 == rows { usize::MAX } else { 1 };
            wrapped.skip(index).take(taken).collect::<Vec<_>>().join(" ")
        }
    };
    Line::from(vec![Span::styled(margin, theme::MUTED), Span::styled(words, style)])
}

/// What it has changed, and whether that would conflict.
fn marks(workspace: &WorkspaceView) -> Line<'static> {
    let conflict = (!workspace.conflicts.is_empty()).then(|| Span::styled("⚠ ", theme::ERROR));
    let token =
        workspace.token.as_ref().map(|token| Span::styled(format!("{token} "), theme::MUTED));
    conflict.into_iter().chain(token).collect()
}

fn group<'a>(scene: &Scene<'a>, name: &str) -> Parts<'a> {
    let (view, members) = (scene.view, Sidebar::members(scene.view, name));
    let is_folded = scene.ui.sidebar.shows_folded(view, name);
    let mut left = Line::from(Span::styled(
        format!("{} {name}", if is_folded { '▸' } else { '▾' }),
        theme::STRONG,
    ));
    if is_folded {
        left.push_span(Span::styled(format!(" ({})", members.len()), theme::MUTED));
        if members.iter().any(|it| scene.ui.sidebar.selected.contains(&it.workspace)) {
            left.push_span(Span::styled(" ■", theme::KEY));
        }
    }
    let right = Span::styled(if members.is_empty() { "empty " } else { "" }, theme::MUTED);
    (
        left,
        right.into(),
        Badge::of(members.into_iter().flat_map(|it| view.sessions_of(&it.workspace))),
    )
}

fn workspace<'a>(scene: &Scene<'a>, workspace: &'a WorkspaceView) -> Parts<'a> {
    let id = &workspace.workspace;
    let is_selected = scene.ui.sidebar.selected.contains(id);
    let mut left = Line::from(vec![
        Span::styled(if is_selected { "■ " } else { "  " }, theme::KEY),
        Span::styled(if workspace.pinned { "⚑ " } else { "" }, theme::FOCUS),
        Span::styled(id.name(), if is_selected { theme::KEY } else { theme::PLAIN }),
    ]);
    if !workspace.snippets.is_empty() {
        left.push_span(Span::styled(format!(" ]{}", workspace.snippets.len()), theme::MUTED));
    }
    if let Some(row) = scene.view.task_of(id) {
        // An issue's workspace keeps its name when a pull request joins it.
        let number =
            Some(format!("#{}", row.task.number)).filter(|it| !id.name().ends_with(&it[1..]));
        let remarks = row.work.remarks().filter(|_| row.is_open()).map(str::to_owned);
        left.extend(
            number
                .into_iter()
                .chain(remarks)
                .map(|it| Span::styled(format!(" {it}"), theme::MUTED)),
        );
    }
    let badge = Badge::of(scene.view.sessions_of(id));
    let right = match (badge, scene.view.sessions_of(id).next()) {
        _ if workspace.state != WorkspaceState::Live => {
            Span::styled(format!("{} ", workspace.state.name()), theme::MUTED)
        }
        _ if workspace.missing => Span::styled("missing ", theme::ERROR),
        (None, _) if workspace.readiness.unapproved.is_some() => {
            Span::styled("unapproved ", theme::MUTED)
        }
        (Some(badge), _) => status::state(scene, badge.worst),
        (None, Some(session)) => Span::styled(format!("{} ", session.program()), theme::MUTED),
        (None, None) => Span::default(),
    };
    let gap = Span::raw(if badge.is_some() { " " } else { "" });
    (left, Line::from(vec![right, gap]), badge)
}
