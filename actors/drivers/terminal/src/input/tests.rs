//! Names, spellings and splits.

use std::time::{Duration, Instant};

use muster_events::limits::PASTE_BYTES_MAX;

use super::*;
use crate::screen::{Modes, MouseEncoding, MouseMode, Rgb};

const WHEEL: &[u8] = b"\x1b[<64;10;5M";

fn key(name: &str) -> Input {
    Input::Key(name.parse().unwrap())
}

fn keys(names: &str) -> Vec<Input> {
    names.split_whitespace().map(key).collect()
}

fn mouse(action: MouseAction) -> Input {
    Input::Mouse(Mouse { action, column: 9, row: 4, modifiers: Modifiers::NONE })
}

/// Feeds the pieces with a pause after each, and then waits for good.
fn parse<'a>(pieces: impl IntoIterator<Item = &'a [u8]>, pause_ms: u64) -> Vec<Input> {
    let (mut parser, mut now, mut inputs) = (Parser::new(), Instant::now(), Vec::new());
    for piece in pieces {
        inputs.extend(parser.feed(piece, now));
        now += Duration::from_millis(pause_ms);
        inputs.extend(parser.expire(now));
    }
    inputs.extend(parser.expire(now + Duration::from_secs(60)));
    inputs
}

fn encode(input: &Input, modes: Modes) -> String {
    String::from_utf8(input.encode(&modes)).unwrap()
}

fn kitty(kitty_keys: u8) -> Modes {
    Modes { kitty_keys, ..Modes::default() }
}

fn xterm(modify_other_keys: u8) -> Modes {
    Modes { modify_other_keys, ..Modes::default() }
}

#[test]
fn a_key_has_one_name_however_it_is_written() {
    let names = [
        ("Enter", "enter"),
        ("Ctrl+C", "ctrl-c"),
        ("shift-k", "K"),
        ("shift-ctrl-K", "ctrl-shift-k"),
        ("alt--", "alt--"),
        ("-", "-"),
        (" ", "space"),
        ("F5", "f5"),
        ("я", "я"),
    ];
    for (written, name) in names {
        assert_eq!(written.parse::<Key>().unwrap().to_string(), name);
    }
    for wrong in ["", "hello", "f13", "ctrl-", "hyper-a", "\x1b"] {
        assert!(wrong.parse::<Key>().unwrap_err().hint.unwrap().contains("ctrl-c"), "{wrong}");
    }
}

#[test]
fn keys_are_spelled_as_the_program_asked() {
    let application = Modes { application_cursor: true, ..Modes::default() };
    let cases = [
        ("shift-enter", kitty(1), "\x1b[13;2u"),
        ("shift-enter", xterm(1), "\x1b[27;2;13~"),
        ("shift-enter", xterm(2), "\x1b[27;2;13~"),
        ("shift-enter", xterm(0), "\n"),
        ("enter", kitty(7), "\r"),
        ("enter", kitty(8), "\x1b[13u"),
        ("esc", kitty(1), "\x1b[27u"),
        ("A", kitty(7), "A"),
        ("A", kitty(31), "\x1b[97:65;2;65u"),
        ("ctrl-c", xterm(0), "\x03"),
        ("ctrl-c", xterm(1), "\x03"),
        ("ctrl-c", xterm(2), "\x1b[27;5;99~"),
        ("ctrl-c", kitty(1), "\x1b[99;5u"),
        ("ctrl-shift-c", xterm(0), "\x03"),
        ("alt-b", xterm(0), "\x1bb"),
        ("shift-tab", xterm(0), "\x1b[Z"),
        ("up", xterm(0), "\x1b[A"),
        ("up", application, "\x1bOA"),
        ("ctrl-up", application, "\x1b[1;5A"),
        ("f5", xterm(0), "\x1b[15~"),
    ];
    for (name, modes, expected) in cases {
        assert_eq!(encode(&key(name), modes), expected, "{name} under {modes:?}");
    }
}

