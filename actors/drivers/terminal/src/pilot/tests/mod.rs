//! Scenarios as data: what happens at a terminal, and what the pilot then signals and writes.

mod judging;
mod limits;
mod writing;

use std::fmt::Write;

use expect_test::{Expect, expect};
use muster_events::Source;

use self::Act::*;
use super::*;
use crate::screen::{Row, Run, Style};

#[derive(Clone, Copy)]
enum Act<'a> {
    /// The program shows this. `▮` is the cursor, and what follows `░` in a row is dim.
    Show(&'a str),
    Says(Reported),
    /// Key names, or else text to type.
    Keys(&'a str),
    Send(u64, &'a str),
    Force(u64, &'a str),
    Choose,
    Wait(u64),
    LineBuffered,
    Background,
}

#[derive(Default)]
struct Fake {
    screen: Screen,
    log: String,
    line_buffered: bool,
    background: bool,
}

impl Tty for Fake {
    fn screen(&self) -> Screen {
        self.screen.clone()
    }
    fn write(&mut self, bytes: &[u8]) {
        let text =
            String::from_utf8_lossy(bytes).replace("\x1b[200~", "«").replace("\x1b[201~", "»");
        writeln!(self.log, "write {text:?}").unwrap();
    }
    fn press(&mut self, key: Key) {
        writeln!(self.log, "press {key}").unwrap();
    }
    fn is_drained(&self) -> bool {
        true
    }
    fn is_line_buffered(&self) -> bool {
        self.line_buffered
    }
    fn child_has_foreground(&self) -> bool {
        !self.background
    }
}

fn screen(picture: &str, bracketed_paste: bool) -> Screen {
    let mut screen = Screen { columns: 60, ..Screen::default() };
    screen.modes.bracketed_paste = bracketed_paste;
    for (index, line) in picture.split('\n').enumerate() {
        if let Some(column) = line.chars().position(|c| c == '▮') {
            (screen.cursor.row, screen.cursor.column) = (index as u16, column as u16);
            screen.cursor.visible = true;
        }
        let runs = line.split('░').enumerate().map(|(part, text)| Run {
            text: text.replace('▮', ""),
            style: Style { dim: part > 0, ..Style::default() },
            ..Run::default()
        });
        screen.rows.push(Row { runs: runs.collect(), wrapped: false });
    }
    screen
}

#[track_caller]
fn check(rules: Rules, acts: &[Act], expected: Expect) -> Pilot {
    let (pilot, log) = play(rules, acts);
    expected.assert_eq(&log);
    pilot
}

/// Returns what the pilot signalled and wrote. Also checks that it falls asleep in the end.
#[track_caller]
fn play(rules: Rules, acts: &[Act]) -> (Pilot, String) {
    let mut now = Instant::now();
    let (mut pilot, mut tty) = (Pilot::new(rules, None, now), Fake::default());
    for act in acts {
        let mut wait = 60;
        match *act {
            Show(picture) => {
                tty.screen = screen(picture, !tty.line_buffered);
                pilot.output(now);
            }
            Says(state) => {
                let report = Report { state, source: Source::Terminal, kind: None, message: None };
                pilot.report(&report, now);
            }
            Keys(text) => match text.parse::<Key>() {
                Ok(key) => pilot.input(&key.into(), now),
                Err(_) => text.chars().for_each(|c| pilot.input(&Key::char(c).into(), now)),
            },
            Send(id, text) | Force(id, text) => {
                let script = Script { pastes: vec![text.to_owned()], is_command: false };
                let force = matches!(act, Force(..));
                pilot.deliver(Deliver { prompt: PromptId(id), script, after: 0, force }, now);
            }
            Choose => pilot.choose_wait(now),
            Wait(ms) => wait = ms,
            LineBuffered => tty.line_buffered = true,
            Background => tty.background = true,
        }
        let end = now + Duration::from_millis(wait);
        loop {
            for signal in pilot.step(&mut tty, now) {
                describe(&mut tty.log, &signal);
            }
            match pilot.deadline().filter(|deadline| *deadline <= end) {
                Some(deadline) => now = deadline.max(now + Duration::from_millis(1)),
                None => break,
            }
        }
        now = now.max(end);
    }
    let log = std::mem::take(&mut tty.log);
    for _ in 0..50 {
        let Some(deadline) = pilot.deadline() else { return (pilot, log) };
        pilot.step(&mut tty, deadline);
    }
    panic!("the pilot polls");
}

fn describe(log: &mut String, signal: &Signal) {
    match signal {
        Signal::Status(status) if status.gate == Gate::Settling => {}
        Signal::Status(status) => {
            let guess = if status.inferred { "?" } else { "" };
            write!(log, "{}{guess} {:?}", status.state, status.gate).unwrap();
            let tells = matches!(status.gate, Gate::Dialog | Gate::Unknown)
                || status.evidence == INTERRUPTED;
            log.extend(tells.then(|| format!(": {}", status.evidence)));
            log.extend(status.limit.as_ref().map(|line| format!(" limit: {line}")));
            log.push('\n');
        }
        Signal::Delivery { prompt, outcome } => writeln!(log, "{prompt} {outcome:?}").unwrap(),
        other => panic!("the pilot signalled {other:?}"),
    }
}

fn boxed() -> Rules {
    Rules {
        kind: Kind::Agent,
        composers: vec![Composer {
            glyph: "❯".into(), frame: "─".into(), ..Composer::default()
        }],
        reports: true,
        asking: vec!["Do you want to".to_owned()],
        limit: vec!["^You hit the limit".to_owned()],
        wait_option: vec!["Wait for credit".to_owned()],
        ..Rules::default()
    }
}

fn plain() -> Rules {
    Rules { kind: Kind::Agent, asking_patterns: vec!["Proceed?".to_owned()], ..Rules::default() }
}

const EMPTY: Act = Show("───\n❯ ▮░Try this\n───");
const HELLO: Act = Show("───\n❯ hello▮\n───");
const DIALOG: Act = Show("───\n Do you want to go on?\n ▮❯ 1. Yes\n   2. No");
const IDLE: Act = Says(Reported::Idle);
const WORKING: Act = Says(Reported::Working);
const REST: Act = Wait(2000);
