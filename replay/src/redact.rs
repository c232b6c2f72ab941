//! Takes out of a log whatever says what its user works on, and leaves what the rules need.
//!
//! Every event and every field is named in these modules, so that a new one does not compile until
//! someone has decided whether it is private. An event that `records` hands on to `tasks` or `work`
//! also needs an arm there, which the compiler does not check. Names become pseudonyms, numbered as
//! they first appear. Times, ids, pids, and the names of agents and models stay.
//!
//! This file has the pseudonyms, and the values that both records and State hold.

mod records;
mod state;
mod tasks;
mod work;

use std::collections::HashMap;
use std::path::PathBuf;

use muster_events::bus::{Blocked, NoteScope};
use muster_events::{
    Activity, Checkpoint, Conversation, Limit, Outside, PastAgent, Problem, Program, Settings,
    Site, WorkspaceId,
};

const REDACTED: &str = "[redacted]";

#[derive(Default)]
pub struct Redactor {
    /// By kind, and then by real name.
    pseudonyms: HashMap<&'static str, HashMap<String, usize>>,
    batches: u64,
}

impl Redactor {
    fn blocked(&mut self, on: &mut Blocked) {
        match on {
            Blocked::Task(id) => self.task_id(id),
            Blocked::Workspace(id) => self.workspace_id(id),
        }
    }

    fn scope(&mut self, scope: &mut NoteScope) {
        match scope {
            NoteScope::Workspace(id) => self.workspace_id(id),
            NoteScope::Global | NoteScope::Session(_) => {}
        }
    }

    fn site(&mut self, Site { path, branch, base, base_branch, kind: _ }: &mut Site) {
        self.path(path);
        self.names("branch", branch);
        self.names("commit", base);
        self.names("branch", base_branch);
    }

    fn past_agent(&mut self, agent: &mut PastAgent) {
        let PastAgent { program: its_program, conversation, model: _, effort: _ } = agent;
        program(its_program);
        conversation.iter_mut().for_each(|it| self.conversation(it));
    }

    fn checkpoint(&mut self, Checkpoint { commit, tree, previous, number: _ }: &mut Checkpoint) {
        self.names("commit", [commit, tree].into_iter().chain(previous));
    }

    fn conflicts(&mut self, conflicts: &mut [muster_events::Conflict]) {
        for muster_events::Conflict { with, files, more: _ } in conflicts {
            self.names("file", files);
            match with {
                muster_events::Rival::Base(branch) => self.names("branch", [branch]),
                muster_events::Rival::Workspace(id) => self.workspace_id(id),
            }
        }
    }

    fn readiness(&mut self, readiness: &mut muster_events::Readiness) {
        let muster_events::Readiness { unapproved, warnings, ports: _ } = readiness;
        self.names("digest", unapproved);
        warnings.iter_mut().for_each(words);
    }

    fn outside(&mut self, outside: &mut Outside) {
        let Outside { conversation, cwd, agent: _, profile: _, state: _, since: _ } = outside;
        self.names("conversation", [conversation]);
        self.paths(cwd);
    }

    fn conversation(&mut self, Conversation { id, transcript }: &mut Conversation) {
        *id = self.pseudonym("conversation", id);
        self.paths(transcript);
    }

    fn workspace_id(&mut self, id: &mut WorkspaceId) {
        let mut repository = id.repository().to_owned();
        self.repository(&mut repository);
        *id = WorkspaceId::new(&repository, &self.pseudonym("workspace", id.as_str()));
    }

    fn repository(&mut self, name: &mut String) {
        if name != WorkspaceId::SCRATCH {
            *name = self.pseudonym("repository", name);
        }
    }

    fn path(&mut self, path: &mut PathBuf) {
        *path = format!("/redacted/{}", self.pseudonym("path", &path.to_string_lossy())).into();
    }

    fn paths(&mut self, path: &mut Option<PathBuf>) {
        path.iter_mut().for_each(|path| self.path(path));
    }

    fn names<'a>(&mut self, kind: &'static str, names: impl IntoIterator<Item = &'a mut String>) {
        names.into_iter().for_each(|name| *name = self.pseudonym(kind, name));
    }

    fn pseudonym(&mut self, kind: &'static str, name: &str) -> String {
        let known = self.pseudonyms.entry(kind).or_default();
        let next = known.len() + 1;
        format!("{kind}-{}", known.entry(name.to_owned()).or_insert(next))
    }
}

fn words(text: &mut String) {
    if !text.is_empty() {
        REDACTED.clone_into(text);
    }
}

fn settings(settings: &mut Settings) {
    let Settings {
        recovery_prompt,
        automation,
        agent_dead_on_arrival_ms: _,
        auto_wait_on_limit: _,
        new_layout: _,
        on_close: _,
    } = settings;
    words(recovery_prompt);
    work::automation(automation);
}

fn program(program: &mut Program) {
    match program {
        Program::Command { argv } => *argv = vec![REDACTED.to_owned()],
        Program::Agent { agent: _, tier: _, profile: _ } | Program::Shell | Program::Chore(_) => {}
    }
}

fn problem(Problem { message, causes, hint, kind: _ }: &mut Problem) {
    causes.iter_mut().chain(hint).chain([message]).for_each(words);
}

fn activity(Activity { evidence, state: _, inferred: _, source: _ }: &mut Activity) {
    words(&mut evidence.0);
}

fn limit(Limit { message, kind: _, resets_at: _, resumes_itself: _ }: &mut Limit) {
    words(&mut message.0);
}
