//! Gets the words out of a record's content, in a form that is safe to show.

use muster_events::printable;

use crate::json::Json;

/// No format nests its content deeper.
const DEPTH_MAX: usize = 8;
const CONTENT_KEYS: [&str; 7] =
    ["text", "thinking", "think", "content", "output", "functionResponse", "response"];

/// The text of a string, of a block or of a list of blocks.
pub fn words(content: Json) -> String {
    let mut pieces = Vec::new();
    gather(content, DEPTH_MAX, &mut pieces);
    plain(&pieces.join("\n"))
}

fn gather(content: Json, depth: usize, pieces: &mut Vec<String>) {
    let Some(depth) = depth.checked_sub(1) else { return };
    pieces.extend(content.name());
    let inner = CONTENT_KEYS.iter().map(|key| content.get(key)).find(|inner| inner.exists());
    content.items().chain(inner).for_each(|inner| gather(inner, depth, pieces));
}

/// The strings among a tool's arguments, which may themselves be JSON inside a string.
pub fn arguments(input: Json) -> String {
    let joined = |input: Json| input.strings().filter_map(Json::name).collect::<Vec<_>>().join(" ");
    let outer = joined(input);
    let mut parser = crate::json::Parser::default();
    let inner = parser.parse(outer.as_bytes()).filter(|it| it.is_object() && !input.is_object());
    plain(&inner.map(joined).unwrap_or_else(|| outer.clone()))
}

/// `text` without a terminal's escape sequences and other control characters.
pub fn plain(text: &str) -> String {
    let mut pieces = text.split('\x1b');
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let mut chars = piece.chars();
        kept += match chars.next() {
            Some('[') => chars.as_str().split_once(|c| c >= '@').map_or("", |(_, rest)| rest),
            Some(']') => piece.split_once('\x07').map_or("", |(_, rest)| rest),
            Some('(' | ')') => chars.as_str().get(1..).unwrap_or_default(),
            _ => chars.as_str(),
        };
    }
    printable(&kept)
}

/// `text` without the leading elements that an agent, not a person, put there.
pub fn without_context<'a>(text: &'a str, tags: &[&str]) -> &'a str {
    let mut rest = text.trim();
    while let Some(tag) =
        tags.iter().find(|tag| rest.strip_prefix('<').is_some_and(|it| it.starts_with(**tag)))
    {
        rest = rest.split_once(&format!("</{tag}>")).map_or("", |(_, rest)| rest.trim_start());
    }
    rest
}

/// What a person typed, where the agent wraps that in `<user_query>`.
pub fn query(text: &str) -> &str {
    let inside = text.split_once("<user_query>").and_then(|it| it.1.split_once("</user_query>"));
    inside.map_or(text, |(query, _)| query.trim())
}
