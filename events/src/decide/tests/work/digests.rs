//! What a digest tells of tasks.

use super::*;

/// Each highlight of the log so far, with its task's number.
fn highlights(world: &World) -> Vec<String> {
    let mut digester = Digester::new(State::default(), Timestamp(0));
    world.log.iter().for_each(|record| digester.take(record));
    let told = |it: TaskDigest| {
        it.highlights.into_iter().map(move |told| format!("#{} {}", it.task.number, told.text))
    };
    digester.finish(world.now).tasks.into_iter().flat_map(told).collect()
}

#[test]
fn a_digest_tells_each_change_of_your_tasks_once() {
    let mut world = World::online(Automation::default());
    world.read_from(Origin::Github, pull(1).at("a", CheckState::Failing), true);
    world.read(pull(2).by("kim").at("a", CheckState::Failing));
    assert_eq!(highlights(&world), [""; 0]);

    world.read(pull(3).by("kim").with(|it| it.review.requested_of_you = true));
    let (theirs, mine) = (world.comment("c1", "kim", "Why?"), world.comment("c2", "me", "So."));
    let discussed = || pull(1).and(theirs.clone()).and(mine.clone());
    world.read(discussed().at("b", CheckState::Failing).conflicting());
    world.read(discussed().at("c", CheckState::Passing));
    world.read(TaskReport { state: TaskState::Merged, ..discussed().at("c", CheckState::Passing) });
    let expected = [
        "#1 failed test",
        "#1 conflicts with its base",
        "#1 kim commented",
        "#1 passed its checks",
        "#1 was merged",
        "#3 asks for your review",
    ];
    assert_eq!(highlights(&world), expected);
}

#[test]
fn a_digest_tells_what_a_mention_started_or_why_it_did_not() {
    let mut world = World::online(Automation::default());
    world.read(issue(1));
    let (theirs, mine) =
        (world.comment("c1", "kim", "@muster"), world.comment("c2", "me", "@muster"));
    world.read(issue(1).and(theirs).and(mine));
    let highlights = highlights(&world);
    assert_eq!(highlights.len(), 3, "{highlights:?}");
    assert!(highlights[1].starts_with("#1 a mention started nothing: "), "{highlights:?}");
    assert_eq!(highlights[2], "#1 was told by a mention to implement the issue");
}
