//! A workspace's diff, with a cursor on its lines and the notes under them.

use muster_events::limits::DIFF_LINES_MAX;
use muster_events::{DiffLine, FileDiff, LineKind, LineNote, Problem, WorkspaceId};
use muster_terminal::input::Input;
use ratatui::text::{Line, Span};

use super::{Hints, Then};
use crate::draw::{Canvas, Scene, text, theme};
use crate::effect::{Call, Effect};
use crate::flow::{Draft, Form, review};
use crate::state::Ui;
use crate::status;
use crate::update::Turn;

const PAN_COLUMNS: usize = 20;

#[derive(Debug)]
pub struct Review {
    pub workspace: WorkspaceId,
    /// `None` while it is being read.
    files: Option<Result<Vec<FileDiff>, Problem>>,
    /// The index of each row's file, and of its line unless it is the file's heading.
    rows: Vec<(usize, Option<usize>)>,
    cursor: usize,
    /// Characters of each line that are out of sight to the left.
    pan: usize,
}

impl Review {
    pub fn new(workspace: WorkspaceId) -> Self {
        Self { workspace, files: None, rows: Vec::new(), cursor: 0, pan: 0 }
    }

    pub fn show(&mut self, files: Result<Vec<FileDiff>, Problem>) {
        self.rows.clear();
        for (index, file) in files.iter().flatten().enumerate() {
            let lines = (0..file.lines.len().min(DIFF_LINES_MAX)).map(Some);
            self.rows.extend([None].into_iter().chain(lines).map(|line| (index, line)));
        }
        self.cursor = self.cursor.min(self.rows.len().saturating_sub(1));
        self.files = Some(files);
    }

    pub(super) fn input(&mut self, turn: &mut Turn, input: &Input) -> Then {
        let Input::Key(key) = input else { return Then::Stay };
        let is_file = |row: &usize| self.rows[*row].1.is_none();
        let is_hunk = |row: &usize| matches!(self.row(*row), Some((_, Some(it))) if it.kind == LineKind::Hunk);
        let (mut later, mut earlier) = (self.cursor + 1..self.rows.len(), (0..self.cursor).rev());
        match key.to_string().as_str() {
            "q" | "V" => return Then::Close,
            "n" | "tab" => self.cursor = later.find(is_file).unwrap_or(self.cursor),
            "N" | "p" | "shift-tab" => self.cursor = earlier.find(is_file).unwrap_or(0),
            "}" => self.cursor = later.find(is_hunk).unwrap_or(self.cursor),
            "{" => self.cursor = earlier.find(is_hunk).unwrap_or(0),
            "l" | "right" => self.pan += PAN_COLUMNS,
            "h" | "left" => self.pan = self.pan.saturating_sub(PAN_COLUMNS),
            "r" => turn.emit(Effect::Call(Call::Diff(self.workspace.clone()))),
            name @ ("c" | "enter" | "d") => {
                let Some(mut note) = self.note_here(turn.ui) else { return Then::Stay };
                let (workspace, text) = (self.workspace.clone(), std::mem::take(&mut note.text));
                match name {
                    "d" => review::keep(turn, workspace, note),
                    _ => Draft { form: Form::LineNote { workspace, note }, text }.edit(turn),
                }
            }
            "s" => match review::send(turn, &self.workspace) {
                Ok(()) => return Then::Close,
                Err(problem) => turn.complain(problem),
            },
            key => {
                let page = turn.ui.size.rows.saturating_sub(5).max(1);
                self.cursor = super::moved(key, self.cursor, self.rows.len(), page);
            }
        }
        Then::Stay
    }

    pub(super) fn hints(&self, scene: &Scene) -> Hints {
        let mut hints = vec![("c", "note"), ("esc", "close"), ("n N", "file"), ("j k", "line")];
        if !self.notes(scene.ui).is_empty() {
            hints.splice(1..1, [("s", "send notes"), ("d", "delete note")]);
        }
        hints.extend([("} {", "hunk"), ("h l", "pan"), ("r", "reload")]);
        hints
    }

    pub(super) fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let mut area = canvas.dialog(&self.title(scene.ui), u16::MAX, usize::MAX);
        let conflicts = scene.view.workspaces.get(&self.workspace).map(|it| &it.conflicts);
        let warnings = conflicts.into_iter().flatten();
        let warnings =
            warnings.flat_map(|it| text::wrap(&format!("⚠ {it}"), area.width, theme::ERROR));
        let warnings: Vec<_> = warnings.take(usize::from(area.height / 3)).collect();
        let taken = text::cells(warnings.len());
        canvas.lines(area, warnings);
        (area.y, area.height) = (area.y + taken, area.height - taken);

