//! What one screen shows, going by the rules and by the look of menus and questions.
//!
//! Nothing here knows about time or reports.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::answered::Answered;
use super::echo::{Echo, ends_like, letters};
use super::rules::{Composer, Matcher, Matchers, Rules};
use super::sight::{Rest, Sight};

/// A dialog is looked for in this many of the last rows that hold text.
const DIALOG_ROWS: usize = 14;
/// A footer, a prompt or the end of a menu is looked for in this many.
const FOOTER_ROWS: usize = 4;
const LIMIT_ROWS: usize = 10;
const SELECTION_MARKS: [char; 6] = ['❯', '›', '>', '▶', '▸', '→'];

#[derive(Clone, Debug, Default)]
pub(super) struct Scene {
    /// `None` where the program has no composer rule, or its composer does not show.
    pub composer: Option<Content>,
    /// Each of these holds the row that showed it.
    pub dialog: Option<String>,
    pub working: Option<String>,
    pub ready: Option<String>,
    pub limit: Option<String>,
    /// Something that looks like a menu or a question, in wording that no rule knows.
    pub puzzle: Option<String>,
    pub chooser: Option<Chooser>,
    pub background_jobs: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Empty,
    /// With its rows as far as the cursor.
    Draft(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Chooser {
    pub wait_row: usize,
    pub selected_row: Option<usize>,
    pub number: Option<u32>,
}

pub(super) struct Reader<'a> {
    pub rules: &'a Rules,
    pub matchers: &'a Matchers,
    pub answered: &'a Answered,
    pub sight: &'a Sight,
    /// What is in the composer, and what was last submitted.
    pub unsent: &'a str,
    pub submitted: &'a str,
    /// The program says that it is at rest, so a question in its last words is only talk.
    pub reported_rest: bool,
}

impl Reader<'_> {
    pub fn read(&self) -> Scene {
        let Self { sight, matchers, .. } = self;
        let composer = self.rules.composers.iter().find_map(|rule| composer(rule, sight));
        let working = self.last(FOOTER_ROWS).find(|row| self.says(*row, &matchers.working));
        let mut scene = Scene {
            working: self.text(working),
            background_jobs: (self.last(FOOTER_ROWS))
                .find_map(|row| matchers.background.count(&sight.rows[row]))
                .unwrap_or(0),
            limit: self.limit(),
            ..Scene::default()
        };
        // Above a composer is the conversation, where any words may appear.
        if composer.is_some() {
            return Scene { composer, ..scene };
        }
        let mut prompt_rows = std::iter::once(sight.cursor_row).chain(self.last(FOOTER_ROWS));
        let is_in_prompt = sight.cursor_visible && matchers.prompt_row.matches(sight.cursor_text());
        let ready = (is_in_prompt.then_some(sight.cursor_row))
            .or_else(|| prompt_rows.find(|row| self.says(*row, &matchers.ready)));
        let asking = self.last(DIALOG_ROWS).filter(|row| self.says(*row, &matchers.asking));
        let asking: Vec<usize> = asking.collect();
        let is_at_prompt = ready == Some(sight.cursor_row);
        if asking.first().is_some_and(|row| !is_at_prompt || *row >= sight.cursor_row) {
            let question = self.last(DIALOG_ROWS).find(|row| self.body(*row).ends_with('?'));
            scene.dialog =
                self.text(question.filter(|q| asking.contains(q)).or(asking.last().copied()));
        }
        scene.chooser = self.chooser();
        if let Some(chooser) = scene.chooser {
            scene.dialog = scene.dialog.or(self.text(Some(chooser.wait_row)));
        }
        scene.ready = self.text(ready);
        let is_typing = !self.unsent.is_empty() && ends_like(sight.cursor_text(), self.unsent);
        if !is_at_prompt && !is_typing {
            scene.puzzle = self.text(self.menu().or_else(|| self.question()));
        }
        scene
    }

    /// The last rows with text that have not been answered, lowest first.
    fn last(&self, count: usize) -> impl Iterator<Item = usize> {
        let rows = self.sight.filled().rev().map(|(row, _)| row);
        rows.filter(|row| !self.body(*row).is_empty())
            .take(count)
            .filter(|row| !self.answered.is_spent(self.sight, *row))
    }

