//! Which lines continue the record before them.
//!
//! A line with a time, a level or a crash's opening of its own never does. In a log whose records have
//! headers, every other line does. Where a wrapper times each line, or the log has no headers, a line
//! is a record by itself unless it plainly goes on with the last one.

use super::opening::Opening;
use super::stack::{self, Crash};
use crate::ingest::formats::lines;
use crate::ingest::formats::text::Header;
use crate::ingest::outlet::Outlet;
use crate::trace::Level;
use crate::trace::time::MILLISECOND;

/// Lines that a wrapper timed further apart than this were not written as one record.
const ONE_WRITE: i64 = 500 * MILLISECOND;

/// How far a stack trace in a record has come.
#[derive(Clone, Copy, PartialEq)]
enum Trace {
    None,
    /// In a Python traceback, before the line that names the exception.
    Python,
    Begun,
}

/// What is known of a record whose end is being looked for.
pub(in crate::ingest) struct Record<'a> {
    level: Option<Level>,
    /// Whether a logger wrote it, which may have printed an exception with it.
    is_logged: bool,
    /// Whether its file is one of records with headers, so that a line with none is no record.
    pub(super) takes_any_line: bool,
    /// Whether its text so far calls for more, as an empty message does.
    is_unfinished: bool,
    trace: Trace,
    last_line: &'a str,
    /// The number of its last line, not counting those that a wrapper left without a frame.
    last_number: u64,
}

impl<'a> Record<'a> {
    /// A record in its file's own layout. `message` is its last line so far, which has this number.
    pub fn logged(level: Option<Level>, message: &'a str, number: u64) -> Self {
        Self {
            takes_any_line: true,
            ..Self::stray(level, message, number)
        }
    }

    /// A record that has a header, in a layout of its own.
    pub(super) fn stray(level: Option<Level>, message: &'a str, number: u64) -> Self {
        let is_unfinished =
            message.is_empty() || level >= Some(Level::Warning) && message.ends_with(':');
        let trace = if message.ends_with("(most recent call last):") {
            Trace::Python
        } else {
            Trace::None
        };
        Self {
            level,
            is_logged: true,
            is_unfinished,
            trace,
            ..Self::bare(message, number)
        }
    }

    /// A line that says nothing of itself.
    pub(super) fn bare(line: &'a str, number: u64) -> Self {
        Self {
            level: None,
            is_logged: false,
            takes_any_line: false,
            is_unfinished: false,
            trace: Trace::None,
            last_line: line,
            last_number: number,
        }
    }

    pub(super) fn crashed(crash: Crash, line: &'a str, number: u64) -> Self {
        let trace = if crash == Crash::Traceback {
            Trace::Python
        } else {
            Trace::Begun
        };
        // Rust has the message of a panic on the line after its place.
        let is_unfinished = crash == Crash::Uncaught && line.ends_with(':');
        Self {
            level: Some(Level::Error),
            is_unfinished,
            trace,
            ..Self::bare(line, number)
        }
    }

    /// The length of the lines at the start of `rest` that continue the record. The first has this number.
    pub(super) fn continuation(
        mut self,
        rest: &'a str,
        first_number: u64,
        out: &mut Outlet<'a, '_>,
    ) -> usize {
        let mut length = 0;
        let mut left = rest;
        for number in first_number.. {
            if left.is_empty() {
                break;
            }
            let line;
            (line, left) = lines::split_first(left);
            if line.trim_ascii().is_empty() {
                continue;
            }
            let next = Next {
                line,
                after: left,
                timing: Timing::of(self.last_number, number, out),
            };
            if !self.takes(&next, out) {
                break;
            }
            self.is_unfinished &= self.is_logged && next.timing == Timing::AtOnce;
            self.last_line = line;
            if next.timing != Timing::Unframed {
                self.last_number = number;
            }
            length = rest.len() - left.len();
        }
        length
    }

    fn takes(&mut self, next: &Next<'a>, out: &mut Outlet<'a, '_>) -> bool {
        let text = next.line.trim_ascii();
        if self.trace == Trace::Python && stack::starts_with_class(next.line) {
            self.trace = Trace::Begun;
            return true;
        }
        match Opening::of(next.line, out) {
            Some(Opening::Crash(crash)) => self.takes_crash(crash, next),
            // A dump of a request's details is no line of an access log.
            Some(Opening::Request) if self.trace != Trace::None || self.is_unfinished => true,
            Some(_) => false,
            None if stack::is_frame(text) || stack::is_link(text) => {
                if text.starts_with("File \"") {
                    self.trace = Trace::Python;
                } else if self.trace == Trace::None {
                    self.trace = Trace::Begun;
                }
                true
            }
            None => self.takes_unmarked(next),
        }
    }

