//! The daemon's socket. Each connection has its own task, so a slow or broken one delays no other.

mod audit;
mod commands;
mod receipts;
mod scripts;
mod streams;
mod tasks;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use muster_agents::Catalog;
use muster_events::history::{History, Query};
use muster_events::limits::{CONNECTIONS_MAX, FRAME_BYTES_MAX};
use muster_events::protocol::{AgentInfo, Call, DaemonStatus, Reply, Request, VERSION, Variables};
use muster_events::{Problem, ProblemKind, one_line};
use muster_home::Environment;
use serde::Deserialize;
use tokio::net::UnixListener;
use tokio::sync::{Notify, Semaphore};

use self::commands::Sender;
use crate::lifecycle;
use crate::shared::Shared;
use crate::wire::Wire;

/// Accepting fails while the process is out of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Serves until it is dropped. `shutdown` is notified when a client asks for one.
pub async fn serve(shared: Arc<Shared>, listener: UnixListener, shutdown: Arc<Notify>) {
    let room = Arc::new(Semaphore::new(CONNECTIONS_MAX));
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let (shared, shutdown, place) =
            (shared.clone(), shutdown.clone(), room.clone().try_acquire_owned());
        actix::spawn(async move {
            let mut wire = Wire::from(stream);
            // An error here means that the client has gone.
            let _ = match place {
                Ok(_place) => converse(&shared, &mut wire, &shutdown).await,
                Err(_) => wire.write(&Reply::Problem(too_many())).await,
            };
        });
    }
}

async fn converse(shared: &Arc<Shared>, wire: &mut Wire, shutdown: &Notify) -> io::Result<()> {
    loop {
        let request = match wire.read().await {
            Ok(Some(line)) => parse(&line),
            Ok(None) => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(too_large()),
            Err(error) => return Err(error),
        };
        shared.journal.reopen_if_closed().await;
        let reply = match request {
            Err(problem) => return wire.write(&Reply::Problem(problem)).await,
            Ok(Request::Command { key, command, by, env }) => {
                commands::submit(shared, key, command, Sender::Client(by), env)
                    .await
                    .map(Reply::Answer)
            }
            Ok(Request::View { follow }) => {
                streams::view(shared, wire, follow).await?;
                continue;
            }
            Ok(Request::Records { since, filter, follow }) => {
                streams::records(shared, wire, since, filter, follow).await?;
                continue;
            }
            Ok(Request::Verify) => audit::verify(shared, wire).await?.map(Reply::Verified),
            Ok(Request::Export { redact }) => {
                audit::export(shared, wire, redact).await?;
                continue;
            }
            Ok(Request::Forget { unwanted, dry_run }) => {
                audit::forget(shared, wire, unwanted, dry_run).await?.map(Reply::Forgotten)
            }
            Ok(Request::Archive { before }) => {
                audit::archive(shared, wire, before).await?.map(Reply::Archived)
            }
            Ok(Request::Receipts { of }) => {
                let receipts =
                    shared.blocking(move |shared| receipts::find(&shared.journal, of)).await;
                receipts.map(|receipts| Reply::Receipts { receipts })
            }
            Ok(Request::Measure { workspace }) => {
                Ok(Reply::Measured { problems: crate::review::measure(shared, workspace).await })
            }
            Ok(Request::Compare { workspace, base }) => {
                let compare = move |it: &Shared| {
                    crate::review::compare(&it.journal.state(), &workspace, base.as_deref())
                };
                shared.blocking(compare).await.map(Reply::Comparison)
            }
            Ok(Request::SetupPlan { workspace, env }) => {
                let env = Environment::from_iter(env);
                let plan = shared.blocking(move |it| crate::ready::plan(it, &workspace, env)).await;
                plan.map(|plan| Reply::SetupPlan(Box::new(plan)))
            }
            Ok(Request::Agents { env }) => {
                agents(shared, env).await.map(|agents| Reply::Agents { agents })
            }
            Ok(Request::Task { task }) => tasks::find(shared, &task),
            Ok(Request::Sync { tasks, env }) => tasks::sync(shared, wire, tasks, env).await?,
            Ok(Request::History { query }) => {
                if matches!(query, Query::Policies { .. } | Query::Trial { .. }) {
                    // The answer goes by the settings in the log. A broken config leaves those.
                    let _ = shared.config().await;
                }
                let finding = shared.blocking(|shared| shared.journal.past().ask(query)).await;
                finding.map(|finding| Reply::History { finding })
            }
            Ok(Request::Rehearse { lines, env }) => {
                scripts::check(shared, lines, env).await.map(|steps| Reply::Rehearsal { steps })
            }
            Ok(Request::Inject { key, step, env }) => {
                scripts::act(shared, key, step, env).await.map(Reply::Answer)
            }
            Ok(Request::Listing { commits }) => {
                Ok(Reply::Listing(lifecycle::listing(shared, commits).await))
            }
            Ok(Request::Verdicts) => {
                Ok(Reply::Verdicts { verdicts: lifecycle::verdicts(shared).await })
            }
            Ok(Request::Status) => Ok(status(shared)),
            Ok(Request::Shutdown) => {
                let answered = wire.write(&status(shared)).await;
                shutdown.notify_one();
                answered?;
                continue;
            }
        };
        wire.write(&reply.unwrap_or_else(Reply::Problem)).await?;
    }
}

