//! Results on their way out: rows as a table, CSV or JSON Lines; events also as keys or Parquet;
//! JUnit; the HTML report. Log text stays text in each. Only `cli` uses this module.

pub mod cases;
mod csv;
pub mod destination;
pub mod differences;
pub mod events;
mod jsonl;
pub mod junit;
pub mod mutants;
pub mod net_analysis;
pub mod overview;
pub mod parquet;
pub mod report;
pub mod secrets;
pub mod sequences;
mod table;
pub mod verdicts;

use std::borrow::Cow;
use std::io::{self, Write};

pub use table::level_style;

use crate::query::spans::Stats;
use crate::trace::time::Zone;
use crate::trace::{Event, Field, Tag, number};

/// The form of a result.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Form {
    /// Aligned columns, for people.
    Table,
    /// Comma-separated values with a header.
    Csv,
    /// One JSON object to a line.
    #[value(alias = "json", alias = "ndjson")]
    Jsonl,
    /// Dotted keys; for events only.
    Keys,
    /// Parquet; for events only.
    Parquet,
}

/// One value of a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    /// No value.
    Missing,
    /// Text.
    Text(Cow<'a, str>),
    /// A whole number.
    Whole(i64),
    /// A number.
    Real(f64),
    /// True or false.
    Flag(bool),
    /// An instant, in nanoseconds.
    Time(i64),
}

impl<'a> Cell<'a> {
    /// An instant, if there is one.
    pub fn time(time: Option<i64>) -> Self {
        time.map_or(Self::Missing, Self::Time)
    }

    /// A number to six decimals, which spares the reader a float's noise.
    pub fn rounded(value: f64) -> Self {
        Self::from((value * 1e6).round() / 1e6)
    }

    /// The cells under [`Stats::COLUMNS`].
    pub fn of_stats(stats: &Stats) -> impl Iterator<Item = Self> + use<'a> {
        let figures = stats
            .figures
            .map_or([f64::NAN; 5], |figures| figures)
            .map(Self::rounded);
        [stats.count.into(), stats.unfinished.into()]
            .into_iter()
            .chain(figures)
    }

    /// An event's value of a field.
    #[inline]
    pub fn of(field: &Field, event: &Event<'a>) -> Self {
        match field.tag {
            Tag::TIME => Self::time(event.time),
            Tag::FILE_LINE => Self::Whole(event.file_line as i64),
            Tag::ROUTING_KEY => event
                .own_key()
                .map_or(Self::Missing, |key| Self::Text(key.into())),
            Tag::DURATION => number::parse(event.get(Tag::DURATION))
                .map_or_else(|| event.get(Tag::DURATION).into(), Self::Real),
            Tag::LINE => match event.get(Tag::LINE) {
                line if line.starts_with(['0', '+', '-']) && line != "0" => line.into(),
                line => line.parse().map_or_else(|_| line.into(), Self::Whole),
            },
            _ => field.value(event).into(),
        }
    }

    /// Appends a cell that is no text, as CSV and JSON spell it.
    #[inline]
    fn write_plain(&self, out: &mut Vec<u8>) {
        match self {
            Self::Missing | Self::Text(_) => {}
            Self::Whole(value) => {
                out.extend_from_slice(itoa::Buffer::new().format(*value).as_bytes())
            }
            Self::Real(value) => _ = write!(out, "{value}"),
            Self::Flag(value) => out.extend_from_slice(if *value { b"true" } else { b"false" }),
            Self::Time(time) => crate::trace::time::write_rfc3339(*time, out),
        }
    }
}

impl<'a> From<Cow<'a, str>> for Cell<'a> {
    #[inline]
    fn from(text: Cow<'a, str>) -> Self {
        if text.is_empty() {
            Self::Missing
        } else {
            Self::Text(text)
        }
    }
}

macro_rules! cells_from {
    ($($source:ty => $convert:expr,)*) => {$(
        impl<'a> From<$source> for Cell<'a> {
            #[inline]
            fn from(value: $source) -> Self {
                $convert(value)
            }
        }
    )*};
}

cells_from! {
    &'a str => |text| Cow::<str>::Borrowed(text).into(),
    &'a String => |text: &'a String| text.as_str().into(),
    String => |text| Cow::<str>::Owned(text).into(),
    u64 => |count| Cell::Whole(count as i64),
    usize => |count| Cell::Whole(count as i64),
    f64 => |value: f64| if value.is_finite() { Cell::Real(value) } else { Cell::Missing },
    bool => Cell::Flag,
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

/// How a result looks to people.
#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    /// The zone of its times.
    pub zone: Zone,
    /// Whether it has colours.
    pub colour: bool,
}

/// Turns rows into bytes, in one form.
trait Encoder: Send + Sync {
    /// Appends what comes before the first row.
    fn start(&self, out: &mut Vec<u8>);

    /// Appends a row.
    fn row(&self, cells: &[Cell], out: &mut Vec<u8>);
}

fn encoder(form: Form, columns: &[&str]) -> Option<Box<dyn Encoder>> {
    match form {
        Form::Csv => Some(Box::new(csv::Csv::new(columns))),
        Form::Jsonl => Some(Box::new(jsonl::Jsonl::new(columns))),
        _ => None,
    }
}

/// Writes the rows of a result as they come.
pub struct Rows<'w> {
    out: &'w mut dyn Write,
    encoder: Option<Box<dyn Encoder>>,
    table: table::Table,
    bytes: Vec<u8>,
}

impl<'w> Rows<'w> {
    /// Starts a result with these columns.
    pub fn new(out: &'w mut dyn Write, form: Form, look: Look, columns: &[&str]) -> Self {
        let (encoder, mut bytes) = (encoder(form, columns), Vec::new());
        encoder.iter().for_each(|encoder| encoder.start(&mut bytes));
        Self {
            out,
            encoder,
            table: table::Table::new(columns, look),
            bytes,
        }
    }

    /// Goes on with a result whose header has been written.
    pub fn continued(out: &'w mut dyn Write, form: Form, look: Look, columns: &[&str]) -> Self {
        Self {
            bytes: Vec::new(),
            ..Self::new(out, form, look, columns)
        }
    }

    /// Adds a line of text below the rows so far, for people.
    pub fn remark(&mut self, line: &str) -> io::Result<()> {
        self.flush().and_then(|()| writeln!(self.out, "{line}"))
    }

    /// Adds a row.
    pub fn push(&mut self, cells: &[Cell]) -> io::Result<()> {
        match &self.encoder {
            Some(encoder) => encoder.row(cells, &mut self.bytes),
            None => self.table.row(cells, &mut self.bytes),
        }
        if self.bytes.len() >= 32 << 10 {
            self.out.write_all(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }

    /// Writes what is still held back.
    pub fn flush(&mut self) -> io::Result<()> {
        if self.encoder.is_none() {
            self.table.flush(&mut self.bytes);
        }
        self.out.write_all(&std::mem::take(&mut self.bytes))?;
        self.out.flush()
    }
}
