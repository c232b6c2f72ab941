//! `run`: an agent in this terminal, on a profile's account, with no session around it.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use clap::Args;
use muster_agents::confine;
use muster_agents::standalone::{Request, Standalone};
use muster_client::Problem;
use muster_events::shell_quoted;
use muster_home::vocabulary::Bypass;
use muster_home::{Config, Environment, Wanted};

use crate::context::{self, Context};
use crate::input;

/// Run an agent in this terminal, on the profile that this folder gets
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster run --profile work
  muster run --agent codex --bypass no-sandbox
  muster run -- --resume                         What follows -- goes to the agent")]
pub struct Run {
    #[command(flatten)]
    flags: LaunchFlags,
}

#[derive(Args)]
pub struct LaunchFlags {
    /// [default: the one whose root holds this repository, or setup.default_profile]
    #[arg(long, value_name = "PROFILE")]
    profile: Option<String>,
    /// [default: the profile's, or setup.default_agent]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The model tier, such as S, M or L [default: the agent's own setting]
    #[arg(long, value_name = "TIER")]
    tier: Option<String>,
    /// Let it skip permission prompts. `muster agent capabilities` shows who has which level
    #[arg(long, value_name = "LEVEL", value_parser = input::one_of(Bypass::ALL, Bypass::name))]
    bypass: Option<Bypass>,
    /// Show what would be run, and start nothing
    #[arg(long)]
    pub dry_run: bool,
    /// For the agent itself
    #[arg(last = true, value_name = "ARG")]
    args: Vec<String>,
}

/// Become a command that can write only below the given paths
#[derive(Args)]
pub struct Confined {
    #[arg(long, value_name = "PATH")]
    write: Vec<PathBuf>,
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

impl LaunchFlags {
    pub fn launch(
        &self,
        context: &Context,
        config: &Config,
        is_headless: bool,
    ) -> Result<Standalone, Problem> {
        Standalone::new(&Request {
            config,
            env: &Environment::current(),
            cwd: &context::current_dir()?,
            muster: &context.binary,
            wanted: Wanted { profile: self.profile.as_deref(), agent: self.agent.as_deref() },
            tier: self.tier.as_deref(),
            bypass: self.bypass,
            args: &self.args,
            is_headless,
            is_dry: self.dry_run,
        })
    }
}

impl Run {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let launch = self.flags.launch(context, &context.config()?, false)?;
        if !self.flags.dry_run {
            return Err(cannot_start(&launch, &launch.command().exec()));
        }
        context.print(&launch, || {
            let profile =
                launch.profile.as_ref().map_or("no profile".into(), |it| format!("profile {it}"));
            let folder = launch.config_dir.as_ref().map(|it| format!(", in {}", it.display()));
            let words: Vec<_> = launch.argv.iter().map(|word| shell_quoted(word)).collect();
            format!(
                "{} on {profile}{}\n{}",
                launch.agent,
                folder.unwrap_or_default(),
                words.join(" ")
            )
        })
    }
}

pub fn cannot_start(launch: &Standalone, error: &std::io::Error) -> Problem {
    Problem::new(format!("Cannot run {}", launch.agent))
        .because(error)
        .hint("`muster doctor` checks its installation.")
}

impl Confined {
    pub fn run(self) -> Result<(), Problem> {
        Err(confine::exec(&self.write, &self.command))
    }
}
