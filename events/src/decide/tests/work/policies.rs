//! Auto-fix and merge on green, in earnest and on trial.

use expect_test::expect;

use super::*;

fn failing(head: &str) -> TaskReport {
    pull(1).at(head, CheckState::Failing)
}

fn reason(world: &World, policy: Policy) -> String {
    let mut all = standings(&world.state, Some(&id(1)), world.now).into_iter();
    all.find(|it| it.policy == policy).unwrap().reason
}

fn merges(world: &World) -> Vec<&str> {
    let writes = world.log.iter().filter_map(|record| match &record.event {
        Event::TaskWriteRequested {
            action: WriteAction::Merge { head, only_green: true, .. },
            ..
        } => Some(head.as_str()),
        _ => None,
    });
    writes.collect()
}

#[test]
fn auto_fix_goes_by_the_config_the_choice_and_the_labels() {
    for (config, switch, label, acts) in [
        (None, Switch::Default, "bug", false),
        (None, Switch::On, "bug", true),
        (Some(true), Switch::Default, "bug", true),
        (Some(true), Switch::Default, "No-Auto-Fix", false),
        (Some(true), Switch::On, "no-auto-fix", true),
        (Some(true), Switch::Off, "bug", false),
        (Some(false), Switch::On, "bug", false),
    ] {
        let mut world = World::online(Automation { auto_fix: config, ..Automation::default() });
        world.read(pull(1));
        world.set(1, Policy::FixCi, switch);
        world.read(TaskReport {
            labels: vec![Label { name: label.into(), added_by: None }],
            ..failing("a")
        });
        assert_eq!(world.briefs().len(), usize::from(acts), "{config:?} {switch:?} {label}");
    }
    let mut world = World::online(Automation { auto_fix: Some(true), ..Automation::default() });
    world.read(failing("a").by("kim"));
    assert!(world.set(1, Policy::FixCi, Switch::On).contains("it is not your pull request"));
    world.read(pull(2).at("a", CheckState::Failing).in_fork_of("kim"));
    assert_eq!(world.briefs(), []);
}

#[test]
fn an_agent_cannot_undo_the_users_choice_against_a_policy() {
    let mut world = World::online(Automation { auto_fix: Some(true), ..Automation::default() });
    world.read(pull(1));
    world.set(1, Policy::FixCi, Switch::Off);
    for switch in [Switch::On, Switch::Default] {
        let set = Command::SetPolicy { task: id(1), policy: Policy::FixCi, switch };
        assert!(world.run(Origin::Agent, set, None).starts_with("refused: Cannot turn on"));
    }
    assert_eq!(reason(&world, Policy::FixCi), "it is turned off here");
}

#[test]
fn auto_fix_keeps_to_its_budget_for_each_kind() {
    let mut world = World::online(Automation { auto_fix: Some(true), ..Automation::default() });
    for _ in 0..8 {
        world.read(pull(1).at("a", CheckState::Pending));
        world.read(failing("a"));
        world.settle();
        world.wait(HOUR);
    }
    assert_eq!(reason(&world, Policy::FixCi), "this commit has had its attempt");
    world.read(failing("b"));
    world.settle();
    world.read(failing("c"));
    assert_eq!(reason(&world, Policy::FixCi), "the last attempt was too recent; 1h to go");
    world.wait(HOUR);
    world.settle();
    world.read(failing("d").conflicting());
    world.settle();
    world.wait(HOUR);
    assert_eq!(reason(&world, Policy::FixCi), "its 3 attempts are spent; 14h to go");
    assert_eq!(
        next_deadline(&world.state, &Policy::ALL, world.now),
        Some(world.now.plus(14 * HOUR))
    );
    world.wait(14 * HOUR);
    let (ci, conflict) = (BriefKind::Ci, BriefKind::Conflict);
    assert_eq!((world.briefs(), world.state.session_count), (vec![ci, ci, ci, conflict, ci], 1));
}

