//! What shows that a prompt was taken, answered or cut short.

use super::*;

fn answered_by_transcript() -> Expect {
    expect![[r#"
        p1 Written
        p1 Submitted { source: Transcript, finished: false }
        p1 Answered
    "#]]
}

#[test]
fn a_hook_with_the_text_submits_and_the_end_of_the_turn_answers() {
    let stop = json!({"model": "big", "effort": {"level": "low"}, "background_tasks": [{}]});
    let steps = [
        Dispatch("exit"),
        Entered,
        submit("other"),
        submit("\\exit"),
        claude_user("\\exit"),
        WORKING,
        BUSY,
        claude_answer(),
        Hook("Stop", stop),
        DONE,
        READY,
    ];
    check(
        "claude",
        &steps,
        expect![[r#"
        p1 Written
        p1 Submitted { source: Hook, finished: false }
        Model { model: "big", effort: Some("low") }
        Background { jobs: 1 }
        p1 Answered
    "#]],
    );
}

#[test]
fn without_its_hooks_claude_is_followed_in_its_transcript() {
    let steps = [Dispatch("hi"), Entered, claude_user("hi"), claude_answer(), READY];
    check("claude", &steps, answered_by_transcript());
}

#[test]
fn an_interrupted_or_blocked_turn_finishes_without_an_answer() {
    check_turn(
        "claude",
        &[BUSY, Shows(Gate::Draft, Source::Terminal, INTERRUPTED)],
        expect![[r#"
        p1 Interrupted { reason: "the turn was interrupted" }
    "#]],
    );
    check_turn(
        "claude",
        &[BUSY, READY, Wait(10)],
        expect![[r#"
        p1 Interrupted { reason: "the turn ended without an answer" }
    "#]],
    );
}

#[test]
fn opencode_has_not_answered_while_it_is_slow_to_begin() {
    check_turn(
        "opencode",
        &[STILL, Wait(30), CHANGING, Hook("Stop", json!({})), STILL, Wait(100)],
        expect![[r#"
        p1 Answered
    "#]],
    );
    check_turn(
        "opencode",
        &[STILL, Wait(30), Wait(100)],
        expect![[r#"
        p1 Interrupted { reason: "the turn ended without an answer" }
    "#]],
    );
    check_turn(
        "opencode",
        &[STILL, Wait(30), Hook("Interrupt", json!({}))],
        expect![[r#"
        p1 Interrupted { reason: "the turn was interrupted" }
    "#]],
    );
}

#[test]
fn codex_confirms_only_by_its_transcript_after_the_mark() {
    let steps = [
        codex_user("hi"),
        codex_end(None),
        Dispatch("hi"),
        Entered,
        WORKING,
        BUSY,
        DONE,
        READY,
        Wait(10),
        codex_user("hi"),
        BUSY,
        codex_end(None),
        READY,
    ];
    check(
        "codex",
        &steps,
        expect![[r#"
        p1 Written
        p1 Unconfirmed { reason: "it was written, but the agent did not show that it took it" }
        p1 Submitted { source: Transcript, finished: false }
        p1 Answered
    "#]],
    );
}

#[test]
fn a_turn_that_passed_unseen_is_found_in_the_transcript() {
    let steps = [
        Dispatch("hi"),
        codex_user("hi"),
        codex_end(None),
        codex_user("mine"),
        codex_end(Some("Boom")),
        Entered,
        READY,
    ];
    check("codex", &steps, answered_by_transcript());
}

#[test]
fn another_agent_confirms_by_working_or_not_at_all() {
    check(
        "aider",
        &[Dispatch("hi"), Entered, WORKING, BUSY, DONE, READY],
        expect![[r#"
        p1 Written
        p1 Submitted { source: Terminal, finished: false }
        p1 Answered
    "#]],
    );
    check(
        "aider",
        &[Dispatch("hi"), Entered, READY, Wait(10)],
        expect![[r#"
        p1 Written
        p1 Unconfirmed { reason: "it was written, but the agent did not show that it took it" }
    "#]],
    );
    check(
        "aider",
        &[Dispatch("hi"), Entered, CHANGING, STILL],
        expect![[r#"
        p1 Written
        p1 Unconfirmed { reason: "it was written, but this program does not say what it takes" }
    "#]],
    );
    check(
        "shell",
        &[Dispatch("ls"), Entered],
        expect![[r#"
        p1 Written
        p1 Submitted { source: Muster, finished: true }
    "#]],
    );
}
