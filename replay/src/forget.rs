//! Erases a text from the log, its base, its snapshots and its archives. The chain stays as it is.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use muster_events::audit::{Forgotten, Unwanted};
use muster_events::limits::FORGET_LISTED_MAX;
use muster_events::{
    Command, Event, Problem, PromptId, Record, Seq, SessionId, State, Timestamp, names,
};
use muster_store::{Draft, Link, Snapshots, Store};

use crate::Error;
use crate::appender::{catch_up, each_link};
use crate::archive::ArchiveWriter;
use crate::base::Beginning;
use crate::file::FileReader;
use crate::needle::Needle;
use crate::tail::Tail;

/// Where a text is. Searching changes nothing.
pub struct Search {
    pub found: Forgotten,
    /// Those whose records had it.
    pub sessions: BTreeSet<SessionId>,
    pub needle: Arc<Needle>,
    searched_through: Seq,
    transcripts: BTreeMap<SessionId, BTreeSet<PathBuf>>,
}

impl Search {
    /// Searches up to the record of `state`.
    pub fn new(
        store: &Store,
        state: &State,
        unwanted: &Unwanted,
        mut progress: impl FnMut(Seq),
    ) -> Result<Self, Problem> {
        let (text, session) = text_of(store, unwanted)?;
        let mut search = Self {
            found: Forgotten::default(),
            sessions: session.into_iter().collect(),
            needle: Arc::new(Needle::new(&text)),
            searched_through: state.seq,
            transcripts: BTreeMap::new(),
        };
        let mut is_in_base = search.erase_from(Beginning::of(store)?.as_mut())?;
        for path in store.archives().files() {
            let (mut file, before) = (FileReader::open(&path)?, search.found.texts);
            let is_in_header = search.erase_from(file.beginning.as_mut())?;
            file.try_for_each(|link| link.map(|link| search.note(link)))?;
            if is_in_header || search.found.texts > before {
                search.found.archives.push(path);
            }
            is_in_base |= is_in_header;
        }
        each_link(store, store.archived().seq, state.seq, |link| {
            progress(link.record.seq);
            search.note(link);
            Ok(())
        })?;
        // Its record may have left with an archive that is no longer here.
        search.found.texts = search.found.texts.max(is_in_base.into());
        search.found.cancelled = search.waiting_prompts(state)?;
        let transcripts = search.sessions.iter().filter_map(|it| search.transcripts.get(it));
        search.found.remains.transcripts = transcripts.flatten().cloned().collect();
        Ok(search)
    }

    /// `None` if it is too short to look for in other files.
    pub fn text(&self) -> Option<&str> {
        self.needle.is_searchable().then_some(&self.needle.text)
    }

    fn note(&mut self, Link { mut record, .. }: Link) {
        let found = &mut self.found;
        if self.needle.is_in_event(&mut record.event) {
            found.texts += 1;
            list(&mut found.records, record.seq);
            self.sessions.extend(record.session);
            let text = record.event.text_mut().map(std::mem::take).unwrap_or_default();
            if let (Some(name), Some(id)) = (names::slug(&text), &record.workspace)
                && matches!(record.event, Event::PromptQueued { .. })
                && id.name().starts_with(&name)
            {
                found.remains.workspaces.insert(id.clone());
            }
        }
        if self.needle.is_searchable() && mentions(&record, &self.needle.text) {
            list(&mut found.remains.records, record.seq);
        }
        if let (Some(session), Event::SessionConversationChanged(conversation)) =
            (record.session, record.event)
        {
            self.transcripts.entry(session).or_default().extend(conversation.transcript);
        }
    }

    fn erase_from(&self, beginning: Option<&mut Beginning>) -> Result<bool, Error> {
        beginning.map_or(Ok(false), |it| it.saved.edit(|state| self.needle.erase_from(state) > 0))
    }

    fn erase(&self, link: &mut Link) {
        if self.needle.is_in_event(&mut link.record.event) {
            link.erase_text();
        }
    }

    /// Fails while one is being written: its holder could be asked again, with no text.
    fn waiting_prompts(&self, state: &State) -> Result<Vec<PromptId>, Problem> {
        let prompts = state.sessions.values().flat_map(|session| &session.queue);
        let waiting = prompts.filter(|it| it.is_unsent() && self.needle.is_in_prompt(&it.text));
        waiting
            .map(|prompt| match prompt.dispatched {
                false => Ok(prompt.id),
                true => {
                    Err(Problem::new(format!("Prompt {} is being written just now", prompt.id))
                        .hint("Try again in a moment."))
                }
            })
            .collect()
    }
}

/// A copy of the log without the text, prepared while the log is in use.
pub struct Forgetting {
    draft: Draft,
    search: Search,
}

