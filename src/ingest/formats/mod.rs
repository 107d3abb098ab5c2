//! The formats of traces, one to a file, and how each is recognised from the start of its text.

mod acl;
mod broker;
mod csv;
mod jaeger;
mod json;
pub(super) mod keys;
mod layout;
mod lines;
mod logfmt;
mod otlp;
mod pattern;
mod spans;
mod text;
mod wrapped;
mod xes;

use std::ops::Range;

pub use json::MAX_DEPTH;
pub use layout::Layout;

use super::outlet::Outlet;
use super::stream::readable;
use super::{MAX_RECORD, Options};
use crate::query::Spellings;

pub(super) const EMPTY: &str = "empty";
pub(super) const LABELS: &str = "labels of runs";
pub(super) const BINARY: &str = "not text";
pub(super) const WIDE: &str = "UTF-16 with no byte order mark; say --encoding utf-16le or utf-16be";
const UNKNOWN: &str = "no known format";
pub(super) const DAY_OR_MONTH: &str = "nothing in the file says whether its dates put the day or the month first; say --time-format '%d/%m/%Y' or '%m/%d/%Y', with the file's own separators";

/// The limit for a format in which a whole document is one record.
const MAX_DOCUMENT: usize = 512 << 20;

pub(super) fn too_long(limit: usize) -> String {
    format!("a record is longer than the limit of {} MB", limit >> 20)
}

/// The error for a file that was named and cannot be read.
pub(super) fn advice(reason: &str) -> String {
    match reason {
        UNKNOWN => "not a trace in any known format; --input, --layout or --regex says how to read it".into(),
        _ => format!("not a trace: {reason}"),
    }
}

/// A format, as `--input` names it.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum FormatName {
    /// Docker's, Compose's or CRI's lines around another format.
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

    /// Text that the format may put in the place of any letter.
    fn escape(&self) -> Option<&'static str> {
        None
    }

    /// How the raw text gives a level.
    fn level_spellings(&self) -> Spellings {
        Spellings::NamesAndNumbers
    }

    /// Whether a record can depend on those of earlier chunks.
    fn needs_order(&self) -> bool {
        false
    }

    /// The size of the largest record.
    fn limit(&self) -> usize {
        MAX_RECORD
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

/// The start of a text, from which its format is judged.
struct Sample<'a> {
    text: &'a str,
    /// Its first whole lines, without their line ends.
    lines: Vec<&'a str>,
    options: &'a Options,
    /// Whether the user has named the format, so that a poor fit is no reason to refuse.
    is_stated: bool,
}

impl<'a> Sample<'a> {
    const LINES: usize = 400;

    fn new(text: &'a str, is_whole: bool, options: &'a Options) -> Self {
        let whole = if is_whole { text } else { &text[..lines::cut(text.as_bytes())] };
        Self { text, lines: whole.lines().take(Self::LINES).collect(), options, is_stated: options.format.is_some() }
    }

    /// The lines that are not blank.
    fn filled(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.lines.iter().copied().filter(|line| !line.trim_ascii().is_empty())
    }
}

/// A format that fits a sample, and how many of its first lines and then bytes are no records.
struct Fit {
    format: Box<dyn Format>,
    lines: usize,
    bytes: usize,
}

impl<F: Format + 'static> From<F> for Fit {
    fn from(format: F) -> Self {
        Self { format: Box::new(format), lines: 0, bytes: 0 }
    }
}

type Recogniser = fn(&Sample) -> Option<Fit>;

/// The formats, those with the surest marks first.
const FORMATS: [(FormatName, Recogniser); 11] = [
    (FormatName::Rabbitmq, broker::recognise),
    (FormatName::Keys, keys::recognise),
    (FormatName::Container, wrapped::recognise),
    (FormatName::Xes, xes::recognise),
    (FormatName::Acl, acl::recognise),
    (FormatName::Otlp, otlp::recognise),
    (FormatName::Jaeger, jaeger::recognise),
    (FormatName::Json, json::recognise),
    (FormatName::Csv, csv::recognise),
    (FormatName::Logfmt, logfmt::recognise),
    (FormatName::Text, text::recognise),
];

fn fit(sample: &Sample) -> Option<Fit> {
    let options = sample.options;
    let stated = pattern::recognise(sample).or_else(|| layout::recognise(sample));
    let is_allowed = |name: &FormatName| options.format.is_none_or(|format| format == *name);
    stated.or_else(|| FORMATS.iter().filter(|(name, _)| is_allowed(name)).find_map(|(_, recognise)| recognise(sample)))
}

/// The format of a text, and the position and line of its first record.
pub(super) struct Recognised {
    pub format: Box<dyn Format>,
    pub offset: usize,
    pub line: u64,
}

/// Finds the format of a text from its start, or says why there is none.
pub(super) fn recognise(head: &[u8], is_whole: bool, options: &Options) -> Result<Recognised, &'static str> {
    let mark = if head.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let start = &head[..head.len().min(4096)];
    let lone_nuls = start.windows(3).filter(|bytes| bytes[1] == 0 && bytes[0] != 0 && bytes[2] != 0).count();
    if lone_nuls > start.len() / 4 {
        return Err(WIDE);
    }
    if lone_nuls + start.iter().filter(|byte| matches!(byte, 1..=8 | 14..=26 | 28..=31)).count() > start.len() / 32 + 1
    {
        return Err(BINARY);
    }
    let mut text = readable(&head[mark..]);
    if memchr::memchr(0, head).is_some() {
        text = text.replace('\0', "").into();
    }
    let sample = Sample::new(&text, is_whole, options);
    if is_whole && text.trim_ascii().is_empty() {
        return Err(EMPTY);
    }
    if !sample.is_stated && csv::is_labels(&sample) {
        return Err(LABELS);
    }
    let mut found = fit(&sample);
    // The records may start below a banner that fills the sample.
    for skipped in (1..8).map(|page| page * Sample::LINES) {
        let Some((at, _)) = text.match_indices('\n').nth(skipped - 1).filter(|_| found.is_none()) else { break };
        found = fit(&Sample::new(&text[at + 1..], is_whole, options)).filter(|fit| fit.lines + fit.bytes == 0);
    }
    let found = found.ok_or(UNKNOWN)?;
    let below = found
        .lines
        .checked_sub(1)
        .map_or(mark, |last| memchr::memchr_iter(b'\n', head).nth(last).map_or(head.len(), |at| at + 1));
    let offset = (below + found.bytes).min(head.len());
    Ok(Recognised { format: found.format, offset, line: 1 + lines::breaks(&head[..offset]) })
}
