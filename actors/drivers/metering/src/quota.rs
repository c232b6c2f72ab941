//! How much of a plan's allowance is used, as the headers of a reply tell.

use muster_events::Timestamp;
use muster_transcripts::Window;
use ureq::http::HeaderMap;

pub fn windows(headers: &HeaderMap, seen_at: Timestamp) -> Vec<Window> {
    let number = |name: String| {
        let number = headers.get(name)?.to_str().ok()?.trim().parse::<f64>().ok();
        number.filter(|number| number.is_finite() && *number >= 0.0)
    };
    let window = |minutes: f64, used_percent: f64, reset_seconds: Option<f64>| Window {
        name: None,
        plan: None,
        minutes: Some(minutes as u64),
        used_percent,
        resets_at: reset_seconds.map(|seconds| Timestamp((seconds * 1000.0) as i64)),
        seen_at,
    };
    let anthropic = [("5h", 300.0), ("7d", 10_080.0)].into_iter().filter_map(|(span, minutes)| {
        let told = |what| number(format!("anthropic-ratelimit-unified-{span}-{what}"));
        Some(window(minutes, (told("utilization")? * 1e4).round() / 100.0, told("reset")))
    });
    let codex = ["primary", "secondary"].into_iter().filter_map(|slot| {
        let told = |what| number(format!("x-codex-{slot}-{what}"));
        let minutes = told("window-minutes").filter(|minutes| *minutes >= 1.0)?;
        Some(window(minutes, told("used-percent")?, told("reset-at")))
    });
    anthropic.chain(codex).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_needs_a_length_and_a_use_that_is_a_number() {
        let headers = [
            ("anthropic-ratelimit-unified-5h-utilization", "0.29"),
            ("anthropic-ratelimit-unified-5h-reset", "9"),
            ("anthropic-ratelimit-unified-7d-utilization", "NaN"),
            ("x-codex-primary-used-percent", "12.5"),
            ("x-codex-primary-window-minutes", "10080"),
            ("x-codex-secondary-used-percent", "0"),
            ("x-codex-secondary-window-minutes", "0"),
        ];
        let headers = headers.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let found = windows(&headers.into_iter().collect(), Timestamp(0)).into_iter();
        assert_eq!(
            found.map(|it| (it.minutes, it.used_percent, it.resets_at)).collect::<Vec<_>>(),
            [(Some(300), 29.0, Some(Timestamp(9000))), (Some(10_080), 12.5, None)]
        );
    }
}
