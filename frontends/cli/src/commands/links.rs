//! `links`: every address that a conversation saw.

use clap::Args;
use muster_client::{Problem, SessionView, View, WorkspaceState};
use muster_home::Environment;
use muster_transcripts::Library;

use crate::context::{self, Context};
use crate::output::{self, cell};

/// List the URLs that a conversation saw, newest first
#[derive(Args)]
#[command(after_help = "\
Tool output counts too. Issues and pull requests get their title and state. For a session with no \
transcript, such as a shell, the URLs come from its scrollback.

Example:
  muster links fix-login")]
pub struct Links {
    /// A session, a workspace or a conversation [default: the one here]
    target: Option<String>,
}

impl Links {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let home = context.client.home();
        let (config, view) = (context.config()?, context.view_without_starting()?);
        let library = Library::new(home, &config, &Environment::current());
        let urls = output::patiently("Reading…", || match self.session(context, &view) {
            Ok(session) => library.urls_of_session(session, || {
                Ok(muster_terminal::read(&context.client.terminal_dir(session), Some(usize::MAX))?)
            }),
            Err(no_session) => {
                let (history, here) = (library.scan(), context::current_dir()?);
                let conversation = match &self.target {
                    // A parked workspace has no session, but its conversations remain.
                    Some(target) => match view.find_workspace(target) {
                        Ok(parked) if parked.state == WorkspaceState::Parked => {
                            history.listed().find(|it| it.is_in(&parked.path))
                        }
                        _ => history.find(target).ok(),
                    },
                    None => history.listed().find(|it| it.is_in(&here)),
                };
                conversation.ok_or(no_session)?.urls()
            }
        })?;
        let links = muster_github::describe_links(home, &config, &view, urls);
        if context.json {
            return output::json(&links);
        }
        if links.is_empty() {
            return output::line("No URL has come up there.");
        }
        let rows = links.into_iter().map(|link| {
            let state = link.state.map(|state| state.name()).unwrap_or_default();
            [cell(link.url), cell(state), cell(link.title.unwrap_or_default())]
        });
        output::table(["URL", "STATE", "TITLE"], rows.collect())
    }

    fn session<'a>(&self, context: &Context, view: &'a View) -> Result<&'a SessionView, Problem> {
        let own = context.client.own_session().map(|id| id.to_string());
        context::session(view, self.target.as_deref().or(own.as_deref()))
    }
}
