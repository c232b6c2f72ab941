//! Which keys do what: the action table with the user's `ui.action_keys` laid over it.
//!
//! A bad or clashing entry is reported, and every other key still works.

mod chord;
mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use muster_client::AgentInfo;
use muster_events::{Problem, names};
use muster_terminal::input::Key;

pub use chord::{Chord, Scope};
pub use table::{Action, Direction, Row, Spec, is_offered};

use crate::inbox;
use crate::replay::{self, Control};

#[derive(Clone, Debug)]
pub struct Keymap {
    bindings: Vec<Binding>,
    inbox: Option<Box<Keymap>>,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub spec: Spec,
    pub chords: Vec<Chord>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Lookup {
    Action(Action),
    /// More keys must follow.
    Prefix,
    Unbound,
}

/// One line of the menu of keys that can follow a prefix.
pub struct MenuItem<'a> {
    pub key: Key,
    pub label: &'a str,
}

impl Keymap {
    /// An entry of `remaps` replaces its action's keys in the scopes that it names, and an empty
    /// one in both. It wins against a default that it clashes with.
    pub fn new(agents: &[AgentInfo], remaps: &BTreeMap<String, String>) -> (Self, Vec<Problem>) {
        let own = remaps.iter().filter(|(id, _)| !id.starts_with(replay::keys::PREFIX));
        let (of_inbox, own): (Vec<_>, Vec<_>) =
            own.partition(|(id, _)| id.starts_with(inbox::keys::PREFIX));
        let (mut keymap, mut problems) = Self::of(table::specs(agents), own.into_iter());
        let (mut inbox, more) =
            Self::of(table::specs_of("Inbox", inbox::keys::TABLE), of_inbox.into_iter());
        inbox.adopt(keymap.bindings.iter().filter(|it| it.spec.group == table::WORK).cloned());
        keymap.inbox = Some(Box::new(inbox));
        problems.extend(more);
        (keymap, problems)
    }

    /// The keys that work while the inbox is open.
    pub fn inbox(&self) -> &Self {
        self.inbox.as_deref().unwrap_or(self)
    }

    /// A replay's own keys, then the sidebar's keys that are left. Those of actions that would
    /// change something lead to a refusal, from their first key on.
    pub fn for_replay(remaps: &BTreeMap<String, String>) -> (Self, Vec<Problem>) {
        let own = remaps.iter().filter(|(id, _)| id.starts_with(replay::keys::PREFIX));
        let (mut keymap, problems) = Self::of(table::specs_of("Replay", replay::keys::TABLE), own);
        let (looking, acting): (Vec<_>, Vec<_>) = (Self::new(&[], remaps).0.bindings.into_iter())
            .partition(|binding| replay::keys::only_looks(&binding.spec.action));
        let refused = acting.into_iter().map(|Binding { spec, mut chords }| {
            chords.iter_mut().for_each(|chord| chord.keys.truncate(1));
            let action = Action::Replay(Control::Refuse);
            Binding { spec: Spec { action, is_offered: false, ..spec }, chords }
        });
        keymap.adopt(looking.into_iter().chain(refused));
        (keymap, problems)
    }

    /// Adds another keymap's bindings, with those of their sidebar keys that are free here.
    fn adopt(&mut self, bindings: impl Iterator<Item = Binding>) {
        for mut binding in bindings {
            let is_free = |chord: &Chord| self.chords().all(|(it, _)| !it.clashes_with(chord));
            binding.chords.retain(|chord| chord.scope == Scope::Sidebar && is_free(chord));
            self.bindings.push(binding);
        }
    }

