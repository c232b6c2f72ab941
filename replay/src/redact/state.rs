//! Redacts a State, and the parts of it that no event carries.

use std::mem::take;
use std::sync::Arc;

use muster_events::bus::{Bus, Note};
use muster_events::{
    Deed, DeedKind, Errand, ErrandKind, Exit, Handoff, Life, Observed, Outside, Phase, Prompt,
    Repository, Session, State, Workspace,
};

use super::{Redactor, activity, limit, problem, program, settings, words};

impl Redactor {
    /// For the State that stands in for archived records.
    pub fn state(&mut self, state: &mut State) {
        let State {
            settings: its_settings,
            repositories,
            approvals,
            workspaces,
            inbox,
            sessions,
            observed,
            bus,
            recent_snippets,
            handoffs,
            deeds,
            seq: _,
            at: _,
            scratch_folded: _,
            session_count: _,
            prompt_count: _,
        } = state;
        settings(its_settings);
        self.inbox(inbox);
        for (mut name, mut digests) in take(approvals) {
            self.repository(&mut name);
            self.names("digest", &mut digests);
            approvals.insert(name, digests);
        }
        for (mut name, Repository { mut path, folded }) in take(repositories) {
            self.repository(&mut name);
            self.path(&mut path);
            repositories.insert(name, Repository { path, folded });
        }
        for mut workspace in take(workspaces).into_values() {
            self.workspace(Arc::make_mut(&mut workspace));
            workspaces.insert(workspace.id.clone(), workspace);
        }
        sessions.values_mut().for_each(|session| self.session(Arc::make_mut(session)));
        self.observed(Arc::make_mut(observed));
        self.bus(Arc::make_mut(bus));
        deeds.iter_mut().for_each(|deed| self.deed(deed));
        self.names("snippet", recent_snippets);
        for Handoff { from_workspace, to_workspace, at: _, from: _, to: _, prompt: _ } in handoffs {
            self.workspace_id(from_workspace);
            self.workspace_id(to_workspace);
        }
    }

    fn workspace(&mut self, workspace: &mut Workspace) {
        let Workspace {
            id,
            site,
            request,
            snippets,
            checkpoint,
            life,
            link,
            purpose: _,
            state: _,
            created_at: _,
            intent: _,
            pinned: _,
            readiness,
            changes: _,
            conflicts,
            layout: _,
        } = workspace;
        self.workspace_id(id);
        self.site(site);
        self.readiness(readiness);
        self.life(life);
        link.iter_mut().for_each(|link| self.task_link(link));
        self.conflicts(conflicts);
        checkpoint.iter_mut().for_each(|it| self.checkpoint(it));
        self.names("snippet", snippets);
        *request = None;
    }

    fn session(&mut self, session: &mut Session) {
        let Session {
            workspace,
            program: its_program,
            phase,
            request,
            activity: its_activity,
            agent_home,
            conversation,
            limit: its_limit,
            last_error,
            queue,
            finished,
            id: _,
            created_at: _,
            unattended: _,
            run: _,
            wish: _,
            resumed: _,
            intent: _,
            since: _,
            state_record: _,
            model: _,
            effort: _,
            background_jobs: _,
            unattended_limit: _,
        } = session;
        self.workspace_id(workspace);
        program(its_program);
        match phase {
            Phase::Ended(Exit { problem: it, ending: _, code: _, signal: _ }) => {
                it.iter_mut().for_each(problem);
            }
            Phase::Spawning | Phase::Running(_) => {}
        }
        *request = None;
        activity(its_activity);
        self.paths(agent_home);
        conversation.iter_mut().for_each(|it| self.conversation(it));
        its_limit.iter_mut().for_each(limit);
        last_error.iter_mut().for_each(|error| words(&mut error.0));
        for prompt in queue.iter_mut().chain(finished) {
            let Prompt {
                text,
                snippet,
                reason,
                id: _,
                kind: _,
                queued_at: _,
                latest: _,
                status: _,
                hold: _,
                released: _,
                dispatched: _,
                mark: _,
                finished: _,
            } = prompt;
            words(&mut text.0);
            self.names("snippet", snippet);
            reason.iter_mut().for_each(words);
        }
    }

    fn bus(&mut self, bus: &mut Bus) {
        bus.texts_mut().for_each(|text| words(&mut text.0));
        let Bus { notes, blockers, questions: _, roles: _, traffic: _ } = bus;
        blockers.iter_mut().for_each(|blocker| self.blocked(&mut blocker.on));
        for note in notes.values_mut().map(Arc::make_mut) {
            let Note { workspace, scope, tags, note: _, at: _, session: _, agent: _, text: _ } =
                note;
            workspace.iter_mut().for_each(|id| self.workspace_id(id));
            self.scope(scope);
            self.names("tag", tags);
        }
    }

    fn life(
        &mut self,
        Life { errand, agents, parent, turn: _, missing: _, is_set_up: _ }: &mut Life,
    ) {
        if let Some(Errand { work, request, intent: _, was: _, had_agents: _, is_torn_down: _ }) =
            errand
        {
            *request = None;
            match work {
                ErrandKind::Park { label } => words(label),
                ErrandKind::Close(_)
                | ErrandKind::Rebuild
                | ErrandKind::Unpark
                | ErrandKind::Restore(_) => {}
            }
        }
        agents.iter_mut().for_each(|it| self.past_agent(it));
        parent.iter_mut().for_each(|id| self.workspace_id(id));
    }

    fn deed(&mut self, Deed { workspace, request, kind, seq: _, at: _, had_agents: _ }: &mut Deed) {
        self.workspace_id(workspace);
        *request = None;
        match kind {
            DeedKind::Reaped { workspace, root } => {
                self.workspace(Arc::make_mut(workspace));
                self.path(root);
            }
            DeedKind::Closed | DeedKind::Archived { was: _ } | DeedKind::Restored { intent: _ } => {
            }
        }
    }

    fn observed(&mut self, Observed { outside, turns, released }: &mut Observed) {
        for mut it in take(outside).into_values() {
            self.outside(Arc::make_mut(&mut it));
            outside.insert(Outside::key(&it.agent, &it.conversation), it);
        }
        turns.clear();
        released.clear();
    }
}
