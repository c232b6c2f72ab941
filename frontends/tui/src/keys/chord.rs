//! Keys pressed one after another, and how the config spells them.

use std::fmt;

use muster_events::Problem;
use muster_terminal::input::Key;

const LEADER: &str = "]]";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chord {
    pub scope: Scope,
    pub keys: Vec<Key>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    #[default]
    Sidebar,
    /// In a terminal, where keys count only after `]]`.
    Terminal,
}

impl Chord {
    pub fn start(scope: Scope) -> Self {
        Self { scope, keys: Vec::new() }
    }

    /// Alternatives stand between bars. A bar where a key is still missing is that key.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, Problem> {
        let mut alternatives = vec![String::new()];
        for c in text.chars() {
            match alternatives.last_mut() {
                Some(last) if c != '|' || matches!(last.trim(), "" | LEADER) => last.push(c),
                _ => alternatives.push(String::new()),
            }
        }
        let written = alternatives.iter().map(|text| text.trim()).filter(|text| !text.is_empty());
        written.map(Self::parse).collect()
    }

    fn parse(text: &str) -> Result<Self, Problem> {
        let (scope, rest) = text
            .strip_prefix(LEADER)
            .map_or((Scope::Sidebar, text), |rest| (Scope::Terminal, rest));
        let keys: Vec<Key> = rest.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        if scope == Scope::Terminal && keys.first().is_none_or(|key| *key == Key::char(']')) {
            return Err(Problem::new("`]]` needs a key after it, other than `]`")
                .hint("For example: \"]]z\""));
        }
        Ok(Self { scope, keys })
    }

    pub fn starts_with(&self, prefix: &Self) -> bool {
        self.scope == prefix.scope && self.keys.starts_with(&prefix.keys)
    }

    /// Pressing one would keep the other from ever being finished.
    pub fn clashes_with(&self, other: &Self) -> bool {
        self.starts_with(other) || other.starts_with(self)
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys: Vec<_> = self.keys.iter().map(Key::to_string).collect();
        let leader = if self.scope == Scope::Terminal { LEADER } else { "" };
        write!(f, "{leader}{}", keys.join(" "))
    }
}
