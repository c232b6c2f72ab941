//! Each of the rules' limits, at its bound and one past it.

use super::*;
use crate::bus::{Blocked, BlockerKind, NoteScope};
use crate::limits::*;

const AGENT: SessionId = SessionId(1);

/// Four agents, of which the first is in `repo/api`, and an issue.
fn world() -> World {
    let mut world = World::online(Automation::default());
    world.play("new api; new web; spawn web; spawn web");
    world.settle();
    world.read(issue(1));
    world
}

impl World {
    fn give(&mut self, command: Command, key: Option<CommandKey>) -> Result<(), Problem> {
        let input = Input::Command(command, lookups("work", "").into());
        let envelope = Envelope { input, origin: Origin::User, by: None, key };
        let decision = decide(&self.state, &envelope, self.now)?;
        self.state = decision.state.unwrap_or_else(|| self.state.clone());
        Ok(())
    }

    fn repeat(&mut self, count: usize, script: impl Fn(usize) -> String) {
        for number in 1..=count {
            let told = self.play(&script(number));
            assert!(!told.contains("refused"), "{told}");
        }
    }

    fn api(&self) -> &Workspace {
        &self.state.workspaces[&WorkspaceId::new("repo", "api")]
    }
}

fn words(length: usize) -> Text {
    "x".repeat(length).into()
}

fn note(text: Text, tags: Vec<String>) -> Command {
    Command::PostNote { text, scope: NoteScope::Global, tags }
}

fn ask(to: usize, text: Text, seconds: usize) -> Command {
    let (session, timeout_seconds) = (SessionId(to as u64), Some(seconds as u64));
    Command::Ask { session, text, timeout_seconds, wait_seconds: 0 }
}

fn block(number: usize, reason: Text) -> Command {
    let on = Blocked::Task(id(number as u32));
    Command::ReportBlocker { on, kind: BlockerKind::Decision, reason }
}

fn comment(length: usize) -> Command {
    Command::Write {
        task: id(1),
        action: WriteAction::Comment { text: words(length), thread: None },
    }
}

#[track_caller]
fn assert_refused(outcome: Result<(), Problem>, what: &str, bound: &str) {
    let problem = outcome.expect_err(what);
    let said = format!("{problem} {}", problem.hint.as_deref().expect(what));
    assert!(said.contains(bound), "{what}: {said}");
}

#[test]
fn a_size_is_taken_up_to_its_limit_and_then_refused_with_the_bound_and_a_hint() {
    type Case = (&'static str, usize, &'static str, fn(usize) -> Command);
    let cases: [Case; 9] = [
        ("note", NOTE_BYTES_MAX, "8 KiB", |n| note(words(n), Vec::new())),
        ("tags", NOTE_TAGS_MAX, "8 tags", |n| {
            note(words(1), (0..n).map(|it| it.to_string()).collect())
        }),
        ("tag", NOTE_TAG_CHARS_MAX, "40 char", |n| note(words(1), vec!["é".repeat(n)])),
        ("notice", BUS_MESSAGE_BYTES_MAX, "16 KiB", |n| Command::Notify {
            session: AGENT,
            text: words(n),
            snippet: None,
        }),
        ("question", BUS_MESSAGE_BYTES_MAX, "16 KiB", |n| ask(1, words(n), 1)),
        ("timeout", QUESTION_TIMEOUT_MAX.as_secs() as usize, "86400", |n| ask(1, words(1), n)),
        ("blocker", BLOCKER_BYTES_MAX, "2 KiB", |n| block(1, words(n))),
        ("comment", POST_CHARS_MAX, "65000", comment),
        ("name", NAME_CHARS_MAX, "48", |n| {
            let (name, place) = (Some(words(n).0), Place::Scratch);
            Command::NewWorkspace(NewWorkspace { name, place, purpose: Purpose::Work, start: None })
        }),
    ];
    for (what, most, bound, command) in cases {
        let mut world = world();
        assert_refused(world.give(command(most + 1), None), what, bound);
        world.give(command(most), None).expect(what);
    }
    let keyed = |length| world().give(comment(1), Some(CommandKey(words(length).0)));
    assert_refused(keyed(COMMAND_KEY_BYTES_MAX + 1), "key", "256");
    keyed(COMMAND_KEY_BYTES_MAX).unwrap();
}

