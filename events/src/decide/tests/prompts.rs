//! The steps of a prompt's delivery.

use expect_test::expect;

use super::script::{IDLE, World, check};
use crate::limits::{PROMPT_BYTES_MAX, QUEUED_PROMPTS_MAX};
use crate::{HoldReason, SessionId, View};

#[test]
fn each_step_is_logged_once_and_in_order() {
    check(
        IDLE,
        "send s1 one; send s1 two; dispatch p2; answer p1; dispatch p1; write p1; write p1; dispatch p2; hold p1 busy; submit p1; answer p1; submit p1; dispatch p2",
        expect![[r#"
            prompt.queued s1 p1 own
            prompt.queued s1 p2 own
            prompt.dispatched s1 p1
            prompt.written s1 p1
            prompt.submitted s1 p1
            prompt.answered s1 p1
            prompt.dispatched s1 p2
        "#]],
    );
}

#[test]
fn a_prompt_that_is_being_written_cannot_be_cancelled() {
    check(
        IDLE,
        "send s1 one; dispatch p1; cancel p1; hold p1 draft; cancel p1; dispatch p1; cancel p1; cancel p9",
        expect![[r#"
            prompt.queued s1 p1 own
            prompt.dispatched s1 p1
            refused: Prompt p1 is already being written
            prompt.held s1 p1 draft
            prompt.cancelled s1 p1 cancelled before it was sent
            refused: Prompt p1 is already cancelled
            refused: There is no prompt p9
        "#]],
    );
}

#[test]
fn release_never_overrides_a_dialog_or_a_turn() {
    check(
        IDLE,
        "send s1 one; send s1 two; hold p1 dialog; release p1; release p2; hold p1 busy; release p1; hold p1 draft; release p2; dispatch p1; dispatch p2",
        expect![[r#"
            prompt.queued s1 p1 own
            prompt.queued s1 p2 own
            prompt.held s1 p1 dialog
            refused: Cannot release prompt p1: a dialog is waiting for your answer
            refused: Cannot release prompt p2: a dialog is waiting for your answer
            prompt.held s1 p1 busy
            refused: Cannot release prompt p1: the agent is working
            prompt.held s1 p1 draft
            prompt.released s1 p2
            prompt.dispatched s1 p2
        "#]],
    );
}

#[test]
fn late_evidence_corrects_an_unconfirmed_receipt() {
    check(
        IDLE,
        "send s1 one; dispatch p1; write p1; doubt p1; dispatch p1; submit p1; answer p1",
        expect![[r#"
            prompt.queued s1 p1 own
            prompt.dispatched s1 p1
            prompt.written s1 p1
            prompt.unconfirmed s1 p1 no evidence
            prompt.submitted s1 p1
            prompt.answered s1 p1
        "#]],
    );
}

#[test]
fn a_prompt_lost_in_mid_write_is_never_written_again() {
    check(
        IDLE,
        "send s1 one; send s1 two; dispatch p1; lost s1; restart s1; spawned s1; dispatch p1; dispatch p2",
        expect![[r#"
            prompt.queued s1 p1 own
            prompt.queued s1 p2 own
            prompt.dispatched s1 p1
            session.failed s1 lost
            prompt.unconfirmed s1 p1 its terminal was lost while it was being written
            prompt.held s1 p2 down
            session.restart_requested s1
            session.spawned s1
            prompt.dispatched s1 p2
        "#]],
    );
}

#[test]
fn only_a_person_sends_their_own_words() {
    check(
        IDLE,
        "send s1 mine; agent: send s1 theirs; send s1 \u{1b}\u{7}",
        expect![[r#"
        prompt.queued s1 p1 own
        prompt.queued s1 p2 relayed
        refused: The prompt is empty
    "#]],
    );
}

#[test]
fn a_handoff_goes_to_an_agent_in_another_workspace() {
    check(
        "new api; spawn api; new web; shell web",
        "handoff s1 s2; handoff s1 s4; handoff s1 s3",
        expect![[r#"
            refused: Cannot hand off from s1 to s2: both are in repo/api
            refused: Cannot hand off from s1 to s4: s4 is not an agent
            prompt.queued s3 p1 relayed
            handoff.sent s3 p1
        "#]],
    );
}

#[test]
fn a_full_queue_and_an_oversized_text_are_refused() {
    let mut world = World::default();
    world.play(IDLE);
    let refusal = world.play(&format!("send s1 {}", "x".repeat(PROMPT_BYTES_MAX + 1)));
    assert_eq!(refusal, "refused: The prompt is longer than 256 KiB\n");
    assert!(!world.play(&"send s1 hello;".repeat(QUEUED_PROMPTS_MAX)).contains("refused"));
    assert_eq!(
        world.play("send s1 hello"),
        "refused: Session s1 already has 128 prompts waiting\n"
    );
}

#[test]
fn a_full_queue_has_room_for_one_recovery_and_no_more() {
    check(
        &format!("{IDLE}; limit s1; {}", "send s1 hello;".repeat(QUEUED_PROMPTS_MAX)),
        "continue s1; send-recovery s1 again",
        expect![[r#"
            prompt.queued s1 p129 recovery
            prompt.released s1 p129
            refused: Session s1 already has 128 prompts waiting
        "#]],
    );
}

#[test]
fn prompts_behind_a_held_one_share_its_reason() {
    let mut world = World::default();
    world.play(IDLE);
    world.play("send s1 one; send s1 two; hold p1 draft");
    let session = &View::of(&world.state).sessions[&SessionId(1)];
    assert_eq!(
        session.prompts.iter().map(|r| r.hold).collect::<Vec<_>>(),
        [Some(HoldReason::Draft); 2]
    );
    assert!(session.needs_you);
}

#[test]
fn a_snippet_is_remembered_only_once_confirmed() {
    let mut world = World::default();
    world.play(IDLE);
    world.play("snippet s1 audit; dispatch p1; write p1; doubt p1; snippet s1 test; dispatch p2; write p2; submit p2");
    assert_eq!(world.state.recent_snippets, ["test"]);
    assert_eq!(world.state.workspaces.values().next().unwrap().snippets, ["test"]);
}
