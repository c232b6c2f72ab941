//! The proxy that counts an agent's tokens, and the gauges that show them. Internal to muster.
//!
//! It runs on threads of the session's holder, so it lives exactly as long as the agent and needs
//! no daemon. Of all that passes through, it keeps counts, a model's name and a response's id.

mod gauge;
mod ledger;
mod proxy;
mod quota;
mod request;
mod route;
mod tally;
mod upstream;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use muster_events::{Program, Session};
use muster_home::{Environment, Home};
use muster_terminal::protocol::Spec;
use serde::{Deserialize, Serialize};

pub use gauge::{Gauge, Quota, watch_gauges};
use ledger::Ledger;
use route::Route;

/// What the daemon tells a holder that is to meter its agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Order {
    agent: String,
    profile: Option<String>,
    /// The folder of the agent's own settings, which also stands for its account.
    agent_home: PathBuf,
    state_dir: PathBuf,
    /// Is the same for every run of the session, and for no other session.
    name: String,
}

/// For [`Spec::metering`]. `None` for a program that cannot be metered.
pub fn order(
    home: &Home,
    session: &Session,
    agent_home: Option<PathBuf>,
) -> Option<serde_json::Value> {
    let Program::Agent { agent, profile, .. } = session.program.clone() else { return None };
    let name = session.folder();
    let order =
        Order { agent, profile, agent_home: agent_home?, state_dir: home.state_dir(), name };
    serde_json::to_value(order).ok()
}

/// Starts the proxy that `spec` asks for, and points the agent at it. If that cannot be done,
/// `spec` stays as it is, so the agent starts all the same and goes straight to its provider.
pub fn interpose(spec: &mut Spec) {
    // `spec` is changed last, so not even a bug here keeps the agent from starting.
    let _ = catch_unwind(AssertUnwindSafe(|| try_to_interpose(spec)));
}

fn try_to_interpose(spec: &mut Spec) {
    let order = spec.metering.take().and_then(|order| serde_json::from_value::<Order>(order).ok());
    let Some(order) = order else { return };
    let mut env: Environment = spec.env.iter().cloned().collect();
    let ledger = Ledger::new(order.clone(), spec.cwd.clone());
    let started = Route::find(&order, &spec.argv, &env, &spec.cwd).and_then(|route| {
        let upstream = upstream::Upstream::new(route.base, &env);
        let url = proxy::start(upstream, ledger.clone());
        Ok((route.switch, url.map_err(|error| format!("the proxy cannot start: {error}"))?))
    });
    match started {
        Ok((switch, url)) => {
            switch.point_at(&url, &mut spec.argv, &mut env);
            spec.env = env.into_iter().collect();
        }
        Err(reason) => ledger.complain(&format!("is not metered, since {reason}")),
    }
}
