//! When an issue and a pull request are one row, and which workspace is theirs.

use super::*;

fn lead(world: &World, number: u32) -> u32 {
    View::of(&world.state).lead(&id(number)).unwrap().task.number
}

fn at_work() -> World {
    let mut world = World::online(Automation::default());
    world.read(issue(1));
    world.work(1, Assignment::default());
    world.settle();
    world
}

#[test]
fn a_pull_request_takes_over_its_issues_agent_and_choices_until_it_is_closed() {
    let mut world = at_work();
    world.set(1, Policy::FixCi, Switch::On);
    let told = world.read(pull(2).closing(1).at("a", CheckState::Failing));
    assert!(
        told.ends_with("task.joined\nwork.assigned s1\nprompt.queued s1 p2 relayed\n"),
        "{told}"
    );
    world.work(1, Assignment::default());
    assert_eq!(world.briefs(), [BriefKind::Implement, BriefKind::Ci, BriefKind::Ci]);
    assert_eq!((lead(&world, 1), world.state.workspaces.len()), (2, 1));

    world.read(TaskReport { state: TaskState::Closed, ..pull(2).closing(1) });
    assert_eq!((lead(&world, 1), world.state.workspaces_of(&id(1)).len()), (1, 1));
}

#[test]
fn someone_elses_pull_request_takes_no_row_or_workspace_unless_asked() {
    let mut world = at_work();
    world.read(issue(3));
    world.read(pull(2).by("kim").closing(1));
    world.read(pull(4).by("kim").in_fork_of("kim").closing(3));
    assert_eq!((lead(&world, 1), lead(&world, 3)), (1, 3));
    assert_eq!(world.run(Origin::User, Command::Join { task: id(1) }, None), "task.joined\n");
    world.read(pull(5).by("kim").closing(3));
    assert_eq!((lead(&world, 1), lead(&world, 3)), (2, 5));
}

#[test]
fn a_merged_pull_request_stays_to_tell_of_its_workspace_under_any_name() {
    let mut world = at_work();
    let renamed = |report: TaskReport| TaskReport {
        id: TaskId { repository: "acme/new".into(), ..report.id.clone() },
        ..report
    };
    world.read(pull(2).closing(1));
    world.read(renamed(TaskReport { state: TaskState::Merged, ..pull(2).closing(1) }));
    world.read(renamed(issue(1)));
    world.wait(100 * HOUR);
    assert_eq!(
        world
            .outcome_from(Origin::Github, Outcome::Github(GithubOutcome::Unlisted { task: id(2) })),
        ""
    );
    let workspace = world.state.workspaces_of(&id(2))[0];
    assert_eq!(Vec::from_iter(world.state.merged_pulls(workspace).map(|it| &it.head)), ["a"]);
}

#[test]
fn a_workspace_that_is_already_on_the_branch_is_the_pull_requests() {
    let mut world = World::online(Automation::default());
    world.play("new api; made api; new web; made web");
    let from =
        |number, branch: &str| pull(number).with(|it| it.branches.head_branch = branch.into());
    assert!(world.read(from(1, "worktree-api")).ends_with("workspace.linked repo/api\n"));
    assert!(!world.read(from(2, "worktree-web").by("kim")).contains("workspace.linked"));
    let told = world.work(2, Assignment::default());
    assert!(told.starts_with("workspace.linked repo/web\nwork.assigned s2\n"), "{told}");
}

#[test]
fn a_merge_that_a_script_made_up_tells_nothing_until_github_confirms_it() {
    let mut world = at_work();
    let merged = || TaskReport { state: TaskState::Merged, ..pull(2).closing(1) };
    let count =
        |world: &World| world.state.merged_pulls(world.state.workspaces_of(&id(1))[0]).count();
    world.read(pull(2).closing(1));
    world.read_from(Origin::Script, merged(), false);
    assert_eq!(count(&world), 0);
    world.read(merged());
    assert_eq!(count(&world), 1);
}
