//! What one source wrote to one stream. Its lines wait here until they are whole records, and are
//! then read in the format that they turn out to have.

use std::cell::Cell;
use std::mem;

use super::frame::{Frame, Source};
use super::wrapper::Wrapper;
use super::wrapping::{FramedLine, Wrapping};
use crate::ingest::MAX_RECORD;
use crate::ingest::clean::cleaned;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::recognition::recognise_inner;
use crate::ingest::formats::{self, Format, Sample, lines};
use crate::trace::time::Clock;

/// How much of the waiting text is read.
#[derive(Clone, Copy, PartialEq)]
enum Portion {
    WholeRecords,
    /// The file has ended.
    Everything,
}

pub(super) struct Stream {
    source: Source<String>,
    wrapper: Wrapper,
    /// The format inside the frames, once it has been recognised.
    format: Option<Box<dyn Format>>,
    /// Reads the times inside the lines if the wrapper gives times too. Doubts about the inner
    /// times are then harmless, so they are kept apart from the file's clock.
    inner_clock: Clock,
    /// The text that waits to be read.
    text: String,
    /// What the wrapper said of each line of `text`.
    lines: Vec<FramedLine<String>>,
    last_event_time: Option<i64>,
    /// The length at which to look for the end of a record again. It doubles, so that a long record
    /// is not searched once for each chunk.
    retry_at_length: usize,
}

impl Stream {
    pub fn new(source: &Source<&str>, wrapper: Wrapper, out: &Emitter) -> Self {
        let mut source = source.map(str::to_owned);
        // The kubelet names the pod in a file's path, and not in its frames.
        if source.name.is_empty()
            && let Some(pod) = &out.input.pod
        {
            source.pod.clone_from(&pod.name);
            source.container.clone_from(&pod.container);
            source.namespace.clone_from(&pod.namespace);
        }
        Self {
            source,
            wrapper,
            format: None,
            inner_clock: out.clock.fresh(),
            text: String::new(),
            lines: Vec::new(),
            last_event_time: None,
            retry_at_length: 0,
        }
    }

    /// Adds the text of a frame, which may be a part of a line or several lines. A line has the time
    /// and the place of its first part.
    pub fn push(&mut self, frame: &Frame, line: FramedLine<String>) {
        let mut new_lines = lines::count_breaks(frame.text) as usize;
        if self.text.is_empty() || self.text.ends_with('\n') {
            new_lines += 1;
        }
        self.lines.extend(std::iter::repeat_n(line, new_lines));
        self.text.push_str(&cleaned(frame.text));
        if !frame.is_partial || frame.text.is_empty() {
            self.text.push('\n');
        }
    }

    /// Reads the whole records so far, unless it is better to wait for more.
    pub fn read_whole_records(&mut self, out: &mut Emitter) {
        // A source's first lines are often a banner, which says nothing of its format.
        let lacks_sample = self.format.is_none() && self.lines.len() < Sample::LINES;
        let can_wait = !out.plan.trace.options.live && self.text.len() <= MAX_RECORD;
        if lacks_sample && can_wait {
            return;
        }
        if self.text.len() >= self.retry_at_length {
            self.read(Portion::WholeRecords, out);
        }
    }

    /// Reads all that is left.
    pub fn read_rest(&mut self, out: &mut Emitter) {
        self.read(Portion::Everything, out);
    }

    fn read(&mut self, portion: Portion, out: &mut Emitter) {
        if self.text.is_empty() {
            return;
        }
        let is_last = portion == Portion::Everything;
        let is_timed = self.lines.iter().any(|line| line.time.is_some());
        let mut format = match self.format.take() {
            Some(format) => format,
            None => recognise_inner(&self.text, is_last, is_timed, out),
        };
        let (text, wrapping) = self.take(portion, &*format, out);

        // While the inner format reads, `out.line` counts the stream's lines and not the file's.
        let file_line = mem::replace(&mut out.line, 0);
        out.wrapping = Some(wrapping);
        if is_timed {
            mem::swap(out.clock, &mut self.inner_clock);
        }
        format.read(text, out);
        if is_last {
            format.finish(out);
        }
        if is_timed {
            mem::swap(out.clock, &mut self.inner_clock);
        }
        out.wrapping = None;
        out.line = file_line;

        self.last_event_time = wrapping.last_event_time.get();
        self.format = Some(format);
        if !out.plan.trace.options.live {
            self.retry_at_length = self.text.len() * 2;
        }
        if self.text.len() > MAX_RECORD {
            out.fail(formats::too_long(MAX_RECORD));
        }
    }

    /// Moves some of the waiting text, and what is known of its lines, into the arena, where they
    /// live as long as the chunk.
    fn take<'a>(
        &mut self,
        portion: Portion,
        format: &dyn Format,
        out: &Emitter<'a, '_>,
    ) -> (&'a str, Wrapping<'a>) {
        let mut length = self.text.len();
        let mut line_count = self.lines.len();
        if portion == Portion::WholeRecords {
            length = format.chunk_end(self.text.as_bytes());
            line_count = lines::count_breaks(&self.text[..length]) as usize;
        }
        let text = out.alloc_str(self.text.drain(..length).as_str());
        let lines = self.lines.drain(..line_count).map(|line| FramedLine {
            number: line.number,
            time: line.time,
            level: line.level,
            context: out.alloc_str(&line.context),
        });
        let wrapping = Wrapping {
            source: out.arena.alloc(self.source.map(|name| out.alloc_str(name))),
            lines: out.arena.alloc_slice_fill_iter(lines),
            is_syslog: matches!(self.wrapper, Wrapper::Syslog { .. }),
            last_event_time: out.arena.alloc(Cell::new(self.last_event_time)),
        };
        (text, wrapping)
    }
}
