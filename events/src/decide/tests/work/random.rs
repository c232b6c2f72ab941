//! Whatever GitHub and the user do, in any order, nothing unattended happens twice.

use std::collections::BTreeSet;

use super::*;

fn step(world: &mut World, random: &mut fastrand::Rng) {
    let number = random.u32(1..=4);
    let mut report = match number % 2 {
        0 => issue(number),
        _ => {
            let state = [CheckState::Passing, CheckState::Failing][random.usize(..2)];
            pull(number).at(["a", "b", "c"][random.usize(..3)], state)
        }
    };
    match random.u8(..12) {
        0 => drop(world.work(number, Assignment::default())),
        1 => drop(world.set(
            number,
            Policy::ALL[random.usize(..3)],
            [Switch::On, Switch::Off][random.usize(..2)],
        )),
        2 => drop(world.wait(HOUR)),
        3 => drop(world.settle()),
        4 => {
            drop(world.play(&format!(
                "archive issue-2; unmade pr-1; exit s{} 0",
                world.state.session_count
            )))
        }
        5 => drop(world.run(Origin::User, Command::Join { task: id(number) }, None)),
        kind => {
            match kind {
                6 => report.state = TaskState::Closed,
                7 if report.pull.is_some() => report = report.conflicting().closing(2),
                _ => {
                    report.posts.push(world.comment(&format!("c{number}-{kind}"), "me", "@muster"))
                }
            }
            world.read(report);
        }
    }
}

#[test]
fn replay_and_the_view_follow_and_no_trigger_is_spent_twice() {
    let mut spent_in_all = 0;
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::online(Automation {
            auto_fix: Some(true),
            max_concurrent: 2,
            ..Automation::default()
        });
        let mut view = View::of(&world.state);
        for _ in 0..100 {
            let before = world.state.clone();
            step(&mut world, &mut random);
            view.apply(Update::between(&before, &world.state));
            assert_eq!(view, View::of(&world.state), "seed {seed}");
        }
        let (mut replayed, mut spent) = (State::default(), BTreeSet::new());
        for record in &world.log {
            if let Event::WorkAssigned { task, trigger: Some(trigger), .. } = &record.event {
                let head = replayed.inbox.tasks[task]
                    .head()
                    .filter(|_| matches!(trigger, Trigger::Policy(_)));
                assert!(spent.insert(format!("{task} {trigger:?} {head:?}")), "seed {seed}");
            }
            crate::apply(&mut replayed, record);
        }
        assert_eq!(replayed, world.state, "seed {seed}");
        spent_in_all += spent.len();
    }
    assert!(spent_in_all > 100, "the steps hardly start anything: {spent_in_all}");
}
