//! Which mentions start an agent, and what counts as unattended.

use super::*;

fn last_reason(world: &World) -> Option<&str> {
    world.log.iter().rev().find_map(|record| match &record.event {
        Event::MentionIgnored { reason, .. } => Some(reason.as_str()),
        _ => None,
    })
}

#[test]
fn a_mention_counts_only_if_all_who_wrote_it_are_allowed() {
    let by = |login: &str| World::online(Automation::default()).comment("c", login, "@muster go");
    let edited = |editors: &[Option<&str>]| {
        let editors = editors.iter().map(|login| login.map(str::to_owned)).collect();
        Post { edited_at: Some(by("me").created_at), editors, ..by("me") }
    };
    let marked = Post { text: "@muster\n<!-- muster:agent -->".into(), ..by("me") };
    let unknown = "someone unknown has edited it";
    let cases: [(&[&str], _, _, _); 14] = [
        (&[], issue(1), by("ME"), None),
        (&[], issue(1), by("kim"), Some("kim is not an allowed login")),
        (&["kim"], issue(1), by("kim"), None),
        (&["kim"], issue(1), by("me"), Some("me is not an allowed login")),
        (
            &[],
            issue(1),
            Post { author: None, ..by("me") },
            Some("someone unknown is not an allowed login"),
        ),
        (&[], issue(1), edited(&[Some("me")]), None),
        (&[], issue(1), edited(&[Some("kim"), Some("me")]), Some("kim has edited it")),
        (&[], issue(1), edited(&[None]), Some(unknown)),
        (&[], issue(1), edited(&[]), Some(unknown)),
        (&[], issue(1), marked, Some("an agent wrote it")),
        (&[], issue(1), Post { minimized: true, ..by("me") }, Some("it is hidden")),
        (
            &[],
            TaskReport { state: TaskState::Closed, ..issue(1) },
            by("me"),
            Some("acme/repo#1 is closed"),
        ),
        (&[], pull(1).in_fork_of("kim"), by("me"), Some("it comes from a fork of kim")),
        (&[], pull(1).in_fork_of("me"), by("me"), None),
    ];
    for (logins, report, post, reason) in cases {
        let allowed_logins = logins.iter().map(ToString::to_string).collect();
        let mut world = World::online(Automation { allowed_logins, ..Automation::default() });
        world.read(report.and(post.clone()));
        assert_eq!(last_reason(&world), reason, "{post:?}");
        assert_eq!(world.state.sessions.len(), usize::from(reason.is_none()), "{post:?}");
    }
}

#[test]
fn a_mention_is_judged_once_however_it_is_edited() {
    let mut world = World::online(Automation::default());
    let (old, plain) = (world.comment("old", "me", "@muster"), world.comment("new", "me", "Hm"));
    world.read_from(Origin::Github, issue(1).and(old.clone()).and(plain.clone()), true);
    assert_eq!(last_reason(&world), Some("it was written before muster first looked"));
    for text in ["@muster add a test", "@muster add two tests"] {
        world.wait(MINUTE);
        let edit = |post: &Post| Post {
            text: text.into(),
            edited_at: Some(world.now),
            editors: vec![Some("me".into())],
            ..post.clone()
        };
        world.read(issue(1).and(edit(&old)).and(edit(&plain)));
        world.settle();
    }
    assert_eq!(world.briefs(), [BriefKind::Implement]);
    assert!(world.last_prompt().contains("Request by me:\n> @muster add a test"));
    assert!(world.state.sessions[&SessionId(1)].unattended);
}

