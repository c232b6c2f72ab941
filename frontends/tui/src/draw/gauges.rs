//! The metering proxy's figures in the header. They give way in steps as the window narrows.

use muster_metering::{Gauge, Quota};
use ratatui::text::{Line, Span};

use super::theme;
use crate::status::Urgency;

/// From here on a limit is near enough to plan for.
const NEAR_PERCENT: f64 = 80.0;

/// The most telling line that is no wider than `room`.
pub fn line(gauges: &[Gauge], room: usize) -> Line<'static> {
    let fullest = |gauge: &Gauge| fullest_quota(gauge).map_or(0.0, |quota| quota.used_percent);
    let nearest = gauges.iter().max_by(|a, b| fullest(a).total_cmp(&fullest(b)));
    let lines = [
        gauges.iter().map(|gauge| span(gauge, long(gauge))).collect(),
        gauges.iter().map(|gauge| span(gauge, short(gauge))).collect(),
        nearest.iter().map(|gauge| span(gauge, short(gauge))).collect(),
    ];
    lines.into_iter().find(|line: &Line| line.width() <= room).unwrap_or_default()
}

fn span(gauge: &Gauge, figures: String) -> Span<'static> {
    let name = muster_events::printable(&gauge.name);
    match fullest_quota(gauge).is_some_and(|quota| quota.used_percent >= NEAR_PERCENT) {
        true => Span::styled(format!(" ▲ {name} {figures} "), theme::badge(Urgency::Limited)),
        false => Span::styled(format!(" {name} {figures} "), theme::MUTED),
    }
}

/// A plan's traffic costs nothing, so an account with a quota shows that in place of dollars.
fn long(gauge: &Gauge) -> String {
    let cost = gauge.today.cost_usd.filter(|_| gauge.quotas.is_empty());
    let figures = [tokens(gauge)].into_iter().chain(cost.map(|usd| format!("${usd:.2}")));
    figures.chain(gauge.quotas.iter().map(share)).collect::<Vec<_>>().join(" · ")
}

fn short(gauge: &Gauge) -> String {
    fullest_quota(gauge).map_or_else(|| tokens(gauge), share)
}

fn fullest_quota(gauge: &Gauge) -> Option<&Quota> {
    gauge.quotas.iter().max_by(|a, b| a.used_percent.total_cmp(&b.used_percent))
}

fn share(quota: &Quota) -> String {
    format!("{} {:.0}%", quota.window, quota.used_percent)
}

fn tokens(gauge: &Gauge) -> String {
    match gauge.today.tokens.total() {
        count @ ..1000 => format!("{count} tok"),
        count @ ..1_000_000 => format!("{}k tok", count / 1000),
        count => format!("{:.1}M tok", count as f64 / 1e6),
    }
}

#[cfg(test)]
mod tests {
    use muster_events::Tokens;

    use super::*;

    #[test]
    fn the_nearest_limit_is_the_last_to_give_way() {
        let quota = |window: &str, used_percent| Quota { window: window.into(), used_percent };
        let gauge = |name: &str, input, quotas| {
            let mut gauge = Gauge { name: name.into(), quotas, ..Gauge::default() };
            gauge.today.add(Tokens { input, ..Tokens::default() }, Some(1.5));
            gauge
        };
        let gauges = [
            gauge("claude", 2_340_000, vec![quota("5h", 12.0), quota("7d", 91.0)]),
            gauge("codex", 45_600, vec![]),
        ];
        assert_eq!(
            [80, 40, 20, 10].map(|room| line(&gauges, room).to_string()),
            [
                " ▲ claude 2.3M tok · 5h 12% · 7d 91%  codex 45k tok · $1.50 ",
                " ▲ claude 7d 91%  codex 45k tok ",
                " ▲ claude 7d 91% ",
                "",
            ]
        );
    }
}
