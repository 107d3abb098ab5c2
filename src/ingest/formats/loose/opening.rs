//! What a line is by itself, with no layout to go by: JSON, pairs, a key, a header, a crash or a
//! request. A line that is one of these may open a record.

use std::sync::Arc;

use bumpalo::Bump;

use super::access::HttpRequest;
use super::crash::{Crash, is_crash};
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::header::Header;
use crate::ingest::formats::{json, keys, logfmt};
use crate::ingest::vocabulary::{Binding, Record};

/// A line that starts a record of its own.
pub(super) enum Opening<'a> {
    /// A JSON object, or `name=value` pairs.
    Fields {
        record: Record<'a>,
        binding: Arc<Binding>,
    },
    /// A dotted key.
    Key,
    Crash(Crash),
    Header(Header<'a>),
    Request(HttpRequest<'a>),
}

impl<'a> Opening<'a> {
    pub fn of(line: &'a str, out: &mut Emitter<'a, '_>) -> Option<Self> {
        if let Some(fields) = Self::of_fields(line, out) {
            return Some(fields);
        }
        if keys::is_key(line) {
            return Some(Self::Key);
        }
        if let Some(crash) = Crash::of(line) {
            return Some(Self::Crash(crash));
        }
        if let Some(header) = Header::standalone(line) {
            return Some(Self::Header(header));
        }
        if line.starts_with([' ', '\t']) {
            return None;
        }
        HttpRequest::find(line).map(Self::Request)
    }

    /// A line of named fields opens a record if it has any two of a time, a level and a message.
    /// Otherwise it is only data.
    fn of_fields(line: &'a str, out: &mut Emitter<'a, '_>) -> Option<Self> {
        let record = named_fields(line, out.arena)?;
        // The bindings are taken out for the call, which borrows all of `out`.
        let mut bindings = std::mem::take(&mut out.fallback_bindings);
        let binding = bindings.binding(record.iter().map(|(name, _)| *name), out);
        out.fallback_bindings = bindings;

        let binding = binding?;
        if !binding.is_of_a_log() {
            return None;
        }
        Some(Self::Fields { record, binding })
    }
}

fn named_fields<'a>(line: &'a str, arena: &'a Bump) -> Option<Record<'a>> {
    if line.starts_with('{') {
        return json::scan::pairs(line, arena).ok();
    }
    if line.starts_with([' ', '\t']) {
        return None;
    }
    let mut pairs = Vec::new();
    if !logfmt::split(line, arena, &mut pairs) {
        return None;
    }
    Some(pairs)
}

/// Whether a line has a time, a level or a crash's opening of its own.
pub(in crate::ingest) fn is_marked(line: &str) -> bool {
    Header::standalone(line).is_some() || is_crash(line)
}
