//! The one shape in which a failure reaches a person: what failed, why, and what to try.

use std::error::Error;
use std::fmt;

use serde::{Deserialize, Serialize};

/// How the system, git and SQLite say that a disk is full.
const FULL_DISK_SIGNS: [&str; 4] =
    ["No space left on device", "Disk quota exceeded", "Disc quota exceeded", "or disk is full"];
const FULL_DISK_HINT: &str = "`muster gc` shows and reclaims the space that muster uses.";

/// An error that can suggest a way out. Any such error converts into a [`Problem`].
pub trait Hinted: Error {
    fn hint(&self) -> Option<String>;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Problem {
    pub kind: ProblemKind,
    pub message: String,
    /// Nearest cause first.
    pub causes: Vec<String>,
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "ProblemKind", rename_all = "snake_case")]
pub enum ProblemKind {
    /// The request makes no sense as it was written.
    Usage,
    TimedOut,
    /// The daemon or its log cannot serve now; the same request may work later.
    Unavailable,
    /// Failed or refused.
    Failed,
}

crate::open_enum!(ProblemKind, otherwise Failed);

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Failed, message: message.into(), causes: Vec::new(), hint: None }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(message).of_kind(ProblemKind::Usage)
    }

    pub fn of_kind(self, kind: ProblemKind) -> Self {
        Self { kind, ..self }
    }

    pub fn because(mut self, cause: impl fmt::Display) -> Self {
        self.causes.push(cause.to_string());
        self.minding_full_disk()
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }.minding_full_disk()
    }

    /// Says what was being attempted; the present message becomes the nearest cause.
    pub fn context(mut self, message: impl Into<String>) -> Self {
        let cause = std::mem::replace(&mut self.message, message.into());
        self.causes.insert(0, cause);
        self
    }

    /// Any write can meet a full disk, so the way out is added here and not at each of them.
    fn minding_full_disk(mut self) -> Self {
        let is_sign = |said: &String| FULL_DISK_SIGNS.iter().any(|sign| said.contains(sign));
        if is_sign(&self.message) || self.causes.iter().any(is_sign) {
            self.hint = Some(match self.hint {
                Some(hint) if hint.contains("muster gc") => hint,
                Some(hint) => format!("{hint} {FULL_DISK_HINT}"),
                None => FULL_DISK_HINT.to_owned(),
            });
        }
        self
    }
}

impl<E: Hinted> From<E> for Problem {
    fn from(error: E) -> Self {
        let causes = std::iter::successors(error.source(), |&cause| cause.source());
        Self {
            causes: causes.map(ToString::to_string).collect(),
            hint: error.hint(),
            ..Self::new(error.to_string())
        }
        .minding_full_disk()
    }
}

/// The message and its causes on one line, without the hint.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.causes.iter().try_for_each(|cause| write!(f, ": {cause}"))
    }
}

impl Error for Problem {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_adds_one_hint_at_gc_and_nothing_else_does() {
        let failed = |code| Problem::new("Cannot").because(std::io::Error::from_raw_os_error(code));
        let (full, denied) = (failed(28), failed(13));
        assert_eq!(full.hint.as_deref(), Some(FULL_DISK_HINT));
        let advised = full.hint("Try again.").because("and more");
        assert_eq!(advised.hint, Some(format!("Try again. {FULL_DISK_HINT}")));
        assert_eq!(denied.hint, None);
    }
}
