//! Plays a script such as `new api; made api; spawned s1; send s1 hello` through the rules.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use expect_test::Expect;
use serde_json::Value;

use crate::*;

/// An agent, `s1`, idle in `repo/api`.
pub const IDLE: &str = "new api; made api; spawned s1; state s1 idle";

/// Compares what `script` logs or refuses, after `given`.
pub fn check(given: &str, script: &str, expected: Expect) {
    let mut world = World::default();
    world.play(given);
    expected.assert_eq(&world.play(script));
}

#[derive(Default)]
pub struct World {
    pub state: State,
    pub log: Vec<Record>,
    pub now: Timestamp,
}

impl World {
    pub fn play(&mut self, script: &str) -> String {
        let mut told = String::new();
        for step in script.split(';').map(str::trim).filter(|step| !step.is_empty()) {
            match step.strip_prefix("later ") {
                Some(seconds) => {
                    self.now = Timestamp(self.now.0 + seconds.parse::<i64>().unwrap() * 1000)
                }
                None => self.decide(&self.envelope(step), &mut told),
            }
            for envelope in policy::due(&self.state, self.now) {
                self.decide(&envelope, &mut told);
            }
        }
        told
    }

    /// For an input that a script has no words for.
    pub fn submit(&mut self, envelope: &Envelope) -> String {
        let mut told = String::new();
        self.decide(envelope, &mut told);
        told + &self.play("later 0")
    }

    fn decide(&mut self, envelope: &Envelope, told: &mut String) {
        match decide(&self.state, envelope, self.now) {
            Err(problem) => writeln!(told, "refused: {problem}").unwrap(),
            Ok(Decision { records, state, .. }) => {
                records.iter().for_each(|record| writeln!(told, "{}", describe(record)).unwrap());
                self.log.extend(records);
                self.state = state.unwrap_or_else(|| self.state.clone());
            }
        }
    }

    fn envelope(&self, step: &str) -> Envelope {
        if let Some(envelope) = super::outside::envelope(&self.state, step) {
            return envelope;
        }
        if let Some(envelope) = super::bus::envelope(&self.state, step) {
            return envelope;
        }
        let (origin, step) =
            step.strip_prefix("agent: ").map_or((Origin::User, step), |rest| (Origin::Agent, rest));
        let mut words = step.splitn(3, ' ');
        let mut word = || words.next().unwrap_or_default();
        let (verb, subject, rest) = (word(), word(), word());
        let input = match self.command(verb, subject, rest) {
            Some(command) => Input::Command(command, Box::new(lookups(verb, rest))),
            None => Input::Outcome(self.outcome(verb, subject, rest)),
        };
        Envelope { input, origin, by: None, key: None }
    }

    fn command(&self, verb: &str, subject: &str, rest: &str) -> Option<Command> {
        let workspace = WorkspaceId::new("repo", subject);
        let (session, prompt) = (|| subject.parse().unwrap(), || subject.parse().unwrap());
        let run = Run::Agent { agent: None, tier: None, profile: None };
        let start = Start { run, prompt: (!rest.is_empty()).then(|| rest.into()) };
        let new = |place, start| {
            let name = (subject != "_").then(|| subject.to_owned());
            Command::NewWorkspace(NewWorkspace { name, place, purpose: Purpose::Work, start })
        };
        let folder = PathBuf::new();
        Some(match verb {
            "new" => new(Place::Worktree { folder, base: None }, Some(start)),
            "bare" => new(Place::Worktree { folder, base: None }, None),
            "here" => new(Place::Here { folder }, None),
            "scratch" => new(Place::Scratch, None),
            "spawn" | "shell" => Command::Spawn { workspace, start, placement: None },
            "archive" => Command::Archive { workspace, force: false },
            "shut" | "force-shut" => Command::Close { workspace, force: verb != "shut" },
            "reap" => Command::Reap { workspaces: vec![workspace, WorkspaceId::new("repo", rest)] },
            "undo" => Command::Undo { workspace: (!subject.is_empty()).then(|| subject.into()) },
            "park" => Command::Park { workspace, label: None },
            "unpark" => Command::Unpark { workspace },
            "restore" => Command::Restore { workspace, checkpoint: rest.parse().unwrap() },
            "resume" => Command::Resume { workspace, no_agent: false },
            "stop" | "close" => Command::Stop { session: session(), close: verb == "close" },
            "restart" | "recover" => {
                Command::Restart { session: session(), recover: verb == "recover", profile: None }
            }
            "continue" => Command::Continue { session: session() },
            "send" | "snippet" | "send-recovery" => Command::Send {
                session: session(),
                text: rest.into(),
                kind: if verb == "send-recovery" { PromptKind::Recovery } else { PromptKind::Own },
                snippet: (verb == "snippet").then(|| rest.to_owned()),
            },
            "handoff" => {
                Command::Handoff { from: session(), to: rest.parse().unwrap(), text: "plan".into() }
            }
            "release" => Command::Release { prompt: prompt() },
            "cancel" => Command::Cancel { prompt: prompt() },
            _ => return None,
        })
    }

