//! Draws the scripted agent, with each real agent's shape of composer. An unchanged frame is empty.

use std::time::Duration;

use unicode_width::UnicodeWidthChar;

use super::persona::Look;

const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
/// Older transcript entries are forgotten.
const ENTRIES_MAX: usize = 200;
/// A longer draft shows its end, and a longer entry its start.
const TEXT_ROWS_MAX: usize = 8;

const PLAIN: &str = "0";
const BOLD: &str = "1";
const DIM: &str = "2";
const RED: &str = "31";
const GREEN: &str = "32";
const YELLOW: &str = "33";
const CYAN: &str = "36";
const GREY: &str = "90";

pub struct Screen {
    look: Look,
    header: String,
    entries: Vec<Entry>,
    /// What the terminal shows: its size, its rows, and where the cursor is.
    size: (usize, usize),
    rows: Vec<String>,
    cursor: String,
}

/// Everything on the screen apart from the transcript.
pub struct Scene<'a> {
    pub draft: &'a str,
    pub working: Option<Duration>,
    /// How long a spinner has stood in for the composer.
    pub loading: Option<Duration>,
    pub dialog: Option<&'a Dialog>,
    pub jobs: u32,
}

pub enum Entry {
    Prompt(String),
    /// Something that it claims to have done, and the result.
    Step(&'static str, &'static str),
    Reply(String),
    Note(String),
    Error(String),
}

#[derive(Clone)]
pub enum Dialog {
    Trust,
    Permission(String),
    Credit { selected: usize },
    Menu,
}

impl Dialog {
    pub fn options(&self) -> [&'static str; 2] {
        match self {
            Self::Trust => ["Yes, I trust this folder", "No, exit"],
            Self::Permission(_) => ["Yes", "No"],
            Self::Credit { .. } => ["Buy more credit", "Wait for credit"],
            Self::Menu => ["Marmalade", "Quince"],
        }
    }

    pub fn selected(&self) -> usize {
        if let Self::Credit { selected } = self { *selected } else { 0 }
    }

    fn question(&self, look: Look) -> String {
        match (self, look) {
            (Self::Trust, Look::Plain) => "This folder is new. Proceed?".to_owned(),
            (Self::Trust, _) => "Trust this folder?".to_owned(),
            (Self::Permission(command), Look::Claude) => {
                format!("Bash command\n  {command}\nDo you want to proceed?")
            }
            (Self::Permission(command), Look::Codex) => {
                format!("Would you like to run the following command?\n  $ {command}")
            }
            (Self::Permission(command), Look::Plain) => format!("Run `{command}`. Proceed?"),
            (Self::Credit { .. }, _) => "You are out of credit".to_owned(),
            (Self::Menu, _) => "Preserves of the day".to_owned(),
        }
    }
}

impl Screen {
    pub fn new(look: Look, model: Option<&str>) -> Self {
        let name = match look {
            Look::Claude => "Scripted Claude",
            Look::Codex => "Scripted Codex",
            Look::Plain => "Scripted agent",
        };
        let model = model.filter(|model| *model != "scripted").map(|model| format!(" as {model}"));
        Self {
            look,
            header: format!("{name}{} · no model is called", model.unwrap_or_default()),
            entries: Vec::new(),
            size: (0, 0),
            rows: Vec::new(),
            cursor: String::new(),
        }
    }

    /// It prints line after line, where the others paint the whole screen.
    pub fn scrolls(&self) -> bool {
        self.look == Look::Plain
    }