impl Forgetting {
    pub fn prepare(
        store: &Store,
        search: Search,
        mut progress: impl FnMut(Seq),
    ) -> Result<Self, Error> {
        let renewed = Beginning::of(store)?.map(|it| it.renewed(&store.archives())).transpose()?;
        let mut beginning = renewed.map(|(beginning, _)| beginning);
        search.erase_from(beginning.as_mut())?;
        let base = beginning.map(|beginning| beginning.to_base()).transpose()?;
        let draft = Draft::start(store.folder(), base.as_ref())?;
        for path in &search.found.archives {
            let (mut file, name) = (FileReader::open(path)?, path.file_name().unwrap_or_default());
            search.erase_from(file.beginning.as_mut())?;
            let mut archive =
                ArchiveWriter::new(&draft, name, file.beginning.as_ref(), file.through)?;
            for link in file {
                let mut link = link?;
                search.erase(&mut link);
                archive.push(&link)?;
            }
            archive.finish()?;
        }
        let mut forgetting = Self { draft, search };
        forgetting.catch_up(store, &mut progress)?;
        Ok(forgetting)
    }

    /// Nothing else may append, or save a snapshot, meanwhile. Takes the log's present State, and
    /// returns the next, what was erased, and the records whose snapshots had to go.
    pub fn commit(
        mut self,
        store: &Store,
        snapshots: &Snapshots,
        state: State,
        now: Timestamp,
    ) -> Result<(State, Forgotten, Vec<Seq>), Problem> {
        self.catch_up(store, &mut |_| {})?;
        let Self { draft, mut search } = self;
        search.found.cancelled = search.waiting_prompts(&state)?;
        let Search { found, needle, .. } = search;
        let event = Event::LogTextForgotten { texts: found.texts, records: found.records.clone() };
        let mut tail = Tail::new(state, now, event);
        found.cancelled.iter().try_for_each(|&prompt| tail.command(Command::Cancel { prompt }))?;
        let mut state = tail.append_to(draft.store())?;
        needle.erase_from(&mut state);
        // They go first: the chain does not change, so they would pass for snapshots of the new log.
        let deleted = snapshots.retain(store, |mut state| needle.erase_from(&mut state) == 0)?;
        store.replace_with(draft)?;
        Ok((state, found, deleted))
    }

    fn catch_up(&mut self, store: &Store, progress: &mut impl FnMut(Seq)) -> Result<(), Error> {
        catch_up(store, self.draft.store(), |link| {
            progress(link.record.seq);
            if link.record.seq > self.search.searched_through {
                self.search.note(link.clone());
            }
            self.search.erase(link);
        })
    }
}

/// The text, which is empty if it has been forgotten already, and the session that it is known of.
fn text_of(store: &Store, unwanted: &Unwanted) -> Result<(String, Option<SessionId>), Problem> {
    let (record, name) = match unwanted {
        Unwanted::Text(text) if text.trim().is_empty() => {
            return Err(Problem::usage("The text to forget is empty")
                .hint("Give it on standard input, or name its record or prompt."));
        }
        Unwanted::Text(text) => return Ok((text.to_string(), None)),
        Unwanted::Record(seq) => {
            let live = if *seq > store.archived().seq { store.get(*seq)? } else { None };
            (or_archived(live, store, |record| record.seq == *seq)?, format!("record {seq}"))
        }
        Unwanted::Prompt(id) => {
            let live = store.queued_at(*id)?.map(|seq| store.get(seq)).transpose()?.flatten();
            let queues_it = |record: &Record| match record.event {
                Event::PromptQueued { prompt, .. } => prompt == *id,
                _ => false,
            };
            (or_archived(live, store, queues_it)?, format!("prompt {id}"))
        }
    };
    let mut record = record.ok_or_else(|| {
        Problem::new(format!("There is no {name} in the log or its archives"))
            .hint("`muster log` lists the records, and `muster prompts` the prompts.")
    })?;
    let text = record.event.text_mut().ok_or_else(|| {
        Problem::new(format!("There is no free text in {name}"))
            .hint("Only prompts, notes, evidence and agents' error messages can be forgotten.")
    })?;
    Ok((text.to_string(), record.session))
}

fn or_archived(
    live: Option<Record>,
    store: &Store,
    is_wanted: impl Fn(&Record) -> bool,
) -> Result<Option<Record>, Error> {
    let (mut found, mut end) = (live, Some(store.archived()));
    while found.is_none()
        && let Some(path) = end.and_then(|end| store.archives().ending_at(end))
    {
        let mut file = FileReader::open(&path)?;
        end = file
            .beginning
            .as_ref()
            .map(|it| it.end)
            .filter(|it| Some(it.seq) < end.map(|end| end.seq));
        let link = file.find(|link| link.as_ref().map_or(true, |link| is_wanted(&link.record)));
        found = link.transpose()?.map(|link| link.record);
    }
    Ok(found)
}

fn mentions(record: &Record, text: &str) -> bool {
    fn holds(value: &serde_json::Value, text: &str) -> bool {
        match value {
            serde_json::Value::String(string) => string.contains(text),
            serde_json::Value::Array(items) => items.iter().any(|item| holds(item, text)),
            serde_json::Value::Object(fields) => fields.values().any(|field| holds(field, text)),
            _ => false,
        }
    }
    serde_json::to_value((&record.key, &record.workspace, &record.event))
        .is_ok_and(|it| holds(&it, text))
}

fn list(records: &mut Vec<Seq>, seq: Seq) {
    if records.len() < FORGET_LISTED_MAX {
        records.push(seq);
    }
}
