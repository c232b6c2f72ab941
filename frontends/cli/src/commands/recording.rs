//! `recording`: all that a session printed, as asciicast.

use clap::Args;
use muster_client::{Problem, SessionId};
use muster_terminal::protocol::Request;
use muster_terminal::recording::{self, Missing};

use crate::context::{self, Context};
use crate::output;

/// Print a session's recording as asciicast v2
#[derive(Args)]
#[command(after_help = "Example:\n  muster recording s3 > s3.cast && asciinema play -i 2 s3.cast")]
pub struct Recording {
    /// A session, also a closed one, or a workspace [default: the one you are in]
    session: Option<String>,
    /// Only this run. They count from 1, and go up with each restart [default: all that are kept]
    #[arg(long, value_name = "N")]
    run: Option<u32>,
}

impl Recording {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let session: SessionId = match self.session.as_deref().map(str::parse) {
            Some(Ok(id)) => id,
            _ => context::session(&context.client.view()?, self.session.as_deref())?.id,
        };
        let refuse = |cause: &str, hint: &str| {
            Problem::new(format!("There is no recording of {session}")).because(cause).hint(hint)
        };
        let mut runs = recording::runs(&context.client.home().terminals_dir(), session);
        let kept: Vec<_> = runs.keys().map(u32::to_string).collect();
        runs.retain(|number, _| self.run.is_none_or(|wanted| wanted == *number));
        let Some(last) = runs.values().next_back().cloned() else {
            return Err(match self.run.filter(|_| !kept.is_empty()) {
                Some(run) => refuse(
                    &format!("it has no run {run}"),
                    &format!("Give --run one of: {}.", kept.join(", ")),
                ),
                None => refuse(
                    "no such session has run, or its recording has expired",
                    "`muster log --type session.spawned` lists the sessions that have run.",
                ),
            });
        };
        // Without a holder that can do this, the files are all there is.
        let _ = muster_terminal::tell(&last, &Request::SaveRecording);

        let title = format!("muster {session}");
        let mut lines = recording::asciicast(runs.into_values().collect(), title).peekable();
        if lines.peek().is_none() {
            let read = format!("`muster read {session}` prints its last screen.");
            return Err(match Missing::of(&last) {
                Missing::NotYet => refuse("it has printed nothing, or the disk is full", &read),
                Missing::Expired => refuse("it has expired", &read),
                Missing::Off => refuse(
                    "recording was off when it started",
                    "Set `terminal.record: true` in the config, for sessions that start from then on.",
                ),
            });
        }
        lines.try_for_each(|line| output::json(&line))
    }
}
