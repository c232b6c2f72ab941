//! A program that reports nothing: no hooks, no transcript, no state. Only its screen tells.

use std::io;

use super::persona::{Failure, Look, Meaning, Moment, Persona};

pub struct Silent;

impl Persona for Silent {
    fn look(&self) -> Look {
        Look::Plain
    }

    fn meaning(&self, draft: &str) -> Meaning {
        Meaning::of_escape(draft).unwrap_or_else(|| Meaning::Prompt(draft.trim().to_owned()))
    }

    fn describe(&self, _: Failure) -> String {
        "The model did not answer.".to_owned()
    }

    fn announce(&mut self, _: Moment) -> io::Result<String> {
        Ok(String::new())
    }
}
