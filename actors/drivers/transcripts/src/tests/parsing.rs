//! The JSON reader beside serde_json, and what is made of hostile text.

use serde_json::json;

use super::*;
use crate::json::{Json, Parser};
use crate::text::plain;

fn random(rng: &mut fastrand::Rng, depth: u32) -> Value {
    let text = |rng: &mut fastrand::Rng| -> String {
        let alphabet = ['a', '"', '\\', '\n', '\x01', 'é', '🦀', ':', ',', '}', ']', ' ', 'u'];
        (0..rng.usize(..6)).map(|_| rng.choice(alphabet).unwrap()).collect()
    };
    match rng.u32(..4 + 2 * depth.min(1)) {
        0 => rng.choice([json!(null), json!(true), json!(false)]).unwrap(),
        1 => json!(f64::from(rng.i16(..)) / 4.0),
        2 | 3 => text(rng).into(),
        4 => (0..rng.usize(..4)).map(|_| random(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4)).map(|_| (text(rng), random(rng, depth - 1))).collect(),
    }
}

fn rebuilt(json: Json, source: &str) -> Value {
    match &source[json.span()][..1] {
        "[" => json.items().map(|item| rebuilt(item, source)).collect(),
        "{" => json.fields().map(|(key, it)| (key.text().unwrap(), rebuilt(it, source))).collect(),
        "\"" => json.text().into(),
        "t" | "f" => json.is_true().into(),
        _ => json.number().into(),
    }
}

#[test]
fn it_reads_what_serde_json_writes_and_no_part_of_that() {
    let (seed, mut parser) = (fastrand::u64(..), Parser::default());
    let mut rng = fastrand::Rng::with_seed(seed);
    for _ in 0..500 {
        let value = json!([random(&mut rng, 4)]);
        let source = if rng.bool() { format!("{value}") } else { format!("{value:#}") };
        assert_eq!(
            rebuilt(parser.parse(source.as_bytes()).unwrap(), &source),
            value,
            "seed {seed}"
        );
        let mut bytes = source.into_bytes();
        let at = rng.usize(..bytes.len());
        assert!(parser.parse(&bytes[..at]).is_none(), "seed {seed}");
        bytes[at] = rng.u8(..);
        parser.parse(&bytes).map(crate::text::arguments);
    }
}

#[test]
fn half_a_surrogate_pair_costs_one_character() {
    let mut parser = Parser::default();
    let text = parser.parse(br#""\ud83e\udd80 \ud83e\u0041 \u12""#).unwrap().text().unwrap();
    assert_eq!(text, "🦀 \u{fffd}A \u{fffd}12");
}

#[test]
fn escapes_are_stripped_whole() {
    assert_eq!(plain("\x1b[1;31mred\x1b[0m \x1b]0;title\x07a\x1b]52;c;x\x1b\\b\r\n"), "red ab\n");
}

#[test]
fn addresses_end_where_the_prose_goes_on() {
    let texts = [
        "See [it](https://a.test/x_(y)), or <http://b.test/?q=1&r=2>. http:// httpd",
        "\"https://c.test/é\"… and again https://a.test/x_(y).",
    ];
    let expected = ["https://a.test/x_(y)", "https://c.test/é", "http://b.test/?q=1&r=2"];
    assert_eq!(crate::links::urls(texts.into_iter()), expected);
}
