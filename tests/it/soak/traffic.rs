//! Prompts, the bus and GitHub, all at once, with an account of what muster has acknowledged.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use super::STRETCH;
use crate::harness::{Bus, Fleet, Github, Session, items, process, text};

const PULLS: usize = 5;
const SENDERS: usize = 2;
/// GitHub takes one write a second, so only one stretch in this many has one.
const REPLY_EVERY: usize = 4;

pub struct Traffic<'a> {
    fleet: &'a Fleet,
    github: &'a Github,
    pub agents: Vec<Session<'a>>,
    pids: Vec<u64>,
    buses: Vec<Bus>,
    stretches: AtomicUsize,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    /// The id that each numbered prompt was given.
    prompts: BTreeMap<usize, String>,
    /// Each with the agent that it is for.
    notices: Vec<(usize, String)>,
    notes: Vec<String>,
    comments: Vec<String>,
    /// Each with its task, and whether muster said that it had arrived.
    replies: Vec<(String, String, bool)>,
}

fn pull(number: usize) -> String {
    format!("acme/api#{}", number % PULLS + 1)
}

fn prompt(number: usize) -> String {
    format!("prompt {number}.")
}

impl<'a> Traffic<'a> {
    pub fn start(fleet: &'a Fleet, github: &'a Github, agents: usize) -> Self {
        github.connect(fleet, "  poll_seconds: 5\n");
        (0..PULLS).for_each(|number| drop(github.put(&pull(number), json!({"kind": "pr"}))));
        fleet.json(&["sync"]);
        let kinds = ["claude", "codex"].into_iter().cycle().take(agents);
        let agents: Vec<_> = kinds.map(|kind| fleet.agent(kind)).collect();
        let pids = agents.iter().map(Session::pid).collect();
        let buses = agents.iter().map(Session::bus).collect();
        let (stretches, ledger) = Default::default();
        Self { fleet, github, agents, pids, buses, stretches, ledger }
    }

    pub fn accepted(&self) -> usize {
        self.ledger.lock().unwrap().prompts.len()
    }

    /// Returns once muster has accepted it all. Deliveries run on into the next stretch.
    pub fn stretch(&self, meanwhile: impl FnOnce()) {
        let stretch = self.stretches.fetch_add(1, SeqCst);
        std::thread::scope(|scope| {
            for sender in 0..SENDERS {
                // An agent has one sender, so that its prompts have an order.
                let is_mine = move |number: &usize| number % self.agents.len() % SENDERS == sender;
                let numbers = (stretch * STRETCH..).take(STRETCH).filter(is_mine);
                scope.spawn(move || numbers.for_each(|number| self.send(number)));
            }
            scope.spawn(|| self.use_the_bus(stretch));
            scope.spawn(|| self.use_github(stretch));
            meanwhile();
        });
    }

    fn send(&self, number: usize) {
        let (agent, words) = (&self.agents[number % self.agents.len()], prompt(number));
        let args = ["send", &agent.id, "--json", "--text", &words, "--id", &words];
        let receipt = self.fleet.wait_for("a prompt is accepted", || {
            let sent = self.fleet.muster(&args).run();
            // The client itself sees a kill through.
            assert!(sent.code == Some(0) || sent.stderr.contains("log in"), "{sent:#?}");
            (sent.code == Some(0)).then(|| sent.json())
        });
        self.ledger.lock().unwrap().prompts.insert(number, text(&receipt[0]["prompt"]));
    }

    fn use_the_bus(&self, stretch: usize) {
        let (from, to) = (stretch % self.agents.len(), (stretch + 1) % self.agents.len());
        let call = |tool, arguments| {
            self.fleet.muster(&["daemon", "start"]).run();
            self.buses[from].attempt(tool, arguments)?.ok()
        };
        let notice = format!("notice {stretch}.");
        let arguments = json!({"session": self.agents[to].id, "text": notice, "key": notice});
        self.fleet.wait_for("a notice is accepted", || call("notify_session", arguments.clone()));
        // A note has no key, so each attempt is another note.
        let mut attempts = 0..;
        let note = self.fleet.wait_for("a note is accepted", || {
            let note = format!("note {stretch}.{}.", attempts.next()?);
            call("post_note", json!({"text": note})).map(|_| note)
        });
        let mut ledger = self.ledger.lock().unwrap();
        ledger.notices.push((to, notice));
        ledger.notes.push(note);
    }

