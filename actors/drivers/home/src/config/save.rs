//! Changes keys of `config.yaml` and leaves every other byte as the user wrote it.
//!
//! An edit is written only if parsing it gives the old config with just that change.

use muster_events::{NewLayout, Problem};
use serde_json::Value;

use super::{Config, Profile, edit};
use crate::yaml::{Document, Source};
use crate::{Home, files};

const DEFAULT_PROFILE: [&str; 2] = ["setup", "default_profile"];

impl Config {
    /// Sets `ui.terminal_new_layout`, creating the file if there is none.
    pub fn save_new_layout(home: &Home, layout: NewLayout) -> Result<(), Problem> {
        let value = match layout {
            NewLayout::Split => "split",
            NewLayout::Tabs => "tabs",
        };
        let by_hand = format!("Set `terminal_new_layout: {value}` under `ui:` yourself.");
        let mut draft = Draft::open(home, "ui.terminal_new_layout", by_hand)?;
        draft.change(["ui", "terminal_new_layout"], Some(&value.into()), |config| {
            config.ui.terminal_new_layout = layout;
        })?;
        draft.write()
    }

    /// Adds all of these, each a name with the keys to write under it, or else none.
    pub fn add_profiles(
        home: &Home,
        profiles: &[(String, Value)],
        default: Option<&str>,
    ) -> Result<(), Problem> {
        let mut draft = Draft::open(home, "profiles", "Add to `profiles:` yourself.".to_owned())?;
        // Each goes to the top of the section.
        for (name, keys) in profiles.iter().rev() {
            let refused = Problem::new(format!("Cannot add a profile called {name:?}"));
            if !Profile::is_name(name) {
                return Err(refused.hint(Profile::name_hint()));
            }
            if draft.parse(&draft.text)?.0.profiles.contains_key(name) {
                let hint = format!("Edit it in config.yaml, or `muster profile remove {name}`.");
                return Err(refused.because("there is one already").hint(hint));
            }
            let profile = serde_json::from_value(keys.clone()).map_err(|it| refused.because(it))?;
            draft.change(["profiles", name], Some(keys), |config| {
                config.profiles.insert(name.clone(), profile);
            })?;
        }
        if let Some(name) = default {
            draft.change(DEFAULT_PROFILE, Some(&name.into()), |config| {
                config.setup.default_profile = Some(name.to_owned());
            })?;
        }
        Self::from_text(home, &draft.text).map_err(|problem| problem.context(&draft.failed))?;
        draft.write()
    }

    /// The profile's folder stays.
    pub fn remove_profile(home: &Home, name: &str) -> Result<(), Problem> {
        let by_hand = format!("Delete `{name}` under `profiles:` yourself.");
        let mut draft = Draft::open(home, "profiles", by_hand)?;
        let (config, _) = draft.parse(&draft.text)?;
        config.profile(name)?;
        draft.change(["profiles", name], None, |config| drop(config.profiles.remove(name)))?;
        if config.setup.default_profile.as_deref() == Some(name) {
            draft.change(DEFAULT_PROFILE, None, |config| config.setup.default_profile = None)?;
        }
        draft.write()
    }
}

struct Draft<'a> {
    home: &'a Home,
    source: Source,
    text: String,
    failed: String,
    by_hand: String,
}

impl<'a> Draft<'a> {
    fn open(home: &'a Home, subject: &str, by_hand: String) -> Result<Self, Problem> {
        let file = home.config_file();
        let failed = format!("Cannot save {subject} in {}", file.display());
        let source = Source::read(&file).map_err(|problem| problem.context(&failed))?;
        Ok(Self { home, text: source.text.clone(), source, failed, by_hand })
    }

    fn parse(&self, text: &str) -> Result<(Config, Document), Problem> {
        Document::parse(&self.home.config_file(), text)
            .and_then(|document| Ok((document.read(&document.root)?, document)))
            .map_err(|problem| problem.context(&self.failed))
    }

    /// Sets the key, or without a value removes it. `effect` says what that should come to.
    fn change(
        &mut self,
        key: [&str; 2],
        value: Option<&Value>,
        effect: impl FnOnce(&mut Config),
    ) -> Result<(), Problem> {
        let (mut wanted, document) = self.parse(&self.text)?;
        effect(&mut wanted);
        let proposals = match value {
            Some(value) => Vec::from_iter(edit::set(&self.text, &document.root, key, value)),
            None => edit::removals(&self.text, &document.root, key),
        };
        let is_right = |text: &String| self.parse(text).is_ok_and(|(config, _)| config == wanted);
        self.text = proposals.into_iter().find(is_right).ok_or_else(|| {
            let cause = "the way the file is written leaves no safe place for the change";
            Problem::new(&self.failed).because(cause).hint(&self.by_hand)
        })?;
        Ok(())
    }

    fn write(self) -> Result<(), Problem> {
        files::write_through_links(&self.home.config_file(), &self.source.encode(&self.text))
            .map_err(|error| Problem::new(self.failed).because(error).hint(self.by_hand))
    }
}

#[cfg(test)]
mod tests;
