//! Follows the transcripts that are being written. Older files are never opened.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use muster_events::limits::OBSERVED_WINDOW;
use muster_events::{Outside, Sighting, Timestamp, TurnUsage};
use muster_home::files::real;
use muster_home::{Config, Environment, Home, Prices};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::history::Scanned;
use crate::transcript::{Scope, Source, Transcript};
use crate::{Activity, Conversation, History, Root, reports};

/// With more changed paths than this, every folder is looked through instead.
const CHANGES_MAX: usize = 4096;
/// Used only where the system will not watch a folder.
const POLL_INTERVAL: Duration = Duration::from_secs(30);

pub struct Listener {
    home: Home,
    env: Environment,
    wake: Arc<dyn Fn() + Send + Sync>,
    changes: Arc<Mutex<Changes>>,
    watcher: Option<RecommendedWatcher>,
    prices: Prices,
    roots: Vec<Followed>,
    /// When to look through everything again, for want of a watcher.
    poll_at: Option<Timestamp>,
}

#[derive(Default)]
struct Changes {
    paths: BTreeSet<PathBuf>,
    /// What is to be watched has changed, or changes were lost.
    is_unsettled: bool,
}

struct Followed {
    root: Root,
    needs_walk: bool,
    files: HashMap<PathBuf, (Source, Transcript)>,
}

/// One agent's recent conversations.
pub struct Look {
    pub sightings: Vec<Sighting>,
    /// When to look again, even if no file has changed.
    pub due: Option<Timestamp>,
}

impl Listener {
    /// `wake` is called, from another thread, whenever there may be something new.
    pub fn new(home: Home, env: Environment, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let changes = Arc::new(Mutex::new(Changes { is_unsettled: true, ..Changes::default() }));
        let (wake, prices) = (Arc::new(wake), Prices::new(&Config::default()));
        Self { home, env, wake, changes, watcher: None, prices, roots: Vec::new(), poll_at: None }
    }

    pub fn look(&mut self, agent: &str, now: Timestamp) -> Look {
        let changes =
            self.changes.lock().map(|mut it| std::mem::take(&mut *it)).unwrap_or_default();
        if changes.is_unsettled || self.poll_at.is_some_and(|at| at <= now) {
            self.settle(now);
        }
        for path in &changes.paths {
            self.roots.iter_mut().for_each(|followed| followed.hear(path));
        }
        let since = Timestamp(now.0 - OBSERVED_WINDOW.as_millis() as i64);
        self.roots.iter_mut().filter(|it| it.root.agent == agent).for_each(|it| it.read(since));
        let own = self.roots.iter().filter(|followed| followed.root.agent == agent);
        let files = own.flat_map(|Followed { root, files, .. }| {
            files.values().cloned().map(move |(source, transcript)| Scanned {
                root,
                source,
                transcript,
            })
        });
        let history = History::of(files, &self.prices);
        let mut told = reports::recent(&self.home, now);
        told.retain(|report| report.agent == agent);

        let (mut sightings, mut due) = (Vec::<Sighting>::new(), Vec::from_iter(self.poll_at));
        for conversation in history.listed().filter(|it| it.updated > since) {
            let report = told.iter().find(|report| report.conversation == conversation.id);
            due.extend(conversation.next_change(now));
            // A conversation that moved to another profile is in both.
            if sightings.iter().all(|known| known.seen.conversation != conversation.id) {
                sightings.push(sighting(conversation, report, since, now));
            }
        }
        told.retain(|it| sightings.iter().all(|known| known.seen.conversation != it.conversation));
        sightings.extend(told.into_iter().map(|seen| Sighting { seen, turns: Vec::new() }));
        due.extend(sightings.iter().map(|it| it.seen.since.plus(OBSERVED_WINDOW)));
        Look { sightings, due: due.into_iter().min() }
    }

    /// Reads the config, and watches whatever it names.
    fn settle(&mut self, now: Timestamp) {
        let config = Config::load(&self.home).map(|loaded| loaded.config);
        let roots = match config {
            Err(_) if !self.roots.is_empty() => {
                self.roots.iter().map(|it| it.root.clone()).collect()
            }
            _ => Root::all(&config.unwrap_or_default(), &self.env),
        };
        let mut known = std::mem::take(&mut self.roots);
        for root in roots {
            // Some systems tell of changes by their real paths.
            let root = Root { folder: real(&root.folder), ..root };
            let same = known.iter_mut().find(|followed| followed.root == root);
            let files =
                same.map(|followed| std::mem::take(&mut followed.files)).unwrap_or_default();
            self.roots.push(Followed { root, needs_walk: true, files });
        }
        self.watcher = self.watch().ok();
        self.poll_at = self.watcher.is_none().then(|| now.plus(POLL_INTERVAL));
    }

