//! How a workspace's sessions are arranged in tabs and splits.
//!
//! Focus and zoom are not here: each frontend has its own.

use serde::{Deserialize, Serialize};

use crate::SessionId;
use crate::limits::SPLIT_DEPTH_MAX;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Layout {
    pub tabs: Vec<Pane>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Pane {
    /// The last session shows. Those before it run on, and come back when it closes.
    Stack(Vec<SessionId>),
    /// Two or more panes that share the space equally.
    Split { axis: Axis, panes: Vec<Pane> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    /// Side by side.
    Columns,
    /// One above the other.
    Rows,
}

/// Where a new session opens, relative to another one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Placement {
    Tab,
    Right(SessionId),
    Below(SessionId),
    InPlace(SessionId),
}

impl Layout {
    /// The sessions that show in any tab, in reading order.
    pub fn visible(&self) -> Vec<SessionId> {
        self.tabs.iter().flat_map(Pane::visible).collect()
    }

    /// Opens a new tab where the session to stand beside is not there, or is nested too deep.
    pub fn insert(&mut self, session: SessionId, placement: Placement) {
        if !self.tabs.iter_mut().any(|tab| tab.insert(session, placement, 0)) {
            self.tabs.push(Pane::Stack(vec![session]));
        }
    }

    pub fn remove(&mut self, session: SessionId) {
        self.tabs.retain_mut(|tab| tab.remove(session));
    }
}

impl Pane {
    /// The sessions that show in this pane, in reading order.
    pub fn visible(&self) -> Vec<SessionId> {
        match self {
            Self::Stack(sessions) => sessions.last().copied().into_iter().collect(),
            Self::Split { panes, .. } => panes.iter().flat_map(Self::visible).collect(),
        }
    }

    fn is_stack_of(&self, session: SessionId) -> bool {
        matches!(self, Self::Stack(sessions) if sessions.contains(&session))
    }

    /// Whether the session found its place here.
    fn insert(&mut self, session: SessionId, placement: Placement, depth: usize) -> bool {
        let (beside, wanted) = match placement {
            Placement::Tab => return false,
            Placement::Right(beside) => (beside, Some(Axis::Columns)),
            Placement::Below(beside) => (beside, Some(Axis::Rows)),
            Placement::InPlace(beside) => (beside, None),
        };
        let new = Self::Stack(vec![session]);
        match (&mut *self, wanted) {
            (Self::Stack(sessions), _) if !sessions.contains(&beside) => return false,
            (Self::Stack(sessions), None) => sessions.push(session),
            // No screen has room for more, and JSON readers refuse about forty.
            (Self::Stack(_), Some(_)) if depth == SPLIT_DEPTH_MAX => return false,
            (Self::Stack(_), Some(axis)) => {
                *self = Self::Split { axis, panes: vec![self.clone(), new] };
            }
            (Self::Split { axis, panes }, _) => {
                match panes.iter().position(|pane| pane.is_stack_of(beside)) {
                    Some(index) if wanted == Some(*axis) => panes.insert(index + 1, new),
                    _ => {
                        return panes.iter_mut().any(|it| it.insert(session, placement, depth + 1));
                    }
                }
            }
        }
        true
    }

    /// Whether anything is left of this pane.
    fn remove(&mut self, session: SessionId) -> bool {
        match self {
            Self::Stack(sessions) => {
                sessions.retain(|other| *other != session);
                !sessions.is_empty()
            }
            Self::Split { panes, .. } => {
                panes.retain_mut(|pane| pane.remove(session));
                match panes.as_slice() {
                    [] => return false,
                    [only] => *self = only.clone(),
                    _ => {}
                }
                true
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draw(pane: &Pane) -> String {
        match pane {
            Pane::Stack(ids) => ids.iter().map(ToString::to_string).collect::<Vec<_>>().join("<"),
            Pane::Split { axis, panes } => {
                let between = if *axis == Axis::Columns { "|" } else { "/" };
                format!("({})", panes.iter().map(draw).collect::<Vec<_>>().join(between))
            }
        }
    }

    #[test]
    fn panes_open_beside_their_neighbour_and_close_without_a_trace() {
        let s = SessionId;
        let tabs = |layout: &Layout| layout.tabs.iter().map(draw).collect::<Vec<_>>();
        let mut layout = Layout::default();
        layout.insert(s(1), Placement::Tab);
        layout.insert(s(2), Placement::Right(s(1)));
        layout.insert(s(3), Placement::Right(s(1)));
        layout.insert(s(4), Placement::Below(s(2)));
        layout.insert(s(5), Placement::InPlace(s(4)));
        layout.insert(s(6), Placement::Right(s(99)));
        assert_eq!(tabs(&layout), ["(s1|s3|(s2/s4<s5))", "s6"]);
        assert_eq!(layout.visible(), [1, 3, 2, 5, 6].map(s));

        for session in [5, 2, 6, 1] {
            layout.remove(s(session));
        }
        assert_eq!(tabs(&layout), ["(s3|s4)"]);
    }

    #[test]
    fn endless_splitting_goes_on_in_new_tabs_and_can_still_be_read() {
        let mut layout = Layout::default();
        for number in 1..=100 {
            let beside = [Placement::Right, Placement::Below][number as usize % 2];
            layout.insert(SessionId(number), beside(SessionId(number - 1)));
        }
        assert_eq!((layout.visible().len(), layout.tabs.len()), (100, 6));
        let json = serde_json::to_string(&layout).unwrap();
        assert_eq!(serde_json::from_str::<Layout>(&json).unwrap(), layout);
    }
}
