//! What OpenTelemetry's and Jaeger's exports share: JSON documents, each with many records.

use serde_json::value::RawValue;

use super::Record;
use crate::ingest::formats::json::{self, scan};
use crate::ingest::formats::{Format, MAX_DOCUMENT, lines};
use crate::ingest::outlet::Outlet;
use crate::ingest::vocabulary::Fields;
use crate::trace::Tag;

/// One record of a document.
pub(super) struct Found<'a> {
    /// Its text, by which its line is known.
    pub raw: &'a RawValue,
    pub record: Record,
    /// A log's record may hold an error or a line of its own, where a span's fields are final.
    pub is_log: bool,
}

/// Gives the records of a document. The flag says whether spans' events are wanted.
pub(super) type Parser = for<'a> fn(&'a str, bool) -> serde_json::Result<Vec<Found<'a>>>;

/// A file of one or more documents.
#[derive(Clone)]
pub(super) struct Documents {
    name: &'static str,
    parse: Parser,
    span_fields: Fields,
    log_fields: Fields,
}

impl Documents {
    pub fn new(name: &'static str, parse: Parser) -> Self {
        Self {
            name,
            parse,
            span_fields: Fields::verbatim(),
            log_fields: Fields::default(),
        }
    }

    fn read_document<'a>(&mut self, document: &'a str, out: &mut Outlet<'a, '_>) {
        let mut records = match (self.parse)(document, out.wants(Tag::SPAN_EVENTS)) {
            Ok(records) => records,
            Err(error) if error.to_string().contains("recursion limit") => {
                return json::complain(&scan::Fault::TooDeep, out);
            }
            Err(error) => {
                return out.fail(format_args!(
                    "not an export of spans, logs or metrics: {error}"
                ));
            }
        };
        records.sort_by_key(|found| found.raw.get().as_ptr());
        let mut reached = 0;
        for found in records {
            let place = found.raw.get().as_ptr() as usize - document.as_ptr() as usize;
            out.line += lines::breaks(&document[reached..place]);
            reached = place;
            let record: Vec<_> = found
                .record
                .iter()
                .map(|(name, value)| (name.as_str(), out.keep(value)))
                .collect();
            let fields = if found.is_log {
                &mut self.log_fields
            } else {
                &mut self.span_fields
            };
            fields.emit(&record, out);
        }
    }
}

impl Format for Documents {
    fn name(&self) -> String {
        self.name.into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        // A cut at the end of one line in many is a crash; a cut in the one document leaves nothing.
        if out.line == 1
            && scan::next_object(text.as_bytes()).is_some_and(|(_, is_whole)| !is_whole)
        {
            return out.fail("the JSON document is cut short");
        }
        lines::each_record(
            text,
            out,
            json::FILLER,
            scan::next_object,
            |document, out| self.read_document(document, out),
        );
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        lines::cut_after_records(bytes, scan::next_object)
    }

    fn limit(&self) -> usize {
        MAX_DOCUMENT
    }

    fn is_export_of_spans(&self) -> bool {
        true
    }
}
