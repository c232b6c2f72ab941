//! Adds up everything that muster keeps, by kind. It looks at every file of every worktree.

use std::collections::{BTreeSet, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use muster_events::{Problem, SiteKind, View};
use muster_git::{Git, SHELF_PREFIX};
use muster_home::Home;
use muster_home::files::{children, real};
use muster_terminal::recording::is_segment;

use crate::files::below;
use crate::{Kind, Sizes};

#[derive(Debug, Default)]
pub struct Survey {
    pub sizes: Sizes,
    /// The repositories that could not be measured.
    pub problems: Vec<Problem>,
    /// A file with several names counts once.
    linked: HashSet<(u64, u64)>,
}

/// Without the `fleet` no repository is known, so what muster keeps inside those is left out.
pub fn survey(home: &Home, fleet: Option<&View>, git: &Git) -> Survey {
    let mut survey = Survey::default();
    let (worktrees, clones) = (home.worktrees_dir(), home.clones_dir());
    let data = [worktrees.clone(), clones.clone(), home.sandboxes_dir()];
    for top in children(&home.state_dir()).into_iter().chain(data).collect::<BTreeSet<_>>() {
        if top != worktrees {
            survey.add(&top, kind_of(home, &top));
        }
    }

    // An adopted worktree's files are saved beside it, wherever that is.
    let known = fleet.iter().flat_map(|it| it.workspaces.values());
    let parents =
        known.filter(|it| it.kind == SiteKind::Worktree).filter_map(|it| it.path.parent());
    let own: BTreeSet<_> = children(&worktrees).into_iter().map(real).collect();
    let all: BTreeSet<_> = parents.map(real).chain(own.iter().cloned()).collect();
    for (parent, path) in
        all.iter().flat_map(|it| children(it).into_iter().map(move |path| (it, path)))
    {
        if name(&path).starts_with(SHELF_PREFIX) {
            survey.add(&path, Kind::SavedWork);
        } else if own.contains(parent) {
            survey.add(&path, Kind::Worktrees);
        }
    }

    let clones = real(clones);
    for (name, repository) in fleet.iter().flat_map(|it| &it.overview.repositories) {
        match git.private_space(&repository.path) {
            Ok(space) => {
                let shelves: u64 = below(&space.shelves).map(|file| file.bytes()).sum();
                let saved = space.saved_bytes + shelves;
                *survey.size(Kind::Checkpoints) += space.checkpoint_bytes;
                *survey.size(Kind::SavedWork) += saved;
                if repository.path.starts_with(&clones) {
                    let size = survey.size(Kind::Clones);
                    *size = size.saturating_sub(space.checkpoint_bytes + saved);
                }
            }
            Err(error) => {
                survey.problems.push(Problem::from(error).context(format!("Cannot measure {name}")))
            }
        }
    }
    survey
}

impl Survey {
    fn size(&mut self, kind: Kind) -> &mut u64 {
        self.sizes.entry(kind).or_default()
    }

    fn add(&mut self, top: &Path, kind: Kind) {
        for file in below(top) {
            if file.about.nlink() == 1 || self.linked.insert((file.about.dev(), file.about.ino())) {
                let is_recording = kind == Kind::Terminals && is_segment(&file.path);
                *self.size(if is_recording { Kind::Recordings } else { kind }) += file.bytes();
            }
        }
    }
}

/// Of what lies directly in the state folder or the data folder.
fn kind_of(home: &Home, path: &Path) -> Kind {
    let places = [
        (home.terminals_dir(), Kind::Terminals),
        (home.snapshots_dir(), Kind::Snapshots),
        (home.cache_dir(), Kind::Caches),
        (home.metered_dir(), Kind::Metered),
        (home.pictures_dir(), Kind::Pictures),
        (home.diagnostic_log(), Kind::Diagnostics),
        (home.older_diagnostic_log(), Kind::Diagnostics),
        (home.sandboxes_dir(), Kind::Sandboxes),
        (home.clones_dir(), Kind::Clones),
        (home.log_dir(), Kind::Log),
    ];
    match places.iter().find(|(place, _)| place == path) {
        Some((_, kind)) => *kind,
        None if name(path) == "archives" => Kind::Archives,
        None if name(path).starts_with("damaged-") => Kind::DamagedLogs,
        None => Kind::Other,
    }
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
