//! Cuts one text into chunks of whole records, for any number of threads.
//!
//! Each thread reads its own bytes, and then waits for the thread before it to hand over the record
//! that straddles the border and the number of its line. It hands its own on before it parses, so the
//! wait is short. Where a record depends on those before it, the reader itself is handed on afterwards.

use std::cell::OnceCell;
use std::io::{self, Read};
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use bumpalo::Bump;
use crossbeam_channel::{Receiver, Sender, bounded};

use super::clean::{cleaned, may_need_cleaning};
use super::containers::{Filled, Region, Stream, fill};
use super::formats::{self, Format};
use super::neighbours::{self, Neighbours};
use super::outlet::{Outlet, Sink};
use super::prefilter::Prefilter;
use super::report::FileReport;
use super::request::Plan;
use super::settling;
use super::simd::Breaks;
use crate::trace::Event;
use crate::trace::time::Clock;
use crate::{Error, Result};

/// Room before a chunk for the start of the record that straddles its border.
const HEADROOM: usize = 16 << 10;

/// What is said of a file whose compressed data or archive stops before its end.
pub(super) const CUT_SHORT: &str = "it is cut short, and an unknown part of it is missing";

/// A format with the clock of its file.
pub(super) struct Reader {
    pub format: Box<dyn Format>,
    pub clock: Clock,
}

impl Reader {
    fn fork(&self) -> Self {
        Self {
            format: self.format.fork(),
            clock: self.clock.clone(),
        }
    }
}

/// Where a text's first record is, and how it is to be read.
pub(super) struct Setup {
    pub offset: usize,
    pub line: u64,
    pub reader: Reader,
    /// Whether each chunk must wait for the one before it to be parsed.
    pub is_in_order: bool,
    pub prefilter: Option<Prefilter>,
}

/// What one thread reuses from chunk to chunk.
#[derive(Default)]
pub(super) struct Scratch {
    buffer: Vec<u8>,
    breaks: Breaks,
    arena: Bump,
    /// The thread's own reader of the input with this index.
    reader: Option<(usize, Reader)>,
}

/// What a chunk passes to the next.
#[derive(Default)]
struct Handover {
    /// The last whole lines.
    before: Vec<u8>,
    /// The start of a record that is not whole yet.
    rest: Vec<u8>,
    /// The line and the position at which that starts.
    line: u64,
    position: u64,
    /// The size at which to look for its end again. Doubling keeps a long record linear.
    retry_at: usize,
    reader: Option<Reader>,
}

/// A chunk's bytes, and its place in the chain of handovers.
struct Taken {
    filled: Filled,
    from_previous: Receiver<Handover>,
    to_next: Sender<Handover>,
}

enum Bytes {
    Stored { region: Region, position: u64 },
    Stream(Box<dyn Read + Send>),
}

struct Feed {
    bytes: Option<Bytes>,
    /// How many more bytes to read, in a sample.
    allowance: u64,
    is_cut: bool,
    latest: Receiver<Handover>,
}

/// One text that is being read.
pub(super) struct Chunks {
    index: usize,
    feed: Mutex<Feed>,
    /// A reader that reads nothing itself: it finds the borders of records, and is copied for each thread.
    prototype: Reader,
    prefilter: Option<Prefilter>,
}

impl Chunks {
    pub fn new(plan: &Plan, index: usize, mut stream: Stream, setup: Setup) -> Self {
        let bytes = match stream.stored.take().filter(|_| !stream.is_whole) {
            Some(region) => Bytes::Stored {
                region,
                position: setup.offset as u64,
            },
            None => Bytes::Stream(stream.take_from(setup.offset)),
        };
        let (to_first, latest) = bounded(1);
        let reader = setup.is_in_order.then(|| setup.reader.fork());
        _ = to_first.send(Handover {
            line: setup.line,
            reader,
            ..Handover::default()
        });
        let is_cut = stream.is_cut || plan.trace.inputs[index].is_cut;
        let feed = Feed {
            bytes: Some(bytes),
            allowance: plan.sample.unwrap_or(u64::MAX),
            is_cut,
            latest,
        };
        Self {
            index,
            feed: Mutex::new(feed),
            prototype: setup.reader,
            prefilter: setup.prefilter,
        }
    }

