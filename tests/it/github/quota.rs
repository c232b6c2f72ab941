//! The real poller and rules on a clock that the test moves, since an hour is too long to wait.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use muster_demo::github::FakeGithub;
use muster_events::task::GithubOutcome;
use muster_events::{Envelope, Origin, Outcome, State, Timestamp, decide};
use muster_github::{Api, Fault, Ledger, Poller};
use muster_home::GithubHost;

use super::*;
use crate::harness::{DEADLINE, number};

const MINUTE: Duration = Duration::from_secs(60);

struct Simulation {
    github: Github,
    now: Cell<Timestamp>,
    state: RefCell<Arc<State>>,
}

impl Ledger for &Simulation {
    fn now(&self) -> Timestamp {
        self.now.get()
    }

    fn state(&self) -> Arc<State> {
        self.state.borrow().clone()
    }

    async fn tell(&self, outcome: GithubOutcome) {
        let envelope = Envelope::outcome(Origin::Github, Outcome::Github(outcome));
        if let Some(state) = decide(&self.state(), &envelope, self.now()).unwrap().state {
            self.state.replace(Arc::new(state));
        }
    }
}

impl Simulation {
    /// Three in four are pull requests, which cost the most.
    fn of(tasks: u32) -> Self {
        let github = Github::start();
        for number in 1..=tasks {
            let kind = if number % 4 == 0 { "issue" } else { "pr" };
            github.put(
                &format!("acme/api#{number}"),
                json!({"kind": kind, "checks": {"ci": "SUCCESS"}}),
            );
        }
        let simulation =
            Self { github, now: Cell::new(SystemTime::now().into()), state: RefCell::default() };
        simulation.pass(MINUTE);
        simulation
    }

    fn poller(&self) -> Poller<&Self> {
        let host = GithubHost {
            name: "github.com".to_owned(),
            api_url: self.github.url().to_owned(),
            graphql_url: format!("{}/graphql", self.github.url()),
            repositories: vec!["acme/api".to_owned()],
            interval: MINUTE,
            timeout: DEADLINE,
        };
        Poller::new(
            self,
            host.clone(),
            Api::new(&host, FakeGithub::TOKEN, &Default::default()).unwrap(),
        )
    }

    fn pass(&self, time: Duration) {
        self.now.set(self.now.get().plus(time));
        self.github.control(json!({"advance": {"seconds": time.as_secs()}}));
    }

    fn points(&self) -> u64 {
        self.github.requests().iter().map(|request| number(&request["points"])).sum()
    }
}

#[tokio::test]
async fn two_hundred_tasks_polled_for_a_quiet_hour_cost_under_a_tenth_of_the_quota_and_log_nothing()
{
    let simulation = &Simulation::of(200);
    let mut poller = simulation.poller();
    poller.poll(false).await.unwrap();
    let (first, logged) = (simulation.points(), simulation.state().seq);
    assert_eq!(simulation.state().inbox.tasks.len(), 200);
    for _ in 0..60 {
        simulation.pass(MINUTE);
        poller.poll(false).await.unwrap();
    }
    println!("{} points, of which the first reading took {first}", simulation.points());
    assert!(simulation.points() < 500);
    assert_eq!(simulation.state().seq, logged);

    // Neither touches `updatedAt`, and the next poll is no sweep.
    simulation
        .github
        .put("acme/api#150", json!({"checks": {"ci": "FAILURE"}, "mergeable": "CONFLICTING"}));
    simulation.pass(MINUTE);
    poller.poll(false).await.unwrap();
    assert_eq!(simulation.state().seq, logged + 2);
}

#[tokio::test]
async fn polling_leaves_the_last_of_the_quota_to_agents_and_pauses_until_a_limit_ends() {
    let simulation = &Simulation::of(4);
    let (github, mut poller) = (&simulation.github, simulation.poller());
    let mut pauses_for = async |minutes: u32| {
        let asked = github.requests().len();
        for _ in 1..minutes {
            simulation.pass(MINUTE);
            let fault = poller.poll(false).await.unwrap_err();
            assert!(matches!(fault, Fault::Limited { .. } | Fault::Sparing { .. }), "{fault:?}");
        }
        assert_eq!(github.requests().len(), asked);
        simulation.pass(MINUTE);
        poller.poll(false).await
    };
    github.control(json!({"quota": {"remaining": 400, "resets_in": 601}}));
    pauses_for(1).await.unwrap();
    pauses_for(10).await.unwrap();

    github.control(json!({"quota": {"remaining": 0, "resets_in": 601}}));
    pauses_for(1).await.unwrap_err();
    pauses_for(10).await.unwrap();

    // With no end named, each pause is twice the last.
    fault(github, json!({"kind": {"secondary_limit": {}}, "times": 3}));
    for minutes in [1, 1, 2] {
        pauses_for(minutes).await.unwrap_err();
    }
    pauses_for(4).await.unwrap();
}
