//! Whether a line that has a header of its own still continues the record before it, as the lines of
//! a stack trace do when a logger prefixes each. Only the two lines decide, so that any part of a file
//! can be read alone.

use super::header::{Header, SUPPLEMENTS};
use super::style::{REACH, Style};
use crate::ingest::formats::loose::stack;

/// A line with its header.
pub(super) struct Headed<'a> {
    pub line: &'a str,
    pub header: Header<'a>,
}

impl<'a> Headed<'a> {
    pub fn of(line: &'a str, style: &Style) -> Option<Self> {
        Some(Self {
            line,
            header: Header::of(line, style)?,
        })
    }

    fn time(&self) -> &'a str {
        &self.line[self.header.time_place()]
    }

    /// What follows the header, with its indentation.
    pub fn body(&self) -> &'a str {
        let rest = &self.line[self.header.end..];
        rest.strip_prefix(' ').unwrap_or(rest)
    }

    /// The message, and how far it is indented.
    fn indented_text(&self) -> (&'a str, usize) {
        let body = self.body();
        (body.trim_ascii_start(), stack::indent(body))
    }

    fn is_supplement(&self) -> bool {
        let words = self.line[self.header.time_place().end..]
            .split(' ')
            .take(REACH);
        words
            .filter_map(|word| word.strip_suffix(':'))
            .any(|label| SUPPLEMENTS.contains(&label))
    }

    pub fn continues(&self, before: &Self, style: &Style) -> bool {
        let header = &self.header;
        let earlier = &before.header;
        if header.level.is_empty() && self.time() == before.time() && self.is_supplement() {
            return true;
        }
        if style.has_two_lines || header.level != earlier.level || header.logger != earlier.logger {
            return false;
        }
        let is_same_time = self.time() == before.time();
        // Where a record's first line names its request, the further ones do not.
        if style.has_requests
            && is_same_time
            && !header.has_request
            && header.context.first() == earlier.context.first()
        {
            return true;
        }
        if header.context != earlier.context {
            return false;
        }
        let (text, indent) = self.indented_text();
        let (text_before, indent_before) = before.indented_text();
        let is_frame = stack::is_frame(text) && (indent > 0 || is_same_time);
        let follows_opening =
            stack::is_python_frame(text_before) || is_same_time && stack::opens_block(text_before);
        let is_further_in = indent > indent_before + 1 && follows_opening;
        let ends_traceback = indent + 1 < indent_before
            && !stack::is_call(text_before)
            && stack::starts_with_class(text);
        // With no level, a traceback is a crash, and an event of its own.
        let starts_traceback = text.starts_with(stack::TRACEBACK) && !header.level.is_empty();
        // The lines of one trace may be stamped a moment apart, so those that are plainly its own need no equal time.
        is_frame
            || is_further_in
            || ends_traceback
            || stack::is_link(text)
            || is_same_time && (starts_traceback || text.is_empty())
    }
}