    fn body(&self, row: usize) -> &str {
        self.sight.body(row)
    }

    fn text(&self, row: Option<usize>) -> Option<String> {
        // Moving the selection does not make a new question.
        row.map(|row| self.body(row).trim_start_matches(SELECTION_MARKS).trim_start().to_owned())
    }

    fn says(&self, row: usize, matcher: &Matcher) -> bool {
        matcher.matches(&self.sight.rows[row]) && !self.is_echo(row)
    }

    fn is_echo(&self, row: usize) -> bool {
        [
            Echo { text: self.unsent, submitted: false },
            Echo { text: self.submitted, submitted: true },
        ]
        .iter()
        .any(|echo| echo.explains(self.sight, self.answered, row))
    }

    /// A limit above the echo of the latest prompt belongs to an earlier turn.
    fn limit(&self) -> Option<String> {
        let row = self.last(LIMIT_ROWS).find(|row| self.says(*row, &self.matchers.limit))?;
        let head: String = letters(self.submitted.lines().next().unwrap_or("")).take(16).collect();
        let is_prompt = |text: &String| letters(text).collect::<String>().starts_with(&head);
        if !head.is_empty() && self.sight.rows[row + 1..].iter().any(is_prompt) {
            return None;
        }
        // The reset time is often wrapped onto the next row.
        let is_long = self.sight.rows[row].chars().count() + 20 > self.sight.columns;
        let next = (is_long && row + 1 < self.sight.rows.len()).then(|| self.body(row + 1));
        Some(format!("{} {}", self.body(row), next.unwrap_or("")).trim_end().to_owned())
    }

    fn chooser(&self) -> Option<Chooser> {
        let is_option =
            |row| option_number(self.body(row)).is_some() || is_selected(self.body(row));
        let selected_row = self.last(DIALOG_ROWS).find(|row| is_selected(self.body(*row)));
        let wait_row = self.last(DIALOG_ROWS).find(|row| {
            let is_beside_selection = selected_row.is_some_and(|other| other.abs_diff(*row) <= 3);
            self.says(*row, &self.matchers.wait_option) && (is_option(*row) || is_beside_selection)
        })?;
        Some(Chooser { wait_row, selected_row, number: option_number(self.body(wait_row)) })
    }

    /// The first of a run of numbered options near the bottom, or an option marked as selected.
    fn menu(&self) -> Option<usize> {
        let rows: Vec<usize> = self.last(DIALOG_ROWS).collect();
        let numbered = |row: &usize| {
            option_number(self.body(*row)).filter(|_| !self.is_echo(*row)).map(|n| (*row, n))
        };
        let options: Vec<(usize, u32)> = rows.iter().filter_map(numbered).collect();
        let run = options.windows(2).rfind(|pair| pair[0].1 == pair[1].1 + 1);
        let is_near_bottom = rows.iter().take(FOOTER_ROWS).any(|row| numbered(row).is_some());
        let is_marked = options.iter().any(|(row, _)| is_selected(self.body(*row)));
        let listed = run.filter(|_| is_near_bottom || is_marked).map(|pair| pair[1].0);
        listed.or_else(|| {
            let is_hint = |row: &usize| MENU_HINT.is_match(self.body(*row)) && !self.is_echo(*row);
            self.last(FOOTER_ROWS).find(is_hint).or_else(|| self.unnumbered_menu(&rows))
        })
    }

    /// A marked row with a neighbour indented to match, while the cursor is hidden or on it.
    fn unnumbered_menu(&self, rows: &[usize]) -> Option<usize> {
        let indent = |row: usize| self.sight.rows[row].chars().take_while(|c| *c == ' ').count();
        rows.iter().copied().take(FOOTER_ROWS).find(|&row| {
            let is_sibling =
                |other: &usize| other.abs_diff(row) == 1 && indent(*other) == indent(row) + 2;
            is_selected(self.body(row))
                && (!self.sight.cursor_visible || self.sight.cursor_row == row)
                && rows.iter().any(is_sibling)
                && !self.is_echo(row)
        })
    }

