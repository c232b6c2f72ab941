//! Runs a hook command of the user's, and reads its verdict.

use std::process::Command;
use std::time::Instant;

use muster_events::limits::{EVIDENCE_CHARS_MAX, HOOK_WAIT};
use muster_events::one_line;
use muster_home::job::{End, Job};
use muster_home::vocabulary::{HookEvent, Verdict};
use serde_json::Value;

use super::{Call, Judgement, Objection};

/// Exit 2 objects, as does a verdict printed as JSON, in muster's form or in Claude Code's.
pub fn run(line: &str, call: &Call, deadline: Instant) -> Judgement {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]).env("MUSTER_PROFILE", &call.profile);
    if let Some(cwd) = call.cwd.as_ref().filter(|cwd| cwd.is_dir()) {
        command.current_dir(cwd);
    }
    let input = serde_json::to_string(call).map_err(|error| error.to_string())? + "\n";
    let done = Job::start(&mut command, input.as_bytes())
        .and_then(|job| job.finish(deadline.saturating_duration_since(Instant::now())))
        .map_err(|error| error.to_string())?;
    let complaint = one_line(&done.stderr, EVIDENCE_CHARS_MAX);
    match done.status.code() {
        _ if done.end != End::Exited => {
            Err(format!("it did not finish in time: an event's hooks have {HOOK_WAIT:?} together"))
        }
        Some(0) => printed(done.stdout.trim(), call.event),
        Some(2) => Ok(Some(Objection {
            verdict: refusal(call.event),
            reason: done.stderr.trim().to_owned(),
        })),
        _ => Err(format!("it ended with {}: {complaint}", done.status)),
    }
}

fn printed(stdout: &str, event: HookEvent) -> Judgement {
    if !stdout.starts_with('{') {
        return Ok(None);
    }
    let said: Value =
        serde_json::from_str(stdout).map_err(|it| format!("it printed bad JSON: {it}"))?;
    let find = |keys: &[&str]| {
        let places = [&said["hookSpecificOutput"], &said];
        places.iter().find_map(|place| keys.iter().find_map(|key| place[key].as_str()))
    };
    let verdict = match find(&["verdict", "permissionDecision", "decision"]) {
        None | Some("allow" | "approve") => return Ok(None),
        Some("block") => refusal(event),
        Some(word) => Verdict::named(word).ok_or_else(|| format!("{word:?} is not a verdict"))?,
    };
    let reason = find(&["reason", "permissionDecisionReason"]).unwrap_or_default().to_owned();
    Ok(Some(Objection { verdict, reason }))
}

fn refusal(event: HookEvent) -> Verdict {
    if event == HookEvent::SessionStop { Verdict::Block } else { Verdict::Deny }
}
