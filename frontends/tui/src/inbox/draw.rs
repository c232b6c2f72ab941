//! Draws the inbox. A low window shows only the pane that has the keys.

use muster_events::View;
use muster_events::task::{CheckState, ReviewDecision, TaskKind, TaskView};
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};

use super::{Control, Mailbox, activity};
use crate::draw::{Canvas, Scene, text, theme};
use crate::geometry::Geometry;
use crate::keys::Action;
use crate::state::Ui;
use crate::status::Urgency;

const BOTH_ROWS_MIN: u16 = 18;
/// A narrower row has no room for the repository's owner, and a still narrower one for words.
const OWNER_COLUMNS_MIN: u16 = 100;
const WORDS_COLUMNS_MIN: u16 = 60;
const NAME_COLUMNS_MAX: usize = 32;

/// Each with its border, and empty where it is hidden.
pub(super) struct Areas {
    rows: Rect,
    activity: Rect,
}

impl Areas {
    pub fn of(ui: &Ui, view: &View) -> Self {
        let Geometry { header, hints, .. } = Geometry::of(ui, view);
        let body =
            Rect::new(0, header.bottom(), ui.size.columns, hints.y.saturating_sub(header.bottom()));
        let rows = match ui.inbox.reading {
            _ if ui.inbox.cursor.is_none() => body.height,
            _ if body.height >= BOTH_ROWS_MIN => {
                text::cells(ui.inbox.rows(view, ui.clock).len() + 2).min(body.height * 2 / 5)
            }
            Some(_) => 0,
            None => body.height,
        };
        let [rows, activity] =
            Layout::vertical([Constraint::Length(rows), Constraint::Fill(1)]).areas(body);
        Self { rows, activity }
    }

    pub fn activity_text(&self) -> Rect {
        self.activity.inner(Margin::new(2, 1))
    }
}

pub fn draw(scene: &Scene, canvas: &mut Canvas) {
    let Scene { ui, view, .. } = *scene;
    let (inbox, areas) = (&ui.inbox, Areas::of(ui, view));
    let border = |has_keys: bool| if has_keys { theme::FOCUS } else { theme::MUTED };
    let rows = inbox.rows(view, ui.clock);
    let area = canvas.frame(areas.rows, border(inbox.reading.is_none()), title(scene, rows.len()));
    let area = area.inner(Margin::new(1, 0));
    if rows.is_empty() {
        canvas.lines(area, empty(scene, area.width));
    } else if !area.is_empty() {
        let name = |row: &TaskView| match area.width {
            OWNER_COLUMNS_MIN.. => row.task.to_string(),
            _ => format!("{}#{}", row.task.repository_name(), row.task.number),
        };
        let widest = rows.iter().map(|row| text::width(&name(row))).max().unwrap_or_default();
        let widest = widest.min(NAME_COLUMNS_MAX).min(usize::from(area.width / 3));
        let named = |row: &&TaskView| {
            line(scene, row, text::pad(text::end_of(&name(row), widest), widest), area.width)
        };
        canvas.list(area, rows.iter().map(named).collect(), inbox.cursor_index());
    }

    let Some(row) = inbox.current(view).filter(|_| !areas.activity.is_empty()) else { return };
    let mut heading = vec![Span::styled(row.task.to_string(), theme::KEY)];
    heading.extend(chip(inbox.selected_posts.len()));
    heading.extend(states(scene, row));
    canvas.frame(areas.activity, border(inbox.reading.is_some()), heading.into());
    let pane = areas.activity_text();
    match (inbox.task(), inbox.task_problem()) {
        (Some(task), _) => activity::draw(scene, canvas, pane, task),
        (None, Some(problem)) => {
            let words = format!("{problem}\n{}", problem.hint.as_deref().unwrap_or_default());
            canvas.lines(pane, text::wrap(&words, pane.width, theme::ERROR));
        }
        (None, None) => canvas.lines(pane, [Line::styled("Reading…", theme::MUTED)]),
    }
}

fn chip(selected: usize) -> Vec<Span<'static>> {
    match selected {
        0 => Vec::new(),
        _ => vec![" ".into(), Span::styled(format!(" ■ {selected} selected "), theme::CHIP)],
    }
}

fn title(scene: &Scene, rows: usize) -> Line<'static> {
    let inbox = &scene.ui.inbox;
    let name = match inbox.mailbox {
        Mailbox::Due => "Inbox",
        Mailbox::Snoozed => "Snoozed",
        Mailbox::Closed => "Closed",
    };
    let mut title = vec![Span::styled(name, theme::KEY), format!(" {rows}").into()];
    title.extend(chip(inbox.selected.len()));
    if inbox.is_searching || !inbox.search.is_empty() {
        title.push(
            format!(" · /{}{}", inbox.search, if inbox.is_searching { "▏" } else { "" }).into(),
        );
    }
    title.extend(inbox.is_syncing.then(|| Span::styled(" · reading GitHub…", theme::MUTED)));
    let problems = scene.view.overview.hosts.values().filter_map(|host| host.problem.as_ref());
    title.extend(problems.map(|it| Span::styled(format!(" · ✗ {}", it.message), theme::ERROR)));
    title.into()
}

