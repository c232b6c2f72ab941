//! The inbox, over a State that the real rules have built.

use expect_test::expect_file;
use muster_events::task::*;
use muster_terminal::screen::{Style, Underline};

use super::snapshots::SIZES;
use super::*;
use crate::inbox::Answered;

const BODY: &str =
    "Signing in **loops** back to `/login`.\n\n- [x] find the cause\n- [ ] add a test";

fn report(number: u32, title: &str, pull: Option<(CheckState, bool, bool)>) -> TaskReport {
    let at = Timestamp(NOW.0 - i64::from(number) * 70 * MINUTE);
    let (node, author) = (format!("n{number}"), Some("you".to_owned()));
    let head = format!("{number}abcdef0123");
    let body = Post {
        node: node.clone(),
        kind: PostKind::Body,
        author: author.clone(),
        created_at: at,
        text: BODY.into(),
        ..Post::default()
    };
    TaskReport {
        id: TaskId::new("github.com", "acme/api", number),
        identity: Identity {
            node,
            kind: if pull.is_some() { TaskKind::Pr } else { TaskKind::Issue },
            author,
            created_at: at,
        },
        updated_at: at,
        title: title.into(),
        state: TaskState::Open,
        labels: vec![Label { name: format!("area-{}", number % 2), added_by: None }],
        assignees: Vec::new(),
        posts: vec![body],
        links: Links::default(),
        pull: pull.map(|(state, conflict, behind)| PullReport {
            branches: Branches {
                head: head.clone(),
                head_branch: "fix".into(),
                base_branch: "main".into(),
                ..Branches::default()
            },
            checks: Checks {
                head: head.clone(),
                checks: vec![Check { name: "test".into(), state, required: true, url: None }],
            },
            mergeability: Some(Mergeability { head, conflict, behind, blocked: false }),
            review: Review { requested_of_you: number == 4, ..Review::default() },
        }),
    }
}

fn state() -> State {
    let mut reports = [
        report(1, "Stop the \x1b[2Jlogin loop", Some((CheckState::Failing, false, true))),
        report(
            2,
            "Limit each API key to 600 requests a minute",
            Some((CheckState::Passing, false, true)),
        ),
        report(3, "Paginate orders", Some((CheckState::Pending, true, true))),
        report(4, "漢字 in names", Some((CheckState::Passing, false, false))),
        report(5, "Exports time out", None),
    ];
    let comment = |node: &str, text: String, thread| Post {
        node: node.into(),
        author: Some("reviewer".into()),
        created_at: Timestamp(NOW.0 - 5 * MINUTE),
        thread,
        text: text.into(),
        ..Post::default()
    };
    let thread = Thread {
        node: "t1".into(),
        path: "src/login.py".into(),
        line: Some(3),
        ..Thread::default()
    };
    let long: String = (1..=40).map(|line| format!("line {line}\n")).collect();
    reports[0].posts.extend([
        comment("c1", "> next\n\nIs it *always* local?".into(), Some(thread)),
        comment("c2", long, None),
    ]);
    let reached = GithubOutcome::Reached {
        host: "github.com".into(),
        login: "you".into(),
        lists: Some(vec!["all".into()]),
    };
    let reads =
        reports.map(|it| GithubOutcome::Read { report: Box::new(it), backlog: true, watch: false });
    [reached].into_iter().chain(reads).fold(State::default(), |state, outcome| {
        let envelope = Envelope::outcome(Origin::Github, Outcome::Github(outcome));
        decide(&state, &envelope, NOW).unwrap().state.unwrap()
    })
}

/// Opens the inbox and presses these keys, with a daemon that answers each call for a task.
fn at_inbox(size: (u16, u16), keys: &str) -> User {
    let state = state();
    let mut user = User::new(View::of(&state), size);
    for key in keys_of("I").chain(keys_of(keys)) {
        user.event(Event::Input(key.into()));
        if let Some(Effect::Call(Call::Task(id))) =
            user.effects.pop_if(|it| matches!(it, Effect::Call(Call::Task(_))))
        {
            user.event(Event::Inbox(Answered::Task(Ok(state.inbox.task(&id).unwrap().clone()))));
        }
    }
    user
}

fn commands(keys: &str) -> String {
    described(&at_inbox(SIZES[0], keys).job().commands)
}

fn described(commands: &[Command]) -> String {
    let each = commands.iter().map(|command| match command {
        Command::Write { task, action } => format!("{task} {action:?}"),
        Command::MarkRead { task, posts } => format!("{task} read {posts:?}"),
        Command::Snooze { task, until } => {
            format!("{task} snooze {:?}", until.map(|it| it.since(NOW)))
        }
        Command::Work(work) => {
            format!("{} work {:?} {:?}", work.task.as_ref().unwrap(), work.tier, work.posts)
        }
        Command::OpenTask { task, .. } => format!("{task} open"),
        other => format!("{other:?}"),
    });
    each.collect::<Vec<_>>().join("; ")
}

