//! `notes`: read and write the blackboard that agents share.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use jiff::tz::TimeZone;
use muster_client::{Command, Note, NoteFilter, NoteId, NoteScope, Problem, View};
use muster_events::limits::NOTE_BYTES_MAX;
use serde_json::json;

use crate::context::Context;
use crate::input;

/// Read the notes that agents leave for each other, or post one
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
A scope is global, a session's id or a workspace's name.

Examples:
  muster notes --tag auth
  muster notes post \"The token field is now access_token\" --tag auth
  muster notes post --scope web/login --file contract.md
  muster notes remove n41"
)]
pub struct Notes {
    #[command(subcommand)]
    action: Option<Action>,
    /// Only the notes in this scope
    #[arg(long)]
    scope: Option<String>,
    /// Only the notes with this tag; repeat it to ask for several
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Only the notes with all of these words
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// Only the latest N
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
}

#[derive(Subcommand)]
enum Action {
    /// Put a note on the blackboard
    Post {
        /// The note; without it, standard input
        text: Option<String>,
        /// Read the note from a file
        #[arg(long, value_name = "FILE", conflicts_with = "text")]
        file: Option<PathBuf>,
        /// Who reads it by default
        #[arg(long, default_value = "global")]
        scope: String,
        /// A word to find it by; repeat it for several
        #[arg(long = "tag", value_name = "TAG")]
        tags: Vec<String>,
    },
    /// Take a note off the blackboard; `muster log forget` erases its text
    Remove { note: String },
}

impl Notes {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        match self.action {
            Some(Action::Post { text, file, scope, tags }) => {
                let scope = scope_named(context, &view, &scope)?;
                let read =
                    || input::text_from(file.as_deref(), "note", NOTE_BYTES_MAX, "Sum it up.");
                let text = text.map_or_else(read, Ok)?.into();
                let answer = context.client.command(Command::PostNote { text, scope, tags })?;
                let note = NoteId(answer.seq.unwrap_or_default());
                context.print(&json!({"note": note}), || format!("Posted {note}."))
            }
            Some(Action::Remove { note }) => {
                let note: NoteId = note.parse()?;
                context.client.command(Command::RemoveNote { note })?;
                context.print(&json!({"note": note}), || format!("Removed {note}."))
            }
            None => {
                let scope =
                    self.scope.map(|word| scope_named(context, &view, &word)).transpose()?;
                let (scopes, search) = (Vec::from_iter(scope), self.search.unwrap_or_default());
                let mut notes =
                    view.notes_matching(&NoteFilter { scopes, tags: self.tags, search });
                notes.truncate(self.limit.unwrap_or(usize::MAX));
                notes.reverse();
                list(context, &view, &notes)
            }
        }
    }
}

fn scope_named(context: &Context, view: &View, word: &str) -> Result<NoteScope, Problem> {
    view.find_scope(word, context.client.own_session().and_then(|id| view.sessions.get(&id)))
}

fn list(context: &Context, view: &View, notes: &[&Note]) -> Result<(), Problem> {
    // A scope is printed as it is typed.
    let rows = notes.iter().map(|note| {
        let mut row = json!(note);
        row["scope"] = json!(note.scope.to_string());
        row
    });
    let zone = TimeZone::system();
    let shown = notes.iter().map(|note| {
        let tags: String = note.tags.iter().map(|tag| format!(" #{tag}")).collect();
        let (at, author) = (note.at.date_and_clock(&zone), note.author());
        // The indent keeps a note from passing for the heading of another.
        let text = note.text.replace('\n', "\n    ");
        format!("{}  {at}  from {author}  {}{tags}\n    {text}", note.note, note.scope)
    });
    context.print(&rows.collect::<Vec<_>>(), || match (notes, view.notes.len()) {
        (_, 0) => "The blackboard is empty. Post to it with `muster notes post TEXT`.".to_owned(),
        ([], all) => format!("No note matches, of {all} on the blackboard."),
        _ => shown.collect::<Vec<_>>().join("\n\n"),
    })
}
