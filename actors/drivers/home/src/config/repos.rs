//! What config says about worktrees: for all of them under `worktree`, and for one repository's
//! under `repos`.

use serde::Deserialize;

use super::Config;
use super::provisions::{Commands, Mount, Provisions, Script};
use crate::Environment;
use crate::yaml::{Checked, Node, Remark};

/// Declares a section that has the keys of [`Provisions`] beside its own. serde's `flatten` would
/// hide them from the loader, which could then neither place an error nor spot a misspelt key.
macro_rules! with_provisions {
    ($(#[$doc:meta])* $section:ident { $($(#[$about:meta])* $key:ident: $kind:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
        #[serde(default)]
        pub struct $section {
            env: Environment,
            mounts: Vec<Mount>,
            scripts: Vec<Script>,
            branch_prefix: Option<String>,
            setup: Commands,
            teardown: Commands,
            $($(#[$about])* pub $key: $kind,)*
        }

        impl $section {
            pub fn provisions(&self) -> Provisions {
                let Self { env, mounts, scripts, branch_prefix, setup, teardown, .. } = self.clone();
                Provisions { env, mounts, scripts, branch_prefix, setup, teardown }
            }
        }
    };
}

with_provisions! {
    /// What holds for the worktrees of every repository.
    WorktreeConfig {
        ports: PortsConfig,
        on_close: muster_events::OnClose,
    }
}

with_provisions! {
    /// What holds for one repository.
    RepoConfig {
    }
}

/// Each workspace gets `count` ports in a row, somewhere from `first` to `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct PortsConfig {
    pub first: u64,
    pub last: u64,
    pub count: u64,
}

impl Default for PortsConfig {
    /// Above the usual ports of servers, and below those that systems give to clients.
    fn default() -> Self {
        Self { first: 20_000, last: 29_999, count: 10 }
    }
}

impl Config {
    /// The sections of `repos` for a repository that goes by these names, in the order of the
    /// names. Give `owner/name` before muster's own name for it: a later section wins.
    pub fn repos_named(&self, names: &[impl AsRef<str>]) -> Vec<&RepoConfig> {
        let sections = names.iter().flat_map(|name| {
            self.repos.iter().filter(|(key, _)| key.eq_ignore_ascii_case(name.as_ref()))
        });
        sections.map(|(_, section)| section).collect()
    }

    pub(super) fn check_repos<'a>(&self, root: &'a Node) -> Checked<'a> {
        let PortsConfig { first, last, count } = self.worktree.ports;
        if first == 0
            || last > u16::MAX.into()
            || count == 0
            || count > (last + 1).saturating_sub(first)
        {
            let remark = Remark::new("expected room for `count` ports from `first` to `last`")
                .hint("Ports go from 1 to 65535, and `count` is at least 1.");
            return Err((root.under("worktree").under("ports"), remark));
        }
        self.worktree.provisions().check(root.under("worktree"))?;
        let mut repos = self.repos.iter();
        repos.try_for_each(|(name, repo)| repo.provisions().check(root.under("repos").under(name)))
    }
}
