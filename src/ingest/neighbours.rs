//! A record whose time is bad or missing keeps its place by taking the time of the one before it.
//!
//! That one may have been skipped unread, or lie in another thread's chunk. So when a chunk first needs
//! such a time, it is read once more for its times alone, together with the end of the chunk before.

use std::cell::OnceCell;

use bumpalo::Bump;

use super::Trace;
use super::clean::readable;
use super::formats::{Format, lines};
use super::outlet::Outlet;
use super::request::Plan;
use crate::trace::Event;
use crate::trace::time::Clock;

/// How much of a chunk's end the next one gets.
const REACH: usize = 4 << 10;

/// The times of the records in and just before one chunk.
pub(super) struct Neighbours<'c> {
    pub trace: &'c Trace,
    pub index: usize,
    pub format: &'c dyn Format,
    /// The file's clock at the chunk's start.
    pub clock: Clock,
    /// The whole lines before the chunk, as [`end_of`] gives them.
    pub before: &'c [u8],
    pub chunk: &'c [u8],
    pub first_line: u64,
    /// Each timed record's line and time, in the order of the lines.
    pub times: OnceCell<Vec<(u64, i64)>>,
}

impl Neighbours<'_> {
    /// The time of the last record before a line, or else of the first after it.
    pub fn time_near(&self, line: u64) -> Option<i64> {
        let times = self.times.get_or_init(|| self.read());
        let earlier = times.partition_point(|(other, _)| *other < line);
        times.get(earlier.saturating_sub(1)).map(|(_, time)| *time)
    }

    fn read(&self) -> Vec<(u64, i64)> {
        let plan = Plan::probe(self.trace, Vec::new());
        let shift = self.trace.inputs[self.index].shift;
        let arena = Bump::new();
        let mut clock = self.clock.clone();
        let mut times = Vec::new();
        let mut note = |event: &Event| {
            times.extend(
                event
                    .time
                    .map(|time| (event.file_line, time.saturating_sub(shift))),
            );
            Ok(())
        };
        let parts = [
            (
                readable(self.before),
                self.first_line.saturating_sub(lines::breaks(self.before)),
            ),
            (readable(self.chunk), self.first_line),
        ];
        let mut out = Outlet::new(&plan, self.index, &arena, &mut clock, &mut note);
        for (text, first_line) in &parts {
            out.line = *first_line;
            let mut format = self.format.fork();
            format.read(text, &mut out);
            format.finish(&mut out);
            // What comes before may start inside a record, and a fault in it is no fault of the file.
            out.failure = None;
        }
        drop(out);
        times.sort_unstable();
        times
    }
}

/// The last whole lines of a chunk, which follows `before`.
pub(super) fn end_of(before: &[u8], chunk: &[u8]) -> Vec<u8> {
    if chunk.len() < REACH && before.len() < 2 * REACH {
        return [before, chunk].concat();
    }
    let from = lines::cut(&chunk[..chunk.len().saturating_sub(REACH)]);
    // One very long line is not worth copying for each chunk.
    if chunk.len() - from > 16 * REACH {
        Vec::new()
    } else {
        chunk[from..].to_vec()
    }
}