        let instead = match &self.files {
            None => "Comparing…".to_owned(),
            Some(Err(problem)) => {
                format!("{problem}\n{}", problem.hint.as_deref().unwrap_or_default())
            }
            Some(Ok(_)) => "Nothing has changed since its base.".to_owned(),
        };
        if self.rows.is_empty() {
            return canvas.lines(area, text::wrap(&instead, area.width, theme::MUTED));
        }
        let height = usize::from(area.height);
        let notes: Vec<_> = self.notes(scene.ui).iter().map(|it| (self.row_of(it), it)).collect();
        let near = self.cursor.saturating_sub(height)..(self.cursor + height).min(self.rows.len());
        let (mut lines, mut cursor) = (Vec::new(), 0);
        for row in near {
            let mut line = self.line(row);
            if row == self.cursor {
                cursor = lines.len();
                line = Line::styled(
                    text::pad(&line.to_string(), area.width.into()),
                    theme::CURSOR_ROW,
                );
            }
            lines.push(line);
            for (_, note) in notes.iter().filter(|(at, _)| *at == row) {
                let is_adrift = self.row(row).is_some_and(|(file, line)| {
                    (&file.path, line) != (&note.path, note.line.as_ref())
                });
                let words = if is_adrift {
                    format!("({}) {}", note.place(), note.text)
                } else {
                    note.text.clone()
                };
                lines.extend(text::hang(
                    &Span::styled("      ✎ ", theme::KEY),
                    &words,
                    area.width,
                    theme::KEY,
                ));
            }
        }
        let top = cursor.saturating_sub(height / 2).min(lines.len().saturating_sub(height));
        canvas.lines(area, lines.into_iter().skip(top));
        if let Some((file, _)) = self.row(self.cursor) {
            let (number, count) = (self.rows[self.cursor].0 + 1, self.files().len());
            let place = format!("file {number} of {count} · {}", file.path);
            canvas.caption(area, area.bottom(), Line::styled(place, theme::MUTED));
        }
    }

    fn title(&self, ui: &Ui) -> String {
        let sum = |count: fn(&FileDiff) -> u32| {
            self.files().iter().map(count).map(u64::from).sum::<u64>()
        };
        let mut title = format!("Changes of {}", self.workspace);
        if !self.rows.is_empty() {
            title += &format!(" · +{} -{}", sum(|file| file.added), sum(|file| file.removed));
        }
        match self.notes(ui).len() {
            0 => title,
            notes => format!("{title} · {}", status::count(notes, "unsent note")),
        }
    }

    fn line(&self, row: usize) -> Line<'static> {
        let Some((file, line)) = self.row(row) else { return Line::default() };
        let Some(DiffLine { kind, number, text }) = line else {
            let cut =
                (file.lines.len() > DIFF_LINES_MAX).then_some(", cut short; see `muster diff`");
            let about = format!("  {}{}", file.summary(), cut.unwrap_or_default());
            return Line::from(vec![
                Span::styled(file.path.clone(), theme::STRONG),
                Span::styled(about, theme::MUTED),
            ]);
        };
        let (mark, style) = match kind {
            LineKind::Hunk => {
                return Line::from(Span::styled(format!("      {text}"), theme::FOCUS));
            }
            LineKind::Same => (' ', theme::PLAIN),
            LineKind::Added => ('+', theme::ADDED),
            LineKind::Removed => ('-', theme::ERROR),
        };
        let widest = muster_events::limits::TERMINAL_SIZE_MAX.0.into();
        let shown: String =
            text.replace('\t', "    ").chars().skip(self.pan).take(widest).collect();
        Line::from(vec![
            Span::styled(format!("{number:>5} "), theme::MUTED),
            Span::styled(format!("{mark} {shown}"), style),
        ])
    }

    fn files(&self) -> &[FileDiff] {
        self.files.as_ref().and_then(|files| files.as_deref().ok()).unwrap_or_default()
    }

    fn row(&self, row: usize) -> Option<(&FileDiff, Option<&DiffLine>)> {
        let (file, line) = self.rows.get(row)?;
        let file = self.files().get(*file)?;
        Some((file, line.and_then(|line| file.lines.get(line))))
    }

    fn notes<'a>(&self, ui: &'a Ui) -> &'a [LineNote] {
        ui.notes.get(&self.workspace).map(Vec::as_slice).unwrap_or_default()
    }

    /// A note whose line has left the diff stays in sight: under its file, or else at the top.
    fn row_of(&self, note: &LineNote) -> usize {
        let Some(index) = self.files().iter().position(|file| file.path == note.path) else {
            return 0;
        };
        let line =
            self.files()[index].lines.iter().position(|line| Some(line) == note.line.as_ref());
        let find = |line| self.rows.binary_search(&(index, line)).ok();
        find(line).or(find(None)).unwrap_or(0)
    }

    /// The note under the cursor, or a blank one for that place.
    fn note_here(&self, ui: &Ui) -> Option<LineNote> {
        let on_hunk = self.row(self.cursor)?.1.is_some_and(|line| line.kind == LineKind::Hunk);
        let row = self.cursor + usize::from(on_hunk);
        let (file, line) = self.row(row)?;
        let blank =
            || LineNote { path: file.path.clone(), line: line.cloned(), text: String::new() };
        Some(
            self.notes(ui)
                .iter()
                .find(|note| self.row_of(note) == row)
                .cloned()
                .unwrap_or_else(blank),
        )
    }
}
