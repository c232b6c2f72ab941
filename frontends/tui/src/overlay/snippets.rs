//! Picks a snippet: Recent first, then by category, with its body and origin below.
//!
//! A broadcast always goes through the editor. For one agent, a whole key sends at once.

use std::time::{Duration, Instant};

use muster_home::{Snippet, SnippetOrigin, Snippets};
use muster_terminal::input::Input;
use ratatui::layout::{Constraint, Layout};
use ratatui::text::{Line, Span};

use super::list::{List, PREVIEW_ROWS, Shown};
use super::{Hints, Then};
use crate::draw::{Canvas, text, theme};
use crate::flow::send::{Recipients, Target};
use crate::flow::{Choice, Draft, Form, snippets};
use crate::keys::{Chord, Scope};
use crate::query::has_words;
use crate::update::Turn;

const WIDTH: u16 = 96;
const ROWS: usize = 17;
const RELOAD_PAUSE: Duration = Duration::from_millis(500);
const RECENT: &str = "Recent";

#[derive(Debug)]
pub struct SnippetPicker {
    snippets: Snippets,
    recipients: Recipients,
    /// The keys to choose from, where not all are offered.
    only: Option<Vec<String>>,
    recent: Vec<String>,
    list: List,
    pub reload_at: Instant,
}

