//! Points in time. They arrive as arguments; this crate never reads a clock.

use std::fmt;
use std::time::{Duration, SystemTime};

use jiff::tz::TimeZone;
use jiff::{Span, Zoned, civil};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::protocol::Since;

/// Milliseconds since the Unix epoch. JSON shows it as `2026-12-25T09:30:00.120Z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)))
    }

    /// Zero when `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(u64::try_from(self.0.saturating_sub(earlier.0)).unwrap_or(0))
    }

    /// Such as `14:05:09`.
    pub fn clock(self, zone: &TimeZone) -> String {
        jiff::Timestamp::from(self).to_zoned(zone.clone()).strftime("%H:%M:%S").to_string()
    }

    /// Such as `Mar 02 14:05:09`.
    pub fn date_and_clock(self, zone: &TimeZone) -> String {
        jiff::Timestamp::from(self).to_zoned(zone.clone()).strftime("%b %d %H:%M:%S").to_string()
    }
}

impl Since {
    /// As a person types it: a record's number, a time, the last time that a clock showed this, or
    /// an age.
    pub fn parse(text: &str, now: &Zoned) -> Option<Self> {
        if let Ok(seq) = text.parse() {
            return Some(Self::Seq(seq));
        }
        let time = if text == "now" {
            now.timestamp()
        } else if text == "yesterday" {
            now.yesterday().ok()?.timestamp()
        } else if let Ok(time) = text.parse::<jiff::Timestamp>() {
            time
        } else if let Ok(local) = text.parse::<civil::DateTime>() {
            local.to_zoned(now.time_zone().clone()).ok()?.timestamp()
        } else if let Some(clock) = time_of_day(text) {
            let today = now.with().time(clock).build().ok()?;
            if today > *now { today.yesterday().ok()? } else { today }.timestamp()
        } else {
            now.checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp()
        };
        Some(Self::Time(time.into()))
    }
}

/// `09:30`, `9:30`, `3am` or `3:15 pm`.
fn time_of_day(text: &str) -> Option<civil::Time> {
    let compact = text.replace(' ', "");
    let spoken = |format| civil::Time::strptime(format, &compact).ok();
    text.parse().ok().or_else(|| ["%H:%M", "%I%p", "%I:%M%p"].into_iter().find_map(spoken))
}

/// A duration in its largest whole unit: `45s`, `2m`, `3h`, `12d`.
pub fn age(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(0).plus(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default())
    }
}

impl From<jiff::Timestamp> for Timestamp {
    fn from(time: jiff::Timestamp) -> Self {
        Self(time.as_millisecond())
    }
}

impl From<Timestamp> for jiff::Timestamp {
    fn from(time: Timestamp) -> Self {
        Self::from_millisecond(time.0).unwrap_or(if time.0 < 0 { Self::MIN } else { Self::MAX })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", jiff::Timestamp::from(*self))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            // Only a time that JSON can show is stored, or an export would fail its own hashes.
            serializer.serialize_i64(jiff::Timestamp::from(*self).as_millisecond())
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            let text = String::deserialize(deserializer)?;
            text.parse::<jiff::Timestamp>().map(Self::from).map_err(de::Error::custom)
        } else {
            i64::deserialize(deserializer).map(Self)
        }
    }
}
