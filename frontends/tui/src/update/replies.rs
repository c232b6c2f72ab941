//! What follows the daemon's answers. A refused text goes back into the editor.

use muster_events::{Answer, Problem};

use super::Turn;
use crate::effect::{Job, Sequel};
use crate::flow::{Draft, send};

pub(super) fn answered(turn: &mut Turn, job: Job, results: Vec<Result<Answer, Problem>>) {
    let mut refusals: Vec<_> = results.iter().filter_map(|it| it.clone().err()).collect();
    if refusals.len() == results.len() {
        if job.sequel == Sequel::Show {
            turn.ui.keyboard.arrival = None;
        }
        let last = refusals.pop();
        refusals.into_iter().for_each(|problem| turn.complain(problem));
        last.into_iter().for_each(|problem| failed(turn, problem, job.draft.clone()));
        return;
    }
    match job.sequel {
        Sequel::Nothing => {}
        Sequel::Say(text) => turn.say(text),
        Sequel::Show => {
            if let Some(arrival) = &mut turn.ui.keyboard.arrival {
                arrival.answer = results.into_iter().flatten().next();
            }
        }
        Sequel::Child(parent) => {
            let answer = results.into_iter().flatten().next();
            crate::flow::worktrees::child_requested(turn, parent, answer);
        }
        Sequel::Reviewed(workspace, notes) => crate::flow::review::sent(turn, &workspace, &notes),
        Sequel::Sent(recipients) => return send::sum_up(turn, &recipients, &results),
    }
    refusals.into_iter().for_each(|problem| turn.complain(problem));
}

pub(super) fn failed(turn: &mut Turn, problem: Problem, draft: Option<Draft>) {
    if let Some(draft) = draft {
        draft.edit(turn);
    }
    turn.complain(problem);
}
