//! The second layer of reading: what a container runtime, a CI runner or syslog puts around each line.
//! A wrapper gives the line's exact time, its stream and its source. What each source wrote to each
//! stream is then read as a log of its own, in whatever format it has.

mod frame;
mod prefixes;
mod recognition;
mod stream;
mod syslog;

use std::collections::BTreeMap;

pub(super) use recognition::recognise;
pub(super) use stream::Wrapping;

use super::formats::{Format, lines, loose};
use super::outlet::Outlet;
use frame::{Frame, Wrapper};
use stream::{Line, Stream};

/// A file of framed lines.
struct Wrapped {
    wrapper: Wrapper,
    /// By the names of their source and of themselves.
    streams: BTreeMap<String, Stream>,
    /// The key of the stream that the last line went to.
    last_key: String,
    last_time: Option<i64>,
}

impl Clone for Wrapped {
    fn clone(&self) -> Self {
        Self::new(self.wrapper)
    }
}

impl Wrapped {
    fn new(wrapper: Wrapper) -> Self {
        Self {
            wrapper,
            streams: BTreeMap::new(),
            last_key: String::new(),
            last_time: None,
        }
    }

    fn read_line<'a>(&mut self, line: &'a str, out: &mut Outlet<'a, '_>) {
        if let Some(frame) = self.wrapper.open(line, out.arena) {
            let time = self.time_of(&frame, out);
            frame.source.write_key(&mut self.last_key);
            return self.push(&frame, time, out);
        }
        if self.wrapper.lets_lines_through() && !self.streams.is_empty() {
            // It belongs to the stream of the line before.
            return self.push(
                &Frame {
                    text: line,
                    ..Frame::default()
                },
                None,
                out,
            );
        }
        if !loose::is_marked(line) {
            return out.skip(format_args!("not a line of {}", self.wrapper.name()));
        }
        // It is the wrapping tool's own complaint.
        let frame = Frame {
            text: line,
            ..Frame::default()
        };
        frame.source.write_key(&mut self.last_key);
        self.push(&frame, self.last_time, out);
    }

    /// A line whose time is left out or bad keeps its place, by the time of the one before.
    fn time_of(&mut self, frame: &Frame, out: &mut Outlet) -> Option<i64> {
        if !frame.time.is_empty() {
            out.set_time(frame.time);
            self.last_time = out.event.time.take().or(self.last_time);
        }
        self.last_time
    }

    fn push(&mut self, frame: &Frame, time: Option<i64>, out: &Outlet) {
        let line = Line {
            number: out.line,
            time,
            level: frame.level,
            context: frame.context.join(" "),
        };
        let stream = match self.streams.get_mut(&self.last_key) {
            Some(stream) => stream,
            None => self
                .streams
                .entry(self.last_key.clone())
                .or_insert(Stream::new(&frame.source, self.wrapper, out)),
        };
        stream.push(frame.text, frame.is_partial, line);
    }
}

impl Format for Wrapped {
    fn name(&self) -> String {
        self.wrapper.name().into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        lines::each(text, out, |line, out| self.read_line(line, out));
        for stream in self.streams.values_mut() {
            stream.flush(false, out);
        }
    }

    fn finish(&mut self, out: &mut Outlet) {
        for stream in self.streams.values_mut() {
            stream.flush(true, out);
        }
    }

    fn needs_order(&self) -> bool {
        true
    }
}
