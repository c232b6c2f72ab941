//! `send`: queue one prompt for each target, and follow its receipt.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use muster_client::{
    Command, HoldReason, Problem, ProblemKind, PromptId, PromptKind, PromptStatus, Receipt,
    ReceiptsOf, SessionId, SessionView, View, Watch,
};
use muster_home::Snippets;
use serde::Serialize;

use super::prompts::describe;
use crate::context::{self, Context};
use crate::{input, output};

/// Without `--wait`, how long to wait for a first word on whether a prompt is going or held.
const FIRST_WORD_MAX: Duration = Duration::from_secs(2);

/// Send a prompt to one or many sessions; it is held until each is ready
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster send fix-login --text \"now add a test\" --wait answered
  git diff | muster send review
  muster send api web s7 --snippet audit
  muster send fix-login --command --text /compact")]
pub struct Send {
    /// Sessions, or workspaces with one agent [default: the one that this folder is in]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// The prompt [default: standard input]
    #[arg(long, group = "words", value_name = "TEXT", allow_hyphen_values = true)]
    text: Option<String>,
    /// Read the prompt from a file
    #[arg(long, group = "words", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Send a snippet, as `muster snippets` lists them
    #[arg(long, group = "words", value_name = "KEY")]
    snippet: Option<String>,
    /// Repeating a key sends nothing twice, and gives the first receipt
    #[arg(long, value_name = "KEY")]
    id: Option<String>,
    /// Send a slash command. Without this, a leading slash stays text
    #[arg(long)]
    command: bool,
    #[command(flatten)]
    patience: Patience,
}

#[derive(Args)]
pub struct Patience {
    /// Return only once the agent has taken the prompt, or answered it
    #[arg(long, value_name = "STAGE")]
    wait: Option<Goal>,
    /// Stop waiting after this long, with exit code 124. The prompt stays queued
    #[arg(long, value_name = "SECS", requires = "wait", value_parser = input::timeout)]
    timeout: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Goal {
    Submitted,
    Answered,
}

/// What became of the prompt for one target.
pub struct Sent {
    pub target: String,
    pub queued: Result<(SessionId, PromptId), Problem>,
}

#[derive(Serialize)]
struct Row<'a> {
    target: &'a str,
    session: Option<SessionId>,
    prompt: Option<PromptId>,
    status: PromptStatus,
    reason: Option<String>,
}

impl Send {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let typed = match (&self.text, &self.snippet) {
            (None, None) => Some(input::prompt_from(self.file.as_deref())?),
            (text, _) => text.clone(),
        };
        let mut watch = context.client.watch()?;
        let view = watch.view();
        let targets = match self.targets.as_slice() {
            [] => vec![context::workspace(view, None)?.workspace.to_string()],
            named => named.to_vec(),
        };
        // Two names for one session still mean one prompt.
        let mut queued = BTreeMap::new();
        let send = |target: String| {
            let queued = view.find_session(&target).and_then(|session| {
                let queue = || self.queue(context, view, session, typed.as_deref());
                queued.entry(session.id).or_insert_with(queue).clone()
            });
            Sent { target, queued }
        };
        let sent: Vec<_> = targets.into_iter().map(send).collect();
        self.patience.report(context, &mut watch, &sent)
    }

    fn queue(
        &self,
        context: &Context,
        view: &View,
        session: &SessionView,
        typed: Option<&str>,
    ) -> Result<(SessionId, PromptId), Problem> {
        let text = match typed {
            Some(text) => text.into(),
            None => {
                let project = view.workspaces.get(&session.workspace).map(|w| w.path.as_path());
                let snippets = Snippets::load(context.client.home(), project);
                snippets.problems().iter().for_each(output::warning);
                snippets.get(self.snippet.as_deref().unwrap_or_default())?.prompt().into()
            }
        };
        let kind = if self.command { PromptKind::Command } else { PromptKind::Own };
        let command =
            Command::Send { session: session.id, text, kind, snippet: self.snippet.clone() };
        let answer =
            context.command(command, &format!("send/{}", session.id), self.id.as_deref())?;
        queued_by(&answer)
    }
}

pub fn queued_by(answer: &muster_client::Answer) -> Result<(SessionId, PromptId), Problem> {
    answer.session.zip(answer.prompt).ok_or_else(|| Problem::new("No prompt was queued"))
}

