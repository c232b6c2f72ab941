//! Reads the config, and puts it into effect: the hosts to poll, and the settings in the log.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use muster_events::{Envelope, Origin, Outcome, Problem};
use muster_home::Config;

use crate::shared::Shared;

impl Shared {
    /// Reads the config afresh, and logs the settings if they have changed.
    pub async fn config(self: &Arc<Self>) -> Result<Config, Problem> {
        let reading = self.config_readings.begin();
        let config = self.blocking(|shared| Config::load(&shared.home)).await?.config;
        if !self.config_readings.takes_effect(reading) {
            return Ok(config);
        }
        self.pollers.configure(&config);
        let settings = config.settings();
        if settings != self.journal.state().settings {
            self.journal
                .submit(Envelope::outcome(Origin::User, Outcome::Settings(settings)))
                .await?;
        }
        Ok(config)
    }
}

/// Readings run on several threads, so an older one can finish last. This keeps it from putting
/// old settings back. A lock would make concurrent commands queue for the file.
#[derive(Default)]
pub struct ConfigReadings {
    begun: AtomicU64,
    in_effect: AtomicU64,
}

/// Numbered in the order in which they began.
struct Reading(u64);

impl ConfigReadings {
    fn begin(&self) -> Reading {
        Reading(self.begun.fetch_add(1, Relaxed))
    }

    /// It does unless one that began later already has.
    fn takes_effect(&self, Reading(number): Reading) -> bool {
        self.in_effect.fetch_max(number, Relaxed) <= number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three readings begin, and these finish. One that is left out has met a broken config.
    fn those_that_take_effect(finishing: &[usize]) -> Vec<usize> {
        let readings = ConfigReadings::default();
        let mut begun = [(); 3].map(|()| Some(readings.begin()));
        let finishing = finishing.iter().copied();
        finishing.filter(|&at| readings.takes_effect(begun[at].take().unwrap())).collect()
    }

    #[test]
    fn a_reading_takes_effect_unless_a_later_one_has() {
        assert_eq!(those_that_take_effect(&[0, 1, 2]), [0, 1, 2]);
        assert_eq!(those_that_take_effect(&[1, 0, 2]), [1, 2]);
        assert_eq!(those_that_take_effect(&[2, 0, 1]), [2]);
        assert_eq!(those_that_take_effect(&[0]), [0]);
    }
}
