//! The borders that can be moved: the sidebar's, and those between the panes of a split.

use muster_events::{Axis, Pane, SessionId, View};
use ratatui::layout::{Position, Rect};

use crate::geometry::{Geometry, SIDEBAR_COLUMNS_MIN, split};
use crate::keys::Scope;
use crate::state::{Panes, Ui};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BorderId {
    Sidebar,
    /// After the pane with this index, in the split that has this [`Panes::key`].
    Split(Vec<SessionId>, usize),
}

pub struct Border {
    pub id: BorderId,
    axis: Axis,
    before: Rect,
    after: Rect,
    /// Of all the panes of its split.
    lengths: Vec<u16>,
}

impl Border {
    /// The one under the mouse: either of its two lines.
    pub fn at(ui: &Ui, view: &View, at: Position) -> Option<Self> {
        let is_under = |it: &Self| matches!(it.distance_to(at), -1 | 0) && it.adjoins(at);
        Self::all(ui, view).into_iter().find(is_under)
    }

    pub fn find(ui: &Ui, view: &View, id: &BorderId) -> Option<Self> {
        Self::all(ui, view).into_iter().find(|it| it.id == *id)
    }

    /// The one after whatever has the keys, or else the one before it.
    pub fn of_focus(ui: &Ui, view: &View, axis: Axis) -> Option<Self> {
        let geometry = Geometry::of(ui, view);
        let frame = match ui.focus {
            Scope::Sidebar => geometry.sidebar,
            Scope::Terminal => geometry.pane(ui.session(view)?.id)?.frame,
        };
        Self::all(ui, view)
            .into_iter()
            .rfind(|it| it.axis == axis && it.adjoins(frame.as_position()))
    }

    pub fn distance_to(&self, at: Position) -> i32 {
        match self.axis {
            Axis::Columns => i32::from(at.x) - i32::from(self.after.x),
            Axis::Rows => i32::from(at.y) - i32::from(self.after.y),
        }
    }

    /// Moves it right or down, but never so far that a pane would be hidden for lack of room.
    pub fn shift(&self, ui: &mut Ui, view: &View, cells: i32) {
        let hidden = Geometry::of(ui, view).hidden_panes;
        let sizes = ui.panes.sizes.clone();
        for distance in (1..=cells.abs()).rev() {
            if self.place(&mut ui.panes, distance * cells.signum()).is_some()
                && Geometry::of(ui, view).hidden_panes <= hidden
            {
                return;
            }
        }
        ui.panes.sizes = sizes;
    }

    fn place(&self, panes: &mut Panes, cells: i32) -> Option<()> {
        let plus = |length: u16, cells: i32| u16::try_from(i32::from(length) + cells).ok();
        match &self.id {
            BorderId::Sidebar => {
                panes.sizes.sidebar =
                    Some(plus(self.before.width, cells)?.max(SIDEBAR_COLUMNS_MIN));
            }
            BorderId::Split(key, index) => {
                let mut lengths = self.lengths.clone();
                lengths[*index] = plus(lengths[*index], cells)?;
                lengths[index + 1] = plus(lengths[index + 1], -cells)?;
                panes.sizes.splits.insert(key.clone(), lengths);
            }
        }
        Some(())
    }

    fn adjoins(&self, at: Position) -> bool {
        self.before.contains(at) || self.after.contains(at)
    }

    /// Those that show, outermost first.
    fn all(ui: &Ui, view: &View) -> Vec<Self> {
        let Geometry { sidebar: before, main: after, panes, .. } = Geometry::of(ui, view);
        let mut borders = Vec::new();
        if !before.is_empty() && !after.is_empty() {
            let (id, axis) = (BorderId::Sidebar, Axis::Columns);
            borders.push(Self { id, axis, before, after, lengths: Vec::new() });
        }
        if let Some(tab) = ui.tab(view).filter(|_| panes.len() > 1) {
            Self::collect(tab, after, &ui.panes, &mut borders);
        }
        borders
    }

    fn collect(pane: &Pane, frame: Rect, own: &Panes, borders: &mut Vec<Self>) {
        let Pane::Split { axis, panes } = pane else { return };
        let frames = split(*axis, panes, frame, own);
        let length = |it: &Rect| if *axis == Axis::Columns { it.width } else { it.height };
        borders.extend(frames.windows(2).enumerate().map(|(index, pair)| Self {
            id: BorderId::Split(Panes::key(panes), index),
            axis: *axis,
            before: pair[0],
            after: pair[1],
            lengths: frames.iter().map(length).collect(),
        }));
        panes.iter().zip(frames).for_each(|(pane, frame)| Self::collect(pane, frame, own, borders));
    }
}