    fn of<'a>(
        specs: Vec<Spec>,
        remaps: impl Iterator<Item = (&'a String, &'a String)>,
    ) -> (Self, Vec<Problem>) {
        let unbound = |spec| Binding { spec, chords: Vec::new() };
        let mut keymap = Self { bindings: specs.into_iter().map(unbound).collect(), inbox: None };
        let mut defaults: Vec<_> = (keymap.bindings.iter())
            .map(|binding| Chord::parse_all(&binding.spec.keys).unwrap_or_default())
            .collect();
        let mut problems = Vec::new();
        for (id, keys) in remaps {
            match keymap.index_of(id).and_then(|index| Ok((index, Chord::parse_all(keys)?))) {
                Ok((index, chords)) => {
                    let is_named = |scope| chords.iter().any(|chord| chord.scope == scope);
                    defaults[index].retain(|old| !chords.is_empty() && !is_named(old.scope));
                    problems
                        .extend(chords.into_iter().filter_map(|it| keymap.bind(index, it).err()));
                }
                Err(problem) => {
                    problems.push(problem.context(format!("ui.action_keys.{id} is ignored")))
                }
            }
        }
        for (index, chords) in defaults.into_iter().enumerate() {
            problems.extend(chords.into_iter().filter_map(|chord| keymap.bind(index, chord).err()));
        }
        (keymap, problems)
    }

    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    pub fn lookup(&self, pressed: &Chord) -> Lookup {
        match self.chords().find(|(chord, _)| chord.starts_with(pressed)) {
            Some((chord, spec)) if chord == pressed => Lookup::Action(spec.action.clone()),
            Some(_) => Lookup::Prefix,
            None => Lookup::Unbound,
        }
    }

    /// The first chord for `action` in this scope, and its label.
    pub fn hint(&self, action: &Action, scope: Scope) -> Option<(&Chord, &str)> {
        let found =
            self.chords().find(|(chord, spec)| spec.action == *action && chord.scope == scope);
        found.map(|(chord, spec)| (chord, spec.label.as_str()))
    }

    /// What to press for `action`, for use in a sentence.
    pub fn key_for(&self, action: &Action, scope: Scope) -> String {
        let any = || self.chords().find(|(_, spec)| spec.action == *action).map(|(chord, _)| chord);
        let chord = self.hint(action, scope).map(|(chord, _)| chord).or_else(any);
        chord.map_or_else(|| "(no key)".to_owned(), Chord::to_string)
    }

    pub fn menu(&self, prefix: &Chord) -> Vec<MenuItem<'_>> {
        let mut items: Vec<MenuItem> = Vec::new();
        for (chord, spec) in
            self.chords().filter(|(it, spec)| spec.is_offered && it.starts_with(prefix))
        {
            let (key, label) = match chord.keys[prefix.keys.len()..] {
                [] => continue,
                [key] => (key, spec.label.as_str()),
                [key, ..] => (key, table::menu_name(key.text().unwrap_or_default())),
            };
            if items.iter().all(|item| item.key != key) {
                items.push(MenuItem { key, label });
            }
        }
        items
    }

    /// The sidebar's key that opens the menu with `action` in it, and that menu's name.
    pub fn menu_of(&self, action: &Action) -> Option<MenuItem<'_>> {
        let [key, _, ..] = self.hint(action, Scope::Sidebar)?.0.keys[..] else { return None };
        Some(MenuItem { key, label: table::menu_name(key.text()?) })
    }

    fn chords(&self) -> impl Iterator<Item = (&Chord, &Spec)> {
        self.bindings.iter().flat_map(|it| it.chords.iter().map(move |chord| (chord, &it.spec)))
    }

    fn index_of(&self, id: &str) -> Result<usize, Problem> {
        let ids = || self.bindings.iter().map(|binding| binding.spec.id.as_str());
        ids().position(|known| known == id).ok_or_else(|| {
            let hint = names::suggestion(id, ids());
            Problem::new("there is no such action")
                .hint(hint.as_deref().unwrap_or("docs/keys.md lists the actions."))
        })
    }

    fn bind(&mut self, index: usize, chord: Chord) -> Result<(), Problem> {
        let id = &self.bindings[index].spec.id;
        if let Some((taken, owner)) = self.chords().find(|(other, _)| other.clashes_with(&chord)) {
            return Err(Problem::new(format!("Keys clash, so `{chord}` does not run {id}"))
                .because(format!("`{taken}` runs {}", owner.id))
                .hint("Give one of them another key under ui.action_keys, or \"\" for none."));
        }
        self.bindings[index].chords.push(chord);
        Ok(())
    }
}

impl Binding {
    pub fn keys_in(&self, scope: Scope) -> Vec<String> {
        self.chords.iter().filter(|chord| chord.scope == scope).map(Chord::to_string).collect()
    }
}