    /// The clock after the chunks so far, for a text that one thread reads in order.
    pub fn clock(&self) -> Option<Clock> {
        let mut feed = self.feed.lock().expect("no holder panics");
        let handover = feed.latest.try_recv().ok()?;
        let clock = handover.reader.as_ref().map(|reader| reader.clock.clone());
        let (again, latest) = bounded(1);
        _ = again.send(handover);
        feed.latest = latest;
        clock
    }

    /// Takes the next bytes, and a place in the chain of handovers.
    fn take(&self, plan: &Plan, buffer: &mut [u8]) -> io::Result<Option<Taken>> {
        let mut feed = self.feed.lock().expect("no holder panics");
        let Some(mut bytes) = feed.bytes.take().filter(|_| feed.allowance > 0) else {
            return Ok(None);
        };
        feed.allowance = feed.allowance.saturating_sub(buffer.len() as u64);
        let (to_next, latest) = bounded(1);
        let from_previous = std::mem::replace(&mut feed.latest, latest);
        // Stored bytes are read once the lock is free, so that the threads read side by side.
        let mut unread = None;
        let mut filled = match &mut bytes {
            Bytes::Stream(reader) => fill(reader, buffer, plan.trace.options.live)?,
            Bytes::Stored { region, position } => {
                let count = (region.length - *position).min(buffer.len() as u64);
                unread = Some((region.clone(), *position));
                *position += count;
                Filled {
                    count: count as usize,
                    is_last: *position == region.length,
                    is_cut: false,
                }
            }
        };
        filled.is_cut |= filled.is_last && feed.is_cut;
        feed.bytes = Some(bytes).filter(|_| !filled.is_last);
        drop(feed);
        if let Some((region, position)) = unread {
            let explain = |error: io::Error| match error.kind() {
                io::ErrorKind::UnexpectedEof => {
                    io::Error::other("the file shrank while it was read; copy it first")
                }
                _ => error,
            };
            region
                .read_exact_at(&mut buffer[..filled.count], position)
                .map_err(explain)?;
            plan.trace
                .progress
                .done
                .fetch_add(filled.count as u64, Ordering::Relaxed);
        }
        Ok(Some(Taken {
            filled,
            from_previous,
            to_next,
        }))
    }

