//! Attends one running holder: logs its signals in order, and carries out what State asks.
//!
//! A signal is acknowledged only once its meaning is in the log, so a crash loses none. Nothing
//! is asked of the holder before its backlog has been read.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use muster_agents::Interpreter;
use muster_events::limits::STUCK_HOLDER_WAIT;
use muster_events::{AgentState, Ending, Observation, Problem, Session, SessionOutcome, Source};
use muster_terminal::protocol::{Delivery, Exited, Hello, Numbered, Request, Signal, Status};
use tokio::sync::Notify;

use super::Run;
use super::delivery::Courier;
use super::link::{Heard, Link};
use crate::faults;
use crate::shared::now;

const RECONNECT_PAUSE: Duration = Duration::from_millis(100);

/// Returns when the run has ended.
pub(super) async fn attend(run: &Run, changed: &Notify) {
    let relayed = Notify::new();
    let following = async {
        while run.session().is_some() {
            follow(run, &relayed).await;
        }
    };
    // The connection cannot be relied on for this, since a stuck holder never gets it going.
    let insisting = async {
        while run.session().is_none_or(|session| session.wish.is_none()) {
            changed.notified().await;
            relayed.notify_one();
        }
        // The wish may have been seen before its notice.
        relayed.notify_one();
        run.on_folder(muster_terminal::wake).await;
        tokio::time::sleep(STUCK_HOLDER_WAIT).await;
        run.on_folder(muster_terminal::stop_or_kill).await;
        std::future::pending().await
    };
    tokio::select! {
        () = following => {}
        () = insisting => {}
    }
}

/// Returns when the run has ended or the connection has broken.
async fn follow(run: &Run, changed: &Notify) {
    match Link::open(&run.dir).await {
        Ok((link, hello)) => {
            if let Err(error) = Attendant::new(run, link, &hello).serve(changed).await {
                tracing::info!("lost the holder of {}: {error}", run.id);
                tokio::time::sleep(RECONNECT_PAUSE).await;
            }
        }
        Err(_) if muster_terminal::is_alive(&run.dir) => tokio::time::sleep(RECONNECT_PAUSE).await,
        Err(_) => bury(run).await,
    }
}

/// Logs the end of a run whose holder is gone, and ends whatever it left running.
async fn bury(run: &Run) {
    let exit = run.on_folder(|dir| {
        muster_terminal::end_leftovers(dir);
        muster_terminal::final_exit(dir)
    });
    let outcome = exit.await.map_or_else(
        || {
            let problem = Problem::new("its terminal is gone (killed, or the machine restarted)")
                .hint(format!("`muster restart {}` resumes its conversation.", run.id));
            SessionOutcome::Failed { ending: Ending::Lost, problem }
        },
        |exit| exited(exit, false),
    );
    run.record(outcome).await;
}

fn exited(exit: Exited, heard_all: bool) -> SessionOutcome {
    let Exited { code, signal, ran_ms, engaged } = exit;
    SessionOutcome::Exited { code, signal, ran_ms, engaged, heard_all }
}

struct Attendant<'a> {
    run: &'a Run,
    link: Link,
    /// Shared only with the thread that reads transcripts for it.
    interpreter: Arc<Mutex<Interpreter>>,
    courier: Courier,
    /// The last signal handled, and the last that was waiting at the start.
    handled: u64,
    backlog_end: u64,
    /// Whether the interpreter has looked since the last signal or change of State.
    has_looked: bool,
    has_asked_to_stop: bool,
}

impl<'a> Attendant<'a> {
    fn new(run: &'a Run, link: Link, hello: &Hello) -> Self {
        Self {
            run,
            link,
            interpreter: Arc::new(Mutex::new(Interpreter::new(hello))),
            courier: Courier::default(),
            handled: hello.acknowledged,
            backlog_end: hello.latest,
            has_looked: false,
            has_asked_to_stop: false,
        }
    }

