//! Which lines continue the record before them.
//!
//! A line with a time or a level of its own always starts a new record. So does a crash, unless the
//! open record's logger printed it. In a log whose records have headers, any other line continues
//! the open record. Where a wrapper times each line, or the log has no headers, a line starts a
//! record unless it plainly continues one.

use super::crash::{Crash, is_crash};
use super::message::append_lines;
use super::opening::Opening;
use super::stack;
use super::timing::Timing;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::header::Header;
use crate::ingest::formats::lines;
use crate::trace::Level;

/// The first frame of a stack trace follows its exception within this many lines, some of which
/// may be blank.
const FIRST_FRAME_REACH: usize = 3;

/// The functions in which Python starts a script, a module and a thread.
const PYTHON_ENTRY_POINTS: [&str; 3] = ["<module>", "_run_module_as_main", "_bootstrap"];

/// How far a stack trace in a record has come.
#[derive(Clone, Copy, PartialEq)]
enum StackTrace {
    NotBegun,
    /// In a Python traceback, before the line that names the exception.
    InTraceback,
    Begun,
}

impl StackTrace {
    fn after(crash: Crash) -> Self {
        match crash {
            Crash::Traceback => Self::InTraceback,
            Crash::Uncaught | Crash::Exception { .. } => Self::Begun,
        }
    }
}

/// What is known of a record whose end is being looked for.
pub(in crate::ingest) struct OpenRecord<'a> {
    /// The level that a logger gave it.
    logged_level: Option<Level>,
    /// Whether a logger wrote it, which may have printed an exception with it.
    is_logged: bool,
    /// Whether the file's records have headers, so that any line without a header continues this
    /// one.
    pub(super) takes_any_line: bool,
    /// Whether its text so far calls for more, as an empty message does.
    is_unfinished: bool,
    stack_trace: StackTrace,
    last_line: &'a str,
    /// The number of the record's last line, passing over lines that a wrapper left without a
    /// frame.
    last_line_number: u64,
}

impl<'a> OpenRecord<'a> {
    /// A record in its file's own layout. `message` is its last line so far.
    pub fn in_layout(level: Option<Level>, message: &'a str, line_number: u64) -> Self {
        Self {
            takes_any_line: true,
            ..Self::with_header(level, message, line_number)
        }
    }

    /// A record that has a header, in a layout of its own.
    pub(super) fn with_header(level: Option<Level>, message: &'a str, line_number: u64) -> Self {
        let announces_details = level >= Some(Level::Warning) && message.ends_with(':');
        let stack_trace = if message.ends_with("(most recent call last):") {
            StackTrace::InTraceback
        } else {
            StackTrace::NotBegun
        };
        Self {
            logged_level: level,
            is_logged: true,
            is_unfinished: message.is_empty() || announces_details,
            stack_trace,
            ..Self::unmarked(message, line_number)
        }
    }

    /// A record that a crash starts.
    pub(super) fn with_crash(crash: Crash, line: &'a str, line_number: u64) -> Self {
        Self {
            // Rust has the message of a panic on the line after its place.
            is_unfinished: crash == Crash::Uncaught && line.ends_with(':'),
            stack_trace: StackTrace::after(crash),
            ..Self::unmarked(line, line_number)
        }
    }

    /// A record whose line has no time, level or crash of its own.
    pub(super) fn unmarked(line: &'a str, line_number: u64) -> Self {
        Self {
            logged_level: None,
            is_logged: false,
            takes_any_line: false,
            is_unfinished: false,
            stack_trace: StackTrace::NotBegun,
            last_line: line,
            last_line_number: line_number,
        }
    }

