//! Chooses the tier for an agent that starts on a task, and says why.

use muster_events::work::{Routing, prose, words};
use muster_events::{Problem, Tier, one_line};

use crate::Agent;

/// The deprecated keys, strongest first, with the aliases that each means where
/// `models.capability` does not say.
const LEGACY_KEYS: [(&str, &[&str]); 4] =
    [("best", &["XL", "L"]), ("high", &["L"]), ("medium", &["M"]), ("low", &["S"])];
const TOKEN_CHARS_MAX: usize = 60;
/// Anyone can fill a body with markers.
const MARKERS_MAX: usize = 16;

/// What a task and the person who starts it say about the model.
#[derive(Clone, Copy, Debug, Default)]
pub struct Declared<'a> {
    pub explicit: Option<&'a str>,
    pub labels: &'a [String],
    pub body: &'a str,
    /// The user asked for the work. Otherwise only labels count, since anyone can write a body.
    pub is_own: bool,
}

impl Agent {
    /// Fails only for an explicit or a default tier that the menu lacks.
    pub fn route(&self, declared: &Declared) -> Result<Routing, Problem> {
        let mut router = Router { agent: self, warnings: Vec::new() };
        let (tier, reason) = match declared.explicit {
            Some(wanted) => (self.tier(Some(wanted))?, "you chose the tier".to_owned()),
            None => match router.declared(declared) {
                Some((Some(tier), reason)) => (Some(tier), reason),
                Some((None, reason)) => (self.tier(None)?, format!("the default: {reason}")),
                None => (self.tier(None)?, "the default: the task names no tier".to_owned()),
            },
        };
        Ok(Routing { agent: self.id().to_owned(), tier, reason, warnings: router.warnings })
    }
}

/// A tier and why; or why there is none, though the task has had its say.
type Choice = (Option<Tier>, String);

struct Router<'a> {
    agent: &'a Agent,
    warnings: Vec<String>,
}

impl Router<'_> {
    fn declared(&mut self, declared: &Declared) -> Option<Choice> {
        // GitHub promises no order of labels, and the same task must give the same words.
        let mut labels: Vec<_> =
            declared.labels.iter().map(|it| it.trim().to_lowercase()).collect();
        labels.sort();
        let from_labels = self.model_labels(&labels).or_else(|| self.legacy(&labels, "label "));
        if from_labels.is_some() {
            return from_labels;
        }
        let markers = markers(declared.body);
        if !declared.is_own && !markers.is_empty() {
            self.warnings.push("The body's markers are ignored: you did not start this".to_owned());
            return None;
        }
        let first = self.named(&markers, "marker @").into_iter().next();
        let first = first.map(|(marker, tier)| (Some(tier), format!("marker @{marker}")));
        first.or_else(|| self.legacy(&markers, "marker @"))
    }

    fn model_labels(&mut self, labels: &[String]) -> Option<Choice> {
        let named = self.named(labels, "label ");
        let (label, tier) = named.first()?;
        Some(match named.iter().find(|(_, other)| other != tier) {
            Some((other, _)) => (None, format!("labels {label} and {other} contradict each other")),
            None => (Some(tier.clone()), format!("label {label}")),
        })
    }

    /// The `model:` declarations that name a tier.
    fn named(&mut self, declarations: &[String], source: &str) -> Vec<(String, Tier)> {
        let mut named = Vec::new();
        for declaration in declarations {
            let Some(token) = declaration.strip_prefix("model:") else { continue };
            let shown = one_line(declaration, TOKEN_CHARS_MAX);
            match self.tier(token.trim()) {
                Some(tier) => named.push((shown, tier)),
                None => self.skip(&format!("{source}{shown}")),
            }
        }
        named
    }

    fn legacy(&mut self, declarations: &[String], source: &str) -> Option<Choice> {
        let present = LEGACY_KEYS.iter().filter(|(key, _)| declarations.iter().any(|it| it == key));
        for (key, aliases) in present {
            let mut capability = self.agent.config.models.capability.iter();
            let tier = match capability.find(|(name, _)| name.eq_ignore_ascii_case(key)) {
                Some((_, alias)) => self.tier(alias),
                None => aliases.iter().find_map(|alias| self.tier(alias)),
            };
            let Some(tier) = tier else {
                self.skip(&format!("{source}{key}"));
                continue;
            };
            let alias = tier.alias.to_lowercase();
            self.warnings
                .push(format!("The {source}{key} is deprecated: use the label model:{alias}"));
            return Some((Some(tier), format!("{source}{key}")));
        }
        None
    }

    fn tier(&self, token: &str) -> Option<Tier> {
        self.agent.tier(Some(token)).ok().flatten()
    }

    fn skip(&mut self, what: &str) {
        self.warnings
            .push(format!("The {what} is skipped: it names no tier of {}", self.agent.id()));
    }
}

/// The body's `@model:` and legacy markers, in order and without the `@`.
fn markers(body: &str) -> Vec<String> {
    let is_marker =
        |word: &&str| word.starts_with("model:") || LEGACY_KEYS.iter().any(|(key, _)| key == word);
    let said = prose(body).to_lowercase();
    let markers = words(&said).filter_map(|word| word.strip_prefix('@')).filter(is_marker);
    markers.take(MARKERS_MAX).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests;