    pub fn enter(&self) -> &'static str {
        if self.scrolls() { "\x1b[?2004h" } else { "\x1b[?2004h\x1b[?1049h" }
    }

    pub fn leave(&self) -> &'static str {
        if self.scrolls() { "\x1b[?2004l\r\n" } else { "\x1b[?2004l\x1b[?1049l\x1b[?25h" }
    }

    /// What to write so that the terminal shows the scene, with these entries added.
    pub fn frame(
        &mut self,
        added: impl Iterator<Item = Entry>,
        scene: &Scene,
        size: (usize, usize),
    ) -> String {
        self.entries.extend(added);
        self.entries.drain(..self.entries.len().saturating_sub(ENTRIES_MAX));
        let resized = std::mem::replace(&mut self.size, size) != size;
        if self.scrolls() { self.scroll(scene) } else { self.paint(scene, resized) }
    }

    /// Rewrites the last few rows. A question that has been answered stays above them.
    fn scroll(&mut self, scene: &Scene) -> String {
        let live = match (scene.dialog, scene.working.or(scene.loading)) {
            (Some(dialog @ (Dialog::Menu | Dialog::Credit { .. })), _) => self.dialog_rows(dialog),
            (Some(dialog), _) => self.text_rows("", &(dialog.question(self.look) + " "), YELLOW),
            (None, Some(elapsed)) => vec![styled(CYAN, &spinner(elapsed).to_string())],
            (None, None) => self.draft_rows("> ", scene.draft),
        };
        if live == self.rows && self.entries.is_empty() {
            return String::new();
        }
        let answered = matches!(self.entries.first(), Some(Entry::Note(_)));
        let start = match self.rows.len() {
            0 => format!("{}\r\n", styled(BOLD, &self.header)),
            _ if answered => "\r\n".to_owned(),
            rows => format!("{}\r\x1b[J", "\x1b[A".repeat(rows - 1)),
        };
        let printed = std::mem::take(&mut self.entries);
        let printed = printed.iter().flat_map(|entry| self.entry_rows(entry));
        let frame = start + &printed.chain(live.clone()).collect::<Vec<_>>().join("\r\n");
        self.rows = live;
        frame
    }

    fn paint(&mut self, scene: &Scene, resized: bool) -> String {
        let height = self.size.1;
        let (bottom, cursor) = match (scene.dialog, scene.loading) {
            (Some(dialog), _) => (self.dialog_rows(dialog), None),
            (None, Some(elapsed)) => (vec![styled(CYAN, &spinner(elapsed).to_string())], None),
            (None, None) => self.composer_rows(scene),
        };
        let mut rows = self.text_rows("◆ ", &self.header, "1;35");
        rows.push(String::new());
        rows.extend(self.entries.iter().flat_map(|entry| self.entry_rows(entry)));
        rows.resize(rows.len().max(height.saturating_sub(bottom.len())), String::new());
        rows.extend(bottom);
        rows.drain(..rows.len().saturating_sub(height));

        let mut frame = String::new();
        for (index, row) in rows.iter().enumerate() {
            if resized || self.rows.get(index) != Some(row) {
                frame += &format!("\x1b[{};1H\x1b[2K{row}", index + 1);
            }
        }
        // Claude Code hides its cursor, yet keeps it in the right place.
        let shown = if cursor.is_some() && self.look == Look::Codex { 'h' } else { 'l' };
        let (column, rows_below) = cursor.unwrap_or_default();
        let row = height.saturating_sub(rows_below);
        let cursor = format!("\x1b[{row};{}H\x1b[?25{shown}", column + 1);
        if !frame.is_empty() || cursor != self.cursor {
            frame = format!("\x1b[?2026h{frame}{cursor}\x1b[?2026l");
        }
        (self.rows, self.cursor) = (rows, cursor);
        frame
    }

    /// Also returns the cursor's column, and how many rows are below it.
    fn composer_rows(&self, scene: &Scene) -> (Vec<String>, Option<(usize, usize)>) {
        let activity = scene.working.map_or_else(String::new, |elapsed| {
            let (spinner, seconds) = (spinner(elapsed), elapsed.as_secs());
            self.row(&format!("{spinner} Working ({seconds}s · esc to interrupt)"), CYAN)
        });
        let mut draft = self.draft_rows(self.glyph(), scene.draft);
        let last = wrap(scene.draft, self.text_width()).pop().unwrap_or_default();
        let column = 2 + last.chars().filter_map(UnicodeWidthChar::width).sum::<usize>();
        let plural = if scene.jobs == 1 { "" } else { "s" };
        let footer = match (scene.jobs, self.look) {
            (0, _) => "  Try SLOW 5, RUN date, LIMIT or FAIL".to_owned(),
            (jobs, Look::Claude) => format!("  ⏸ manual mode on · {jobs} shell{plural}"),
            (jobs, _) => format!("  {jobs} background terminal{plural} running · /ps to view"),
        };
        let mut border = String::new();
        if self.look == Look::Claude {
            border = styled(GREY, &"─".repeat(self.size.0));
            draft.iter_mut().last().into_iter().for_each(|row| *row += &styled("7", " "));
        } else if scene.draft.is_empty() {
            draft = vec![format!("{}{}", self.glyph(), self.row("Ask anything", DIM))];
        }
        let above = [String::new(), activity, border.clone()];
        let rows = above.into_iter().chain(draft).chain([border, self.row(&footer, GREY)]);
        (rows.collect(), Some((column, 2)))
    }

    fn dialog_rows(&self, dialog: &Dialog) -> Vec<String> {
        let mut rows = vec![String::new()];
        rows.extend(self.text_rows(" ", &dialog.question(self.look), "1;33"));
        for (index, option) in dialog.options().into_iter().enumerate() {
            let selected = index == dialog.selected();
            let (mark, style) = if selected { (self.glyph(), CYAN) } else { ("  ", PLAIN) };
            rows.push(self.row(&format!("{mark}{}. {option}", index + 1), style));
        }
        rows
    }

    fn entry_rows(&self, entry: &Entry) -> Vec<String> {
        let (mark, text, style) = match entry {
            Entry::Prompt(text) => (self.glyph(), text, BOLD),
            Entry::Step(step, result) => {
                return [self.text_rows("● ", step, PLAIN), self.text_rows("  └ ", result, DIM)]
                    .concat();
            }
            Entry::Reply(text) => ("● ", text, GREEN),
            Entry::Note(text) => ("⎿ ", text, GREY),
            Entry::Error(text) => ("■ ", text, RED),
        };
        let mut rows = self.text_rows(mark, text, style);
        rows.truncate(TEXT_ROWS_MAX);
        rows.extend((!matches!(entry, Entry::Prompt(_))).then(String::new));
        rows
    }

    fn draft_rows(&self, mark: &str, draft: &str) -> Vec<String> {
        let mut rows = self.text_rows(mark, draft, PLAIN);
        rows.drain(1..rows.len().saturating_sub(TEXT_ROWS_MAX).max(1));
        rows
    }

    fn text_rows(&self, mark: &str, text: &str, style: &str) -> Vec<String> {
        let indent = " ".repeat(mark.chars().count());
        let marks = std::iter::once(mark).chain(std::iter::repeat(indent.as_str()));
        let rows = marks.zip(wrap(text, self.text_width()));
        rows.map(|(mark, row)| styled(style, &format!("{mark}{row}"))).collect()
    }

    /// As much of the text as one row holds.
    fn row(&self, text: &str, style: &str) -> String {
        styled(style, &wrap(text, self.text_width()).swap_remove(0))
    }

    /// Leaves room for a mark before the text and the cursor after it.
    fn text_width(&self) -> usize {
        self.size.0.saturating_sub(3).max(2)
    }

    fn glyph(&self) -> &'static str {
        match self.look {
            Look::Claude => "❯ ",
            Look::Codex => "› ",
            Look::Plain => "> ",
        }
    }
}

fn spinner(elapsed: Duration) -> char {
    SPINNER[elapsed.subsec_millis() as usize / 100]
}

fn styled(style: &str, text: &str) -> String {
    format!("\x1b[{style}m{text}\x1b[0m")
}

/// At least one row, with no control characters.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for line in text.split('\n') {
        let (mut row, mut used) = (String::new(), 0);
        for (character, cells) in line.chars().filter_map(|c| Some((c, c.width()?))) {
            if used + cells > width {
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            row.push(character);
            used += cells;
        }
        rows.push(row);
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_or_a_resize_writes_anything() {
        let scene = Scene { draft: "", working: None, loading: None, dialog: None, jobs: 0 };
        let mut screen = Screen::new(Look::Claude, None);
        assert!(screen.frame(None.into_iter(), &scene, (80, 24)).contains("\x1b[22;3H"));
        assert_eq!(screen.frame(None.into_iter(), &scene, (80, 24)), "");
        assert!(screen.frame(None.into_iter(), &scene, (100, 30)).contains("Scripted Claude"));
        assert!(!screen.frame(None.into_iter(), &scene, (1, 1)).is_empty());
    }
}
