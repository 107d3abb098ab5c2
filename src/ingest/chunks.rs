//! Cuts one text into chunks of whole records, for any number of threads.
//!
//! Each thread reads its own bytes, and then waits for the thread before it to hand over the record
//! that straddles the border and the number of its line. It hands its own on before it parses, so the
//! wait is short. Where a record depends on those before it, the reader itself is handed on afterwards.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use bumpalo::Bump;
use crossbeam_channel::{Receiver, Sender, bounded};

use super::formats::{self, Format};
use super::marks::Breaks;
use super::outlet::Outlet;
use super::prefilter::Prefilter;
use super::report::FileReport;
use super::request::Plan;
use super::stream::{Filled, Stream, fill, uncoloured};
use crate::trace::Event;
use crate::trace::time::Clock;
use crate::{Error, Result};

/// Room before a chunk for the start of the record that straddles its border.
const HEADROOM: usize = 16 << 10;

/// A format with the clock of its file.
pub(super) struct Reader {
    pub format: Box<dyn Format>,
    pub clock: Clock,
}

impl Reader {
    fn fork(&self) -> Self {
        Self { format: self.format.fork(), clock: self.clock.clone() }
    }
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
struct Handover {
    /// The start of a record that is not whole yet.
    rest: Vec<u8>,
    /// The line and the position at which that starts.
    line: u64,
    position: u64,
    /// The size at which to look for its end again. Doubling keeps a long record linear.
    retry_at: usize,
    reader: Option<Reader>,
}

/// A chunk's place in the chain: between the one before it and the one after.
type Link = (Receiver<Handover>, Sender<Handover>);

enum Bytes {
    /// A file, the next position and the end.
    File(Arc<File>, u64, u64),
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
    reader: Mutex<Reader>,
    cutter: Box<dyn Format>,
    prefilter: Option<Prefilter>,
}

impl Chunks {
    /// `start` is the position and the line of the first record.
    pub fn new(
        plan: &Plan,
        index: usize,
        mut stream: Stream,
        start: (usize, u64),
        reader: Reader,
        in_order: bool,
        prefilter: Option<Prefilter>,
    ) -> Self {
        let bytes = match stream.plain.take().filter(|_| !stream.is_whole) {
            Some((file, size)) => Bytes::File(file, start.0 as u64, size),
            None => Bytes::Stream(stream.take_from(start.0)),
        };
        let (first, latest) = bounded(1);
        _ = first.send(Handover {
            rest: Vec::new(),
            line: start.1,
            position: 0,
            retry_at: 0,
            reader: in_order.then(|| reader.fork()),
        });
        let feed =
            Feed { bytes: Some(bytes), allowance: plan.sample.unwrap_or(u64::MAX), is_cut: stream.is_cut, latest };
        Self { index, feed: Mutex::new(feed), cutter: reader.format.fork(), reader: Mutex::new(reader), prefilter }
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
    fn take(&self, plan: &Plan, buffer: &mut [u8]) -> io::Result<Option<(Filled, Link)>> {
        let mut feed = self.feed.lock().expect("no holder panics");
        let Some(mut bytes) = feed.bytes.take().filter(|_| feed.allowance > 0) else { return Ok(None) };
        feed.allowance = feed.allowance.saturating_sub(buffer.len() as u64);
        let (to_next, latest) = bounded(1);
        let from_previous = std::mem::replace(&mut feed.latest, latest);
        let (mut filled, place) = match &mut bytes {
            Bytes::Stream(reader) => (fill(reader, buffer, plan.trace.options.live)?, None),
            Bytes::File(file, at, size) => {
                let (from, count) = (*at, (*size - *at).min(buffer.len() as u64));
                *at += count;
                (Filled { count: count as usize, is_last: at == size, is_cut: false }, Some((file.clone(), from)))
            }
        };
        filled.is_cut |= filled.is_last && feed.is_cut;
        feed.bytes = Some(bytes).filter(|_| !filled.is_last);
        drop(feed);
        if let Some((file, from)) = place {
            let explain = |error: io::Error| match error.kind() {
                io::ErrorKind::UnexpectedEof => io::Error::other("the file shrank while it was read; copy it first"),
                _ => error,
            };
            file.read_exact_at(&mut buffer[..filled.count], from).map_err(explain)?;
            plan.trace.progress.done.fetch_add(filled.count as u64, Ordering::Relaxed);
        }
        Ok(Some((filled, (from_previous, to_next))))
    }

    /// Reads one more chunk, and gives what it showed; `None` once all have been taken.
    pub fn step(
        &self,
        plan: &Plan,
        scratch: &mut Scratch,
        sink: &mut dyn FnMut(&Event) -> Result<()>,
    ) -> Result<Option<FileReport>> {
        let name = &plan.trace.names[self.index];
        let Scratch { buffer, breaks, arena, reader: own } = scratch;
        buffer.resize(HEADROOM + plan.trace.options.chunk, 0);
        let Some((filled, (from_previous, to_next))) =
            self.take(plan, &mut buffer[HEADROOM..]).map_err(Error::io(name))?
        else {
            return Ok(None);
        };
        // If the thread before has failed, its error is the one to report.
        let Ok(mut handover) = from_previous.recv() else { return Ok(None) };
        let bytes = if let Some(start) = HEADROOM.checked_sub(handover.rest.len()) {
            buffer[start..HEADROOM].copy_from_slice(&handover.rest);
            &buffer[start..HEADROOM + filled.count]
        } else {
            handover.rest.extend_from_slice(&buffer[HEADROOM..HEADROOM + filled.count]);
            if handover.rest.len() < handover.retry_at && !filled.is_last {
                _ = to_next.send(handover);
                return Ok(Some(FileReport::default()));
            }
            &handover.rest[..]
        };
        let limit = self.cutter.limit();
        let (whole, rest) = bytes.split_at(if filled.is_last { bytes.len() } else { self.cutter.cut(bytes) });
        let is_too_long = |bytes: &[u8]| bytes.len() > limit && self.cutter.cut(&bytes[..limit + 1]) == 0;
        if is_too_long(bytes) {
            return Err(Error::at(name, handover.line, formats::too_long(limit)));
        }
        breaks.survey(whole);
        let mut next = Some(Handover {
            rest: rest.to_vec(),
            line: handover.line + breaks.count,
            position: handover.position + whole.len() as u64,
            retry_at: (rest.len() * 2).min(limit + 1),
            reader: None,
        });
        let reader = match &mut handover.reader {
            Some(reader) => reader,
            None => {
                next.take().into_iter().for_each(|next| _ = to_next.send(next));
                own.take_if(|(index, _)| *index != self.index);
                &mut own.get_or_insert_with(|| (self.index, self.reader.lock().expect("no holder panics").fork())).1
            }
        };
        arena.reset();
        let mut out = Outlet::new(plan, self.index, arena, &mut reader.clock, sink);
        (out.line, out.order) = (handover.line, Event::place(self.index, handover.position));
        self.parse(whole, &mut *reader.format, breaks, &mut out);
        if filled.is_last {
            reader.format.finish(&mut out);
        }
        if filled.is_cut {
            out.skip("the compressed data stops short");
        }
        if next.is_none() && out.clock.order.is_none() && out.clock.doubts.date_order().is_err() {
            out.fail(formats::DAY_OR_MONTH);
        }
        let outcome = out.failure.map_or(Ok(Some(out.report)), Err);
        if let Some(next) = next.filter(|_| outcome.is_ok()) {
            _ = to_next.send(Handover { reader: handover.reader, ..next });
        }
        outcome
    }

    fn parse<'a>(&self, bytes: &'a [u8], format: &mut dyn Format, breaks: &mut Breaks, out: &mut Outlet<'a, '_>) {
        let mut text = simdutf8::compat::from_utf8(bytes).unwrap_or_else(|error| {
            out.report.not_utf8 = Some(out.line + breaks.before(error.valid_up_to()));
            out.keep(&String::from_utf8_lossy(bytes))
        });
        if !breaks.is_plain && memchr::memchr2(0, 0x1b, bytes).is_some() {
            text = out.keep(&uncoloured(text));
            // After a crash, a run of NULs may stand between half a line and the next record.
            while let Some(start) = memchr::memmem::find(text.as_bytes(), b"\0\0")
                .or(text.find('\0').filter(|at| *at == 0 || *at + 1 == text.len()))
            {
                let skipped = out.report.skipped.count;
                format.read(&text[..start], out);
                if out.report.skipped.count == skipped {
                    out.skip("NUL bytes");
                }
                text = text[start..].trim_start_matches('\0');
            }
        }
        let hits = self.prefilter.as_ref().map(|prefilter| prefilter.hits(text.as_bytes()));
        let Some(stretches) = hits.and_then(|hits| format.records_at(text, &hits)) else {
            return format.read(text, out);
        };
        if text.as_ptr() != bytes.as_ptr() {
            breaks.survey(text.as_bytes());
        }
        let first_line = out.line;
        for stretch in stretches {
            out.line = first_line + breaks.before(stretch.start);
            format.read(&text[stretch], out);
        }
    }
}
