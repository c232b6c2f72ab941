//! A program that reports nothing: no hooks, no transcript, no state. Only its screen tells.

use std::io;

use super::persona::{Failure, Look, Meaning, Moment, Persona, slash_command};

pub struct Silent;

impl Persona for Silent {
    fn look(&self) -> Look {
        Look::Plain
    }

    fn meaning(&self, draft: &str) -> Meaning {
        match (draft.strip_prefix('!'), slash_command(draft)) {
            (Some(command), _) => Meaning::Shell(command.to_owned()),
            (_, Some(name)) => Meaning::Command(name.to_owned()),
            _ => Meaning::Prompt(draft.trim().to_owned()),
        }
    }

    fn describe(&self, _: Failure) -> String {
        "The model did not answer.".to_owned()
    }

    fn announce(&mut self, _: Moment) -> io::Result<String> {
        Ok(String::new())
    }
}
