//! What was deployed to a profile, kept in its folder.
//!
//! It tells what is muster's to replace or remove, and which hooks to run: so a config that is
//! broken or half edited changes nothing for agents that are at work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use muster_events::Problem;
use serde::{Deserialize, Serialize};

use crate::wiring::Hook;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    pub profile: String,
    pub agent: String,
    /// The variables that lead to muster's home, which an agent started elsewhere may lack.
    pub home: Vec<(String, String)>,
    pub hooks: Vec<Hook>,
    /// From `kind/name` to digests of the content. There are two only while a deploy is under way.
    pub owned: BTreeMap<String, BTreeSet<String>>,
    /// Files that were not there before, and go once nothing is left in them.
    pub created: BTreeSet<PathBuf>,
}

impl Ledger {
    pub fn file(config_dir: &Path) -> PathBuf {
        config_dir.join("muster-deployed.json")
    }

    pub fn parse(text: &str) -> Result<Self, Problem> {
        serde_json::from_str(text).map_err(|error| {
            Problem::new("muster's record of what it deployed is damaged")
                .because(error)
                .hint("Delete that file, and run `muster deploy --force`.")
        })
    }

    pub fn text(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// For the time in which a file may have either ledger's content.
    pub fn joined(&self, old: &Self) -> Self {
        let mut both = if self.agent.is_empty() { old.clone() } else { self.clone() };
        for (key, digests) in &old.owned {
            both.owned.entry(key.clone()).or_default().extend(digests.iter().cloned());
        }
        both.created.extend(old.created.iter().cloned());
        both
    }
}

/// Decides, item by item, what may be written, and keeps the next ledger.
pub struct Claims {
    pub old: Ledger,
    pub new: Ledger,
    pub force: bool,
}

impl Claims {
    /// The names of this kind that are wanted now or were deployed before.
    pub fn names<'a>(
        &self,
        kind: &str,
        wanted: impl Iterator<Item = &'a String>,
    ) -> BTreeSet<String> {
        let old = self.old.owned.keys().filter_map(|key| key.strip_prefix(kind)?.strip_prefix('/'));
        // A name becomes part of a path.
        let old = old.filter(|name| Path::new(name).file_name().is_some_and(|it| it == *name));
        old.map(str::to_owned).chain(wanted.cloned()).collect()
    }

    /// Whether to make an item as it is `wanted`. One that is someone else's is refused.
    pub fn settle(
        &mut self,
        (kind, name): (&str, &str),
        present: Option<&str>,
        wanted: Option<&str>,
    ) -> Result<bool, Problem> {
        let key = format!("{kind}/{name}");
        let known = self.old.owned.get(&key);
        let is_ours = present.zip(known).is_some_and(|(it, known)| known.contains(&digest(it)));
        if known.is_none() && (wanted.is_none() || present == wanted) {
            return Ok(false);
        }
        if present.is_some() && present != wanted && !is_ours && !self.force {
            let fault = match known {
                Some(_) => "has changed since muster wrote it",
                None => "is there already, and is not muster's",
            };
            return Err(Problem::new(format!("the {kind} {name} {fault}")).hint(
                "Carry what you want of it over to muster's config, then deploy with --force.",
            ));
        }
        self.new.owned.extend(wanted.map(|content| (key, BTreeSet::from([digest(content)]))));
        Ok(present != wanted)
    }
}

fn digest(content: &str) -> String {
    blake3::hash(content.as_bytes()).to_hex()[..32].to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_frozen_ledger_is_still_read() {
        muster_frozen::json::<super::Ledger>("deployed");
    }
}
