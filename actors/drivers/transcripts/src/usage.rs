//! Adds up turns by day, model, agent, profile, or whatever a caller knows about a conversation.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use muster_events::{Timestamp, Tokens};
use serde::Serialize;

use crate::{Conversation, Spend};

pub enum By<'a> {
    /// Local days.
    Day(TimeZone),
    Model,
    /// Something about the conversation, such as its agent or its workspace.
    Label(&'a dyn Fn(&Conversation) -> Option<String>),
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Usage {
    pub total: Tokens,
    /// Of the turns whose price is known. `None` if there is no such turn.
    pub cost_usd: Option<f64>,
    pub turns: u64,
    pub unpriced_turns: u64,
    pub unpriced_models: BTreeSet<String>,
    pub skipped_lines: u64,
    /// In the order of their keys.
    pub rows: Vec<UsageRow>,
}

#[derive(Clone, Debug, Serialize)]
pub struct UsageRow {
    /// `None` for the turns that have no such thing.
    pub key: Option<String>,
    #[serde(flatten)]
    pub spend: Spend,
}

impl Usage {
    pub const ALL_TIME: Range<Timestamp> = Timestamp(i64::MIN)..Timestamp(i64::MAX);

    pub fn of<'a>(
        conversations: impl IntoIterator<Item = &'a Conversation>,
        by: &By,
        during: Range<Timestamp>,
    ) -> Self {
        let (mut usage, mut total) = (Self::default(), Spend::default());
        let mut rows = BTreeMap::<Option<String>, Spend>::new();
        for conversation in conversations {
            usage.skipped_lines += conversation.skipped_lines;
            let mut key = if let By::Label(label) = by { label(conversation) } else { None };
            let mut day = None::<Date>;
            for (turn, cost) in conversation.turns.iter().filter(|it| during.contains(&it.0.at)) {
                match by {
                    By::Day(zone) => {
                        let date = zone.to_datetime(turn.at.into()).date();
                        if day.replace(date) != Some(date) {
                            key = Some(date.to_string());
                        }
                    }
                    By::Model => key.clone_from(&turn.model),
                    By::Label(_) => {}
                }
                match rows.get_mut(&key) {
                    Some(row) => row.add(turn.tokens, *cost),
                    None => rows.entry(key.clone()).or_default().add(turn.tokens, *cost),
                }
                total.add(turn.tokens, *cost);
                if cost.is_none() {
                    usage.unpriced_models.insert(turn.model.clone().unwrap_or("unknown".into()));
                }
            }
        }
        let Spend { tokens, cost_usd, turns, unpriced_turns } = total;
        let rows = rows.into_iter().map(|(key, spend)| UsageRow { key, spend }).collect();
        Self { total: tokens, cost_usd, turns, unpriced_turns, rows, ..usage }
    }
}
