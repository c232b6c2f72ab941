//! A program's output, through the scanner and the emulator.

use muster_terminal::parsers::unpack;
use muster_terminal::screen::{Row, Screen, reflow, text_of};
use muster_terminal::{Emulator, Size};

use crate::{assert_printable, pieces};

/// Never a part of UTF-8. The two bytes after it are a new size.
const RESIZE: u8 = 0xff;

/// Where output is split makes no difference, and a viewer's updates add up to the screen.
pub fn output(input: &[u8]) -> bool {
    let [mut whole, mut split] = [(); 2].map(|()| Emulator::new(Size::new(12, 4)));
    let mut shown = Screen::default();
    for (index, mut output) in input.split(|byte| *byte == RESIZE).enumerate() {
        if index > 0
            && let Some(&[columns, rows]) = output.split_off(..2)
        {
            let size = Size::new((columns % 32).into(), (rows % 8).into());
            whole.resize(size);
            split.resize(size);
        }
        let mut answers = Vec::new();
        for piece in pieces(output) {
            answers.extend(split.feed(piece));
            split.catch_up(&mut shown);
        }
        assert_eq!(whole.feed(output), answers);
    }
    split.catch_up(&mut shown);
    let (capture, asides) = (whole.capture(true), whole.take_asides());
    assert_eq!(capture, split.capture(true));
    assert_eq!(asides, split.take_asides());
    assert_eq!(shown, capture.screen);
    assert_printable(&asides.title.unwrap_or_default());

    assert!(shown.cursor.column < shown.columns && shown.cursor.row < shown.size().rows);
    let mut cells = shown.rows.iter().flat_map(Row::cells);
    assert!(cells.all(|cell| cell.column + cell.width <= shown.columns), "{shown:?}");
    super::assert_draws_quietly(&shown);
    let rows = [unpack(&capture.scrollback), capture.screen.rows].concat();
    let text = text_of(&rows);
    assert_eq!(text_of(&reflow(&rows, 5)), text);
    text.iter().for_each(|line| assert_printable(line));
    !text.is_empty()
}
