//! Fills one log from another, or from a file, a group at a time.

use muster_events::{Seq, State, apply};
use muster_store::{Link, Snapshots, Store};

use crate::Error;

const RECORDS_PER_READ: Seq = 256;
const GROUP_RECORDS: usize = 4096;
const GROUP_TEXT_BYTES: usize = 4 << 20;

pub struct Appender<'a> {
    store: &'a Store,
    group: Vec<Link>,
    text_bytes: usize,
}

impl<'a> Appender<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, group: Vec::new(), text_bytes: 0 }
    }

    pub fn push(&mut self, mut link: Link) -> Result<(), Error> {
        self.text_bytes += link.record.event.text_mut().map_or(0, |text| text.len());
        let may_end = link.record.ends_batch;
        self.group.push(link);
        if may_end && (self.group.len() >= GROUP_RECORDS || self.text_bytes >= GROUP_TEXT_BYTES) {
            self.flush()?;
        }
        Ok(())
    }

    /// Also moves `state` on, and saves snapshots of it as a daemon would have.
    pub fn push_replaying(
        &mut self,
        link: Link,
        state: &mut State,
        snapshots: &Snapshots,
    ) -> Result<(), Error> {
        apply(state, &link.record);
        let may_end = link.record.ends_batch;
        self.push(link)?;
        let is_due = state.seq / Snapshots::INTERVAL != self.store.head() / Snapshots::INTERVAL;
        if may_end && (is_due || self.group.is_empty()) {
            self.flush()?;
            snapshots.save(self.store, state)?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.text_bytes = 0;
        Ok(self.store.append_links(&std::mem::take(&mut self.group))?)
    }
}

/// The next links after one record and up to another. There is at least one.
pub fn page(store: &Store, after: Seq, through: Seq) -> Result<Vec<Link>, Error> {
    let links = store.read_links(after, (through - after).min(RECORDS_PER_READ) as usize)?;
    match links.first() {
        Some(first) if first.record.seq == after + 1 => Ok(links),
        Some(_) => {
            let (seq, file) = (after + 1, store.archives().holding(after + 1));
            Err(muster_store::Error::Archived { seq, file }.into())
        }
        None => Err(muster_store::Error::NoRecord { seq: through, head: after }.into()),
    }
}

pub fn each_link(
    store: &Store,
    mut after: Seq,
    through: Seq,
    mut visit: impl FnMut(Link) -> Result<(), Error>,
) -> Result<(), Error> {
    while after < through {
        let links = page(store, after, through)?;
        after += links.len() as Seq;
        links.into_iter().try_for_each(&mut visit)?;
    }
    Ok(())
}

/// Copies whatever `to` still lacks of what `from` has now.
pub fn catch_up(from: &Store, to: &Store, mut edit: impl FnMut(&mut Link)) -> Result<(), Error> {
    let mut appender = Appender::new(to);
    each_link(from, to.head(), from.head(), |mut link| {
        edit(&mut link);
        appender.push(link)
    })?;
    appender.flush()
}
