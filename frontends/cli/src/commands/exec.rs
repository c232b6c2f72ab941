//! `exec`: one headless turn, and one JSON object about it however it ends.

use std::time::{Duration, Instant};

use clap::Args;
use muster_agents::standalone::{Answer, Standalone};
use muster_client::{Problem, ProblemKind};
use muster_events::limits::{EVIDENCE_CHARS_MAX, EXEC_WAIT, JOB_INPUT_BYTES_MAX};
use muster_events::{Tokens, one_line};
use muster_home::job::{End, Finished, Job};
use muster_home::{Config, Prices};
use muster_transcripts::Root;
use serde::Serialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::run::{LaunchFlags, cannot_start};
use crate::context::Context;
use crate::{input, output};

/// Run one turn of Claude Code or Codex without a terminal, and print the result as JSON
#[derive(Args)]
#[command(after_help = "\
The prompt is read from standard input.

Examples:
  echo 'Summarise the last commit' | muster exec | jq -r .output
  muster exec --profile work --bypass activate --timeout 30m < task.md")]
pub struct Exec {
    /// End the agent and its process group after this long [default: 10m]
    #[arg(long, value_name = "SECS", value_parser = input::timeout)]
    timeout: Option<Duration>,
    #[command(flatten)]
    flags: LaunchFlags,
}

/// What is not known is null.
#[derive(Default, Serialize)]
struct Envelope {
    success: bool,
    dry_run: bool,
    output: Option<String>,
    error: Option<Failure>,
    exit_code: Option<i32>,
    duration_ms: Option<u128>,
    conversation: Option<String>,
    turns: Option<u64>,
    tokens: Option<Tokens>,
    output_tokens: Option<u64>,
    cost_usd: Option<f64>,
    /// `agent` or `transcript`.
    cost_source: Option<&'static str>,
    launch: Option<Standalone>,
}

#[derive(Serialize)]
struct Failure {
    kind: &'static str,
    message: String,
}

impl Exec {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let prompt = if self.flags.dry_run { String::new() } else { prompt()? };
        let mut envelope = Envelope { dry_run: self.flags.dry_run, ..Envelope::default() };
        let outcome = self
            .turn(context, &prompt, &mut envelope)
            .unwrap_or_else(|it| Some(("failed_to_start", it)));
        envelope.success = outcome.is_none();
        envelope.error =
            outcome.as_ref().map(|(kind, it)| Failure { kind, message: it.to_string() });
        output::json(&envelope)?;
        outcome.map_or(Ok(()), |(_, problem)| Err(problem))
    }

    fn turn(
        &self,
        context: &Context,
        prompt: &str,
        envelope: &mut Envelope,
    ) -> Result<Option<(&'static str, Problem)>, Problem> {
        let config = context.config()?;
        let launch = self.flags.launch(context, &config, true)?;
        envelope.launch = Some(launch.clone());
        if self.flags.dry_run {
            return Ok(None);
        }
        let (wait, start) = (self.timeout.unwrap_or(EXEC_WAIT), Instant::now());
        let done = output::patiently(&format!("Waiting for {}…", launch.agent), || {
            attend(&launch, prompt, wait)
        });
        let done = done.map_err(|error| cannot_start(&launch, &error))?;
        envelope.duration_ms = Some(start.elapsed().as_millis());
        let answer = launch.answer(&done.stdout);
        let failure = failure(&launch.agent, &done, &answer, wait);

        (envelope.tokens, envelope.cost_usd) = (answer.tokens, answer.cost_usd);
        envelope.cost_source = answer.cost_usd.map(|_| "agent");
        // Codex gives no cost, and an agent that was ended gives nothing at all.
        if answer.cost_usd.is_none()
            && let Some(spend) = spent(&launch, &answer, &config)
        {
            (envelope.tokens, envelope.cost_usd) =
                (answer.tokens.or(Some(spend.tokens)), spend.cost_usd);
            envelope.cost_source = spend.cost_usd.map(|_| "transcript");
        }
        envelope.output_tokens = envelope.tokens.map(|tokens| tokens.output);
        (envelope.exit_code, envelope.turns) = (done.status.code(), answer.turns);
        (envelope.output, envelope.conversation) = (answer.output, answer.conversation);
        Ok(failure)
    }
}

fn prompt() -> Result<String, Problem> {
    let prompt = input::text_from(
        None,
        "prompt",
        JOB_INPUT_BYTES_MAX as usize,
        "Name a file for the agent to read.",
    );
    let prompt = prompt.map_err(|problem| problem.of_kind(ProblemKind::Usage))?;
    match prompt.trim().is_empty() {
        true => {
            Err(Problem::usage("The prompt is empty")
                .hint("Pipe one in: echo 'hello' | muster exec"))
        }
        false => Ok(prompt),
    }
}

/// The agent is in a group of its own, which a signal to muster would otherwise leave running.
fn attend(launch: &Standalone, prompt: &str, wait: Duration) -> std::io::Result<Finished> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    let job = Job::start(&mut launch.command(), prompt.as_bytes())?;
    let interrupt = job.interrupter();
    std::thread::spawn(move || signals.forever().next().map(|_| interrupt()));
    job.finish(wait)
}

fn spent(
    launch: &Standalone,
    answer: &Answer,
    config: &Config,
) -> Option<muster_transcripts::Spend> {
    let (folder, id) = (launch.config_dir.as_ref()?, answer.conversation.as_ref()?);
    let transcript = muster_agents::profile::transcript(&launch.agent, folder, id)?;
    Root::new(&launch.agent, None, folder)?.spend_in(&transcript, &Prices::new(config))
}

fn failure(
    agent: &str,
    done: &Finished,
    answer: &Answer,
    wait: Duration,
) -> Option<(&'static str, Problem)> {
    Some(match done.end {
        End::TimedOut => (
            "timed_out",
            Problem::new(format!("{agent} did not finish within {wait:?}"))
                .of_kind(ProblemKind::TimedOut)
                .hint("Allow more with --timeout."),
        ),
        End::Interrupted => ("interrupted", Problem::new(format!("{agent} was interrupted"))),
        End::Exited if done.status.success() && answer.is_complete => return None,
        End::Exited => {
            let last_words = done.stderr.lines().rfind(|line| !line.trim().is_empty());
            let silence = format!("it ended with {}, and printed no result", done.status);
            let cause = answer.error.as_deref().or(last_words).unwrap_or(&silence);
            let problem = Problem::new(format!("{agent} failed"))
                .because(one_line(cause, EVIDENCE_CHARS_MAX));
            ("agent_failed", problem.hint("`muster doctor` checks its installation and login."))
        }
    })
}
