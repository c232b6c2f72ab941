//! Keeps `docs/limits.md` equal to the constants in `limits.rs` and their comments.

use std::fmt::Write;

const HEAD: &str = "# Limits

Every bound that you can meet, and what happens there. This page is generated from \
`events/src/limits.rs` by `UPDATE_EXPECT=1 cargo test -p muster-events`.

| Limit | Value | What it means |
|---|---|---|
";

/// A constant's expression, as a person would say it.
fn spoken(value: &str) -> String {
    let number = |text: &str| text.replace('_', "").trim().parse::<u64>().ok();
    let inside = |prefix| value.strip_prefix(prefix)?.strip_suffix(')');
    if let Some((count, shift)) = value.split_once(" << ") {
        return format!(
            "{count} {}",
            ["B", "KiB", "MiB", "GiB"][number(shift).unwrap() as usize / 10]
        );
    }
    if let Some(factors) = inside("Duration::from_secs(") {
        let seconds: u64 = factors.split('*').map(|factor| number(factor).unwrap()).product();
        let units = [(86_400, "days"), (3600, "h"), (60, "min"), (1, "s")];
        let (size, unit) =
            units.into_iter().find(|(size, _)| seconds.is_multiple_of(*size)).unwrap();
        return format!("{} {}", seconds / size, if seconds == 86_400 { "day" } else { unit });
    }
    match (
        inside("Duration::from_millis("),
        inside("("),
        value.strip_prefix("if cfg!(target_os = \"linux\") { "),
    ) {
        (Some(milliseconds), ..) => format!("{milliseconds} ms"),
        (_, Some(pair), _) => pair.replace(", ", "x"),
        (.., Some(both)) => both.replace(" } else { ", " on Linux, else ").replace(" }", ""),
        _ => value.replace('_', ","),
    }
}

#[test]
fn the_page_lists_every_limit() {
    let (mut page, mut meaning, mut is_used) = (HEAD.to_owned(), Vec::new(), false);
    for line in include_str!("limits.rs").lines() {
        if let Some(comment) = line.strip_prefix("/// ") {
            // Constants that follow each other share one comment.
            if std::mem::take(&mut is_used) {
                meaning.clear();
            }
            meaning.push(comment);
        } else if let Some(constant) = line.strip_prefix("pub const ") {
            let (name, value) =
                (constant.split_once(':').unwrap().0, constant.split_once(" = ").unwrap().1);
            let name = name.trim_end_matches("_MAX").to_lowercase().replace('_', " ");
            writeln!(
                page,
                "| {name} | {} | {} |",
                spoken(value.trim_end_matches(';')),
                meaning.join(" ")
            )
            .unwrap();
            is_used = true;
        }
    }
    expect_test::expect_file!["../../docs/limits.md"].assert_eq(&page);
}
