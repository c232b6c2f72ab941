//! What can go wrong with git, in words for a person. A failure keeps what git itself said.

use std::io;
use std::path::{Path, PathBuf};

use muster_events::Hinted;
use muster_events::limits::GIT_WAIT;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cannot run git")]
    NotRunnable(#[source] io::Error),
    #[error("Cannot {action} {}", path.display())]
    File { action: &'static str, path: PathBuf, source: io::Error },
    #[error("`git {verb}` failed in {}", dir.display())]
    Failed { verb: String, dir: PathBuf, source: Stderr },
    #[error("`git {verb}` did not finish within {} minutes", GIT_WAIT.as_secs() / 60)]
    TimedOut { verb: String },
    #[error("{} has no commit to start from", dir.display())]
    NoCommit { dir: PathBuf },
    #[error("{base:?} names no commit in {}", dir.display())]
    UnknownBase { base: String, dir: PathBuf },
    #[error("{0:?} cannot be the name of a branch")]
    BadBranch(String),
    #[error("The branch {existing:?} already exists")]
    BranchExists { existing: String },
    #[error("{} already exists", .0.display())]
    FolderExists(PathBuf),
    #[error("{} is gone, but git still lists it as a worktree", .0.display())]
    StillRegistered(PathBuf),
    #[error("a {0} is in progress")]
    InProgress(&'static str),
    #[error("some files have unresolved conflicts")]
    Conflicted,
    #[error("its HEAD is detached")]
    Detached,
    #[error("a commit cannot hold the work in the repository {}", .0.display())]
    Nested(PathBuf),
    #[error("the last commit is not one that muster parked")]
    NotParked,
    #[error("the parked commit has been pushed")]
    Pushed,
    #[error("{} is not a worktree that git knows", .0.display())]
    Stray(PathBuf),
    #[error("the worktree {} is locked", .0.display())]
    Locked(PathBuf),
    #[error("a commit was made while it was being saved")]
    ChangedMeanwhile,
    #[error("the branch {branch} is checked out in {}", path.display())]
    CheckedOut { branch: String, path: PathBuf },
    #[error("the branch {0} is gone")]
    BranchGone(String),
    #[error("git no longer has that checkpoint")]
    NoCheckpoint,
    #[error("{} is in the way, and no checkpoint holds it", .0.display())]
    InTheWay(PathBuf),
    #[error("An earlier git is still making {}", .0.display())]
    Busy(PathBuf),
    #[error("A part of the worktree {} is left behind ({cleanup})", path.display())]
    LeftBehind { path: PathBuf, cleanup: String, source: Box<Error> },
}

/// The end of what git, its hooks and its filters printed, without control characters.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Stderr(pub String);

impl Error {
    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { action, path: path.to_owned(), source }
    }

    /// The second wording is that of a repository with reftables.
    pub(crate) fn met_a_lock(&self) -> bool {
        self.git_said(".lock':") || self.git_said("cannot lock references")
    }

    pub(crate) fn git_said(&self, words: &str) -> bool {
        matches!(self, Self::Failed { source, .. } if source.0.contains(words))
    }
}

impl Hinted for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::NotRunnable(_) => "Install git 2.30 or later, and put it on your PATH.",
            Self::File { .. } => "Check the path, its permissions and the free space on its disk.",
            Self::Failed { .. } if self.git_said("safe.directory") => {
                "The repository belongs to another user. If you trust it, add it to git's \
                 safe.directory setting."
            }
            Self::Failed { .. } if self.met_a_lock() => {
                "Another git is changing the repository. If none is running, a killed one left a \
                 .lock file in the repository's git folder: remove that file."
            }
            Self::Failed { verb, .. } if verb == "merge-tree" => {
                "Trial merges need git 2.38 or later."
            }
            Self::Failed { verb, .. } if verb == "worktree" => {
                "If the repository has a post-checkout hook or a filter such as Git LFS, check \
                 that it works in a new checkout."
            }
            Self::Failed { verb, .. } if verb == "clone" || verb == "fetch" => {
                "Check that git can reach the repository without asking for a password; \
                 `gh auth setup-git` arranges that."
            }
            Self::Failed { .. } => "Check that `git status` works in that folder.",
            Self::TimedOut { .. } | Self::Busy(_) => {
                "Look for a git hook or filter that never finishes, then try again."
            }
            Self::NoCommit { .. } => {
                "Make a first commit (`git commit --allow-empty -m Start`), name a branch with \
                 --base, or work in the folder itself with --here."
            }
            Self::UnknownBase { .. } => {
                "See the branches with `git branch --all`. A remote one is written origin/NAME, \
                 and may need `git fetch` first."
            }
            Self::BadBranch(_) | Self::BranchExists { .. } => "Choose another name.",
            Self::FolderExists(_) => "Choose another name, or move that folder away.",
            Self::StillRegistered(_) => {
                "Choose another name, or drop the entry with `git worktree remove` and its path."
            }
            Self::InProgress("bisect") => "End it first, with `git bisect reset`.",
            Self::InProgress(_) => "Finish it with git's --continue, or give it up with --abort.",
            Self::Conflicted => "Resolve them and `git add` them; `git status` lists them.",
            Self::Detached => "Put it on a branch first: git switch -c NAME",
            Self::Nested(_) => "Commit inside it first, or move it away.",
            Self::NotParked => "To rewind any commit yourself: git reset --mixed HEAD^",
            Self::Pushed => {
                "Rewinding it means a forced push. If you want that: git reset --mixed HEAD^"
            }
            Self::Stray(_) => {
                "`muster resume` moves that folder aside, and builds the worktree again."
            }
            Self::Locked(_) => "If it may go, unlock it with `git worktree unlock` and its path.",
            Self::ChangedMeanwhile => "Nothing was removed. Try again.",
            Self::CheckedOut { .. } => "Switch that checkout to another branch, and try again.",
            Self::BranchGone(_) => "Make it again with `git branch NAME COMMIT`, and try again.",
            Self::NoCheckpoint => "`muster checkpoints` lists the others.",
            Self::InTheWay(_) => "Move it away, and try again.",
            Self::LeftBehind { .. } => "Fix the cause and try again, which first clears the rest.",
        };
        Some(hint.to_owned())
    }
}
