//! `snippets`: the saved prompts.

use clap::Args;
use muster_client::Problem;
use muster_home::{Snippet, SnippetOrigin};

use crate::context::{self, Context};
use crate::output::{self, Tone, cell, toned};

/// List the saved prompts, or print one
#[derive(Args)]
#[command(after_help = "Examples:\n  muster snippets audit\n  muster send api web --snippet audit")]
pub struct Snippets {
    /// The snippet to print
    key: Option<String>,
}

impl Snippets {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let here = context::current_dir()?;
        let project = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
        let snippets = muster_home::Snippets::load(context.client.home(), Some(project));
        snippets.problems().iter().for_each(output::warning);
        if let Some(key) = &self.key {
            let snippet = snippets.get(key)?;
            return context.print(snippet, || snippet.prompt().trim_end().to_owned());
        }
        if context.json {
            return output::json(&snippets.iter().collect::<Vec<_>>());
        }
        let row = |snippet: &Snippet| {
            let optional = |text: &Option<String>| cell(text.as_deref().unwrap_or_default());
            let from = match snippet.origin {
                SnippetOrigin::BuiltIn => "built in",
                SnippetOrigin::User => "yours",
                SnippetOrigin::Project => "project",
            };
            [
                cell(&snippet.key),
                optional(&snippet.category),
                optional(&snippet.description),
                toned(from, Tone::Faint),
            ]
        };
        output::table(
            ["KEY", "CATEGORY", "DESCRIPTION", "FROM"],
            snippets.iter().map(row).collect(),
        )
    }
}
