//! Supervised actors. A panic restarts the one actor, which rebuilds itself from State.
//!
//! actix's own `Supervisor` restarts an actor that stops, but not one that panics.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::prelude::*;
use futures_util::FutureExt;
use muster_events::{Outcome, SessionId, WorkspaceId};
use tokio::sync::Notify;

use crate::shared::Shared;

const BACK_OFF_MIN: Duration = Duration::from_millis(50);
/// An actor that has run for this long starts again from the shortest pause.
const BACK_OFF_MAX: Duration = Duration::from_secs(60);

/// One actor's job. It starts from nothing but State and the world, on every start.
pub trait Duty: Clone + Unpin + 'static {
    fn identity(&self) -> Identity;

    /// The actor stops when this returns. `changed` is notified when its part of State changes.
    async fn perform(self, shared: Arc<Shared>, changed: Rc<Notify>);
}

/// How an actor appears in the log.
#[derive(Clone)]
pub struct Identity {
    pub name: String,
    pub workspace: Option<WorkspaceId>,
    pub session: Option<SessionId>,
}

impl Identity {
    /// For an actor that belongs to no workspace or session.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), workspace: None, session: None }
    }
}

/// An actor's part of State has changed. A full mailbox already says so.
pub struct Changed;

impl Message for Changed {
    type Result = ();
}

struct Performer<D> {
    duty: D,
    shared: Arc<Shared>,
    changed: Rc<Notify>,
}

impl<D: Duty> Actor for Performer<D> {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        let work = self.duty.clone().perform(self.shared.clone(), self.changed.clone());
        context.spawn(work.into_actor(self).map(|(), _, context| context.stop()));
    }
}

impl<D: Duty> Supervised for Performer<D> {}

impl<D: Duty> Handler<Changed> for Performer<D> {
    type Result = ();

    fn handle(&mut self, _: Changed, _: &mut Context<Self>) {
        self.changed.notify_one();
    }
}

pub fn supervise<D: Duty>(shared: Arc<Shared>, duty: D) -> Recipient<Changed> {
    let identity = duty.identity();
    let context = Context::new();
    let address: Addr<Performer<D>> = context.address();
    let mut running =
        context.into_future(Performer { duty, shared: shared.clone(), changed: Rc::default() });
    let recipient = address.clone().recipient();
    actix::spawn(async move {
        // actix restarts only an actor that still has an address.
        let _address = address;
        let mut pause = BACK_OFF_MIN;
        loop {
            let started = Instant::now();
            let Err(panic) = AssertUnwindSafe(&mut running).catch_unwind().await else { return };
            if !running.restart() {
                return;
            }
            if started.elapsed() > BACK_OFF_MAX {
                pause = BACK_OFF_MIN;
            }
            let Identity { name: actor, workspace, session } = identity.clone();
            let reason = message_of(panic.as_ref());
            shared
                .journal
                .record(Outcome::ActorRestarted { actor, reason, workspace, session })
                .await;
            tokio::time::sleep(pause).await;
            pause = BACK_OFF_MAX.min(pause * 2);
        }
    });
    recipient
}

fn message_of(panic: &(dyn Any + Send)) -> String {
    let literal = panic.downcast_ref::<&str>().copied();
    literal.or(panic.downcast_ref::<String>().map(String::as_str)).unwrap_or("a panic").to_owned()
}
