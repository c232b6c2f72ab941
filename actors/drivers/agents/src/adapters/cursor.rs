//! Cursor CLI, from its documentation alone: it has never been run with muster.
//!
//! Its screen is read like any unknown agent's. It is asked for a conversation before it starts,
//! since `--continue` could pick up that of another session.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use muster_events::{Conversation, Problem};
use muster_home::job::Job;
use muster_terminal::FOLDER_VARIABLE;
use muster_terminal::pilot::Rules;

use super::{About, Adapter, strings};
use crate::launch::Plan;

/// Without an answer by then it starts on a conversation that muster cannot resume.
const CREATE_CHAT_WAIT: Duration = Duration::from_secs(10);

pub struct Cursor;

impl Adapter for Cursor {
    fn about(&self) -> About {
        About {
            name: Some("Cursor"),
            commands: &["cursor-agent", "agent"],
            install: Some("the installer at https://cursor.com/cli"),
            folder: Some(("CURSOR_CONFIG_DIR", ".cursor")),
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
        let known = plan.launch.session.conversation.as_ref().map(|known| known.id.clone());
        plan.resumes = known.is_some();
        if let Some(id) = known.or_else(|| own_chat(plan)) {
            plan.args.add(["--resume", &id]);
            plan.conversation = Some(Conversation { id, transcript: None });
        }
        plan.operand = plan.take_first_prompt();
        Ok(())
    }
}

/// The id is kept beside the session's terminals, so that a repeated launch gives the same one.
fn own_chat(plan: &Plan) -> Option<String> {
    let folder = Path::new(plan.env.get(FOLDER_VARIABLE)?).parent()?;
    let file = folder.join("cursor-chat");
    std::fs::read_to_string(&file).ok().or_else(|| {
        let id = create_chat(plan)?;
        muster_home::files::create_private_dir(folder).ok()?;
        muster_home::files::write_private(&file, id.as_bytes()).ok().map(|()| id)
    })
}

fn create_chat(plan: &Plan) -> Option<String> {
    let mut command = Command::new(&plan.program);
    command.arg("create-chat").current_dir(plan.launch.cwd).env_clear().envs(plan.env.iter());
    let done = Job::start(&mut command, b"").ok()?.finish(CREATE_CHAT_WAIT).ok()?;
    let id = done.stdout.split_whitespace().find(|word| uuid::Uuid::try_parse(word).is_ok());
    id.map(str::to_owned)
}
