//! A record whose time is bad or missing keeps its place by taking the time of the one before it.
//!
//! The earlier record may have been skipped unread, or lie in another thread's chunk. So when a chunk first
//! needs such a time, the chunk is read once more for its times alone, together with the end of the chunk before.

use std::cell::OnceCell;

use bumpalo::Bump;

use super::chunk::Chunk;
use crate::ingest::clean::readable;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::{Format, lines};
use crate::ingest::request::Plan;
use crate::ingest::trace::Trace;
use crate::trace::Event;
use crate::trace::time::Clock;

/// The times of the records in and just before one chunk.
pub(super) struct NeighbourTimes<'c> {
    trace: &'c Trace,
    /// The index of the chunk's input.
    index: usize,
    format: &'c dyn Format,
    /// The file's clock at the chunk's start.
    clock: Clock,
    chunk: &'c Chunk<'c>,
    /// The records that have a time, in the order of their lines.
    records: OnceCell<Vec<TimedRecord>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TimedRecord {
    line: u64,
    time: i64,
}

impl<'c> NeighbourTimes<'c> {
    pub fn new(
        trace: &'c Trace,
        index: usize,
        format: &'c dyn Format,
        clock: Clock,
        chunk: &'c Chunk<'c>,
    ) -> Self {
        Self {
            trace,
            index,
            format,
            clock,
            chunk,
            records: OnceCell::new(),
        }
    }

    /// The time of the last record before a line, or else of the first after it.
    pub fn time_near(&self, line: u64) -> Option<i64> {
        let records = self.records.get_or_init(|| self.read_records());
        let earlier_count = records.partition_point(|record| record.line < line);
        let nearest = records.get(earlier_count.saturating_sub(1))?;
        Some(nearest.time)
    }

    fn read_records(&self) -> Vec<TimedRecord> {
        let chunk = self.chunk;
        let mut clock = self.clock.clone();
        let mut records = Vec::new();
        let preceding_count = lines::count_breaks(chunk.preceding_lines);
        let preceding_line = chunk.first_line.saturating_sub(preceding_count);
        self.read_part(
            chunk.preceding_lines,
            preceding_line,
            &mut clock,
            &mut records,
        );
        self.read_part(chunk.records, chunk.first_line, &mut clock, &mut records);
        records.sort_unstable();
        records
    }

    /// Faults are ignored: the preceding lines may start inside a record, which is no fault of the file.
    fn read_part(
        &self,
        bytes: &[u8],
        first_line: u64,
        clock: &mut Clock,
        records: &mut Vec<TimedRecord>,
    ) {
        // A record that borrows one of these times gets the input's shift added later. The shift is
        // subtracted here so that it does not apply twice.
        let shift = self.trace.inputs[self.index].shift;
        let mut note_time = |event: &Event| {
            if let Some(time) = event.time {
                records.push(TimedRecord {
                    line: event.file_line,
                    time: time.saturating_sub(shift),
                });
            }
            Ok(())
        };
        let text = readable(bytes);
        let named_tags = Vec::new();
        let plan = Plan::probe(self.trace, named_tags);
        let arena = Bump::new();
        let mut out = Emitter::new(&plan, self.index, &arena, clock, &mut note_time);
        out.line = first_line;
        let mut format = self.format.fork();
        format.read(&text, &mut out);
        format.finish(&mut out);
    }
}
