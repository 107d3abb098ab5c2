//! A first look at an input: what it is, and how its first records spell their times.

use bumpalo::Bump;

use super::chunks::CUT_SHORT;
use super::clean::readable;
use super::containers::Stream;
use super::formats::recognition::{self, Recognised, Unread};
use super::outlet::Outlet;
use super::report::FileReport;
use super::request::Plan;
use super::{MAX_RECORD, Trace, formats};
use crate::trace::Event;
use crate::trace::time::Clock;
use crate::{Error, Result};

/// A text whose lines show no format within so many bytes has none.
const LONGEST_BANNER: usize = 1 << 20;
/// How much of a text is read for its first times, and how much if that holds none.
const PROBES: [usize; 2] = [1 << 10, 64 << 10];

/// What the start of a text shows.
pub(super) struct Start {
    pub stream: Stream,
    pub found: Recognised,
    /// A clock that has read the first records.
    pub clock: Clock,
    pub first_time: Option<i64>,
}

pub(super) enum Opened {
    Text(Box<Start>),
    Parquet(Box<Stream>),
    Unread(Unread),
    /// It was not looked into, for this reason.
    Unwanted(String),
}

/// Opens an input and finds its format. A `peek` leaves a pipe unread, and shows no progress.
pub(super) fn look(trace: &Trace, index: usize, peek: bool) -> Result<Opened> {
    let input = &trace.inputs[index];
    let options = &trace.options;
    if let Some(reason) = &input.unwanted {
        return Ok(Opened::Unwanted(reason.clone()));
    }
    let raw = match input.open(peek) {
        Err(error)
            if !input.is_named
                && error.kind() == std::io::ErrorKind::PermissionDenied
                && !options.strict =>
        {
            return Ok(Opened::Unwanted("no permission to read it".into()));
        }
        raw => raw.map_err(Error::io(&input.name))?,
    };
    let progress = if peek { None } else { Some(trace.progress()) };
    let mut stream = Stream::open(raw, options, progress).map_err(Error::io(&input.name))?;
    if stream.is_parquet() {
        return Ok(Opened::Parquet(Box::new(stream)));
    }
    let found = loop {
        let reason = match recognition::recognise(&stream.head, stream.is_whole, trace, index) {
            Ok(found) => break found,
            Err(Unread::CarriageReturns) => {
                stream
                    .end_lines_at_carriage_returns()
                    .map_err(Error::io(&input.name))?;
                continue;
            }
            Err(reason) => reason,
        };
        if stream.is_cut && matches!(reason, Unread::Empty | Unread::Unknown | Unread::Unfinished) {
            return if input.is_named {
                Err(Error::in_file(&input.name, CUT_SHORT))
            } else {
                Ok(Opened::Unwanted(CUT_SHORT.into()))
            };
        }
        // A long banner or a long first record may hide the format, and a live stream has more to come.
        let has_lines = memchr::memchr_iter(b'\n', &stream.head).nth(2).is_some();
        let may_be_hidden = reason == Unread::Unfinished
            || reason == Unread::Unknown && !(has_lines && stream.head.len() >= LONGEST_BANNER);
        if stream.is_whole || !may_be_hidden {
            return Ok(Opened::Unread(reason));
        }
        if stream.head.len() > MAX_RECORD {
            return Err(Error::at(&input.name, 1, formats::too_long(MAX_RECORD)));
        }
        stream
            .look((stream.head.len() * 16).clamp(64 << 10, MAX_RECORD + 1))
            .map_err(Error::io(&input.name))?;
    };
    let clock = Clock::new(options.zone, options.time_format.clone());
    let mut start = Start {
        stream,
        found,
        clock,
        first_time: None,
    };
    start.probe(trace, index)?;
    Ok(Opened::Text(Box::new(start)))
}

impl Start {
    /// Reads the first records, to see how the times are spelled. Finding nothing but faults is an error.
    pub fn probe(&mut self, trace: &Trace, index: usize) -> Result<()> {
        let body_length = self.stream.head.len() - self.found.offset;
        let mut events = 0;
        let mut report = FileReport::default();
        for size in PROBES {
            (events, report) = self.read_first(size, trace, index);
            if self.first_time.is_some() || events > 0 && report.bad_times.count == 0 {
                return Ok(());
            }
            if size >= body_length {
                break;
            }
        }
        let input = &trace.inputs[index];
        let is_all_skipped =
            events == 0 && input.is_named && self.stream.is_whole && body_length <= PROBES[1];
        match report
            .bad_times
            .first
            .or(report.skipped.first.filter(|_| is_all_skipped))
        {
            Some((line, reason)) => Err(Error::at(&input.name, line, reason)),
            None => Ok(()),
        }
    }

    /// Reads the whole records among the first bytes, and gives the number of events and what was wrong.
    fn read_first(&mut self, size: usize, trace: &Trace, index: usize) -> (u64, FileReport) {
        let body = &self.stream.head[self.found.offset..];
        let part = &body[..size.min(body.len())];
        let is_all = self.stream.is_whole && part.len() == body.len();
        let text = readable(if is_all {
            part
        } else {
            &part[..self.found.format.cut(part)]
        });
        let plan = Plan::probe(trace, Vec::new());
        let arena = Bump::new();
        let mut events = 0;
        let mut count = |event: &Event| {
            events += 1;
            self.first_time = self.first_time.or(event.time);
            Ok(())
        };
        let mut out = Outlet::new(&plan, index, &arena, &mut self.clock, &mut count);
        out.line = self.found.line;
        let mut format = self.found.format.fork();
        for piece in text.split('\0') {
            format.read(piece, &mut out);
        }
        format.finish(&mut out);
        let report = out.report;
        (events, report)
    }
}
