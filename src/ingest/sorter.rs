//! The first half of an external sort: each thread gathers events, sorts them a batch at a time, and
//! once memory is used up spills its batches to a temporary file. [`Timeline`] merges them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::request::Request;
use super::spill::{SortedBatch, SpillFile};
use super::tag_order::{FirstUses, tags_in_order};
use super::timeline::Timeline;
use crate::size::MIB;
use crate::trace::{AnnotationWriter, Batch, Event, Rank, Tag, TagNames};
use crate::{Error, Result};

/// The size at which a batch is sorted. A smaller size would make more batches to merge. A larger
/// size would cost memory, since each thread's unsorted batch does not count against the limit.
const BATCH_BYTES: usize = 8 * MIB;
/// Under a small limit, the events beyond it are dropped once there are a few times this many.
const LEAST_ROWS_TO_DROP: usize = 1024;

/// What the threads share.
pub(super) struct Sorter {
    keeps_every_tag: bool,
    /// The tags that are kept, unless all are.
    kept_tags: Vec<Tag>,
    /// How many events the timeline needs, if not all.
    limit: Option<usize>,
    /// An empty batch with the file names, from which all others are made.
    empty_batch: Batch,
    /// How many bytes of sorted batches may stay in memory.
    memory: usize,
    /// The size of all sorted batches so far.
    sorted_bytes: AtomicUsize,
    spill_file: SpillFile,
}

impl Sorter {
    /// The sorter uses at most `memory` bytes, or fewer if the request says so.
    pub fn new(file_names: Arc<[String]>, request: &Request, memory: usize) -> Self {
        Self {
            keeps_every_tag: request.wants_every_tag,
            kept_tags: request.timeline_tags(),
            limit: request.limit,
            empty_batch: Batch::new(file_names),
            memory: memory.min(request.memory.unwrap_or(usize::MAX)),
            sorted_bytes: AtomicUsize::new(0),
            spill_file: SpillFile::default(),
        }
    }

    /// A buffer for one thread.
    pub fn new_buffer(&self) -> SortBuffer<'_> {
        SortBuffer {
            sorter: self,
            unsorted: self.empty_batch.empty_like(),
            sorted: Vec::new(),
            annotation: AnnotationWriter::default(),
            event_count: 0,
            first_uses: FirstUses::new(),
            cutoff: Rank::LAST,
            stored_count: 0,
            last_stored: None,
            spill_bytes: Vec::new(),
        }
    }

    /// The timeline of the events in all threads' buffers.
    pub fn finish(&self, buffers: Vec<SortBuffer>, tag_names: TagNames) -> Timeline {
        let tags = tags_in_order(buffers.iter().map(|buffer| &buffer.first_uses));
        let mut event_count = 0;
        let mut batches = Vec::new();
        for mut buffer in buffers {
            event_count += buffer.event_count;
            batches.extend(buffer.sorted);
            if !buffer.unsorted.is_empty() {
                buffer.unsorted.sort();
                batches.push(SortedBatch::in_memory(buffer.unsorted));
            }
        }
        if let Some(limit) = self.limit {
            event_count = event_count.min(limit as u64);
        }
        let spill_reader = self.spill_file.reader();
        let empty = self.empty_batch.empty_like();
        Timeline::new(batches, spill_reader, empty, tags, tag_names, event_count)
    }

    /// Counts a batch against the memory, and says whether there was room for it.
    fn reserve_memory(&self, bytes: usize) -> bool {
        let earlier_bytes = self.sorted_bytes.fetch_add(bytes, Ordering::Relaxed);
        earlier_bytes + bytes <= self.memory
    }
}

/// The events that one thread has read.
pub(super) struct SortBuffer<'s> {
    sorter: &'s Sorter,
    unsorted: Batch,
    sorted: Vec<SortedBatch>,
    annotation: AnnotationWriter,
    event_count: u64,
    first_uses: FirstUses,
    /// Under a limit, an event that ranks after this cannot be among the first, and is not stored.
    cutoff: Rank,
    /// How many events `sorted` has, and the rank of the last.
    stored_count: usize,
    last_stored: Option<Rank>,
    spill_bytes: Vec<u8>,
}

