//! Looks through output ahead of the parser, for what the parser ignores or does not bound.
//!
//! It holds each OSC string back until it is whole, so an endless one is dropped here.

use muster_events::limits::OSC_BYTES_MAX;

use crate::outbox::IDLE_BUFFER_BYTES_MAX;

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;

#[derive(Debug, Default)]
pub struct Scanner {
    state: State,
    /// The OSC string so far, from its `]`. It stops growing just past the limit.
    string: Vec<u8>,
}

pub enum Piece<'a> {
    /// For the parser.
    Bytes(&'a [u8]),
    /// XTVERSION.
    VersionQuery,
    /// What follows `OSC 7501 ;`.
    State(&'a [u8]),
}

#[derive(Clone, Copy, Debug, Default)]
enum State {
    #[default]
    Ground,
    Escape,
    Control,
    /// After `CSI >`, and perhaps a zero.
    Private,
    String,
}

impl Scanner {
    pub fn scan(&mut self, bytes: &[u8], mut emit: impl FnMut(Piece<'_>)) {
        // The bytes before `passed` have been dealt with, and those before `next` looked at.
        let (mut passed, mut next) = (0, 0);
        while let Some(&byte) = bytes.get(next) {
            let rest = &bytes[next..];
            next += 1;
            self.state = match (self.state, byte) {
                (State::String, _) => {
                    let end = rest.iter().position(|byte| matches!(*byte, BEL | ESC | CAN | SUB));
                    let room = (OSC_BYTES_MAX + 1).saturating_sub(self.string.len());
                    let length = end.unwrap_or(rest.len());
                    self.string.extend_from_slice(&rest[..length.min(room)]);
                    let Some(end) = end else { return };
                    next += end;
                    passed = next;
                    self.finish_string(rest[end], &mut emit)
                }
                (_, ESC) => State::Escape,
                (State::Ground, _) => {
                    let Some(escape) = memchr::memchr(ESC, rest) else { break };
                    next += escape;
                    State::Escape
                }
                (State::Escape, b']') => {
                    emit(Piece::Bytes(&bytes[passed..next - 1]));
                    passed = next;
                    self.string.push(byte);
                    State::String
                }
                (State::Escape, b'[') => State::Control,
                (State::Escape, CAN | SUB | 0x20..=0x7e) => State::Ground,
                // The parser, too, goes on with an escape after any other byte.
                (State::Escape, _) => State::Escape,
                (State::Control, b'>') | (State::Private, b'0') => State::Private,
                (State::Private, b'q') => {
                    emit(Piece::Bytes(&bytes[passed..next]));
                    passed = next;
                    emit(Piece::VersionQuery);
                    State::Ground
                }
                (State::Control | State::Private, _) => State::Ground,
            };
        }
        emit(Piece::Bytes(&bytes[passed..]));
    }

    /// The parser has had the ESC that began the string, and waits for what follows it.
    fn finish_string(&mut self, terminator: u8, emit: &mut impl FnMut(Piece<'_>)) -> State {
        let is_whole = self.string.len() <= OSC_BYTES_MAX && matches!(terminator, BEL | ESC);
        match self.string.strip_prefix(b"]7501;") {
            None if is_whole => {
                self.string.push(terminator);
                emit(Piece::Bytes(&self.string));
            }
            fields => {
                emit(Piece::Bytes(if terminator == ESC { b"\\\x1b" } else { b"\\" }));
                if let Some(fields) = fields.filter(|_| is_whole) {
                    emit(Piece::State(fields));
                }
            }
        }
        self.string.clear();
        self.string.shrink_to(IDLE_BUFFER_BYTES_MAX);
        if terminator == ESC { State::Escape } else { State::Ground }
    }
}
