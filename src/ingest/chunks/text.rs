//! One text that several threads read. A thread takes the next bytes, completes the record that the
//! chunk before left unfinished, and parses the whole records that it then has.

use bumpalo::Bump;
use crossbeam_channel::Sender;

use super::chunk::{Chunk, Handover};
use super::feed::Feed;
use super::neighbours::NeighbourTimes;
use super::parser::{Parser, ThreadParser};
use super::records::read_records;
use crate::ingest::emitter::{Emitter, Sink};
use crate::ingest::first_look::TextStart;
use crate::ingest::prefilter::Prefilter;
use crate::ingest::report::{CUT_SHORT, FileReport};
use crate::ingest::request::Plan;
use crate::ingest::simd::LineBreaks;
use crate::ingest::{ambiguous_times, formats};
use crate::size::KIB;
use crate::trace::Event;
use crate::trace::time::Clock;
use crate::{Error, Result};

/// Room before a chunk for the start of the record that straddles its border. Nearly every record
/// fits, so that the chunk itself need not be copied.
const HEADROOM: usize = 16 * KIB;

/// How the threads share the parsing of a text.
pub(in crate::ingest) enum Schedule {
    /// Each chunk waits for the one before it to be parsed.
    InOrder,
    /// Chunks are parsed side by side. With a prefilter, only the records that it finds are parsed.
    Parallel { prefilter: Option<Prefilter> },
}

/// What one thread reuses from chunk to chunk.
#[derive(Default)]
pub(in crate::ingest) struct Scratch {
    /// The [`HEADROOM`], and then the bytes that were read.
    buffer: Vec<u8>,
    parser: ThreadParser,
    parsing: ParsingScratch,
}

#[derive(Default)]
struct ParsingScratch {
    line_breaks: LineBreaks,
    arena: Bump,
}

/// One text that is being read.
pub(in crate::ingest) struct ChunkedText {
    /// The index of its input.
    index: usize,
    feed: Feed,
    /// A parser that parses nothing itself: it finds the borders of records, and is copied for each thread.
    prototype: Parser,
    schedule: Schedule,
}

impl ChunkedText {
    pub fn new(plan: &Plan, index: usize, start: TextStart, schedule: Schedule) -> Self {
        let prototype = Parser {
            format: start.recognised.format,
            clock: start.clock,
        };
        let travelling_parser = match schedule {
            Schedule::InOrder => Some(prototype.fork()),
            Schedule::Parallel { .. } => None,
        };
        let first = Handover {
            line: start.recognised.line,
            parser: travelling_parser,
            ..Handover::default()
        };
        Self {
            index,
            feed: Feed::new(
                plan,
                index,
                start.open_input,
                start.recognised.offset,
                first,
            ),
            prototype,
            schedule,
        }
    }

    /// The clock after the chunks so far, for a text that one thread reads in order.
    pub fn latest_clock(&self) -> Option<Clock> {
        self.feed.latest_clock()
    }

    /// Reads one more chunk, and gives what it showed; `None` once all chunks have been taken.
    pub fn read_next(
        &self,
        plan: &Plan,
        scratch: &mut Scratch,
        sink: Sink,
    ) -> Result<Option<FileReport>> {
        let file_name = &plan.trace.files()[self.index];
        let buffer = &mut scratch.buffer;
        buffer.resize(HEADROOM + plan.trace.options.chunk_bytes, 0);
        let turn = self.feed.take_turn(plan, &mut buffer[HEADROOM..]);
        let Some(turn) = turn.map_err(Error::io(file_name))? else {
            return Ok(None);
        };
        // If the thread before has failed, its error is the one to report.
        let Ok(mut previous) = turn.from_previous.recv() else {
            return Ok(None);
        };
        let is_last = turn.filled.is_last;
        let buffer = &mut buffer[..HEADROOM + turn.filled.count];
        let bytes = join(&mut previous.partial_record, buffer);
        // A long record is passed on unsearched until it has grown enough to be worth another search.
        if bytes.is_long_record && bytes.joined.len() < previous.retry_at && !is_last {
            hand_over(&turn.to_next, previous);
            return Ok(Some(FileReport::default()));
        }
        let (records, partial_record) = self
            .split_after_records(bytes.joined, is_last)
            .map_err(|problem| Error::at(file_name, previous.line, problem))?;
        let chunk = Chunk {
            records,
            preceding_lines: &previous.last_lines,
            first_line: previous.line,
            position: previous.position,
            is_last,
            is_cut: turn.filled.is_cut,
        };
        let parsing = &mut scratch.parsing;
        parsing.line_breaks.index(records);
        let max_record = self.prototype.format.max_record_size();
        let mut next = chunk.handover(parsing.line_breaks.count, partial_record, max_record);

        if let Some(mut parser) = previous.parser {
            let report = self.parse(plan, &chunk, &mut parser, parsing, sink)?;
            next.parser = Some(parser);
            hand_over(&turn.to_next, next);
            Ok(Some(report))
        } else {
            hand_over(&turn.to_next, next);
            let parser = scratch.parser.for_input(self.index, &self.prototype);
            self.parse(plan, &chunk, parser, parsing, sink).map(Some)
        }
    }

