//! Lines that have left the screen, compressed.
//!
//! They are only unpacked by whoever reads them, so a reader costs the holder next to nothing.
//! Packing is put off for a moment, within which most lines of a flood are already forgotten.

use std::collections::VecDeque;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use muster_events::limits::{SCROLLBACK_BYTES_MAX, SCROLLBACK_LINES_MAX};
use serde::{Deserialize, Serialize};

use crate::screen::Row;

const BLOCK_BYTES: usize = 30 << 10;
/// Beyond this, packing is not put off.
const LOOSE_BYTES_MAX: usize = 2 << 20;
/// No block is this large. One that claims to be is damaged.
const UNPACKED_BYTES_MAX: usize = 8 << 20;

#[derive(Debug, Default)]
pub struct History {
    /// Oldest first, each with its number of rows.
    packed: VecDeque<(usize, Box<[u8]>)>,
    packed_bytes: usize,
    /// Newer blocks, which have yet to be packed.
    loose: VecDeque<(usize, Box<[u8]>)>,
    loose_bytes: usize,
    /// In the packed and the loose blocks.
    rows: usize,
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
            self.close_block();
        }
    }

    pub fn clear(&mut self) {
        *self = Self { scrolled: self.scrolled, ..Self::default() };
    }

    pub fn scrolled(&self) -> u64 {
        self.scrolled
    }

    pub fn blocks(&self) -> Vec<Block> {
        let block = |packed: &[u8]| Block(BASE64_STANDARD.encode(packed));
        let loose: Vec<_> =
            self.loose.iter().map(|(_, bytes)| lz4_flex::compress_prepend_size(bytes)).collect();
        let closed =
            self.packed.iter().map(|(_, it)| &it[..]).chain(loose.iter().map(|it| &it[..]));
        // Without those that packing would push out.
        let mut total = 0;
        let kept = closed.rev().take_while(|bytes| {
            total += bytes.len();
            total <= SCROLLBACK_BYTES_MAX
        });
        let mut blocks: Vec<_> = kept.map(block).collect();
        blocks.reverse();
        blocks.push(block(&lz4_flex::compress_prepend_size(&self.open)));
        blocks
    }

    pub fn has_loose(&self) -> bool {
        !self.loose.is_empty()
    }

    pub fn pack(&mut self) {
        self.pack_down_to(0);
    }

    fn close_block(&mut self) {
        self.rows += self.open_rows;
        self.loose_bytes += self.open.len();
        self.loose.push_back((std::mem::take(&mut self.open_rows), self.open[..].into()));
        self.open.clear();
        loop {
            let (blocks, total) = match self.packed.is_empty() {
                true => (&mut self.loose, &mut self.loose_bytes),
                false => (&mut self.packed, &mut self.packed_bytes),
            };
            let oldest = blocks.pop_front_if(|(rows, _)| self.rows - *rows >= SCROLLBACK_LINES_MAX);
            let Some((rows, bytes)) = oldest else { break };
            self.rows -= rows;
            *total -= bytes.len();
        }
        self.pack_down_to(LOOSE_BYTES_MAX);
    }

    fn pack_down_to(&mut self, loose_bytes: usize) {
        while let Some((rows, loose)) = self.loose.pop_front_if(|_| self.loose_bytes > loose_bytes)
        {
            // A copy of the exact size: shrinking in place would leave holes all over the heap.
            let packed = Box::<[u8]>::from(&lz4_flex::compress_prepend_size(&loose)[..]);
            self.loose_bytes -= loose.len();
            self.packed_bytes += packed.len();
            self.packed.push_back((rows, packed));
        }
        while let Some((rows, bytes)) =
            self.packed.pop_front_if(|_| self.packed_bytes > SCROLLBACK_BYTES_MAX)
        {
            self.rows -= rows;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screen::Run;

    #[test]
    fn the_newest_rows_are_kept_whenever_they_are_packed() {
        for width in [20, 400] {
            let row = |number: usize| Row {
                runs: vec![Run { text: format!("{number:width$}"), ..Run::default() }],
                wrapped: false,
            };
            let (mut history, count) = (History::default(), 3 * SCROLLBACK_LINES_MAX);
            for number in 0..count {
                history.push(&row(number));
                assert!(history.loose_bytes <= LOOSE_BYTES_MAX);
                if number % 12_000 == 0 {
                    history.pack();
                }
            }
            let newest: Vec<_> = (count - SCROLLBACK_LINES_MAX..count).map(row).collect();
            assert!(history.has_loose() && unpack(&history.blocks()) == newest);
            history.pack();
            assert!(!history.has_loose() && unpack(&history.blocks()) == newest);
        }
    }
}
