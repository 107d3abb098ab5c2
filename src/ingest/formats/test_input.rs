//! For the unit tests of formats and wrappers: reads a text as a file, and gives what came of it in a
//! form that is easy to compare.

use crate::Result;
use crate::ingest::{Options, Request, Trace};
use crate::trace::{Event, Field};

#[derive(Debug)]
pub(in crate::ingest) struct Reading {
    /// The name of the format that was recognised.
    pub format: String,
    /// One for each event, in the order of the file, with `|` between its values.
    pub rows: Vec<String>,
    /// `LINE: reason`, or empty if no record was skipped.
    pub first_skipped: String,
}

/// Reads a text that must be readable. `columns` are names of tags, with spaces between them.
#[track_caller]
pub(in crate::ingest) fn read(text: &str, columns: &str) -> Reading {
    try_read(text, columns).unwrap()
}

/// The error that reading a text must end in.
#[track_caller]
pub(in crate::ingest) fn error_of(text: &str) -> String {
    try_read(text, "message").unwrap_err().to_string()
}

fn try_read(text: &str, columns: &str) -> Result<Reading> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input.log");
    std::fs::write(&path, text).unwrap();
    let trace = Trace::open(&[path], Options::default())?;

    let fields: Vec<Field> = columns
        .split(' ')
        .map(Field::parse)
        .collect::<Result<_>>()?;
    let add_row = |rows: &mut Vec<(u64, String)>, event: &Event| {
        let values: Vec<_> = fields.iter().map(|field| field.value(event)).collect();
        rows.push((event.order, values.join("|")));
        Ok(())
    };
    let rows_by_thread = trace.scan(&Request::fields(&fields), Vec::new, add_row)?;
    let mut rows = rows_by_thread.concat();
    rows.sort_by_key(|(order, _)| *order);

    let report = trace.reports().remove(0);
    let first_skipped = match report.skipped.first {
        Some((line, reason)) => format!("{line}: {reason}"),
        None => String::new(),
    };
    Ok(Reading {
        format: report.format,
        rows: rows.into_iter().map(|(_, row)| row).collect(),
        first_skipped,
    })
}
