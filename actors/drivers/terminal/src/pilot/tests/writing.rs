//! A prompt is written once, and never into a dialog or over a draft.

use super::*;

/// Starts where a dialog has come between a paste and its Enter, and checks what follows that.
#[track_caller]
fn check_after_dialog(acts: &[Act], expected: Expect) {
    let start = [EMPTY, IDLE, REST, Send(1, "hello"), DIALOG, REST];
    let said =
        "idle Ready\nwrite \"«hello»\"\nwaiting Dialog: Do you want to go on?\np1 NotReady\n";
    let (_, log) = play(boxed(), &[start.as_slice(), acts].concat());
    assert!(log.starts_with(said), "{log}");
    expected.assert_eq(&log[said.len()..]);
}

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
fn a_dialog_between_paste_and_enter_gets_no_enter_and_the_text_is_not_pasted_again() {
    let acts = [Keys("enter"), HELLO, REST, Send(1, "hello"), Wait(200)];
    check_after_dialog(
        &acts,
        expect![[r#"
        idle Ready
        press enter
        p1 Entered
    "#]],
    );
}

#[test]
fn a_paste_that_a_dialog_swallowed_is_pasted_again() {
    let acts = [Keys("enter"), EMPTY, REST, Send(1, "hello"), HELLO, Wait(200)];
    check_after_dialog(
        &acts,
        expect![[r#"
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
    check_after_dialog(
        &acts,
        expect![[r#"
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
    let acts = [Keys("enter"), HELLO, REST, Send(2, "other")];
    check_after_dialog(
        &acts,
        expect![[r#"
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
