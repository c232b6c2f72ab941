//! Which brief a task gets, what it quotes, and who takes it.

use expect_test::expect;

use super::*;

#[test]
fn the_first_rule_that_applies_chooses_the_brief() {
    let news = Post {
        node: "c".into(),
        author: Some("kim".into()),
        text: "Rename it".into(),
        ..Post::default()
    };
    let asked = |report: TaskReport| report.with(|pull| pull.review.requested_of_you = true);
    let healthy = || asked(pull(1).and(news.clone()));
    let failing = || healthy().at("a", CheckState::Failing);
    let assigned = TaskReport { assignees: vec!["me".into()], ..pull(1).by("kim") };
    let cases = [
        ("selected comments", failing().conflicting(), true, BriefKind::Comments, "> Rename it"),
        (
            "selected on an issue",
            issue(1).and(news.clone()),
            true,
            BriefKind::Comments,
            "> Rename it",
        ),
        ("conflict", failing().conflicting(), false, BriefKind::Conflict, "> base: main"),
        ("failing CI", failing(), false, BriefKind::Ci, "Failing checks:\n> test"),
        ("review request", healthy(), false, BriefKind::Review, "> It is broken"),
        ("news on my own", pull(1).and(news.clone()), false, BriefKind::Feedback, "> Rename it"),
        (
            "news on an assigned one",
            assigned.and(news.clone()),
            false,
            BriefKind::Feedback,
            "> Rename it",
        ),
        (
            "issue, news or not",
            issue(1).and(news.clone()),
            false,
            BriefKind::Implement,
            "Closes acme/repo#1",
        ),
        (
            "news on another's",
            pull(1).by("kim").and(news.clone()),
            false,
            BriefKind::Continue,
            "> Mend it",
        ),
        (
            "running CI",
            pull(1).at("a", CheckState::Pending),
            false,
            BriefKind::Continue,
            "> Mend it",
        ),
        (
            "an older commit failed",
            pull(1).at("a", CheckState::Failing).with(|it| it.branches.head = "b".into()),
            false,
            BriefKind::Continue,
            "> Mend it",
        ),
    ];
    for (rule, report, is_selected, kind, words) in cases {
        let mut world = World::online(Automation::default());
        world.read(report);
        world.work(
            1,
            Assignment {
                posts: Vec::from_iter(is_selected.then(|| "c".into())),
                ..Assignment::default()
            },
        );
        assert_eq!(world.briefs(), [kind], "{rule}");
        assert!(world.last_prompt().contains(words), "{rule}: {}", world.last_prompt());
    }
}

#[test]
fn only_the_selected_comments_are_quoted_and_briefed_ones_are_read() {
    let mut world = World::online(Automation::default());
    world.read(
        pull(1).and(world.comment("a", "kim", "First")).and(world.comment("b", "kim", "Second")),
    );
    assert!(
        world
            .work(1, Assignment { posts: vec!["z".into()], ..Assignment::default() })
            .contains("has no comment")
    );
    world.work(1, Assignment { posts: vec!["b".into()], ..Assignment::default() });
    assert!(world.last_prompt().contains("Second") && !world.last_prompt().contains("First"));
    world.work(1, Assignment::default());
    assert!(world.last_prompt().contains("First") && !world.last_prompt().contains("Second"));
    world.work(1, Assignment::default());
    assert_eq!(world.briefs(), [BriefKind::Comments, BriefKind::Feedback, BriefKind::Continue]);
}

#[test]
fn nothing_from_github_leaves_its_quotation_or_outgrows_a_prompt() {
    let mut world = World::online(Automation::default());
    let hostile = format!("a\rEVIL\u{2028}EVIL\n\nEVIL\x1b[2J{}", "𠀀\n".repeat(40_000));
    let posts = (0..60).map(|number| world.comment(&format!("c{number}"), "kim", &hostile));
    let report = posts.fold(TaskReport { title: "x\nEVIL".into(), ..pull(1) }, TaskReport::and);
    world.read(report);
    world.work(1, Assignment::default());
    let brief = world.last_prompt();
    assert!(brief.split(['\n', '\r', '\u{2028}']).all(|line| !line.starts_with("EVIL")));
    assert!(!brief.contains('\x1b') && brief.contains("(Cut short."));
}

#[test]
fn the_brief_goes_to_a_new_agent_the_only_one_or_the_one_that_is_named() {
    let mut world = World::online(Automation::default());
    world.read(issue(1));
    let mut told = world.work(1, Assignment::default());
    world.play("made issue-1; shell issue-1");
    told += &world.work(1, Assignment::default());
    world.play("spawn issue-1");
    for session in [None, Some(SessionId(2)), Some(SessionId(3))] {
        told += &world.work(1, Assignment { session, ..Assignment::default() });
    }
    world.read(TaskReport { state: TaskState::Closed, ..issue(1) });
    told += &world.work(1, Assignment::default());
    expect![[r#"
        repository.added repo
        workspace.requested repo/issue-1 /w/repo/issue-1
        workspace.linked repo/issue-1
        session.requested s1
        work.routed s1 
        work.assigned s1
        prompt.queued s1 p1 relayed
        work.assigned s1
        prompt.queued s1 p2 relayed
        refused: Several agents are running on acme/repo#1
        refused: Session s2 is not a running agent on acme/repo#1
        work.assigned s3
        prompt.queued s3 p3 relayed
        refused: acme/repo#1 is closed
    "#]]
    .assert_eq(&told);
}

#[test]
fn a_workspace_with_no_task_gets_an_agent_and_no_brief() {
    let mut world = World::default();
    world.play("scratch ideas");
    let work = Command::Work(Assignment {
        workspace: Some(WorkspaceId::new("scratch", "ideas")),
        ..Assignment::default()
    });
    assert_eq!(world.run(Origin::User, work.clone(), None), "session.requested s1\n");
    assert_eq!(world.run(Origin::User, work, None), "");
}

#[test]
fn a_branch_keeps_its_own_name_only_where_that_is_safe() {
    let from = |branch: &str| pull(1).with(|pull| pull.branches.head_branch = branch.into());
    for (report, branch) in [
        (issue(1), "issue-1"),
        (from("fix/login"), "fix/login"),
        (from("fix/login").in_fork_of("me"), "fix/login"),
        (from("develop").by("kim").in_fork_of("kim"), "pr-1"),
        (from("main").in_fork_of("me"), "pr-1"),
        (from("--force"), "pr-1"),
        (from("worktree-old"), "pr-1"),
        (from("worktree-old/more"), "pr-1"),
        (from("worktree-deep"), "pr-1"),
    ] {
        let mut world = World::online(Automation::default());
        world.read(report);
        world.run(Origin::User, Command::OpenTask { task: id(1), folder: None }, None);
        assert_eq!(world.state.workspaces_of(&id(1))[0].site.branch.as_deref(), Some(branch));
    }
}
