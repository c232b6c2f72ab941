//! Each way to change a stored type, tried on a small one.

use serde::Deserialize;

use super::*;

/// A type with this enum and these fields deep inside it.
macro_rules! stored {
    ($module:ident [$($variant:ident),*] {$($(#[$rule:meta])* $field:ident: $kind:ty),*}) => {
        mod $module {
            use super::*;

            #[derive(Serialize, Deserialize)]
            pub enum Inner { $($variant),* }

            #[derive(Serialize, Deserialize)]
            pub enum Outer {
                Plain,
                Holding { inner: Vec<Option<Inner>>, $($(#[$rule])* $field: $kind),* },
                Nested(Box<Outer>),
            }
        }
    };
}

stored!(released [A, B] { first: u32, second: u32 });
stored!(appended [A, B, C] { first: u32, second: u32 });
stored!(inserted [A, C, B] { first: u32, second: u32 });
stored!(reordered [B, A] { first: u32, second: u32 });
stored!(removed [A] { first: u32, second: u32 });
stored!(renamed [A, B] { first: u32, other: u32 });
stored!(swapped [A, B] { second: u32, first: u32 });
stored!(narrowed [A, B] { first: u16, second: u32 });
stored!(shortened [A, B] { first: u32 });
stored!(lengthened [A, B] { first: u32, second: u32, third: u32 });
stored!(defaulted [A, B] { first: u32, second: u32, #[serde(default)] third: u32 });

fn codec<T: Serialize + DeserializeOwned>() -> Codec<T> {
    use bincode::config::standard;
    Codec {
        encode: |value| bincode::serde::encode_to_vec(value, standard()).unwrap(),
        decode: |bytes| Some(bincode::serde::decode_from_slice(bytes, standard()).ok()?.0),
    }
}

/// As a binary type, and as JSON.
fn verdicts<T: Serialize + DeserializeOwned>() -> [&'static str; 2] {
    [true, false].map(|is_binary| {
        let lines = missing_lines::<released::Outer>("", is_binary.then(codec).as_ref()).unwrap();
        match missing_lines::<T>(&lines, is_binary.then(codec).as_ref()) {
            Ok(missing) if missing.is_empty() => "fits",
            Ok(_) => "needs a sample",
            Err(_) => "breaks",
        }
    })
}

#[test]
fn every_change_to_a_stored_type_shows() {
    assert_eq!(verdicts::<released::Outer>(), ["fits", "fits"]);
    assert_eq!(verdicts::<appended::Outer>(), ["needs a sample", "needs a sample"]);
    assert_eq!(verdicts::<inserted::Outer>(), ["breaks", "needs a sample"]);
    assert_eq!(verdicts::<reordered::Outer>(), ["breaks", "fits"]);
    assert_eq!(verdicts::<swapped::Outer>(), ["breaks", "fits"]);
    assert_eq!(verdicts::<defaulted::Outer>(), ["breaks", "needs a sample"]);
    assert_eq!(verdicts::<removed::Outer>(), ["breaks", "breaks"]);
    assert_eq!(verdicts::<renamed::Outer>(), ["breaks", "breaks"]);
    assert_eq!(verdicts::<narrowed::Outer>(), ["breaks", "breaks"]);
    assert_eq!(verdicts::<shortened::Outer>(), ["breaks", "breaks"]);
    assert_eq!(verdicts::<lengthened::Outer>(), ["breaks", "breaks"]);
}