#[test]
fn every_spelling_reads_back_as_its_key() {
    let plain = "a Z é 漢 ] space enter tab backspace esc shift-tab ctrl-a ctrl-j ctrl-space ctrl-] \
        alt-x alt-X alt-enter ctrl-alt-d up alt-left ctrl-shift-end pageup delete f1 f3 f4 f6 f12";
    let modern = "shift-enter ctrl-enter ctrl-i ctrl-shift-p ctrl-backspace ctrl-1 super-k";
    for (modes, names) in
        [(xterm(0), ""), (xterm(2), modern), (kitty(1), modern), (kitty(31), modern)]
    {
        for input in [keys(plain), keys(names)].concat() {
            let bytes = input.encode(&modes);
            assert_eq!(parse(bytes.chunks(1), 0), [input], "{bytes:?} under {modes:?}");
        }
    }
    assert_eq!(
        parse([&b"\x1b[1089::99;5u\x1b[57414u\x1b[97;1:3u\x1b[97;69u"[..]], 0),
        keys("ctrl-c enter ctrl-a")
    );
}

#[test]
fn the_mouse_and_focus_reach_only_a_program_that_asked() {
    let clicks = Modes { mouse: MouseMode::Clicks, ..Modes::default() };
    let drags = Modes { mouse: MouseMode::Drags, mouse_encoding: MouseEncoding::Sgr, ..clicks };
    let pager = Modes { alternate: true, alternate_scroll: true, ..Modes::default() };
    let cases = [
        (mouse(MouseAction::WheelUp), Modes::default(), ""),
        (mouse(MouseAction::WheelUp), pager, "\x1b[A\x1b[A\x1b[A"),
        (mouse(MouseAction::WheelUp), drags, "\x1b[<64;10;5M"),
        (mouse(MouseAction::Press(Button::Right)), clicks, "\x1b[M\"*%"),
        (mouse(MouseAction::Release(Button::Left)), drags, "\x1b[<0;10;5m"),
        (mouse(MouseAction::Drag(Button::Left)), clicks, ""),
        (mouse(MouseAction::Drag(Button::Left)), drags, "\x1b[<32;10;5M"),
        (mouse(MouseAction::Move), drags, ""),
        (Input::Focus(true), Modes::default(), ""),
        (Input::Focus(false), Modes { focus: true, ..Modes::default() }, "\x1b[O"),
    ];
    for (input, modes, expected) in cases {
        assert_eq!(encode(&input, modes), expected, "{input:?}");
        if !expected.is_empty() && modes != pager {
            assert_eq!(parse([expected.as_bytes()], 0), [input]);
        }
    }
}

#[test]
fn a_paste_cannot_end_itself() {
    let paste = Input::Paste("a\x1b[20\x1b[201~1~\nb".to_owned());
    let bracketed = Modes { bracketed_paste: true, ..Modes::default() };
    assert_eq!(encode(&paste, bracketed), "\x1b[200~a\nb\x1b[201~");
    assert_eq!(encode(&Input::Paste("a\r\nb\nc".to_owned()), Modes::default()), "a\rb\rc");
}

#[test]
fn a_slow_paste_is_one_paste() {
    let text = "línea ]]q\r\r\x1b[A\r".repeat(1000);
    let bytes = [PASTE_START, text.as_bytes(), PASTE_END, b"x"].concat();
    for size in [2, 7, 4096] {
        assert_eq!(parse(bytes.chunks(size), 300), [Input::Paste(text.clone()), key("x")]);
    }
}

#[test]
fn a_huge_paste_arrives_whole_in_pieces() {
    let text = "漢".repeat(PASTE_BYTES_MAX / 2);
    let bytes = [PASTE_START, text.as_bytes(), PASTE_END].concat();
    let inputs = parse(bytes.chunks(4096), 1);
    let [Input::Paste(first), Input::Paste(second)] = &inputs[..] else {
        panic!("{}", inputs.len())
    };
    assert!([first.as_str(), second].concat() == text);
}

