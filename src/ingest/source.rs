//! Opens one input: finds its format, settles what its times leave open, and readies it for reading.

use std::sync::Arc;

use bumpalo::Bump;

use super::chunks::{Chunks, Reader, Scratch};
use super::formats::{self, Recognised};
use super::outlet::Outlet;
use super::prefilter::Prefilter;
use super::report::FileReport;
use super::request::Plan;
use super::stream::{Stream, readable};
use super::{MAX_RECORD, Trace, parquet};
use crate::trace::Event;
use crate::trace::time::{Clock, DAY, DateOrder};
use crate::{Error, Result};

/// How many other files are asked for the year of one that names none.
const NEIGHBOURS: usize = 64;

/// An input that is being read, by any number of threads.
pub(super) enum Source {
    Text(Box<Chunks>),
    Parquet(Box<parquet::RowGroups>),
}

impl Source {
    /// Reads one more part, and gives what it showed; `None` once all parts have been taken.
    pub fn step(
        &self,
        plan: &Plan,
        scratch: &mut Scratch,
        sink: &mut dyn FnMut(&Event) -> Result<()>,
    ) -> Result<Option<FileReport>> {
        match self {
            Self::Text(chunks) => chunks.step(plan, scratch, sink),
            Self::Parquet(groups) => groups.step(plan, sink),
        }
    }
}

/// What the start of an input shows.
struct Start {
    stream: Stream,
    found: Recognised,
    /// A clock that has read the first records.
    clock: Clock,
    first_time: Option<i64>,
}

