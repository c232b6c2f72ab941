//! Keeps every result small enough for a model's context, and says how to get the rest.

use muster_client::Problem;
use muster_events::limits::{BUS_PAGE_BYTES_MAX, BUS_PAGE_ITEMS_MAX};
use schemars::JsonSchema;
use serde::Serialize;

const ITEMS_BY_DEFAULT: usize = 30;

#[derive(Serialize, JsonSchema)]
pub struct Page {
    /// How many there are on all pages.
    pub total: usize,
    /// Pass this as `cursor` to get the next page. Null on the last.
    pub next_cursor: Option<String>,
}

/// A cursor names the next item rather than counting, so one that is added meanwhile shifts nothing.
pub fn page<T: Serialize>(
    items: impl IntoIterator<Item = T>,
    name: impl Fn(&T) -> String,
    cursor: Option<&str>,
    limit: Option<usize>,
) -> Result<(Vec<T>, Page), Problem> {
    let mut items: Vec<_> = items.into_iter().collect();
    let total = items.len();
    if let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) {
        let start = items.iter().position(|item| name(item) == cursor).ok_or_else(|| {
            Problem::usage("The cursor names nothing in this list, which may have changed")
                .hint("Call again without a cursor.")
        })?;
        items.drain(..start);
    }
    let limit = limit.unwrap_or(ITEMS_BY_DEFAULT).clamp(1, BUS_PAGE_ITEMS_MAX);
    let mut bytes = 0;
    let fitting = items.iter().take(limit).take_while(|item| {
        bytes += serde_json::to_vec(item).map_or(0, |json| json.len());
        bytes <= BUS_PAGE_BYTES_MAX
    });
    let count = fitting.count().max(1);
    let next_cursor = items.get(count).map(name);
    items.truncate(count);
    Ok((items, Page { total, next_cursor }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pages(items: &[String], limit: usize) -> Vec<usize> {
        let (mut sizes, mut cursor) = (Vec::new(), None::<String>);
        loop {
            let (found, rest) =
                page(items, |it| (*it).clone(), cursor.as_deref(), Some(limit)).unwrap();
            sizes.push(found.len());
            cursor = rest.next_cursor;
            if cursor.is_none() {
                return sizes;
            }
        }
    }

    #[test]
    fn pages_end_at_the_limit_or_the_size_and_always_advance() {
        let of =
            |count, bytes| Vec::from_iter((0..count).map(|n| format!("{n}{}", "x".repeat(bytes))));
        assert_eq!(pages(&[], 2), [0]);
        assert_eq!(pages(&of(5, 1), 2), [2, 2, 1]);
        assert_eq!(pages(&of(2, 1), 0), [1, 1]);
        assert_eq!(pages(&of(101, 1), usize::MAX), [100, 1]);
        assert_eq!(pages(&of(3, BUS_PAGE_BYTES_MAX / 3), 9), [2, 1]);
        assert_eq!(pages(&of(2, BUS_PAGE_BYTES_MAX), 9), [1, 1]);
        assert!(page(of(2, 1), String::clone, Some("gone"), None).is_err());
    }
}
