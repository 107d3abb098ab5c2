//! The third layer of reading: the syntaxes of records, one to a file. [`recognition`] chooses among them.

mod acl;
mod broker;
mod csv;
pub(super) mod json;
pub(super) mod keys;
mod layout;
pub(super) mod lines;
mod logfmt;
pub(super) mod loose;
mod pattern;
pub(super) mod recognition;
mod sample;
pub(super) mod spans;
#[cfg(test)]
pub(super) mod test_input;
pub(super) mod text;
mod w3c;
mod xes;

use std::ops::{Range, RangeInclusive};

pub use json::MAX_DEPTH;
pub use layout::Layout;
pub(super) use sample::{Fit, Sample, Standing};

use super::MAX_RECORD;
use super::outlet::Outlet;
use crate::query::Spellings;

/// The limit for a format in which a whole document is one record.
const MAX_DOCUMENT: usize = 512 << 20;

pub(super) fn too_long(limit: usize) -> String {
    format!("a record is longer than the limit of {} MB", limit >> 20)
}

/// A format, as `--input` names it.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum FormatName {
    /// The lines of Docker, Kubernetes or a CI runner around another format.
    Container,
    /// An XES event log.
    Xes,
    /// FIPA ACL messages.
    Acl,
    /// A recording of RabbitMQ.
    #[value(alias = "rabtap")]
    Rabbitmq,
    /// OpenTelemetry's JSON, or Tempo's.
    #[value(alias = "otel", alias = "tempo")]
    Otlp,
    /// Jaeger's JSON.
    Jaeger,
    /// Chrome's trace events.
    Chrome,
    /// JSON objects: as lines, an array or a stream.
    #[value(alias = "jsonl", alias = "ndjson")]
    Json,
    /// A table with a header and any separator.
    #[value(alias = "tsv")]
    Csv,
    /// Dotted keys.
    Keys,
    /// `name=value` pairs.
    Logfmt,
    /// A text log.
    Text,
}

/// How to read the records of one format.
pub(super) trait Format: Fork + Send + Sync {
    /// What `summary` calls it.
    fn name(&self) -> String;

    /// Reads whole records, and adds the text's line breaks to the outlet's line.
    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>);

    /// Passes on what was held back for the next chunk, once there is none.
    fn finish(&mut self, _out: &mut Outlet) {}

    /// The length of the longest start of `bytes` that is sure to hold only whole records.
    fn cut(&self, bytes: &[u8]) -> usize {
        lines::cut(bytes)
    }

    /// The stretches of records around some positions. Only a format whose values all stand in its
    /// raw text may give them.
    fn records_at(&self, _text: &str, _hits: &[usize]) -> Option<Vec<Range<usize>>> {
        None
    }

    /// Reads one of those stretches, and gives where it stopped. That is later if a record goes on.
    fn read_stretch<'a>(
        &mut self,
        text: &'a str,
        stretch: Range<usize>,
        out: &mut Outlet<'a, '_>,
    ) -> usize {
        self.read(&text[stretch.clone()], out);
        stretch.end
    }

    /// Text that the format may put in the place of any letter.
    fn escape(&self) -> Option<&'static str> {
        Some(json::ESCAPE)
    }

    /// How the raw text shows every record's level, if it does.
    fn level_spellings(&self) -> Option<Spellings> {
        None
    }

    /// The bytes that start a line of the format's own layout, if [`Format::level_spellings`] holds only for those.
    fn usual_line_start(&self) -> Option<RangeInclusive<u8>> {
        None
    }

    /// Whether a record can depend on those of earlier chunks.
    fn needs_order(&self) -> bool {
        false
    }

    /// The size of the largest record.
    fn limit(&self) -> usize {
        MAX_RECORD
    }

    /// Whether its records are spans for certain.
    fn is_export_of_spans(&self) -> bool {
        false
    }
}

/// A copy for another thread.
pub(super) trait Fork {
    fn fork(&self) -> Box<dyn Format>;
}

impl<F: Format + Clone + 'static> Fork for F {
    fn fork(&self) -> Box<dyn Format> {
        Box::new(self.clone())
    }
}
