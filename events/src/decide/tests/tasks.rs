//! Whatever GitHub reports, in any order, is logged once, and no write leaves twice.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;

use crate::task::*;
use crate::*;

fn report(random: &mut Rng, id: TaskId) -> TaskReport {
    let (node, head) = (format!("n{}", id.number), format!("h{}", random.u8(..2)));
    let post = |node: &str, kind, random: &mut Rng| {
        let edit = random.i64(0..3);
        let (text, edited_at) = (format!("text {edit}").into(), Some(Timestamp(edit)));
        Post { node: node.to_owned(), kind, text, edited_at, ..Post::default() }
    };
    let mut posts = vec![post(&node, PostKind::Body, random)];
    posts.extend(random.bool().then(|| post("c", PostKind::Comment, random)));
    let state = [CheckState::Passing, CheckState::Failing][random.usize(..2)];
    let check = Check { name: "ci".to_owned(), state, required: false, url: None };
    let mergeability =
        Mergeability { head: head.clone(), conflict: random.bool(), ..Default::default() };
    TaskReport {
        id,
        identity: Identity { node, kind: TaskKind::Pr, ..Identity::default() },
        updated_at: Timestamp(0),
        title: format!("title {}", random.u8(..2)).into(),
        state: if random.u8(..6) == 0 { TaskState::Merged } else { TaskState::Open },
        labels: Vec::from_iter(
            random.bool().then(|| Label { name: "bug".to_owned(), added_by: None }),
        ),
        assignees: Vec::from_iter(random.bool().then(|| "you".to_owned())),
        posts,
        links: Links::default(),
        pull: Some(PullReport {
            branches: Branches { head: head.clone(), ..Branches::default() },
            checks: Checks { head, checks: vec![check] },
            mergeability: random.bool().then_some(mergeability),
            review: Review { draft: random.bool(), ..Review::default() },
        }),
    }
}

fn envelope(random: &mut Rng, state: &State) -> Envelope {
    let (host, repository) = ("github.com".to_owned(), ["a/old", "a/new"][random.usize(..2)]);
    let task = TaskId::new(&host, repository, random.u32(1..3));
    let write = state.inbox.unfinished_writes().next().map_or(0, |(_, write)| write.id);
    let from = |origin, input| Envelope { input, origin, by: None, key: None };
    let command = |origin, command| from(origin, Input::Command(command, Box::default()));
    let outcome = match random.u8(..16) {
        0 => return command(Origin::User, Command::MarkRead { task, posts: Vec::new() }),
        1 => return command(Origin::User, Command::Watch { task, watched: random.bool() }),
        2 => {
            return command(
                Origin::User,
                Command::Snooze { task, until: Some(Timestamp(i64::MAX >> 20)) },
            );
        }
        3 | 4 => {
            let action =
                WriteAction::Merge { head: "h0".to_owned(), method: None, only_green: true };
            return command(Origin::Policy, Command::Write { task, action });
        }
        5 => {
            let event = Event::TaskChecksChanged { task, checks: Checks::default() };
            return from(Origin::Script, Input::TaskFact(Box::new(event)));
        }
        6 => GithubOutcome::Reached { host, login: "you".to_owned(), lists: None },
        7 => GithubOutcome::Stalled { host, problem: Problem::new("down"), paused_until: None },
        8 => GithubOutcome::Stale { task, stale: true },
        9 if random.bool() => GithubOutcome::Gone { task },
        9 => GithubOutcome::Unlisted { task },
        10 | 11 => GithubOutcome::Sending { task, write },
        12 => GithubOutcome::Written { task, write, result: Ok(None) },
        _ => GithubOutcome::Read {
            report: Box::new(report(random, task)),
            backlog: false,
            watch: false,
        },
    };
    Envelope::outcome(Origin::Github, Outcome::Github(outcome))
}

#[test]
fn replay_and_the_view_follow_and_a_repeated_outcome_logs_nothing() {
    let mut sent = BTreeSet::new();
    for seed in 0..40 {
        let mut random = Rng::with_seed(seed);
        let (mut state, mut view) = (State::default(), View::default());
        for _ in 0..200 {
            let (envelope, now) =
                (envelope(&mut random, &state), state.at.plus(Duration::from_secs(3600)));
            let Ok(Decision { records, state: Some(next), .. }) = decide(&state, &envelope, now)
            else {
                continue;
            };
            view.apply(Update::between(&state, &next));
            for record in &records {
                match &record.event {
                    Event::TaskWriteSent { write, .. } => assert!(sent.insert((seed, *write))),
                    Event::TaskWriteRequested { task, .. } => {
                        assert!(!state.inbox.tasks[task].has_injected_fact(), "seed {seed}");
                    }
                    _ => {}
                }
                crate::apply(&mut state, record);
            }
            assert_eq!((&state, &view), (&next, &View::of(&next)), "seed {seed}");
            if matches!(envelope.input, Input::Outcome(_)) {
                assert_eq!(decide(&state, &envelope, now).unwrap().records, [], "seed {seed}");
            }
        }
        let stored = serde_json::to_string(&state).unwrap();
        assert_eq!(serde_json::from_str::<State>(&stored).unwrap(), state, "seed {seed}");
    }
    assert!(sent.len() > 20, "the steps hardly reach a write: {}", sent.len());
}
