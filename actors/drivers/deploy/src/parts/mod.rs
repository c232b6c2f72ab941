//! One file for each thing that is deployed. Each turns a file's text into its next text.

pub mod document;
pub mod hooks;
mod json;
pub mod servers;
pub mod skills;
pub mod toml;

use muster_events::Problem;

fn unparsed(cause: impl std::fmt::Display) -> Problem {
    Problem::new(format!("it does not parse: {cause}"))
        .hint("Mend the file, and deploy again. Nothing of this profile was changed.")
}
