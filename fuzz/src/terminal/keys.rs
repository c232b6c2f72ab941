//! What the user's terminal sends.

use std::time::{Duration, Instant};

use muster_terminal::input::{Input, Key, KeyCode, Parser};
use muster_terminal::screen::{Modes, MouseEncoding, MouseMode};

use crate::{assert_travels, pieces};

/// Beyond this an unfinished sequence is dropped, at a point that depends on the reads.
const SPLIT_BYTES_MAX: usize = 4096;

/// Where input is split makes no difference, and each reaches the program as what it was.
pub fn keys(input: &[u8]) -> bool {
    let now = Instant::now();
    let inputs = Parser::new().feed(input, now);
    if input.len() <= SPLIT_BYTES_MAX {
        let mut parser = Parser::new();
        let split: Vec<_> = pieces(input).flat_map(|piece| parser.feed(piece, now)).collect();
        assert_eq!(split, inputs);
    }
    let named = str::from_utf8(input).ok().and_then(|name| name.parse::<Key>().ok());
    for input in inputs.iter().cloned().chain(named.map(Input::Key)).chain(with_pauses(input, now))
    {
        assert_travels(&input);
        assert_arrives(&input, now);
    }
    !inputs.is_empty()
}

/// Each piece comes after a pause that its first byte sets.
fn with_pauses(input: &[u8], mut now: Instant) -> Vec<Input> {
    let (mut parser, mut inputs) = (Parser::new(), Vec::new());
    for piece in pieces(input) {
        now += Duration::from_millis([0, 40, 600, 20_000][usize::from(piece[0] % 4)]);
        inputs.extend(parser.expire(now));
        inputs.extend(parser.feed(piece, now));
    }
    inputs
}

fn assert_arrives(input: &Input, now: Instant) {
    let modes = Modes {
        bracketed_paste: true,
        mouse: MouseMode::Motion,
        mouse_encoding: MouseEncoding::Sgr,
        focus: true,
        kitty_keys: 31,
        ..Modes::default()
    };
    // The protocol has taken these characters for keys of its own.
    if let Input::Key(Key { code: KeyCode::Char('\u{e000}'..='\u{e06e}'), .. }) = input {
        return;
    }
    assert_eq!(Parser::new().feed(&input.encode(&modes), now), std::slice::from_ref(input));
    // Older spellings lose something, so they need only exist.
    for modify_other_keys in 0..3 {
        input.encode(&Modes { modify_other_keys, mouse: MouseMode::Clicks, ..Modes::default() });
    }
}
