//! The detached process that sets the demo up, and strikes it once its visitor has gone.
//!
//! It learns of that when their socket closes, so a visitor that is killed leaves nothing behind
//! either. It does one thing at a time, so no set-up is under way when it strikes.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use muster_client::Problem;
use muster_home::lines;
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::fleet;
use crate::github::FakeGithub;
use crate::stage::Stage;

/// What the keeper tells its visitor, one a line.
#[derive(Serialize, Deserialize)]
pub(crate) enum News {
    Progress(String),
    /// With the folder of the workspace to show first.
    Ready(PathBuf),
    Failed(Problem),
}

/// `muster demo-keeper ROOT BINARY PATH`, in the demo's environment. `PATH` is the user's.
pub fn main(args: Vec<std::ffi::OsString>) -> ExitCode {
    let [root, binary, user_path] = &args[..] else { return ExitCode::from(2) };
    let stage = Stage { root: root.into(), binary: binary.into() };
    // A signal to every muster process ends the visitor too, and then there is work to do here.
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        let _ = signal_hook::flag::register(signal, Arc::default());
    }
    if let Err(problem) = stage.create() {
        let _ = tell(&News::Failed(problem));
        return ExitCode::SUCCESS;
    }
    let progress = |text: &str| tell(&News::Progress(text.to_owned()));
    let github = FakeGithub::start()
        .map_err(|error| Problem::new("The demo cannot listen on loopback").because(error));
    let set_up = github.as_ref().map_err(Problem::clone).and_then(|github| {
        stage.furnish(&user_path.to_string_lossy(), github)?;
        fleet::assemble(&stage, github, &progress)
    });
    if tell(&set_up.map_or_else(News::Failed, News::Ready)).is_ok() {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
    }
    if stage.strike().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn tell(news: &News) -> Result<(), Problem> {
    lines::write(&mut io::stdout(), news)
        .map_err(|error| Problem::new("The demo was interrupted").because(error))
}
