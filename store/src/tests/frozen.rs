//! The bytes of all that the store writes, as they were released.

use muster_events::State;
use muster_frozen::{Codec, binary};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::*;
use crate::Base;
use crate::acknowledged::Acknowledged;
use crate::encoding::{self, Hash, Stored};

fn plain<T: Serialize + DeserializeOwned>() -> Codec<T> {
    Codec {
        encode: |value| encoding::encode(value).unwrap(),
        decode: encoding::decode::<T, { 1 << 20 }>,
    }
}

fn checked<T: Serialize + DeserializeOwned>() -> Codec<T> {
    Codec {
        encode: |value| encoding::encode_checked(value).unwrap(),
        decode: encoding::decode_checked,
    }
}

#[test]
fn records_and_their_events() {
    binary::<Record>("record", &plain());
    binary::<Stored>("record-value", &plain());
}

#[test]
fn the_files_beside_the_database() {
    binary::<Acknowledged>("acknowledged", &checked());
    binary::<Base>("base", &checked());
}

#[test]
fn snapshots_of_this_version() {
    binary::<((u32, Hash), State)>(&format!("snapshot-v{}", State::VERSION), &checked());
}
