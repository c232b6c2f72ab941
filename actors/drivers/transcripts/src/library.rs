//! Every root that there is to read, and the reading of them all.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use muster_events::Problem;
use muster_home::{Config, Environment, Home, Prices};

use crate::Root;
use crate::cache::{self, Cache};
use crate::history::{Conversation, History, Scanned};
use crate::root::agents;
use crate::transcript::{Scope, Transcript};

/// More threads would only wait for the disk.
const READERS_MAX: usize = 8;

#[derive(Clone, Debug)]
pub struct Library {
    pub(crate) roots: Vec<Root>,
    pub(crate) cache: PathBuf,
    pub(crate) saved_limits: PathBuf,
    pub prices: Prices,
}

impl Library {
    /// Nothing is read yet. `env` tells where the agents' folders are.
    pub fn new(home: &Home, config: &Config, env: &Environment) -> Self {
        let roots = Root::all(config, env).into_iter().chain(Root::metered(home)).collect();
        let saved_limits = home.windows_dir();
        Self { roots, cache: home.cache_dir(), saved_limits, prices: Prices::new(config) }
    }

    /// The part of it that belongs to these agents. None at all means every agent.
    pub fn of_agents(&self, wanted: &[String]) -> Result<Self, Problem> {
        let wanted: Vec<_> = wanted.iter().map(|name| muster_home::agent_id(name)).collect();
        let is_known = |name: &str| {
            agents().any(|agent| agent == name) || self.roots.iter().any(|it| it.agent == name)
        };
        if let Some(unknown) = wanted.iter().find(|name| !is_known(name)) {
            let known = agents().collect::<Vec<_>>().join(", ");
            return Err(Problem::usage(format!("muster cannot read an agent called {unknown:?}"))
                .hint(format!("It reads {known}.")));
        }
        let mut part = self.clone();
        part.roots.retain(|root| wanted.is_empty() || wanted.contains(&root.agent.as_str()));
        Ok(part)
    }

    /// The part of it that the metering proxy saw.
    pub fn only_metered(&self) -> Self {
        let mut part = self.clone();
        part.roots.retain(Root::is_metered);
        part
    }

    /// Reads whatever is new since the last time. A file that cannot be read hides no other.
    pub fn scan(&self) -> History {
        self.scan_with(&|_, _| {})
    }

    /// `progress` hears how many files are done, and of how many.
    pub fn scan_with(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> History {
        let cache = Cache::open(&self.cache, "transcripts", "").ok();
        let mut files: Vec<_> = (self.roots.iter())
            .flat_map(|root| root.sources().into_iter().map(move |source| (root, source)))
            .map(|(root, source)| {
                let transcript = cache.as_ref().and_then(|cache| cache.get(&source.path));
                (Scanned { root, source, transcript: transcript.unwrap_or_default() }, Ok(None))
            })
            .collect();
        let count = files.len();
        let queue = Mutex::new(files.iter_mut().enumerate());
        let read = || {
            while let Some((index, (file, outcome))) =
                queue.lock().ok().and_then(|mut it| it.next())
            {
                *outcome = file.transcript.refresh(file.root, &file.source, Scope::default());
                progress(index, count);
            }
        };
        std::thread::scope(|scope| {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            (1..cores.min(READERS_MAX).min(count)).for_each(|_| drop(scope.spawn(read)));
            read();
        });

        if let Some(cache) = cache {
            let present: HashSet<_> = files.iter().map(|(file, _)| &*file.source.path).collect();
            let saved = cache.database.unchecked_transaction().and_then(|transaction| {
                for (file, _) in files.iter().filter(|(_, outcome)| matches!(outcome, Ok(Some(_))))
                {
                    cache.put(&file.source.path, &file.transcript)?;
                }
                cache.sweep(|path| present.contains(path))?;
                transaction.commit()
            });
            if let Err(error) = saved {
                cache::discard_damaged(&cache::file(&self.cache, "transcripts"), &error);
            }
        }
        let (mut bytes_read, mut problems) = (0, Vec::new());
        for (file, outcome) in &files {
            match outcome {
                Ok(refresh) => bytes_read += refresh.as_ref().map_or(0, |it| it.bytes_read),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                Err(error) => problems.push(unreadable(&file.source.path, error)),
            }
        }
        let mut history = History::of(files.into_iter().map(|(file, _)| file), &self.prices);
        self.roots.iter().for_each(|root| history.name(root));
        History { bytes_read, problems, ..history }
    }
}

impl Root {
    /// What the turns in one of its files came to. No other file is read.
    pub fn spend_in(&self, path: &Path, prices: &Prices) -> Option<crate::Spend> {
        self.history_in(path, prices)?.conversations.first().map(Conversation::spend)
    }

    /// The conversations in one of its files. No other file is read.
    pub fn history_in(&self, path: &Path, prices: &Prices) -> Option<History> {
        let (source, mut transcript) = (self.source(path)?, Transcript::default());
        transcript.refresh(self, &source, Scope::default()).ok()?;
        Some(History::of(std::iter::once(Scanned { root: self, source, transcript }), prices))
    }
}

pub(crate) fn unreadable(path: &Path, error: &std::io::Error) -> Problem {
    Problem::new(format!("Cannot read {}", path.display()))
        .because(error)
        .hint("Check that you may read it, and that its own agent can still open it.")
}
