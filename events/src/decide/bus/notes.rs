//! Rules for the blackboard.

use super::{Batch, as_sender, checked};
use crate::bus::{Note, NoteScope};
use crate::limits::{NOTE_BYTES_MAX, NOTE_TAG_CHARS_MAX, NOTE_TAGS_MAX};
use crate::{Event, NoteId, Origin, Problem, Text, one_line};

pub fn post(
    batch: &mut Batch,
    text: &Text,
    scope: &NoteScope,
    tags: &[String],
) -> Result<(), Problem> {
    let text = checked(text, "note", NOTE_BYTES_MAX)?;
    match scope {
        NoteScope::Global => {}
        NoteScope::Session(id) => drop(batch.session(*id)?),
        NoteScope::Workspace(id) => drop(batch.workspace(id)?),
    }
    let (note, tags) = (NoteId(batch.state().seq + 1), checked_tags(tags)?);
    as_sender(batch, Event::NotePosted { note, scope: scope.clone(), tags, text });
    Ok(())
}

fn checked_tags(given: &[String]) -> Result<Vec<String>, Problem> {
    let refuse = |why: String| {
        Err(Problem::usage(why).hint(format!(
            "Give up to {NOTE_TAGS_MAX} tags, each one word of up to {NOTE_TAG_CHARS_MAX} characters."
        )))
    };
    let mut tags = Vec::new();
    for tag in given.iter().map(|word| Note::tag(word)) {
        if !(1..=NOTE_TAG_CHARS_MAX).contains(&tag.chars().count())
            || tag.contains(|c: char| c.is_whitespace() || c.is_control())
        {
            return refuse(format!("{:?} cannot be a tag", one_line(&tag, NOTE_TAG_CHARS_MAX)));
        }
        if !tags.contains(&tag) {
            tags.push(tag);
        }
        if tags.len() > NOTE_TAGS_MAX {
            return refuse("The note has too many tags".to_owned());
        }
    }
    Ok(tags)
}

pub fn remove(batch: &mut Batch, id: NoteId) -> Result<(), Problem> {
    let note = batch.state().bus.notes.get(&id).ok_or_else(|| {
        Problem::new(format!("There is no note {id} on the blackboard"))
            .hint("`muster notes` lists them.")
    })?;
    if batch.origin() == Origin::Agent && note.session != batch.by() {
        return Err(Problem::new(format!("Note {id} is not yours"))
            .hint("Post a note that corrects it, or ask the user to remove it."));
    }
    as_sender(batch, Event::NoteRemoved { note: id });
    Ok(())
}
