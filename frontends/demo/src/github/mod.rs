//! A stateful fake GitHub on loopback, for the demo and for tests.
//!
//! It executes the queries that it is sent, charges for them by GitHub's formula, and fails on
//! demand. It is steered by [`Control`] messages: through [`FakeGithub::control`], or as JSON
//! posted to `/control`.

mod control;
mod graphql;
mod nodes;
mod server;
mod world;
mod writes;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use tokio::sync::oneshot;

pub use control::Control;
use world::World;

/// Serves until it is dropped.
pub struct FakeGithub {
    /// For `github.api_url`.
    pub url: String,
    world: Shared,
    _stop: oneshot::Sender<()>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<World>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl FakeGithub {
    /// The only token that it takes, and whose it is.
    pub const TOKEN: &str = "fake-github-token";
    pub const LOGIN: &str = "you";

    pub fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}", listener.local_addr()?);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (world, (stop, stopped)) = (Shared::default(), oneshot::channel());
        let router = server::router(world.clone());
        std::thread::Builder::new().spawn(move || {
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener)?;
                tokio::select! {
                    served = axum::serve(listener, router).into_future() => served,
                    _ = stopped => Ok(()),
                }
            })
        })?;
        Ok(Self { url, world, _stop: stop })
    }

    /// Stands in for `gh`. It has a token only while muster's config leads here, so that losing
    /// the config cannot make muster call the real GitHub.
    pub fn gh_script(&self) -> String {
        let (url, token) = (&self.url, Self::TOKEN);
        format!(
            r#"case "$1 $(cat "$MUSTER_HOME/config.yaml")" in auth*{url}*) echo {token} ;; *) exit 1 ;; esac"#
        )
    }

    /// `message` is a [`Control`].
    pub fn control(&self, message: Value) -> Result<Value, String> {
        self.world.lock().control(message)
    }
}

/// `muster fake-github`: prints its URL, and serves until standard input closes.
pub fn main() -> ExitCode {
    match FakeGithub::start() {
        Ok(fake) => {
            println!("{}", fake.url);
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("Cannot listen on loopback: {error}");
            ExitCode::FAILURE
        }
    }
}
