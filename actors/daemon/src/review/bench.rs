//! Measures one repository's workspaces, and remembers enough to ask git only about what has moved.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use muster_events::limits::CONFLICT_FILES_MAX;
use muster_events::{
    Changes, Conflict, Problem, Rival, SiteKind, State, Workspace, WorkspaceId, WorkspaceState,
};
use muster_git::{BranchMemo, Course, Files, Git, Stamp, Tally, Tips};

#[derive(Default)]
pub struct Bench {
    tips: BranchMemo<Tips>,
    known: BTreeMap<WorkspaceId, Known>,
    /// The files that conflict between two commits.
    trials: HashMap<(String, String), BTreeSet<PathBuf>>,
}

struct Known {
    /// `None` for a workspace that is only a branch.
    stamp: Option<Stamp>,
    files: Files,
    given: Given,
    tally: Tally,
}

/// All that a tally depends on, apart from the files.
#[derive(PartialEq)]
struct Given {
    course: Course,
    branch_tip: Option<String>,
    default_tips: Vec<String>,
}

#[derive(Default)]
pub struct Findings {
    /// Where State says otherwise.
    pub news: Vec<(WorkspaceId, Changes, Vec<Conflict>)>,
    pub problems: Vec<Problem>,
}

impl Bench {
    /// The files of a workspace that is not due are taken to be as they were last seen.
    pub fn measure(
        &mut self,
        git: &Git,
        state: &State,
        repository: &str,
        is_due: impl Fn(&WorkspaceId) -> bool,
    ) -> Findings {
        let all = state.workspaces.values().filter(|it| it.id.repository() == repository);
        // An archived one is out of sight, and its branch may well be gone.
        let all = all.filter(|it| it.state != WorkspaceState::Archived);
        let all: Vec<_> = all.filter_map(|it| Some((it.as_ref(), root_of(state, it)?))).collect();
        let (mut findings, mut before) = (Findings::default(), std::mem::take(&mut self.known));
        let Some(&(_, root)) = all.first() else { return findings };
        let tips = match self.tips.get(git, root, || git.tips(root)) {
            Ok(tips) => tips,
            Err(error) => return Findings { problems: vec![error.into()], ..findings },
        };
        for (workspace, _) in &all {
            let (id, course) = (&workspace.id, course_of(state, workspace, &tips));
            match look(git, root, workspace, course, &tips, before.remove(id), is_due(id)) {
                Ok(known) => drop(self.known.insert(id.clone(), known)),
                Err(problem) => {
                    findings.problems.push(problem.context(format!("Cannot measure {id}")))
                }
            }
        }
        let live: Vec<_> =
            all.iter().map(|(it, _)| *it).filter(|it| it.state == WorkspaceState::Live).collect();
        let mut tried = self.conflicts(git, root, &live);
        for (workspace, _) in all {
            let Some(Known { tally, .. }) = self.known.get(&workspace.id) else { continue };
            let conflicts = match &mut tried {
                Ok(found) => found.remove(&workspace.id).unwrap_or_default(),
                Err(_) => workspace.conflicts.clone(),
            };
            if (tally.changes, &conflicts) != (workspace.changes, &workspace.conflicts) {
                findings.news.push((workspace.id.clone(), tally.changes, conflicts));
            }
        }
        if let Err(problem) = tried {
            // A trial's commit is held by no ref, so git may have dropped it by now.
            self.known.clear();
            findings.problems.push(problem);
        }
        findings
    }

    fn conflicts(
        &mut self,
        git: &Git,
        root: &Path,
        live: &[&Workspace],
    ) -> Result<BTreeMap<WorkspaceId, Vec<Conflict>>, Problem> {
        let mut earlier = std::mem::take(&mut self.trials);
        let mut trial = |one: &String, other: &String| {
            let pair = (one.clone(), other.clone());
            let files =
                earlier.remove(&pair).map_or_else(|| git.conflicts(root, one, other), Ok)?;
            self.trials.insert(pair, files.clone());
            Ok::<_, Problem>(files)
        };
        let (mut found, mut busy) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for Workspace { id, .. } in live {
            let Some(Known { tally, given, .. }) = self.known.get(id) else {
                continue;
            };
            let Some(commit) = &tally.commit else { continue };
            let mut with_base = BTreeSet::new();
            for tip in &tally.moved_tips {
                with_base.extend(trial(tip, commit)?);
            }
            let base = given.course.target.as_ref().map(|it| Rival::Base(it.name.clone()));
            found.insert(id.clone(), Vec::from_iter(base.and_then(|it| conflict(it, &with_base))));
            busy.push(Side { id, commit, touched: &tally.touched, with_base });
        }
        for (index, one) in busy.iter().enumerate() {
            for other in busy[index + 1..].iter().filter(|it| it.overlaps(one) || one.overlaps(it))
            {
                let mut files = trial(one.commit, other.commit)?;
                files.retain(|file| {
                    !one.is_alone_with(file, other) && !other.is_alone_with(file, one)
                });
                for (this, that) in [(one, other), (other, one)] {
                    let conflict = conflict(Rival::Workspace(that.id.clone()), &files);
                    found.entry(this.id.clone()).or_default().extend(conflict);
                }
            }
        }
        Ok(found)
    }
}

