//! One row of a screen or of scrollback, as runs of cells that look alike.

use serde::{Deserialize, Serialize};

use super::{Style, is_default};

/// Blank cells at the end are left out, unless the row is wrapped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Run>,
    /// The line goes on in the next row.
    #[serde(skip_serializing_if = "is_default")]
    pub wrapped: bool,
}

/// Neighbouring cells of one style and width.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// One character for each cell, unless `joined`.
    pub text: String,
    #[serde(skip_serializing_if = "is_default")]
    pub style: Style,
    /// The target of an OSC 8 link.
    #[serde(skip_serializing_if = "is_default")]
    pub link: Option<String>,
    /// Each cell takes two columns.
    #[serde(skip_serializing_if = "is_default")]
    pub wide: bool,
    /// The whole text is one cell, such as a letter with its accents or a compound emoji.
    #[serde(skip_serializing_if = "is_default")]
    pub joined: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell<'a> {
    pub column: u16,
    pub grapheme: &'a str,
    /// 1 or 2.
    pub width: u16,
    pub style: Style,
    pub link: Option<&'a str>,
}

impl Row {
    /// Without trailing spaces.
    pub fn text(&self) -> String {
        let mut text: String = self.runs.iter().map(|run| run.text.as_str()).collect();
        text.truncate(text.trim_end_matches(' ').len());
        text
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let graphemes = self.runs.iter().flat_map(|run| {
            run.text.split_inclusive(|_| !run.joined).map(move |grapheme| (run, grapheme))
        });
        graphemes.scan(0_u16, |next, (run, grapheme)| {
            let (column, width) = (*next, 1 + u16::from(run.wide));
            *next = column.saturating_add(width);
            Some(Cell { column, grapheme, width, style: run.style, link: run.link.as_deref() })
        })
    }

    /// Adds a cell at the end, whatever its `column` says.
    pub fn push(&mut self, cell: Cell<'_>) {
        let (wide, joined) = (cell.width > 1, cell.grapheme.chars().nth(1).is_some());
        match self.runs.last_mut() {
            Some(run)
                if !(joined || run.joined)
                    && (run.wide, run.style, run.link.as_deref())
                        == (wide, cell.style, cell.link) =>
            {
                run.text.push_str(cell.grapheme);
            }
            _ => self.runs.push(Run {
                text: cell.grapheme.to_owned(),
                style: cell.style,
                link: cell.link.map(str::to_owned),
                wide,
                joined,
            }),
        }
    }
}

/// The same lines, wrapped at another width.
pub fn reflow(rows: &[Row], columns: u16) -> Vec<Row> {
    let mut flowed = Vec::with_capacity(rows.len());
    for line in rows.split_inclusive(|row| !row.wrapped) {
        let (mut row, mut used) = (Row::default(), 0_u16);
        for cell in line.iter().flat_map(Row::cells) {
            if used > 0 && used.saturating_add(cell.width) > columns {
                flowed.push(Row { wrapped: true, ..std::mem::take(&mut row) });
                used = 0;
            }
            row.push(cell);
            used = used.saturating_add(cell.width);
        }
        flowed.push(Row { wrapped: line.last().is_some_and(|last| last.wrapped), ..row });
    }
    flowed
}

/// The lines that the program printed: wrapped rows are joined, and trailing blank lines left out.
pub fn text_of(rows: &[Row]) -> Vec<String> {
    let text = |line: &[Row]| {
        let runs = line.iter().flat_map(|row| &row.runs);
        runs.map(|run| run.text.as_str()).collect::<String>().trim_end_matches(' ').to_owned()
    };
    let mut lines: Vec<String> = rows.split_inclusive(|row| !row.wrapped).map(text).collect();
    while lines.pop_if(|line| line.is_empty()).is_some() {}
    lines
}