enum Opened {
    Text(Box<Start>),
    Parquet(Stream),
    Unread(&'static str),
}

/// Opens an input. One that is not to be read gives no source, and its report says why.
pub(super) fn open(plan: &Plan, index: usize) -> Result<(Option<Source>, FileReport)> {
    let (trace, input) = (plan.trace, &plan.trace.inputs[index]);
    let mut start = match look(trace, index, false)? {
        Opened::Text(start) => start,
        Opened::Parquet(stream) => {
            let source = Source::Parquet(Box::new(parquet::RowGroups::open(plan, index, stream)?));
            return Ok((Some(source), FileReport { format: "Parquet".into(), ..FileReport::default() }));
        }
        Opened::Unread(formats::EMPTY) => {
            return Ok((None, FileReport { format: formats::EMPTY.into(), ..FileReport::default() }));
        }
        Opened::Unread(reason) if input.is_named && reason != formats::LABELS => {
            return Err(Error::at(&input.name, 1, formats::advice(reason)));
        }
        Opened::Unread(reason) => {
            return Ok((None, FileReport { passed_over: Some(reason.into()), ..FileReport::default() }));
        }
    };
    let assumed = settle(trace, index, &mut start)?;
    let Start { stream, found, mut clock, .. } = *start;
    let format = [found.format.name()]
        .into_iter()
        .chain(stream.layers.iter().rev().map(|layer| layer.to_string()))
        .collect::<Vec<_>>()
        .join(", ");
    let in_order = clock.needs_order() || found.format.needs_order() || trace.options.live;
    // Choosing needles for a small file would take longer than parsing it.
    let is_worth_searching = !in_order && (!stream.is_whole || stream.head.len() > trace.options.chunk);
    let prefilter = is_worth_searching
        .then(|| Prefilter::choose(plan, &stream.head[found.offset..], &input.agent, &*found.format))
        .flatten();
    clock.rewind();
    let chunks = Chunks::new(
        plan,
        index,
        stream,
        (found.offset, found.line),
        Reader { format: found.format, clock },
        in_order,
        prefilter,
    );
    Ok((Some(Source::Text(Box::new(chunks))), FileReport { format, assumed, ..FileReport::default() }))
}

fn look(trace: &Trace, index: usize, peek: bool) -> Result<Opened> {
    let (input, options) = (&trace.inputs[index], &trace.options);
    if let Some(reason) = input.unwanted {
        return Ok(Opened::Unread(reason));
    }
    let progress = if peek { Arc::default() } else { trace.progress() };
    let mut stream = Stream::open(input.open(peek)?, options, progress).map_err(Error::io(&input.name))?;
    if stream.is_parquet() {
        return Ok(Opened::Parquet(stream));
    }
    let found = loop {
        let reason = match formats::recognise(&stream.head, stream.is_whole, options) {
            Ok(found) => break found,
            Err(reason) => reason,
        };
        // A long banner or a long first line may hide the format, and a live stream has more to come.
        let has_lines = memchr::memchr_iter(b'\n', &stream.head).nth(2).is_some();
        let is_final = [formats::LABELS, formats::BINARY, formats::WIDE].contains(&reason);
        if stream.is_whole || is_final || has_lines && stream.head.len() >= 1 << 20 {
            return Ok(Opened::Unread(reason));
        }
        if stream.head.len() > MAX_RECORD {
            return Err(Error::at(&input.name, 1, formats::too_long(MAX_RECORD)));
        }
        stream.look((stream.head.len() * 16).clamp(64 << 10, MAX_RECORD + 1)).map_err(Error::io(&input.name))?;
    };
    let mut start =
        Start { stream, found, clock: Clock::new(options.zone, options.time_format.clone()), first_time: None };
    probe(trace, index, &mut start)?;
    Ok(Opened::Text(Box::new(start)))
}

/// Reads the first records, to see how the times are spelled. Finding nothing but faults is an error.
fn probe(trace: &Trace, index: usize, start: &mut Start) -> Result<()> {
    let (plan, arena) = (Plan::probe(trace), Bump::new());
    let body = &start.stream.head[start.found.offset..];
    let mut skipped = None;
    for size in [1 << 10, 64 << 10] {
        let part = &body[..size.min(body.len())];
        let is_all = start.stream.is_whole && part.len() == body.len();
        let text = readable(&part[..if is_all { part.len() } else { start.found.format.cut(part) }]);
        let (mut format, mut events) = (start.found.format.fork(), 0);
        let mut sink = |event: &Event| {
            events += 1;
            start.first_time = start.first_time.or(event.time);
            Ok(())
        };
        let mut out = Outlet::new(&plan, index, &arena, &mut start.clock, &mut sink);
        out.line = start.found.line;
        text.split('\0').for_each(|piece| format.read(piece, &mut out));
        format.finish(&mut out);
        skipped = out.report.skipped.first.filter(|_| is_all || size > 1 << 10);
        if events > 0 {
            return Ok(());
        }
    }
    let is_hopeless = |(_, reason): &(u64, String)| {
        reason.contains("--time-format")
            || start.stream.is_whole && body.len() <= 64 << 10 && trace.inputs[index].is_named
    };
    skipped.filter(is_hopeless).map_or(Ok(()), |(line, reason)| Err(Error::at(&trace.inputs[index].name, line, reason)))
}

/// Fixes the order of day and month and the year for a whole file, and says what was assumed.
fn settle(trace: &Trace, index: usize, start: &mut Start) -> Result<Option<String>> {
    let doubt = |problem: &str| Error::at(&trace.inputs[index].name, start.found.line, problem);
    if start.clock.doubts.serial {
        return Err(doubt(
            "the times are days as a spreadsheet counts them, or seconds; say which with --time-format excel or --time-format s",
        ));
    }
    if start.clock.doubts.order_is_open() && !trace.options.live {
        start.clock = survey(trace, index, start.clock.clone())?;
    }
    let clock = &mut start.clock;
    clock.order = clock.doubts.date_order().map_err(|_| doubt(formats::DAY_OR_MONTH))?;
    if clock.doubts.yearless {
        let anchor = *trace.anchor.get_or_init(|| anchor(trace));
        clock.anchor = Some(anchor);
        return Ok(Some(format!(
            "its times name no year or date, and are put near {}",
            &trace.options.zone.spell(anchor)[..10]
        )));
    }
    let is_guess = clock.order == Some(DateOrder::YearFirst) && clock.doubts.order_is_open();
    Ok(is_guess.then(|| "its dates are read year first; --time-format says otherwise".into()))
}

/// Reads on through a file until its dates fit only one order.
fn survey(trace: &Trace, index: usize, clock: Clock) -> Result<Clock> {
    let Opened::Text(start) = look(trace, index, true)? else { return Ok(clock) };
    let (plan, mut scratch) = (Plan::probe(trace), Scratch::default());
    let reader = Reader { format: start.found.format, clock };
    let chunks = Chunks::new(&plan, index, start.stream, (start.found.offset, start.found.line), reader, true, None);
    let mut clock = start.clock;
    while clock.doubts.order_is_open() && chunks.step(&plan, &mut scratch, &mut |_| Ok(()))?.is_some() {
        clock = chunks.clock().unwrap_or(clock);
    }
    Ok(clock)
}

/// An instant near the start of the trace: the first time of a file that names its year, or else
/// that of the first file, in the last year that puts it before the file was written.
fn anchor(trace: &Trace) -> i64 {
    let mut yearless = None;
    for index in 0..trace.inputs.len().min(NEIGHBOURS) {
        let Ok(Opened::Text(mut start)) = look(trace, index, true) else { continue };
        match (start.first_time, start.clock.doubts.yearless) {
            (Some(time), false) => return time,
            (Some(_), true) if yearless.is_none() => {
                let written = trace.inputs[index].modified;
                start.clock.rewind();
                (start.clock.anchor, start.first_time) =
                    (Some(written - if start.clock.doubts.dateless { 0 } else { 181 * DAY }), None);
                yearless = probe(trace, index, &mut start).ok().and(start.first_time);
            }
            _ => {}
        }
    }
    yearless.unwrap_or_else(crate::trace::time::now)
}
