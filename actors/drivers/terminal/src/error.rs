//! What can go wrong between a holder and those who use it.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use muster_events::Hinted;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cannot start a terminal in {}", dir.display())]
    Launch { dir: PathBuf, source: io::Error },
    #[error("Cannot run {program:?}: {reason}")]
    Program { program: String, reason: String },
    #[error("The session's terminal is gone")]
    Lost,
    #[error("The session's terminal does not answer")]
    Stuck,
    #[error("The session's terminal refused: {0}")]
    Refused(String),
    #[error("Cannot talk to the session's terminal")]
    Connection(#[source] io::Error),
    #[error("This needs a terminal, and standard input or output is not one")]
    NotATerminal,
    #[error("Cannot use this terminal")]
    Host(#[source] io::Error),
}

impl Error {
    /// There is no holder, and none will come.
    pub fn is_lost(&self) -> bool {
        matches!(self, Self::Lost)
    }

    pub(crate) fn of_connection(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound
            | ErrorKind::ConnectionRefused
            | ErrorKind::ConnectionReset
            | ErrorKind::BrokenPipe
            | ErrorKind::UnexpectedEof => Self::Lost,
            ErrorKind::WouldBlock | ErrorKind::TimedOut => Self::Stuck,
            _ => Self::Connection(error),
        }
    }
}

impl Hinted for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Launch { .. } => "Check that the disk has room and that the folder is yours.",
            Self::Program { .. } => "Check that it is installed, executable and on your PATH.",
            Self::Lost => "`muster restart SESSION` starts the session again.",
            Self::Stuck | Self::Connection(_) => {
                "Try again. If it stays so, `muster restart SESSION` replaces it."
            }
            Self::Refused(_) => "`muster read SESSION` shows its screen.",
            Self::NotATerminal => "In a script, use `muster read` and `muster keys`.",
            Self::Host(_) => "The sessions run on. Try again in a new terminal.",
        };
        Some(hint.to_owned())
    }
}
