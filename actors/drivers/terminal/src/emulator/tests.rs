//! Bytes in; cells, answers and asides out.

use expect_test::{Expect, expect};
use muster_events::Source;
use muster_events::limits::{OSC_BYTES_MAX, SCROLLBACK_BYTES_MAX, SCROLLBACK_LINES_MAX};

use super::*;
use crate::history::unpack;
use crate::protocol::Reported;
use crate::screen::{
    Color, CursorShape, MouseMode, Rgb, Row, Style, Underline, paint, reflow, text_of,
};

fn play(columns: u16, rows: u16, output: &str) -> Emulator {
    let mut emulator = Emulator::new(Size::new(columns, rows));
    emulator.feed(output.as_bytes());
    emulator
}

fn scrollback(emulator: &Emulator) -> Vec<Row> {
    unpack(&emulator.capture(true).scrollback)
}

/// Shows each cell that is not a space with its column, and `+` where it is wide.
fn check(output: &str, expected: Expect) {
    let describe = |row: &Row| {
        let cells = row.cells().filter(|cell| cell.grapheme != " ").map(|cell| {
            let text = cell.grapheme.replace('\u{200d}', "&").replace('\u{fe0f}', "!");
            format!("{}:{text}{}", cell.column, if cell.width == 2 { "+" } else { "" })
        });
        cells.chain(row.wrapped.then(|| "...".to_owned())).collect::<Vec<_>>().join(" ")
    };
    let rows: Vec<_> = play(8, 3, output).screen().rows.iter().map(describe).collect();
    expected.assert_eq(&rows.join(" / "));
}

#[test]
fn compound_emoji_take_one_cell_of_two_columns() {
    check(
        "|\u{2764}\u{fe0f}|\r\n|👍🏽|\r\n|👨\u{200d}👩\u{200d}👧|",
        expect!["0:| 1:❤!+ 3:| / 0:| 1:👍🏽+ 3:| / 0:| 1:👨&👩&👧+ 3:|"],
    );
    check(
        "|🇳🇴🇸🇪|\r\n|☝🏽|e\u{301}|\r\n|🏳\u{fe0f}\u{200d}🌈|a\u{fe0f}|",
        expect!["0:| 1:🇳🇴+ 3:🇸🇪+ 5:| / 0:| 1:☝🏽+ 3:| 4:é 5:| / 0:| 1:🏳!&🌈+ 3:| 4:a! 5:|"],
    );
    check("1234567\u{2764}\u{fe0f}x", expect!["0:1 1:2 2:3 3:4 4:5 5:6 6:7 ... / 0:❤!+ 2:x / "]);
    check("a🏽|a\u{200d}😀|", expect!["0:a 1:🏽+ 3:| 4:a& 5:😀+ 7:| /  / "]);
}

#[test]
fn wide_characters_wrap_whole_and_vanish_when_halved() {
    check("1234567漢字", expect!["0:1 1:2 2:3 3:4 4:5 5:6 6:7 ... / 0:漢+ 2:字+ / "]);
    check(
        "漢字x\r\x1b[Cy\r\n漢字x\r\x1b[C\x1b[X\r\n漢字x\r\x1b[P",
        expect!["1:y 2:字+ 4:x / 2:字+ 4:x / 1:字+ 3:x"],
    );
}

#[test]
fn editing_follows_xterm() {
    check("abcdef\x1b[4G\x1b[99P", expect!["0:a 1:b 2:c /  / "]);
    check("a\r\nbc\x1b[D\x1b[D\x1b[1J", expect![" / 1:c / "]);
    check("a\x1b[?47hb\x1b[?47lc\x1b(0q\x1b[2b", expect!["0:a 1:c 2:─ 3:─ 4:─ /  / "]);
    check("12345678\tx", expect!["0:1 1:2 2:3 3:4 4:5 5:6 6:7 7:8 ... / 0:x / "]);
}

const STYLED: &str = "\x1b[1;3;4:3;31;48;5;200;58;2;1;2;3ma\x1b[0;7;38;2;9;8;7;104mb\x1b[m \
    \x1b]8;;https://example.com/?a;b\x1b\\li\x1b]8;;\x07\r\n漢👍🏽\x1b[2;9me\u{301}\x1b[0;42m\x1b[K\x1b[5 q";

#[test]
fn styles_links_cursor_and_modes_are_kept() {
    let screen = play(10, 3, &format!("{STYLED}\x1b[?2004h\x1b[?1002h\x1b[?25l\x1b[>5u")).screen();
    let cells: Vec<_> = screen.rows[0].cells().collect();
    let first = Style {
        foreground: Color::Indexed(1),
        background: Color::Indexed(200),
        underline_color: Color::Rgb(Rgb(1, 2, 3)),
        underline: Underline::Curly,
        bold: true,
        italic: true,
        ..Style::default()
    };
    assert_eq!(cells[0].style, first);
    assert_eq!(cells[1].style.background, Color::Indexed(12));
    assert_eq!((cells[2].link, cells[4].link), (None, Some("https://example.com/?a;b")));
    assert_eq!(screen.rows[1].cells().last().unwrap().column, 9);
    assert_eq!((screen.cursor.column, screen.cursor.visible), (5, false));
    assert_eq!(screen.cursor.shape, CursorShape::BlinkingBar);
    let Modes { bracketed_paste, mouse, kitty_keys, .. } = screen.modes;
    assert_eq!((bracketed_paste, mouse, kitty_keys), (true, MouseMode::Drags, 5));
}

