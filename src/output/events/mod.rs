//! A stream of events in any form. Lines and Parquet are encoded on all cores, a batch at a time.

mod chrome;
mod columns;
mod keys;
mod lines;

use std::io::Write;

use crate::search::Batches;
pub use columns::readable_columns;
pub use keys::write_key_line;

use super::encoder::Encoder;
use super::form::{Appearance, Form};
use super::parquet;
use super::rows::Rows;
use crate::Result;
use crate::cell::Cell;
use crate::trace::{Field, Tag};

/// How many events a batch should have, for [`write`] in some form.
pub fn rows_per_batch(form: Form) -> usize {
    match form {
        Form::Parquet => parquet::GROUP_ROWS,
        Form::Table | Form::Csv | Form::Jsonl | Form::Keys | Form::Chrome => lines::BATCH_ROWS,
    }
}

/// Whether each row of a table ends with its event's `file:line`. No other form has that column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SourceColumn {
    /// Each row ends with a `source` column.
    Shown,
    /// A row has only the fields that were asked for.
    Hidden,
}

/// Writes events with some of their fields.
pub fn write(
    events: Batches,
    fields: &[Field],
    source_column: SourceColumn,
    form: Form,
    appearance: Appearance,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let names = || column_names(fields);
    match form {
        Form::Table => write_table(events, fields, source_column, appearance, out),
        Form::Csv => lines::write(events, fields, Encoder::csv(&names()), appearance.zone, out),
        Form::Jsonl => lines::write(
            events,
            fields,
            Encoder::jsonl(&names()),
            appearance.zone,
            out,
        ),
        Form::Keys => keys::write(events, appearance.zone, out),
        Form::Parquet => parquet::write(events, fields, out),
        Form::Chrome => chrome::write(events, fields, out),
    }
}

fn column_names(fields: &[Field]) -> Vec<&str> {
    fields.iter().map(|field| field.name.as_str()).collect()
}

fn write_table(
    events: Batches,
    fields: &[Field],
    source_column: SourceColumn,
    appearance: Appearance,
    out: &mut dyn Write,
) -> Result<()> {
    let mut names = column_names(fields);
    if source_column == SourceColumn::Shown {
        names.push("source");
    }
    let mut rows = Rows::new(out, Form::Table, appearance, &names);
    for batch in events {
        let batch = batch?;
        let mut cells = Vec::with_capacity(names.len());
        batch.try_each(|event| {
            cells.clear();
            cells.extend(fields.iter().map(|field| Cell::of(field, event)));
            if source_column == SourceColumn::Shown {
                cells.push(format!("{}:{}", event.get(Tag::FILE), event.file_line).into());
            }
            rows.push(&cells)
        })?;
    }
    Ok(rows.flush()?)
}
