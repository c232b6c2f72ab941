//! How sessions end, restart and recover from limits.

use expect_test::expect;

use super::script::{IDLE, check};

#[test]
fn a_clean_exit_closes_the_session_and_fails_its_queue() {
    check(
        IDLE,
        "send s1 hello; exit s1 0; send s1 again",
        expect![[r#"
        prompt.queued s1 p1 own
        session.exited s1 clean
        prompt.failed s1 p1 its session exited
        session.closed s1
        refused: Session s1 has closed
    "#]],
    );
}

#[test]
fn a_crash_keeps_the_session_and_its_queue_for_a_restart() {
    check(
        IDLE,
        "send s1 hello; exit s1 3; send s1 more; release p1; restart s1; spawned s1; dispatch p1",
        expect![[r#"
            prompt.queued s1 p1 own
            session.exited s1 crashed
            prompt.held s1 p1 down
            refused: Session s1 is not running
            refused: Cannot release prompt p1: the session has failed and needs a restart
            session.restart_requested s1
            session.spawned s1
            prompt.dispatched s1 p1
        "#]],
    );
}

#[test]
fn only_an_agent_can_be_dead_on_arrival() {
    check(
        "new api; shell api; made api; spawned s1; spawned s2",
        "exit-at-once s1 0; exit-at-once s2 0",
        expect![[r#"
            session.exited s1 failed_to_start
            session.exited s2 clean
            session.closed s2
        "#]],
    );
}

#[test]
fn a_shell_that_is_left_closes_whatever_its_last_command_gave() {
    check(
        "new api; shell api; shell api; made api; spawned s1; spawned s2; spawned s3",
        "exit s2 127; exit-at-once s3 127",
        expect![[r#"
            session.exited s2 clean
            session.closed s2
            session.exited s3 crashed
        "#]],
    );
}

#[test]
fn a_stop_is_no_failure_whatever_the_exit_status() {
    check(
        IDLE,
        "send s1 hello; stop s1; stop s1; exit s1; stop s1; close s1",
        expect![[r#"
        prompt.queued s1 p1 own
        session.stop_requested s1
        session.exited s1 stopped
        prompt.failed s1 p1 its session was stopped
        session.stop_requested s1
        session.closed s1
    "#]],
    );
}

#[test]
fn a_restart_asked_twice_happens_once_and_repeats_no_prompt() {
    check(
        IDLE,
        "send s1 one; send s1 two; dispatch p1; write p1; restart s1; restart s1; exit s1; restart s1; spawned s1; dispatch p1",
        expect![[r#"
            prompt.queued s1 p1 own
            prompt.queued s1 p2 own
            prompt.dispatched s1 p1
            prompt.written s1 p1
            session.restart_requested s1
            session.exited s1 stopped
            prompt.unconfirmed s1 p1 its session ended before the agent confirmed it
            prompt.held s1 p2 starting
            session.spawned s1
        "#]],
    );
}

#[test]
fn a_limit_lasts_until_the_agent_works_again() {
    check(
        IDLE,
        "state s1 working; limit s1; state s1 working; state s1 idle; state s1 unknown; limit s1; state s1 working",
        expect![[r#"
            session.state_changed s1 working
            session.limit_hit s1 usage
            session.state_changed s1 limited
            session.limit_ended s1
            session.state_changed s1 working
        "#]],
    );
}

#[test]
fn continuing_twice_tells_the_agent_once_and_before_other_prompts() {
    check(
        IDLE,
        "continue s1; limit s1; send s1 later; continue s1; continue s1; dispatch p1; dispatch p2",
        expect![[r#"
            refused: Session s1 is idle, not limited
            session.limit_hit s1 usage
            session.state_changed s1 limited
            prompt.queued s1 p1 own
            prompt.queued s1 p2 recovery
            prompt.released s1 p2
            prompt.dispatched s1 p2
        "#]],
    );
}

#[test]
fn auto_wait_holds_a_recovery_until_the_reset() {
    check(
        IDLE,
        "auto-wait; limit s1 60; later 59; hold p1 limited; later 1; dispatch p1",
        expect![[r#"
            settings.changed
            session.limit_hit s1 usage
            session.state_changed s1 limited
            prompt.queued s1 p1 recovery
            prompt.held s1 p1 limited
            session.limit_ended s1
            session.state_changed s1 idle
            prompt.dispatched s1 p1
        "#]],
    );
}

#[test]
fn an_agent_that_resumes_by_itself_is_not_continued_too() {
    check(
        IDLE,
        "auto-wait; self-resuming-limit s1 60; later 180; state s1 working; later 600",
        expect![[r#"
            settings.changed
            session.limit_hit s1 usage
            session.state_changed s1 limited
            prompt.queued s1 p1 recovery
            session.limit_ended s1
            session.state_changed s1 working
            prompt.cancelled s1 p1 the agent carried on without it
        "#]],
    );
}

#[test]
fn a_recovering_restart_ends_the_limit_and_reuses_the_waiting_recovery() {
    check(
        IDLE,
        "auto-wait; limit s1 60; recover s1; exit s1; spawned s1; state s1 idle; later 60; dispatch p1",
        expect![[r#"
            settings.changed
            session.limit_hit s1 usage
            session.state_changed s1 limited
            prompt.queued s1 p1 recovery
            session.restart_requested s1
            session.exited s1 stopped
            prompt.held s1 p1 starting
            session.spawned s1
            session.state_changed s1 idle
            prompt.dispatched s1 p1
        "#]],
    );
}

#[test]
fn a_refused_recovery_is_not_repeated_at_once() {
    check(
        &format!("{IDLE}; auto-wait; limit s1 0; dispatch p1; write p1; submit p1; limit s1 0"),
        "later 59; state s1 unknown; later 1",
        expect![[r#"
            session.limit_ended s1
            session.state_changed s1 idle
        "#]],
    );
}
