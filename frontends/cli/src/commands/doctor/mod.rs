//! `doctor`: is everything wired correctly? It changes no agent's files, and starts no daemon.

mod agents;
mod own;

use clap::Args;
use muster_client::Problem;
use muster_deploy::{Finding, Level, Options, Wiring};
use muster_home::{Config, Environment};
use serde_json::json;

use super::deploy::chosen;
use crate::context::Context;
use crate::output::{self, Tone, cell, toned};

/// Check muster, the agents and every profile, and say how to mend what is wrong
#[derive(Args)]
#[command(after_help = "\
Exits 1 if it finds an error. A warning does not change the exit code.

Example:
  muster doctor --json | jq '.findings[] | select(.level != \"ok\")'")]
pub struct Doctor {
    /// [default: every profile]
    #[arg(long, value_name = "PROFILE")]
    profile: Option<String>,
}

impl Doctor {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let (home, env) = (context.client.home(), Environment::current());
        let loaded = Config::load(home);
        let (mut omitted, mut blind) = (Vec::new(), Vec::new());
        let findings = output::patiently("Checking…", || {
            let mut findings = own::check(context, &env, &loaded);
            let Ok(config) = loaded.as_ref().map(|loaded| &loaded.config) else {
                return Ok(findings);
            };
            let profiles = chosen(config, self.profile.as_deref())?;
            findings.extend(agents::binaries(config, &profiles, self.profile.is_none(), &env));
            findings.extend(muster_deploy::check_roots(config));
            findings.extend(agents::transcripts(home, config, self.profile.as_deref(), &env));
            for profile in profiles {
                let (wiring, options) =
                    (Wiring::of(config, profile), Options { home, env: &env, force: false });
                findings.extend(muster_deploy::check_profile(profile, &wiring, options));
                omitted.extend(wiring.omitted);
                blind.extend(wiring.blind);
            }
            findings.sort_by(|a, b| a.profile.cmp(&b.profile));
            Ok::<_, Problem>(findings)
        })?;
        let errors = findings.iter().filter(|finding| finding.level == Level::Error).count();
        match context.json {
            true => output::json(
                &json!({"ok": errors == 0, "findings": findings, "omitted": omitted, "blind": blind}),
            ),
            false => output::table(
                ["PROFILE", "CHECK", "RESULT", "FINDING"],
                findings.iter().flat_map(rows).collect(),
            ),
        }?;
        match errors {
            0 => Ok(()),
            _ => Err(Problem::new(format!("Found {}", output::count(errors, "error")))
                .hint("Each has its remedy with it.")),
        }
    }
}

fn rows(finding: &Finding) -> impl Iterator<Item = [output::Cell; 4]> {
    let level = match finding.level {
        Level::Ok => toned("ok", Tone::Good),
        Level::Warning => toned("warning", Tone::NeedsYou),
        Level::Error => toned("error", Tone::Bad),
    };
    let profile = finding.profile.as_ref().map_or_else(|| toned("-", Tone::Faint), cell);
    let remedy = finding
        .remedy
        .iter()
        .map(|it| [cell(""), cell(""), cell(""), toned(format!("→ {it}"), Tone::Busy)]);
    [[profile, cell(finding.check), level, cell(&finding.message)]].into_iter().chain(remedy)
}

/// The first line that a program prints for `--version`.
fn version(program: &std::path::Path, env: &Environment) -> Result<String, String> {
    let mut command = std::process::Command::new(program);
    command.arg("--version").env_clear().envs(env.without_identity().iter());
    let job = muster_home::job::Job::start(&mut command, b"");
    let wait = muster_events::limits::AGENT_ERRAND_WAIT;
    let done = job.and_then(|job| job.finish(wait)).map_err(|it| it.to_string())?;
    if done.end == muster_home::job::End::TimedOut {
        return Err(format!("`{} --version` did not finish within {wait:?}", program.display()));
    }
    let line =
        done.stdout.lines().find(|line| !line.trim().is_empty()).filter(|_| done.status.success());
    let line = line.ok_or_else(|| {
        format!("`{} --version` gave no version ({})", program.display(), done.status)
    })?;
    Ok(muster_events::one_line(line, muster_events::limits::PREVIEW_CHARS_MAX))
}
