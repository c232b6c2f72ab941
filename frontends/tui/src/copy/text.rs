//! Words, matches and stretches of text in a terminal's rows. A wrapped line counts as one.

use std::ops::RangeInclusive;

use muster_terminal::screen::{Cell, Row};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub row: usize,
    pub column: u16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Up,
    Down,
}

pub fn between(rows: &[Row], range: &RangeInclusive<Point>) -> String {
    let mut text = String::new();
    for (index, row) in rows.iter().enumerate().take(range.end().row + 1).skip(range.start().row) {
        let inside = cells(rows, index).filter(|(point, _)| range.contains(point));
        text.extend(inside.map(|(_, cell)| cell.grapheme));
        if !row.wrapped {
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
    }
    text.trim_end_matches('\n').to_owned()
}

/// The matches that touch this row. Case counts only if the query has a capital.
pub fn matches(rows: &[Row], row: usize, query: &str) -> Vec<RangeInclusive<Point>> {
    if query.is_empty() {
        return Vec::new();
    }
    let is_wrapped = |index: usize| rows.get(index).is_some_and(|row| row.wrapped);
    let first = row - usize::from(row > 0 && is_wrapped(row - 1));
    let last = row + usize::from(is_wrapped(row));
    let ignores_case = !query.chars().any(char::is_uppercase);
    let (mut text, mut points) = (String::new(), Vec::new());
    for (point, cell) in (first..=last).flat_map(|index| cells(rows, index)) {
        match ignores_case {
            true => text.extend(cell.grapheme.chars().flat_map(char::to_lowercase)),
            false => text.push_str(cell.grapheme),
        }
        points.resize(text.len(), point);
    }
    text.match_indices(query).map(|(at, _)| points[at]..=points[at + query.len() - 1]).collect()
}

/// The start of the nearest match after or before `from`, going round at the end.
pub fn find(rows: &[Row], from: Point, query: &str, way: Way) -> Option<Point> {
    let (count, down) = (rows.len(), way == Way::Down);
    (0..=count).filter(|_| count > 0).find_map(|step| {
        let row = if down { from.row + step } else { from.row + count - step } % count;
        let starts = matches(rows, row, query).into_iter().map(|found| *found.start());
        let mut starts = starts.filter(|start| {
            start.row == row && (step > 0 || if down { *start > from } else { *start < from })
        });
        if down { starts.next() } else { starts.next_back() }
    })
}

pub fn column_before(rows: &[Row], from: Point) -> u16 {
    let before = cells(rows, from.row).take_while(|(point, _)| *point < from);
    before.last().map_or(0, |(point, _)| point.column)
}

pub fn column_after(rows: &[Row], from: Point) -> u16 {
    cells(rows, from.row).find(|(point, _)| *point > from).map_or(from.column, |(it, _)| it.column)
}

pub fn last_column(rows: &[Row], row: usize) -> u16 {
    words(rows, row).last().map_or(0, |word| word.end().column)
}

pub fn next_word(rows: &[Row], from: Point) -> Point {
    let words = (from.row..rows.len()).flat_map(|row| words(rows, row));
    words.map(|word| *word.start()).find(|start| *start > from).unwrap_or(from)
}

pub fn word_end(rows: &[Row], from: Point) -> Point {
    let words = (from.row..rows.len()).flat_map(|row| words(rows, row));
    words.map(|word| *word.end()).find(|end| *end > from).unwrap_or(from)
}

pub fn previous_word(rows: &[Row], from: Point) -> Point {
    let words = (0..=from.row).flat_map(|row| words(rows, row));
    words.map(|word| *word.start()).rfind(|start| *start < from).unwrap_or(from)
}

/// What stands between spaces, so that a path or a URL is one word.
fn words(rows: &[Row], row: usize) -> Vec<RangeInclusive<Point>> {
    let cells: Vec<_> = cells(rows, row).collect();
    let words = cells.split(|(_, cell)| cell.grapheme == " ");
    words.filter_map(|word| Some(word.first()?.0..=word.last()?.0)).collect()
}

fn cells(rows: &[Row], row: usize) -> impl Iterator<Item = (Point, Cell<'_>)> {
    let cells = rows.get(row).into_iter().flat_map(Row::cells);
    cells.map(move |cell| (Point { row, column: cell.column }, cell))
}
