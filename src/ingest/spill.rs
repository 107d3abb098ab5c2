//! Sorted batches, in memory or spilled to a temporary file. A spilled batch is stored as small
//! blocks, so that merging many batches needs only one block of each in memory.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::size::KIB;
use crate::trace::{Batch, Rank};

/// The size of a block: large enough for one read to pay, and small enough to hold thousands at once.
const BLOCK_BYTES: usize = 64 * KIB;

/// Events in the timeline's order.
pub(super) struct SortedBatch {
    pub first_rank: Rank,
    /// The events that are in memory.
    pub loaded: Batch,
    /// The byte ranges, in the temporary file, of the blocks that are not loaded yet. They are in
    /// reverse order, so that `pop` gives the next block.
    pub spilled_blocks: Vec<Range<u64>>,
}

impl SortedBatch {
    /// The batch must be sorted, and not empty.
    pub fn in_memory(batch: Batch) -> Self {
        Self {
            first_rank: batch.rank(0),
            loaded: batch,
            spilled_blocks: Vec::new(),
        }
    }
}

/// The temporary file, which all threads append to. It is created when the first batch is spilled.
#[derive(Default)]
pub(super) struct SpillFile {
    file: OnceLock<io::Result<File>>,
    length: AtomicU64,
}

impl SpillFile {
    /// Writes a batch, which must be sorted and not empty. `bytes` is a buffer to reuse.
    pub fn spill(&self, batch: &Batch, bytes: &mut Vec<u8>) -> io::Result<SortedBatch> {
        bytes.clear();
        let mut blocks = Vec::new();
        let mut block = batch.empty_like();
        for row in 0..batch.len() {
            block.copy(batch, row);
            let is_last_row = row + 1 == batch.len();
            if block.bytes() >= BLOCK_BYTES || is_last_row {
                let start = bytes.len() as u64;
                block.save(bytes)?;
                block.clear();
                blocks.push(start..bytes.len() as u64);
            }
        }
        let offset = self.append(bytes)?;
        for block in &mut blocks {
            block.start += offset;
            block.end += offset;
        }
        blocks.reverse();
        Ok(SortedBatch {
            first_rank: batch.rank(0),
            loaded: batch.empty_like(),
            spilled_blocks: blocks,
        })
    }

    /// Gives the position at which the bytes were written.
    fn append(&self, bytes: &[u8]) -> io::Result<u64> {
        let file = match self.file.get_or_init(tempfile::tempfile) {
            Ok(file) => file,
            // Each thread needs an error of its own, and this kind cannot be cloned.
            Err(error) => return Err(io::Error::new(error.kind(), error.to_string())),
        };
        let offset = self.length.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        file.write_all_at(bytes, offset)?;
        Ok(offset)
    }

    /// A reader of the blocks, if any were written.
    pub fn reader(&self) -> Option<SpillReader> {
        let Some(Ok(file)) = self.file.get() else {
            return None;
        };
        Some(SpillReader {
            file: file.try_clone().ok()?,
            bytes: Vec::new(),
        })
    }
}

/// Reads spilled blocks back.
pub(super) struct SpillReader {
    file: File,
    bytes: Vec<u8>,
}

impl SpillReader {
    /// Replaces the events of a batch by those of a block.
    pub fn load(&mut self, block: Range<u64>, batch: &mut Batch) -> io::Result<()> {
        self.bytes.resize((block.end - block.start) as usize, 0);
        self.file.read_exact_at(&mut self.bytes, block.start)?;
        batch.restore(&self.bytes)
    }
}