    fn outcome(&self, verb: &str, subject: &str, rest: &str) -> Outcome {
        let workspace = WorkspaceId::new("repo", subject);
        match verb {
            "made" => return Outcome::Workspace { workspace, made: Ok(()) },
            "unmade" => {
                return Outcome::Workspace { workspace, made: Err(Problem::new("git failed")) };
            }
            "done" | "botched" | "checkpoint" | "vanished" | "sweep" | "expired" => {
                let outcome = super::lifecycle::outcome(&self.state, verb, &workspace);
                return Outcome::Life { workspace, outcome };
            }
            "park-on-close" => {
                return Outcome::Settings(Settings {
                    on_close: OnClose::Park,
                    ..Settings::default()
                });
            }
            "auto-wait" => {
                return Outcome::Settings(Settings {
                    auto_wait_on_limit: true,
                    ..Settings::default()
                });
            }
            _ => {}
        }
        let owner = |prompt| self.state.sessions.values().find(|s| s.prompt(prompt).is_some());
        let session = match subject.parse() {
            Ok(prompt) => owner(prompt).map_or(SessionId(0), |session| session.id),
            Err(_) => subject.parse().unwrap(),
        };
        let run = self.state.sessions.get(&session).map_or(1, |session| session.run);
        let exited = |ran_ms, engaged| {
            let code = rest.parse().ok();
            SessionOutcome::Exited {
                code,
                signal: code.is_none().then_some(9),
                ran_ms,
                engaged,
                heard_all: true,
            }
        };
        let outcome = match verb {
            "spawned" => {
                let process = Process { pid: 7, holder_pid: 6 };
                SessionOutcome::Spawned { process, agent_home: None, conversation: None }
            }
            "exit" => exited(60_000, true),
            "exit-at-once" => exited(10, false),
            "lost" => {
                SessionOutcome::Failed { ending: Ending::Lost, problem: Problem::new("gone") }
            }
            _ => SessionOutcome::Observed(vec![self.observation(verb, subject, rest)]),
        };
        Outcome::Session { session, run, outcome }
    }

    fn observation(&self, verb: &str, subject: &str, rest: &str) -> Observation {
        let progress = match verb {
            "state" => {
                let state = serde_json::from_value(rest.into()).unwrap();
                return Observation::Activity(Activity::own(state, ""));
            }
            "limit" | "self-resuming-limit" => {
                let resets_at =
                    rest.parse().ok().map(|secs| self.now.plus(Duration::from_secs(secs)));
                return Observation::Limit(Limit {
                    resets_at,
                    resumes_itself: verb != "limit",
                    ..Limit::default()
                });
            }
            "jobs" => return Observation::Background { jobs: rest.parse().unwrap() },
            "hold" => Progress::Held(serde_json::from_value(rest.into()).unwrap()),
            "dispatch" => Progress::Dispatched { mark: None },
            "write" => Progress::Written,
            "submit" => Progress::Submitted { source: Source::Hook, finished: false },
            "answer" => Progress::Answered,
            "doubt" => Progress::Unconfirmed { reason: "no evidence".to_owned() },
            _ => panic!("no such step: {verb}"),
        };
        Observation::Prompt { prompt: subject.parse().unwrap(), progress }
    }
}

/// The repository has a branch `worktree-old`, and a folder `left` lies among the worktrees.
pub fn lookups(verb: &str, rest: &str) -> Lookups {
    let root = PathBuf::from(if verb == "bare" && !rest.is_empty() { rest } else { "/code/repo" });
    let survey = Survey {
        name: "repo".to_owned(),
        checkout: root.clone(),
        root,
        branch: Some("trunk".to_owned()),
        base: None,
        branches: vec!["worktree-old".to_owned(), "worktree-deep/er".to_owned()],
        parent: "/w".into(),
        occupied: vec!["/w/repo/left".into()],
        ..Survey::default()
    };
    let agent = Program::Agent { agent: "claude".to_owned(), tier: None, profile: None };
    let program = Some(if verb == "shell" { Program::Shell } else { agent });
    Lookups { program, survey, ..Lookups::default() }
}

fn describe(record: &Record) -> String {
    let public = PublicRecord::from(record);
    let subject =
        public.session.map(|id| id.to_string()).or(public.workspace.map(|id| id.to_string()));
    let shown = ["/repository", "/site/path", "/prompt", "/kind", "/state", "/ending", "/reason"];
    let details =
        shown.iter().filter_map(|field| public.data.pointer(field).and_then(Value::as_str));
    let words = [public.kind.as_str()].into_iter().chain(subject.as_deref()).chain(details);
    words.collect::<Vec<_>>().join(" ")
}