#[test]
fn a_count_is_taken_up_to_its_limit_and_then_refused_with_the_bound_and_a_hint() {
    type Case = (&'static str, usize, usize, fn(&mut World, usize) -> Command);
    let cases: [Case; 4] = [
        ("sessions", SESSIONS_MAX, 4, |world, _| {
            let start = Start { run: Run::Shell, prompt: None };
            Command::Spawn { workspace: world.api().id.clone(), start, placement: None }
        }),
        ("questions", PENDING_QUESTIONS_MAX, 0, |_, n| ask(1 + n % 4, words(1), 60)),
        ("writes", QUEUED_WRITES_MAX, 0, |_, n| comment(n)),
        ("blockers", BLOCKERS_MAX, 0, |world, n| {
            world.read(issue(n as u32));
            block(n, words(1))
        }),
    ];
    for (what, most, already, command) in cases {
        let mut world = world();
        for number in already + 1..=most {
            let command = command(&mut world, number);
            world.give(command, None).expect(what);
        }
        let command = command(&mut world, most + 1);
        assert_refused(world.give(command, None), what, &most.to_string());
    }
}

#[test]
fn a_refused_write_says_what_to_try() {
    let mut world = world();
    world.read(pull(2));
    world.give(comment(1), None).unwrap();
    let write = |number, action| Command::Write { task: id(number), action };
    let update = || WriteAction::UpdateBranch { head: "old".into() };
    for (command, why) in [
        (comment(0), "the text is empty"),
        (comment(1), "already on its way"),
        (write(1, WriteAction::React { post: "gone".into() }), "no such post"),
        (write(1, WriteAction::Label { add: Vec::new(), remove: Vec::new() }), "no label"),
        (write(1, update()), "it is an issue"),
        (write(2, update()), "its head has moved"),
    ] {
        assert_refused(world.give(command, None), why, why);
    }
}

fn deliver(number: usize) -> String {
    let p = format!("p{number}");
    format!("snippet s1 key{number}; dispatch {p}; write {p}; submit {p}; answer {p}")
}

/// Each case makes this many of something, and gives how many are kept.
#[test]
fn what_is_remembered_stops_at_its_limit() {
    type Case = (&'static str, usize, fn(&mut World, usize) -> usize);
    let cases: [Case; 13] = [
        ("receipts", RECENT_RECEIPTS_MAX, |world, n| {
            world.repeat(n, deliver);
            world.state.sessions[&AGENT].finished.len()
        }),
        ("snippets", RECENT_SNIPPETS_MAX, |world, n| {
            world.repeat(n, deliver);
            world.state.recent_snippets.len()
        }),
        ("a workspace's snippets", WORKSPACE_SNIPPETS_MAX, |world, n| {
            world.repeat(n, deliver);
            world.api().snippets.len()
        }),
        ("handoffs", RECENT_HANDOFFS_MAX, |world, n| {
            world.repeat(n, |_| "handoff s1 s2".into());
            world.state.handoffs.len()
        }),
        ("undo", UNDO_STEPS_MAX, |world, n| {
            world.repeat(n, |i| format!("bare w{i}; made w{i}; shut w{i}; done w{i}"));
            world.state.deeds.len()
        }),
        ("checkpoints", CHECKPOINTS_MAX as usize, |world, n| {
            world.repeat(n, |_| "checkpoint api".into());
            let restored =
                |i: &usize| !world.play(&format!("restore api {i}; done api")).contains("refused");
            (1..=n).filter(restored).count()
        }),
        ("approvals", APPROVALS_MAX, |world, n| {
            let approve =
                |i| Command::Approve { repository: "repo".into(), digest: format!("{i:064}") };
            (0..n).for_each(|i| world.give(approve(i), None).unwrap());
            world.state.approvals["repo"].len()
        }),
        ("turns at one look", OBSERVED_TURNS_MAX, |world, n| {
            let turns: String = (0..n).map(|i| format!(" t{i}")).collect();
            *world = World::default();
            world.play(&format!("see working c1{turns}")).matches("usage.recorded").count()
        }),
        ("outside conversations", OUTSIDE_CONVERSATIONS_MAX, |world, n| {
            let sighting = |i: usize| {
                let (agent, conversation, state) =
                    ("codex".into(), i.to_string(), AgentState::Working);
                let seen = Outside {
                    agent,
                    conversation,
                    profile: None,
                    cwd: None,
                    state,
                    since: world.now,
                };
                Sighting { seen, turns: Vec::new() }
            };
            let sightings = (0..n).map(sighting).collect();
            world
                .outcome_from(Origin::Agent, Outcome::Sighted { agent: "codex".into(), sightings });
            world.state.observed.outside.len()
        }),
        ("tasks", TASKS_MAX, |world, n| {
            (1..=n).for_each(|i| drop(world.read(issue(i as u32))));
            world.state.inbox.tasks.len()
        }),
        ("finished writes", RECENT_WRITES_MAX, |world, n| {
            for length in 1..=n {
                world.give(comment(length), None).unwrap();
                let done = GithubOutcome::Written {
                    task: id(1),
                    write: world.state.seq,
                    result: Ok(None),
                };
                world.outcome_from(Origin::Github, Outcome::Github(done));
            }
            world.state.inbox.tasks[&id(1)].writes.len()
        }),
        ("waiting mentions", QUEUED_MENTIONS_MAX, |world, n| {
            let calls = (0..n).map(|i| world.comment(&format!("c{i}"), "me", "@muster"));
            world.read(calls.fold(issue(1), TaskReport::and));
            world.log.iter().filter(|it| matches!(it.event, Event::MentionAccepted { .. })).count()
        }),
        ("a digest's highlights", DIGEST_HIGHLIGHTS_MAX, |world, n| {
            let (mut digester, start) =
                (Digester::new(world.state.clone(), world.now), world.log.len());
            world.repeat(n, |_| "state s1 working; state s1 idle".into());
            world.log[start..].iter().for_each(|record| digester.take(record));
            let digest = digester.finish(world.now).workspaces.remove(0);
            assert_eq!(digest.finished, n as u64);
            digest.highlights.len()
        }),
    ];
    for (what, most, case) in cases {
        assert_eq!(case(&mut world(), most + 1), most, "{what}");
    }
}

#[test]
fn a_mention_that_is_too_old_and_a_task_that_is_long_closed_drop_out() {
    let mut world = world();
    let call = world.comment("c", "me", "@muster");
    world.wait(MENTION_AGE_MAX + MINUTE);
    assert!(world.read(issue(1).and(call)).contains("it is more than 3d old"));

    world.read(TaskReport { state: TaskState::Closed, ..issue(2) });
    for (time, stays) in [(CLOSED_TASK_AGE_MAX - MINUTE, true), (MINUTE, false)] {
        world.wait(time);
        world
            .outcome_from(Origin::Github, Outcome::Github(GithubOutcome::Unlisted { task: id(2) }));
        assert_eq!(world.state.inbox.tasks.contains_key(&id(2)), stays);
    }
}
