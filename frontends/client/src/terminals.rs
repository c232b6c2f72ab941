//! A session's terminal, for a frontend that shows it without giving it a size.

use muster_events::{Problem, SessionView, Timestamp};
pub use muster_terminal::Viewer;
use muster_terminal::input::Input;
pub use muster_terminal::input::Key;
use muster_terminal::recording::Playback;
pub use muster_terminal::screen::{Color, Rgb, Run, Screen, Underline};

use crate::Client;

impl Client {
    /// The screen and its changes. The terminal keeps the size that it has.
    pub fn look(&self, session: &SessionView) -> Result<Viewer, Problem> {
        Ok(Viewer::look(&self.terminal_dir(session))?)
    }

    /// The screen now, or the last one of a session that has ended.
    pub fn screen(&self, session: &SessionView) -> Result<Screen, Problem> {
        Ok(muster_terminal::screen_now(&self.terminal_dir(session))?)
    }

    /// From the recording. `session` is as the View of that moment has it.
    pub fn screen_at(&self, session: &SessionView, at: Timestamp) -> Result<Screen, Problem> {
        let dir = self.terminal_dir(session);
        // Without a holder, the files are already all there is.
        let _ = muster_terminal::tell(&dir, &muster_terminal::protocol::Request::SaveRecording);
        Playback::new(&dir).screen_of(session, at).map_err(Problem::new)
    }

    /// Presses keys as a person would, with no receipt.
    pub fn press(&self, session: &SessionView, keys: &[Key]) -> Result<(), Problem> {
        let inputs: Vec<_> = keys.iter().copied().map(Input::Key).collect();
        Ok(muster_terminal::press(&self.terminal_dir(session), &inputs)?)
    }
}
