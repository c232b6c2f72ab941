//! Work on tasks, from what GitHub reports to the records that must follow.

mod briefs;
mod digests;
mod epics;
mod joins;
mod limits;
mod mentions;
mod policies;
mod random;

use std::time::Duration;

use super::script::{World, lookups};
use crate::task::*;
use crate::work::*;
use crate::*;

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

fn id(number: u32) -> TaskId {
    TaskId::new(TaskId::DEFAULT_HOST, "acme/repo", number)
}

/// The user's own, with a body and nothing else.
fn issue(number: u32) -> TaskReport {
    let (node, author) = (format!("n{number}"), Some("me".to_owned()));
    let body = Post {
        node: node.clone(),
        kind: PostKind::Body,
        author: author.clone(),
        text: "It is broken".into(),
        ..Post::default()
    };
    TaskReport {
        id: id(number),
        identity: Identity { node, author, ..Identity::default() },
        updated_at: Timestamp(0),
        title: "Mend it".into(),
        state: TaskState::Open,
        labels: Vec::new(),
        assignees: Vec::new(),
        posts: vec![body],
        links: Links::default(),
        pull: None,
    }
}

/// The user's own, green and mergeable.
fn pull(number: u32) -> TaskReport {
    let mut report = issue(number);
    report.identity.kind = TaskKind::Pr;
    let branches =
        Branches { head_branch: "topic".into(), base_branch: "main".into(), ..Branches::default() };
    report.pull = Some(PullReport {
        branches,
        mergeability: Some(Mergeability::default()),
        ..PullReport::default()
    });
    report.at("a", CheckState::Passing)
}

impl TaskReport {
    fn with(mut self, change: impl FnOnce(&mut PullReport)) -> Self {
        change(self.pull.as_mut().unwrap());
        self
    }

    fn at(self, head: &str, state: CheckState) -> Self {
        self.with(|pull| {
            let checks = vec![Check { name: "test".into(), state, required: false, url: None }];
            (pull.branches.head, pull.checks) = (head.into(), Checks { head: head.into(), checks });
            pull.mergeability.iter_mut().for_each(|it| it.head = head.into());
        })
    }

    fn conflicting(self) -> Self {
        self.with(|pull| pull.mergeability.iter_mut().for_each(|it| it.conflict = true))
    }

    fn by(mut self, login: &str) -> Self {
        self.identity.author = Some(login.into());
        self
    }

    fn in_fork_of(self, owner: &str) -> Self {
        self.with(|pull| {
            (pull.branches.fork, pull.branches.head_repository) =
                (true, Some(format!("{owner}/repo")))
        })
    }

    fn closing(mut self, number: u32) -> Self {
        self.links.closes.push(Link { task: id(number), state: TaskState::Open });
        self
    }

    fn and(mut self, post: Post) -> Self {
        self.posts.push(post);
        self
    }
}

impl World {
    /// GitHub has been reached as `me`, an hour ago.
    fn online(automation: Automation) -> Self {
        let mut world = Self::default();
        world.outcome_from(
            Origin::User,
            Outcome::Settings(Settings { automation, ..Settings::default() }),
        );
        let reached = GithubOutcome::Reached { host: id(1).host, login: "me".into(), lists: None };
        world.outcome_from(Origin::Github, Outcome::Github(reached));
        world.wait(HOUR);
        world
    }

    fn outcome_from(&mut self, origin: Origin, outcome: Outcome) -> String {
        self.submit(&Envelope::outcome(origin, outcome)) + &self.dispatch()
    }

    fn read(&mut self, report: TaskReport) -> String {
        self.read_from(Origin::Github, report, false)
    }

    fn read_from(&mut self, origin: Origin, report: TaskReport, backlog: bool) -> String {
        self.outcome_from(
            origin,
            Outcome::Github(GithubOutcome::Read { report: report.into(), backlog, watch: false }),
        )
    }

    fn comment(&self, node: &str, author: &str, text: &str) -> Post {
        Post {
            node: node.into(),
            author: Some(author.into()),
            created_at: self.now,
            text: text.into(),
            ..Post::default()
        }
    }

    fn wait(&mut self, time: Duration) -> String {
        self.play(&format!("later {}", time.as_secs())) + &self.dispatch()
    }

    fn run(&mut self, origin: Origin, command: Command, trigger: Option<Trigger>) -> String {
        let routing = Routing {
            agent: "claude".into(),
            tier: None,
            reason: String::new(),
            warnings: Vec::new(),
        };
        let found = Lookups {
            work: WorkLookups { routing: Some(routing), trigger },
            ..lookups("work", "")
        };
        self.submit(&Envelope {
            input: Input::Command(command, found.into()),
            origin,
            by: None,
            key: None,
        })
    }

    fn work(&mut self, number: u32, work: Assignment) -> String {
        self.run(Origin::User, Command::Work(Assignment { task: Some(id(number)), ..work }), None)
    }

    fn set(&mut self, number: u32, policy: Policy, switch: Switch) -> String {
        self.run(Origin::User, Command::SetPolicy { task: id(number), policy, switch }, None)
            + &self.dispatch()
    }

    /// What the daemon's dispatcher does.
    fn dispatch(&mut self) -> String {
        let mut told = String::new();
        while let Some(due) = next_due(&self.state, self.now) {
            let work = Assignment { task: Some(due.task.clone()), ..Assignment::default() };
            let before = self.state.seq;
            let answer = self.run(Origin::Policy, Command::Work(work), Some(due.trigger.clone()));
            if self.state.seq == before {
                let refused = WorkOutcome::Refused { due, problem: Problem::new(&answer) };
                self.submit(&Envelope::outcome(Origin::Policy, Outcome::Work(refused)));
            }
            told += &answer;
        }
        told
    }

    /// Every workspace gets made, and every agent answers what it has been told.
    fn settle(&mut self) -> String {
        for workspace in self.state.workspaces.clone().keys() {
            self.play(&format!("made {}", workspace.name()));
        }
        for (s, session) in self.state.sessions.clone() {
            self.play(&format!("spawned {s}; state {s} idle"));
            for p in session.queue.iter().map(|prompt| prompt.id) {
                self.play(&format!("dispatch {p}; write {p}; submit {p}; answer {p}"));
            }
        }
        self.dispatch()
    }

    fn briefs(&self) -> Vec<BriefKind> {
        let kind = |record: &Record| match record.event {
            Event::WorkAssigned { brief, .. } => Some(brief),
            _ => None,
        };
        self.log.iter().filter_map(kind).collect()
    }

    fn last_prompt(&self) -> String {
        self.log.iter().rev().find_map(Prompt::queued_by).unwrap().text.0
    }
}
