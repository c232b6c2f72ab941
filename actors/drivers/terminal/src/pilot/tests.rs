//! Scenarios as data: what happens at a terminal, and what the pilot then signals and writes.

use std::fmt::Write;

use expect_test::{Expect, expect};
use muster_events::Source;

use self::Act::*;
use super::*;
use crate::screen::{Row, Run, Style};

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

/// Also checks that the pilot falls asleep in the end.
#[track_caller]
fn check(rules: Rules, acts: &[Act], expected: Expect) -> Pilot {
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
    expected.assert_eq(&tty.log);
    for _ in 0..50 {
        let Some(deadline) = pilot.deadline() else { return pilot };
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

#[test]
fn a_prompt_is_entered_once_however_often_it_is_asked_for() {
    let acts = [
        EMPTY,
        Send(1, "hello"),
        IDLE,
        REST,
        Send(1, "hello"),
        Send(1, "hello"),
        HELLO,
        Wait(200),
        EMPTY,
        WORKING,
        Send(1, "hello"),
        Send(2, "next"),
    ];
    assert!(
        check(
            boxed(),
            &acts,
            expect![[r#"
        p1 NotReady
        idle Ready
        write "«hello»"
        press enter
        p1 Entered
        working Busy
        p1 Entered
        p2 NotReady
    "#]]
        )
        .knows(PromptId(1))
    );
}

#[test]
fn a_composer_painted_before_a_start_up_dialog_is_not_ready() {
    check(
        boxed(),
        &[EMPTY, Wait(400), DIALOG, REST, Force(1, "hello")],
        expect![[r#"
        waiting Dialog: Do you want to go on?
        p1 NotReady
    "#]],
    );
}

#[test]
fn a_dialog_between_paste_and_enter_gets_no_enter_and_the_text_is_not_pasted_again() {
    let acts = [
        EMPTY,
        IDLE,
        REST,
        Send(1, "hello"),
        DIALOG,
        REST,
        Keys("enter"),
        HELLO,
        REST,
        Send(1, "hello"),
        Wait(200),
    ];
    check(
        boxed(),
        &acts,
        expect![[r#"
        idle Ready
        write "«hello»"
        waiting Dialog: Do you want to go on?
        p1 NotReady
        idle Ready
        press enter
        p1 Entered
    "#]],
    );
}

#[test]
fn a_paste_that_a_dialog_swallowed_is_pasted_again() {
    let acts = [
        EMPTY,
        IDLE,
        REST,
        Send(1, "hello"),
        DIALOG,
        REST,
        Keys("enter"),
        EMPTY,
        REST,
        Send(1, "hello"),
        HELLO,
        Wait(200),
    ];
    check(
        boxed(),
        &acts,
        expect![[r#"
        idle Ready
        write "«hello»"
        waiting Dialog: Do you want to go on?
        p1 NotReady
        idle Ready
        write "«hello»"
        press enter
        p1 Entered
    "#]],
    );
}

#[test]
fn a_parked_paste_that_a_person_edits_is_a_draft_and_counts_as_entered_when_they_send_it() {
    let acts = [
        EMPTY,
        IDLE,
        REST,
        Send(1, "hello"),
        DIALOG,
        REST,
        Keys("esc"),
        HELLO,
        REST,
        Keys("!"),
        Show("───\n❯ hello!▮\n───"),
        Send(1, "hello"),
        Keys("enter"),
        EMPTY,
        Send(1, "hello"),
    ];
    check(
        boxed(),
        &acts,
        expect![[r#"
        idle Ready
        write "«hello»"
        waiting Dialog: Do you want to go on?
        p1 NotReady
        idle Ready: the turn was interrupted
        idle Draft: the turn was interrupted
        p1 NotReady
        p1 Entered
        p1 Entered
    "#]],
    );
}

#[test]
fn a_parked_paste_is_a_draft_to_another_prompt() {
    let acts = [
        EMPTY,
        IDLE,
        REST,
        Send(1, "hello"),
        DIALOG,
        REST,
        Keys("enter"),
        HELLO,
        REST,
        Send(2, "other"),
    ];
    check(
        boxed(),
        &acts,
        expect![[r#"
        idle Ready
        write "«hello»"
        waiting Dialog: Do you want to go on?
        p1 NotReady
        idle Ready
        idle Draft
        p2 NotReady
    "#]],
    );
}

#[test]
fn a_draft_holds_a_prompt_until_it_is_released() {
    let acts = [
        EMPTY,
        IDLE,
        REST,
        Keys("hello"),
        HELLO,
        Send(1, "x"),
        Force(1, "x"),
        Show("───\n❯ hellox▮\n───"),
        Wait(200),
    ];
    check(
        boxed(),
        &acts,
        expect![[r#"
        idle Ready
        idle Draft
        p1 NotReady
        write "«x»"
        press enter
        p1 Entered
    "#]],
    );
}

#[test]
fn keys_that_the_composer_has_yet_to_show_hold_a_prompt() {
    let acts = [EMPTY, IDLE, REST, Keys("hello"), Send(1, "x"), Wait(1500), Send(1, "x"), HELLO];
    check(
        boxed(),
        &acts,
        expect![[r#"
        idle Ready
        p1 NotReady
        p1 NotReady
        idle Draft
    "#]],
    );
}

#[test]
fn a_composer_is_known_when_it_has_scrolled_or_has_a_gutter() {
    let tall = Show("─── ↑ 9 more ───\n  ten\n  hello▮");
    check(
        boxed(),
        &[EMPTY, IDLE, REST, Send(1, "hello"), tall, Wait(200)],
        expect![[r#"
        idle Ready
        write "«hello»"
        press enter
        p1 Entered
    "#]],
    );
    let composer =
        Composer {
            glyph: "┃".into(), frame: "╻╹".into(), gutter: true, ..Composer::default()
        };
    let acts = [Show("╻▄\n┃ ▮\n╹▀"), IDLE, REST, Show("╻▄\n┃ a\n┃ ▮\n╹▀")];
    check(
        Rules { composers: vec![composer], ..boxed() },
        &acts,
        expect![[r#"
        idle Ready
        idle Draft
    "#]],
    );
}

#[test]
fn a_menu_in_unknown_wording_is_unknown_whatever_was_reported() {
    let menu = || Show("Jams\n  1. Plum\n  2. Quince\n> ▮");
    check(
        boxed(),
        &[EMPTY, IDLE, REST, menu(), REST, Send(1, "x")],
        expect![[r#"
        idle Ready
        unknown? Unknown: this looks like a menu or a question: 1. Plum
        p1 NotReady
    "#]],
    );
    check(
        plain(),
        &[menu(), REST, Send(1, "x")],
        expect![[r#"
        unknown? Unknown: this looks like a menu or a question: 1. Plum
        p1 NotReady
    "#]],
    );
}

#[test]
fn questions_in_unknown_wording_are_never_ready() {
    for question in [
        "Wipe it? ▮",
        "Wipe it [y/N] ▮",
        "Password: ▮",
        "Wipe it?\n> ▮",
        "Press Enter\n▮",
        "▮❯ Plum\n  Quince",
        "1) Plum 2) Quince ▮",
    ] {
        let (now, mut tty) =
            (Instant::now(), Fake { screen: screen(question, true), ..Fake::default() });
        let mut pilot = Pilot::new(plain(), None, now);
        pilot.step(&mut tty, now + Duration::from_secs(5));
        assert_eq!(pilot.status().gate, Gate::Unknown, "{question}");
    }
}

#[test]
fn words_of_a_dialog_above_the_composer_are_only_talk() {
    check(
        boxed(),
        &[Show("Do you want to?\n1. a\n2. b\n───\n❯ ▮\n───"), IDLE, REST],
        expect![[r#"
            idle Ready
        "#]],
    );
}

#[test]
fn stale_reports_correct_themselves() {
    check(
        boxed(),
        &[EMPTY, WORKING, Wait(14_000), Send(1, "x"), REST],
        expect![[r#"
        working Busy
        p1 NotReady
        idle? Ready
    "#]],
    );
    let acts = [DIALOG, Says(Reported::Blocked), Wait(60_000), Keys("esc"), EMPTY, Wait(3000)];
    check(
        boxed(),
        &acts,
        expect![[r#"
            waiting Dialog: Do you want to go on?
            waiting Dialog: it reports that it is waiting
            idle? Ready: the turn was interrupted
        "#]],
    );
}

#[test]
fn an_answered_question_does_not_count_again_but_a_repeated_one_does() {
    let acts = [
        Show("Proceed? ▮"),
        REST,
        Keys("y"),
        Show("Proceed? y▮"),
        REST,
        Keys("enter"),
        Show("Proceed? y\n> ▮"),
        REST,
        Show("Proceed? y\nProceed? ▮"),
        REST,
        Keys("enter"),
        REST,
    ];
    assert_eq!(
        check(
            plain(),
            &acts,
            expect![[r#"
                waiting Dialog: Proceed?
                starting Starting
                idle? Ready
                waiting Dialog: Proceed?
            "#]]
        )
        .take_typed(),
        None
    );
}

#[test]
fn our_own_words_are_no_dialog() {
    let text = "Proceed?\n1. a\n2. b";
    let acts = [
        Show("> ▮"),
        REST,
        Send(1, text),
        Show("> Proceed?\n  1. a\n  2. b▮"),
        REST,
        Show("> Proceed?\n  1. a\n  2. b\n● echo: Proceed?\n> ▮"),
        REST,
    ];
    check(
        plain(),
        &acts,
        expect![[r#"
        idle? Ready
        write "«Proceed?\n1. a\n2. b»"
        press enter
        p1 Entered
        working? Busy
        idle? Ready
    "#]],
    );
}

#[test]
fn a_dialog_in_our_own_words_is_still_a_dialog() {
    check(
        plain(),
        &[Show("> ▮"), REST, Send(1, "Proceed?"), Show("> Proceed?\nProceed? ▮"), REST],
        expect![[r#"
            idle? Ready
            write "«Proceed?»"
            waiting Dialog: Proceed?
            p1 NotReady
        "#]],
    );
}

#[test]
fn a_swallowed_enter_is_not_repeated_and_leaves_a_draft() {
    check(
        plain(),
        &[Show("> ▮"), REST, Send(1, "hello"), Show("> hello▮"), Wait(5000), Send(2, "x")],
        expect![[r#"
            idle? Ready
            write "«hello»"
            press enter
            p1 Entered
            working? Busy
            idle? Draft
            p2 NotReady
        "#]],
    );
}

#[test]
fn typing_is_a_draft_and_not_work() {
    let typed = || [Show("> ▮"), REST, Keys("why?"), Show("> why?▮"), REST, Send(1, "x")];
    assert_eq!(
        check(
            plain(),
            &typed(),
            expect![[r#"
        idle? Ready
        idle? Draft
        p1 NotReady
    "#]]
        )
        .draft(),
        "why?"
    );
    let shell = Rules { kind: Kind::Shell, ..Rules::default() };
    assert_eq!(
        check(
            shell,
            &typed(),
            expect![[r#"
        idle Ready
        idle Draft
        p1 NotReady
    "#]]
        )
        .draft(),
        ""
    );
    let acts =
        [Show("> ▮"), REST, Keys("hi"), Show("> hi▮"), Keys("enter"), Show("> hi\n> ▮"), REST];
    assert_eq!(
        check(
            plain(),
            &acts,
            expect![[r#"
        idle? Ready
        idle? Draft
        working? Busy
        idle? Ready
    "#]]
        )
        .take_typed()
        .as_deref(),
        Some("hi")
    );
}

#[test]
fn a_ready_pattern_is_waited_for() {
    let rules = Rules { ready_patterns: vec!["you> ".to_owned()], ..plain() };
    let acts = [
        Show("loading▮"),
        REST,
        Show("you> ▮"),
        REST,
        Send(1, "hi"),
        Show("you> hi▮"),
        Wait(200),
        Show("you> hi\n▮"),
        Wait(9000),
        Show("you> hi\nyou> ▮"),
        REST,
    ];
    check(
        rules,
        &acts,
        expect![[r#"
            idle Ready
            write "«hi»"
            press enter
            p1 Entered
            working? Busy
            idle Ready
        "#]],
    );
}

#[test]
fn a_shell_gets_a_direct_write_and_works_while_a_job_has_the_foreground() {
    let shell = Rules { kind: Kind::Shell, ..Rules::default() };
    check(
        shell,
        &[Show("$ ▮"), REST, Send(1, "make"), Background, Show("$ make\n▮"), Send(2, "ls")],
        expect![[r#"
            idle Ready
            write "«make»"
            press enter
            p1 Entered
            working? Busy
            p2 NotReady
        "#]],
    );
}

#[test]
fn without_bracketed_paste_lines_are_joined_and_a_long_one_is_refused() {
    let long = "x".repeat(5000);
    check(
        plain(),
        &[LineBuffered, Show("> ▮"), REST, Send(1, &long), Send(2, "a\nb"), REST],
        expect![[r#"
            idle? Ready
            p1 Impossible("the program reads whole lines of at most 4095 bytes, and this needs one of 5000; put the text in a file and name that")
            write "a b"
            press enter
            p2 Entered
            working? Busy
        "#]],
    );
}

#[test]
fn a_short_screen_gets_no_pasted_line_feed() {
    let rules = Rules { paste_rows_min: 12, ..boxed() };
    check(
        rules,
        &[EMPTY, IDLE, REST, Send(1, "a\n\nb")],
        expect![[r#"
        idle Ready
        write "«a»\u{1b}\r\u{1b}\r«b»"
    "#]],
    );
}

#[test]
fn a_limit_shows_until_the_next_prompt() {
    let acts = [
        Show("You hit the limit\n───\n❯ ▮\n───"),
        Says(Reported::Error),
        REST,
        Send(1, "hello"),
        Show("You hit the limit\n───\n❯ hello▮\n───"),
        Wait(200),
        Show("You hit the limit\n❯ hello\n───\n❯ ▮\n───"),
        REST,
    ];
    check(
        boxed(),
        &acts,
        expect![[r#"
        idle Ready limit: You hit the limit
        write "«hello»"
        press enter
        p1 Entered
        idle Ready
    "#]],
    );
}

#[test]
fn waiting_is_chosen_only_once_it_is_seen_to_be_selected() {
    let acts = [
        EMPTY,
        IDLE,
        Choose,
        Show("❯ 1. Buy\n  2. Wait for credit\n▮"),
        REST,
        Choose,
        Wait(500),
        Show("  1. Buy\n❯ 2. Wait for credit\n▮"),
        REST,
    ];
    check(
        boxed(),
        &acts,
        expect![[r#"
        waiting Dialog: 2. Wait for credit
        press down
        press enter
    "#]],
    );
}
