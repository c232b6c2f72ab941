//! Tells a usage limit or an empty balance from any other error, and reads when it resets.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Zoned};
use muster_events::{LimitKind, Timestamp};
use regex_lite::Regex;

fn expression(text: &str) -> Regex {
    Regex::new(text).expect("the expressions in this file are valid")
}

static USAGE: LazyLock<Regex> = LazyLock::new(|| {
    expression(r"(?i)(hit|reached) your [\w -]*limit|(usage|weekly|hour|session) limit")
});
static CREDIT: LazyLock<Regex> = LazyLock::new(|| {
    expression(concat!(
        r"(?i)credit balance|quota exceeded|exceeded your current quota|out of credit",
        r"|insufficient[ _](credit|quota|balance)",
    ))
});
/// Month, day, year, hour, minute, half of the day, zone.
static AT: LazyLock<Regex> = LazyLock::new(|| {
    expression(concat!(
        r"(?i)(?:resets?|again)(?: at| on)? ",
        r"(?:([a-z]{3})[a-z]* (\d{1,2})(?:st|nd|rd|th)?,?(?: (\d{4}),?)?(?: at)? )?",
        r"(\d{1,2})(?::(\d\d))? ?([ap]m)?\b(?: \(([\w/+-]+)\))?",
    ))
});
static IN: LazyLock<Regex> =
    LazyLock::new(|| expression(r"(?i)(?:resets?|again) in ((?:\d+ ?[dhms][a-z]*(?:,| and)? ?)+)"));
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| expression(r"(\d+) ?([dhms])"));

const MONTHS: &str = "jan feb mar apr may jun jul aug sep oct nov dec";
/// A time of day that passed longer ago than this means tomorrow's.
const LATENESS_MAX: SignedDuration = SignedDuration::from_mins(10);
const MINUTE: SignedDuration = SignedDuration::from_mins(1);

/// An API key's `429` is neither: it says nothing of when to try again.
pub fn kind_of(message: &str) -> Option<LimitKind> {
    if USAGE.is_match(message) && !message.to_lowercase().contains("your rate limit") {
        Some(LimitKind::Usage)
    } else {
        CREDIT.is_match(message).then_some(LimitKind::Credit)
    }
}

/// `local` is the zone of a time that names none.
pub fn reset_time(message: &str, now: Timestamp, local: &TimeZone) -> Option<Timestamp> {
    let now = jiff::Timestamp::from(now);
    after_wait(message, now).or_else(|| at_time(message, now, local)).map(Timestamp::from)
}

fn after_wait(message: &str, now: jiff::Timestamp) -> Option<jiff::Timestamp> {
    let amounts = IN.captures(message)?[1].to_lowercase();
    AMOUNT.captures_iter(&amounts).try_fold(now, |time, amount| {
        let unit = match &amount[2] {
            "d" => 86_400,
            "h" => 3600,
            "m" => 60,
            _ => 1,
        };
        let seconds = amount[1].parse::<i64>().ok()?.checked_mul(unit)?;
        time.checked_add(SignedDuration::from_secs(seconds)).ok()
    })
}

fn at_time(message: &str, now: jiff::Timestamp, local: &TimeZone) -> Option<jiff::Timestamp> {
    let groups = AT.captures(message)?;
    let text = |group| groups.get(group).map(|found| found.as_str().to_lowercase());
    let number = |group| text(group)?.parse::<i8>().ok();
    let hour = match text(6).as_deref() {
        Some(half) => number(4)? % 12 + if half == "pm" { 12 } else { 0 },
        None => number(5).and(number(4))?,
    };
    let time = Time::new(hour, number(5).unwrap_or(0), 0, 0).ok()?;
    let zone = match groups.get(7).map(|name| name.as_str()) {
        Some("UTC" | "GMT") => TimeZone::UTC,
        Some(name) => TimeZone::get(name).unwrap_or_else(|_| local.clone()),
        None => local.clone(),
    };
    let today = now.to_zoned(zone.clone()).date();
    let dates = match text(1) {
        None => vec![today.yesterday().ok()?, today, today.tomorrow().ok()?],
        Some(month) => {
            let month = i8::try_from(MONTHS.split(' ').position(|name| name == month)? + 1).ok()?;
            let years = match text(3) {
                Some(year) => vec![year.parse().ok()?],
                None => vec![today.year(), today.year() + 1],
            };
            let day = number(2)?;
            years.into_iter().filter_map(|year| Date::new(year, month, day).ok()).collect()
        }
    };
    // News of a limit can be hours old, if the daemon was down.
    let lateness = match text(1) {
        Some(_) => SignedDuration::from_hours(24 * 30),
        None if message.contains("5-hour") => SignedDuration::from_hours(18),
        None => LATENESS_MAX,
    };
    let moments = dates.into_iter().map(|date| date.to_datetime(time).to_zoned(zone.clone()));
    let mut moments = moments.flatten().map(|moment: Zoned| moment.timestamp());
    let reset = moments.find(|moment| now.duration_since(*moment) < lateness)?;
    // The seconds are left out, so a reset within this very minute may still be to come.
    let is_this_minute = (SignedDuration::ZERO..MINUTE).contains(&now.duration_since(reset));
    if is_this_minute { reset.checked_add(MINUTE).ok() } else { Some(reset) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_told_from_other_errors() {
        use LimitKind::{Credit, Usage};
        for (message, kind) in [
            ("You've hit your weekly limit · resets 9am", Some(Usage)),
            ("You’ve hit your usage limit. Buy more credits", Some(Usage)),
            ("Credit balance is too low", Some(Credit)),
            ("Quota exceeded. Check your plan", Some(Credit)),
            ("API Error: Request rejected (429) · Rate limited", None),
            ("exceeded retry limit, last status: 429", None),
        ] {
            assert_eq!(kind_of(message), kind, "{message}");
        }
    }

    #[test]
    fn a_reset_time_is_read_in_its_own_zone_or_the_local_one() {
        let now = "2026-12-31T22:30:20Z".parse::<jiff::Timestamp>().unwrap().into();
        let local = TimeZone::fixed(jiff::tz::offset(1));
        for (message, expected) in [
            ("resets 11:05pm (UTC)", "2026-12-31T23:05"),
            ("resets 12am (UTC)", "2027-01-01T00:00"),
            ("try again at 3:15 AM.", "2027-01-01T02:15"),
            ("resets 10:30pm (UTC)", "2026-12-31T22:31"),
            ("5-hour limit · resets 8pm (UTC)", "2026-12-31T20:00"),
            ("resets Jan 3, 5am (UTC)", "2027-01-03T05:00"),
            ("try again at Jan 2nd, 2027 1:07 PM.", "2027-01-02T12:07"),
            ("try again in 1 day 2 hours 5 minutes", "2027-01-02T00:35"),
            ("resets 99:99", ""),
            ("try again 3 times", ""),
            ("try again in 99999999999999999 days", ""),
        ] {
            let time = reset_time(message, now, &local).map(|time| time.to_string());
            assert_eq!(time.as_ref().map_or("", |time| &time[..16]), expected, "{message}");
        }
    }
}
