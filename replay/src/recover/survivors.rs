//! The records that are left, as one unbroken chain.

use std::collections::BTreeMap;
use std::path::Path;

use muster_events::{
    Event, Origin, Prompt, PromptId, Record, Seq, SessionId, State, Timestamp, WorkspaceId, apply,
};
use muster_store::{Archives, Draft, Head, Link, Salvage, Salvaged, Snapshots};

use super::Recovered;
use crate::Error;
use crate::appender::Appender;
use crate::archive::ArchiveWriter;
use crate::base::{Beginning, SavedState};
use crate::file::FileReader;

pub struct Survivors<'a> {
    salvage: &'a Salvage,
    beginning: Option<(Beginning, State)>,
    end: Seq,
    lost: Vec<(Seq, Seq)>,
    lost_texts: Vec<Seq>,
    /// A snapshot that knows more than the records before it, and the last of those.
    rescue: Option<(Head, State)>,
}

pub struct Replayed {
    pub state: State,
    /// Those that no snapshot makes up for: how many, and the last.
    pub lost_count: u64,
    pub last_lost: Seq,
    /// Unfinished, and for a session whose first record is lost, so that State does not have them.
    pub adrift: BTreeMap<PromptId, (WorkspaceId, SessionId, Prompt)>,
}

impl<'a> Survivors<'a> {
    pub fn survey(
        salvage: &'a Salvage,
        snapshots: &Snapshots,
        archives: &Archives,
        progress: &mut impl FnMut(Seq, Seq),
    ) -> Result<Self, Error> {
        let beginning = match &salvage.base {
            Some(base) => Some(Beginning::from_base(base)?.renewed(archives)?),
            None => after_archives(salvage, archives)?,
        };
        let (lost, lost_texts) = (Vec::new(), Vec::new());
        let mut survivors = Self { salvage, beginning, end: 0, lost, lost_texts, rescue: None };
        let snapshot = survivors.newest_snapshot(snapshots);
        let known = salvage.acknowledged.max(snapshot.as_ref().map(|state| state.seq));
        survivors.end = survivors.last_batch_end(known.unwrap_or(0).max(survivors.start().seq))?;

        let (mut lost, mut lost_texts) = (Vec::<(Seq, Seq)>::new(), Vec::new());
        let (mut state, mut rescue) = (survivors.first_state(), None);
        survivors.walk(progress, |link, fate| {
            let seq = link.record.seq;
            match (fate, lost.last_mut()) {
                (Fate::Whole, _) => {}
                (Fate::WithoutText, _) => lost_texts.push(seq),
                (Fate::Lost, Some((_, last))) if *last + 1 == seq => *last = seq,
                (Fate::Lost, _) => lost.push((seq, seq)),
            }
            apply(&mut state, &link.record);
            if let Some(snapshot) = snapshot.as_ref().filter(|it| it.seq == seq && **it != state) {
                rescue = Some((link.head(), snapshot.clone()));
            }
            Ok(())
        })?;
        Ok(Self { lost, lost_texts, rescue, ..survivors })
    }

    pub fn account(&self) -> Recovered {
        Recovered {
            records: self.readable_through(self.end),
            lost: self.lost.clone(),
            lost_texts: self.lost_texts.clone(),
            snapshot: self.rescue.as_ref().map(|(end, _)| end.seq),
            ..Recovered::default()
        }
    }

    /// A snapshot that no replay gives has to be the base, so what comes before it is archived.
    pub fn rebuild(
        &self,
        log_dir: &Path,
        snapshots: &Snapshots,
        progress: &mut impl FnMut(Seq, Seq),
    ) -> Result<(Draft, Replayed), Error> {
        let earlier = self.beginning.as_ref().map(|(beginning, _)| beginning);
        let (beginning, state) = match &self.rescue {
            Some((end, state)) => {
                (Some(Beginning { end: *end, saved: SavedState::new(state, true)? }), state.clone())
            }
            None => (earlier.cloned(), self.first_state()),
        };
        let base = beginning.as_ref().map_or(Head::EMPTY, |beginning| beginning.end);
        let draft = Draft::start(log_dir, beginning.map(|it| it.to_base()).transpose()?.as_ref())?;
        let name = Archives::name(self.start().seq + 1, base);
        let mut archive = (self.readable_through(base.seq) > 0)
            .then(|| ArchiveWriter::new(&draft, name.as_ref(), earlier, base.seq))
            .transpose()?;
        let mut replayed = Replayed { state, lost_count: 0, last_lost: 0, adrift: BTreeMap::new() };
        let mut appender = Appender::new(draft.store());
        self.walk(progress, |link, fate| {
            if link.record.seq <= base.seq {
                return archive.as_mut().map_or(Ok(()), |archive| archive.push(&link));
            }
            replayed.note(&link.record, fate);
            appender.push_replaying(link, &mut replayed.state, snapshots)
        })?;
        appender.flush()?;
        archive.map(ArchiveWriter::finish).transpose()?;
        Ok((draft, replayed))
    }

