//! Epics: what is ready and in which order, and who may start a worker on what.

use expect_test::expect;

use super::*;
use crate::bus::{Blocked, BlockerKind, Epic, Role};

const COORDINATOR: SessionId = SessionId(1);

fn link(number: u32) -> Link {
    Link { task: id(number), state: TaskState::Open }
}

impl TaskReport {
    fn of(mut self, parts: &[u32]) -> Self {
        self.links.sub_issues = parts.iter().copied().map(link).collect();
        self
    }

    fn after(mut self, blockers: &[u32]) -> Self {
        self.links.blocked_by = blockers.iter().copied().map(link).collect();
        self
    }

    fn labelled(mut self, name: &str) -> Self {
        self.labels.push(Label { name: name.into(), added_by: None });
        self
    }

    fn closed(self) -> Self {
        Self { state: TaskState::Closed, ..self }
    }
}

impl World {
    /// With a coordinator, and room for two workers on an epic.
    fn of(reports: impl IntoIterator<Item = TaskReport>) -> Self {
        let mut world = Self::online(Automation { max_epic_workers: 2, ..Automation::default() });
        reports.into_iter().for_each(|report| drop(world.read(report)));
        world.play("new plan; made plan; spawned s1");
        let role = Some(Role::Coordinator);
        world.run(Origin::User, Command::SetRole { session: COORDINATOR, role }, None);
        world
    }

    fn send_as(&mut self, by: SessionId, command: Command) -> String {
        let input = Input::Command(command, lookups("work", "").into());
        self.submit(&Envelope { input, origin: Origin::Agent, by: Some(by), key: None })
    }

    /// The refusal, if there is one.
    fn staff(&mut self, by: SessionId, number: u32) -> String {
        let work = Assignment { task: Some(id(number)), ..Assignment::default() };
        let told = self.send_as(by, Command::SpawnWorker(work));
        if told.contains("worker.started") { "started\n".to_owned() } else { told }
    }

    fn epic(&self) -> Epic {
        let view = View::of(&self.state);
        view.epic(&view.tasks[&id(1)])
    }

    fn tree(&self) -> String {
        let (view, epic) = (View::of(&self.state), self.epic());
        let rows = epic.branches().into_iter().zip(&epic.issues).map(|(branch, it)| {
            format!("{branch}#{} {} {}", it.task.number, it.status.name(), it.remark(&view))
        });
        let lines = [epic.summary()].into_iter().chain(epic.cycles_told()).chain(rows);
        lines.map(|line| line.trim_end().replace("acme/repo", "") + "\n").collect()
    }

    fn ready(&self) -> Vec<u32> {
        self.epic().ready.iter().map(|task| task.number).collect()
    }
}

#[test]
fn ready_work_ranks_by_label_then_by_what_it_unblocks_then_by_its_place() {
    let world = World::of([
        issue(1).of(&[2, 3, 4, 5, 6, 7, 8, 9, 10, 11]),
        issue(2),
        issue(3),
        issue(4),
        issue(5).labelled("high"),
        issue(6).labelled("Now"),
        issue(7).labelled("high").labelled("critical"),
        issue(8).after(&[4]).labelled("critical"),
        issue(9).after(&[8]),
        issue(10).after(&[3]),
        issue(11),
    ]);
    assert_eq!(world.ready(), [7, 6, 5, 4, 3, 2, 11]);
}

