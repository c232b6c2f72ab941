//! Scenarios as data: what the holder signals and the agent writes, and what is observed of it.

mod conversations;
mod limits;
mod prompts;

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

#[derive(Clone)]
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
const CHANGING: Step = Shows(Gate::Busy, Source::Screen, "");
const STILL: Step = Shows(Gate::Ready, Source::Screen, "");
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

#[track_caller]
fn check(program: &str, steps: &[Step], expected: Expect) {
    expected.assert_eq(&play_with_crashes(program, steps));
}

/// Starts where the agent has taken a prompt, and checks what follows that.
#[track_caller]
fn check_turn(program: &str, steps: &[Step], expected: Expect) {
    let (taken, source) = match program {
        "codex" => (codex_user("hi"), Source::Transcript),
        _ => (submit("hi"), Source::Hook),
    };
    let log = play_with_crashes(program, &[&[Dispatch("hi"), Entered, taken][..], steps].concat());
    let said = format!("p1 Written\np1 {:?}\n", Progress::Submitted { source, finished: false });
    assert!(log.starts_with(&said), "{log}");
    expected.assert_eq(&log[said.len()..]);
}

/// Plays the steps, and again with a new interpreter after each one, as if the daemon kept crashing.
#[track_caller]
fn play_with_crashes(program: &str, steps: &[Step]) -> String {
    let log = play(program, steps, None);
    let outcomes = |log: &str| -> Vec<String> {
        let lines = log.lines().filter(|line| line.starts_with('p') || line.starts_with("limit"));
        lines.map(|line| line.split(' ').take(2).collect()).collect()
    };
    for crash in 0..steps.len() {
        let other = play(program, steps, Some(crash));
        assert_eq!(outcomes(&other), outcomes(&log), "with a crash after step {crash}");
    }
    log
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
    let (mut interpreter, mut now, mut log) =
        (Interpreter::new(&hello), Instant::now(), String::new());
    let mut observe =
        |interpreter: &mut Interpreter, session: &mut Session, signal: Option<&Signal>, now| {
            for observation in interpreter.observe(session, signal, now, Timestamp(0)) {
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
                let settling = Status { gate: Gate::Settling, ..interpreter.status().clone() };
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
                while let Some(deadline) = interpreter.deadline(&session).filter(|it| *it <= end) {
                    now = deadline;
                    observe(&mut interpreter, &mut session, None, now);
                }
                vec![]
            }
        };
        for signal in &signals {
            observe(&mut interpreter, &mut session, Some(signal), now);
        }
        if crash == Some(index) {
            hello.status = interpreter.status().clone();
            interpreter = Interpreter::new(&hello);
            if let Some(signal) = signals.last() {
                observe(&mut interpreter, &mut session, Some(signal), now);
            }
            observe(&mut interpreter, &mut session, None, now);
        }
    }
    assert_eq!((session.in_flight(), interpreter.deadline(&session)), (None, None), "{log}");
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