fn look(
    git: &Git,
    root: &Path,
    workspace: &Workspace,
    course: Course,
    tips: &Tips,
    mut before: Option<Known>,
    is_due: bool,
) -> Result<Known, Problem> {
    let is_live = workspace.state == WorkspaceState::Live;
    let tip_of =
        |files: &Files| tips.all.get(&format!("refs/heads/{}", files.branch.as_ref()?)).cloned();
    let still_holds = |known: &mut Known| match &mut known.stamp {
        _ if known.given.branch_tip != tip_of(&known.files) => false,
        Some(stamp) => is_live && (!is_due || stamp.holds()),
        None => !is_live,
    };
    let (stamp, files) = match before.as_mut().map(|it| (still_holds(it), it)) {
        Some((true, known)) => (None, known.files.clone()),
        // Stamped first, so that an edit made meanwhile is seen the next time.
        _ => (
            Some(is_live.then(|| git.stamp_files(&workspace.site.path)).transpose()?),
            files_of(git, root, workspace)?,
        ),
    };
    let default_tips = tips.default.as_ref().map(|it| it.tips.clone()).unwrap_or_default();
    let given = Given { course, branch_tip: tip_of(&files), default_tips };
    let (old_stamp, tally) = match before {
        Some(known) if (&known.files, &known.given) == (&files, &given) => {
            (known.stamp, known.tally)
        }
        known => (known.and_then(|it| it.stamp), git.tally(root, &files, &given.course)?),
    };
    Ok(Known { stamp: stamp.unwrap_or(old_stamp), files, given, tally })
}

/// The repository of a workspace that has something to measure: a checkout, or a parked branch.
pub fn root_of<'a>(state: &'a State, workspace: &Workspace) -> Option<&'a Path> {
    let has_files = match workspace.state {
        WorkspaceState::Live => workspace.site.path.join(".git").exists(),
        WorkspaceState::Parked | WorkspaceState::Archived => {
            workspace.site.kind == SiteKind::Worktree
        }
        _ => false,
    };
    Some(&state.repositories.get(workspace.id.repository()).filter(|_| has_files)?.path)
}

pub fn files_of(git: &Git, root: &Path, workspace: &Workspace) -> Result<Files, Problem> {
    if workspace.state == WorkspaceState::Live {
        return Ok(git.files_in(&workspace.site.path)?);
    }
    let branch = workspace.site.branch.as_deref().unwrap_or_default();
    git.files_on(root, branch)?.ok_or_else(|| {
        Problem::new(format!("The branch {branch} is gone"))
            .hint("Make it again with `git branch`, at a commit from `git reflog`.")
    })
}

pub fn course_of(state: &State, workspace: &Workspace, tips: &Tips) -> Course {
    let target = tips.target(workspace.site.base_branch.as_deref());
    Course {
        base: workspace.site.base.clone(),
        target,
        merged: crate::lifecycle::merged_pulls(state, workspace),
    }
}

/// A workspace with work that has yet to be merged.
struct Side<'a> {
    id: &'a WorkspaceId,
    commit: &'a String,
    touched: &'a BTreeSet<PathBuf>,
    with_base: BTreeSet<PathBuf>,
}

impl Side<'_> {
    /// Whether it touches a file that `other` touches, or one below what `other` has as a file.
    fn overlaps(&self, other: &Self) -> bool {
        self.touched.iter().flat_map(|file| file.ancestors()).any(|it| other.touched.contains(it))
    }

    /// Whether its conflict in this file is with the base, which `other` merely has more of.
    fn is_alone_with(&self, file: &Path, other: &Self) -> bool {
        self.with_base.contains(file) && !other.touched.contains(file)
    }
}

fn conflict(with: Rival, files: &BTreeSet<PathBuf>) -> Option<Conflict> {
    let named = files.iter().take(CONFLICT_FILES_MAX).map(|it| it.to_string_lossy().into_owned());
    let more = files.len().saturating_sub(CONFLICT_FILES_MAX).try_into().unwrap_or(u32::MAX);
    (!files.is_empty()).then(|| Conflict { with, files: named.collect(), more })
}
