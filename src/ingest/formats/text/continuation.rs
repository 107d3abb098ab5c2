//! Whether a line that has a header of its own still continues the record before it, as the lines
//! of a stack trace do when a logger prefixes each. Only the two lines decide, so that any part of
//! a file can be read alone.

use crate::ingest::formats::header::{Header, MAX_HEADER_FIELDS, SUPPLEMENT_LABELS, Style};
use crate::ingest::formats::loose::stack;
use crate::trace::text::same;

/// Indentation that differs by one column is only padding.
const MIN_INDENT_STEP: usize = 2;

/// A line with its header.
pub(super) struct ParsedLine<'a> {
    pub text: &'a str,
    pub header: Header<'a>,
}

impl<'a> ParsedLine<'a> {
    /// The line, if it has a header in this style.
    pub fn parse(text: &'a str, style: &Style) -> Option<Self> {
        let header = Header::in_style(text, style)?;
        Some(Self { text, header })
    }

    /// What follows the header, with its indentation.
    pub fn body(&self) -> &'a str {
        let rest = &self.text[self.header.end..];
        rest.strip_prefix(' ').unwrap_or(rest)
    }

    /// Whether this line is part of the same record as the line just before it.
    pub fn continues(&self, before: &Self, style: &Style) -> bool {
        let header = &self.header;
        if header.level.is_empty() && self.has_time_of(before) && self.is_supplement() {
            return true;
        }
        if style.has_two_lines
            || !same(header.level, before.header.level)
            || !same(header.logger, before.header.logger)
        {
            return false;
        }
        // In a log that names requests, only the first line of a record names its request.
        if style.has_requests
            && !header.has_request
            && self.has_time_of(before)
            && self.has_process_of(before)
        {
            return true;
        }
        header.context == before.header.context && self.continues_stack_trace(before)
    }

    fn has_time_of(&self, other: &Self) -> bool {
        self.text[self.header.time_place()] == other.text[other.header.time_place()]
    }

    /// In a log that names requests, the first field is the process.
    fn has_process_of(&self, other: &Self) -> bool {
        self.header.context.first() == other.header.context.first()
    }

    /// Whether the line has a label, such as `DETAIL:`, with which PostgreSQL adds to a record.
    fn is_supplement(&self) -> bool {
        let after_time = &self.text[self.header.time_place().end..];
        let words = after_time.split(' ').take(MAX_HEADER_FIELDS);
        let mut labels = words.filter_map(|word| word.strip_suffix(':'));
        labels.any(|label| SUPPLEMENT_LABELS.contains(&label))
    }

    /// The lines of one stack trace may be stamped a moment apart. So a line that is plainly part
    /// of a trace need not have the same time as the line before.
    fn continues_stack_trace(&self, before: &Self) -> bool {
        let has_same_time = self.has_time_of(before);
        let body = self.body();
        let text = body.trim_ascii_start();
        let indent = stack::indent(body);
        if stack::is_frame(text) && (indent > 0 || has_same_time) {
            return true;
        }
        if stack::introduces_cause(text) {
            return true;
        }
        // With no level, a traceback is a crash, and an event of its own.
        let is_logged_traceback =
            text.starts_with(stack::TRACEBACK) && !self.header.level.is_empty();
        if has_same_time && (is_logged_traceback || text.is_empty()) {
            return true;
        }

        let body_before = before.body();
        let text_before = body_before.trim_ascii_start();
        let indent_before = stack::indent(body_before);
        if indent >= indent_before + MIN_INDENT_STEP {
            // This is the code below a Python frame, or the inside of a block.
            return stack::is_python_frame(text_before)
                || (has_same_time && stack::opens_block(text_before));
        }
        // A Python traceback ends with the exception, further out than its frames.
        let is_further_out = indent + MIN_INDENT_STEP <= indent_before;
        is_further_out && !stack::is_call(text_before) && stack::starts_with_class(text)
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::TestLog;
    use crate::trace::Tag;

    #[test]
    fn a_traceback_with_a_header_on_each_line_is_one_event() {
        let log = TestLog::read(&[
            "2026-03-24 10:15:07 ERROR no luck",
            "2026-03-24 10:15:07 ERROR Traceback (most recent call last):",
            "2026-03-24 10:15:07 ERROR   File \"a.py\", line 3, in pay",
            "2026-03-24 10:15:08 ERROR     cart[0]",
            "2026-03-24 10:15:08 ERROR IndexError: empty",
            "2026-03-24 10:15:08 ERROR gave up",
        ]);
        assert_eq!(log.line_numbers(), [1, 6]);
    }

    #[test]
    fn postgresql_adds_to_a_record() {
        let log = TestLog::read(&[
            "2026-03-24 10:15:07.250 UTC [12] LOG:  ready",
            "2026-03-24 10:15:08.250 UTC [12] ERROR:  no table",
            "2026-03-24 10:15:08.250 UTC [12] STATEMENT:  select 1",
        ]);
        assert_eq!(
            log.values(Tag::MESSAGE),
            ["ready", "no table\nSTATEMENT:  select 1"]
        );
    }
}
