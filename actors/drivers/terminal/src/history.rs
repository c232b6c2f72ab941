//! Lines that have left the screen, compressed.
//!
//! They are only unpacked by whoever reads them, so a reader costs the holder next to nothing.

use std::collections::VecDeque;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use muster_events::limits::{SCROLLBACK_BYTES_MAX, SCROLLBACK_LINES_MAX};
use serde::{Deserialize, Serialize};

use crate::screen::Row;

const BLOCK_BYTES: usize = 30 << 10;
/// No block is this large. One that claims to be is damaged.
const UNPACKED_BYTES_MAX: usize = 8 << 20;

#[derive(Debug, Default)]
pub struct History {
    /// Oldest first, each with its number of rows.
    packed: VecDeque<(usize, Box<[u8]>)>,
    packed_rows: usize,
    packed_bytes: usize,
    /// The newest rows, one JSON value a line.
    open: Vec<u8>,
    open_rows: usize,
    scrolled: u64,
}

/// Some rows on their way to a reader: JSON lines, in lz4, in base64.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block(String);

impl History {
    pub fn push(&mut self, row: &Row) {
        serde_json::to_writer(&mut self.open, row).expect("a row is plain data");
        self.open.push(b'\n');
        self.open_rows += 1;
        self.scrolled += 1;
        if self.open.len() >= BLOCK_BYTES {
            self.pack();
        }
    }

    pub fn clear(&mut self) {
        *self = Self { scrolled: self.scrolled, ..Self::default() };
    }

    pub fn scrolled(&self) -> u64 {
        self.scrolled
    }

    pub fn blocks(&self) -> Vec<Block> {
        let open = lz4_flex::compress_prepend_size(&self.open);
        let blocks = self.packed.iter().map(|(_, bytes)| &bytes[..]).chain([&open[..]]);
        blocks.map(|bytes| Block(BASE64_STANDARD.encode(bytes))).collect()
    }

    fn pack(&mut self) {
        // A copy of the exact size: shrinking in place would leave holes all over the heap.
        let bytes = Box::<[u8]>::from(&lz4_flex::compress_prepend_size(&self.open)[..]);
        self.packed_rows += self.open_rows;
        self.packed_bytes += bytes.len();
        self.packed.push_back((std::mem::take(&mut self.open_rows), bytes));
        self.open.clear();
        while let Some((rows, bytes)) = self.packed.pop_front_if(|(rows, _)| {
            self.packed_rows - *rows >= SCROLLBACK_LINES_MAX
                || self.packed_bytes > SCROLLBACK_BYTES_MAX
        }) {
            self.packed_rows -= rows;
            self.packed_bytes -= bytes.len();
        }
    }
}

/// The newest rows, up to the limit, each as wide as it was written. A damaged block is left out.
pub fn unpack(blocks: &[Block]) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for block in blocks {
        let lines = BASE64_STANDARD.decode(&block.0).ok().and_then(|bytes| decompress(&bytes));
        let lines = lines.unwrap_or_default();
        rows.extend(serde_json::Deserializer::from_slice(&lines).into_iter().map_while(Result::ok));
    }
    rows.split_off(rows.len().saturating_sub(SCROLLBACK_LINES_MAX))
}

/// Undoes `lz4_flex::compress_prepend_size`, without trusting the size.
pub fn decompress(bytes: &[u8]) -> Option<Vec<u8>> {
    let (size, packed) = lz4_flex::block::uncompressed_size(bytes).ok()?;
    (size <= UNPACKED_BYTES_MAX).then(|| lz4_flex::decompress(packed, size).ok())?
}
