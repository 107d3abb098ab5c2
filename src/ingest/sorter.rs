//! The first half of ordering a trace: each thread gathers events, sorts them a batch at a time, and
//! once memory is used up writes its batches to a temporary file. [`Timeline`] merges them.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::{Request, Timeline};
use crate::trace::{AnnotationWriter, Batch, Event, Tag, TagNames};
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
    annotation: AnnotationWriter,
    events: u64,
    first_uses: FirstUses,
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
            annotation: AnnotationWriter::default(),
            events: 0,
            first_uses: FirstUses::new(),
            bar,
            bytes: Vec::new(),
        }
    }

    pub fn finish(&self, lanes: Vec<Lane>, names: TagNames) -> Timeline {
        let mut seen: Vec<_> = lanes
            .iter()
            .flat_map(|lane| lane.first_uses.all())
            .collect();
        seen.sort_unstable();
        let mut tags: Vec<Tag> = Vec::new();
        for first in seen {
            if !tags.contains(&first.tag) {
                tags.push(first.tag);
            }
        }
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
        Timeline::new(all, file, self.empty.sibling(), tags, names, events)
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
        annotate: &impl Fn(&Event, &mut AnnotationWriter) -> bool,
    ) -> Result<()> {
        self.annotation.clear();
        if !annotate(event, &mut self.annotation) {
            return Ok(());
        }
        self.events += 1;
        let request = self.sorter.request;
        if request.every_tag || !event.other_tags().is_empty() {
            self.first_uses.add(event);
        }
        if (event.time.unwrap_or(i64::MAX), event.order) > self.bar {
            return Ok(());
        }
        let annotation = self.annotation.reader();
        if request.every_tag {
            self.batch.push_annotated(event, event.tags(), annotation);
        } else {
            let template = (request.kinds
                && request.kept.contains(&Tag::ACTION)
                && !request.kept.contains(&Tag::TEMPLATE))
            .then_some(Tag::TEMPLATE);
            self.batch.push_annotated(
                event,
                request
                    .kept
                    .iter()
                    .copied()
                    .chain(template)
                    .map(|tag| (tag, event.get(tag))),
                annotation,
            );
        }
        if self.batch.bytes() >= BATCH.min(self.sorter.memory) {
            self.seal()
        } else {
            Ok(())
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

/// Where a tag first had a value. Columns come in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FirstUse {
    order: u64,
    place_in_event: usize,
    tag: Tag,
}

/// The first use of each tag that has had a value.
struct FirstUses {
    /// By index, which spares the commonest tags a hash.
    built_in: Vec<Option<FirstUse>>,
    others: HashMap<Tag, Option<FirstUse>>,
}

impl FirstUses {
    fn new() -> Self {
        Self {
            built_in: vec![None; Tag::known().count()],
            others: HashMap::new(),
        }
    }

    #[inline]
    fn add(&mut self, event: &Event) {
        for (place_in_event, (tag, _)) in event.tags().enumerate() {
            let first = match self.built_in.get_mut(tag.index()) {
                Some(first) => first,
                None => self.others.entry(tag).or_default(),
            };
            if first.is_none_or(|first| event.order < first.order) {
                *first = Some(FirstUse {
                    order: event.order,
                    place_in_event,
                    tag,
                });
            }
        }
    }

    fn all(&self) -> impl Iterator<Item = FirstUse> {
        self.built_in
            .iter()
            .chain(self.others.values())
            .flatten()
            .copied()
    }
}