    fn use_github(&self, stretch: usize) {
        let (task, comment) = (pull(stretch), format!("comment {stretch}."));
        self.github.comment(&task, "ada", &comment);
        self.github.put(&task, json!({"checks": {"ci": (["SUCCESS", "FAILURE"][stretch % 2])}}));
        self.ledger.lock().unwrap().comments.push(comment);
        if stretch.is_multiple_of(REPLY_EVERY) {
            let reply = format!("reply {stretch}.");
            let code = self.fleet.muster(&["inbox", "reply", &task, "--text", &reply]).run().code;
            self.ledger.lock().unwrap().replies.push((task, reply, code == Some(0)));
        }
    }

    /// Returns once every prompt has been answered.
    pub fn settle(&self) {
        self.fleet.json(&["sync"]);
        let ledger = self.ledger.lock().unwrap();
        let answered = || self.fleet.records(&["--type", "prompt.answered"]).len();
        let mut done = answered();
        while done < ledger.prompts.len() + ledger.notices.len() {
            done = self.fleet.wait_for("more answers", || Some(answered()).filter(|it| *it > done));
        }
    }

    /// Returns the log.
    pub fn assert_all_arrived_once(&self) -> Vec<Value> {
        let (ledger, log) = (self.ledger.lock().unwrap(), self.fleet.records(&[]));
        let of_type = |kind: &str| -> Vec<String> {
            let records = log.iter().filter(|record| record["type"] == kind);
            records.map(|record| record["data"].to_string()).collect()
        };
        let times =
            |all: &[String], words: &str| all.iter().filter(|it| it.contains(words)).count();

        for (index, agent) in self.agents.iter().enumerate() {
            let (prompts, notices): (Vec<_>, Vec<_>) =
                agent.received().into_iter().partition(|words| words.starts_with("prompt"));
            let numbers = (index..ledger.prompts.len()).step_by(self.agents.len());
            assert_eq!(prompts, numbers.map(prompt).collect::<Vec<_>>());
            let expected = ledger.notices.iter().filter(|(to, _)| *to == index);
            assert_eq!(notices.len(), expected.clone().count());
            expected.for_each(|(_, notice)| assert_eq!(times(&notices, notice), 1, "{notice}"));
            agent.assert_undisturbed();
            assert_eq!((agent.pid(), agent.witnessed("start").len()), (self.pids[index], 1));
            assert!(process::is_alive(self.pids[index]));
        }

        let queued = of_type("prompt.queued");
        assert_eq!(queued.len(), ledger.prompts.len() + ledger.notices.len());
        for (number, id) in &ledger.prompts {
            let record = queued.iter().find(|record| record.contains(&prompt(*number)));
            assert!(record.is_some_and(|it| it.contains(&format!("\"{id}\""))), "{id}: {record:?}");
        }
        for (kind, all) in [("note.posted", &ledger.notes), ("task.posted", &ledger.comments)] {
            let logged = of_type(kind);
            all.iter().for_each(|words| assert_eq!(times(&logged, words), 1, "{words}"));
        }
        for (task, reply, is_done) in &ledger.replies {
            let comments = items(&self.github.get(task)["comments"]);
            let arrived = times(&comments.iter().map(Value::to_string).collect::<Vec<_>>(), reply);
            assert!((usize::from(*is_done)..=1).contains(&arrived), "{reply} {arrived} times");
        }
        let done = ledger.replies.iter().filter(|(.., is_done)| *is_done).count();
        assert!(done > 0);
        println!(
            "{} prompts, {} each of notices, notes and comments, {done} of {} replies confirmed",
            ledger.prompts.len(),
            ledger.notices.len(),
            ledger.replies.len()
        );
        log
    }
}
