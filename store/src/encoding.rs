//! How a record becomes keys and values, and how it is checked on the way back.
//!
//! A record's hash covers the hash before it, its body, and a salted digest of its free text. The
//! words and their salt lie outside the hash, so erasing them leaves the chain whole.

use std::io;

use muster_events::limits::FRAME_BYTES_MAX;
use muster_events::{Record, Seq, Text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::Fault;
use crate::link::{Link, Seal};

/// The value under a record's key.
#[derive(Serialize, Deserialize)]
pub struct Stored {
    pub hash: Hash,
    /// The record, with its free text left empty.
    pub body: Bytes,
    pub text: Option<StoredText>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredText {
    pub digest: Hash,
    pub words: Words,
}

#[derive(Serialize, Deserialize)]
pub enum Words {
    Kept {
        salt: Salt,
        bytes: Bytes,
    },
    /// Removed on purpose, unlike words that are merely missing. They read as an empty text.
    Erased,
}

#[derive(Serialize, Deserialize)]
pub enum Bytes {
    Inline(Vec<u8>),
    Pieces { count: u16 },
}

#[derive(Clone, Copy)]
pub enum Part {
    Body = 0,
    Text = 1,
}

/// Where stored values are read from.
pub trait Values {
    fn value(&self, key: &[u8]) -> Result<Option<sled::IVec>, Fault>;
}

impl Values for sled::Tree {
    fn value(&self, key: &[u8]) -> Result<Option<sled::IVec>, Fault> {
        Ok(self.get(key)?)
    }
}

pub type Hash = [u8; 32];
pub type Salt = [u8; 16];
/// A key and its value.
pub type Entry = (Vec<u8>, Vec<u8>);

/// What the first record's hash follows from.
pub const CHAIN_START: Hash = [0; 32];

// Values stay under 6 KB. Larger ones make sled move their page to a file that it never syncs.
const INLINE_BYTES_MAX: usize = 2 << 10;
const PIECE_BYTES: usize = 5 << 10;
/// Makes a corrupt length an error instead of an allocation. bincode counts a number at its size
/// in memory, so this leaves room for any body that can be appended.
const DECODED_BYTES_MAX: usize = 16 * FRAME_BYTES_MAX;

pub fn record_key(seq: Seq) -> Vec<u8> {
    [b"r".as_slice(), &seq.to_be_bytes()].concat()
}

pub fn piece_key(seq: Seq, part: Part, piece: u16) -> Vec<u8> {
    [b"p".as_slice(), &seq.to_be_bytes(), &[part as u8], &piece.to_be_bytes()].concat()
}

impl Stored {
    /// Adds the record's keys and values to `entries`. Text that has no seal gets a fresh salt.
    pub fn write(
        record: &Record,
        seal: Option<Seal>,
        before: &Hash,
        entries: &mut Vec<Entry>,
    ) -> io::Result<Self> {
        let mut bare = record.clone();
        let words = bare.event.text_mut().map(std::mem::take).filter(|words| !words.is_empty());
        let text = match (words, seal) {
            (None, Some(Seal::Erased(digest))) => Some(StoredText { digest, words: Words::Erased }),
            (None, _) => None,
            (Some(Text(words)), _) => {
                let salt = match seal {
                    Some(Seal::Kept(salt)) => salt,
                    _ => uuid::Uuid::new_v4().into_bytes(),
                };
                let digest = digest(&salt, words.as_bytes());
                let bytes = Bytes::write(words.into_bytes(), record.seq, Part::Text, entries)?;
                Some(StoredText { digest, words: Words::Kept { salt, bytes } })
            }
        };
        let body = encode(&bare)?;
        let hash = chain(before, &body, text.as_ref());
        let stored =
            Self { hash, body: Bytes::write(body, record.seq, Part::Body, entries)?, text };
        entries.push((record_key(record.seq), encode(&stored)?));
        Ok(stored)
    }

    pub fn link(&self, record: Record) -> Link {
        let seal = self.text.as_ref().map(|text| match text.words {
            Words::Kept { salt, .. } => Seal::Kept(salt),
            Words::Erased => Seal::Erased(text.digest),
        });
        Link { record, seal, hash: self.hash }
    }

    pub fn load(tree: &sled::Tree, seq: Seq) -> Result<Self, Fault> {
        let value =
            tree.get(record_key(seq))?.ok_or_else(|| Fault::in_record(seq, "is missing"))?;
        Self::decode(&value).ok_or_else(|| Fault::in_record(seq, "is garbled"))
    }

    pub fn decode(value: &[u8]) -> Option<Self> {
        decode::<_, DECODED_BYTES_MAX>(value)
    }

    /// The number of the record that `value` is, unless its body is in pieces.
    pub fn number_in(value: &[u8]) -> Option<Seq> {
        let Bytes::Inline(body) = Self::decode(value)?.body else { return None };
        decode::<Record, DECODED_BYTES_MAX>(&body).map(|record| record.seq)
    }

    /// The record without its free text, checked against the chain if the hash before it is known.
    pub fn bare_record(
        &self,
        tree: &impl Values,
        seq: Seq,
        before: Option<&Hash>,
    ) -> Result<Record, Fault> {
        let body = self.body.load(tree, seq, Part::Body)?;
        if before.is_some_and(|before| chain(before, &body, self.text.as_ref()) != self.hash) {
            return Err(Fault::in_record(seq, "breaks the hash chain"));
        }
        // These are the bytes that were written, so what cannot be understood is not damage.
        let record = decode_record(&body).ok_or_else(|| {
            Fault::Newer(format!("record {seq} is of a kind unknown to this one"))
        })?;
        if record.seq != seq {
            return Err(Fault::in_record(seq, "has the number of another"));
        }
        Ok(record)
    }

    /// Puts the free text back into `record`, checked against its digest.
    pub fn restore_text(&self, tree: &impl Values, record: &mut Record) -> Result<(), Fault> {
        let Some(StoredText { digest: expected, words: Words::Kept { salt, bytes } }) = &self.text
        else {
            return Ok(());
        };
        let words = bytes.load(tree, record.seq, Part::Text)?;
        let intact = digest(salt, &words) == *expected;
        match (record.event.text_mut(), String::from_utf8(words)) {
            (Some(text), Ok(words)) if intact => *text = Text(words),
            _ => return Err(Fault::in_record(record.seq, "has a text that fails its digest")),
        }
        Ok(())
    }

    /// Rounded up to whole pieces.
    pub fn size(&self) -> usize {
        match &self.text {
            Some(StoredText { words: Words::Kept { bytes, .. }, .. }) => {
                self.body.size() + bytes.size()
            }
            _ => self.body.size(),
        }
    }
}

impl Bytes {
    fn write(bytes: Vec<u8>, seq: Seq, part: Part, entries: &mut Vec<Entry>) -> io::Result<Self> {
        if bytes.len() <= INLINE_BYTES_MAX {
            return Ok(Self::Inline(bytes));
        }
        if bytes.len() > FRAME_BYTES_MAX {
            return Err(io::Error::other(format!("it is larger than {FRAME_BYTES_MAX} bytes")));
        }
        let mut count = 0;
        for piece in bytes.chunks(PIECE_BYTES) {
            entries.push((piece_key(seq, part, count), piece.to_vec()));
            count += 1;
        }
        Ok(Self::Pieces { count })
    }

    fn load(&self, tree: &impl Values, seq: Seq, part: Part) -> Result<Vec<u8>, Fault> {
        match self {
            Self::Inline(bytes) => Ok(bytes.clone()),
            Self::Pieces { count } => (0..*count).try_fold(Vec::new(), |mut bytes, piece| {
                let piece = tree.value(&piece_key(seq, part, piece))?;
                bytes.extend_from_slice(
                    &piece.ok_or_else(|| Fault::in_record(seq, "lacks one of its pieces"))?,
                );
                Ok(bytes)
            }),
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Inline(bytes) => bytes.len(),
            Self::Pieces { count } => usize::from(*count) * PIECE_BYTES,
        }
    }
}

pub fn chain(before: &Hash, body: &[u8], text: Option<&StoredText>) -> Hash {
    let digest = text.map_or([0; 32], |text| text.digest);
    blake3::Hasher::new().update(before).update(&digest).update(body).finalize().into()
}

pub fn digest(salt: &Salt, words: &[u8]) -> Hash {
    blake3::Hasher::new().update(salt).update(words).finalize().into()
}

pub fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).map_err(io::Error::other)
}

/// Only the bytes that it would be written as pass, so that its copy in an export has its hash.
pub fn decode_record(body: &[u8]) -> Option<Record> {
    decode::<Record, DECODED_BYTES_MAX>(body)
        .filter(|record| encode(record).is_ok_and(|again| again == body))
}

/// `None` unless the value takes up all of `bytes`.
pub fn decode<T: DeserializeOwned, const BYTES_MAX: usize>(bytes: &[u8]) -> Option<T> {
    let config = bincode::config::standard().with_limit::<BYTES_MAX>();
    let (value, used) = bincode::serde::decode_from_slice(bytes, config).ok()?;
    (used == bytes.len()).then_some(value)
}

/// `value` followed by a checksum, for a file outside sled.
pub fn encode_checked(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = encode(value)?;
    bytes.extend(*blake3::hash(&bytes).as_bytes());
    Ok(bytes)
}

pub fn decode_checked<T: DeserializeOwned>(checked: &[u8]) -> Option<T> {
    let (bytes, checksum) = checked.split_last_chunk::<32>()?;
    (blake3::hash(bytes) == *checksum).then(|| decode::<T, { 1 << 30 }>(bytes))?
}
