//! The stop guard: with a goal open, a turn does not end on work that nothing has been run against.
//!
//! It objects once, so an agent that has nothing to run is not held for ever.

use std::ops::ControlFlow;

use muster_agents::capabilities::Capabilities;
use muster_events::limits::EVIDENCE_CHARS_MAX;
use muster_events::one_line;
use muster_home::vocabulary::{Operation, Verdict};

use crate::runner::{Call, Objection};

pub fn judge(call: &Call) -> Option<Objection> {
    let transcript = call.transcript_path.as_ref().filter(|_| !call.stop_hook_active)?;
    let has = Capabilities::of(&call.agent);
    let (mut goal, mut is_verified) = (None, false);
    muster_agents::read_records(transcript, 0, |record| {
        let status = &record["attachment"];
        if status["type"] == "goal_status" {
            let open = status["condition"].as_str().filter(|_| status["met"] != true);
            is_verified &= open == goal.as_deref();
            goal = open.map(str::to_owned);
        }
        let blocks = record["message"]["content"].as_array().into_iter().flatten();
        for tool in blocks.filter(|block| block["type"] == "tool_use") {
            match has.operation_of(tool["name"].as_str().unwrap_or_default()) {
                Some(Operation::RunCommand) => is_verified = true,
                Some(Operation::ModifyFile) => is_verified = false,
                Some(Operation::ReadFile) | None => {}
            }
        }
        ControlFlow::Continue(())
    });
    let goal = one_line(&goal.filter(|_| !is_verified)?, EVIDENCE_CHARS_MAX);
    let reason = format!(
        "The goal {goal:?} is open, and no command has run since it was set or a file was last \
         edited. Run what shows that it is met, or say why nothing can."
    );
    Some(Objection { verdict: Verdict::Block, reason })
}