    fn watch(&self) -> notify::Result<RecommendedWatcher> {
        let mut targets: Vec<_> = self.roots.iter().flat_map(|it| it.root.subfolders()).collect();
        targets.extend([(self.home.reports_dir(), 1), (self.home.config_file(), 0)]);
        let wanted = places(&targets);
        let (changes, wake, awaited) = (self.changes.clone(), self.wake.clone(), targets.clone());
        let hear = move |event: notify::Result<notify::Event>| {
            let Ok(mut changes) = changes.lock() else { return };
            let paths = event.ok().filter(|event| !event.need_rescan()).map(|event| event.paths);
            let mut is_news = paths.is_none();
            changes.is_unsettled |= is_news || changes.paths.len() >= CHANGES_MAX;
            for path in paths.unwrap_or_default() {
                let leads_there = awaited.iter().any(|(target, _)| target.starts_with(&path));
                let is_inside = awaited.iter().any(|(target, _)| path.starts_with(target));
                is_news |= leads_there || is_inside;
                changes.is_unsettled |= leads_there;
                if is_inside && !changes.is_unsettled {
                    changes.paths.insert(path);
                }
            }
            if is_news {
                wake();
            }
        };
        let kinds = EventKindMask::CORE - EventKindMask::MODIFY_META;
        let mut watcher =
            RecommendedWatcher::new(hear, notify::Config::default().with_event_kinds(kinds))?;
        for (folder, is_deep) in &wanted {
            let mode =
                if *is_deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            watcher.watch(folder, mode)?;
        }
        // A folder that was made meanwhile has told nobody.
        if places(&targets) != wanted
            && let Ok(mut changes) = self.changes.lock()
        {
            changes.is_unsettled = true;
            (self.wake)();
        }
        Ok(watcher)
    }
}

/// The folders to watch, and whether to their depths. For one that is missing it is the nearest.
fn places(targets: &[(PathBuf, usize)]) -> BTreeMap<PathBuf, bool> {
    let mut places = BTreeMap::new();
    for (target, depth) in targets {
        if let Some(nearest) = target.ancestors().find(|folder| folder.is_dir()) {
            *places.entry(nearest.to_owned()).or_default() |= nearest == target && *depth > 1;
        }
    }
    places
}

impl Followed {
    fn hear(&mut self, path: &Path) {
        let database = path.to_str().and_then(|path| path.strip_suffix("-wal")).map(Path::new);
        match self.root.source(database.unwrap_or(path)) {
            Some(source) => self.follow(source),
            // A new folder may be filled before it is watched.
            None => self.needs_walk |= path.starts_with(&self.root.folder) && path.is_dir(),
        }
    }

    fn follow(&mut self, source: Source) {
        self.files.entry(source.path.clone()).or_insert((source, Transcript::default()));
    }

    fn read(&mut self, since: Timestamp) {
        let is_recent = |source: &Source| {
            source.stamps().is_ok_and(|stamps| stamps.iter().any(|stamp| stamp.modified() > since))
        };
        if std::mem::take(&mut self.needs_walk) {
            self.root
                .sources()
                .into_iter()
                .filter(is_recent)
                .for_each(|source| self.follow(source));
        }
        // Only its origin shows which of a fork's turns are copies, and whose a sub-agent's are.
        let mut origins = self.origins(&is_recent);
        self.files.retain(|_, (source, _)| is_recent(source) || origins.contains(&source.id));
        self.refresh(since);
        origins = &self.origins(&is_recent) - &origins;
        if !origins.is_empty() {
            let sources = self.root.sources().into_iter();
            sources.filter(|it| origins.contains(&it.id)).for_each(|source| self.follow(source));
            self.refresh(since);
        }
    }

    fn refresh(&mut self, since: Timestamp) {
        for (source, transcript) in self.files.values_mut() {
            let _ = transcript.refresh(&self.root, source, Scope { since, ..Scope::default() });
        }
    }

    fn origins(&self, is_recent: &impl Fn(&Source) -> bool) -> BTreeSet<String> {
        let recent = self.files.values().filter(|(source, _)| is_recent(source));
        let readings = recent.flat_map(|(_, transcript)| &transcript.readings);
        readings.flat_map(|it| it.parent.iter().chain(&it.forked_from)).cloned().collect()
    }
}

fn sighting(
    it: &Conversation,
    told: Option<&Outside>,
    since: Timestamp,
    now: Timestamp,
) -> Sighting {
    let seen = Outside {
        agent: it.root.agent.clone(),
        conversation: it.id.clone(),
        profile: it.root.profile.clone(),
        cwd: it.cwd.clone(),
        state: it.state(told, now),
        since: it.updated,
    };
    // An open turn's counts may grow until its agent has come to rest.
    let is_at_rest = it.activity(now) == Activity::Idle;
    let turns = it.turns.iter().map(|(turn, _)| turn);
    let turns = turns.filter(|turn| turn.at > since && (!turn.is_open || is_at_rest));
    Sighting { seen, turns: turns.map(TurnUsage::from).collect() }
}
