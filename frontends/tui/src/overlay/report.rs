//! An answer about the past, as rows that lead on: why a record came to be, or a digest.

use jiff::tz::TimeZone;
use muster_client::{Finding, Query, Why};
use muster_events::{
    Digest, Highlight, HighlightKind, Problem, PublicRecord, Seq, SessionId, Timestamp, WorkspaceId,
};
use muster_terminal::input::Input;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Hints, Then, moved};
use crate::draw::{Canvas, Scene, dialog_room, record, text, theme};
use crate::flow::past;
use crate::status::Urgency;
use crate::update::Turn;

const WIDTH: u16 = 110;
const TIME_COLUMNS_MIN: u16 = 60;

#[derive(Debug)]
pub struct Report {
    query: Query,
    /// Where a digest begins.
    since: Option<Timestamp>,
    /// Empty until the answer comes.
    rows: Vec<Row>,
    /// A row, and a line of it, so that all of a long one can be scrolled to.
    cursor: (usize, usize),
}

#[derive(Debug, Default)]
struct Row {
    mark: Span<'static>,
    record: Option<(Seq, Timestamp)>,
    text: String,
    style: Style,
    workspace: Option<WorkspaceId>,
    session: Option<SessionId>,
}

impl Report {
    pub fn awaiting(query: Query) -> Self {
        Self { query, since: None, rows: Vec::new(), cursor: (0, 0) }
    }

    pub fn found(&mut self, query: &Query, finding: &Result<Finding, Problem>) {
        if self.query != *query || !self.rows.is_empty() {
            return;
        }
        self.rows = match finding {
            Ok(Finding::Why(why)) => {
                self.cursor.0 = why.chain.len();
                explanation(why)
            }
            Ok(Finding::Digest(digest)) => {
                self.since = Some(digest.since);
                summary(digest)
            }
            Ok(_) => vec![prose("The daemon answered another query.", theme::ERROR)],
            Err(problem) => {
                let hint = problem.hint.iter().map(|hint| prose(hint, theme::PLAIN));
                [prose(problem.to_string(), theme::ERROR)].into_iter().chain(hint).collect()
            }
        };
    }

    pub(super) fn input(&mut self, turn: &mut Turn, input: &Input) -> Then {
        let Input::Key(key) = input else { return Then::Stay };
        let (key, row) = (key.to_string(), self.rows.get(self.cursor.0));
        let seq = row.and_then(|row| row.record).map(|(seq, _)| seq);
        match (key.as_str(), self.is_digest(), row, seq) {
            ("q", ..) => return Then::Close,
            ("o", _, Some(row), _) | ("enter", true, Some(row), _) => {
                return past::go_to(turn, seq, &row.workspace, row.session);
            }
            ("w" | "enter", is_digest, _, Some(seq)) => {
                past::why(turn, seq);
                // One explanation takes another's place, so that they do not pile up.
                return if is_digest { Then::Stay } else { Then::Close };
            }
            (key, ..) => {
                let room = dialog_room(turn.ui.window(), WIDTH);
                let (mut places, _) = self.lines(room.width, &TimeZone::UTC);
                places.retain(|(row, _)| !self.rows[*row].text.is_empty());
                let to = moved(key, self.index(&places), places.len(), room.height);
                self.cursor = places.get(to).copied().unwrap_or(self.cursor);
            }
        }
        Then::Stay
    }

    pub fn point_at(&mut self, window: Rect, line: usize) {
        let (places, _) = self.lines(dialog_room(window, WIDTH).width, &TimeZone::UTC);
        self.cursor = places.get(line).copied().unwrap_or(self.cursor);
    }

    pub(super) fn hints(&self) -> Hints {
        let row = self.rows.get(self.cursor.0);
        let (go, why) = if self.is_digest() { ("enter", "w") } else { ("o", "enter") };
        let go = row.filter(|row| row.workspace.is_some()).map(|_| (go, "go there"));
        let why = row.filter(|row| row.record.is_some()).map(|_| (why, "why"));
        [Some(("esc", "close")), go, why, Some(("j k", "move"))].into_iter().flatten().collect()
    }