#[test]
fn a_painted_screen_is_the_same_screen() {
    let screen = play(10, 3, STYLED).screen();
    let mut painted = "old text\r\nto go".to_owned();
    paint::screen(&mut painted, &screen);
    assert_eq!(play(10, 3, &painted).screen(), screen);
}

#[test]
fn a_painted_row_stays_inside_its_strip() {
    let mut painted = "########".to_owned();
    let strip = paint::Strip { row: 0, column: 2, width: 4 };
    paint::row(&mut painted, &play(8, 1, "a漢字b").screen().rows[0], strip);
    assert_eq!(play(8, 1, &painted).screen().text(), "##a漢 ##");
}

#[test]
fn answers_keep_their_order_however_the_queries_are_split() {
    let queries =
        b"\x1b[>0q\x1b[?2026h\x1b[>1u\x1b[?u\x1b]7501;?\x1b\\\x1b[cab\x1b[6n\x1b]11;?\x07\
        \x1b[?2004$p\x1b[?2026l\x1b]10;?\x1b\\\x1b[>4;2m\x1b[?4m\x1b]7501;?\x07\x1b[5n";
    let expected = concat!(
        "\x1bP>|muster ",
        env!("CARGO_PKG_VERSION"),
        "\x1b\\\x1b[?1u\x1b]7501;?\x1b\\\x1b[?62;22;52c\x1b[1;3R\x1b]11;rgb:ffff/fefe/fdfd\x07",
        "\x1b[?2004;2$y\x1b]10;rgb:e5e5/e5e5/e5e5\x1b\\\x1b[>4;2m\x1b]7501;?\x1b\\\x1b[0n",
    );
    let mut emulator = Emulator::new(Size::new(8, 2));
    emulator.set_colors(HostColors { foreground: None, background: Some(Rgb(255, 254, 253)) });
    for first in 0..queries.len() {
        for second in first..queries.len() {
            let pieces = [b"\x1bc", &queries[..first], &queries[first..second], &queries[second..]];
            let replies: Vec<u8> = pieces.iter().flat_map(|piece| emulator.feed(piece)).collect();
            assert_eq!(String::from_utf8_lossy(&replies), expected, "split at {first}, {second}");
            assert_eq!(emulator.screen().text(), "ab");
        }
    }
}

#[test]
fn reports_titles_bells_and_copies_are_noticed() {
    let output = "\x1b]7501;state=blocked:app=x:kind=permission:msg=cnVuIGxzPw==\x1b\\a\x07\
        \x1b]7501;state=dancing\x07\x1b]0;one\x07\x1b]2;two\x1b\\\x1b]7501;state=clear\x07\
        \x1b]52;c;aGk=\x07b";
    let mut emulator = Emulator::new(Size::new(8, 2));
    for byte in output.bytes() {
        emulator.feed(&[byte]);
    }
    let clear =
        Report { state: Reported::Clear, source: Source::Terminal, kind: None, message: None };
    let (kind, message) = (Some("permission".to_owned()), Some("run ls?".to_owned()));
    let blocked = Report { state: Reported::Blocked, kind, message, ..clear.clone() };
    let (title, clipboard) = (Some("two".to_owned()), Some("hi".to_owned()));
    let expected = Asides { reports: vec![blocked, clear], title, bell: true, clipboard };
    assert_eq!(emulator.take_asides(), expected);
    assert_eq!(emulator.screen().text(), "ab");
}

#[test]
fn endless_strings_marks_and_stacks_are_cut_short() {
    let endless = "x".repeat(2 * OSC_BYTES_MAX);
    let mut emulator = play(8, 2, &format!("a\x1b]0;{endless}\x07b\x1b\0]2;{endless}\x1b\\c"));
    emulator.feed("\u{301}".repeat(10_000).as_bytes());
    emulator.feed("\x1b[>1u".repeat(10_000).as_bytes());
    assert_eq!(emulator.take_asides().title, None);
    assert_eq!(emulator.screen().text(), format!("abc{}", "\u{301}".repeat(16)));
    assert_eq!(emulator.modes().kitty_keys, 1);
}

