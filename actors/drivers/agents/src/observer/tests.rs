//! Scenarios as data: what the holder signals and the agent writes, and what is observed of it.

use std::fmt::Write;
use std::fs;
use std::io::Write as _;
use std::time::Duration;

use expect_test::{Expect, expect};
use muster_events::{Conversation, Prompt, PromptId, PromptKind, PromptStatus};
use muster_terminal::pilot::{FAILED, INTERRUPTED};
use muster_terminal::protocol::Gate;
use serde_json::{Value, json};

use self::Step::*;
use super::*;
use crate::fixtures::{prompt, session};

const ID: &str = "0a1b2c3d-0000-7000-8000-000000000001";

enum Step<'a> {
    /// A prompt is dispatched; one that starts with `/` is a command.
    Dispatch(&'a str),
    Entered,
    Says(Reported, Option<&'a str>),
    Shows(Gate, Source, &'a str),
    Hook(&'a str, Value),
    Title(&'a str),
    /// A line for the transcript.
    Writes(Value),
    /// Seconds pass, and each deadline on the way is kept.
    Wait(u64),
}

const BUSY: Step = Shows(Gate::Busy, Source::Terminal, "");
const READY: Step = Shows(Gate::Ready, Source::Terminal, "");
const WORKING: Step = Says(Reported::Working, None);
const DONE: Step = Says(Reported::Done, None);

fn status(gate: Gate, source: Source, evidence: &str) -> Status {
    let state = if gate == Gate::Busy { AgentState::Working } else { AgentState::Idle };
    let (inferred, evidence) = (source == Source::Screen, evidence.to_owned());
    Status {
        state,
        inferred,
        source,
        evidence,
        gate,
        limit: None,
        chooser: false,
        background_jobs: 0,
    }
}

/// Plays the steps, and again with a new observer after each one, as if the daemon kept crashing.
#[track_caller]
fn check(program: &str, steps: &[Step], expected: Expect) {
    let log = play(program, steps, None);
    expected.assert_eq(&log);
    let outcomes = |log: &str| -> Vec<String> {
        let lines = log.lines().filter(|line| line.starts_with('p') || line.starts_with("limit"));
        lines.map(|line| line.split(' ').take(2).collect()).collect()
    };
    for crash in 0..steps.len() {
        let other = play(program, steps, Some(crash));
        assert_eq!(outcomes(&other), outcomes(&log), "with a crash after step {crash}");
    }
}

fn play(program: &str, steps: &[Step], crash: Option<usize>) -> String {
    let home = tempfile::tempdir().unwrap();
    let name = match program {
        "codex" => format!("sessions/2026/01/02/rollout-x-{ID}.jsonl"),
        _ => format!("projects/p/{ID}.jsonl"),
    };
    let transcript = home.path().join(name);
    fs::create_dir_all(transcript.parent().unwrap()).unwrap();
    fs::create_dir(home.path().join("thread-writer-locks")).unwrap();
    fs::write(
        home.path().join(format!("thread-writer-locks/{}2.lock", &ID.replace("0a", "ff")[..35])),
        "",
    )
    .unwrap();
    let mut session = Session {
        agent_home: Some(home.path().to_owned()),
        conversation: Some(Conversation { id: ID.into(), transcript: None }),
        ..session(program)
    };
    let mut hello = Hello {
        version: 1,
        pid: 1,
        holder_pid: 1,
        latest: 0,
        acknowledged: 0,
        status: status(Gate::Ready, Source::Terminal, ""),
        title: String::new(),
    };
    let (mut observer, mut now, mut log) = (Observer::new(&hello), Instant::now(), String::new());
    let mut observe =
        |observer: &mut Observer, session: &mut Session, signal: Option<&Signal>, now| {
            for observation in observer.observe(session, signal, now, Timestamp(0)) {
                apply(session, observation, &mut log);
            }
        };
    let mut count = 0;
    for (index, step) in steps.iter().enumerate() {
        let signals = match step {
            Dispatch(text) => {
                count += 1;
                let kind =
                    if text.starts_with('/') { PromptKind::Command } else { PromptKind::Own };
                let mark = transcript_mark(&session);
                session.queue.push(Prompt { dispatched: true, kind, mark, ..prompt(count, text) });
                vec![]
            }
            Entered => {
                let settling = Status { gate: Gate::Settling, ..observer.status().clone() };
                let entered =
                    Signal::Delivery { prompt: PromptId(count), outcome: Delivery::Entered };
                vec![Signal::Status(settling), entered]
            }
            Says(state, message) => {
                let message = message.map(str::to_owned);
                vec![Signal::Report(Report {
                    state: *state,
                    source: Source::Terminal,
                    kind: None,
                    message,
                })]
            }
            Shows(gate, source, evidence) => vec![Signal::Status(status(*gate, *source, evidence))],
            Hook(event, details) => {
                let mut payload = details.clone();
                payload["hook_event_name"] = json!(event);
                vec![Signal::Hook(payload)]
            }
            Title(title) => vec![Signal::Title((*title).to_owned())],
            Writes(line) => {
                let file = fs::OpenOptions::new().create(true).append(true).open(&transcript);
                writeln!(file.unwrap(), "{line}").unwrap();
                vec![]
            }
            Wait(seconds) => {
                let end = now + Duration::from_secs(*seconds);
                while let Some(deadline) = observer.deadline(&session).filter(|it| *it <= end) {
                    now = deadline;
                    observe(&mut observer, &mut session, None, now);
                }
                vec![]
            }
        };
        for signal in &signals {
            observe(&mut observer, &mut session, Some(signal), now);
        }
        if crash == Some(index) {
            hello.status = observer.status().clone();
            observer = Observer::new(&hello);
            if let Some(signal) = signals.last() {
                observe(&mut observer, &mut session, Some(signal), now);
            }
            observe(&mut observer, &mut session, None, now);
        }
    }
    assert_eq!((session.in_flight(), observer.deadline(&session)), (None, None), "{log}");
    log
}

/// What the journal would make of it, with a line for each change.
fn apply(session: &mut Session, observation: Observation, log: &mut String) {
    match observation {
        Observation::Activity(activity) => {
            session.state_record += u64::from(activity.state == AgentState::Working);
        }
        Observation::Conversation(new) => {
            if session.conversation.replace(new.clone()).is_none_or(|old| old.id != new.id) {
                writeln!(log, "conversation {}", new.id).unwrap();
            }
        }
        Observation::Limit(limit) => {
            let (kind, at, itself) =
                (limit.kind, limit.resets_at.map(|it| it.0), limit.resumes_itself);
            writeln!(log, "limit {kind:?} until {at:?}, resumes itself: {itself}").unwrap();
            session.limit = Some(limit);
        }
        Observation::Error { message } => {
            if session.last_error.replace(message.clone()).is_none() {
                writeln!(log, "error {message}").unwrap();
            }
        }
        Observation::Prompt { prompt, progress } => {
            let Some(mut found) = session.prompt(prompt).cloned() else { return };
            (found.status, found.finished) = match (&progress, found.status) {
                (Progress::Written, PromptStatus::Queued) => (PromptStatus::Written, false),
                (
                    Progress::Submitted { finished, .. },
                    PromptStatus::Written | PromptStatus::Unconfirmed,
                ) => (PromptStatus::Submitted, *finished),
                (Progress::Answered, PromptStatus::Submitted) => (PromptStatus::Answered, true),
                (Progress::Interrupted { .. }, PromptStatus::Submitted) if !found.finished => {
                    (found.status, true)
                }
                (Progress::Unconfirmed { .. }, PromptStatus::Written) => {
                    (PromptStatus::Unconfirmed, true)
                }
                _ => return,
            };
            writeln!(log, "{prompt} {progress:?}").unwrap();
            session.queue.retain(|other| other.id != prompt);
            session.finished.retain(|other| other.id != prompt);
            if found.finished { &mut session.finished } else { &mut session.queue }.push(found);
        }
        other => writeln!(log, "{other:?}").unwrap(),
    }
}

fn submit(text: &str) -> Step<'_> {
    Hook("UserPromptSubmit", json!({"prompt": text}))
}

fn claude_user(text: &str) -> Step<'_> {
    Writes(json!({"type": "user", "message": {"content": text}}))
}

fn claude_answer() -> Step<'static> {
    Writes(json!({"type": "assistant", "message": {"stop_reason": "end_turn"}}))
}

fn codex_user(text: &str) -> Step<'_> {
    let item = json!({"type": "UserMessage", "content": [{"text": text}]});
    Writes(json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}}))
}

