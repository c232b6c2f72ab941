//! Keeps a person's draft and their recent prompts on disk, where they outlast a restart.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use muster_events::limits::{PROMPT_BYTES_MAX, TYPED_PROMPTS_MAX};

use crate::pilot::Pilot;
use crate::{Typed, folder};

/// A draft reaches the disk this soon after it changes.
const SAVE_WAIT: Duration = Duration::from_secs(1);
/// Older prompts are also forgotten beyond this total.
const SUBMITTED_BYTES_MAX: usize = 4 * PROMPT_BYTES_MAX;

#[derive(Debug)]
pub struct Memory {
    path: PathBuf,
    /// The draft as last seen. An earlier run's stays on disk until this one changes.
    draft: String,
    save_at: Option<Instant>,
}

impl Memory {
    pub fn new(dir: &Path) -> Self {
        Self { path: folder::typed_path(dir), draft: String::new(), save_at: None }
    }

    pub fn follow(&mut self, pilot: &mut Pilot, now: Instant) {
        if self.draft != pilot.draft() {
            pilot.draft().clone_into(&mut self.draft);
            self.save_at.get_or_insert(now + SAVE_WAIT);
        }
        while let Some(text) = pilot.take_typed() {
            self.save_at = Some(now);
            self.write(Some(text));
        }
        if self.save_at.is_some_and(|at| now >= at) {
            self.save();
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.save_at
    }

    pub fn save(&mut self) {
        self.write(None);
    }

    fn write(&mut self, submitted: Option<String>) {
        if self.save_at.take().is_none() {
            return;
        }
        let cut = |text: &str| text[..text.floor_char_boundary(PROMPT_BYTES_MAX)].to_owned();
        let mut typed: Typed = folder::load(&self.path).unwrap_or_default();
        typed.draft = cut(&self.draft);
        typed.submitted.extend(submitted.map(|text| (SystemTime::now().into(), cut(&text))));
        let mut bytes = 0;
        let recent =
            typed.submitted.iter().rev().take(TYPED_PROMPTS_MAX).take_while(|(_, text)| {
                bytes += text.len();
                bytes <= SUBMITTED_BYTES_MAX
            });
        let forgotten = typed.submitted.len() - recent.count();
        typed.submitted.drain(..forgotten);
        // On a full disk the typing itself matters more than its copy.
        let _ = folder::save(&self.path, &typed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_typed_prompts_are_forgotten() {
        let session = tempfile::tempdir().unwrap();
        let mut memory = Memory::new(&session.path().join("1"));
        for number in 0..=TYPED_PROMPTS_MAX {
            memory.save_at = Some(Instant::now());
            memory.write(Some(number.to_string()));
        }
        let kept = folder::load::<Typed>(&memory.path).unwrap().submitted;
        assert_eq!((kept.len(), kept[0].1.as_str()), (TYPED_PROMPTS_MAX, "1"));
    }
}
