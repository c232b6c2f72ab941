//! The State from which a log begins once its older records have been archived.
//!
//! It is no cache, so it has to outlast a change to State. One of another version is rebuilt from
//! the archives; where those are gone, it is JSON, and is read for as long as it still fits.

use muster_events::{State, apply};
use muster_store::{Archives, Base, Head, Store};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;
use crate::file::FileReader;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedState {
    version: u32,
    /// Some of the records that led to it are lost, so that a replay would know less.
    #[serde(default)]
    pub is_salvaged: bool,
    checksum: String,
    state: Value,
}

/// Where a log or a file begins.
#[derive(Clone, Debug)]
pub struct Beginning {
    pub end: Head,
    pub saved: SavedState,
}

impl SavedState {
    pub fn new(state: &State, is_salvaged: bool) -> Result<Self, Error> {
        let state = serde_json::to_value(state).map_err(unsaveable)?;
        Ok(Self { version: State::VERSION, is_salvaged, checksum: checksum(&state), state })
    }

    pub fn is_intact(&self) -> bool {
        self.checksum == checksum(&self.state)
    }

    /// Changes the State, if it can be read, and leaves its version. Returns what `change` does.
    pub fn edit(&mut self, change: impl FnOnce(&mut State) -> bool) -> Result<bool, Error> {
        let Some(mut state) = self.read() else { return Ok(false) };
        let has_changed = change(&mut state);
        if has_changed {
            *self = Self { version: self.version, ..Self::new(&state, self.is_salvaged)? };
        }
        Ok(has_changed)
    }

    fn read(&self) -> Option<State> {
        State::deserialize(&self.state).ok()
    }

    fn read_if_best(&self) -> Option<State> {
        (self.version == State::VERSION || self.is_salvaged).then(|| self.read())?
    }

    #[cfg(test)]
    pub fn of_another_version(state: Value) -> Self {
        Self { version: 0, is_salvaged: false, checksum: checksum(&state), state }
    }
}

impl Beginning {
    pub fn of(store: &Store) -> Result<Option<Self>, Error> {
        store.base()?.as_ref().map(Self::from_base).transpose()
    }

    pub fn from_base(base: &Base) -> Result<Self, Error> {
        let saved = serde_json::from_slice(&base.state)
            .map_err(|error| Error::during("read the log's base")(error.into()))?;
        Ok(Self { end: base.end, saved })
    }

    pub fn to_base(&self) -> Result<Base, Error> {
        Ok(Base { end: self.end, state: serde_json::to_vec(&self.saved).map_err(unsaveable)? })
    }

    pub fn state(&self, archives: &Archives) -> Result<State, Error> {
        let state = self.saved.read_if_best().or_else(|| self.replayed(archives));
        state.or_else(|| self.saved.read()).filter(|state| state.seq == self.end.seq).ok_or_else(
            || Error::BaseUnreadable { seq: self.end.seq, folder: archives.folder().to_owned() },
        )
    }

    /// The same beginning as this version saves it, and its State.
    pub fn renewed(&self, archives: &Archives) -> Result<(Self, State), Error> {
        let state = self.state(archives)?;
        Ok((Self { end: self.end, saved: SavedState::new(&state, self.saved.is_salvaged)? }, state))
    }

    /// Goes back through the archives as far as it must or can, and replays them from there.
    fn replayed(&self, archives: &Archives) -> Option<State> {
        let (mut files, mut end) = (Vec::new(), self.end);
        let mut state = loop {
            let file = archives.ending_at(end)?;
            let beginning = FileReader::open(&file).ok()?.beginning;
            files.push(file);
            let Some(earlier) = beginning else { break State::default() };
            match earlier.saved.read_if_best() {
                Some(state) => break state,
                None if earlier.end.seq >= end.seq => return None,
                None if archives.ending_at(earlier.end).is_none() => break earlier.saved.read()?,
                None => end = earlier.end,
            }
        };
        for file in files.iter().rev() {
            for link in FileReader::open(file).ok()? {
                apply(&mut state, &link.ok()?.record);
            }
        }
        Some(state)
    }
}

/// The State before the first record that the log still has.
pub fn state_of(store: &Store) -> Result<State, Error> {
    Beginning::of(store)?.map_or(Ok(State::default()), |it| it.state(&store.archives()))
}

fn checksum(state: &Value) -> String {
    blake3::hash(state.to_string().as_bytes()).to_string()
}

fn unsaveable(error: serde_json::Error) -> Error {
    Error::during("save the state")(error.into())
}
