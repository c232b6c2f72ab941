//! Which issue waits for which, from the sub-issue and blocked-by links of the inbox.
//!
//! The links are other people's, so nothing here assumes that they are free of cycles.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::task::{Link, TaskState};
use crate::{TaskId, View};

type Edges<'a> = BTreeMap<&'a TaskId, Vec<&'a TaskId>>;

#[derive(Default)]
pub(super) struct Graph<'a> {
    /// Also of the tasks that are only linked to.
    states: BTreeMap<&'a TaskId, TaskState>,
    parents: BTreeMap<&'a TaskId, &'a TaskId>,
    children: Edges<'a>,
    /// Between open issues: their own blockers, and those of the issues that they are part of.
    blocked_by: Edges<'a>,
    /// Those, and from each issue to its open sub-issues.
    waits_for: Edges<'a>,
    holds_up: Edges<'a>,
}

impl<'a> Graph<'a> {
    pub fn of(view: &'a View) -> Self {
        let mut graph = Self::default();
        for row in view.tasks.values() {
            for Link { task, state } in row.sub_issues.iter().chain(&row.blocked_by) {
                graph.states.entry(task).or_insert(*state);
            }
            graph.states.insert(&row.task, row.state);
            row.sub_issues.iter().for_each(|child| graph.adopt(&row.task, &child.task));
        }
        // A new sub-issue names its parent before the parent has been read again.
        for row in view.tasks.values() {
            row.parent.iter().for_each(|parent| graph.adopt(parent, &row.task));
        }
        for id in graph.states.keys().copied().filter(|id| graph.is_open(id)).collect::<Vec<_>>() {
            let blockers = graph.open_blockers(view, id);
            let children = graph.children(id).iter().filter(|child| graph.is_open(child));
            let awaited: Vec<_> = blockers.iter().chain(children).copied().collect();
            awaited.iter().for_each(|other| graph.holds_up.entry(other).or_default().push(id));
            graph.waits_for.insert(id, awaited);
            graph.blocked_by.insert(id, blockers);
        }
        graph
    }

    /// An issue has one parent and is not its own ancestor, so the sub-issues form trees.
    fn adopt(&mut self, parent: &'a TaskId, child: &'a TaskId) {
        if !self.parents.contains_key(child) && !self.lineage(parent).any(|id| id == child) {
            self.parents.insert(child, parent);
            self.children.entry(parent).or_default().push(child);
        }
    }

    /// An epic that is blocked by one of its own parts does not pass that on to them.
    fn open_blockers(&self, view: &'a View, id: &'a TaskId) -> Vec<&'a TaskId> {
        let mut blockers = BTreeSet::new();
        for row in self.lineage(id).filter_map(|owner| view.tasks.get(owner)) {
            let own = row.blocked_by.iter().map(|link| &link.task).filter(|it| self.is_open(it));
            blockers.extend(
                own.filter(|it| row.task == *id || !self.lineage(it).any(|up| *up == row.task)),
            );
        }
        blockers.into_iter().collect()
    }

    pub fn state(&self, id: &TaskId) -> Option<TaskState> {
        self.states.get(id).copied()
    }

    fn is_open(&self, id: &TaskId) -> bool {
        self.state(id) == Some(TaskState::Open)
    }

    /// The issue, its parent, and so on up.
    pub fn lineage(&self, id: &'a TaskId) -> impl Iterator<Item = &'a TaskId> {
        std::iter::successors(Some(id), |id| self.parents.get(id).copied())
    }

    pub fn children(&self, id: &TaskId) -> &[&'a TaskId] {
        self.children.get(id).map_or(&[], Vec::as_slice)
    }

    /// Each before its own sub-issues, with how deep it is below `id`, from 0.
    pub fn descendants(&self, id: &TaskId) -> Vec<(&'a TaskId, usize)> {
        let below = |id, depth| self.children(id).iter().rev().map(move |child| (*child, depth));
        let (mut unvisited, mut found): (Vec<_>, Vec<_>) = (below(id, 0).collect(), Vec::new());
        while let Some((id, depth)) = unvisited.pop() {
            found.push((id, depth));
            unvisited.extend(below(id, depth + 1));
        }
        found
    }

    pub fn blocked_by(&self, id: &TaskId) -> &[&'a TaskId] {
        self.blocked_by.get(id).map_or(&[], Vec::as_slice)
    }

    /// How many open issues wait for it, directly or not. An epic is not work of its own.
    pub fn unblocks(&self, id: &'a TaskId) -> usize {
        let reached = reach(&self.holds_up, id).into_keys();
        reached.filter(|other| *other != id && self.children(other).is_empty()).count()
    }

    /// The cycles that `id` waits for. Each issue waits for the next, and the last for the first.
    pub fn cycles(&self, id: &'a TaskId) -> Vec<Vec<&'a TaskId>> {
        let mut cycles: Vec<Vec<&TaskId>> = Vec::new();
        for start in reach(&self.waits_for, id).into_keys() {
            if cycles.iter().flatten().any(|member| *member == start) {
                continue;
            }
            let before = reach(&self.waits_for, start);
            let back = |id: &&'a TaskId| before.get(id).copied().filter(|_| *id != start);
            let mut cycle: Vec<_> =
                std::iter::successors(before.get(start).copied(), back).collect();
            cycle.reverse();
            cycles.extend(Some(cycle).filter(|cycle| !cycle.is_empty()));
        }
        cycles
    }
}

/// All that is one step or more from `start`, each with the step before on a shortest way there.
fn reach<'a>(edges: &Edges<'a>, start: &'a TaskId) -> BTreeMap<&'a TaskId, &'a TaskId> {
    let (mut before, mut unvisited) = (BTreeMap::new(), VecDeque::from([start]));
    while let Some(from) = unvisited.pop_front() {
        for &to in edges.get(from).into_iter().flatten() {
            before.entry(to).or_insert_with(|| {
                unvisited.push_back(to);
                from
            });
        }
    }
    before
}
