//! The facts that only a pull request has.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Branches {
    /// The commit at its tip. After a merge, the one that was merged.
    pub head: String,
    /// An outsider's text, which in a fork is often `main`.
    pub head_branch: String,
    /// `owner/repo`. Absent once a fork is deleted, like the URL.
    pub head_repository: Option<String>,
    pub head_url: Option<String>,
    pub base_branch: String,
    /// The head is in another repository.
    pub fork: bool,
    pub maintainer_can_modify: bool,
}

/// The checks of one commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Checks {
    pub head: String,
    /// In the order of their names. One that the base branch requires is here even if it never ran.
    pub checks: Vec<Check>,
}

impl Checks {
    /// The worst of them. `None` where there is none, which is not success.
    pub fn state(&self) -> Option<CheckState> {
        self.checks.iter().map(|check| check.state).max()
    }

    pub fn in_state(&self, state: CheckState) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(move |check| check.state == state)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Check {
    pub name: String,
    pub state: CheckState,
    #[serde(default)]
    pub required: bool,
    pub url: Option<String>,
}

/// From best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CheckState {
    /// Also skipped or neutral.
    Passing,
    /// Required, and not reported.
    Missing,
    Pending,
    Failing,
}

impl CheckState {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// How one commit stands to the base branch. GitHub's `UNKNOWN` is never logged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Mergeability {
    pub head: String,
    pub conflict: bool,
    /// The base has commits that it lacks.
    pub behind: bool,
    /// A rule of the base branch forbids merging now.
    pub blocked: bool,
}

/// How far people have got with it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Review {
    pub draft: bool,
    pub decision: Option<ReviewDecision>,
    /// Logins. Teams are left out.
    pub requested: Vec<String>,
    /// You are among them, or one of your teams is.
    pub requested_of_you: bool,
    /// GitHub will merge it by itself: auto-merge is on, or it is in the merge queue.
    pub auto_merge: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ReviewDecision {
    Approved,
    ChangesRequested,
    Required,
}
