//! Answers queries about the past, from the nearest snapshot and a page of records at a time.

use std::collections::BTreeSet;

use muster_events::history::{Finding, History, Query, Why};
use muster_events::limits::{RECORDS_PER_ANSWER_MAX, WHY_EFFECTS_MAX};
use muster_events::protocol::{Filter, Since};
use muster_events::timeline::{Chronicler, Timeline};
use muster_events::work::{Trial, Trier, standings};
use muster_events::{
    Digest, Digester, Problem, PublicRecord, Record, Seq, State, Timestamp, Update,
};
use muster_store::{Snapshots, Store};

use crate::state_at;

const RECORDS_PER_READ: usize = 256;

/// A log, up to one record.
pub struct Reader<'a> {
    pub store: &'a Store,
    pub snapshots: &'a Snapshots,
    pub head: Seq,
    /// Until when a state that lasts is counted.
    pub now: Timestamp,
}

impl History for Reader<'_> {
    fn ask(&self, query: Query) -> Result<Finding, Problem> {
        let at_most = |max: usize| max.min(RECORDS_PER_ANSWER_MAX);
        Ok(match query {
            Query::View { at } => {
                let state = self.state(at.unwrap_or(Since::Seq(self.head)))?;
                Finding::View {
                    update: Update::between(&State::default(), &state),
                    at: state.at,
                    head: self.head,
                }
            }
            Query::After { seq, filter, max } => {
                Finding::Records { records: self.first_after(seq, &filter, at_most(max))? }
            }
            Query::Before { seq, filter, max } => {
                Finding::Records { records: self.last_before(seq, &filter, at_most(max))? }
            }
            Query::Why { seq } => Finding::Why(self.explain(seq)?),
            Query::Digest { since } => Finding::Digest(self.digest_since(since)?),
            Query::Policies { task } => {
                let state = self.state(Since::Seq(self.head))?;
                Finding::Policies { standings: standings(&state, task.as_ref(), self.now) }
            }
            Query::Trial { since } => Finding::Trial(self.trial_since(since)?),
            Query::Timeline { since } => Finding::Timeline(self.timeline_since(since)?),
        })
    }
}

