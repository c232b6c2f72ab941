//! Sets what a profile asks for against what its agent delivers.
//!
//! `deploy` and `doctor` both read this and nothing else, so they cannot disagree. A hook that
//! could do nothing is left out, because one that is installed is believed to work.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use muster_agents::capabilities::{Capabilities, Support};
use muster_home::vocabulary::HookEvent;
use muster_home::{BUILT_IN_HOOKS, Config, HookConfig, McpServer, Profile};
use serde::{Deserialize, Serialize};

use crate::built_in;

#[derive(Clone, Debug, Default)]
pub struct Wiring {
    pub(crate) system_doc: Vec<PathBuf>,
    pub(crate) skills: Vec<PathBuf>,
    pub(crate) servers: BTreeMap<String, McpServer>,
    pub(crate) hooks: Vec<Hook>,
    pub omitted: Vec<Gap>,
    /// Hooks that are installed, and miss a part of what they are meant to see.
    pub blind: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hook {
    pub name: String,
    pub config: HookConfig,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gap {
    pub profile: String,
    /// `hook`, `mcp_server`, `skills` or `system_doc`.
    pub kind: &'static str,
    pub name: String,
    pub reason: String,
}

impl Wiring {
    pub fn of(config: &Config, profile: &Profile) -> Self {
        let (mut content, agent) = (config.content_of(profile), profile.agent.as_str());
        let has = Capabilities::of(agent);
        let gap = |kind, name: &str, reason| Gap {
            profile: profile.name.clone(),
            kind,
            name: name.to_owned(),
            reason,
        };
        let mut wiring = Self::default();
        for (kind, support, wanted, served) in [
            ("system_doc", has.system_doc, content.system_doc, &mut wiring.system_doc),
            ("skills", has.skills, content.skills, &mut wiring.skills),
        ] {
            match support.or_why(agent, kind) {
                Err(why) if !wanted.is_empty() => wiring.omitted.push(gap(kind, kind, why)),
                _ => *served = wanted,
            }
        }
        for (name, server) in content.mcp_servers {
            match has.mcp_servers.or_why(agent, "mcp_servers") {
                Ok(_) => drop(wiring.servers.insert(name, server)),
                Err(why) => wiring.omitted.push(gap("mcp_server", &name, why)),
            }
        }

        let built_in = BUILT_IN_HOOKS.map(|name| {
            let adjusted = content.hooks.remove(name).unwrap_or_default();
            (name.to_owned(), built_in::declare(name, adjusted))
        });
        for (name, mut config) in built_in.into_iter().chain(content.hooks) {
            if config.enabled == Some(false) {
                continue;
            }
            match fit(&mut config, agent, &has) {
                Err(why) => wiring.omitted.push(gap("hook", &name, why)),
                Ok(missed) => {
                    wiring.blind.extend(missed.into_iter().map(|why| gap("hook", &name, why)));
                    wiring.hooks.push(Hook { name, config });
                }
            }
        }
        wiring
    }

    pub(crate) fn events(&self) -> BTreeSet<HookEvent> {
        self.hooks.iter().flat_map(|hook| hook.config.events.iter().copied()).collect()
    }
}

/// Narrows a hook to the events that the agent has, and says what it misses. It needs every signal
/// and verdict that it declares, and one at least of its events and of its operations.
fn fit(hook: &mut HookConfig, agent: &str, has: &Capabilities) -> Result<Vec<String>, String> {
    if !hook.agents.is_empty() && !hook.agents.iter().any(|named| named == agent) {
        return Err(format!("declared for agents {}", hook.agents.join(", ")));
    }
    has.hooks.or_why(agent, "hooks")?;
    for &signal in &hook.signals {
        has.signals.get(signal).or_why(agent, signal.name())?;
    }
    for &verdict in &hook.verdicts {
        has.verdicts.get(verdict).or_why(agent, &format!("the verdict {verdict}"))?;
    }
    let mut missed = narrow(&mut hook.events, agent, |event| has.events.get(event))?;
    missed.extend(narrow(&mut hook.operations, agent, |operation| has.operations.get(operation))?);
    Ok(missed)
}

fn narrow<K: Copy + fmt::Display, T>(
    wanted: &mut Vec<K>,
    agent: &str,
    support: impl Fn(K) -> Support<T>,
) -> Result<Vec<String>, String> {
    let mut missed = Vec::new();
    wanted.retain(|&it| {
        support(it).or_why(agent, &it.to_string()).map_err(|why| missed.push(why)).is_ok()
    });
    if wanted.is_empty() && !missed.is_empty() { Err(missed.join("; ")) } else { Ok(missed) }
}

impl Gap {
    /// `fate` is such as `omitted`.
    pub fn sentence(&self, fate: &str) -> String {
        format!("{} {fate} in '{}': {}", self.name, self.profile, self.reason)
    }
}