    /// Reads one more chunk, and gives what it showed; `None` once all have been taken.
    pub fn step(
        &self,
        plan: &Plan,
        scratch: &mut Scratch,
        sink: Sink,
    ) -> Result<Option<FileReport>> {
        let name = &plan.trace.names[self.index];
        let Scratch {
            buffer,
            breaks,
            arena,
            reader: own_reader,
        } = scratch;
        buffer.resize(HEADROOM + plan.trace.options.chunk, 0);
        let Some(taken) = self
            .take(plan, &mut buffer[HEADROOM..])
            .map_err(Error::io(name))?
        else {
            return Ok(None);
        };
        let Taken {
            filled,
            from_previous,
            to_next,
        } = taken;
        // If the thread before has failed, its error is the one to report.
        let Ok(mut handover) = from_previous.recv() else {
            return Ok(None);
        };
        let bytes = if let Some(start) = HEADROOM.checked_sub(handover.rest.len()) {
            buffer[start..HEADROOM].copy_from_slice(&handover.rest);
            &buffer[start..HEADROOM + filled.count]
        } else {
            handover
                .rest
                .extend_from_slice(&buffer[HEADROOM..HEADROOM + filled.count]);
            if handover.rest.len() < handover.retry_at && !filled.is_last {
                _ = to_next.send(handover);
                return Ok(Some(FileReport::default()));
            }
            &handover.rest[..]
        };
        let cutter = &*self.prototype.format;
        let limit = cutter.limit();
        if bytes.len() > limit && cutter.cut(&bytes[..limit + 1]) == 0 {
            return Err(Error::at(name, handover.line, formats::too_long(limit)));
        }
        let (whole, rest) = bytes.split_at(if filled.is_last {
            bytes.len()
        } else {
            cutter.cut(bytes)
        });
        breaks.survey(whole);
        let next = Handover {
            before: if filled.is_last {
                Vec::new()
            } else {
                neighbours::end_of(&handover.before, whole)
            },
            rest: rest.to_vec(),
            line: handover.line + breaks.count,
            position: handover.position + whole.len() as u64,
            retry_at: (rest.len() * 2).min(limit + 1),
            reader: None,
        };
        let (reader, held_back) = match &mut handover.reader {
            Some(reader) => (reader, Some(next)),
            None => {
                _ = to_next.send(next);
                own_reader.take_if(|(index, _)| *index != self.index);
                (
                    &mut own_reader
                        .get_or_insert_with(|| (self.index, self.prototype.fork()))
                        .1,
                    None,
                )
            }
        };

        let neighbours = Neighbours {
            trace: plan.trace,
            index: self.index,
            format: cutter,
            clock: reader.clock.clone(),
            before: &handover.before,
            chunk: whole,
            first_line: handover.line,
            times: OnceCell::new(),
        };
        let time_near = |line| neighbours.time_near(line);
        arena.reset();
        let mut out = Outlet::new(plan, self.index, arena, &mut reader.clock, sink);
        out.line = handover.line;
        out.order = Event::place(self.index, handover.position);
        out.time_near = Some(&time_near);
        self.parse(whole, &mut *reader.format, breaks, &mut out);
        if filled.is_last {
            reader.format.finish(&mut out);
        }
        if filled.is_cut {
            out.report.remark(CUT_SHORT);
            if plan.trace.options.strict {
                out.fail(CUT_SHORT);
            }
        }
        // A clock that goes on in order may still be told the order of day and month by a later date.
        if let Some(doubt) = settling::fatal_doubt(out.clock, held_back.is_none()) {
            out.line = handover.line;
            out.fail(doubt);
        }
        let report = out.failure.map_or(Ok(out.report), Err)?;
        if let Some(next) = held_back {
            _ = to_next.send(Handover {
                reader: handover.reader,
                ..next
            });
        }
        Ok(Some(report))
    }

    fn parse<'a>(
        &self,
        bytes: &'a [u8],
        format: &mut dyn Format,
        breaks: &mut Breaks,
        out: &mut Outlet<'a, '_>,
    ) {
        let mut text = simdutf8::compat::from_utf8(bytes).unwrap_or_else(|error| {
            out.report.not_utf8 = Some(out.line + breaks.before(error.valid_up_to()));
            out.keep(&String::from_utf8_lossy(bytes))
        });
        if !breaks.is_plain && (memchr::memchr(0, bytes).is_some() || may_need_cleaning(bytes)) {
            text = read_until_last_nuls(out.keep(&cleaned(text)), format, out);
        }
        let hits = self
            .prefilter
            .as_ref()
            .map(|prefilter| prefilter.hits(text.as_bytes()));
        let Some(stretches) = hits.and_then(|hits| format.records_at(text, &hits)) else {
            return format.read(text, out);
        };
        if text.as_ptr() != bytes.as_ptr() {
            breaks.survey(text.as_bytes());
        }
        let first_line = out.line;
        let mut reached = 0;
        for stretch in stretches {
            let start = stretch.start.max(reached);
            if start < stretch.end {
                out.line = first_line + breaks.before(start);
                reached = format.read_stretch(text, start..stretch.end, out);
            }
        }
    }
}

/// After a crash, a run of NULs may stand between half a line and the next record. Reads what comes
/// before each such run, and gives what follows the last.
fn read_until_last_nuls<'a>(
    mut text: &'a str,
    format: &mut dyn Format,
    out: &mut Outlet<'a, '_>,
) -> &'a str {
    let run_in = |text: &str| {
        let at_either_end = || {
            text.find('\0')
                .filter(|at| *at == 0 || *at + 1 == text.len())
        };
        memchr::memmem::find(text.as_bytes(), b"\0\0").or_else(at_either_end)
    };
    while let Some(start) = run_in(text) {
        let skipped = out.report.skipped.count;
        format.read(&text[..start], out);
        if out.report.skipped.count == skipped {
            out.skip("NUL bytes");
        }
        text = text[start..].trim_start_matches('\0');
    }
    text
}
