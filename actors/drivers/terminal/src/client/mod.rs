//! Asks a holder one thing at a time, or reads what it left behind. Every wait is bounded.

mod expendable;
mod forget;
mod launch;
mod stopping;
mod viewer;

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use muster_events::Timestamp;
use muster_home::{lines, socket};
use serde::{Deserialize, Serialize};

pub use expendable::{Expendable, expendable};
pub use forget::Trace;
#[cfg(test)]
pub(crate) use launch::launch_with;
pub use launch::{Launched, launch};
pub use stopping::{end_leftovers, stop_leftovers, stop_or_kill, wake};
pub use viewer::{Pumped, Scrollback, Viewer, ViewerEvent};

use crate::input::{Input, Key};
use crate::protocol::{Capture, Reply, Request};
use crate::screen::{Screen, text_of};
use crate::{Error, Result, folder, history};

const ANSWER_WAIT: Duration = Duration::from_secs(10);
/// An agent waits for its hooks. A holder that is this late still reads the request afterwards.
const HOOK_ANSWER_WAIT: Duration = Duration::from_secs(2);
const KEY_PAUSE: Duration = Duration::from_millis(150);
/// Room for the largest screen with a different style in every cell.
const ANSWER_BYTES_MAX: usize = 256 << 20;

/// What a person has typed to a session's agent, over all its runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Typed {
    /// Empty where there is none.
    pub draft: String,
    /// Oldest first.
    pub submitted: Vec<(Timestamp, String)>,
}

pub fn connect(dir: &Path) -> io::Result<UnixStream> {
    socket::connect(&dir.join(folder::SOCKET))
}

/// Whether a holder is there, although its child may have exited. In doubt it is.
pub fn is_alive(dir: &Path) -> bool {
    connect(dir).map_or_else(|error| !Error::of_connection(error).is_lost(), |_| true)
}

/// Returns once the holder has taken the request, so that requests keep their order.
pub fn tell(dir: &Path, request: &Request) -> Result<()> {
    ask(dir, request).map(drop)
}

/// Returns once the holder has taken them all. It pauses after Esc and before Enter, or the program
/// could read the one as Alt and the other as part of a paste.
pub fn press(dir: &Path, inputs: &[Input]) -> Result<()> {
    let run_together =
        |first: &Input, second: &Input| *first != Key::ESC.into() && *second != Key::ENTER.into();
    for (index, burst) in inputs.chunk_by(run_together).enumerate() {
        if index > 0 {
            std::thread::sleep(KEY_PAUSE);
        }
        tell(dir, &Request::Press(burst.to_vec()))?;
    }
    Ok(())
}

/// The screen row by row, or the last `lines` lines of scrollback and screen with wrapped rows
/// joined. There is no line feed at the end.
pub fn read(dir: &Path, lines: Option<usize>) -> Result<String> {
    let Capture { scrollback, screen } = capture(dir, lines.is_some())?;
    let Some(wanted) = lines else { return Ok(screen.text()) };
    let mut rows = history::unpack(&scrollback);
    rows.extend(screen.rows);
    let lines = text_of(&rows);
    Ok(lines[lines.len().saturating_sub(wanted)..].join("\n"))
}

pub fn screen_now(dir: &Path) -> Result<Screen> {
    Ok(capture(dir, false)?.screen)
}

pub fn typed(dir: &Path) -> Typed {
    // Without a holder, the file is already all there is.
    let _ = tell(dir, &Request::SaveTyping);
    folder::load(&folder::typed_path(dir)).unwrap_or_default()
}

fn capture(dir: &Path, scrollback: bool) -> Result<Capture> {
    match ask(dir, &Request::Capture { scrollback }) {
        Ok(Reply::Capture(capture)) => Ok(capture),
        Ok(_) => Err(Error::Connection(io::Error::other("it answered with something else"))),
        Err(Error::Lost) => folder::final_capture(dir).ok_or(Error::Lost),
        Err(error) => Err(error),
    }
}

fn ask(dir: &Path, request: &Request) -> Result<Reply> {
    let is_hook = matches!(request, Request::Hook(_) | Request::Report(_));
    let wait = Some(if is_hook { HOOK_ANSWER_WAIT } else { ANSWER_WAIT });
    let exchange = || -> io::Result<Reply> {
        let mut stream = connect(dir)?;
        stream.set_read_timeout(wait)?;
        stream.set_write_timeout(wait)?;
        lines::write(&mut stream, request)?;
        let mut line = Vec::new();
        BufReader::new(stream.take(ANSWER_BYTES_MAX as u64)).read_until(b'\n', &mut line)?;
        if line.is_empty() {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        Ok(serde_json::from_slice(&line)?)
    };
    match exchange().map_err(Error::of_connection)? {
        Reply::Refused(reason) => Err(Error::Refused(reason)),
        reply => Ok(reply),
    }
}
