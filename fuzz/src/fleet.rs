//! A small fleet for records and commands to meet, and what must hold of it afterwards.

use std::path::Path;
use std::sync::LazyLock;

use muster_events::script::Line;
use muster_events::task::{
    Branches, GithubOutcome, Identity, PullReport, TaskKind, TaskReport, TaskState,
};
use muster_events::timeline::Chronicler;
use muster_events::work::Routing;
use muster_events::{
    Command, Digester, Envelope, Lookups, Origin, Outcome, Problem, Program, PublicRecord, Record,
    State, Survey, TaskId, Timestamp, Update, View, apply, decide, rehearse,
};

use crate::assert_printable;

pub const NOW: Timestamp = Timestamp(1_800_000_000_000);

const SCRIPT: &str = "
- {type: workspace.new, name: a, place: {kind: scratch}, start: {run: {kind: agent}, prompt: Go}}
- {type: workspace.new, name: b, place: {kind: worktree, folder: /api}, start: {run: {kind: agent}}}
- {type: session.state_changed, session: b, data: {state: idle}}";

/// `scratch/a` with `s1` and `p1`, `api/b` with `s2`, and the pull request `acme/api#1`.
pub static FLEET: LazyLock<State> = LazyLock::new(|| {
    let branches = Branches { head: "h".to_owned(), ..Branches::default() };
    let report = Box::new(TaskReport {
        id: TaskId::new(TaskId::DEFAULT_HOST, "acme/api", 1),
        identity: Identity {
            kind: TaskKind::Pr,
            author: Some("you".to_owned()),
            ..Identity::default()
        },
        updated_at: NOW,
        title: "Fix the cart".into(),
        state: TaskState::Open,
        labels: Vec::new(),
        assignees: Vec::new(),
        posts: Vec::new(),
        links: Default::default(),
        pull: Some(PullReport { branches, ..PullReport::default() }),
    });
    let host = TaskId::DEFAULT_HOST.to_owned();
    let reached = GithubOutcome::Reached { host, login: "you".to_owned(), lists: None };
    let mut state = State::default();
    for outcome in [reached, GithubOutcome::Read { report, backlog: true, watch: true }] {
        let envelope = Envelope::outcome(Origin::Github, Outcome::Github(outcome));
        state = decide(&state, &envelope, NOW).ok().and_then(|it| it.state).expect("it is news");
    }
    let lines = muster_home::script_lines(Path::new("fleet"), SCRIPT).expect("it is a script");
    for record in played(&state, &lines).expect("the script fits an empty fleet") {
        apply(&mut state, &record);
    }
    state
});

pub fn played(state: &State, lines: &[Line]) -> Result<Vec<Record>, Problem> {
    let steps = rehearse(state.clone(), lines, NOW, |_, command| Ok(look_up(command)))?;
    let records = steps.into_iter().flat_map(|step| step.records);
    Ok(records.map(|public| stored(public).expect("its own records can be read")).collect())
}

/// A world with one repository and one agent.
pub fn look_up(_: &Command) -> Lookups {
    let agent = || "claude".to_owned();
    let mut found = Lookups {
        program: Some(Program::Agent { agent: agent(), tier: None, profile: None }),
        survey: Survey {
            root: "/api".into(),
            name: "api".to_owned(),
            checkout: "/api".into(),
            base: Some("h".to_owned()),
            parent: "/worktrees".into(),
            ..Survey::default()
        },
        reset_command: Some("/clear".to_owned()),
        ..Lookups::default()
    };
    found.work.routing =
        Some(Routing { agent: agent(), tier: None, reason: String::new(), warnings: Vec::new() });
    found
}

pub fn stored(public: PublicRecord) -> Option<Record> {
    let event = public.event()?;
    let PublicRecord { seq, at, origin, by, cause, workspace, session, .. } = public;
    Some(Record {
        seq,
        at,
        origin,
        by,
        cause,
        key: None,
        ends_batch: true,
        workspace,
        session,
        event,
    })
}

/// Any records can be replayed and told of, and a reader that follows them has the whole View.
pub fn replay(start: &State, records: &[Record]) {
    let (mut state, mut view) = (start.clone(), View::of(start));
    let mut digester = Digester::new(start.clone(), start.at);
    let mut chronicler = Chronicler::new(start.clone(), start.at);
    for record in records {
        let before = state.clone();
        apply(&mut state, record);
        view.apply(Update::between(&before, &state));
        digester.take(record);
        chronicler.take(record);
        assert_printable(&PublicRecord::from(record).details());
    }
    assert_eq!(view, View::of(&state));
    digester.finish(NOW);
    chronicler.finish(NOW);
}
