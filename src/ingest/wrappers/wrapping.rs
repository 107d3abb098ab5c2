//! What a wrapper said of the lines that an inner format is reading.
//! Each event gets from it its line in the file, its time and its source.

use std::cell::Cell;

use super::frame::Source;
use crate::trace::time::{Doubts, SECOND};
use crate::trace::{Event, Level, Tag};

/// What the wrapper said of one line.
#[derive(Clone)]
pub(super) struct FramedLine<Text> {
    /// Its number in the file.
    pub number: u64,
    pub time: Option<i64>,
    pub level: Option<Level>,
    pub context: Text,
}

/// The lines of one stream while they are read. `Emitter::line` counts them, from 0.
#[derive(Clone, Copy)]
pub(in crate::ingest) struct Wrapping<'a> {
    pub(super) source: &'a Source<&'a str>,
    pub(super) lines: &'a [FramedLine<&'a str>],
    pub(super) is_syslog: bool,
    /// The time of the stream's last event, which is given to an event that has no time.
    pub(super) last_event_time: &'a Cell<Option<i64>>,
}

impl<'a> Wrapping<'a> {
    /// The number that a line of the stream has in the file.
    pub fn file_line(&self, line: u64) -> u64 {
        match self.lines.get(line as usize).or(self.lines.last()) {
            Some(framed) => framed.number,
            None => line,
        }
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
            (Some(own), Some(framed)) => Some(better_time(own, framed, doubts)),
            (own, framed) => own.or(framed).or(self.last_event_time.get()),
        };
        self.last_event_time.set(event.time);

        let source = self.source;
        event.set_default(Tag::LEVEL, line.level.map_or("", Level::name));
        event.set_default(Tag::AGENT, source.name);
        if self.is_syslog {
            event.set_default(Tag::CLASS, source.name);
        } else {
            event.set_default(Tag::SERVICE, source.name);
        }
        event.set_default(Tag::STREAM, source.stream);
        event.set_default(Tag::POD, source.pod);
        event.set_default(Tag::CONTAINER, source.container);
        event.set_default(Tag::NAMESPACE, source.namespace);
        event.set_default(Tag::HOST, source.host);
        event.set_default(Tag::CONTEXT, line.context);
    }
}

/// A line's own time is nearer to what happened than the wrapper's, and so is preferred. The
/// wrapper's is taken if the line's is in doubt, or is only the same time cut to whole seconds,
/// which would put it before earlier lines.
fn better_time(own: i64, framed: i64, doubts: &Doubts) -> i64 {
    let is_rounded = own % SECOND == 0 && (0..SECOND).contains(&framed.saturating_sub(own));
    if !doubts.are_exact() || is_rounded {
        framed
    } else {
        own
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lines_own_time_wins_unless_it_is_rounded_or_in_doubt() {
        let exact = Doubts::default();
        assert_eq!(better_time(SECOND + 1, SECOND + 5, &exact), SECOND + 1);
        assert_eq!(better_time(SECOND, 2 * SECOND, &exact), SECOND);
        assert_eq!(better_time(SECOND, SECOND + 5, &exact), SECOND + 5);

        let mut in_doubt = exact;
        in_doubt.zoneless = true;
        assert_eq!(better_time(SECOND + 1, SECOND + 5, &in_doubt), SECOND + 5);
    }
}
