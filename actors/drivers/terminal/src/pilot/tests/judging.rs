//! What a screen and the reports together say that the program is doing.

use super::*;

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
