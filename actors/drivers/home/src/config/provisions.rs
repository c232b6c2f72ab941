//! What makes a checkout ready to run: variables, links, scripts, and commands to set it up.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};

use crate::Environment;
use crate::yaml::{Checked, Node, Remark};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Provisions {
    pub env: Environment,
    pub mounts: Vec<Mount>,
    pub scripts: Vec<Script>,
    pub branch_prefix: Option<String>,
    pub setup: Commands,
    pub teardown: Commands,
}

/// A symbolic link to something that worktrees share.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Mount {
    pub source: PathBuf,
    pub link_at: PathBuf,
    #[serde(default)]
    pub placement: MountPlacement,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MountPlacement {
    #[default]
    Inside,
    /// In the folder that holds the worktree, for paths such as `../shared`.
    #[serde(alias = "parent")]
    Above,
}

/// Once loaded, it has exactly one of `content` and `source`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Script {
    pub name: String,
    pub content: Option<String>,
    pub source: Option<PathBuf>,
}

/// Shell commands, written as one text or as a list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Commands(pub Vec<String>);

impl Provisions {
    /// Lays `over` on top. It replaces a variable, link or script of the same name. Its set-up
    /// runs later, and so its tear-down runs earlier.
    pub fn add(&mut self, over: Self) {
        self.env.extend(over.env);
        for mount in over.mounts {
            self.mounts.retain(|m| (&m.link_at, m.placement) != (&mount.link_at, mount.placement));
            self.mounts.push(mount);
        }
        for script in over.scripts {
            self.scripts.retain(|other| other.name != script.name);
            self.scripts.push(script);
        }
        self.branch_prefix = over.branch_prefix.or(self.branch_prefix.take());
        self.setup.0.extend(over.setup.0);
        self.teardown.0.splice(..0, over.teardown.0);
    }

    pub(super) fn check<'a>(&self, node: &'a Node) -> Checked<'a> {
        let is_bad = |(name, value): (&str, &str)| {
            name.is_empty() || name.contains(['=', '\0', ' ']) || value.contains('\0')
        };
        if self.env.iter().any(is_bad) {
            // The name is not quoted: `TOKEN=abc` has the secret in it.
            let remark = Remark::new("a name has `=` or a space in it, or a value has a zero byte");
            return Err((node.under("env"), remark.hint("Write each variable as `NAME: value`.")));
        }
        for (index, mount) in self.mounts.iter().enumerate() {
            let node = node.under("mounts").item(index);
            if mount.source.as_os_str().is_empty() {
                return Err((node.under("source"), Remark::new("expected a path, found nothing")));
            }
            if !stays_inside(&mount.link_at) {
                let remark = Remark::new("expected a relative path without `..` or `.git`")
                    .hint("For a link beside the worktree, add `placement: above`.");
                return Err((node.under("link_at"), remark));
            }
        }
        for (index, script) in self.scripts.iter().enumerate() {
            let node = node.under("scripts").item(index);
            if script.name.contains('/') || !stays_inside(Path::new(&script.name)) {
                return Err((node.under("name"), Remark::new("expected a file name without `/`")));
            }
            if script.content.is_some() == script.source.is_some() {
                let remark = Remark::new("a script needs exactly one of `content` and `source`")
                    .hint("Give its text as `content`, or the path of its file as `source`.");
                return Err((node, remark));
            }
        }
        if self.branch_prefix.as_deref().is_some_and(|prefix| !can_start_a_branch(prefix)) {
            let remark = Remark::new("git allows no branch that starts like this")
                .hint("Use letters, digits, `-`, `_` and `/`, as in `feature/`.");
            return Err((node.under("branch_prefix"), remark));
        }
        Ok(())
    }
}

fn stays_inside(path: &Path) -> bool {
    let mut parts = path.components().filter(|part| *part != Component::CurDir).peekable();
    let is_plain = |part: Component| match part {
        Component::Normal(name) => !name.eq_ignore_ascii_case(".git"),
        _ => false,
    };
    parts.peek().is_some()
        && parts.all(is_plain)
        && !path.to_string_lossy().contains(char::is_control)
}

fn can_start_a_branch(prefix: &str) -> bool {
    let branch = format!("{prefix}x");
    let is_fine = |part: &str| {
        part.starts_with(|c| c != '.' && c != '-')
            && !part.ends_with(".lock")
            && !part.contains("..")
    };
    branch.chars().all(|c| c.is_alphanumeric() || "-_./+".contains(c))
        && branch.split('/').all(is_fine)
}

impl<'de> Deserialize<'de> for Commands {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct("Commands", Self::default())
    }
}

impl<'de> Visitor<'de> for Commands {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a command or a list of commands")
    }

    fn visit_str<E>(self, command: &str) -> Result<Self, E> {
        Ok(Self(vec![command.to_owned()]))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut commands: A) -> Result<Self, A::Error> {
        while let Some(command) = commands.next_element()? {
            self.0.push(command);
        }
        Ok(self)
    }
}