    /// Adds the lines at the start of `text` that continue the record to the event's message, and
    /// gives the rest of `text`.
    pub fn append_continuation(
        mut self,
        text: &'a str,
        first_line_number: u64,
        out: &mut Emitter<'a, '_>,
    ) -> &'a str {
        let mut taken_length = 0;
        let mut reader = lines::NumberedLines::new(text, first_line_number);
        while let Some(line) = reader.next_line() {
            if lines::is_blank(line.text) {
                continue;
            }
            let next = NextLine {
                text: line.text,
                below: &text[reader.position..],
                timing: Timing::between(self.last_line_number, line.number, out),
            };
            if !self.try_take(&next, out) {
                break;
            }
            // An unfinished record is finished by one more line, unless a logger wrote several at
            // once.
            if !self.is_logged || next.timing != Timing::AtOnce {
                self.is_unfinished = false;
            }
            self.last_line = line.text;
            if next.timing != Timing::Unframed {
                self.last_line_number = line.number;
            }
            taken_length = reader.position;
        }
        let (taken, others) = text.split_at(taken_length);
        append_lines(taken, out);
        others
    }

    fn has_stack_trace(&self) -> bool {
        self.stack_trace != StackTrace::NotBegun
    }

    /// Says whether a line continues the record and, if so, notes how far its stack trace has come.
    fn try_take(&mut self, next: &NextLine<'a>, out: &mut Emitter<'a, '_>) -> bool {
        if self.stack_trace == StackTrace::InTraceback && stack::starts_with_class(next.text) {
            self.stack_trace = StackTrace::Begun;
            return true;
        }
        let text = next.text.trim_ascii();
        match Opening::of(next.text, out) {
            Some(Opening::Crash(crash)) => {
                let is_taken = self.takes_crash(crash, next);
                if is_taken {
                    self.stack_trace = StackTrace::after(crash);
                }
                is_taken
            }
            // A dump of a request's details is no line of an access log.
            Some(Opening::Request(_)) => self.has_stack_trace() || self.is_unfinished,
            Some(_) => false,
            None if stack::is_frame(text) || stack::introduces_cause(text) => {
                if stack::is_python_place(text) {
                    self.stack_trace = StackTrace::InTraceback;
                } else if !self.has_stack_trace() {
                    self.stack_trace = StackTrace::Begun;
                }
                true
            }
            None => self.takes_unmarked(next),
        }
    }

    /// Whether a crash is part of this record, and not an event of its own.
    fn takes_crash(&self, crash: Crash, next: &NextLine) -> bool {
        let is_announced_cause = stack::introduces_cause(self.last_line);
        if next.timing == Timing::Apart && !is_announced_cause {
            return false;
        }
        let is_warning_or_worse = self.logged_level >= Some(Level::Warning);
        let is_error = self.logged_level >= Some(Level::Error);
        match crash {
            // A logger may print the stack of a panic that it has recovered from.
            Crash::Uncaught => is_error && self.is_unfinished,
            Crash::Traceback if is_announced_cause => true,
            Crash::Traceback if self.has_stack_trace() => false,
            Crash::Traceback => {
                is_error
                    || self.is_unfinished
                    || (is_warning_or_worse && !next.is_uncaught_traceback())
            }
            // Java and .NET print an exception with a record of any level.
            Crash::Exception { has_package: true } if self.logged_level.is_some() => true,
            Crash::Exception { .. } => {
                self.is_unfinished
                    || (is_warning_or_worse && next.is_above_frames())
                    || (is_error && self.takes_any_line)
            }
        }
    }

    /// Whether a line with no time, level or crash of its own is part of this record.
    fn takes_unmarked(&self, next: &NextLine) -> bool {
        let text = next.text.trim_ascii();
        let is_indented = stack::is_indented(next.text);
        let is_code_of_frame = self.stack_trace == StackTrace::InTraceback
            && stack::is_python_place(self.last_line.trim_ascii_start());
        if is_code_of_frame {
            return true;
        }
        if self.has_stack_trace() && (is_indented || stack::may_be_in_trace(text)) {
            return true;
        }

        // The message of an exception may have several lines before its frames.
        let is_awaited = self.is_unfinished || (self.has_stack_trace() && next.is_above_frames());
        let closes_block = text.starts_with(['}', ']']) && stack::is_indented(self.last_line);
        let is_in_block = is_indented || closes_block;
        match next.timing {
            Timing::Unframed => true,
            Timing::Untimed => is_awaited || is_in_block || self.takes_any_line,
            Timing::AtOnce => is_awaited || is_in_block,
            Timing::SameSecond => is_awaited,
            Timing::Apart => false,
        }
    }
}

/// A line that may continue a record.
struct NextLine<'a> {
    text: &'a str,
    /// The lines below it.
    below: &'a str,
    timing: Timing,
}

impl NextLine<'_> {
    /// The line where the first frame would be, if this line starts a stack trace.
    fn first_frame(&self) -> &str {
        let mut lines = self
            .below
            .lines()
            .take(FIRST_FRAME_REACH)
            .map(str::trim_ascii);
        lines.find(|line| !line.is_empty()).unwrap_or("")
    }

    fn is_above_frames(&self) -> bool {
        stack::is_call(self.first_frame())
    }

    /// The traceback of an uncaught exception starts at one of Python's entry points. The traceback
    /// of a caught exception starts in the function that caught it.
    fn is_uncaught_traceback(&self) -> bool {
        let frame = self.first_frame();
        PYTHON_ENTRY_POINTS
            .iter()
            .any(|function| frame.ends_with(function))
    }
}

/// Whether a line may continue the one before it in a log with no layout, whatever came earlier.
pub(in crate::ingest) fn may_continue(before: &str, line: &str) -> bool {
    if !is_crash(line) && Header::standalone(line).is_some() {
        return false;
    }
    may_be_of_stack_trace(line)
        || may_be_of_stack_trace(before)
        || stack::opens_block(before)
        || is_header_alone(before)
}

fn may_be_of_stack_trace(line: &str) -> bool {
    let text = line.trim_ascii();
    text.is_empty()
        || stack::is_indented(line)
        || stack::is_frame(text)
        || stack::introduces_cause(text)
        || stack::may_be_in_trace(text)
        || stack::starts_with_class(text)
        || is_crash(line)
}

fn is_header_alone(line: &str) -> bool {
    Header::standalone(line).is_some_and(|header| header.message(line).is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::formats::test_log::TestLog;

    /// Where the events start in a log with a record of some level, and a traceback after it.
    fn first_lines_of_events(level: &str, function: &str) -> Vec<u64> {
        let log = TestLog::read(&[
            &format!("2026-03-24 10:15:07 {level} paying"),
            "Traceback (most recent call last):",
            &format!("  File \"a.py\", line 3, in {function}"),
            "    cart[0]",
            "IndexError: empty",
        ]);
        log.line_numbers()
    }

    #[test]
    fn a_traceback_belongs_to_a_record_that_may_have_logged_it() {
        assert_eq!(first_lines_of_events("ERROR", "<module>"), [1]);
        assert_eq!(first_lines_of_events("WARNING", "pay"), [1]);
    }

    #[test]
    fn any_other_traceback_is_an_event() {
        assert_eq!(first_lines_of_events("WARNING", "<module>"), [1, 2]);
        assert_eq!(first_lines_of_events("INFO", "pay"), [1, 2]);
    }

    #[test]
    fn a_chunk_may_end_only_where_no_record_can_go_on() {
        assert!(may_continue("settings:", "port 80"));
        assert!(may_continue("goroutine 1 [running]:", "main.pay(0x1)"));
        assert!(!may_continue("settings:", "ERROR no port"));
        assert!(!may_continue("fetching the index", "checking the index"));
    }
}
