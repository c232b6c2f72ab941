//! `web`: the page and the HTTP API.

use std::path::{Path, PathBuf};

use clap::Args;
use muster_client::Problem;
use serde_json::json;

use crate::context::Context;
use crate::{Parts, output};

const TOKEN_CHARS_MIN: usize = 16;

/// Serve the fleet to a browser, and its HTTP API, on this machine only
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster web                               Prints a link to open
  ssh -L 7420:localhost:7420 HOST          Then that link works where you ran this
  muster web --token-file ~/.muster-token  The link outlasts a restart

Whoever has the token can run any command as you. Ctrl-C ends the server, and no session.")]
pub struct Web {
    /// 0 is any free one [default: 7420, or any free one if that is taken]
    #[arg(long)]
    port: Option<u16>,
    /// Take the token from this file, or save a new one there [default: a new token each time]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Print the API's OpenAPI document, and serve nothing
    #[arg(long, conflicts_with_all = ["port", "token_file"])]
    openapi: bool,
}

impl Web {
    pub fn run(self, context: &Context, parts: &Parts) -> Result<(), Problem> {
        if self.openapi {
            return output::write(&format!("{:#}", (parts.web_openapi)()));
        }
        let file = self.token_file.as_deref();
        let kept = file.map(read_token).transpose()?.flatten();
        let unwritten = file.filter(|_| kept.is_none());
        (parts.web)(context.client.clone(), self.port, kept, &|url, token| {
            if let Some(file) = unwritten {
                muster_home::files::write_private(file, format!("{token}\n").as_bytes())
                    .map_err(|error| unusable(file, error))?;
            }
            // A browser sends no fragment to any server, and the page takes it out of sight.
            let link = format!("{url}/#token={token}");
            context.print(&json!({"url": url, "token": token, "link": link}), || link.clone())?;
            if !context.json {
                output::aside("Open that link, and keep it to yourself. Ctrl-C stops serving it.");
            }
            Ok(())
        })
    }
}

fn read_token(file: &Path) -> Result<Option<String>, Problem> {
    let text = match std::fs::read_to_string(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|error| unusable(file, error))?,
    };
    let token = text.trim_start_matches('\u{feff}').trim();
    let is_plain = token.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if !is_plain || token.len() < TOKEN_CHARS_MIN {
        let rule = format!("a token is {TOKEN_CHARS_MIN} or more letters, digits, `-` and `_`");
        return Err(unusable(file, rule));
    }
    Ok(Some(token.to_owned()))
}

fn unusable(file: &Path, cause: impl std::fmt::Display) -> Problem {
    Problem::new(format!("Cannot use {} for the token", file.display()))
        .because(cause)
        .hint("Name a new file in a folder that exists, and muster saves a token there.")
}
