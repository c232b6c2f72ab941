//! Usage limits on the screen, and the chooser that offers to wait.

use super::*;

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
