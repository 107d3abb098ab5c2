//! The second half of ordering a trace: merges sorted batches into one stream.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::os::unix::fs::FileExt;

use polars::prelude::DataFrame;

use super::sorter::Sorted;
use crate::trace::{Batch, Event, Field, Tag, TagNames, frame};
use crate::{Error, Result};

/// The rank of a sorted batch's next event, the batch's index, and that event's row.
type Head = ((i64, u64), usize, usize);

/// The events of a trace in order, as an iterator of batches.
pub struct Timeline {
    sorted: Vec<Sorted>,
    heads: BinaryHeap<Reverse<Head>>,
    file: Option<File>,
    bytes: Vec<u8>,
    empty: Batch,
    tags: Vec<Tag>,
    tag_names: TagNames,
    left: u64,
    rows: usize,
}

impl Timeline {
    pub(super) fn new(
        sorted: Vec<Sorted>,
        file: Option<File>,
        empty: Batch,
        tags: Vec<Tag>,
        tag_names: TagNames,
        events: u64,
    ) -> Self {
        let heads = sorted
            .iter()
            .enumerate()
            .map(|(index, sorted)| Reverse((sorted.first, index, 0)))
            .collect();
        Self {
            sorted,
            heads,
            file,
            bytes: Vec::new(),
            empty,
            tags,
            tag_names,
            left: events,
            rows: 4096,
        }
    }

    /// How many events are yet to come.
    pub fn events(&self) -> u64 {
        self.left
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
    pub fn in_batches_of(self, rows: usize) -> Self {
        Self { rows, ..self }
    }

    /// Calls `visit` with every event.
    pub fn each(self, mut visit: impl FnMut(&Event)) -> Result<()> {
        self.into_iter()
            .try_for_each(|batch| batch.map(|batch| batch.each(&mut visit)))
    }

    /// The whole timeline as one polars frame with these columns.
    pub fn into_frame(self, fields: &[Field]) -> Result<DataFrame> {
        let mut whole = frame::of(&self.empty, fields)?;
        let append = |part: DataFrame| Ok(whole.vstack_mut_owned(part).map(|_| ())?);
        crate::threads::map_in_order(
            self.in_batches_of(1 << 16),
            |batch| frame::of(&batch, fields),
            append,
        )?;
        Ok(whole)
    }

    fn merge(&mut self) -> std::io::Result<Batch> {
        let mut merged = self.empty.sibling();
        let rows = self.rows.min(self.left as usize);
        while merged.len() < rows && merged.bytes() < 64 << 20 {
            let Some(mut head) = self.heads.peek_mut() else {
                break;
            };
            let Reverse((rank, index, row)) = &mut *head;
            let sorted = &mut self.sorted[*index];
            if *row < sorted.batch.len() {
                merged.copy(&sorted.batch, *row);
                *row += 1;
            }
            if *row == sorted.batch.len() {
                let (Some(block), Some(file)) = (sorted.blocks.pop(), &self.file) else {
                    sorted.batch = self.empty.sibling();
                    PeekMut::pop(head);
                    continue;
                };
                self.bytes.resize((block.end - block.start) as usize, 0);
                file.read_exact_at(&mut self.bytes, block.start)?;
                sorted.batch.restore(&self.bytes)?;
                *row = 0;
            }
            *rank = sorted.batch.rank(*row);
        }
        if merged.is_empty() {
            return Err(std::io::Error::other(
                "events that were spilled cannot be read back",
            ));
        }
        Ok(merged)
    }
}

impl Iterator for Timeline {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        let merged = (self.left > 0).then(|| self.merge())?;
        self.left = merged
            .as_ref()
            .map_or(0, |batch| self.left - batch.len() as u64);
        Some(merged.map_err(Error::in_temporary_file))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        // One batch is certain only for a small timeline, which then needs no second thread.
        (0, (self.left <= self.rows as u64).then_some(1))
    }
}