fn codex_end(error: Option<&str>) -> Step<'_> {
    let payload = json!({"type": "task_complete", "error": {"message": error}});
    Writes(json!({"type": "event_msg", "payload": payload}))
}

#[test]
fn a_hook_with_the_text_submits_and_the_end_of_the_turn_answers() {
    let stop = json!({"model": "big", "effort": {"level": "low"}, "background_tasks": [{}]});
    let steps = [
        Dispatch("exit"),
        Entered,
        submit("other"),
        submit("\\exit"),
        claude_user("\\exit"),
        WORKING,
        BUSY,
        claude_answer(),
        Hook("Stop", stop),
        DONE,
        READY,
    ];
    check(
        "claude",
        &steps,
        expect![[r#"
        p1 Written
        p1 Submitted { source: Hook, finished: false }
        Model { model: "big", effort: Some("low") }
        Background { jobs: 1 }
        p1 Answered
    "#]],
    );
}

#[test]
fn without_its_hooks_claude_is_followed_in_its_transcript() {
    check(
        "claude",
        &[Dispatch("hi"), Entered, claude_user("hi"), claude_answer(), READY],
        expect![[r#"
            p1 Written
            p1 Submitted { source: Transcript, finished: false }
            p1 Answered
        "#]],
    );
}

#[test]
fn an_interrupted_or_blocked_turn_finishes_without_an_answer() {
    let escaped = Shows(Gate::Draft, Source::Terminal, INTERRUPTED);
    check(
        "claude",
        &[Dispatch("hi"), Entered, submit("hi"), BUSY, escaped],
        expect![[r#"
        p1 Written
        p1 Submitted { source: Hook, finished: false }
        p1 Interrupted { reason: "the turn was interrupted" }
    "#]],
    );
    check(
        "claude",
        &[Dispatch("hi"), Entered, submit("hi"), BUSY, READY, Wait(10)],
        expect![[r#"
        p1 Written
        p1 Submitted { source: Hook, finished: false }
        p1 Interrupted { reason: "the turn ended without an answer" }
    "#]],
    );
}

#[test]
fn opencode_has_not_answered_while_it_is_slow_to_begin() {
    let (ready, busy) =
        (|| Shows(Gate::Ready, Source::Screen, ""), || Shows(Gate::Busy, Source::Screen, ""));
    let slow = || [Dispatch("hi"), Entered, submit("hi"), ready(), Wait(30)].into_iter();
    check(
        "opencode",
        &Vec::from_iter(slow().chain([busy(), Hook("Stop", json!({})), ready(), Wait(100)])),
        expect![[r#"
        p1 Written
        p1 Submitted { source: Hook, finished: false }
        p1 Answered
    "#]],
    );
    check(
        "opencode",
        &Vec::from_iter(slow().chain([Wait(100)])),
        expect![[r#"
        p1 Written
        p1 Submitted { source: Hook, finished: false }
        p1 Interrupted { reason: "the turn ended without an answer" }
    "#]],
    );
    let steps = Vec::from_iter(slow().chain([Hook("Interrupt", json!({}))]));
    assert!(play("opencode", &steps, None).contains("the turn was interrupted"));
}

#[test]
fn a_limit_is_observed_once_whichever_sources_tell_of_it() {
    let text = "You've hit your 5-hour limit · resets 1am (UTC)";
    let hook = Hook("StopFailure", json!({"last_assistant_message": text}));
    let steps = [
        Dispatch("hi"),
        Entered,
        submit("hi"),
        BUSY,
        hook,
        Says(Reported::Error, Some(text)),
        READY,
    ];
    check(
        "claude",
        &steps,
        expect![[r#"
        p1 Written
        p1 Submitted { source: Hook, finished: false }
        limit Usage until Some(3600000), resumes itself: true
        p1 Interrupted { reason: "the turn failed: You've hit your 5-hour limit · resets 1am (UTC)" }
    "#]],
    );
    let steps = [
        Dispatch("hi"),
        Entered,
        codex_user("hi"),
        BUSY,
        codex_end(Some("Quota exceeded.")),
        Says(Reported::Error, None),
        Shows(Gate::Ready, Source::Terminal, FAILED),
    ];
    check(
        "codex",
        &steps,
        expect![[r#"
        p1 Written
        p1 Submitted { source: Transcript, finished: false }
        limit Credit until None, resumes itself: false
        p1 Interrupted { reason: "the turn failed: Quota exceeded." }
    "#]],
    );
}

#[test]
fn an_api_keys_rate_limit_is_an_error() {
    let text = "API Error: Request rejected (429) · Rate limited";
    check(
        "claude",
        &[Says(Reported::Error, Some(text)), READY],
        expect![[r#"
        error API Error: Request rejected (429) · Rate limited
    "#]],
    );
}

#[test]
fn codex_confirms_only_by_its_transcript_after_the_mark() {
    let steps = [
        codex_user("hi"),
        codex_end(None),
        Dispatch("hi"),
        Entered,
        WORKING,
        BUSY,
        DONE,
        READY,
        Wait(10),
        codex_user("hi"),
        BUSY,
        codex_end(None),
        READY,
    ];
    check(
        "codex",
        &steps,
        expect![[r#"
        p1 Written
        p1 Unconfirmed { reason: "it was written, but the agent did not show that it took it" }
        p1 Submitted { source: Transcript, finished: false }
        p1 Answered
    "#]],
    );
}

#[test]
fn a_turn_that_passed_unseen_is_found_in_the_transcript() {
    let steps = [
        Dispatch("hi"),
        codex_user("hi"),
        codex_end(None),
        codex_user("mine"),
        codex_end(Some("Boom")),
        Entered,
        READY,
    ];
    check(
        "codex",
        &steps,
        expect![[r#"
        p1 Written
        p1 Submitted { source: Transcript, finished: false }
        p1 Answered
    "#]],
    );
}

#[test]
fn codex_names_a_new_conversation_in_its_title() {
    let steps = [Dispatch("/clear"), Entered, Title("⠸ ff1b2c3d-0000-7000-8000-00000..."), READY];
    check(
        "codex",
        &steps,
        expect![[r#"
        p1 Written
        conversation ff1b2c3d-0000-7000-8000-000000000002
        p1 Submitted { source: Screen, finished: true }
    "#]],
    );
}

#[test]
fn another_agent_confirms_by_working_or_not_at_all() {
    check(
        "aider",
        &[Dispatch("hi"), Entered, WORKING, BUSY, DONE, READY],
        expect![[r#"
        p1 Written
        p1 Submitted { source: Terminal, finished: false }
        p1 Answered
    "#]],
    );
    check(
        "aider",
        &[Dispatch("hi"), Entered, READY, Wait(10)],
        expect![[r#"
        p1 Written
        p1 Unconfirmed { reason: "it was written, but the agent did not show that it took it" }
    "#]],
    );
    let (changing, still) =
        (Shows(Gate::Busy, Source::Screen, ""), Shows(Gate::Ready, Source::Screen, ""));
    check(
        "aider",
        &[Dispatch("hi"), Entered, changing, still],
        expect![[r#"
        p1 Written
        p1 Unconfirmed { reason: "it was written, but this program does not say what it takes" }
    "#]],
    );
    check(
        "shell",
        &[Dispatch("ls"), Entered],
        expect![[r#"
        p1 Written
        p1 Submitted { source: Muster, finished: true }
    "#]],
    );
}

#[test]
fn a_hook_cannot_name_a_conversation_that_is_an_option_or_a_path() {
    let start = |id| Hook("SessionStart", json!({"session_id": id}));
    check(
        "claude",
        &[start("--help"), start("../x"), start("ses_1")],
        expect![[r#"
        conversation ses_1
    "#]],
    );
}