impl SortBuffer<'_> {
    /// Adds an event, if `annotate` returns true for it.
    #[inline]
    pub fn add(
        &mut self,
        event: &Event,
        annotate: &impl Fn(&Event, &mut AnnotationWriter) -> bool,
    ) -> Result<()> {
        self.annotation.clear();
        if !annotate(event, &mut self.annotation) {
            return Ok(());
        }
        let sorter = self.sorter;
        self.event_count += 1;
        if sorter.keeps_every_tag || !event.other_tags().is_empty() {
            self.first_uses.add(event);
        }
        let rank = Rank::new(event.time, event.order);
        if rank > self.cutoff {
            return Ok(());
        }
        let annotation = self.annotation.reader();
        if sorter.keeps_every_tag {
            self.unsorted
                .push_annotated(event, event.tags(), annotation);
        } else {
            let tags = sorter.kept_tags.iter().map(|&tag| (tag, event.get(tag)));
            self.unsorted.push_annotated(event, tags, annotation);
        }
        let is_far_past_limit = sorter
            .limit
            .is_some_and(|limit| self.unsorted.len() / 4 > limit.max(LEAST_ROWS_TO_DROP));
        if is_far_past_limit || self.unsorted.bytes() >= BATCH_BYTES.min(sorter.memory) {
            self.flush()?;
        }
        Ok(())
    }

    /// Makes room in the full batch.
    fn flush(&mut self) -> Result<()> {
        let sorter = self.sorter;
        self.unsorted.sort();
        // Dropping the events beyond a limit is enough if that frees at least half of the batch.
        if let Some(limit) = sorter.limit
            && limit < self.unsorted.len() / 2
        {
            self.drop_rows_after(limit);
            return Ok(());
        }
        self.lower_cutoff();
        let batch = &self.unsorted;
        let sorted = if sorter.reserve_memory(batch.bytes()) {
            // The batch is cloned and not moved: the clone has no unused capacity, and this thread
            // goes on filling buffers that are already in its cache.
            SortedBatch::in_memory(batch.clone())
        } else {
            let spilled = sorter.spill_file.spill(batch, &mut self.spill_bytes);
            spilled.map_err(Error::in_temporary_file)?
        };
        self.sorted.push(sorted);
        self.unsorted.clear();
        Ok(())
    }

    /// Once as many events are stored as the limit allows, none that ranks after them all is needed.
    fn lower_cutoff(&mut self) {
        let last = self.unsorted.rank(self.unsorted.len() - 1);
        self.stored_count += self.unsorted.len();
        let last_stored = self.last_stored.map_or(last, |earlier| earlier.max(last));
        self.last_stored = Some(last_stored);
        if self
            .sorter
            .limit
            .is_some_and(|limit| self.stored_count > limit)
        {
            self.cutoff = self.cutoff.min(last_stored);
        }
    }

    fn drop_rows_after(&mut self, last_row: usize) {
        let mut kept = self.unsorted.empty_like();
        for row in 0..=last_row {
            kept.copy(&self.unsorted, row);
        }
        self.cutoff = kept.rank(last_row);
        self.unsorted = kept;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sorts 1,000 events whose times are a shuffle of 0 to 999, and gives the times of the timeline.
    fn sorted_times(request: &Request, memory: usize) -> Vec<i64> {
        let sorter = Sorter::new(Arc::default(), request, memory);
        let mut buffer = sorter.new_buffer();
        for order in 0..1000 {
            let mut event = Event::default();
            event.order = order;
            event.time = Some(order as i64 * 7 % 1000);
            buffer.add(&event, &|_event, _annotation| true).unwrap();
        }
        let timeline = sorter.finish(vec![buffer], TagNames::default());
        let mut times = Vec::new();
        timeline
            .each(|event| times.push(event.time.unwrap()))
            .unwrap();
        times
    }

    /// Too few bytes for the events, so that they do not fit in one batch.
    const LITTLE_MEMORY: usize = 2000;

    #[test]
    fn spilled_events_come_back_in_order() {
        let expected: Vec<i64> = (0..1000).collect();
        assert_eq!(sorted_times(&Request::default(), LITTLE_MEMORY), expected);
    }

    #[test]
    fn a_limit_keeps_the_earliest_events() {
        let request = Request::default().limit(Some(3));
        assert_eq!(sorted_times(&request, LITTLE_MEMORY), [0, 1, 2]);
    }
}
