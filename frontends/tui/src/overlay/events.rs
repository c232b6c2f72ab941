//! The log as it grows. It holds a window of records, and asks for more only while it shows.

use std::collections::VecDeque;

use muster_client::{Filter, Finding, Query};
use muster_events::limits::EVENT_PANE_RECORDS_MAX;
use muster_events::{Problem, PublicRecord, Seq, WorkspaceId};
use muster_terminal::input::Input;
use ratatui::layout::{Constraint, Layout};
use ratatui::text::{Line, Span};

use super::{Hints, Then, moved};
use crate::draw::{Canvas, Scene, record, text, theme};
use crate::flow::past;
use crate::update::Turn;

const WIDTH: u16 = 200;
const RECORDS_PER_QUESTION: usize = 200;
/// More are asked for when the cursor comes this near to either end.
const MARGIN: usize = 60;
const WIDE_COLUMNS_MIN: u16 = 90;
const TIME_COLUMNS_MIN: u16 = 60;

#[derive(Debug, Default)]
pub struct Events {
    workspace: Option<WorkspaceId>,
    /// Oldest first, with none missing between them.
    records: VecDeque<PublicRecord>,
    /// The last record that has been looked at. `None` before the first answer.
    through: Option<Seq>,
    has_older: bool,
    /// `None` follows the newest.
    cursor: Option<Seq>,
    /// With the View's number at that time, beyond which a replay must show nothing.
    asked: Option<(Query, Seq)>,
    /// Nothing more is asked until a key is pressed.
    problem: Option<Problem>,
}

impl Events {
    /// What it needs to know next, given how far the log has got.
    pub fn query(&mut self, head: Seq) -> Option<Query> {
        if self.asked.is_some() || self.problem.is_some() {
            return None;
        }
        let workspace = self.workspace.as_ref().map(ToString::to_string);
        let (filter, max) = (Filter { workspace, ..Filter::default() }, RECORDS_PER_QUESTION);
        let (index, oldest) = (self.index(), self.records.front().map(|record| record.seq));
        let query = match (self.through, oldest) {
            (None, _) => Query::Before { seq: head + 1, filter, max },
            (_, Some(seq)) if self.has_older && index < MARGIN => {
                Query::Before { seq, filter, max }
            }
            (Some(seq), _) if seq < head && index + MARGIN >= self.records.len() => {
                Query::After { seq, filter, max }
            }
            _ => return None,
        };
        self.asked = Some((query.clone(), head));
        Some(query)
    }

    pub fn found(&mut self, query: &Query, finding: &Result<Finding, Problem>) {
        let Some((_, head)) = self.asked.take_if(|(asked, _)| asked == query) else { return };
        let Ok(Finding::Records { records }) = finding else {
            let unexpected = || Problem::new("The daemon answered another query");
            self.problem = Some(finding.clone().err().unwrap_or_else(unexpected));
            return;
        };
        let is_full = records.len() == RECORDS_PER_QUESTION;
        if let Query::Before { .. } = query {
            records.iter().rev().for_each(|record| self.records.push_front(record.clone()));
            (self.has_older, self.through) = (is_full, self.through.or(Some(head)));
            if self.records.len() > EVENT_PANE_RECORDS_MAX {
                self.records.truncate(EVENT_PANE_RECORDS_MAX);
                self.through = self.records.back().map(|record| record.seq);
            }
        } else {
            self.records.extend(records.iter().filter(|record| record.seq <= head).cloned());
            let last = records.last().filter(|_| is_full).map(|record| record.seq);
            self.through = Some(last.map_or(head, |last| last.min(head)));
            let surplus = self.records.len().saturating_sub(EVENT_PANE_RECORDS_MAX);
            self.records.drain(..surplus);
            self.has_older |= surplus > 0;
        }
    }

    pub(super) fn input(&mut self, turn: &mut Turn, input: &Input) -> Then {
        let Input::Key(key) = input else { return Then::Stay };
        self.problem = None;
        let (key, index) = (key.to_string(), self.index());
        match (key.as_str(), self.records.get(index)) {
            ("q", _) => return Then::Close,
            ("enter" | "w", Some(record)) => past::why(turn, record.seq),
            ("o", Some(it)) => return past::go_to(turn, Some(it.seq), &it.workspace, it.session),
            ("f", _) if self.workspace.is_some() => *self = Self::default(),
            ("f", _) => match turn.workspace() {
                Ok(it) => *self = Self { workspace: Some(it.workspace.clone()), ..Self::default() },
                Err(_) => turn.say_briefly("No workspace is selected in the sidebar"),
            },
            ("G" | "end", _) => {
                *self = Self { workspace: self.workspace.take(), ..Self::default() }
            }
            (key, _) => {
                let to = moved(key, index, self.records.len(), turn.ui.size.rows / 2);
                let is_newest = to + 1 >= self.records.len() && self.through >= Some(turn.view.seq);
                self.cursor = self.records.get(to).filter(|_| !is_newest).map(|it| it.seq);
            }
        }
        Then::Stay
    }

    pub fn point_at(&mut self, row: usize) {
        self.cursor = self.records.get(row).map(|record| record.seq);
    }

    pub(super) fn hints(&self) -> Hints {
        let narrow = if self.workspace.is_some() { "all workspaces" } else { "this workspace" };
        let follow = self.cursor.map(|_| ("G", "follow"));
        let rest = [("f", narrow), ("o", "go there"), ("j k", "scroll")];
        [("enter", "why"), ("esc", "close")].into_iter().chain(follow).chain(rest).collect()
    }

    pub(super) fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let place = self.workspace.as_ref().map(|it| format!(" of {it}")).unwrap_or_default();
        let follows = self.cursor.is_none() && scene.ui.replay.is_none();
        let title = format!("Events{place}{}", if follows { ", following" } else { "" });
        let area = canvas.dialog(&title, WIDTH, usize::MAX);
        let note = match (&self.problem, self.through) {
            (Some(problem), _) => text::wrap(&problem.to_string(), area.width, theme::ERROR),
            (_, None) => text::wrap("Reading the log…", area.width, theme::MUTED),
            _ if self.records.is_empty() => text::wrap("No records yet.", area.width, theme::MUTED),
            _ => Vec::new(),
        };
        let heights = [Constraint::Length(text::cells(note.len())), Constraint::Fill(1)];
        let [above, list] = Layout::vertical(heights).areas(area);
        canvas.lines(above, note);

        let (index, height) = (self.index(), usize::from(list.height));
        let digits = self.records.back().map_or(0, |record| record.seq.to_string().len());
        let row = |(at, it): (usize, &PublicRecord)| {
            // Only rows that can be in sight are worth putting into words.
            if at.abs_diff(index) > height {
                return Line::default();
            }
            let margin = match area.width {
                WIDE_COLUMNS_MIN.. => {
                    format!("{} {:<6} ", it.at.date_and_clock(scene.zone), it.origin)
                }
                TIME_COLUMNS_MIN.. => format!("{} ", it.at.clock(scene.zone)),
                _ => String::new(),
            };
            let margin = Span::styled(format!("{:>digits$} {margin}", it.seq), theme::MUTED);
            Line::from_iter([margin].into_iter().chain(record::words(it, true)))
        };
        canvas.list(list, self.records.iter().enumerate().map(row).collect(), index);
    }

    fn index(&self) -> usize {
        let found = self.cursor.map(|seq| self.records.partition_point(|record| record.seq < seq));
        found.unwrap_or(usize::MAX).min(self.records.len().saturating_sub(1))
    }
}