enum Row<'a> {
    Heading(&'a str),
    /// With its index among those that match.
    Snippet(usize, &'a Snippet),
}

impl SnippetPicker {
    pub fn new(
        snippets: Snippets,
        recipients: Recipients,
        only: Option<Vec<String>>,
        turn: &Turn,
    ) -> Self {
        let (recent, reload_at) =
            (turn.view.overview.recent_snippets.clone(), turn.now + RELOAD_PAUSE);
        Self { snippets, recipients, only, recent, list: List::default(), reload_at }
    }

    /// Whether to read the files again now.
    pub(super) fn is_due(&mut self, now: Instant) -> bool {
        let is_due = now >= self.reload_at;
        if is_due {
            self.reload_at = now + RELOAD_PAUSE;
        }
        is_due
    }

    /// The cursor stays on its snippet.
    pub fn refresh(&mut self, snippets: Snippets) {
        let key = self.current().map(|snippet| snippet.key.clone());
        self.snippets = snippets;
        let index = self.matching().iter().position(|(_, it)| Some(&it.key) == key.as_ref());
        self.list.cursor = index.unwrap_or_default();
    }

    /// Returns false for a heading.
    pub fn point_at(&mut self, row: usize) -> bool {
        let Some(Row::Snippet(index, _)) = self.rows().into_iter().nth(row) else { return false };
        self.list.cursor = index;
        true
    }

    pub(super) fn input(&mut self, turn: &mut Turn, input: &Input) -> Then {
        let name = if let Input::Key(key) = input { key.to_string() } else { String::new() };
        let draft = self.current().map(|snippet| snippets::draft(snippet, self.recipients.clone()));
        let only = self.recipients.sessions().next().filter(|_| !self.recipients.is_broadcast);
        match (name.as_str(), draft, only) {
            ("ctrl-f", ..) => {
                let form = Form::Prompt { recipients: self.recipients.clone(), snippet: None };
                Draft::blank(form).edit(turn);
            }
            ("enter", Some(draft), Some(_)) => draft.submit(turn),
            ("shift-enter" | "alt-enter", Some(draft), Some(session)) => {
                Choice::Insert(session, draft.text).follow(turn);
            }
            ("enter" | "tab", Some(draft), _) => draft.edit(turn),
            // The first bracket opened this, but the two were the terminals' leader.
            ("]", ..) if self.list.query.is_empty() && turn.ui.focus == Scope::Sidebar => {
                turn.ui.keyboard.pending = Some(Chord::start(Scope::Terminal));
            }
            _ => {
                let is_new = self.list.input(input, self.matching().len());
                let Some(snippet) = self.named().filter(|_| is_new) else { return Then::Stay };
                snippets::draft(snippet, self.recipients.clone()).submit(turn);
            }
        }
        Then::Close
    }

    pub(super) fn hints(&self) -> Hints {
        let mut hints = match self.recipients.is_broadcast {
            true => vec![("enter", "edit and send"), ("ctrl-f", "free text")],
            false => vec![
                ("enter", "send"),
                ("tab", "edit first"),
                ("shift-enter", "insert"),
                ("ctrl-f", "free text"),
            ],
        };
        hints.push(("esc", "cancel"));
        hints
    }

    pub(super) fn draw(&self, canvas: &mut Canvas) {
        let width = canvas.dialog_width(WIDTH);
        let recap = self.recipients.recap(|recap| canvas.fits_heading(WIDTH, recap));
        let mut above = text::wrap(&recap, width, theme::STRONG);
        if let Some(problem) = self.snippets.problems().first() {
            above.extend(text::wrap(&format!("✗ {problem}"), width, theme::ERROR));
        }
        let area = canvas.dialog("Snippets", WIDTH, above.len() + 1 + ROWS + PREVIEW_ROWS);
        let above_rows = text::cells(above.len()).min(area.height / 2);
        let [top, rest] =
            Layout::vertical([Constraint::Length(above_rows), Constraint::Fill(1)]).areas(area);
        canvas.lines(top, above);

        let matching = self.matching();
        let key_width =
            matching.iter().map(|(_, it)| text::width(&it.key)).max().unwrap_or_default();
        // One long key must not push every description out of sight.
        let key_width = key_width.min(usize::from(width) / 3);
        let (mut rows, mut cursor) = (Vec::new(), 0);
        for row in self.rows() {
            let (index, snippet) = match row {
                Row::Snippet(index, snippet) => (index, snippet),
                Row::Heading(heading) => {
                    rows.push(Line::styled(heading, theme::STRONG));
                    continue;
                }
            };
            if index == self.list.cursor {
                cursor = rows.len();
            }
            let key =
                Span::styled(format!("  {}  ", text::pad(&snippet.key, key_width)), theme::KEY);
            let about = snippet.description.as_deref().or(snippet.body.lines().next());
            rows.push(Line::from(vec![key, about.unwrap_or_default().into()]));
        }
        let preview = self.current().map(|snippet| {
            let origin = match snippet.origin {
                SnippetOrigin::BuiltIn => "built in",
                SnippetOrigin::User => "from your snippets.yaml",
                SnippetOrigin::Project => "from the project's .muster/snippets.yaml",
            };
            let mut lines = vec![Line::styled(format!("{} · {origin}", snippet.key), theme::MUTED)];
            lines.extend(text::wrap(&snippet.prompt(), width, theme::PLAIN));
            lines
        });
        self.list.draw(
            canvas,
            rest,
            Shown { rows, cursor, empty: "There are no snippets.", preview },
        );
    }

    fn rows(&self) -> Vec<Row<'_>> {
        let (mut rows, mut heading) = (Vec::new(), None);
        for (index, (group, snippet)) in self.matching().into_iter().enumerate() {
            if self.list.query.is_empty() && heading.replace(group) != Some(group) {
                rows.push(Row::Heading(group));
            }
            rows.push(Row::Snippet(index, snippet));
        }
        rows
    }

    fn current(&self) -> Option<&Snippet> {
        self.matching().get(self.list.cursor).map(|(_, snippet)| *snippet)
    }

    /// The snippet whose key is the query and starts no other. A shell would run it unseen.
    fn named(&self) -> Option<&Snippet> {
        let is_for_agent =
            matches!(&self.recipients.each[..], [only] if matches!(only.target, Target::Agent(_)));
        let starting: Vec<_> =
            self.offered().filter(|it| it.key.starts_with(&self.list.query)).collect();
        let [only] = starting[..] else { return None };
        (is_for_agent && !self.recipients.is_broadcast && only.key == self.list.query)
            .then_some(only)
    }

    /// A snippet for a tracker's workspaces is not offered on any other.
    fn offered(&self) -> impl Iterator<Item = &Snippet> {
        let is_wanted = |key| self.only.as_ref().is_none_or(|only| only.contains(key));
        self.snippets.iter().filter(move |it| it.provider.is_none() && is_wanted(&it.key))
    }

    /// Each with the heading that it stands under.
    fn matching(&self) -> Vec<(&str, &Snippet)> {
        let query = self.list.query.to_lowercase();
        let mut ranked: Vec<_> = (self.offered())
            .filter_map(|snippet| {
                let (key, category) =
                    (snippet.key.to_lowercase(), snippet.category.as_deref().unwrap_or("Other"));
                let description = snippet.description.as_deref().unwrap_or_default();
                let words = format!("{key} {description} {category}");
                let recency = self.recent.iter().position(|recent| *recent == snippet.key);
                let rank = (key != query, !key.starts_with(&query), recency.unwrap_or(usize::MAX));
                let heading = if recency.is_some() { RECENT } else { category };
                has_words(&words, &query).then_some((rank, heading, snippet))
            })
            .collect();
        ranked.sort_by_key(|(rank, heading, _)| (*rank, *heading));
        ranked.into_iter().map(|(_, heading, snippet)| (heading, snippet)).collect()
    }
}
