//! What the commands about conversations share: reading them, choosing some, and naming them.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use clap::Args;
use muster_client::{Home, Problem, Timestamp};
use muster_home::{Config, Environment};
use muster_transcripts::{Conversation, History, Library, Spend};

use crate::context::{self, Context};
use crate::output;

/// A quicker scan shows no progress.
const SLOW: Duration = Duration::from_millis(500);
const SHORT_ID_CHARS: usize = 8;

#[derive(Args, Default, PartialEq)]
pub struct Filter {
    /// Only conversations held in this folder or below it
    #[arg(long, value_name = "PATH")]
    dir: Option<PathBuf>,
    /// Only these agents, with commas between
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub agent: Vec<String>,
    /// Only this profile
    #[arg(long, value_name = "PROFILE")]
    profile: Option<String>,
}

/// The conversations that a [`Filter`] lets through.
pub struct Selection {
    pub home: Home,
    pub config: Config,
    pub library: Library,
    pub history: History,
    pub now: Timestamp,
    folder: Option<PathBuf>,
    profile: Option<String>,
    is_filtered: bool,
}

impl Filter {
    pub fn agents(agent: Vec<String>) -> Self {
        Self { agent, ..Self::default() }
    }
}

impl Selection {
    pub fn read(context: &Context, filter: &Filter) -> Result<Self, Problem> {
        let home = context.client.home().clone();
        let config = context.config()?;
        filter.profile.as_deref().map(|name| config.profile(name)).transpose()?;
        let agents: Vec<_> = filter.agent.iter().filter(|it| *it != "all").cloned().collect();
        let library = Library::new(&home, &config, &Environment::current()).of_agents(&agents)?;
        let folder = filter.dir.clone().map(|dir| context::folder(&home, Some(dir))).transpose()?;
        let history = counting("Reading transcripts", |progress| library.scan_with(progress));
        history.problems.iter().for_each(output::warning);
        let is_filtered = folder.is_some() || filter.profile.is_some() || !agents.is_empty();
        let (now, profile) = (SystemTime::now().into(), filter.profile.clone());
        Ok(Self { home, config, library, history, now, folder, profile, is_filtered })
    }

    /// With those that only add to the cost.
    pub fn chosen(&self) -> impl Iterator<Item = &Conversation> {
        self.history.conversations.iter().filter(|it| {
            self.folder.as_ref().is_none_or(|folder| it.is_in(folder))
                && (self.profile.is_none() || self.profile == it.root.profile)
        })
    }

    pub fn listed(&self) -> Vec<&Conversation> {
        self.chosen().filter(|it| it.is_listed()).collect()
    }

    pub fn nothing(&self, what: &str) -> String {
        if self.is_filtered {
            return format!(
                "No {what} found. Without --dir, --agent and --profile there may be some."
            );
        }
        let agents = muster_transcripts::agents().collect::<Vec<_>>().join(", ");
        format!("No {what} found. muster reads the folders of {agents}.")
    }
}

/// Shows how many files are done, once `work` has taken a while.
pub fn counting<T>(doing: &str, work: impl FnOnce(&(dyn Fn(usize, usize) + Sync)) -> T) -> T {
    let start = Instant::now();
    let result = work(&|done, all| {
        if start.elapsed() > SLOW {
            output::progress(&format!("{doing}: {done} of {all}"));
        }
    });
    output::progress("");
    result
}

pub fn mention_skipped(lines: u64) {
    if lines > 0 {
        output::aside(&format!("Skipped {}.", output::count(lines as usize, "damaged line")));
    }
}

/// Its end, since many ids start with a time.
pub fn short_id(id: &str) -> &str {
    let start = id.char_indices().rev().nth(SHORT_ID_CHARS - 1).map_or(0, |(start, _)| start);
    if id.len() > 2 * SHORT_ID_CHARS { id[start..].trim_start_matches('-') } else { id }
}

/// `+` says that some turns have no price.
pub fn money(spend: &Spend) -> String {
    let more = if spend.unpriced_turns > 0 { "+" } else { "" };
    spend.cost_usd.map_or("-".to_owned(), |usd| format!("${usd:.2}{more}"))
}

pub fn tilde(home: &Home, folder: Option<&Path>) -> String {
    let Some(folder) = folder else { return "-".to_owned() };
    match home.user_home().and_then(|home| folder.strip_prefix(home).ok()) {
        Some(rest) => Path::new("~").iter().chain(rest).collect::<PathBuf>().display().to_string(),
        None => folder.display().to_string(),
    }
}
