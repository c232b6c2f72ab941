//! Writes the log as it is now, a page at a time, so that a slow reader costs no memory.

use std::io;

use muster_events::Seq;
use muster_store::{Hash, Head, Link, Seal, Store};

use crate::base::{Beginning, SavedState};
use crate::redact::Redactor;
use crate::{Error, appender, file};

/// A redacted text is no secret, and the same log should give the same file.
const REDACTED_SEAL: Seal = Seal::Kept([0; 16]);

pub struct Exporter {
    /// The last record written, and the last that will be.
    pub done: Seq,
    pub total: Seq,
    /// A redacted file has a chain of its own, since the log's could confirm a guess at a name.
    redaction: Option<(Redactor, Hash)>,
}

impl Exporter {
    /// Also returns the header. `through` ends a batch.
    pub fn start(store: &Store, through: Seq, redact: bool) -> Result<(Self, String), Error> {
        let mut redactor = redact.then(Redactor::default);
        let mut beginning = Beginning::of(store)?;
        if let (Some(redactor), Some(beginning)) = (&mut redactor, &mut beginning) {
            let mut state = beginning.state(&store.archives())?;
            redactor.state(&mut state);
            beginning.saved = SavedState::new(&state, beginning.saved.is_salvaged)?;
            beginning.end.hash = Head::EMPTY.hash;
        }
        let done = beginning.as_ref().map_or(0, |beginning| beginning.end.seq);
        let total = through.max(done);
        let header = text(|out| file::write_header(out, beginning.as_ref(), total, redact))?;
        let redaction = redactor.map(|redactor| (redactor, Head::EMPTY.hash));
        Ok((Self { done, total, redaction }, header))
    }

    /// The next lines. For as long as `done` is less than `total`.
    pub fn page(&mut self, store: &Store) -> Result<String, Error> {
        let links = appender::page(store, self.done, self.total)?;
        self.done += links.len() as Seq;
        text(|out| {
            links.into_iter().try_for_each(|mut link| {
                if let Some((redactor, before)) = &mut self.redaction {
                    redactor.record(&mut link.record);
                    link = Link::new(link.record, Some(REDACTED_SEAL), before)?;
                    *before = link.hash;
                }
                file::write_link(out, &link)
            })
        })
    }
}

fn text(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Result<String, Error> {
    let mut bytes = Vec::new();
    write(&mut bytes)
        .and_then(|()| String::from_utf8(bytes).map_err(io::Error::other))
        .map_err(Error::during("export the log"))
}
