//! Cursor CLI, from its documentation alone: it has never been run with muster.
//!
//! Its screen is read like any unknown agent's, and a restart begins a new conversation, since
//! `--continue` could pick up that of another session.

use muster_events::Problem;
use muster_terminal::pilot::Rules;

use super::{About, Adapter, strings};
use crate::launch::Plan;

pub struct Cursor;

impl Adapter for Cursor {
    fn about(&self) -> About {
        About {
            name: Some("Cursor"),
            commands: &["cursor-agent", "agent"],
            install: Some("the installer at https://cursor.com/cli"),
            takes_prompt_in_argv: true,
            ..About::default()
        }
    }

    fn rules(&self) -> Rules {
        Rules {
            asking: strings(&[r"(?i)^\W*(run this command\?|workspace trust required)"]),
            limit: strings(&[r"^\W*(Error: )?You.ve hit your usage limit"]),
            ..Rules::default()
        }
    }

    fn prepare(&self, plan: &mut Plan) -> Result<(), Problem> {
        plan.resumes = plan.launch.session.run > 1;
        plan.operand = plan.take_first_prompt();
        Ok(())
    }
}