    fn takes_crash(&mut self, crash: Crash, next: &Next) -> bool {
        let is_warning = self.is_logged && self.level >= Some(Level::Warning);
        let is_error = self.is_logged && self.level >= Some(Level::Error);
        let is_taken = match crash {
            _ if next.timing == Timing::Apart && !stack::is_link(self.last_line) => false,
            // A logger may print the stack of a panic that it has recovered from.
            Crash::Uncaught => is_error && self.is_unfinished,
            Crash::Traceback => {
                let is_logged = is_error
                    || self.is_unfinished
                    || is_warning && !next.starts_at_top_of_program();
                is_logged && self.trace == Trace::None || stack::is_link(self.last_line)
            }
            Crash::Exception { has_package } => {
                let is_printed = is_warning && next.has_frames() || is_error && self.takes_any_line;
                self.is_unfinished
                    || is_printed
                    || has_package && self.is_logged && self.level.is_some()
            }
        };
        if is_taken {
            self.trace = if crash == Crash::Traceback {
                Trace::Python
            } else {
                Trace::Begun
            };
        }
        is_taken
    }

    fn takes_unmarked(&self, next: &Next) -> bool {
        let text = next.line.trim_ascii();
        let is_indented = stack::indent(next.line) > 1;
        let is_code =
            self.trace == Trace::Python && self.last_line.trim_ascii_start().starts_with("File \"");
        if is_code || self.trace != Trace::None && (is_indented || stack::may_be_in_trace(text)) {
            return true;
        }
        let closes_block = text.starts_with(['}', ']']) && stack::indent(self.last_line) > 1;
        let goes_on_with_exception = self.trace != Trace::None && next.has_frames();
        match next.timing {
            Timing::Unframed => true,
            Timing::Untimed => {
                self.takes_any_line
                    || self.is_unfinished
                    || is_indented
                    || closes_block
                    || goes_on_with_exception
            }
            Timing::AtOnce => {
                self.is_unfinished || is_indented || closes_block || goes_on_with_exception
            }
            Timing::SameSecond => self.is_unfinished || goes_on_with_exception,
            Timing::Apart => false,
        }
    }
}

/// What a wrapper says of when a line was written, beside the line before it.
#[derive(Clone, Copy, PartialEq)]
enum Timing {
    /// There is no wrapper, or it has no times.
    Untimed,
    /// The wrapper left this line without a frame, as part of the one before.
    Unframed,
    AtOnce,
    /// Close in time, but sent as a message of its own, as in syslog.
    SameSecond,
    Apart,
}

impl Timing {
    fn of(before: u64, line: u64, out: &Outlet) -> Self {
        let Some(wrapping) = out.wrapping else {
            return Self::Untimed;
        };
        match (wrapping.time_of(before), wrapping.time_of(line)) {
            (None, None) => Self::Untimed,
            (Some(_), None) => Self::Unframed,
            (None, Some(_)) => Self::AtOnce,
            (Some(before), Some(time)) if wrapping.frames_messages() => {
                // Times in whole seconds may tick over between two lines.
                if time.saturating_sub(before) > 2 * ONE_WRITE {
                    Self::Apart
                } else {
                    Self::SameSecond
                }
            }
            (Some(before), Some(time)) if time.saturating_sub(before) > ONE_WRITE => Self::Apart,
            _ => Self::AtOnce,
        }
    }
}

/// A line that may continue a record.
struct Next<'a> {
    line: &'a str,
    /// The lines below it.
    after: &'a str,
    timing: Timing,
}

impl Next<'_> {
    fn following(&self) -> &str {
        self.after
            .lines()
            .map(str::trim_ascii)
            .take(3)
            .find(|line| !line.is_empty())
            .unwrap_or("")
    }

    fn has_frames(&self) -> bool {
        stack::is_call(self.following())
    }

    /// A traceback that was caught starts where that happened. One that was not starts at the top.
    fn starts_at_top_of_program(&self) -> bool {
        let frame = self.following();
        frame.ends_with("<module>")
            || frame.ends_with("_run_module_as_main")
            || frame.ends_with("_bootstrap")
    }
}

/// Whether a line may continue the one before it in a log with no layout, whatever came earlier.
pub(super) fn may_continue(before: &str, line: &str) -> bool {
    let is_of_trace = |line: &str| {
        let text = line.trim_ascii();
        text.is_empty()
            || stack::indent(line) > 1
            || stack::is_frame(text)
            || stack::is_link(text)
            || stack::may_be_in_trace(text)
            || stack::starts_with_class(text)
            || Crash::of(line).is_some()
    };
    if Crash::of(line).is_none() && Header::loose(line).is_some() {
        return false;
    }
    let has_no_message =
        Header::loose(before).is_some_and(|header| before[header.end..].trim_ascii().is_empty());
    is_of_trace(line) || is_of_trace(before) || stack::opens_block(before) || has_no_message
}
