//! Shrinks a conversation by cutting its longest strings, and keeps it fit to resume.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use muster_events::{Problem, Timestamp};

use super::cuts::Cutter;
use super::rewrite::{back_up, copy, rewrite};
use super::{Job, Plan, Wanted, failed, is_base, is_older};
use crate::transcript::Stamp;
use crate::{Conversation, History, lines};

#[derive(Clone, Copy, Debug)]
pub struct Compaction {
    pub older_than: Option<Duration>,
    /// Longer strings are cut.
    pub threshold_bytes: usize,
    /// Smaller files are left alone.
    pub file_bytes_min: u64,
    pub backs_up: bool,
}

impl Compaction {
    pub fn plan<'a>(
        self,
        history: &'a History,
        among: &[&'a Conversation],
        wanted: &Wanted,
        now: Timestamp,
    ) -> Plan<'a> {
        let is_large = |path: &&PathBuf| {
            !lines::is_packed(path)
                && Stamp::of(path).is_ok_and(|it| it.size >= self.file_bytes_min)
        };
        let chosen = among.iter().copied().filter(|it| {
            self.older_than.is_none_or(|age| is_older(it, age, now))
                && it.files.iter().any(|path| is_large(&path))
        });
        let dependants = history.dependants();
        Plan::of(chosen, wanted, now, |conversation| {
            if is_base(conversation, dependants.iter().copied()) {
                return Err("a fork or a revert counts on its exact length");
            }
            let (mut paths, mut bytes) = (Vec::new(), 0);
            for path in conversation.files.iter().filter(is_large) {
                let mut cutter = self.cutter(conversation);
                let saved = copy(path, &mut io::sink(), |line| cutter.cut(line));
                if let saved @ 1.. = saved.map_err(|_| "it cannot be read")? {
                    paths.push(path.clone());
                    bytes += saved;
                }
            }
            Ok((paths, bytes))
        })
    }

    /// Returns by how many bytes the conversation shrank.
    pub fn carry_out(self, job: &Job) -> Result<u64, Problem> {
        let conversation = job.conversation;
        let mut drafts = Vec::new();
        for path in &job.paths {
            let mut cutter = self.cutter(conversation);
            let stamp = Stamp::of(path).map_err(failed("read", path))?;
            drafts.push((rewrite(path, |line| cutter.cut(line))?, stamp));
        }
        let _claim = job.claim()?;
        let mut saved = 0;
        for (draft, stamp) in drafts {
            if self.backs_up {
                back_up(&draft.path).map_err(failed("back up", &draft.path))?;
            }
            saved += draft.replace(stamp)?;
        }
        Ok(saved)
    }

    fn cutter(self, conversation: &Conversation) -> Cutter {
        Cutter::new(&conversation.root.agent, self.threshold_bytes)
    }
}