    /// A question at the cursor, or just above a cursor that has no words beside it.
    fn question(&self) -> Option<usize> {
        let cursor = self.sight.cursor_row;
        let is_bare = letters(self.sight.cursor_text()).next().is_none();
        let mut rows =
            self.last(FOOTER_ROWS).filter(|row| letters(self.body(*row)).next().is_some());
        let row = if is_bare { rows.next()? } else { cursor };
        let body = self.body(row);
        let is_talk = self.reported_rest && row != cursor;
        let is_open = body.ends_with(['?', '？']) || (row == cursor && body.contains("? "));
        ((CHOICE.is_match(body) || (is_open && !is_talk)) && !self.is_echo(row)).then_some(row)
    }
}

fn expression(text: &str) -> Regex {
    Regex::new(text).expect("the expressions in this file are valid")
}

static CHOICE: LazyLock<Regex> = LazyLock::new(|| {
    expression(concat!(
        r"(?i)\b(y|yes) ?[/|,] ?(n|no)\b|\(y\)es|\[\w(/\w)+\]|\(\w(/\w)+\)|\[\d+-\d+\]",
        r"|\b(press|hit) (enter|return|any key)|(password|passphrase|token|key|code)[^:]*:$",
        r"|\b(choose|choice|select|pick|option|confirm)\b.*:$",
    ))
});
static MENU_HINT: LazyLock<Regex> = LazyLock::new(|| {
    expression(concat!(
        r"(?i)\benter( to)? (confirm|select|continue|choose)\b|use (the )?arrow keys",
        r"|(^|\s)[(\[]?1[.)\]] ?\S.*\s[(\[]?2[.)\]] ?\S",
    ))
});
static OPTION: LazyLock<Regex> =
    LazyLock::new(|| expression(r"^(?:[❯›>▶▸→*●○◉] *)?[(\[]?(\d{1,2})(?:[.):\]]| -) +\S"));

fn option_number(body: &str) -> Option<u32> {
    OPTION.captures(body)?.get(1)?.as_str().parse().ok()
}

fn is_selected(body: &str) -> bool {
    body.strip_prefix(SELECTION_MARKS).is_some_and(|rest| !rest.trim().is_empty())
}

/// The composer that the cursor is in, if it is in one.
fn composer(rule: &Composer, sight: &Sight) -> Option<Content> {
    let is_framed = !rule.frame.is_empty();
    let text =
        |row: Option<usize>| row.and_then(|row| sight.rows.get(row)).map_or("", String::as_str);
    let is_line = |row| text(row).starts_with(|c| rule.frame.contains(c));
    let has_glyph = |row| text(row).starts_with(&rule.glyph);
    let is_continued = |row: &usize| {
        sight.rows[*row].chars().take(2).all(char::is_whitespace)
            || (rule.gutter && has_glyph(Some(*row)) && has_glyph(row.checked_sub(1)))
    };
    let cursor = sight.cursor_row;
    let top = (0..=cursor).rev().find(|row| !is_continued(row));
    let below = (cursor + 1..sight.rows.len()).find(|row| !is_continued(row));
    // A tall draft pushes its first row off the screen, or behind a frame that says so.
    let has_top = top.map_or(is_framed, |top| {
        (has_glyph(Some(top)) && (!is_framed || is_line(top.checked_sub(1))))
            || (top < cursor && is_line(Some(top)) && text(Some(top)).contains('↑'))
    });
    // The selected option of a menu carries the same glyph, but the cursor is not behind it. In a
    // small window the lower frame may be off the screen.
    let is_composer = has_top
        && sight.cursor_column >= 2
        && (!is_framed || is_line(below) || (below.is_none() && top.is_some()))
        && (!rule.cursor_visible || sight.cursor_visible);
    let is_blank = match sight.rest {
        Rest::Placeholder => true,
        Rest::Blank => !rule.placeholder,
        Rest::Text => false,
    };
    let is_one_row = top == Some(cursor) && (!is_framed || below == Some(cursor + 1));
    is_composer.then(|| {
        if is_one_row && sight.cursor_column == 2 && is_blank {
            Content::Empty
        } else {
            Content::Draft(sight.rows[top.unwrap_or(0)..=cursor].join("\n"))
        }
    })
}
