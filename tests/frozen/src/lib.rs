//! Internal to muster: holds each stored type to its released samples, in tests.
//!
//! A file in `samples/` has one value a line: its JSON and, for a binary type, a tab and its bytes
//! in hex. Every line must still be read, and every field and variant must be on some line.
//! `ADD_SAMPLES=1` appends the missing lines. Nothing rewrites one.

mod sampler;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use sampler::samples;

/// How a binary type is stored.
pub struct Codec<T> {
    pub encode: fn(&T) -> Vec<u8>,
    pub decode: fn(&[u8]) -> Option<T>,
}

/// For a type that is stored as JSON. It may gain variants, and fields that have defaults.
#[track_caller]
pub fn json<T: Serialize + DeserializeOwned>(name: &str) {
    check::<T>(name, None);
}

/// For a type that is stored by position. It may only gain variants, at the end.
#[track_caller]
pub fn binary<T: Serialize + DeserializeOwned>(name: &str, codec: &Codec<T>) {
    check(name, Some(codec));
}

/// Whether `now` has all that `then` had. Only objects may have more.
pub fn extends(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| extends(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| extends(now, then))
        }
        _ => now == then,
    }
}

#[track_caller]
fn check<T: Serialize + DeserializeOwned>(name: &str, codec: Option<&Codec<T>>) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("samples/{name}.txt"));
    let released = fs::read_to_string(&file).unwrap_or_default();
    let missing = match missing_lines(&released, codec) {
        Ok(missing) => missing,
        Err(flaw) => panic!(
            "{}, {flaw}\nA stored type has changed. See docs/compatibility.md.",
            file.display()
        ),
    };
    if !missing.is_empty() {
        assert!(
            std::env::var_os("ADD_SAMPLES").is_some(),
            "{} lacks these samples. Run the test with ADD_SAMPLES=1 to append them.\n{missing}",
            file.display()
        );
        fs::write(&file, released + &missing).expect("the samples can be written");
    }
}

/// The lines that `released` needs to cover all of the type, or else what is wrong with one it has.
fn missing_lines<T: Serialize + DeserializeOwned>(
    released: &str,
    codec: Option<&Codec<T>>,
) -> Result<String, String> {
    let mut covered = BTreeSet::new();
    for (line, number) in released.lines().zip(1..) {
        let value = read(line, codec).map_err(|flaw| format!("line {number}: {flaw}\n{line}"))?;
        cover("", &value, &mut covered);
    }
    let mut missing = String::new();
    for sample in samples::<T>()? {
        let line = line_of(&sample, codec);
        // A sample that could not be read back would fail for ever.
        let value = read(&line, codec).map_err(|flaw| format!("a new sample: {flaw}\n{line}"))?;
        let before = covered.len();
        cover("", &value, &mut covered);
        if covered.len() > before {
            missing += &(line + "\n");
        }
    }
    Ok(missing)
}

fn line_of<T: Serialize>(value: &T, codec: Option<&Codec<T>>) -> String {
    let json = serde_json::to_string(value).expect("a stored type has a JSON form");
    match codec {
        Some(codec) => format!("{json}\t{}", hex::encode((codec.encode)(value))),
        None => json,
    }
}

/// Reads a line in every way that muster would, and returns its JSON.
fn read<T: Serialize + DeserializeOwned>(
    line: &str,
    codec: Option<&Codec<T>>,
) -> Result<Value, String> {
    let (json, bytes) = line.split_once('\t').unwrap_or((line, ""));
    let unreadable = |error| format!("its JSON is not read: {error}");
    let then: Value = serde_json::from_str(json).map_err(unreadable)?;
    let again = line_of(&serde_json::from_str(json).map_err(unreadable)?, codec);
    let is_kept = match codec {
        None => serde_json::from_str::<Value>(&again).is_ok_and(|now| extends(&now, &then)),
        Some(codec) => {
            let decoded = hex::decode(bytes).ok().and_then(|bytes| (codec.decode)(&bytes));
            again == line && decoded.is_some_and(|value| line_of(&value, Some(codec)) == line)
        }
    };
    if is_kept { Ok(then) } else { Err(format!("it does not come back as it was\n{again}")) }
}

/// Adds the path to each field and word in `value`. A variant is one or the other.
fn cover(path: &str, value: &Value, covered: &mut BTreeSet<String>) {
    covered.insert(path.to_owned());
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| cover(&format!("{path}/{key}"), field, covered));
        }
        Value::Array(items) => items.iter().for_each(|item| cover(path, item, covered)),
        Value::String(word) => drop(covered.insert(format!("{path}/{word}"))),
        _ => {}
    }
}
