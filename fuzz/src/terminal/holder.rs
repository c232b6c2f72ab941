//! A holder's socket both ways, and the pilot that its requests drive.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use muster_terminal::input::{Input, Key};
use muster_terminal::parsers::{Wire, unpack};
use muster_terminal::pilot::{Pilot, Rules, Tty};
use muster_terminal::protocol::{Numbered, Reply, Request, Shown};
use muster_terminal::screen::Screen;
use muster_terminal::{Emulator, Size};

use crate::assert_travels;

const LINE_BYTES_MAX: usize = 1000;

/// The first line is the pilot's rules. Each other is a message, or a JSON string of output.
pub fn frames(input: &[u8]) -> bool {
    let lines = received(input);
    let Some((rules, lines)) = lines.split_first() else { return false };
    let Ok(rules) = serde_json::from_slice::<Rules>(rules) else { return false };
    let mut now = Instant::now();
    let mut pilot = Pilot::new(rules, None, now);
    let mut terminal = Terminal(Emulator::new(Size::new(40, 6)));
    let (mut viewed, mut is_understood) = (Screen::default(), true);
    for line in lines {
        if let Ok(request) = serde_json::from_slice(line) {
            act(request, &mut pilot, &mut terminal, now);
        } else if let Ok(Shown::Update(update)) = serde_json::from_slice(line) {
            viewed.apply(update);
            super::assert_draws_quietly(&viewed);
        } else if let Ok(Reply::Capture(capture)) = serde_json::from_slice(line) {
            unpack(&capture.scrollback);
        } else if let Ok(output) = serde_json::from_slice::<String>(line) {
            terminal.0.feed(output.as_bytes());
            terminal.0.take_asides().reports.iter().for_each(|it| pilot.report(it, now));
            pilot.output(now);
        } else {
            is_understood &= serde_json::from_slice::<Numbered>(line).is_ok();
        }
        // A longer line lets more time pass.
        for _ in 0..line.len() % 8 {
            now = now.max(pilot.deadline().unwrap_or(now)) + Duration::from_millis(1);
            pilot.step(&mut terminal, now).iter().for_each(assert_travels);
        }
    }
    is_understood
}

/// However they arrive, the lines are the whole ones before the first that is too long.
fn received(input: &[u8]) -> Vec<Vec<u8>> {
    let (mut sender, receiver) = UnixStream::pair().expect("there is a socket to spare");
    let mut wire = Wire::new(receiver, LINE_BYTES_MAX).expect("a socket need not block");
    let mut lines = Vec::new();
    for piece in input.chunks(1 + input.len() / 5) {
        sender.write_all(piece).expect("the socket has room");
        lines.extend(wire.receive());
    }
    let sent = input.split_inclusive(|byte| *byte == b'\n').filter_map(|it| it.strip_suffix(b"\n"));
    assert_eq!(lines, sent.take_while(|line| line.len() <= LINE_BYTES_MAX).collect::<Vec<_>>());
    lines
}

fn act(request: Request, pilot: &mut Pilot, terminal: &mut Terminal, now: Instant) {
    let mut press = |input: &Input| {
        terminal.write(&input.encode(&terminal.0.modes()));
        pilot.input(input, now);
    };
    match request {
        Request::Press(inputs) => inputs.iter().for_each(press),
        Request::Input(input) => press(&input),
        Request::Deliver(deliver) => pilot.deliver(deliver, now),
        Request::Report(report) => pilot.report(&report, now),
        Request::ChooseWait => pilot.choose_wait(now),
        Request::View(size) => terminal.0.resize(size),
        _ => {}
    }
}

/// Its program echoes what it is sent.
struct Terminal(Emulator);

impl Tty for Terminal {
    fn screen(&self) -> Screen {
        self.0.screen()
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0.feed(bytes);
    }

    fn press(&mut self, key: Key) {
        self.write(&Input::Key(key).encode(&self.0.modes()));
    }

    fn is_drained(&self) -> bool {
        true
    }

    fn is_line_buffered(&self) -> bool {
        false
    }

    fn child_has_foreground(&self) -> bool {
        true
    }
}
