//! A first look at an input: which format it has, and how its first records write their times.
//! Only the head of the input is read here, and it is kept for the pass that follows.

use std::io::ErrorKind;

use bumpalo::Bump;

use super::clean::readable;
use super::containers::OpenInput;
use super::emitter::Emitter;
use super::formats;
use super::formats::recognition::{self, Recognised, Unread};
use super::inputs::Access;
use super::options::MAX_RECORD;
use super::report::{CUT_SHORT, FileReport};
use super::request::Plan;
use super::trace::Trace;
use crate::size::{KIB, MIB};
use crate::trace::Event;
use crate::trace::time::Clock;
use crate::{Error, Result};

/// A text whose lines show no format within this many bytes has none.
const MAX_BANNER_BYTES: usize = MIB;
/// A head with fewer line breaks may be the start of one long record, however large it is.
const MIN_BANNER_LINES: usize = 3;
/// Each attempt to recognise a format parses the whole head, so the head grows in few large steps.
const HEAD_GROWTH: usize = 16;
const MIN_GROWN_HEAD_BYTES: usize = 64 * KIB;
/// How much of a text is read for its first times. A few lines nearly always do.
const SHORT_PROBE_BYTES: usize = KIB;
/// How much is read if the short probe finds no time.
const LONG_PROBE_BYTES: usize = 64 * KIB;

/// What an input turned out to be.
pub(super) enum Opened {
    Text(Box<TextStart>),
    Parquet(Box<OpenInput>),
    /// It has no format that can be read.
    Unread(Unread),
    /// It was not looked into, for this reason.
    PassedOver(String),
}

/// What the start of a text shows.
pub(super) struct TextStart {
    pub open_input: OpenInput,
    pub recognised: Recognised,
    /// A clock that has read the first records.
    pub clock: Clock,
    pub first_time: Option<i64>,
}

/// Opens an input and finds its format.
pub(super) fn open(trace: &Trace, index: usize, access: Access) -> Result<Opened> {
    let input = &trace.inputs[index];
    let options = &trace.options;
    if let Some(reason) = &input.reason_to_pass_over {
        return Ok(Opened::PassedOver(reason.clone()));
    }
    let may_pass_over = !input.is_named && !options.strict;
    let raw = match input.open(access) {
        Ok(raw) => raw,
        Err(error) if may_pass_over && error.kind() == ErrorKind::PermissionDenied => {
            return Ok(Opened::PassedOver("no permission to read it".into()));
        }
        Err(error) => return Err(Error::io(&input.name)(error)),
    };
    let progress = match access {
        Access::Peek => None,
        Access::Consume => Some(trace.progress()),
    };
    let open_input = OpenInput::open(raw, options, progress).map_err(Error::io(&input.name))?;
    if open_input.is_parquet() {
        return Ok(Opened::Parquet(Box::new(open_input)));
    }
    open_text(trace, index, open_input)
}

/// Reads on until the head of the input shows a format, or shows that there is none.
fn open_text(trace: &Trace, index: usize, mut open_input: OpenInput) -> Result<Opened> {
    let input = &trace.inputs[index];
    loop {
        let outcome = recognition::recognise(&open_input.head, open_input.is_whole, trace, index);
        let reason = match outcome {
            Ok(recognised) => {
                let start = TextStart::new(open_input, recognised, trace, index)?;
                return Ok(Opened::Text(Box::new(start)));
            }
            Err(reason) => reason,
        };
        if reason == Unread::CarriageReturns {
            open_input
                .end_lines_at_carriage_returns()
                .map_err(Error::io(&input.name))?;
            continue;
        }
        if open_input.is_cut
            && matches!(reason, Unread::Empty | Unread::Unknown | Unread::Unfinished)
        {
            if input.is_named {
                return Err(Error::in_file(&input.name, CUT_SHORT));
            }
            return Ok(Opened::PassedOver(CUT_SHORT.into()));
        }
        if open_input.is_whole || !format_may_show_later(reason, &open_input.head) {
            return Ok(Opened::Unread(reason));
        }
        if open_input.head.len() > MAX_RECORD {
            let line = 1;
            return Err(Error::at(&input.name, line, formats::too_long(MAX_RECORD)));
        }
        let size =
            (open_input.head.len() * HEAD_GROWTH).clamp(MIN_GROWN_HEAD_BYTES, MAX_RECORD + 1);
        open_input
            .extend_head(size)
            .map_err(Error::io(&input.name))?;
    }
}