fn parse(line: &[u8]) -> Result<Request, Problem> {
    #[derive(Deserialize)]
    struct Versioned {
        protocol: u32,
    }
    let malformed = |error: serde_json::Error| {
        Problem::usage("The daemon cannot understand this request")
            .because(one_line(&error.to_string(), 200))
            .hint(concat!(
                "The daemon is muster ",
                env!("CARGO_PKG_VERSION"),
                ". If the client is newer, run `muster daemon restart`; sessions run on."
            ))
    };
    let Versioned { protocol } = serde_json::from_slice(line).map_err(malformed)?;
    let request = serde_json::from_slice::<Call>(line).map(|call| call.request);
    // These two never change, so that any client can replace any daemon.
    if protocol != VERSION && !matches!(request, Ok(Request::Status | Request::Shutdown)) {
        let hint = match protocol > VERSION {
            true => "The daemon is the older. Run `muster daemon restart`; sessions run on.",
            false => "The client is the older. Update it, or start it again.",
        };
        let message = format!("The client speaks protocol {protocol}, and the daemon {VERSION}");
        return Err(Problem::new(message).hint(hint));
    }
    request.map_err(malformed)
}

fn status(shared: &Shared) -> Reply {
    Reply::Status(DaemonStatus {
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        protocol: VERSION,
        seq: shared.journal.state().seq,
        problem: shared.journal.trouble(),
    })
}

async fn agents(shared: &Arc<Shared>, env: Variables) -> Result<Vec<AgentInfo>, Problem> {
    let config = shared.config().await?;
    let described = shared.blocking(move |shared| {
        let env: Environment = env.into_iter().collect();
        let catalog = Catalog::new(&config);
        let listed = &config.setup.agents;
        let described = catalog.iter().map(|agent| AgentInfo {
            id: agent.id().to_owned(),
            name: agent.name().to_owned(),
            path: agent
                .locate(&env, &shared.home.state_dir())
                .ok()
                .map(|path| path.display().to_string()),
            default: agent.id() == config.default_agent(),
            enabled: listed.is_empty() || listed.iter().any(|id| id == agent.id()),
            measured: agent.is_measured(),
            tiers: agent.tiers(),
            profiles: (config.profiles.values().filter(|profile| profile.agent == agent.id()))
                .map(|profile| profile.name.clone())
                .collect(),
        });
        described.collect()
    });
    Ok(described.await)
}

fn too_large() -> Problem {
    Problem::usage(format!("The request is larger than {} MiB", FRAME_BYTES_MAX >> 20))
        .hint("Send one JSON value a line.")
}

fn too_many() -> Problem {
    Problem::new(format!("The daemon already has {CONNECTIONS_MAX} connections"))
        .of_kind(ProblemKind::Unavailable)
        .hint("End some of the commands that follow or wait, and try again.")
}
