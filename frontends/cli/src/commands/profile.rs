//! `profile`: the accounts that agents run on.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use muster_agents::standalone;
use muster_client::{Home, Problem};
use muster_home::files::real;
use muster_home::{Config, Environment, Wanted, agent_id};
use serde_json::{Value, json};

use crate::context::{self, Context};
use crate::output::{self, cell};

/// Keep accounts apart: each profile is an agent with a config folder of its own
#[derive(Args)]
#[command(
    alias = "profiles",
    after_help = "\
Examples:
  muster profile add personal --config-dir ~/.claude --default     The account you have now
  muster profile add work --roots ~/code/work
  muster run --profile work                                        Log in to it
  muster profile import ~/.config/lazy-harness/config.toml"
)]
pub struct Profile {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List them, and mark the one that this folder gets (the default)
    #[command(alias = "ls")]
    List,
    /// Add one to the config file
    Add(Add),
    /// Take one out of the config file. Its folder stays, with its login and transcripts
    #[command(alias = "rm")]
    Remove { name: String },
    /// Add the profiles of a lazy-harness config.toml
    Import {
        /// [default: ~/.config/lazy-harness/config.toml]
        file: Option<PathBuf>,
    },
}

#[derive(Args)]
struct Add {
    name: String,
    /// [default: setup.default_agent]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Where the agent keeps its login, settings and transcripts [default: ~/.AGENT-NAME]
    #[arg(long, value_name = "DIR")]
    config_dir: Option<PathBuf>,
    /// Repositories below these folders get this profile
    #[arg(long, alias = "root", value_name = "DIR", num_args = 1.., value_delimiter = ',')]
    roots: Vec<PathBuf>,
    /// Use it outside every root too
    #[arg(long)]
    default: bool,
}

impl Profile {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let home = context.client.home();
        let config = context.config()?;
        match self.action.unwrap_or(Action::List) {
            Action::List => list(context, &config),
            Action::Add(add) => add.run(context, &config),
            Action::Remove { name } => remove(context, &config, &name),
            Action::Import { file } => {
                let file = file.unwrap_or("~/.config/lazy-harness/config.toml".into());
                import(context, &config, &context::folder(home, Some(file))?)
            }
        }
    }
}

impl Add {
    fn run(self, context: &Context, config: &Config) -> Result<(), Problem> {
        let (home, name) = (context.client.home(), self.name);
        let mut keys =
            json!({"agent": agent_id(self.agent.as_deref().unwrap_or(config.default_agent()))});
        if let Some(folder) = self.config_dir {
            keys["config_dir"] = portable(home, folder)?;
        }
        if !self.roots.is_empty() {
            keys["roots"] =
                self.roots.into_iter().map(|it| portable(home, it)).collect::<Result<_, _>>()?;
        }
        Config::add_profiles(home, &[(name.clone(), keys)], self.default.then_some(&name))?;
        let config = context.config()?;
        let added = config.profile(&name)?;
        context.print(&describe(&config, added), || {
            format!(
                "Added profile {name}: {} in {}\nLog in with `muster run --profile {name}`, and add muster's hooks with `muster deploy`.",
                added.agent,
                added.config_dir.display()
            )
        })
    }
}

/// The full path, with `~` where it can have one.
fn portable(home: &Home, path: PathBuf) -> Result<Value, Problem> {
    let path = context::folder(home, Some(path))?;
    let is_plain = !path.components().any(|part| part == std::path::Component::ParentDir);
    let path = if is_plain { path.components().collect() } else { real(path) };
    let inside = home.user_home().and_then(|user_home| path.strip_prefix(user_home).ok());
    serde_json::to_value(inside.map_or(path.clone(), |rest| Path::new("~").join(rest))).map_err(
        |error| {
            Problem::new(format!("Cannot use {}", path.display())).because(error).hint("Rename it.")
        },
    )
}

fn describe(config: &Config, profile: &muster_home::Profile) -> Value {
    json!({
        "name": profile.name, "agent": profile.agent, "config_dir": profile.config_dir,
        "roots": profile.roots, "default": config.setup.default_profile.as_ref() == Some(&profile.name),
    })
}

fn list(context: &Context, config: &Config) -> Result<(), Problem> {
    let here = standalone::resolve(
        config,
        Wanted::default(),
        &Environment::current(),
        &context::current_dir()?,
    )?;
    let described = config.profiles.values().map(|profile| {
        let mut row = describe(config, profile);
        row["here"] = (here.profile == Some(profile)).into();
        (profile, row)
    });
    if context.json {
        return output::json(&described.map(|(_, row)| row).collect::<Value>());
    }
    if config.profiles.is_empty() {
        return output::line(
            "No profiles yet, so each agent uses its usual folder. Try: muster profile add work --roots ~/code/work",
        );
    }
    let rows = described.map(|(profile, row)| {
        let marks = ["default", "here"].into_iter().filter(|mark| row[mark] == true);
        let roots: Vec<_> = profile.roots.iter().map(|root| root.to_string_lossy()).collect();
        [
            cell(marks.fold(profile.name.clone(), |name, mark| format!("{name} ({mark})"))),
            cell(&profile.agent),
            cell(profile.config_dir.display()),
            cell(roots.join(", ")),
        ]
    });
    output::table(["PROFILE", "AGENT", "CONFIG FOLDER", "ROOTS"], rows.collect())
}

fn remove(context: &Context, config: &Config, name: &str) -> Result<(), Problem> {
    let folder = &config.profile(name)?.config_dir;
    if context.client.daemon_status()?.is_some()
        && let Some(user) =
            context.client.view()?.sessions.values().find(|it| it.profile.as_deref() == Some(name))
    {
        return Err(Problem::new(format!("Session {} is on profile {name}", user.id)).hint(
            format!(
                "Move it with `muster restart {0} --profile OTHER`, or `muster stop {0} --close`.",
                user.id
            ),
        ));
    }
    Config::remove_profile(context.client.home(), name)?;
    context.print(&json!({"name": name, "config_dir": folder}), || {
        format!(
            "Removed profile {name}. {} stays as it is, with whatever was deployed to it.",
            folder.display()
        )
    })
}

/// A profile whose name is taken is passed over, so importing twice changes nothing.
fn import(context: &Context, config: &Config, file: &Path) -> Result<(), Problem> {
    let muster_deploy::Imported { profiles, default, left_out } = muster_deploy::import(file)?;
    let (known, new): (Vec<_>, Vec<_>) =
        profiles.into_iter().partition(|(name, _)| config.profiles.contains_key(name));
    let default = default.filter(|_| config.setup.default_profile.is_none());
    Config::add_profiles(context.client.home(), &new, default.as_deref())
        .map_err(|problem| problem.context(format!("Cannot import {}", file.display())))?;
    let [added, known] =
        [new, known].map(|it| it.into_iter().map(|(name, _)| name).collect::<Vec<_>>());
    context.print(&json!({"added": added, "already_there": known, "left_out": left_out}), || {
        let parts = [
            ("Added", &added),
            ("Already there, and unchanged", &known),
            ("Left out, with no counterpart in muster", &left_out),
        ];
        let lines = parts.into_iter().filter(|(_, names)| !names.is_empty());
        lines
            .map(|(fate, names)| format!("{fate}: {}", names.join(", ")))
            .collect::<Vec<_>>()
            .join("\n")
    })
}
