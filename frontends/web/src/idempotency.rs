//! What each recent idempotency key was used for. The log has the keys, but not the commands.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, PoisonError};

use axum::http::StatusCode;
use muster_client::limits::WEB_IDEMPOTENCY_KEYS_MAX;
use muster_client::{Command, CommandKey, Problem};

use crate::failure::Failure;

#[derive(Clone, Default)]
pub struct UsedKeys {
    /// The hashes of each key and its command, oldest first.
    uses: Arc<Mutex<VecDeque<(u64, u64)>>>,
    hasher: RandomState,
}

impl UsedKeys {
    /// Whether the key is new. One that was used for another command is refused.
    pub fn claim(&self, key: &CommandKey, command: &Command) -> Result<bool, Failure> {
        let key = self.hasher.hash_one(&key.0);
        let command = self.hasher.hash_one(serde_json::to_vec(command).ok());
        let mut uses = self.uses.lock().unwrap_or_else(PoisonError::into_inner);
        match uses.iter().find(|(known, _)| *known == key) {
            Some((_, first)) if *first == command => Ok(false),
            Some(_) => {
                let problem = Problem::usage("That key has been used for another command")
                    .hint("Nothing was done. Give each command an Idempotency-Key of its own.");
                Err(Failure(StatusCode::UNPROCESSABLE_ENTITY, problem))
            }
            None => {
                if uses.len() == WEB_IDEMPOTENCY_KEYS_MAX {
                    uses.pop_front();
                }
                uses.push_back((key, command));
                Ok(true)
            }
        }
    }

    /// For a command that was refused, and so has not spent its key.
    pub fn release(&self, key: &CommandKey) {
        let key = self.hasher.hash_one(&key.0);
        self.uses.lock().unwrap_or_else(PoisonError::into_inner).retain(|(known, _)| *known != key);
    }
}
