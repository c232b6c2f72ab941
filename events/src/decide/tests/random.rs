//! Random inputs in any order, sensible or not, must keep the promises that the rest relies on.

use std::collections::BTreeMap;

use super::script::World;
use crate::{Event, Record, State, Update, View, apply};

const STEPS: &[&str] = &[
    "new W hello",
    "made W",
    "made W",
    "unmade W",
    "spawn W",
    "shell W",
    "archive W",
    "resume W",
    "shut W",
    "done W",
    "done W",
    "done W; resume W; made W",
    "botched W",
    "reap W web",
    "undo",
    "park W",
    "checkpoint W; restore W 1",
    "vanished W",
    "sweep W; expired W",
    "spawned S",
    "spawned S",
    "spawned S",
    "stop S",
    "close S",
    "restart S",
    "recover S",
    "continue S",
    "exit S 0",
    "exit S 1",
    "exit-at-once S",
    "lost S",
    "state S idle",
    "state S working",
    "state S waiting",
    "limit S 5",
    "self-resuming-limit S 5",
    "auto-wait",
    "see working c1 t1; see idle c1 t1 t2",
    "talks S c1; see nothing",
    "later 100",
    "later -50",
    "send S hello",
    "send S hello",
    "snippet S audit",
    "handoff S S",
    "S posts",
    "s1 notifies S",
    "s2 asks S",
    "S awaits s2",
    "S replies",
    "release P",
    "cancel P",
    "hold P draft",
    "hold P dialog",
    "dispatch P",
    "dispatch P",
    "dispatch P; write P",
    "dispatch P; write P; submit P",
    "submit P",
    "answer P",
    "answer P",
    "doubt P",
    "send S hello; dispatch N; write N",
    "made W; spawned S; send S hello; dispatch N; write N; submit N",
];

fn random_step(random: &mut fastrand::Rng, state: &State) -> String {
    let mut recent = |count: u64| count.saturating_sub(random.u64(..3)).max(1);
    let (session, prompt) = (recent(state.session_count), recent(state.prompt_count));
    STEPS[random.usize(..STEPS.len())]
        .replace('W', ["api", "web"][random.usize(..2)])
        .replace('S', &format!("s{session}"))
        .replace('N', &format!("p{}", state.prompt_count + 1))
        .replace('P', &format!("p{prompt}"))
}

/// What a new daemon starts from: a snapshot of any record, as stored, and the records after it.
fn after_crash(log: &[Record], snapshot_at: usize) -> State {
    let mut state = State::default();
    log[..snapshot_at].iter().for_each(|record| apply(&mut state, record));
    state = serde_json::from_str(&serde_json::to_string(&state).unwrap()).unwrap();
    log[snapshot_at..].iter().for_each(|record| apply(&mut state, record));
    state
}

#[test]
fn replay_and_the_view_follow_the_live_state_and_no_prompt_is_lost_or_doubled() {
    let mut written_in_all = 0;
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut world, mut replayed, mut view) =
            (World::default(), State::default(), View::default());
        for _ in 0..300 {
            let (before, step) = (world.state.clone(), random_step(&mut random, &world.state));
            world.play(&step);
            world.log[replayed.seq as usize..]
                .iter()
                .for_each(|record| apply(&mut replayed, record));
            view.apply(Update::between(&before, &world.state));
            assert_eq!(replayed, world.state, "seed {seed}: {step}");
            assert_eq!(view, View::of(&world.state), "seed {seed}: {step}");
            assert!(before.at <= world.state.at, "seed {seed}: {step}");
            if random.usize(..20) == 0 {
                let recovered = after_crash(&world.log, random.usize(..=world.log.len()));
                assert_eq!(recovered, world.state, "seed {seed}: {step}");
                world.state = recovered;
            }
        }

        let (mut written, mut finished) = (BTreeMap::new(), BTreeMap::new());
        for (record, seq) in world.log.iter().zip(1..) {
            assert!(
                record.seq == seq && record.cause.is_none_or(|cause| cause < seq),
                "seed {seed}"
            );
            match &record.event {
                Event::PromptQueued { prompt, .. } => drop(finished.insert(*prompt, false)),
                Event::PromptWritten { prompt } => {
                    assert!(written.insert(*prompt, ()).is_none(), "seed {seed}")
                }
                Event::PromptDispatched { prompt, .. } => {
                    assert!(!written.contains_key(prompt), "seed {seed}")
                }
                Event::PromptAnswered { prompt }
                | Event::PromptSubmitted { prompt, finished: true, .. }
                | Event::PromptInterrupted { prompt, .. }
                | Event::PromptUnconfirmed { prompt, .. }
                | Event::PromptFailed { prompt, .. }
                | Event::PromptCancelled { prompt, .. } => drop(finished.insert(*prompt, true)),
                _ => {}
            }
        }
        for (prompt, _) in finished.iter().filter(|(_, finished)| !**finished) {
            let is_kept =
                world.state.sessions.values().any(|session| session.prompt(*prompt).is_some());
            assert!(is_kept, "seed {seed}: {prompt} has neither a receipt nor a queue");
        }
        written_in_all += written.len();
    }
    assert!(written_in_all > 100, "the scripts hardly reach delivery: {written_in_all}");
}