#[test]
fn merge_on_green_waits_for_whatever_stands_in_the_way() {
    let lint = Check { name: "lint".into(), state: CheckState::Missing, required: true, url: None };
    let cases = [
        (pull(1).with(|it| it.checks.checks.clear()), Origin::Github, "no check has reported"),
        (
            pull(1).with(|it| it.checks.checks.push(lint)),
            Origin::Github,
            "a required check is missing",
        ),
        (
            pull(1).with(|it| it.branches.head = "b".into()),
            Origin::Github,
            "its checks are of another commit",
        ),
        (failing("a"), Origin::Github, "a check is failing"),
        (pull(1).conflicting(), Origin::Github, "it conflicts with its base"),
        (
            pull(1).with(|it| it.review.decision = Some(ReviewDecision::ChangesRequested)),
            Origin::Github,
            "a reviewer asks for changes",
        ),
        (
            pull(1).with(|it| it.review.auto_merge = true),
            Origin::Github,
            "GitHub is set to merge it by itself",
        ),
        (pull(1), Origin::Script, "a script made up one of its facts"),
    ];
    for (report, origin, expected) in cases {
        let mut world = World::online(Automation::default());
        world.read(pull(1).at("a", CheckState::Pending));
        world.set(1, Policy::MergeOnGreen, Switch::On);
        world.read_from(origin, report, false);
        assert_eq!(
            (reason(&world, Policy::MergeOnGreen).as_str(), merges(&world)),
            (expected, vec![])
        );
        world.read(pull(1));
        assert_eq!(merges(&world), ["a"], "{expected}");
    }
}

#[test]
fn a_refused_merge_is_tried_again_only_on_news_and_a_new_commit_gets_time_for_its_checks() {
    let mut world = World::online(Automation::default());
    world.read(pull(1));
    assert_eq!(merges(&world), [""; 0], "it is off by default");
    world.set(1, Policy::MergeOnGreen, Switch::On);
    let refused = GithubOutcome::Written {
        task: id(1),
        write: world.state.seq,
        result: Err(Problem::new("moved")),
    };
    world.outcome_from(Origin::Github, Outcome::Github(refused));
    world.wait(HOUR);
    world.read(
        pull(1).at("b", CheckState::Passing).with(|it| it.checks.checks[0].name = "quick".into()),
    );
    assert_eq!(
        reason(&world, Policy::MergeOnGreen),
        "the check test has yet to report on this commit; 10m to go"
    );
    assert_eq!(merges(&world), ["a"]);
    world.wait(10 * MINUTE);
    assert_eq!(merges(&world), ["a", "b"]);
}

#[test]
fn a_trial_tells_what_would_have_been_done_and_when() {
    let mut world = World::online(Automation::default());
    let reports = [failing("a"), pull(1).at("a", CheckState::Pending), failing("a"), failing("b")];
    for report in reports {
        world.read(report);
        world.wait(MINUTE);
    }
    world.wait(2 * HOUR);
    world.read(pull(1).at("c", CheckState::Passing).conflicting());
    world.wait(MINUTE);
    world.read(pull(1).at("d", CheckState::Passing));
    world.wait(MINUTE);
    world.read(failing("e"));

    let mut trier = Trier::new(State::default(), Timestamp(0), &Automation::default());
    world.log.iter().for_each(|record| trier.take(record));
    let line = |it: &TrialStep| {
        format!(
            "{} {} {} {}\n",
            it.at.0 / 60_000,
            it.policy.name(),
            it.head,
            it.held.as_deref().unwrap_or("acts")
        )
    };
    expect![[r#"
        60 fix-ci a acts
        63 fix-ci b the last attempt was too recent
        120 fix-ci b acts
        184 fix-conflicts c acts
        184 merge-on-green c it conflicts with its base
        185 merge-on-green d acts
    "#]]
    .assert_eq(&trier.finish(world.now).steps.iter().map(line).collect::<String>());
    assert_eq!((world.briefs(), merges(&world)), (vec![], vec![]));
}