impl Reader<'_> {
    fn state(&self, at: Since) -> Result<State, Problem> {
        let seq = match at {
            Since::Seq(seq) if seq > self.head => return Err(self.no_record(seq)),
            Since::Seq(seq) => seq,
            Since::Time(time) if time < self.store.archived().at => {
                return Err(self.too_early(time));
            }
            Since::Time(time) => self.store.last_before(time)?.min(self.head),
        };
        Ok(state_at(self.store, self.snapshots, seq)?)
    }

    /// Shows `visit` the records after one and up to another, until it returns false.
    fn walk(
        &self,
        mut after: Seq,
        through: Seq,
        mut visit: impl FnMut(&Record) -> bool,
    ) -> Result<(), Problem> {
        if after == 0 {
            after = self.archived();
        }
        while after < through {
            let wanted = usize::try_from(through - after).unwrap_or(usize::MAX);
            let records = self.store.read(after, wanted.min(RECORDS_PER_READ))?;
            match records.last() {
                Some(last) if records.iter().all(&mut visit) => after = last.seq,
                _ => break,
            }
        }
        Ok(())
    }

    fn first_after(
        &self,
        seq: Seq,
        filter: &Filter,
        max: usize,
    ) -> Result<Vec<PublicRecord>, Problem> {
        let mut found = Vec::new();
        self.walk(seq, self.head, |record| {
            found.extend(Some(PublicRecord::from(record)).filter(|record| filter.passes(record)));
            found.len() < max
        })?;
        found.truncate(max);
        Ok(found)
    }

    fn last_before(
        &self,
        seq: Seq,
        filter: &Filter,
        max: usize,
    ) -> Result<Vec<PublicRecord>, Problem> {
        let (mut found, mut through) = (Vec::new(), seq.saturating_sub(1).min(self.head));
        while found.len() < max && through > self.archived() {
            let after = through.saturating_sub(RECORDS_PER_READ as Seq).max(self.archived());
            let mut page = Vec::new();
            self.walk(after, through, |record| {
                page.extend(
                    Some(PublicRecord::from(record)).filter(|record| filter.passes(record)),
                );
                true
            })?;
            found.splice(..0, page);
            through = after;
        }
        Ok(found.split_off(found.len().saturating_sub(max)))
    }

    fn explain(&self, seq: Seq) -> Result<Why, Problem> {
        let mut why = Why::default();
        let mut next = Some(seq);
        while let Some(seq) = next {
            let record = self.record(seq)?;
            next = record.cause.filter(|cause| (self.archived() + 1..seq).contains(cause));
            why.chain.push(record);
        }
        why.chain.reverse();

        // An effect comes after its cause, so taking the lowest first gives them in order.
        let effects_of = |seq| {
            Ok::<_, Problem>(
                self.store.effects_of(seq)?.into_iter().filter(|seq| *seq <= self.head),
            )
        };
        let mut unread: BTreeSet<Seq> = effects_of(seq)?.collect();
        while why.effects.len() < WHY_EFFECTS_MAX
            && let Some(effect) = unread.pop_first()
        {
            why.effects.push(self.record(effect)?);
            unread.extend(effects_of(effect)?);
        }
        why.has_more_effects = !unread.is_empty();
        Ok(why)
    }

    /// State at a point, or at the start of the log if that is later; and the time then.
    fn start(&self, since: Since) -> Result<(State, Timestamp), Problem> {
        let since = match since {
            Since::Seq(0) => Since::Seq(self.archived()),
            Since::Time(time) if time < self.store.archived().at => Since::Seq(self.archived()),
            since => since,
        };
        let state = self.state(since)?;
        let start = match since {
            Since::Time(time) => time,
            Since::Seq(0) => self.store.get(1)?.map_or(self.now, |first| first.at),
            Since::Seq(_) => state.at,
        };
        Ok((state, start))
    }

    fn trial_since(&self, since: Since) -> Result<Trial, Problem> {
        let (state, start) = self.start(since)?;
        let (after, present) = (state.seq, self.state(Since::Seq(self.head))?);
        let mut trier = Trier::new(state, start, &present.settings.automation);
        self.walk(after, self.head, |record| {
            trier.take(record);
            true
        })?;
        Ok(trier.finish(self.now))
    }

    fn timeline_since(&self, since: Since) -> Result<Timeline, Problem> {
        let (state, start) = self.start(since)?;
        let start = if state.seq == 0 { self.start(Since::Seq(0))?.1 } else { start };
        let after = state.seq;
        let mut chronicler = Chronicler::new(state, start);
        self.walk(after, self.head, |record| {
            chronicler.take(record);
            true
        })?;
        Ok(chronicler.finish(self.now))
    }

    fn digest_since(&self, since: Since) -> Result<Digest, Problem> {
        let (state, start) = self.start(since)?;
        let after = state.seq;
        let mut digester = Digester::new(state, start);
        self.walk(after, self.head, |record| {
            digester.take(record);
            true
        })?;
        Ok(digester.finish(self.now))
    }

    fn record(&self, seq: Seq) -> Result<PublicRecord, Problem> {
        let record = self.store.get(seq)?.filter(|_| seq <= self.head);
        record.as_ref().map(PublicRecord::from).ok_or_else(|| self.no_record(seq))
    }

    /// The last record that has left this log for an archive.
    fn archived(&self) -> Seq {
        self.store.archived().seq
    }

    fn no_record(&self, seq: Seq) -> Problem {
        let (first, last) = (self.archived() + 1, self.head);
        Problem::new(format!("There is no record {seq}")).hint(match first <= last {
            true => format!("Give a number from {first} to {last}."),
            false => "This log has no records.".to_owned(),
        })
    }

    fn too_early(&self, time: Timestamp) -> Problem {
        let archives = self.store.archives();
        // A file that is being replayed has no archives of its own.
        let earlier = match archives.folder().is_dir() {
            true => format!("the files in {}", archives.folder().display()),
            false => "an earlier archive".to_owned(),
        };
        Problem::new(format!("The records of {time} have been archived")).hint(format!(
            "This log begins at {}. `muster replay --from FILE` shows {earlier}.",
            self.store.archived().at
        ))
    }
}
