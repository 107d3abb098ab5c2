//! The second half of an external sort: merges the sorter's batches into one stream of events.
//! A heap holds the next event of each sorted batch.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io;

use polars::prelude::DataFrame;

use super::spill::{SortedBatch, SpillReader};
use crate::size::MIB;
use crate::trace::{Batch, Event, Field, Rank, Tag, TagNames, frame};
use crate::{Error, Result};

/// How many events a merged batch holds unless the caller says otherwise: few enough to stay in the cache.
const DEFAULT_BATCH_ROWS: usize = 4096;
/// How many events become one part of a polars frame: many, since a frame of few parts is quicker to query.
const FRAME_BATCH_ROWS: usize = 65_536;
/// A merged batch ends early at this size, so that very long events do not fill the memory.
const MAX_BATCH_BYTES: usize = 64 * MIB;

/// The next event of one sorted batch. Cursors are ordered by its rank.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    rank: Rank,
    batch_index: usize,
    /// The event's row among those of the batch that are loaded.
    row: usize,
}

/// The events of a trace in order, as an iterator of batches.
pub struct Timeline {
    batches: Vec<SortedBatch>,
    /// A cursor for each batch that has events left, with the earliest on top.
    cursors: BinaryHeap<Reverse<Cursor>>,
    spill_reader: Option<SpillReader>,
    /// An empty batch with the file names, from which the merged batches are made.
    empty_batch: Batch,
    tags: Vec<Tag>,
    tag_names: TagNames,
    events_left: u64,
    batch_rows: usize,
}

impl Timeline {
    pub(super) fn new(
        batches: Vec<SortedBatch>,
        spill_reader: Option<SpillReader>,
        empty_batch: Batch,
        tags: Vec<Tag>,
        tag_names: TagNames,
        event_count: u64,
    ) -> Self {
        let mut cursors = BinaryHeap::new();
        for (batch_index, batch) in batches.iter().enumerate() {
            cursors.push(Reverse(Cursor {
                rank: batch.first_rank,
                batch_index,
                row: 0,
            }));
        }
        Self {
            batches,
            cursors,
            spill_reader,
            empty_batch,
            tags,
            tag_names,
            events_left: event_count,
            batch_rows: DEFAULT_BATCH_ROWS,
        }
    }

    /// How many events are yet to come.
    pub fn events_left(&self) -> u64 {
        self.events_left
    }

    /// Every column that the events have, if every tag was asked for.
    pub fn columns(&self) -> Vec<Field> {
        frame::all_columns(&self.tags, &self.tag_names)
    }

    /// The tags that any event has a value for. The standard ones count if every tag was asked for.
    pub fn tags(&self) -> &[Tag] {
        &self.tags
    }

    /// The names of the events' tags.
    pub fn tag_names(&self) -> &TagNames {
        &self.tag_names
    }

    /// Sets the most events that a batch holds.
    pub fn in_batches_of(mut self, rows: usize) -> Self {
        self.batch_rows = rows;
        self
    }

    /// Calls `visit` with every event.
    pub fn each(self, mut visit: impl FnMut(&Event)) -> Result<()> {
        for batch in self {
            batch?.each(&mut visit);
        }
        Ok(())
    }

    /// The whole timeline as one polars frame with these columns.
    pub fn into_frame(self, fields: &[Field]) -> Result<DataFrame> {
        let mut whole = frame::of(&self.empty_batch, fields)?;
        let append = |part: DataFrame| {
            whole.vstack_mut_owned(part)?;
            Ok(())
        };
        crate::threads::map_in_order(
            self.in_batches_of(FRAME_BATCH_ROWS),
            |batch| frame::of(&batch, fields),
            append,
        )?;
        Ok(whole)
    }

    fn merge_next_batch(&mut self) -> io::Result<Batch> {
        let mut merged = self.empty_batch.empty_like();
        let rows = self.batch_rows.min(self.events_left as usize);
        while merged.len() < rows && merged.bytes() < MAX_BATCH_BYTES {
            // The heap is put in order again when `earliest` is dropped.
            let Some(mut earliest) = self.cursors.peek_mut() else {
                break;
            };
            let Reverse(cursor) = &mut *earliest;
            let batch = &mut self.batches[cursor.batch_index];
            // A spilled batch has nothing loaded until its cursor first comes to the top.
            if cursor.row < batch.loaded.len() {
                merged.copy(&batch.loaded, cursor.row);
                cursor.row += 1;
            }
            if cursor.row == batch.loaded.len() {
                if let Some(block) = batch.spilled_blocks.pop()
                    && let Some(reader) = &mut self.spill_reader
                {
                    reader.load(block, &mut batch.loaded)?;
                    cursor.row = 0;
                } else {
                    // The batch is used up, so its memory is freed.
                    batch.loaded = self.empty_batch.empty_like();
                    PeekMut::pop(earliest);
                    continue;
                }
            }
            cursor.rank = batch.loaded.rank(cursor.row);
        }
        if merged.is_empty() {
            return Err(io::Error::other(
                "events that were spilled cannot be read back",
            ));
        }
        Ok(merged)
    }
}

impl Iterator for Timeline {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.events_left == 0 {
            return None;
        }
        match self.merge_next_batch() {
            Ok(batch) => {
                self.events_left -= batch.len() as u64;
                Some(Ok(batch))
            }
            Err(error) => {
                self.events_left = 0;
                Some(Err(Error::in_temporary_file(error)))
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        // A small timeline says that it is a single batch, so that no second thread is started for
        // it.
        let is_small = self.events_left <= self.batch_rows as u64;
        let min_batches = 0;
        let max_batches = if is_small { Some(1) } else { None };
        (min_batches, max_batches)
    }
}
