//! How much of each usage window is gone, from what the agents left on this machine.
//!
//! Codex writes its windows into its transcripts. Claude Code tells only its status line, which
//! saves them. No login is read, and no vendor is asked.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use muster_events::Timestamp;
use muster_home::files;
use muster_home::files::real;
use serde::{Deserialize, Serialize};

use crate::json::{Json, Parser};
use crate::{History, Library, Root};

const LOW_PACE: f64 = 0.85;
const HIGH_PACE: f64 = 1.15;
/// Earlier in a window, one prompt makes any pace.
const ELAPSED_PERCENT_MIN: f64 = 1.0;
const CLAUDE_WINDOWS: [(&str, u64); 2] = [("five_hour", 300), ("seven_day", 10_080)];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// Which allowance it is, where an agent has several.
    pub name: Option<String>,
    pub plan: Option<String>,
    pub minutes: Option<u64>,
    pub used_percent: f64,
    pub resets_at: Option<Timestamp>,
    pub seen_at: Timestamp,
}

/// A window at one moment.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Limit {
    pub agent: String,
    pub profile: Option<String>,
    #[serde(flatten)]
    pub window: Window,
    /// It has begun anew since it was seen, so its use is not known.
    pub has_reset: bool,
    pub elapsed_percent: Option<f64>,
    /// Used over elapsed. Above 1, the allowance runs out before the reset.
    pub pace: Option<f64>,
    pub verdict: Option<&'static str>,
}

impl Window {
    /// All that Claude Code's transcript tells, and only once the limit is hit.
    pub(crate) fn reached(resets_at: Timestamp, seen_at: Timestamp) -> Self {
        let resets_at = Some(resets_at);
        Self { name: None, plan: None, minutes: None, used_percent: 100.0, resets_at, seen_at }
    }

    pub(crate) fn of_codex(limits: Json, slot: &str, seen_at: Timestamp) -> Option<Self> {
        let window = limits.get(slot);
        let after = |seconds| seen_at.plus(Duration::from_secs(seconds as u64));
        Some(Self {
            used_percent: window.get("used_percent").number()?,
            minutes: Some(Some(window.get("window_minutes").count()).filter(|it| *it > 0)?),
            name: limits.get("limit_id").name().filter(|name| name != "codex"),
            plan: limits.get("plan_type").name(),
            resets_at: (window.get("resets_at").time())
                .or_else(|| window.get("resets_in_seconds").number().map(after)),
            seen_at,
        })
    }

    /// The windows in what Claude Code gives its status line.
    pub fn of_statusline(input: &[u8], seen_at: Timestamp) -> Vec<Self> {
        let mut parser = Parser::default();
        let limits = parser.parse(input).unwrap_or(Json::ABSENT).get("rate_limits");
        let window = |(key, minutes)| {
            Some(Self {
                name: None,
                plan: None,
                minutes: Some(minutes),
                used_percent: limits.at(&[key, "used_percentage"]).number()?,
                resets_at: limits.at(&[key, "resets_at"]).time(),
                seen_at,
            })
        };
        CLAUDE_WINDOWS.into_iter().filter_map(window).collect()
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        (&self.name, self.minutes) == (&other.name, other.minutes)
    }

    /// `5h`, `7d`.
    pub fn length(&self) -> Option<String> {
        Some(muster_events::age(Duration::from_secs(self.minutes?.saturating_mul(60))))
    }

    fn at(self, root: &Root, now: Timestamp) -> Limit {
        let has_reset = self.resets_at.is_some_and(|at| at <= now);
        let left =
            self.resets_at.filter(|_| !has_reset).map(|at| at.since(now).as_secs_f64() / 60.0);
        let elapsed = |(left, all): (f64, u64)| (100.0 - 100.0 * left / all as f64).max(0.0);
        let elapsed_percent = left.zip(self.minutes).map(elapsed);
        let pace = (elapsed_percent.filter(|elapsed| *elapsed >= ELAPSED_PERCENT_MIN))
            .map(|elapsed| self.used_percent / elapsed);
        let verdict = pace.map(|pace| match pace {
            ..LOW_PACE => "low",
            ..=HIGH_PACE => "steady",
            _ => "high",
        });
        let (agent, profile) = (root.agent.clone(), root.profile.clone());
        Limit { agent, profile, window: self, has_reset, elapsed_percent, pace, verdict }
    }
}

impl Library {
    fn saved_file(&self, root: &Root) -> PathBuf {
        let folder = real(&root.folder);
        self.saved_limits.join(format!("{:08x}.json", crc32fast::hash(crate::cache::key(&folder))))
    }

    fn saved(&self, root: &Root) -> Vec<Window> {
        let bytes = std::fs::read(self.saved_file(root)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// The folder of Claude Code's that holds this transcript, or else its usual one.
    pub fn claude_root(&self, transcript: &Path) -> Option<&Root> {
        let mut own = self.roots.iter().filter(|root| root.agent == "claude");
        let holds = |root: &&Root| {
            transcript.starts_with(&root.folder) || transcript.starts_with(real(&root.folder))
        };
        own.clone().find(holds).or_else(|| own.find(|root| root.profile.is_none()))
    }

    /// Keeps what a status line was told about the account in `root`.
    pub fn save_limits(&self, root: &Root, told: &[Window]) -> io::Result<()> {
        let known = self.saved(root);
        let mut windows = known.clone();
        for window in told {
            // An idle session repeats old figures, and within one window use only grows.
            let progress = |it: &Window| (it.resets_at, it.used_percent);
            match windows.iter_mut().find(|known| known.is_same(window)) {
                Some(known) if progress(window) > progress(known) => *known = window.clone(),
                Some(_) => {}
                None => windows.push(window.clone()),
            }
        }
        if windows == known {
            return Ok(());
        }
        files::create_private_dir(&self.saved_limits)?;
        files::write_private(&self.saved_file(root), &serde_json::to_vec(&windows)?)
    }

    /// The latest that is known of each window of each account.
    pub fn limits(&self, history: &History, now: Timestamp) -> Vec<Limit> {
        let of_root = |root: &Root| {
            let own = history.conversations.iter().filter(|it| it.root == *root);
            let mut windows = self.saved(root);
            windows.extend(own.flat_map(|conversation| conversation.windows.clone()));
            windows.sort_by_key(|window| window.seen_at);
            let latest: BTreeMap<_, _> =
                windows.into_iter().map(|it| ((it.name.clone(), it.minutes), it)).collect();
            let limits = latest.into_values().map(|window| window.at(root, now));
            limits.filter(|it| it.window.minutes.is_some() || !it.has_reset).collect::<Vec<_>>()
        };
        self.roots.iter().flat_map(of_root).collect()
    }
}
