//! One request to a model, and what it cost.

use muster_events::{Timestamp, Tokens, TurnUsage};
use muster_home::Prices;
use serde::{Deserialize, Serialize};

const WEB_SEARCH_USD: f64 = 0.01;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// The provider's message or response id where the transcript has it, such as `msg_…` or
    /// `resp_…`. Turns with one id are counted once, whichever files they are in.
    pub id: String,
    /// Claude's request id, or the id that Codex gives all the responses to one prompt.
    pub request: Option<String>,
    pub at: Timestamp,
    pub model: Option<String>,
    pub tokens: Tokens,
    /// The part of `tokens.cache_write` that is kept for an hour, at twice the rate of input.
    pub hour_cache_write: u64,
    pub web_searches: u64,
    pub is_fast: bool,
    /// What the agent itself says that it cost.
    pub recorded_usd: Option<f64>,
    /// A second-hand copy. It counts only if no first-hand turn has its id.
    pub is_echo: bool,
    /// The answer was still arriving, so the counts may yet grow.
    pub is_open: bool,
    /// It adds up several requests, so its size says nothing about the length of their contexts.
    pub is_sum: bool,
}

impl Turn {
    /// Its transcript gave it no id, so it has one that was made up from its place there.
    pub(crate) fn is_nameless(&self) -> bool {
        self.id.split_once('@').is_some_and(|(_, place)| place.contains('#'))
    }

    /// `None` where the price is not known. Agents record a cost of zero for such a model.
    pub(crate) fn cost_usd(&self, prices: &Prices) -> Option<f64> {
        if let Some(recorded) = self.recorded_usd.filter(|usd| *usd > 0.0) {
            return Some(recorded);
        }
        let price = prices.of(self.model.as_deref()?)?;
        let speed = if self.is_fast { price.fast?.0 } else { 1.0 };
        let band = price.long_context.as_ref();
        let band = band.filter(|band| !self.is_sum && self.tokens.whole_input() > band.over);
        let (input, output) = band.map_or((price.input, price.output), |it| (it.input, it.output));
        // In the long band the cache's rates rise as that of input does.
        let rise = if price.input.0 > 0.0 { input.0 / price.input.0 } else { 1.0 };
        let for_an_hour = self.hour_cache_write.min(self.tokens.cache_write);
        let buckets = [
            (self.tokens.input, input.0),
            (self.tokens.output, output.0),
            (self.tokens.cache_read, price.cache_read.unwrap_or(price.input).0 * rise),
            (
                self.tokens.cache_write - for_an_hour,
                price.cache_write.unwrap_or(price.input).0 * rise,
            ),
            (for_an_hour, input.0 * 2.0),
        ];
        let millions: f64 = buckets.iter().map(|(count, rate)| *count as f64 * rate).sum();
        Some(millions / 1e6 * speed + self.web_searches as f64 * WEB_SEARCH_USD)
    }
}

impl From<&Turn> for TurnUsage {
    fn from(turn: &Turn) -> Self {
        Self { id: turn.id.clone(), at: turn.at, model: turn.model.clone(), tokens: turn.tokens }
    }
}

/// A sum of turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spend {
    pub tokens: Tokens,
    /// Of the turns whose price is known. `None` if there is no such turn.
    pub cost_usd: Option<f64>,
    pub turns: u64,
    /// The turns that `cost_usd` leaves out.
    pub unpriced_turns: u64,
}

impl Spend {
    pub fn add(&mut self, tokens: Tokens, cost_usd: Option<f64>) {
        self.tokens += tokens;
        self.turns += 1;
        match cost_usd {
            Some(cost) => *self.cost_usd.get_or_insert(0.0) += cost,
            None => self.unpriced_turns += 1,
        }
    }
}