    /// Splits bytes into whole records and the start of another. Fails if the first record is too long.
    fn split_after_records<'b>(
        &self,
        bytes: &'b [u8],
        is_end_of_text: bool,
    ) -> Result<(&'b [u8], &'b [u8]), String> {
        let format = &self.prototype.format;
        let max_record = format.max_record_size();
        let has_whole_record = |start: &[u8]| format.chunk_end(start) > 0;
        if bytes.len() > max_record && !has_whole_record(&bytes[..=max_record]) {
            return Err(formats::too_long(max_record));
        }
        if is_end_of_text {
            return Ok((bytes, &[]));
        }
        Ok(bytes.split_at(format.chunk_end(bytes)))
    }

    /// Passes the events of a chunk to the sink, and gives what the chunk showed.
    fn parse(
        &self,
        plan: &Plan,
        chunk: &Chunk,
        parser: &mut Parser,
        scratch: &mut ParsingScratch,
        sink: Sink,
    ) -> Result<FileReport> {
        let format = self.prototype.format.as_ref();
        let clock = parser.clock.clone();
        let neighbours = NeighbourTimes::new(plan.trace, self.index, format, clock, chunk);
        let time_near = |line| neighbours.time_near(line);
        scratch.arena.reset();
        let mut out = Emitter::new(plan, self.index, &scratch.arena, &mut parser.clock, sink);
        out.line = chunk.first_line;
        out.order = Event::place(self.index, chunk.position);
        out.time_near = Some(&time_near);

        read_records(
            chunk.records,
            &mut *parser.format,
            self.prefilter(),
            &mut scratch.line_breaks,
            &mut out,
        );
        if chunk.is_last {
            parser.format.finish(&mut out);
        }
        if chunk.is_cut {
            out.report.remark(CUT_SHORT);
            if plan.trace.options.strict {
                out.fail(CUT_SHORT);
            }
        }
        let problem = match self.schedule {
            // When chunks are read in order, a later date may still settle whether the day or the
            // month comes first, so only the zone is checked here.
            Schedule::InOrder => ambiguous_times::zone_problem(out.clock),
            Schedule::Parallel { .. } => ambiguous_times::zone_or_date_problem(out.clock),
        };
        if let Some(problem) = problem {
            out.line = chunk.first_line;
            out.fail(problem);
        }
        out.into_report()
    }

    fn prefilter(&self) -> Option<&Prefilter> {
        match &self.schedule {
            Schedule::InOrder => None,
            Schedule::Parallel { prefilter } => prefilter.as_ref(),
        }
    }
}

/// The start of an unfinished record, followed by the bytes that were read after it.
struct JoinedBytes<'b> {
    joined: &'b [u8],
    /// Whether the unfinished record was already larger than the headroom.
    is_long_record: bool,
}

/// Joins a partial record and the bytes after the buffer's headroom. A short record is copied into
/// the headroom. If the record does not fit there, the bytes are appended to the record.
fn join<'b>(partial_record: &'b mut Vec<u8>, buffer: &'b mut [u8]) -> JoinedBytes<'b> {
    let is_long_record = partial_record.len() > HEADROOM;
    let joined = if is_long_record {
        partial_record.extend_from_slice(&buffer[HEADROOM..]);
        &partial_record[..]
    } else {
        let start = HEADROOM - partial_record.len();
        buffer[start..HEADROOM].copy_from_slice(partial_record);
        &buffer[start..]
    };
    JoinedBytes {
        joined,
        is_long_record,
    }
}

/// Gives the thread of the next chunk what it needs of this one.
fn hand_over(to_next: &Sender<Handover>, handover: Handover) {
    // This fails only if the reading has stopped, and then nothing needs the handover.
    _ = to_next.send(handover);
}