#[test]
fn scrollback_keeps_the_latest_lines() {
    let total = 3 * SCROLLBACK_LINES_MAX;
    let output: String = (0..total).map(|line| format!("\x1b[3{}m{line}\r\n", line % 8)).collect();
    let mut emulator = play(20, 5, &output);
    let (rows, scrolled) = (scrollback(&emulator), total - 4);
    let expected: Vec<_> =
        (scrolled - SCROLLBACK_LINES_MAX..scrolled).map(|n| n.to_string()).collect();
    assert_eq!(text_of(&rows), expected);
    assert_eq!(rows[0].runs[0].style.foreground, Color::Indexed(4));

    emulator.feed(b"\x1b[?1049h\n\n\n\n\n\n\x1b[?1049l\x1b[H\x1b[M");
    assert_eq!(emulator.screen().scrolled, scrolled as u64);
    emulator.feed(b"\x1b[3J");
    assert_eq!(scrollback(&emulator), []);
}

#[test]
fn scrollback_is_bounded_by_size_too() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut emulator = Emulator::new(Size::new(1000, 2));
    for _ in 0..SCROLLBACK_BYTES_MAX / 800 {
        emulator.feed(&(0..1000).map(|_| random.u8(b'#'..=b'[')).collect::<Vec<_>>());
    }
    let kept = scrollback(&emulator).len();
    assert!((SCROLLBACK_BYTES_MAX / 2000..SCROLLBACK_BYTES_MAX / 900).contains(&kept), "{kept}");
}

#[test]
fn resizing_loses_no_text_even_behind_the_alternate_screen() {
    let lines: Vec<_> =
        (0..12).map(|line| format!("{line} 漢字 is a line that must wrap")).collect();
    let mut emulator = play(40, 8, &lines.join("\r\n"));
    emulator.resize(Size::new(7, 3));
    emulator.feed(b"\x1b[?1049h\x1b[Hvim");
    emulator.resize(Size::new(5, 2));
    emulator.resize(Size::new(50, 9));
    assert_eq!(emulator.screen().text(), "vim");
    emulator.feed(b"\x1b[?1049l");
    let rows = [scrollback(&emulator), emulator.screen().rows].concat();
    assert_eq!(text_of(&rows), lines);
    assert_eq!(reflow(&rows, 50).iter().take(12).map(Row::text).collect::<Vec<_>>(), lines);
}

#[test]
fn updates_rebuild_the_screen_and_nothing_overflows_it_under_random_output() {
    let text =
        ["a", "word ", "漢", "\u{2764}", "\u{fe0f}", "🏽", "\u{200d}", "🇳", "\u{301}", "\r", "\n"];
    let escapes =
        ["\t", "\x08", "\x1bM", "\x1b7", "\x1b8", "\x1bc", "\x1b#8", "\x1b]8;;x\x07", "\x1b]"];
    let modes = ["?1049", "?7", "?6", "4", "?3", "?1048"];
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut emulator = Emulator::new(Size::new(9, 4));
        let (mut shown, mut viewed) = (Screen::default(), Screen::default());
        for step in 0..300 {
            let (first, second) = (random.u16(..12), random.u16(..12));
            let output = match random.u8(..40) {
                0 => {
                    emulator.resize(Size::new(first, second));
                    String::new()
                }
                1..20 => random.choice(text).unwrap().to_owned(),
                20..25 => random.choice(escapes).unwrap().to_owned(),
                25..28 => {
                    let (mode, way) = (random.choice(modes), random.choice(['h', 'l']));
                    format!("\x1b[{}{}", mode.unwrap(), way.unwrap())
                }
                _ => {
                    let action = char::from(*random.choice(b"@ABCDEGHIJKLMPSTXZbdmr").unwrap());
                    format!("\x1b[{first};{second}{action}")
                }
            };
            emulator.feed(output.as_bytes());
            if random.bool() {
                continue;
            }
            if let Some(update) = emulator.catch_up(&mut shown) {
                viewed
                    .apply(serde_json::from_slice(&serde_json::to_vec(&update).unwrap()).unwrap());
            }
            assert_eq!(viewed, emulator.screen(), "seed {seed}, step {step}: {output:?}");
            let mut cells = viewed.rows.iter().flat_map(Row::cells);
            assert!(cells.all(|cell| cell.column + cell.width <= viewed.columns), "seed {seed}");
        }
    }
}

#[test]
fn a_screen_of_an_impossible_size_from_a_damaged_file_can_be_drawn() {
    let run = crate::screen::Run { text: "x".repeat(70_000), ..Default::default() };
    let mut rows = vec![Row::default(); 70_000];
    rows[0].runs.push(run);
    assert_eq!(reflow(&rows[..1], u16::MAX), rows[..1]);
    let mut out = String::new();
    paint::screen(&mut out, &Screen { columns: u16::MAX, rows, ..Screen::default() });
    assert!(out.contains("\x1b[65536;1H") && !out.contains("\x1b[65537;1H"));
}

#[test]
fn nothing_is_lost_after_a_character_that_arrives_in_two_reads() {
    let output = "я и é\r\n漢 é.😀é";
    for cut in 0..output.len() {
        let mut emulator = play(9, 2, "");
        emulator.feed(&output.as_bytes()[..cut]);
        emulator.feed(&output.as_bytes()[cut..]);
        assert_eq!(emulator.screen(), play(9, 2, output).screen(), "cut at {cut}");
    }
}
