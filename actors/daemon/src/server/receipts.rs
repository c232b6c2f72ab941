//! Receipts with their whole texts: from State while it has them, and from the log after that.

use std::collections::BTreeSet;

use muster_events::protocol::ReceiptsOf;
use muster_events::{Problem, Prompt, PromptId, Receipt, SessionId, State};
use muster_store::Store;

use crate::journal::Journal;

const PAGE_RECORDS: usize = 1024;

pub(super) fn find(journal: &Journal, of: ReceiptsOf) -> Result<Vec<Receipt>, Problem> {
    let (state, store) = (journal.state(), &journal.log().store);
    let ids: BTreeSet<_> = match of {
        ReceiptsOf::Prompt(id) => [id].into(),
        ReceiptsOf::Session(session) => {
            // State still has the latest of those whose records have been archived.
            let known = state.sessions.get(&session).into_iter();
            let known = known.flat_map(|session| session.queue.iter().chain(&session.finished));
            known.map(|prompt| prompt.id).chain(prompts_of(store, session)?).collect()
        }
        ReceiptsOf::Latest(count) => {
            let latest =
                (state.prompt_count.saturating_sub(count) + 1..=state.prompt_count).map(PromptId);
            let unfinished = state.sessions.values().flat_map(|session| &session.queue);
            latest.chain(unfinished.map(|prompt| prompt.id)).collect()
        }
    };
    let receipts = ids.into_iter().map(|id| match from_state(&state, id) {
        Some(receipt) => Ok(Some(receipt)),
        None => from_log(store, id),
    });
    receipts.filter_map(Result::transpose).collect()
}

fn prompts_of(store: &Store, session: SessionId) -> Result<BTreeSet<PromptId>, Problem> {
    let (mut ids, mut after) = (BTreeSet::new(), 0);
    loop {
        let page = store.of_session(session, after, PAGE_RECORDS)?;
        let Some(last) = page.last() else { return Ok(ids) };
        after = last.seq;
        ids.extend(page.iter().filter_map(|record| record.event.prompt()));
    }
}

fn from_state(state: &State, id: PromptId) -> Option<Receipt> {
    state.sessions.values().find_map(|session| {
        let prompt = session.prompt(id)?;
        Some(Receipt::new(session.id, prompt, session.hold_of(prompt), prompt.text.to_string()))
    })
}

/// Each of a prompt's records causes the next, so the chain from the first leads to them all.
fn from_log(store: &Store, id: PromptId) -> Result<Option<Receipt>, Problem> {
    let Some(seq) = store.queued_at(id)? else { return Ok(None) };
    let Some(first) = store.get(seq)? else { return Ok(None) };
    let (Some(mut prompt), Some(session)) = (Prompt::queued_by(&first), first.session) else {
        return Ok(None);
    };
    'chain: loop {
        for seq in store.effects_of(prompt.latest)? {
            if let Some(record) = store.get(seq)?.filter(|record| record.event.prompt() == Some(id))
            {
                prompt.apply(&record);
                continue 'chain;
            }
        }
        return Ok(Some(Receipt::new(session, &prompt, prompt.hold, prompt.text.to_string())));
    }
}
