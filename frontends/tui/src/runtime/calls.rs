//! Makes each [`Call`], on the thread that keeps them in order. Slow ones get a thread of their own.

use std::path::PathBuf;
use std::time::SystemTime;

use muster_client::{Client, History, ReceiptsOf};
use muster_events::{Answer, Command, NewLayout, Problem, View};
use muster_home::Config;

use super::daemon::{News, Post};
use super::git;
use crate::Event;
use crate::effect::{Call, Job, Sequel};
use crate::flow::Draft;
use crate::flow::history::Recalled;
use crate::inbox::Answered;

/// `terminal` is the folder of the terminal that the call is about.
pub fn make(
    client: &Client,
    call: Call,
    terminal: Option<PathBuf>,
    post: &Post,
) -> Result<Event, Problem> {
    Ok(match call {
        Call::Job(job) => {
            let results: Vec<_> =
                job.commands.iter().map(|it| client.command(it.clone())).collect();
            if let ([command], [Ok(answer)]) = (&job.commands[..], &results[..])
                && has_aftermath(command)
            {
                let (client, answer) = (client.clone(), answer.clone());
                post.later(move || {
                    let aftermath = client.aftermath(&answer)?;
                    let account = aftermath
                        .account()
                        .into_iter()
                        .reduce(|first, next| format!("{first} {next}"));
                    aftermath.problem().map_or(Ok(account.map_or(Event::Tick, Event::Account)), Err)
                })?;
            } else if let (
                Job { sequel: Sequel::Show | Sequel::Child(_), draft, .. },
                [Ok(answer)],
            ) = (&job, &results[..])
            {
                let (client, answer, draft) = (client.clone(), answer.clone(), draft.clone());
                // Without that thread, the session's pane still shows how the start went.
                let _ = post.spawn(move |post| report_failed_start(&client, &answer, draft, post));
            }
            Event::Answered(job, results)
        }
        Call::Recall(session, recall) => {
            let typed = terminal.as_deref().map(muster_terminal::typed).unwrap_or_default();
            let receipts = client.receipts(ReceiptsOf::Session(session))?;
            Event::Recalled(session, Recalled { typed, receipts }, recall)
        }
        Call::Receipt(prompt) => {
            let receipt = client.receipts(ReceiptsOf::Prompt(prompt))?.pop();
            Event::Receipt(receipt.ok_or_else(|| {
                Problem::new(format!("There is no prompt {prompt}"))
                    .hint("`muster prompts` lists the receipts.")
            })?)
        }
        Call::SetupPlan(workspace) => Event::SetupPlan(Box::new(client.setup_plan(workspace)?)),
        Call::Diff(workspace) => {
            let client = client.clone();
            post.later(move || {
                let files = client
                    .compare(workspace.clone(), None)
                    .and_then(|it| Ok(git().diff(&it, &[])?));
                Ok(Event::Diff(workspace, files))
            })?
        }
        Call::Conversations(query) => {
            let (client, teller) = (client.clone(), post.clone());
            let tell = move |finding| _ = teller.send(News::Event(Event::Conversations(finding)));
            post.later(move || {
                super::conversations::answer(&client, query, &tell).map(|()| Event::Tick)
            })?
        }
        Call::Screenshot => {
            let home = client.home().clone();
            post.later(move || home.take_screenshot().map(Event::Screenshot))?
        }
        Call::Worktrees(folder) => Event::Worktrees(git().linked_worktrees(&folder)?),
        Call::Verdicts => {
            let client = client.clone();
            post.later(move || client.verdicts().map(Event::Verdicts))?
        }
        Call::Checkpoints(workspace) => {
            let (listed, now) = (client.checkpoints(&workspace)?, SystemTime::now());
            Event::Checkpoints(workspace.workspace, listed, now.into())
        }
        Call::Changes(root, workspace, listed) => post.later(move || {
            let patch = git().changes_of(&root, &listed.checkpoint)?;
            Ok(Event::Changes(workspace, listed, patch))
        })?,
        Call::Task(task) => Event::Inbox(Answered::Task(client.task(&task))),
        Call::Sync => {
            let client = client.clone();
            post.later(move || Ok(Event::Inbox(Answered::Synced(client.sync(Vec::new(), drop)))))?
        }
        Call::Browse(url) => {
            let had_browser = super::browser::open(&url);
            Event::Inbox(Answered::Browsed { url, had_browser })
        }
        Call::Ask(question) => Event::Found(question.clone(), client.ask(question)),
        Call::ToggleLayout => {
            let layout = match Config::load(client.home())?.config.ui.terminal_new_layout {
                NewLayout::Split => NewLayout::Tabs,
                NewLayout::Tabs => NewLayout::Split,
            };
            Config::save_new_layout(client.home(), layout)?;
            // This makes the daemon read the config.
            client.agents()?;
            Event::LayoutSaved(layout)
        }
    })
}

fn has_aftermath(command: &Command) -> bool {
    use Command::{Archive, Close, Park, Reap, Restore, Resume, Undo, Unpark};
    matches!(
        command,
        Close { .. }
            | Archive { .. }
            | Resume { .. }
            | Reap { .. }
            | Undo { .. }
            | Park { .. }
            | Unpark { .. }
            | Restore { .. }
    )
}

/// A session that failed keeps its first prompt, but a workspace that was not made does not.
fn report_failed_start(client: &Client, answer: &Answer, draft: Option<Draft>, post: &Post) {
    let Err(problem) = client.started(answer) else { return };
    let exists =
        |view: View| answer.workspace.as_ref().is_some_and(|id| view.workspaces.contains_key(id));
    let draft = draft.filter(|_| !client.view().is_ok_and(exists));
    post.send(News::Event(Event::Failed(problem, draft)));
}
