//! What a line is by itself, with no layout to go by: JSON, pairs, a key, a header, a crash or a request.

use std::sync::Arc;

use super::access::{self, Request};
use super::stack::Crash;
use crate::ingest::formats::json::scan;
use crate::ingest::formats::text::{self, Header};
use crate::ingest::formats::{keys, logfmt};
use crate::ingest::outlet::Outlet;
use crate::ingest::vocabulary::{Binding, Record};
use crate::trace::{Level, Tag};

/// A line that starts a record of its own.
pub(super) enum Opening<'a> {
    Fields(Record<'a>, Arc<Binding>),
    Key,
    Crash(Crash),
    Header(Header<'a>),
    Request,
}

impl<'a> Opening<'a> {
    pub fn of(line: &'a str, out: &mut Outlet<'a, '_>) -> Option<Self> {
        if let Some(fields) = Self::of_fields(line, out) {
            return Some(fields);
        }
        if keys::is_key(line) {
            return Some(Self::Key);
        }
        if let Some(crash) = Crash::of(line) {
            return Some(Self::Crash(crash));
        }
        if let Some(header) = Header::loose(line) {
            return Some(Self::Header(header));
        }
        let is_request = !line.starts_with([' ', '\t']) && Request::find(line).is_some();
        is_request.then_some(Self::Request)
    }

    /// JSON or pairs are a record if they have two of a time, a level and a message. Others are data.
    fn of_fields(line: &'a str, out: &mut Outlet<'a, '_>) -> Option<Self> {
        let record = if line.starts_with('{') {
            scan::pairs(line, out.arena).ok()?
        } else {
            let mut pairs = Vec::new();
            logfmt::split(
                Some(line).filter(|line| !line.starts_with([' ', '\t']))?,
                out.arena,
                &mut pairs,
            )?;
            pairs
        };
        let mut fields = std::mem::take(&mut out.stray_fields);
        let binding = fields.binding(record.iter().map(|(name, _)| *name), out);
        out.stray_fields = fields;
        binding
            .filter(|binding| binding.is_of_a_log())
            .map(|binding| Self::Fields(record, binding))
    }

    /// Fills the outlet's event from the line. Returns false if the record is of no use.
    ///
    /// The line's time may be spelled unlike those around it, so it is read by a clock of its own, and
    /// counts only if it says enough by itself.
    pub fn fill(&self, line: &'a str, out: &mut Outlet<'a, '_>) -> bool {
        let own_clock = out.clock.fresh();
        let files_clock = std::mem::replace(out.clock, own_clock);
        out.depth += 1;
        let is_useful = self.fill_tags(line, out);
        out.depth -= 1;
        let doubts = std::mem::replace(out.clock, files_clock).doubts;
        let has_better_time = out
            .wrapping
            .is_some_and(|wrapping| wrapping.time_of(out.line).is_some());
        if !doubts.leave_none() || has_better_time && !doubts.are_exact() {
            out.event.time = None;
        }
        is_useful
    }

    fn fill_tags(&self, line: &'a str, out: &mut Outlet<'a, '_>) -> bool {
        match self {
            Self::Fields(record, binding) => {
                if !binding.fill_any_level(|field| record[field].1, out) {
                    return false;
                }
                if out.event.get(Tag::ACTION).is_empty() {
                    out.event.set_default(Tag::MESSAGE, line);
                }
            }
            Self::Key => _ = keys::fill_from_key(line, out),
            Self::Crash(_) => {
                out.event.set(Tag::LEVEL, Level::Error.name());
                out.event.set(Tag::MESSAGE, line.trim_ascii());
            }
            Self::Header(header) => fill_from_header(line, header, out),
            Self::Request => {
                access::fill(line, out);
                out.event.set(Tag::MESSAGE, line.trim_ascii());
            }
        }
        true
    }
}

fn fill_from_header<'a>(line: &'a str, header: &Header<'a>, out: &mut Outlet<'a, '_>) {
    out.event.time = header
        .time
        .as_ref()
        .and_then(|time| out.clock.resolve(time.stamp?));
    text::fill(line, header, out);
    let message = line[header.end..].trim_ascii();
    out.event.set(Tag::MESSAGE, message);
    if header.level.is_empty() {
        text::read_unlevelled(line, header, out);
    } else {
        access::raise_failed(message, out);
    }
}
