//! Moves older records to a file, and begins the log again from the State that they led to.
//!
//! The file and the shorter log come into being in one step, so a crash leaves neither or both.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter};

use muster_events::audit::Archived;
use muster_events::protocol::Since;
use muster_events::{Event, Seq, State, Timestamp};
use muster_store::{Archives, Draft, Head, Link, Snapshots, Store};

use crate::appender::{catch_up, each_link};
use crate::base::{Beginning, SavedState};
use crate::tail::Tail;
use crate::{Error, file, state_at};

/// Prepared while the log is in use.
pub struct Archiving {
    draft: Draft,
    pub archived: Archived,
}

impl Archiving {
    /// `None` if there is nothing before that point. A batch that reaches it stays whole in the log.
    pub fn prepare(
        store: &Store,
        snapshots: &Snapshots,
        before: Since,
        mut progress: impl FnMut(Seq),
    ) -> Result<Option<Self>, Error> {
        let Some(end) = last_batch_end(store, before)? else { return Ok(None) };
        let earlier = Beginning::of(store)?;
        let is_salvaged = earlier.as_ref().is_some_and(|earlier| earlier.saved.is_salvaged);
        let saved = SavedState::new(&state_at(store, snapshots, end.seq)?, is_salvaged)?;
        let draft = Draft::start(store.folder(), Some(&Beginning { end, saved }.to_base()?))?;

        let after = store.archived().seq;
        let name = Archives::name(after + 1, end);
        let mut archive = ArchiveWriter::new(&draft, name.as_ref(), earlier.as_ref(), end.seq)?;
        each_link(store, after, end.seq, |link| {
            progress(link.record.seq);
            archive.push(&link)
        })?;
        archive.finish()?;
        catch_up(store, draft.store(), |link| progress(link.record.seq))?;
        let file = Some(store.archives().folder().join(name));
        Ok(Some(Self {
            draft,
            archived: Archived { records: end.seq - after, through: end.seq, file },
        }))
    }

    /// Nothing else may append meanwhile. Takes the log's present State, and returns the next.
    pub fn commit(self, store: &Store, state: State, now: Timestamp) -> Result<State, Error> {
        catch_up(store, self.draft.store(), |_| {})?;
        let event = Event::LogArchived { through: self.archived.through };
        let state = Tail::new(state, now, event).append_to(self.draft.store())?;
        store.replace_with(self.draft)?;
        Ok(state)
    }
}

fn last_batch_end(store: &Store, before: Since) -> Result<Option<Head>, Error> {
    let last = match before {
        Since::Seq(seq) => seq.saturating_sub(1).min(store.head()),
        Since::Time(time) => store.last_before(Timestamp(time.0.saturating_sub(1)))?,
    };
    for seq in (store.archived().seq + 1..=last).rev() {
        if let Some(link) = store.read_links(seq - 1, 1)?.pop().filter(|it| it.record.ends_batch) {
            return Ok(Some(link.head()));
        }
    }
    Ok(None)
}

/// One archive file, in a draft.
pub struct ArchiveWriter(BufWriter<File>);

impl ArchiveWriter {
    pub fn new(
        draft: &Draft,
        name: &OsStr,
        beginning: Option<&Beginning>,
        through: Seq,
    ) -> Result<Self, Error> {
        let mut out = BufWriter::new(draft.create_archive(name).map_err(unwritable)?);
        file::write_header(&mut out, beginning, through, false).map_err(unwritable)?;
        Ok(Self(out))
    }

    pub fn push(&mut self, link: &Link) -> Result<(), Error> {
        file::write_link(&mut self.0, link).map_err(unwritable)
    }

    pub fn finish(self) -> Result<(), Error> {
        self.0
            .into_inner()
            .map_err(io::Error::from)
            .and_then(|it| it.sync_all())
            .map_err(unwritable)
    }
}

fn unwritable(error: io::Error) -> Error {
    Error::during("write the archive")(error)
}
