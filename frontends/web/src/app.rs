//! What every request is given: the client, and the View as one subscription keeps it.

use std::sync::Arc;

use axum::http::StatusCode;
use muster_client::{Client, Problem, ProblemKind, Seen, SessionView, View};
use tokio::sync::{oneshot, watch};

use crate::failure::Failure;
use crate::idempotency::UsedKeys;

#[derive(Clone)]
pub struct App {
    pub client: Client,
    pub live: watch::Receiver<Live>,
    pub used_keys: UsedKeys,
}

#[derive(Clone)]
pub struct Live {
    /// The last one seen, while the daemon is away.
    pub view: Arc<View>,
    pub has_daemon: bool,
}

impl App {
    /// Returns once it has the whole View, with a way to hear why it stopped following that.
    pub fn follow(client: Client) -> Result<(Self, oneshot::Receiver<Problem>), Problem> {
        let mut subscription = client.watch()?;
        let first = Live { view: Arc::new(subscription.view().clone()), has_daemon: true };
        let ((publisher, live), (tell, ended)) = (watch::channel(first), oneshot::channel());
        std::thread::spawn(move || {
            tell.send(loop {
                match subscription.wait(None) {
                    Ok(seen) => {
                        let view = Arc::new(subscription.view().clone());
                        publisher.send_replace(Live { view, has_daemon: seen != Seen::Lost });
                    }
                    Err(problem) => break problem,
                }
            })
        });
        Ok((Self { client, live, used_keys: UsedKeys::default() }, ended))
    }

    /// For a call that needs the daemon. A page left open must not undo `muster daemon stop`.
    pub async fn ask<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Client) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Failure> {
        self.run(|client| match client.is_daemon_stopped() {
            true => Err(Problem::new("The daemon has been stopped")
                .of_kind(ProblemKind::Unavailable)
                .hint("Run `muster daemon start`. Sessions run on meanwhile.")),
            false => call(client),
        })
        .await
    }

    /// For a call that blocks.
    pub async fn run<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Client) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Failure> {
        let client = self.client.clone();
        let done = tokio::task::spawn_blocking(move || call(&client)).await.map_err(|panic| {
            let problem = Problem::new("The web server met a bug").because(panic);
            Failure(StatusCode::INTERNAL_SERVER_ERROR, problem)
        })?;
        Ok(done?)
    }

    /// The View as of now. The subscription's may lack a command that was just answered.
    pub async fn view(&self) -> Result<View, Failure> {
        self.ask(Client::view).await
    }

    pub fn last_view(&self) -> Arc<View> {
        self.live.borrow().view.clone()
    }

    /// Terminals work without the daemon, so then the last View will do.
    pub async fn session(&self, target: &str) -> Result<SessionView, Failure> {
        let last = self.live.borrow().clone();
        let fresh = if last.has_daemon { self.view().await.ok() } else { None };
        let view = fresh.as_ref().unwrap_or(&last.view);
        view.find_session(target).cloned().map_err(Failure::not_found)
    }
}
