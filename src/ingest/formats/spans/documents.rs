//! What OpenTelemetry's and Jaeger's exports share: JSON documents, each with many records.
//! A document is parsed whole, and its records are then emitted in the order of their lines.

use serde_json::value::RawValue;

use super::span::EventsTag;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::json::FILLER;
use crate::ingest::formats::json::scan::{self, ScanError};
use crate::ingest::formats::json::values::OwnedRecord;
use crate::ingest::formats::{Format, MAX_DOCUMENT, lines, records};
use crate::ingest::vocabulary::BindingCache;
use crate::trace::Tag;
use crate::trace::text::position_in;

/// What a record is, in OpenTelemetry's terms.
#[derive(Clone, Copy)]
pub(super) enum Signal {
    Span,
    Log,
    Metric,
}

/// One record of a document.
pub(super) struct ParsedRecord<'a> {
    /// Its text in the document, by which its line is known.
    pub raw: &'a RawValue,
    pub signal: Signal,
    pub fields: OwnedRecord,
}

impl ParsedRecord<'_> {
    fn position_in(&self, document: &str) -> usize {
        position_in(document, self.raw.get())
    }
}

/// Gives the records of a document.
pub(super) type Parser =
    for<'a> fn(&'a str, EventsTag) -> serde_json::Result<Vec<ParsedRecord<'a>>>;

/// A file of one or more documents.
#[derive(Clone)]
pub(super) struct Documents {
    name: &'static str,
    parse: Parser,
    /// For spans and metrics, whose fields are final.
    verbatim_bindings: BindingCache,
    /// For a log's records, which may hold an error or a line of their own.
    log_bindings: BindingCache,
}

impl Documents {
    pub fn new(name: &'static str, parse: Parser) -> Self {
        Self {
            name,
            parse,
            verbatim_bindings: BindingCache::verbatim(),
            log_bindings: BindingCache::default(),
        }
    }

    fn read_document<'a>(&mut self, document: &'a str, out: &mut Emitter<'a, '_>) {
        let events_tag = if out.wants(Tag::SPAN_EVENTS) {
            EventsTag::Wanted
        } else {
            EventsTag::Unwanted
        };
        let mut records = match (self.parse)(document, events_tag) {
            Ok(records) => records,
            Err(error) => return report(&error, out),
        };
        records.sort_by_key(|record| record.position_in(document));
        let mut counted_until = 0;
        for record in records {
            let position = record.position_in(document);
            out.line += lines::count_breaks(&document[counted_until..position]);
            counted_until = position;
            self.emit(&record, out);
        }
    }

    fn emit(&mut self, record: &ParsedRecord, out: &mut Emitter) {
        let pairs: Vec<_> = record
            .fields
            .iter()
            .map(|(name, value)| (name.as_str(), out.alloc_str(value)))
            .collect();
        match record.signal {
            Signal::Span | Signal::Metric => self.verbatim_bindings.emit(&pairs, out),
            Signal::Log => self.log_bindings.emit(&pairs, out),
        }
    }
}

/// Ends the reading at a document that cannot be parsed.
fn report(error: &serde_json::Error, out: &mut Emitter) {
    // serde_json tells this error from other bad syntax only by its text.
    if error.to_string().contains("recursion limit") {
        ScanError::TooDeep.report(out);
    } else {
        out.fail(format_args!(
            "not an export of spans, logs or metrics: {error}"
        ));
    }
}

impl Format for Documents {
    fn name(&self) -> String {
        self.name.into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        // A later document that is cut short is skipped, like any record that a crash cut off. If
        // the first document is cut short, the file has nothing to give.
        let is_start_of_file = out.line == 1;
        if is_start_of_file
            && let Some(first_document) = scan::next_object(text.as_bytes())
            && !first_document.is_whole
        {
            return out.fail("the JSON document is cut short");
        }
        records::each_record(text, out, FILLER, scan::next_object, |document, out| {
            self.read_document(document, out)
        });
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        records::cut_after_records(bytes, scan::next_object)
    }

    fn max_record_size(&self) -> usize {
        MAX_DOCUMENT
    }

    fn is_export_of_spans(&self) -> bool {
        true
    }
}
