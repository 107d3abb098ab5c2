//! For the unit tests of formats and wrappers: reads a small log from a temporary file, as a command
//! would, and keeps what became of it.

use crate::Result;
use crate::ingest::{Flaw, Options, Request, Trace};
use crate::trace::time::rfc3339;
use crate::trace::{Event, Field, Tag};

/// A log that has been read. `Row` is what is kept of each event.
#[derive(Debug)]
pub(in crate::ingest) struct TestLog<Row = OwnedEvent> {
    /// The name of the format that it was taken for.
    pub format: String,
    /// `LINE: reason`, or empty if no record was skipped.
    pub first_skipped: String,
    /// One for each event, in the order of the file.
    pub rows: Vec<Row>,
}

/// Reads some tags of a text that must be readable. `columns` are their names, with spaces between
/// them. Each row has `|` between its values.
#[track_caller]
pub(in crate::ingest) fn read(text: &str, columns: &str) -> TestLog<String> {
    read_columns(text, columns).unwrap()
}

/// The error that reading a text must end in.
#[track_caller]
pub(in crate::ingest) fn error_of(text: &str) -> String {
    read_columns(text, "message").unwrap_err().to_string()
}

fn read_columns(text: &str, columns: &str) -> Result<TestLog<String>> {
    let fields: Vec<Field> = columns
        .split(' ')
        .map(Field::parse)
        .collect::<Result<_>>()?;
    let row_of = |event: &Event| {
        let values: Vec<_> = fields.iter().map(|field| field.value(event)).collect();
        values.join("|")
    };
    read_rows(text, Options::default(), &Request::fields(&fields), row_of)
}

fn read_rows<Row: Send>(
    text: &str,
    options: Options,
    request: &Request,
    row_of: impl Fn(&Event) -> Row + Sync,
) -> Result<TestLog<Row>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input.log");
    std::fs::write(&path, text).unwrap();

    let trace = Trace::open(&[path], options)?;
    let rows_by_thread = trace.scan(request, Vec::new, |rows, event| {
        rows.push((event.order, row_of(event)));
        Ok(())
    })?;
    let mut rows: Vec<(u64, Row)> = rows_by_thread.into_iter().flatten().collect();
    rows.sort_by_key(|(order, _)| *order);

    let report = trace.reports().remove(0);
    let first_skipped = match report.skipped.first {
        Some(Flaw { line, reason }) => format!("{line}: {reason}"),
        None => String::new(),
    };
    Ok(TestLog {
        format: report.format,
        first_skipped,
        rows: rows.into_iter().map(|(_, row)| row).collect(),
    })
}

/// An event with all its tags.
pub(in crate::ingest) struct OwnedEvent {
    time: Option<i64>,
    line_number: u64,
    tags: Vec<(Tag, String)>,
}

impl OwnedEvent {
    fn of(event: &Event) -> Self {
        Self {
            time: event.time,
            line_number: event.file_line,
            tags: event
                .tags()
                .map(|(tag, value)| (tag, value.to_owned()))
                .collect(),
        }
    }

    fn get(&self, wanted: Tag) -> &str {
        let found = self.tags.iter().find(|(tag, _)| *tag == wanted);
        found.map_or("", |(_, value)| value)
    }
}

impl TestLog<OwnedEvent> {
    pub fn read(lines: &[&str]) -> Self {
        Self::read_with(lines, Options::default())
    }

    pub fn read_with(lines: &[&str], options: Options) -> Self {
        let text = lines.join("\n") + "\n";
        Self::read_text(&text, options)
    }

    pub fn read_text(text: &str, options: Options) -> Self {
        read_rows(text, options, &Request::everything(), OwnedEvent::of).unwrap()
    }

    /// Each event's value of a tag.
    pub fn values(&self, tag: Tag) -> Vec<&str> {
        self.rows.iter().map(|event| event.get(tag)).collect()
    }

    /// Each event's time as RFC 3339. It is empty for an event with none.
    pub fn times(&self) -> Vec<String> {
        let time_of = |event: &OwnedEvent| event.time.map(rfc3339).unwrap_or_default();
        self.rows.iter().map(time_of).collect()
    }

    /// The line at which each event starts.
    pub fn line_numbers(&self) -> Vec<u64> {
        self.rows.iter().map(|event| event.line_number).collect()
    }
}
