//! Enums of plain words, to which a later release may add.

/// Reads an unknown word in JSON as `otherwise`, so that an older client carries on, and refuses
/// an unknown position in the log. The enum derives both traits with `#[serde(remote = "Itself")]`.
///
/// `#[serde(other)]` must stand last, so with it no variant could be added without moving one.
macro_rules! open_enum {
    ($name:ident, otherwise $fallback:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                // The derived function, as below.
                Self::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                use serde::de::value::{Error, StringDeserializer};
                if !source.is_human_readable() {
                    return Self::deserialize(source);
                }
                let word = StringDeserializer::<Error>::new(String::deserialize(source)?);
                Ok(Self::deserialize(word).unwrap_or(Self::$fallback))
            }
        }
    };
}

pub(crate) use open_enum;

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use crate::HoldReason;

    #[test]
    fn a_word_of_a_later_release_reads_as_the_fallback() {
        assert_eq!(from_value::<HoldReason>(json!("draft")).unwrap(), HoldReason::Draft);
        assert_eq!(from_value::<HoldReason>(json!("asleep")).unwrap(), HoldReason::Unknown);
        assert!(from_value::<HoldReason>(json!(3)).is_err());
    }
}
