//! The hooks that come with muster: what each needs, and what it does.

mod commands;
mod goal;
mod shell;
mod state;

use muster_home::vocabulary::{HookEvent, Operation, Signal, Verdict};
use muster_home::{COMMAND_GUARD, HookConfig, REPORT_STATE};

use crate::ledger::Ledger;
use crate::runner::{Call, Judgement};
use crate::wiring::Hook;

/// Adds a built-in hook's needs to what the config says about it.
pub fn declare(name: &str, adjusted: HookConfig) -> HookConfig {
    match name {
        REPORT_STATE => HookConfig { events: state::events(), ..adjusted },
        COMMAND_GUARD => HookConfig {
            events: vec![HookEvent::PreToolUse],
            operations: vec![Operation::RunCommand],
            verdicts: vec![Verdict::Deny],
            ..adjusted
        },
        _ => HookConfig {
            events: vec![HookEvent::SessionStop],
            signals: vec![Signal::GoalStatus, Signal::ToolCalls],
            verdicts: vec![Verdict::Block],
            ..adjusted
        },
    }
}

pub fn run(hook: &Hook, call: &Call, ledger: &Ledger) -> Judgement {
    match hook.name.as_str() {
        REPORT_STATE => state::report(call, ledger).map(|()| None),
        COMMAND_GUARD => {
            let line = call.command.as_deref().ok_or("the payload names no command")?;
            commands::judge(line, &hook.config.allow)
        }
        _ => Ok(goal::judge(call)),
    }
}