/// A long banner or a long first record may hide the format, and a live stream has more to come.
fn format_may_show_later(reason: Unread, head: &[u8]) -> bool {
    match reason {
        Unread::Unfinished => true,
        Unread::Unknown => {
            let line_breaks = memchr::memchr_iter(b'\n', head).take(MIN_BANNER_LINES);
            head.len() < MAX_BANNER_BYTES || line_breaks.count() < MIN_BANNER_LINES
        }
        _ => false,
    }
}

/// What reading the first records of a text gave.
struct Probe {
    event_count: u64,
    report: FileReport,
}

impl TextStart {
    fn new(
        open_input: OpenInput,
        recognised: Recognised,
        trace: &Trace,
        index: usize,
    ) -> Result<Self> {
        let options = &trace.options;
        let mut start = Self {
            open_input,
            recognised,
            clock: Clock::new(options.zone, options.time_format.clone()),
            first_time: None,
        };
        start.probe_times(trace, index)?;
        Ok(start)
    }

    /// The head of the input, from its first record on.
    pub fn body(&self) -> &[u8] {
        &self.open_input.head[self.recognised.offset..]
    }

    /// Reads the first records, to see how the times are written. Finding nothing but faults is an error.
    pub fn probe_times(&mut self, trace: &Trace, index: usize) -> Result<()> {
        let body_length = self.body().len();
        let mut probe = self.read_first_records(SHORT_PROBE_BYTES, trace, index);
        if !self.has_probed_enough(&probe) && body_length > SHORT_PROBE_BYTES {
            probe = self.read_first_records(LONG_PROBE_BYTES, trace, index);
        }
        if self.has_probed_enough(&probe) {
            return Ok(());
        }
        let input = &trace.inputs[index];
        if let Some(flaw) = probe.report.bad_times.first {
            return Err(Error::at(&input.name, flaw.line, flaw.reason));
        }
        let has_read_all = self.open_input.is_whole && body_length <= LONG_PROBE_BYTES;
        let has_no_events = has_read_all && probe.event_count == 0;
        if input.is_named
            && has_no_events
            && let Some(flaw) = probe.report.skipped.first
        {
            return Err(Error::at(&input.name, flaw.line, flaw.reason));
        }
        Ok(())
    }

    /// Whether a time has been read, or else there are events that have none at all.
    fn has_probed_enough(&self, probe: &Probe) -> bool {
        let has_timeless_events = probe.event_count > 0 && probe.report.bad_times.count == 0;
        self.first_time.is_some() || has_timeless_events
    }

    /// Reads the whole records among the first bytes of the body.
    fn read_first_records(&mut self, max_bytes: usize, trace: &Trace, index: usize) -> Probe {
        let body = &self.open_input.head[self.recognised.offset..];
        let mut records = &body[..max_bytes.min(body.len())];
        let is_whole_text = self.open_input.is_whole && records.len() == body.len();
        if !is_whole_text {
            records = &records[..self.recognised.format.chunk_end(records)];
        }
        let text = readable(records);

        let named_tags = Vec::new();
        let plan = Plan::probe(trace, named_tags);
        let arena = Bump::new();
        let mut event_count = 0;
        let mut note_event = |event: &Event| {
            event_count += 1;
            self.first_time = self.first_time.or(event.time);
            Ok(())
        };
        let mut out = Emitter::new(&plan, index, &arena, &mut self.clock, &mut note_event);
        out.line = self.recognised.line;
        let mut format = self.recognised.format.fork();
        for between_nuls in text.split('\0') {
            format.read(between_nuls, &mut out);
        }
        format.finish(&mut out);
        let report = out.report;
        Probe {
            event_count,
            report,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_head_of_several_lines_rules_out_a_format() {
        let one_long_line = vec![b'x'; MAX_BANNER_BYTES];
        let many_lines = b"x\n".repeat(MAX_BANNER_BYTES / 2);
        assert!(format_may_show_later(Unread::Unknown, b"a\nb\nc\n"));
        assert!(format_may_show_later(Unread::Unknown, &one_long_line));
        assert!(!format_may_show_later(Unread::Unknown, &many_lines));
        assert!(!format_may_show_later(Unread::Binary, b"a"));
    }
}
