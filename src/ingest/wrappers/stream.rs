//! What one source wrote to one stream. Its lines wait here until they are whole records.

use std::cell::Cell;

use super::frame::{Source, Wrapper};
use crate::ingest::MAX_RECORD;
use crate::ingest::clean::cleaned;
use crate::ingest::formats::recognition::recognise_inner;
use crate::ingest::formats::{self, Format, Sample, lines};
use crate::ingest::outlet::Outlet;
use crate::trace::time::{Clock, Doubts, SECOND};
use crate::trace::{Event, Level, Tag};

/// What the wrapper said of one line.
#[derive(Clone)]
pub(super) struct Line<T> {
    /// Its number in the file.
    pub number: u64,
    pub time: Option<i64>,
    pub level: Option<Level>,
    pub context: T,
}

pub(super) struct Stream {
    source: Source<String>,
    wrapper: Wrapper,
    format: Option<Box<dyn Format>>,
    /// For the times inside the lines, where the wrapper has its own: doubts about those are harmless.
    clock: Clock,
    text: String,
    lines: Vec<Line<String>>,
    last_time: Option<i64>,
    /// The size at which to look for the end of a record again.
    retry_at: usize,
}

impl Stream {
    pub fn new(source: &Source<&str>, wrapper: Wrapper, out: &Outlet) -> Self {
        let mut source = source.map(str::to_owned);
        if let Some(pod) = out.input.pod.as_ref().filter(|_| source.name.is_empty()) {
            source.pod.clone_from(&pod.name);
            source.container.clone_from(&pod.container);
            source.namespace.clone_from(&pod.namespace);
        }
        let clock = out.clock.fresh();
        Self {
            source,
            wrapper,
            format: None,
            clock,
            text: String::new(),
            lines: Vec::new(),
            last_time: None,
            retry_at: 0,
        }
    }

    /// Adds a line, or a part of one. A line has the time and the place of its first part.
    pub fn push(&mut self, text: &str, is_partial: bool, line: Line<String>) {
        let is_new = self.text.is_empty() || self.text.ends_with('\n');
        let count = lines::breaks(text) as usize + usize::from(is_new);
        self.lines.extend(std::iter::repeat_n(line, count));
        self.text.push_str(&cleaned(text));
        if !is_partial || text.is_empty() {
            self.text.push('\n');
        }
    }

    /// Reads the whole records so far, or with `is_last` all that is left.
    pub fn flush<'a>(&mut self, is_last: bool, out: &mut Outlet<'a, '_>) {
        let is_live = out.plan.trace.options.live;
        // A source's first lines are often a banner, which says nothing of its format.
        let is_early = self.format.is_none()
            && self.lines.len() < Sample::LINES
            && !is_live
            && self.text.len() <= MAX_RECORD;
        if self.text.is_empty() || !is_last && (is_early || self.text.len() < self.retry_at) {
            return;
        }
        let is_timed = self.lines.iter().any(|line| line.time.is_some());
        let mut format = self
            .format
            .take()
            .unwrap_or_else(|| recognise_inner(&self.text, is_last, is_timed, out));
        let length = if is_last {
            self.text.len()
        } else {
            format.cut(self.text.as_bytes())
        };
        let text = out.keep(self.text.drain(..length).as_str());
        let count = if is_last {
            self.lines.len()
        } else {
            lines::breaks(text) as usize
        };
        let wrapping = self.wrapping(count, out);

        let file_line = std::mem::replace(&mut out.line, 0);
        out.wrapping = Some(wrapping);
        if is_timed {
            std::mem::swap(out.clock, &mut self.clock);
        }
        format.read(text, out);
        if is_last {
            format.finish(out);
        }
        if is_timed {
            std::mem::swap(out.clock, &mut self.clock);
        }
        out.wrapping = None;
        out.line = file_line;

        self.last_time = wrapping.last_time.get();
        self.format = Some(format);
        self.retry_at = if is_live { 0 } else { self.text.len() * 2 };
        if self.text.len() > MAX_RECORD {
            out.fail(formats::too_long(MAX_RECORD));
        }
    }

    /// Takes what is known of the first lines to where it lives as long as the chunk.
    fn wrapping<'a>(&mut self, count: usize, out: &Outlet<'a, '_>) -> Wrapping<'a> {
        let kept = |line: Line<String>| Line {
            number: line.number,
            time: line.time,
            level: line.level,
            context: out.keep(&line.context),
        };
        Wrapping {
            source: out.arena.alloc(self.source.map(|name| out.keep(name))),
            lines: out
                .arena
                .alloc_slice_fill_iter(self.lines.drain(..count).map(kept)),
            is_syslog: matches!(self.wrapper, Wrapper::Syslog { .. }),
            last_time: out.arena.alloc(Cell::new(self.last_time)),
        }
    }
}

/// The lines of one stream while they are read. The outlet's line counts them, from 0.
#[derive(Clone, Copy)]
pub(in crate::ingest) struct Wrapping<'a> {
    source: &'a Source<&'a str>,
    lines: &'a [Line<&'a str>],
    is_syslog: bool,
    /// The time of the stream's last event, which one with none takes.
    last_time: &'a Cell<Option<i64>>,
}

impl<'a> Wrapping<'a> {
    pub fn file_line(&self, line: u64) -> u64 {
        self.lines
            .get(line as usize)
            .or(self.lines.last())
            .map_or(line, |line| line.number)
    }

    pub fn time_of(&self, line: u64) -> Option<i64> {
        self.lines.get(line as usize)?.time
    }

    /// Whether each frame holds a message that was sent by itself, and not just a line of output.
    pub fn frames_messages(&self) -> bool {
        self.is_syslog
    }

    /// Gives an event what the wrapper says of its first line. `doubts` are those about the event's own time.
    pub fn complete(&self, event: &mut Event<'a>, line: u64, doubts: &Doubts) {
        let Some(line) = self.lines.get(line as usize) else {
            return;
        };
        event.file_line = line.number;
        event.order = Event::place(event.input(), line.number);
        event.time = match (event.time, line.time) {
            (Some(own), Some(framed)) if !doubts.are_exact() || is_rounded(own, framed) => {
                Some(framed)
            }
            (own, framed) => own.or(framed).or(self.last_time.get()),
        };
        self.last_time.set(event.time);

        let Source {
            name,
            stream,
            pod,
            container,
            namespace,
            host,
        } = *self.source;
        event.set_default(Tag::LEVEL, line.level.map_or("", Level::name));
        event.set_default(Tag::AGENT, name);
        if self.is_syslog {
            event.set_default(Tag::CLASS, name);
        } else {
            event.set_default(Tag::SERVICE, name);
        }
        event.set_default(Tag::STREAM, stream);
        event.set_default(Tag::POD, pod);
        event.set_default(Tag::CONTAINER, container);
        event.set_default(Tag::NAMESPACE, namespace);
        event.set_default(Tag::HOST, host);
        event.set_default(Tag::CONTEXT, line.context);
    }
}

/// Whether a line's own time is the wrapper's without its fraction, which would put it before earlier lines.
fn is_rounded(own: i64, framed: i64) -> bool {
    own % SECOND == 0 && (0..SECOND).contains(&framed.saturating_sub(own))
}
