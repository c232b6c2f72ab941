//! What models cost: a dated table, and the user's corrections under `prices` in the config.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Deserializer, de};

use crate::Config;
use crate::yaml::Document;

#[derive(Clone, Debug, Deserialize)]
pub struct Prices {
    /// The day on which the built-in prices were read.
    pub dated: String,
    models: BTreeMap<String, Price>,
}

/// US dollars for a million tokens.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Price {
    pub input: Rate,
    pub output: Rate,
    /// Without one, cached tokens cost as much as input.
    pub cache_read: Option<Rate>,
    pub cache_write: Option<Rate>,
    pub long_context: Option<LongContext>,
    /// The factor for a request in fast mode. Without one, such a request has no cost.
    pub fast: Option<Rate>,
}

/// The rates of a request whose whole input is `over` this many tokens.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct LongContext {
    pub over: u64,
    pub input: Rate,
    pub output: Rate,
}

/// Finite, and never negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate(pub f64);

impl Eq for Rate {}

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let rate = text.trim().trim_start_matches('$').parse().ok();
        rate.filter(|rate: &f64| rate.is_finite() && *rate >= 0.0).map(Self).ok_or_else(|| {
            de::Error::custom(format!("expected a number such as 1.25, found `{text}`"))
        })
    }
}

impl Prices {
    pub fn new(config: &Config) -> Self {
        let mut prices: Self = Document::parse(Path::new(""), include_str!("prices.yaml"))
            .and_then(|document| document.read(&document.root))
            .expect("a test reads the built-in table");
        let own = config.prices.iter().map(|(model, price)| (model.to_lowercase(), price.clone()));
        prices.models.extend(own);
        prices
    }

    /// By its full name, else without its `provider/` and its date. A near name is never used.
    pub fn of(&self, model: &str) -> Option<&Price> {
        let full = model.to_lowercase();
        let bare = full.rsplit('/').next().unwrap_or_default();
        let undated = (bare.rsplit_once('-'))
            .filter(|(_, date)| date.len() == 8 && date.bytes().all(|it| it.is_ascii_digit()))
            .map_or(bare, |(name, _)| name);
        // Copilot writes claude-haiku-4.5.
        let dashed = undated.replace('.', "-");
        [&full, bare, undated, &dashed].into_iter().find_map(|name| self.models.get(name))
    }
}
