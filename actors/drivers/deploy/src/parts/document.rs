//! The system document: a marked block, so that the user's own words around it stay.

use std::path::PathBuf;

use muster_events::Problem;

use super::unparsed;
use crate::ledger::Claims;
use crate::plan::change;

pub const KIND: &str = "block";
const BEGIN: &str = "<!-- muster: `muster deploy` writes from here -->";
const END: &str = "<!-- muster: up to here -->";

pub fn join(files: &[PathBuf]) -> Result<Option<String>, Problem> {
    let read = |file: &PathBuf| {
        let text = change::read(file)?.ok_or_else(|| {
            Problem::new(format!("There is no system document {}", file.display()))
                .hint("Write it, or correct `system_doc` in config.yaml.")
        })?;
        // The source may be a file that muster has deployed to, or a copy of one.
        let (before, _, after) = split(text.trim_start_matches('\u{feff}'))
            .map_err(|problem| problem.context(format!("Cannot use {}", file.display())))?;
        Ok(format!("{before}{after}").trim_end().replace("\r\n", "\n"))
    };
    let texts: Vec<String> = files.iter().map(read).collect::<Result<_, Problem>>()?;
    Ok(Some(texts.join("\n\n")).filter(|text| !text.trim().is_empty()))
}

pub fn edit(text: &str, wanted: Option<String>, claims: &mut Claims) -> Result<String, Problem> {
    let (before, present, after) = split(text)?;
    let wanted = wanted.map(|words| format!("\n{words}\n"));
    let present = present.map(|block| block.replace("\r\n", "\n"));
    if !claims.settle((KIND, "of instructions"), present.as_deref(), wanted.as_deref())? {
        return Ok(text.to_owned());
    }
    Ok(match wanted {
        Some(words) if present.is_some() => format!("{before}{BEGIN}{words}{END}{after}"),
        Some(words) if text.is_empty() => format!("{BEGIN}{words}{END}\n"),
        Some(words) => format!("{text}\n{BEGIN}{words}{END}\n"),
        None => match after.strip_prefix('\n').unwrap_or(after) {
            "" => before.strip_suffix('\n').unwrap_or(before).to_owned(),
            after => format!("{before}{after}"),
        },
    })
}

fn split(text: &str) -> Result<(&str, Option<&str>, &str), Problem> {
    let block =
        text.split_once(BEGIN).and_then(|(before, rest)| Some((before, rest.split_once(END)?)));
    match (block, text.matches(BEGIN).count() + text.matches(END).count()) {
        (_, 0) => Ok((text, None, "")),
        (Some((before, (block, after))), 2) => Ok((before, Some(block), after)),
        _ => Err(unparsed("muster's two marks are not there once each")),
    }
}