#[test]
fn what_is_posted_as_the_user_during_a_turn_starts_nothing() {
    let mut world = World::online(Automation::default());
    world.read(issue(1));
    world.work(1, Assignment::default());
    world.settle();
    world.play("state s1 working; later 5");
    let (first, second) =
        (world.comment("a", "me", "@muster"), world.comment("b", "me", "@muster"));
    world.read(issue(1).and(first.clone()));
    world.play("later 5; state s1 idle; later 5");
    let report = issue(1).and(first).and(second);
    world.read(report.clone());
    assert_eq!(
        last_reason(&world),
        Some("it was posted as you while an agent worked on this task")
    );
    assert_eq!(world.briefs().len(), 1);
    world.read(report.and(world.comment("c", "me", "@muster")));
    assert_eq!(world.briefs().len(), 2);
}

#[test]
fn unattended_work_waits_for_room_in_order_and_is_checked_again() {
    let mut world = World::online(Automation { max_concurrent: 1, ..Automation::default() });
    let call = world.comment("c", "me", "@muster");
    for number in [4, 3, 2, 1] {
        world.read(issue(number).and(call.clone()));
    }
    let tampered = Post { edited_at: Some(world.now), editors: vec![Some("kim".into())], ..call };
    world.read(issue(3).and(tampered));
    let names = |world: &World| {
        Vec::from_iter(world.state.sessions.values().map(|it| it.workspace.name().to_owned()))
    };
    assert_eq!(names(&world), ["issue-4"]);
    assert!(world.settle().starts_with("refused: The mention no longer counts: kim has edited it"));
    assert_eq!(names(&world), ["issue-4", "issue-2"]);
    world.read(issue(5));
    world.work(5, Assignment::default());
    assert_eq!(names(&world), ["issue-4", "issue-2", "issue-5"], "a person's work never waits");
}

#[test]
fn an_agent_cannot_start_work_on_a_strangers_fork_and_a_person_can() {
    let mut world = World::online(Automation::default());
    world.read(pull(1).by("kim").in_fork_of("kim"));
    let work = Command::Work(Assignment { task: Some(id(1)), ..Assignment::default() });
    assert!(world.run(Origin::Agent, work, None).starts_with("refused: Nothing unattended"));
    world.work(1, Assignment::default());
    assert!(!world.state.sessions[&SessionId(1)].unattended);
    world.settle();
    let told = world.run(Origin::Agent, spawn_beside_first(&world), None);
    assert!(told.starts_with("refused: Nothing unattended"), "{told}");
}

fn spawn_beside_first(world: &World) -> Command {
    Command::Spawn {
        workspace: world.state.sessions[&SessionId(1)].workspace.clone(),
        start: Start { run: Run::Agent { agent: None, tier: None, profile: None }, prompt: None },
        placement: None,
    }
}

#[test]
fn whatever_an_agent_spawns_is_unattended() {
    let mut world = World::online(Automation::default());
    world.play("new api");
    world.settle();
    for origin in [Origin::Agent, Origin::User] {
        world.run(origin, spawn_beside_first(&world), None);
    }
    let unattended = Vec::from_iter(world.state.sessions.values().map(|it| it.unattended));
    assert_eq!(unattended, [false, true, false]);
}

#[test]
fn a_post_that_is_dated_just_before_its_turn_is_still_the_agents() {
    for then in ["later 5", "later 5; state s1 idle; later 5"] {
        let mut world = World::online(Automation::default());
        world.read(issue(1));
        world.work(1, Assignment::default());
        world.settle();
        world.wait(MINUTE);
        let post = world.comment("a", "me", "@muster");
        world.play(&format!("later 1; state s1 working; {then}"));
        world.read(issue(1).and(post));
        assert_eq!(world.briefs().len(), 1, "{then}");
    }
}

#[test]
fn a_mention_in_a_body_is_quoted_once_whatever_the_brief() {
    for mut report in [issue(1), pull(1), pull(1).at("a", CheckState::Failing)] {
        let mut world = World::online(Automation::default());
        (report.posts[0].text, report.posts[0].created_at) = ("@muster be quick".into(), world.now);
        world.read(report);
        assert_eq!(world.last_prompt().matches("> @muster be quick").count(), 1);
    }
}
