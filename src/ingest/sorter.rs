//! The first half of ordering a trace: each thread gathers events, sorts them a batch at a time, and
//! once memory is used up writes its batches to a temporary file. [`Timeline`] merges them.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::{Request, Timeline};
use crate::trace::{Batch, Event, Tag};
use crate::{Error, Result};

/// The size of a sorted batch, and that of the blocks in which it is read back from the file.
const BATCH: usize = 8 << 20;
const BLOCK: usize = 64 << 10;

/// Sorted events: in memory, or as blocks of the temporary file.
pub(super) struct Sorted {
    /// The rank of the first event.
    pub first: (i64, u64),
    pub batch: Batch,
    /// The blocks that follow the batch, the last one first.
    pub blocks: Vec<Range<u64>>,
}

/// What the threads share.
pub(super) struct Sorter<'r> {
    request: &'r Request,
    empty: Batch,
    memory: usize,
    held: AtomicUsize,
    file: OnceLock<std::io::Result<File>>,
    written: AtomicU64,
}

/// One thread's part.
pub(super) struct Lane<'s> {
    sorter: &'s Sorter<'s>,
    batch: Batch,
    sorted: Vec<Sorted>,
    note: String,
    events: u64,
    /// For each tag that has had a value, where it first did: the event's order and its place there.
    seen: Vec<Option<(u64, usize, Tag)>>,
    /// Under a limit, the rank that an event must be below to have a chance.
    bar: (i64, u64),
    bytes: Vec<u8>,
}

impl<'r> Sorter<'r> {
    pub fn new(files: Arc<[String]>, request: &'r Request, memory: usize) -> Self {
        Self {
            request,
            empty: Batch::new(files),
            memory,
            held: AtomicUsize::new(0),
            file: OnceLock::new(),
            written: AtomicU64::new(0),
        }
    }

    pub fn lane(&self) -> Lane<'_> {
        let (batch, bar) = (self.empty.sibling(), (i64::MAX, u64::MAX));
        Lane {
            sorter: self,
            batch,
            sorted: Vec::new(),
            note: String::new(),
            events: 0,
            seen: Vec::new(),
            bar,
            bytes: Vec::new(),
        }
    }

    pub fn finish(&self, lanes: Vec<Lane>) -> Timeline {
        let mut seen: Vec<_> = lanes
            .iter()
            .flat_map(|lane| lane.seen.iter().flatten().copied())
            .collect();
        seen.sort_unstable();
        let mut tags: Vec<Tag> = Vec::new();
        seen.into_iter()
            .for_each(|(.., tag)| tags.extend((!tags.contains(&tag)).then_some(tag)));
        let events = lanes
            .iter()
            .map(|lane| lane.events)
            .sum::<u64>()
            .min(self.request.limit.map_or(u64::MAX, |limit| limit as u64));
        let mut all = Vec::new();
        for mut lane in lanes {
            lane.batch.sort();
            all.extend(lane.sorted);
            all.extend((!lane.batch.is_empty()).then(|| Sorted {
                first: lane.batch.rank(0),
                batch: lane.batch,
                blocks: Vec::new(),
            }));
        }
        let file = self
            .file
            .get()
            .and_then(|file| file.as_ref().ok()?.try_clone().ok());
        Timeline::new(all, file, self.empty.sibling(), tags, events)
    }

    fn write(&self, bytes: &[u8]) -> std::io::Result<u64> {
        let file = self
            .file
            .get_or_init(tempfile::tempfile)
            .as_ref()
            .map_err(|error| std::io::Error::new(error.kind(), error.to_string()))?;
        let at = self
            .written
            .fetch_add(bytes.len() as u64, Ordering::Relaxed);
        file.write_all_at(bytes, at).map(|()| at)
    }
}

impl Lane<'_> {
    #[inline]
    pub fn add(
        &mut self,
        event: &Event,
        note: &impl Fn(&Event, &mut String) -> bool,
    ) -> Result<()> {
        self.note.clear();
        if !note(event, &mut self.note) {
            return Ok(());
        }
        self.events += 1;
        let request = self.sorter.request;
        if request.every_tag || !event.other_tags().is_empty() {
            self.see(event);
        }
        if (event.time.unwrap_or(i64::MAX), event.order) > self.bar {
            return Ok(());
        }
        let noted = [(Tag::NOTE, self.note.as_str())];
        if request.every_tag {
            self.batch.push(event, event.tags().chain(noted));
        } else {
            let template = (request.kinds
                && request.kept.contains(&Tag::ACTION)
                && !request.kept.contains(&Tag::TEMPLATE))
            .then_some(Tag::TEMPLATE);
            self.batch.push(
                event,
                request
                    .kept
                    .iter()
                    .copied()
                    .chain(template)
                    .map(|tag| (tag, event.get(tag)))
                    .chain(noted),
            );
        }
        if self.batch.bytes() >= BATCH.min(self.sorter.memory) {
            self.seal()
        } else {
            Ok(())
        }
    }

    #[inline]
    fn see(&mut self, event: &Event) {
        for (place, (tag, _)) in event.tags().enumerate() {
            if self.seen.len() <= tag.index() {
                self.seen.resize(tag.index() + 1, None);
            }
            let first = &mut self.seen[tag.index()];
            if first.is_none_or(|(order, ..)| event.order < order) {
                *first = Some((event.order, place, tag));
            }
        }
    }

    fn seal(&mut self) -> Result<()> {
        let sorter = self.sorter;
        self.batch.sort();
        if let Some(limit) = sorter
            .request
            .limit
            .filter(|limit| *limit < self.batch.len() / 2)
        {
            let mut first = self.batch.sibling();
            (0..=limit).for_each(|index| first.copy(&self.batch, index));
            (self.bar, self.batch) = (first.rank(limit), first);
            return Ok(());
        }
        let first = self.batch.rank(0);
        if sorter.held.fetch_add(self.batch.bytes(), Ordering::Relaxed) + self.batch.bytes()
            <= sorter.memory
        {
            // A copy has no spare room, and this thread goes on with buffers that are warm.
            self.sorted.push(Sorted {
                first,
                batch: self.batch.clone(),
                blocks: Vec::new(),
            });
        } else {
            let blocks = self.spill().map_err(Error::in_temporary_file)?;
            self.sorted.push(Sorted {
                first,
                batch: self.batch.sibling(),
                blocks,
            });
        }
        self.batch.clear();
        Ok(())
    }

    fn spill(&mut self) -> std::io::Result<Vec<Range<u64>>> {
        let (mut block, mut ends) = (self.batch.sibling(), vec![0]);
        self.bytes.clear();
        for index in 0..self.batch.len() {
            block.copy(&self.batch, index);
            if block.bytes() >= BLOCK || index + 1 == self.batch.len() {
                block.save(&mut self.bytes)?;
                block.clear();
                ends.push(self.bytes.len() as u64);
            }
        }
        let at = self.sorter.write(&self.bytes)?;
        Ok(ends
            .windows(2)
            .rev()
            .map(|pair| at + pair[0]..at + pair[1])
            .collect())
    }
}
