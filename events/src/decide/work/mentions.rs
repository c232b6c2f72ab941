//! Rules for mentions. Each post is judged once, when it is first seen to have one.

use super::super::{Batch, tasks};
use crate::limits::{MENTION_AGE_MAX, QUEUED_MENTIONS_MAX};
use crate::task::{Post, Task};
use crate::work::{Call, objection};
use crate::{Event, Problem, State, age};

pub fn follow(batch: &mut Batch) {
    let posted = batch.records().iter().filter_map(|record| match &record.event {
        Event::TaskPosted { task, post, .. } => Some((record.seq, task.clone(), post.node.clone())),
        _ => None,
    });
    for (cause, id, node) in posted.collect::<Vec<_>>() {
        let (Ok(task), state) = (tasks::find(batch, &id), batch.state()) else { continue };
        let Some(post) = task.post(&node).filter(|post| calls(state, post)) else { continue };
        if task.work.judged.contains(&node) {
            continue;
        }
        let reason = match objection(state, &task, post) {
            None if batch.now().since(post.written_at()) > MENTION_AGE_MAX => {
                Some(format!("it is more than {} old", age(MENTION_AGE_MAX)))
            }
            None if task.work.mentions.len() >= QUEUED_MENTIONS_MAX => {
                Some(format!("{QUEUED_MENTIONS_MAX} mentions are waiting already"))
            }
            reason => reason,
        };
        let (task, author) = (id, post.author.clone());
        batch.because_of(Some(cause)).in_fleet(match reason {
            Some(reason) => Event::MentionIgnored { task, post: node, reason },
            None => Event::MentionAccepted { task, post: node, author: author.unwrap_or_default() },
        });
    }
}

/// The post may have changed while it waited, and only text that has been checked is acted on.
pub fn confirm<'a>(state: &State, task: &'a Task, node: &str) -> Result<&'a Post, Problem> {
    let refuse = |why: &str| {
        Problem::new("The mention no longer counts").because(why).hint("Write a new one.")
    };
    let post = task.post(node).filter(|post| calls(state, post));
    let post = post.ok_or_else(|| refuse("it has been removed"))?;
    objection(state, task, post).map_or(Ok(post), |why| Err(refuse(&why)))
}

fn calls(state: &State, post: &Post) -> bool {
    Call::find(&post.text, &state.settings.automation.handle).is_some()
}