    fn start(&self) -> Head {
        self.beginning.as_ref().map_or(Head::EMPTY, |(beginning, _)| beginning.end)
    }

    fn first_state(&self) -> State {
        self.beginning.as_ref().map(|(_, state)| state.clone()).unwrap_or_default()
    }

    fn readable_through(&self, seq: Seq) -> u64 {
        let lost = self.lost.iter().map(|&(first, last)| (last.min(seq) + 1).saturating_sub(first));
        seq - self.start().seq - lost.sum::<u64>()
    }

    /// The newest that nothing shows to be of another log.
    fn newest_snapshot(&self, snapshots: &Snapshots) -> Option<State> {
        let numbers = snapshots.numbers().into_iter().rev();
        numbers.take_while(|&seq| seq > self.start().seq).find_map(|seq| {
            let (hash, state) = snapshots.of_any_log(seq)?;
            // It has nothing to give, and may be of an empty log that took the lost one's place.
            if state.repositories.is_empty()
                && state.workspaces.is_empty()
                && state.session_count == 0
            {
                return None;
            }
            match self.salvage.record(seq, None).ok()? {
                Some(Salvaged { link, .. }) => link.hash == hash,
                None => self.salvage.acknowledged.is_none_or(|last| seq <= last),
            }
            .then_some(state)
        })
    }

    /// A batch that was cut short beyond the `known` end was never acknowledged, and is left out.
    fn last_batch_end(&self, known: Seq) -> Result<Seq, Error> {
        for seq in (known + 1..=self.salvage.span().map_or(0, |(_, last)| last)).rev() {
            let before = self.salvage.record(seq - 1, None)?.map(|before| before.link.hash);
            if self
                .salvage
                .record(seq, before.as_ref())?
                .is_some_and(|it| it.link.record.ends_batch)
            {
                return Ok(seq);
            }
        }
        Ok(known)
    }

    /// Gives the same links each time.
    fn walk(
        &self,
        progress: &mut impl FnMut(Seq, Seq),
        mut visit: impl FnMut(Link, Fate) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut last = self.start();
        let mut old_hash = Some(last.hash);
        for seq in last.seq + 1..=self.end {
            let salvaged = self.salvage.record(seq, old_hash.as_ref())?;
            old_hash = salvaged.as_ref().map(|salvaged| salvaged.link.hash);
            let (mut record, seal, fate) = match salvaged {
                Some(Salvaged { link, has_lost_text: false }) => {
                    (link.record, link.seal, Fate::Whole)
                }
                Some(Salvaged { link, .. }) => (link.record, link.seal, Fate::WithoutText),
                None => (stand_in(seq), None, Fate::Lost),
            };
            record.at = record.at.max(last.at);
            let link =
                Link::new(record, seal, &last.hash).map_err(Error::during("rebuild the log"))?;
            last = link.head();
            progress(seq, self.end);
            visit(link, fate)?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Whole,
    WithoutText,
    Lost,
}

impl Replayed {
    fn note(&mut self, record: &Record, fate: Fate) {
        if fate == Fate::Lost {
            (self.lost_count, self.last_lost) = (self.lost_count + 1, record.seq);
        }
        if let (Some(workspace), Some(session), Some(id)) =
            (&record.workspace, record.session, record.event.prompt())
            && !self.state.sessions.contains_key(&session)
        {
            if let Some(prompt) = Prompt::queued_by(record) {
                self.adrift.insert(id, (workspace.clone(), session, prompt));
            } else if let Some((.., prompt)) = self.adrift.get_mut(&id) {
                prompt.apply(record);
            }
            self.adrift.retain(|_, (.., prompt)| !prompt.finished);
        }
    }
}

/// For a log whose base is gone: the end of the archive that leads up to what is left of it.
fn after_archives(
    salvage: &Salvage,
    archives: &Archives,
) -> Result<Option<(Beginning, State)>, Error> {
    let leads_up = |through: Seq| match salvage.span() {
        Some((first, _)) => through + 1 == first,
        None => salvage.acknowledged.is_none_or(|last| through <= last),
    };
    let mut files = archives.files().into_iter().rev().filter_map(|it| FileReader::open(&it).ok());
    let Some(file) = files.find(|file| leads_up(file.through)) else { return Ok(None) };
    let earlier = file.beginning.as_ref().map(|beginning| beginning.state(archives)).transpose()?;
    let (mut state, mut end) = (earlier.unwrap_or_default(), Head::EMPTY);
    for link in file {
        let Ok(link) = link else { return Ok(None) };
        apply(&mut state, &link.record);
        end = link.head();
    }
    Ok(Some((Beginning { end, saved: SavedState::new(&state, false)? }, state)))
}

fn stand_in(seq: Seq) -> Record {
    Record {
        seq,
        at: Timestamp(0),
        origin: Origin::System,
        by: None,
        cause: None,
        key: None,
        ends_batch: true,
        workspace: None,
        session: None,
        event: Event::LogRecordLost {},
    }
}
