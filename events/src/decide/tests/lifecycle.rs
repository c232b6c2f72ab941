//! Closing, resuming, reaping, restoring, and undoing those.

use expect_test::expect;

use super::script::{IDLE, World, check};
use crate::{Checkpoint, Done, LifeOutcome, Problem, State, WorkspaceId};

/// What the workspace's actor or the lookout would tell now.
pub fn outcome(state: &State, verb: &str, id: &WorkspaceId) -> LifeOutcome {
    let workspace = state.workspaces.get(id);
    let errand = workspace.and_then(|it| it.errand_due(state));
    let (intent, done) = errand
        .and_then(|it| Some((it.intent, it.work.plain_outcome()?)))
        .unwrap_or((0, Done::Unparked));
    match verb {
        "done" => LifeOutcome::Done(intent, Ok(done)),
        "botched" => LifeOutcome::Done(intent, Err(Problem::new("git failed"))),
        "vanished" => LifeOutcome::Folder { missing: true },
        "sweep" => LifeOutcome::SweepDue,
        "expired" => LifeOutcome::Expired(
            state.deeds.iter().find(|it| it.expiry().is_some()).map_or(0, |it| it.seq),
        ),
        _ => {
            let number =
                workspace.and_then(|it| it.checkpoint.as_ref()).map_or(1, |it| it.number + 1);
            let made =
                Checkpoint { number, commit: String::new(), tree: String::new(), previous: None };
            LifeOutcome::Checkpoint(
                made,
                workspace.and_then(|it| it.life.turn).map(|it| (it, "".into())),
            )
        }
    }
}

#[test]
fn a_checkout_is_removed_only_after_its_sessions_and_resume_starts_the_agents_again() {
    check(
        IDLE,
        "shell api; shut api; done api; spawn api; exit s1; lost s2; done api; resume api; made api",
        expect![[r#"
            session.requested s2
            workspace.close_requested repo/api
            session.stop_requested s1
            session.stop_requested s2
            refused: Workspace repo/api is being closed
            session.exited s1 stopped
            session.closed s1
            session.failed s2 stopped
            session.closed s2
            workspace.parked repo/api
            workspace.resume_requested repo/api
            session.requested s3
            session.resumed s3
            workspace.resumed repo/api
        "#]],
    );
}

#[test]
fn a_failed_close_or_resume_leaves_the_workspace_as_it_was() {
    let mut world = World::default();
    world.play(&format!("{IDLE}; shut api; exit s1; botched api"));
    assert_eq!(world.play("resume api; spawned s2").lines().next(), Some("session.requested s2"));
    world.play("shut api; exit s2; done api; resume api; unmade api");
    let workspace = world.state.workspaces.values().next().unwrap();
    assert_eq!((workspace.state.name(), workspace.life.agents.len()), ("parked", 1));
}

#[test]
fn background_work_blocks_a_close_and_any_session_blocks_a_reap() {
    check(
        IDLE,
        "reap api; jobs s1 1; shut api; archive api; force-shut api",
        expect![[r#"
        session.background_changed s1
        refused: Cannot close workspace repo/api: s1 has background work running
        refused: Cannot close workspace repo/api: s1 has background work running
        workspace.close_requested repo/api
        session.stop_requested s1
    "#]],
    );
}

#[test]
fn background_work_also_blocks_the_close_of_a_folder_that_stays() {
    check(
        "here api; here web; made api; made web; spawn api; spawned s1; jobs s1 1",
        "shut api; force-shut api",
        expect![[r#"
            refused: Cannot close workspace repo/api: s1 has background work running
            workspace.parked repo/api
            session.stop_requested s1
        "#]],
    );
}

#[test]
fn closing_the_last_session_parks_if_the_config_says_so_but_a_crash_never_does() {
    check(
        &format!("{IDLE}; park-on-close; shell api; spawned s2"),
        "close s2; exit s2; exit s1 1; close s1",
        expect![[r#"
            session.stop_requested s2
            session.exited s2 stopped
            session.closed s2
            session.exited s1 crashed
            session.stop_requested s1
            session.closed s1
            workspace.close_requested repo/api
        "#]],
    );
}

#[test]
fn each_undo_goes_one_step_further_back() {
    let given = "bare api; made api; checkpoint api; restore api 1; done api; shut api; done api; archive api";
    check(
        given,
        "undo; undo; undo; made api; undo; done api; undo",
        expect![[r#"
        workspace.undone repo/api
        workspace.parked repo/api
        workspace.undone repo/api
        workspace.resume_requested repo/api
        refused: Workspace repo/api is still being made
        workspace.resumed repo/api
        workspace.undone repo/api
        checkpoint.restore_requested repo/api
        checkpoint.restored repo/api
        refused: There is nothing to undo
    "#]],
    );
}

#[test]
fn a_reap_can_be_undone_until_it_expires_or_its_name_is_taken() {
    let reaped = "bare api; made api; reap api; done api";
    check(
        reaped,
        "later 2591999; undo; made api",
        expect![[r#"
        workspace.undone repo/api
        workspace.resume_requested repo/api
        workspace.resumed repo/api
    "#]],
    );
    check(
        reaped,
        "later 2592000; undo; expired api",
        expect![[r#"
        refused: There is nothing to undo
        workspace.expired repo/api
    "#]],
    );
    check(
        &format!("{reaped}; bare api; made api"),
        "undo",
        expect![[r#"
        refused: Cannot bring back repo/api: its name has been used again
    "#]],
    );
}

#[test]
fn only_an_agents_turn_asks_for_a_checkpoint_and_no_restore_interrupts_one() {
    let mut world = World::default();
    let turn = |world: &World| world.state.workspaces.values().next().unwrap().life.turn;
    world.play(&format!("{IDLE}; shell api; spawned s2; state s2 working; state s2 idle"));
    world.play("state s1 working; state s1 waiting; state s1 working");
    assert_eq!(turn(&world), None);
    world.play("state s1 idle");
    assert!(turn(&world).is_some());
    world.play("checkpoint api; state s1 working");
    assert_eq!(turn(&world), None);
    expect![[r#"
        refused: Workspace repo/api has no checkpoint 2
        refused: Cannot change the files of repo/api while s1 is working
    "#]]
    .assert_eq(&world.play("restore api 2; restore api 1"));
}

#[test]
fn parked_and_archived_work_never_expires() {
    let given = "bare api; made api; shut api; done api; bare web; made web; archive web; done web";
    let mut world = World::default();
    world.play(given);
    assert_eq!(world.play("later 31536000; expired api; expired web"), "");
    assert_eq!(world.play("undo; undo").matches("workspace.resume_requested").count(), 2);
}