    async fn serve(&mut self, changed: &Notify) -> io::Result<()> {
        while let Some(session) = self.run.session() {
            let deadline = match (self.handled >= self.backlog_end, self.has_looked) {
                (false, _) => None,
                (true, false) => Some(Instant::now()),
                (true, true) => {
                    let for_evidence = self.interpreter().deadline(&session);
                    for_evidence.into_iter().chain(self.courier.deadline()).min()
                }
            };
            tokio::select! {
                biased;
                heard = self.link.next() => self.handle(heard?).await?,
                () = until(deadline) => self.act().await?,
                () = changed.notified() => self.has_looked = false,
            }
        }
        Ok(())
    }

    async fn handle(&mut self, heard: Heard) -> io::Result<()> {
        faults::reach("session.before_signal");
        let number = match heard {
            Heard::Unknown(number) => number,
            Heard::Signal(Numbered { signal: Signal::Exited(exit), .. }) => {
                return self.finish(exit).await;
            }
            Heard::Signal(Numbered { number, signal }) => {
                if let Signal::Delivery { prompt, outcome } = &signal {
                    if *outcome == Delivery::Entered {
                        faults::reach("prompt.before_written");
                    }
                    self.courier.hear(*prompt, outcome);
                }
                self.observe(Some(signal)).await;
                number
            }
        };
        faults::reach("session.before_acknowledge");
        (self.handled, self.has_looked) = (number, false);
        self.link.send(&Request::Acknowledge(number)).await
    }

    async fn finish(&mut self, exit: Exited) -> io::Result<()> {
        // The transcript may hold evidence that no signal pointed to.
        self.observe(None).await;
        if self.run.session().is_some_and(|session| session.wish.is_some()) {
            faults::reach("session.after_stop");
        }
        self.run.record(exited(exit, true)).await;
        faults::reach("session.before_release");
        self.link.send(&Request::Release).await
    }

    async fn act(&mut self) -> io::Result<()> {
        self.has_looked = true;
        self.observe(None).await;
        let Some(session) = self.run.session() else { return Ok(()) };
        if session.wish.is_none() {
            let status = self.interpreter().status().clone();
            return self
                .courier
                .step(self.run, &mut self.link, &session, &status, self.handled)
                .await;
        }
        self.courier = Courier::default();
        if !std::mem::replace(&mut self.has_asked_to_stop, true) {
            faults::reach("session.before_stop");
            self.link.send(&Request::Stop).await?;
        }
        Ok(())
    }

    async fn observe(&self, signal: Option<Signal>) {
        let Some(session): Option<Arc<Session>> = self.run.session() else { return };
        let interpreter = self.interpreter.clone();
        let known = session.activity.clone();
        let is_news = matches!(&signal, Some(Signal::Status(new)) if differs(new, self.interpreter().status()));
        let seen = self.run.shared.blocking(move |_| {
            let mut interpreter = interpreter.lock().unwrap_or_else(PoisonError::into_inner);
            interpreter.observe(&session, signal.as_ref(), Instant::now(), now())
        });
        let mut seen = seen.await;
        // A script's word stands until the session shows something new. Saying again what State
        // has would undo one that arrives meanwhile.
        seen.retain(|seen| match seen {
            Observation::Activity(seen) if !is_news => {
                known.source != Source::Script
                    && (seen.state, seen.inferred) != (known.state, known.inferred)
            }
            _ => true,
        });
        if !seen.is_empty() {
            self.run.record(SessionOutcome::Observed(seen)).await;
        }
    }

    fn interpreter(&self) -> std::sync::MutexGuard<'_, Interpreter> {
        self.interpreter.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether the state has changed, rather than only the gate.
fn differs(new: &Status, old: &Status) -> bool {
    (new.state, new.inferred) != (old.state, old.inferred)
        || (new.state == AgentState::Waiting && new.evidence != old.evidence)
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) if deadline <= Instant::now() => {}
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => std::future::pending().await,
    }
}
