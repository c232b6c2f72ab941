//! Where everything is in the window. Drawing, the mouse and the terminals' sizes all read this.

use muster_events::{Axis, Pane, SessionId, View};
use ratatui::layout::{Constraint, Layout, Margin, Rect};

use crate::draw::{text, theme};
use crate::keys::Scope;
use crate::replay;
use crate::state::{Entry, Panes, Ui};
use crate::status::{Remark, progress};

/// A narrower window shows the sidebar or the terminals, whichever has the focus.
const BOTH_COLUMNS_MIN: u16 = 70;
/// A tab with a smaller pane than this shows only its focused one.
const PANE_SIZE_MIN: (u16, u16) = (22, 5);
pub const SIDEBAR_COLUMNS_MIN: u16 = 20;
/// What stands before a remark in the sidebar.
pub const REMARK_MARGIN: &str = "   └ ";
const REMARK_ROWS_MAX: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Geometry {
    pub header: Rect,
    /// Empty where it is hidden, as are the others.
    pub sidebar: Rect,
    pub tabs: Rect,
    pub main: Rect,
    pub panes: Vec<PaneArea>,
    /// Panes of this tab that do not show, for zoom or for lack of room.
    pub hidden_panes: usize,
    /// Only a replay has one.
    pub timeline: Rect,
    pub hints: Rect,
}

#[derive(Clone, Copy, Debug)]
pub struct PaneArea {
    pub session: SessionId,
    /// With its border.
    pub frame: Rect,
    /// Sessions that run on behind this one.
    pub covered: usize,
}

/// One line of the sidebar: an entry's own, or a remark under it.
pub struct SidebarLine<'a> {
    pub entry: Entry,
    pub remark: Option<Remark<'a>>,
    /// Which of the remark's rows this is.
    pub row: usize,
    /// How many it has.
    pub rows: usize,
}

impl Geometry {
    pub fn of(ui: &Ui, view: &View) -> Self {
        let window = ui.window();
        let bar = Constraint::Length(bar_height(window));
        let timeline = ui.replay.as_ref().map_or(0, |_| replay::bar::height(window.height));
        let [header, body, timeline, hints] =
            Layout::vertical([bar, Constraint::Fill(1), Constraint::Length(timeline), bar])
                .areas(window);
        let is_narrow = window.width < BOTH_COLUMNS_MIN;
        let sidebar_width = match ui.focus {
            Scope::Terminal if is_narrow || ui.panes.hides_sidebar => 0,
            Scope::Sidebar if is_narrow => window.width,
            _ => (ui.panes.sizes.sidebar.unwrap_or((window.width / 10 * 3).clamp(28, 44)))
                .min(window.width - PANE_SIZE_MIN.0),
        };
        let [sidebar, right] =
            Layout::horizontal([Constraint::Length(sidebar_width), Constraint::Fill(1)])
                .areas(body);
        let layout = ui.workspace(view).map(|workspace| &workspace.layout);
        let has_tabs = layout.is_some_and(|layout| layout.tabs.len() > 1);
        let [tabs, main] =
            Layout::vertical([Constraint::Length(has_tabs.into()), Constraint::Fill(1)])
                .areas(right);

        let mut geometry = Self { header, sidebar, tabs, main, timeline, hints, ..Self::default() };
        if let Some(tab) = ui.tab(view).filter(|_| !inside(main).is_empty()) {
            geometry.panes = arrange(tab, main, &ui.panes);
            let is_cramped = (geometry.panes.iter())
                .any(|it| it.frame.width < PANE_SIZE_MIN.0 || it.frame.height < PANE_SIZE_MIN.1);
            if ui.panes.is_zoomed || is_cramped {
                geometry.hidden_panes = geometry.panes.len().saturating_sub(1);
                geometry.panes.retain(|pane| Some(pane.session) == ui.panes.focused_in(tab));
                geometry.panes.iter_mut().for_each(|pane| pane.frame = main);
            }
        }
        geometry
    }

    pub fn pane(&self, session: SessionId) -> Option<&PaneArea> {
        self.panes.iter().find(|pane| pane.session == session)
    }
}

/// Every pane of a tab, however small.
pub fn arrange(pane: &Pane, frame: Rect, focus: &Panes) -> Vec<PaneArea> {
    match pane {
        Pane::Stack(stack) => {
            let area = |session| PaneArea { session, frame, covered: stack.len() - 1 };
            focus.top(stack).map(area).into_iter().collect()
        }
        Pane::Split { axis, panes } => (panes.iter().zip(split(*axis, panes, frame, focus)))
            .flat_map(|(it, frame)| arrange(it, frame, focus))
            .collect(),
    }
}

/// The frame of each pane of a split.
pub fn split(axis: Axis, panes: &[Pane], frame: Rect, own: &Panes) -> Vec<Rect> {
    let shares = own.sizes.splits.get(&Panes::key(panes)).cloned();
    let shares = Constraint::from_fills(shares.unwrap_or_else(|| vec![1; panes.len()]));
    let layout = match axis {
        Axis::Columns => Layout::horizontal(shares),
        Axis::Rows => Layout::vertical(shares),
    };
    layout.split(frame).to_vec()
}

/// Of the header, and of the hints. A very low window has neither.
pub fn bar_height(window: Rect) -> u16 {
    u16::from(window.height >= 5)
}

/// What a border leaves.
pub fn inside(frame: Rect) -> Rect {
    frame.inner(Margin::new(1, 1))
}

/// Long remarks wrap: all of them while the sidebar has room, or else those under the cursor.
pub fn sidebar_lines<'a>(ui: &Ui, view: &'a View, sidebar: Rect) -> Vec<SidebarLine<'a>> {
    let area = inside(sidebar);
    let columns = area.width.saturating_sub(text::cells(text::width(REMARK_MARGIN)));
    let wrapped = |words: &str| text::wrap(words, columns, theme::PLAIN).len().min(REMARK_ROWS_MAX);
    let rows = |remark: Remark| match remark {
        // Its time of day is put in words only as it is drawn, and fits.
        Remark::Limited(_) => 1,
        // Its text gets no row of its own.
        Remark::Receipt(receipt) => wrapped(&progress(receipt)),
        _ => wrapped(&remark.words(view)),
    };
    let mut lines = Vec::new();
    for entry in ui.sidebar.entries(view) {
        let remarks = match &entry {
            Entry::Workspace(id) => Remark::under(view, id, &ui.sidebar.watched),
            Entry::Group(_) => Vec::new(),
        };
        let line = |remark, row, rows| SidebarLine { entry: entry.clone(), remark, row, rows };
        lines.push(line(None, 0, 1));
        for remark in remarks {
            let rows = rows(remark);
            lines.extend((0..rows).map(|row| line(Some(remark), row, rows)));
        }
    }
    if lines.len() > usize::from(area.height) {
        let is_cursor = |line: &SidebarLine| ui.sidebar.cursor.as_ref() == Some(&line.entry);
        lines.retain(|line| is_cursor(line) || line.row == 0);
        lines.iter_mut().filter(|line| !is_cursor(line)).for_each(|line| line.rows = 1);
    }
    lines
}

/// The first line to show, moved no further from `top` than it takes to show `wanted`.
pub fn scroll_to(top: usize, wanted: std::ops::Range<usize>, height: usize, total: usize) -> usize {
    top.max(wanted.end.saturating_sub(height)).min(wanted.start).min(total.saturating_sub(height))
}
