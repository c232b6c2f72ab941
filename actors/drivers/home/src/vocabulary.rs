//! The words in which a hook says what it needs, and an adapter what its agent delivers.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! words {
    ($(#[$about:meta])* $kind:ident { $($variant:ident = $name:literal),+ $(,)? }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum $kind {
            $(#[serde(rename = $name)] $variant),+
        }

        impl $kind {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),+
                }
            }

            pub fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|word| word.name() == name)
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

words! {
    /// A moment at which an agent runs hooks.
    HookEvent {
        SessionStart = "session_start",
        UserPromptSubmit = "user_prompt_submit",
        PreToolUse = "pre_tool_use",
        PermissionRequest = "permission_request",
        PostToolUse = "post_tool_use",
        SessionStop = "session_stop",
        SessionEnd = "session_end",
    }
}

words! {
    /// Something that a hook can read in the agent's transcript.
    Signal {
        Messages = "messages",
        ToolCalls = "tool_calls",
        TokenUsage = "token_usage",
        GoalStatus = "goal_status",
    }
}

words! {
    /// What a tool does, whatever the agent calls it.
    Operation { RunCommand = "run_command", ReadFile = "read_file", ModifyFile = "modify_file" }
}

words! {
    /// A hook's objection, the mildest first. `block` keeps a turn from ending.
    Verdict { Ask = "ask", Deny = "deny", Block = "block" }
}

words! {
    /// How much of its caution an agent gives up, the least first.
    Bypass { Enable = "enable", Activate = "activate", NoSandbox = "no-sandbox" }
}

impl HookEvent {
    /// Its name in Claude Code and Codex, and so in most scripts that people have written.
    pub const fn familiar_name(self) -> &'static str {
        match self {
            Self::SessionStart => "SessionStart",
            Self::UserPromptSubmit => "UserPromptSubmit",
            Self::PreToolUse => "PreToolUse",
            Self::PermissionRequest => "PermissionRequest",
            Self::PostToolUse => "PostToolUse",
            Self::SessionStop => "Stop",
            Self::SessionEnd => "SessionEnd",
        }
    }

    pub fn is_about_a_tool(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PermissionRequest | Self::PostToolUse)
    }
}

impl Verdict {
    /// The one event at which it means something.
    pub fn event(self) -> HookEvent {
        match self {
            Self::Ask | Self::Deny => HookEvent::PreToolUse,
            Self::Block => HookEvent::SessionStop,
        }
    }
}
