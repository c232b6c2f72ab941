//! The one program behind every deployed hook: the agent's payload in, its own kind of answer out.
//!
//! A guard that fails denies. Any other hook that fails is a warning, and stops nothing. The runner
//! never answers "allow", which would skip the agent's own question to the user.

mod call;
mod external;

use std::path::Path;
use std::time::Instant;

use muster_agents::capabilities::Capabilities;
use muster_events::Problem;
use muster_events::limits::{HOOK_WAIT, JOB_INPUT_BYTES_MAX};
use muster_home::HookConfig;
use muster_home::vocabulary::{HookEvent, Verdict};
use regex_lite::Regex;
use serde_json::json;

pub use call::Call;

use crate::built_in;
use crate::dialect::Dialect;
use crate::ledger::Ledger;
use crate::plan::change;
use crate::wiring::Hook;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub code: u8,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Objection {
    pub verdict: Verdict,
    pub reason: String,
}

/// An error says why the hook could not judge.
pub(crate) type Judgement = Result<Option<Objection>, String>;

/// Runs what was deployed to `folder` for this event.
pub fn run_hooks(folder: &Path, event: HookEvent, payload: &[u8]) -> Reply {
    let ledger = match recorded(folder) {
        Ok(ledger) => ledger,
        Err(problem) => {
            let stderr = format!("muster ran no hook: {problem}. Run `muster deploy`.\n");
            return Reply { code: 1, stdout: String::new(), stderr };
        }
    };
    let call = serde_json::from_slice(payload)
        .map(|native| Call::new(event, &ledger, folder, native))
        .map_err(|error| {
            if payload.len() as u64 >= JOB_INPUT_BYTES_MAX {
                format!("the agent's payload is larger than {} MiB", JOB_INPUT_BYTES_MAX >> 20)
            } else {
                format!("the agent's payload is not JSON: {error}")
            }
        });
    let deadline = Instant::now() + HOOK_WAIT;
    let (mut warnings, mut objections) = (String::new(), Vec::new());
    for hook in ledger.hooks.iter().filter(|hook| hook.config.events.contains(&event)) {
        let judged =
            call.as_ref().map_err(Clone::clone).and_then(|it| judge(hook, it, &ledger, deadline));
        let (verdict, reason) = match judged {
            Ok(None) => continue,
            Ok(Some(Objection { verdict, reason })) => {
                match can_give(verdict, event, &ledger.agent) {
                    Ok(()) => (Some(verdict), reason),
                    // What a hook objected to does not run just because the agent cannot be told how.
                    Err(why) => (Some(Verdict::Deny), format!("failed: {why}. It said: {reason}")),
                }
            }
            Err(why) => {
                let is_guard = hook.config.verdicts.iter().any(|it| it.event() == event);
                (is_guard.then_some(Verdict::Deny), format!("failed: {why}"))
            }
        };
        let reason = format!("muster's hook {}: {reason}", hook.name);
        match verdict.filter(|verdict| verdict.event() == event) {
            Some(verdict) => objections.push(Objection { verdict, reason }),
            None => warnings += &format!("{reason}\n"),
        }
    }
    let mut reply = match objections.iter().map(|objection| objection.verdict).max() {
        None => Reply::default(),
        Some(verdict) => {
            let reasons: Vec<_> = objections.into_iter().map(|it| it.reason).collect();
            answer(Dialect::of(&ledger.agent), verdict, reasons.join("\n"))
        }
    };
    reply.stderr += &warnings;
    reply
}

fn recorded(folder: &Path) -> Result<Ledger, Problem> {
    let text = change::read(&Ledger::file(folder))?;
    Ledger::parse(
        &text
            .ok_or_else(|| Problem::new(format!("nothing is deployed to {}", folder.display())))?,
    )
}

fn judge(hook: &Hook, call: &Call, ledger: &Ledger, deadline: Instant) -> Judgement {
    if call.event.is_about_a_tool() && !concerns(&hook.config, call)? {
        return Ok(None);
    }
    match &hook.config.command {
        Some(line) => external::run(line, call, deadline),
        None => built_in::run(hook, call, ledger),
    }
}

fn concerns(hook: &HookConfig, call: &Call) -> Result<bool, String> {
    let matcher = hook.matcher.as_deref().map(whole_match).transpose()?;
    Ok(matcher.is_none_or(|it| it.is_match(call.tool_name.as_deref().unwrap_or_default()))
        && (hook.operations.is_empty()
            || call.operation.is_some_and(|it| hook.operations.contains(&it))))
}

/// A pattern from the config has to match all of a text.
pub(crate) fn whole_match(pattern: &str) -> Result<Regex, String> {
    Regex::new(&format!("^(?:{pattern})$")).map_err(|error| error.to_string())
}

fn can_give(verdict: Verdict, event: HookEvent, agent: &str) -> Result<(), String> {
    if verdict.event() != event {
        return Err(format!("nothing can be refused at {event} with {verdict}"));
    }
    Capabilities::of(agent).verdicts.get(verdict).or_why(agent, &format!("the verdict {verdict}"))
}

fn answer(dialect: Option<Dialect>, verdict: Verdict, reason: String) -> Reply {
    let mut decision = json!({"permissionDecision": verdict, "permissionDecisionReason": reason});
    let said = match (verdict, dialect) {
        (Verdict::Block, _) => json!({"decision": "block", "reason": reason}),
        (_, Some(Dialect::Copilot)) => decision,
        (Verdict::Ask, _) | (_, Some(Dialect::Codex)) => {
            decision["hookEventName"] = HookEvent::PreToolUse.familiar_name().into();
            json!({"hookSpecificOutput": decision})
        }
        (Verdict::Deny, _) => {
            return Reply { code: 2, stdout: String::new(), stderr: reason + "\n" };
        }
    };
    Reply { stdout: format!("{said}\n"), ..Reply::default() }
}
