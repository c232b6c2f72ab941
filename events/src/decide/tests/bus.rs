//! Notes, notices, questions and roles. A step such as `s1 asks s2` is that agent's command.

use expect_test::expect;

use super::script::{World, check};
use crate::bus::{NoteScope, Role};
use crate::limits::{BUS_MESSAGES_MAX, ENDED_QUESTIONS_MAX, NOTES_MAX};
use crate::{Command, Envelope, Input, Origin, QuestionId, SessionId, State};

const PAIR: &str = "new api; made api; spawned s1; new web; made web; spawned s2";

pub fn envelope(state: &State, step: &str) -> Option<Envelope> {
    let words: Vec<_> = step.split(' ').collect();
    let by: SessionId = words[0].parse().ok()?;
    let (session, text) = (|| words[2].parse().unwrap(), "words".into());
    let command = match words[1] {
        "posts" => Command::PostNote { text, scope: NoteScope::Global, tags: Vec::new() },
        "notifies" => Command::Notify { session: session(), text, snippet: None },
        "asks" | "awaits" => {
            let wait_seconds = if words[1] == "awaits" { 30 } else { 0 };
            Command::Ask { session: session(), text, timeout_seconds: Some(60), wait_seconds }
        }
        "replies" => {
            let latest = state.bus.questions.values().rfind(|question| question.to == by);
            Command::Reply { question: latest.map_or(QuestionId(0), |it| it.question), text }
        }
        "promotes" => Command::SetRole { session: session(), role: Some(Role::Coordinator) },
        verb => panic!("no such step: {verb}"),
    };
    let input = Input::Command(command, Box::default());
    Some(Envelope { input, origin: Origin::Agent, by: Some(by), key: None })
}

#[test]
fn an_outcome_is_sent_only_to_an_asker_that_no_longer_waits() {
    check(
        PAIR,
        "s1 awaits s2; s2 replies; s2 replies",
        expect![[r#"
        question.asked s2 p1
        prompt.queued s2 p1 relayed
        question.answered s2
        prompt.cancelled s2 p1 question q10 ended before it was sent
    "#]],
    );
    check(
        PAIR,
        "s1 awaits s2; dispatch p1; write p1; later 31; s2 replies",
        expect![[r#"
        question.asked s2 p1
        prompt.queued s2 p1 relayed
        prompt.dispatched s2 p1
        prompt.written s2 p1
        question.answered s2 p2
        prompt.queued s1 p2 relayed
    "#]],
    );
    check(
        PAIR,
        "s1 awaits s2; dispatch p1; write p1; later 60; s2 replies",
        expect![[r#"
        question.asked s2 p1
        prompt.queued s2 p1 relayed
        prompt.dispatched s2 p1
        prompt.written s2 p1
        question.timed_out s2 p2
        prompt.queued s1 p2 relayed
        refused: Question q10 has timed out
    "#]],
    );
}

#[test]
fn in_a_circle_of_questions_nobody_waits() {
    let mut world = World::default();
    world.play(&format!("{PAIR}; new db; made db; spawned s3; s1 awaits s2; s2 awaits s3"));
    let waiting =
        |world: &World| world.state.bus.pending().filter(|it| it.awaited_until.is_some()).count();
    assert_eq!(waiting(&world), 1, "s2 has yet to hear the question of s1");
    world.play("s3 awaits s1");
    assert_eq!(waiting(&world), 0);
}

#[test]
fn a_question_fails_with_either_session_or_its_prompt_but_not_with_a_restart() {
    let asked = format!("{PAIR}; s1 awaits s2");
    check(
        &asked,
        "restart s2; exit s2 0",
        expect![[r#"
        session.restart_requested s2
        session.exited s2 stopped
        prompt.held s2 p1 starting
    "#]],
    );
    check(
        &asked,
        "exit s2 1",
        expect![[r#"
        session.exited s2 crashed
        prompt.held s2 p1 down
        question.failed s2 s2 ended before it answered
        prompt.cancelled s2 p1 question q10 ended before it was sent
    "#]],
    );
    check(
        &asked,
        "exit s2 0",
        expect![[r#"
        session.exited s2 clean
        prompt.failed s2 p1 its session exited
        session.closed s2
        question.failed s2 ended before it answered
    "#]],
    );
    check(
        &asked,
        "exit s1 0",
        expect![[r#"
        session.exited s1 clean
        session.closed s1
        question.failed s2 s1, which asked it, has ended
        prompt.cancelled s2 p1 question q10 ended before it was sent
    "#]],
    );
    check(
        &asked,
        "cancel p1",
        expect![[r#"
        prompt.cancelled s2 p1 cancelled before it was sent
        question.failed s2 p1 was cancelled
    "#]],
    );
}

#[test]
fn a_ping_pong_is_cut_off_until_the_window_has_passed() {
    let rally = "s1 notifies s2; s2 notifies s1; later 10;".repeat(BUS_MESSAGES_MAX);
    let script =
        "s1 notifies s2; s2 asks s1; s3 notifies s2; later 780; s1 notifies s2; s1 notifies s2";
    check(
        &format!("{PAIR}; spawn api; {rally}"),
        script,
        expect![[r#"
        refused: The rate limit is 12 messages to one session in 15 minutes
        refused: The rate limit is 12 messages to one session in 15 minutes
        notice.sent s2 p25
        prompt.queued s2 p25 relayed
        notice.sent s2 p26
        prompt.queued s2 p26 relayed
        refused: The rate limit is 12 messages to one session in 15 minutes
    "#]],
    );
}

#[test]
fn a_flood_of_notes_costs_only_its_author() {
    let mut world = World::default();
    world.play(&format!("{PAIR}; s1 posts; {}", "s2 posts;".repeat(NOTES_MAX + 5)));
    let notes = &world.state.bus.notes;
    assert_eq!(notes.len(), NOTES_MAX);
    assert_eq!(notes.values().next().unwrap().session, Some(SessionId(1)));
    assert_eq!(notes.keys().last().unwrap().0, world.state.seq);
}

#[test]
fn only_the_latest_ended_questions_are_kept() {
    let mut world = World::default();
    let exchanges = "s1 awaits s2; s2 replies; later 100;".repeat(ENDED_QUESTIONS_MAX + 5);
    assert!(!world.play(&format!("{PAIR}; {exchanges}")).contains("refused"));
    assert_eq!(world.state.bus.questions.len(), ENDED_QUESTIONS_MAX);
}

#[test]
fn an_agent_gives_no_role_and_answers_for_nobody_else() {
    check(
        PAIR,
        "s1 promotes s1; s1 asks s2; s1 replies",
        expect![[r#"
        refused: An agent cannot give out roles
        question.asked s2 p1
        prompt.queued s2 p1 relayed
        refused: You have not been asked a question q0
    "#]],
    );
}
