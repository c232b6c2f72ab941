//! What has gone through every proxy today, and how much of each account's allowance is used.

use std::collections::BTreeMap;
use std::sync::mpsc::sync_channel;
use std::time::Duration;

use jiff::Zoned;
use muster_events::{Problem, Timestamp};
use muster_home::{Config, Environment, Home, files};
use muster_transcripts::{Library, Spend, metered_folders};
use notify::{RecursiveMode, Watcher};

/// A busy fleet's requests are added up no more often than this.
const READING_PAUSE: Duration = Duration::from_millis(250);

/// One account with one provider.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gauge {
    /// The profile, or else the agent.
    pub name: String,
    pub today: Spend,
    /// Empty for an account that pays by the token.
    pub quotas: Vec<Quota>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quota {
    /// Such as `5h`.
    pub window: String,
    pub used_percent: f64,
}

/// Shows the gauges now, and again whenever they change, until `show` returns false.
pub fn watch_gauges(
    home: &Home,
    config: &Config,
    mut show: impl FnMut(Vec<Gauge>) -> bool,
) -> Result<(), Problem> {
    let failed = |cause: &dyn std::fmt::Display| {
        Problem::new("Cannot follow the metered usage")
            .because(cause)
            .hint("`muster usage` has it.")
    };
    let (wake, woken) = sync_channel(1);
    let hear = move |event: notify::Result<notify::Event>| {
        if !event.is_ok_and(|event| event.kind.is_access()) {
            let _ = wake.try_send(());
        }
    };
    let mut watcher = notify::recommended_watcher(hear).map_err(|error| failed(&error))?;
    for folder in metered_folders(home) {
        files::create_private_dir(&folder).map_err(|error| failed(&error))?;
        watcher.watch(&folder, RecursiveMode::Recursive).map_err(|error| failed(&error))?;
    }
    loop {
        let now = Zoned::now();
        let (gauges, stale_at) = read(&Library::new(home, config, &Environment::current()), &now);
        if !show(gauges) {
            return Ok(());
        }
        let _ = woken.recv_timeout(stale_at.since(now.timestamp().into()));
        std::thread::sleep(READING_PAUSE);
    }
}

/// Also tells when they next change by themselves: at midnight, or as a window resets.
fn read(library: &Library, now: &Zoned) -> (Vec<Gauge>, Timestamp) {
    let start = |day: &Zoned| day.start_of_day().unwrap_or_else(|_| day.clone()).timestamp().into();
    let today: Timestamp = start(now);
    let mut stale_at = now.tomorrow().map_or(Timestamp(i64::MAX), |day| start(&day));
    let (history, mut gauges) = (library.only_metered().scan(), BTreeMap::<_, Gauge>::new());
    for conversation in &history.conversations {
        let name = conversation.root.profile.as_ref().unwrap_or(&conversation.root.agent);
        for (turn, cost) in conversation.turns.iter().filter(|(turn, _)| turn.at >= today) {
            gauges.entry(name.clone()).or_default().today.add(turn.tokens, *cost);
        }
    }
    for limit in library.limits(&history, now.timestamp().into()) {
        if let Some(window) = limit.window.length().filter(|_| !limit.has_reset) {
            stale_at = stale_at.min(limit.window.resets_at.unwrap_or(stale_at));
            let quota = Quota { window, used_percent: limit.window.used_percent };
            gauges.entry(limit.profile.unwrap_or(limit.agent)).or_default().quotas.push(quota);
        }
    }
    (gauges.into_iter().map(|(name, gauge)| Gauge { name, ..gauge }).collect(), stale_at)
}
