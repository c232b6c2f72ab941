//! `deploy`: writes each profile's content into its agent's folder, or takes it out again.

use clap::Args;
use muster_client::Problem;
use muster_deploy::{Options, Plan, Wiring};
use muster_home::{Config, Environment, Profile};
use serde_json::{Value, json};

use crate::context::Context;
use crate::output;

/// Write profiles' system document, skills, MCP servers and hooks in their agents' own formats
#[derive(Args)]
#[command(after_help = "\
What is deployed is under `deploy:` in the config file. Three hooks are on by default.

Examples:
  muster deploy --dry-run                  Show the diff
  muster deploy --profile work
  muster deploy --profile work --remove")]
pub struct Deploy {
    /// [default: every profile]
    #[arg(long, value_name = "PROFILE")]
    profile: Option<String>,
    /// Show the diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Take out what muster deployed, and leave the rest
    #[arg(long)]
    remove: bool,
    /// Replace entries that were edited by hand, or that have the name of one of muster's
    #[arg(long)]
    force: bool,
}

/// The named profile, or else all.
pub fn chosen<'a>(config: &'a Config, name: Option<&str>) -> Result<Vec<&'a Profile>, Problem> {
    match name {
        Some(name) => Ok(vec![config.profile(name)?]),
        None => Ok(config.profiles.values().collect()),
    }
}

impl Deploy {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let (home, env) = (context.client.home(), Environment::current());
        let config = context.config()?;
        let profiles = chosen(&config, self.profile.as_deref())?;
        if profiles.is_empty() {
            return Err(Problem::new("There is no profile to deploy")
                .hint("To deploy to the account you have: muster profile add personal --config-dir ~/.claude"));
        }
        if !self.dry_run && !self.remove {
            home.link_binary(&context.binary)?;
        }
        let (mut reports, mut problems) = (Vec::new(), Vec::new());
        // One that is refused does not keep the others from it.
        for profile in profiles {
            let wiring = if self.remove { Wiring::default() } else { Wiring::of(&config, profile) };
            let plan = Plan::new(profile, &wiring, Options { home, env: &env, force: self.force })
                .and_then(|plan| if self.dry_run { Ok(plan) } else { plan.apply().map(|()| plan) });
            if !context.json {
                output::line(&self.describe(profile, &wiring, plan.as_ref().ok()))?;
            }
            let changes = plan.iter().flat_map(|plan| &plan.changes).map(|change| {
                json!({"path": change.path, "action": change.action(), "diff": self.dry_run.then(|| change.diff())})
            });
            reports.push(json!({
                "profile": profile.name, "agent": profile.agent, "changes": changes.collect::<Value>(),
                "omitted": wiring.omitted, "blind": wiring.blind, "error": plan.as_ref().err(),
            }));
            problems.extend(plan.err());
        }
        if context.json {
            output::json(&reports)?;
        }
        output::problems(problems)
    }

    fn describe(&self, profile: &Profile, wiring: &Wiring, plan: Option<&Plan>) -> String {
        let changes = plan.map_or(&[][..], |plan| &plan.changes);
        let outcome = match (plan, changes.len()) {
            (None, _) => "refused".to_owned(),
            (_, 0) => "nothing to change".to_owned(),
            (_, count) if self.dry_run => format!("{} would change", output::count(count, "file")),
            (_, count) => format!("{} changed", output::count(count, "file")),
        };
        let mut lines = vec![format!("{} ({}): {outcome}", profile.name, profile.agent)];
        for change in changes {
            lines.push(format!("  {} {}", change.action(), change.path.display()));
            lines.extend(
                (self.dry_run && !change.is_ledger()).then(|| change.diff().trim_end().to_owned()),
            );
        }
        lines.extend(wiring.omitted.iter().map(|gap| format!("  · {}", gap.sentence("omitted"))));
        lines.extend(
            wiring.blind.iter().map(|gap| format!("  · {}", gap.sentence("is partly blind"))),
        );
        if let Some(trust) = muster_deploy::hook_trust(profile).filter(|_| !self.dry_run) {
            lines.extend(trust.remedy.map(|remedy| format!("  ! {}. {remedy}", trust.message)));
        }
        lines.join("\n")
    }
}
