//! Reads a program's state from its reports and screen, and writes prompts to it.

use serde::{Deserialize, Serialize};

/// How to read one program's screen, as data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {}

/// One prompt, made ready for one program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Script {}
