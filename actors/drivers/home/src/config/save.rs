//! Changes one key of `config.yaml` and leaves every other byte as the user wrote it.
//!
//! An edit is written only if parsing it gives the old config with just that change.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use muster_events::{NewLayout, Problem};

use super::Config;
use crate::yaml::{Document, Entry, Node, Source};
use crate::{Home, files};

const SECTION: &str = "ui";
const KEY: &str = "terminal_new_layout";

impl Config {
    /// Sets `ui.terminal_new_layout`, creating the file if there is none.
    pub fn save_new_layout(home: &Home, layout: NewLayout) -> Result<(), Problem> {
        let file = home.config_file();
        let value = match layout {
            NewLayout::Split => "split",
            NewLayout::Tabs => "tabs",
        };
        let failed = format!("Cannot save {SECTION}.{KEY} in {}", file.display());
        let by_hand = format!("Set `{KEY}: {value}` under `{SECTION}:` yourself.");
        let parse = |text: &str| -> Result<(Self, Document), Problem> {
            let document = Document::parse(&file, text)?;
            Ok((document.read(&document.root)?, document))
        };

        let source = Source::read(&file).map_err(|problem| problem.context(&failed))?;
        let (mut wanted, document) =
            parse(&source.text).map_err(|problem| problem.context(&failed))?;
        wanted.ui.terminal_new_layout = layout;
        let edited = edit(&source.text, &document.root, value)
            .filter(|text| parse(text).is_ok_and(|(config, _)| config == wanted))
            .ok_or_else(|| {
                let cause = "the way the file is written leaves no safe place for the change";
                Problem::new(&failed).because(cause).hint(&by_hand)
            })?;
        write_through_links(&file, &source.encode(&edited))
            .map_err(|error| Problem::new(&failed).because(error).hint(&by_hand))
    }
}

fn edit(text: &str, root: &Node, value: &str) -> Option<String> {
    let newline = ["\r\n", "\n", "\r"].into_iter().find(|ending| text.contains(ending));
    let newline = newline.unwrap_or("\n");
    let pair = format!("{KEY}: {value}");

    let Some(section) = root.entry(SECTION) else {
        if let Some(inside) = after_brace(text, root) {
            return splice(text, inside..inside, &format!("{SECTION}: {{{pair}}}, "));
        }
        let end = end_of_document(text);
        let is_on_new_line = end == 0 || text[..end].ends_with(['\n', '\r']);
        let gap = if is_on_new_line { "" } else { newline };
        let indent = indentation(text, root).unwrap_or_default();
        let lines = format!("{gap}{indent}{SECTION}:{newline}{indent}  {pair}{newline}");
        return splice(text, end..end, &lines);
    };
    if let Some(entry) = section.node.entry(KEY) {
        if !entry.node.is_null() {
            return splice(text, entry.node.span.clone(), value);
        }
        return splice(text, null_value(text, entry)?, &format!(" {value}"));
    }
    if let Some(inside) = after_brace(text, &section.node) {
        let comma = if section.node.entries().is_empty() { "" } else { ", " };
        return splice(text, inside..inside, &format!("{pair}{comma}"));
    }

    let (text, indent) = match indentation(text, &section.node) {
        Some(indent) => (text.to_owned(), indent),
        None => (splice(text, null_value(text, section)?, "")?, indentation(text, root)? + "  "),
    };
    // Right under the section's own line, so that no comment is parted from its key.
    let rest = text.get(section.key_span.end..)?;
    let end = section.key_span.end + rest.find(['\r', '\n']).unwrap_or(rest.len());
    splice(&text, end..end, &format!("{newline}{indent}{pair}"))
}

fn splice(text: &str, old: Range<usize>, new: &str) -> Option<String> {
    Some([text.get(..old.start)?, new, text.get(old.end..)?].concat())
}

/// Where the entries of a map in braces begin.
fn after_brace(text: &str, map: &Node) -> Option<usize> {
    text.get(map.span.start..)?.starts_with('{').then_some(map.span.start + 1)
}

/// From the colon to the end of the `~` or `null`, if one is written.
fn null_value(text: &str, entry: &Entry) -> Option<Range<usize>> {
    let start = entry.key_span.end + text.get(entry.key_span.end..)?.find(':')? + 1;
    Some(start..if entry.node.span.is_empty() { start } else { entry.node.span.end })
}

/// The spaces before a map's keys.
fn indentation(text: &str, map: &Node) -> Option<String> {
    let before = text.get(..map.entries().first()?.key_span.start)?;
    Some(before[before.trim_end_matches(' ').len()..].to_owned())
}

/// Before the `...` that may close a document.
fn end_of_document(text: &str) -> usize {
    text.rfind("\n...").map_or(text.len(), |line_feed| line_feed + 1)
}

/// Replacing a link would cut the config off from the dotfiles that it lives in.
fn write_through_links(file: &Path, bytes: &[u8]) -> io::Result<()> {
    match file.canonicalize() {
        Ok(target) => {
            let permissions = fs::metadata(&target)?.permissions();
            if permissions.readonly() {
                return Err(io::Error::other("the file is read-only"));
            }
            files::replace(&target, bytes, permissions)
        }
        // A loop of links is another kind of error, so this ends.
        Err(error) if error.kind() == ErrorKind::NotFound => match file.read_link() {
            Ok(target) => write_through_links(&files::parent(file).join(target), bytes),
            Err(_) => {
                DirBuilder::new().recursive(true).mode(0o700).create(files::parent(file))?;
                files::write_private(file, bytes)
            }
        },
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests;
