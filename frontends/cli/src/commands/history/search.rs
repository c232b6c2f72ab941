//! `history search`.

use clap::Args;
use muster_client::Problem;
use muster_events::age;
use muster_events::limits::SEARCH_BYTES_MAX;
use muster_transcripts::{Hit, Role};
use serde_json::json;

use super::selection::{Filter, Selection, counting, short_id, tilde};
use crate::context::Context;
use crate::input;
use crate::output::{self, Tone};

/// Search what you and the agents said
#[derive(Args)]
#[command(after_help = "\
A message matches if each word of the query begins one of its words. The best come first.

Example:
  muster history search --agent claude,codex flaky migrat")]
pub struct Search {
    /// The words [default: from standard input]
    query: Vec<String>,
    #[command(flatten)]
    filter: Filter,
    /// Show this many conversations
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Show this many matches of each
    #[arg(long, value_name = "N", default_value_t = 2)]
    snippets: usize,
    /// Make the index anew first
    #[arg(long)]
    reindex: bool,
}

impl Search {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let query = match self.query.is_empty() && !self.reindex {
            true => input::text_from(None, "query", SEARCH_BYTES_MAX, "Give a few words.")?,
            false => self.query.join(" "),
        };
        let selection = Selection::read(context, &self.filter)?;
        let (among, reindex) = (selection.listed(), self.reindex);
        let (conversations_max, snippets_max) = (self.limit, self.snippets);
        let search =
            muster_transcripts::Search { query: &query, conversations_max, snippets_max, reindex };
        let hits =
            counting("Indexing", |progress| selection.library.search(&among, search, progress))?;
        if context.json {
            let value = |hit: &Hit| {
                let mut value = json!(hit.conversation.listing(selection.now));
                value["snippets"] = json!(hit.snippets);
                value
            };
            return output::json(&hits.iter().map(value).collect::<Vec<_>>());
        }
        let count = output::count(among.len(), "conversation");
        match hits.is_empty() {
            true if among.is_empty() => output::line(&selection.nothing("conversations")),
            true if query.is_empty() => output::line(&format!("Indexed {count}.")),
            true => output::line(&format!("No message in {count} has all these words.")),
            false => hits.iter().try_for_each(|hit| print(&selection, hit)),
        }
    }
}

fn print(selection: &Selection, Hit { conversation: it, snippets }: &Hit) -> Result<(), Problem> {
    let (age, folder) =
        (age(selection.now.since(it.updated)), tilde(&selection.home, it.cwd.as_deref()));
    let heading = format!("{}  {}", short_id(&it.id), it.title);
    let about = format!("  {}, {age} ago, {folder}", it.root.name());
    output::spans([(&*heading, Tone::Heading), (&about, Tone::Faint)])?;
    for snippet in snippets {
        let speaker = if snippet.role == Role::User { "you" } else { &it.root.agent };
        let speaker = format!("  {speaker}: ");
        let (mut spans, mut done) = (vec![(&*speaker, Tone::Faint)], 0);
        for span in &snippet.matches {
            spans.push((&snippet.text[done..span.start], Tone::Plain));
            spans.push((&snippet.text[span.clone()], Tone::NeedsYou));
            done = span.end;
        }
        spans.push((&snippet.text[done..], Tone::Plain));
        output::spans(spans)?;
    }
    Ok(())
}