impl Patience {
    /// Waits as asked, prints each target's receipt, and fails if any fell short.
    pub fn report(
        &self,
        context: &Context,
        watch: &mut Watch,
        sent: &[Sent],
    ) -> Result<(), Problem> {
        let deadline =
            input::deadline(if self.wait.is_some() { self.timeout } else { Some(FIRST_WORD_MAX) });
        let follow = |sent: &Sent| self.follow(context, watch, sent.queued.clone()?, deadline);
        let receipts: Vec<_> = sent.iter().map(follow).collect();

        let rows = sent.iter().zip(&receipts).map(|(Sent { target, queued }, receipt)| {
            let (session, prompt) = queued.as_ref().ok().copied().unzip();
            let (status, reason) = match receipt {
                Ok(receipt) => (receipt.status, receipt.reason.clone()),
                // It is in the log, whatever kept its receipt from being read.
                Err(problem) if queued.is_ok() => (PromptStatus::Queued, Some(problem.to_string())),
                Err(problem) => (PromptStatus::Failed, Some(problem.to_string())),
            };
            Row { target, session, prompt, status, reason }
        });
        if context.json {
            output::json(&rows.collect::<Vec<_>>())?;
        } else {
            for (Sent { target, .. }, receipt) in sent.iter().zip(&receipts) {
                if let Ok(receipt) = receipt {
                    output::line(&format!("{target}: {} {}", receipt.prompt, describe(receipt)))?;
                }
            }
        }

        let mut problems: Vec<_> =
            receipts.into_iter().filter_map(|r| self.judge(r).err()).collect();
        // A failure decides the exit code, rather than a timeout.
        problems.sort_by_key(|problem| problem.kind != ProblemKind::TimedOut);
        output::problems(problems)
    }

    fn follow(
        &self,
        context: &Context,
        watch: &mut Watch,
        (session, prompt): (SessionId, PromptId),
        deadline: Option<Instant>,
    ) -> Result<Receipt, Problem> {
        let mut latest = None;
        watch.until(deadline, |view| {
            let mut shown =
                view.sessions.get(&session).into_iter().flat_map(|session| &session.prompts);
            let receipt = match shown.find(|receipt| receipt.prompt == prompt) {
                Some(receipt) => Some(receipt.clone()),
                None => context.client.receipts(ReceiptsOf::Prompt(prompt))?.pop(),
            };
            if let Some(receipt) = receipt.as_ref().filter(|_| self.wait.is_some()) {
                output::progress(&format!("{prompt} {}", describe(receipt)));
            }
            latest = receipt;
            Ok(latest.as_ref().is_some_and(|receipt| self.is_over(receipt)).then_some(()))
        })?;
        output::progress("");
        latest.ok_or_else(|| Problem::new(format!("The log has no prompt {prompt}")))
    }

    fn is_over(&self, receipt: &Receipt) -> bool {
        match self.wait {
            None => receipt.status != PromptStatus::Queued,
            Some(goal) => {
                goal.is_reached(receipt)
                    || receipt.finished
                    || receipt.hold == Some(HoldReason::Down)
            }
        }
    }

    fn judge(&self, receipt: Result<Receipt, Problem>) -> Result<(), Problem> {
        let receipt = receipt?;
        let (prompt, session) = (receipt.prompt, receipt.session);
        let stage = match self.wait {
            None if !matches!(receipt.status, PromptStatus::Failed | PromptStatus::Cancelled) => {
                return Ok(());
            }
            Some(goal) if goal.is_reached(&receipt) => return Ok(()),
            None => "sent",
            Some(Goal::Submitted) => "confirmed as submitted",
            Some(Goal::Answered) => "answered",
        };
        if receipt.status == PromptStatus::Submitted && receipt.finished && receipt.reason.is_none()
        {
            return Err(Problem::new(format!("Cannot wait for an answer to prompt {prompt}"))
                .because(format!("{session} has taken it, but does not tell when it has answered"))
                .hint(format!(
                    "Use --wait submitted, then `muster wait {session} --until idle`."
                )));
        }
        let problem = match self.is_over(&receipt) {
            true => Problem::new(format!("Prompt {prompt} was not {stage}")).hint(format!(
                "`muster read {session}` shows the screen, and `muster prompts {session}` the text."
            )),
            false => Problem::new(format!("Prompt {prompt} has not been {stage} in time"))
                .of_kind(ProblemKind::TimedOut)
                .hint(format!("It is still on its way; `muster prompts {session}` follows it.")),
        };
        Err(problem.because(format!("it is {}", describe(&receipt))))
    }
}

impl Goal {
    fn is_reached(self, receipt: &Receipt) -> bool {
        // A slash command has no answer beyond being taken.
        let is_enough = self == Self::Submitted || receipt.kind == PromptKind::Command;
        receipt.status == PromptStatus::Answered
            || (receipt.status == PromptStatus::Submitted && is_enough)
    }
}