#[test]
fn a_split_sequence_never_becomes_text() {
    let cases: [(&[u8], _); 5] = [
        (WHEEL, vec![mouse(MouseAction::WheelUp)]),
        (b"\x1b[1;5A", keys("ctrl-up")),
        (b"\x1b[200~a\x1b[201~", vec![Input::Paste("a".to_owned())]),
        (b"\x1b[?62;22c", vec![]),
        ("😀".as_bytes(), keys("😀")),
    ];
    for (bytes, expected) in cases {
        let halves = (1..bytes.len()).map(|at| vec![&bytes[..at], &bytes[at..]]);
        for pieces in halves.chain([bytes.chunks(1).collect()]) {
            let mut inputs = parse(pieces.clone(), 300);
            // Nothing tells an ESC with a pause after it from the Esc key.
            if pieces[0] == b"\x1b" {
                assert_eq!(inputs.remove(0), key("esc"));
            }
            assert_eq!(inputs, expected, "{pieces:?}");
        }
    }
}

#[test]
fn an_escape_waits_longer_where_it_is_unlikely_to_be_the_key() {
    let wheel = mouse(MouseAction::WheelUp);
    assert_eq!(parse([WHEEL, b"\x1b", &WHEEL[1..]], 300), [wheel.clone(), wheel.clone()]);
    assert_eq!(parse([&b"\x1b[?5u"[..], b"\x1b", &WHEEL[1..]], 300), [wheel]);
    assert_eq!(parse([&b"\x1b[?5u"[..], b"\x1b", b"x", b"\x1b"], 300), keys("esc x esc"));
}

#[test]
fn what_is_typed_after_esc_stays_typed() {
    for typed in ["x", "[ c", "[ [", "[", "O A", "] ] q", "esc"] {
        let bytes: Vec<u8> = keys(typed).iter().flat_map(|key| key.encode(&xterm(0))).collect();
        let pieces = [&b"\x1b"[..]].into_iter().chain(bytes.chunks(1));
        assert_eq!(parse(pieces, 100), keys(&format!("esc {typed}")));
    }
    assert_eq!(parse([&b"\x1b]]q"[..]], 0), keys("esc ] ] q"));
    assert_eq!(parse([&b"\x1b["[..]], 0), keys("alt-["));
}

#[test]
fn answers_from_the_terminal_are_swallowed_and_its_colours_kept() {
    let answers = b"\x1b]10;rgb:1111/22/3\x1b\\a\x1b]11;rgb:ffff/fefe/fdfd\x07\x1bP>|xterm\x1b\\\
        \x1b[3;4R\x1b[?2026;2$y\xffb";
    let (mut parser, now) = (Parser::new(), Instant::now());
    let inputs: Vec<_> = answers.chunks(1).flat_map(|byte| parser.feed(byte, now)).collect();
    assert_eq!(inputs, keys("a b"));
    assert_eq!(parser.colors().foreground, Some(Rgb(0x11, 0x22, 0x33)));
    assert_eq!(parser.colors().background, Some(Rgb(255, 254, 253)));
}

#[test]
fn noise_yields_only_inputs_that_a_holder_can_read() {
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let alphabet = b"\x1b\x1b\x1b[[[]OP<?;;:0123457 9uu~~MmA\x07\\\xc4\xb0\xe6\0";
        let noise: Vec<u8> = (0..60).map(|_| *random.choice(alphabet).unwrap()).collect();
        for input in parse(noise.chunks(random.usize(1..9)), random.u64(..100)) {
            let line = serde_json::to_string(&input).unwrap();
            assert_eq!(serde_json::from_str::<Input>(&line).unwrap(), input, "seed {seed}");
        }
    }
}

#[test]
fn a_character_reaches_the_program_as_it_was_typed() {
    let icons = ("\u{e00a}\u{e037}", "\u{e00a}\u{e037}");
    // Some layouts have these on a shifted key.
    let shifted = ("\x1b[27;2;181~\x1b[27;2;232~\x1b[27;2;196~", "µèÄ");
    for (sent, typed) in [icons, shifted, ("\x1b[962;2u", "ς")] {
        let inputs = parse([sent.as_bytes()], 0);
        assert_eq!(inputs.iter().map(|it| encode(it, xterm(0))).collect::<String>(), typed);
    }
    for name in ["ǅ", "ẞ", "İ", "\u{212a}", "ctrl-shift-ſ", "ctrl-shift-ı", "ctrl-shift-é"] {
        let spelled = encode(&key(name), kitty(31));
        assert_eq!(parse([spelled.as_bytes()], 0), [key(name)], "{spelled:?}");
    }
}