    pub(super) fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let title = match (&self.query, self.since) {
            (Query::Why { seq }, _) => format!("Why record {seq}"),
            (_, Some(since)) => format!("Since {}", since.date_and_clock(scene.zone)),
            (_, None) => "Digest".to_owned(),
        };
        let (places, lines) = self.lines(canvas.dialog_width(WIDTH), scene.zone);
        let area = canvas.dialog(&title, WIDTH, lines.len().max(1));
        match lines.is_empty() {
            true => canvas.lines(area, [Line::styled("Reading the log…", theme::MUTED)]),
            false => canvas.list(area, lines, self.index(&places)),
        }
    }

    fn is_digest(&self) -> bool {
        matches!(self.query, Query::Digest { .. })
    }

    fn index(&self, places: &[(usize, usize)]) -> usize {
        places.iter().rposition(|place| *place <= self.cursor).unwrap_or_default()
    }

    /// Each line's place for the cursor, and the lines.
    fn lines(&self, width: u16, zone: &TimeZone) -> (Vec<(usize, usize)>, Vec<Line<'static>>) {
        let last = self.rows.iter().filter_map(|row| Some(row.record?.0)).max();
        let digits = last.unwrap_or_default().to_string().len();
        let (mut places, mut all) = (Vec::new(), Vec::new());
        for (index, row) in self.rows.iter().enumerate() {
            let numbers = row.record.map(|(seq, at)| match width {
                TIME_COLUMNS_MIN.. => format!(" {seq:>digits$} {} ", at.clock(zone)),
                _ => format!(" {seq:>digits$} "),
            });
            let numbers = Span::styled(numbers.unwrap_or_default(), theme::MUTED);
            let room = width.saturating_sub(text::cells(row.mark.width()));
            for (number, mut line) in
                text::hang(&numbers, &row.text, room, row.style).into_iter().enumerate()
            {
                let blank = || " ".repeat(row.mark.width()).into();
                line.spans.insert(0, if number == 0 { row.mark.clone() } else { blank() });
                places.push((index, number));
                all.push(line);
            }
        }
        (places, all)
    }
}

fn prose(text: impl Into<String>, style: Style) -> Row {
    Row { text: text.into(), style, ..Row::default() }
}

fn explanation(Why { chain, effects, has_more_effects }: &Why) -> Vec<Row> {
    let (Some(first), Some(asked)) = (chain.first(), chain.last()) else {
        return vec![prose("Nothing is known of it.", theme::MUTED)];
    };
    let row = |it: &PublicRecord| Row {
        mark: Span::styled(if it.seq == asked.seq { ">" } else { " " }, theme::KEY),
        record: Some((it.seq, it.at)),
        text: Line::from(record::words(it, true)).to_string(),
        style: theme::PLAIN,
        workspace: it.workspace.clone(),
        session: it.session,
    };
    let mut rows = vec![prose(format!("It began with {}:", first.first_cause()), theme::STRONG)];
    rows.extend(chain.iter().map(row));
    if let Some(evidence) = asked.evidence() {
        rows.extend([Row::default(), prose(format!("Evidence, {evidence}"), theme::PLAIN)]);
    }
    let heading = if effects.is_empty() { "Nothing followed from it." } else { "What followed:" };
    rows.extend([Row::default(), prose(heading, theme::STRONG)]);
    rows.extend(effects.iter().map(row));
    rows.extend(has_more_effects.then(|| prose("…and more.", theme::MUTED)));
    rows
}

fn summary(digest: &Digest) -> Vec<Row> {
    let mut rows = Vec::new();
    let workspaces = digest.workspaces.iter().map(|it| {
        let heading = format!("{}: {}", it.workspace, it.summary());
        (heading, Some(&it.workspace), [&it.needs_you[..], &it.highlights[..]])
    });
    let tasks = digest.tasks.iter().map(|it| {
        (format!("{}: {}", it.task, it.title), it.workspace.as_ref(), [&[][..], &it.highlights[..]])
    });
    for (heading, workspace, highlights) in workspaces.chain(tasks) {
        let row = |Highlight { kind, seq, at, session, text }: &Highlight| {
            let (mark, style) = match kind {
                HighlightKind::Finished => (" ✓ ", theme::badge(Urgency::Finished)),
                HighlightKind::Failed => (" ✗ ", theme::badge(Urgency::Failed)),
                HighlightKind::Limit => (" ~ ", theme::badge(Urgency::Limited)),
                HighlightKind::NeedsYou => (" ! ", theme::badge(Urgency::Waiting)),
                HighlightKind::News => (" · ", theme::MUTED),
            };
            Row {
                mark: Span::styled(mark, style),
                record: Some((*seq, *at)),
                text: session.map_or_else(|| text.clone(), |id| format!("{id} {text}")),
                style: theme::PLAIN,
                workspace: workspace.cloned(),
                session: *session,
            }
        };
        rows.push(Row { workspace: workspace.cloned(), ..prose(heading, theme::STRONG) });
        rows.extend(highlights.into_iter().flatten().map(row).chain([Row::default()]));
    }
    if rows.pop().is_none() {
        rows.push(prose("Nothing has finished or failed, and nothing needs you.", theme::PLAIN));
    }
    rows
}
