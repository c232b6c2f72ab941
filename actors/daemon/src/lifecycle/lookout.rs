//! The actor that notices a workspace's folder going, a fetch, a merged pull request, an expiry.
//!
//! It waits on the file system and on State, so idle workspaces cost nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use muster_events::{SiteKind, State, WorkspaceId, WorkspaceState};
use muster_git::MergedPull;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

use super::{parked, removal, sweep};
use crate::actor::{Duty, Identity};
use crate::shared::{Shared, now};

/// Lets a fetch finish with its refs.
const SETTLE_PAUSE: Duration = Duration::from_millis(300);
/// Timers stand still while a laptop sleeps, so a far expiry is approached in steps.
const EXPIRY_STEP_MAX: Duration = Duration::from_secs(60 * 60);

#[derive(Clone)]
pub struct Lookout;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Spot {
    /// The folder above a live workspace's.
    Parent(PathBuf),
    /// The remote-tracking refs of a repository that has a parked workspace.
    Remotes(PathBuf, String),
}

impl Duty for Lookout {
    fn identity(&self) -> Identity {
        Identity::named("lookout")
    }

    async fn perform(self, shared: Arc<Shared>, _: Rc<Notify>) {
        let mut states = shared.journal.subscribe();
        let (mut watch, mut pulls) = (Watch::default(), merged_pulls(&shared.journal.state()));
        loop {
            let state = states.borrow_and_update().clone();
            let (spots, latest) = (spots(&state), merged_pulls(&state));
            if !spots.iter().eq(watch.spots.iter()) {
                watch = shared.blocking(move |_| watch.follow(spots)).await;
                sweep::note_folders(&shared).await;
            }
            let before = std::mem::replace(&mut pulls, latest.clone());
            if latest.iter().any(|(id, pulls)| before.get(id) != Some(pulls)) {
                sweep::sweep(&shared, move |it| latest.get(&it.id) != before.get(&it.id)).await;
            }
            sweep::expire(&shared).await;
            let expiry = state.deeds.iter().filter_map(|deed| deed.expiry()).min();
            let pause = expiry.map(|expiry| expiry.since(now()).min(EXPIRY_STEP_MAX));
            drop(state);
            tokio::select! {
                changed = states.changed() => if changed.is_err() { return },
                () = tokio::time::sleep(pause.unwrap_or_default()), if pause.is_some() => {}
                () = watch.stirred.bell.notified() => {
                    tokio::time::sleep(SETTLE_PAUSE).await;
                    let fetched = watch.fetched();
                    sweep::note_folders(&shared).await;
                    sweep::sweep(&shared, move |it| fetched.contains(it.id.repository())).await;
                }
            }
        }
    }
}

fn merged_pulls(state: &State) -> BTreeMap<WorkspaceId, Vec<MergedPull>> {
    let all = parked(state).map(|it| (it.id.clone(), removal::merged_pulls(state, it)));
    all.filter(|(_, pulls)| !pulls.is_empty()).collect()
}

fn spots(state: &State) -> BTreeSet<Spot> {
    // The folder above a checkout of the user's may be as busy as their home.
    let live = state
        .workspaces
        .values()
        .filter(|it| it.state == WorkspaceState::Live && it.site.kind != SiteKind::Here);
    let parents = live.filter_map(|it| Some(Spot::Parent(it.site.path.parent()?.to_owned())));
    let remotes = parked(state).filter_map(|it| {
        let name = it.id.repository();
        Some(Spot::Remotes(state.repositories.get(name)?.path.clone(), name.to_owned()))
    });
    parents.chain(remotes).collect()
}

/// Where the system will not watch, a listing still notices all this.
#[derive(Default)]
struct Watch {
    watcher: Option<RecommendedWatcher>,
    spots: BTreeSet<Spot>,
    stirred: Arc<Stirred>,
}

#[derive(Default)]
struct Stirred {
    bell: Notify,
    /// The repositories whose remote-tracking refs have changed.
    fetched: Mutex<BTreeSet<String>>,
}

impl Watch {
    fn follow(mut self, spots: BTreeSet<Spot>) -> Self {
        let remotes = spots.iter().filter_map(|spot| match spot {
            Spot::Remotes(root, name) => Some((muster_git::remote_refs_of(root), name.clone())),
            Spot::Parent(_) => None,
        });
        let remotes: Vec<_> = remotes.collect();
        let (stirred, known) = (self.stirred.clone(), remotes.clone());
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let Some(event) = event.ok().filter(|event| !event.kind.is_access()) else { return };
            let fetched =
                known.iter().filter(|(refs, _)| event.paths.iter().any(|it| it.starts_with(refs)));
            stirred
                .fetched
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .extend(fetched.map(|(_, name)| name.clone()));
            stirred.bell.notify_one();
        });
        // The old watcher stays until the new one has begun, so that nothing falls between them.
        self.watcher = watcher.ok().filter(|_| !spots.is_empty()).map(|mut watcher| {
            for (refs, _) in &remotes {
                let _ = watcher.watch(refs, RecursiveMode::Recursive);
            }
            for spot in &spots {
                if let Spot::Parent(folder) = spot {
                    let _ = watcher.watch(folder, RecursiveMode::NonRecursive);
                }
            }
            watcher
        });
        Self { spots, ..self }
    }

    fn fetched(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.stirred.fetched.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
