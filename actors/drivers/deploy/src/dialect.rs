//! The families of file formats and hook protocols that the measured agents speak.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Claude,
    Codex,
    Copilot,
    /// Its hooks go through a plugin of ours, which speaks as Claude Code does.
    OpenCode,
}

impl Dialect {
    pub fn of(agent: &str) -> Option<Self> {
        match agent {
            "claude" => Some(Self::Claude),
            "codex" => Some(Self::Codex),
            "copilot" => Some(Self::Copilot),
            "opencode" => Some(Self::OpenCode),
            _ => None,
        }
    }
}
