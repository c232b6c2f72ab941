//! Moves the bus on by one record.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Blocked, Blocker, Bus, Message, Note, Question, QuestionStatus, Role};
use crate::limits::{BUS_RATE_WINDOW, ENDED_QUESTIONS_MAX, NOTES_MAX};
use crate::task::TaskState;
use crate::{Event, PromptId, QuestionId, Record, State};

pub fn apply(state: &mut State, record: &Record) {
    let bus = &mut state.bus;
    match (&record.event, record.session) {
        (Event::NotePosted { note, scope, tags, text }, session) => {
            let agent = session.and_then(|id| state.sessions.get(&id)?.program.agent());
            Arc::make_mut(bus).post(Note {
                note: *note,
                at: record.at,
                session,
                workspace: record.workspace.clone(),
                agent: agent.map(str::to_owned),
                scope: scope.clone(),
                tags: tags.clone(),
                text: text.clone(),
            });
        }
        (Event::NoteRemoved { note }, _) => drop(Arc::make_mut(bus).notes.remove(note)),
        (Event::NoticeSent { .. }, _) => Arc::make_mut(bus).count(record),
        (Event::QuestionAsked { question, text, prompt, deadline, awaited_until }, Some(to)) => {
            let bus = Arc::make_mut(bus);
            bus.count(record);
            // Whoever is asked stops waiting, which is why no circle of questions can deadlock.
            bus.end_waits(|it| it.from == Some(to));
            let asked = Question {
                question: *question,
                asked_at: record.at,
                from: record.by,
                to,
                text: text.clone(),
                prompt: *prompt,
                deadline: *deadline,
                awaited_until: *awaited_until,
                status: QuestionStatus::Pending,
                answer: None,
                reason: None,
                outcome_prompt: None,
            };
            bus.questions.insert(*question, Arc::new(asked));
        }
        (Event::QuestionAnswered { question, text, prompt }, _) => {
            Arc::make_mut(bus).end(*question, *prompt, |it| {
                (it.status, it.answer) = (QuestionStatus::Answered, Some(text.clone()));
            });
        }
        (Event::QuestionTimedOut { question, prompt }, _) => {
            Arc::make_mut(bus).end(*question, *prompt, |it| it.status = QuestionStatus::TimedOut);
        }
        (Event::QuestionFailed { question, reason, prompt }, _) => {
            Arc::make_mut(bus).end(*question, *prompt, |it| {
                (it.status, it.reason) = (QuestionStatus::Failed, Some(reason.clone()));
            });
        }
        (Event::SessionRoleChanged { role }, Some(id)) => {
            Arc::make_mut(bus).roles.insert(id, *role);
        }
        (Event::WorkerStarted { .. }, Some(id)) => {
            Arc::make_mut(bus).roles.insert(id, Some(Role::Worker));
        }
        (Event::SessionClosed {}, Some(id)) if bus.roles.contains_key(&id) => {
            Arc::make_mut(bus).roles.remove(&id);
        }
        // The calls that were waiting have ended with their daemon, or with their agent.
        (Event::DaemonStarted { .. }, _) => Arc::make_mut(bus).end_waits(|_| true),
        (Event::SessionRestartRequested { .. }, asker) => {
            Arc::make_mut(bus).end_waits(|it| it.from == asker);
        }
        _ => apply_to_blockers(bus, record),
    }
}

/// A blocker also ends with the work that it blocks.
fn apply_to_blockers(bus: &mut Arc<Bus>, record: &Record) {
    let ended = match (&record.event, &record.workspace) {
        (Event::BlockerReported { on, .. } | Event::BlockerCleared { on }, _) => on.clone(),
        (Event::TaskStateChanged { state: TaskState::Open, .. }, _) => return,
        (Event::TaskStateChanged { task, .. } | Event::TaskDropped { task, .. }, _) => {
            Blocked::Task(task.clone())
        }
        (
            Event::WorkspaceArchived { .. }
            | Event::WorkspaceReaped { .. }
            | Event::WorkspaceFailed { .. },
            Some(id),
        ) => Blocked::Workspace(id.clone()),
        (Event::TaskRenamed { task, to }, _) => {
            let (old, blockers) = (Blocked::Task(task.clone()), &mut Arc::make_mut(bus).blockers);
            let renamed = blockers.iter_mut().filter(|blocker| blocker.on == old);
            return renamed.for_each(|blocker| blocker.on = Blocked::Task(to.clone()));
        }
        _ => return,
    };
    let blockers = &mut Arc::make_mut(bus).blockers;
    blockers.retain(|blocker| blocker.on != ended);
    if let Event::BlockerReported { kind, reason, .. } = &record.event {
        let (at, by, reason) = (record.at, record.by, reason.clone());
        blockers.push(Blocker { record: record.seq, at, on: ended, by, kind: *kind, reason });
    }
}

impl Bus {
    /// On a full board, whoever has the most notes loses their oldest, so no flood drowns the rest.
    fn post(&mut self, note: Note) {
        self.notes.insert(note.note, Arc::new(note));
        if self.notes.len() > NOTES_MAX {
            let mut counts = BTreeMap::<_, usize>::new();
            self.notes.values().for_each(|note| *counts.entry(note.session).or_default() += 1);
            let loser = self.notes.values().rev().max_by_key(|note| counts.get(&note.session));
            if let Some(id) = loser.map(|note| note.note) {
                self.notes.remove(&id);
            }
        }
    }

    fn count(&mut self, record: &Record) {
        self.traffic.retain(|message| message.at.plus(BUS_RATE_WINDOW) > record.at);
        self.traffic.extend(record.session.map(|to| Message {
            at: record.at,
            from: record.by,
            to,
        }));
    }

    fn end_waits(&mut self, is_meant: impl Fn(&Question) -> bool) {
        let waits = self.questions.values_mut().filter(|it| it.is_pending() && is_meant(it));
        waits.for_each(|question| Arc::make_mut(question).awaited_until = None);
    }

    fn end(&mut self, id: QuestionId, prompt: Option<PromptId>, how: impl Fn(&mut Question)) {
        // Room is made first, so that a slow answer is not the one to go.
        let ended = self.questions.values().rev().filter(|it| !it.is_pending());
        if let Some(oldest) = ended.map(|it| it.question).nth(ENDED_QUESTIONS_MAX - 1) {
            self.questions.remove(&oldest);
        }
        if let Some(question) = self.questions.get_mut(&id).map(Arc::make_mut) {
            question.outcome_prompt = prompt;
            how(question);
        }
    }
}
