//! The two ways to carry on a conversation: its agent's own command, or a session of muster's.

use std::path::Path;

use muster_events::{Command, NewWorkspace, Place, Problem, Purpose, Run, Start, Timestamp, age};
use muster_home::BUILT_IN_AGENTS;

use crate::tidy::claim;
use crate::{Activity, Conversation};

impl Conversation {
    /// `None` where the agent has no such command, or the id would be taken for an option.
    pub(crate) fn resume_command(&self) -> Option<Vec<String>> {
        let words = self.root.provider.about().resume;
        let is_possible = !words.is_empty() && !self.id.starts_with('-');
        is_possible.then(|| words.iter().map(|word| word.replace("{}", &self.id)).collect())
    }

    /// The command, and the folder to run it in. `elsewhere` stands in for one that is gone.
    pub fn way_back<'a>(
        &'a self,
        elsewhere: Option<&'a Path>,
    ) -> Result<(Vec<String>, &'a Path), Problem> {
        let argv = self.resume_command().ok_or_else(|| {
            Problem::new(format!(
                "muster knows no way to resume this {} conversation",
                self.root.agent
            ))
            .hint(format!("Read it with `muster history show {}`.", self.id))
        })?;
        let folder =
            self.cwd.as_deref().filter(|cwd| cwd.is_dir()).or(elsewhere).ok_or_else(|| {
                Problem::new("The conversation's folder is gone, or not known").hint(format!(
                    "If it was a workspace, resume that. Otherwise go to a folder and run `muster \
                 history resume --as-session {}`.",
                    self.id
                ))
            })?;
        Ok((argv, folder))
    }

    /// Why an agent may still be carrying it on.
    pub fn sign_of_use(&self, now: Timestamp) -> Option<String> {
        let open = claim::open_files().unwrap_or_default();
        match claim::take(self, Some(&open)) {
            Err(reason) => Some(reason.to_owned()),
            Ok(_) if self.activity(now) == Activity::Idle => None,
            Ok(_) => Some(format!("it was written to {} ago", age(now.since(self.updated)))),
        }
    }

    /// What starts a session on it, in a workspace that is its folder.
    pub fn as_session(&self, elsewhere: Option<&Path>) -> Result<Command, Problem> {
        let (argv, folder) = self.way_back(elsewhere)?;
        let run = match BUILT_IN_AGENTS.contains(&self.root.agent.as_str()) {
            true => Run::Resume {
                agent: self.root.agent.clone(),
                profile: self.root.profile.clone(),
                conversation: muster_events::Conversation {
                    id: self.id.clone(),
                    transcript: self.files.last().filter(|path| is_jsonl(path)).cloned(),
                },
            },
            false => Run::Command { argv },
        };
        Ok(Command::NewWorkspace(NewWorkspace {
            name: None,
            place: Place::Here { folder: folder.to_owned() },
            purpose: Purpose::Work,
            start: Some(Start { run, prompt: None }),
        }))
    }
}

fn is_jsonl(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}