#[test]
fn the_inbox_looks_as_it_did() {
    let states = [
        ("the rows", ""),
        ("a selected comment", "tab v"),
        ("the GitHub menu over a selection", "v j v g"),
        ("a merge", "j g m"),
        ("an empty mailbox", "S"),
    ];
    let mut page = String::new();
    for size in SIZES {
        for (name, keys) in states {
            page += &format!("== {name}\n{}\n", at_inbox(size, keys).picture().text());
        }
    }
    expect_file!["screens/inbox.txt"].assert_eq(&page);
}

#[test]
fn keys_become_commands_for_the_row_the_comment_or_the_selection() {
    for (keys, expected) in [
        ("j enter", "acme/api#2 open"),
        ("j w S", r#"acme/api#2 work Some("S") []"#),
        ("tab v w w", r#"acme/api#1 work None ["c1"]"#),
        ("m", "acme/api#1 read []"),
        ("tab m", r#"acme/api#1 read ["c1"]"#),
        ("tab v j v m", r#"acme/api#1 read ["c1", "c2"]"#),
        ("v j v z", "acme/api#1 snooze Some(14400s); acme/api#2 snooze Some(14400s)"),
        ("r ok enter", r#"acme/api#1 Comment { text: Text("ok"), thread: None }"#),
        ("tab r ok enter", r#"acme/api#1 Comment { text: Text("ok"), thread: Some("t1") }"#),
        ("g l enter", r#"acme/api#1 Label { add: [], remove: ["area-1"] }"#),
        ("g l anoth enter new enter", r#"acme/api#1 Label { add: ["new"], remove: [] }"#),
        (
            "/ 600 enter g m y",
            r#"acme/api#2 Merge { head: "2abcdef0123", method: None, only_green: false }"#,
        ),
    ] {
        assert_eq!(commands(keys), expected, "{keys}");
    }
}

#[test]
fn updating_a_selection_counts_what_it_skips() {
    let mut user = at_inbox(SIZES[0], "ctrl-a g u");
    let job = user.job();
    assert_eq!(job.commands.len(), 2);
    user.event(Event::Answered(job, vec![Ok(Answer::default()); 2]));
    user.sees("Updating 2 pull requests; 3 skipped (conflicts with its base: 1, not a pull request: 1, up to date: 1)");

    let mut user = at_inbox(SIZES[0], "G k g u");
    user.sees("No branch to update; 1 skipped (up to date: 1)");
    assert_eq!(user.typed(), "");
}

#[test]
fn every_line_of_a_long_comment_can_be_reached() {
    for size in SIZES {
        let mut user = at_inbox(size, "tab");
        let mut seen = String::new();
        for _ in 0..50 {
            seen += &user.press("j").picture().text();
        }
        assert!((1..=40).all(|line| seen.contains(&format!("line {line} "))), "{size:?}");
    }
}

#[test]
fn a_posts_emphasis_reaches_the_terminal() {
    let mut user = at_inbox(SIZES[0], "");
    let mut task =
        Task::clone(state().inbox.task(&TaskId::new("github.com", "acme/api", 1)).unwrap());
    task.posts[0].value.text = "# Plan\n~~Drop~~ *Keep* the table".into();
    user.event(Event::Inbox(Answered::Task(Ok(task.into()))));
    let screen = screen_of(&user.picture().paint_over(&Picture::default()), user.ui.size);
    let marked = |is_marked: fn(Style) -> bool| -> String {
        let cells = screen.rows.iter().flat_map(|row| row.cells());
        cells.filter(|cell| is_marked(cell.style)).map(|cell| cell.grapheme).collect()
    };
    assert_eq!(marked(|style| style.strikeout), "Drop");
    assert_eq!(marked(|style| style.italic), "Keepalways");
    assert_eq!(marked(|style| style.underline == Underline::Single), "Plan");
}

#[test]
fn a_task_that_cannot_be_read_says_why() {
    let mut user = User::new(View::of(&state()), SIZES[0]);
    user.press("I").sees("Reading…");
    let problem = Problem::new("The daemon is gone").hint("Start it.");
    user.event(Event::Inbox(Answered::Task(Err(problem))));
    ["The daemon is gone", "Start it."].iter().for_each(|it| user.sees(it));
    user.press("j").sees("Reading…");
}

#[test]
fn an_empty_inbox_says_how_to_log_in() {
    let mut user = User::new(View::default(), SIZES[1]);
    user.press("I").sees("Reading GitHub…");
    assert_eq!(user.typed(), "Call(Sync)");
    let problem = Problem::new("You are not logged in").hint("Run `gh auth login`.");
    user.event(Event::Inbox(Answered::Synced(Err(problem))));
    user.sees("Run `gh auth login`. R tries again.");
}

#[test]
fn random_keys_in_any_window_never_panic() {
    let keys: Vec<_> = "j k G home tab v ctrl-a / S m z r g m u l esc enter ctrl-d ctrl-u ? I"
        .split(' ')
        .collect();
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut user = at_inbox((random.u16(1..130), random.u16(1..45)), "");
        for _ in 0..40 {
            user.press(keys[random.usize(..keys.len())]).picture();
        }
    }
}
