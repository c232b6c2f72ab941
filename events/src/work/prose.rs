//! What a Markdown text says in its own voice: not what it quotes, shows as code or hides.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

/// Stands in for what is left out, so that the words around it do not meet.
const GAP: char = '\u{fffc}';
/// Elements whose content is code or a quotation.
const SILENT_ELEMENTS: [&str; 6] = ["blockquote", "code", "kbd", "pre", "q", "samp"];

/// The plain words of `markdown`, line by line.
pub fn prose(markdown: &str) -> String {
    let (mut said, mut blocks, mut elements) = (String::new(), 0_usize, 0_usize);
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::Image { .. }) => blocks += 1,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Image) => {
                blocks = blocks.saturating_sub(1);
            }
            Event::Html(html) | Event::InlineHtml(html) => {
                elements = still_open(elements, &html);
                said.push(' ');
            }
            Event::Text(text) if blocks == 0 && elements == 0 => said.push_str(&text),
            Event::Text(_) | Event::Code(_) => said.push(GAP),
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            _ => said.push('\n'),
        }
    }
    said.lines().map(without_quotations).collect::<Vec<_>>().join("\n")
}

/// A mark that nothing closes is no quotation.
fn without_quotations(mut line: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = line.split_once(['"', '“'])
        && let Some((_, after)) = rest.split_once(['"', '”'])
    {
        kept.extend(before.chars().chain([GAP]));
        line = after;
    }
    kept + line
}

/// Each word of a line without the punctuation of the sentence around it.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().map(|word| {
        word.trim_start_matches('(').trim_end_matches([',', '.', ':', ';', '!', '?', ')'])
    })
}

fn still_open(open: usize, html: &str) -> usize {
    html.to_lowercase().split('<').skip(1).fold(open, |open, tag| {
        let (closes, tag) = tag.strip_prefix('/').map_or((false, tag), |rest| (true, rest));
        let name = tag.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        match (SILENT_ELEMENTS.contains(&name), closes) {
            (false, _) => open,
            (true, true) => open.saturating_sub(1),
            (true, false) => open + 1,
        }
    })
}
