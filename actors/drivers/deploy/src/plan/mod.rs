//! Works out every write for a profile before making any.
//!
//! A plan that meets a file it cannot parse, or an item that is not muster's, is no plan at all.

pub(crate) mod change;

use std::path::Path;

use muster_agents::capabilities::{Capabilities, Support};
use muster_agents::profile;
use muster_events::Problem;
use muster_home::{Environment, Home, Profile};

pub use change::Change;

use crate::dialect::Dialect;
use crate::ledger::{Claims, Ledger};
use crate::parts::{document, hooks, servers, skills};
use crate::wiring::Wiring;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub home: &'a Home,
    pub env: &'a Environment,
    /// Replaces items that were edited by hand, or that have the name of one of ours.
    pub force: bool,
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// The ledger's comes last.
    pub changes: Vec<Change>,
    /// Written first, so that a deploy that is cut short can be finished or removed.
    interim: Ledger,
}

impl Plan {
    /// An empty wiring takes out all that was deployed.
    pub fn new(profile: &Profile, wiring: &Wiring, options: Options) -> Result<Self, Problem> {
        let ledger_file = Ledger::file(&profile.config_dir);
        let recorded = change::read(&ledger_file)?;
        let old = recorded.as_deref().map(Ledger::parse).transpose();
        let old = old.map_err(|problem| untouched(problem, &ledger_file))?.unwrap_or_default();
        if !old.agent.is_empty() && old.agent != profile.agent {
            let Profile { name, config_dir, .. } = profile;
            return Err(Problem::new(format!(
                "{} was deployed for {}",
                config_dir.display(),
                old.agent
            ))
            .hint(format!("Give profile {name} another `config_dir`, or its old `agent` back.")));
        }
        let claims = Claims { old, new: Ledger::default(), force: options.force };
        let mut planner = Planner { profile, options, claims, changes: Vec::new() };
        if let Some(dialect) = Dialect::of(&profile.agent) {
            planner.plan(dialect, wiring)?;
        }

        let Planner { claims: Claims { old, mut new, .. }, mut changes, .. } = planner;
        let is_empty = new.owned.is_empty() && wiring.hooks.is_empty();
        if !is_empty {
            (new.profile, new.agent) = (profile.name.clone(), profile.agent.clone());
            (new.home, new.hooks) = (options.home.variables(), wiring.hooks.clone());
        }
        let after = (!is_empty).then(|| new.text());
        changes.push(Change { path: ledger_file, is_link: false, before: recorded, after });
        changes.retain(|change| change.before != change.after);
        Ok(Self { changes, interim: new.joined(&old) })
    }

    pub fn apply(&self) -> Result<(), Problem> {
        self.changes.iter().try_for_each(Change::check_unchanged)?;
        let mut changes = self.changes.clone();
        if let Some(mut last) = changes.pop_if(|last| last.is_ledger()) {
            let interim = Some(self.interim.text());
            changes.insert(0, Change { after: interim.clone(), ..last.clone() });
            last.before = interim;
            changes.push(last);
        }
        changes.iter().filter(|change| change.before != change.after).try_for_each(Change::make)
    }
}

struct Planner<'a> {
    profile: &'a Profile,
    options: Options<'a>,
    claims: Claims,
    changes: Vec<Change>,
}

impl Planner<'_> {
    fn plan(&mut self, dialect: Dialect, wiring: &Wiring) -> Result<(), Problem> {
        let (has, folder) = (Capabilities::of(&self.profile.agent), &self.profile.config_dir);
        let wanted = document::join(&wiring.system_doc)?;
        if wanted.is_some() || self.has_deployed(document::KIND) {
            self.edit(has.system_doc, |text, claims| document::edit(text, wanted, claims))?;
        }
        if let Some(name) = has.skills.yes() {
            let links = skills::links(&wiring.skills, &folder.join(name), &mut self.claims)?;
            self.changes.extend(links);
        }
        if !wiring.servers.is_empty() || self.has_deployed(servers::KIND) {
            self.edit(has.mcp_servers, |text, claims| {
                servers::edit(dialect, text, &wiring.servers, claims)
            })?;
        }
        let muster = self.options.home.stable_binary();
        let served = |event| Some((event, has.events.get(event).yes()?));
        let events = wiring.events().into_iter().filter_map(served).collect();
        let runner = hooks::Runner { muster: &muster, folder, events };
        self.edit(has.hooks, |text, claims| hooks::edit(dialect, text, &runner, claims))
    }

    fn has_deployed(&self, kind: &str) -> bool {
        !self.claims.names(kind, [].iter()).is_empty()
    }

    /// `edit` gets and gives a file's text, which is empty for no file.
    fn edit(
        &mut self,
        name: Support<&str>,
        edit: impl FnOnce(&str, &mut Claims) -> Result<String, Problem>,
    ) -> Result<(), Problem> {
        let Some(name) = name.yes() else { return Ok(()) };
        let path = profile::file(self.profile, self.options.env, name);
        let before = change::read(&path)?;
        let whole = before.as_deref().unwrap_or_default();
        let text = whole.trim_start_matches('\u{feff}');
        let edited = edit(text, &mut self.claims).map_err(|problem| untouched(problem, &path))?;
        let is_ours = !path.is_symlink()
            && (before.is_none() || self.claims.old.created.contains(Path::new(name)));
        let is_hollow = edited.chars().all(|it| it.is_whitespace() || "{}".contains(it));
        let after = (!is_hollow || !is_ours && before.is_some())
            .then(|| format!("{}{edited}", &whole[..whole.len() - text.len()]));
        if is_ours && after.is_some() {
            self.claims.new.created.insert(name.into());
        }
        if after != before && path.metadata().is_ok_and(|it| it.permissions().readonly()) {
            let problem =
                Problem::new("it is read-only").hint("Make it writable, and deploy again.");
            return Err(untouched(problem, &path));
        }
        self.changes.push(Change { path, is_link: false, before, after });
        Ok(())
    }
}

fn untouched(problem: Problem, path: &Path) -> Problem {
    problem.context(format!("Cannot deploy to {}", path.display()))
}

#[cfg(test)]
mod tests;