fn empty(scene: &Scene, width: u16) -> Vec<Line<'static>> {
    let Scene { ui, view, .. } = *scene;
    let (inbox, hosts) = (&ui.inbox, &view.overview.hosts);
    let key = |control| ui.context.keymap.inbox().key_for(&Action::Inbox(control), ui.focus);
    let logged = hosts.values().find_map(|host| host.problem.as_ref());
    let trouble = logged.or(inbox.trouble.as_ref().filter(|_| hosts.is_empty()));
    let (what, next) = match (inbox.mailbox, trouble) {
        _ if view.tasks.is_empty() && inbox.is_syncing => {
            ("Reading GitHub…".to_owned(), String::new())
        }
        (_, Some(problem)) if view.tasks.is_empty() => {
            let hint = problem.hint.as_deref().unwrap_or_default();
            (format!("{problem}."), format!("{hint} {} tries again.", key(Control::Refresh)))
        }
        _ if !inbox.search.is_empty() => {
            ("Nothing matches.".to_owned(), format!("{} clears the search.", key(Control::Back)))
        }
        _ if view.tasks.is_empty() => (
            "Nothing on GitHub waits for you.".to_owned(),
            "To follow whole repositories, set github.repositories in the config.".to_owned(),
        ),
        (mailbox, _) => {
            let what = match mailbox {
                Mailbox::Due => "Every task is snoozed or closed.",
                Mailbox::Snoozed => "Nothing is snoozed.",
                Mailbox::Closed => "Nothing has closed lately.",
            };
            (what.to_owned(), format!("{} shows the next mailbox.", key(Control::Mailbox)))
        }
    };
    [text::wrap(&what, width, theme::STRONG), text::wrap(&next, width, theme::PLAIN)].concat()
}

pub(super) fn check_mark(state: Option<CheckState>) -> Span<'static> {
    let (mark, urgency) = match state {
        None => ("·", Urgency::Quiet),
        Some(CheckState::Passing) => ("✓", Urgency::Finished),
        Some(CheckState::Missing) => ("?", Urgency::Limited),
        Some(CheckState::Pending) => ("◌", Urgency::Working),
        Some(CheckState::Failing) => ("✗", Urgency::Failed),
    };
    Span::styled(mark, theme::words(urgency))
}

fn states(scene: &Scene, row: &TaskView) -> Vec<Span<'static>> {
    let review = match row.review {
        _ if row.review_requested => Urgency::Waiting,
        Some(ReviewDecision::Approved) => Urgency::Finished,
        Some(ReviewDecision::ChangesRequested) => Urgency::Failed,
        _ => Urgency::Quiet,
    };
    let remarks = row.remarks(scene.ui.clock).into_iter();
    let remarks = remarks
        .map(|word| (word, if word == "conflict" { Urgency::Failed } else { Urgency::Quiet }));
    let words = remarks.chain(row.review_word().map(|word| (word, review)));
    words.map(|(word, urgency)| Span::styled(format!("  {word}"), theme::words(urgency))).collect()
}

fn line(scene: &Scene, row: &TaskView, name: String, width: u16) -> Line<'static> {
    let mark = match scene.ui.inbox.selected.contains(&row.task) {
        true => "■ ",
        false if row.unread > 0 => "● ",
        false => "  ",
    };
    let kind = match row.kind {
        TaskKind::Pr => check_mark(row.ci),
        TaskKind::Issue => Span::styled("◇", theme::MUTED),
    };
    let title =
        Span::styled(row.title.clone(), if row.unread > 0 { theme::STRONG } else { theme::PLAIN });
    let left = Line::from(vec![
        Span::styled(mark, theme::KEY),
        kind,
        Span::styled(format!(" {name} "), theme::MUTED),
        title,
    ]);
    let mut right = states(scene, row);
    if width < WORDS_COLUMNS_MIN {
        right.truncate(1);
        return text::spread(left, text::fit(right.into(), width / 3), width);
    }
    right.extend(
        (row.unread > 0).then(|| Span::styled(format!("  {} unread", row.unread), theme::KEY)),
    );
    right.push(Span::styled(
        format!("{:>5}", text::age(scene.now.since(row.active_at))),
        theme::MUTED,
    ));
    text::spread(left, right.into(), width)
}

/// Most useful first.
pub fn hints<'a>(scene: &Scene<'a>) -> Vec<(String, &'a str)> {
    let Scene { ui, view, .. } = *scene;
    let (keymap, row) = (ui.context.keymap.inbox(), ui.inbox.current(view));
    let wanted = [
        (Control::UpdateBranch, ui.inbox.targets(view).iter().any(|it| it.branch_update().is_ok())),
        (Control::Workspace, row.is_some()),
        (Control::OtherPane, row.is_some() && ui.inbox.reading.is_none()),
        (Control::Back, true),
        (Control::Select, row.is_some()),
        (Control::Reply, row.is_some()),
        (Control::Read, row.is_some_and(|it| it.unread > 0)),
        (Control::Merge, row.is_some_and(|it| it.is_open() && it.ci == Some(CheckState::Passing))),
        (Control::Snooze, row.is_some()),
        (Control::Browser, row.is_some()),
        (Control::Refresh, true),
        (Control::Search, row.is_some()),
        (Control::Mailbox, true),
    ];
    let applying = wanted.into_iter().filter(|(_, applies)| *applies);
    let work = row.filter(|it| it.is_open()).map(|_| Action::WORK);
    let actions = work.into_iter().chain(applying.map(|(control, _)| Action::Inbox(control)));
    let found = actions.filter_map(|action| keymap.hint(&action, crate::keys::Scope::Sidebar));
    found.map(|(chord, label)| (chord.to_string(), label)).collect()
}