#[test]
fn a_nested_epic_hands_down_its_blockers_but_not_those_among_its_own_parts() {
    let mut world = World::of([
        issue(1).of(&[2, 3, 6, 7, 8]).after(&[2]),
        issue(2),
        issue(3).of(&[4, 5]).after(&[2]),
        issue(4),
        issue(5).closed(),
        issue(6).after(&[5, 99]),
        issue(7),
        pull(20).closing(7),
    ]);
    expect![[r#"
        1 of 6 done, 1 in review, 1 ready, 2 blocked, 1 unknown
        ├ #2 ready unblocks 1
        ├ #3 parent waits for #2
        │ ├ #4 blocked waits for #2
        │ └ #5 done
        ├ #6 blocked waits for #99
        ├ #7 in review pull request #20
        └ #8 unknown not fetched yet
    "#]]
    .assert_eq(&world.tree());
    world.read(issue(2).closed());
    assert_eq!(world.ready(), [4]);
    assert_eq!(View::of(&world.state).epics().len(), 1);
}

#[test]
fn cycles_are_reported_and_leave_the_rest_ready() {
    let mut world = World::of([
        issue(1).of(&[2, 3, 4, 5, 6, 7]),
        issue(2).after(&[3]),
        issue(3).after(&[30]),
        issue(30).after(&[2]),
        issue(4).after(&[2]),
        issue(5).after(&[5]),
        issue(6).after(&[1]),
        issue(7),
    ]);
    expect![[r#"
        0 of 6 done, 1 ready, 5 blocked, a cycle
        #1 waits for #6 waits for #1
        #2 waits for #3 waits for #30 waits for #2
        #5 waits for #5
        ├ #2 blocked waits for #3
        ├ #3 blocked waits for #30
        ├ #4 blocked waits for #2
        ├ #5 blocked waits for #5
        ├ #6 blocked waits for #1
        └ #7 ready unblocks 1
        refused: Cannot start a worker on acme/repo#2: it is in a cycle: acme/repo#2 waits for acme/repo#3 waits for acme/repo#30 waits for acme/repo#2
    "#]].assert_eq(&(world.tree() + &world.staff(COORDINATOR, 2)));
    world.read(issue(30).closed());
    assert_eq!(world.ready(), [3, 7]);
}

#[test]
fn any_links_at_all_give_a_tree_and_true_cycles() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut some = || Vec::from_iter((0..random.usize(..3)).map(|_| random.u32(1..9)));
        let world = World::of((1..8).map(|number| issue(number).of(&some()).after(&some())));
        let epic = world.epic();
        let distinct: std::collections::BTreeSet<_> =
            epic.issues.iter().map(|it| &it.task).collect();
        assert!(distinct.len() == epic.issues.len() && !distinct.contains(&id(1)), "seed {seed}");
        assert!(epic.cycles.iter().flatten().all(|it| !epic.ready.contains(it)), "seed {seed}");
    }
}

#[test]
fn only_a_coordinator_starts_a_worker_once_on_a_ready_issue_up_to_the_cap() {
    let mut world = World::of([
        issue(1).of(&[2, 3, 4, 5]),
        issue(2),
        issue(3),
        issue(4),
        issue(5).after(&[4]),
        issue(9),
    ]);
    let tries = [(1, 1), (1, 9), (1, 5), (1, 2), (1, 2), (2, 3), (1, 3), (1, 4)];
    let told = tries.map(|(by, number)| world.staff(SessionId(by), number)).concat();
    expect![[r#"
        refused: Cannot start a worker on acme/repo#1: it is no sub-issue of an epic
        refused: Cannot start a worker on acme/repo#9: it is no sub-issue of an epic
        refused: Cannot start a worker on acme/repo#5: it is blocked: waits for acme/repo#4
        started
        refused: Cannot start a worker on acme/repo#2: it is claimed: s2 (claude, starting)
        refused: Only a coordinator starts workers, and your role is worker
        started
        refused: acme/repo#1 has as many workers as it may: 2
    "#]]
    .assert_eq(&told);
    assert!(
        world
            .last_prompt()
            .contains("worker on the epic acme/repo#1, started by its coordinator, s1")
    );

    // A claim and its place end with the issue, or with the worker.
    world.settle();
    world.read(issue(2).closed());
    assert_eq!(world.staff(COORDINATOR, 4), "started\n");
    world.play("restart s3; exit s3 0; spawned s3");
    assert_eq!(world.ready(), [0; 0]);
    world.play("exit s3 1");
    assert_eq!(world.staff(COORDINATOR, 3), "started\n");
    assert_eq!(world.state.workspaces_of(&id(3)).len(), 1);
}

#[test]
fn a_blocker_outlasts_its_session_and_ends_when_cleared_or_with_its_issue() {
    let mut world = World::of([issue(1).of(&[2, 3]), issue(2), issue(3)]);
    for number in [2, 3] {
        let (on, kind) = (Blocked::Task(id(number)), BlockerKind::Decision);
        world.send_as(COORDINATOR, Command::ReportBlocker { on, kind, reason: "Which?".into() });
    }
    let refusal = world.staff(COORDINATOR, 2);
    world.play("exit s1 0");
    expect![[r#"
        refused: Cannot start a worker on acme/repo#2: it is blocked: decision, says s1: Which?
        0 of 2 done, 2 blocked
        ├ #2 blocked decision, says s1: Which?
        └ #3 blocked decision, says s1: Which?
    "#]]
    .assert_eq(&(refusal + &world.tree()));
    world.run(Origin::User, Command::ClearBlocker { on: Blocked::Task(id(2)) }, None);
    world.read(issue(3).closed());
    assert_eq!((world.ready(), world.state.bus.blockers.len()), (vec![2], 0));
}
