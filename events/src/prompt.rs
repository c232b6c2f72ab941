//! A prompt: text for one session, and how far it has got.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{PromptId, Seq, Source, Text, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prompt {
    pub id: PromptId,
    pub text: Text,
    pub kind: PromptKind,
    /// The snippet that it started from.
    pub snippet: Option<String>,
    pub queued_at: Timestamp,
    /// Its latest record, which causes the next.
    pub latest: Seq,
    pub status: PromptStatus,
    pub hold: Option<HoldReason>,
    /// Why it went no further, once it is finished.
    pub reason: Option<String>,
    /// A person wants it sent over a draft, an unknown screen or a limit.
    pub released: bool,
    /// The holder has been asked to write it, so it can no longer be cancelled.
    pub dispatched: bool,
    /// How long the transcript was when it was dispatched. Its evidence comes after that.
    pub mark: Option<u64>,
    /// Nothing more is expected to happen to it.
    pub finished: bool,
}

impl Prompt {
    /// Its Enter has not been pressed, as far as the log knows.
    pub fn is_unsent(&self) -> bool {
        self.status.is_unsent()
    }

    /// The files that it names as [`with_pictures`] does. Only a person's words attach any.
    pub fn pictures(&self) -> impl Iterator<Item = &str> {
        let named = self.text.lines().filter_map(|line| line.strip_prefix(PICTURE_LABEL));
        named.filter(|path| self.kind == PromptKind::Own && path.starts_with('/'))
    }
}

const PICTURE_LABEL: &str = "Look at this picture: ";

/// A picture is a line of its prompt. So it waits, is shown again and is forgotten with the text,
/// and an agent that cannot be handed one still learns where it is.
pub fn with_pictures(text: &str, pictures: &[PathBuf]) -> String {
    let lines = pictures.iter().map(|path| format!("\n{PICTURE_LABEL}{}", path.display()));
    format!("{}\n{}", text.trim_end(), lines.collect::<String>())
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "PromptKind", rename_all = "snake_case")]
pub enum PromptKind {
    /// A person's own words. Only these may attach a file with `@file`.
    #[default]
    Own,
    /// A slash command, sent as it is.
    Command,
    /// Tells a limited agent to carry on. It goes before any other.
    Recovery,
    /// Words of an agent, or of anyone else.
    Relayed,
}

crate::open_enum!(PromptKind, otherwise Relayed);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "PromptStatus", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PromptStatus {
    Queued,
    Held,
    /// Pasted, and Enter pressed.
    Written,
    /// The agent has shown that it took the text.
    Submitted,
    Answered,
    Failed,
    Cancelled,
    /// Written, but nothing shows whether the agent took it. It is never written again.
    Unconfirmed,
}

impl PromptStatus {
    pub fn is_unsent(self) -> bool {
        matches!(self, Self::Queued | Self::Held)
    }
}

crate::open_enum!(PromptStatus, otherwise Unconfirmed);

impl fmt::Display for PromptStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "HoldReason", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum HoldReason {
    Starting,
    Busy,
    Dialog,
    Draft,
    Limited,
    /// The session has failed. A restart delivers the prompt; a stop fails it.
    Down,
    Unknown,
}

crate::open_enum!(HoldReason, otherwise Unknown);

impl HoldReason {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::Starting => "the agent is still starting",
            Self::Busy => "the agent is working",
            Self::Dialog => "a dialog is waiting for your answer",
            Self::Draft => "there is a draft in the composer",
            Self::Limited => "the agent is at its limit",
            Self::Down => "the session has failed and needs a restart",
            Self::Unknown => "muster cannot tell whether the screen is ready",
        }
    }

    /// Only a person can end this hold.
    pub fn needs_you(self) -> bool {
        matches!(self, Self::Dialog | Self::Draft | Self::Down | Self::Unknown)
    }
}

/// A step in a prompt's delivery. A step that the prompt has already passed changes nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    Held(HoldReason),
    Dispatched {
        mark: Option<u64>,
    },
    Written,
    /// Also corrects `unconfirmed`. `finished` says that no answer will follow: a shell, a command.
    Submitted {
        source: Source,
        finished: bool,
    },
    Answered,
    /// Submitted, but its turn ended without an answer.
    Interrupted {
        reason: String,
    },
    Unconfirmed {
        reason: String,
    },
    Failed {
        reason: String,
    },
}
