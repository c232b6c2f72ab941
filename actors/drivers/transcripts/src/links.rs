//! Finds the web addresses in text.

use std::collections::HashSet;

/// Browsers refuse much longer ones.
const URL_BYTES_MAX: usize = 8 << 10;

/// Every http and https address in these texts, once each, the last first.
pub fn urls<'a>(texts: impl DoubleEndedIterator<Item = &'a str>) -> Vec<String> {
    let mut seen = HashSet::new();
    let found = texts.rev().flat_map(|text| in_text(text).into_iter().rev());
    found.filter(|url| seen.insert(*url)).map(str::to_owned).collect()
}

fn in_text(mut text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    while let Some(start) = text.find("http") {
        let rest = &text[start..];
        let Some(scheme) = ["https://", "http://"].into_iter().find(|it| rest.starts_with(it))
        else {
            text = &rest["http".len()..];
            continue;
        };
        let url = &rest[..length(rest)];
        text = &rest[url.len()..];
        let url = url.trim_end_matches(['.', ',', ';', ':', '!', '?', '*']);
        let has_host = (url.get(scheme.len()..))
            .is_some_and(|host| host.starts_with(|c: char| c.is_alphanumeric() || c == '['));
        if has_host && url.len() <= URL_BYTES_MAX {
            found.push(url);
        }
    }
    found
}

/// An address may have brackets of its own, but one that closes an outer pair ends it.
fn length(text: &str) -> usize {
    let mut depth = 0;
    let is_end = |c: char| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        let is_foreign = !c.is_ascii() && !c.is_alphanumeric();
        depth < 0 || is_foreign || c <= ' ' || "\"'`<>{}|\\^\x7f".contains(c)
    };
    text.find(is_end).unwrap_or(text.len())
}
