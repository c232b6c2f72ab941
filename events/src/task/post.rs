//! What people write on a task: its body, comments and reviews.

use serde::{Deserialize, Serialize};

use crate::{Text, Timestamp};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Post {
    /// GitHub's own id for it. A body has the task's.
    pub node: String,
    pub kind: PostKind,
    /// Absent for a deleted account.
    pub author: Option<String>,
    pub created_at: Timestamp,
    pub edited_at: Option<Timestamp>,
    /// All who have edited it. `None` stands for anyone whom GitHub did not name.
    pub editors: Vec<Option<String>>,
    /// Where in the code, for a comment of a review.
    pub thread: Option<Thread>,
    /// Someone has hidden it, as spam or as outdated.
    pub minimized: bool,
    /// Markdown, and untrusted.
    pub text: Text,
}

impl Post {
    /// Begins the hidden last line of whatever muster posts.
    pub const MARK: &str = "<!-- muster:";

    /// When its present text was written.
    pub fn written_at(&self) -> Timestamp {
        self.edited_at.unwrap_or(self.created_at)
    }

    /// Its author, then all who have edited it.
    pub fn writers(&self) -> impl Iterator<Item = Option<&str>> {
        [&self.author].into_iter().chain(&self.editors).map(Option::as_deref)
    }

    /// An agent's words that muster posted. They bear the user's login, but are not the user's.
    pub fn is_from_agent(&self) -> bool {
        self.text.contains(&format!("{}agent ", Self::MARK))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum PostKind {
    Body,
    #[default]
    Comment,
    /// A review that only comments, or that was dismissed.
    Review,
    Approval,
    ChangeRequest,
    /// A comment on a line of code.
    ReviewComment,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Thread {
    /// GitHub's own id for it, which a reply names.
    pub node: String,
    pub path: String,
    pub line: Option<u32>,
    pub resolved: bool,
    /// The code has changed since.
    pub outdated: bool,
}
