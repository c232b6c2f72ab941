//! Amp, whose thread is one document that is written anew each time.

use std::path::Path;

use super::{About, Format, Provider, folder_of};
use crate::json::Json;
use crate::reading::{Naming, Reading, tokens};
use crate::text::words;
use crate::transcript::Source;
use crate::turn::Turn;

pub struct Amp;

const COUNTS: [&str; 4] =
    ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];

impl Provider for Amp {
    fn about(&self) -> About {
        About {
            agent: "amp",
            roots: &[("AMP_DATA_DIR", ""), ("XDG_DATA_HOME", "amp"), ("~", ".local/share/amp")],
            subfolders: &[("threads", 1)],
            resume: &["amp", "threads", "continue", "{}"],
        }
    }

    fn source(&self, path: &Path, parts: &[&str]) -> Option<Source> {
        let source = Source::lines(path, parts.last()?.strip_suffix(".json")?);
        Some(Source { format: Format::Document, ..source })
    }

    fn record(&self, thread: Json, reading: &mut Reading) {
        reading.at(thread.get("created").time());
        reading.name(Naming::Generated, thread.get("title").name());
        if let Some(tree) = thread.at(&["env", "initial", "trees"]).items().next() {
            reading.cwd = folder_of(tree.get("uri"));
            let branch = tree.at(&["repository", "ref"]).name();
            reading.branch = branch.map(|it| it.trim_start_matches("refs/heads/").to_owned());
        }
        for message in thread.get("messages").items() {
            let (content, usage) = (message.get("content"), message.get("usage"));
            reading.at(message.at(&["meta", "sentAt"]).or(usage.get("timestamp")).time());
            if message.get("role").is("assistant") {
                reading.answer(Json::ABSENT);
                reading.says(content);
                reading.runs_on(usage.get("model"));
                reading.spends(Turn { tokens: tokens(usage, COUNTS), ..Turn::default() });
            } else if message.get("role").is("user") {
                reading.results(content);
                reading.prompt(&words(content));
            }
        }
        // The ledger of older threads repeats whatever the messages say.
        if reading.turns.is_empty() {
            for event in thread.at(&["usageLedger", "events"]).items() {
                reading.at(event.get("timestamp").time());
                reading.runs_on(event.get("model"));
                let tokens = tokens(event.get("tokens"), ["input", "output", "", ""]);
                reading.spends(Turn { tokens, ..Turn::default() });
            }
        }
    }
}
